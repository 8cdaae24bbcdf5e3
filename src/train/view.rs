//! The data as one tree sees it: weighted by its bag, and with each category in the tree's own order.

use std::sync::OnceLock;

use fearless_simd::{Simd, i32x16, prelude::*};

use super::levels::Bag;
use super::ranks::Reach;
use super::rows::Rows;
use super::{Settings, Trainer};
use crate::forest::{LevelOrder, key};
use crate::simd::LANES;

/// A side branch with this many rows is worth a task of its own, unless that makes more than a few hundred.
const LEAST_BRANCH_ROWS: f64 = 16_384.0;
const MOST_BRANCHES: f64 = 256.0;

pub struct TreeView<'a> {
    trainer: &'a Trainer<'a>,
    pub settings: &'a Settings,
    pub features_per_split: usize,
    /// Whether every weight is a small whole number.
    pub whole_weights: bool,
    /// The least fall in weight × impurity that a split must bring.
    pub least_gain: f64,
    /// The least weight in a leaf.
    pub least_weight: f64,
    /// The least weight of a branch that is forked.
    pub branch_weight: f64,
    /// Present if there are categories to order.
    categories: Option<Categories>,
}

struct Categories {
    bag: Bag,
    /// For each category that has been tried, how its ranks were rearranged. Ordering waits for the first use, because
    /// a tree on a wide table tries few of the features.
    reorderings: Vec<OnceLock<Option<Box<Reordering>>>>,
}

struct Reordering {
    /// The new rank of each old one.
    ranks: Vec<i32>,
    /// The value of each new rank, which is its place in the order.
    values: Vec<f64>,
    levels: Vec<u32>,
}

impl<'a> TreeView<'a> {
    /// The view of the bag `counts`, whose rows are written to `root`.
    pub fn new(trainer: &'a Trainer<'a>, settings: &'a Settings, counts: &[u16], root: &mut Rows) -> Self {
        let counts = trainer.ranked.order.iter().map(|&row| f32::from(counts[row as usize]));
        let targets = trainer.ranked.targets.iter().copied();
        let weight = match &trainer.weights {
            Some(own) => root.fill(counts.zip(own).map(|(count, weight)| count * weight).zip(targets)),
            None => root.fill(counts.zip(targets)),
        };
        let features = trainer.dataset.features.len();
        let categories = trainer.needs_order.contains(&true).then(|| Categories {
            bag: Bag::new(root.blocks::<0>(), trainer.dataset.target.classes.is_some()),
            reorderings: (0..features).map(|_| OnceLock::new()).collect(),
        });
        // Whole weights must fork where repeated rows would.
        let row_weight = if trainer.whole_weights { 1.0 } else { weight / root.len as f64 };
        Self {
            trainer,
            settings,
            features_per_split: settings.feature_counts(features).1,
            // Whole weights are summed as they are, so their total must fit.
            whole_weights: trainer.whole_weights && weight <= f64::from(1 << 29),
            least_gain: settings.min_gain * weight,
            least_weight: settings.min_leaf_weight * weight,
            branch_weight: (LEAST_BRANCH_ROWS * row_weight).max(weight / MOST_BRANCHES),
            categories,
        }
    }

    /// Whether rank 0 of `feature` stands for missing values.
    #[inline(always)]
    pub fn has_missing(&self, feature: usize) -> bool {
        self.trainer.ranked.columns[feature].has_missing
    }

    /// The value of each rank of a feature that has been gathered.
    #[inline(always)]
    pub fn values(&self, feature: usize) -> &[f64] {
        self.reordering(feature).map_or_else(|| self.own_values(feature), |reordering| &reordering.values)
    }

    /// Whether to find a value of `feature` by its rank, rather than by a row that has it.
    #[inline(always)]
    pub fn is_listed(&self, feature: usize) -> bool {
        self.trainer.ranked.columns[feature].is_listed || self.trainer.needs_order[feature]
    }

    /// The values that features have in rows, given as pairs. Each stage is a loop of its own, so that its cache misses
    /// overlap.
    pub fn look_up(&self, cells: &mut [(u32, u32)]) -> Vec<f64> {
        let (features, order) = (&self.trainer.dataset.features[..], &self.trainer.ranked.order[..]);
        cells.iter_mut().for_each(|(_, row)| *row = order[*row as usize]);
        let mut values: Vec<f64> =
            cells.iter().map(|&(feature, row)| features[feature as usize].values.get(row as usize)).collect();
        values.iter_mut().for_each(|value| *value = key::tidy(*value));
        values
    }

    #[inline(always)]
    fn own_values(&self, feature: usize) -> &[f64] {
        self.trainer.ranked.columns[feature].values(&self.trainer.dataset.features[feature], &self.trainer.ranked.order)
    }

    /// How many features to gather at once for a node of this many rows.
    #[inline(always)]
    pub fn batch_size(&self, rows: usize) -> usize {
        /// About how many ranks stay in the first-level cache beside their cuts.
        const RANKS: usize = 1024;
        let least = if self.trainer.ranked.reads_records(rows) { 8 } else { 1 };
        (RANKS >> rows.next_power_of_two().ilog2()).clamp(least, 32)
    }

    /// Copies the ranks that `features` have for `rows`. Those of feature i go to `out[i * stride..]`.
    #[inline(always)]
    pub fn gather<S: Simd>(&self, simd: S, features: &[u32], rows: Reach, out: &mut [i32], stride: usize) {
        self.trainer.ranked.gather(simd, features, rows, out, stride);
        if self.categories.is_none() {
            return;
        }
        for (index, &feature) in features.iter().enumerate() {
            if let Some(reordering) = self.reordering(feature as usize) {
                renumber(simd, &mut out[index * stride..][..stride], &reordering.ranks);
            }
        }
    }

    /// The order of each category that was reordered.
    pub fn into_orders(self) -> Vec<LevelOrder> {
        let all = self.categories.into_iter().flat_map(|categories| categories.reorderings).enumerate();
        all.filter_map(|(feature, reordering)| Some(LevelOrder { feature, levels: reordering.into_inner()??.levels }))
            .collect()
    }

    #[inline(always)]
    fn reordering(&self, feature: usize) -> Option<&Reordering> {
        let Categories { bag, reorderings } = self.categories.as_ref()?;
        reorderings[feature].get_or_init(|| self.reorder(bag, feature)).as_deref()
    }

    #[cold]
    fn reorder(&self, bag: &Bag, feature: usize) -> Option<Box<Reordering>> {
        let column = &self.trainer.ranked.columns[feature];
        let order = self.trainer.needs_order[feature].then(|| bag.order_levels(column))??;
        let mut values = Vec::from_iter(column.has_missing.then_some(f64::NAN));
        let mut ranks = vec![0; column.distinct];
        for (place, &rank) in order.iter().enumerate() {
            ranks[rank as usize] = values.len() as i32;
            values.push(place as f64);
        }
        let levels = order.iter().map(|&rank| self.own_values(feature)[rank as usize] as u32).collect();
        Some(Box::new(Reordering { ranks, values, levels }))
    }
}

#[inline(always)]
fn renumber<S: Simd>(simd: S, ranks: &mut [i32], new_ranks: &[i32]) {
    for block in ranks.as_chunks_mut().0 {
        let block: &mut [i32; LANES] = block;
        i32x16::from_fn(
            simd,
            #[inline(always)]
            |lane| new_ranks[block[lane] as u32 as usize],
        )
        .store_array(block);
    }
}
