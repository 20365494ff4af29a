//! A running match: its clock, its results and the game's commands.

use std::ffi::{c_char, c_void};
use std::ptr::null_mut;
use std::sync::Arc;

use p3::data::Tape;
use p3::host::{Bounded, Exclusive, Match, Reply, RoundDeadline};
use p3::wire;

use crate::abi::boundary::{Result, c_text, create, output, output_if_wanted, retain, status};
use crate::abi::error::{p3_error, p3_status};
use crate::abi::value::{optional_doc, p3_doc};
use crate::game::adapter::CGame;
use crate::game::interface::{OUTCOMES, p3_outcome, p3_seat};
use crate::matches::listeners::{Listeners, p3_event_listener, p3_listeners};

/// One running match.
pub struct p3_match {
    inner: Exclusive<Match<CGame>>,
    events: Listeners,
}

// SAFETY: the match is behind its lock, and the header lets any thread use it and so run its
// listeners.
unsafe impl Send for p3_match {}
// SAFETY: the match and its events are behind locks, and its listeners may run on any thread.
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
    /// Whether a step would do something: the match is not over, halted, held or paused, and a turn-based
    /// one does not wait for a move.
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

impl From<Reply<Tape>> for p3_reply {
    fn from(reply: Reply<Tape>) -> Self {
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
    pub(crate) fn new(
        inner: Match<CGame>,
        listeners: p3_listeners,
        on_typed_event: p3_event_listener,
    ) -> Self {
        let events = Listeners::new(listeners, on_typed_event, inner.manifest());
        Self {
            inner: Exclusive::new(inner),
            events,
        }
    }
}

/// Locks the match for `call`, and then runs its listeners with the match unlocked.
///
/// # Safety
/// `handle` is NULL, or a match that has not been freed and whose listeners are still valid.
pub(crate) unsafe fn with_match<T, E>(
    handle: *mut p3_match,
    call: impl FnOnce(&mut Match<CGame>) -> std::result::Result<T, E>,
) -> Result<T>
where
    p3_error: From<E>,
{
    // SAFETY: `handle` is NULL or a match that the caller has not freed.
    let handle = unsafe { retain(handle, "match") }?;
    let mut inner = handle.inner.enter()?;
    let result = call(&mut inner);
    handle.events.push(inner.take_events());
    drop(inner);
    // SAFETY: the caller promises that the listeners are valid.
    unsafe { handle.events.deliver() };
    Ok(result?)
}

/// As `with_match`, for a call that gives a reply. The reply is written before the listeners run,
/// so that the game knows a ticket by the time `on_reply` brings it.
///
/// # Safety
/// `handle` is NULL, or a match that has not been freed and whose listeners are still valid.
/// `out` and `err` are each NULL or writable.
pub(crate) unsafe fn reply(
    handle: *mut p3_match,
    out: *mut p3_reply,
    err: *mut *mut p3_error,
    call: impl FnOnce(&mut Match<CGame>) -> Result<Reply<Tape>>,
) -> p3_status {
    let call_and_write = |inner: &mut Match<CGame>| {
        // SAFETY: the caller passes `out` as NULL or writable.
        unsafe { output_if_wanted(out, || call(inner)) }
    };
    // SAFETY: `handle` is NULL or a live match, and `err` is NULL or writable.
    unsafe { status(err, || with_match(handle, call_and_write)) }
}

/// Plays one tick, with this thread helping to run the policies. It is P3_PAUSED while the match is
/// held or paused, and does nothing once it is over. A policy's failure is not the step's.
/// In a turn-based game it returns without a tick when it needs a human or an agent, or after 32 rounds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_match_step(
    handle: *mut p3_match,
    err: *mut *mut p3_error,
) -> p3_status {
    // SAFETY: `handle` is NULL or a live match, and `err` is NULL or writable.
    unsafe { status(err, || with_match(handle, Match::step)) }
}

/// Starts a tick and leaves the policies thinking on the workers, so that the engine can render.
/// Until p3_match_finish_step, reads work, calls to seats wait, and other changes are P3_BUSY.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_match_begin_step(
    handle: *mut p3_match,
    err: *mut *mut p3_error,
) -> p3_status {
    // SAFETY: `handle` is NULL or a live match, and `err` is NULL or writable.
    unsafe { status(err, || with_match(handle, Match::begin_step)) }
}

/// Ends the tick: waits for the policies, submits their intents and steps the game.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_match_finish_step(
    handle: *mut p3_match,
    err: *mut *mut p3_error,
) -> p3_status {
    // SAFETY: `handle` is NULL or a live match, and `err` is NULL or writable.
    unsafe { status(err, || with_match(handle, |inner| inner.finish_step(false))) }
}

/// Has the steps from now on wait at most `ms` for their policies, from 0 to 60,000; a negative number for
/// no deadline. A policy that is not done by then misses the round, and its intents arrive in the next.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_match_set_round_deadline(
    handle: *mut p3_match,
    ms: f64,
    err: *mut *mut p3_error,
) -> p3_status {
    let set = |inner: &mut Match<CGame>| {
        let deadline = if ms < 0.0 {
            None
        } else {
            Some(RoundDeadline::new(ms)?)
        };
        inner.set_round_deadline(deadline)
    };
    // SAFETY: `handle` is NULL or a live match, and `err` is NULL or writable.
    unsafe { status(err, || with_match(handle, set)) }
}

/// Says whether a turn-based game waits for the human or the agent of `seat` to move. The command
/// "toMove" lists all seats, with their deadlines.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_match_waits_for(
    handle: *mut p3_match,
    seat: p3_seat,
    out: *mut bool,
    err: *mut *mut p3_error,
) -> p3_status {
    let read = |inner: &mut Match<CGame>| inner.waits_for(seat.into());
    // SAFETY: `handle` is NULL or a live match, and `out` and `err` are NULL or writable.
    unsafe { status(err, || output(out, || with_match(handle, read))) }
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
    // SAFETY: `handle` is NULL or a live match, and `err` is NULL or writable.
    unsafe { status(err, || with_match(handle, poll)) }
}

/// Gives the tick, whether the match is over, and whether a step that has begun is ready.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_match_get_info(
    handle: *mut p3_match,
    out: *mut p3_match_info,
    err: *mut *mut p3_error,
) -> p3_status {
    let info = |inner: &mut Match<CGame>| -> Result<_> {
        Ok(p3_match_info {
            seed: inner.seed(),
            tick: inner.tick(),
            over: inner.is_over(),
            can_tick: inner.can_tick(),
            step_ready: inner.step_is_ready(),
            loading: inner.is_loading(),
            state: inner.game().state(),
        })
    };
    // SAFETY: `handle` is NULL or a live match, and `out` and `err` are NULL or writable.
    unsafe { status(err, || output(out, || with_match(handle, info))) }
}

/// Gives how a team stands.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_match_outcome(
    handle: *mut p3_match,
    team: u32,
    out: *mut p3_outcome,
    err: *mut *mut p3_error,
) -> p3_status {
    let read = || {
        // SAFETY: `handle` is NULL or a match that the caller has not freed.
        let outcome = unsafe { with_match(handle, |inner| inner.outcome(team as usize)) }?;
        Ok(OUTCOMES.to_c(outcome))
    };
    // SAFETY: the caller passes `out` and `err` as NULL or writable.
    unsafe { status(err, || output(out, read)) }
}

/// Gives a team's placement, from 1; 0 until the match is over.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_match_rank(
    handle: *mut p3_match,
    team: u32,
    out: *mut u32,
    err: *mut *mut p3_error,
) -> p3_status {
    let read = || {
        // SAFETY: `handle` is NULL or a match that the caller has not freed.
        let rank = unsafe { with_match(handle, |inner| inner.rank(team as usize)) }?;
        Ok(rank.unwrap_or(0))
    };
    // SAFETY: the caller passes `out` and `err` as NULL or writable.
    unsafe { status(err, || output(out, read)) }
}

/// Gives what a team's human clients see. It is P3_INTERNAL if the guard drops it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_match_view(
    handle: *mut p3_match,
    team: u32,
    out: *mut *mut p3_doc,
    err: *mut *mut p3_error,
) -> p3_status {
    let read = || {
        // SAFETY: `handle` is NULL or a match that the caller has not freed.
        unsafe { with_match(handle, |inner| inner.view(team as usize)) }.map(p3_doc)
    };
    // SAFETY: the caller passes `out` and `err` as NULL or writable.
    unsafe { create(out, err, read) }
}

/// Gives a team's after-action report. *out becomes NULL if the guard drops it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_match_report(
    handle: *mut p3_match,
    team: u32,
    out: *mut *mut p3_doc,
    err: *mut *mut p3_error,
) -> p3_status {
    let read = || {
        // SAFETY: `handle` is NULL or a match that the caller has not freed.
        unsafe { with_match(handle, |inner| inner.report(team as usize)) }
    };
    // SAFETY: the caller passes `out` and `err` as NULL or writable.
    unsafe { optional_doc(out, err, read) }
}

/// Runs one of the game's commands, such as "setMandate", "viewMessages" or "replay";
/// docs/commands.md lists them with their results. `args` is an object with teams and roles by
/// name, or NULL. `out` may be NULL. Only "resolveApproval" answers later.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_match_command(
    handle: *mut p3_match,
    name: *const c_char,
    args: Option<&p3_doc>,
    out: *mut p3_reply,
    err: *mut *mut p3_error,
) -> p3_status {
    let command = |inner: &mut Match<CGame>| {
        // SAFETY: `name` is NULL or ends in a NUL, and is lent for this call.
        let name = unsafe { c_text(name, "name") }?;
        Ok(wire::match_command(
            inner,
            name,
            args.map(|doc| doc.0.root()),
        )?)
    };
    // SAFETY: `handle` is NULL or a live match, and `out` and `err` are NULL or writable.
    unsafe { reply(handle, out, err, command) }
}

/// Halts a match, hands it to the history, and frees it without waiting for its policies. Calls the game's `destroy`. Open
/// calls then get their replies. From a p3_game callback of the same match it frees nothing and
/// returns P3_REENTRY.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_match_free(handle: *mut p3_match) -> p3_status {
    let close = || {
        // SAFETY: `handle` is NULL or a match that the caller has not freed.
        let Some(open) = (unsafe { handle.as_ref() }) else {
            return Ok(());
        };
        let Some(events) = open.inner.close(Match::dispose)? else {
            return Ok(());
        };
        // SAFETY: only one call closes the match, so the caller's count is taken over only once.
        let handle = unsafe { Arc::from_raw(handle) };
        handle.events.push(events);
        // SAFETY: the game keeps the match's listeners valid until this call returns.
        unsafe { handle.events.deliver() };
        Ok(())
    };
    // SAFETY: a NULL `err` is never written.
    unsafe { status(null_mut(), close) }
}
