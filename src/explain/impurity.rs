//! Importance as the fall in impurity at a column's splits, plain or corrected for what chance alone would give.
//!
//! The plain figure favours columns with many values, which offer more thresholds to be lucky with. The corrected one
//! (Nembrini, König and Wright 2018) subtracts the figure of the column's shadow, which has the same luck.

use rayon::prelude::*;

use super::importance::Tally;
use super::shadows::Shadowed;
use super::{Columns, Importance, Progress};
use crate::dataset::Dataset;
use crate::forest::{Forest, Leaf, Node, Tree};
use crate::train::{self, Criterion, Settings};

/// How many sets of shadows are drawn. An odd number gives Student's distribution a closed form.
const ROUNDS: usize = 21;
const LEAST_TREES_PER_ROUND: usize = 5;

/// For each column, by how much its splits lower a tree's mean impurity, with the standard error over the trees.
///
/// Leaves that hold medians do not tell the absolute error, so under `mae` it is the squared error of those medians.
pub fn impurity_importance(forest: &Forest, criterion: Criterion, columns: &Columns) -> Vec<Importance> {
    let mut tallies = vec![Tally::default(); columns.count()];
    for trees in forest.trees.chunks(16 * rayon::current_num_threads()) {
        for gains in trees.par_iter().map(|tree| gains(tree, criterion, columns)).collect::<Vec<_>>() {
            tallies.iter_mut().zip(gains).for_each(|(tally, gain)| tally.add(gain));
        }
    }
    tallies.into_iter().map(Tally::importance).collect()
}

/// For each column, its impurity importance less that of its shadow, in forests grown for the purpose.
///
/// The trees are shared among rounds that each draw new shadows. A column of noise is one more draw of its shadows,
/// which gives it a p-value however few columns there are.
pub fn corrected_importance(
    dataset: &Dataset,
    columns: &Columns,
    settings: &Settings,
    progress: Progress,
) -> Result<Vec<Importance>, train::Error> {
    let all: Vec<usize> = (0..columns.count()).collect();
    let settings = Settings { trees: settings.trees.div_ceil(ROUNDS).max(LEAST_TREES_PER_ROUND), ..settings.clone() };
    let mut rounds = Vec::new();
    for round in 0..ROUNDS {
        let shadowed = Shadowed::new(dataset, columns, &all, 1, &settings, round);
        let forest = train::fit(&shadowed.dataset, &shadowed.settings)?;
        let importance = impurity_importance(&forest, settings.criterion, &shadowed.columns);
        rounds.push(importance.into_iter().map(|column| column.value).collect::<Vec<_>>());
        progress(1.0 / ROUNDS as f64);
    }
    let corrected = |&column: &usize| {
        let pairs = rounds.iter().map(|gains| (gains[column], gains[all.len() + column]));
        // Chance gains are skewed like chi-square, and the cube root makes that nearly normal (Wilson and Hilferty).
        let real = Tally::of(pairs.clone().map(|(real, _)| libm::cbrt(real)));
        let shadows = Tally::of(pairs.clone().map(|(_, shadow)| libm::cbrt(shadow)));
        // Shadows that were hardly ever chosen say little of the spread, so the column's own is its floor.
        let spread = shadows.deviation().zip(real.deviation()).map_or(0.0, |(shadows, own)| shadows.max(own));
        let lead = (real.mean() - shadows.mean()) / (spread * (1.0 + 1.0 / ROUNDS as f64).sqrt());
        let p_value = Some(if lead.is_nan() { 1.0 } else { student_tail(lead) });
        Importance { p_value, ..Tally::of(pairs.map(|(real, shadow)| real - shadow)).importance() }
    };
    Ok(all.iter().map(corrected).collect())
}

/// The chance of `t` or more under Student's distribution with `ROUNDS − 1` degrees of freedom.
fn student_tail(t: f64) -> f64 {
    let sine = libm::sin(libm::atan(t / (ROUNDS as f64 - 1.0).sqrt()));
    let (mut term, mut sum) = (1.0, 0.0);
    for index in 0..ROUNDS / 2 {
        sum += term;
        term *= (1.0 - sine * sine) * (2 * index + 1) as f64 / (2 * index + 2) as f64;
    }
    (0.5 - 0.5 * sine * sum).clamp(f64::EPSILON, 1.0)
}

/// Each column's part in the fall from the root's impurity to the mean impurity of the leaves.
fn gains(tree: &Tree, criterion: Criterion, columns: &Columns) -> Vec<f64> {
    let weights = tree.weights();
    let mut gains = vec![0.0; columns.count()];
    // For each node, the sum of weight × target: of the number, or of each class present.
    let mut sums: Vec<Vec<(u32, f64)>> = vec![Vec::new(); weights.len()];
    for (index, node) in tree.nodes().enumerate().rev() {
        sums[index] = match node {
            Node::Leaf(Leaf::Number { value, .. }) => vec![(0, value * weights[index])],
            Node::Leaf(leaf) => leaf.classes().iter().map(|part| (part.class, part.weight.into())).collect(),
            Node::Split { split, left } => {
                let (mut both, other) = (std::mem::take(&mut sums[left]), std::mem::take(&mut sums[left + 1]));
                let mut sides: Vec<_> = both.drain(..).map(|(class, sum)| (class, [sum, 0.0])).collect();
                sides.extend(other.into_iter().map(|(class, sum)| (class, [0.0, sum])));
                sides.sort_by_key(|&(class, _)| class);
                for class in sides.chunk_by(|a, b| a.0 == b.0) {
                    let sums = [0, 1].map(|side| class.iter().map(|(_, sums)| sums[side]).sum());
                    gains[columns.of_feature(split.feature)] +=
                        gain(criterion, sums, [weights[left], weights[left + 1]]);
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

#[cfg(test)]
mod tests {
    #[test]
    fn the_tail_agrees_with_the_tables_for_twenty_degrees_of_freedom() {
        for (t, tail) in [(0.0, 0.5), (1.7247, 0.05), (2.5280, 0.01), (-2.0860, 0.975)] {
            assert!((super::student_tail(t) - tail).abs() < 1e-5, "{t}");
        }
    }
}
