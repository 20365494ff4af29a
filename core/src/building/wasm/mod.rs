//! Makes a stock wasm module keep the Policy ABI.

mod command;
mod link;
mod maxima;
mod survey;

use super::input::BuiltCode;
use crate::limits::PolicyLimits;
use crate::sandbox::{PolicyCode, PolicyError, check_module};

pub(super) fn build(module: &[u8], limits: &PolicyLimits) -> Result<BuiltCode, PolicyError> {
    let fits = |module: &[u8]| module.len() <= limits.max_artifact_bytes as usize;
    let verdict = check_module(module, limits);
    if verdict.is_ok() && fits(module) {
        return Ok(BuiltCode::module(module.into()));
    }
    // The check has said what is wrong with a module that cannot be read.
    let unreadable = |fault: link::Fault| {
        verdict
            .clone()
            .err()
            .unwrap_or_else(|| PolicyCode::BadModule.because(fault))
    };
    let survey = survey::Survey::of(module).map_err(|fault| unreadable(fault.into()))?;
    let maxima = maxima::Maxima::choose(&survey, link::own_pages(&survey), limits);
    let mut linked = link::link(module, &survey, &maxima, link::Names::Kept).map_err(unreadable)?;
    if !fits(&linked) {
        linked = link::link(module, &survey, &maxima, link::Names::Dropped).map_err(unreadable)?;
    }
    check_module(&linked, limits).map_err(|error| maxima.explain(error))?;
    Ok(BuiltCode::module(linked))
}
