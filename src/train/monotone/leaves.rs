//! Clamps a finished tree's leaves so that it is monotone, to the last bit.

use super::{Boundary, Bounds, Direction};
use crate::forest::{Combine, Entry, Leaves, Node, Tree};

/// A leaf of classes stores two weights in 24 bits each. With 13 bits in a boundary and 11 in the leaf's weight their
/// product is exact, so leaves of any weight that are clamped to one boundary give the very same share.
const SHARE_STEPS: f64 = 8192.0;
const WEIGHT_SPARE_BITS: u32 = 13;

/// The leaves under a node.
#[derive(Clone, Copy)]
struct Subtree {
    mean: f64,
    extremes: Bounds,
}

/// `tree`, answering only as `directions` allow. Its leaves hold a number, or two classes' shares or corrections.
pub fn made_monotone(tree: Tree, directions: &[Direction]) -> Tree {
    if directions.is_empty() {
        return tree;
    }
    let (weights, has_shares) = (tree.weights(), matches!(tree.leaves, Leaves::Distributions(_)));
    let subtrees = summarise(&tree, &weights);
    // The rounding in a forest's mean could reverse two values that all but touch, so those are made equal.
    let Bounds { least, most } = subtrees[0].extremes;
    let hair = if has_shares { 0.0 } else { 1e-7 * (most - least) + 1e-12 * most.abs() };
    let settle = |value: f64, bounds: Bounds| match value {
        _ if value <= bounds.least + hair => bounds.least,
        _ if value >= bounds.most - hair => bounds.most,
        _ => value,
    };

    let (mut bounds, mut answers) = (vec![Bounds::NONE; weights.len()], Vec::new());
    for (index, node) in tree.shape.nodes().enumerate() {
        let own = bounds[index];
        let Node::Split { split, left } = node else {
            answers.push(settle(subtrees[index].mean, own));
            continue;
        };
        // The highest threshold parts missing values from the rest, and they have no place in the order.
        let rises = directions[split.feature].rises().filter(|_| split.threshold < f64::MAX);
        let boundary = rises.map(|rises| {
            let value = own.between([subtrees[left].mean, subtrees[left + 1].mean], [weights[left], weights[left + 1]]);
            // Between the top of the lower side and the bottom of the upper, a boundary moves no leaf needlessly.
            let top = subtrees[left + usize::from(!rises)].extremes.most;
            let bottom = subtrees[left + usize::from(rises)].extremes.least;
            let value = value.clamp(top.min(bottom), top.max(bottom));
            let value = if has_shares { (value * SHARE_STEPS).round() / SHARE_STEPS } else { value };
            Boundary { value: settle(value, own), rises }
        });
        [bounds[left], bounds[left + 1]] = own.divided(boundary);
    }
    Tree { leaves: with_answers(tree.leaves, answers), ..tree }
}

fn summarise(tree: &Tree, weights: &[f64]) -> Vec<Subtree> {
    let mut subtrees = vec![Subtree { mean: 0.0, extremes: Bounds::NONE }; weights.len()];
    for (index, node) in tree.shape.nodes().enumerate().rev() {
        subtrees[index] = match node {
            Node::Leaf(leaf) => {
                let mean = answer(&tree.leaves, leaf);
                Subtree { mean, extremes: Bounds { least: mean, most: mean } }
            }
            Node::Split { left, .. } => {
                let (a, b) = (subtrees[left], subtrees[left + 1]);
                let (least, most) = (a.extremes.least.min(b.extremes.least), a.extremes.most.max(b.extremes.most));
                let mean = a.mean + (b.mean - a.mean) * (weights[left + 1] / weights[index]);
                Subtree { mean, extremes: Bounds { least, most } }
            }
        };
    }
    subtrees
}

/// A leaf's number, or what it says of the second class.
fn answer(leaves: &Leaves, leaf: usize) -> f64 {
    let (last, mut answer) = (usize::from(!matches!(leaves, Leaves::Numbers { .. })), 0.0);
    Combine::Mean.outputs(leaves.get(leaf), |output, value| answer = if output == last { value } else { answer });
    answer
}

fn with_answers(leaves: Leaves, answers: Vec<f64>) -> Leaves {
    let entries = |values: [f64; 2]| {
        let all = (0..).zip(values).map(|(index, value)| Entry { index, value: value as f32 });
        Vec::from_iter(all.filter(|entry| entry.value != 0.0))
    };
    match leaves {
        Leaves::Numbers { weights, .. } => Leaves::Numbers { values: answers, weights },
        // What the second class gains, the first loses.
        Leaves::Vectors { weights, .. } => {
            Leaves::Vectors { values: answers.iter().map(|&change| entries([-change, change])).collect(), weights }
        }
        Leaves::Distributions(ref old) => {
            let shares = |(leaf, &share): (usize, &f64)| {
                if share == answer(&leaves, leaf) {
                    return old.get(leaf).to_vec();
                }
                let bits = (leaves.weight(leaf) as f32).to_bits() + (1 << (WEIGHT_SPARE_BITS - 1));
                let weight = f64::from(f32::from_bits(bits >> WEIGHT_SPARE_BITS << WEIGHT_SPARE_BITS));
                entries([(1.0 - share) * weight, share * weight])
            };
            Leaves::Distributions(answers.iter().enumerate().map(shares).collect())
        }
    }
}
