//! One player's scores against another, and what they say about its true mean score.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::model::{bounded, words};

/// The share of the normal distribution within this many standard deviations is 95%.
const Z_95: f64 = 1.959_963_984_540_054;
/// The sequential test rejects a mean once the scores are this much likelier under another. Each of its two
/// sides then errs at most once in so many runs, however often it is asked.
const ODDS_TO_REJECT: f64 = 40.0;
/// The alternatives that the test weighs equally. A small one suits a small lead, and a large one a large lead.
const TILTS: [f64; 7] = [0.05, 0.1, 0.2, 0.35, 0.5, 0.7, 0.95];
const BISECTIONS: usize = 24;

bounded! {
    /// How far from a half the true score may be, for two players to count as equal.
    pub struct Margin(f64) = 0.0..=0.25;
}

impl Default for Margin {
    /// About 35 Elo.
    fn default() -> Self {
        Self(0.05)
    }
}

words! {
    /// How a candidate compares with its baseline.
    pub enum Verdict {
        /// It is stronger.
        Better = "better",
        /// It is weaker.
        Worse = "worse",
        /// Any difference is within the margin.
        Equal = "equal",
        /// The games so far do not tell.
        Unclear = "unclear",
    }
}

/// A range that holds the true score in at least 95% of runs.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Interval {
    /// From 0.
    pub low: f64,
    /// Up to 1.
    pub high: f64,
}

impl Interval {
    /// Widens it to four decimals.
    fn rounded(low: f64, high: f64) -> Self {
        Self {
            low: (low.max(0.0) * 1e4).floor() / 1e4,
            high: (high.min(1.0) * 1e4).ceil() / 1e4,
        }
    }

    pub(crate) fn verdict(self, Margin(margin): Margin) -> Verdict {
        if self.low > 0.5 {
            Verdict::Better
        } else if self.high < 0.5 {
            Verdict::Worse
        } else if self.low >= 0.5 - margin && self.high <= 0.5 + margin {
            Verdict::Equal
        } else {
            Verdict::Unclear
        }
    }
}

/// Independent scores from 0 to 1. They have few different values, so it keeps only a count of each.
#[derive(Clone, Default)]
pub(crate) struct Scores {
    count_by_bits: BTreeMap<u64, u64>,
}

impl Scores {
    pub fn add(&mut self, score: f64) {
        *self.count_by_bits.entry(score.to_bits()).or_default() += 1;
    }

    fn sum_of(&self, term: impl Fn(f64) -> f64) -> f64 {
        let terms = self.count_by_bits.iter();
        terms
            .map(|(bits, count)| term(f64::from_bits(*bits)) * *count as f64)
            .sum()
    }

    /// For a number of scores that was fixed beforehand. It is Agresti and Coull's interval, with the scores' own variance.
    pub fn interval(&self) -> Interval {
        if self.count_by_bits.is_empty() {
            return Interval::rounded(0.0, 1.0);
        }
        // Two made-up wins and two losses keep a few equal scores from looking certain.
        let count = self.sum_of(|_| 1.0) + 4.0;
        let mean = (self.sum_of(|score| score) + 2.0) / count;
        let variance = (self.sum_of(|score| score * score) + 2.0) / count - mean * mean;
        let reach = Z_95 * (variance / (count - 1.0)).sqrt();
        Interval::rounded(mean - reach, mean + reach)
    }

    /// It holds at every moment at once, so a run may stop as soon as it likes what it sees. That makes it wider.
    pub fn sequential_interval(&self) -> Interval {
        let low = self.lowest_mean(|score| score);
        let high = 1.0 - self.lowest_mean(|score| 1.0 - score);
        Interval::rounded(low, high)
    }

    /// The lowest mean of `value` that the sequential test does not reject.
    fn lowest_mean(&self, value: impl Fn(f64) -> f64) -> f64 {
        // If `mean` is the true one, each factor of this likelihood ratio is 1 on average. Ville's inequality then bounds its highest value.
        let odds_against = |mean: f64| {
            let ratio = |tilt: &f64| {
                libm::exp(self.sum_of(|score| libm::log(1.0 + tilt * (value(score) / mean - 1.0))))
            };
            TILTS.iter().map(ratio).sum::<f64>() / TILTS.len() as f64
        };
        let (mut rejected, mut accepted) = (0.0, 1.0);
        for _ in 0..BISECTIONS {
            let middle = f64::midpoint(rejected, accepted);
            if odds_against(middle) >= ODDS_TO_REJECT {
                rejected = middle;
            } else {
                accepted = middle;
            }
        }
        rejected
    }
}

#[cfg(test)]
mod tests {
    use twox_hash::XxHash3_64;

    use super::*;

    const RUNS: u64 = 1000;

    /// Each game of a pair is won or drawn with these chances.
    #[derive(Clone, Copy, Debug)]
    struct Chances([(f64, f64); 2]);

    /// Equal players: with no draws, with many, with a side that usually wins, and with one that nearly always does.
    const EQUAL: [Chances; 4] = [
        Chances([(0.5, 0.0), (0.5, 0.0)]),
        Chances([(0.2, 0.6), (0.2, 0.6)]),
        Chances([(0.8, 0.1), (0.1, 0.1)]),
        Chances([(0.98, 0.0), (0.02, 0.0)]),
    ];
    const UNEQUAL: [Chances; 3] = [
        Chances([(0.6, 0.0), (0.6, 0.0)]),
        Chances([(0.95, 0.0), (0.3, 0.3)]),
        Chances([(0.99, 0.0), (0.97, 0.0)]),
    ];

    impl Chances {
        fn truth(self) -> f64 {
            self.0
                .iter()
                .map(|(win, draw)| win + draw / 2.0)
                .sum::<f64>()
                / 2.0
        }

        fn pair(self, run: u64, pair: u64) -> f64 {
            let game = |side: u64| {
                let hash = XxHash3_64::oneshot_with_seed(run, &(2 * pair + side).to_le_bytes());
                let (roll, (win, draw)) = (hash as f64 / u64::MAX as f64, self.0[side as usize]);
                match roll {
                    _ if roll < win => 1.0,
                    _ if roll < win + draw => 0.5,
                    _ => 0.0,
                }
            };
            (game(0) + game(1)) / 2.0
        }

        fn covers(self, interval: Interval) -> bool {
            (interval.low..=interval.high).contains(&self.truth())
        }

        /// Gives the last interval, and the number of pairs.
        fn compare(self, run: u64, most_pairs: u64) -> (Interval, u64) {
            let mut scores = Scores::default();
            for pairs in 1.. {
                scores.add(self.pair(run, pairs));
                let interval = scores.sequential_interval();
                if interval.verdict(Margin::default()) != Verdict::Unclear || pairs == most_pairs {
                    return (interval, pairs);
                }
            }
            unreachable!()
        }
    }

    #[test]
    fn equal_players_are_told_apart_in_at_most_5_percent_of_comparisons() {
        for chances in EQUAL {
            let is_false_alarm = |run: &u64| {
                let verdict = chances.compare(*run, 100).0.verdict(Margin::default());
                matches!(verdict, Verdict::Better | Verdict::Worse)
            };
            let false_alarms = (0..RUNS).filter(is_false_alarm).count();
            println!("{chances:?}: {false_alarms} false alarms");
            assert!(false_alarms <= 50, "{chances:?}: {false_alarms}");
        }
    }

    #[test]
    fn a_comparison_finds_the_better_player_and_its_last_interval_covers_the_truth() {
        for (chances, most_on_average) in UNEQUAL.into_iter().zip([160, 60, 12]) {
            let runs: Vec<_> = (0..RUNS).map(|run| chances.compare(run, 2000)).collect();
            let count =
                |holds: &dyn Fn(Interval) -> bool| runs.iter().filter(|run| holds(run.0)).count();
            let better = count(&|interval| interval.verdict(Margin::default()) == Verdict::Better);
            let covered = count(&|interval| chances.covers(interval));
            let pairs = runs.iter().map(|run| run.1).sum::<u64>() / RUNS;
            println!("{chances:?}: {better} better, {covered} covered, {pairs} pairs");
            assert!(better >= 990 && covered >= 950 && pairs <= most_on_average);
        }
    }

    #[test]
    fn a_fixed_run_s_interval_covers_the_truth() {
        for chances in EQUAL.into_iter().chain(UNEQUAL) {
            for pairs in [1, 5, 20, 200] {
                let is_covered = |run: &u64| {
                    let mut scores = Scores::default();
                    (0..pairs).for_each(|pair| scores.add(chances.pair(*run, pair)));
                    chances.covers(scores.interval())
                };
                let covered = (0..RUNS).filter(is_covered).count();
                println!("{chances:?}, {pairs} pairs: {covered} covered");
                // Of 1,000 runs at exactly 95%, fewer than 930 are covered once in 400 tries.
                assert!(covered >= 930, "{chances:?}, {pairs} pairs: {covered}");
            }
        }
    }

    #[test]
    fn players_who_always_split_a_pair_are_found_equal() {
        let (interval, pairs) = Chances([(1.0, 0.0), (0.0, 0.0)]).compare(0, 1000);
        assert_eq!(interval.verdict(Margin::default()), Verdict::Equal);
        assert!(pairs < 60, "{pairs}");
    }
}
