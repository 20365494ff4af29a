//! A running match: its clock, its results and the game's commands.

use std::ffi::{c_char, c_void};
use std::ptr::null_mut;
use std::sync::Arc;

use p3::data::Tape;
use p3::host::{Exclusive, Match, Reply};

use crate::adapter::CGame;
use crate::boundary::{Result, c_text, create, output, retain, status};
use crate::error::{p3_error, p3_status};
use crate::game::{OUTCOMES, p3_outcome};
use crate::listeners::{Herald, p3_listeners};
use crate::value::{optional_doc, p3_doc};

/// One running match.
pub struct p3_match {
    inner: Exclusive<Match<CGame>>,
    herald: Herald,
}

// SAFETY: the match is behind its lock, and the header lets any thread use it and so run its listeners.
unsafe impl Send for p3_match {}
// SAFETY: as above.
unsafe impl Sync for p3_match {}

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
    /// Whether the match is not over, halted, held or paused.
    pub can_tick: bool,
    /// Whether p3_match_finish_step would return without waiting.
    pub step_ready: bool,
    /// Whether the first step would wait for saved policies to load. Poll until it is false.
    pub loading: bool,
}

/// The answer to a call that may take time.
#[repr(C)]
pub struct p3_reply {
    /// The result, which you free; NULL if it comes later.
    pub result: *mut p3_doc,
    /// If it comes later: what the on_reply listener will get with it, during a later call.
    pub ticket: u64,
}

impl From<Reply> for p3_reply {
    fn from(reply: Reply) -> Self {
        match reply {
            Reply::Now(result) => Self {
                result: Box::into_raw(Box::new(p3_doc(result))),
                ticket: 0,
            },
            Reply::Later(ticket) => Self {
                result: null_mut(),
                ticket: ticket.0,
            },
        }
    }
}

impl p3_match {
    pub(crate) fn new(inner: Match<CGame>, listeners: p3_listeners) -> Self {
        let herald = Herald::new(listeners, inner.manifest());
        Self {
            inner: Exclusive::new(inner),
            herald,
        }
    }
}

/// Runs `call` on the match, and then its listeners.
pub(crate) unsafe fn with<T, E>(
    handle: *mut p3_match,
    call: impl FnOnce(&mut Match<CGame>) -> std::result::Result<T, E>,
) -> Result<T>
where
    p3_error: From<E>,
{
    // SAFETY: the header's rules.
    let handle = unsafe { retain(handle, "match") }?;
    let mut inner = handle.inner.enter()?;
    let result = call(&mut inner);
    handle.herald.add(inner.take_events());
    drop(inner);
    // SAFETY: the header's rules.
    unsafe { handle.herald.announce() };
    Ok(result?)
}

/// As `with`, for a call that gives a reply. That is written before the listeners run.
pub(crate) unsafe fn reply(
    handle: *mut p3_match,
    out: *mut p3_reply,
    err: *mut *mut p3_error,
    call: impl FnOnce(&mut Match<CGame>) -> Result<Reply>,
) -> p3_status {
    // SAFETY: the header's rules.
    unsafe {
        status(err, || {
            with(handle, |inner| {
                if out.is_null() {
                    call(inner).map(drop)
                } else {
                    output(out, || Ok(call(inner)?.into()))
                }
            })
        })
    }
}

/// Plays one tick, with this thread helping to run the policies. It is P3_PAUSED while the match is
/// held or paused, and does nothing once it is over. A policy's failure is not the step's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_match_step(
    handle: *mut p3_match,
    err: *mut *mut p3_error,
) -> p3_status {
    // SAFETY: the header's rules.
    unsafe { status(err, || with(handle, Match::step)) }
}

/// Starts a tick and leaves the policies thinking on the workers, so that the engine can render.
/// Until p3_match_finish_step, reads work, calls to seats wait, and other changes are P3_BUSY.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_match_begin_step(
    handle: *mut p3_match,
    err: *mut *mut p3_error,
) -> p3_status {
    // SAFETY: the header's rules.
    unsafe { status(err, || with(handle, Match::begin_step)) }
}

/// Ends the tick: waits for the policies, submits their intents and steps the game.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_match_finish_step(
    handle: *mut p3_match,
    err: *mut *mut p3_error,
) -> p3_status {
    // SAFETY: the header's rules.
    unsafe { status(err, || with(handle, |inner| inner.finish_step(false))) }
}

/// Does what needs no tick: calls from other threads, deploys, deadlines on the wall clock, and at most 2 ms of practice.
/// Each step does this too, so call it only while you are not stepping.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_match_poll(
    handle: *mut p3_match,
    err: *mut *mut p3_error,
) -> p3_status {
    let poll = |inner: &mut Match<CGame>| -> Result {
        inner.poll();
        Ok(())
    };
    // SAFETY: the header's rules.
    unsafe { status(err, || with(handle, poll)) }
}

/// Gives the tick, whether the match is over, and whether a step that has begun is ready.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_match_get_info(
    handle: *mut p3_match,
    out: *mut p3_match_info,
    err: *mut *mut p3_error,
) -> p3_status {
    let info = |inner: &mut Match<CGame>| -> Result<_> {
        let (seed, tick, over, can_tick, step_ready) = (
            inner.seed(),
            inner.tick(),
            inner.is_over(),
            inner.can_tick(),
            inner.step_is_ready(),
        );
        let loading = inner.is_loading();
        Ok(p3_match_info {
            state: inner.game().state,
            seed,
            tick,
            over,
            can_tick,
            step_ready,
            loading,
        })
    };
    // SAFETY: the header's rules.
    unsafe { status(err, || output(out, || with(handle, info))) }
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
        status(err, || {
            output(out, || {
                Ok(OUTCOMES.to_c(with(handle, |inner| inner.outcome(team as usize))?))
            })
        })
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
        status(err, || {
            output(out, || {
                Ok(with(handle, |inner| inner.rank(team as usize))?.unwrap_or(0))
            })
        })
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
    unsafe {
        create(out, err, || {
            with(handle, |inner| inner.view(team as usize)).map(p3_doc)
        })
    }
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
    unsafe {
        optional_doc(out, err, || {
            with(handle, |inner| inner.report(team as usize))
        })
    }
}

/// Runs one of the game's commands, such as "assign", "setMandate", "end", "viewMessages" or
/// "replay"; the manual lists them. `args` is an object with teams and roles by name, or NULL.
/// `out` may be NULL. Only "resolveApproval" answers later.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_match_command(
    handle: *mut p3_match,
    name: *const c_char,
    args: Option<&p3_doc>,
    out: *mut p3_reply,
    err: *mut *mut p3_error,
) -> p3_status {
    // SAFETY: the header's rules.
    unsafe {
        reply(handle, out, err, |inner| {
            Ok(inner.command(
                c_text(name, "name")?,
                args.map(|doc| &doc.0).map(Tape::root),
            )?)
        })
    }
}

/// Halts a match, hands it to the history, and frees it without waiting for its policies. Calls the game's `destroy`. Open
/// calls then get their replies. From a p3_game callback of the same match it frees nothing and
/// returns P3_REENTRY.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_match_free(handle: *mut p3_match) -> p3_status {
    // SAFETY: the header's rules. Only the call that closes the match gives up the handle's count.
    unsafe {
        status(null_mut(), || {
            if let Some(events) = handle
                .as_ref()
                .map(|handle| handle.inner.close(Match::dispose))
                .transpose()?
                .flatten()
            {
                let handle = Arc::from_raw(handle);
                handle.herald.add(events);
                handle.herald.announce();
            }
            Ok(())
        })
    }
}
