//! Chooses how to list one feature's cuts, by the node's size and the feature's span.

use fearless_simd::Simd;
use fearless_simd_macros::simd;

use super::amounts::Amounts;
use super::buckets::{Buckets, Separator, Span};
use super::cuts::Cuts;
use super::histogram::Histogram;
use super::pairs;
use crate::simd::LANES;

/// About the most sums that one feature's cuts may take. Beyond it an exact search goes bucket by bucket.
const MOST_SUMS: usize = 1 << 22;

#[derive(Default)]
pub struct Lister {
    separator: Separator,
    pub histogram: Histogram,
}

impl Lister {
    /// Appends the cuts of a large node, for the histogram to finish. Returns whether they are coarse, so that buckets hide other cuts.
    #[inline(always)]
    pub fn list_bucket_cuts<S: Simd>(
        &mut self,
        simd: S,
        ranks: &[[i32; LANES]],
        span: Span,
        amounts: &Amounts,
        exact: bool,
        cuts: &mut Cuts,
    ) -> bool {
        let (rows, channels) = (amounts.target.len, amounts.channels());
        let mut shift = span.shift_for((rows / 2).next_power_of_two().clamp(32, 256));
        if exact && shift > 0 {
            if rows.min(span.width()) * channels <= MOST_SUMS {
                self.list_each_rank(simd, ranks, span, amounts, cuts);
                return false;
            }
            shift = span.shift_for((span.width() * channels).div_ceil(MOST_SUMS).next_power_of_two());
        }
        self.histogram.list_cuts(simd, Buckets::fitted(ranks, span, shift), amounts, cuts);
        shift > 0
    }

    /// Appends a cut at every rank.
    #[inline(always)]
    pub fn list_every_cut<S: Simd>(&mut self, simd: S, ranks: &[[i32; LANES]], amounts: &mut Amounts, cuts: &mut Cuts) {
        match ranks.len() {
            1 => pairs::list_cuts::<S, 1>(simd, ranks, amounts, cuts),
            2 => pairs::list_cuts::<S, 2>(simd, ranks, amounts, cuts),
            _ => {
                amounts.pack(simd);
                self.list_each_rank(simd, ranks, Span::of(simd, ranks, false), amounts, cuts);
                self.histogram.finish(simd, cuts);
            }
        }
    }

    #[simd]
    fn list_each_rank<S: Simd>(
        &mut self,
        simd: S,
        ranks: &[[i32; LANES]],
        span: Span,
        amounts: &Amounts,
        cuts: &mut Cuts,
    ) {
        // Scanning a few empty buckets per row is cheaper than closing the gaps.
        let is_dense = span.width() * amounts.channels() <= 8 * amounts.target.len;
        let buckets = if is_dense { Buckets::fitted(ranks, span, 0) } else { self.separator.separate(ranks, span) };
        self.histogram.list_cuts(simd, buckets, amounts, cuts);
    }
}
