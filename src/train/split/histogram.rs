//! Cuts for many rows: adds each row's amounts to its bucket, then offers the buckets' running sums.
//!
//! The cells are all zero between uses, because reading them clears them.

use std::num::Wrapping;
use std::ops::AddAssign;

use fearless_simd::{Simd, i32x16, prelude::*, u32x16, u64x8};
use fearless_simd_macros::simd;

use super::amounts::{Amounts, Layer};
use super::buckets::Buckets;
use super::scan::Scan;
use crate::simd::{Buffer, LANES, Lanes, blocks_for, lane_numbers, load, running_sums};

/// Cells are worked out this many blocks ahead of their use, or the loads would wait for the vector stores.
const STRIP: usize = 16;

/// Cells lie by block of buckets, then class, then copy, then lane.
#[derive(Default)]
pub struct Histogram {
    pair_cells: Buffer<u64>,
    class_cells: Buffer<i32>,
    count_cells: Buffer<u64>,
    /// How many blocks of cells per class are filled but not yet read.
    in_use: usize,
    strip: Strip,
}

/// The cells of one feature.
#[derive(Clone, Copy, Default)]
pub struct Filled {
    first: usize,
    blocks: usize,
    copies: usize,
}

#[derive(Default)]
#[repr(align(64))]
struct Strip([[u32; LANES]; STRIP]);

impl Histogram {
    /// Adds each row to its bucket. Several features can be filled before they are read.
    #[inline(always)]
    pub fn fill<S: Simd>(&mut self, simd: S, ranks: &[Lanes], buckets: Buckets, amounts: Amounts) -> Filled {
        let (blocks, target, classes) = (blocks_for(buckets.count), amounts.target, amounts.target.ends.len());
        // Neighbouring rows often share a bucket. Taking turns among copies keeps them from waiting for each other.
        let copies = if amounts.len >= 4 * classes.max(1) * blocks * LANES { 4 } else { 1 };
        let (first, end, strip) = (self.in_use, self.in_use + blocks * copies, &mut self.strip);
        if target.has_runs() {
            let cells = &mut self.class_cells.room(end * classes)[first * classes..];
            scatter(simd, cells, (ranks, buckets), target.weights, (target.seconds, classes), copies, strip);
        } else {
            scatter(
                simd,
                &mut self.pair_cells.room(end)[first..],
                (ranks, buckets),
                target.packed,
                (&[], 1),
                copies,
                strip,
            );
        }
        if let Some(Layer { packed, .. }) = amounts.counts {
            scatter(simd, &mut self.count_cells.room(end)[first..], (ranks, buckets), packed, (&[], 1), copies, strip);
        }
        self.in_use = end;
        Filled { first, blocks, copies }
    }

    /// Offers a cut after each bucket. Once one feature is read, all must be, before any more are filled. `sums` is scratch
    /// for twice the channels.
    #[inline(always)]
    pub fn offer_cuts<S: Simd>(
        &mut self,
        simd: S,
        cells: Filled,
        amounts: Amounts,
        sums: &mut [Lanes],
        scan: &mut Scan<S>,
    ) {
        let (Filled { first, blocks, copies }, target, channels) = (cells, amounts.target, amounts.channels());
        let (classes, end) = (target.ends.len(), first + blocks * copies);
        let class_cells =
            if target.has_runs() { self.class_cells.blocks_mut(first * classes..end * classes) } else { &mut [] };
        let pair_cells = if target.has_runs() { &mut [] } else { self.pair_cells.blocks_mut(first..end) };
        let count_cells = if amounts.counts.is_some() { self.count_cells.blocks_mut(first..end) } else { &mut [] };
        self.in_use = 0;

        let (sums, before) = sums[..2 * channels].split_at_mut(channels);
        for channel in 0..channels {
            before[channel] = [0; LANES];
        }
        for block in 0..blocks {
            if target.has_runs() {
                let cells = &mut class_cells[block * classes * copies..][..classes * copies];
                // Naming the number of copies lets the compiler drop a loop.
                if copies == 1 {
                    read_classes::<S, 1>(simd, cells, sums, before);
                } else {
                    read_classes::<S, 4>(simd, cells, sums, before);
                }
            } else {
                read_pairs(simd, &mut pair_cells[block * copies..][..copies], sums, before);
            }
            if amounts.counts.is_some() {
                let cells = &mut count_cells[block * copies..][..copies];
                read_pairs(simd, cells, &mut sums[channels - 2..], &mut before[channels - 2..]);
            }
            scan.offer(sums);
        }
    }
}

#[inline(always)]
fn read_pairs<S: Simd>(simd: S, copies: &mut [[u64; LANES]], sums: &mut [Lanes], before: &mut [Lanes]) {
    let [mut low, mut high] = [i32x16::splat(simd, 0); 2];
    for copy in 0..4 {
        let Some(copy) = copies.get_mut(copy).map(std::mem::take) else { break };
        low += u64x8::from_slice(simd, &copy[..8]).bitcast::<i32x16<S>>();
        high += u64x8::from_slice(simd, &copy[8..]).bitcast::<i32x16<S>>();
    }
    let (weights, seconds) = low.deinterleave(high);
    accumulate(weights, &mut sums[0], &mut before[0]);
    accumulate(seconds, &mut sums[1], &mut before[1]);
}

#[inline(always)]
fn read_classes<S: Simd, const COPIES: usize>(simd: S, cells: &mut [Lanes], sums: &mut [Lanes], before: &mut [Lanes]) {
    for ((copies, sums), before) in cells.as_chunks_mut::<COPIES>().0.iter_mut().zip(sums).zip(before) {
        let mut weights = i32x16::splat(simd, 0);
        for copy in copies {
            weights += i32x16::load_array(simd, std::mem::take(copy));
        }
        accumulate(weights, sums, before);
    }
}

#[inline(always)]
fn accumulate<S: Simd>(amounts: i32x16<S>, sums: &mut Lanes, before: &mut Lanes) {
    let mut carried = load(amounts.simd, before);
    running_sums(amounts, &mut carried).store_array(sums);
    carried.store_array(before);
}

/// Adds each row's amount to its cell, given each row's class, if any, and how many there are. Sums wrap, since a negative
/// second amount is a large unsigned one.
#[simd]
#[expect(unsafe_code)]
fn scatter<S: Simd, T: Copy>(
    simd: S,
    cells: &mut [[T; LANES]],
    (ranks, buckets): (&[Lanes], Buckets),
    amounts: &[[T; LANES]],
    (classes, planes): (&[Lanes], usize),
    copies: usize,
    Strip(strip): &mut Strip,
) where
    Wrapping<T>: AddAssign,
{
    let (cells, codes) = (cells.as_flattened_mut(), &ranks[..amounts.len()]);
    let last = cells.len().checked_sub(1).expect("there is a bucket").min(u32::MAX as usize) as u32;
    let (copy, gap) = ((lane_numbers(simd) & (copies as i32 - 1)) << 4, (planes * copies) as i32 - 1);
    let mut first = 0;
    while first < amounts.len() {
        let count = (amounts.len() - first).min(STRIP);
        for (block, out) in (first..).zip(&mut strip[..count]) {
            let bucket = buckets.of(load(simd, &codes[block]));
            let mut cell = bucket + (bucket & !15) * gap + copy;
            if let Some(classes) = classes.get(block) {
                cell += load(simd, classes) << (copies * LANES).trailing_zeros();
            }
            cell.bitcast::<u32x16<S>>().min(last).store_array(out);
        }
        for (indices, amounts) in std::hint::black_box(&strip[..count]).iter().zip(&amounts[first..]) {
            for (&index, &amount) in indices.iter().zip(amounts) {
                // SAFETY: the loop above capped every index at that of the last cell.
                let cell = unsafe { cells.get_unchecked_mut(index as usize) };
                let mut sum = Wrapping(*cell);
                sum += Wrapping(amount);
                *cell = sum.0;
            }
        }
        first += count;
    }
}
