//! Scores for a numeric target.

use serde::{Deserialize, Serialize};

use super::{Outcomes, weighted_mean};

/// How close predicted numbers came.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NumberScores {
    /// How many rows were scored.
    pub rows: u64,
    /// The root of the mean squared error.
    pub rmse: f64,
    /// The mean absolute error.
    pub mae: f64,
    /// The share of the variance explained. Undefined when the target is constant.
    pub r2: Option<f64>,
    /// The RMSE of always guessing these rows' mean.
    pub baseline_rmse: f64,
}

impl NumberScores {
    /// Scores at least one row.
    pub fn new(outcomes: &Outcomes) -> Self {
        let (predicted, actual, weights) = (&outcomes.points, &outcomes.actual, &outcomes.weights_as_rows());
        let errors = || predicted.iter().zip(actual).map(|(predicted, actual)| predicted - actual);
        // Measuring from the first value leaves a constant target with exactly no variance.
        let rises = || actual.iter().map(|value| value - actual[0]);
        let mean_rise = weighted_mean(rises(), weights);
        let (rmse, baseline_rmse) =
            (root_mean_square(errors(), weights), root_mean_square(rises().map(|rise| rise - mean_rise), weights));
        Self {
            rows: actual.len() as u64,
            rmse,
            mae: weighted_mean(errors().map(f64::abs), weights),
            r2: Some(1.0 - (rmse / baseline_rmse) * (rmse / baseline_rmse)).filter(|r2| r2.is_finite()),
            baseline_rmse,
        }
    }
}

/// Scaling by the largest value keeps the squares from overflowing or vanishing.
fn root_mean_square(values: impl Iterator<Item = f64> + Clone, weights: &[f64]) -> f64 {
    let largest = values.clone().fold(f64::MIN_POSITIVE, |largest, value| value.abs().max(largest));
    largest * weighted_mean(values.map(|value| (value / largest) * (value / largest)), weights).sqrt()
}
