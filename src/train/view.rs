//! The data as one tree sees it: weighted by its bag, and with each category in the tree's own order.

use std::cell::OnceCell;

use fearless_simd::Simd;

use super::levels::order_levels;
use super::{Settings, Trainer};
use crate::forest::LevelOrder;
use crate::simd::LANES;

pub struct TreeView<'a> {
    trainer: &'a Trainer<'a>,
    pub settings: &'a Settings,
    pub features_per_split: usize,
    /// Whether every weight is a small whole number.
    pub whole_weights: bool,
    /// Each row's count in the bag times its own weight.
    pub weights: Vec<f32>,
    /// For each category that has been tried, how its ranks were rearranged. Ordering waits for the first use, because
    /// a tree on a wide table tries few of the features.
    reorderings: Vec<OnceCell<Option<Box<Reordering>>>>,
}

struct Reordering {
    /// The new rank of each old one.
    ranks: Vec<i32>,
    /// The value of each new rank, which is its place in the order.
    values: Vec<f64>,
    levels: Vec<u32>,
}

impl<'a> TreeView<'a> {
    pub fn new(trainer: &'a Trainer<'a>, settings: &'a Settings, counts: &[u16]) -> Self {
        let counts = trainer.ranked.order.iter().map(|&row| f32::from(counts[row as usize]));
        let weights: Vec<f32> = match &trainer.weights {
            Some(own) => counts.zip(own).map(|(count, weight)| count * weight).collect(),
            None => counts.collect(),
        };
        // Whole weights are summed as they are, so their total must fit.
        let fits = || weights.iter().map(|&weight| weight as u64).sum::<u64>() <= 1 << 29;
        let features = trainer.dataset.features.len();
        Self {
            trainer,
            settings,
            features_per_split: settings.feature_counts(features).1,
            whole_weights: trainer.whole_weights && fits(),
            reorderings: (0..if trainer.needs_order.contains(&true) { features } else { 0 })
                .map(|_| OnceCell::new())
                .collect(),
            weights,
        }
    }

    /// Whether rank 0 of `feature` stands for missing values.
    #[inline(always)]
    pub fn has_missing(&self, feature: usize) -> bool {
        self.trainer.has_missing[feature]
    }

    /// The value of each rank of a feature that has been gathered.
    #[inline(always)]
    pub fn values(&self, feature: usize) -> &[f64] {
        match self.reorderings.get(feature).and_then(OnceCell::get) {
            Some(Some(reordering)) => &reordering.values,
            _ => &self.trainer.ranked.columns[feature].values,
        }
    }

    /// Copies the ranks that `feature` has for `rows` into `out`.
    #[inline(always)]
    pub fn gather<S: Simd>(&self, simd: S, feature: usize, rows: &[[u32; LANES]], out: &mut [[i32; LANES]]) {
        self.trainer.ranked.gather(simd, feature, rows, out);
        if self.trainer.needs_order[feature]
            && let Some(reordering) =
                self.reorderings[feature].get_or_init(|| reorder(self.trainer, &self.weights, feature))
        {
            for rank in out.as_flattened_mut() {
                *rank = reordering.ranks[*rank as usize];
            }
        }
    }

    /// The order of each category for which `is_used` holds.
    pub fn into_orders(self, is_used: impl Fn(usize) -> bool) -> Vec<LevelOrder> {
        let used = self.reorderings.into_iter().enumerate().filter(|&(feature, _)| is_used(feature));
        used.filter_map(|(feature, reordering)| Some(LevelOrder { feature, levels: reordering.into_inner()??.levels }))
            .collect()
    }
}

#[cold]
fn reorder(trainer: &Trainer, weights: &[f32], feature: usize) -> Option<Box<Reordering>> {
    let column = &trainer.ranked.columns[feature];
    let order = order_levels(column, weights, &trainer.ranked.targets, trainer.dataset.target.classes.is_some())?;
    let mut values = Vec::from_iter(column.has_missing().then_some(f64::NAN));
    let mut ranks = vec![0; column.values.len()];
    for (place, &rank) in order.iter().enumerate() {
        ranks[rank as usize] = values.len() as i32;
        values.push(place as f64);
    }
    let levels = order.iter().map(|&rank| column.values[rank as usize] as u32).collect();
    Some(Box::new(Reordering { ranks, values, levels }))
}
