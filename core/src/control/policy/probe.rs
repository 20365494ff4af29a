//! Tries a policy once, before it may play.

use super::stats::PolicyStats;
use crate::control::intents::{Refusal, check_intent};
use crate::data::Tape;
use crate::manifest::Manifest;
use crate::sandbox::{Instance, PolicyCode, PolicyError};

/// What a probe is given.
pub(crate) struct ProbeInput {
    pub tick: u64,
    pub observation: Tape,
}

/// The sections that `instance` sees in full when it plays `role`.
pub(crate) fn detail_of(
    manifest: &Manifest,
    role: usize,
    instance: &Instance,
) -> Result<Vec<usize>, PolicyError> {
    let detail = manifest.resolve_detail(role, instance.detail());
    detail.ok_or_else(|| {
        PolicyCode::BadOutput.because("detail names a section that the game does not declare")
    })
}

/// One call whose intents are checked and not applied. Without an input there is no call.
pub(crate) fn probe(
    manifest: &Manifest,
    role: usize,
    instance: Instance,
    input: Option<&ProbeInput>,
) -> Result<PolicyStats, PolicyError> {
    let Some(input) = input else {
        return Ok(PolicyStats::new(0, instance.runtime()));
    };
    check_call(manifest, role, instance, &input.observation).map_err(|error| PolicyError {
        tick: Some(input.tick),
        ..error
    })
}

fn check_call(
    manifest: &Manifest,
    role: usize,
    mut instance: Instance,
    observation: &Tape,
) -> Result<PolicyStats, PolicyError> {
    let mut stats = PolicyStats::new(0, instance.runtime());
    let mut call = instance.call(observation);
    let limits = instance.artifact().limits();
    stats.record_call(&mut call, limits.max_log_lines as usize);
    let decision = call.result?;
    let refuse = |reason: String| Err(PolicyCode::BadOutput.because(reason));
    if decision.dropped > 0 {
        return refuse(format!(
            "the probe returned more than {} intents",
            limits.max_intents_per_call
        ));
    }
    for (index, intent) in decision.intents.root().items().enumerate() {
        match check_intent(manifest, role, intent) {
            Ok(()) => {}
            Err(Refusal::Invalid(invalid)) => {
                return refuse(format!("the probe's intent {index} is invalid: {invalid}"));
            }
            Err(_) => {
                return refuse(format!(
                    "the probe's intent {index} is of a kind that this role may not send"
                ));
            }
        }
    }
    Ok(stats)
}
