//! The confusion matrix, and the scores that follow from it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Outcomes, mean, mean_defined, ratio};

/// How often each class was predicted as each. Only cells above zero are kept, so a thousand classes cost little.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Confusion {
    /// How many classes there are.
    pub classes: usize,
    /// Actual class, predicted class and number of rows, which is not whole if rows have weights.
    pub cells: Vec<(usize, usize, f64)>,
    /// With uneven weights, how many rows tell as much as one of equal weight would (Kish).
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub design_effect: Option<f64>,
}

/// A number of weighted rows, for JSON: a whole one is written without a point.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RowWeight(pub f64);

impl Serialize for RowWeight {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.0.fract() == 0.0 { serializer.serialize_u64(self.0 as u64) } else { serializer.serialize_f64(self.0) }
    }
}

impl RowWeight {
    /// The nearest whole number of rows.
    pub fn rounded(self) -> u64 {
        self.0.round() as u64
    }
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
    pub support: RowWeight,
    /// How many rows were predicted as this class.
    pub predicted: RowWeight,
}

impl Confusion {
    /// Counts each pair of actual and predicted class.
    pub fn new(outcomes: &Outcomes, classes: usize) -> Self {
        // Most rows are right, and those need no map.
        let (weights, mut right, mut counts) = (outcomes.weights_as_rows(), vec![0.0; classes], BTreeMap::new());
        for ((&actual, &label), weight) in outcomes.actual.iter().zip(&outcomes.points).zip(&weights) {
            let cell = (actual as usize, label as usize);
            *if actual == label { &mut right[cell.0] } else { counts.entry(cell).or_insert(0.0) } += weight;
        }
        counts.extend((0..).zip(right).filter(|&(_, rows)| rows > 0.0).map(|(class, rows)| ((class, class), rows)));
        Self {
            classes,
            cells: counts.into_iter().map(|((actual, predicted), rows)| (actual, predicted, rows)).collect(),
            design_effect: Some(mean(weights.iter().map(|weight| weight * weight))).filter(|&effect| effect > 1.0),
        }
    }

    /// How many rows were scored.
    pub fn rows(&self) -> u64 {
        RowWeight(self.total()).rounded()
    }

    /// For one actual class, the rows that were predicted as each.
    pub fn row(&self, actual: usize) -> Vec<RowWeight> {
        let mut row = vec![RowWeight(0.0); self.classes];
        let cells = &self.cells[self.cells.partition_point(|cell| cell.0 < actual)..];
        cells.iter().take_while(|cell| cell.0 == actual).for_each(|&(_, predicted, rows)| row[predicted].0 += rows);
        row
    }

    /// Each class's share of the rows.
    pub fn shares(&self) -> Vec<f64> {
        let total = self.total();
        self.per_class().iter().map(|class| class.support.0 / total).collect()
    }

    /// The share of rows given the right class.
    pub fn accuracy(&self) -> f64 {
        (self.total() - self.mistakes()).max(0.0) / self.total()
    }

    /// The share of rows given a wrong class.
    pub fn error(&self) -> f64 {
        self.mistakes() / self.total()
    }

    /// The commonest class, and the error of always guessing it.
    pub fn baseline(&self) -> (usize, f64) {
        let supports = self.per_class().into_iter().map(|class| class.support.0).enumerate();
        let (class, most) = supports.rev().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();
        (class, (self.total() - most) / self.total())
    }

    /// Wilson's 95% interval for the accuracy.
    pub fn accuracy_interval(&self) -> [f64; 2] {
        const Z: f64 = 1.959_963_984_540_054;
        let (rows, accuracy) = (self.total() / self.design_effect.unwrap_or(1.0), self.accuracy());
        let reach = Z * (rows * accuracy * (1.0 - accuracy) + Z * Z / 4.0).sqrt();
        let end = |reach: f64| (rows * accuracy + Z * Z / 2.0 + reach) / (rows + Z * Z);
        [end(-reach).clamp(0.0, accuracy), end(reach).clamp(accuracy, 1.0)]
    }

    /// Cohen's kappa: how much of the way from chance agreement to perfect agreement was covered.
    pub fn kappa(&self) -> Option<f64> {
        let rows = self.total();
        let chance: f64 = self.per_class().iter().map(|class| class.support.0 / rows * class.predicted.0 / rows).sum();
        (chance < 1.0).then(|| (self.accuracy() - chance) / (1.0 - chance))
    }

    /// The mean recall of the classes that have rows.
    pub fn balanced_accuracy(&self) -> Option<f64> {
        mean_defined(self.per_class().iter().map(|class| class.recall))
    }

    /// Each class against the rest.
    pub fn per_class(&self) -> Vec<PerClass> {
        let mut counts = vec![[0.0; 3]; self.classes];
        for &(actual, predicted, rows) in &self.cells {
            counts[actual][0] += rows;
            counts[predicted][1] += rows;
            counts[actual][2] += if actual == predicted { rows } else { 0.0 };
        }
        let rows = self.total();
        let scores = |&[support, predicted, right]: &[f64; 3]| PerClass {
            precision: ratio(right, predicted),
            recall: ratio(right, support),
            specificity: ratio(rows - support - (predicted - right), rows - support),
            f1: ratio(2.0 * right, support + predicted),
            support: RowWeight(support),
            predicted: RowWeight(predicted),
        };
        counts.iter().map(scores).collect()
    }

    fn total(&self) -> f64 {
        self.cells.iter().map(|cell| cell.2).sum()
    }

    fn mistakes(&self) -> f64 {
        self.cells.iter().filter(|cell| cell.0 != cell.1).fold(0.0, |sum, cell| sum + cell.2)
    }
}
