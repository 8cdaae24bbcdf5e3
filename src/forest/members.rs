//! Which training rows ended in which leaf. Any kind of leaf can be filled from that, without growing the tree again.

use rayon::prelude::*;

use super::{Block, Entry, LeafEntries, Tree};
use crate::dataset::Dataset;

/// The most leaf numbers that are held at once.
const MOST_LEAVES: usize = 1 << 24;

impl LeafEntries {
    /// Sends each tree's bag down it, and gives `fill` the tree's position and the members of its leaves: their places
    /// in `order`, rising, with their weights. `counts` draws a tree's bag.
    pub fn map_members<T: Send>(
        trees: &[Tree],
        (dataset, order): (&Dataset, &[u32]),
        counts: impl Fn(usize) -> Vec<u16> + Sync,
        fill: impl Fn(usize, Self) -> T + Sync,
    ) -> Vec<T> {
        // Only the ratios of weights matter, and these stay within single precision.
        let heaviest = (0..dataset.rows()).map(|row| dataset.weight(row)).fold(0.0, f64::max);
        let unit = libm::scalbn(1.0, 1 - libm::frexp(heaviest).1);
        let mut filled = Vec::with_capacity(trees.len());
        for batch in trees.chunks((MOST_LEAVES / dataset.rows()).max(rayon::current_num_threads())) {
            let (first, reached) = (filled.len(), Block::leaves(batch, &dataset.features, 0..dataset.rows()));
            filled.par_extend(batch.par_iter().zip(reached).enumerate().map(|(index, (tree, leaves))| {
                let counts = counts(first + index);
                let in_bag = (0..).zip(order).filter(|&(_, &row)| counts[row as usize] > 0).map(|(index, &row)| {
                    let weight = f64::from(counts[row as usize]) * dataset.weight(row as usize) * unit;
                    (leaves[row as usize] as usize, Entry { index, value: (weight as f32).max(f32::MIN_POSITIVE) })
                });
                fill(first + index, Self::grouped(tree.leaves.count(), in_bag))
            }));
        }
        filled
    }

    /// A counting sort of entries by their leaf, which keeps their order within it.
    pub(super) fn grouped(leaves: usize, entries: impl Iterator<Item = (usize, Entry)> + Clone) -> Self {
        let mut ends = vec![0; leaves + 1];
        entries.clone().for_each(|(leaf, _)| ends[leaf + 1] += 1);
        (1..=leaves).for_each(|leaf| ends[leaf] += ends[leaf - 1]);
        let (mut sorted, mut next) = (vec![Entry { index: 0, value: 0.0 }; ends[leaves]], ends.clone());
        for (leaf, entry) in entries {
            sorted[next[leaf]] = entry;
            next[leaf] += 1;
        }
        ends.windows(2).map(|list| &sorted[list[0]..list[1]]).collect()
    }
}
