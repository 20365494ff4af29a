//! The sandbox on its own, with no manifest or match.

use p3::data::{DataError, Tape};
use p3::host::Exclusive;
use p3::limits::{PolicyLimits, Runtime};
use p3::sandbox::{Artifact, Call, Instance, LoadOptions, SnapshotError};

use crate::abi::boundary::{
    Result, create, free, non_null, p3_str, required, status, value_or_default,
};
use crate::abi::error::{p3_error, p3_status};
use crate::abi::sized::{SizedStruct, read_sized};
use crate::abi::value::{p3_doc, p3_value};

/// P3_JS or P3_WASM.
pub type p3_runtime = u32;
/// JavaScript source, in UTF-8.
pub const P3_JS: p3_runtime = 1;
/// The bytes of a WebAssembly module.
pub const P3_WASM: p3_runtime = 2;

const RUNTIMES: [(p3_runtime, Runtime); 2] = [(P3_JS, Runtime::Js), (P3_WASM, Runtime::Wasm)];

pub(crate) fn runtime(runtime: p3_runtime) -> Result<Runtime> {
    match RUNTIMES.iter().find(|(bit, _)| *bit == runtime) {
        Some((_, known)) => Ok(*known),
        None => Err(p3_error::invalid("runtime must be P3_JS or P3_WASM")),
    }
}

pub(crate) fn runtime_to_c(runtime: Runtime) -> p3_runtime {
    let pair = RUNTIMES.iter().find(|(_, known)| *known == runtime);
    pair.map_or(0, |(bit, _)| *bit)
}

/// What a policy may use. Start from p3_default_limits or p3_manifest_limits.
#[repr(C)]
pub struct p3_limits {
    /// P3_JS, P3_WASM or both, joined with |.
    pub runtimes: u32,
    /// CPU time for one call, 1 to 1000. Loading gets ten times as much.
    pub ms_per_call: u32,
    /// The JS heap or the wasm memories, 1 MiB to 1 GiB.
    pub memory_bytes: u64,
    /// 1 to 700000.
    pub max_artifact_bytes: u32,
    /// 1 to 1000. Further intents are dropped and counted.
    pub max_intents_per_call: u32,
    /// Lines kept from one call, 0 to 1000.
    pub max_log_lines: u32,
    /// 1 to 4096.
    pub max_log_line_bytes: u32,
}

impl From<&PolicyLimits> for p3_limits {
    fn from(limits: &PolicyLimits) -> Self {
        Self {
            runtimes: RUNTIMES
                .iter()
                .filter(|(_, runtime)| limits.runtimes.contains(runtime))
                .map(|(bit, _)| bit)
                .sum(),
            ms_per_call: limits.ms_per_call,
            memory_bytes: limits.memory_bytes,
            max_artifact_bytes: limits.max_artifact_bytes,
            max_intents_per_call: limits.max_intents_per_call,
            max_log_lines: limits.max_log_lines,
            max_log_line_bytes: limits.max_log_line_bytes,
        }
    }
}

impl From<&p3_limits> for PolicyLimits {
    fn from(limits: &p3_limits) -> Self {
        Self {
            runtimes: RUNTIMES
                .iter()
                .filter(|(bit, _)| limits.runtimes & bit != 0)
                .map(|(_, runtime)| *runtime)
                .collect(),
            ms_per_call: limits.ms_per_call,
            memory_bytes: limits.memory_bytes,
            max_artifact_bytes: limits.max_artifact_bytes,
            max_intents_per_call: limits.max_intents_per_call,
            max_log_lines: limits.max_log_lines,
            max_log_line_bytes: limits.max_log_line_bytes,
            ..Self::default()
        }
    }
}

/// A policy to load.
#[repr(C)]
pub struct p3_policy_desc {
    /// sizeof(p3_policy_desc).
    pub struct_size: u32,
    /// Required.
    pub runtime: p3_runtime,
    /// A script or a module that keeps the Policy ABI. p3_policy_build makes one of other code.
    pub code: p3_str,
    /// NULL for p3_default_limits.
    pub limits: *const p3_limits,
    /// Seeds Math.random, and a built wasm module's random numbers.
    pub seed: u64,
    /// What `init` receives, at most 128 KiB as JSON; NULL for null. An infinite number is P3_BAD_OUTPUT.
    pub match_data: *const p3_doc,
    /// Counted work for one call, at most 10^10, in place of `ms_per_call`; 0 to budget by CPU time.
    pub fuel: u64,
    /// A source map of version 3, by which errors name the author's files; empty for the script's inline one.
    pub source_map: p3_str,
}

// SAFETY: it starts with `struct_size`, and zero is a valid number, flag, pointer or optional
// callback.
unsafe impl SizedStruct for p3_policy_desc {}

/// What a call gave. Its views live until the policy's next call, or until it is freed.
#[repr(C)]
pub struct p3_call {
    /// An array of untrusted values; absent if the call failed.
    pub intents: p3_value,
    /// How many intents beyond the limit were dropped.
    pub dropped: usize,
    /// The lines that the policy logged, and one for a rejected promise that nothing handled.
    pub logs: *const p3_str,
    /// The number of `logs`.
    pub log_count: usize,
    /// Wall time in the sandbox.
    pub ms: f64,
    /// The CPU time that it used, which is what counts without fuel.
    pub cpu_ms: f64,
    /// The fuel that it used; 0 for a policy without fuel.
    pub fuel: u64,
}

/// A loaded policy. Its state lasts from call to call.
pub struct p3_policy {
    detail: Option<Tape>,
    state: Exclusive<State>,
}

struct State {
    instance: Instance,
    /// What the last `p3_call` points into.
    last: Option<(Call, Vec<p3_str>)>,
}

impl p3_policy {
    pub(crate) fn with_instance<T>(
        &self,
        work: impl FnOnce(&mut Instance) -> std::result::Result<T, SnapshotError>,
    ) -> Result<T> {
        Ok(work(&mut self.state.enter()?.instance).map_err(p3::host::Error::from)?)
    }
}

/// Both runtimes, 50 ms, 16 MiB, 700000 bytes of code, 64 intents and 16 log lines of 256 bytes.
#[unsafe(no_mangle)]
pub extern "C" fn p3_default_limits() -> p3_limits {
    (&PolicyLimits::default()).into()
}

/// Checks, compiles and starts a policy on this thread, and runs its `init`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_policy_load(
    desc: *const p3_policy_desc,
    out: *mut *mut p3_policy,
    err: *mut *mut p3_error,
) -> p3_status {
    let load = || {
        // SAFETY: `desc` is NULL or has as many bytes as its `struct_size` says.
        let desc = unsafe { read_sized(desc, "desc") }?;
        // SAFETY: `limits` is NULL or points to a `p3_limits`, whose size is the same in every
        // version.
        let limits = unsafe { desc.limits.as_ref() };
        let limits = PolicyLimits {
            fuel: (desc.fuel > 0).then_some(desc.fuel),
            ..limits.map(PolicyLimits::from).unwrap_or_default()
        };
        limits.check().map_err(p3_error::invalid)?;
        let options = LoadOptions {
            seed: desc.seed,
            // SAFETY: `match_data` is NULL or a document that the caller has not freed.
            match_data: unsafe { desc.match_data.as_ref() }.map(|doc| doc.0.clone()),
        };
        let runtime = runtime(desc.runtime)?;
        // SAFETY: the caller lends the bytes of `code` for this call.
        let code = unsafe { desc.code.bytes("code") }?;
        // SAFETY: the caller lends the bytes of `source_map` for this call.
        let source_map =
            Some(unsafe { desc.source_map.text("source_map") }?).filter(|map| !map.is_empty());
        let instance = Artifact::compile(runtime, code, &limits)?
            .with_source_map(source_map)?
            .load(&options)?;
        Ok(p3_policy {
            detail: instance.detail().map(Tape::of),
            state: Exclusive::new(State {
                instance,
                last: None,
            }),
        })
    };
    // SAFETY: the caller passes `out` and `err` as NULL or writable.
    unsafe { create(out, err, load) }
}

/// Calls the policy, and fills `out` even if the policy fails.
///
/// # Safety
/// `out` is NULL or writable.
unsafe fn call(
    policy: Option<&p3_policy>,
    observation: std::result::Result<&Tape, &DataError>,
    out: *mut p3_call,
) -> Result {
    let state = &mut *required(policy, "policy")?.state.enter()?;
    non_null(out, "out")?;
    let call = state.instance.call_with(observation);
    let logs = call.logs.iter().map(|line| line.as_str().into()).collect();
    let (call, logs) = state.last.insert((call, logs));
    let decision = call.result.as_ref().ok();
    let result = p3_call {
        intents: decision.map(|decision| decision.intents.root()).into(),
        dropped: decision.map_or(0, |decision| decision.dropped),
        logs: logs.as_ptr(),
        log_count: logs.len(),
        ms: call.ms,
        cpu_ms: call.cpu_ms,
        fuel: call.fuel.unwrap_or(0),
    };
    // SAFETY: `out` is not NULL, so it is writable.
    unsafe { out.write(result) };
    match &call.result {
        Ok(_) => Ok(()),
        Err(error) => Err(error.clone().into()),
    }
}

/// Runs `think` on this thread, within the budget. With a Policy ABI code, `out` is filled too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_policy_call(
    policy: *mut p3_policy,
    observation: Option<&p3_doc>,
    out: *mut p3_call,
    err: *mut *mut p3_error,
) -> p3_status {
    let run = || {
        let observation = required(observation, "observation")?;
        // SAFETY: `policy` is NULL or a live policy, and `out` is NULL or writable.
        unsafe { call(policy.as_ref(), Ok(&observation.0), out) }
    };
    // SAFETY: the caller passes `err` as NULL or writable.
    unsafe { status(err, run) }
}

/// As p3_policy_call, for an observation in JSON text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_policy_call_json(
    policy: *mut p3_policy,
    observation: p3_str,
    out: *mut p3_call,
    err: *mut *mut p3_error,
) -> p3_status {
    let run = || {
        // SAFETY: the caller lends the bytes of `observation` for this call.
        let parsed = Tape::parse(unsafe { observation.bytes("observation") }?);
        // Text that is not UTF-8 is a misuse of the C API. The sandbox reports any other fault.
        if let Err(fault @ DataError::NotUtf8(_)) = &parsed {
            return Err(p3_error::invalid(format_args!("observation is {fault}")));
        }
        // SAFETY: `policy` is NULL or a live policy, and `out` is NULL or writable.
        unsafe { call(policy.as_ref(), parsed.as_ref(), out) }
    };
    // SAFETY: the caller passes `err` as NULL or writable.
    unsafe { status(err, run) }
}

/// Whether every further call fails with the error that killed the policy.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_policy_is_dead(policy: *mut p3_policy) -> bool {
    // SAFETY: `policy` is NULL or a policy that the caller has not freed.
    let policy = unsafe { policy.as_ref() };
    value_or_default(|| Some(policy?.state.enter().ok()?.instance.is_dead()))
}

/// The sections that the artifact asks for: "all", an array of names, or absent.
#[unsafe(no_mangle)]
pub extern "C" fn p3_policy_detail(policy: Option<&p3_policy>) -> p3_value {
    policy
        .and_then(|policy| policy.detail.as_ref())
        .map(Tape::root)
        .into()
}

/// Frees a policy.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_policy_free(policy: *mut p3_policy) {
    // SAFETY: `policy` is NULL or a live handle, which the caller gives up.
    unsafe { free(policy) }
}
