//! What each row of a node adds to the side that it goes to, as 32-bit integers.
//!
//! Integer sums are the same in any order, so vector width cannot change a split, and total − left leaves no residue.
//! Each node centres and scales its own amounts to fill 30 bits, so the target's size and offset do not matter.

use fearless_simd::{Simd, f32x16, f64x8, i32x16, prelude::*, u64x8};
use fearless_simd_macros::simd;

use crate::simd::{Buffer, LANES, count_lanes, lanes_before};
use crate::train::rows::Rows;
use crate::train::{Criterion, Settings};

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
    /// The mean target, which centring took out of the sums.
    pub mean: f64,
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

    /// Whether to compare all pairs of rows instead of filling a histogram.
    #[inline(always)]
    pub fn are_few(&self) -> bool {
        self.target.len <= super::pairs::MOST_ROWS
    }

    #[inline(always)]
    fn pack_unless_few<S: Simd>(&mut self, simd: S) {
        if !self.are_few() {
            self.target.pack(simd);
            if self.has_counts {
                self.counts.pack(simd);
            }
        }
    }

    /// Sets the amounts and totals of a node whose targets are not all equal. `whole` says that all weights are small
    /// whole numbers; a weight of k then adds exactly what k equal rows would.
    #[simd]
    pub fn measure<S: Simd>(&mut self, simd: S, rows: &Rows, settings: &Settings, whole: bool, totals: &mut Totals) {
        totals.sums.clear();
        self.target.len = rows.len;
        self.target.classes = None;
        self.weigh(simd, rows, whole, totals);
        match settings.criterion {
            Criterion::Gini | Criterion::Entropy => self.classify(simd, rows, totals),
            _ => self.centre(simd, rows, whole, totals),
        }
        self.has_counts = settings.min_leaf > 1 || settings.criterion == Criterion::Poisson && rows.targets[0] == 0.0;
        if self.has_counts {
            self.count(rows, totals);
        }
        self.pack_unless_few(simd);
    }

    #[inline(always)]
    fn weigh<S: Simd>(&mut self, simd: S, rows: &Rows, whole: bool, totals: &mut Totals) {
        let blocks = rows.weights.blocks(rows.len);
        totals.weight_scale = 1.0;
        if !whole {
            let mut sum = f32x16::splat(simd, 0.0);
            for weights in blocks {
                sum += f32x16::load_array_ref(simd, weights);
            }
            totals.weight_scale = scale_for(sum.reduce_sum().into());
        }
        let mut sum = i32x16::splat(simd, 0);
        for (weights, out) in blocks.iter().zip(self.target.weights.blocks_mut(rows.len)) {
            // Rounding up keeps the lightest row from vanishing.
            let scaled = f32x16::load_array_ref(simd, weights) * totals.weight_scale as f32;
            let units: i32x16<S> = scaled.to_int();
            let units = units.to_float::<f32x16<S>>().simd_lt(scaled).select(units + 1, units);
            units.store_array(out);
            sum += units;
        }
        totals.weight = sum.reduce_sum();
    }

    #[inline(always)]
    fn classify<S: Simd>(&mut self, simd: S, rows: &Rows, totals: &mut Totals) {
        totals.target_scale = totals.weight_scale;
        let (first, last) = rows.extremes();
        let layer = &mut self.target;
        let (mut sum, mut others) = (i32x16::splat(simd, 0), 0);
        let blocks = rows.targets.blocks(rows.len).iter().zip(layer.weights.blocks(rows.len));
        for ((targets, weights), out) in blocks.zip(layer.seconds.blocks_mut(rows.len)) {
            let (low, high) = halves(simd, targets);
            let is_last = low.simd_eq(last).narrow(high.simd_eq(last));
            others |= (!is_last & low.simd_ne(first).narrow(high.simd_ne(first))).to_bitmask();
            let amounts = is_last.select(i32x16::load_array_ref(simd, weights), i32x16::splat(simd, 0));
            amounts.store_array(out);
            sum += amounts;
        }
        if others == 0 {
            return totals.sums.extend([totals.weight, sum.reduce_sum()]);
        }

        // Each class's total is first written as the running weight at the end of its run.
        totals.sums.resize(rows.len.min((last - first) as usize + 1), 0);
        let (mut channel, mut previous, mut running) = (0, first.to_bits(), 0);
        let blocks = rows.targets.blocks(rows.len).as_flattened().iter().zip(layer.weights.iter());
        for ((target, weight), out) in blocks.zip(layer.seconds.iter_mut()) {
            channel += usize::from(target.to_bits() != previous);
            previous = target.to_bits();
            running += weight;
            totals.sums[channel] = running;
            *out = channel as i32;
        }
        totals.sums.truncate(channel + 1);
        (1..=channel).rev().for_each(|class| totals.sums[class] -= totals.sums[class - 1]);
        layer.classes = Some(channel + 1);
    }

    #[inline(always)]
    fn centre<S: Simd>(&mut self, simd: S, rows: &Rows, whole: bool, totals: &mut Totals) {
        let least = rows.targets[0];
        let blocks = rows.weights.blocks(rows.len).iter().zip(rows.targets.blocks(rows.len));
        let [mut weight, mut moment, mut spread] = [f64x8::splat(simd, 0.0); 3];
        for (weights, targets) in blocks.clone() {
            let (weights, targets) = (f32x16::load_array_ref(simd, weights).widen(), halves(simd, targets));
            weight += weights.0 + weights.1;
            moment += weights.0 * (targets.0 - least) + weights.1 * (targets.1 - least);
        }
        let rise = moment.reduce_sum() / weight.reduce_sum();
        for (weights, targets) in blocks.clone() {
            let (weights, targets) = (f32x16::load_array_ref(simd, weights).widen(), halves(simd, targets));
            spread += weights.0 * (targets.0 - least - rise).abs() + weights.1 * (targets.1 - least - rise).abs();
        }
        let scale = scale_for(spread.reduce_sum());
        // A whole centre does not depend on the last bits of the mean, which depend on how rows are grouped.
        let centre = if whole { (rise * scale + SHIFTER) - SHIFTER } else { rise * scale };

        let mut sum = i32x16::splat(simd, 0);
        for ((weights, targets), out) in blocks.zip(self.target.seconds.blocks_mut(rows.len)) {
            let (weights, targets) = (f32x16::load_array_ref(simd, weights).widen(), halves(simd, targets));
            let (mut low, mut high) = ((targets.0 - least) * scale - centre, (targets.1 - least) * scale - centre);
            if whole {
                (low, high) = ((low + SHIFTER) - SHIFTER, (high + SHIFTER) - SHIFTER);
            }
            let low: i32x16<S> = (low * weights.0 + SHIFTER).bitcast();
            let amounts = low.unzip_low((high * weights.1 + SHIFTER).bitcast::<i32x16<S>>());
            amounts.store_array(out);
            sum += amounts;
        }
        totals.sums.extend([totals.weight, sum.reduce_sum()]);
        totals.target_scale = scale;
        totals.mean = least + rise;
    }

    #[inline(always)]
    fn count(&mut self, rows: &Rows, totals: &mut Totals) {
        let zeros = rows.targets[..rows.len].partition_point(|&target| target == 0.0);
        self.counts.len = rows.len;
        for (amounts, from) in [(&mut self.counts.weights, 0), (&mut self.counts.seconds, zeros)] {
            for (row, amount) in amounts.blocks_mut(rows.len).as_flattened_mut().iter_mut().enumerate() {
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
        self.has_counts = all.has_counts;
        self.target.classes = all.target.classes;
        let mut len = 0;
        for (block, ranks) in ranks.iter().enumerate() {
            let ranks = i32x16::load_array_ref(simd, ranks);
            let chosen =
                ranks.simd_ge(window[0]) & ranks.simd_le(window[1]) & lanes_before(simd, all.target.len, block);
            append(ranks.as_array(), chosen, picked, len);
            append(&all.target.weights[block * LANES..], chosen, &mut self.target.weights, len);
            append(&all.target.seconds[block * LANES..], chosen, &mut self.target.seconds, len);
            if all.has_counts {
                append(&all.counts.weights[block * LANES..], chosen, &mut self.counts.weights, len);
                append(&all.counts.seconds[block * LANES..], chosen, &mut self.counts.seconds, len);
            }
            len += count_lanes(chosen);
        }
        (self.target.len, self.counts.len) = (len, len);
        let last = picked[len.saturating_sub(1)];
        picked.reserve(len);
        picked[len..][..LANES].fill(last);
        for amounts in
            [&mut self.target.weights, &mut self.target.seconds, &mut self.counts.weights, &mut self.counts.seconds]
        {
            amounts.reserve(len);
            amounts[len..][..LANES].fill(0);
        }
        self.pack_unless_few(simd);
    }
}

#[inline(always)]
fn append<S: Simd>(from: &[i32], chosen: fearless_simd::mask32x16<S>, to: &mut Buffer<i32>, at: usize) {
    to.reserve(at);
    i32x16::from_slice(chosen.token(), &from[..LANES]).compress(chosen).store_slice(&mut to[at..at + LANES]);
}

/// Adding this rounds a number below 2⁵¹ to a whole one, and leaves that in the low bits.
const SHIFTER: f64 = (3u64 << 51) as f64;

#[inline(always)]
fn halves<S: Simd>(simd: S, block: &[f64; LANES]) -> (f64x8<S>, f64x8<S>) {
    (f64x8::from_slice(simd, &block[..8]), f64x8::from_slice(simd, &block[8..]))
}

/// The power of two that brings `total` to between 2²⁹ and 2³⁰.
#[inline(always)]
fn scale_for(total: f64) -> f64 {
    let exponent = (total.to_bits() >> 52) as i64 - 1023;
    f64::from_bits((((29 - exponent).min(1023) + 1023) as u64) << 52)
}
