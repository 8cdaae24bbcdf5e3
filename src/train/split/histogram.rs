//! Cuts for many rows: adds each row's amounts to its bucket, then offers the buckets' running sums.
//!
//! The cells are all zero between uses, because reading them clears them.

use fearless_simd::{Simd, i32x16, prelude::*, u64x8};

use super::buckets::Buckets;
use super::row_stats::{Layer, RowStats};
use super::scan::Scan;
use super::scatter::{Addends, Layout, Strip, scatter};
use crate::simd::{Buffer, LANES, Lanes, blocks_for, load, running_sums};

const COPIES: usize = 4;

#[derive(Default)]
pub struct Histogram {
    pair_cells: Buffer<u64>,
    class_cells: Buffer<i32>,
    count_cells: Buffer<u64>,
    /// How many blocks of cells per class are filled but not yet read.
    in_use: usize,
    strip: Strip,
}

impl Histogram {
    /// Sets cells aside for a feature. Several can be filled before they are read.
    #[inline(always)]
    pub fn lay_out(&mut self, buckets: Buckets, stats: RowStats) -> Layout {
        let (blocks, first) = (blocks_for(buckets.count), self.in_use);
        let copies = if stats.len >= COPIES * stats.target.ends.len().max(1) * blocks * LANES { COPIES } else { 1 };
        self.in_use += blocks * copies;
        Layout { buckets, first, copies }
    }

    /// Adds each row to its bucket of a few features, given their ranks.
    #[inline(always)]
    pub fn fill<S: Simd>(&mut self, simd: S, features: &[(&[Lanes], Layout)], stats: RowStats) {
        let (target, blocks, strip) = (stats.target, self.in_use, &mut self.strip);
        if target.has_runs() {
            let addends = Addends { stats: target.weights, classes: (target.weighted_targets, target.ends.len()) };
            scatter(simd, self.class_cells.room(blocks * target.ends.len()), features, addends, strip);
        } else {
            scatter(simd, self.pair_cells.room(blocks), features, pairs_of(target), strip);
        }
        if let Some(counts) = stats.counts {
            scatter(simd, self.count_cells.room(blocks), features, pairs_of(counts), strip);
        }
    }

    /// Offers a cut after each bucket. Once one feature is read, all must be, before any more are filled. `sums` is scratch
    /// for twice the channels.
    #[inline(always)]
    pub fn offer_cuts<S: Simd>(
        &mut self,
        simd: S,
        layout: Layout,
        stats: RowStats,
        sums: &mut [Lanes],
        scan: &mut Scan<S>,
    ) {
        let (Layout { first, copies, .. }, target, channels) = (layout, stats.target, stats.channels());
        let blocks = blocks_for(layout.buckets.count);
        let (classes, end) = (target.ends.len(), first + blocks * copies);
        let class_cells =
            if target.has_runs() { self.class_cells.blocks_mut(first * classes..end * classes) } else { &mut [] };
        let pair_cells = if target.has_runs() { &mut [] } else { self.pair_cells.blocks_mut(first..end) };
        let count_cells = if stats.counts.is_some() { self.count_cells.blocks_mut(first..end) } else { &mut [] };
        self.in_use = 0;

        let (sums, before) = sums[..2 * channels].split_at_mut(channels);
        before.iter_mut().for_each(|before| *before = [0; LANES]);
        for block in 0..blocks {
            if target.has_runs() {
                let cells = &mut class_cells[block * classes * copies..][..classes * copies];
                // Naming the number of copies lets the compiler drop a loop.
                if copies == 1 {
                    read_classes::<S, 1>(simd, cells, sums, before);
                } else {
                    read_classes::<S, COPIES>(simd, cells, sums, before);
                }
            } else {
                read_pairs(simd, &mut pair_cells[block * copies..][..copies], sums, before);
            }
            if stats.counts.is_some() {
                let cells = &mut count_cells[block * copies..][..copies];
                read_pairs(simd, cells, &mut sums[channels - 2..], &mut before[channels - 2..]);
            }
            scan.offer(sums);
        }
    }
}

#[inline(always)]
fn pairs_of(layer: Layer<'_>) -> Addends<'_, u64> {
    Addends { stats: layer.packed, classes: (&[], 1) }
}

#[inline(always)]
fn read_pairs<S: Simd>(simd: S, copies: &mut [[u64; LANES]], sums: &mut [Lanes], before: &mut [Lanes]) {
    let [mut low, mut high] = [i32x16::splat(simd, 0); 2];
    for copy in 0..COPIES {
        let Some(copy) = copies.get_mut(copy).map(std::mem::take) else { break };
        low += u64x8::from_slice(simd, &copy[..8]).bitcast::<i32x16<S>>();
        high += u64x8::from_slice(simd, &copy[8..]).bitcast::<i32x16<S>>();
    }
    let (weights, weighted_targets) = low.deinterleave(high);
    accumulate(weights, &mut sums[0], &mut before[0]);
    accumulate(weighted_targets, &mut sums[1], &mut before[1]);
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
fn accumulate<S: Simd>(stats: i32x16<S>, sums: &mut Lanes, before: &mut Lanes) {
    let mut carried = load(stats.simd, before);
    running_sums(stats, &mut carried).store_array(sums);
    carried.store_array(before);
}
