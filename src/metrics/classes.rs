//! Scores for classes: those of the labels, and those of the probabilities.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Confusion, Histogram, Ranking, mean, mean_defined};
use crate::forest::Predictions;

/// A forest can give the true class no votes at all, and the log loss would be infinite.
const LEAST_PROBABILITY: f64 = 1e-15;

/// How well classes were predicted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClassScores {
    /// The labels against the truth.
    pub confusion: Confusion,
    /// The mean of −ln(probability of the true class).
    pub log_loss: f64,
    /// The squared error of the probabilities, summed over the classes and averaged over the rows.
    pub brier: f64,
    /// For each class against the rest, the area under the ROC curve.
    pub roc_aucs: Vec<Option<f64>>,
    /// For each class against the rest, the average precision.
    pub average_precisions: Vec<Option<f64>>,
    /// With two classes, the probabilities of each; otherwise none.
    pub histograms: Vec<Histogram>,
}

impl ClassScores {
    /// Scores at least one row. `classes` may exceed those predicted, when the truth holds labels new to the model.
    pub fn new(probabilities: &Predictions, labels: &[f64], actual: &[f64], classes: usize) -> Self {
        let rows = || probabilities.rows().zip(actual).map(|(row, &actual)| (row, actual as usize));
        let rank = |class| {
            let ranking = Ranking::new(probabilities, actual, class);
            ((ranking.roc_auc(), ranking.average_precision()), (classes == 2).then(|| Histogram::new(&ranking)))
        };
        let by_rows = || {
            let pairs = actual.iter().zip(labels).map(|(&actual, &label)| (actual as usize, label as usize));
            let log_loss = |(row, actual)| 0.0 - libm::log(probability_of(row, actual).max(LEAST_PROBABILITY));
            (
                Confusion::new(classes, pairs),
                mean(rows().map(log_loss)),
                mean(rows().map(|(row, actual)| brier(row, actual))),
            )
        };
        let by_classes = || -> ((Vec<_>, Vec<_>), Vec<_>) { (0..classes).into_par_iter().map(rank).unzip() };
        let ((confusion, log_loss, brier), ((roc_aucs, average_precisions), histograms)) =
            rayon::join(by_rows, by_classes);
        let histograms = histograms.into_iter().flatten().collect();
        Self { confusion, log_loss, brier, roc_aucs, average_precisions, histograms }
    }

    /// The area under the ROC curve of the `positive` class, or without one the mean over the classes.
    pub fn roc_auc(&self, positive: Option<usize>) -> Option<f64> {
        one_or_mean(&self.roc_aucs, positive)
    }

    /// The average precision of the `positive` class, or without one the mean over the classes.
    pub fn average_precision(&self, positive: Option<usize>) -> Option<f64> {
        one_or_mean(&self.average_precisions, positive)
    }

    /// Whether the parts fit `classes` and each other, as they might not in a file that was edited.
    pub fn is_consistent(&self, classes: usize) -> bool {
        let Confusion { cells, .. } = &self.confusion;
        let rows_in = |histogram: &Histogram| histogram.confusion_at(0, 0.0).rows();
        [self.confusion.classes, self.roc_aucs.len(), self.average_precisions.len()] == [classes; 3]
            && !cells.is_empty()
            && cells
                .iter()
                .all(|&(actual, predicted, rows)| actual.max(predicted) < classes && (1..1 << 32).contains(&rows))
            && self.histograms.len() == if classes == 2 { 2 } else { 0 }
            && self.histograms.iter().all(|histogram| rows_in(histogram) == self.confusion.rows())
    }
}

/// The squared error of one row's probabilities, summed over the classes.
pub fn brier(probabilities: &[f64], actual: usize) -> f64 {
    let truth = probability_of(probabilities, actual);
    probabilities.iter().map(|p| p * p).sum::<f64>() - truth * truth + (1.0 - truth) * (1.0 - truth)
}

/// A class that the model does not know has none.
fn probability_of(probabilities: &[f64], class: usize) -> f64 {
    probabilities.get(class).copied().unwrap_or(0.0)
}

fn one_or_mean(figures: &[Option<f64>], class: Option<usize>) -> Option<f64> {
    class.map_or_else(|| mean_defined(figures.iter().copied()), |class| figures[class])
}
