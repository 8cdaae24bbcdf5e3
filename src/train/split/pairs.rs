//! Cuts for a few rows: every row's rank is a cut, and every row is compared with every cut.
//!
//! That is quadratic, but it has no sort and no branch, and most nodes of a full tree are this small.

use fearless_simd::{Simd, i32x16, prelude::*};

use super::row_stats::{Layer, RowStats};
use super::scan::Scan;
use crate::simd::{LANES, Lanes, load};
use crate::train::rows::SMALL_BLOCKS;

/// Rows are taken this many at a time, padding included, because the end of a loop of any length is mispredicted.
const GROUP: usize = 8;

/// For each number of rows from none up, the weight that the first so many have left of each cut.
#[repr(align(64))]
pub struct Running([[Lanes; SMALL_BLOCKS]; RUNNING]);

/// A power of two, which makes an index safe without a check.
const RUNNING: usize = (SMALL_BLOCKS * LANES + 1).next_power_of_two();

impl Default for Running {
    fn default() -> Self {
        Self([[[0; LANES]; SMALL_BLOCKS]; RUNNING])
    }
}

/// `sums` is scratch for [`SMALL_BLOCKS`] times the channels.
#[inline(always)]
pub fn offer_cuts<S: Simd, const ROWS: usize>(
    simd: S,
    ranks: &[Lanes],
    stats: RowStats,
    sums: &mut [Lanes],
    running: &mut Running,
    scan: &mut Scan<S>,
) {
    let channels = stats.channels();
    let groups = if ROWS <= LANES || stats.len > ROWS - GROUP { ROWS / GROUP } else { ROWS / GROUP - 1 };
    if stats.target.has_runs() {
        sum_classes(simd, ranks, groups, stats.target, running, sums, channels);
    } else {
        sum_pairs(simd, ranks, groups, stats.target, sums, channels);
    }
    if let Some(counts) = stats.counts {
        sum_pairs(simd, ranks, groups, counts, &mut sums[channels - 2..], channels);
    }
    for block in 0..ranks.len() {
        scan.offer(&mut sums[block * channels..][..channels]);
    }
}

/// Rows are best broadcast from memory. If the compiler knew that it had just loaded them, it would shuffle registers.
#[inline(always)]
fn grouped(blocks: &[Lanes], groups: usize) -> &[[i32; GROUP]] {
    &std::hint::black_box(blocks).as_flattened().as_chunks().0[..groups]
}

/// Writes channel `c` of block `b` to `out[b * stride + c]`.
#[inline(always)]
fn sum_pairs<S: Simd>(simd: S, ranks: &[Lanes], groups: usize, layer: Layer, out: &mut [Lanes], stride: usize) {
    let zero = i32x16::splat(simd, 0);
    let (limits, mut sums) = (limits_of(simd, ranks), [[zero; 2]; SMALL_BLOCKS]);
    let (rows, weights, weighted_targets) =
        (grouped(ranks, groups), grouped(layer.weights, groups), grouped(layer.weighted_targets, groups));
    for group in 0..groups {
        for row in 0..GROUP {
            for block in 0..ranks.len() {
                let left = limits[block].simd_gt(rows[group][row]);
                sums[block][0] += left.select(zero + weights[group][row], zero);
                sums[block][1] += left.select(zero + weighted_targets[group][row], zero);
            }
        }
    }
    for block in 0..ranks.len() {
        sums[block][0].store_array(&mut out[block * stride]);
        sums[block][1].store_array(&mut out[block * stride + 1]);
    }
}

/// As [`sum_pairs`]. Each class is one run, so it has the running weight at its end less that at its start.
#[inline(always)]
fn sum_classes<S: Simd>(
    simd: S,
    ranks: &[Lanes],
    groups: usize,
    layer: Layer,
    Running(running): &mut Running,
    out: &mut [Lanes],
    stride: usize,
) {
    let (rows, weights, zero) = (grouped(ranks, groups), grouped(layer.weights, groups), i32x16::splat(simd, 0));
    let (limits, mut sums) = (limits_of(simd, ranks), [zero; SMALL_BLOCKS]);
    for group in 0..groups {
        for row in 0..GROUP {
            for block in 0..ranks.len() {
                sums[block] += limits[block].simd_gt(rows[group][row]).select(zero + weights[group][row], zero);
                sums[block].store_array(&mut running[group * GROUP + row + 1][block]);
            }
        }
    }
    let mut before = [zero; SMALL_BLOCKS];
    for (class, &end) in layer.ends.iter().enumerate() {
        for block in 0..ranks.len() {
            let at_end = load(simd, &running[end as usize % RUNNING][block]);
            (at_end - before[block]).store_array(&mut out[block * stride + class]);
            before[block] = at_end;
        }
    }
}

/// For each cut, the rank that a row on its left is below.
#[inline(always)]
fn limits_of<S: Simd>(simd: S, ranks: &[Lanes]) -> [i32x16<S>; SMALL_BLOCKS] {
    let mut limits = [i32x16::splat(simd, 0); SMALL_BLOCKS];
    for (limits, ranks) in limits.iter_mut().zip(ranks) {
        *limits = load(simd, ranks) + 1;
    }
    limits
}
