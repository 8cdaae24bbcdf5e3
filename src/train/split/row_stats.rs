//! What each row of a node adds to the side that it goes to, as 32-bit integers.
//!
//! Integer sums are the same in any order, so vector width cannot change a split, and total − left leaves no residue.

use fearless_simd::{Simd, i32x16, prelude::*, u64x8};

use super::case::Case;
use crate::simd::{Buffer, LANES, Lanes, blocks_for_rows, lanes_before, load};

/// Amounts that are summed together, into one channel each or one per class.
#[derive(Clone, Copy)]
pub struct Layer<'a> {
    /// Zero in the padding.
    pub weights: &'a [Lanes],
    /// With three classes or more, the index of the row's class among them. Otherwise a second amount: weight times
    /// target, where two classes count as targets 0 and 1.
    pub weighted_targets: &'a [Lanes],
    /// Both amounts in one word, so that a histogram adds them with one instruction. Only large nodes have them.
    pub packed: &'a [[u64; LANES]],
    /// With three classes or more, where each one's run of rows ends. Otherwise empty.
    pub ends: &'a [i32],
}

/// The amounts of a node, or of some of its rows.
#[derive(Clone, Copy)]
pub struct RowStats<'a> {
    pub len: usize,
    pub target: Layer<'a>,
    /// Rows, and rows with a positive target: `--min-leaf` and `poisson` forbid sides that are short of them.
    pub counts: Option<Layer<'a>>,
    /// For a whole node of three classes or more, the weight of each.
    pub class_weights: &'a [i32],
    /// Where the classes are [bands](super::bands), how far each one's mean is from the next.
    pub gaps: &'a [f32],
}

/// The memory of a [`Layer`].
#[derive(Default)]
pub struct LayerBuffers {
    pub weights: Buffer<i32>,
    pub weighted_targets: Buffer<i32>,
    packed: Buffer<u64>,
    pub ends: Buffer<i32>,
    /// How many `ends` there are.
    pub runs: usize,
}

/// The memory of [`RowStats`].
#[derive(Default)]
pub struct RowStatsBuffers {
    pub len: usize,
    pub target: LayerBuffers,
    pub counts: LayerBuffers,
    pub has_counts: bool,
    pub class_weights: Buffer<i32>,
    pub gaps: Vec<f32>,
}

impl Layer<'_> {
    #[inline(always)]
    pub fn has_runs(self) -> bool {
        !self.ends.is_empty()
    }

    #[inline(always)]
    pub fn channels(self) -> usize {
        if self.has_runs() { self.ends.len() } else { 2 }
    }

    #[inline(always)]
    fn sum_below<S: Simd>(self, simd: S, ranks: &[Lanes], limit: i32, out: &mut [Lanes]) {
        let zero = i32x16::splat(simd, 0);
        if !self.has_runs() {
            let mut sums = [zero; 2];
            for ((ranks, weights), weighted_targets) in ranks.iter().zip(self.weights).zip(self.weighted_targets) {
                let below = load(simd, ranks).simd_lt(limit);
                sums[0] += below.select(load(simd, weights), zero);
                sums[1] += below.select(load(simd, weighted_targets), zero);
            }
            (zero + sums[0].reduce_sum()).store_array(&mut out[0]);
            return (zero + sums[1].reduce_sum()).store_array(&mut out[1]);
        }
        // A class has the weight up to the end of its run, less that of the classes before.
        let (mut block, mut whole_blocks, mut earlier, weights) = (0, zero, 0, &self.weights[..ranks.len()]);
        for (&end, out) in self.ends.iter().zip(out) {
            while (block + 1) * LANES < end as usize {
                whole_blocks += load(simd, &ranks[block]).simd_lt(limit).select(load(simd, &weights[block]), zero);
                block += 1;
            }
            let below = load(simd, &ranks[block]).simd_lt(limit) & lanes_before(simd, end as usize, block);
            let so_far = (whole_blocks + below.select(load(simd, &weights[block]), zero)).reduce_sum();
            (zero + (so_far - earlier)).store_array(out);
            earlier = so_far;
        }
    }
}

impl RowStats<'_> {
    #[inline(always)]
    pub fn channels(self) -> usize {
        self.target.channels() + 2 * usize::from(self.counts.is_some())
    }

    /// Tells the compiler what the case promises.
    #[inline(always)]
    pub fn assuming<C: Case>(self) -> Self {
        let ends = if C::PAIRED { &[] } else { self.target.ends };
        Self { counts: self.counts.filter(|_| !C::PLAIN), target: Layer { ends, ..self.target }, ..self }
    }

    /// Fills `out`, a block per channel, with the sums of the rows whose rank is below `limit`.
    #[inline(always)]
    pub fn sum_below<S: Simd>(self, simd: S, ranks: &[Lanes], limit: i32, out: &mut [Lanes]) {
        self.target.sum_below(simd, ranks, limit, out);
        if let Some(counts) = self.counts {
            counts.sum_below(simd, ranks, limit, &mut out[self.target.channels()..]);
        }
    }
}

impl LayerBuffers {
    #[inline(always)]
    fn view<S: Simd, const ROWS: usize>(&mut self, simd: S, len: usize, may_have_runs: bool) -> Layer<'_> {
        let blocks = blocks_for_rows::<ROWS>(len);
        let (weights, weighted_targets) = (self.weights.blocks(0..blocks), self.weighted_targets.blocks(0..blocks));
        let ends = if may_have_runs { &self.ends[..self.runs] } else { &[] };
        let packed = if ROWS == 0 && ends.is_empty() { self.packed.room(blocks) } else { &mut [] };
        for ((weights, weighted_targets), packed) in weights.iter().zip(weighted_targets).zip(&mut *packed) {
            let (low, high) = load(simd, weights).interleave(load(simd, weighted_targets));
            low.bitcast::<u64x8<S>>().store_slice(&mut packed[..8]);
            high.bitcast::<u64x8<S>>().store_slice(&mut packed[8..]);
        }
        Layer { weights, weighted_targets, packed, ends }
    }
}

impl RowStatsBuffers {
    /// The amounts, ready for a histogram if `ROWS` is 0.
    #[inline(always)]
    pub fn view<S: Simd, const ROWS: usize, C: Case>(&mut self, simd: S) -> RowStats<'_> {
        let len = self.len;
        let counts =
            if !C::PLAIN && self.has_counts { Some(self.counts.view::<S, ROWS>(simd, len, false)) } else { None };
        RowStats {
            len,
            target: self.target.view::<S, ROWS>(simd, len, !C::PAIRED),
            counts,
            class_weights: &self.class_weights,
            gaps: &self.gaps,
        }
    }
}
