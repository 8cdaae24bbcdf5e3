//! Single trees and their bags as plain arrays, from which Python builds scikit-learn's own trees.

use std::iter::repeat_n;

use anyhow::{Context, Result};
use numpy::IntoPyArray;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use rayon::prelude::*;

use super::targets::in_units;
use crate::forest::{Node, Tree};
use crate::model::Model;
use crate::train::split_gains;

/// What a tree has, or implies, for each of its nodes.
pub struct NodeArrays {
    /// The left child; -1 for a leaf, as is the feature.
    left: Vec<i64>,
    feature: Vec<i64>,
    threshold: Vec<f64>,
    missing_right: Vec<bool>,
    weight: Vec<f64>,
    /// The mean answer of the rows below, node after node.
    value: Vec<f64>,
    /// By how much the splits below lower the node's impurity.
    explained: Vec<f64>,
    /// How many of the bag's draws reached it. A tree does not keep that, so it is reckoned from the weights.
    draws: Vec<i64>,
}

impl NodeArrays {
    pub fn new(Model { forest, header, .. }: &Model, position: usize) -> Result<Self> {
        let tree = forest.trees.get(position).context("the forest has no such tree")?;
        let (settings, width, weight) = (&header.recipe.settings, forest.output.width(), tree.weights());
        let (count, gains) = (weight.len(), split_gains(tree, settings.criterion));
        let drawn = (header.training.rows as f64 * settings.sample_fraction).round().max(1.0);
        let is_counted = weight.iter().all(|weight| weight.fract() == 0.0) && weight[0] <= drawn;
        let draws_per_weight = if is_counted { 1.0 } else { drawn / weight[0] };
        let mut all = Self {
            left: vec![-1; count],
            feature: vec![-1; count],
            threshold: vec![0.0; count],
            missing_right: vec![false; count],
            value: vec![0.0; count * width],
            explained: vec![0.0; count],
            draws: vec![0; count],
            weight,
        };
        for (index, node) in tree.shape.nodes().enumerate().rev() {
            match node {
                Node::Leaf(leaf) => {
                    forest.combine.outputs(tree.leaves.get(leaf), |at, value| all.value[index * width + at] = value);
                    all.draws[index] = (all.weight[index] * draws_per_weight).round().max(1.0) as i64;
                }
                Node::Split { split, left } => {
                    (all.left[index], all.feature[index]) = (left as i64, split.feature as i64);
                    (all.threshold[index], all.missing_right[index]) = (split.threshold, split.missing_right);
                    all.explained[index] = gains[index] * all.weight[0] / all.weight[index];
                    [left, left + 1].into_iter().for_each(|child| all.add_child(index, child, width));
                }
            }
        }
        all.value = in_units(&header.schema, all.value);
        Ok(all)
    }

    pub fn into_dict(self, py: Python<'_>) -> PyResult<Bound<'_, PyDict>> {
        let dict = PyDict::new(py);
        for (name, array) in [("left", self.left), ("feature", self.feature), ("draws", self.draws)] {
            dict.set_item(name, array.into_pyarray(py))?;
        }
        let numbers = [
            ("threshold", self.threshold),
            ("weight", self.weight),
            ("value", self.value),
            ("explained", self.explained),
        ];
        numbers.into_iter().try_for_each(|(name, array)| dict.set_item(name, array.into_pyarray(py)))?;
        dict.set_item("missing_right", self.missing_right.into_pyarray(py))?;
        Ok(dict)
    }

    fn add_child(&mut self, parent: usize, child: usize, width: usize) {
        let share = self.weight[child] / self.weight[parent];
        (0..width).for_each(|at| self.value[parent * width + at] += share * self.value[child * width + at]);
        self.explained[parent] += share * self.explained[child];
        self.draws[parent] += self.draws[child];
    }
}

/// The node of each leaf.
pub fn leaf_nodes(tree: &Tree) -> Vec<u32> {
    (0..).zip(tree.shape.nodes()).filter(|(_, node)| matches!(node, Node::Leaf(_))).map(|(index, _)| index).collect()
}

/// The parent of each node. The root has itself.
pub fn parents(tree: &Tree) -> Vec<u32> {
    let splits = (0..).zip(tree.shape.nodes()).filter(|(_, node)| matches!(node, Node::Split { .. }));
    [0].into_iter().chain(splits.flat_map(|(index, _)| [index; 2])).collect()
}

/// For each tree, the training rows that it drew, each as often as it did.
pub fn bags(model: &Model) -> Result<Vec<Vec<i32>>> {
    let bags = model.bags_alone().context("this model keeps too little of its rows to draw its bags again")?;
    let rows = |tree| (0..).zip(bags.draws(tree)).flat_map(|(row, count)| repeat_n(row, count.into())).collect();
    Ok((0..model.forest.trees.len()).into_par_iter().map(rows).collect())
}
