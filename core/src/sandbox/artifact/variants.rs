//! An artifact as a save needs it: on the JS engine, and with the limits, that it was saved with.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;

use super::{Artifact, Compiled, Program};
use crate::limits::PolicyLimits;
use crate::sandbox::js::JsEngine;

const MAX_VARIANTS: usize = 8;

/// The variants on which an artifact was resumed last, the latest first. A rollback snapshot only names its
/// engine, so this keeps that engine for a rollback that comes after the resumed instance has died.
#[derive(Clone, Default)]
pub(in crate::sandbox) struct Variants(Arc<Mutex<VecDeque<Artifact>>>);

impl Variants {
    pub fn find(&self, is_wanted: impl Fn(&Artifact) -> bool) -> Option<Artifact> {
        self.0.lock().iter().find(|kept| is_wanted(kept)).cloned()
    }
}

impl Artifact {
    /// The same policy under `limits`, and on `engine` if one is given. The budget mode must stay the same.
    pub(in crate::sandbox) fn variant(
        &self,
        engine: Option<Arc<JsEngine>>,
        limits: PolicyLimits,
    ) -> Self {
        let program = match &self.0.program {
            Program::Js(program) => {
                let engine = engine.unwrap_or_else(|| Arc::clone(&program.engine));
                Program::Js(program.on_engine(engine))
            }
            Program::Wasm(program) => Program::Wasm(Arc::clone(program)),
        };
        let compiled = Compiled {
            limits,
            hash: self.0.hash,
            program,
            footprint: Arc::clone(&self.0.footprint),
        };
        let mut variant = Self::of(Arc::new(compiled));
        variant.2 = self.2.clone();
        variant
    }

    pub(in crate::sandbox) fn variants(&self) -> &Variants {
        &self.1
    }

    /// Call it once an instance has been resumed on `variant`, which may be this artifact itself.
    pub(in crate::sandbox) fn keep_variant(&self, variant: &Self) {
        if self.shares_code_with(variant) {
            return;
        }
        let mut kept = self.variants().0.lock();
        kept.retain(|other| !other.shares_code_with(variant));
        kept.push_front(variant.clone());
        kept.truncate(MAX_VARIANTS);
    }
}
