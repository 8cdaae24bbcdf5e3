//! Cuts for many rows: adds each row's amounts to its bucket, then turns the buckets into running sums.
//!
//! The cells are all zero between uses, because reading them clears them.

use std::ops::AddAssign;

use fearless_simd::{Simd, i32x16, prelude::*, u64x8};
use fearless_simd_macros::simd;

use super::amounts::{Amounts, Layer};
use super::buckets::Buckets;
use super::cuts::Cuts;
use crate::simd::{Buffer, LANES, lane_numbers};

#[derive(Default)]
pub struct Histogram {
    pair_cells: Buffer<u64>,
    class_cells: Buffer<i32>,
    cell_of_row: Buffer<i32>,
}

impl Histogram {
    #[simd]
    pub fn list_cuts<S: Simd>(&mut self, simd: S, buckets: &Buckets, amounts: &Amounts, cuts: &mut Cuts) {
        let (tops, width) = (buckets.tops.blocks(buckets.count), cuts.width());
        let out = cuts.extend(tops.len());
        for (block, tops) in tops.iter().enumerate() {
            out[block * width] = *tops;
        }
        self.sum_left(simd, buckets, &amounts.target, &mut out[1..], width);
        if amounts.has_counts {
            self.sum_left(simd, buckets, &amounts.counts, &mut out[width - 2..], width);
        }
    }

    /// Writes channel `c` of block `b` to `out[b * width + c]`.
    #[inline(always)]
    fn sum_left<S: Simd>(&mut self, simd: S, buckets: &Buckets, layer: &Layer, out: &mut [[i32; LANES]], width: usize) {
        let blocks = buckets.count.div_ceil(LANES);
        let planes = layer.classes.unwrap_or(1);
        // Neighbouring rows often share a bucket. Taking turns among copies keeps them from waiting for each other.
        let copies = if layer.len >= 16 * planes * blocks * LANES { 4 } else { 1 };
        let cells = planes * blocks * copies * LANES;

        // Cells are ordered by class, block of buckets, copy and lane.
        let copy = (lane_numbers(simd) & (copies as i32 - 1)) << 4;
        let rows = buckets.of_row.blocks(layer.len).iter().zip(layer.seconds.blocks(layer.len));
        for ((bucket, class), out) in rows.zip(self.cell_of_row.blocks_mut(layer.len)) {
            let bucket = i32x16::load_array_ref(simd, bucket);
            let mut cell = ((bucket & !15) << copies.ilog2()) + (bucket & 15) + copy;
            if layer.classes.is_some() {
                cell += i32x16::load_array_ref(simd, class) * (blocks * copies * LANES) as i32;
            }
            cell.store_array(out);
        }
        let cell_of_row = self.cell_of_row.blocks(layer.len);

        if layer.classes.is_some() {
            let cells = self.class_cells.blocks_mut(cells);
            scatter(cells.as_flattened_mut(), cell_of_row, layer.weights.blocks(layer.len));
            for (class, cells) in cells.chunks_exact_mut(blocks * copies).enumerate() {
                let mut before = i32x16::splat(simd, 0);
                for (block, copies) in cells.chunks_exact_mut(copies).enumerate() {
                    let mut sums = i32x16::splat(simd, 0);
                    for copy in copies {
                        sums += i32x16::load_array(simd, std::mem::take(copy));
                    }
                    running_sums(sums, &mut before).store_array(&mut out[block * width + class]);
                }
            }
        } else {
            let cells = self.pair_cells.blocks_mut(cells);
            scatter(cells.as_flattened_mut(), cell_of_row, layer.packed.blocks(layer.len));
            let mut before = [i32x16::splat(simd, 0); 2];
            for (block, copies) in cells.chunks_exact_mut(copies).enumerate() {
                let [mut low, mut high] = [i32x16::splat(simd, 0); 2];
                for copy in copies {
                    let copy = std::mem::take(copy);
                    low += u64x8::from_slice(simd, &copy[..8]).bitcast::<i32x16<S>>();
                    high += u64x8::from_slice(simd, &copy[8..]).bitcast::<i32x16<S>>();
                }
                let (weights, seconds) = low.deinterleave(high);
                running_sums(weights, &mut before[0]).store_array(&mut out[block * width]);
                running_sums(seconds, &mut before[1]).store_array(&mut out[block * width + 1]);
            }
        }
    }
}

/// An amount whose sum may wrap: a negative second amount is a large unsigned one.
trait Amount: Copy {
    fn add_to(self, cell: &mut Self);
}

impl Amount for u64 {
    #[inline(always)]
    fn add_to(self, cell: &mut Self) {
        *cell = cell.wrapping_add(self);
    }
}

impl Amount for i32 {
    #[inline(always)]
    fn add_to(self, cell: &mut Self) {
        cell.add_assign(self);
    }
}

#[inline(never)]
fn scatter<T: Amount>(cells: &mut [T], cell_of_row: &[[i32; LANES]], amounts: &[[T; LANES]]) {
    for (cell_of_row, amounts) in cell_of_row.iter().zip(amounts) {
        for lane in 0..LANES {
            amounts[lane].add_to(&mut cells[cell_of_row[lane] as u32 as usize]);
        }
    }
}

/// Each lane plus those before it, plus `before`, which then moves on past them all.
#[inline(always)]
fn running_sums<S: Simd>(mut sums: i32x16<S>, before: &mut i32x16<S>) -> i32x16<S> {
    sums += sums.shift_elements_right::<1>(0);
    sums += sums.shift_elements_right::<2>(0);
    sums += sums.shift_elements_right::<4>(0);
    sums += sums.shift_elements_right::<8>(0);
    let running = sums + *before;
    *before += sums[LANES - 1];
    running
}
