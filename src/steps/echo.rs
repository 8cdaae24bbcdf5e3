//! How much of a row's own target comes back to it through the second stage.
//!
//! Out of bag, a row is judged by its neighbours' residuals. But its target helped to predict those neighbours, so it is
//! inside their residuals with the opposite sign, which no new row's is. That makes the correction look worse than it is.
//! Both stages are linear in the targets once their shapes are fixed, so the share is the mean diagonal of a product of
//! two matrices, which random signs measure (Hutchinson's estimator).

use std::ops::Range;

use rayon::prelude::*;

use crate::dataset::Dataset;
use crate::forest::{Block, Tree};
use crate::train::{Bags, Purpose, Random};

/// So many sets of signs go through the trees together.
const PROBES: usize = 4;
/// The estimate is unbiased for any number of trees, so it takes those that send about this many rows down in all.
const WALKS: usize = 12_000;
const TREES: Range<usize> = 2..20;

type Signal = [f64; PROBES];

/// The share of a row's residual that is lacking from its OOB correction. Each stage comes with its first tree's number.
pub fn echo(dataset: &Dataset, bags: &Bags, stages: [(&[Tree], usize); 2], seed: u64) -> f64 {
    let (rows, mut random) = (dataset.rows(), Random::new(seed, Purpose::Probes, 0));
    // A group leaves the bag as a whole, so it is the whole group's targets that come back.
    let unit = |row: usize| dataset.groups.as_ref().map_or(row, |groups| groups[row] as usize);
    let units = (0..rows).map(unit).max().unwrap_or(0) + 1;
    let signs: Vec<Signal> = (0..units).map(|_| [(); PROBES].map(|()| 2.0 * random.below(2) as f64 - 1.0)).collect();
    let signs: Vec<Signal> = (0..rows).map(|row| signs[unit(row)]).collect();

    let through = |(trees, first): (&[Tree], usize), signal: &[Signal]| {
        let trees = &trees[..(WALKS / rows).clamp(TREES.start, TREES.end).min(trees.len())];
        out_of_bag_means(dataset, bags, (trees, first), signal)
    };
    let once = through(stages[0], &signs);
    let twice = through(stages[1], &once);
    let products =
        signs.iter().zip(&twice).flat_map(|(signs, back)| (0..PROBES).map(|probe| signs[probe] * back[probe]));
    crate::metrics::mean(products).max(0.0)
}

/// For each row, the mean of `signal` over the bag's rows in its leaf, over the trees that left it out.
fn out_of_bag_means(
    dataset: &Dataset,
    bags: &Bags,
    (trees, first): (&[Tree], usize),
    signal: &[Signal],
) -> Vec<Signal> {
    let add = |(sum, total): &mut (Signal, f64), values: &Signal, weight: f64| {
        sum.iter_mut().zip(values).for_each(|(sum, value)| *sum += weight * value);
        *total += weight;
    };
    let mean = |(sum, total): (Signal, f64)| sum.map(|sum| if total > 0.0 { sum / total } else { 0.0 });
    let reached = Block::leaves(trees, &dataset.features, 0..dataset.rows());
    let fill = |(index, leaves): (usize, &Vec<u32>)| {
        let (counts, mut sums) = (bags.counts(first + index), vec![Default::default(); trees[index].leaves.count()]);
        for (row, &leaf) in leaves.iter().enumerate() {
            add(&mut sums[leaf as usize], &signal[row], f64::from(counts[row]) * dataset.weight(row));
        }
        (Vec::from_iter(sums.into_iter().map(mean)), bags.left_out(first + index))
    };
    let filled: Vec<_> = reached.par_iter().enumerate().map(fill).collect();
    let of_row = |row: usize| {
        let mut sums = Default::default();
        for ((means, _), leaves) in filled.iter().zip(&reached).filter(|((_, left_out), _)| left_out.contains(row)) {
            add(&mut sums, &means[leaves[row] as usize], 1.0);
        }
        sums
    };
    let sums: Vec<(Signal, f64)> = (0..dataset.rows()).into_par_iter().with_min_len(1024).map(of_row).collect();
    // Of so few trees many rows have no voter. Dividing by the mean count keeps the average right.
    let voters = crate::metrics::mean(sums.iter().map(|(_, voters)| *voters));
    sums.into_iter().map(|(sum, _)| mean((sum, voters))).collect()
}
