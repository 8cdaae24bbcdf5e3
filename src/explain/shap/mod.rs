//! Exact SHAP values: each column's fair share of the distance from the forest's usual answer to its answer for a row.
//!
//! A column that is left out is averaged over by the weights of the training rows in each node, as in TreeSHAP. A leaf
//! of value v then gives column i the share v · ∫₀¹ g_i(t) · Π_j f_j(t) dt, where f_j(t) = z_j·(1 − t) + o_j·t and
//! g_i(t) = (o_i − z_i) / f_i(t). Here z_j is the share of the weight that passes the path's tests on column j, and o_j
//! is 1 if the row passes them all, else 0. The integrand is a polynomial, so Gauss–Legendre quadrature is exact, and
//! every f lies between 0 and 1, so depth costs no precision.
//!
//! The values are linear in the leaves, so they pass through the model's link too: for each row, a leaf is worth its
//! outputs times the link's mean gradient between the base and that row. They then add up to the very answer.

mod kernel;
mod plan;
mod quadrature;

use fearless_simd::dispatch;
use rayon::prelude::*;

use super::importance::Tally;
use super::{Columns, Importance, Progress};
use crate::dataset::{Dataset, Features};
use crate::forest::{Combine, Forest, Tree};
use crate::model::{Answers, Model};
use crate::simd;
use crate::uncertainty::Link;
use kernel::ShapBlock;
use plan::Plan;

/// The SHAP values of some rows. For each row, its base and its values add up to the explained number.
#[derive(Clone, Debug, PartialEq)]
pub struct Shap {
    /// The answer for each row: a number, or a class's probability.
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
    pub fn new(
        (forest, link): (&Forest, &Link),
        features: &Features,
        columns: &Columns,
        outputs: &[usize],
        progress: Progress,
    ) -> Self {
        assert_eq!(outputs.len(), features.rows(), "each row needs an output");
        let (rows, width) = (features.rows(), columns.count());
        // A median is no sum of the trees, so it has no exact SHAP values. Their mean is explained in its place.
        let combine = if forest.combine == Combine::Median { Combine::Mean } else { forest.combine };
        let (sums, base) = (forest.predict_rows(features, 0..rows, combine), base_of(forest));
        let sum = |row: usize| &sums.values[row * base.len()..][..base.len()];
        let mut shap = Self {
            explained: (0..rows).map(|row| link.answer(sum(row), outputs[row])).collect(),
            base: outputs.iter().map(|&output| link.answer(&base, output)).collect(),
            values: vec![0.0; rows * width],
            columns: width,
        };
        // Without calibration a class's answer rests on that class alone, so its rows go together and skip most edges.
        let only = |row: u32| link.calibration.is_none().then_some(outputs[row as usize]);
        let mut order: Vec<u32> = (0..rows as u32).collect();
        order.sort_by_key(|&row| only(row));
        for chosen in order.chunk_by(|&a, &b| only(a) == only(b)) {
            let progress = |done: f64| progress(done * chosen.len() as f64 / rows as f64);
            let gradient =
                |place: usize| link.mean_gradient(&base, sum(chosen[place] as usize), outputs[chosen[place] as usize]);
            let features = features.take(chosen);
            let blocks = sum_over_trees(forest, &features, columns, (only(chosen[0]), &gradient), &progress);
            let places = blocks.iter().flat_map(|block| (0..block.len()).map(move |place| (block, place)));
            for (&row, (block, place)) in chosen.iter().zip(places) {
                for (column, value) in shap.values[row as usize * width..][..width].iter_mut().enumerate() {
                    *value = block.sum(place, column);
                }
            }
        }
        shap
    }

    /// Explains as many of the rows as is [affordable](Self::affordable_rows), but at most `most`, and returns those too.
    pub fn of_sample(
        model: &Model,
        all: &Dataset,
        class: Option<usize>,
        (most, seed): (usize, u64),
        progress: Progress,
    ) -> (Self, Dataset) {
        let rows = all.take(&super::sample(all.rows(), Self::affordable_rows(&model.forest).min(most), seed));
        let outputs = Self::outputs(&model.predict(&rows.features), class);
        (Self::new(model.linked(), &rows.features, &Columns::of(model.schema()), &outputs, progress), rows)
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

/// The sum of the trees when nothing is known of a row: each one's mean answer for its training rows.
fn base_of(forest: &Forest) -> Vec<f64> {
    let mean = |tree: &Tree| {
        let (leaves, origin, mut sums) = (0..tree.leaves.count(), plan::origin(tree), vec![0.0; forest.output.width()]);
        for leaf in leaves.clone() {
            let weight = tree.leaves.weight(leaf);
            forest.combine.outputs(tree.leaves.get(leaf), |output, value| sums[output] += weight * (value - origin));
        }
        let total: f64 = leaves.map(|leaf| tree.leaves.weight(leaf)).sum();
        sums.into_iter().map(|sum| origin + sum / total).collect()
    };
    let means: Vec<Vec<f64>> = forest.trees.par_iter().map(mean).collect();
    // Measuring from one tree's mean keeps the digits of a target that is far from zero.
    let (mut base, first_stage) = (vec![0.0; means[0].len()], forest.first_stage().len());
    for (position, (mean, weight)) in means.iter().zip(forest.tree_weights()).enumerate() {
        let distances =
            mean.iter().zip(&means[0]).map(|(own, first)| if position < first_stage { own - first } else { *own });
        base.iter_mut().zip(distances).for_each(|(base, distance)| *base += weight * distance);
    }
    base.iter().zip(&means[0]).map(|(rise, first)| first + rise).collect()
}

/// The rows, with their values summed over the trees in order. `gradient` says what each output is worth to a row; if
/// `only` one is worth anything, the others are passed over.
fn sum_over_trees<'a>(
    forest: &Forest,
    features: &'a Features,
    columns: &Columns,
    (only, gradient): (Option<usize>, &(dyn Fn(usize) -> Vec<f64> + Sync)),
    progress: Progress,
) -> Vec<ShapBlock<'a>> {
    let (rows, threads) = (features.rows(), rayon::current_num_threads());
    let size = ShapBlock::size_for(rows.div_ceil(threads));
    let block = |start: usize| {
        let own = start..rows.min(start + size);
        let worths = own.clone().map(gradient).map(|all| only.map_or(all.clone(), |output| vec![all[output]]));
        ShapBlock::new(features, own, columns.count(), &worths.collect::<Vec<_>>())
    };
    let mut blocks: Vec<ShapBlock> = (0..rows).into_par_iter().step_by(size).map(block).collect();
    // A plan is larger than its tree, so only a few exist at a time.
    for (trees, weights) in forest.trees.chunks(4 * threads).zip(forest.tree_weights().chunks(4 * threads)) {
        let plan = |(tree, &weight)| Plan::new(tree, weight, forest.combine, columns, only);
        let plans: Vec<Plan> = trees.par_iter().zip(weights).map(plan).collect();
        blocks.par_iter_mut().for_each(|block| {
            for (tree, plan) in trees.iter().zip(&plans) {
                dispatch!(simd::level(), simd => block.add(simd, tree, plan));
            }
            progress((block.len() * trees.len()) as f64 / (rows * forest.trees.len()) as f64);
        });
    }
    blocks
}
