//! Plays a replay back. No bot or policy runs.

use std::sync::Arc;

use serde::Serialize;

use super::checkpoint::Checkpoint;
use super::recording::{Action, Recording, ReplayEntry, invalid_replay};
use crate::control::events::Event;
use crate::data::{Emit, Tape};
use crate::host::game::{Game, Guard, IntentContext, SeatInfo, Setup};
use crate::host::outcomes::Outcomes;
use crate::host::signals::SignalBoard;
use crate::manifest::Manifest;
use crate::model::{ByTeam, Error, GameResult, NamedSeat, Outcome, Seat};

/// A game at some tick of a replay.
pub struct Playback<G> {
    recording: Arc<Recording>,
    guard: Guard<G>,
    /// Where it started, if not at the beginning.
    origin: Option<Checkpoint<G>>,
    /// The first entry that has not been applied.
    next: usize,
    outcomes: Outcomes,
    paused: Vec<Seat>,
}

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
        let outcomes = Outcomes::new(manifest, sides.teams());
        Ok(Self {
            recording,
            guard,
            origin,
            next,
            outcomes,
            paused: Vec::new(),
        })
    }

    /// Goes to `tick`, or to the end, with that tick's entries applied. Going back starts again in a new game.
    pub fn seek(&mut self, tick: Option<u64>) -> Result<(), Error> {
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
        loop {
            while let Some(entry) = recording
                .entries()
                .get(self.next)
                .filter(|entry| entry.tick <= self.tick())
            {
                self.apply(entry)?;
                self.next += 1;
            }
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
        }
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

    fn read_outcomes(&mut self) -> Result<(), Error> {
        if !self.recording.is_persistent() {
            self.outcomes.read(self.guard.game())?;
            self.paused.retain(|seat| !self.outcomes.is_out(seat.team));
        }
        Ok(())
    }

    fn apply(&mut self, entry: &ReplayEntry) -> Result<(), Error> {
        let (seat, number) = (entry.seat, self.next);
        let is_play = matches!(
            entry.action,
            Action::Intent { .. } | Action::Signal(_) | Action::Forfeit
        );
        if is_play && self.outcomes.is_out(seat.team) {
            return Err(invalid_replay(format_args!(
                "entry {number} is for a team that is out"
            )));
        }
        match &entry.action {
            Action::Intent {
                intent,
                source,
                owner_roles,
            } => {
                // The game refused some of these in the match too.
                _ = self.guard.apply(
                    seat,
                    intent.root(),
                    IntentContext {
                        source: *source,
                        owner_roles,
                    },
                );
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
                if let Some(board) = self.guard.board_mut()
                    && let Err(refusal) = board.carry_out(seat, intent.root(), entry.tick)
                {
                    return Err(invalid_replay(format_args!(
                        "entry {number} is refused: {}",
                        refusal.code()
                    )));
                }
            }
            Action::Forfeit => {
                self.guard.game().forfeit(seat.team)?;
                self.read_outcomes()?;
            }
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
            outcomes: self.outcomes.by_team(manifest),
            paused: self
                .paused
                .iter()
                .map(|seat| seat.with_names(manifest))
                .collect(),
            signals: self.signals().map(boards),
        }
    }
}
