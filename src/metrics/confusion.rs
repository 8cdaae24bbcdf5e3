//! The confusion matrix, and the scores that follow from it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{mean_defined, ratio};

/// How often each class was predicted as each. Only cells above zero are kept, so a thousand classes cost little.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Confusion {
    /// How many classes there are.
    pub classes: usize,
    /// Actual class, predicted class and number of rows.
    pub cells: Vec<(usize, usize, u64)>,
}

/// How one class fared against all the others.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct PerClass {
    /// The share of the rows predicted as this class that are of it.
    pub precision: Option<f64>,
    /// The share of this class's rows that were found.
    pub recall: Option<f64>,
    /// The share of the other rows that were not taken for this class.
    pub specificity: Option<f64>,
    /// The harmonic mean of precision and recall.
    pub f1: Option<f64>,
    /// How many rows are of this class.
    pub support: u64,
    /// How many rows were predicted as this class.
    pub predicted: u64,
}

impl Confusion {
    /// Counts pairs of actual and predicted class.
    pub fn new(classes: usize, pairs: impl IntoIterator<Item = (usize, usize)>) -> Self {
        // Most rows are right, and those need no map.
        let (mut right, mut counts) = (vec![0; classes], BTreeMap::new());
        for (actual, predicted) in pairs {
            *if actual == predicted { &mut right[actual] } else { counts.entry((actual, predicted)).or_insert(0) } += 1;
        }
        counts.extend((0..).zip(right).filter(|&(_, rows)| rows > 0).map(|(class, rows)| ((class, class), rows)));
        Self {
            classes,
            cells: counts.into_iter().map(|((actual, predicted), rows)| (actual, predicted, rows)).collect(),
        }
    }

    /// How many rows were scored.
    pub fn rows(&self) -> u64 {
        self.cells.iter().map(|cell| cell.2).sum()
    }

    /// Every cell: rows are actual classes, columns predicted ones.
    pub fn matrix(&self) -> Vec<Vec<u64>> {
        let mut matrix = vec![vec![0; self.classes]; self.classes];
        self.cells.iter().for_each(|&(actual, predicted, rows)| matrix[actual][predicted] += rows);
        matrix
    }

    /// The share of rows given the right class.
    pub fn accuracy(&self) -> f64 {
        (self.rows() - self.mistakes()) as f64 / self.rows() as f64
    }

    /// The share of rows given a wrong class.
    pub fn error(&self) -> f64 {
        self.mistakes() as f64 / self.rows() as f64
    }

    /// The commonest class, and the error of always guessing it.
    pub fn baseline(&self) -> (usize, f64) {
        let supports = self.per_class().into_iter().map(|class| class.support).enumerate();
        let (class, most) = supports.rev().max_by_key(|&(_, support)| support).unwrap_or_default();
        (class, (self.rows() - most) as f64 / self.rows() as f64)
    }

    /// Wilson's 95% interval for the accuracy.
    pub fn accuracy_interval(&self) -> [f64; 2] {
        const Z: f64 = 1.959_963_984_540_054;
        let (rows, accuracy) = (self.rows() as f64, self.accuracy());
        let reach = Z * (rows * accuracy * (1.0 - accuracy) + Z * Z / 4.0).sqrt();
        let end = |reach: f64| (rows * accuracy + Z * Z / 2.0 + reach) / (rows + Z * Z);
        [end(-reach).clamp(0.0, accuracy), end(reach).clamp(accuracy, 1.0)]
    }

    /// Cohen's kappa: how much of the way from chance agreement to perfect agreement was covered.
    pub fn kappa(&self) -> Option<f64> {
        let rows = self.rows() as f64;
        let chance: f64 =
            self.per_class().iter().map(|class| class.support as f64 / rows * class.predicted as f64 / rows).sum();
        (chance < 1.0).then(|| (self.accuracy() - chance) / (1.0 - chance))
    }

    /// The mean recall of the classes that have rows.
    pub fn balanced_accuracy(&self) -> Option<f64> {
        mean_defined(self.per_class().iter().map(|class| class.recall))
    }

    /// Each class against the rest.
    pub fn per_class(&self) -> Vec<PerClass> {
        let mut counts = vec![[0; 3]; self.classes];
        for &(actual, predicted, rows) in &self.cells {
            counts[actual][0] += rows;
            counts[predicted][1] += rows;
            counts[actual][2] += if actual == predicted { rows } else { 0 };
        }
        let rows = self.rows();
        let scores = |&[support, predicted, right]: &[u64; 3]| PerClass {
            precision: ratio(right, predicted),
            recall: ratio(right, support),
            specificity: ratio(rows - support - (predicted - right), rows - support),
            f1: ratio(2 * right, support + predicted),
            support,
            predicted,
        };
        counts.iter().map(scores).collect()
    }

    fn mistakes(&self) -> u64 {
        self.cells.iter().filter(|cell| cell.0 != cell.1).map(|cell| cell.2).sum()
    }
}
