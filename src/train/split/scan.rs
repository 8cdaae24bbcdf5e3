//! The one scan: scores sixteen cuts at a time and finds the best.
//!
//! With weight W and sum S on each side, a cut's *contrast* is D = S_L·W_R − S_R·W_L, which is zero when both sides have
//! the same mean. There is one per class, or one for a numeric target. Five criteria are two formulas of it:
//!
//! - gini, mse and friedman_mse gain Σ D² / (W_L·W_R·W);
//! - entropy and poisson gain Σ S·ln(S/E) − (S − E) over both sides, where E is the sum that the node's mean predicts,
//!   and S − E = ±D/W.
//!
//! Neither subtracts a parent's score from its children's, so single precision loses nothing to cancellation.

use fearless_simd::{Simd, f32x16, f64x8, i32x16, prelude::*};
use fearless_simd_macros::simd;

use super::Node;
use super::amounts::Totals;
use super::cuts::Cuts;
use crate::simd::{LANES, lane_numbers};
use crate::train::{Criterion, Settings};

/// How good a cut is. Of two equal gains, the more even cut is better.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub struct Score {
    /// In the node's own units; see [`true_gain`].
    pub gain: f64,
    /// The product of the two sides' weights.
    pub evenness: f32,
}

impl Score {
    /// Worse than any cut that is allowed.
    pub const NONE: Self = Self { gain: -1.0, evenness: 0.0 };
}

/// The best of some cuts.
#[derive(Clone, Copy)]
pub struct Found {
    pub score: Score,
    /// The last rank that it sends left, and the weight of the left side in the node's units.
    pub last_left: i32,
    pub left_weight: i32,
}

impl Default for Found {
    fn default() -> Self {
        Self { score: Score::NONE, last_left: 0, left_weight: 0 }
    }
}

/// The fall in weight × impurity that a score stands for, which can be compared between nodes.
pub fn true_gain(score: Score, Node { amounts, totals, settings }: Node) -> f64 {
    let squares =
        score.gain / totals.target_scale / totals.target_scale * totals.weight_scale / f64::from(totals.weight);
    match settings.criterion {
        Criterion::Gini if amounts.target.classes.is_none() => 2.0 * squares,
        Criterion::Gini | Criterion::Mse | Criterion::FriedmanMse => squares,
        Criterion::Entropy => score.gain / totals.target_scale / std::f64::consts::LN_2,
        Criterion::Poisson | Criterion::Mae => score.gain / totals.target_scale,
    }
}

/// The best cut and its place; the first, in a tie.
#[inline(always)]
pub fn best_cut<S: Simd>(simd: S, cuts: &Cuts, Node { amounts, totals, settings }: Node) -> (Found, usize) {
    let scan = Scan { cuts, totals, settings, has_counts: amounts.has_counts };
    let (score, cut) =
        match (matches!(settings.criterion, Criterion::Entropy | Criterion::Poisson), amounts.target.classes) {
            (false, None) => scan.run::<S, false, false>(simd, 2),
            (logs, classes) => scan.run_other(simd, logs, classes),
        };
    let left_weight = cuts.sums(cut).take(amounts.target.classes.unwrap_or(1)).sum();
    (Found { score, last_left: cuts.rank(cut), left_weight }, cut)
}

struct Scan<'a> {
    cuts: &'a Cuts,
    totals: &'a Totals,
    settings: &'a Settings,
    has_counts: bool,
}

impl Scan<'_> {
    /// Kept out of line, so that only the commonest scan is copied into each caller.
    #[simd]
    fn run_other<S: Simd>(&self, simd: S, logs: bool, classes: Option<usize>) -> (Score, usize) {
        match (logs, classes) {
            (_, None) => self.run::<S, true, false>(simd, 2),
            (false, Some(classes)) => self.run::<S, false, true>(simd, classes),
            (true, Some(classes)) => self.run::<S, true, true>(simd, classes),
        }
    }

    #[inline(always)]
    fn run<S: Simd, const LOGS: bool, const CLASSES: bool>(&self, simd: S, channels: usize) -> (Score, usize) {
        // A gain's bits followed by an evenness's make a double that sorts as the score does, so one maximum serves both.
        let mut best = [(f64x8::splat(simd, 0.0), f64x8::splat(simd, 0.0)); 2];
        let mut cuts = lane_numbers(simd).to_float::<f32x16<S>>().widen();
        let (vectors, width, none) = (self.cuts.vectors(), self.cuts.width(), f32x16::splat(simd, 0.0));
        for block in 0..self.cuts.len() / LANES {
            let (sums, counts) = vectors[block * width..][1..width].split_at(channels);
            let (gain, evenness) = self.score::<S, LOGS, CLASSES>(simd, sums);
            let mut allowed = evenness.simd_gt(self.totals.least_evenness);
            if self.has_counts {
                let least = [self.settings.min_leaf.min(i32::MAX as usize) as i32, self.least_positives()];
                for ((left, &total), least) in counts.iter().zip(&self.totals.sums[channels..]).zip(least) {
                    let left = i32x16::load_array_ref(simd, left);
                    allowed &= left.simd_ge(least) & left.simd_le(total - least);
                }
            }
            let keys = allowed.select(evenness, none).interleave(allowed.select(gain.abs(), none));
            for ((best_key, best_cut), (key, cut)) in best.iter_mut().zip([(keys.0, cuts.0), (keys.1, cuts.1)]) {
                let key: f64x8<S> = key.bitcast();
                (*best_key, *best_cut) = (key.max(*best_key), key.simd_gt(*best_key).select(cut, *best_cut));
            }
            cuts = (cuts.0 + LANES as f64, cuts.1 + LANES as f64);
        }
        let [(low_keys, low_cuts), (high_keys, high_cuts)] = best;
        let (key, never) = (low_keys.max(high_keys).reduce_max(), f64x8::splat(simd, f64::MAX));
        let cut = low_keys.simd_eq(key).select(low_cuts, never).min(high_keys.simd_eq(key).select(high_cuts, never));
        let [gain, evenness] = [key.to_bits() >> 32, key.to_bits()].map(|bits| f32::from_bits(bits as u32));
        (
            if key.to_bits() == 0 { Score::NONE } else { Score { gain: gain.into(), evenness } },
            cut.reduce_min() as u32 as usize,
        )
    }

    #[inline(always)]
    fn least_positives(&self) -> i32 {
        i32::from(self.settings.criterion == Criterion::Poisson)
    }

    #[inline(always)]
    fn score<S: Simd, const LOGS: bool, const CLASSES: bool>(
        &self,
        simd: S,
        sums: &[[i32; LANES]],
    ) -> (f32x16<S>, f32x16<S>) {
        let totals = self.totals;
        let mut left = i32x16::load_array_ref(simd, &sums[0]);
        if CLASSES {
            for class in &sums[1..] {
                left += i32x16::load_array_ref(simd, class);
            }
        }
        let sides: [f32x16<S>; 2] = [left.to_float(), (i32x16::splat(simd, totals.weight) - left).to_float()];
        let per_weight = 1.0 / totals.weight as f32;
        let mut gain = f32x16::splat(simd, 0.0);
        let first = usize::from(!CLASSES);
        for (left, &total) in sums[first..].iter().zip(&totals.sums[first..sums.len()]) {
            let left = i32x16::load_array_ref(simd, left);
            let right = i32x16::splat(simd, total) - left;
            let contrast = left.to_float::<f32x16<S>>() * sides[1] - right.to_float::<f32x16<S>>() * sides[0];
            let excess = contrast * per_weight;
            gain += if !LOGS {
                contrast * contrast
            } else if CLASSES {
                deviance(sides, total as f32 * per_weight, excess)
            } else if self.settings.criterion == Criterion::Poisson {
                let mean = totals.centre / totals.weight_scale + f64::from(total) / f64::from(totals.weight);
                deviance(sides, mean as f32, excess)
            } else {
                deviance(sides, total as f32 * per_weight, excess)
                    + deviance(sides, (totals.weight - total) as f32 * per_weight, -excess)
            };
        }
        let evenness = sides[0] * sides[1];
        (if LOGS { gain } else { gain / evenness }, evenness)
    }
}

/// Σ S·ln(S/E) − (S − E) over two sides of the given weights, where the left has `excess` more than the mean predicts.
#[inline(always)]
fn deviance<S: Simd>(sides: [f32x16<S>; 2], mean: f32, excess: f32x16<S>) -> f32x16<S> {
    side_deviance(sides[0] * mean, excess) + side_deviance(sides[1] * mean, -excess)
}

/// S·ln(S/E) − (S − E), from plain arithmetic so that every CPU gets the same bits.
///
/// With N = E·2^k the nearest such number to S, and u = (S − N)/(S + N), ln(S/E) = k·ln 2 + 2(u + u³/3 + u⁵/5 + …).
/// The first term of the series is folded into −(S − E) by hand, which keeps a small excess accurate.
#[inline(always)]
fn side_deviance<S: Simd>(expected: f32x16<S>, excess: f32x16<S>) -> f32x16<S> {
    let sum = (expected + excess).max(expected * 1e-12);
    let octaves = (sum.bitcast::<i32x16<S>>() - expected.bitcast::<i32x16<S>>() + (1 << 22)) >> 23;
    let near: f32x16<S> = (expected.bitcast::<i32x16<S>>() + (octaves << 23)).bitcast();
    let difference = octaves.simd_eq(0).select(excess, sum - near);
    let u = difference / (sum + near);
    let square = u * u;
    let tail = ((square * (2.0 / 7.0) + 2.0 / 5.0) * square + 2.0 / 3.0) * square * u;
    sum * (octaves.to_float::<f32x16<S>>() * std::f32::consts::LN_2 + tail) + (expected - near) + difference * u
}
