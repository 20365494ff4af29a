//! Adds up the games of a series, in their order. Its size does not depend on how many there are.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;

use super::places::{Places, outcomes_by_entrant};
use super::played::{PlayedOut, SideEnd};
use super::result::{
    Comparison, EntrantStanding, HeadToHead, MetricSummary, ScenarioResult, SeriesEnd,
    SeriesGameRecord, SeriesResult, SideRecord, SideResult,
};
use super::schedule::Fixture;
use crate::control::calls::{PolicyTotals, WinCounts};
use crate::data::Value;
use crate::model::{Error, ErrorCode};
use crate::statistics::{Margin, Scores, Verdict, elo_ratings};

/// For whole matches, and for each entrant.
const MAX_METRICS: usize = 4096;

/// What a result calls things.
pub(crate) struct Names {
    pub entrants: Vec<String>,
    /// Each with the names of its teams.
    pub sides: Vec<(String, Vec<String>)>,
    /// It is empty if the request has none.
    pub scenarios: Vec<String>,
}

impl Names {
    pub fn record(&self, fixture: &Fixture, played: &PlayedOut) -> SeriesGameRecord {
        let side = |(position, end): (usize, &SideEnd)| SideRecord {
            side: self.sides[position].0.clone(),
            entrant: self.entrants[fixture.lineup[position]].clone(),
            outcome: end.outcome,
            rank: end.rank,
            failure: end.failure.as_ref().map(|error| error.code),
        };
        SeriesGameRecord {
            number: fixture.number,
            seed: fixture.seed,
            scenario: self.scenarios.get(fixture.scenario).cloned(),
            ticks: played.ticks,
            finished: played.finished,
            sides: played.sides.iter().enumerate().map(side).collect(),
            metrics: played.metrics.clone(),
        }
    }
}

#[derive(Clone, Default)]
struct Metrics(IndexMap<String, MetricSummary>);

impl Metrics {
    /// `numbers` is an object of them, if the game gave one.
    fn add(&mut self, numbers: Option<Value<'_>>) -> Result<(), Error> {
        let members = numbers.and_then(Value::as_object).into_iter();
        for (name, number) in members.flat_map(|members| members.iter()) {
            let number = number.as_f64().expect("the metrics have been checked");
            if let Some(summary) = self.0.get_mut(name.as_str()) {
                summary.count += 1;
                // Dividing first keeps the largest numbers finite.
                summary.mean += number / summary.count as f64 - summary.mean / summary.count as f64;
                summary.min = summary.min.min(number);
                summary.max = summary.max.max(number);
            } else if self.0.len() < MAX_METRICS {
                let first = MetricSummary {
                    count: 1,
                    mean: number,
                    min: number,
                    max: number,
                };
                self.0.insert(name.as_str().into(), first);
            } else {
                return Err(ErrorCode::GameFailed.because(format_args!(
                    "the game's metrics have more than {MAX_METRICS} names"
                )));
            }
        }
        Ok(())
    }
}

#[derive(Clone, Default)]
struct EntrantTally {
    counts: WinCounts,
    by_scenario: BTreeMap<usize, WinCounts>,
    totals: PolicyTotals,
    metrics: Metrics,
}

/// One entrant's results against another.
#[derive(Clone, Default)]
struct Meetings {
    counts: WinCounts,
    /// One for each set. The games of a set share their seed, so they are not independent.
    scores: Scores,
}

pub(crate) struct Tally {
    names: Names,
    comparison: Option<Margin>,
    games: u64,
    unfinished: u64,
    entrants: Vec<EntrantTally>,
    /// By entrant, and then by opponent.
    meetings: Vec<Vec<Meetings>>,
    sides: Vec<WinCounts>,
    metrics: Metrics,
}

impl Tally {
    pub fn new(names: Names, comparison: Option<Margin>) -> Self {
        let count = names.entrants.len();
        Self {
            comparison,
            games: 0,
            unfinished: 0,
            entrants: vec![EntrantTally::default(); count],
            meetings: vec![vec![Meetings::default(); count]; count],
            sides: vec![WinCounts::default(); names.sides.len()],
            metrics: Metrics::default(),
            names,
        }
    }

    pub fn names(&self) -> &Names {
        &self.names
    }

    pub fn games(&self) -> u64 {
        self.games
    }

    /// Adds the games of one seed.
    pub fn add_set(&mut self, set: &[(Fixture, PlayedOut)]) -> Result<(), Error> {
        let mut in_set = BTreeMap::<(usize, usize), WinCounts>::new();
        for entrants in self.meetings_in(set) {
            for (own, own_places) in &entrants {
                for (other, other_places) in entrants.iter().filter(|(other, _)| *other != own) {
                    let outcome = own_places.against(other_places);
                    in_set.entry((*own, *other)).or_default().add(outcome);
                    self.meetings[*own][*other].counts.add(outcome);
                }
            }
        }
        for ((own, other), counts) in in_set {
            self.meetings[own][other].scores.add(counts.score);
        }
        set.iter()
            .try_for_each(|(fixture, played)| self.add_game(fixture, played))
    }

    /// For each time that entrants were measured against each other, their places.
    fn meetings_in(&self, set: &[(Fixture, PlayedOut)]) -> Vec<BTreeMap<usize, Places>> {
        // With one side they never meet, so their outcomes on the same seed are compared.
        if self.sides.len() == 1 {
            let places = |(fixture, played): &(Fixture, PlayedOut)| {
                (fixture.lineup[0], Places::alone(&played.sides[0]))
            };
            return vec![set.iter().map(places).collect()];
        }
        let places = |(fixture, played): &(Fixture, PlayedOut)| {
            Places::by_entrant(&fixture.lineup, &played.sides)
        };
        set.iter().map(places).collect()
    }

    fn add_game(&mut self, fixture: &Fixture, played: &PlayedOut) -> Result<(), Error> {
        self.games += 1;
        self.unfinished += u64::from(!played.finished);
        for (entrant, outcome) in outcomes_by_entrant(&fixture.lineup, &played.sides) {
            let tally = &mut self.entrants[entrant];
            tally.counts.add(outcome);
            let in_scenario = tally.by_scenario.entry(fixture.scenario).or_default();
            in_scenario.add(outcome);
        }
        let mut failed = BTreeSet::new();
        let metrics = played.metrics.root();
        self.metrics.add(metrics.get("match"))?;
        for (position, side) in played.sides.iter().enumerate() {
            self.sides[position].add(side.outcome);
            let tally = &mut self.entrants[fixture.lineup[position]];
            let stats = side.policies.iter().map(|(_, stats)| stats);
            // An entrant with several sides fails once in a game.
            let failure = side
                .failure
                .as_ref()
                .filter(|_| failed.insert(fixture.lineup[position]));
            tally.totals.add_game(fixture.number, stats, failure);
            for team in &self.names.sides[position].1 {
                let of_team = metrics.get("sides").and_then(|sides| sides.get(team));
                tally.metrics.add(of_team)?;
            }
        }
        Ok(())
    }

    fn head_to_head(&self, own: usize, other: usize) -> HeadToHead {
        let Meetings { counts, scores } = &self.meetings[own][other];
        HeadToHead {
            entrant: self.names.entrants[own].clone(),
            opponent: self.names.entrants[other].clone(),
            counts: *counts,
            interval: match self.comparison {
                Some(_) => scores.sequential_interval(),
                None => scores.interval(),
            },
        }
    }

    fn comparison(&self) -> Option<Comparison> {
        let margin = self.comparison?;
        let results = self.head_to_head(1, 0);
        let verdict = match results.interval.verdict(margin) {
            // Games that were cut short are drawn however unequal the entrants are.
            Verdict::Equal if 2 * self.unfinished > self.games => Verdict::Unclear,
            verdict => verdict,
        };
        Some(Comparison { verdict, results })
    }

    /// Whether it is a comparison whose answer more games would not change.
    pub fn is_decided(&self) -> bool {
        self.comparison.is_some_and(|margin| {
            self.head_to_head(1, 0).interval.verdict(margin) != Verdict::Unclear
        })
    }

    /// For each entrant, what it has taken from each other one.
    pub fn points(&self) -> Vec<Vec<f64>> {
        let row = |row: &Vec<Meetings>| row.iter().map(|each| each.counts.points()).collect();
        self.meetings.iter().map(row).collect()
    }

    /// With the caller's own figures left at zero.
    pub fn result(&self, status: SeriesEnd) -> SeriesResult {
        let ratings = elo_ratings(&self.points()).into_iter();
        let ratings: Vec<f64> = ratings.map(|elo| (elo * 10.0).round() / 10.0).collect();
        let mut order: Vec<usize> = (0..self.entrants.len()).collect();
        order.sort_by(|a, b| {
            let score = |entrant: &usize| self.entrants[*entrant].counts.score;
            let by_rating = ratings[*b].total_cmp(&ratings[*a]);
            by_rating.then(score(b).total_cmp(&score(a)))
        });
        let standing = |&entrant: &usize| EntrantStanding {
            name: self.names.entrants[entrant].clone(),
            rating: ratings[entrant],
            counts: self.entrants[entrant].counts,
            totals: self.entrants[entrant].totals.clone(),
            metrics: self.entrants[entrant].metrics.0.clone(),
        };
        let mut head_to_head = Vec::new();
        for (position, own) in order.iter().enumerate() {
            let rows = order[position + 1..].iter();
            let rows = rows.map(|other| self.head_to_head(*own, *other));
            head_to_head.extend(rows.filter(|row| row.counts.games > 0));
        }
        let side = |((side, _), counts): (&(String, _), &WinCounts)| SideResult {
            side: side.clone(),
            counts: *counts,
        };
        SeriesResult {
            status,
            seed: 0,
            games: self.games,
            unfinished: self.unfinished,
            replayed: 0,
            standings: order.iter().map(standing).collect(),
            head_to_head,
            comparison: self.comparison(),
            sides: self.names.sides.iter().zip(&self.sides).map(side).collect(),
            scenarios: self.scenario_results(&order),
            metrics: self.metrics.0.clone(),
            wall_ms: 0.0,
        }
    }

    fn scenario_results(&self, order: &[usize]) -> Vec<ScenarioResult> {
        let mut results = Vec::new();
        for (position, scenario) in self.names.scenarios.iter().enumerate() {
            for &entrant in order {
                let counts = self.entrants[entrant].by_scenario.get(&position);
                results.extend(counts.map(|counts| ScenarioResult {
                    scenario: scenario.clone(),
                    entrant: self.names.entrants[entrant].clone(),
                    counts: *counts,
                }));
            }
        }
        results
    }
}
