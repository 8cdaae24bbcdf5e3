//! Exact SHAP values: each column's fair share of the distance from the forest's usual answer to its answer for a row.
//!
//! A column that is left out is averaged over by the weights of the training rows in each node, as in TreeSHAP. A leaf
//! of value v then gives column i the share v · ∫₀¹ g_i(t) · Π_j f_j(t) dt, where f_j(t) = z_j·(1 − t) + o_j·t and
//! g_i(t) = (o_i − z_i) / f_i(t). Here z_j is the share of the weight that passes the path's tests on column j, and o_j
//! is 1 if the row passes them all, else 0. The integrand is a polynomial, so Gauss–Legendre quadrature is exact, and
//! every f lies between 0 and 1, so depth costs no precision.

mod kernel;
mod plan;
mod quadrature;

use fearless_simd::dispatch;
use rayon::prelude::*;

use super::importance::Tally;
use super::{Columns, Importance, Progress};
use crate::dataset::Features;
use crate::forest::{Combine, Forest};
use crate::model::Answers;
use crate::simd;
use kernel::ShapBlock;
use plan::Plan;

/// The SHAP values of some rows. For each row, its base and its values add up to the explained number.
#[derive(Clone, Debug, PartialEq)]
pub struct Shap {
    /// The mean of the trees for each row: a number, or a class's share of the vote before any calibration.
    pub explained: Vec<f64>,
    /// For each row, what that would be if nothing were known of the row.
    pub base: Vec<f64>,
    /// By row, then column.
    pub values: Vec<f64>,
    columns: usize,
}

impl Shap {
    /// Explains, for each row, the class that `outputs` gives it. A regression forest has only output 0.
    ///
    /// # Panics
    /// If `outputs` does not have one class of the forest for each row.
    pub fn new(forest: &Forest, features: &Features, columns: &Columns, outputs: &[usize], progress: Progress) -> Self {
        assert_eq!(outputs.len(), features.rows(), "each row needs an output");
        let (rows, width) = (features.rows(), columns.count());
        // A median is no sum of the trees, so it has no exact SHAP values. Their mean is explained in its place.
        let combine = if forest.combine == Combine::Median { Combine::Mean } else { forest.combine };
        let explained = forest
            .predict_rows(features, 0..rows, combine)
            .rows()
            .zip(outputs)
            .map(|(row, &output)| row[output])
            .collect();
        let mut shap = Self { explained, base: vec![0.0; rows], values: vec![0.0; rows * width], columns: width };

        let mut by_output: Vec<u32> = (0..rows as u32).collect();
        by_output.sort_by_key(|&row| outputs[row as usize]);
        for chosen in by_output.chunk_by(|&a, &b| outputs[a as usize] == outputs[b as usize]) {
            let progress = |done: f64| progress(done * chosen.len() as f64 / rows as f64);
            let features = features.take(chosen);
            let (base, blocks) = one_output(forest, &features, columns, outputs[chosen[0] as usize], &progress);
            let places = blocks.iter().flat_map(|block| (0..block.len()).map(move |place| (block, place)));
            for (&row, (block, place)) in chosen.iter().zip(places) {
                shap.base[row as usize] = base;
                for (column, value) in shap.values[row as usize * width..][..width].iter_mut().enumerate() {
                    *value = block.sum(place, column);
                }
            }
        }
        shap
    }

    /// For each row, `class`, or else its own answer: its label, or output 0 for a number.
    pub fn outputs(answers: &Answers, class: Option<usize>) -> Vec<usize> {
        let own = |point: f64| answers.predictions.output.truth(point).0;
        answers.points.iter().map(|&point| class.unwrap_or(own(point))).collect()
    }

    /// One row's values.
    pub fn row(&self, row: usize) -> &[f64] {
        &self.values[row * self.columns..][..self.columns]
    }

    /// The `most` columns that moved a row furthest, with their values.
    pub fn largest(&self, row: usize, most: usize) -> Vec<(usize, f64)> {
        let mut values: Vec<_> = self.row(row).iter().copied().enumerate().collect();
        values.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
        values.truncate(most);
        values
    }

    /// Each row's values.
    pub fn rows(&self) -> std::slice::ChunksExact<'_, f64> {
        self.values.chunks_exact(self.columns)
    }

    /// For each column, the mean size of its values, with the standard error over the rows, which count by `weights`.
    pub fn importance(&self, weights: Option<&[f64]>) -> Vec<Importance> {
        let weights = weights.map_or(vec![1.0; self.base.len()], crate::metrics::with_mean_one);
        let sizes = |column: usize| self.rows().zip(&weights).map(move |(row, weight)| weight * row[column].abs());
        (0..self.columns).map(|column| Tally::of(sizes(column)).importance()).collect()
    }

    /// How many rows can be explained in a few seconds: the cost of a row follows the forest's nodes.
    pub fn affordable_rows(forest: &Forest) -> usize {
        const NODE_VISITS: usize = 1 << 30;
        (NODE_VISITS / forest.node_count()).clamp(128, 2048) / 64 * 64
    }
}

/// The base, and the rows with their values summed over the trees in order.
fn one_output<'a>(
    forest: &Forest,
    features: &'a Features,
    columns: &Columns,
    output: usize,
    progress: Progress,
) -> (f64, Vec<ShapBlock<'a>>) {
    let (rows, threads) = (features.rows(), rayon::current_num_threads());
    let size = ShapBlock::size_for(rows.div_ceil(threads));
    let block = |start: usize| ShapBlock::new(features, start..rows.min(start + size), columns.count());
    let mut blocks: Vec<ShapBlock> = (0..rows).into_par_iter().step_by(size).map(block).collect();
    let mut base = 0.0;
    // A plan is larger than its tree, so only a few exist at a time.
    for (trees, weights) in forest.trees.chunks(4 * threads).zip(forest.tree_weights().chunks(4 * threads)) {
        let plans: Vec<Plan> = trees
            .par_iter()
            .zip(weights)
            .map(|(tree, &weight)| Plan::new(tree, weight, forest.combine, columns, output))
            .collect();
        base = plans.iter().fold(base, |sum, plan| sum + plan.base);
        blocks.par_iter_mut().for_each(|block| {
            for (tree, plan) in trees.iter().zip(&plans) {
                dispatch!(simd::level(), simd => block.add(simd, tree, plan));
            }
            progress((block.len() * trees.len()) as f64 / (rows * forest.trees.len()) as f64);
        });
    }
    (base, blocks)
}
