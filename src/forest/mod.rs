//! Grown trees, and the one predictor that serves every task.
//!
//! A tree is a [`Shape`], which sends a row to a leaf, and a table of [`Leaves`], which says what that leaf answers. Rows
//! are routed only by a [`Block`], and a forest's trees are weighed only by its [`TreeGroup`]s.

mod assemble;
mod block;
mod builder;
pub(crate) mod decimal;
mod inputs;
pub(crate) mod key;
mod leaves;
mod members;
mod places;
mod predict;
mod projected;
mod prune;
mod shape;
mod sweep;
mod walk;

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::dataset::Output;
pub use block::{Block, RowSet};
pub(crate) use builder::TreeBuilder;
pub use inputs::Inputs;
pub use leaves::{Entry, Leaf, LeafEntries, Leaves};
pub use places::LevelPlaces;
pub use predict::{Predictions, RunningAnswers};
pub(crate) use predict::{median, variance};
pub use shape::{Node, Shape, Split};
pub use walk::Router;

/// A weighted sum of groups of trees.
#[derive(Clone, Debug, PartialEq)]
pub struct Forest {
    /// The trees, group after group.
    pub trees: Vec<Tree>,
    /// At least one group. Those of the first stage come first, and their weights add up to 1.
    pub groups: Vec<TreeGroup>,
    /// What it gives for each row.
    pub output: Output,
    /// How the answers of a group's trees become one.
    pub combine: Combine,
}

/// Consecutive trees of a forest that are averaged together.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TreeGroup {
    /// How many trees; at least one.
    pub trees: usize,
    /// What their answer is multiplied by.
    pub weight: f64,
    /// Whether they belong to the second stage, which learned the errors of the first instead of the target.
    pub corrects: bool,
}

/// A decision tree.
#[derive(Clone, Debug, PartialEq)]
pub struct Tree {
    /// Its splits.
    pub shape: Shape,
    /// What its leaves hold.
    pub leaves: Leaves,
}

/// How the trees' answers become one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Combine {
    /// The mean of the leaves' values or class shares.
    #[default]
    Mean,
    /// Classification: each tree gives one vote, to its leaf's heaviest class.
    Majority,
    /// Regression: the median of the leaves' values.
    Median,
}

impl Forest {
    /// Breiman's forest: one group.
    pub fn plain(trees: Vec<Tree>, output: Output, combine: Combine) -> Self {
        Self { groups: vec![TreeGroup::plain(trees.len())], trees, output, combine }
    }

    /// The number of nodes in all trees, leaves included.
    pub fn node_count(&self) -> usize {
        self.trees.iter().map(|tree| tree.shape.node_count()).sum()
    }

    /// Each group, with the positions of its trees.
    pub fn group_ranges(&self) -> impl Iterator<Item = (TreeGroup, Range<usize>)> {
        self.groups.iter().scan(0, |end, &group| {
            *end += group.trees;
            Some((group, *end - group.trees..*end))
        })
    }

    /// What each tree's answer is multiplied by in the forest's mean.
    pub fn tree_weights(&self) -> Vec<f64> {
        self.groups.iter().flat_map(|group| std::iter::repeat_n(group.tree_weight(group.trees), group.trees)).collect()
    }

    /// The trees that learned the target itself. Proximity, quantiles and impurity belong to them.
    pub fn first_stage(&self) -> &[Tree] {
        &self.trees[..self.groups.iter().filter(|group| !group.corrects).map(|group| group.trees).sum()]
    }
}

impl TreeGroup {
    /// The one group of a plain forest.
    pub fn plain(trees: usize) -> Self {
        Self { trees, weight: 1.0, corrects: false }
    }

    /// What one tree's answer is multiplied by, when only `voters` of the trees may judge a row.
    pub fn tree_weight(self, voters: usize) -> f64 {
        self.weight / voters.max(1) as f64
    }

    /// Whether so many of the trees suffice to answer a row. A correction can be done without.
    pub fn can_answer(self, voters: usize) -> bool {
        voters > 0 || self.corrects
    }

    /// The group's part in the spread of a row's number, given the standard deviation between its trees.
    pub fn spread(self, deviation: f64) -> f64 {
        if self.corrects { 0.0 } else { self.weight * deviation }
    }
}

impl Tree {
    /// The total weight of the training rows that reached each node.
    pub fn weights(&self) -> Vec<f64> {
        let mut weights = vec![0.0; self.shape.node_count()];
        for (index, node) in self.shape.nodes().enumerate().rev() {
            weights[index] = match node {
                Node::Split { left, .. } => weights[left] + weights[left + 1],
                Node::Leaf(leaf) => self.leaves.weight(leaf),
            };
        }
        weights
    }
}
