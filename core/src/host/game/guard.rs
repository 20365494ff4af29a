//! The outbound guard: nothing leaves the game unchecked, and nothing is repaired.

use std::fmt::Display;
use std::sync::Arc;

use super::adapter::{Applied, Game, IntentContext};
use super::observation::{Observation, UncheckedObservation};
use crate::control::events::{Channel, EventQueue, Trace};
use crate::data::{Emit, Tape, Value, Writer};
use crate::host::signals::SignalBoard;
use crate::limits::MATCH_DATA_MAX_BYTES;
use crate::manifest::{Manifest, SIGNALS_FIELD};
use crate::model::{Error, ErrorCode, GameError, GameResult, Seat};
use crate::sandbox::fits_as_match_data;
use crate::schema::expected::{expected_one_of, quoted};
use crate::schema::explain::shown_value;
use crate::schema::{SchemaCode, Violation};

/// The code that stands in for one that the manifest does not list.
const INTERNAL_GAME_CODE: &str = "internal";
/// The most JSON that passes with no schema.
const UNCHECKED_MAX_BYTES: usize = 1 << 20;

/// The game and its signal board, behind the guard. Each failure is traced, and returned as `internal`.
pub(crate) struct Guard<G> {
    game: G,
    manifest: Arc<Manifest>,
    /// The game's tick after its last step.
    tick: u64,
    /// If the manifest declares signals.
    board: Option<SignalBoard>,
    events: EventQueue,
    leaves_checks_to_workers: bool,
}

/// Whose signals the host adds to what the game wrote.
#[derive(Clone, Copy)]
enum AddedSignals {
    None,
    OfSeat(Seat),
    OfTeam(usize),
}

fn write_empty_object(out: &mut Writer) -> GameResult {
    out.json("{}");
    Ok(())
}

impl<G: Game> Guard<G> {
    pub fn new(mut game: G, manifest: &Arc<Manifest>, teams: &[usize]) -> Result<Self, Error> {
        let mut board = None;
        if let Some(declared) = manifest.control.signals {
            let mut out = Writer::new();
            game.signal_limits(declared.to_tape().root(), &mut out)?;
            let limits = out
                .finish()
                .map_err(|fault| GameError(format!("signalLimits: {fault}")))?;
            board = Some(SignalBoard::new(manifest, teams, limits.root())?);
        }
        Ok(Self {
            tick: game.tick()?,
            game,
            manifest: Arc::clone(manifest),
            board,
            events: EventQueue::default(),
            leaves_checks_to_workers: false,
        })
    }

    /// A copy of the game and its signals, with no events.
    pub fn duplicate(&mut self) -> GameResult<Self> {
        Ok(Self {
            game: self.game.duplicate()?,
            manifest: Arc::clone(&self.manifest),
            tick: self.tick,
            board: self.board.clone(),
            events: EventQueue::default(),
            leaves_checks_to_workers: false,
        })
    }

    /// For the callbacks that write nothing, and so need no check.
    pub fn game(&mut self) -> &mut G {
        &mut self.game
    }

    pub fn manifest(&self) -> &Arc<Manifest> {
        &self.manifest
    }

    pub fn events(&mut self) -> &mut EventQueue {
        &mut self.events
    }

    pub fn tick(&self) -> u64 {
        self.tick
    }

    /// For a game that has been restored.
    pub fn set_tick(&mut self, tick: u64) {
        self.tick = tick;
    }

    pub fn board(&self) -> Option<&SignalBoard> {
        self.board.as_ref()
    }

    pub fn board_mut(&mut self) -> Option<&mut SignalBoard> {
        self.board.as_mut()
    }

    /// For signals that have been restored.
    pub fn set_board(&mut self, board: Option<SignalBoard>) {
        self.board = board;
    }

    pub fn step(&mut self) -> Result<(), Error> {
        self.game.step()?;
        self.tick = self.game.tick()?;
        if let Some(board) = &mut self.board {
            board.advance(self.tick);
        }
        Ok(())
    }

    /// For an error whose caller cannot pass it on to the game's developer.
    pub fn trace_error(&mut self, channel: Channel, error: Error) -> Error {
        self.callback_failed(channel, GameError(error.message))
    }

    fn game_fault(&mut self, trace: Trace) -> Error {
        let error = ErrorCode::Internal.because(trace.message(&self.manifest));
        self.events.trace(trace);
        error
    }

    pub fn dropped(
        &mut self,
        channel: Channel,
        violation: Violation,
        explanation: String,
    ) -> Error {
        let first = self.events.note_fault(channel);
        self.game_fault(Trace::GuardDrop {
            channel,
            violation,
            explanation,
            first,
        })
    }

    /// For a value that is wrong as a whole.
    fn dropped_whole(
        &mut self,
        channel: Channel,
        code: SchemaCode,
        problem: impl Display,
    ) -> Error {
        let violation = Violation {
            code,
            path: Vec::new(),
        };
        let explanation = format!("{violation}: {problem}");
        self.dropped(channel, violation, explanation)
    }

    pub fn callback_failed(&mut self, channel: Channel, GameError(cause): GameError) -> Error {
        let first = self.events.note_fault(channel);
        self.game_fault(Trace::CallbackFailed {
            channel,
            cause,
            first,
        })
    }

    fn written(
        &mut self,
        channel: Channel,
        signals: AddedSignals,
        write: impl FnOnce(&mut G, &mut Writer) -> GameResult,
    ) -> Result<Tape, Error> {
        let mut out = match channel {
            Channel::Observation => Writer::keeping_json(),
            _ => Writer::new(),
        };
        if let Err(cause) = write(&mut self.game, &mut out) {
            return Err(self.callback_failed(channel, cause));
        }
        match (signals, &self.board) {
            (AddedSignals::OfSeat(seat), Some(board)) => {
                out.add_to_root(SIGNALS_FIELD, |out| board.seat(seat).emit(out))
            }
            (AddedSignals::OfTeam(team), Some(board)) => {
                out.add_to_root(SIGNALS_FIELD, |out| board.team(team).emit(out))
            }
            _ => {}
        }
        out.finish()
            .map_err(|fault| self.callback_failed(channel, GameError(fault.to_string())))
    }

    /// Checks against the manifest's member `schema`.
    fn checked(
        &mut self,
        channel: Channel,
        schema: &str,
        signals: AddedSignals,
        write: impl FnOnce(&mut G, &mut Writer) -> GameResult,
    ) -> Result<Tape, Error> {
        let tape = self.written(channel, signals, write)?;
        let Some(declared) = self.manifest.schema_of(schema) else {
            return Err(self.dropped_whole(
                channel,
                SchemaCode::Type,
                format_args!("the manifest has no {schema}"),
            ));
        };
        let Err(violation) = declared.check(tape.root()) else {
            return Ok(tape);
        };
        let explanation = declared.explain(schema, tape.root(), &violation);
        Err(self.dropped(channel, violation, explanation))
    }

    /// For what has no schema, and only the game's developer sees.
    pub fn bounded(
        &mut self,
        channel: Channel,
        write: impl FnOnce(&mut G, &mut Writer) -> GameResult,
    ) -> Result<Tape, Error> {
        let tape = self.written(channel, AddedSignals::None, write)?;
        if tape.root().to_json_within(UNCHECKED_MAX_BYTES).is_none() {
            let problem = format!("its JSON is over {} MiB", UNCHECKED_MAX_BYTES >> 20);
            return Err(self.dropped_whole(channel, SchemaCode::TooLong, problem));
        }
        Ok(tape)
    }

    fn array(
        &mut self,
        channel: Channel,
        write: impl FnOnce(&mut G, &mut Writer) -> GameResult,
    ) -> Result<Tape, Error> {
        let tape = self.written(channel, AddedSignals::None, write)?;
        if tape.root().as_array().is_none() {
            let problem = format!("found {}; expected an array", shown_value(tape.root()));
            Err(self.dropped_whole(channel, SchemaCode::Type, problem))
        } else {
            Ok(tape)
        }
    }

    pub fn observe(
        &mut self,
        seat: Seat,
        since_tick: u64,
        detail: &[usize],
    ) -> Result<Tape, Error> {
        self.checked(
            Channel::Observation,
            "observation",
            AddedSignals::OfSeat(seat),
            |game, out| game.observe(seat, since_tick, detail, out),
        )
    }

    /// For a match that any fault of the game ends, so that it does not matter when one is found.
    pub fn leave_checks_to_workers(&mut self) {
        self.leaves_checks_to_workers = true;
    }

    pub fn observe_for_policy(
        &mut self,
        seat: Seat,
        since_tick: u64,
        detail: &[usize],
    ) -> Result<Observation, Error> {
        if self.leaves_checks_to_workers
            && let Some(recorded) = self
                .game
                .record_observation(seat, since_tick, detail)
                .map_err(|cause| self.callback_failed(Channel::Observation, cause))?
        {
            let signals = self.board.as_ref().map(|board| board.seat(seat).to_tape());
            let unchecked =
                UncheckedObservation::new(recorded, signals, Arc::clone(&self.manifest));
            return Ok(Observation::Unchecked(unchecked));
        }
        self.observe(seat, since_tick, detail)
            .map(Observation::Checked)
    }

    /// Traces the fault of an observation that a worker has refused.
    pub fn trace_refused(&mut self, observation: &UncheckedObservation) {
        _ = self.checked(
            Channel::Observation,
            "observation",
            AddedSignals::None,
            |_, out| {
                observation.write(out);
                Ok(())
            },
        );
    }

    /// With the role's default sections and all events.
    pub fn observe_by_default(&mut self, seat: Seat) -> Result<Tape, Error> {
        let detail = self
            .manifest
            .resolve_detail(seat.role, None)
            .unwrap_or_default();
        self.observe(seat, 0, &detail)
    }

    /// Counts the changes to the signals of `seat`.
    pub fn signal_version(&self, seat: Seat) -> u64 {
        self.board.as_ref().map_or(0, |board| board.version(seat))
    }

    pub fn view(&mut self, team: usize, snapshot: bool) -> Result<Tape, Error> {
        let is_declared = self.manifest.declares("view");
        self.checked(
            Channel::View,
            "view",
            AddedSignals::OfTeam(team),
            |game, out| {
                if is_declared {
                    game.view(team, snapshot, out)
                } else {
                    write_empty_object(out)
                }
            },
        )
    }

    pub fn observer_view(&mut self) -> Result<Tape, Error> {
        self.checked(
            Channel::Observer,
            "observer",
            AddedSignals::None,
            G::observer_view,
        )
    }

    pub fn report(&mut self, team: usize) -> Result<Tape, Error> {
        let is_declared = self.manifest.declares("report");
        self.checked(
            Channel::Report,
            "report",
            AddedSignals::None,
            |game, out| {
                if is_declared {
                    game.report(team, out)
                } else {
                    write_empty_object(out)
                }
            },
        )
    }

    pub fn debug_view(&mut self) -> Result<Tape, Error> {
        self.bounded(Channel::Debug, G::debug_view)
    }

    /// `null` when the manifest declares none.
    pub fn match_data(&mut self, seat: Seat) -> Result<Tape, Error> {
        if self.manifest.match_data.is_none() {
            return Ok(().to_tape());
        }
        let data = self.checked(
            Channel::MatchData,
            "matchData",
            AddedSignals::None,
            |game, out| game.match_data(seat, out),
        )?;
        if fits_as_match_data(&data) {
            Ok(data)
        } else {
            let problem = format!("its JSON is over {} KiB", MATCH_DATA_MAX_BYTES >> 10);
            Err(self.dropped_whole(Channel::MatchData, SchemaCode::TooLong, problem))
        }
    }

    /// The events that pass, oldest first.
    pub fn events_of(&mut self, seat: Seat, since_tick: u64) -> Vec<Tape> {
        if !self.manifest.declares("event") {
            return Vec::new();
        }
        let Ok(written) = self.array(Channel::Event, |game, out| {
            game.events(seat, since_tick, out)
        }) else {
            return Vec::new();
        };
        let mut passed = Vec::new();
        for event in written.root().items() {
            match self.manifest.event.check(event) {
                Ok(()) => passed.push(event.to_tape()),
                Err(violation) => {
                    let explanation = self.manifest.event.explain("event", event, &violation);
                    self.dropped(Channel::Event, violation, explanation);
                }
            }
        }
        passed
    }

    /// An array. The pipeline checks its items.
    pub fn think_bot(&mut self, seat: Seat, observation: &Tape) -> Result<Tape, Error> {
        self.array(Channel::Bot, |game, out| {
            game.think_bot(seat, observation.root(), out)
        })
    }

    /// An array. The pipeline checks its items.
    pub fn default_move(&mut self, seat: Seat) -> Result<Tape, Error> {
        self.array(Channel::Bot, |game, out| game.default_move(seat, out))
    }

    /// On refusal, a code that is safe to show an agent.
    pub fn apply(
        &mut self,
        seat: Seat,
        intent: Value<'_>,
        context: IntentContext<'_>,
    ) -> Result<(), String> {
        match self.game.apply(seat, intent, context) {
            Ok(Applied::Accepted) => return Ok(()),
            Ok(Applied::Refused(code)) if self.manifest.errors.contains(&code) => return Err(code),
            Ok(Applied::Refused(code)) => {
                let expected = expected_one_of("errors", self.manifest.errors.iter().map(quoted));
                let problem = format!(
                    "found {}; expected {expected}",
                    shown_value(code.to_tape().root())
                );
                self.dropped_whole(Channel::GameError, SchemaCode::Enum, problem)
            }
            Err(cause) => self.callback_failed(Channel::GameError, cause),
        };
        Err(INTERNAL_GAME_CODE.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::control::events::Event;
    use crate::model::Source;
    use crate::testing::{RED_CAPTAIN, TestGame, arena, tape};

    fn guard() -> Guard<TestGame> {
        Guard::new(TestGame::default(), &arena(), &[0, 1]).unwrap()
    }

    #[test]
    fn an_observation_that_breaks_its_schema_is_traced_and_withheld() {
        let mut guard = guard();
        let observation = guard.observe_by_default(RED_CAPTAIN).unwrap();
        assert!(observation.root().get(SIGNALS_FIELD).is_some());

        guard.game().x = 10;
        let error = guard.observe_by_default(RED_CAPTAIN).unwrap_err();
        assert_eq!(error.code, ErrorCode::Internal);
        assert!(matches!(guard.events().take()[..], [Event::Trace(_)]));
    }

    #[test]
    fn a_bad_event_is_dropped_and_the_others_pass() {
        let mut guard = guard();
        guard.game().events = vec![(1, "hit"), (2, "undeclared"), (3, "found")];
        assert_eq!(guard.events_of(RED_CAPTAIN, 0).len(), 2);
    }

    #[test]
    fn only_a_declared_code_of_refusal_is_passed_on() {
        let (mut guard, intent) = (guard(), tape("{}"));
        let context = IntentContext {
            source: Source::Agent,
            owner_roles: &[],
        };
        for (given, shown) in [("blocked", "blocked"), ("secret", INTERNAL_GAME_CODE)] {
            guard.game().refusal = Some(given);
            assert_eq!(
                guard.apply(RED_CAPTAIN, intent.root(), context),
                Err(shown.into())
            );
        }
    }
}
