//! Turns a node's weights and targets into amounts.
//!
//! Each node centres and scales its own to fill 30 bits, so the target's size and offset do not matter.

use fearless_simd::{Simd, f32x16, f64x8, i32x16, prelude::*};

use super::bands;
use super::row_stats::RowStatsBuffers;
use crate::simd::{
    Buffer, LANES, Lanes, SHIFTER, count_lanes, lane_numbers, lanes_before, load, running_sums, store_chosen,
};
use crate::train::Criterion;
use crate::train::rows::RowBlocks;
use crate::train::view::TreeView;

/// Up to this total weight, scaling by the targets' range leaves each row 23 bits.
const LIGHT_WEIGHT: i32 = 64;

/// What scoring needs to know of the whole node.
#[derive(Clone, Copy, Default)]
pub struct Totals {
    pub weight: i32,
    /// The sum of the second amounts.
    pub weighted_target: i32,
    /// The sums of the two counts.
    pub counts: [i32; 2],
    /// Units per unit of weight, and per unit of weight × target.
    pub weight_scale: f64,
    pub target_scale: f64,
    /// What centring took from each scaled target.
    pub centre: f64,
    /// What the product of the two sides' weights must exceed.
    pub least_product: f32,
}

impl Totals {
    /// Sets the amounts and totals of a node whose targets are not all equal. If all weights are small whole numbers, a
    /// weight of k adds exactly what k equal rows would.
    #[inline(always)]
    pub fn measure<S: Simd>(simd: S, view: &TreeView, rows: RowBlocks, stats: &mut RowStatsBuffers) -> Self {
        let (criterion, layer, mut totals) = (view.settings.criterion, &mut stats.target, Self::default());
        let (weights, weighted_targets) =
            (layer.weights.room(rows.blocks()), layer.weighted_targets.room(rows.blocks()));
        totals.weigh(simd, rows, view.whole_weights, weights);
        layer.runs = 0;
        if criterion == Criterion::Mae && !view.by_medians {
            stats.target.runs = bands::find(rows, totals.weight, stats);
        } else if !matches!(criterion, Criterion::Gini | Criterion::Entropy) {
            totals.centre(simd, rows, view.whole_weights, weighted_targets);
        } else if !totals.weigh_second_class(simd, rows, weights, weighted_targets) {
            layer.runs =
                totals.find_runs(simd, rows, weights, weighted_targets, &mut layer.ends, &mut stats.class_weights);
        }
        stats.len = rows.len;
        stats.has_counts = view.settings.min_leaf > 1 || criterion == Criterion::Poisson && rows.extremes().0 == 0.0;
        if stats.has_counts {
            totals.count(simd, rows, criterion, stats);
        }
        totals.require_weight(view.least_weight);
        totals
    }

    #[inline(always)]
    fn weigh<S: Simd>(&mut self, simd: S, rows: RowBlocks, whole: bool, out: &mut [Lanes]) {
        self.weight_scale = if whole { 1.0 } else { scale_for(rows.total_weight(simd)) };
        let mut sum = i32x16::splat(simd, 0);
        for (block, out) in out.iter_mut().enumerate() {
            let mut units: i32x16<S> = rows.weights(simd, block).to_int();
            if !whole {
                // Rounding up keeps the lightest row from vanishing.
                let scaled = rows.weights(simd, block) * self.weight_scale as f32;
                units = scaled.to_int();
                units = units.to_float::<f32x16<S>>().simd_lt(scaled).select(units + 1, units);
            }
            units.store_array(out);
            sum += units;
        }
        (self.weight, self.target_scale) = (sum.reduce_sum(), self.weight_scale);
    }

    /// Returns false if there is a third class.
    #[inline(always)]
    fn weigh_second_class<S: Simd>(&mut self, simd: S, rows: RowBlocks, weights: &[Lanes], out: &mut [Lanes]) -> bool {
        let (first, last, zero) = (rows.classes().0, rows.classes().1, i32x16::splat(simd, 0));
        let (mut sum, mut others) = (zero, 0);
        for ((classes, weights), out) in rows.highs.iter().zip(weights).zip(out) {
            let is_last = load(simd, classes).simd_eq(last);
            others |= (!is_last & load(simd, classes).simd_ne(first)).to_bitmask();
            let stats = is_last.select(load(simd, weights), zero);
            stats.store_array(out);
            sum += stats;
        }
        self.weighted_target = sum.reduce_sum();
        others == 0
    }

    /// Each class is one run. A row's channel is the number of runs that ended before it, and a class's total is the
    /// weight before the next run less the weight before its own. Returns how many runs there are.
    #[inline(always)]
    fn find_runs<S: Simd>(
        &mut self,
        simd: S,
        rows: RowBlocks,
        weights: &[Lanes],
        channels: &mut [Lanes],
        ends: &mut Buffer<i32>,
        totals: &mut Buffer<i32>,
    ) -> usize {
        let zero = i32x16::splat(simd, 0);
        let (mut previous, mut channel, mut weight, mut runs) = (zero + rows.classes().0, zero, zero, 0);
        let room = rows.blocks() + 1;
        let (ends, totals) = (ends.room(room).as_flattened_mut(), totals.room(room).as_flattened_mut());
        for (block, ((classes, weights), out)) in rows.highs.iter().zip(weights).zip(channels).enumerate() {
            let (classes, weights) = (load(simd, classes), load(simd, weights));
            let starts = classes.simd_ne(previous.slide::<15>(classes));
            running_sums(starts.select(zero + 1, zero), &mut channel).store_array(out);
            store_chosen(lane_numbers(simd) + (block * LANES) as i32, starts, &mut ends[runs..]);
            store_chosen(running_sums(weights, &mut weight) - weights, starts, &mut totals[runs..]);
            (previous, runs) = (classes, runs + count_lanes(starts));
        }
        (ends[runs], totals[runs]) = (rows.len as i32, self.weight);
        let mut before = 0;
        totals[..=runs].iter_mut().for_each(|sum| (*sum, before) = (*sum - before, *sum));
        runs + 1
    }

    #[inline(always)]
    fn centre<S: Simd>(&mut self, simd: S, rows: RowBlocks, whole: bool, out: &mut [Lanes]) {
        let (least, most) = rows.extremes();
        // The mean and spread cost two passes. A light node has bits to spare, and makes do with its range.
        let (rise, spread) = if whole && self.weight <= LIGHT_WEIGHT {
            (0.0, (most - least) * f64::from(LIGHT_WEIGHT))
        } else {
            mean_and_spread(simd, rows, least)
        };
        let scale = scale_for(spread);
        // A whole centre does not depend on the last bits of the mean, which depend on how rows are grouped.
        let centre = if whole { (rise * scale + SHIFTER) - SHIFTER } else { rise * scale };

        let mut sum = i32x16::splat(simd, 0);
        for (block, out) in out.iter_mut().enumerate() {
            let (weights, targets) = (rows.weights(simd, block), rows.targets(simd, block));
            let (low, high) = ((targets.0 - least) * scale - centre, (targets.1 - least) * scale - centre);
            let stats = if whole {
                round(low, high) * weights.to_int::<i32x16<S>>()
            } else {
                round(low * weights.widen().0, high * weights.widen().1)
            };
            stats.store_array(out);
            sum += stats;
        }
        (self.weighted_target, self.target_scale, self.centre) = (sum.reduce_sum(), scale, least * scale + centre);
    }

    #[inline(always)]
    fn count<S: Simd>(&mut self, simd: S, rows: RowBlocks, criterion: Criterion, stats: &mut RowStatsBuffers) {
        let zeros = (0..rows.len).take_while(|&row| criterion == Criterion::Poisson && rows.target(row) == 0.0).count();
        let (layer, zero) = (&mut stats.counts, i32x16::splat(simd, 0));
        let out = layer.weights.room(rows.blocks()).iter_mut().zip(layer.weighted_targets.room(rows.blocks()));
        for (block, (all, positive)) in out.enumerate() {
            let ones = lanes_before(simd, rows.len, block).select(zero + 1, zero);
            ones.store_array(all);
            lanes_before(simd, zeros, block).select(zero, ones).store_array(positive);
        }
        self.counts = [rows.len as i32, (rows.len - zeros) as i32];
    }

    /// Forbids sides lighter than `least`. The product of the sides rises with the lighter one, so it can stand in.
    #[inline(always)]
    fn require_weight(&mut self, least: f64) {
        self.least_product = 0.0;
        if least > 0.0 {
            let (short, whole) = ((least * self.weight_scale).ceil() - 0.5, f64::from(self.weight));
            self.least_product = if 2.0 * short < whole { (short * (whole - short)) as f32 } else { f32::INFINITY };
        }
    }
}

#[inline(always)]
fn round<S: Simd>(low: f64x8<S>, high: f64x8<S>) -> i32x16<S> {
    (low + SHIFTER).bitcast::<i32x16<S>>().unzip_low((high + SHIFTER).bitcast::<i32x16<S>>())
}

/// The mean of the targets' rise above `least`, and the weighted sum of their distances from it.
#[inline(always)]
fn mean_and_spread<S: Simd>(simd: S, rows: RowBlocks, least: f64) -> (f64, f64) {
    let (weight, moment) = rows.moments(simd, least);
    let (rise, mut spread) = (moment / weight, f64x8::splat(simd, 0.0));
    for block in 0..rows.blocks() {
        let (weights, targets) = (rows.weights(simd, block).widen(), rows.targets(simd, block));
        spread += weights.0 * (targets.0 - least - rise).abs() + weights.1 * (targets.1 - least - rise).abs();
    }
    (rise, spread.reduce_sum())
}

/// The power of two that brings `total` to between 2²⁹ and 2³⁰.
#[inline(always)]
fn scale_for(total: f64) -> f64 {
    let exponent = (total.to_bits() >> 52) as i64 - 1023;
    f64::from_bits((((29 - exponent).min(1023) + 1023) as u64) << 52)
}
