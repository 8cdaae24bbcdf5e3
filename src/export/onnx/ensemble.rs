//! Trees as the attributes of ONNX's `TreeEnsemble`, where a leaf adds one number to one output.
//!
//! A leaf of several classes has more to add, so a tree is written in layers. Layer k holds each leaf's k-th class,
//! and only the splits that lead to such a leaf. Few leaves of a deep tree are mixed, so later layers are small.

use std::collections::VecDeque;

use super::proto::{Attribute, Tensor};
use crate::forest::{Combine, Leaves, Node, Split, Tree};

/// `BRANCH_LEQ`: the true branch is taken up to the threshold.
const AT_MOST: u8 = 0;

#[derive(Default)]
pub struct Ensemble {
    roots: Vec<i64>,
    features: Vec<i64>,
    thresholds: Vec<f64>,
    missing_left: Vec<i64>,
    /// For the left and the right: each split's child, and whether that is a leaf.
    children: [(Vec<i64>, Vec<i64>); 2],
    leaf_outputs: Vec<i64>,
    leaf_values: Vec<f64>,
}

impl Ensemble {
    /// Adds a tree whose outputs start at `first_output`. `input_of` says where a feature is in the operator's input.
    pub fn add(
        &mut self,
        Tree { shape: tree, leaves }: &Tree,
        combine: Combine,
        first_output: usize,
        input_of: impl Fn(usize) -> usize,
    ) {
        // For each node, the most outputs of any leaf below it.
        let mut layers = vec![0; tree.node_count()];
        for (index, node) in tree.nodes().enumerate().rev() {
            match node {
                Node::Split { left, .. } => layers[index] = usize::max(layers[left], layers[left + 1]),
                Node::Leaf(leaf) => combine.outputs(leaves.get(leaf), |_, _| layers[index] += 1),
            }
        }
        for layer in 0..layers[0].max(1) {
            self.roots.push(self.features.len() as i64);
            let mut waiting = VecDeque::from([0]);
            while let Some(index) = waiting.pop_front() {
                let (split, children) = match tree.node(index) {
                    Node::Split { split, left } => {
                        (Split { feature: input_of(split.feature), ..split }, [left, left + 1])
                    }
                    // A root must be a split, so a lone leaf hangs from both sides of one.
                    Node::Leaf(_) => (Split { feature: 0, threshold: 0.0, missing_right: false }, [index; 2]),
                };
                self.push_split(split);
                for (side, child) in children.into_iter().enumerate() {
                    let node = tree.node(child);
                    let goes_on = matches!(node, Node::Split { .. }) && layer < layers[child];
                    let id = if goes_on {
                        waiting.push_back(child);
                        self.features.len() + waiting.len() - 1
                    } else {
                        let (output, value) = output_in_layer(node, leaves, combine, layer);
                        self.leaf_outputs.push((first_output + output) as i64);
                        self.leaf_values.push(value);
                        self.leaf_values.len() - 1
                    };
                    self.children[side].0.push(id as i64);
                    self.children[side].1.push((!goes_on).into());
                }
            }
        }
    }

    pub fn splits(&self) -> usize {
        self.features.len()
    }

    pub fn into_attributes(self, outputs: usize) -> Vec<Attribute> {
        let [(left, left_is_leaf), (right, right_is_leaf)] = self.children;
        vec![
            Attribute::of_int("n_targets", outputs as i64),
            Attribute::of_ints("tree_roots", self.roots),
            Attribute::of_tensor("nodes_modes", Tensor::bytes(vec![AT_MOST; self.features.len()])),
            Attribute::of_ints("nodes_featureids", self.features),
            Attribute::of_tensor("nodes_splits", Tensor::doubles(&self.thresholds)),
            Attribute::of_ints("nodes_missing_value_tracks_true", self.missing_left),
            Attribute::of_ints("nodes_truenodeids", left),
            Attribute::of_ints("nodes_trueleafs", left_is_leaf),
            Attribute::of_ints("nodes_falsenodeids", right),
            Attribute::of_ints("nodes_falseleafs", right_is_leaf),
            Attribute::of_ints("leaf_targetids", self.leaf_outputs),
            Attribute::of_tensor("leaf_weights", Tensor::doubles(&self.leaf_values)),
        ]
    }

    fn push_split(&mut self, Split { feature, threshold, missing_right }: Split) {
        self.features.push(feature as i64);
        // The forest counts infinity as the largest finite number, so there it goes left too.
        self.thresholds.push(if threshold == f64::MAX { f64::INFINITY } else { threshold });
        self.missing_left.push((!missing_right).into());
    }
}

/// What ends a layer's path at `node`: one of a leaf's outputs, or zero.
fn output_in_layer(node: Node, leaves: &Leaves, combine: Combine, layer: usize) -> (usize, f64) {
    let (mut found, mut seen) = ((0, 0.0), 0);
    if let Node::Leaf(leaf) = node {
        combine.outputs(leaves.get(leaf), |output, value| {
            found = if seen == layer { (output, value) } else { found };
            seen += 1;
        });
    }
    found
}
