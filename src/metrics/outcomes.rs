//! What was predicted for many rows, beside what was true. It is all that scores and intervals are made from.

use crate::dataset::{Dataset, Output};
use crate::forest::Predictions;
use crate::sparse::SparseRows;

/// Predictions and the truth, row for row.
#[derive(Clone, Debug, PartialEq)]
pub struct Outcomes {
    /// What the model gives. The truth may hold further classes.
    pub output: Output,
    /// The predicted number, or the index of the label.
    pub points: Vec<f64>,
    /// The target.
    pub actual: Vec<f64>,
    /// How much the row counts.
    pub weights: Vec<f64>,
    /// For numbers, the trees' spread.
    pub spreads: Vec<f64>,
    /// For classes, their probabilities.
    pub probabilities: SparseRows<f64>,
}

impl Outcomes {
    /// The answers for rows with these targets and weights.
    pub fn new(predictions: Predictions, points: Vec<f64>, truth: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let (mut probabilities, (actual, weights)) = (SparseRows::default(), truth.into_iter().unzip());
        if predictions.output != Output::Number {
            predictions.rows().for_each(|row| probabilities.push_dense(row));
        }
        Self { output: predictions.output, points, actual, weights, spreads: predictions.spreads, probabilities }
    }

    /// The target and the weight of some rows of a dataset.
    pub fn truth(dataset: &Dataset, rows: impl IntoIterator<Item = usize>) -> impl Iterator<Item = (f64, f64)> {
        rows.into_iter().map(|row| (dataset.target.values[row], dataset.weight(row)))
    }

    /// The rows of all `parts`, in turn.
    pub fn join(output: Output, parts: impl IntoIterator<Item = Self>) -> Self {
        let mut all = Self::new(Predictions::empty(output), Vec::new(), []);
        for part in parts {
            all.points.extend(part.points);
            all.actual.extend(part.actual);
            all.weights.extend(part.weights);
            all.spreads.extend(part.spreads);
            all.probabilities.append(&part.probabilities);
        }
        all
    }

    /// The given rows, in that order.
    pub fn take(&self, rows: &[usize]) -> Self {
        let pick = |values: &[f64]| rows.iter().filter_map(|&row| values.get(row)).copied().collect();
        let mut probabilities = SparseRows::default();
        if self.output != Output::Number {
            rows.iter().for_each(|&row| probabilities.push(self.probabilities.row(row).iter().copied()));
        }
        let [points, actual, weights, spreads] =
            [&self.points, &self.actual, &self.weights, &self.spreads].map(|all| pick(all));
        Self { output: self.output, points, actual, weights, spreads, probabilities }
    }

    /// The weights, scaled so that they add up to the number of rows.
    pub fn weights_as_rows(&self) -> Vec<f64> {
        super::with_mean_one(&self.weights)
    }
}
