//! The outbound guard: nothing leaves the game unchecked, and nothing is repaired.

use std::sync::Arc;

use super::events::Events;
use super::{Applied, Channel, Error, ErrorCode, Game, GameError, GameResult, Seat, Source, Trace};
use crate::data::{Tape, Value, Writer};
use crate::manifest::Manifest;
use crate::sandbox::fits_as_match_data;
use crate::schema::{Schema, SchemaCode, Violation};

/// The code that stands in for one that the manifest does not list.
const INTERNAL_GAME_CODE: &str = "internal";

/// The game, behind its guard. Each failure is traced, and returned as `internal`.
pub(super) struct Guarded<G> {
    pub game: G,
    pub manifest: Arc<Manifest>,
    pub events: Events,
}

impl Events {
    fn game_fault(&mut self, trace: Trace) -> Error {
        let error = ErrorCode::Internal.because(&trace);
        self.trace(trace);
        error
    }

    fn dropped(&mut self, channel: Channel, violation: Violation) -> Error {
        let first = self.note_fault(channel);
        self.game_fault(Trace::GuardDrop { channel, violation, first })
    }

    pub(super) fn callback_failed(&mut self, channel: Channel, GameError(cause): GameError) -> Error {
        let first = self.note_fault(channel);
        self.game_fault(Trace::CallbackFailed { channel, cause, first })
    }

    fn written(
        &mut self,
        channel: Channel,
        write: impl FnOnce(&mut Writer) -> GameResult,
    ) -> Result<Tape, Error> {
        let mut out = Writer::new();
        write(&mut out)
            .and_then(|()| out.finish().map_err(|fault| GameError(fault.to_string())))
            .map_err(|cause| self.callback_failed(channel, cause))
    }

    fn checked(
        &mut self,
        channel: Channel,
        schema: &Schema,
        write: impl FnOnce(&mut Writer) -> GameResult,
    ) -> Result<Tape, Error> {
        let tape = self.written(channel, write)?;
        schema.check(tape.root()).map_err(|violation| self.dropped(channel, violation))?;
        Ok(tape)
    }
}

fn at_root(code: SchemaCode) -> Violation {
    Violation { code, path: Vec::new() }
}

impl<G: Game> Guarded<G> {
    pub fn observe(&mut self, seat: Seat, since_tick: u64, detail: &[usize]) -> Result<Tape, Error> {
        let write = |out: &mut Writer| self.game.observe(seat, since_tick, detail, out);
        self.events.checked(Channel::Observation, &self.manifest.observation, write)
    }

    pub fn view(&mut self, team: usize) -> Result<Tape, Error> {
        self.events.checked(Channel::View, &self.manifest.view, |out| self.game.view(team, out))
    }

    pub fn report(&mut self, team: usize) -> Result<Tape, Error> {
        self.events.checked(Channel::Report, &self.manifest.report, |out| self.game.report(team, out))
    }

    /// `null` when the manifest declares none.
    pub fn match_data(&mut self, seat: Seat) -> Result<Tape, Error> {
        let Some(schema) = &self.manifest.match_data else { return Ok(Tape::of(&())) };
        let data = self.events.checked(Channel::MatchData, schema, |out| self.game.match_data(seat, out))?;
        if !fits_as_match_data(&data) {
            return Err(self.events.dropped(Channel::MatchData, at_root(SchemaCode::TooLong)));
        }
        Ok(data)
    }

    /// An array. The pipeline checks its items.
    pub fn think_bot(&mut self, seat: Seat, observation: &Tape) -> Result<Tape, Error> {
        let intents =
            self.events.written(Channel::Bot, |out| self.game.think_bot(seat, observation.root(), out))?;
        match intents.root().as_array() {
            Some(_) => Ok(intents),
            None => Err(self.events.dropped(Channel::Bot, at_root(SchemaCode::Type))),
        }
    }

    /// On refusal, a code that is safe to show an agent.
    pub fn apply(&mut self, seat: Seat, intent: Value<'_>, source: Source) -> Result<(), String> {
        match self.game.apply(seat, intent, source) {
            Ok(Applied::Accepted) => return Ok(()),
            Ok(Applied::Refused(code)) if self.manifest.errors.contains(&code) => return Err(code),
            Ok(Applied::Refused(_)) => self.events.dropped(Channel::GameError, at_root(SchemaCode::Enum)),
            Err(cause) => self.events.callback_failed(Channel::GameError, cause),
        };
        Err(INTERNAL_GAME_CODE.into())
    }
}
