//! Who is calling, and the bearer tokens that say so.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use sha2::{Digest, Sha256};

use crate::model::{Error, ErrorCode, Millis, Seat, random_bytes, words};

/// How long an agent counts as present after a call.
pub(crate) const PRESENCE_MS: Millis = 30_000.0;

words! {
    /// What kind of caller a principal is.
    #[non_exhaustive]
    pub enum PrincipalKind {
        /// The owner of every seat of a team.
        Team = "team",
        /// The owner of one seat.
        Human = "human",
        /// The agent of one seat.
        Seat = "seat",
        /// Someone who may only watch.
        Spectator = "spectator",
        /// Someone who may only watch, with a grant and its delay.
        Observer = "observer",
    }
}

/// Who is calling.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Principal {
    /// What kind of caller it is.
    pub kind: PrincipalKind,
    /// Its team, unless it only watches.
    pub team: Option<usize>,
    /// Its role, if it holds one seat.
    pub role: Option<usize>,
    /// The number of the token that it presented. Without one, the game vouches for it.
    pub credential: Option<u64>,
}

impl Principal {
    /// The owner of every seat of `team`.
    pub fn owner(team: usize) -> Self {
        Self {
            kind: PrincipalKind::Team,
            team: Some(team),
            role: None,
            credential: None,
        }
    }

    /// The agent of `seat`.
    pub fn agent(seat: Seat) -> Self {
        Self::of_seat(PrincipalKind::Seat, seat)
    }

    pub(crate) fn of_seat(kind: PrincipalKind, seat: Seat) -> Self {
        Self {
            kind,
            team: Some(seat.team),
            role: Some(seat.role),
            credential: None,
        }
    }

    pub(crate) fn watcher(kind: PrincipalKind) -> Self {
        Self {
            kind,
            team: None,
            role: None,
            credential: None,
        }
    }

    /// A team's token may be with several owners.
    pub(crate) fn may_be_shared(self) -> bool {
        self.kind == PrincipalKind::Team && self.credential.is_some()
    }

    pub(crate) fn is_agent(self) -> bool {
        self.kind == PrincipalKind::Seat
    }

    /// If it holds just one.
    pub(crate) fn seat(self) -> Option<Seat> {
        Some(Seat {
            team: self.team?,
            role: self.role?,
        })
    }

    pub(crate) fn holds(self, seat: Seat) -> bool {
        self.team == Some(seat.team)
            && (self.kind == PrincipalKind::Team || self.role == Some(seat.role))
    }
}

/// Only the hashes of tokens are kept.
pub(crate) type TokenHash = [u8; 32];

pub(crate) fn hash_token(token: &str) -> TokenHash {
    Sha256::digest(token).into()
}

/// 32 characters, or `None` if a command line could mistake them for an option.
pub(crate) fn spell_token(bytes: &[u8]) -> Option<String> {
    Some(BASE64_URL_SAFE_NO_PAD.encode(&bytes[..24])).filter(|token| !token.starts_with(['-', '_']))
}

pub(crate) fn random_token() -> Result<String, Error> {
    loop {
        if let Some(token) = spell_token(&random_bytes::<24>()?) {
            return Ok(token);
        }
    }
}

pub(crate) fn bad_token() -> Error {
    ErrorCode::BadToken.because("the token is revoked, expired or of another match")
}
