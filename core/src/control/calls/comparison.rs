//! Many practice games in one call, which tell whether a policy is better than another.

use std::ops::RangeInclusive;

use serde::Serialize;

use super::method::Method;
use super::practice::{PracticePolicy, PracticeRequest, PracticeSeed};
use super::totals::{PolicyTotals, WinCounts};
use crate::data::Tape;
use crate::manifest::Manifest;
use crate::model::{Error, True, check_range};
use crate::statistics::{Interval, Verdict};

/// What a policy is compared with. It plays the same role on the other sides.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Baseline {
    /// The built-in bot, at a position in `manifest.opponents`.
    Bot(usize),
    /// One of the role's last ten versions.
    Version(u32),
    /// The pool's entry with this id.
    Pool(String),
}

/// What to compare.
#[derive(Clone)]
#[non_exhaustive]
pub struct ComparisonRequest {
    /// Who plays.
    pub policy: PracticePolicy,
    /// Against whom.
    pub baseline: Baseline,
    /// The most games, from 2 up to `control.practice.maxGames`. They are played in pairs.
    pub games: u64,
    /// The most ticks of each, up to `control.practice.maxTicks`. That is also the default.
    pub ticks: Option<u64>,
    /// It decides the seeds of all games. Without one, it is random.
    pub seed: Option<PracticeSeed>,
    /// The level of the bots in all other roles. The default is the baseline's, or else the second strongest.
    pub allies: Option<usize>,
    /// Laid over the host's defaults. The default is the live match's options.
    pub options: Option<Tape>,
}

impl ComparisonRequest {
    /// The active policy against `baseline`, with the defaults for everything else.
    pub fn new(baseline: Baseline, games: u64) -> Self {
        Self {
            policy: PracticePolicy::Active,
            baseline,
            games,
            ticks: None,
            seed: None,
            allies: None,
            options: None,
        }
    }

    pub(crate) fn allowed_games(manifest: &Manifest) -> Result<RangeInclusive<u64>, Error> {
        let limits = manifest.control.practice;
        let limits = limits.ok_or_else(|| Method::Practice.not_offered())?;
        Ok(2..=limits.max_games.into())
    }

    /// Gives the most ticks of each game.
    pub(crate) fn check(&self, manifest: &Manifest) -> Result<u64, Error> {
        check_range("games", self.games, Self::allowed_games(manifest)?)?;
        let levels = 0..=manifest.opponents.len() - 1;
        if let Baseline::Bot(level) = self.baseline {
            check_range("opponent", level, levels.clone())?;
        }
        check_range("allies", self.allies.unwrap_or(0), levels)?;
        let allowed = PracticeRequest::allowed_ticks(manifest)?;
        check_range("ticks", self.ticks.unwrap_or(*allowed.end()), allowed)
    }
}

/// How a policy compares with its baseline. It has nothing of the baseline's code, logs or errors.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct ComparisonResult {
    pub(crate) ok: True,
    /// At most 5% of comparisons of equal policies say `better` or `worse`.
    pub verdict: Verdict,
    /// The policy's results.
    #[serde(flatten)]
    pub counts: WinCounts,
    /// For the score.
    pub interval: Interval,
    /// How many games were stopped at `ticks`, and so drawn.
    pub unfinished: u64,
    /// It was stopped by the limit on its wall time.
    pub out_of_time: bool,
    /// With the same request, this seed gives the same games.
    pub seed: u64,
    /// How the policy ran.
    pub policy: PolicyTotals,
    /// What `review` calls the first game that the policy lost.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<String>,
    /// How long it took.
    pub wall_ms: f64,
}
