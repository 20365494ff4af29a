//! Games that run outside a live match: playback, practice and the determinism check.

use std::ffi::c_void;

use p3::data::Tape;
use p3::host::{Checkpoint, Event, Exclusive, Pace, Playback};
use p3::wire;

use crate::abi::boundary::{
    Result, create, create_counted, create_if_wanted, free_counted, required, retain,
    value_or_default,
};
use crate::abi::error::{P3_PANIC, p3_error, p3_status};
use crate::abi::sized::read_sized;
use crate::abi::value::{optional_doc, p3_doc};
use crate::game::adapter::CGame;
use crate::game::interface::p3_seat;
use crate::host::handle::{match_config, p3_host, p3_match_desc};
use crate::matches::handle::{p3_match, with_match};
use crate::sandbox::process::log;

/// A copy of a persistent match at some tick, from which its replay can be played on.
pub struct p3_checkpoint(Exclusive<Checkpoint<CGame>>);

/// A game at some tick of a replay.
pub struct p3_playback(Exclusive<Playback<CGame>>);

/// As a tick: the end of the replay, or the newest checkpoint.
pub const P3_LAST_TICK: i64 = -1;

fn tick_or_last(tick: i64) -> Result<Option<u64>> {
    if tick == P3_LAST_TICK {
        return Ok(None);
    }
    match u64::try_from(tick) {
        Ok(tick) => Ok(Some(tick)),
        Err(_) => Err(p3_error::invalid("a tick must be P3_LAST_TICK or from 0")),
    }
}

/// Copies a document, so that a callback may free it during the call.
///
/// # Safety
/// `doc` is NULL or a document that has not been freed.
pub(super) unsafe fn copy_of(doc: *const p3_doc, name: &str) -> Result<Tape> {
    // SAFETY: `doc` is NULL or a document that the caller has not freed.
    let doc = unsafe { doc.as_ref() };
    Ok(required(doc, name)?.0.clone())
}

/// Gives a copy of the newest checkpoint at or before `tick`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_match_checkpoint(
    handle: *mut p3_match,
    tick: i64,
    out: *mut *mut p3_checkpoint,
    err: *mut *mut p3_error,
) -> p3_status {
    let copy = || {
        let tick = tick_or_last(tick)?;
        // SAFETY: `handle` is NULL or a match that the caller has not freed.
        let checkpoint = unsafe { with_match(handle, |inner| inner.checkpoint(tick)) }?;
        Ok(p3_checkpoint(Exclusive::new(checkpoint)))
    };
    // SAFETY: the caller passes `out` and `err` as NULL or writable.
    unsafe { create_counted(out, err, copy) }
}

/// Frees a checkpoint.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_checkpoint_free(checkpoint: *mut p3_checkpoint) {
    // SAFETY: `checkpoint` is NULL or a live handle, which the caller gives up.
    unsafe { free_counted(checkpoint) }
}

/// Checks a replay from the "replay" command, and stands at its beginning or at a copy of `position`,
/// which may be NULL. The replay of a persistent match needs one once its window has moved.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_playback_new(
    host: *const p3_host,
    replay: *const p3_doc,
    position: *mut p3_checkpoint,
    out: *mut *mut p3_playback,
    err: *mut *mut p3_error,
) -> p3_status {
    let make = || {
        // SAFETY: `host` is NULL or a host that the caller has not freed.
        let handle = unsafe { retain(host, "host") }?;
        let p3_host { host, game, .. } = &*handle;
        // SAFETY: `replay` is NULL or a document that the caller has not freed.
        let replay = unsafe { copy_of(replay, "replay") }?;
        let position = if position.is_null() {
            None
        } else {
            // SAFETY: `position` is a checkpoint that the caller has not freed.
            Some(unsafe { retain(position, "position") }?)
        };
        let mut checkpoint = match &position {
            Some(position) => Some(position.0.enter()?),
            None => None,
        };
        let playback = host.play_back(replay.root(), checkpoint.as_deref_mut(), |setup| {
            CGame::create_another(*game, setup)
        })?;
        Ok(p3_playback(Exclusive::new(playback)))
    };
    // SAFETY: the caller passes `out` and `err` as NULL or writable.
    unsafe { create_counted(out, err, make) }
}

/// Goes to `tick`, with that tick's entries applied. Going back starts again with a new state.
/// An `out` that is not NULL receives {tick, ticks, outcomes, paused, signals?}.
/// It fails if the game departs from the record on the way, with the tick and the difference in the
/// message. The state then stays where that was found, and any earlier tick can still be sought.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_playback_seek(
    playback: *mut p3_playback,
    tick: i64,
    out: *mut *mut p3_doc,
    err: *mut *mut p3_error,
) -> p3_status {
    let seek = || {
        // SAFETY: `playback` is NULL or a playback that the caller has not freed.
        let handle = unsafe { retain(playback, "playback") }?;
        let mut playback = handle.0.enter()?;
        let result = playback
            .seek(tick_or_last(tick)?)
            .map(|()| p3_doc(wire::encode(&playback.state())));
        let events = playback.take_events();
        let manifest = playback.manifest().clone();
        // The log callback may use the playback, so it is unlocked first.
        drop(playback);
        for event in &events {
            if let Event::Trace(trace) = event {
                log(trace, &manifest);
            }
        }
        Ok(result?)
    };
    // SAFETY: the caller passes `out` and `err` as NULL or writable.
    unsafe { create_if_wanted(out, err, seek) }
}

/// The game's state, until the next seek.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_playback_state(playback: *mut p3_playback) -> *mut c_void {
    // SAFETY: `playback` is NULL or a playback that the caller has not freed.
    let playback = unsafe { playback.as_ref() };
    value_or_default(|| Some(playback?.0.enter().ok()?.game().state()))
}

/// Frees a playback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_playback_free(playback: *mut p3_playback) {
    // SAFETY: `playback` is NULL or a live handle, which the caller gives up.
    unsafe { free_counted(playback) }
}

/// Plays a policy against the built-in bots on this thread, to the end. `request` is {opponent,
/// ticks, artifact, seed?, allies?, options?}; `seat` may be NULL for the first. It gives {ok: true,
/// outcome, ticks, report, policy, wallMs} or {ok: false, code, policy, wallMs}.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_host_practice(
    host: *const p3_host,
    request: *const p3_doc,
    seat: *const p3_seat,
    out: *mut *mut p3_doc,
    err: *mut *mut p3_error,
) -> p3_status {
    let run = || {
        // SAFETY: `host` is NULL or a host that the caller has not freed.
        let handle = unsafe { retain(host, "host") }?;
        let p3_host { host, game, .. } = &*handle;
        // SAFETY: `request` is NULL or a document that the caller has not freed.
        let request = unsafe { copy_of(request, "request") }?;
        // SAFETY: `seat` is NULL or points to a `p3_seat`.
        let seat = unsafe { seat.as_ref() }.map(|seat| (*seat).into());
        let request = wire::practice_request(host.manifest(), request.root())?;
        let mut practice =
            host.practice(&request, seat, |setup| CGame::create_another(*game, setup))?;
        let result = practice.advance(Pace::ToTheEnd);
        for fault in &practice.take_faults() {
            log(fault, host.manifest());
        }
        match result {
            Some(result) => Ok(p3_doc(wire::encode(&result?))),
            None => Err(p3_error::new(P3_PANIC, "the run stopped early")),
        }
    };
    // SAFETY: the caller passes `out` and `err` as NULL or writable.
    unsafe { create(out, err, run) }
}

/// Lets the built-in bots play the match of `desc` twice, for at most `ticks`. It gives the first
/// difference as {tick, path}, or NULL if there is none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_host_check_determinism(
    host: *const p3_host,
    desc: *const p3_match_desc,
    ticks: u64,
    out: *mut *mut p3_doc,
    err: *mut *mut p3_error,
) -> p3_status {
    let check = || {
        // SAFETY: `host` is NULL or a host that the caller has not freed.
        let handle = unsafe { retain(host, "host") }?;
        let p3_host { host, game, .. } = &*handle;
        // SAFETY: `desc` is NULL or has as many bytes as its `struct_size` says.
        let desc = unsafe { read_sized(desc, "desc") }?;
        // SAFETY: the caller lends what `desc` points to for this call.
        let config = unsafe { match_config(host, &desc) }?;
        let difference =
            host.check_determinism(&config, ticks, |setup| CGame::create_another(*game, setup))?;
        Ok(difference.map(|found| wire::encode(&found)))
    };
    // SAFETY: the caller passes `out` and `err` as NULL or writable.
    unsafe { optional_doc(out, err, check) }
}

/// As p3_host_check_determinism, by playing a replay back twice.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_host_check_replay(
    host: *const p3_host,
    replay: *const p3_doc,
    out: *mut *mut p3_doc,
    err: *mut *mut p3_error,
) -> p3_status {
    let check = || {
        // SAFETY: `host` is NULL or a host that the caller has not freed.
        let handle = unsafe { retain(host, "host") }?;
        let p3_host { host, game, .. } = &*handle;
        // SAFETY: `replay` is NULL or a document that the caller has not freed.
        let replay = unsafe { copy_of(replay, "replay") }?;
        let difference = host
            .check_replay_determinism(replay.root(), |setup| CGame::create_another(*game, setup))?;
        Ok(difference.map(|found| wire::encode(&found)))
    };
    // SAFETY: the caller passes `out` and `err` as NULL or writable.
    unsafe { optional_doc(out, err, check) }
}
