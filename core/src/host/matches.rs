//! A match's state, which the other parts of the host work on, and its life from poll to halt.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use super::bucket::Bucket;
use super::control::Deferred;
use super::counting::Incidents;
use super::guard::Guarded;
use super::holds::{Hold, StartsWhen};
use super::keeper::Finished;
use super::mailbox::Mailbox;
use super::metrics::Metrics;
use super::observers::Observers;
use super::outcomes::Outcomes;
use super::owners::Owners;
use super::pacing::Pacing;
use super::replay::{Checkpoints, Log};
use super::requests::{Request, Requests};
use super::round::Round;
use super::seats::SeatState;
use super::setup::{Shared, Slot};
use super::sides::Sides;
use super::sparring::Sparring;
use super::streams::Stream;
use super::tokens::Tokens;
use super::views::Views;
use super::waits::Wait;
use super::{Error, ErrorCode, Event, Game, Millis, Seat, Standing};
use crate::data::{Emit, Map, Tape};
use crate::manifest::Manifest;
use crate::object;

/// One running match. [`super::Host::create_match`] makes it, and dropping it stops it.
pub struct Match<G> {
    pub(super) id: Arc<str>,
    pub(super) host: Arc<Shared>,
    pub(super) mailbox: Arc<Mailbox>,
    pub(super) created_at: Millis,
    pub(super) slot: Option<Slot>,
    pub(super) is_practice: bool,
    pub(super) sides: Sides,
    pub(super) guarded: Guarded<G>,
    /// In seat order. A seat's position here is its "place".
    pub(super) seats: Vec<SeatState>,

    pub(super) tick: u64,
    pub(super) round: Option<Round>,
    pub(super) has_stepped: bool,
    /// This tick has had its round, and only the game's step is to be tried again.
    pub(super) step_failed: bool,
    /// Since the last step that went well.
    pub(super) failed_steps: u32,
    /// The game's tick did not rise in the last step.
    pub(super) is_tick_stuck: bool,
    pub(super) pacing: Pacing,
    pub(super) halted: bool,
    pub(super) hold: Option<Hold>,
    pub(super) lobby: Option<Tape>,
    /// What the game says that its held match waits for, and until when.
    pub(super) lobby_start: Option<(StartsWhen, Option<Millis>)>,

    pub(super) outcomes: Outcomes,
    /// Once the match is over.
    pub(super) standings: Option<Vec<Standing>>,
    pub(super) forfeited: Vec<usize>,
    pub(super) owners: Owners,
    pub(super) incidents: Incidents,
    pub(super) tokens: Tokens,
    /// The teams' and the spectator's tokens.
    pub(super) first_tokens: Option<Tape>,
    pub(super) requests: Requests,
    pub(super) deferred: Vec<Deferred>,
    pub(super) waits: Vec<Wait>,
    pub(super) streams: Vec<Stream>,
    pub(super) practices: VecDeque<Sparring<G, Request>>,
    /// By whether the caller is an agent, its team and its role.
    pub(super) message_buckets: HashMap<(bool, usize, Option<usize>), Bucket>,
    /// By team.
    pub(super) tell_buckets: HashMap<usize, Bucket>,

    pub(super) views: Views,
    pub(super) observers: Option<Observers>,
    pub(super) log: Log,
    /// If the match is persistent.
    pub(super) checkpoints: Option<Checkpoints<G>>,
    pub(super) metrics: Metrics,
}

impl<G: Game> Match<G> {
    /// A random name, which tells the matches of all hosts apart.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The game's manifest.
    pub fn manifest(&self) -> &Arc<Manifest> {
        &self.guarded.manifest
    }

    /// The game.
    pub fn game(&mut self) -> &mut G {
        &mut self.guarded.game
    }

    /// The seed that the game was created with.
    pub fn seed(&self) -> u64 {
        self.sides.seed
    }

    /// The game's tick after the last step.
    pub fn tick(&self) -> u64 {
        self.tick
    }

    /// Whether the match is neither over nor halted.
    pub fn is_running(&self) -> bool {
        !self.halted && !self.is_over()
    }

    /// The after-action report of `team`; `None` if the guard drops it.
    pub fn report(&mut self, team: usize) -> Result<Option<Tape>, Error> {
        self.team_place(team)?;
        Ok(self.guarded.report(team).ok())
    }

    /// What has happened since the last time. Call it after anything that takes `&mut self`.
    pub fn take_events(&mut self) -> Vec<Event> {
        if self.slot.is_some()
            && let Some(warning) = self.host.poll_warning.take()
        {
            self.guarded.events.trace(warning);
        }
        let events = self.guarded.events.take();
        events.iter().for_each(|event| self.relay(event));
        events
    }

    /// Does what does not wait for a tick: calls from other threads, deploys, deadlines on the wall clock, and a slice of
    /// practice. Unless the host is on an event loop, each step does this too.
    pub fn poll(&mut self) {
        self.read_mail();
        self.advance_deploys();
        if !self.round_refuses_changes() {
            self.serve_deferred();
        }
        self.follow_up();
        self.advance_practices();
    }

    /// Draws the consequences of a change.
    pub(super) fn follow_up(&mut self) {
        self.update_holds();
        self.publish_whereabouts();
        self.resolve_waits();
    }

    /// In how many milliseconds a deadline needs a [`Self::poll`], if one does.
    pub fn next_deadline(&self) -> Option<Millis> {
        let waits = self
            .waits
            .iter()
            .map(|wait| wait.ends_at)
            .filter(|_| self.stands_still());
        let retries = self
            .seats
            .iter()
            .map(|state| &state.occupant.policies)
            .filter(|policies| policies.queue.is_empty());
        let retries = retries.filter_map(|policies| Some(policies.retry.as_ref()?.0));
        let mut deadlines = self
            .hold_deadlines()
            .chain(waits)
            .chain(retries)
            .filter(|_| self.is_running())
            .peekable();
        let now = deadlines.peek().map(|_| self.host.clock.now())?;
        deadlines
            .map(|deadline| (deadline - now).max(0.0))
            .reduce(f64::min)
    }

    /// Whether a deploy or a practice run is under way. Its progress rings the host's [`super::Bell`].
    pub fn has_background_work(&self) -> bool {
        !self.practices.is_empty()
            || self
                .seats
                .iter()
                .any(|state| !state.occupant.policies.queue.is_empty())
    }

    /// Stops for good, with no outcome. Waits return, and other open calls and later ones are `forbidden`.
    pub fn halt(&mut self) {
        self.halted = true;
        self.resolve_waits();
        (0..self.seats.len()).for_each(|place| self.stop_seat(place, "the match was halted"));
        self.fail_calls(
            |_| true,
            &ErrorCode::Forbidden.because("the match was halted"),
        );
        self.finish_metrics();
    }

    /// Halts the match and hands it to the host's history. Gives its last events.
    pub fn dispose(mut self) -> Vec<Event> {
        self.halt();
        if let (Ok(keeper), Some(_)) = (self.host.keeper(), &self.slot) {
            let (summary, replay) = (self.summary(), self.recorded_replay());
            keeper.archive(Finished {
                id: Arc::clone(&self.id),
                summary,
                replay,
            });
        }
        self.take_events()
    }

    /// What the history lists of the match.
    fn summary(&self) -> Tape {
        let seat = |state: &SeatState| {
            let members = object! {
                "controller" => state.controller,
                "owner" => state.owner(),
                "commander" => state.commander().map(|id| object! { "id" => id }),
                "policyVersion" => state.occupant.policy.as_ref().map(|runner| runner.stats.version),
                "poolPolicy" => state.occupant.policies.drafted,
            };
            state.seat.with(self.manifest(), members)
        };
        let own = object! {
            "createdAt" => self.created_at,
            "over" => self.is_over(),
            "sameOwnerOpposed" => self.owners.has_opposed(),
            "uncounted" => Some(self.uncounted()).filter(|rows| !rows.is_empty()),
            "seats" => self.seats.iter().map(seat).collect::<Vec<_>>(),
        };
        let head = self.replay_head();
        let shared = [
            "gameVersion",
            "seed",
            "options",
            "ticks",
            "teams",
            "alliances",
            "outcomes",
            "ranks",
        ];
        let shared = Map(shared.map(|key| (key, head.root().get(key))).into()).to_tape();
        Tape::overlay(shared.root(), own.root())
    }

    /// Shows everyone a change that came between ticks.
    pub(super) fn publish_change(&mut self) {
        self.push_final_views();
        self.record_frames();
        self.resolve_waits();
    }

    pub(super) fn team_place(&self, team: usize) -> Result<usize, Error> {
        self.sides.teams.binary_search(&team).map_err(|_| {
            let name = self
                .guarded
                .manifest
                .teams
                .get_index(team)
                .cloned()
                .unwrap_or_else(|| team.to_string());
            ErrorCode::Invalid.because(format_args!("team {name} is not in this match"))
        })
    }

    pub(super) fn place_of(&self, seat: Seat) -> Result<usize, Error> {
        let roles = self.guarded.manifest.roles.len();
        if seat.role >= roles {
            return Err(
                ErrorCode::Invalid.because(format_args!("the manifest has no role {}", seat.role))
            );
        }
        Ok(self.team_place(seat.team)? * roles + seat.role)
    }

    /// So that an engine's match does not depend on how long its policies think.
    pub(super) fn round_refuses_changes(&self) -> bool {
        self.round.is_some() && !self.host.config.event_loop
    }

    pub(super) fn require_not_halted(&self) -> Result<(), Error> {
        if self.halted {
            Err(ErrorCode::Forbidden.because("the match was halted"))
        } else {
            Ok(())
        }
    }

    pub(super) fn allow_change(&self) -> Result<(), Error> {
        self.require_not_halted()?;
        if self.round_refuses_changes() {
            return Err(
                ErrorCode::Busy.because("the match cannot change until the step is finished")
            );
        }
        Ok(())
    }
}
