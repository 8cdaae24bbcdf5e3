//! Chooses the few columns that each column is learned from, so that a forest costs the same however wide the table is.
//!
//! Two columns are compared by Pearson's χ² over a few bins, which also sees curves and categories. That step is
//! quadratic in the columns, but a pair costs a few thousand additions where a forest costs millions.

use rayon::prelude::*;

use crate::dataset::Features;
use crate::explain::{self, Columns};

const MOST_PREDICTORS: usize = 16;
const SAMPLE_ROWS: usize = 2000;
/// The gaps that predictors are chosen for.
const SAMPLE_GAPS: usize = 128;
/// The bin of a blank. Those of values lie below it.
const BLANK: usize = 7;

pub(super) struct Screen<'a> {
    features: &'a Features,
    columns: &'a Columns,
    /// For each column, the bin of each sampled row.
    bins: Vec<Vec<u8>>,
}

impl<'a> Screen<'a> {
    pub fn new(features: &'a Features, columns: &'a Columns, seed: u64) -> Self {
        let rows = explain::sample(features.rows(), SAMPLE_ROWS, seed);
        let bin = |column| {
            let values = &features[columns.features(column).start].values;
            binned(&rows.iter().map(|&row| values.get(row as usize)).collect::<Vec<_>>())
        };
        Self { features, columns, bins: (0..columns.count()).into_par_iter().map(bin).collect() }
    }

    /// The columns to learn `column` from, in rising order. Each is the closest that the worst served gap has a value in,
    /// so that columns which go blank together cannot crowd out the rest.
    pub fn predictors(&self, column: usize, gaps: &[u32]) -> Vec<usize> {
        let others = (0..self.columns.count()).filter(|&other| other != column);
        // The count of its words says nothing of what free text holds, and it is only here because it was asked for.
        let closeness = |other: usize| match self.features[self.columns.features(other).start].is_text {
            true => f64::INFINITY,
            false => association(&self.bins[column], &self.bins[other]),
        };
        let mut ranked: Vec<_> = others.map(|other| (closeness(other), other)).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let has = |other: usize, row: u32| {
            !self.features[self.columns.features(other).start].values.get(row as usize).is_nan()
        };
        let mut served: Vec<(usize, u32)> =
            gaps.iter().step_by(gaps.len().div_ceil(SAMPLE_GAPS)).map(|&row| (0, row)).collect();
        let mut chosen = Vec::new();
        while chosen.len() < MOST_PREDICTORS
            && let Some(&(_, worst)) = served.iter().min()
        {
            let Some(place) = ranked.iter().position(|&(_, other)| has(other, worst)) else {
                served.retain(|&(_, row)| row != worst);
                continue;
            };
            let (_, other) = ranked.remove(place);
            served.iter_mut().for_each(|(count, row)| *count += usize::from(has(other, *row)));
            chosen.push(other);
        }
        // Gaps in rows that are blank throughout still need a forest, if only for the column's mean.
        if chosen.is_empty() {
            chosen.push(ranked[0].1);
        }
        chosen.sort_unstable();
        chosen
    }
}

/// Bins of about equal counts, as many as leave some ten rows for each pair of bins.
fn binned(values: &[f64]) -> Vec<u8> {
    let mut sorted: Vec<f64> = values.iter().copied().filter(|value| !value.is_nan()).collect();
    sorted.sort_by(f64::total_cmp);
    let bins = (sorted.len() / 10).isqrt().clamp(2, BLANK);
    let mut distinct = sorted.clone();
    distinct.dedup();
    let bin = |&value: &f64| {
        let below = |values: &[f64]| values.partition_point(|&other| other < value);
        if value.is_nan() {
            BLANK
        } else if distinct.len() <= BLANK {
            below(&distinct)
        } else {
            // By the middle of its ties, so that a value which most rows have does not swallow those below it.
            (below(&sorted) + sorted.partition_point(|&other| other <= value)) * bins / (2 * sorted.len())
        }
    };
    values.iter().map(|value| bin(value) as u8).collect()
}

/// By how many standard deviations χ² exceeds that of independent columns, on the rows that have both.
fn association(one: &[u8], other: &[u8]) -> f64 {
    let mut counts = [[0_u32; BLANK + 1]; BLANK + 1];
    one.iter().zip(other).for_each(|(&a, &b)| counts[usize::from(a) & BLANK][usize::from(b) & BLANK] += 1);
    let across: [u32; BLANK] = std::array::from_fn(|a| counts[a][..BLANK].iter().sum());
    let down: [u32; BLANK] = std::array::from_fn(|b| counts[..BLANK].iter().map(|row| row[b]).sum());
    let cells = (0..BLANK).flat_map(|a| (0..BLANK).map(move |b| (a, b))).filter(|&(a, b)| counts[a][b] > 0);
    let sum: f64 = cells.map(|(a, b)| f64::from(counts[a][b].pow(2)) / f64::from(across[a] * down[b])).sum();
    let used = |totals: &[u32]| totals.iter().filter(|&&total| total > 0).count().saturating_sub(1);
    match (used(&across) * used(&down)) as f64 {
        0.0 => f64::NEG_INFINITY,
        freedom => (f64::from(across.iter().sum::<u32>()) * (sum - 1.0) - freedom) / (2.0 * freedom).sqrt(),
    }
}
