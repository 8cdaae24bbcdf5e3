//! A hash of a dataset's values, by which a model knows its training data again however that is saved.
//!
//! It guards against accidents, not forgery. It is stored in models, so it must never change.

use rayon::prelude::*;
use xxhash_rust::xxh3::{Xxh3Default, xxh3_128};

use super::{Dataset, Feature};
use crate::table::Numbers;

pub(super) fn fingerprint(dataset: &Dataset) -> String {
    let features =
        || dataset.features.par_iter().map(|Feature { values, .. }| hash_numbers(values)).collect::<Vec<_>>();
    let target = || hash(|add| dataset.target.values.chunks(4096).for_each(add));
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
