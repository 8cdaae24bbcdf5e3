//! Impurity importance, corrected for what chance alone would give.
//!
//! The plain figure favours columns with many values, which offer more thresholds to be lucky with. The corrected one
//! (Nembrini, König and Wright 2018) subtracts the figure of the column's shadow, which has the same luck.

use super::importance::Tally;
use super::shadows::{Shadowed, trees_for_width};
use super::{Columns, Importance, Progress, impurity_importance};
use crate::dataset::Dataset;
use crate::train::{self, Settings};

/// How many sets of shadows are drawn. An odd number gives Student's distribution a closed form.
const ROUNDS: usize = 21;
const LEAST_TREES_PER_ROUND: usize = 5;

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
    let trees = settings.trees.div_ceil(ROUNDS).max(LEAST_TREES_PER_ROUND).max(trees_for_width(dataset));
    let settings = Settings { trees, ..settings.clone() };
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

#[cfg(test)]
mod tests {
    #[test]
    fn the_tail_agrees_with_the_tables_for_twenty_degrees_of_freedom() {
        for (t, tail) in [(0.0, 0.5), (1.7247, 0.05), (2.5280, 0.01), (-2.0860, 0.975)] {
            assert!((super::student_tail(t) - tail).abs() < 1e-5, "{t}");
        }
    }
}
