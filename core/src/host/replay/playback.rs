//! Plays a replay back, as far as the game keeps to the record. No bot or policy runs.

use std::sync::Arc;

use serde::Serialize;

use super::checkpoint::Checkpoint;
use super::comparison::{Comparison, TeamOutcomes};
use super::position::Position;
use super::recording::{Action, Recording, ReplayEntry, invalid_replay};
use crate::control::events::Event;
use crate::data::{Emit, Tape};
use crate::host::game::{Game, Guard, IntentContext, SeatInfo, Setup};
use crate::host::signals::SignalBoard;
use crate::manifest::Manifest;
use crate::model::{ByTeam, Error, GameResult, NamedSeat, Outcome, Seat, Source};

/// A game at some tick of a replay.
pub struct Playback<G> {
    recording: Arc<Recording>,
    guard: Guard<G>,
    /// Where it started, if not at the beginning.
    origin: Option<Checkpoint<G>>,
    /// The first entry that has not been applied.
    next: usize,
    /// The first digest that has not been passed.
    next_digest: usize,
    /// One for each team of the match. A final one sticks.
    outcomes: Vec<(usize, Outcome)>,
    paused: Vec<Seat>,
    comparison: Option<Comparison>,
}

/// Sees each intent and signal that a playback applies.
pub(crate) trait PlayWatcher<G> {
    /// An intent or a signal has an actor.
    fn before_entry(&mut self, _: &mut Guard<G>, _actor: Option<Seat>) {}

    /// A signal has no source. `game_code` says why the game refused it, if it did.
    fn after_intent(
        &mut self,
        _: Seat,
        _intent: &Tape,
        _: Option<Source>,
        _game_code: Option<&str>,
    ) {
    }
}

impl<G> PlayWatcher<G> for () {}

/// How a playback stands.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct PlaybackState {
    /// The game's tick.
    pub tick: u64,
    /// The replay's last tick.
    pub ticks: u64,
    /// How each team stands.
    pub outcomes: ByTeam<Outcome>,
    /// The seats that were pausing the match.
    pub paused: Vec<NamedSeat>,
    /// Each team's board, if the manifest declares signals.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signals: Option<ByTeam<Tape>>,
}

impl<G: Game> Playback<G> {
    /// Stands at the beginning, or at `origin`, with no entry applied yet.
    pub(crate) fn start(
        manifest: &Arc<Manifest>,
        recording: Arc<Recording>,
        mut origin: Option<Checkpoint<G>>,
        create: impl FnOnce(Setup<'_>) -> GameResult<G>,
    ) -> Result<Self, Error> {
        let sides = recording.sides();
        if origin.as_ref().is_some_and(|origin| !origin.is_of(sides)) {
            return Err(invalid_replay("the checkpoint is of another match"));
        }
        let next = recording
            .position_after(origin.as_ref().map_or(0, Checkpoint::entries))
            .ok_or_else(|| {
                invalid_replay(
                    "it holds a window of the match, and needs a checkpoint from inside it",
                )
            })?;
        let guard = match &mut origin {
            Some(origin) => origin.copy_game()?,
            None => Guard::new(create(sides.setup())?, manifest, sides.teams())?,
        };
        let teams = sides.teams().iter();
        let outcomes = teams.map(|team| (*team, Outcome::Running)).collect();
        let start = origin.as_ref().map(Checkpoint::position);
        Ok(Self {
            comparison: Some(Comparison::new(manifest, &recording)),
            next_digest: recording
                .digests()
                .partition_point(|digest| Some(digest.at) <= start),
            recording,
            guard,
            origin,
            next,
            outcomes,
            paused: Vec::new(),
        })
    }

    /// Goes to `tick`, or to the end, with that tick's entries applied. Going back starts again in a new game.
    ///
    /// It is `invalid` if the game departs from the record on the way, with the tick and the difference in
    /// the message. The game then stays where that was found, and any earlier tick can still be sought.
    pub fn seek(&mut self, tick: Option<u64>) -> Result<(), Error> {
        self.seek_watched(tick, &mut ())
    }

    pub(crate) fn seek_watched(
        &mut self,
        tick: Option<u64>,
        watcher: &mut impl PlayWatcher<G>,
    ) -> Result<(), Error> {
        let recording = Arc::clone(&self.recording);
        let (first, last) = (
            self.origin.as_ref().map_or(0, Checkpoint::tick),
            recording.ticks(),
        );
        let target = tick.unwrap_or(last);
        if !(first..=last).contains(&target) {
            return Err(invalid_replay(format_args!(
                "the tick must be from {first} to {last}"
            )));
        }
        if target < self.tick() {
            self.start_again()?;
        }
        self.compare(|comparison, _, _| comparison.require_no_departure())?;
        loop {
            self.check_digests()?;
            while let Some(entry) = recording
                .entries()
                .get(self.next)
                .filter(|entry| entry.tick <= self.tick())
            {
                self.apply(entry, watcher)?;
                self.next += 1;
                if matches!(entry.action, Action::Forfeit) {
                    self.read_outcomes()?;
                }
                self.check_digests()?;
                self.adopt_expected_outcomes()?;
            }
            self.finish_tick()?;
            let before = self.tick();
            if before >= target {
                return Ok(());
            }
            self.guard.step()?;
            if self.tick() <= before {
                return Err(invalid_replay(format_args!(
                    "the game's tick does not advance from {before}"
                )));
            }
            self.read_outcomes()?;
            let tick = self.tick();
            self.compare(|comparison, _, outcomes| comparison.check_over(outcomes, tick))?;
        }
    }

    /// From now on the game may depart from the record. Seeking back compares again.
    pub(crate) fn ignore_record(mut self) -> Self {
        self.comparison = None;
        self
    }

    fn start_again(&mut self) -> Result<(), Error> {
        let (manifest, recording) = (Arc::clone(self.manifest()), Arc::clone(&self.recording));
        let origin = self
            .origin
            .as_mut()
            .map(Checkpoint::duplicate)
            .transpose()?;
        *self = Self::start(&manifest, recording, origin, |setup| {
            self.guard.game().spawn(setup)
        })?;
        Ok(())
    }

    fn compare(
        &mut self,
        check: impl FnOnce(&mut Comparison, &mut Guard<G>, &TeamOutcomes) -> Result<(), Error>,
    ) -> Result<(), Error> {
        match &mut self.comparison {
            Some(comparison) => check(comparison, &mut self.guard, &self.outcomes),
            None => Ok(()),
        }
    }

    fn is_turn_based(&self) -> bool {
        self.manifest().control.turns.is_some()
    }

    fn position(&self) -> Position {
        Position {
            tick: self.tick(),
            entries: self.recording.entries_before(self.next),
        }
    }

    /// Goes through the digests up to where the game stands.
    fn check_digests(&mut self) -> Result<(), Error> {
        while let Some(&digest) = self.recording.digests().get(self.next_digest)
            && digest.at <= self.position()
        {
            self.next_digest += 1;
            // A turn-based match reads the outcomes wherever it takes a digest.
            if self.is_turn_based() && digest.at == self.position() {
                if digest.follows_step_within_tick {
                    self.guard.step()?;
                }
                self.read_outcomes()?;
            }
            let at = self.position();
            self.compare(|comparison, guard, _| comparison.check_digest(digest, at, guard))?;
        }
        Ok(())
    }

    /// Follows the last entry of a tick.
    fn finish_tick(&mut self) -> Result<(), Error> {
        let tick = self.tick();
        self.adopt_expected_outcomes()?;
        // A turn-based match can end with a move, and no step follows that.
        if self.is_turn_based() && tick >= self.recording.ticks() {
            // With no digest here, the match need not have read the outcome of a team that it has
            // running, or whose outcome the host gave.
            self.read_outcomes_where(|Self { recording, .. }, team, _| {
                recording.checks().is_none_or(|checks| {
                    !checks.is_ended && recording.outcome(team) != Some(Outcome::Running)
                })
            })?;
        }
        self.compare(|comparison, _, outcomes| comparison.check_running(outcomes, tick))
    }

    /// A turn-based match reads outcomes between moves, but not between any two entries. So an outcome
    /// that shows here counts only if it is the one that the record expects.
    fn adopt_expected_outcomes(&mut self) -> Result<(), Error> {
        if !self.is_turn_based() {
            return Ok(());
        }
        self.read_outcomes_where(|this, team, outcome| {
            let expects = |it: &Comparison| it.expects(team, outcome, this.tick(), this.next);
            this.comparison.as_ref().is_some_and(expects)
        })
    }

    fn read_outcomes(&mut self) -> Result<(), Error> {
        self.read_outcomes_where(|_, _, _| true)
    }

    /// Asks the game about the teams that still play, and keeps the final outcomes that count.
    fn read_outcomes_where(
        &mut self,
        counts: impl Fn(&Self, usize, Outcome) -> bool,
    ) -> Result<(), Error> {
        if self.recording.is_persistent() {
            return Ok(());
        }
        for index in 0..self.outcomes.len() {
            let (team, Outcome::Running) = self.outcomes[index] else {
                continue;
            };
            let outcome = self.guard.game().outcome(team)?;
            if outcome != Outcome::Running && counts(self, team, outcome) {
                self.outcomes[index] = (team, outcome);
                self.paused.retain(|seat| seat.team != team);
                let (tick, applied) = (self.tick(), self.next);
                self.compare(|comparison, _, _| {
                    comparison.check_final((team, outcome), tick, applied)
                })?;
            }
        }
        Ok(())
    }

    fn apply(
        &mut self,
        entry: &ReplayEntry,
        watcher: &mut impl PlayWatcher<G>,
    ) -> Result<(), Error> {
        let (seat, number) = (entry.seat, self.next);
        if entry.action.is_play() && !self.outcomes.contains(&(seat.team, Outcome::Running)) {
            return Err(invalid_replay(format_args!(
                "entry {number} is for a team that is out"
            )));
        }
        let is_sent = matches!(entry.action, Action::Intent { .. } | Action::Signal(_));
        watcher.before_entry(&mut self.guard, is_sent.then_some(seat));
        match &entry.action {
            Action::Intent {
                intent,
                source,
                owner_roles,
            } => {
                let answer = self.guard.apply(
                    seat,
                    intent.root(),
                    IntentContext {
                        source: *source,
                        owner_roles,
                    },
                );
                let game_code = answer.as_ref().err().map(String::as_str);
                watcher.after_intent(seat, intent, Some(*source), game_code);
                self.compare(|comparison, _, _| comparison.check_answer(number, entry, answer))?;
            }
            Action::Seat(controller, mandate) => {
                self.guard.game().set_seat_info(
                    seat,
                    SeatInfo {
                        controller: *controller,
                        mandate: mandate.as_value(),
                    },
                )?;
            }
            Action::Signal(intent) => {
                watcher.after_intent(seat, intent, None, None);
                if let Some(board) = self.guard.board_mut()
                    && let Err(refusal) = board.carry_out(seat, intent.root(), entry.tick)
                {
                    return Err(invalid_replay(format_args!(
                        "entry {number}, at tick {}, is refused: {}",
                        entry.tick,
                        refusal.code()
                    )));
                }
            }
            Action::Forfeit => self.guard.game().forfeit(seat.team)?,
            Action::Pause => {
                self.paused.retain(|paused| *paused != seat);
                self.paused.push(seat);
            }
            Action::Resume => self.paused.retain(|paused| *paused != seat),
        }
        Ok(())
    }

    /// The game.
    pub fn game(&mut self) -> &mut G {
        self.guard.game()
    }

    pub(crate) fn guard(&mut self) -> &mut Guard<G> {
        &mut self.guard
    }

    /// The game's tick.
    pub fn tick(&self) -> u64 {
        self.guard.tick()
    }

    /// The game's manifest.
    pub fn manifest(&self) -> &Arc<Manifest> {
        self.guard.manifest()
    }

    /// The signal board, if the manifest declares signals.
    pub fn signals(&self) -> Option<&SignalBoard> {
        self.guard.board()
    }

    /// The game's faults since the last time.
    pub fn take_events(&mut self) -> Vec<Event> {
        self.guard.events().take()
    }

    /// How it stands.
    pub fn state(&self) -> PlaybackState {
        let (manifest, teams) = (self.manifest(), self.recording.sides().teams());
        let boards = |board: &SignalBoard| {
            ByTeam::new(
                manifest,
                teams.iter().map(|&team| (team, board.team(team).to_tape())),
            )
        };
        PlaybackState {
            tick: self.tick(),
            ticks: self.recording.ticks(),
            outcomes: ByTeam::new(manifest, self.outcomes.iter().copied()),
            paused: self
                .paused
                .iter()
                .map(|seat| seat.with_names(manifest))
                .collect(),
            signals: self.signals().map(boards),
        }
    }
}
