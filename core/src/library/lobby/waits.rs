//! Waits in the lobby, on the wall clock. One whose lane gets a seat goes on there.

use std::sync::Arc;

use super::{Caller, Lobby};
use crate::data::Tape;
use crate::host::args::Arg;
use crate::host::control::Answer;
use crate::host::waits::read_wait;
use crate::host::{Game, Millis};
use crate::object;

pub(super) struct Wait {
    pub caller: Arc<Caller>,
    pub ends_at: Millis,
}

impl<G: Game> Lobby<G> {
    pub(super) fn wait(&mut self, caller: &Arc<Caller>, args: &Arg<'_>) -> Answer {
        let core = &self.library.core;
        let open = self
            .waits
            .iter()
            .filter(|wait| wait.caller.is_same_as(caller) && wait.caller.letter.responder.is_open());
        let (seconds, _) = read_wait(&core.manifest, args, open.count())?;
        self.waits.push(Wait { caller: Arc::clone(caller), ends_at: core.clock.now() + 1000.0 * seconds });
        Ok(None)
    }

    pub(super) fn resolve_waits(&mut self) {
        let core = &self.library.core;
        let now = core.clock.now();
        self.waits.retain(|Wait { caller, ends_at }| {
            let Caller { address, letter, desk, .. } = &**caller;
            let mut state = core.state.lock();
            let Some(lane) = state.live.get_mut(&*address.id).filter(|_| letter.responder.is_open()) else {
                return false;
            };
            let lane = &mut lane.lanes[address.role];
            if lane.seating.is_some() {
                core.route(&mut state, address.clone(), letter.clone());
                return false;
            }
            let (ending, wake) = (desk.take_ending(), desk.wake());
            let is_reserved_anew =
                lane.reservation.as_mut().is_some_and(|reserved| std::mem::take(&mut reserved.is_news));
            if ending.is_none() && wake.is_none() && !is_reserved_anew && now < *ends_at {
                return true;
            }
            let result = ending.flatten().unwrap_or_else(|| core.lobby_state(&state, address));
            drop(state);
            let added = object! { "messages" => desk.take_messages(), "wake" => wake };
            caller.answer(Ok(Tape::overlay(result.root(), added.root())));
            false
        });
    }
}
