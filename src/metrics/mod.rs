//! Scores predictions against the truth: slices in, numbers out. Every row counts once, whatever its weight.
//!
//! Scores are summaries of bounded size, so a model can keep them. A figure that is undefined is `None`, never 0.

mod classes;
mod confusion;
mod histogram;
mod numbers;
mod ranking;

use serde::{Deserialize, Serialize};

pub use classes::{ClassScores, brier};
pub use confusion::{Confusion, PerClass};
pub use histogram::{Histogram, Reliability};
pub use numbers::NumberScores;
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

/// The mean of the figures that are defined.
fn mean_defined(values: impl IntoIterator<Item = Option<f64>>) -> Option<f64> {
    Some(mean(values.into_iter().flatten())).filter(|mean| !mean.is_nan())
}

fn ratio(part: u64, whole: u64) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}
