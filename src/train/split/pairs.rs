//! Cuts for a few rows: every row's rank is a cut, and every row is compared with every cut.
//!
//! That is quadratic, but it has no sort and no branch, and most nodes of a full tree are this small.

use fearless_simd::{Simd, i32x16, prelude::*};

use super::amounts::{Amounts, Layer};
use super::cuts::Cuts;
use crate::simd::LANES;

/// The most blocks of rows for which this beats a histogram, on the benchmark suite.
pub const MOST_BLOCKS: usize = 3;

/// Rows are taken this many at a time, padding included, because the end of a loop of any length is mispredicted.
const GROUP: usize = 8;

#[inline(always)]
pub fn list_cuts<S: Simd, const BLOCKS: usize>(simd: S, ranks: &[[i32; LANES]], amounts: &Amounts, cuts: &mut Cuts) {
    let (width, mut limits) = (cuts.width(), [i32x16::splat(simd, 0); BLOCKS]);
    let out = cuts.extend(BLOCKS);
    for block in 0..BLOCKS {
        limits[block] = i32x16::load_array_ref(simd, &ranks[block]);
        out[block * width] = ranks[block];
    }
    let rows = &ranks.as_flattened().as_chunks().0[..(amounts.target.len + GROUP - 1) >> GROUP.ilog2()];
    sum_left(simd, limits, rows, &amounts.target, &mut out[1..], width);
    if amounts.has_counts {
        sum_left(simd, limits, rows, &amounts.counts, &mut out[width - 2..], width);
    }
}

/// Writes channel `c` of block `b` to `out[b * width + c]`.
#[inline(always)]
fn sum_left<S: Simd, const BLOCKS: usize>(
    simd: S,
    limits: [i32x16<S>; BLOCKS],
    ranks: &[[i32; GROUP]],
    layer: &Layer,
    out: &mut [[i32; LANES]],
    width: usize,
) {
    let groups = |amounts| <[i32]>::as_chunks::<GROUP>(amounts).0;
    let rows = ranks.iter().zip(&groups(&layer.weights)[..ranks.len()]).zip(&groups(&layer.seconds)[..ranks.len()]);
    let zero = i32x16::splat(simd, 0);
    let Some(classes) = layer.classes else {
        let mut sums = [[zero; 2]; BLOCKS];
        for ((ranks, weights), seconds) in rows {
            for row in 0..GROUP {
                for (limits, [weight, second]) in limits.iter().zip(&mut sums) {
                    let left = limits.simd_ge(ranks[row]);
                    *weight = left.select(*weight + weights[row], *weight);
                    *second = left.select(*second + seconds[row], *second);
                }
            }
        }
        for (block, [weight, second]) in sums.into_iter().enumerate() {
            weight.store_array(&mut out[block * width]);
            second.store_array(&mut out[block * width + 1]);
        }
        return;
    };

    // Each class is one run, so it ends up with the running weight at its last row: no branch on where runs end.
    for (block, limits) in limits.into_iter().enumerate() {
        let (out, mut running) = (&mut out[block * width..][..classes], zero);
        out.fill([0; LANES]);
        for ((ranks, weights), classes) in rows.clone() {
            for row in 0..GROUP {
                running += limits.simd_ge(ranks[row]).select(zero + weights[row], zero);
                running.store_array(&mut out[classes[row] as usize]);
            }
        }
        let mut before = zero;
        for class in out {
            let running = i32x16::load_array_ref(simd, class).max(before);
            (running - before).store_array(class);
            before = running;
        }
    }
}
