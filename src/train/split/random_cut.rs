//! The one cut that an extremely randomised tree tries for each feature: a threshold between the node's extremes.

use std::hint::select_unpredictable;

use fearless_simd::Simd;

use super::batch::{Batch, MOST_SLOTS};
use super::buckets::Span;
use crate::simd::prefetch;
use crate::train::Random;
use crate::train::view::TreeView;

/// Up to this many blocks of rows, looking up each row's value is faster than searching all values for the threshold.
const LOOK_UP_BLOCKS: usize = 2;

#[derive(Clone, Copy, Default)]
pub struct RandomCut {
    pub threshold: f64,
    pub last_left: i32,
    pub span: Span,
}

/// Draws a cut for each varying slot. Values miss the cache, so each step is taken for all features before the next.
#[inline(always)]
pub fn draw<S: Simd>(simd: S, view: &TreeView, batch: &Batch, random: &mut Random, cuts: &mut [RandomCut; MOST_SLOTS]) {
    let mut values: [&[f64]; MOST_SLOTS] = [&[]; MOST_SLOTS];
    for slot in batch.varying() {
        let span = Span::of(simd, batch.ranks(slot), view.has_missing(batch.feature(slot)));
        (cuts[slot].span, values[slot]) = (span, view.values(batch.feature(slot)));
        let (ranks, extremes) = (batch.ranks(slot), [span.least, span.most]);
        for &rank in if ranks.len() <= LOOK_UP_BLOCKS { ranks.as_flattened() } else { &extremes } {
            prefetch(values[slot], rank as usize);
        }
    }
    let mut widest = 1;
    for slot in batch.varying() {
        let (RandomCut { threshold, last_left, span }, values) = (&mut cuts[slot], values[slot]);
        *threshold = random.between(values[span.least as usize], values[span.most as usize]);
        let ranks = batch.ranks(slot);
        *last_left = span.least;
        if ranks.len() <= LOOK_UP_BLOCKS {
            let if_left = |&rank: &i32| select_unpredictable(values[rank as usize] <= *threshold, rank, 0);
            *last_left = ranks.as_flattened().iter().map(if_left).fold(span.least, i32::max);
        } else {
            widest = widest.max(span.width());
        }
    }
    // A binary search, for all features in step.
    for step in (0..widest.next_power_of_two().ilog2()).rev() {
        for slot in batch.varying() {
            let RandomCut { threshold, last_left, span } = &mut cuts[slot];
            let probe = span.most.min(*last_left + (1 << step));
            *last_left = select_unpredictable(values[slot][probe as usize] <= *threshold, probe, *last_left);
        }
    }
}
