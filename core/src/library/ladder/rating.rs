//! Weng and Lin's ratings, with the Bradley-Terry model and every pair of a match compared.

use skillratings::MultiTeamOutcome;
use skillratings::weng_lin::{WengLinConfig, WengLinRating, weng_lin_multi_team};

use crate::library::ladder_records::RatingRecord;

const MAX_GROUP: usize = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Rating(WengLinRating);

impl Rating {
    pub fn new(skill: f64, uncertainty: f64) -> Self {
        Self(WengLinRating {
            rating: skill,
            uncertainty,
        })
    }

    pub fn of(record: Option<&RatingRecord>) -> Self {
        record.map_or_else(Self::default, |record| {
            Self::new(record.skill, record.uncertainty)
        })
    }

    pub fn skill(self) -> f64 {
        self.0.rating
    }

    pub fn uncertainty(self) -> f64 {
        self.0.uncertainty
    }

    /// What the skill almost surely exceeds. The leaderboard goes by it.
    pub fn assured(self) -> f64 {
        self.skill() - 3.0 * self.uncertainty()
    }
}

/// The ratings after a match, from each entry's rating before it and its rank in it.
fn rate(entries: &[(Rating, usize)]) -> Vec<Rating> {
    let teams: Vec<_> = entries
        .iter()
        .map(|(rating, rank)| {
            (
                std::slice::from_ref(&rating.0),
                MultiTeamOutcome::new(*rank),
            )
        })
        .collect();
    let rated = weng_lin_multi_team(&teams, &WengLinConfig::new());
    rated.into_iter().flatten().map(Rating).collect()
}

/// As [`rate`], in groups of a few. The method takes each pair as separate evidence, so one large match would
/// give ratings that are extreme and look certain.
pub(super) fn rate_in_groups(entries: &[(Rating, usize)]) -> Vec<Rating> {
    let (count, groups) = (entries.len(), entries.len().div_ceil(MAX_GROUP));
    let group = |number: usize| &entries[count * number / groups..count * (number + 1) / groups];
    (0..groups).map(group).flat_map(rate).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(serde::Deserialize)]
    struct Sample {
        /// Each has its entries' positions and ranks.
        matches: Vec<Vec<(usize, usize)>>,
        /// Each entry's skill and uncertainty after all of them.
        ratings: Vec<(f64, f64)>,
    }

    #[test]
    fn one_large_match_leaves_ratings_moderate_and_uncertain() {
        for count in 2..=16 {
            let entries: Vec<_> = (1..=count).map(|rank| (Rating::default(), rank)).collect();
            let rated = rate_in_groups(&entries);
            assert_eq!(rated.len(), count);
            for rating in rated {
                assert!((rating.skill() - 25.0).abs() < 8.0);
                assert!((7.0..8.3).contains(&rating.uncertainty()));
            }
        }
    }

    #[test]
    fn ratings_are_those_of_openskill() {
        let sample = include_str!("../../../../tests/cases/ratings/openskill.json");
        let sample: Sample = serde_json::from_str(sample).unwrap();
        let mut ratings = vec![Rating::default(); sample.ratings.len()];
        for played in &sample.matches {
            let before: Vec<_> = played
                .iter()
                .map(|(entry, rank)| (ratings[*entry], *rank))
                .collect();
            for ((entry, _), after) in played.iter().zip(rate(&before)) {
                ratings[*entry] = after;
            }
        }
        for (found, (skill, uncertainty)) in ratings.iter().zip(sample.ratings) {
            assert!(
                (found.skill() - skill).abs() < 1e-9,
                "{found:?} is not {skill}"
            );
            assert!((found.uncertainty() - uncertainty).abs() < 1e-9);
        }
    }
}
