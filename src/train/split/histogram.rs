//! Cuts for many rows: adds each row's amounts to its bucket, then turns the buckets into running sums.
//!
//! The cells are all zero between uses, because reading them clears them.

use std::num::Wrapping;
use std::ops::AddAssign;

use fearless_simd::{Simd, i32x16, prelude::*, u32x16, u64x8};
use fearless_simd_macros::simd;

use super::amounts::{Amounts, Layer};
use super::buckets::Buckets;
use super::cuts::Cuts;
use crate::simd::{Buffer, LANES, blocks_for, lane_numbers, running_sums};

/// Up to this many classes, two buckets are summed faster by a pass per class than by one histogram.
const FEW_CLASSES: usize = 8;

/// Cells that wait to be read should stay in the first-level cache.
const MOST_UNREAD_BLOCKS: usize = 64;

#[derive(Default)]
pub struct Histogram {
    pair_cells: Buffer<u64>,
    class_cells: Buffer<i32>,
    /// Histograms that are filled but not yet read, and how many blocks of cells they take.
    unread: Vec<Layout>,
    blocks_in_use: usize,
}

/// Where rows' amounts are added: by class, then block of buckets, then copy, then lane.
#[derive(Clone, Copy)]
struct Layout {
    first_cell_block: usize,
    /// 0 for pairs of amounts.
    classes: usize,
    blocks: usize,
    copies: usize,
    /// The vector of the cuts that takes the first sums.
    out: usize,
}

impl Histogram {
    /// Adds cuts whose sums are complete only after [`Self::finish`]. Reading cells straight after filling them stalls
    /// the processor, so small histograms wait and share one stall.
    #[inline(always)]
    pub fn list_cuts<S: Simd>(&mut self, simd: S, buckets: Buckets, amounts: &Amounts, cuts: &mut Cuts) {
        let (width, first) = (cuts.width(), cuts.vectors().len());
        buckets.write_tops(simd, cuts.extend(blocks_for(buckets.count)), width);
        self.fill(simd, buckets, &amounts.target, cuts, first + 1);
        if amounts.has_counts {
            self.fill(simd, buckets, &amounts.counts, cuts, first + width - 2);
        }
        if self.blocks_in_use > MOST_UNREAD_BLOCKS {
            self.finish(simd, cuts);
        }
    }

    #[simd]
    fn fill<S: Simd>(&mut self, simd: S, buckets: Buckets, layer: &Layer, cuts: &mut Cuts, out: usize) {
        if buckets.count == 2 && layer.channels() <= FEW_CLASSES {
            return sum_two_buckets(simd, buckets, layer, &mut cuts.vectors_mut()[out..]);
        }
        let (blocks, planes) = (blocks_for(buckets.count), layer.classes.unwrap_or(1));
        // Neighbouring rows often share a bucket. Taking turns among copies keeps them from waiting for each other.
        let copies = if layer.len >= 4 * planes * blocks * LANES { 4 } else { 1 };
        let layout =
            Layout { first_cell_block: self.blocks_in_use, classes: layer.classes.unwrap_or(0), blocks, copies, out };
        self.unread.push(layout);
        self.blocks_in_use += planes * blocks * copies;
        let (start, end) = (layout.first_cell_block, self.blocks_in_use * LANES);
        if layer.classes.is_some() {
            let cells = self.class_cells.blocks_mut(end)[start..].as_flattened_mut();
            scatter(simd, cells, buckets, layer, layout, layer.weights.blocks(layer.len));
        } else {
            let cells = self.pair_cells.blocks_mut(end)[start..].as_flattened_mut();
            scatter(simd, cells, buckets, layer, layout, layer.packed.blocks(layer.len));
        }
    }

    /// Turns the cells into the running sums of the cuts that were listed.
    #[simd]
    pub fn finish<S: Simd>(&mut self, simd: S, cuts: &mut Cuts) {
        let (width, zero, end) =
            (cuts.width(), i32x16::splat(simd, 0), std::mem::take(&mut self.blocks_in_use) * LANES);
        for &Layout { first_cell_block, classes, blocks, copies, out } in &self.unread {
            let out = &mut cuts.vectors_mut()[out..];
            if classes == 0 {
                let (mut cells, mut before) =
                    (self.pair_cells.blocks_mut(end)[first_cell_block..].iter_mut(), [zero; 2]);
                for block in 0..blocks {
                    let (mut low, mut high) = (zero, zero);
                    for copy in cells.by_ref().take(copies) {
                        let copy = std::mem::take(copy);
                        low += u64x8::from_slice(simd, &copy[..8]).bitcast::<i32x16<S>>();
                        high += u64x8::from_slice(simd, &copy[8..]).bitcast::<i32x16<S>>();
                    }
                    let (weights, seconds) = low.deinterleave(high);
                    running_sums(weights, &mut before[0]).store_array(&mut out[block * width]);
                    running_sums(seconds, &mut before[1]).store_array(&mut out[block * width + 1]);
                }
                continue;
            }
            let mut cells = self.class_cells.blocks_mut(end)[first_cell_block..].iter_mut();
            for class in 0..classes {
                let mut before = zero;
                for block in 0..blocks {
                    let mut sums = zero;
                    for copy in cells.by_ref().take(copies) {
                        sums += i32x16::load_array(simd, std::mem::take(copy));
                    }
                    running_sums(sums, &mut before).store_array(&mut out[block * width + class]);
                }
            }
        }
        self.unread.clear();
    }
}

/// Adds each row's amount to its cell. Sums wrap, since a negative second amount is a large unsigned one.
#[inline(always)]
#[expect(unsafe_code)]
fn scatter<S: Simd, T: Copy>(
    simd: S,
    cells: &mut [T],
    buckets: Buckets,
    layer: &Layer,
    layout: Layout,
    amounts: &[[T; LANES]],
) where
    Wrapping<T>: AddAssign,
{
    /// Cells are worked out a strip ahead of their use, or the loads would wait for the vector stores.
    const STRIP: usize = 16;
    let last =
        u32::try_from(cells.len().checked_sub(1).expect("there is a bucket")).expect("sums are listed in windows");
    let copy = (lane_numbers(simd) & (layout.copies as i32 - 1)) << 4;
    let plane = if layer.classes.is_some() { (layout.blocks * layout.copies * LANES) as i32 } else { 0 };
    let rows = buckets.codes.chunks(STRIP).zip(layer.seconds.blocks(layer.len).chunks(STRIP));
    let mut strip = [const { std::mem::MaybeUninit::<[u32; LANES]>::uninit() }; STRIP];
    for ((codes, classes), amounts) in rows.zip(amounts.chunks(STRIP)) {
        let mut filled = 0;
        for ((codes, classes), out) in codes.iter().zip(classes).zip(&mut strip) {
            let bucket = buckets.of(i32x16::load_array_ref(simd, codes));
            let mut cell = bucket;
            if layout.copies > 1 {
                cell += (bucket & !15) * 3 + copy;
            }
            if plane > 0 {
                cell += i32x16::load_array_ref(simd, classes) * plane;
            }
            out.write(cell.bitcast::<u32x16<S>>().min(last).to_array());
            filled += 1;
        }
        for (indices, amounts) in std::hint::black_box(&strip[..filled]).iter().zip(amounts) {
            // SAFETY: the loop above wrote the first `filled` blocks, and capped every index at that of the last cell.
            for (&index, &amount) in unsafe { indices.assume_init_ref() }.iter().zip(amounts) {
                let cell = unsafe { cells.get_unchecked_mut(index as usize) };
                let mut sum = Wrapping(*cell);
                sum += Wrapping(amount);
                *cell = sum.0;
            }
        }
    }
}

/// With one cut there is nothing to scatter: a masked sum gives its left side.
#[inline(always)]
fn sum_two_buckets<S: Simd>(simd: S, buckets: Buckets, layer: &Layer, out: &mut [[i32; LANES]]) {
    let zero = i32x16::splat(simd, 0);
    let rows = buckets.codes.iter().zip(layer.weights.blocks(layer.len)).zip(layer.seconds.blocks(layer.len));
    for (channel, out) in out[..layer.channels()].iter_mut().enumerate() {
        let (mut left, mut all) = (zero, zero);
        for ((codes, weights), seconds) in rows.clone() {
            let (weights, seconds) = (i32x16::load_array_ref(simd, weights), i32x16::load_array_ref(simd, seconds));
            let amounts = match layer.classes {
                Some(_) => seconds.simd_eq(channel as i32).select(weights, zero),
                None if channel == 0 => weights,
                None => seconds,
            };
            left = buckets.of(i32x16::load_array_ref(simd, codes)).simd_eq(0).select(left + amounts, left);
            all += amounts;
        }
        lane_numbers(simd).simd_eq(0).select(zero + left.reduce_sum(), zero + all.reduce_sum()).store_array(out);
    }
}
