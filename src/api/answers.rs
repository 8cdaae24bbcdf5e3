//! What a model gives back.

use crate::metrics;
use crate::model::Evaluation;

/// A model's answers for some rows, in their order.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Predictions {
    /// Each row's number; empty for classes.
    pub numbers: Vec<f64>,
    /// Each row's class; empty for numbers.
    pub labels: Vec<String>,
    /// For each row, the probability of each of the model's classes; empty for numbers.
    pub probabilities: Vec<Vec<f64>>,
    /// If an interval was asked for, each number's lower and upper end.
    pub intervals: Vec<[f64; 2]>,
    /// If an interval was asked for, each row's set of classes.
    pub sets: Vec<Vec<String>>,
    /// If quantiles were asked for, each row's.
    pub quantiles: Vec<Vec<f64>>,
    /// What a user should know about how the rows were read, such as levels that training never saw.
    pub notes: Vec<String>,
}

/// Why a row got its answer. The base and the values add up to it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Explanation {
    /// The number, or the probability of the row's predicted class.
    pub answer: f64,
    /// What that would be if nothing were known of the row.
    pub base: f64,
    /// The SHAP value of each of the model's columns.
    pub values: Vec<f64>,
}

/// How well some rows were predicted.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Scores {
    /// How many rows were scored.
    pub rows: u64,
    /// The RMSE, or the root of the Brier score.
    pub loss: f64,
    /// The same for always guessing the mean, or the base rates.
    pub baseline_loss: f64,
    /// For classes, the share of rows with the right label.
    pub accuracy: Option<f64>,
    /// For classes, the area under the ROC curve: of the rarer of two, else the mean over all.
    pub roc_auc: Option<f64>,
    /// For numbers, the mean absolute error.
    pub mae: Option<f64>,
}

impl Scores {
    pub(super) fn of(Evaluation { scores, positive, .. }: &Evaluation) -> Self {
        let (baseline_loss, accuracy, roc_auc, mae) = match scores {
            metrics::Scores::Classification(own) => {
                (own.baseline_brier().sqrt(), Some(own.confusion.accuracy()), own.roc_auc(*positive), None)
            }
            metrics::Scores::Regression(own) => (own.baseline_rmse, None, None, Some(own.mae)),
        };
        Self { rows: scores.rows(), loss: scores.loss(), baseline_loss, accuracy, roc_auc, mae }
    }
}
