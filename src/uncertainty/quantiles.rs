//! Meinshausen's quantile forest: a row's distribution is that of the training targets in the leaves that it reaches.
//!
//! It is kept as a twin of the forest with the same splits, whose "classes" are the distinct targets. So it is walked,
//! stored and checked by the code that serves classification.

use std::ops::Range;

use rayon::prelude::*;

use crate::dataset::Dataset;
use crate::forest::{ClassWeight, Combine, Forest, Inputs, Leaves, Node, Tree};
use crate::train::Bags;

/// Rows whose leaves are found at once, which bounds the memory that predicting takes.
const LEAVES_AT_ONCE: usize = 1 << 23;

/// The training targets in each leaf.
#[derive(Clone, Debug, PartialEq)]
pub struct QuantileForest {
    /// The distinct training targets, rising.
    pub targets: Vec<f64>,
    /// Trees whose leaves weigh indices into `targets`.
    pub forest: Forest,
}

impl QuantileForest {
    /// Fills the leaves of `forest`, whose trees are numbered from `first_tree` in `bags`.
    pub fn new(dataset: &Dataset, bags: &Bags, forest: &Forest, first_tree: usize) -> Self {
        let mut targets = dataset.target.values.clone();
        targets.sort_unstable_by(f64::total_cmp);
        targets.dedup();
        let index_of = |value: &f64| targets.partition_point(|target| target < value) as u32;
        let indices: Vec<u32> = dataset.target.values.par_iter().map(index_of).collect();

        let twin = |(number, (tree, leaves)): (usize, (&Tree, Vec<u32>))| {
            let in_bag = bags.counts(first_tree + number).into_iter().enumerate().filter(|&(_, count)| count > 0);
            let weight = |row: usize| dataset.weights.as_ref().map_or(1.0, |weights| weights[row]);
            let mut members: Vec<_> =
                in_bag.map(|(row, count)| (leaves[row], indices[row], f64::from(count) * weight(row))).collect();
            members.sort_by_key(|&(leaf, target, _)| (leaf, target));
            twin_of(tree, &members)
        };
        let leaves = forest.leaves(&dataset.features, 0..dataset.rows());
        let trees = forest.trees.par_iter().zip(leaves).enumerate().map(twin).collect();
        Self { forest: Forest { trees, classes: Some(targets.len()), combine: Combine::Mean }, targets }
    }

    /// For each of `rows`, the first target at which the running weight reaches each of `levels`.
    pub fn predict<'a>(&self, features: impl Into<Inputs<'a>>, rows: Range<usize>, levels: &[f64]) -> Vec<f64> {
        let features = features.into();
        let mut quantiles = vec![0.0; rows.len() * levels.len()];
        let size = (LEAVES_AT_ONCE / self.forest.trees.len()).max(1);
        for (start, out) in rows.clone().step_by(size).zip(quantiles.chunks_mut(size * levels.len().max(1))) {
            let leaves = self.forest.leaves(features, start..rows.end.min(start + size));
            out.par_chunks_mut(levels.len()).enumerate().for_each_init(Vec::new, |shares, (row, out)| {
                shares.clear();
                for (tree, leaves) in self.forest.trees.iter().zip(&leaves) {
                    Combine::Mean
                        .outputs(tree.leaf(leaves[row] as usize), |target, share| shares.push((target, share)));
                }
                shares.sort_by_key(|&(target, _)| target);
                let mut total = 0.0;
                for (_, share) in shares.iter_mut() {
                    total += *share;
                    *share = total;
                }
                for (out, level) in out.iter_mut().zip(levels) {
                    *out = self.targets[shares[shares.partition_point(|&(_, running)| running < level * total)].0];
                }
            });
        }
        quantiles
    }
}

/// `members` are the bag's rows as leaf, target and weight, sorted. Every leaf has some.
fn twin_of(tree: &Tree, members: &[(u32, u32, f64)]) -> Tree {
    let (mut counts, mut classes) = (Vec::new(), Vec::new());
    for members in members.chunk_by(|a, b| a.0 == b.0) {
        // The leaf's own weight is the unit, since training may have rescaled extreme weights.
        let unit = tree.leaf(members[0].0 as usize).weight() / members.iter().map(|member| member.2).sum::<f64>();
        let class = |same: &[(u32, u32, f64)]| {
            let weight = same.iter().map(|member| member.2).sum::<f64>() * unit;
            ClassWeight { class: same[0].1, weight: (weight as f32).max(f32::MIN_POSITIVE) }
        };
        let before = classes.len();
        classes.extend(members.chunk_by(|a, b| a.1 == b.1).map(class));
        counts.push((classes.len() - before) as u32);
    }
    let splits = tree.nodes().filter_map(|node| if let Node::Split { split, .. } = node { Some(split) } else { None });
    let is_leaf = tree.nodes().map(|node| matches!(node, Node::Leaf(_)));
    Tree::assemble(is_leaf, splits, Leaves::Classes(&counts, &classes), tree.orders().to_vec())
        .expect("it has the shape of a tree")
}
