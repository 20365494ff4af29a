//! The build step: turns what authors really have into an artifact of the Policy ABI.
//!
//! JS and TypeScript files become one script, with a map back to them. A stock wasm module gets maxima and
//! stand-ins for its imports. What the ABI already takes is left byte for byte as it is. The same input and
//! limits give the same bytes on every machine.

mod input;
mod js;
mod modules;
mod wasm;

pub use input::{BuiltCode, MAX_INPUT_BYTES, PolicyInput};
#[cfg(feature = "cli")]
pub(crate) use js::first_missing_import;
pub use modules::{MAX_MODULES, ModuleChanges, Modules};

use crate::limits::PolicyLimits;
use crate::manifest::Skill;
use crate::model::Error;
use crate::sandbox::Artifact;

/// Builds on this thread. `skills` has the files that JS may include or import.
pub fn build_policy(
    input: &PolicyInput,
    limits: &PolicyLimits,
    skills: &[Skill],
) -> Result<BuiltCode, Error> {
    input.admit(limits, skills)?;
    let built = match input {
        PolicyInput::Js { code, include } => js::build_code(code, include, skills)?,
        PolicyInput::Modules(modules) => js::build_modules(modules, skills)?,
        PolicyInput::Wasm(module) => wasm::build(module, limits)?,
    };
    Artifact::admit(built.runtime(), built.code().len(), limits)?;
    Ok(built)
}
