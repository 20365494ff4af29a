//! The build step on its own.

use napi::Env;
use napi::bindgen_prelude::PromiseRaw;
use napi_derive::napi;
use playerthree::manifest::Skill;
use playerthree::process::Lane;
use playerthree::wire::build_artifact;

use crate::arguments::read_typed;
use crate::decode;
use crate::failure::{Failure, Result};
use crate::policy::read_limits;
use crate::promise::new_promise;

/// Resolves with a `BuildResult` as JSON.
#[napi(catch_unwind)]
pub fn build_policy<'env>(
    env: &'env Env,
    artifact: &[u8],
    limits: &[u8],
    skills: &[u8],
) -> Result<PromiseRaw<'env, String>> {
    let artifact = decode::tape(artifact)
        .map_err(|fault| Failure::invalid(format_args!("artifact: {fault}")))?;
    let limits = read_limits(limits)?;
    let skills: Vec<Skill> = read_typed("skills", skills)?;
    let (deferred, promise) = new_promise(env)?;
    Lane::Loads.submit(move || {
        let result = build_artifact(artifact.root(), &limits, &skills);
        deferred.settle(
            result
                .map(|result| result.root().to_json())
                .map_err(Into::into),
        );
    });
    Ok(promise)
}
