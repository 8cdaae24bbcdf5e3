//! Which training rows ended in which leaf. Any kind of leaf can be filled from that, without growing the tree again.

use rayon::prelude::*;

use super::{Block, Entry, LeafEntries, Leaves, Tree};
use crate::dataset::Dataset;
use crate::sparse::SparseRows;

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

    /// For leaves with these members, the mean of their `vectors`, after `round`.
    pub fn mean_vectors(&self, vectors: &SparseRows<f64>, width: usize, round: impl Fn(f64) -> f64) -> Leaves {
        let (mut values, mut sums, mut entries) = (Self::default(), vec![0.0; width], Vec::new());
        for rows in self.iter() {
            for row in rows {
                let vector = vectors.row(row.index as usize);
                vector.iter().for_each(|&(index, value)| sums[index as usize] += f64::from(row.value) * value);
            }
            let (total, used) = (Entry::total(rows), (0..).zip(&mut sums).filter(|(_, sum)| **sum != 0.0));
            let means = used.map(|(index, sum)| Entry { index, value: round(std::mem::take(sum) / total) as f32 });
            entries.clear();
            entries.extend(means.filter(|entry| entry.value != 0.0));
            values.push(&entries);
        }
        Leaves::Vectors { values, weights: self.totals() }
    }

    /// The weight of each leaf's members.
    pub fn totals(&self) -> Vec<f32> {
        self.iter().map(|rows| Entry::total(rows) as f32).collect()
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
