//! A match's replay as JSON text, piece by piece.

use p3::host::ReplayReader;

use crate::abi::boundary::{create, free, output, p3_str, required, status};
use crate::abi::error::{p3_error, p3_status};
use crate::matches::handle::{p3_match, with_match};

/// A replay as it stood at one moment. It does not depend on its match, so another thread may read it.
pub struct p3_replay_reader {
    reader: ReplayReader,
    /// The latest piece of text, which the caller's `p3_str` points into.
    piece: String,
}

/// Gives a reader of the match's replay so far. This takes a moment however long the match is, while the
/// "replay" command takes longer the more has happened.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_match_replay_reader(
    handle: *mut p3_match,
    out: *mut *mut p3_replay_reader,
    err: *mut *mut p3_error,
) -> p3_status {
    let make = || {
        // SAFETY: `handle` is NULL or a match that the caller has not freed.
        let reader = unsafe { with_match(handle, |inner| inner.replay_reader()) }?;
        Ok(p3_replay_reader {
            reader,
            piece: String::new(),
        })
    };
    // SAFETY: the caller passes `out` and `err` as NULL or writable.
    unsafe { create(out, err, make) }
}

/// Gives the next piece of the replay's JSON text, of about 64 KiB, or an empty one at the end. It is valid
/// until the next call on `reader`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_replay_reader_next(
    reader: Option<&mut p3_replay_reader>,
    out: *mut p3_str,
    err: *mut *mut p3_error,
) -> p3_status {
    let next = || {
        let p3_replay_reader { reader, piece } = required(reader, "reader")?;
        piece.clear();
        if let Some(next) = reader.next() {
            *piece = next?;
        }
        Ok(p3_str::from(piece.as_str()))
    };
    // SAFETY: the caller passes `out` and `err` as NULL or writable.
    unsafe { status(err, || output(out, next)) }
}

/// Frees a reader.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_replay_reader_free(reader: *mut p3_replay_reader) {
    // SAFETY: `reader` is NULL or a live handle, which the caller gives up.
    unsafe { free(reader) }
}
