//! Scores predictions against the truth. Rows count by their own weights, scaled to add up to the number of rows.
//!
//! Scores are summaries of bounded size, so a model can keep them. A figure that is undefined is `None`, never 0.

mod classes;
mod confusion;
mod histogram;
mod kaplan_meier;
mod numbers;
mod outcomes;
mod ranking;
mod row_loss;
mod survival;

use serde::{Deserialize, Serialize};

use crate::dataset::{Detail, Output, Schema};
pub use classes::ClassScores;
pub use confusion::{Confusion, PerClass};
pub use histogram::Histogram;
pub use kaplan_meier::{FollowUp, KaplanMeier};
pub use numbers::NumberScores;
pub use outcomes::Outcomes;
pub use ranking::{Ranking, RankingPoint};
pub use row_loss::RowLoss;
pub use survival::SurvivalScores;
#[cfg(feature = "python")]
pub use survival::concordance;

/// How well a set of rows was predicted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scores {
    /// For classes.
    Classification(ClassScores),
    /// For numbers.
    Regression(NumberScores),
    /// For times until an event.
    Survival(SurvivalScores),
    /// For each of several targets.
    Several(Vec<Scores>),
}

impl Scores {
    /// Scores at least one row. `truth` may have more classes than were predicted: labels that are new to the model.
    pub fn new(outcomes: &Outcomes, truth: Output) -> Self {
        match (&outcomes.detail, truth) {
            (Detail::Survival { grid, .. }, _) => Self::Survival(SurvivalScores::new(outcomes, grid)),
            (Detail::Several(_), _) => {
                Self::Several(outcomes.of_targets().map(|(own, truth)| Self::new(&own, truth)).collect())
            }
            (Detail::Single | Detail::Absent, Output::Classes(classes)) => {
                Self::Classification(ClassScores::new(outcomes, classes))
            }
            (Detail::Single | Detail::Absent, _) => Self::Regression(NumberScores::new(outcomes)),
        }
    }

    /// The RMSE, the share of wrong labels, or that of pairs in the wrong order. It needs no probabilities, and so
    /// several targets have none.
    pub fn error_of_points(outcomes: &Outcomes, truth: Output) -> Option<f64> {
        match truth {
            _ if outcomes.points.is_empty() => None,
            Output::Number => Some(NumberScores::new(outcomes).rmse),
            Output::Classes(classes) => Some(Confusion::new(outcomes, classes).error()),
            Output::Hazards(_) => Some(1.0 - survival::concordance(&outcomes.follow_ups(), &outcomes.points)?),
            Output::Several { .. } => None,
        }
    }

    /// Whether scores from a file could be those of a model with this schema.
    pub(crate) fn fit(&self, schema: &Schema) -> bool {
        let (Self::Several(all), targets) = (self, schema.several()) else { return self.fit_output(schema.output()) };
        !all.is_empty()
            && all.len() == targets.len()
            && all.iter().zip(targets).all(|(own, target)| own.fit_output(target.output()))
    }

    fn fit_output(&self, output: Output) -> bool {
        match (self, output) {
            (Self::Classification(scores), Output::Classes(classes)) => scores.is_consistent(classes),
            (Self::Regression(_), Output::Number) | (Self::Survival(_), Output::Hazards(_)) => true,
            _ => false,
        }
    }

    /// How many rows were scored.
    pub fn rows(&self) -> u64 {
        match self {
            Self::Classification(scores) => scores.confusion.rows(),
            Self::Regression(scores) => scores.rows,
            Self::Survival(scores) => scores.rows,
            Self::Several(all) => all[0].rows(),
        }
    }

    /// The one figure by which forests are compared: the RMSE, or the root of the Brier score or of its integral. For
    /// several targets it is the root mean square of their losses, each as a share of guessing's.
    pub fn loss(&self) -> f64 {
        match self {
            Self::Classification(scores) => scores.brier.sqrt(),
            Self::Regression(scores) => scores.rmse,
            Self::Survival(scores) => scores.integrated_brier.sqrt(),
            // A constant target has nothing to explain. If all are constant, the NaN becomes 0.
            Self::Several(all) => mean(all.iter().filter_map(Self::unexplained)).max(0.0).sqrt(),
        }
    }

    /// The same for giving every row the same, best answer.
    pub fn baseline_loss(&self) -> f64 {
        match self {
            Self::Classification(scores) => scores.baseline_brier().sqrt(),
            Self::Regression(scores) => scores.baseline_rmse,
            Self::Survival(scores) => scores.baseline_integrated_brier.sqrt(),
            Self::Several(_) => 1.0,
        }
    }

    /// The share of guessing's squared error that is left, unless guessing is perfect.
    pub fn unexplained(&self) -> Option<f64> {
        Some(self.loss() / self.baseline_loss()).map(|share| share * share).filter(|share| share.is_finite())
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
