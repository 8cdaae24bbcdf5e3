//! Tells rows that were repeated from rows that are equal by nature.
//!
//! In a table of coarse columns, equal rows lie where rows are dense, so they also have near misses: twins that differ in
//! one column. They also disagree on the target about as often as any rows do. A repeated row does neither.

use foldhash::HashMap;
use rayon::prelude::*;

use crate::dataset::{Dataset, Output, Schema, count_copies, hash_features, hash_rows};
use crate::explain::sample;

/// Fewer copies than this share of the rows move the score by less than its noise.
const LEAST_SHARE: f64 = 0.05;
/// The commonest few rows are usually placeholders, such as all zeros, which new rows will meet as well.
const PLACEHOLDERS: usize = 3;
const LEAST_SETS: usize = 10;
/// A table whose rows occur more often than this on average lists the same few cases again and again.
const MOST_OCCURRENCES: usize = 12;
/// How many sets of copies are searched for twins.
const PROBES: usize = 500;

/// Rows that are equal in features and target.
#[derive(Clone, Copy)]
struct EqualRows {
    first: usize,
    copies: usize,
}

/// How many rows copy an earlier one; 0 if they are few, or natural.
pub fn count(dataset: &Dataset, schema: &Schema) -> usize {
    let mut sorted: Vec<(u64, u32)> = hash_rows(dataset).into_iter().zip(0..).collect();
    sorted.par_sort_unstable();
    let repeated = sorted.chunk_by(|a, b| a.0 == b.0).filter(|rows| rows.len() > 1);
    let mut sets = Vec::from_iter(repeated.map(|rows| EqualRows { first: rows[0].1 as usize, copies: rows.len() - 1 }));
    let copies: usize = sets.iter().map(|set| set.copies).sum();
    if sets.len() < LEAST_SETS + PLACEHOLDERS || dataset.rows() > MOST_OCCURRENCES * (dataset.rows() - copies) {
        return 0;
    }
    sets.sort_by_key(|set| std::cmp::Reverse(set.copies));
    let sets = &sets[PLACEHOLDERS..];
    let share = share_of_table(sets, dataset);
    if share < LEAST_SHARE {
        return 0;
    }
    let whole = hash_features(&dataset.features, 0);
    let equal_in_features = count_copies(whole.clone());
    if 3.0 * equal_in_features.saturating_sub(copies) as f64 >= disagreement(dataset) * equal_in_features as f64 {
        return 0;
    }
    let probes: Vec<EqualRows> = sample(sets.len(), PROBES, 0).iter().map(|&set| sets[set as usize]).collect();
    let (mut all, mut isolated) = (0.0, 0.0);
    for (set, has_twin) in probes.iter().zip(have_twins(&probes, &whole, dataset, schema)) {
        all += set.copies as f64;
        isolated += if has_twin { 0.0 } else { set.copies as f64 };
    }
    if 3.0 * isolated >= all && share * isolated / all >= LEAST_SHARE { copies } else { 0 }
}

/// The copies' share of the rows, or their mean share of a class if that is more: a rare class is often repeated.
fn share_of_table(sets: &[EqualRows], dataset: &Dataset) -> f64 {
    let of_rows = sets.iter().map(|set| set.copies).sum::<usize>() as f64 / dataset.rows() as f64;
    let Output::Classes(classes) = dataset.target.output else { return of_rows };
    let (mut rows, class) = (vec![0.0; classes], |row: usize| dataset.target.values[row] as usize);
    (0..dataset.rows()).for_each(|row| rows[class(row)] += 1.0);
    of_rows.max(sets.iter().map(|set| set.copies as f64 / rows[class(set.first)]).sum::<f64>() / classes as f64)
}

/// How often two rows drawn at random differ in their targets.
fn disagreement(dataset: &Dataset) -> f64 {
    let mut targets = dataset.target.values.clone();
    targets.par_sort_unstable_by(f64::total_cmp);
    let shares = targets.chunk_by(|a, b| a == b).map(|equal| equal.len() as f64 / targets.len() as f64);
    1.0 - shares.map(|share| share * share).sum::<f64>()
}

/// For each probe, whether some row differs from it in exactly one column. `whole` holds the rows' hashes.
fn have_twins(probes: &[EqualRows], whole: &[u64], dataset: &Dataset, schema: &Schema) -> Vec<bool> {
    let in_column = |features: std::ops::Range<usize>| {
        let own = hash_features(&dataset.features[features.clone()], features.start);
        let rest = |row: usize| whole[row].wrapping_sub(own[row]);
        let mut found: HashMap<u64, (u64, bool)> =
            probes.iter().map(|set| (rest(set.first), (own[set.first], false))).collect();
        for (row, value) in own.iter().enumerate() {
            if let Some((probe, varies)) = found.get_mut(&rest(row)) {
                *varies |= value != probe;
            }
        }
        probes.iter().map(|set| found[&rest(set.first)].1).collect()
    };
    let either = |one: Vec<bool>, other: Vec<bool>| one.into_iter().zip(other).map(|(a, b)| a | b).collect();
    let columns: Vec<_> = schema.column_features().map(|(_, features)| features).collect();
    columns.into_par_iter().map(in_column).reduce(|| vec![false; probes.len()], either)
}
