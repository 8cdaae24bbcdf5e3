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
    /// The positions of the columns that speak for the answer, the strongest first.
    pub reasons: Vec<usize>,
}

/// How one column of new rows differs from training's.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Drift {
    /// The column.
    pub name: String,
    /// The change in the share of rows that have some level, lie above some value, or are missing; from 0 to 1.
    pub shift: f64,
    /// Whether that is beyond chance, and large enough to matter.
    pub drifted: bool,
}

/// How well some rows were predicted.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Scores {
    /// How many rows were scored.
    pub rows: u64,
    /// How many rows of the table were found to be training rows, and so judged out of bag.
    pub training_rows: usize,
    /// The RMSE, or the root of the Brier score.
    pub loss: f64,
    /// The same for always guessing the mean, or the base rates.
    pub baseline_loss: f64,
    /// For classes, the share of rows with the right label.
    pub accuracy: Option<f64>,
    /// For classes, the area under the ROC curve: of the positive one of two, else the mean over all.
    pub roc_auc: Option<f64>,
    /// For numbers, the mean absolute error.
    pub mae: Option<f64>,
    /// For a model that was given a cost, what its mistakes cost per row, in false alarms.
    pub mean_cost: Option<f64>,
}

impl Scores {
    pub(super) fn of(evaluation @ Evaluation { scores, positive, .. }: &Evaluation) -> Self {
        let mean_cost = evaluation.mean_costs().map(|[cost, _]| cost);
        let (baseline_loss, accuracy, roc_auc, mae) = match scores {
            metrics::Scores::Classification(own) => {
                (own.baseline_brier().sqrt(), Some(own.confusion.accuracy()), own.roc_auc(*positive), None)
            }
            metrics::Scores::Regression(own) => (own.baseline_rmse, None, None, Some(own.mae)),
        };
        Self {
            rows: scores.rows(),
            training_rows: 0,
            loss: scores.loss(),
            baseline_loss,
            accuracy,
            roc_auc,
            mae,
            mean_cost,
        }
    }
}
