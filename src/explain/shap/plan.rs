//! What explaining one tree needs that is the same for every row: its edges, depth first.

use super::quadrature::{self, Point};
use crate::explain::Columns;
use crate::forest::{Combine, Leaf, Node, Tree};
use crate::sparse::SparseRows;

pub struct Plan {
    /// For each node, what it answers if it is a leaf, by output. If only one output is explained, it is number 0.
    pub values: SparseRows<f64>,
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
    pub child: u32,
}

impl Plan {
    /// For a tree whose answer is multiplied by `weight`.
    pub fn new(tree: &Tree, weight: f64, combine: Combine, columns: &Columns, only: Option<usize>) -> Self {
        let weights = tree.weights();
        let values = leaf_values(tree, weight, combine, only);
        let mut matters = vec![false; weights.len()];
        for (index, node) in tree.shape.nodes().enumerate().rev() {
            matters[index] = match node {
                Node::Split { left, .. } => matters[left] || matters[left + 1],
                Node::Leaf(_) => !values.row(index).is_empty(),
            };
        }

        let (mut edges, mut path) = (Vec::with_capacity(weights.len()), Vec::<Edge>::new());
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
                child: child as u32,
            };
            on_path[column] = (passed * share, uses + 1);
            distinct += usize::from(uses == 0);
            (most_distinct, most_depth) = (most_distinct.max(distinct), most_depth.max(depth + 1));
            edges.push(edge);
            path.push(edge);
            waiting.extend([(child, true, depth + 1), (child, false, depth + 1)]);
        }
        Self { values, edges, depth: most_depth, points: quadrature::points(most_distinct.div_ceil(2)) }
    }
}

/// A shift changes no SHAP value, so numbers are measured from one of them, and a target near a billion keeps its digits.
pub fn origin(tree: &Tree) -> f64 {
    if let Leaf::Number(value) = tree.leaves.get(0) { value } else { 0.0 }
}

fn leaf_values(tree: &Tree, weight: f64, combine: Combine, only: Option<usize>) -> SparseRows<f64> {
    let (mut values, mut own, origin) = (SparseRows::default(), Vec::new(), origin(tree));
    for node in tree.shape.nodes() {
        if let Node::Leaf(leaf) = node {
            combine.outputs(tree.leaves.get(leaf), |output, value| {
                if only.is_none_or(|only| only == output) && value != origin {
                    own.push((only.map_or(output as u32, |_| 0), weight * (value - origin)));
                }
            });
        }
        values.push(own.drain(..));
    }
    values
}
