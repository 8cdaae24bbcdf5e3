//! A hash of a dataset's values, by which a model knows its training data again however that is saved.
//!
//! It guards against accidents, not forgery. It is stored in models, so it must never change.

use rayon::prelude::*;
use xxhash_rust::xxh3::{Xxh3Default, xxh3_128};

use super::{Dataset, Feature, Features, Loaded};
use crate::table::Numbers;

pub(super) fn fingerprint(dataset: &Dataset) -> String {
    let features =
        || dataset.features.par_iter().map(|Feature { values, .. }| hash_numbers(values)).collect::<Vec<_>>();
    let target = || hash(|add| dataset.target.columns().iter().flat_map(|values| values.chunks(4096)).for_each(add));
    let (features, target) = rayon::join(features, target);
    format!("{:032x}", xxh3_128([features.as_flattened(), &target].concat().as_slice()))
}

fn hash_numbers(numbers: &Numbers) -> [u8; 16] {
    hash(|add| numbers.for_each_run(|run| add(run)))
}

/// Hashes the runs of values that `feed` passes on. All NaNs count as one, and so do both zeros.
fn hash(feed: impl FnOnce(&mut dyn FnMut(&[f64]))) -> [u8; 16] {
    let bytes_of = |&value: &f64| if value.is_nan() { [0xff; 8] } else { (value + 0.0).to_le_bytes() };
    let (mut hasher, mut bytes) = (Xxh3Default::new(), Vec::new());
    feed(&mut |run| {
        bytes.clear();
        bytes.extend(run.iter().map(bytes_of));
        hasher.update(bytes.as_flattened());
    });
    hasher.digest128().to_le_bytes()
}

impl Loaded {
    /// Whether `features` are those of this table, with or without the rows that it dropped.
    pub fn has_features(&self, features: &Features) -> bool {
        let hashes = |features: &Features| Vec::from_iter(features.iter().map(|feature| hash_numbers(&feature.values)));
        let is_whole = features.rows() == self.dataset.rows() + self.dropped_rows.len();
        let is_kept = |row: &u32| !is_whole || self.dropped_rows.binary_search(&(*row as usize)).is_err();
        hashes(&features.take(&Vec::from_iter((0..features.rows() as u32).filter(is_kept))))
            == hashes(&self.dataset.features)
    }
}
