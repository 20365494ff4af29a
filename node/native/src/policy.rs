//! The sandbox on its own, and the settings of the process.

use std::fmt::Write;

use napi::bindgen_prelude::{BufferSlice, Object};
use napi::{Either, Env, Result};
use napi_derive::napi;
use playerthree::data::Serde;
use playerthree::limits::{PolicyLimits, Runtime, check_fuel};
use playerthree::process::{self, Lane, Settings};
use playerthree::sandbox::{
    self, Artifact, Call, LoadOptions, PolicyCode, PolicyError, QueuedInstance,
};
use serde::Deserialize;
use serde_json::json;

use crate::decode;
use crate::failure::{Failure, throw, to_json, typed};
use crate::promise::promise;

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
    } = typed("settings", settings)?;
    let settings = Settings {
        workers: workers.map(usize::from),
        memory_cap: memory_cap_bytes,
        no_signal_handlers: signal_handlers == Some(false),
    };
    Ok(process::configure(settings).map_err(Failure::invalid)?)
}

#[napi(catch_unwind)]
pub fn warm_up(env: &Env) -> Result<Object<'_>> {
    let (resolve, promise) = promise(env)?;
    Lane::Loads.submit(move || resolve(throw(sandbox::warm_up())));
    Ok(promise)
}

#[napi]
pub struct Instance {
    queue: QueuedInstance,
    detail: Option<String>,
}

/// Resolves with an instance, or with a policy error as JSON.
#[napi(catch_unwind)]
pub fn load_policy<'env>(
    env: &'env Env,
    runtime: String,
    code: Either<String, &[u8]>,
    limits: &[u8],
    seed: &[u8],
    fuel: &[u8],
    match_data: Option<&[u8]>,
) -> Result<Object<'env>> {
    let limits: PolicyLimits = typed("limits", limits)?;
    limits
        .check()
        .map_err(|reason| Failure::invalid(format_args!("limits.{reason}")))?;
    let (seed, fuel) = (typed("seed", seed)?, typed("fuel", fuel)?);
    check_fuel(fuel).map_err(Failure::invalid)?;
    let limits = PolicyLimits { fuel, ..limits };
    let admitted = admit(&runtime, code, &limits).and_then(|(runtime, code)| {
        let match_data = match_data.map(decode::tape).transpose();
        let match_data =
            match_data.map_err(|fault| PolicyError::unreadable("the match data", &fault))?;
        Ok((runtime, code, LoadOptions { seed, match_data }))
    });
    let (resolve, promise) = promise(env)?;
    Lane::Loads.submit(move || {
        resolve(
            match admitted.and_then(|(runtime, code, options)| {
                sandbox::load_policy(runtime, &code, &limits, &options)
            }) {
                Ok(instance) => {
                    let detail = instance.detail().map(|detail| to_json(&Serde(detail)));
                    Ok(Either::A(Instance {
                        detail,
                        queue: QueuedInstance::new(instance),
                    }))
                }
                Err(error) => Ok(Either::B(to_json(&Serde(error)))),
            },
        );
    });
    Ok(promise)
}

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

fn call_json(
    Call {
        result,
        logs,
        ms,
        cpu_ms,
        fuel,
    }: Call,
) -> String {
    match result {
        Ok(decision) => {
            // The intents go in as text, because serde cannot hold a lone surrogate.
            let mut json = String::with_capacity(1024) + r#"{"ok":true,"value":{"intents":"#;
            decision.intents.root().write_json(&mut json);
            let (dropped, logs) = (decision.dropped, json!(logs));
            _ = write!(
                json,
                r#","dropped":{dropped},"logs":{logs},"ms":{},"cpuMs":{}"#,
                json!(ms),
                json!(cpu_ms)
            );
            fuel.into_iter()
                .for_each(|fuel| _ = write!(json, r#","fuel":{fuel}"#));
            json + "}}"
        }
        Err(error) => {
            json!({ "ok": false, "error": error, "ms": ms, "cpuMs": cpu_ms, "logs": logs })
                .to_string()
        }
    }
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
    pub fn call<'env>(&self, env: &'env Env, observation: &[u8]) -> Result<Object<'env>> {
        let (resolve, promise) = promise(env)?;
        self.queue.call(decode::tape(observation), move |call| {
            resolve(Ok(call_json(call)))
        });
        Ok(promise)
    }

    #[napi(catch_unwind)]
    pub fn call_sync(&self, observation: &[u8]) -> String {
        call_json(self.queue.call_here(&decode::tape(observation)))
    }

    #[napi(catch_unwind)]
    pub fn snapshot(&self, env: &Env) -> Result<BufferSlice<'_>> {
        BufferSlice::copy_from(env, throw(self.queue.snapshot())?)
    }

    #[napi(catch_unwind)]
    pub fn restore(&self, snapshot: &[u8]) -> Result<()> {
        throw(self.queue.restore(snapshot))
    }

    #[napi(catch_unwind)]
    pub fn dispose(&self) {
        self.queue.dispose();
    }
}
