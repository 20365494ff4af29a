//! Figures that are added up over many games.

use serde::Serialize;

use crate::control::policy::PolicyStats;
use crate::model::Outcome;
use crate::sandbox::PolicyError;

/// Outcomes, counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct WinCounts {
    /// All three together.
    pub games: u64,
    /// Games won.
    pub wins: u64,
    /// Games lost.
    pub losses: u64,
    /// Games drawn.
    pub draws: u64,
    /// The mean of 1 for a win and a half for a draw; 0 without games.
    pub score: f64,
}

impl WinCounts {
    pub(crate) fn add(&mut self, outcome: Outcome) {
        match outcome {
            Outcome::Win => self.wins += 1,
            Outcome::Loss => self.losses += 1,
            Outcome::Draw | Outcome::Running => self.draws += 1,
        }
        self.games += 1;
        self.score = self.points() / self.games as f64;
    }

    pub(crate) fn points(&self) -> f64 {
        self.wins as f64 + self.draws as f64 / 2.0
    }
}

/// How an entrant's policies have run.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct PolicyTotals {
    /// How often it lost because a policy did not load, or kept failing.
    pub failures: u64,
    /// Calls that failed, other than by running out of time.
    pub errors: u64,
    /// Calls that ran out of time.
    pub timeouts: u64,
    /// Intents that did not take effect.
    pub rejections: u64,
    /// The first fault of a load or a call. A pool entry's has no message and no stack.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_error: Option<ErrorInGame>,
    /// What its calls took.
    pub cost: PolicyCost,
}

/// A policy's fault, in one of many games.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ErrorInGame {
    /// The game's number, from 0.
    pub game: u64,
    /// The fault.
    #[serde(flatten)]
    pub error: PolicyError,
}

/// What the calls of an entrant's policies took.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct PolicyCost {
    /// How many there were.
    pub calls: u64,
    /// Their mean CPU time.
    pub mean_cpu_ms: f64,
    /// The most CPU time of one.
    pub max_cpu_ms: f64,
    /// The most fuel of one, if there was fuel.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_fuel: Option<u64>,
}

impl PolicyCost {
    fn add(&mut self, stats: &PolicyStats) {
        self.calls += stats.calls;
        let share = stats.calls as f64 / self.calls.max(1) as f64;
        self.mean_cpu_ms += (stats.mean_cpu_ms - self.mean_cpu_ms) * share;
        self.max_cpu_ms = self.max_cpu_ms.max(stats.max_cpu_ms);
        self.max_fuel = self.max_fuel.max(stats.max_fuel);
    }
}

impl PolicyTotals {
    /// Adds the policies of one side of the game numbered `game`.
    pub(crate) fn add_game<'a>(
        &mut self,
        game: u64,
        policies: impl Iterator<Item = &'a PolicyStats>,
        failure: Option<&PolicyError>,
    ) {
        for stats in policies {
            self.errors += stats.errors;
            self.timeouts += stats.timeouts;
            let rejected = stats.intents_rejected.iter();
            self.rejections += rejected.map(|each| each.count).sum::<u64>();
            self.cost.add(stats);
            self.note_error(
                game,
                stats.first_error.as_ref().or(stats.last_error.as_ref()),
            );
        }
        self.failures += u64::from(failure.is_some());
        self.note_error(game, failure);
    }

    fn note_error(&mut self, game: u64, error: Option<&PolicyError>) {
        if self.first_error.is_none() {
            self.first_error = error.cloned().map(|error| ErrorInGame { game, error });
        }
    }
}
