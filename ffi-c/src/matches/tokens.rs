//! The tokens with which agents, players and spectators reach a match.

use std::ffi::c_char;

use p3::host::{Bounded, Match, MatchTokens, TokenSeconds};

use crate::abi::boundary::{Result, c_array, output, status};
use crate::abi::error::{P3_PANIC, p3_error, p3_status};
use crate::game::adapter::CGame;
use crate::game::interface::p3_seat;
use crate::matches::handle::{p3_match, with_match};

/// The room for a token, with its NUL.
pub const P3_TOKEN_SIZE: usize = 64;

/// A secret, held by value, so there is nothing to free.
#[repr(C)]
pub struct p3_token {
    /// ASCII, with a NUL at its end.
    pub text: [c_char; P3_TOKEN_SIZE],
}

/// Writes the token that `get` gives. With a NULL `out`, `get` does not run, so no token is replaced.
///
/// # Safety
/// `handle` is NULL or a live match, and `out` and `err` are each NULL or writable.
unsafe fn give_token(
    handle: *mut p3_match,
    out: *mut p3_token,
    err: *mut *mut p3_error,
    get: impl FnOnce(&mut Match<CGame>) -> Result<String>,
) -> p3_status {
    let make = || {
        // SAFETY: `handle` is NULL or a match that the caller has not freed.
        let token = unsafe { with_match(handle, get) }?;
        if token.len() >= P3_TOKEN_SIZE {
            return Err(p3_error::new(P3_PANIC, "a token does not fit p3_token"));
        }
        Ok(p3_token {
            text: c_array(&token),
        })
    };
    // SAFETY: the caller passes `out` and `err` as NULL or writable.
    unsafe { status(err, || output(out, make)) }
}

fn first_tokens(inner: &Match<CGame>) -> Result<MatchTokens> {
    let tokens = inner.info().tokens;
    tokens.ok_or_else(|| p3_error::invalid("only a live match has tokens"))
}

/// Gives a token for the seat's agent, and revokes the seat's earlier one. It expires unless it is
/// first used within 2 minutes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_match_mint_seat_token(
    handle: *mut p3_match,
    seat: p3_seat,
    out: *mut p3_token,
    err: *mut *mut p3_error,
) -> p3_status {
    let mint = |inner: &mut Match<CGame>| Ok(inner.mint_seat_token(seat.into())?);
    // SAFETY: `handle` is NULL or a live match, and `out` and `err` are NULL or writable.
    unsafe { give_token(handle, out, err, mint) }
}

/// Gives a token for a human owner of the seat. `ttl_seconds` is from 1 to a year, or 0 for a token
/// that lasts for the match.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_match_mint_human_token(
    handle: *mut p3_match,
    seat: p3_seat,
    ttl_seconds: u32,
    out: *mut p3_token,
    err: *mut *mut p3_error,
) -> p3_status {
    let mint = |inner: &mut Match<CGame>| {
        let lifetime = match ttl_seconds {
            0 => None,
            seconds => Some(TokenSeconds::new(seconds.into())?),
        };
        Ok(inner.mint_human_token(seat.into(), lifetime)?)
    };
    // SAFETY: `handle` is NULL or a live match, and `out` and `err` are NULL or writable.
    unsafe { give_token(handle, out, err, mint) }
}

/// Gives the token whose holder is the owner of all the team's seats. It is the same each time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_match_team_token(
    handle: *mut p3_match,
    team: u32,
    out: *mut p3_token,
    err: *mut *mut p3_error,
) -> p3_status {
    let read = |inner: &mut Match<CGame>| {
        let token = first_tokens(inner)?.teams.get(team as usize).cloned();
        token.ok_or_else(|| p3_error::invalid(format_args!("team {team} is not in this match")))
    };
    // SAFETY: `handle` is NULL or a live match, and `out` and `err` are NULL or writable.
    unsafe { give_token(handle, out, err, read) }
}

/// Gives the token whose holder may only watch. It is the same each time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_match_spectator_token(
    handle: *mut p3_match,
    out: *mut p3_token,
    err: *mut *mut p3_error,
) -> p3_status {
    let read = |inner: &mut Match<CGame>| Ok(first_tokens(inner)?.spectator);
    // SAFETY: `handle` is NULL or a live match, and `out` and `err` are NULL or writable.
    unsafe { give_token(handle, out, err, read) }
}
