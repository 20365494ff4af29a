//! A signal board outside a match.

use p3::data::{Emit, Serde};
use p3::host::{Ack, SignalBoard};

use crate::abi::boundary::{create, free, ignore_panic, required, value_or_default};
use crate::abi::error::{p3_error, p3_status};
use crate::abi::value::{p3_doc, p3_value};
use crate::game::interface::p3_seat;
use crate::game::manifest::p3_manifest;

/// The signals of one match. A match keeps its own; this is for games that drive their bots themselves.
pub struct p3_board(SignalBoard);

/// Makes empty boards for `teams`. `limits` is control.signals or narrower, or null to turn signals off.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_board_new(
    manifest: Option<&p3_manifest>,
    teams: *const u32,
    team_count: usize,
    limits: p3_value,
    out: *mut *mut p3_board,
    err: *mut *mut p3_error,
) -> p3_status {
    let make = || {
        // SAFETY: `teams` is NULL or has `team_count` items.
        let teams = unsafe { crate::host::handle::teams(teams, team_count) }?.unwrap_or_default();
        let manifest = required(manifest, "manifest")?;
        // SAFETY: `limits` is absent or a view of a document that the caller keeps alive.
        let limits = required(unsafe { limits.view() }, "limits")?;
        Ok(p3_board(SignalBoard::new(&manifest.0, &teams, limits)?))
    };
    // SAFETY: the caller passes `out` and `err` as NULL or writable.
    unsafe { create(out, err, make) }
}

/// Makes a copy that shares nothing with the board.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_board_clone(
    board: Option<&p3_board>,
    out: *mut *mut p3_board,
    err: *mut *mut p3_error,
) -> p3_status {
    let copy = || {
        let board = required(board, "board")?;
        Ok(p3_board(board.0.clone()))
    };
    // SAFETY: the caller passes `out` and `err` as NULL or writable.
    unsafe { create(out, err, copy) }
}

/// Checks a `signal` or `signal_update` intent, carries it out, and gives its ack.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_board_apply(
    board: Option<&mut p3_board>,
    seat: p3_seat,
    intent: p3_value,
    tick: u64,
    out: *mut *mut p3_doc,
    err: *mut *mut p3_error,
) -> p3_status {
    let apply = || {
        let board = required(board, "board")?;
        // SAFETY: `intent` is absent or a view of a document that the caller keeps alive.
        let intent = required(unsafe { intent.view() }, "intent")?;
        let applied = board.0.apply(seat.into(), intent, tick);
        Ok(p3_doc(Serde(Ack::from(applied)).to_tape()))
    };
    // SAFETY: the caller passes `out` and `err` as NULL or writable.
    unsafe { create(out, err, apply) }
}

/// Expires and removes entries. Call it right after each step of the game, with the new tick.
#[unsafe(no_mangle)]
pub extern "C" fn p3_board_advance(board: Option<&mut p3_board>, tick: u64) {
    if let Some(board) = board {
        ignore_panic(|| board.0.advance(tick));
    }
}

/// Gives a seat's {inbox, sent}.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_board_seat(
    board: Option<&p3_board>,
    seat: p3_seat,
    out: *mut *mut p3_doc,
    err: *mut *mut p3_error,
) -> p3_status {
    let read = || {
        let board = required(board, "board")?;
        Ok(p3_doc(board.0.seat(seat.into()).to_tape()))
    };
    // SAFETY: the caller passes `out` and `err` as NULL or writable.
    unsafe { create(out, err, read) }
}

/// Gives all entries of a team.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_board_team(
    board: Option<&p3_board>,
    team: u32,
    out: *mut *mut p3_doc,
    err: *mut *mut p3_error,
) -> p3_status {
    let read = || {
        let board = required(board, "board")?;
        Ok(p3_doc(board.0.team(team as usize).to_tape()))
    };
    // SAFETY: the caller passes `out` and `err` as NULL or writable.
    unsafe { create(out, err, read) }
}

/// Counts the changes that concern a seat.
#[unsafe(no_mangle)]
pub extern "C" fn p3_board_version(board: Option<&p3_board>, seat: p3_seat) -> u64 {
    value_or_default(|| board.map(|board| board.0.version(seat.into())))
}

/// Frees a board.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_board_free(board: *mut p3_board) {
    // SAFETY: `board` is NULL or a live handle, which the caller gives up.
    unsafe { free(board) }
}
