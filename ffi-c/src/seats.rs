//! What the game, an owner or an agent may ask of one seat.

use std::ffi::c_char;

use p3::data::{Tape, Unpacked};
use p3::host::{Match, Method, PolicySource, Principal};

use crate::adapter::CGame;
use crate::boundary::{Result, c_text, c_texts, create, output, p3_str, required, status};
use crate::error::{p3_error, p3_status};
use crate::game::{CONTROLLERS, p3_controller, p3_seat};
use crate::matches::{p3_match, p3_reply, reply, with};
use crate::policy::{p3_runtime, runtime};
use crate::sized::{SizedStruct, read_sized};
use crate::value::{optional_doc, p3_doc};

/// A policy to deploy.
#[repr(C)]
pub struct p3_artifact {
    /// sizeof(p3_artifact).
    pub struct_size: u32,
    /// Required.
    pub runtime: p3_runtime,
    /// The source or the module.
    pub code: p3_str,
    /// JS files of the manifest's skills to put before `code`, each as "<skill>/<path>".
    pub include: *const *const c_char,
    /// The number of `include`.
    pub include_count: usize,
}

// SAFETY: it starts with `struct_size`, and zero is a valid number, flag, pointer or optional callback.
unsafe impl SizedStruct for p3_artifact {}

unsafe fn source(inner: &Match<CGame>, artifact: *const p3_artifact) -> Result<PolicySource> {
    // SAFETY: the header's rules.
    unsafe {
        let artifact = read_sized(artifact, "artifact")?;
        let include = c_texts(artifact.include, artifact.include_count, "include")?;
        Ok(PolicySource::new(
            inner.manifest(),
            runtime(artifact.runtime)?,
            artifact.code.bytes("code")?,
            &include,
        )?)
    }
}

/// Loads a policy, probes it on the seat's current observation, and installs a fresh instance. It
/// plays from the next round if the seat's controller is the agent or the policy. A failure leaves
/// the running policy in place. This blocks; inside a frame, use p3_match_start_deploy.
/// An `out` that is not NULL receives {ok, version, probe}.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_match_deploy(
    handle: *mut p3_match,
    seat: p3_seat,
    artifact: *const p3_artifact,
    out: *mut *mut p3_doc,
    err: *mut *mut p3_error,
) -> p3_status {
    // SAFETY: the header's rules.
    unsafe {
        let deploy = || {
            with(handle, |inner| -> Result<_> {
                Ok(inner.deploy(seat.into(), source(inner, artifact)?)?)
            })
        };
        if out.is_null() {
            status(err, || deploy().map(drop))
        } else {
            create(out, err, || Ok(p3_doc(deploy()?.to_tape())))
        }
    }
}

/// As p3_match_deploy, on the workers. It moves on with each step or poll, and ends in the on_reply
/// listener, with the ticket written to `out` and {ok: true, version, probe} or {ok: false, error}.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_match_start_deploy(
    handle: *mut p3_match,
    seat: p3_seat,
    artifact: *const p3_artifact,
    out: *mut u64,
    err: *mut *mut p3_error,
) -> p3_status {
    // SAFETY: the header's rules. The ticket is written before the listeners run.
    unsafe {
        status(err, || {
            with(handle, |inner| {
                output(out, || {
                    Ok(inner.start_deploy(seat.into(), source(inner, artifact)?)?.0)
                })
            })
        })
    }
}

/// Gives the seat's policy stats: {version, calls, timeouts, errors, maxCpuMs, maxMs, logs, ...}.
/// *out becomes NULL if the seat has no policy, no approval and no failed deploy.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_match_policy_status(
    handle: *mut p3_match,
    seat: p3_seat,
    out: *mut *mut p3_doc,
    err: *mut *mut p3_error,
) -> p3_status {
    let read = |inner: &mut Match<CGame>| inner.status_of_policy(seat.into());
    let known = |status: Tape| {
        Some(status).filter(|status| !matches!(status.root().unpack(), Unpacked::Null))
    };
    // SAFETY: the header's rules.
    unsafe { optional_doc(out, err, || with(handle, read).map(known)) }
}

/// Hands a seat to another controller. Its policy stays installed, and unfinished deploys fail.
/// P3_CONTROLLER_POLICY needs a policy: the seat's own, or else one drafted from the pool.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_match_set_controller(
    handle: *mut p3_match,
    seat: p3_seat,
    controller: p3_controller,
    err: *mut *mut p3_error,
) -> p3_status {
    // SAFETY: the header's rules.
    unsafe {
        status(err, || {
            let controller = CONTROLLERS.read(controller)?;
            with(handle, |inner| {
                inner.set_controller(seat.into(), controller, None)
            })
        })
    }
}

/// Gives the principal that `token` stands for, {kind, match, team?, role?, ...}, or NULL if it is
/// not valid. This claims a seat token.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_match_authenticate(
    handle: *mut p3_match,
    token: *const c_char,
    out: *mut *mut p3_doc,
    err: *mut *mut p3_error,
) -> p3_status {
    // SAFETY: the header's rules.
    unsafe {
        let find = |inner: &mut Match<CGame>| -> Result<_> {
            Ok(inner
                .authenticate(c_text(token, "token")?)
                .map(|principal| inner.describe_principal(principal)))
        };
        optional_doc(out, err, || with(handle, find))
    }
}

/// Asks a seat for "briefing", "skill", "observe", "act", "sequence", "wait", "ready", "policyDeploy", "policyStatus",
/// "policyRollback", "practice", "publish" or "say". `principal` is from p3_match_authenticate, and NULL is
/// P3_BAD_TOKEN. `args` is an object, such as {"intents": [...]} for "act", or NULL. `out` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_match_call(
    handle: *mut p3_match,
    principal: Option<&p3_doc>,
    seat: p3_seat,
    method: *const c_char,
    args: Option<&p3_doc>,
    out: *mut p3_reply,
    err: *mut *mut p3_error,
) -> p3_status {
    // SAFETY: the header's rules.
    unsafe {
        reply(handle, out, err, |inner| {
            let principal = principal
                .ok_or_else(|| p3::host::ErrorCode::BadToken.because("principal is NULL"))?;
            let (principal, method) = (
                inner.read_principal(principal.0.root())?,
                Method::read(c_text(method, "method")?)?,
            );
            Ok(inner.call(principal, seat.into(), method, args.map(|doc| doc.0.root()))?)
        })
    }
}

/// As p3_match_call, with the rights of the seat's owner.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_match_call_as_owner(
    handle: *mut p3_match,
    seat: p3_seat,
    method: *const c_char,
    args: Option<&p3_doc>,
    out: *mut p3_reply,
    err: *mut *mut p3_error,
) -> p3_status {
    // SAFETY: the header's rules.
    unsafe {
        reply(handle, out, err, |inner| {
            let (owner, method) = (
                Principal::owner(seat.team as usize),
                Method::read(c_text(method, "method")?)?,
            );
            Ok(inner.call(owner, seat.into(), method, args.map(|doc| doc.0.root()))?)
        })
    }
}

/// Answers a message in JSON text from the game's own transport. `principal` is from p3_match_authenticate.
/// Whatever the text is, the reply is {op: "result", seq, ok, data | code}, and is safe to send back.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_match_handle_message(
    handle: *mut p3_match,
    principal: Option<&p3_doc>,
    message: p3_str,
    out: *mut p3_reply,
    err: *mut *mut p3_error,
) -> p3_status {
    // SAFETY: the header's rules.
    unsafe {
        reply(handle, out, err, |inner| {
            let principal = inner.read_principal(required(principal, "principal")?.0.root())?;
            let message = Some(message.bytes("message")?)
                .filter(|text| text.len() <= p3::host::MESSAGE_MAX_BYTES)
                .and_then(|text| Tape::parse(text).ok());
            Ok(inner.handle_message(principal, message.as_ref().map(Tape::root)))
        })
    }
}
