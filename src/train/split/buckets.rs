//! Assigns the rows of a large node to buckets of neighbouring ranks. The top of each bucket is a cut.

use fearless_simd::{Simd, i32x16, prelude::*};
use fearless_simd_macros::simd;

use crate::simd::{Buffer, LANES, Lanes, load};

/// The ranks that a feature has in a node.
#[derive(Clone, Copy, Default)]
pub struct Span {
    /// The least rank of a value that is present.
    pub least: i32,
    pub most: i32,
    /// Whether some rows have rank 0 because their value is missing.
    pub has_missing: bool,
}

impl Span {
    #[inline(always)]
    pub fn of<S: Simd>(simd: S, ranks: &[Lanes], zero_is_missing: bool) -> Self {
        let (mut least, mut most) = (i32x16::splat(simd, i32::MAX), i32x16::splat(simd, 0));
        for ranks in ranks {
            let ranks = load(simd, ranks);
            (least, most) = (least.min(ranks), most.max(ranks));
        }
        let (least, most) = (least.reduce_min(), most.reduce_max());
        if !zero_is_missing || least > 0 || most == 0 {
            return Self { least, most, has_missing: false };
        }
        let mut least = i32x16::splat(simd, most);
        for ranks in ranks {
            let ranks = load(simd, ranks);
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

/// Buckets of 2^`shift` ranks each.
#[derive(Clone, Copy, Default)]
pub struct Buckets {
    pub count: usize,
    origin: i32,
    pub shift: u32,
}

impl Buckets {
    /// Buckets that cover `span`, after one for the missing rows. They are fitted to the node, so they sharpen as the tree
    /// deepens.
    #[inline(always)]
    pub fn fitted(span: Span, shift: u32) -> Self {
        let origin = span.least - (i32::from(span.has_missing) << shift);
        Self { count: ((span.most - origin) >> shift) as usize + 1, origin, shift }
    }

    #[inline(always)]
    pub fn of<S: Simd>(self, ranks: i32x16<S>) -> i32x16<S> {
        (ranks - self.origin).max(0) >> self.shift
    }

    /// The highest rank that `bucket` could hold. That of the missing rows holds only 0.
    #[inline(always)]
    pub fn top(self, bucket: usize, has_missing: bool) -> i32 {
        if has_missing && bucket == 0 {
            return 0;
        }
        ((bucket as i32 + 1) << self.shift).wrapping_add(self.origin - 1)
    }
}

/// The memory for giving every rank a bucket of its own.
#[derive(Default)]
pub struct Separator {
    codes: Buffer<i32>,
    seen: Vec<u64>,
    seen_before: Vec<u32>,
}

impl Separator {
    /// Renumbers ranks without gaps and without sorting: a rank's code is the number of ranks below it in a bitmap.
    /// Where that bitmap would be mostly empty, the high bits are renumbered first, which closes the gaps.
    #[simd]
    pub fn separate<S: Simd>(&mut self, _: S, ranks: &[Lanes], span: Span) -> (&[Lanes], Span) {
        let ranks = ranks.as_flattened();
        let codes = self.codes.room(ranks.len() / LANES).as_flattened_mut();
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
        (self.codes.blocks(0..ranks.len() / LANES), Span { least: 0, most, has_missing: false })
    }
}

#[inline(always)]
fn bit_length(value: i32) -> u32 {
    i32::BITS - value.leading_zeros()
}
