//! The data as one tree sees it: weighted by its bag, and with each category in the tree's own order.

use std::sync::OnceLock;

use fearless_simd::{Simd, dispatch, i32x16, prelude::*};
use fearless_simd_macros::simd;

use super::levels::CategoryStats;
use super::packed_rows::pack_bag;
use super::ranks::{MOST_GATHERED, Ranked, Reach};
use super::rows::{Targets, halves};
use super::{Criterion, Response, Settings, Splitter, Trainer, balancing_weights, packed_rows};
use crate::dataset::Output;
use crate::forest::{LevelPlaces, key};
use crate::simd::{self, Lanes, SHIFTER};
use crate::table::Numbers;

/// A side branch with this many rows is worth a task of its own, unless that makes more than a few hundred.
const LEAST_BRANCH_ROWS: f64 = 16_384.0;
const MOST_BRANCHES: f64 = 256.0;
/// A feature of a node this large takes longer to search than to hand to another thread.
const LEAST_SHARED_ROWS: usize = 16_384;

pub struct TreeView<'a> {
    trainer: &'a Trainer<'a>,
    pub settings: &'a Settings,
    pub targets: Targets,
    pub features_per_split: usize,
    /// Whether nodes need only the plain search.
    pub is_plain: bool,
    /// Whether every weight is a small whole number.
    pub whole_weights: bool,
    /// Whether `mae` follows each side's median row by row, instead of judging by bands of the target.
    pub by_medians: bool,
    /// Whether gains are compared between nodes.
    pub needs_gains: bool,
    /// The least fall in weight × impurity that a split must bring.
    pub least_gain: f64,
    /// The least weight in a leaf.
    pub least_weight: f64,
    /// The least weight of a branch that is forked.
    pub branch_weight: f64,
    pub heaviest_row: f64,
    /// What a usual row weighs.
    pub row_weight: f64,
    /// The fewest rows of a node whose features are shared among threads.
    pub least_shared_rows: usize,
    pub response: Option<&'a dyn Response>,
    pub is_monotone: bool,
    /// The fewest rows of a node that needs labels of its own, or bounds.
    pub least_prepared: usize,
    /// Present if there are categories to order.
    categories: Option<Categories>,
}

struct Categories {
    bag: CategoryStats,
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
    /// The view of the bag `counts`, whose rows are packed into `root`. The tree has `threads` to itself, and
    /// splits on the labels of a `response` if there is one.
    pub fn new(
        trainer: &'a Trainer<'a>,
        settings: &'a Settings,
        response: Option<(&'a dyn Response, &[f64])>,
        counts: Vec<u16>,
        threads: usize,
        root: &mut Vec<i32>,
    ) -> Self {
        let (labels, is_monotone) = (response.map(|(_, labels)| labels), !settings.monotone.is_empty());
        let most_draws = counts.iter().fold(0, |most, &count| count.max(most));
        let len = counts.iter().map(|&count| u32::from(count > 0)).sum::<u32>() as usize;
        let (ranked, target) = (&trainer.ranked, &trainer.dataset.target);
        let targets = match (labels, target.output) {
            (Some(_), _) | (_, Output::Several { .. } | Output::Hazards(_)) => Targets::Labels,
            (None, Output::Number) => Targets::Numbers,
            (None, Output::Classes(_)) => Targets::Classes,
        };
        let (has_classes, by_row) = (targets == Targets::Classes, labels.unwrap_or(&target.values));
        let balanced = settings.balance_weights.then(|| balanced_weights(trainer, &counts));
        let weights = balanced.as_deref().or(trainer.weights.as_deref());
        let bag = packed_rows::Bag { order: &ranked.order, counts: &counts, weights };
        let size = (len, has_classes);
        let weight = dispatch!(simd::level(), simd => match targets {
            Targets::Classes => pack_bag(simd, bag, |_, row| [(by_row[row] + SHIFTER).to_bits() as i32, 0], size, root),
            Targets::Numbers => pack_bag(simd, bag, |place, _| halves(ranked.targets[place]), size, root),
            Targets::Labels => pack_bag(simd, bag, |_, row| halves(by_row[row]), size, root),
        });
        let whole_weights = trainer.whole_weights && balanced.is_none();
        let heaviest_row = balanced.into_iter().flatten().reduce(f32::max).unwrap_or(trainer.heaviest_row);
        let features = trainer.dataset.features.len();
        let categories = trainer.has_categories.then(|| Categories {
            bag: CategoryStats::new(packed_rows::rows(root, has_classes), has_classes),
            reorderings: (0..features).map(|_| OnceLock::new()).collect(),
        });
        // Whole weights must fork where repeated rows would.
        let row_weight = if whole_weights { 1.0 } else { weight / len as f64 };
        let has_squares = matches!(settings.criterion, Criterion::Gini | Criterion::Mse | Criterion::FriedmanMse);
        let needs_gains = settings.min_gain > 0.0 || settings.max_leaves.is_some();
        let must_be_exact = settings.splitter == Splitter::Exact || needs_gains || is_monotone;
        let by_medians = settings.criterion == Criterion::Mae && must_be_exact;
        let can_share = threads > 1 && !by_medians && settings.splitter != Splitter::Random;
        Self {
            // Below a thread's share of the root, there are branches enough.
            least_shared_rows: if can_share { LEAST_SHARED_ROWS.max(len / threads + 1) } else { usize::MAX },
            is_plain: has_squares && settings.min_leaf == 1 && settings.splitter != Splitter::Random && !is_monotone,
            row_weight,
            trainer,
            settings,
            targets,
            features_per_split: settings.feature_counts(features).1,
            // Whole weights are summed as they are, so their total must fit.
            whole_weights: whole_weights && weight <= f64::from(1 << 29),
            needs_gains,
            by_medians,
            least_gain: settings.min_gain * weight,
            least_weight: settings.min_leaf_weight * weight,
            branch_weight: (LEAST_BRANCH_ROWS * row_weight).max(weight / MOST_BRANCHES),
            heaviest_row: f64::from(f32::from(most_draws) * heaviest_row),
            response: response.map(|(response, _)| response),
            is_monotone,
            least_prepared: if is_monotone {
                0
            } else {
                response.map_or(usize::MAX, |(own, _)| own.least_relabelled())
            },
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
        let cells = cells.iter().map(|&(feature, row)| (&features[feature as usize].values, row as usize));
        let mut values = Numbers::get_scattered(cells);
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
        // Records are worth reading for several features, and histograms fill faster together, unless that takes much memory.
        let least = match rows {
            _ if self.trainer.ranked.reads_records(rows) => 8,
            0..=65_536 => 4,
            _ => 1,
        };
        (RANKS >> rows.next_power_of_two().ilog2()).clamp(least, MOST_GATHERED)
    }

    #[inline(always)]
    pub fn ranked(&self) -> &'a Ranked {
        &self.trainer.ranked
    }

    /// Copies the ranks that `features` have for `rows`, one feature after another.
    #[inline(always)]
    pub fn gather<S: Simd, const ROWS: usize>(&self, simd: S, features: &[u32], rows: Reach<ROWS>, out: &mut [Lanes]) {
        self.trainer.ranked.gather::<S, ROWS>(simd, features, rows, out);
        if self.categories.is_none() {
            return;
        }
        for (index, &feature) in features.iter().enumerate() {
            if let Some(reordering) = self.reordering(feature as usize) {
                renumber(simd, &mut out[index * rows.blocks()..][..rows.blocks()], &reordering.ranks);
            }
        }
    }

    /// The order of each category that was reordered.
    pub fn into_places(self) -> Vec<LevelPlaces> {
        let all = self.categories.into_iter().flat_map(|categories| categories.reorderings).enumerate();
        all.filter_map(|(feature, reordering)| {
            Some(LevelPlaces::from_order(feature, &reordering.into_inner()??.levels))
        })
        .collect()
    }

    #[inline(always)]
    fn reordering(&self, feature: usize) -> Option<&Reordering> {
        let Categories { bag, reorderings } = self.categories.as_ref()?;
        reorderings[feature].get_or_init(|| self.reorder(bag, feature)).as_deref()
    }

    #[cold]
    fn reorder(&self, bag: &CategoryStats, feature: usize) -> Option<Box<Reordering>> {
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

/// The rows' weights in sorted order, scaled so that every class in the bag `counts` weighs the same.
fn balanced_weights(Trainer { dataset, ranked, weights, .. }: &Trainer, counts: &[u16]) -> Vec<f32> {
    let factors = balancing_weights(dataset, |row| counts[row]);
    let weight = |(place, &row): (usize, &u32)| {
        let factor = Some(factors[dataset.target.values[row as usize] as usize]).filter(|factor| factor.is_finite());
        weights.as_ref().map_or(1.0, |all| all[place]) * factor.unwrap_or(0.0) as f32
    };
    ranked.order.iter().enumerate().map(weight).collect()
}

#[simd]
fn renumber<S: Simd>(simd: S, ranks: &mut [Lanes], new_ranks: &[i32]) {
    for block in ranks {
        i32x16::from_fn(
            simd,
            #[inline(always)]
            |lane| new_ranks[block[lane] as u32 as usize],
        )
        .store_array(block);
    }
}
