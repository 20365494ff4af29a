//! What the game, an owner or an agent may ask of one seat.

use std::ffi::c_char;

use p3::data::Tape;
use p3::host::{ChangeResult, Match, Method, PolicySource, Principal, policy_limits};
use p3::wire;

use crate::abi::boundary::{Result, c_text, create_if_wanted, output, p3_str, required, status};
use crate::abi::error::{p3_error, p3_status};
use crate::abi::value::{optional_doc, p3_doc};
use crate::game::adapter::CGame;
use crate::game::interface::{CONTROLLERS, p3_controller, p3_seat};
use crate::matches::handle::{p3_match, p3_reply, reply, with_match};
use crate::sandbox::build::{p3_artifact, read_input};

/// # Safety
/// As for [`read_input`].
unsafe fn read_artifact(
    inner: &Match<CGame>,
    artifact: *const p3_artifact,
) -> Result<PolicySource> {
    // SAFETY: the caller vouches for it.
    let input = unsafe { read_input(artifact, policy_limits(inner.manifest())?) }?;
    Ok(PolicySource::of(inner.manifest(), input)?)
}

/// Builds and loads a policy, probes it on the seat's current observation, and installs a fresh instance. It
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
    let deploy = |inner: &mut Match<CGame>| -> Result<_> {
        // SAFETY: the caller lends `artifact` and what it points to for this call.
        let source = unsafe { read_artifact(inner, artifact) }?;
        let deployed = inner.deploy(seat.into(), source)?;
        Ok(p3_doc(wire::encode(&ChangeResult::Deployed(deployed))))
    };
    // SAFETY: `handle` is NULL or a live match, and `out` and `err` are NULL or writable.
    unsafe { create_if_wanted(out, err, || with_match(handle, deploy)) }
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
    let start = |inner: &mut Match<CGame>| {
        // SAFETY: the caller lends `artifact` and what it points to for this call.
        let source = unsafe { read_artifact(inner, artifact) }?;
        Ok(inner.start_deploy(seat.into(), source)?.0)
    };
    // The ticket is written inside `with_match`, so that the game has it before the listeners run.
    // SAFETY: `handle` is NULL or a live match, and `out` and `err` are NULL or writable.
    unsafe {
        status(err, || {
            with_match(handle, |inner| output(out, || start(inner)))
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
    let read = || {
        // SAFETY: `handle` is NULL or a match that the caller has not freed.
        let status = unsafe { with_match(handle, |inner| inner.status(seat.into())) }?;
        Ok(status.policy.map(|policy| wire::encode(&policy)))
    };
    // SAFETY: the caller passes `out` and `err` as NULL or writable.
    unsafe { optional_doc(out, err, read) }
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
    let set = || {
        let controller = CONTROLLERS.read(controller)?;
        // SAFETY: `handle` is NULL or a match that the caller has not freed.
        unsafe {
            with_match(handle, |inner| {
                inner.set_controller(seat.into(), controller, None)
            })
        }
    };
    // SAFETY: the caller passes `err` as NULL or writable.
    unsafe { status(err, set) }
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
    let find = |inner: &mut Match<CGame>| -> Result<_> {
        // SAFETY: `token` is NULL or ends in a NUL, and is lent for this call.
        let token = unsafe { c_text(token, "token") }?;
        let principal = inner.authenticate(token);
        Ok(principal.map(|principal| wire::describe_principal(inner, principal)))
    };
    // SAFETY: `handle` is NULL or a live match, and `out` and `err` are NULL or writable.
    unsafe { optional_doc(out, err, || with_match(handle, find)) }
}

/// Makes a seat call. docs/commands.md lists the methods under "Seat calls". `principal` is from
/// p3_match_authenticate, and NULL is P3_BAD_TOKEN. `args` is an object, such as {"intents": [...]}
/// for "act", or NULL. `out` may be NULL.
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
    let call = |inner: &mut Match<CGame>| {
        let principal =
            principal.ok_or_else(|| p3::host::ErrorCode::BadToken.because("principal is NULL"))?;
        let principal = wire::read_principal(inner, principal.0.root())?;
        // SAFETY: `method` is NULL or ends in a NUL, and is lent for this call.
        let method = Method::read(unsafe { c_text(method, "method") }?)?;
        Ok(wire::seat_call(
            inner,
            principal,
            seat.into(),
            method,
            args.map(|doc| doc.0.root()),
        )?)
    };
    // SAFETY: `handle` is NULL or a live match, and `out` and `err` are NULL or writable.
    unsafe { reply(handle, out, err, call) }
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
    let call = |inner: &mut Match<CGame>| {
        let owner = Principal::owner(seat.team as usize);
        // SAFETY: `method` is NULL or ends in a NUL, and is lent for this call.
        let method = Method::read(unsafe { c_text(method, "method") }?)?;
        Ok(wire::seat_call(
            inner,
            owner,
            seat.into(),
            method,
            args.map(|doc| doc.0.root()),
        )?)
    };
    // SAFETY: `handle` is NULL or a live match, and `out` and `err` are NULL or writable.
    unsafe { reply(handle, out, err, call) }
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
    let call = |inner: &mut Match<CGame>| {
        let principal = wire::read_principal(inner, required(principal, "principal")?.0.root())?;
        // SAFETY: the caller lends the bytes of `message` for this call.
        let text = unsafe { message.bytes("message") }?;
        // Text that is too long or is not JSON becomes `None`, which the match answers with a
        // refusal.
        let message = if text.len() <= wire::MESSAGE_MAX_BYTES {
            Tape::parse(text).ok()
        } else {
            None
        };
        Ok(wire::handle_message(
            inner,
            principal,
            message.as_ref().map(Tape::root),
        ))
    };
    // SAFETY: `handle` is NULL or a live match, and `out` and `err` are NULL or writable.
    unsafe { reply(handle, out, err, call) }
}
