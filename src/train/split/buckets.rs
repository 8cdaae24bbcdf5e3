//! Assigns the rows of a large node to buckets of neighbouring ranks. The top of each bucket is a cut.

use fearless_simd::{Simd, i32x16, prelude::*};

use crate::simd::{Buffer, LANES, blocks_for, lane_numbers};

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

/// A way to find each row's bucket, and the highest rank in each bucket.
#[derive(Clone, Copy)]
pub struct Buckets<'a> {
    /// For each row, the number from which its bucket follows.
    pub codes: &'a [[i32; LANES]],
    pub count: usize,
    origin: i32,
    shift: u32,
    tops: Tops<'a>,
}

#[derive(Clone, Copy)]
enum Tops<'a> {
    Even(Span),
    Listed(&'a [[i32; LANES]]),
}

impl<'a> Buckets<'a> {
    /// Buckets of 2^`shift` ranks each, after one for the missing rows. They are fitted to the node, so they sharpen as
    /// the tree deepens.
    #[inline(always)]
    pub fn fitted(ranks: &'a [[i32; LANES]], span: Span, shift: u32) -> Self {
        let origin = span.least - (i32::from(span.has_missing) << shift);
        Self {
            codes: ranks,
            count: ((span.most - origin) >> shift) as usize + 1,
            origin,
            shift,
            tops: Tops::Even(span),
        }
    }

    #[inline(always)]
    pub fn of<S: Simd>(self, codes: i32x16<S>) -> i32x16<S> {
        (codes - self.origin).max(0) >> self.shift
    }

    /// Writes the tops of block `b` to `out[b * width]`.
    #[inline(always)]
    pub fn write_tops<S: Simd>(self, simd: S, out: &mut [[i32; LANES]], width: usize) {
        let mut even = ((lane_numbers(simd) + 1) << self.shift) + (self.origin - 1);
        for block in 0..blocks_for(self.count) {
            let tops = match self.tops {
                Tops::Listed(tops) => i32x16::load_array_ref(simd, &tops[block]),
                // Only the bucket of missing rows lies below the least rank.
                Tops::Even(span) => even.simd_lt(span.least).select(i32x16::splat(simd, 0), even.min(span.most)),
            };
            tops.store_array(&mut out[block * width]);
            even += (LANES as i32) << self.shift;
        }
    }
}

/// The memory for giving every rank a bucket of its own.
#[derive(Default)]
pub struct Separator {
    codes: Buffer<i32>,
    tops: Buffer<i32>,
    seen: Vec<u64>,
    seen_before: Vec<u32>,
}

impl Separator {
    /// One bucket for each distinct rank, without sorting: a rank's bucket is the number of ranks below it in a bitmap.
    /// Where that bitmap would be mostly empty, the high bits are renumbered first, which closes the gaps.
    #[inline(always)]
    pub fn separate(&mut self, ranks: &[[i32; LANES]], span: Span) -> Buckets<'_> {
        let ranks = ranks.as_flattened();
        let codes = self.codes.blocks_mut(ranks.len()).as_flattened_mut();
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
        let count = most as usize + 1;
        let tops = self.tops.blocks_mut(count).as_flattened_mut();
        codes.iter().zip(ranks).for_each(|(&code, &rank)| tops[code as usize] = rank);
        tops[count..].fill(span.most);
        Buckets {
            codes: self.codes.blocks(ranks.len()),
            count,
            origin: 0,
            shift: 0,
            tops: Tops::Listed(self.tops.blocks(count)),
        }
    }
}

#[inline(always)]
fn bit_length(value: i32) -> u32 {
    i32::BITS - value.leading_zeros()
}
