//! The criteria: what a cut gains, for sixteen cuts at a time.
//!
//! With weight W and sum S on each side, a cut's *contrast* is D = S_L·W_R − S_R·W_L, which is zero when both sides have
//! the same mean. There is one per class, or one for a numeric target. Five criteria are two formulas of it:
//!
//! - gini, mse and friedman_mse gain Σ D² / (W_L·W_R·W);
//! - entropy and poisson gain Σ S·ln(S/E) − (S − E) over both sides, where E is the sum that the node's mean predicts,
//!   and S − E = ±D/W.
//!
//! `mae` is a sum over [bands](super::bands) of the target.
//!
//! None subtracts a parent's score from its children's, so single precision loses nothing to cancellation.

use fearless_simd::{Simd, f32x16, i32x16, mask32x16, prelude::*};
use fearless_simd_macros::simd;

use super::case::Case;
use super::measure::Totals;
use super::order::{OrderCheck, Side};
use super::row_stats::RowStats;
use super::scan::{Cut, MOST_EVEN};
use crate::simd::{Lanes, load};
use crate::train::{Criterion, Settings};

/// What scoring the cuts of one node needs to know.
#[derive(Clone, Copy)]
pub struct SplitScorer<'a> {
    weight: i32,
    weighted_target: i32,
    /// With three classes or more, the weight of each. Otherwise empty.
    classes: &'a [i32],
    formula: Formula<'a>,
    /// What the product of the two sides' weights must exceed, and what turns it into an evenness.
    least_product: f32,
    evenness_scale: f32,
    /// The least and the most that the left side may have of each count.
    counts: Option<[[i32; 2]; 2]>,
    /// With monotone effects, their check, and what it asks of the feature whose cuts are scored.
    order: Option<&'a OrderCheck<'a>>,
    rises: Option<bool>,
}

#[derive(Clone, Copy)]
enum Formula<'a> {
    Squares,
    Entropy,
    Poisson { mean: f32 },
    Absolute { gaps: &'a [f32] },
}

/// Sixteen cuts, scored.
#[derive(Clone, Copy)]
pub struct Scores<S: Simd> {
    pub gains: f32x16<S>,
    pub evennesses: i32x16<S>,
    pub right_is_heavier: mask32x16<S>,
    pub allowed: mask32x16<S>,
}

impl<'a> SplitScorer<'a> {
    #[inline(always)]
    pub fn new<C: Case>(
        totals: Totals,
        stats: RowStats<'a>,
        settings: &Settings,
        order: Option<&'a OrderCheck<'a>>,
    ) -> Self {
        let Totals { weight, weighted_target, least_product, .. } = totals;
        let formula = match settings.criterion {
            Criterion::Entropy if !C::PLAIN => Formula::Entropy,
            Criterion::Poisson if !C::PLAIN => Formula::Poisson {
                mean: (totals.centre / totals.weight_scale + f64::from(weighted_target) / f64::from(weight)) as f32,
            },
            Criterion::Mae if !C::PLAIN => Formula::Absolute { gaps: stats.gaps },
            _ => Formula::Squares,
        };
        let classes = if C::PAIRED { &[] } else { &stats.class_weights[..stats.target.ends.len()] };
        let least =
            [settings.min_leaf.min(i32::MAX as usize) as i32, i32::from(settings.criterion == Criterion::Poisson)];
        let counts = [[least[0], totals.counts[0] - least[0]], [least[1], totals.counts[1] - least[1]]];
        let evenness_scale = 4.0 * MOST_EVEN / (weight as f32 * weight as f32);
        Self {
            weight,
            weighted_target,
            classes,
            formula,
            least_product,
            evenness_scale,
            counts: stats.counts.and(Some(counts)),
            order,
            rises: None,
        }
    }

    /// The scorer of one feature's cuts.
    #[inline(always)]
    pub fn on_feature(self, feature: usize) -> Self {
        Self { rises: self.order.and_then(|order| order.rises(feature)), ..self }
    }

    /// Of the cuts that have `sums` on their left, those that are `allowed` and fit the monotone effects. The feature's
    /// missing rows, if any, have the weight `missing`, and are on the side that `missing_right` says.
    #[inline(always)]
    pub fn in_order<S: Simd>(
        &self,
        simd: S,
        allowed: mask32x16<S>,
        sums: &[Lanes],
        missing: impl Fn() -> i32,
        missing_right: bool,
    ) -> mask32x16<S> {
        let Some(order) = self.order else { return allowed };
        allowed & order.allowed(simd, sums, self.rises, if missing_right { self.weight - missing() } else { missing() })
    }

    /// The same for one cut, given its right side, and whether it only parts missing values from the rest.
    #[inline(always)]
    pub fn is_in_order(&self, right: Side, is_unordered: bool) -> bool {
        self.order.is_none_or(|order| order.allows(right, self.rises.filter(|_| !is_unordered).map(|rises| !rises)))
    }

    /// The scores of the cuts that have `sums` on their left, a block per channel.
    #[inline(always)]
    pub fn score<S: Simd>(&self, simd: S, sums: &[Lanes]) -> Scores<S> {
        let mut left_weights = load(simd, &sums[0]);
        for class in sums.iter().take(self.classes.len()).skip(1) {
            left_weights += load(simd, class);
        }
        let right_weights = i32x16::splat(simd, self.weight) - left_weights;
        let sides: [f32x16<S>; 2] = [left_weights.to_float(), right_weights.to_float()];
        let products = sides[0] * sides[1];
        let gains = match self.formula {
            Formula::Squares => self.squares(simd, sums, sides) / products,
            Formula::Absolute { gaps } => self.absolute(simd, sums, left_weights, gaps),
            _ => self.deviances(simd, sums, sides).abs(),
        };
        let mut allowed = products.simd_gt(self.least_product);
        if let Some(limits) = self.counts {
            for (counts, [least, most]) in sums[sums.len() - 2..].iter().zip(limits) {
                allowed &= load(simd, counts).simd_ge(least) & load(simd, counts).simd_le(most);
            }
        }
        let evennesses = (products * self.evenness_scale).to_int();
        Scores { gains, evennesses, right_is_heavier: right_weights.simd_gt(left_weights), allowed }
    }

    /// A cut whose gain was found without sums.
    #[inline(always)]
    pub fn cut(&self, gain: f32, right_weight: i32, missing_right: bool) -> Cut {
        let left_weight = self.weight - right_weight;
        let product = left_weight as f32 * right_weight as f32;
        let cut = Cut::new(gain, product * self.evenness_scale, missing_right, right_weight > left_weight);
        if product > self.least_product { cut } else { Cut::NONE }
    }

    /// Tells the compiler what the case promises.
    #[inline(always)]
    pub fn assuming<C: Case>(self) -> Self {
        let classes = if C::PAIRED { &[] } else { self.classes };
        if C::PLAIN { Self { classes, formula: Formula::Squares, counts: None, order: None, ..self } } else { self }
    }

    #[inline(always)]
    fn squares<S: Simd>(&self, simd: S, sums: &[Lanes], sides: [f32x16<S>; 2]) -> f32x16<S> {
        if self.classes.is_empty() {
            let contrast = contrast(load(simd, &sums[1]), self.weighted_target, sides);
            return contrast * contrast;
        }
        let mut squares = f32x16::splat(simd, 0.0);
        for (left, &total) in sums.iter().zip(self.classes) {
            let contrast = contrast(load(simd, left), total, sides);
            squares += contrast * contrast;
        }
        squares
    }

    /// Twice the fall in absolute error. At each edge between bands, a side's *balance* is its weight below the edge less
    /// that above. The cut gains there only if its two sides lean opposite ways.
    #[inline(always)]
    fn absolute<S: Simd>(&self, simd: S, sums: &[Lanes], left_weights: i32x16<S>, gaps: &[f32]) -> f32x16<S> {
        let (mut left, mut whole, mut gains) = (-left_weights, -self.weight, f32x16::splat(simd, 0.0));
        for ((band, &weight), &gap) in sums.iter().zip(self.classes).zip(gaps) {
            (left, whole) = (left + load(simd, band) + load(simd, band), whole + weight + weight);
            let right = i32x16::splat(simd, whole) - left;
            gains += (left.max(-left) + right.max(-right) - whole.abs()).to_float::<f32x16<S>>() * gap;
        }
        gains
    }

    /// Kept out of line, because it is long and has many callers.
    #[simd]
    fn deviances<S: Simd>(self, simd: S, sums: &[Lanes], sides: [f32x16<S>; 2]) -> f32x16<S> {
        let per_weight = 1.0 / self.weight as f32;
        if self.classes.is_empty() {
            let excess = contrast(load(simd, &sums[1]), self.weighted_target, sides) * per_weight;
            return match self.formula {
                Formula::Poisson { mean } => deviance(sides, mean, excess),
                _ => {
                    deviance(sides, self.weighted_target as f32 * per_weight, excess)
                        + deviance(sides, (self.weight - self.weighted_target) as f32 * per_weight, -excess)
                }
            };
        }
        let mut gains = f32x16::splat(simd, 0.0);
        for (left, &total) in sums.iter().zip(self.classes) {
            gains += deviance(sides, total as f32 * per_weight, contrast(load(simd, left), total, sides) * per_weight);
        }
        gains
    }
}

/// The fall in weight × impurity that a gain in the node's own units stands for, which can be compared between nodes.
#[inline(always)]
pub fn true_gain(gain: f64, totals: Totals, has_runs: bool, criterion: Criterion) -> f64 {
    let squares = gain / totals.target_scale / totals.target_scale * totals.weight_scale / f64::from(totals.weight);
    match criterion {
        Criterion::Gini if !has_runs => 2.0 * squares,
        Criterion::Gini | Criterion::Mse | Criterion::FriedmanMse => squares,
        Criterion::Entropy => gain / totals.target_scale / std::f64::consts::LN_2,
        Criterion::Poisson | Criterion::Mae => gain / totals.target_scale,
    }
}

#[inline(always)]
fn contrast<S: Simd>(left: i32x16<S>, total: i32, sides: [f32x16<S>; 2]) -> f32x16<S> {
    let right = i32x16::splat(left.simd, total) - left;
    left.to_float::<f32x16<S>>() * sides[1] - right.to_float::<f32x16<S>>() * sides[0]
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
