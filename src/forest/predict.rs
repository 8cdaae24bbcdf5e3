//! Combines the leaves that a row reaches into the forest's answer. A row's answer does not depend on the other rows.

use std::ops::Range;

use super::{Block, ClassWeight, Combine, Forest, Leaf};
use crate::dataset::Features;

/// One answer per row: a number, or a probability for each class.
#[derive(Clone, Debug, PartialEq)]
pub struct Predictions {
    /// Row after row.
    pub values: Vec<f64>,
    /// For classification, how many values each row has.
    pub classes: Option<usize>,
}

impl Predictions {
    /// Each row's number, or its probabilities.
    pub fn rows(&self) -> std::slice::ChunksExact<'_, f64> {
        self.values.chunks_exact(self.classes.unwrap_or(1))
    }

    /// Each row's number, or the index of its most probable class.
    pub fn points(&self) -> Vec<f64> {
        match self.classes {
            Some(_) => self.rows().map(|row| Self::most_probable(row) as f64).collect(),
            None => self.values.clone(),
        }
    }

    /// The index of the largest probability; the first, in a tie.
    pub fn most_probable(probabilities: &[f64]) -> usize {
        (1..probabilities.len())
            .fold(0, |best, class| if probabilities[class] > probabilities[best] { class } else { best })
    }
}

impl Combine {
    /// Calls `add(output, value)` with what one leaf says: its number as output 0, or the share of each class in it.
    #[inline(always)]
    pub fn outputs(self, leaf: Leaf, mut add: impl FnMut(usize, f64)) {
        match leaf {
            Leaf::Number { value, .. } => add(0, value),
            Leaf::Pure(only) => add(only.class as usize, 1.0),
            Leaf::Mixed(classes) if self == Self::Majority => {
                let heavier =
                    |best: ClassWeight, next: &ClassWeight| if next.weight > best.weight { *next } else { best };
                add(classes.iter().fold(classes[0], heavier).class as usize, 1.0);
            }
            Leaf::Mixed(classes) => {
                let total = leaf.weight();
                classes.iter().for_each(|part| add(part.class as usize, f64::from(part.weight) / total));
            }
        }
    }
}

impl Forest {
    /// Predicts every row, in parallel.
    ///
    /// # Panics
    /// If `features` are not of the kinds that the forest was trained on.
    pub fn predict(&self, features: &Features) -> Predictions {
        self.predict_rows(features, 0..features.rows())
    }

    /// Predicts the given rows, in parallel.
    pub fn predict_rows(&self, features: &Features, rows: Range<usize>) -> Predictions {
        let blocks = Block::map(features, rows, &self.trees, |block| match self.combine {
            Combine::Median => self.medians(block),
            Combine::Mean | Combine::Majority => self.means(block),
        });
        Predictions { values: blocks.concat(), classes: self.classes }
    }

    fn means(&self, mut block: Block) -> Vec<f64> {
        let width = self.classes.unwrap_or(1);
        let mut sums = vec![0.0; block.rows().len() * width];
        // Numbers are summed as distances from the first tree's, so trees that agree give exactly their value.
        let mut origins = vec![0.0; block.rows().len()];
        for (index, tree) in self.trees.iter().enumerate() {
            let sets_origin = index == 0 && self.classes.is_none();
            block.walk(tree, None, |row, leaf| {
                self.combine.outputs(tree.leaf(leaf), |output, value| {
                    if sets_origin {
                        origins[row] = value;
                    }
                    sums[row * width + output] += value - origins[row];
                });
            });
        }
        for (sums, origin) in sums.chunks_exact_mut(width).zip(origins) {
            sums.iter_mut().for_each(|sum| *sum = origin + *sum / self.trees.len() as f64);
        }
        sums
    }

    fn medians(&self, mut block: Block) -> Vec<f64> {
        let mut answers = vec![0.0; block.rows().len() * self.trees.len()];
        for (index, tree) in self.trees.iter().enumerate() {
            block.walk(tree, None, |row, leaf| {
                self.combine.outputs(tree.leaf(leaf), |_, value| answers[row * self.trees.len() + index] = value);
            });
        }
        answers.chunks_exact_mut(self.trees.len()).map(median).collect()
    }
}

/// The middle value, or the mean of the middle two.
pub(crate) fn median(values: &mut [f64]) -> f64 {
    let even = values.len().is_multiple_of(2);
    let (lower, &mut middle, _) = values.select_nth_unstable_by(values.len() / 2, f64::total_cmp);
    if even { middle.midpoint(lower.iter().copied().fold(f64::MIN, f64::max)) } else { middle }
}
