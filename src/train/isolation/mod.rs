//! The isolation forest (Liu, Ting and Zhou, 2008): random splits set a strange row apart sooner than a usual one.
//!
//! A leaf holds the length of its path, over the length that is usual among so many rows. The forest is then one of
//! numbers like any other, and the link 2^−x turns its mean into a score. There is nothing to search, and a tree has a
//! few hundred rows, so the table is never ranked and a tree's work does not grow with it.

mod levels;
mod sample;
mod tree;

use std::ops::Range;

use super::{Error, Purpose, Random, Settings, Watcher, grow_each};
use crate::dataset::Dataset;
use crate::forest::Tree;
use sample::Sampler;

/// The trees with the given numbers, each on at most `rows` rows.
pub(super) fn grow(
    dataset: &Dataset,
    settings: &Settings,
    rows: usize,
    numbers: Range<usize>,
    watcher: Watcher,
) -> Result<Vec<Tree>, Error> {
    let sampler = Sampler::new(dataset, rows, settings.sampling);
    let usual_lengths = usual_lengths(sampler.size);
    grow_each(numbers, watcher, |number| {
        let sample = sampler.draw(&mut Random::new(settings.seed, Purpose::Bag, number));
        let random = Random::new(settings.seed, Purpose::Growth, number);
        tree::grow(&dataset.features, sample, settings, &usual_lengths, random)
    })
}

/// For each number of rows up to `most`, how many more splits would set one of them apart, on average. That is
/// 2 H(n − 1) − 2 (n − 1) / n, which is 2 (H(n) − 1).
fn usual_lengths(most: usize) -> Vec<f64> {
    let mut lengths = vec![0.0; 2];
    (2..=most).for_each(|rows| lengths.push(lengths[rows - 1] + 2.0 / rows as f64));
    lengths
}
