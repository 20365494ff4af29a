//! Games that run outside a live match: playback, practice and the determinism check.

use std::ffi::c_void;

use p3::data::Tape;
use p3::host::{Checkpoint, Event, Exclusive, Pace, Playback};

use crate::adapter::CGame;
use crate::boundary::{
    Result, create, create_counted, free_counted, plain, required, retain, status,
};
use crate::error::{P3_PANIC, p3_error, p3_status};
use crate::game::p3_seat;
use crate::host::{match_config, p3_host, p3_match_desc};
use crate::matches::{p3_match, with};
use crate::process::log;
use crate::sized::read_sized;
use crate::value::{optional_doc, p3_doc};

/// A copy of a persistent match at some tick, from which its replay can be played on.
pub struct p3_checkpoint(Exclusive<Checkpoint<CGame>>);

/// A game at some tick of a replay.
pub struct p3_playback(Exclusive<Playback<CGame>>);

/// As a tick: the end of the replay, or the newest checkpoint.
pub const P3_LAST_TICK: i64 = -1;

fn tick_or_last(tick: i64) -> Result<Option<u64>> {
    let negative = |_| p3_error::invalid("a tick must be P3_LAST_TICK or from 0");
    (tick != P3_LAST_TICK)
        .then(|| u64::try_from(tick).map_err(negative))
        .transpose()
}

/// A copy, for a call in which a callback may free the document.
unsafe fn copy_of(doc: *const p3_doc, name: &str) -> Result<Tape> {
    // SAFETY: the header's rules.
    Ok(required(unsafe { doc.as_ref() }, name)?.0.clone())
}

/// Gives a copy of the newest checkpoint at or before `tick`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_match_checkpoint(
    handle: *mut p3_match,
    tick: i64,
    out: *mut *mut p3_checkpoint,
    err: *mut *mut p3_error,
) -> p3_status {
    // SAFETY: the header's rules.
    unsafe {
        create_counted(out, err, || {
            let tick = tick_or_last(tick)?;
            with(handle, |inner| inner.checkpoint(tick))
                .map(|checkpoint| p3_checkpoint(Exclusive::new(checkpoint)))
        })
    }
}

/// Frees a checkpoint.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_checkpoint_free(checkpoint: *mut p3_checkpoint) {
    // SAFETY: the header's rules.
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
    // SAFETY: the header's rules.
    unsafe {
        create_counted(out, err, || {
            let p3_host { host, game, .. } = &*retain(host, "host")?;
            let replay = copy_of(replay, "replay")?;
            let position = (!position.is_null())
                .then(|| retain(position, "position"))
                .transpose()?;
            let mut checkpoint = position
                .as_ref()
                .map(|position| position.0.enter())
                .transpose()?;
            let playback = host.play_back(replay.root(), checkpoint.as_deref_mut(), |setup| {
                CGame::create_another(*game, setup)
            })?;
            Ok(p3_playback(Exclusive::new(playback)))
        })
    }
}

/// Goes to `tick`, with that tick's entries applied. Going back starts again with a new state.
/// An `out` that is not NULL receives {tick, ticks, outcomes, paused, signals?}.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_playback_seek(
    playback: *mut p3_playback,
    tick: i64,
    out: *mut *mut p3_doc,
    err: *mut *mut p3_error,
) -> p3_status {
    // SAFETY: the header's rules.
    unsafe {
        let seek = || -> Result<_> {
            let handle = retain(playback, "playback")?;
            let mut playback = handle.0.enter()?;
            let sought = playback
                .seek(tick_or_last(tick)?)
                .map(|()| p3_doc(playback.describe()));
            let (events, manifest) = (playback.take_events(), playback.manifest().clone());
            drop(playback);
            events.iter().for_each(|event| {
                if let Event::Trace(trace) = event {
                    log(trace, &manifest)
                }
            });
            Ok(sought?)
        };
        if out.is_null() {
            status(err, || seek().map(drop))
        } else {
            create(out, err, seek)
        }
    }
}

/// The game's state, until the next seek.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_playback_state(playback: *mut p3_playback) -> *mut c_void {
    // SAFETY: the header's rules.
    plain(|| Some(unsafe { playback.as_ref() }?.0.enter().ok()?.game().state))
}

/// Frees a playback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_playback_free(playback: *mut p3_playback) {
    // SAFETY: the header's rules.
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
    // SAFETY: the header's rules.
    unsafe {
        create(out, err, || {
            let p3_host { host, game, .. } = &*retain(host, "host")?;
            let (request, seat) = (
                copy_of(request, "request")?,
                seat.as_ref().map(|seat| (*seat).into()),
            );
            let mut practice = host.practice(request.root(), seat, |setup| {
                CGame::create_another(*game, setup)
            })?;
            let result = practice.advance(Pace::ToTheEnd);
            practice
                .take_faults()
                .iter()
                .for_each(|fault| log(fault, host.manifest()));
            Ok(p3_doc(result.ok_or_else(|| {
                p3_error::new(P3_PANIC, "the run stopped early")
            })??))
        })
    }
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
    // SAFETY: the header's rules.
    unsafe {
        optional_doc(out, err, || {
            let p3_host { host, game, .. } = &*retain(host, "host")?;
            let config = match_config(host, &read_sized(desc, "desc")?)?;
            Ok(host
                .check_determinism(&config, ticks, |setup| CGame::create_another(*game, setup))?
                .map(|found| found.to_tape()))
        })
    }
}

/// As p3_host_check_determinism, by playing a replay back twice.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_host_check_replay(
    host: *const p3_host,
    replay: *const p3_doc,
    out: *mut *mut p3_doc,
    err: *mut *mut p3_error,
) -> p3_status {
    // SAFETY: the header's rules.
    unsafe {
        optional_doc(out, err, || {
            let p3_host { host, game, .. } = &*retain(host, "host")?;
            let replay = copy_of(replay, "replay")?;
            Ok(host
                .check_replay_determinism(replay.root(), |setup| {
                    CGame::create_another(*game, setup)
                })?
                .map(|found| found.to_tape()))
        })
    }
}
