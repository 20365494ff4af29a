//! Series: many games between entrants, without a clock.

use std::ffi::c_char;
use std::time::Duration;

use p3::data::Emit;
use p3::host::{Exclusive, Host};
use p3::series::{Series, SeriesProgress, SeriesRequest, SeriesTable};
use p3::wire;

use crate::abi::boundary::{
    Result, c_text, create, create_counted, create_if_wanted, free_counted, required, retain,
    status, value_or_default,
};
use crate::abi::error::{p3_error, p3_status};
use crate::abi::value::p3_doc;
use crate::game::adapter::{CGame, GameCallbacks};
use crate::host::handle::p3_host;
use crate::host::headless::copy_of;

/// Many games between entrants. It goes on only inside p3_series_play, apart from the games under way.
pub struct p3_series {
    series: Exclusive<Series<CGame>>,
    game: GameCallbacks,
}

// SAFETY: the header lets any thread use a series, and so run its callbacks.
unsafe impl Send for p3_series {}
// SAFETY: all that a series changes is behind its lock.
unsafe impl Sync for p3_series {}

/// How far a series has come.
#[repr(C)]
#[derive(Default)]
pub struct p3_progress {
    /// The games that count so far.
    pub played: u64,
    /// The most that it will play.
    pub total: u64,
    /// Whether it has more to play.
    pub running: bool,
}

/// # Safety
/// `request` is NULL or a document that has not been freed.
unsafe fn read_request(host: &Host, request: *const p3_doc) -> Result<SeriesRequest> {
    // SAFETY: the caller promises that `request` is NULL or alive.
    let request = unsafe { copy_of(request, "request") }?;
    Ok(wire::series_request(host.manifest(), request.root())?)
}

/// Sets a series up. `request` is {entrants: [{name, artifact} or {name, bot}, ...], games, seed?}; the
/// manual's page on series has the rest. The games of an independent game are played on all cores.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_series_new(
    host: Option<&p3_host>,
    request: *const p3_doc,
    out: *mut *mut p3_series,
    err: *mut *mut p3_error,
) -> p3_status {
    let make = || {
        let p3_host { host, game, .. } = required(host, "host")?;
        // SAFETY: `request` is NULL or a document that the caller has not freed.
        let mut series = host.series(&unsafe { read_request(host, request) }?)?;
        if game.is_independent() {
            series.run_on_workers();
        }
        Ok(p3_series {
            series: Exclusive::new(series),
            game: *game,
        })
    };
    // SAFETY: the caller passes `out` and `err` as NULL or writable.
    unsafe { create_counted(out, err, make) }
}

/// Plays for about `milliseconds`, or to the end. `games`, if it is not NULL, receives an array of the
/// games that have come to count. An error is the game's or the host's, and ends the series.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_series_play(
    series: *mut p3_series,
    milliseconds: u32,
    games: *mut *mut p3_doc,
    err: *mut *mut p3_error,
) -> p3_status {
    let play = || {
        // SAFETY: `series` is NULL or a series that the caller has not freed.
        let handle = unsafe { retain(series, "series") }?;
        let longest = Duration::from_millis(milliseconds.into());
        let mut series = handle.series.enter()?;
        let played = series.play(longest, |setup| CGame::create_another(handle.game, setup))?;
        Ok(p3_doc(wire::encode(&played)))
    };
    // SAFETY: the caller passes `games` and `err` as NULL or writable.
    unsafe { create_if_wanted(games, err, play) }
}

/// How far it has come. It is zeroed for a series that is in use.
#[unsafe(no_mangle)]
pub extern "C" fn p3_series_progress(series: Option<&p3_series>) -> p3_progress {
    value_or_default(|| {
        let series = series?.series.enter().ok()?;
        let SeriesProgress { played, total } = series.progress();
        Some(p3_progress {
            played,
            total,
            running: !series.is_over(),
        })
    })
}

/// Stops the games under way. Those that count already stay in the result.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_series_cancel(
    series: *mut p3_series,
    err: *mut *mut p3_error,
) -> p3_status {
    let cancel = || {
        // SAFETY: `series` is NULL or a series that the caller has not freed.
        let handle = unsafe { retain(series, "series") }?;
        handle.series.enter()?.cancel();
        Ok(())
    };
    // SAFETY: the caller passes `err` as NULL or writable.
    unsafe { status(err, cancel) }
}

/// Gives the result of the games so far: {status, games, standings, headToHead, ...}.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_series_result(
    series: Option<&p3_series>,
    out: *mut *mut p3_doc,
    err: *mut *mut p3_error,
) -> p3_status {
    let result = || {
        let series = required(series, "series")?.series.enter()?;
        Ok(p3_doc(wire::encode(&series.result())))
    };
    // SAFETY: the caller passes `out` and `err` as NULL or writable.
    unsafe { create(out, err, result) }
}

/// Gives one table of the result as a string of CSV: "standings", "headToHead", "sides", "scenarios" or
/// "metrics".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_series_csv(
    series: Option<&p3_series>,
    table: *const c_char,
    out: *mut *mut p3_doc,
    err: *mut *mut p3_error,
) -> p3_status {
    let csv = || {
        // SAFETY: `table` is NULL or ends in a NUL, and is lent for this call.
        let table = SeriesTable::read(unsafe { c_text(table, "table") }?)?;
        let series = required(series, "series")?.series.enter()?;
        Ok(p3_doc(series.result().to_csv(table).to_tape()))
    };
    // SAFETY: the caller passes `out` and `err` as NULL or writable.
    unsafe { create(out, err, csv) }
}

/// Frees a series, and the games under way.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_series_free(series: *mut p3_series) {
    // SAFETY: `series` is NULL or a live handle, which the caller gives up.
    unsafe { free_counted(series) }
}

/// Plays only the game `number` of a series' `request`, from 0, on this thread and to its end. It gives
/// {seed, ticks, sides, policies, replay, ...}, where `replay` suits p3_playback_new.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_host_replay_series_game(
    host: *const p3_host,
    request: *const p3_doc,
    number: u64,
    out: *mut *mut p3_doc,
    err: *mut *mut p3_error,
) -> p3_status {
    let replay = || {
        // SAFETY: `host` is NULL or a host that the caller has not freed.
        let handle = unsafe { retain(host, "host") }?;
        let p3_host { host, game, .. } = &*handle;
        // SAFETY: `request` is NULL or a document that the caller has not freed.
        let request = unsafe { read_request(host, request) }?;
        let mut series = host.series_game(&request, number)?;
        series.run(|setup| CGame::create_another(*game, setup))?;
        Ok(p3_doc(wire::encode(&series.replayed_game())))
    };
    // SAFETY: the caller passes `out` and `err` as NULL or writable.
    unsafe { create(out, err, replay) }
}
