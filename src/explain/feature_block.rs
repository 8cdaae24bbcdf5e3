//! Some rows as plain numbers that a tree's thresholds can be compared with, for walks that leave the usual path.

use std::ops::Range;

use crate::dataset::Features;
use crate::forest::{Split, Tree};

/// Consecutive rows, feature after feature. A category holds its places in the order of the tree last asked for.
pub(super) struct FeatureBlock {
    values: Vec<f64>,
    stride: usize,
    /// For each category: its feature, its number of levels, and each row's level plus one, or 0 where it is missing.
    categories: Vec<(usize, usize, Vec<u32>)>,
}

impl FeatureBlock {
    /// Each feature is padded to whole vectors of this many values.
    pub const LANES: usize = 8;

    pub fn new(features: &Features, rows: Range<usize>) -> Self {
        // An odd number of cache lines keeps the features of one row from competing for one set of the cache.
        let stride = (rows.len().div_ceil(Self::LANES) | 1) * Self::LANES;
        let (mut values, mut categories) = (vec![0.0; stride * features.len()], Vec::new());
        for (index, (feature, values)) in features.iter().zip(values.chunks_exact_mut(stride)).enumerate() {
            let values = &mut values[..rows.len()];
            feature.values.read(rows.start, values);
            // A forest takes an infinity for the last finite number.
            values.iter_mut().for_each(|value| *value = value.clamp(f64::MIN, f64::MAX));
            if let Some(levels) = feature.levels {
                categories.push((index, levels, values.iter().map(|level| (level + 1.0) as u32).collect()));
            }
        }
        Self { values, stride, categories }
    }

    pub fn order_levels(&mut self, tree: &Tree) {
        for (feature, count, levels) in &self.categories {
            let mut places = vec![f64::NAN; count + 1];
            match tree.order(*feature) {
                Some(order) => {
                    (0..).zip(order).for_each(|(place, &level)| places[level as usize + 1] = f64::from(place))
                }
                None => (0..).zip(&mut places[1..]).for_each(|(level, place)| *place = f64::from(level)),
            }
            let values = &mut self.values[feature * self.stride..];
            values.iter_mut().zip(levels).for_each(|(value, &level)| *value = places[level as usize]);
        }
    }

    #[inline(always)]
    pub fn vectors(&self, feature: usize) -> &[[f64; Self::LANES]] {
        self.values[feature * self.stride..][..self.stride].as_chunks().0
    }

    #[inline(always)]
    pub fn goes_right(&self, split: Split, row: usize) -> bool {
        let value = self.values[split.feature * self.stride + row];
        (value > split.threshold) | (value.is_nan() & split.missing_right)
    }
}
