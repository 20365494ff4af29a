//! A match, which wires the host's parts together. Each part keeps its own state and rules. The files here
//! only say which parts a call goes through, and in what order.
//!
//! One change can have consequences in other parts: a new controller may end a ready check, which wakes a
//! wait. No call draws those itself. Each change runs inside [`Match::change`] or one of its variants, and
//! [`Match::settle`] then draws all of them.

mod access;
mod calls;
mod comparing;
mod create;
mod deploys;
mod lifecycle;
mod move_clocks;
mod practice_game;
mod practising;
mod probe_game;
mod reading;
mod reviewing;
mod rounds;
mod saving;
mod seating;
mod series_game;
mod series_run;
mod series_runs;
mod step;
mod turn_taking;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

pub(crate) use comparing::{conclude_comparison, start_comparison};
pub(crate) use practice_game::PracticeOrigin;
pub use practice_game::{Pace, Practice};
pub(crate) use probe_game::ProbeGame;
pub use saving::SavedMatch;
pub use series_run::Series;
pub(crate) use series_run::SeriesPlan;
pub(crate) use series_runs::SeriesRuns;

use crate::control::events::Event;
use crate::control::mail::Mailbox;
use crate::host::auth::Tokens;
use crate::host::calls::{AwaitedCalls, CallerLimits, DeferredCalls, OpenCall, OpenCalls};
use crate::host::context::{HostContext, MatchSlot};
use crate::host::game::{Game, Guard, Metrics};
use crate::host::holds::{Pauses, StartHold};
use crate::host::intents::Allowances;
use crate::host::journal::DepartedJournals;
use crate::host::outcomes::Outcomes;
use crate::host::practice::PracticeRuns;
use crate::host::records::Records;
use crate::host::replay::Recorder;
use crate::host::review::Reviews;
use crate::host::seats::Seats;
use crate::host::setup::{MatchConfig, Sides};
use crate::host::stepwise::SLICE;
use crate::host::tick::Steps;
use crate::host::turns::{TurnList, TurnRounds};
use crate::host::waits::Waits;
use crate::host::watch::{Observers, Streams, Views};
use crate::manifest::Manifest;
use crate::model::{Error, ErrorCode, Millis, Seat};
use crate::sandbox::PolicyError;

/// A later deadline is announced again after this long.
const LONGEST_SLEEP_MS: Millis = 3_600_000.0;

/// Why a match was made.
enum Purpose {
    /// It has tokens, and goes to the history.
    Live { _slot: MatchSlot },
    /// For the determinism check.
    Check,
    /// For a practice run or a probe.
    Practice,
    /// For a game of a series, which does not count if the host has failed one of its policies.
    Series { host_fault: Option<PolicyError> },
}

impl Purpose {
    fn note_policy_error(&mut self, error: &PolicyError) {
        if let Self::Series { host_fault } = self
            && let Some(fault) = error.host_fault()
        {
            *host_fault = Some(fault);
        }
    }

    fn take_host_fault(&mut self) -> Option<PolicyError> {
        match self {
            Self::Series { host_fault } => host_fault.take(),
            _ => None,
        }
    }
}

/// One running match. [`crate::host::Host::create_match`] makes it, and dropping it stops it.
pub struct Match<G> {
    host: Arc<HostContext>,
    purpose: Purpose,
    created_at: Millis,
    mailbox: Arc<Mailbox>,
    sides: Sides,
    /// As it was given. A save needs it.
    config: Box<MatchConfig>,

    guard: Guard<G>,
    metrics: Metrics,
    recorder: Recorder<G>,
    steps: Steps,
    turn_list: TurnList,
    turn_rounds: TurnRounds,
    start: StartHold,
    pauses: Pauses,
    outcomes: Outcomes,

    seats: Seats,
    records: Records,
    allowances: Allowances,
    /// The revisions of the seats and of the observers' tokens when the commanders were last muted or unmuted.
    muted_at: (u64, u64),

    tokens: Tokens,
    calls: OpenCalls,
    deferred: DeferredCalls,
    limits: CallerLimits,
    waits: Waits,
    practice: PracticeRuns<Practice<G>, OpenCall>,
    comparisons: SeriesRuns<G, OpenCall>,
    reviews: Reviews<G, OpenCall>,
    awaited: AwaitedCalls,
    departed: DepartedJournals,
    /// It has ended, and its commanders can review it.
    is_kept_for_review: bool,
    /// By place, the throwaway game on which its deploy is probed.
    probe_games: BTreeMap<usize, ProbeGame<G>>,

    views: Views,
    observers: Observers,
    streams: Streams,
}

impl<G: Game> Match<G> {
    /// The game's manifest.
    pub fn manifest(&self) -> &Arc<Manifest> {
        self.host.manifest()
    }

    /// The game.
    pub fn game(&mut self) -> &mut G {
        self.guard.game()
    }

    pub(crate) fn guard(&mut self) -> &mut Guard<G> {
        &mut self.guard
    }

    /// Declares that the game's instances share nothing, so that practice runs may leave the game's thread.
    pub fn run_practice_on_workers(&mut self)
    where
        G: Send + 'static,
    {
        self.practice.use_workers();
        self.comparisons.use_workers();
    }

    /// What has happened since the last time. Call it after anything that takes `&mut self`.
    pub fn take_events(&mut self) -> Vec<Event> {
        if self.is_live()
            && let Some(warning) = self.host.poll_warning().take()
        {
            self.guard.events().trace(warning);
        }
        let events = self.guard.events().take();
        for event in &events {
            self.pass_on_to_commander(event);
        }
        events
    }

    /// Does what does not wait for a tick: calls from other threads, deploys, deadlines on the wall clock, and
    /// a slice of practice. Unless the host is on an event loop, each step does this too.
    pub fn poll(&mut self) {
        self.poll_with_practice(SLICE);
    }

    fn poll_with_practice(&mut self, slice: Duration) {
        self.read_mail();
        self.advance_deploys();
        self.answer_awaited();
        self.settle();
        let are_idle = [
            self.practice.is_empty(),
            self.comparisons.is_empty(),
            self.reviews.is_empty(),
        ];
        let slice = slice / are_idle.iter().filter(|is_idle| !**is_idle).count().max(1) as u32;
        self.advance_practice(slice);
        self.advance_comparisons(slice);
        self.advance_reviews(slice);
    }

    /// In how many milliseconds a deadline needs a [`Self::poll`], if one does.
    pub fn next_deadline(&self) -> Option<Millis> {
        if !self.is_running() {
            return None;
        }
        let now = self.host.clock().now();
        // Past its deadline, a ready check waits for a human, whose arrival ends it.
        let ready_check = self
            .start
            .ready_deadline()
            .filter(|deadline| *deadline > now || !self.readiness_view().waits_for_human());
        let waits = self.waits.deadlines(self.stands_still());
        // The step that is under way reads the clocks when it ends.
        let moves = self.move_deadlines().filter(|_| !self.steps.is_under_way());
        let retries = self
            .seats
            .iter()
            .filter_map(|state| state.policy().retry_at());
        let earliest = self
            .pauses
            .deadlines()
            .chain(ready_check)
            .chain(waits)
            .chain(moves)
            .chain(retries)
            .reduce(f64::min)?;
        Some((earliest - now).max(0.0))
    }

    /// Whether a deploy, a practice run or a review is under way. The host's notifier says when it has made progress.
    pub fn has_background_work(&self) -> bool {
        !self.practice.is_empty()
            || !self.comparisons.is_empty()
            || !self.awaited.is_empty()
            || !self.reviews.is_empty()
            || self
                .seats
                .iter()
                .any(|state| state.policy().has_queued_changes())
    }

    /// The way in for a change that the game asks for. Calls from other threads that came before it are
    /// served before it.
    fn change<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T, Error>) -> Result<T, Error> {
        let result = self.change_keeping_holds(work)?;
        self.settle();
        Ok(result)
    }

    /// As [`Self::change`], for one that cannot be refused.
    fn change_freely(&mut self, work: impl FnOnce(&mut Self)) {
        self.read_mail();
        work(self);
        self.settle();
    }

    /// As [`Self::change`], but it starts no pause and ends no ready check. It is for tokens and deploys,
    /// which prepare an agent's arrival: the agent has until the next poll to be there.
    fn change_keeping_holds<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        self.read_mail();
        let result = work(self);
        self.serve_deferred();
        self.update_muted();
        result
    }

    /// Draws the consequences of whatever has changed.
    fn settle(&mut self) {
        self.serve_deferred();
        self.update_holds();
        self.update_muted();
        self.publish_position();
        self.resolve_waits();
        self.announce_turn_work(false);
        self.announce_deadline();
    }

    /// Has the notifier wake a game that sleeps, for a wait or a move that runs out. An event loop has its own
    /// timers, and a game that sets the time knows when it moves.
    fn announce_deadline(&self) {
        let may_have_one = !self.waits.is_empty() || self.is_turn_based();
        if may_have_one
            && !self.host.config().event_loop
            && !self.host.clock().is_set()
            && let Some(delay) = self.next_deadline()
        {
            // The clock counts whole milliseconds.
            self.mailbox.request_poll_in(Duration::from_millis(
                delay.min(LONGEST_SLEEP_MS) as u64 + 1,
            ));
        }
    }

    fn publish_position(&self) {
        self.mailbox.set_position(self.tick(), self.start.is_held());
    }

    fn is_live(&self) -> bool {
        matches!(self.purpose, Purpose::Live { .. })
    }

    fn is_practice(&self) -> bool {
        matches!(self.purpose, Purpose::Practice)
    }

    fn emit_status(&mut self, place: usize) {
        self.guard
            .events()
            .push(Event::Status(self.seats[place].seat()));
    }

    /// An engine's match must not depend on how long its policies think, so it cannot change during a step.
    fn is_locked_by_step(&self) -> bool {
        self.steps.is_under_way() && !self.host.config().event_loop
    }

    fn require_changeable(&self) -> Result<(), Error> {
        self.steps.require_not_halted()?;
        if self.is_locked_by_step() {
            return Err(
                ErrorCode::Busy.because("the match cannot change until the step is finished")
            );
        }
        Ok(())
    }

    /// The place of a seat that may be changed now.
    pub(crate) fn changeable_place(&self, seat: Seat) -> Result<usize, Error> {
        let place = self.sides.place_of(seat)?;
        self.require_changeable()?;
        self.outcomes.require_in_play(seat.team)?;
        Ok(place)
    }
}
