//! Combines the leaves that a row reaches into the forest's answer. A row's answer does not depend on the other rows.

use std::ops::Range;

use rayon::prelude::*;

use super::{Block, Combine, Forest, Inputs, Leaf, RowSet, Tree, TreeGroup};
use crate::dataset::{Channels, Output};

/// One answer per row: a number, or a value for each class.
#[derive(Clone, Debug, PartialEq)]
pub struct Predictions {
    /// Row after row.
    pub values: Vec<f64>,
    /// What a row has.
    pub output: Output,
    /// For a number, its standard deviation among the trees of the first stage.
    pub spreads: Vec<f64>,
}

/// The answers for a block's rows, while trees are still being added.
pub struct RunningAnswers<'a> {
    forest: &'a Forest,
    block: Block<'a>,
    /// For each tree, the only rows that it may judge.
    left_out: Option<&'a [RowSet]>,
    groups: Vec<GroupSums>,
}

struct GroupSums {
    /// The positions of the trees that have been added.
    added: Range<usize>,
    /// For each row, how many of them did not judge it.
    abstained: Vec<u32>,
    /// By row, then class.
    sums: Vec<f64>,
    /// For each row's number: the first answer, the sum of the distances from it, and that of their squares. Trees that
    /// agree then give exactly their value.
    moments: Vec<[f64; 3]>,
    /// For a median, each row's answers.
    answers: Vec<Vec<f64>>,
}

impl Predictions {
    /// No rows yet.
    pub fn empty(output: Output) -> Self {
        Self { values: Vec::new(), output, spreads: Vec::new() }
    }

    /// Each row's answer.
    pub fn rows(&self) -> std::slice::ChunksExact<'_, f64> {
        self.values.chunks_exact(self.output.width())
    }

    /// One row's answer.
    pub fn row(&self, row: usize) -> &[f64] {
        &self.values[row * self.output.width()..][..self.output.width()]
    }

    /// The answers for one of several targets, which the forest gives in these `channels`.
    pub fn of_target(&self, channels: Channels) -> Self {
        Self { values: self.rows().flat_map(|row| channels.answer(row)).collect(), ..Self::empty(channels.output()) }
    }

    /// Each row's number, or the index of its most probable class.
    pub fn points(&self) -> Vec<f64> {
        self.rows().map(|row| self.output.point(row)).collect()
    }
}

impl Forest {
    /// Predicts every row, in parallel.
    ///
    /// # Panics
    /// If `features` are not of the kinds that the forest was trained on.
    pub fn predict<'a>(&self, features: impl Into<Inputs<'a>>) -> Predictions {
        let inputs = features.into();
        self.predict_rows(inputs, 0..inputs.rows(), self.combine)
    }

    /// Predicts the given rows, in parallel. A forest that takes the median can be asked for the mean instead.
    pub fn predict_rows<'a>(
        &self,
        features: impl Into<Inputs<'a>>,
        rows: Range<usize>,
        combine: Combine,
    ) -> Predictions {
        let inputs = features.into();
        let (width, size) = (self.output.width(), Block::best_size(inputs, rows.len(), &self.trees));
        let mut values = vec![0.0; rows.len() * width];
        let predict_block = |(index, out): (usize, &mut [f64])| {
            let start = rows.start + index * size;
            let mut answers = RunningAnswers::new(self, Block::new(inputs, start..start + out.len() / width), None);
            answers.add_trees(1.0, combine);
            out.chunks_exact_mut(width).enumerate().filter_map(|(row, out)| answers.write(row, out)).collect()
        };
        let spreads: Vec<Vec<f64>> = values.par_chunks_mut(size * width).enumerate().map(predict_block).collect();
        Predictions { values, output: self.output, spreads: spreads.concat() }
    }
}

impl<'a> RunningAnswers<'a> {
    /// No trees yet. For training rows, pass the rows that each tree `left_out`.
    pub fn new(forest: &'a Forest, block: Block<'a>, left_out: Option<&'a [RowSet]>) -> Self {
        let rows = block.rows().len();
        let (sums, numbers) = match forest.output {
            Output::Number => (0, rows),
            Output::Classes(width) | Output::Several { width, .. } | Output::Hazards(width) => (rows * width, 0),
        };
        let start = |(_, trees): (TreeGroup, Range<usize>)| GroupSums {
            added: trees.start..trees.start,
            abstained: vec![0; rows],
            // A fresh zero page that is read before it is written would cost every thread an interrupt.
            sums: std::iter::repeat_n(std::hint::black_box(0.0), sums).collect(),
            moments: vec![[f64::NAN, 0.0, 0.0]; numbers],
            answers: Vec::new(),
        };
        Self { forest, block, left_out, groups: forest.group_ranges().map(start).collect() }
    }

    /// Goes on until this share of each group's trees, rounded up, is in. Returns how many trees that is.
    pub fn add_trees(&mut self, share: f64, combine: Combine) -> usize {
        for (sums, group) in self.groups.iter_mut().zip(&self.forest.groups) {
            let end = sums.added.start + (share * group.trees as f64).next_down().ceil() as usize;
            for position in std::mem::replace(&mut sums.added.end, end)..end {
                let only = self.left_out.map(|sets| &sets[position]);
                sums.add(&mut self.block, &self.forest.trees[position], only, combine);
            }
        }
        self.groups.iter().map(|sums| sums.added.len()).sum()
    }

    /// Whether enough of the trees so far could judge a row of the block.
    pub fn has_answer(&self, row: usize) -> bool {
        self.groups.iter().zip(&self.forest.groups).all(|(sums, group)| group.can_answer(sums.voters(row)))
    }

    /// The rows of the block that have an answer so far, and their answers.
    pub fn answered(&mut self) -> (Vec<usize>, Predictions) {
        let rows: Vec<usize> = (0..self.block.rows().len()).filter(|&row| self.has_answer(row)).collect();
        let output = self.forest.output;
        let mut values = vec![0.0; rows.len() * output.width()];
        let each = rows.iter().zip(values.chunks_exact_mut(output.width()));
        let spreads = each.filter_map(|(&row, out)| self.write(row, out)).collect();
        (rows, Predictions { values, output, spreads })
    }

    /// Writes a row's answer, and for a number returns its spread.
    pub fn write(&mut self, row: usize, out: &mut [f64]) -> Option<f64> {
        out.fill(0.0);
        let mut spread = None;
        for (sums, group) in self.groups.iter_mut().zip(&self.forest.groups).filter(|(sums, _)| sums.voters(row) > 0) {
            let (voters, width) = (sums.voters(row), out.len());
            let Some(&[first, sum, squares]) = sums.moments.get(row) else {
                let means = sums.sums[row * width..].iter().map(|sum| sum / voters as f64);
                out.iter_mut().zip(means).for_each(|(out, mean)| *out += group.weight * mean);
                continue;
            };
            out[0] += group.weight * sums.answers.get_mut(row).map_or(first + sum / voters as f64, |all| median(all));
            *spread.get_or_insert(0.0) += group.spread(variance(sum * sum, squares, voters).sqrt());
        }
        spread
    }
}

impl GroupSums {
    fn voters(&self, row: usize) -> usize {
        self.added.len() - self.abstained[row] as usize
    }

    fn add(&mut self, block: &mut Block, tree: &Tree, only: Option<&RowSet>, combine: Combine) {
        if let Some(only) = only {
            self.abstained
                .iter_mut()
                .zip(block.rows())
                .for_each(|(count, row)| *count += u32::from(!only.contains(row)));
        }
        if combine == Combine::Median {
            self.answers.resize(self.moments.len(), Vec::new());
        }
        let width = self.sums.len() / self.abstained.len();
        let (sums, moments, answers) = (&mut self.sums[..], &mut self.moments[..], &mut self.answers[..]);
        block.answers(
            tree,
            only,
            #[inline(always)]
            move |row, leaf| {
                let Leaf::Number(value) = leaf else {
                    return combine.outputs(leaf, |class, share| sums[row * width + class] += share);
                };
                let [first, sum, squares] = &mut moments[row];
                *first = if first.is_nan() { value } else { *first };
                (*sum, *squares) = (*sum + (value - *first), *squares + (value - *first) * (value - *first));
                answers.get_mut(row).into_iter().for_each(|answers| answers.push(value));
            },
        );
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
