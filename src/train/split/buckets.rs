//! Assigns the rows of a large node to buckets of neighbouring ranks. The top of each bucket is a cut.

use fearless_simd::{Simd, i32x16, prelude::*};
use fearless_simd_macros::simd;

use crate::simd::{Buffer, LANES, lane_numbers};

/// The ranks that a feature has in a node.
#[derive(Clone, Copy)]
pub struct Span {
    /// The least rank of a value that is present.
    pub least: i32,
    pub most: i32,
    /// Whether some rows have rank 0 because their value is missing.
    pub has_missing: bool,
}

impl Span {
    #[inline(always)]
    pub fn of<S: Simd>(simd: S, ranks: &[[i32; LANES]], zero_is_missing: bool) -> Self {
        let (mut least, mut most) = (i32x16::splat(simd, i32::MAX), i32x16::splat(simd, 0));
        for ranks in ranks {
            let ranks = i32x16::load_array_ref(simd, ranks);
            (least, most) = (least.min(ranks), most.max(ranks));
        }
        let (least, most) = (least.reduce_min(), most.reduce_max());
        if !zero_is_missing || least > 0 || most == 0 {
            return Self { least, most, has_missing: false };
        }
        let mut least = i32x16::splat(simd, most);
        for ranks in ranks {
            let ranks = i32x16::load_array_ref(simd, ranks);
            least = ranks.simd_eq(0).select(least, least.min(ranks));
        }
        Self { least: least.reduce_min(), most, has_missing: true }
    }

    #[inline(always)]
    pub fn width(self) -> usize {
        (self.most - self.least) as usize + 1
    }

    /// How many low bits of a rank to drop so that the span fits in `buckets`, a power of two.
    #[inline(always)]
    pub fn shift_for(self, buckets: usize) -> u32 {
        bit_length(self.most - self.least).saturating_sub(buckets.ilog2())
    }
}

#[derive(Default)]
pub struct Buckets {
    /// Each row's bucket.
    pub of_row: Buffer<i32>,
    /// The highest rank in each bucket.
    pub tops: Buffer<i32>,
    pub count: usize,
    seen: Vec<u64>,
    seen_before: Vec<u32>,
}

impl Buckets {
    /// Buckets of 2^`shift` ranks each, after one for the missing rows. They are fitted to the node, so they sharpen as
    /// the tree deepens.
    #[inline(always)]
    pub fn fit<S: Simd>(&mut self, simd: S, ranks: &[[i32; LANES]], span: Span, shift: u32) {
        let first = i32::from(span.has_missing);
        self.count = ((span.most - span.least) >> shift) as usize + 1 + first as usize;
        let origin = span.least - (first << shift);
        for (ranks, out) in ranks.iter().zip(self.of_row.blocks_mut(ranks.len() * LANES)) {
            let ranks = i32x16::load_array_ref(simd, ranks);
            let buckets = ranks.simd_lt(span.least).select(i32x16::splat(simd, 0), (ranks - origin) >> shift);
            buckets.store_array(out);
        }
        let mut tops = ((lane_numbers(simd) + 1) << shift) + (origin - 1);
        for out in self.tops.blocks_mut(self.count) {
            tops.min(span.most).store_array(out);
            tops += (LANES as i32) << shift;
        }
        if span.has_missing {
            self.tops[0] = 0;
        }
    }

    /// One bucket for each distinct rank, without sorting: a rank's bucket is the number of ranks below it in a bitmap.
    /// Where that bitmap would be mostly empty, the high bits are renumbered first, which closes the gaps.
    #[simd]
    pub fn separate<S: Simd>(&mut self, _: S, ranks: &[[i32; LANES]], span: Span) {
        let ranks = ranks.as_flattened();
        let codes = self.of_row.blocks_mut(ranks.len()).as_flattened_mut();
        let origin = span.least - i32::from(span.has_missing);
        codes.iter_mut().zip(ranks).for_each(|(code, &rank)| *code = (rank - origin).max(0));
        let mut most = span.most - origin;
        let bitmap_bits = bit_length(ranks.len() as i32) + 6;
        loop {
            let shift = bit_length(most).saturating_sub(bitmap_bits);
            self.seen.clear();
            self.seen.resize((most >> shift) as usize / 64 + 1, 0);
            for &code in codes.iter() {
                let high = (code >> shift) as usize;
                self.seen[high / 64] |= 1 << (high % 64);
            }
            let mut distinct = 0;
            self.seen_before.clear();
            self.seen_before.extend(self.seen.iter().map(|word| {
                distinct += word.count_ones();
                distinct - word.count_ones()
            }));
            let seen_before = &self.seen_before[..self.seen.len()];
            for code in codes.iter_mut() {
                let high = (*code >> shift) as usize;
                let below = seen_before[high / 64] + (self.seen[high / 64] & ((1 << (high % 64)) - 1)).count_ones();
                *code = (below as i32) << shift | *code & ((1 << shift) - 1);
            }
            most = ((distinct << shift) - 1) as i32;
            if shift == 0 {
                break;
            }
        }
        self.count = most as usize + 1;
        let tops = self.tops.blocks_mut(self.count).as_flattened_mut();
        codes.iter().zip(ranks).for_each(|(&code, &rank)| tops[code as usize] = rank);
        tops[self.count..].fill(span.most);
    }
}

#[inline(always)]
fn bit_length(value: i32) -> u32 {
    i32::BITS - value.leading_zeros()
}
