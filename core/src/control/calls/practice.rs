//! A practice run: one policy against the built-in bots, in a game of its own.

use std::ops::RangeInclusive;

use serde::Serialize;

use super::method::Method;
use crate::control::policy::{PolicySource, PolicyStats};
use crate::data::Tape;
use crate::limits::Runtime;
use crate::manifest::Manifest;
use crate::model::{ArgPath, Error, False, Outcome, True, bounded, check_range, words};
use crate::sandbox::{PolicyError, Profile};

bounded! {
    /// The seed of a practice game.
    pub struct PracticeSeed(u64) = 0..=i32::MAX as u64;
}

/// The policy that practises.
#[derive(Clone)]
pub enum PracticePolicy {
    /// The one that the role has now.
    Active,
    /// This one, which is not installed.
    Source(PolicySource),
    /// Code that was refused before it became a source. The run reports that as the policy's failure.
    #[doc(hidden)]
    Refused(Runtime, PolicyError),
}

/// What to practise.
#[derive(Clone)]
pub struct PracticeRequest {
    /// The level of the other teams' bots, as a position in `manifest.opponents`.
    pub opponent: usize,
    /// The most ticks that it lasts, up to `control.practice.maxTicks`.
    pub ticks: u64,
    /// Without one, it is random.
    pub seed: Option<PracticeSeed>,
    /// The level of the own and allied seats' bots. The default is `opponent`.
    pub allies: Option<usize>,
    /// Who plays.
    pub policy: PracticePolicy,
    /// Laid over the host's defaults. The default is the live match's options.
    pub options: Option<Tape>,
    /// Whether the result has a profile. The policy's calls then take a few percent longer.
    pub profile: bool,
    /// Logs of earlier ticks are not kept for review, which leaves the room to later ones.
    pub keep_logs_from: u64,
}

impl PracticeRequest {
    /// The active policy against `opponent`, with the defaults for everything else.
    pub fn new(opponent: usize, ticks: u64) -> Self {
        Self {
            opponent,
            ticks,
            seed: None,
            allies: None,
            policy: PracticePolicy::Active,
            options: None,
            profile: false,
            keep_logs_from: 0,
        }
    }

    pub(crate) fn allowed_ticks(manifest: &Manifest) -> Result<RangeInclusive<u64>, Error> {
        let limits = manifest
            .control
            .practice
            .ok_or_else(|| Method::Practice.not_offered())?;
        Ok(1..=limits.max_ticks.into())
    }

    pub(crate) fn check(&self, manifest: &Manifest) -> Result<(), Error> {
        check_range("ticks", self.ticks, Self::allowed_ticks(manifest)?)?;
        let levels = 0..=manifest.opponents.len() - 1;
        check_range("opponent", self.opponent, levels.clone())?;
        check_range("allies", self.allies.unwrap_or(self.opponent), levels)?;
        Ok(())
    }

    /// For [`PracticePolicy::Active`] where there is none. `root` is what the error calls the request.
    pub(crate) fn no_policy(root: &'static str) -> Error {
        ArgPath::new(root)
            .field("artifact")
            .missing("an artifact, since the seat has no usable policy")
    }
}

/// How a practice run ended.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct PracticeResult {
    /// Whether the game was played.
    #[serde(flatten)]
    pub end: PracticeEnd,
    /// With the same request, this seed gives the same game.
    pub seed: u64,
    /// What `review` calls the game. The game's own runs have none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<String>,
    /// How the policy did.
    pub policy: PolicyStats,
    /// Where its time went, if that was asked for and it loaded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profile: Option<Profile>,
    /// How long the run took.
    pub wall_ms: f64,
}

/// Whether a practice game was played.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum PracticeEnd {
    /// To its end, or for all its ticks.
    Played(PracticePlayed),
    /// It could not be.
    Failed(PracticeFailure),
}

/// A practice game that was played.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct PracticePlayed {
    pub(crate) ok: True,
    /// How the policy's team stands.
    pub outcome: Outcome,
    /// The game's last tick.
    pub ticks: u64,
    /// A value of `manifest.report`.
    #[cfg_attr(test, ts(type = "ReportOf<M>"))]
    pub report: Tape,
}

words! {
    /// Whose fault it is that a practice game could not be played.
    pub enum PracticeFault {
        /// The policy did not load.
        Policy = "policy",
        /// The game's output failed the guard.
        Guard = "guard",
    }
}

/// A practice game that could not be played.
#[derive(Clone, Copy, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct PracticeFailure {
    pub(crate) ok: False,
    /// Whose fault that is.
    pub code: PracticeFault,
}
