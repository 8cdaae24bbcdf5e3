//! Scores for classes: those of the labels, and those of the probabilities.

use serde::{Deserialize, Serialize};

use super::{Confusion, Histogram, Outcomes, Ranking, mean_defined, weighted_mean};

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
    pub fn new(outcomes: &Outcomes, classes: usize) -> Self {
        let by_rows = || {
            let (weights, all) = (outcomes.weights_as_rows(), &outcomes.probabilities);
            let truths = || outcomes.actual.iter().enumerate().map(|(row, &class)| all.get(row, class as usize));
            let log_loss = |truth: f64| 0.0 - libm::log(truth.max(LEAST_PROBABILITY));
            let brier = |(row, truth): (&[(u32, f64)], f64)| {
                row.iter().map(|(_, p)| p * p).sum::<f64>() - truth * truth + (1.0 - truth) * (1.0 - truth)
            };
            let brier = weighted_mean(all.rows().zip(truths()).map(brier), &weights);
            (Confusion::new(outcomes, classes), weighted_mean(truths().map(log_loss), &weights), brier)
        };
        let measure = |ranking: Ranking| {
            ((ranking.roc_auc(), ranking.average_precision()), (classes == 2).then(|| Histogram::new(&ranking)))
        };
        let by_classes =
            || -> ((_, _), Vec<_>) { Ranking::map_classes(outcomes, classes, measure).into_iter().unzip() };
        let ((confusion, log_loss, brier), ((roc_aucs, average_precisions), histograms)) =
            rayon::join(by_rows, by_classes);
        let histograms = histograms.into_iter().flatten().collect();
        Self { confusion, log_loss, brier, roc_aucs, average_precisions, histograms }
    }

    /// The log loss of always giving each class its share of the scored rows. Like the model, the guess gives nothing to
    /// the classes after the first `known`, which training never saw.
    pub fn baseline_log_loss(&self, known: usize) -> f64 {
        let shares = self.confusion.shares().into_iter().enumerate().filter(|&(_, share)| share > 0.0);
        shares.fold(0.0, |sum, (class, share)| {
            sum - share * libm::log(if class < known { share } else { LEAST_PROBABILITY })
        })
    }

    /// The Brier score of always giving each class its share of the scored rows.
    pub fn baseline_brier(&self) -> f64 {
        self.confusion.shares().into_iter().map(|share| share * (1.0 - share)).sum()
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
            && self.confusion.rows() > 0
            && self.confusion.design_effect.is_none_or(|effect| (1.0..1e10).contains(&effect))
            && cells.is_sorted_by_key(|cell| cell.0)
            && cells
                .iter()
                .all(|&(actual, predicted, rows)| actual.max(predicted) < classes && rows > 0.0 && rows < 1e10)
            && self.histograms.len() == if classes == 2 { 2 } else { 0 }
            && self.histograms.iter().flat_map(|all| &all.0).all(|step| step.1 >= 0.0 && step.2 >= 0.0)
            && self.histograms.iter().all(|histogram| rows_in(histogram) == self.confusion.rows())
    }
}

fn one_or_mean(figures: &[Option<f64>], class: Option<usize>) -> Option<f64> {
    class.map_or_else(|| mean_defined(figures.iter().copied()), |class| figures[class])
}
