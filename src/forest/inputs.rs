//! The forms in which rows can be given to the predictor, and how each becomes keys.

use fearless_simd::Simd;
use fearless_simd_macros::simd;

use super::key;
use crate::dataset::Features;

/// Rows to predict. NaN marks a missing value.
#[derive(Clone, Copy, Debug)]
pub enum Inputs<'a> {
    /// Columns of numbers and categories.
    Columns(&'a Features),
    /// A matrix of numbers, row after row, and how many features a row has. The forest must have no categories.
    Singles(&'a [f32], usize),
    /// The same in double precision.
    Doubles(&'a [f64], usize),
}

impl<'a> From<&'a Features> for Inputs<'a> {
    fn from(features: &'a Features) -> Self {
        Self::Columns(features)
    }
}

impl Inputs<'_> {
    /// The number of rows.
    pub fn rows(self) -> usize {
        match self {
            Self::Columns(features) => features.rows(),
            Self::Singles(values, features) => values.len() / features.max(1),
            Self::Doubles(values, features) => values.len() / features.max(1),
        }
    }

    /// The number of features.
    pub fn features(self) -> usize {
        match self {
            Self::Columns(features) => features.len(),
            Self::Singles(_, features) | Self::Doubles(_, features) => features,
        }
    }

    pub(super) fn value(self, row: usize, feature: usize) -> f64 {
        match self {
            Self::Columns(features) => features[feature].values.get(row),
            Self::Singles(values, features) => values[row * features + feature].into(),
            Self::Doubles(values, features) => values[row * features + feature],
        }
    }

    /// Writes a record for each row from `first` on: slot 0 is left alone, and the rough keys follow.
    /// Returns whether any value is missing.
    #[simd]
    pub(super) fn write_records<S: Simd>(self, _: S, first: usize, records: &mut [u32]) -> bool {
        /// Few enough rows that the cache holds a line of each while the columns are spread over them.
        const STRIP: usize = 128;
        let slots = self.features() + 1;
        match self {
            Self::Singles(values, features) => write_rows(&values[first * features..], records, slots),
            Self::Doubles(values, features) => write_rows(&values[first * features..], records, slots),
            Self::Columns(features) => {
                let (mut values, mut keys, mut any_missing) = ([0.0; STRIP], [0; STRIP], false);
                for (start, strip) in (first..).step_by(STRIP).zip(records.chunks_mut(STRIP * slots)) {
                    let values = &mut values[..strip.len() / slots];
                    for (slot, feature) in (1..).zip(features.iter()) {
                        feature.values.read(start, values);
                        any_missing |= write_keys(values, &mut keys);
                        strip.chunks_exact_mut(slots).zip(&keys).for_each(|(record, &key)| record[slot] = key);
                    }
                }
                any_missing
            }
        }
    }
}

#[inline(always)]
fn write_rows<T: Copy + Into<f64>>(values: &[T], records: &mut [u32], slots: usize) -> bool {
    let mut any_missing = false;
    for (row, record) in values.chunks_exact(slots - 1).zip(records.chunks_exact_mut(slots)) {
        any_missing |= write_keys(row, &mut record[1..]);
    }
    any_missing
}

#[inline(always)]
fn write_keys<T: Copy + Into<f64>>(values: &[T], keys: &mut [u32]) -> bool {
    let mut least = u32::MAX;
    for (out, &value) in keys.iter_mut().zip(values) {
        *out = key::rough(key::from_value(value.into()));
        least = least.min(*out);
    }
    least == 0
}
