//! The inner loop of a histogram: adds each row's amount to one cell for each of a few features.
//!
//! Neighbouring rows often share a bucket, and would wait for each other's sums. So features take turns, and in a large
//! node so do copies of the cells.

use std::num::Wrapping;
use std::ops::AddAssign;

use fearless_simd::{Simd, prelude::*, u32x16};
use fearless_simd_macros::simd;

use super::buckets::Buckets;
use crate::simd::{LANES, Lanes, lane_numbers, load};

/// The most features that take turns.
pub const MOST_FEATURES: usize = 4;

/// Cells are worked out this many blocks ahead of their use, or the loads would wait for the vector stores.
const STRIP: usize = 16;

#[derive(Default)]
#[repr(align(64))]
pub struct Strip([[[u32; LANES]; MOST_FEATURES]; STRIP]);

/// Where one feature's cells are. They lie by block of buckets, then class, then copy, then lane.
#[derive(Clone, Copy, Default)]
pub struct Layout {
    pub buckets: Buckets,
    /// The first block, if there were one class.
    pub first: usize,
    /// A power of two.
    pub copies: usize,
}

/// What rows add.
#[derive(Clone, Copy)]
pub struct Addends<'a, T> {
    pub stats: &'a [[T; LANES]],
    /// Each row's class, and how many there are; or none, and 1.
    pub classes: (&'a [Lanes], usize),
}

/// Adds every row to its cell of each feature, given their ranks. Sums wrap, since a negative amount is a large unsigned one.
#[inline(always)]
pub fn scatter<S: Simd, T: Copy>(
    simd: S,
    cells: &mut [[T; LANES]],
    features: &[(&[Lanes], Layout)],
    addends: Addends<T>,
    strip: &mut Strip,
) where
    Wrapping<T>: AddAssign,
{
    match features.len() {
        1 => scatter_some::<S, T, 1>(simd, cells, features, addends, strip),
        2 => scatter_some::<S, T, 2>(simd, cells, features, addends, strip),
        3 => scatter_some::<S, T, 3>(simd, cells, features, addends, strip),
        _ => scatter_some::<S, T, MOST_FEATURES>(simd, cells, features, addends, strip),
    }
}

#[simd]
#[expect(unsafe_code)]
fn scatter_some<S: Simd, T: Copy, const FEATURES: usize>(
    simd: S,
    cells: &mut [[T; LANES]],
    features: &[(&[Lanes], Layout)],
    addends: Addends<T>,
    Strip(strip): &mut Strip,
) where
    Wrapping<T>: AddAssign,
{
    assert_eq!(features.len(), FEATURES);
    let (cells, Addends { stats, classes: (classes, planes) }) = (cells.as_flattened_mut(), addends);
    let last =
        u32::try_from(cells.len().checked_sub(1).expect("there is a bucket")).expect("sums are listed in windows");
    let mut done = 0;
    while done < stats.len() {
        let count = (stats.len() - done).min(STRIP);
        for (index, &(ranks, Layout { buckets, first, copies })) in features.iter().enumerate() {
            let start = ((lane_numbers(simd) & (copies as i32 - 1)) << 4) + (first * planes * LANES) as i32;
            let (gap, class_shift) = ((planes * copies) as i32 - 1, (copies * LANES).trailing_zeros());
            for (block, (ranks, out)) in ranks[done..done + count].iter().zip(&mut *strip).enumerate() {
                let bucket = buckets.of(load(simd, ranks));
                let mut cell = start + bucket + (bucket & !15) * gap;
                if let Some(classes) = classes.get(done + block) {
                    cell += load(simd, classes) << class_shift;
                }
                cell.bitcast::<u32x16<S>>().min(last).store_array(&mut out[index]);
            }
        }
        for (indices, stats) in std::hint::black_box(&strip[..count]).iter().zip(&stats[done..]) {
            for (lane, &amount) in stats.iter().enumerate() {
                for indices in &indices[..FEATURES] {
                    // SAFETY: the loop above capped every index at that of the last cell.
                    let cell = unsafe { cells.get_unchecked_mut(indices[lane] as usize) };
                    let mut sum = Wrapping(*cell);
                    sum += Wrapping(amount);
                    *cell = sum.0;
                }
            }
        }
        done += count;
    }
}
