//! What each row of a node adds to the side that it goes to, as 32-bit integers.
//!
//! Integer sums are the same in any order, so vector width cannot change a split, and total − left leaves no residue.
//! Each node centres and scales its own amounts to fill 30 bits, so the target's size and offset do not matter.

use fearless_simd::{Simd, f32x16, f64x8, i32x16, prelude::*, u64x8};
use fearless_simd_macros::simd;

use crate::simd::{Buffer, LANES, SHIFTER, count_lanes, halves, lane_numbers, lanes_before, running_sums};
use crate::train::rows::RowBlocks;
use crate::train::{Criterion, Settings};

/// Up to this total weight, scaling by the targets' range leaves each row 24 bits.
const LIGHT_WEIGHT: i32 = 64;

/// Amounts that are summed together, into one channel each or one per class.
#[derive(Default)]
pub struct Layer {
    /// Zero in the padding.
    pub weights: Buffer<i32>,
    /// With `classes`, the index of the row's class among those in the node. Otherwise a second amount: weight times
    /// target, where two classes count as targets 0 and 1.
    pub seconds: Buffer<i32>,
    /// Set when the node has three classes or more.
    pub classes: Option<usize>,
    /// Both amounts in one word, so that a histogram adds them with one instruction.
    pub packed: Buffer<u64>,
    pub len: usize,
}

/// The amounts of a node, or of some of its rows.
#[derive(Default)]
pub struct Amounts {
    pub target: Layer,
    /// Rows, and rows with a positive target: `--min-leaf` and `poisson` forbid sides that are short of them.
    pub counts: Layer,
    pub has_counts: bool,
    /// For picked rows, their places among all.
    places: Buffer<i32>,
}

/// What scoring needs to know of the whole node.
#[derive(Default)]
pub struct Totals {
    /// The sum of each channel.
    pub sums: Vec<i32>,
    pub weight: i32,
    /// Units per unit of weight, and per unit of weight × target.
    pub weight_scale: f64,
    pub target_scale: f64,
    /// What centring took from each scaled target.
    pub centre: f64,
    /// What the product of the two sides' weights must exceed.
    pub least_evenness: f32,
}

impl Totals {
    /// Forbids sides lighter than `least`. The product of the sides rises with the lighter one, so it can stand in.
    #[inline(always)]
    pub fn require_weight(&mut self, least: f64) {
        self.least_evenness = 0.0;
        if least > 0.0 {
            let (short, whole) = ((least * self.weight_scale).ceil() - 0.5, f64::from(self.weight));
            self.least_evenness = if 2.0 * short < whole { (short * (whole - short)) as f32 } else { f32::INFINITY };
        }
    }
}

impl Layer {
    #[inline(always)]
    pub fn channels(&self) -> usize {
        self.classes.unwrap_or(2)
    }

    #[inline(always)]
    fn pack<S: Simd>(&mut self, simd: S) {
        if self.classes.is_some() {
            return;
        }
        let amounts = self.weights.blocks(self.len).iter().zip(self.seconds.blocks(self.len));
        for ((weights, seconds), packed) in amounts.zip(self.packed.blocks_mut(self.len)) {
            let (low, high) = i32x16::load_array_ref(simd, weights).interleave(i32x16::load_array_ref(simd, seconds));
            low.bitcast::<u64x8<S>>().store_slice(&mut packed[..8]);
            high.bitcast::<u64x8<S>>().store_slice(&mut packed[8..]);
        }
    }
}

impl Amounts {
    #[inline(always)]
    pub fn channels(&self) -> usize {
        self.target.channels() + 2 * usize::from(self.has_counts)
    }

    /// Readies the amounts for a histogram.
    #[inline(always)]
    pub fn pack<S: Simd>(&mut self, simd: S) {
        self.target.pack(simd);
        if self.has_counts {
            self.counts.pack(simd);
        }
    }

    /// Sets the amounts and totals of a node whose targets are not all equal. `whole` says that all weights are small
    /// whole numbers; a weight of k then adds exactly what k equal rows would.
    #[inline(always)]
    pub fn measure<S: Simd>(
        &mut self,
        simd: S,
        rows: RowBlocks,
        settings: &Settings,
        whole: bool,
        totals: &mut Totals,
    ) {
        totals.sums.clear();
        self.target.len = rows.len;
        self.target.classes = None;
        self.weigh(simd, rows, whole, totals);
        match settings.criterion {
            Criterion::Gini | Criterion::Entropy => self.classify(simd, rows, totals),
            _ => self.centre(simd, rows, whole, totals),
        }
        self.has_counts = settings.min_leaf > 1 || settings.criterion == Criterion::Poisson && rows.extremes().0 == 0.0;
        if self.has_counts {
            self.count(rows, totals);
        }
        if rows.ids.len() > super::pairs::MOST_BLOCKS {
            self.pack(simd);
        }
    }

    #[inline(always)]
    fn weigh<S: Simd>(&mut self, simd: S, rows: RowBlocks, whole: bool, totals: &mut Totals) {
        let blocks = rows.weights;
        totals.weight_scale = 1.0;
        if !whole {
            let mut sum = f32x16::splat(simd, 0.0);
            for weights in blocks {
                sum += f32x16::load_array_ref(simd, weights);
            }
            totals.weight_scale = scale_for(sum.reduce_sum().into());
        }
        let mut sum = i32x16::splat(simd, 0);
        for (weights, out) in blocks.iter().zip(self.target.weights.blocks_mut(rows.ids.len() * LANES)) {
            let weights = f32x16::load_array_ref(simd, weights);
            let mut units: i32x16<S> = weights.to_int();
            if !whole {
                // Rounding up keeps the lightest row from vanishing.
                let scaled = weights * totals.weight_scale as f32;
                units = scaled.to_int();
                units = units.to_float::<f32x16<S>>().simd_lt(scaled).select(units + 1, units);
            }
            units.store_array(out);
            sum += units;
        }
        totals.weight = sum.reduce_sum();
    }

    #[inline(always)]
    fn classify<S: Simd>(&mut self, simd: S, rows: RowBlocks, totals: &mut Totals) {
        totals.target_scale = totals.weight_scale;
        let (first, last) = rows.extremes();
        let layer = &mut self.target;
        let (zero, padded) = (i32x16::splat(simd, 0), rows.ids.len() * LANES);
        let (weights, seconds) = (layer.weights.blocks(padded), layer.seconds.blocks_mut(padded));
        let (mut sum, mut has_others) = (zero, false);
        for ((targets, weights), out) in rows.targets.iter().zip(weights).zip(&mut *seconds) {
            let classes = class_indices(simd, targets);
            let is_last = classes.simd_eq(last as i32);
            has_others = (!is_last & classes.simd_ne(first as i32)).any_true();
            if has_others {
                break;
            }
            let amounts = is_last.select(i32x16::load_array_ref(simd, weights), zero);
            amounts.store_array(out);
            sum += amounts;
        }
        if !has_others {
            return totals.sums.extend([totals.weight, sum.reduce_sum()]);
        }

        // Each class is one run. A row's channel is the number of runs that ended before it, and a class's total is the
        // weight before the next run less the weight before its own.
        let (mut previous, mut channels, mut weight) = (zero + first as i32, zero, zero);
        let mut runs = 0;
        totals.sums.resize(rows.len.min((last - first) as usize) + LANES + 1, 0);
        for ((targets, weights), out) in rows.targets.iter().zip(weights).zip(seconds) {
            let (classes, weights) = (class_indices(simd, targets), i32x16::load_array_ref(simd, weights));
            let starts = classes.simd_ne(previous.slide::<15>(classes));
            running_sums(starts.select(zero + 1, zero), &mut channels).store_array(out);
            (running_sums(weights, &mut weight) - weights)
                .compress(starts)
                .store_slice(&mut totals.sums[runs..runs + LANES]);
            (previous, runs) = (classes, runs + count_lanes(starts));
        }
        totals.sums[runs] = totals.weight;
        totals.sums.truncate(runs + 1);
        let mut before = 0;
        totals.sums.iter_mut().for_each(|sum| (*sum, before) = (*sum - before, *sum));
        layer.classes = Some(runs + 1);
    }

    #[inline(always)]
    fn centre<S: Simd>(&mut self, simd: S, rows: RowBlocks, whole: bool, totals: &mut Totals) {
        let (least, most) = rows.extremes();
        // The mean and spread cost two passes. A light node has bits to spare, and makes do with its range.
        let (rise, spread) = if whole && totals.weight <= LIGHT_WEIGHT {
            ((most - least) / 2.0, (most - least) * f64::from(LIGHT_WEIGHT / 2))
        } else {
            mean_and_spread(simd, rows, least)
        };
        let scale = scale_for(spread);
        // A whole centre does not depend on the last bits of the mean, which depend on how rows are grouped.
        let centre = if whole { (rise * scale + SHIFTER) - SHIFTER } else { rise * scale };

        let mut sum = i32x16::splat(simd, 0);
        for ((weights, targets), out) in
            rows.weights.iter().zip(rows.targets).zip(self.target.seconds.blocks_mut(rows.ids.len() * LANES))
        {
            let (weights, targets) = (f32x16::load_array_ref(simd, weights).widen(), halves(simd, targets));
            let (mut low, mut high) = ((targets.0 - least) * scale - centre, (targets.1 - least) * scale - centre);
            if whole {
                (low, high) = ((low + SHIFTER) - SHIFTER, (high + SHIFTER) - SHIFTER);
            }
            let amounts = round(low * weights.0, high * weights.1);
            amounts.store_array(out);
            sum += amounts;
        }
        totals.sums.extend([totals.weight, sum.reduce_sum()]);
        totals.target_scale = scale;
        totals.centre = least * scale + centre;
    }

    fn count(&mut self, rows: RowBlocks, totals: &mut Totals) {
        let zeros = rows.targets.as_flattened()[..rows.len].partition_point(|&target| target == 0.0);
        self.counts.len = rows.len;
        for (amounts, from) in [(&mut self.counts.weights, 0), (&mut self.counts.seconds, zeros)] {
            for (row, amount) in amounts.blocks_mut(rows.ids.len() * LANES).as_flattened_mut().iter_mut().enumerate() {
                *amount = i32::from((from..rows.len).contains(&row));
            }
            totals.sums.push((rows.len - from) as i32);
        }
    }

    /// Takes from `all` the rows whose rank lies in `window`, and writes their ranks to `picked`.
    #[simd]
    pub fn pick<S: Simd>(
        &mut self,
        simd: S,
        all: &Self,
        ranks: &[[i32; LANES]],
        window: [i32; 2],
        picked: &mut Buffer<i32>,
    ) {
        let mut len = 0;
        self.places.reserve(all.target.len);
        let places = &mut self.places[..];
        for (block, ranks) in ranks.iter().enumerate() {
            let ranks = i32x16::load_array_ref(simd, ranks);
            let chosen =
                ranks.simd_ge(window[0]) & ranks.simd_le(window[1]) & lanes_before(simd, all.target.len, block);
            (lane_numbers(simd) + (block * LANES) as i32).compress(chosen).store_slice(&mut places[len..len + LANES]);
            len += count_lanes(chosen);
        }
        (self.target.len, self.counts.len, self.target.classes, self.has_counts) =
            (len, len, all.target.classes, all.has_counts);
        let places = &places[..len];
        take(ranks.as_flattened(), places, picked, true);
        take(&all.target.weights, places, &mut self.target.weights, false);
        take(&all.target.seconds, places, &mut self.target.seconds, all.target.classes.is_some());
        if all.has_counts {
            take(&all.counts.weights, places, &mut self.counts.weights, false);
            take(&all.counts.seconds, places, &mut self.counts.seconds, false);
        }
    }
}

/// Copies the items at `places`, and pads them with the last one or with zeros.
#[inline(always)]
fn take(from: &[i32], places: &[i32], to: &mut Buffer<i32>, repeat_last: bool) {
    to.reserve(places.len());
    let (mut last, to) = (0, &mut to[..places.len() + LANES]);
    for (to, &place) in to.iter_mut().zip(places) {
        last = from[place as usize];
        *to = last;
    }
    to[places.len()..].fill(if repeat_last { last } else { 0 });
}

#[inline(always)]
fn class_indices<S: Simd>(simd: S, targets: &[f64; LANES]) -> i32x16<S> {
    let (low, high) = halves(simd, targets);
    round(low, high)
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
    for (weights, targets) in rows.weights.iter().zip(rows.targets) {
        let (weights, targets) = (f32x16::load_array_ref(simd, weights).widen(), halves(simd, targets));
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
