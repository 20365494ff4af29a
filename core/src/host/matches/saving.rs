//! Saves all that the host holds of a match, and resumes it beside the game's own saved state.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::create::{check_bot_options, check_options, new_match_id};
use super::{Match, Purpose};
use crate::host::context::HostContext;
use crate::host::game::{Game, Guard};
use crate::host::holds::{Hold, PauseState};
use crate::host::outcomes::SavedOutcome;
use crate::host::records::{Records, SavedRecords};
use crate::host::replay::{Recorder, SavedReplay};
use crate::host::save_file::{SaveReader, SaveWriter, Span, unfit_save};
use crate::host::seats::{SavedSeat, SeatState, Seats};
use crate::host::setup::{Assignment, MatchConfig, SavedSetup, Sides};
use crate::host::signals::{SavedBoards, SignalBoard};
use crate::host::tick::SavedSteps;
use crate::model::{Error, ErrorCode, Millis};

#[derive(Serialize, Deserialize)]
struct SaveHead {
    setup: SavedSetup,
    seats: Vec<SavedSeat>,
    records: SavedRecords,
    replay: Span,
    progress: SavedProgress,
}

/// What can be put back only once there is a game.
#[derive(Serialize, Deserialize)]
struct SavedProgress {
    tick: u64,
    steps: SavedSteps,
    hold: Option<Hold>,
    pauses: Vec<PauseState>,
    outcomes: Vec<SavedOutcome>,
    allowances: Vec<[[f64; 2]; 2]>,
    signals: Option<SavedBoards>,
}

/// A save that has been checked, and whose policies are loaded. [`crate::host::Host::open_save`] makes it.
pub struct SavedMatch {
    host: Arc<HostContext>,
    id: Arc<str>,
    config: MatchConfig,
    sides: Sides,
    seats: Seats,
    records: Records,
    replay: SavedReplay,
    progress: SavedProgress,
    clock_offset: Millis,
}

impl SavedMatch {
    pub(crate) fn open(host: &Arc<HostContext>, bytes: &[u8]) -> Result<Self, Error> {
        let (manifest, clock) = (host.manifest(), host.clock());
        let (mut save, head): (_, SaveHead) =
            SaveReader::open(manifest, host.config().fuel, clock.now(), bytes)?;
        let (sides, config) = (head.setup.sides(manifest)?, head.setup.config()?);
        check_options(host, &config).map_err(|error| unfit_save(error.message))?;
        if head.seats.len() != sides.seats().count() {
            return Err(unfit_save("its teams have other roles"));
        }
        // One save may be resumed many times, and each of those matches goes to the history.
        let id = new_match_id()?;
        let mut states = Vec::new();
        for (saved, seat) in head.seats.into_iter().zip(sides.seats()) {
            let mut state =
                SeatState::from_saved(saved, seat, config.when_policy_fails, &id, &mut save)?;
            check_bot_options(host, state.bot_mut().options())
                .map_err(|error| unfit_save(error.message))?;
            states.push(state);
        }
        let seats = Seats::of(states, manifest, clock);
        let mut replay = SavedReplay::read(save.bytes(head.replay)?)?;
        replay.follow_patch(&head.setup.patch(manifest, &sides));
        Ok(Self {
            host: Arc::clone(host),
            records: Records::from_saved(head.records, manifest, &seats)?,
            replay,
            progress: head.progress,
            clock_offset: save.clock_offset(),
            id,
            config,
            sides,
            seats,
        })
    }

    /// The tick at which the game must be.
    pub fn tick(&self) -> u64 {
        self.progress.tick
    }

    /// Makes the match, with new tokens. `game` must be as it was at the save, built-in bots and all.
    pub fn resume<G: Game>(self, game: G) -> Result<Match<G>, Error> {
        let Self {
            host,
            id,
            config,
            sides,
            seats,
            records,
            replay,
            progress,
            clock_offset,
        } = self;
        let purpose = Purpose::Live {
            _slot: host.take_slot()?,
        };
        let mut guard = Guard::new(game, host.manifest(), sides.teams())?;
        if guard.tick() != progress.tick {
            return Err(ErrorCode::Invalid.because(format_args!(
                "the game is at tick {}, and the save at {}",
                guard.tick(),
                progress.tick
            )));
        }
        // A patch may have added signals to the game, or removed them.
        if let (Some(own), Some(saved)) = (guard.board(), &progress.signals) {
            let board = own
                .with_saved(saved)
                .ok_or_else(|| unfit_save("its open signals do not fit the manifest"))?;
            guard.set_board(Some(board));
        }
        let recorder = Recorder::resume(
            host.manifest(),
            config.persistent,
            replay,
            &mut guard,
            &sides,
        )?;

        let mut resumed = Match::from_parts(&host, &config, purpose, id, sides, seats, guard)?;
        resumed.recorder = recorder;
        resumed.records = records;
        resumed.steps.put_back(&progress.steps)?;
        resumed.start.put_back(progress.hold, clock_offset);
        resumed.pauses.put_back(progress.pauses, clock_offset);
        resumed
            .allowances
            .put_back(progress.allowances, clock_offset);
        resumed
            .outcomes
            .put_back(resumed.sides.teams(), progress.outcomes);
        resumed
            .tokens
            .mint_first(host.manifest(), resumed.sides.teams())?;
        for state in resumed.seats.iter_mut() {
            state.bot_mut().resume(&mut resumed.guard)?;
        }
        resumed.seat_saved_commanders()?;
        resumed.go_live();
        Ok(resumed)
    }
}

impl<G: Game> Match<G> {
    /// All that the host holds of the match, as bytes. Save the game's own state at the same moment. It is
    /// `busy` during a step, and `invalid` once the match is over.
    pub fn save(&mut self) -> Result<Vec<u8>, Error> {
        // No mail is read here, since an agent's move could come between the game's save and this one.
        self.steps.require_not_halted()?;
        self.require_between_steps()?;
        if self.is_over() {
            return Err(
                ErrorCode::Invalid.because("the match is over, so there is nothing to resume")
            );
        }
        self.finish_loading();
        self.finish_late_calls();

        let (manifest, mut out) = (self.host.manifest(), SaveWriter::default());
        let seats = self
            .seats
            .iter_mut()
            .map(|state| state.save(&mut self.guard, &mut out));
        let head = SaveHead {
            seats: seats.collect::<Result<_, _>>()?,
            setup: SavedSetup::new(manifest, &self.sides, &self.config),
            records: self.records.save(manifest),
            replay: out.add(self.recorder.save()),
            progress: SavedProgress {
                tick: self.guard.tick(),
                steps: self.steps.save(),
                hold: self.start.save(),
                pauses: self.pauses.save(),
                outcomes: self.outcomes.save(self.sides.teams()),
                allowances: self.allowances.save(),
                signals: self.guard.board().map(SignalBoard::save),
            },
        };
        out.finish(manifest, self.host.clock().now(), &head)
    }

    /// The seats keep their saved settings and policies, whatever the commanders have been given since.
    fn seat_saved_commanders(&mut self) -> Result<(), Error> {
        let assignments: Vec<Assignment> = self
            .seats
            .iter()
            .filter_map(SeatState::assignment)
            .filter(|assignment| {
                assignment.commander.is_some() && !self.outcomes.is_out(assignment.seat.team)
            })
            .map(|assignment| Assignment {
                policy: None,
                ..assignment.clone()
            })
            .collect();
        if assignments.is_empty() {
            return Ok(());
        }
        let seated = self
            .host
            .require_library()
            .and_then(|library| library.seat(&self.mailbox, &assignments))
            .map_err(|error| {
                error.code.because(format_args!(
                    "the save's commanders cannot take their seats: {}",
                    error.message
                ))
            })?;
        for commander in seated {
            self.seats
                .seat_commander(self.sides.place_of(commander.seat)?, commander);
        }
        Ok(())
    }
}
