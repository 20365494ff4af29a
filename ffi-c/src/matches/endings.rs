//! Ends a match, or one team's part in it, before the game's rules do.

use p3::host::{Bounded, MatchResult, Placement, Side};

use crate::abi::boundary::{Result, items, status};
use crate::abi::error::{p3_error, p3_status};
use crate::abi::sized::{SizedStruct, read_sized};
use crate::game::interface::{OUTCOMES, p3_outcome};
use crate::matches::handle::{p3_match, with_match};

/// The outcome that a team is given.
#[repr(C)]
pub struct p3_team_outcome {
    /// Position in P3_TEAMS.
    pub team: u32,
    /// P3_WIN, P3_DRAW or P3_LOSS.
    pub outcome: p3_outcome,
}

/// The place that a team is given.
#[repr(C)]
pub struct p3_team_placement {
    /// Position in P3_TEAMS.
    pub team: u32,
    /// From 1. The best placement wins, or draws if it is shared. The others lose.
    pub placement: u32,
}

/// How a match ends. Give exactly one of `draw`, `outcomes` and `placements`. A list must cover every
/// team, and agree between allies and with the outcomes that are already final.
#[repr(C)]
pub struct p3_ending {
    /// sizeof(p3_ending).
    pub struct_size: u32,
    /// The teams that still play draw.
    pub draw: bool,
    /// Each team's outcome.
    pub outcomes: *const p3_team_outcome,
    /// The number of `outcomes`.
    pub outcome_count: usize,
    /// Each team's placement.
    pub placements: *const p3_team_placement,
    /// The number of `placements`.
    pub placement_count: usize,
}

// SAFETY: it starts with `struct_size`, and zero is a valid number, flag or pointer.
unsafe impl SizedStruct for p3_ending {}

fn read_outcomes(given: &[p3_team_outcome]) -> Result<MatchResult> {
    let mut outcomes = Vec::new();
    for row in given {
        outcomes.push((Side::Team(row.team as usize), OUTCOMES.read(row.outcome)?));
    }
    Ok(MatchResult::Outcomes(outcomes))
}

fn read_placements(given: &[p3_team_placement]) -> Result<MatchResult> {
    let mut placements = Vec::new();
    for row in given {
        let placement = Placement::new(row.placement.into())?;
        placements.push((Side::Team(row.team as usize), placement));
    }
    Ok(MatchResult::Placements(placements))
}

/// # Safety
/// `given` is NULL or has as many bytes as its `struct_size` says, and its lists have their counts.
unsafe fn read_ending(given: *const p3_ending) -> Result<MatchResult> {
    // SAFETY: `given` is NULL or has as many bytes as its `struct_size` says.
    let given = unsafe { read_sized(given, "ending") }?;
    // SAFETY: each list is NULL or has as many items as its count.
    let (outcomes, placements) = unsafe {
        (
            items(given.outcomes, given.outcome_count, "outcomes")?,
            items(given.placements, given.placement_count, "placements")?,
        )
    };
    match (given.draw, !outcomes.is_empty(), !placements.is_empty()) {
        (true, false, false) => Ok(MatchResult::Draw),
        (false, true, false) => read_outcomes(outcomes),
        (false, false, true) => read_placements(placements),
        _ => Err(p3_error::invalid(
            "an ending takes exactly one of draw, outcomes and placements",
        )),
    }
}

/// Ends the match as `ending` says. It changes nothing if the match is over.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_match_end(
    handle: *mut p3_match,
    ending: *const p3_ending,
    err: *mut *mut p3_error,
) -> p3_status {
    let end = || {
        // SAFETY: the caller lends `ending` and its lists for this call.
        let result = unsafe { read_ending(ending) }?;
        // SAFETY: `handle` is NULL or a match that the caller has not freed.
        unsafe { with_match(handle, |inner| inner.end(&result)) }
    };
    // SAFETY: the caller passes `err` as NULL or writable.
    unsafe { status(err, end) }
}

/// Has a team concede, through the game's `forfeit`. The game decides the outcome, now or later.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_match_forfeit(
    handle: *mut p3_match,
    team: u32,
    err: *mut *mut p3_error,
) -> p3_status {
    // SAFETY: `handle` is NULL or a match that the caller has not freed.
    let forfeit = || unsafe { with_match(handle, |inner| inner.forfeit(team as usize)) };
    // SAFETY: the caller passes `err` as NULL or writable.
    unsafe { status(err, forfeit) }
}
