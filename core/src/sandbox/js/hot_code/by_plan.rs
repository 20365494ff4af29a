//! With fuel: a source's code by the plan that it was made from, so that no instance depends on another.

use std::collections::{HashMap, VecDeque};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use sha2::{Digest, Sha256};

use super::module::{BuildError, HotModule};
use super::plan::Plan;
use crate::process::OwnerId;
use crate::sandbox::PolicyError;
use crate::sandbox::js::JsEngine;

const MAX_RECENT_MODULES: usize = 16;
const MAX_RECENT_BYTES: usize = 16 << 20;

/// A plan, and its code once someone has asked for that.
pub(super) struct PlannedCode {
    plan: Plan,
    /// It is locked while the code is compiled, so that others wait for that.
    outcome: Mutex<Option<Result<Arc<HotModule>, PolicyError>>>,
    /// The memory that it takes, which can be read during a compile.
    bytes: AtomicUsize,
}

impl PlannedCode {
    /// Compiles it on this thread, unless another has begun to. A failure of the host is not remembered.
    pub fn module(&self, engine: &JsEngine) -> Result<Arc<HotModule>, BuildError> {
        let mut known = self.outcome.lock();
        let outcome = match &*known {
            Some(outcome) => outcome,
            None => known.insert(
                match HotModule::build(engine, &self.plan, OwnerId::default()) {
                    Ok(module) => {
                        self.bytes.store(module.bytes(), Relaxed);
                        Ok(Arc::new(module))
                    }
                    Err(BuildError::Refused(reason)) => Err(reason),
                    Err(error) => return Err(error),
                },
            ),
        };
        outcome.clone().map_err(BuildError::Refused)
    }

    fn bytes(&self) -> usize {
        self.bytes.load(Relaxed)
    }
}

#[derive(Default)]
pub(super) struct CodeByPlan(Mutex<Entries>);

#[derive(Default)]
struct Entries {
    /// All that is still held by someone, by the plan's hash.
    known: HashMap<[u8; 32], Weak<PlannedCode>>,
    /// What was asked for last, for a rollback or a restart. The latest comes first.
    recent: VecDeque<Arc<PlannedCode>>,
}

impl CodeByPlan {
    pub fn entry(&self, plan: Plan) -> Arc<PlannedCode> {
        let hash = Sha256::digest(plan.bytes()).into();
        let known = &mut self.0.lock().known;
        if let Some(code) = known.get(&hash).and_then(Weak::upgrade) {
            return code;
        }
        if known.len() == known.capacity() {
            known.retain(|_, code| code.strong_count() > 0);
        }
        let code = Arc::new(PlannedCode {
            bytes: plan.bytes().len().into(),
            plan,
            outcome: Mutex::new(None),
        });
        known.insert(hash, Arc::downgrade(&code));
        code
    }

    /// Keeps `code` for a while after its instances have gone. Call it again once the code has been compiled.
    pub fn keep(&self, code: &Arc<PlannedCode>) {
        let mut entries = self.0.lock();
        let recent = &mut entries.recent;
        recent.retain(|other| !Arc::ptr_eq(other, code));
        recent.push_front(Arc::clone(code));
        let mut total = 0;
        let fitting = recent.iter().take(MAX_RECENT_MODULES);
        let fitting = fitting.take_while(|code| {
            total += code.bytes();
            total <= MAX_RECENT_BYTES
        });
        let _evicted = recent.split_off(fitting.count());
        // Unmapping code takes a while, and others need not wait for it.
        drop(entries);
    }

    pub fn is_empty(&self) -> bool {
        self.0.lock().recent.is_empty()
    }

    /// What it keeps alive.
    pub fn bytes(&self) -> usize {
        self.0.lock().recent.iter().map(|code| code.bytes()).sum()
    }
}
