//! A policy as it is handed in, before it is built.

use std::sync::Arc;

use super::built::{BuiltPolicy, policy_limits};
use crate::building::{ModuleChanges, Modules, PolicyInput};
use crate::limits::Runtime;
use crate::manifest::Manifest;
use crate::model::{ArgPath, Error};
use crate::schema::SchemaCode;

/// A policy of an accepted runtime and size. It is built when it is deployed or practises.
#[derive(Clone)]
pub struct PolicySource(Arc<Given>);

enum Given {
    Whole(PolicyInput),
    Changes(Base, ModuleChanges),
    /// A stored one, which is to be probed again.
    Built(BuiltPolicy),
}

impl From<BuiltPolicy> for PolicySource {
    fn from(built: BuiltPolicy) -> Self {
        Self(Arc::new(Given::Built(built)))
    }
}

/// The files that a policy starts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Base {
    /// Those of one of the role's last ten versions.
    Version(u32),
    /// Those that the role last gave to a practice run, even if they failed.
    Practice,
}

impl PolicySource {
    /// From one JS or TypeScript file, or a wasm module's bytes. `include` names skill files as `<skill>/<path>`.
    pub fn new(
        manifest: &Manifest,
        runtime: Runtime,
        code: &[u8],
        include: &[String],
    ) -> Result<Self, Error> {
        let input = PolicyInput::of_code(runtime, code, include.into(), policy_limits(manifest)?)?;
        Self::of(manifest, input)
    }

    /// From any input of the build step.
    pub fn of(manifest: &Manifest, input: PolicyInput) -> Result<Self, Error> {
        input.admit(policy_limits(manifest)?, &manifest.skills)?;
        Ok(Self(Arc::new(Given::Whole(input))))
    }

    /// The files of `base`, with `changes` made.
    pub fn changing(base: Base, changes: ModuleChanges) -> Self {
        Self(Arc::new(Given::Changes(base, changes)))
    }

    pub(crate) fn runtime(&self) -> Runtime {
        match &*self.0 {
            Given::Whole(input) => input.runtime(),
            Given::Changes(..) => Runtime::Js,
            Given::Built(built) => built.runtime(),
        }
    }

    /// What it needs for [`Self::over`].
    pub(crate) fn base(&self) -> Option<Base> {
        match &*self.0 {
            Given::Whole(_) | Given::Built(_) => None,
            Given::Changes(base, _) => Some(*base),
        }
    }

    /// The whole policy, given the files of its base. There are none if the base was not made of modules.
    pub(crate) fn over(&self, manifest: &Manifest, base: Option<Modules>) -> Result<Self, Error> {
        let Given::Changes(_, changes) = &*self.0 else {
            return Ok(self.clone());
        };
        let base = base.ok_or_else(no_base)?;
        Self::of(manifest, PolicyInput::Modules(base.changed(changes)?))
    }

    pub(crate) fn modules(&self) -> Option<&Modules> {
        match &*self.0 {
            Given::Whole(PolicyInput::Modules(modules)) => Some(modules),
            _ => None,
        }
    }

    /// Builds on this thread.
    pub(crate) fn build(&self, manifest: &Manifest) -> Result<BuiltPolicy, Error> {
        match &*self.0 {
            Given::Whole(input) => BuiltPolicy::build(manifest, input),
            Given::Changes(..) => Err(no_base()),
            Given::Built(built) => Ok(built.clone()),
        }
    }
}

fn no_base() -> Error {
    ArgPath::new("Artifact").field("base").fault(
        SchemaCode::Range,
        "a kept version, or \"practice\" after a recent run, whose policy was sent as modules",
    )
}
