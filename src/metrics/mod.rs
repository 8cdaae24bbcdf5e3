//! Scores predictions against the truth. Rows count by their own weights, scaled to add up to the number of rows.
//!
//! Scores are summaries of bounded size, so a model can keep them. A figure that is undefined is `None`, never 0.

mod classes;
mod confusion;
mod histogram;
mod numbers;
mod outcomes;
mod ranking;

use serde::{Deserialize, Serialize};

use crate::dataset::Output;
pub use classes::ClassScores;
pub use confusion::{Confusion, PerClass};
pub use histogram::Histogram;
pub use numbers::NumberScores;
pub use outcomes::Outcomes;
pub use ranking::{Ranking, RankingPoint};

/// How well a set of rows was predicted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scores {
    /// For classes.
    Classification(ClassScores),
    /// For numbers.
    Regression(NumberScores),
}

impl Scores {
    /// Scores at least one row. `truth` may have more classes than were predicted: labels that are new to the model.
    pub fn new(outcomes: &Outcomes, truth: Output) -> Self {
        match truth {
            Output::Number => Self::Regression(NumberScores::new(outcomes)),
            Output::Classes(classes) => Self::Classification(ClassScores::new(outcomes, classes)),
        }
    }

    /// The RMSE, or the share of wrong labels. It needs no probabilities.
    pub fn error_of_points(outcomes: &Outcomes, truth: Output) -> f64 {
        match truth {
            Output::Number => NumberScores::new(outcomes).rmse,
            Output::Classes(classes) => Confusion::new(outcomes, classes).error(),
        }
    }

    /// Whether scores from a file could be those of a model with this output.
    pub(crate) fn fit(&self, output: Output) -> bool {
        match (self, output) {
            (Self::Classification(scores), Output::Classes(classes)) => scores.is_consistent(classes),
            (Self::Regression(_), Output::Number) => true,
            _ => false,
        }
    }

    /// How many rows were scored.
    pub fn rows(&self) -> u64 {
        match self {
            Self::Classification(scores) => scores.confusion.rows(),
            Self::Regression(scores) => scores.rows,
        }
    }

    /// RMSE, or the root of the Brier score: the one figure by which forests are compared.
    pub fn loss(&self) -> f64 {
        match self {
            Self::Classification(scores) => scores.brier.sqrt(),
            Self::Regression(scores) => scores.rmse,
        }
    }
}

/// The mean; NaN of nothing.
pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (count, sum) = values.into_iter().fold((0u64, 0.0), |(count, sum), value| (count + 1, sum + value));
    sum / count as f64
}

/// The mean of values under weights that add up to their number.
fn weighted_mean(values: impl IntoIterator<Item = f64>, weights: &[f64]) -> f64 {
    mean(values.into_iter().zip(weights).map(|(value, weight)| value * weight))
}

/// Positive weights, scaled to a mean of 1.
pub fn with_mean_one(weights: &[f64]) -> Vec<f64> {
    let heaviest = weights.iter().copied().fold(0.0, f64::max);
    let usual = mean(weights.iter().map(|weight| weight / heaviest));
    weights.iter().map(|weight| (weight / heaviest / usual).max(f64::MIN_POSITIVE)).collect()
}

/// The mean of the figures that are defined.
fn mean_defined(values: impl IntoIterator<Item = Option<f64>>) -> Option<f64> {
    Some(mean(values.into_iter().flatten())).filter(|mean| !mean.is_nan())
}

fn ratio(part: f64, whole: f64) -> Option<f64> {
    (whole > 0.0).then(|| (part / whole).clamp(0.0, 1.0))
}
