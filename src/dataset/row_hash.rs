//! A hash of each row: the sum of one term per feature, so that a column can be taken out again in one pass.
//!
//! Models store these hashes, so they must never change.

use rayon::prelude::*;

use super::{Dataset, Feature};
use crate::table::{Cells, Numbers};

/// Rows whose sums stay in the nearest cache while the features go by.
const BLOCK_ROWS: usize = 1024;

/// Each row's hash over `features`, the first of which is feature number `first` of its table.
pub fn hash_features(features: &[Feature], first: usize) -> Vec<u64> {
    let mut hashes = vec![0_u64; features.first().map_or(0, |feature| feature.values.len())];
    hashes.par_chunks_mut(BLOCK_ROWS).enumerate().for_each(|(block, hashes)| {
        let mut values = vec![0.0; hashes.len()];
        for (position, feature) in (first as u64 + 1..).zip(features) {
            feature.values.read(block * BLOCK_ROWS, &mut values);
            hashes.iter_mut().zip(&values).for_each(|(hash, &value)| *hash = hash.wrapping_add(term(position, value)));
        }
    });
    hashes
}

/// Each row's hash over its features and its target.
pub fn hash_rows(dataset: &Dataset) -> Vec<u64> {
    let mut hashes = hash_features(&dataset.features, 0);
    // Features count up from 1, and targets down from 0.
    for (position, values) in (0..).map(u64::wrapping_neg).zip(dataset.target.columns()) {
        hashes.iter_mut().zip(values).for_each(|(hash, &value)| *hash = hash.wrapping_add(term(position, value)));
    }
    hashes
}

/// How many of the hashes repeat an earlier one.
pub fn count_copies(mut hashes: Vec<u64>) -> usize {
    hashes.par_sort_unstable();
    hashes.windows(2).filter(|pair| pair[0] == pair[1]).count()
}

/// Numbers that are equal where the cells are, with NaN for a blank.
pub(super) fn codes(cells: &Cells) -> Numbers {
    match cells {
        Cells::Numbers(numbers) => numbers.clone(),
        Cells::Texts(texts) => texts.codes().map(|code| code.map_or(f64::NAN, |code| code as f64)).collect(),
    }
}

/// SplitMix64's finaliser. All NaNs count as one, and so do both zeros.
#[inline]
fn term(position: u64, value: f64) -> u64 {
    let bits = if value.is_nan() { u64::MAX } else { (value + 0.0).to_bits() };
    let mut mixed = bits.wrapping_add(position.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    mixed = (mixed ^ (mixed >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    mixed ^ (mixed >> 31)
}
