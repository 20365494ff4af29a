//! An observation on its way to a policy.

use std::sync::Arc;

use super::adapter::RecordedValue;
use crate::data::{Tape, Writer};
use crate::manifest::{Manifest, SIGNALS_FIELD};

pub(crate) enum Observation {
    Checked(Tape),
    /// The thread that calls the policy checks it first, which leaves the game's thread more time.
    Unchecked(UncheckedObservation),
}

pub(crate) struct UncheckedObservation {
    recorded: RecordedValue,
    signals: Option<Tape>,
    manifest: Arc<Manifest>,
}

impl Observation {
    /// Has `read` take it, unless it does not fit the manifest.
    pub fn read<T>(&self, read: impl FnOnce(&Tape) -> T) -> Option<T> {
        match self {
            Self::Checked(tape) => Some(read(tape)),
            Self::Unchecked(unchecked) => unchecked.checked().as_ref().map(read),
        }
    }
}

impl UncheckedObservation {
    pub(super) fn new(
        recorded: RecordedValue,
        signals: Option<Tape>,
        manifest: Arc<Manifest>,
    ) -> Self {
        Self {
            recorded,
            signals,
            manifest,
        }
    }

    pub(super) fn write(&self, out: &mut Writer) {
        (self.recorded)(out);
        if let Some(signals) = &self.signals {
            out.add_to_root(SIGNALS_FIELD, |out| out.value(signals.root()));
        }
    }

    fn checked(&self) -> Option<Tape> {
        let mut out = Writer::new();
        self.write(&mut out);
        let tape = out.finish().ok()?;
        self.manifest.observation.check(tape.root()).ok()?;
        Some(tape)
    }
}
