//! Checks a sequence as far as that needs no game, and gives it to its seat.

use crate::control::calls::{
    SequenceAccepted, SequenceRefusal, SequenceRefused, SequenceRequest, SequenceResult,
    SequenceStep,
};
use crate::control::intents::{Ack, check_intent};
use crate::control::principal::Principal;
use crate::control::settings::Scope;
use crate::host::game::{Game, Guard};
use crate::host::outcomes::Outcomes;
use crate::host::seats::{PendingSequence, SeatState};
use crate::model::{Controller, False, True};

/// A sequence that is taken replaces the seat's plan. One that is refused leaves it.
pub(crate) fn take_sequence<G: Game>(
    guard: &mut Guard<G>,
    state: &mut SeatState,
    outcomes: &Outcomes,
    request: &SequenceRequest,
    author: Principal,
) -> SequenceResult {
    let seat = state.seat();
    let check_step = |step: &SequenceStep| {
        step.intents
            .iter()
            .map(|intent| Ack::from(check_intent(guard.manifest(), seat.role, intent)))
            .collect()
    };
    let acks: Vec<Vec<Ack>> = request.steps().iter().map(check_step).collect();
    let code = if acks.iter().flatten().any(|ack| !ack.ok) {
        SequenceRefusal::Invalid
    } else if !state.scopes().contains(&Scope::Act) {
        SequenceRefusal::OutOfScope
    } else if outcomes.is_out(seat.team) {
        SequenceRefusal::GameOver
    } else if state.controller() != Controller::Agent {
        SequenceRefusal::NotController
    } else {
        state.set_plan(PendingSequence::new(request, author, guard, seat));
        return SequenceResult::Accepted(SequenceAccepted {
            ok: True,
            id: state.next_id(),
            acks,
        });
    };
    SequenceResult::Refused(SequenceRefused {
        ok: False,
        code,
        acks,
        invalid: None,
    })
}
