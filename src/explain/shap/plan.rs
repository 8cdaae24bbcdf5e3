//! What explaining one output of one tree needs that is the same for every row: its edges, depth first.

use super::quadrature::{self, Point};
use crate::explain::Columns;
use crate::forest::{Combine, Leaf, Node, Tree};

pub struct Plan {
    /// The tree's mean answer for its training rows.
    pub base: f64,
    /// Parents before children. Edges with nothing but zeros below them are left out, as most are for one of many classes.
    pub edges: Vec<Edge>,
    /// The most edges on a path.
    pub depth: usize,
    pub points: Vec<Point>,
}

/// The step from a split to one of its children.
#[derive(Clone, Copy)]
pub struct Edge {
    /// The split's node.
    pub parent: u32,
    pub right: bool,
    /// How many edges lie above it.
    pub depth: u32,
    pub column: u32,
    /// The child's share of the split's weight.
    pub share: f64,
    /// The product of the shares of the edges above it on the same column.
    pub passed: f64,
    /// The child's value if it is a leaf, else 0.
    pub value: f64,
}

impl Plan {
    /// For a tree whose answer is multiplied by `weight`.
    pub fn new(tree: &Tree, weight: f64, combine: Combine, columns: &Columns, output: usize) -> Self {
        let weights = tree.weights();
        let (base, values) = leaf_values(tree, combine, output, &weights);
        let mut matters = vec![false; values.len()];
        for (index, node) in tree.shape.nodes().enumerate().rev() {
            matters[index] = match node {
                Node::Split { left, .. } => matters[left] || matters[left + 1],
                Node::Leaf(_) => values[index] != 0.0,
            };
        }

        let (mut edges, mut path) = (Vec::with_capacity(values.len()), Vec::<Edge>::new());
        // For each column, the product of its shares along the path, and its number of edges there.
        let mut on_path = vec![(1.0, 0_u32); columns.count()];
        let (mut distinct, mut most_distinct, mut most_depth) = (0_usize, 0, 0);
        let mut waiting = vec![(0, true, 0), (0, false, 0)];
        while let Some((parent, right, depth)) = waiting.pop() {
            let Node::Split { split, left } = tree.shape.node(parent) else { continue };
            let child = left + usize::from(right);
            if !matters[child] {
                continue;
            }
            for done in path.drain(depth..).rev() {
                let (passed, uses) = &mut on_path[done.column as usize];
                (*passed, *uses) = (done.passed, *uses - 1);
                distinct -= usize::from(*uses == 0);
            }
            let (column, share) = (columns.of_feature(split.feature), weights[child] / weights[parent]);
            let (passed, uses) = on_path[column];
            let edge = Edge {
                parent: parent as u32,
                right,
                depth: depth as u32,
                column: column as u32,
                share,
                passed,
                value: weight * values[child],
            };
            on_path[column] = (passed * share, uses + 1);
            distinct += usize::from(uses == 0);
            (most_distinct, most_depth) = (most_distinct.max(distinct), most_depth.max(depth + 1));
            edges.push(edge);
            path.push(edge);
            waiting.extend([(child, true, depth + 1), (child, false, depth + 1)]);
        }
        Self { base: weight * base, edges, depth: most_depth, points: quadrature::points(most_distinct.div_ceil(2)) }
    }
}

/// The weighted mean of the leaves, and each node's value. A shift changes no SHAP value, so numbers are measured from
/// one of them, and a target near a billion keeps its digits.
fn leaf_values(tree: &Tree, combine: Combine, output: usize, weights: &[f64]) -> (f64, Vec<f64>) {
    let origin = match tree.leaves.get(0) {
        Leaf::Number(value) => value,
        _ => 0.0,
    };
    let mut values = vec![0.0; tree.shape.node_count()];
    for (node, value) in tree.shape.nodes().zip(&mut values) {
        if let Node::Leaf(leaf) = node {
            combine.outputs(tree.leaves.get(leaf), |which, answer| {
                *value += if which == output { answer - origin } else { 0.0 }
            });
        }
    }
    let moment: f64 = values.iter().zip(weights).map(|(value, weight)| value * weight).sum();
    (origin + moment / weights[0], values)
}
