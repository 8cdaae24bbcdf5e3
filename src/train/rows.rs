//! The rows of one node, and their partition into two.
//!
//! Each distinct row is listed once, in rising order. The list is padded to whole blocks with weightless copies of its
//! last row, so that kernels need no tail.

use fearless_simd::{Simd, f32x16, f64x8, i32x16, mask32x16, prelude::*, u32x16};

use crate::simd::{Buffer, LANES, count_lanes, find, halves, lanes_before};

#[derive(Default)]
pub struct Rows {
    ids: Buffer<u32>,
    /// The row's count in the bag times its own weight.
    weights: Buffer<f32>,
    targets: Buffer<f64>,
    pub len: usize,
}

/// A node's rows as kernels read them.
#[derive(Clone, Copy)]
pub struct RowBlocks<'a> {
    pub ids: &'a [[u32; LANES]],
    pub weights: &'a [[f32; LANES]],
    pub targets: &'a [[f64; LANES]],
    pub len: usize,
}

/// Which ranks go left.
#[derive(Clone, Copy, Default)]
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

/// How to partition a node.
#[derive(Clone, Copy)]
pub struct Parting {
    pub rule: Rule,
    /// Whether the left side is the one that moves.
    pub left_leaves: bool,
    /// Whether to name the neighbours by row instead of by rank.
    pub name_rows: bool,
}

impl<'a> RowBlocks<'a> {
    /// The least and the greatest target.
    #[inline(always)]
    pub fn extremes(self) -> (f64, f64) {
        (self.targets[0][0], self.targets.as_flattened()[self.len - 1])
    }

    /// Each row's weight and target.
    #[inline(always)]
    pub fn iter(self) -> impl Iterator<Item = (f64, f64)> + 'a {
        let weights = self.weights.as_flattened()[..self.len].iter().map(|&weight| f64::from(weight));
        weights.zip(self.targets.as_flattened().iter().copied())
    }

    /// The total weight, and the total of weight × (target − `origin`).
    #[inline(always)]
    pub fn moments<S: Simd>(self, simd: S, origin: f64) -> (f64, f64) {
        let [mut weight, mut moment] = [f64x8::splat(simd, 0.0); 2];
        for (weights, targets) in self.weights.iter().zip(self.targets) {
            let (weights, targets) = (f32x16::load_array_ref(simd, weights).widen(), halves(simd, targets));
            weight += weights.0 + weights.1;
            moment += weights.0 * (targets.0 - origin) + weights.1 * (targets.1 - origin);
        }
        (weight.reduce_sum(), moment.reduce_sum())
    }
}

impl Rows {
    /// Starts over with the rows that have weight, given each row's weight and target. Returns their total weight.
    pub fn fill(&mut self, rows: impl ExactSizeIterator<Item = (f32, f64)>) -> f64 {
        let (mut out, mut total) = (self.cursor(rows.len()), 0.0);
        for (id, (weight, target)) in rows.enumerate() {
            (out.ids[out.len], out.weights[out.len], out.targets[out.len]) = (id as u32, weight, target);
            out.len += usize::from(weight > 0.0);
            total += f64::from(weight);
        }
        self.len = out.finish();
        total
    }

    /// The rows in blocks. `BLOCKS` is how many those are, or 0 if that is not known when compiling.
    #[inline(always)]
    pub fn blocks<const BLOCKS: usize>(&self) -> RowBlocks<'_> {
        let padded = if BLOCKS > 0 { BLOCKS * LANES } else { self.len };
        RowBlocks {
            ids: self.ids.blocks(padded),
            weights: self.weights.blocks(padded),
            targets: self.targets.blocks(padded),
            len: self.len,
        }
    }

    /// Whether all targets are equal.
    #[inline(always)]
    pub fn is_pure(&self) -> bool {
        self.targets[0] == self.targets[self.len - 1]
    }

    /// Moves one side to `other`. Returns the cut's neighbours: the highest rank up to the rule's, and the lowest above
    /// it or `i32::MAX`.
    #[inline(always)]
    pub fn partition<S: Simd>(
        &mut self,
        simd: S,
        ranks: &[[i32; LANES]],
        parting: Parting,
        other: &mut Self,
    ) -> [i32; 2] {
        let Parting { rule, left_leaves, name_rows } = parting;
        let len = self.len;
        let (mut below, mut above) = (i32x16::splat(simd, 0), i32x16::splat(simd, i32::MAX));
        let mut left = 0;
        for (block, ranks) in ranks.iter().enumerate() {
            let ranks = i32x16::load_array_ref(simd, ranks);
            let low = ranks.simd_le(rule.last_left);
            below = low.select(below.max(ranks), below);
            above = low.select(above, above.min(ranks));
            left += count_lanes(rule.goes_left(ranks) & lanes_before(simd, len, block));
        }
        let mut neighbours = [below.reduce_max(), above.reduce_min()];
        if name_rows {
            for neighbour in &mut neighbours {
                *neighbour = find(simd, ranks, *neighbour).map_or(i32::MAX, |place| self.ids[place] as i32);
            }
        }

        let flip = mask32x16::splat(simd, !left_leaves);
        let (mut stay, mut leave) = (self.cursor(len), other.cursor(if left_leaves { left } else { len - left }));
        for (block, ranks) in ranks.iter().enumerate() {
            let real = lanes_before(simd, len, block);
            let leaves = rule.goes_left(i32x16::load_array_ref(simd, ranks)) ^ flip;
            let rows = stay.load(simd, block * LANES);
            leave.append(rows, leaves & real);
            stay.append(rows, !leaves & real);
        }
        (self.len, other.len) = (stay.finish(), leave.finish());
        neighbours
    }

    #[inline(always)]
    fn cursor(&mut self, most: usize) -> Cursor<'_> {
        self.ids.reserve(most);
        self.weights.reserve(most);
        self.targets.reserve(most);
        let end = most + LANES;
        Cursor {
            ids: &mut self.ids[..end],
            weights: &mut self.weights[..end],
            targets: &mut self.targets[..end],
            len: 0,
        }
    }
}

type RowVectors<S> = (u32x16<S>, f32x16<S>, (f64x8<S>, f64x8<S>));

/// Rewrites a list of rows from its start. It never overtakes a reader that is at least as far on.
struct Cursor<'a> {
    ids: &'a mut [u32],
    weights: &'a mut [f32],
    targets: &'a mut [f64],
    len: usize,
}

impl Cursor<'_> {
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S, at: usize) -> RowVectors<S> {
        let targets = &self.targets[at..at + LANES];
        (
            u32x16::from_slice(simd, &self.ids[at..at + LANES]),
            f32x16::from_slice(simd, &self.weights[at..at + LANES]),
            (f64x8::from_slice(simd, &targets[..8]), f64x8::from_slice(simd, &targets[8..])),
        )
    }

    #[inline(always)]
    fn append<S: Simd>(&mut self, (ids, weights, targets): RowVectors<S>, chosen: mask32x16<S>) {
        let (at, bits) = (self.len, chosen.to_bitmask());
        ids.compress(chosen).store_slice(&mut self.ids[at..at + LANES]);
        weights.compress(chosen).store_slice(&mut self.weights[at..at + LANES]);
        let (low, high) = chosen.widen();
        let out = &mut self.targets[at..at + LANES];
        targets.0.compress(low).store_slice(&mut out[..8]);
        targets.1.compress(high).store_slice(&mut out[(bits as u8).count_ones() as usize..][..8]);
        self.len += bits.count_ones() as usize;
    }

    /// Pads the list, and returns its length.
    #[inline(always)]
    fn finish(self) -> usize {
        let (id, target) = (self.ids[self.len - 1], self.targets[self.len - 1]);
        self.ids[self.len..][..LANES].fill(id);
        self.weights[self.len..][..LANES].fill(0.0);
        self.targets[self.len..][..LANES].fill(target);
        self.len
    }
}
