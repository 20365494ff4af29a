//! Save games: all that the host holds of a match.

use std::ffi::c_void;

use p3::host::Match;

use crate::abi::boundary::{create, create_counted, p3_str, retain};
use crate::abi::error::{p3_error, p3_status};
use crate::abi::sized::{SizedStruct, read_sized};
use crate::game::adapter::CGame;
use crate::host::handle::p3_host;
use crate::matches::handle::{p3_match, with_match};
use crate::matches::listeners::{p3_event_listener, p3_listeners};
use crate::matches::snapshot::p3_snapshot;

/// A match to resume. Its options are in the save.
#[repr(C)]
pub struct p3_resume_desc {
    /// sizeof(p3_resume_desc).
    pub struct_size: u32,
    /// The bytes that p3_match_save gave. Required.
    pub save: p3_str,
    /// The game's state as it was at the save, with its built-in bots and what set_seat_info told it. Neither
    /// `create` nor those callbacks run. On success the match calls `destroy` in the end, and on failure the state stays yours.
    pub state: *mut c_void,
    /// What the match tells the game.
    pub listeners: p3_listeners,
    /// Gets the match's events as structs, or NULL.
    pub on_typed_event: p3_event_listener,
}

// SAFETY: it starts with `struct_size`, and zero is a valid number, pointer or optional callback.
unsafe impl SizedStruct for p3_resume_desc {}

/// Saves the seats, mandates, signals, sequences, policies and replay, for this and every later release. Save the
/// game's own state at the same moment. It is P3_BUSY during a step, and P3_INVALID once the match is over.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_match_save(
    handle: *mut p3_match,
    out: *mut *mut p3_snapshot,
    err: *mut *mut p3_error,
) -> p3_status {
    // SAFETY: `handle` is NULL or a match that the caller has not freed.
    let save = || unsafe { with_match(handle, Match::save) }.map(p3_snapshot);
    // SAFETY: the caller passes `out` and `err` as NULL or writable.
    unsafe { create(out, err, save) }
}

/// Makes a match that plays on from a save, and blocks while its policies load. A save that is damaged, of
/// another game or of another tick than the state's is P3_INVALID and changes nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_match_resume(
    host: *const p3_host,
    desc: *const p3_resume_desc,
    out: *mut *mut p3_match,
    err: *mut *mut p3_error,
) -> p3_status {
    let resume = || {
        // SAFETY: `host` is NULL or a host that the caller has not freed.
        let handle = unsafe { retain(host, "host") }?;
        // SAFETY: `desc` is NULL or has as many bytes as its `struct_size` says.
        let desc = unsafe { read_sized(desc, "desc") }?;
        // SAFETY: the caller lends the bytes of `save` for this call.
        let saved = handle
            .host
            .open_save(unsafe { desc.save.bytes("desc->save") }?)?;
        // SAFETY: the header asks for a state that the host's callbacks take.
        let mut resumed = saved.resume(unsafe { CGame::borrowing(handle.game, desc.state) })?;
        resumed.game().take_over();
        if handle.game.is_independent() {
            resumed.run_practice_on_workers();
        }
        Ok(p3_match::new(resumed, desc.listeners, desc.on_typed_event))
    };
    // SAFETY: the caller passes `out` and `err` as NULL or writable.
    unsafe { create_counted(out, err, resume) }
}
