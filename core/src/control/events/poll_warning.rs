//! Warns, once for each host, that an agent is waiting because the game does not poll.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::trace::{Trace, Warning};

const TEXT: &str = "an agent's call has waited for seconds without being read: step or poll every match, \
    and poll the host for commanders that have no seat";

/// Another thread raises it. Whichever of the host and its matches the game next calls passes it on.
#[derive(Default)]
pub(crate) struct PollWarning {
    was_raised: AtomicBool,
    is_due: AtomicBool,
}

impl PollWarning {
    pub fn raise(&self) {
        if !self.was_raised.swap(true, Relaxed) {
            self.is_due.store(true, Relaxed);
        }
    }

    /// The warning, if it is raised and nobody has taken it.
    pub fn take(&self) -> Option<Trace> {
        let is_due = self.is_due.load(Relaxed) && self.is_due.swap(false, Relaxed);
        is_due.then(|| Trace::Warning {
            code: Warning::NotPolled,
            text: TEXT.into(),
        })
    }
}
