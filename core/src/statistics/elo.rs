//! Elo ratings that fit all results at once, so that their order does not matter. This is the Bradley-Terry model.

const MEAN_RATING: f64 = 1500.0;
const MAX_PASSES: usize = 1000;
/// The fit ends once no strength changes by more than this share.
const TOLERANCE: f64 = 1e-9;

/// `points[a][b]` is what `a` has taken from `b`: 1 for each win, and a half for each draw.
pub(crate) fn elo_ratings(points: &[Vec<f64>]) -> Vec<f64> {
    let count = points.len();
    // Everyone gets one more draw, shared among its opponents. Without it, winning every game has no finite rating.
    let extra = 0.5 / count.saturating_sub(1).max(1) as f64;
    let mut strengths = vec![1.0; count];
    for _ in 0..MAX_PASSES {
        let mut largest_change: f64 = 0.0;
        for own in 0..count {
            // This is Newman's iteration, which needs far fewer passes than Zermelo's.
            let (mut gained, mut lost) = (0.0, 0.0);
            for other in (0..count).filter(|other| *other != own) {
                let both = strengths[own] + strengths[other];
                gained += (points[own][other] + extra) * strengths[other] / both;
                lost += (points[other][own] + extra) / both;
            }
            let strength = if count > 1 { gained / lost } else { 1.0 };
            largest_change = largest_change.max((strength / strengths[own] - 1.0).abs());
            strengths[own] = strength;
        }
        if largest_change < TOLERANCE {
            break;
        }
    }
    let ratings: Vec<f64> = strengths
        .iter()
        .map(|strength| 400.0 * libm::log10(*strength))
        .collect();
    let mean = ratings.iter().sum::<f64>() / count as f64;
    ratings
        .iter()
        .map(|rating| MEAN_RATING + rating - mean)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_the_ratings_that_explain_the_results() {
        let truth = [1200.0, 1450.0, 1550.0, 1800.0];
        let expected_points =
            |own: f64, other: f64| 1e6 / (1.0 + 10f64.powf((other - own) / 400.0));
        let points: Vec<Vec<f64>> = truth
            .iter()
            .map(|own| truth.map(|other| expected_points(*own, other)).into())
            .collect();
        for (found, wanted) in elo_ratings(&points).iter().zip(truth) {
            assert!((found - wanted).abs() < 0.01, "{found} is not {wanted}");
        }
    }

    #[test]
    fn winning_every_game_has_a_finite_rating() {
        let ratings = elo_ratings(&[vec![0.0, 10.0], vec![0.0, 0.0]]);
        let gap = 400.0 * (10.5f64 / 0.5).log10();
        assert!((ratings[0] - ratings[1] - gap).abs() < 0.01);
    }
}
