//! The one scan: is offered cuts sixteen at a time, with the sums on their left, and keeps the best.
//!
//! A cut is packed into one word that sorts as cuts should, so the scan is a running maximum, with no branch on a score.

use fearless_simd::{Simd, f64x8, i32x16, prelude::*};

use super::gain::SplitScorer;
use super::row_stats::RowStats;
use crate::simd::{LANES, Lanes, lane_numbers, load};

/// How many places a scan can tell apart.
pub const PLACES: usize = 1 << 22;
/// A cut's evenness goes from 0 to this, where its sides weigh the same.
pub const MOST_EVEN: f32 = 255.0;

const EVENNESS_SHIFT: u32 = 24;
const PLACE_SHIFT: u32 = 2;
const MISSING_LEFT: i32 = 2;
const RIGHT_IS_HEAVIER: i32 = 1;
/// Added to a gain's bits, so that even a gain of zero beats no cut, and makes a normal double.
const ALLOWED: i32 = 1 << 23;

/// A cut, from the highest bits down: its gain in the node's own units, as a single; its evenness, which settles ties in
/// favour of shallow trees; its place among the cuts offered, counted backwards; and two flags.
#[derive(Clone, Copy)]
pub struct Cut(u64);

impl Cut {
    /// Worse than any cut that is allowed.
    pub const NONE: Self = Self(0);

    #[inline(always)]
    pub fn new(gain: f32, evenness: f32, missing_right: bool, right_is_heavier: bool) -> Self {
        let flags = MISSING_LEFT * i32::from(!missing_right) + RIGHT_IS_HEAVIER * i32::from(right_is_heavier);
        Self(u64::from(gain.to_bits() + ALLOWED as u32) << 32 | (evenness as u64) << EVENNESS_SHIFT | flags as u64)
    }

    #[inline(always)]
    pub fn exists(self) -> bool {
        self.0 >> 32 != 0
    }

    /// Whether it is better in gain or evenness.
    #[inline(always)]
    pub fn beats(self, other: Self) -> bool {
        self.0 >> EVENNESS_SHIFT > other.0 >> EVENNESS_SHIFT
    }

    #[inline(always)]
    pub fn gain(self) -> f64 {
        f32::from_bits(((self.0 >> 32) as u32).saturating_sub(ALLOWED as u32)).into()
    }

    #[inline(always)]
    pub fn place(self) -> usize {
        (!self.0 >> PLACE_SHIFT) as usize % PLACES
    }

    #[inline(always)]
    pub fn missing_right(self) -> bool {
        self.0 as i32 & MISSING_LEFT == 0
    }

    #[inline(always)]
    pub fn right_is_heavier(self) -> bool {
        self.0 as i32 & RIGHT_IS_HEAVIER != 0
    }
}

pub struct Scan<'a, S: Simd> {
    simd: S,
    scorer: SplitScorer<'a>,
    /// Cuts, as doubles because every CPU can take the maximum of those.
    best: [f64x8<S>; 2],
    /// The places of the next cuts, as they are packed.
    places: i32x16<S>,
    /// The sums of the feature's missing rows, if it has any.
    missing: &'a mut [Lanes],
    has_missing: bool,
    /// The sums of rows that are left of every cut, but are not among those that the cuts were summed from.
    left_out: &'a [Lanes],
}

impl<'a, S: Simd> Scan<'a, S> {
    /// `missing` is scratch, a block per channel. `left_out` is the same size, or empty.
    #[inline(always)]
    pub fn new(simd: S, scorer: SplitScorer<'a>, missing: &'a mut [Lanes], left_out: &'a [Lanes]) -> Self {
        let (best, places) = ([f64x8::splat(simd, 0.0); 2], i32x16::splat(simd, 0));
        Self { simd, scorer, best, places, missing, has_missing: false, left_out }
    }

    /// Says which feature the next cuts are of, unless the scorer knew it from the start.
    #[inline(always)]
    pub fn score_feature(&mut self, feature: usize) {
        self.scorer = self.scorer.on_feature(feature);
    }

    /// Says whose cuts come next, and the place of the first.
    #[inline(always)]
    pub fn start_feature(&mut self, place: usize, ranks: &[Lanes], stats: RowStats, has_missing: bool) {
        let first = ((PLACES - 1 - place) << PLACE_SHIFT) as i32;
        self.places = i32x16::splat(self.simd, first) - (lane_numbers(self.simd) << PLACE_SHIFT);
        self.has_missing = has_missing;
        if has_missing {
            stats.sum_below(self.simd, ranks, 1, self.missing);
        }
    }

    /// Tries the next sixteen cuts. Missing rows have rank 0, so `sums` hold them; they are then taken out, to try them on
    /// the right.
    #[inline(always)]
    pub fn offer(&mut self, sums: &mut [Lanes]) {
        for (sums, more) in sums.iter_mut().zip(self.left_out) {
            (load(self.simd, sums) + load(self.simd, more)).store_array(sums);
        }
        self.consider(sums, self.places | MISSING_LEFT, false);
        if self.has_missing {
            for (sums, missing) in sums.iter_mut().zip(&*self.missing) {
                (load(self.simd, sums) - load(self.simd, missing)).store_array(sums);
            }
            self.consider(sums, self.places, true);
        }
        self.places -= (LANES as i32) << PLACE_SHIFT;
    }

    /// Tries one cut, after the one that parts missing rows from the rest. A masked sum is all that they need.
    #[inline(always)]
    pub fn offer_one(&mut self, last_left: i32, ranks: &[Lanes], stats: RowStats, sums: &mut [Lanes]) {
        let (simd, sums) = (self.simd, &mut sums[..stats.channels()]);
        stats.sum_below(simd, ranks, last_left + 1, sums);
        if self.has_missing {
            for (sums, missing) in sums.iter_mut().zip(&*self.missing) {
                lane_numbers(simd).simd_eq(0).select(load(simd, missing), load(simd, sums)).store_array(sums);
            }
        }
        self.offer(sums);
    }

    #[inline(always)]
    fn consider(&mut self, sums: &[Lanes], places: i32x16<S>, missing_right: bool) {
        let (scores, zero) = (self.scorer.score(self.simd, sums), i32x16::splat(self.simd, 0));
        let missing = || if self.has_missing { self.missing[0][0] } else { 0 };
        let allowed = self.scorer.in_order(self.simd, scores.allowed, sums, missing, missing_right);
        let lows = scores.evennesses << EVENNESS_SHIFT
            | places
            | scores.right_is_heavier.select(zero + RIGHT_IS_HEAVIER, zero);
        let cuts = lows.interleave(allowed.select(scores.gains.bitcast::<i32x16<S>>() + ALLOWED, zero));
        self.best = [self.best[0].max(cuts.0.bitcast::<f64x8<S>>()), self.best[1].max(cuts.1.bitcast::<f64x8<S>>())];
    }

    /// The best cut; the first, in a tie.
    #[inline(always)]
    pub fn finish(self) -> Cut {
        let best = Cut(self.best[0].max(self.best[1]).reduce_max().to_bits());
        if best.exists() { best } else { Cut::NONE }
    }
}
