//! Out-of-bag (OOB) predictions: each row is predicted by the trees that never saw it.

use serde::{Deserialize, Serialize};

use super::OobSums;
use crate::dataset::{Dataset, Output, Target};
use crate::forest::{Combine, Forest, Predictions, RowSet, Tree, TreeGroup};
use crate::sparse::SparseRows;
use crate::train::Bags;

/// What one group of trees says of every training row.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct GroupOob {
    /// How many of the trees left the row out. With none, the rest means nothing.
    pub voters: Vec<u32>,
    /// The mean of their answers.
    pub means: SparseRows<f64>,
    /// The standard deviation of those; for classes, the root of the summed variances.
    pub spreads: Vec<f64>,
    /// Their median, if that is the forest's answer.
    pub medians: Vec<f64>,
}

/// What a whole forest says of every training row.
#[derive(Clone, Debug, PartialEq)]
pub struct Oob {
    /// Each group of trees, with its answers.
    pub groups: Vec<(TreeGroup, GroupOob)>,
    /// What the forest gives.
    pub output: Output,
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

impl GroupOob {
    /// The answers of `trees`, given the rows that each left out.
    pub fn new(dataset: &Dataset, trees: &[Tree], left_out: &[RowSet], corrects: bool, combine: Combine) -> Self {
        let mut sums = OobSums::new(dataset.rows(), corrects);
        sums.add(dataset, trees, left_out, combine);
        sums.finish(&dataset.target)
    }

    /// The variance of a row's mean that comes of having only so many trees.
    pub fn noise(&self, row: usize) -> f64 {
        self.spreads[row] * self.spreads[row] / f64::from(self.voters[row].max(1))
    }

    /// How much of that a new row would be spared, if it had `trees` trees.
    pub fn excess_noise(&self, row: usize, trees: f64) -> f64 {
        self.noise(row) - self.spreads[row] * self.spreads[row] / trees
    }

    /// The answers of these trees and `others` as one group.
    pub fn pooled(&self, others: &Self, output: Output) -> Self {
        let (mut both, mut means) = (Self::default(), [vec![0.0; output.width()], vec![0.0; output.width()]]);
        for row in 0..self.voters.len() {
            let ([own, other], voters) = (&mut means, self.voters[row] + others.voters[row]);
            self.means.read(row, own);
            others.means.read(row, other);
            let (share, mut apart) = (f64::from(others.voters[row]) / f64::from(voters.max(1)), 0.0);
            for (own, other) in own.iter_mut().zip(other) {
                apart += (*other - *own) * (*other - *own);
                *own = if self.voters[row] == 0 { *other } else { *own + share * (*other - *own) };
            }
            let scatter = |part: &Self| part.spreads[row] * part.spreads[row] * f64::from(part.voters[row].max(1) - 1);
            let scatter = scatter(self) + scatter(others) + apart * share * f64::from(self.voters[row]);
            both.spreads.push((scatter / f64::from(voters.max(2) - 1)).sqrt());
            both.means.push_dense(own);
            both.voters.push(voters);
        }
        both
    }
}

impl Oob {
    /// The answers of a forest whose trees drew `bags` from `dataset`.
    pub fn new(dataset: &Dataset, bags: &Bags, forest: &Forest) -> Self {
        let answers = |(group, trees): (TreeGroup, std::ops::Range<usize>)| {
            let left_out = bags.all_left_out(trees.clone());
            (group, GroupOob::new(dataset, &forest.trees[trees], &left_out, group.corrects, forest.combine))
        };
        Self { groups: forest.group_ranges().map(answers).collect(), output: forest.output }
    }

    /// Those of a plain forest of so many trees.
    pub fn plain(sums: &OobSums, trees: usize, target: &Target) -> Self {
        Self { groups: vec![(TreeGroup::plain(trees), sums.finish(target))], output: target.output }
    }

    /// How many trees left a row out.
    pub fn voters(&self, row: usize) -> u32 {
        self.groups.iter().map(|(_, oob)| oob.voters[row]).sum()
    }

    /// The rows that have a prediction.
    pub fn rows(&self) -> Vec<u32> {
        (0..self.groups[0].1.voters.len() as u32).filter(|&row| self.has_answer(row as usize)).collect()
    }

    /// Writes a row's truth less its answer; zeros if it has none.
    pub fn misses(&self, row: usize, target: &Target, out: &mut [f64]) {
        out.fill(0.0);
        if self.has_answer(row) {
            self.add_means(row, out);
            target.truth(row, |own, truth| out[own] -= truth);
            out.iter_mut().for_each(|miss| *miss = 0.0 - *miss);
        }
    }

    fn has_answer(&self, row: usize) -> bool {
        self.groups.iter().all(|(group, oob)| group.can_answer(oob.voters[row] as usize))
    }

    /// The predictions for some of those.
    pub fn predictions(&self, rows: &[u32]) -> Predictions {
        let width = self.output.width();
        let mut predictions = Predictions { values: vec![0.0; rows.len() * width], ..Predictions::empty(self.output) };
        for (row, out) in rows.iter().map(|&row| row as usize).zip(predictions.values.chunks_exact_mut(width)) {
            self.add_means(row, out);
            if self.output == Output::Number {
                out[0] = self.groups[0].1.medians.get(row).copied().unwrap_or(out[0]);
                predictions.spreads.push(self.groups.iter().map(|(group, oob)| group.spread(oob.spreads[row])).sum());
            }
        }
        predictions
    }

    /// How the squared error of the trees' mean falls with their number. It takes rows that two trees left out,
    /// and a truth to measure from, which censored times lack.
    pub fn convergence(&self, target: &Target, weights: Option<&[f64]>) -> Option<Convergence> {
        if let Output::Hazards(_) = self.output {
            return None;
        }
        let trees: usize = self.groups.iter().map(|(group, _)| group.trees).sum();
        let (mut total, mut limit, mut variance, mut answer) = (0.0, 0.0, 0.0, vec![0.0; self.output.width()]);
        for row in (0..target.values.len()).filter(|&row| self.groups.iter().all(|(_, oob)| oob.voters[row] >= 2)) {
            let weight = weights.map_or(1.0, |weights| weights[row]);
            answer.fill(0.0);
            self.add_means(row, &mut answer);
            (total, limit) = (total + weight, limit + weight * target.squared_error(&answer, row));
            for (group, oob) in &self.groups {
                let noise = weight * group.weight * group.weight * oob.noise(row);
                limit -= noise;
                variance += noise * f64::from(oob.voters[row]) * trees as f64 / group.trees as f64;
            }
        }
        (total > 0.0).then(|| Convergence { limit: (limit / total).max(0.0), variance: variance / total })
    }

    fn add_means(&self, row: usize, out: &mut [f64]) {
        for (group, oob) in &self.groups {
            oob.means.row(row).iter().for_each(|&(index, mean)| out[index as usize] += group.weight * mean);
        }
    }
}
