//! Importance as the fall in impurity at a column's splits.

use rayon::prelude::*;

use super::importance::Tally;
use super::{Columns, Importance};
use crate::dataset::Output;
use crate::forest::{Forest, Node, Tree};
use crate::train::{Criterion, split_gains};

/// For each column, by how much its splits lower a tree's mean impurity, with the standard error over the trees. For
/// survival it is the squared error of the risk.
pub fn impurity_importance(forest: &Forest, criterion: Criterion, columns: &Columns) -> Vec<Importance> {
    if let Output::Hazards(_) = forest.output {
        return impurity_importance(&forest.of_risk(), criterion, columns);
    }
    let mut tallies = vec![Tally::default(); columns.count()];
    for trees in forest.first_stage().chunks(16 * rayon::current_num_threads()) {
        for gains in trees.par_iter().map(|tree| gains(tree, criterion, columns)).collect::<Vec<_>>() {
            tallies.iter_mut().zip(gains).for_each(|(tally, gain)| tally.add(gain));
        }
    }
    tallies.into_iter().map(Tally::importance).collect()
}

/// Each column's part in the fall from the root's impurity to the mean impurity of the leaves.
fn gains(tree: &Tree, criterion: Criterion, columns: &Columns) -> Vec<f64> {
    let mut gains = vec![0.0; columns.count()];
    for (node, gain) in tree.shape.nodes().zip(split_gains(tree, criterion)) {
        if let Node::Split { split, .. } = node {
            gains[columns.of_feature(split.feature)] += gain;
        }
    }
    gains
}
