//! A running match: its clock, its seats and its results.

use std::ffi::{c_char, c_void};
use std::ptr::{null, null_mut};

use p3::data::Tape;
use p3::host::{Changes, Error, Event, Exclusive, Match, PolicySource};

use crate::boundary::{Result, c_texts, create, free, output, p3_str, required, sized, status};
use crate::error::{p3_error, p3_status};
use crate::game::{CGame, CONTROLLERS, OUTCOMES, p3_controller, p3_outcome, p3_seat};
use crate::host::p3_listeners;
use crate::policy::{p3_runtime, runtime};
use crate::value::{optional_doc, p3_doc, p3_value};

/// One running match.
pub struct p3_match {
    pub(crate) inner: Exclusive<Match<CGame>>,
    pub(crate) listeners: p3_listeners,
}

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

/// How a match stands.
#[repr(C)]
pub struct p3_match_info {
    /// The state that the game's `create` made.
    pub state: *mut c_void,
    /// The seed that the game was created with.
    pub seed: u64,
    /// The game's tick after the last step.
    pub tick: u64,
    /// Whether every team's outcome is final.
    pub over: bool,
    /// Whether p3_match_finish_step would return without waiting.
    pub step_ready: bool,
}

/// Runs `call` on the match, and then its listeners, which may free it.
unsafe fn with<T, E>(
    handle: *mut p3_match,
    call: impl FnOnce(&mut Match<CGame>) -> std::result::Result<T, E>,
) -> Result<T>
where
    p3_error: From<E>,
{
    let (result, events, listeners) = {
        // SAFETY: the header's rules.
        let handle = required(unsafe { handle.as_ref() }, "match")?;
        let mut inner = handle.inner.enter()?;
        (call(&mut inner), inner.take_events(), handle.listeners)
    };
    for event in events {
        // SAFETY: the header's rules.
        unsafe { notify(listeners, event) };
    }
    Ok(result?)
}

unsafe fn notify(p3_listeners { user, on_deployed, on_end }: p3_listeners, event: Event) {
    // SAFETY: the header's rules.
    unsafe {
        match (event, on_deployed, on_end) {
            (Event::Trace(trace), ..) => crate::process::log(&trace),
            (Event::Deployed(id, Ok(deployed)), Some(listener), _) => {
                listener(user, id.0, Tape::of(&deployed).root().into(), null())
            }
            (Event::Deployed(id, Err(error)), Some(listener), _) => {
                listener(user, id.0, p3_value::default(), &error.into())
            }
            (Event::Ended, _, Some(listener)) => listener(user),
            _ => {}
        }
    }
}

unsafe fn source(inner: &Match<CGame>, artifact: *const p3_artifact) -> Result<PolicySource> {
    // SAFETY: the header's rules.
    unsafe {
        let artifact = sized(artifact, "artifact")?;
        let include = c_texts(artifact.include, artifact.include_count, "include")?;
        Ok(PolicySource::new(
            inner.manifest(),
            runtime(artifact.runtime)?,
            artifact.code.bytes("code")?,
            &include,
        )?)
    }
}

/// Plays one tick, with this thread helping to run the policies. Once the match is over it does
/// nothing. A policy's failure is not the step's: see p3_match_policy_status.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_match_step(handle: *mut p3_match, err: *mut *mut p3_error) -> p3_status {
    // SAFETY: the header's rules.
    unsafe { status(err, || with(handle, Match::step)) }
}

/// Starts a tick and leaves the policies thinking on the workers, so that the engine can render.
/// Until p3_match_finish_step, reads work and changes are P3_BUSY.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_match_begin_step(handle: *mut p3_match, err: *mut *mut p3_error) -> p3_status {
    // SAFETY: the header's rules.
    unsafe { status(err, || with(handle, |inner| inner.begin_step(Changes::Refused))) }
}

/// Ends the tick: waits for the policies, submits their intents and steps the game.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_match_finish_step(handle: *mut p3_match, err: *mut *mut p3_error) -> p3_status {
    // SAFETY: the header's rules.
    unsafe { status(err, || with(handle, Match::finish_step)) }
}

/// Gives the tick, whether the match is over, and whether a step that has begun is ready.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_match_get_info(
    handle: *mut p3_match,
    out: *mut p3_match_info,
    err: *mut *mut p3_error,
) -> p3_status {
    let info = |inner: &mut Match<CGame>| -> Result<_> {
        let (seed, tick, over, step_ready) =
            (inner.seed(), inner.tick(), inner.is_over(), inner.step_is_ready());
        Ok(p3_match_info { state: inner.game().state, seed, tick, over, step_ready })
    };
    // SAFETY: the header's rules.
    unsafe { status(err, || output(out, || with(handle, info))) }
}

/// Loads a policy, probes it on the seat's current observation, and installs a fresh instance. It
/// plays from the next round if the seat's controller is the agent or the policy. A failure leaves
/// the running policy in place. This blocks; inside a frame, use p3_match_start_deploy.
/// An `out` that is not NULL receives {version, probe}.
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
            with(handle, |inner| -> Result<_> { Ok(inner.deploy(seat.into(), source(inner, artifact)?)?) })
        };
        if out.is_null() {
            status(err, || deploy().map(drop))
        } else {
            create(out, err, || Ok(p3_doc(Tape::of(&deploy()?))))
        }
    }
}

/// As p3_match_deploy, on the workers. It moves on with each step or poll, and ends in the
/// on_deployed listener with the ticket written to `out`; with no workers, during this call.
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
                output(out, || Ok(inner.start_deploy(seat.into(), source(inner, artifact)?)?.0))
            })
        })
    }
}

/// Moves deploys on without stepping or waiting.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_match_poll(handle: *mut p3_match, err: *mut *mut p3_error) -> p3_status {
    let poll = |inner: &mut Match<CGame>| -> Result {
        inner.poll();
        Ok(())
    };
    // SAFETY: the header's rules.
    unsafe { status(err, || with(handle, poll)) }
}

/// Gives the seat's policy stats: {version, calls, timeouts, errors, meanMs, maxMs, logs, ...}.
/// *out becomes NULL if the seat has no policy and no deploy has failed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_match_policy_status(
    handle: *mut p3_match,
    seat: p3_seat,
    out: *mut *mut p3_doc,
    err: *mut *mut p3_error,
) -> p3_status {
    // SAFETY: the header's rules.
    unsafe {
        optional_doc(out, err, || {
            Ok(with(handle, |inner| inner.policy_status(seat.into()))?.as_ref().map(Tape::of))
        })
    }
}

/// Hands a seat to another controller. Its policy stays installed, and unfinished deploys fail.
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
            with(handle, |inner| inner.set_controller(seat.into(), controller))
        })
    }
}

/// Gives [{team, role, controller, policyVersion?}] in seat order, with team and role by position.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_match_seats(
    handle: *mut p3_match,
    out: *mut *mut p3_doc,
    err: *mut *mut p3_error,
) -> p3_status {
    // SAFETY: the header's rules.
    unsafe { create(out, err, || with(handle, |inner| Ok::<_, Error>(p3_doc(Tape::of(&inner.seats()))))) }
}

/// Submits an array of at most 64 intents as the seat's owner. They reach the game during this
/// call. Gives one ack for each: {ok: true}, or {ok: false, code, ...}.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_match_act(
    handle: *mut p3_match,
    seat: p3_seat,
    intents: Option<&p3_doc>,
    out: *mut *mut p3_doc,
    err: *mut *mut p3_error,
) -> p3_status {
    // SAFETY: the header's rules.
    unsafe {
        create(out, err, || {
            let intents = required(intents, "intents")?.0.clone();
            Ok(p3_doc(Tape::of(&with(handle, |inner| inner.act(seat.into(), intents, p3::process::now()))?)))
        })
    }
}

/// Gives how a team stands.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_match_outcome(
    handle: *mut p3_match,
    team: u32,
    out: *mut p3_outcome,
    err: *mut *mut p3_error,
) -> p3_status {
    // SAFETY: the header's rules.
    unsafe {
        status(err, || output(out, || Ok(OUTCOMES.to_c(with(handle, |inner| inner.outcome(team as usize))?))))
    }
}

/// Gives a team's placement, from 1; 0 until the match is over.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_match_rank(
    handle: *mut p3_match,
    team: u32,
    out: *mut u32,
    err: *mut *mut p3_error,
) -> p3_status {
    // SAFETY: the header's rules.
    unsafe {
        status(err, || output(out, || Ok(with(handle, |inner| inner.rank(team as usize))?.unwrap_or(0))))
    }
}

/// Gives what a team's human clients see. It is P3_INTERNAL if the guard drops it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_match_view(
    handle: *mut p3_match,
    team: u32,
    out: *mut *mut p3_doc,
    err: *mut *mut p3_error,
) -> p3_status {
    // SAFETY: the header's rules.
    unsafe { create(out, err, || with(handle, |inner| inner.view(team as usize)).map(p3_doc)) }
}

/// Gives a team's after-action report. *out becomes NULL if the guard drops it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_match_report(
    handle: *mut p3_match,
    team: u32,
    out: *mut *mut p3_doc,
    err: *mut *mut p3_error,
) -> p3_status {
    // SAFETY: the header's rules.
    unsafe { optional_doc(out, err, || with(handle, |inner| inner.report(team as usize))) }
}

/// Stops and frees a match, without waiting for its policies, and calls the game's `destroy`.
/// From a p3_game callback of the same match it frees nothing and returns P3_REENTRY.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_match_free(handle: *mut p3_match) -> p3_status {
    // SAFETY: the header's rules. The match stays locked while `destroy` runs.
    unsafe {
        status(null_mut(), || {
            if let Some(handle) = handle.as_ref() {
                handle.inner.close()?;
            }
            free(handle);
            Ok(())
        })
    }
}
