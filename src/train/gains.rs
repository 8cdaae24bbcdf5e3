//! What each split of a finished tree gained, worked out again from its leaves.

use super::Criterion;
use crate::forest::{Combine, Node, Tree};

/// For each node, by how much its split lowers the tree's mean impurity; 0 for a leaf.
///
/// Leaves that hold medians do not tell the absolute error, so under `mae` it is the squared error of those medians.
pub fn split_gains(tree: &Tree, criterion: Criterion) -> Vec<f64> {
    let weights = tree.weights();
    let mut gains = vec![0.0; weights.len()];
    // For each node, the sum of weight × target: of the number, or of each class present.
    let mut sums: Vec<Vec<(u32, f64)>> = vec![Vec::new(); weights.len()];
    for (index, node) in tree.shape.nodes().enumerate().rev() {
        sums[index] = match node {
            Node::Leaf(leaf) => {
                let mut own = Vec::new();
                Combine::Mean
                    .outputs(tree.leaves.get(leaf), |output, value| own.push((output as u32, value * weights[index])));
                own
            }
            Node::Split { left, .. } => {
                let (mut both, other) = (std::mem::take(&mut sums[left]), std::mem::take(&mut sums[left + 1]));
                let mut sides: Vec<_> = both.drain(..).map(|(class, sum)| (class, [sum, 0.0])).collect();
                sides.extend(other.into_iter().map(|(class, sum)| (class, [0.0, sum])));
                sides.sort_by_key(|&(class, _)| class);
                for class in sides.chunk_by(|a, b| a.0 == b.0) {
                    let sums = [0, 1].map(|side| class.iter().map(|(_, sums)| sums[side]).sum());
                    gains[index] += gain(criterion, sums, [weights[left], weights[left + 1]]);
                    both.push((class[0].0, sums[0] + sums[1]));
                }
                both
            }
        };
    }
    gains.iter().map(|gain| gain / weights[0]).collect()
}

/// What one class, or the number, adds to the fall in weight × impurity, from its sum and the weight on each side.
fn gain(criterion: Criterion, sums: [f64; 2], weights: [f64; 2]) -> f64 {
    let score = |sum: f64, weight: f64| if sum > 0.0 { sum * libm::log(sum / weight) } else { 0.0 };
    let total = weights[0] + weights[1];
    let in_nats = || score(sums[0], weights[0]) + score(sums[1], weights[1]) - score(sums[0] + sums[1], total);
    match criterion {
        Criterion::Entropy => in_nats() / std::f64::consts::LN_2,
        Criterion::Poisson => in_nats(),
        Criterion::Gini | Criterion::Mse | Criterion::FriedmanMse | Criterion::Mae => {
            let step = sums[0] / weights[0] - sums[1] / weights[1];
            weights[0] * weights[1] / total * step * step
        }
    }
}
