//! Combines the leaves that a row reaches into the forest's answer. A row's answer does not depend on the other rows.

use std::ops::Range;

use rayon::prelude::*;

use super::{Block, ClassWeight, Combine, Forest, Inputs, Leaf};

/// One answer per row: a number, or a probability for each class.
#[derive(Clone, Debug, PartialEq)]
pub struct Predictions {
    /// Row after row.
    pub values: Vec<f64>,
    /// For classification, how many values each row has.
    pub classes: Option<usize>,
    /// For regression, the standard deviation of each row's value among the trees.
    pub spreads: Vec<f64>,
}

impl Predictions {
    /// No rows yet.
    pub fn empty(classes: Option<usize>) -> Self {
        Self { values: Vec::new(), classes, spreads: Vec::new() }
    }

    /// Adds the rows of `more`.
    pub fn append(&mut self, more: &Self) {
        self.values.extend(&more.values);
        self.spreads.extend(&more.spreads);
    }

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
    pub fn predict<'a>(&self, features: impl Into<Inputs<'a>>) -> Predictions {
        let inputs = features.into();
        self.predict_rows(inputs, 0..inputs.rows())
    }

    /// Predicts the given rows, in parallel.
    pub fn predict_rows<'a>(&self, features: impl Into<Inputs<'a>>, rows: Range<usize>) -> Predictions {
        let inputs = features.into();
        let (width, size) = (self.classes.unwrap_or(1), Block::best_size(inputs, rows.len(), &self.trees));
        let mut values = vec![0.0; rows.len() * width];
        let predict_block = |(index, out): (usize, &mut [f64])| {
            let start = rows.start + index * size;
            let block = Block::new(inputs, start..start + out.len() / width);
            match self.classes {
                Some(classes) => {
                    self.shares(block, classes, out);
                    Vec::new()
                }
                None => self.numbers(block, out),
            }
        };
        let spreads: Vec<Vec<f64>> = values.par_chunks_mut(size * width).enumerate().map(predict_block).collect();
        Predictions { values, classes: self.classes, spreads: spreads.concat() }
    }

    /// The leaf that each of `rows` reaches, for each tree.
    pub fn leaves<'a>(&self, features: impl Into<Inputs<'a>>, rows: Range<usize>) -> Vec<Vec<u32>> {
        let mut leaves = vec![Vec::with_capacity(rows.len()); self.trees.len()];
        let walk_all = |mut block: Block| {
            let mut found = Vec::with_capacity(block.rows().len() * self.trees.len());
            self.trees.iter().for_each(|tree| block.walk(tree, None, |_, leaf| found.push(leaf as u32)));
            found
        };
        for block in Block::map(features, rows, &self.trees, walk_all) {
            let by_tree = block.chunks_exact(block.len() / self.trees.len());
            leaves.iter_mut().zip(by_tree).for_each(|(leaves, found)| leaves.extend(found));
        }
        leaves
    }

    fn shares(&self, mut block: Block, classes: usize, sums: &mut [f64]) {
        // They are zero already, but a fresh page that is read before it is written costs every thread an interrupt.
        sums.fill(0.0);
        for tree in &self.trees {
            block.walk(tree, None, |row, leaf| {
                self.combine.outputs(tree.leaf(leaf), |class, share| sums[row * classes + class] += share);
            });
        }
        sums.iter_mut().for_each(|sum| *sum /= self.trees.len() as f64);
    }

    /// Values are summed as distances from the first tree's, so trees that agree give exactly their value.
    /// Returns the spreads.
    fn numbers(&self, mut block: Block, out: &mut [f64]) -> Vec<f64> {
        let trees = self.trees.len();
        let kept_per_row = if self.combine == Combine::Median { trees } else { 0 };
        let mut kept = vec![0.0; block.rows().len() * kept_per_row];
        let mut moments = vec![[0.0; 3]; block.rows().len()];
        for (index, tree) in self.trees.iter().enumerate() {
            block.walk(tree, None, |row, leaf| {
                let Leaf::Number { value, .. } = tree.leaf(leaf) else { return };
                let [origin, sum, squares] = &mut moments[row];
                *origin = if index == 0 { value } else { *origin };
                *sum += value - *origin;
                *squares += (value - *origin) * (value - *origin);
                if kept_per_row > 0 {
                    kept[row * trees + index] = value;
                }
            });
        }
        for (row, (out, [origin, sum, _])) in out.iter_mut().zip(&moments).enumerate() {
            *out =
                if kept_per_row > 0 { median(&mut kept[row * trees..][..trees]) } else { origin + sum / trees as f64 };
        }
        moments.iter().map(|[_, sum, squares]| variance(sum * sum, *squares, trees).sqrt()).collect()
    }
}

/// The unbiased variance of `count` values, from the square of their sum and the sum of their squares; 0 for one value.
pub(crate) fn variance(squared_sum: f64, squares: f64, count: usize) -> f64 {
    ((squares - squared_sum / count as f64) / (count.max(2) - 1) as f64).max(0.0)
}

/// The middle value, or the mean of the middle two.
pub(crate) fn median(values: &mut [f64]) -> f64 {
    let even = values.len().is_multiple_of(2);
    let (lower, &mut middle, _) = values.select_nth_unstable_by(values.len() / 2, f64::total_cmp);
    if even { middle.midpoint(lower.iter().copied().fold(f64::MIN, f64::max)) } else { middle }
}
