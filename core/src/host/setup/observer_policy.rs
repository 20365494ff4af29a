//! What the observers of a match may see, and how late.

use std::ops::RangeInclusive;

use crate::manifest::Manifest;
use crate::model::{ArgPath, Error, MAX_SAFE_INTEGER, check_range};
use crate::schema::SchemaCode;

const PUBLIC_MIN_DELAY_MS: u64 = 180_000;
const DEFAULT_MAX_BYTES: u64 = 64 << 20;
/// How long a frame is kept by default, after the least delay has passed.
const DEFAULT_KEPT_MS: u64 = 600_000;

/// What observers of a match may be granted.
#[derive(Clone, Copy, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct ObserverPolicy {
    /// Whether one may see the whole battlefield. It needs `manifest.observer`.
    pub allow_omniscient: bool,
    /// Whether anyone may watch. It needs a `min_delay_ms` of at least three minutes.
    pub public: bool,
    /// The least delay that a grant may have.
    pub min_delay_ms: u64,
    /// Of all frames that are kept. The default is 64 MiB.
    pub max_bytes: Option<u64>,
    /// The default is ten minutes more than `min_delay_ms`. A grant's delay must be less.
    pub max_age_ms: Option<u64>,
}

impl ObserverPolicy {
    pub(crate) const ALLOWED_MAX_BYTES: RangeInclusive<u64> = 1..=MAX_SAFE_INTEGER;

    pub(crate) fn allowed_min_delays(public: bool) -> RangeInclusive<u64> {
        let least = if public { PUBLIC_MIN_DELAY_MS } else { 0 };
        least..=MAX_SAFE_INTEGER
    }

    pub(crate) fn allowed_max_ages(min_delay_ms: u64) -> RangeInclusive<u64> {
        min_delay_ms + 1..=MAX_SAFE_INTEGER
    }

    pub(crate) fn check(&self, manifest: &Manifest) -> Result<(), Error> {
        if self.allow_omniscient && manifest.observer.is_none() {
            let path = ArgPath::new("MatchOptions")
                .field("observerPolicy")
                .field("allowOmniscient");
            return Err(path.fault(
                SchemaCode::Range,
                "false, since the manifest has no observer",
            ));
        }
        check_range(
            "min_delay_ms",
            self.min_delay_ms,
            Self::allowed_min_delays(self.public),
        )?;
        check_range("max_bytes", self.byte_limit(), Self::ALLOWED_MAX_BYTES)?;
        if let Some(age) = self.max_age_ms {
            check_range("max_age_ms", age, Self::allowed_max_ages(self.min_delay_ms))?;
        }
        Ok(())
    }

    pub(crate) fn byte_limit(&self) -> u64 {
        self.max_bytes.unwrap_or(DEFAULT_MAX_BYTES)
    }

    pub(crate) fn age_limit_ms(&self) -> u64 {
        self.max_age_ms
            .unwrap_or(self.min_delay_ms + DEFAULT_KEPT_MS)
    }

    /// The delays that a grant may have.
    pub(crate) fn allowed_delays(&self) -> RangeInclusive<u64> {
        self.min_delay_ms..=self.age_limit_ms() - 1
    }
}

/// What one observer sees.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ObserverGrant {
    /// The team whose view it is; `None` for the whole battlefield.
    pub team: Option<usize>,
    /// How long each frame is held back.
    pub delay_ms: u64,
}
