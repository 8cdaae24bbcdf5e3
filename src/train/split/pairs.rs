//! Cuts for a few rows: every row's rank is a cut, and every row is compared with every cut.
//!
//! That is quadratic, but it has no sort and no branch, and most nodes of a full tree are this small.

use fearless_simd::{Simd, i32x16, prelude::*};

use super::amounts::{Amounts, Layer};
use super::cuts::Cuts;
use crate::simd::LANES;

/// The most blocks of rows for which this beats a histogram, on the benchmark suite.
pub const MOST_BLOCKS: usize = 2;

/// Rows are taken this many at a time, padding included, because the end of a loop of any length is mispredicted.
const GROUP: usize = 8;

#[inline(always)]
pub fn list_cuts<S: Simd>(simd: S, ranks: &[[i32; LANES]], amounts: &Amounts, cuts: &mut Cuts) {
    let rows = &ranks.as_flattened().as_chunks().0[..(amounts.target.len + GROUP - 1) >> GROUP.ilog2()];
    for limits in ranks {
        let block = cuts.extend(1);
        block[0] = *limits;
        let limits = i32x16::load_array_ref(simd, limits);
        let (target, counts) = block[1..].split_at_mut(amounts.target.channels());
        sum_left(limits, rows, &amounts.target, target);
        if amounts.has_counts {
            sum_left(limits, rows, &amounts.counts, counts);
        }
    }
}

#[inline(always)]
fn sum_left<S: Simd>(limits: i32x16<S>, ranks: &[[i32; GROUP]], layer: &Layer, out: &mut [[i32; LANES]]) {
    let simd = limits.token();
    let groups = |amounts| <[i32]>::as_chunks::<GROUP>(amounts).0;
    let rows = ranks.iter().zip(&groups(&layer.weights)[..ranks.len()]).zip(&groups(&layer.seconds)[..ranks.len()]);
    let zero = i32x16::splat(simd, 0);
    let (mut left_weights, mut left_seconds) = (zero, zero);
    if layer.classes.is_none() {
        for ((ranks, weights), seconds) in rows {
            for row in 0..GROUP {
                let left = limits.simd_ge(ranks[row]);
                left_weights += left.select(zero + weights[row], zero);
                left_seconds += left.select(zero + seconds[row], zero);
            }
        }
        left_weights.store_array(&mut out[0]);
        return left_seconds.store_array(&mut out[1]);
    }

    // Each class is one run, so it ends up with the running weight at its last row: no branch on where runs end.
    out.fill([0; LANES]);
    for ((ranks, weights), classes) in rows {
        for row in 0..GROUP {
            left_weights += limits.simd_ge(ranks[row]).select(zero + weights[row], zero);
            left_weights.store_array(&mut out[classes[row] as usize]);
        }
    }
    let mut before = i32x16::splat(simd, 0);
    for class in out {
        let running = i32x16::load_array_ref(simd, class).max(before);
        (running - before).store_array(class);
        before = running;
    }
}
