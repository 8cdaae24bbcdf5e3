//! Out-of-bag (OOB) predictions: each row is predicted by the trees that never saw it.
//!
//! Sums are kept in fixed point, so that batches, threads and shards can add them in any order and get the same bits.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::dataset::{Dataset, Target};
use crate::forest::{Block, Combine, Forest, Predictions, RowSet, median, variance};
use crate::train::{Bags, MAX_TARGET, Settings};

/// The bits of one tree's answer. The other 21 of an `i64` are headroom for a million trees.
const FRACTION_BITS: i32 = 42;

/// Running totals of the OOB answers for every training row.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OobSums {
    /// For each row, the sum of each class's share, or of the distance from the row's own target.
    sums: Vec<i64>,
    rows: Vec<RowSums>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "(u32, u128, Vec<f64>)", into = "(u32, u128, Vec<f64>)")]
struct RowSums {
    trees: u32,
    squares: u128,
    /// Every answer, when their median is wanted.
    answers: Vec<f64>,
}

/// A shard stores one for each row, so it leaves the names out.
impl From<RowSums> for (u32, u128, Vec<f64>) {
    fn from(RowSums { trees, squares, answers }: RowSums) -> Self {
        (trees, squares, answers)
    }
}

impl From<(u32, u128, Vec<f64>)> for RowSums {
    fn from((trees, squares, answers): (u32, u128, Vec<f64>)) -> Self {
        Self { trees, squares, answers }
    }
}

/// The OOB predictions of the rows that have one.
#[derive(Clone, Debug, PartialEq)]
pub struct Oob {
    /// For every training row, how many trees left it out. A row with none has no prediction.
    pub trees: Vec<u32>,
    /// The prediction of each row that has one.
    pub predictions: Predictions,
    /// The target of each row that has a prediction.
    pub actual: Vec<f64>,
    /// What more trees would gain. It takes rows that two trees left out.
    pub convergence: Option<Convergence>,
}

/// The mean squared error, or Brier score, of B trees is `limit + variance / B`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Convergence {
    /// That of a forest without end.
    pub limit: f64,
    /// The mean variance between trees.
    pub variance: f64,
}

impl Convergence {
    /// The loss (RMSE, or root Brier score) to expect of `trees` trees.
    pub fn loss(self, trees: usize) -> f64 {
        (self.limit + self.variance / trees as f64).sqrt()
    }

    /// The share by which endless trees would lower the loss of `trees` trees.
    pub fn remaining_gain(self, trees: usize) -> f64 {
        if self.loss(trees) > 0.0 { 1.0 - self.limit.sqrt() / self.loss(trees) } else { 0.0 }
    }
}

impl OobSums {
    /// Totals of no trees.
    pub fn new(target: &Target) -> Self {
        let rows = target.values.len();
        let sums = rayon::iter::repeat_n(0, rows * target.classes.unwrap_or(1)).collect();
        Self { sums, rows: rayon::iter::repeat_n(RowSums::default(), rows).collect() }
    }

    /// Adds the trees of `forest`, which are numbered from `first_tree` in `bags`.
    pub fn add(&mut self, dataset: &Dataset, bags: &Bags, forest: &Forest, first_tree: usize) {
        let numbers = first_tree..first_tree + forest.trees.len();
        let left_out: Vec<RowSet> = numbers.into_par_iter().map(|tree| bags.left_out(tree)).collect();
        let (target, scale) = (&dataset.target, scale_of(&dataset.target));
        let width = target.classes.unwrap_or(1);
        let size = Block::best_size(&dataset.features, dataset.rows(), &forest.trees);
        let blocks = self.rows.par_chunks_mut(size).zip(self.sums.par_chunks_mut(size * width));
        blocks.enumerate().for_each(|(index, (rows, sums))| {
            let start = index * size;
            let mut block = Block::new(&dataset.features, start..start + rows.len());
            for (tree, left_out) in forest.trees.iter().zip(&left_out) {
                block.walk(tree, Some(left_out), |row, leaf| {
                    let totals = &mut rows[row];
                    totals.trees += 1;
                    forest.combine.outputs(tree.leaf(leaf), |output, value| {
                        let units = ((value - origin(target, start + row)) * scale) as i64;
                        sums[row * width + output] += units;
                        totals.squares += (i128::from(units) * i128::from(units)) as u128;
                        if forest.combine == Combine::Median {
                            totals.answers.push(value);
                        }
                    });
                });
            }
        });
    }

    /// Adds the totals of other trees on the same rows.
    pub fn absorb(&mut self, other: Self) {
        self.sums.iter_mut().zip(other.sums).for_each(|(sum, more)| *sum += more);
        for (row, more) in self.rows.iter_mut().zip(other.rows) {
            row.trees += more.trees;
            row.squares += more.squares;
            row.answers.extend(more.answers);
        }
    }

    /// Whether totals from a file could be those of a forest with these settings, so that adding them is safe.
    pub(crate) fn fits(&self, target: &Target, settings: &Settings) -> bool {
        let width = target.classes.unwrap_or(1);
        let row_fits = |(row, sums): (&RowSums, &[i64])| {
            let (trees, most) = (row.trees as usize, u128::from(row.trees) << FRACTION_BITS);
            let size: u128 = sums.iter().map(|sum| u128::from(sum.unsigned_abs())).sum();
            let are_shares = || sums.iter().all(|&sum| sum >= 0) && (size > 0) == (trees > 0);
            trees <= settings.trees
                && size <= 2 * most
                && row.squares <= (2 * most) << FRACTION_BITS
                && (target.classes.is_none() || are_shares())
                && row.answers.len() == if settings.combine == Combine::Median { trees } else { 0 }
                && row.answers.iter().all(|answer| answer.abs() <= MAX_TARGET)
        };
        (self.rows.len(), self.sums.len()) == (target.values.len(), target.values.len() * width)
            && self.rows.iter().zip(self.sums.chunks_exact(width)).all(row_fits)
    }

    /// The predictions so far; none if every tree saw every row.
    pub fn finish(&self, target: &Target) -> Option<Oob> {
        let ((predictions, actual), convergence) =
            rayon::join(|| self.predictions(target), || self.convergence(target, None));
        let trees = self.rows.iter().map(|row| row.trees).collect();
        (!actual.is_empty()).then_some(Oob { trees, predictions, actual, convergence })
    }

    /// The prediction and the target of each row that has one.
    fn predictions(&self, target: &Target) -> (Predictions, Vec<f64>) {
        let (scale, width) = (scale_of(target), target.classes.unwrap_or(1));
        let (mut predictions, mut actual) = (Predictions::empty(target.classes), Vec::with_capacity(self.rows.len()));
        predictions.values.reserve(self.sums.len());
        for (row, (totals, sums)) in self.rows.iter().zip(self.sums.chunks_exact(width)).enumerate() {
            if totals.trees == 0 {
                continue;
            }
            let trees = f64::from(totals.trees);
            if totals.answers.is_empty() {
                // Shares are divided by their own total, which rounding may have left just short of the tree count.
                let total = if target.classes.is_some() { sums.iter().sum::<i64>() as f64 } else { trees * scale };
                predictions.values.extend(sums.iter().map(|&sum| origin(target, row) + sum as f64 / total));
            } else {
                predictions.values.push(median(&mut totals.answers.clone()));
            }
            actual.push(target.values[row]);
            if target.classes.is_none() {
                predictions.spreads.push(totals.variance(sums).sqrt() / scale);
            }
        }
        (predictions, actual)
    }

    /// How the squared error of the trees' mean falls with their number, with rows weighing `weights`.
    pub fn convergence(&self, target: &Target, weights: Option<&[f64]>) -> Option<Convergence> {
        let scale = scale_of(target);
        let (mut total, mut limit, mut variance) = (0.0, 0.0, 0.0);
        let rows = self.rows.iter().zip(self.sums.chunks_exact(target.classes.unwrap_or(1))).enumerate();
        for (row, (totals, sums)) in rows.filter(|(_, (totals, _))| totals.trees >= 2) {
            let (trees, weight) = (f64::from(totals.trees), weights.map_or(1.0, |weights| weights[row]));
            let own_class = target.classes.map(|_| target.values[row] as usize);
            let error = |(output, &sum): (usize, &i64)| {
                sum as f64 / trees - if Some(output) == own_class { scale } else { 0.0 }
            };
            let squared_error: f64 = sums.iter().enumerate().map(error).map(|error| error * error).sum();
            let between_trees = totals.variance(sums);
            total += weight;
            limit += weight * (squared_error - between_trees / trees);
            variance += weight * between_trees;
        }
        let mean = |sum: f64| (sum / total / scale / scale).max(0.0);
        (total > 0.0).then(|| Convergence { limit: mean(limit), variance: mean(variance) })
    }
}

impl RowSums {
    fn variance(&self, sums: &[i64]) -> f64 {
        // Converting all 128 bits at once is a slow library call.
        let squares = (self.squares >> 64) as u64 as f64 * (1u128 << 64) as f64 + self.squares as u64 as f64;
        variance(sums.iter().map(|&sum| sum as f64 * sum as f64).sum(), squares, self.trees as usize)
    }
}

/// Numbers are measured from the row's own target, so trees that are exactly right leave exactly no error.
#[inline(always)]
fn origin(target: &Target, row: usize) -> f64 {
    if target.classes.is_some() { 0.0 } else { target.values[row] }
}

/// A power of two that brings any answer's distance from its origin within the fraction bits.
fn scale_of(target: &Target) -> f64 {
    let extreme = |pick: fn(f64, f64) -> f64| target.values.iter().copied().reduce(pick).unwrap_or(0.0);
    let range = if target.classes.is_some() { 1.0 } else { extreme(f64::max) - extreme(f64::min) };
    libm::scalbn(1.0, (FRACTION_BITS - libm::frexp(range).1).min(1000))
}
