//! The rows of one node, and their partition into two.
//!
//! Each distinct row is listed once, in rising order. The list is padded to whole blocks with weightless copies of its
//! last row, so that kernels need no tail.

use fearless_simd::{Simd, f32x16, f64x8, i32x16, mask32x16, prelude::*, u32x16};
use fearless_simd_macros::simd;

use crate::simd::{Buffer, LANES, count_lanes, lanes_before};

#[derive(Default)]
pub struct Rows {
    pub ids: Buffer<u32>,
    /// The row's count in the bag times its own weight.
    pub weights: Buffer<f32>,
    pub targets: Buffer<f64>,
    pub len: usize,
}

/// Which ranks go left.
#[derive(Clone, Copy)]
pub struct Rule {
    pub last_left: i32,
    /// Whether rank 0 stands for missing values and goes right.
    pub missing_right: bool,
}

impl Rule {
    #[inline(always)]
    fn goes_left<S: Simd>(self, ranks: i32x16<S>) -> mask32x16<S> {
        ranks.simd_le(self.last_left) & ranks.simd_ge(i32::from(self.missing_right))
    }
}

/// What a partition found.
pub struct Parted {
    /// The highest rank up to the rule's, and the lowest above it or `i32::MAX`.
    pub neighbours: [i32; 2],
    pub left_is_smaller: bool,
}

impl Rows {
    /// Starts over with the rows that have weight, given each row's weight and target.
    pub fn fill(&mut self, rows: impl ExactSizeIterator<Item = (f32, f64)>) {
        self.clear_for(rows.len());
        let (ids, weights, targets) = (&mut self.ids[..], &mut self.weights[..], &mut self.targets[..]);
        let mut len = 0;
        for (id, (weight, target)) in rows.enumerate() {
            (ids[len], weights[len], targets[len]) = (id as u32, weight, target);
            len += usize::from(weight > 0.0);
        }
        self.end_at(len);
    }

    /// The least and the greatest target.
    #[inline(always)]
    pub fn extremes(&self) -> (f64, f64) {
        (self.targets[0], self.targets[self.len - 1])
    }

    /// Each row's weight and target.
    #[inline(always)]
    pub fn iter(&self) -> impl Iterator<Item = (f64, f64)> + Clone {
        self.weights[..self.len].iter().map(|&weight| f64::from(weight)).zip(self.targets.iter().copied())
    }

    /// Keeps the larger side and moves the smaller to `smaller`, which therefore needs at most half the memory.
    #[simd]
    pub fn partition<S: Simd>(&mut self, simd: S, ranks: &[[i32; LANES]], rule: Rule, smaller: &mut Self) -> Parted {
        let (mut below, mut above) = (i32x16::splat(simd, 0), i32x16::splat(simd, i32::MAX));
        let mut left = 0;
        for (block, ranks) in ranks.iter().enumerate() {
            let ranks = i32x16::load_array_ref(simd, ranks);
            let low = ranks.simd_le(rule.last_left);
            below = low.select(below.max(ranks), below);
            above = low.select(above, above.min(ranks));
            left += count_lanes(rule.goes_left(ranks) & lanes_before(simd, self.len, block));
        }
        let left_is_smaller = 2 * left <= self.len;
        smaller.clear_for(left.min(self.len - left));

        let flip = mask32x16::splat(simd, !left_is_smaller);
        let (mut stay, mut leave) = (self.cursor(), smaller.cursor());
        for (block, ranks) in ranks.iter().enumerate() {
            let real = lanes_before(simd, stay.capacity, block);
            let leaves = rule.goes_left(i32x16::load_array_ref(simd, ranks)) ^ flip;
            let rows = stay.load(simd, block * LANES);
            leave.append(rows, leaves & real);
            stay.append(rows, !leaves & real);
        }
        let (stayed, left) = (stay.len, leave.len);
        self.end_at(stayed);
        smaller.end_at(left);
        Parted { neighbours: [below.reduce_max(), above.reduce_min()], left_is_smaller }
    }

    #[inline(always)]
    fn clear_for(&mut self, len: usize) {
        self.ids.reserve(len);
        self.weights.reserve(len);
        self.targets.reserve(len);
        self.len = len;
    }

    #[inline(always)]
    fn end_at(&mut self, len: usize) {
        self.len = len;
        let (id, target) = (self.ids[len - 1], self.targets[len - 1]);
        self.ids[len..][..LANES].fill(id);
        self.weights[len..][..LANES].fill(0.0);
        self.targets[len..][..LANES].fill(target);
    }

    #[inline(always)]
    fn cursor(&mut self) -> Cursor<'_> {
        let end = self.len + LANES;
        Cursor {
            ids: &mut self.ids[..end],
            weights: &mut self.weights[..end],
            targets: &mut self.targets[..end],
            capacity: self.len,
            len: 0,
        }
    }
}

type RowBlock<S> = (u32x16<S>, f32x16<S>, [f64x8<S>; 2]);

/// Rewrites a list of rows from its start. It never overtakes a reader that is at least as far on.
struct Cursor<'a> {
    ids: &'a mut [u32],
    weights: &'a mut [f32],
    targets: &'a mut [f64],
    capacity: usize,
    len: usize,
}

impl Cursor<'_> {
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S, at: usize) -> RowBlock<S> {
        let targets = &self.targets[at..at + LANES];
        (
            u32x16::from_slice(simd, &self.ids[at..at + LANES]),
            f32x16::from_slice(simd, &self.weights[at..at + LANES]),
            [f64x8::from_slice(simd, &targets[..8]), f64x8::from_slice(simd, &targets[8..])],
        )
    }

    #[inline(always)]
    fn append<S: Simd>(&mut self, (ids, weights, targets): RowBlock<S>, chosen: mask32x16<S>) {
        let (at, bits) = (self.len, chosen.to_bitmask());
        ids.compress(chosen).store_slice(&mut self.ids[at..at + LANES]);
        weights.compress(chosen).store_slice(&mut self.weights[at..at + LANES]);
        let (low, high) = chosen.widen();
        let out = &mut self.targets[at..at + LANES];
        targets[0].compress(low).store_slice(&mut out[..8]);
        targets[1].compress(high).store_slice(&mut out[(bits as u8).count_ones() as usize..][..8]);
        self.len += bits.count_ones() as usize;
    }
}
