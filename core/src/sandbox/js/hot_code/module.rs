//! A plan's machine code, which any instance of the same engine can link.

use wasmtime::{Extern, Func, Instance, Module};

use super::plan::Plan;
use super::quota::{QUOTA, QuotaShare};
use super::rules::{self, ENTRY_POINT};
use super::translation::translate;
use crate::process::OwnerId;
use crate::sandbox::guest::{CodeFootprint, GuestStore, isolated, require_room_to_compile};
use crate::sandbox::js::JsEngine;
use crate::sandbox::{PolicyCode, PolicyError};

/// Why a plan has no code.
pub(super) enum BuildError {
    /// The translation failed, or its module breaks a rule. With fuel, every machine finds the same.
    Refused(PolicyError),
    /// The host lacks something, which it may have later.
    Host(PolicyError),
}

impl From<PolicyError> for BuildError {
    fn from(error: PolicyError) -> Self {
        match error.code {
            PolicyCode::HostError => Self::Host(error),
            _ => Self::Refused(error),
        }
    }
}

pub(super) struct HotModule {
    plan: Plan,
    module: Module,
    bytes: usize,
    _footprint: CodeFootprint,
    /// With fuel there is none, since a policy would die for lack of it.
    _share: Option<QuotaShare>,
}

impl HotModule {
    /// Translates, checks and compiles `plan` on this thread. The code counts as `owner`'s.
    pub fn build(engine: &JsEngine, plan: &Plan, owner: OwnerId) -> Result<Self, BuildError> {
        Ok(isolated(|| Self::build_here(engine, plan, owner))??)
    }

    fn build_here(engine: &JsEngine, plan: &Plan, owner: OwnerId) -> Result<Self, PolicyError> {
        let is_optional = !engine.counts_fuel();
        let claim_share = |bytes| is_optional.then(|| QUOTA.claim(owner, bytes)).transpose();
        // No work is spent on code for which there is no room.
        drop(claim_share(plan.bytes().len())?);
        let mappings = CodeFootprint::claim_mappings()?;
        let wasm = translate(engine, plan)?;
        rules::check(&wasm)?;
        let engine_module = engine.image.linked.module();
        // The module is valid and within our limits, so a failure is the host's.
        let module = require_room_to_compile()
            .and_then(|()| Module::from_binary(engine_module.engine(), &wasm))
            .map_err(PolicyError::host)?;
        rules::check_fits(&module, engine_module)?;
        let code = module.image_range();
        let bytes = code.end.addr() - code.start.addr() + plan.bytes().len();
        let footprint = if is_optional {
            CodeFootprint::new(Some(mappings), bytes)?
        } else {
            CodeFootprint::for_running_policy(mappings, bytes)?
        };
        Ok(Self {
            plan: plan.clone(),
            module,
            bytes,
            _footprint: footprint,
            _share: claim_share(bytes)?,
        })
    }

    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// The memory that it takes.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Instantiates it beside `engine`, and gives its entry point. It can fail only for the host's reasons.
    pub fn link(&self, store: &mut GuestStore, engine: Instance) -> wasmtime::Result<Func> {
        let imports: Vec<Extern> = self
            .module
            .imports()
            .map(|import| engine.get_export(&mut *store, import.name()))
            .collect::<Option<_>>()
            .expect("the rules have found every import in the engine");
        let instance = Instance::new(&mut *store, &self.module, &imports)?;
        let entry_point = instance.get_func(store, ENTRY_POINT);
        Ok(entry_point.expect("the rules require it"))
    }
}
