//! Finds columns that give the answer away: alone, or by being blank, they do nearly as well as a nearly perfect forest.
//!
//! A column predicts each row of a sample from the other rows of the same value, or from the nearest in order.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::dataset::{Dataset, Output, Schema};
use crate::explain::sample;
use crate::metrics::{Scores, mean};

const SAMPLE_ROWS: usize = 4000;
const LEAST_ROWS: usize = 50;
/// A value with fewer rows than this borrows half as many neighbours on each side.
const NEIGHBOURS: usize = 4;
/// The most of guessing's squared error that a leak leaves, with two standard errors to spare.
const MOST_UNEXPLAINED: f64 = 0.12;
/// The same for the forest, which a leak reaches only in the splits that try it.
const MOST_UNEXPLAINED_BY_FOREST: f64 = 0.3;
const MOST_LEAKS: usize = 10;

/// A column that nearly settles the target.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Leak {
    /// Its name.
    pub column: String,
    /// Its squared error, as a share of that of guessing.
    pub unexplained: f64,
}

impl Leak {
    /// Whether it does nearly as well as a forest with these scores.
    pub(super) fn rivals(&self, forest: &Scores) -> bool {
        self.unexplained <= 1.5 * unexplained(forest) + 0.02
    }
}

/// Whether a forest with these scores is good enough to have met a leak.
pub fn is_possible(forest: &Scores) -> bool {
    unexplained(forest) <= MOST_UNEXPLAINED_BY_FOREST
}

fn unexplained(scores: &Scores) -> f64 {
    scores.unexplained().unwrap_or(1.0)
}

/// The columns that nearly settle the target, best first. A table's only column is meant to.
pub fn find(dataset: &Dataset, schema: &Schema) -> Vec<Leak> {
    if dataset.rows() < LEAST_ROWS || schema.columns().len() < 2 || !dataset.target.output.is_single() {
        return Vec::new();
    }
    let (rows, target) = (sample(dataset.rows(), SAMPLE_ROWS, 0), &dataset.target);
    let with_targets = |value: &dyn Fn(usize) -> f64| {
        Vec::from_iter(rows.iter().map(|&row| (value(row as usize), target.values[row as usize])))
    };
    let guessing = mean(errors_alone(with_targets(&|_| 0.0), target.output));
    let of_feature = |feature: usize| {
        let errors = errors_alone(with_targets(&|row| dataset.features[feature].values.get(row)), target.output);
        let share = mean(errors.iter().copied()) / guessing;
        let variance = mean(errors.iter().map(|error| (error / guessing - share) * (error / guessing - share)));
        (share + 2.0 * (variance / errors.len() as f64).sqrt() <= MOST_UNEXPLAINED).then_some(share)
    };
    let columns: Vec<_> = schema.column_features().collect();
    let leaks = columns.into_par_iter().filter_map(|(column, features)| {
        Some(Leak { unexplained: features.filter_map(of_feature).reduce(f64::min)?, column: column.name.clone() })
    });
    let mut leaks: Vec<Leak> = leaks.collect();
    leaks.sort_by(|a, b| a.unexplained.total_cmp(&b.unexplained));
    leaks.truncate(MOST_LEAKS);
    leaks
}

/// The leave-one-out squared error of each row, which is a value and a target.
fn errors_alone(mut rows: Vec<(f64, f64)>, output: Output) -> Vec<f64> {
    rows.iter_mut().for_each(|(value, _)| *value = if value.is_nan() { f64::NAN } else { *value + 0.0 });
    rows.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut errors, mut sums) = (Vec::with_capacity(rows.len()), vec![0.0; output.width()]);
    for ties in rows.chunk_by(|a, b| a.0.to_bits() == b.0.to_bits()) {
        let (start, reach) = (errors.len(), if ties.len() < NEIGHBOURS { NEIGHBOURS / 2 } else { 0 });
        let window = &rows[start.saturating_sub(reach)..rows.len().min(start + ties.len() + reach)];
        let truths = || window.iter().map(|&(_, target)| output.truth(target));
        truths().for_each(|(index, value)| sums[index] += value);
        // With sums s over n rows, a row of truth t misses the mean of the others by (n t - s) / (n - 1).
        let (size, squares) = (window.len() as f64, truths().map(|(index, value)| value * sums[index]).sum::<f64>());
        errors.extend(ties.iter().map(|&(_, target)| {
            let (own, value) = output.truth(target);
            let others = if output == Output::Number { 0.0 } else { squares - sums[own] * sums[own] };
            ((size * value - sums[own]) * (size * value - sums[own]) + others) / ((size - 1.0) * (size - 1.0))
        }));
        truths().for_each(|(index, _)| sums[index] = 0.0);
    }
    errors
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_is_predicted_by_the_others_of_its_value() {
        let rows = |targets: [f64; 4]| targets.map(|target| (f64::NAN, target)).to_vec();
        assert_eq!(errors_alone(rows([0.0, 3.0, 3.0, 6.0]), Output::Number), [16.0, 0.0, 0.0, 16.0]);
        let ninths = [8.0, 8.0, 14.0, 14.0].map(|ninths| ninths / 9.0);
        assert_eq!(errors_alone(rows([0.0, 0.0, 1.0, 2.0]), Output::Classes(3))[2..], ninths[2..]);
        assert_eq!(errors_alone(rows([0.0, 0.0, 1.0, 1.0]), Output::Classes(2))[..2], ninths[..2]);
    }
}
