//! What the game can read of a match, once or as it goes.

use std::ops::RangeInclusive;

use super::Match;
use crate::control::calls::{StreamOpened, Ticket, resolve_detail};
use crate::control::principal::Principal;
use crate::data::Tape;
use crate::host::calls::StreamInterval;
use crate::host::game::Game;
use crate::host::outcomes::Standings;
use crate::host::replay::{Checkpoint, ReplayReader};
use crate::host::reports::{MatchInfo, MatchSummary, SeatRow, SeatStatus, SeatSummary};
use crate::host::setup::{Alliances, ObserverGrant};
use crate::host::watch::{NewStream, ObserverFrame, Streams, ViewMessage};
use crate::limits::Detail;
use crate::model::{Error, Outcome, Seat};

impl<G: Game> Match<G> {
    /// A random name, which tells the matches of all hosts apart.
    pub fn id(&self) -> &str {
        self.mailbox.match_id()
    }

    /// The seed that the game was created with.
    pub fn seed(&self) -> u64 {
        self.sides.seed()
    }

    /// The game's tick after the last step.
    pub fn tick(&self) -> u64 {
        self.guard.tick()
    }

    /// The teams that take part, in manifest order.
    pub fn teams(&self) -> &[usize] {
        self.sides.teams()
    }

    /// If the match has any.
    pub fn alliances(&self) -> Option<&Alliances> {
        self.sides.alliances()
    }

    /// How the match stands, with its first tokens.
    pub fn info(&self) -> MatchInfo {
        MatchInfo {
            id: self.id().into(),
            seed: self.seed(),
            tick: self.tick(),
            teams: self.sides.team_names(),
            alliances: self.sides.named_alliances(),
            options: self.sides.options().cloned(),
            over: self.is_over(),
            halted: self.steps.is_halted(),
            held: self.start.is_held(),
            persistent: self.recorder.is_persistent(),
            same_owner_opposed: self.records.owners().has_opposed(),
            uncounted: self
                .records
                .uncounted(self.manifest(), &self.seats, &self.outcomes),
            tokens: self.tokens.first().cloned(),
        }
    }

    pub(super) fn summary(&self) -> MatchSummary {
        let (manifest, info) = (self.manifest(), self.info());
        MatchSummary {
            game_version: manifest.version.clone(),
            seed: info.seed,
            options: info.options,
            ticks: info.tick,
            teams: info.teams,
            alliances: info.alliances,
            outcomes: self.outcomes.by_team(manifest),
            ranks: self
                .outcomes
                .standings()
                .map(|standings| Standings::new(manifest, standings).ranks),
            created_at: self.created_at,
            over: info.over,
            same_owner_opposed: info.same_owner_opposed,
            uncounted: info.uncounted,
            seats: self
                .seats
                .iter()
                .map(|state| SeatSummary::new(manifest, state))
                .collect(),
        }
    }

    /// One row for each seat, in seat order.
    pub fn seats(&self) -> Vec<SeatRow> {
        self.seats
            .places()
            .map(|place| self.seat_row(place))
            .collect()
    }

    /// The row of `seat`, with its policy's stats as they stand, even while a saved one is loading.
    pub fn status(&self, seat: Seat) -> Result<SeatStatus, Error> {
        let place = self.sides.place_of(seat)?;
        Ok(SeatStatus {
            row: self.seat_row(place),
            policy: self.seats[place].policy_status(),
        })
    }

    fn seat_row(&self, place: usize) -> SeatRow {
        let agent_active = self.seats.agent_is_present(place, &self.calls);
        SeatRow::new(
            self.manifest(),
            &self.seats[place],
            agent_active,
            self.pauses.of(place),
        )
    }

    /// How `team` stands.
    pub fn outcome(&self, team: usize) -> Result<Outcome, Error> {
        self.sides.position_of(team)?;
        Ok(self.outcomes.of(team))
    }

    /// The placement of `team`, from 1; `None` until the match is over.
    pub fn rank(&self, team: usize) -> Result<Option<u32>, Error> {
        let position = self.sides.position_of(team)?;
        Ok(self
            .outcomes
            .standings()
            .map(|standings| standings[position].rank))
    }

    /// The after-action report of `team`; `None` if the guard drops it.
    pub fn report(&mut self, team: usize) -> Result<Option<Tape>, Error> {
        self.sides.position_of(team)?;
        Ok(self.guard.report(team).ok())
    }

    /// What the human clients of `team` see now. It is `internal` if the guard drops it.
    pub fn view(&mut self, team: usize) -> Result<Tape, Error> {
        self.sides.position_of(team)?;
        self.guard.view(team, true)
    }

    /// The state without fog, for the game's developer.
    pub fn debug_view(&mut self) -> Result<Tape, Error> {
        self.guard.debug_view()
    }

    /// What the game's recorder finished with. It is `invalid` until the match has ended.
    pub fn metrics(&self) -> Result<Tape, Error> {
        self.metrics.result(self.is_running())
    }

    /// The rows for the game's own accounting. It is `invalid` until the match has ended.
    pub fn metric_rows(&mut self) -> Result<Tape, Error> {
        let is_running = self.is_running();
        self.metrics
            .rows(&mut self.guard, self.mailbox.match_id(), is_running)
    }

    /// The match so far. It is `internal` once it is larger than a value may be.
    pub fn replay(&self) -> Result<Tape, Error> {
        self.replay_reader()?.into_tape()
    }

    /// The match so far, to be read in pieces. However long the match is, this takes only a moment.
    pub fn replay_reader(&self) -> Result<ReplayReader, Error> {
        self.recorded_replay().map(ReplayReader::new)
    }

    /// The replay's entries since the last time, one on each line.
    pub(crate) fn take_replay_entries(&mut self) -> String {
        self.recorder.take_entries()
    }

    /// A copy of the newest checkpoint at or before `tick`, or of the newest of all.
    pub fn checkpoint(&mut self, tick: Option<u64>) -> Result<Checkpoint<G>, Error> {
        self.recorder.copy_checkpoint(tick)
    }

    /// Starts the view stream of `team`, or joins it. Each new version is then an `Event::View`.
    pub fn subscribe_view(&mut self, team: usize) -> Result<(), Error> {
        self.sides.position_of(team)?;
        self.change(|this| this.views.subscribe(&mut this.guard, team))
    }

    /// Undoes one [`Self::subscribe_view`].
    pub fn unsubscribe_view(&mut self, team: usize) {
        self.change_freely(|this| this.views.unsubscribe(team));
    }

    /// What brings a reader that has version `after` up to date: deltas, or one whole view.
    pub fn view_messages(&mut self, team: usize, after: u64) -> Result<Vec<ViewMessage>, Error> {
        self.sides.position_of(team)?;
        self.views.messages(&mut self.guard, team, after)
    }

    /// The frames after sequence `after` whose delay has passed.
    pub fn observer_frames(
        &self,
        grant: ObserverGrant,
        after: u64,
    ) -> Result<Vec<ObserverFrame>, Error> {
        self.observers.check(&self.sides, grant)?;
        Ok(self.observers.frames(self.manifest(), grant, after))
    }

    pub(crate) fn require_observers(&self) -> Result<(), Error> {
        self.observers.policy().map(drop)
    }

    /// The delays with which `team`, or without one the whole battlefield, may be watched.
    pub(crate) fn observer_delays(
        &self,
        team: Option<usize>,
    ) -> Result<RangeInclusive<u64>, Error> {
        self.observers.allowed_delays(&self.sides, team)
    }

    /// Pushes what `seat` sees as `Event::Push`, until [`Self::end_stream`] or the end of its team.
    pub fn stream(
        &mut self,
        seat: Seat,
        interval: StreamInterval,
        detail: Option<&Detail>,
    ) -> Result<StreamOpened, Error> {
        self.start_stream(seat, None, interval, detail)
    }

    /// It does nothing if the stream has ended.
    pub fn end_stream(&mut self, id: Ticket) {
        self.change_freely(|this| this.streams.end(this.guard.events(), id));
    }

    pub(super) fn start_stream(
        &mut self,
        seat: Seat,
        reader: Option<Principal>,
        interval: StreamInterval,
        detail: Option<&Detail>,
    ) -> Result<StreamOpened, Error> {
        let place = self.sides.place_of(seat)?;
        let every_ticks = Streams::allowed_interval(self.manifest(), interval)?;
        let detail = resolve_detail(self.manifest(), seat.role, detail)?;
        self.steps.require_not_halted()?;
        self.outcomes.require_in_play(seat.team)?;
        // The id is counted by seat, so that it says nothing of what other teams do.
        let id =
            Ticket(self.seats[place].next_id() * self.seats.places().len() as u64 + place as u64);
        Ok(self.streams.open(
            &mut self.guard,
            NewStream {
                id,
                seat,
                reader,
                every_ticks,
                detail,
            },
        ))
    }
}
