//! Gives an instance machine code for its hot JS.
//!
//! The engine says what is hot in a *plan*. A throwaway instance translates that into a wasm module, which
//! is checked as a stranger's, compiled off the tick, and linked to the instance's own memory.
//!
//! Without fuel, all instances of a source take the latest code whenever it is ready. With fuel, an instance
//! gets the code of its own plan at the call that the engine names, so every machine counts the same.

mod by_plan;
mod exports;
mod latest;
mod module;
mod plan;
mod quota;
mod rules;
mod sources;
#[cfg(test)]
mod tests;
mod translation;

use std::ops::Range;
use std::sync::Arc;

use wasmtime::Instance;

pub(in crate::sandbox) use sources::{HotSource, HotSourceCell};

use by_plan::PlannedCode;
use exports::{CompilerExports, Request};
use module::{BuildError, HotModule};
use plan::Plan;

use super::{JsExports, crashed};
use crate::limits::PolicyLimits;
use crate::process::{Lane, OwnerId};
use crate::sandbox::PolicyError;
use crate::sandbox::guest::{Allowance, Failure, GuestStore, Spent, metered};

/// One instance's compiled code. Every failure of its methods kills the instance.
pub(in crate::sandbox) struct HotCode {
    exports: CompilerExports,
    source: Arc<HotSource>,
    /// The store keeps their code mapped, so they must go on being counted. The last one is in use.
    linked: Vec<Arc<HotModule>>,
    /// Without fuel: the version of the source's latest code that it has acted on.
    seen_version: u32,
    /// With fuel: the code that it has asked for. A queued compile that nobody holds is dropped.
    requested: Vec<Arc<PlannedCode>>,
    /// With fuel: the last generation that was handed to a worker.
    queued_generation: u32,
    has_stopped: bool,
}

impl HotCode {
    /// `source` must be on the engine of `instance`, and that must be one that compiles.
    pub fn new(
        source: Arc<HotSource>,
        instance: Instance,
        exports: &JsExports,
        limits: &PolicyLimits,
    ) -> Self {
        Self {
            exports: CompilerExports::new(instance, exports.memory, limits),
            source,
            linked: Vec::new(),
            seen_version: 0,
            requested: Vec::new(),
            queued_generation: 0,
            has_stopped: false,
        }
    }

    /// Installs code that has become ready. With fuel there is never any.
    pub fn before_call(&mut self, store: &mut GuestStore) -> Result<(), Failure> {
        if self.source.latest().version() == self.seen_version {
            return Ok(());
        }
        self.catch_up(store)
    }

    /// Counts a call that has left the instance alive, and does what the engine then asks for.
    pub fn after_call(
        &mut self,
        store: &mut GuestStore,
        spent: Spent,
        owner: impl FnOnce() -> OwnerId,
    ) -> Result<(), Failure> {
        if !self.exports.add_work(store, spent)? {
            return Ok(());
        }
        match self.exports.attend(store)? {
            Request::Nothing => {}
            Request::Compile(plan) if store.data().counts_fuel => self.queue_own(plan, owner()),
            Request::Compile(plan) => self.queue_shared(plan, owner()),
            Request::InstallNow(plan) => self.install_own(store, plan)?,
        }
        Ok(())
    }

    /// A snapshot holds no code, but the engine in it may have been using some.
    pub fn after_restore(&mut self, store: &mut GuestStore) -> Result<(), Failure> {
        let Some(plan) = self.exports.active_plan(store)? else {
            return Ok(());
        };
        if !store.data().counts_fuel {
            return self.exports.run_without_code(store);
        }
        // The engine is not told, since its state must stay as it was saved.
        match self.own_module(plan) {
            Ok(module) => self.link(store, &module)?.map_err(Failure::Fatal),
            Err(BuildError::Host(error)) => Err(Failure::Fatal(error)),
            Err(BuildError::Refused(reason)) => Err(crashed(&format!(
                "its saved plan has no code: {}",
                reason.message
            ))),
        }
    }

    /// The engine's room for records and plans, while it has never written there.
    pub fn untouched_memory(&self, store: &mut GuestStore) -> Option<Range<usize>> {
        self.exports.untouched_memory(store)
    }

    /// That of the code in use, or 0.
    fn generation(&self) -> u32 {
        let in_use = self.linked.last();
        in_use.map_or(0, |module| module.plan().generation())
    }

    #[cold]
    fn catch_up(&mut self, store: &mut GuestStore) -> Result<(), Failure> {
        let update = self.source.latest().update();
        self.seen_version = update.version;
        // If the host cannot link the new code, the instance goes on with what it has.
        if let Some(module) = update.module
            && module.plan().may_follow(self.generation())
            && self.link(store, &module)?.is_ok()
        {
            self.exports.adopt(store, module.plan())?;
        }
        if update.has_ended {
            self.exports.stop_compiling(store)?;
        }
        Ok(())
    }

    fn queue_shared(&self, plan: Plan, owner: OwnerId) {
        let Some(turn) = self.source.latest().take_turn(&plan) else {
            return;
        };
        let source = Arc::downgrade(&self.source);
        Lane::Compiles.submit_if_possible(owner, move || {
            if let Some(source) = source.upgrade() {
                let built = HotModule::build(source.engine(), &plan, owner);
                source.latest().finish(turn, built);
            }
        });
    }

    /// This only saves time when the code is due.
    fn queue_own(&mut self, plan: Plan, owner: OwnerId) {
        if !plan.may_follow(self.queued_generation) {
            return;
        }
        self.queued_generation = plan.generation();
        let code = self.request(plan);
        // A rollback replaces this instance, and the next one does not ask again before the code is due.
        self.source.by_plan().keep(&code);
        let (code, source) = (Arc::downgrade(&code), Arc::downgrade(&self.source));
        Lane::Compiles.submit_if_possible(owner, move || {
            if let Some((code, source)) = code.upgrade().zip(source.upgrade()) {
                // Whoever needs the code finds a refusal there, and tries again after any other failure.
                _ = code.module(source.engine());
                source.by_plan().keep(&code);
            }
        });
    }

    fn install_own(&mut self, store: &mut GuestStore, plan: Plan) -> Result<(), Failure> {
        if !self.has_stopped && plan.may_follow(self.generation()) {
            match self.own_module(plan) {
                Ok(module) => {
                    self.link(store, &module)?.map_err(Failure::Fatal)?;
                    return self.exports.adopt(store, module.plan());
                }
                // Going on without the code would count other fuel than another machine does.
                Err(BuildError::Host(error)) => return Err(Failure::Fatal(error)),
                Err(BuildError::Refused(_)) => {}
            }
        }
        self.has_stopped = true;
        self.exports.stop_compiling(store)
    }

    fn request(&mut self, plan: Plan) -> Arc<PlannedCode> {
        let code = self.source.by_plan().entry(plan);
        if !self.requested.iter().any(|other| Arc::ptr_eq(other, &code)) {
            self.requested.push(Arc::clone(&code));
        }
        code
    }

    /// Waits for the code of `plan`, or compiles it on this thread.
    fn own_module(&mut self, plan: Plan) -> Result<Arc<HotModule>, BuildError> {
        let code = self.request(plan);
        let module = code.module(self.source.engine())?;
        self.source.by_plan().keep(&code);
        Ok(module)
    }

    /// Puts `module` into the engine's slot. The inner error is the host's, and leaves the slot as it was.
    fn link(
        &mut self,
        store: &mut GuestStore,
        module: &Arc<HotModule>,
    ) -> Result<Result<(), PolicyError>, Failure> {
        let engine = self.exports.instance();
        let (linked, _) = metered(store, Allowance::Unlimited, |store| {
            Ok(module.link(store, engine))
        });
        let entry_point = match linked? {
            Ok(entry_point) => entry_point,
            Err(error) => return Ok(Err(PolicyError::host(error))),
        };
        self.linked.push(Arc::clone(module));
        self.exports.fill_slot(store, entry_point).map(Ok)
    }
}
