//! The sandbox on its own, and the settings of the process.

use napi::bindgen_prelude::{BufferSlice, PromiseRaw};
use napi::{Either, Env};
use napi_derive::napi;
use playerthree::data::Serde;
use playerthree::limits::{PolicyLimits, Runtime, check_fuel};
use playerthree::process::{self, Lane, Settings};
use playerthree::sandbox::{self, Artifact, LoadOptions, PolicyCode, PolicyError, QueuedInstance};
use playerthree::wire::policy_call_json;
use serde::Deserialize;

use crate::arguments::read_typed;
use crate::decode;
use crate::failure::{Failure, Result};
use crate::json::to_json;
use crate::promise::new_promise;

#[napi]
pub fn version() -> &'static str {
    env!("CARGO_PKG_VERSION")
}

#[napi(catch_unwind)]
pub fn engine_id() -> &'static str {
    sandbox::engine_id()
}

#[napi(catch_unwind)]
pub fn configure(settings: &[u8]) -> Result<()> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase", deny_unknown_fields)]
    struct Given {
        // With no workers, policies would run on the event loop.
        workers: Option<std::num::NonZero<usize>>,
        memory_cap_bytes: Option<u64>,
        signal_handlers: Option<bool>,
    }
    let Given {
        workers,
        memory_cap_bytes,
        signal_handlers,
    } = read_typed("settings", settings)?;
    let settings = Settings {
        workers: workers.map(usize::from),
        memory_cap: memory_cap_bytes,
        no_signal_handlers: signal_handlers == Some(false),
    };
    process::configure(settings).map_err(Failure::invalid)
}

#[napi(catch_unwind)]
pub fn warm_up(env: &Env) -> Result<PromiseRaw<'_, ()>> {
    let (deferred, promise) = new_promise(env)?;
    Lane::Loads.submit(move || deferred.settle(sandbox::warm_up().map_err(Into::into)));
    Ok(promise)
}

#[napi(catch_unwind)]
pub fn warm_up_for_fuel(env: &Env) -> Result<PromiseRaw<'_, ()>> {
    let (deferred, promise) = new_promise(env)?;
    Lane::Loads.submit(move || deferred.settle(sandbox::warm_up_for_fuel().map_err(Into::into)));
    Ok(promise)
}

#[napi]
pub struct Instance {
    queue: QueuedInstance,
    detail: Option<String>,
}

impl From<sandbox::Instance> for Instance {
    fn from(instance: sandbox::Instance) -> Self {
        Self {
            detail: instance.detail().map(|detail| to_json(&Serde(detail))),
            queue: QueuedInstance::new(instance),
        }
    }
}

pub(crate) fn read_limits(limits: &[u8]) -> Result<PolicyLimits> {
    let limits: PolicyLimits = read_typed("limits", limits)?;
    limits
        .check()
        .map_err(|reason| Failure::invalid(format_args!("limits.{reason}")))?;
    Ok(limits)
}

/// Resolves with an instance, or with a policy error as JSON.
#[napi(catch_unwind)]
pub fn load_policy<'env>(
    env: &'env Env,
    runtime: String,
    code: Either<String, &[u8]>,
    limits: &[u8],
    options: &[u8],
    match_data: Option<&[u8]>,
) -> Result<PromiseRaw<'env, Either<Instance, String>>> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Given {
        seed: u64,
        fuel: Option<u64>,
        source_map: Option<String>,
    }
    let limits = read_limits(limits)?;
    let Given {
        seed,
        fuel,
        source_map,
    } = read_typed("options", options)?;
    check_fuel(fuel).map_err(Failure::invalid)?;
    // With fuel, `hz` decides at which call compiled code takes over. C's limits have none, and peers must agree.
    let hz = PolicyLimits::default().hz;
    let limits = PolicyLimits { fuel, hz, ..limits };
    let admitted = admit(&runtime, code, &limits).and_then(|(runtime, code)| {
        let match_data = match_data.map(decode::tape).transpose();
        let match_data =
            match_data.map_err(|fault| PolicyError::unreadable("the match data", &fault))?;
        Ok((runtime, code, LoadOptions { seed, match_data }))
    });
    let (deferred, promise) = new_promise(env)?;
    Lane::Loads.submit(move || {
        let loaded = admitted.and_then(|(runtime, code, options)| {
            Artifact::compile(runtime, &code, &limits)?
                .with_source_map(source_map.as_deref())?
                .load(&options)
        });
        deferred.settle(Ok(match loaded {
            Ok(instance) => Either::A(instance.into()),
            Err(error) => Either::B(to_json(&Serde(error))),
        }));
    });
    Ok(promise)
}

/// Checks the artifact before it is copied, so that one that is too large costs nothing.
fn admit(
    runtime: &str,
    code: Either<String, &[u8]>,
    limits: &PolicyLimits,
) -> std::result::Result<(Runtime, Vec<u8>), PolicyError> {
    let runtime = runtime
        .parse()
        .map_err(|unknown| PolicyCode::RuntimeNotAllowed.because(unknown))?;
    let bytes = match &code {
        Either::A(text) => text.as_bytes(),
        Either::B(bytes) => bytes,
    };
    Artifact::admit(runtime, bytes.len(), limits)?;
    if runtime == Runtime::Wasm && matches!(code, Either::A(_)) {
        return Err(PolicyCode::BadModule.because("a wasm module must be given as bytes"));
    }
    Ok((runtime, bytes.into()))
}

#[napi]
impl Instance {
    #[napi]
    pub fn detail(&self) -> Option<&str> {
        self.detail.as_deref()
    }

    #[napi(catch_unwind)]
    pub fn is_dead(&self) -> bool {
        self.queue.is_dead()
    }

    #[napi(catch_unwind)]
    pub fn call<'env>(
        &self,
        env: &'env Env,
        observation: &[u8],
    ) -> Result<PromiseRaw<'env, String>> {
        let (deferred, promise) = new_promise(env)?;
        self.queue.call(decode::tape(observation), move |call| {
            deferred.settle(Ok(policy_call_json(call)))
        });
        Ok(promise)
    }

    #[napi(catch_unwind)]
    pub fn call_sync(&self, observation: &[u8]) -> String {
        policy_call_json(self.queue.call_here(&decode::tape(observation)))
    }

    #[napi(catch_unwind)]
    pub fn snapshot(&self, env: &Env) -> Result<BufferSlice<'_>> {
        Ok(BufferSlice::copy_from(env, self.queue.snapshot()?)?)
    }

    #[napi(catch_unwind)]
    pub fn save(&self, env: &Env) -> Result<BufferSlice<'_>> {
        Ok(BufferSlice::copy_from(env, self.queue.save()?)?)
    }

    #[napi(catch_unwind)]
    pub fn restore(&self, snapshot: &[u8]) -> Result<()> {
        Ok(self.queue.restore(snapshot)?)
    }

    #[napi(catch_unwind)]
    pub fn dispose(&self) {
        self.queue.dispose();
    }
}
