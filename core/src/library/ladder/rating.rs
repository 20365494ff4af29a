//! Weng and Lin's ratings, with the Bradley-Terry model and every pair of a match compared.

use skillratings::MultiTeamOutcome;
use skillratings::weng_lin::{WengLinConfig, WengLinRating, weng_lin_multi_team};

use crate::library::ladder_records::RatingRecord;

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
pub(super) fn rate(entries: &[(Rating, usize)]) -> Vec<Rating> {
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
