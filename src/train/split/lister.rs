//! Chooses how each feature of a batch lists its cuts, by the node's size and the feature's span, and finds the best.
//!
//! Each stage is a loop of its own over the features, so that the processor can overlap one feature's waits with the next.

use fearless_simd::{Simd, prelude::*};
use fearless_simd_macros::simd;

use super::amounts::Amounts;
use super::batch::{Batch, MOST_SLOTS, Slots};
use super::buckets::{Buckets, Span};
use super::gain::Judge;
use super::histogram::{Filled, Histogram};
use super::median::MedianSearch;
use super::pairs::{self, Running};
use super::refine::{Refiner, Window};
use super::scan::{Cut, PLACES, Scan};
use super::scratch::{PLAIN_SCRATCH, Scratch};
use super::{Found, random_cut};
use crate::simd::{Buffer, LANES, Lanes, load};
use crate::train::view::TreeView;
use crate::train::{Random, Splitter};

/// The features of a batch share one scan, and each has this many of its places.
const SLOT_PLACES: usize = PLACES / MOST_SLOTS;

/// What is known of a feature while its cuts are listed.
#[derive(Clone, Copy, Default)]
struct Trial {
    span: Span,
    buckets: Buckets,
    cells: Filled,
    threshold: f64,
}

#[derive(Default)]
pub struct Lister {
    trials: [Trial; MOST_SLOTS],
    scratch: Buffer<i32>,
    running: Running,
    histogram: Histogram,
    pub refiner: Refiner,
    pub median: MedianSearch,
}

/// What listing needs to know of the node.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub view: &'a TreeView<'a>,
    pub amounts: Amounts<'a>,
    pub judge: Judge<'a>,
}

impl Lister {
    /// Tries every cut of a node of at most `ROWS` rows.
    #[inline(always)]
    pub fn by_pairs<S: Simd, const ROWS: usize, const PLAIN: bool>(
        &mut self,
        simd: S,
        node: Node,
        batch: &Batch,
    ) -> Found {
        let (Node { view, amounts, judge }, mut plain) = (node, PLAIN_SCRATCH);
        let Scratch { sums, missing, .. } = Scratch::new::<PLAIN>(&mut plain, &mut self.scratch, amounts.channels());
        let (mut scan, mut with_missing) = (Scan::new(simd, judge, missing, &[]), 0);
        for slot in batch.varying() {
            let ranks = batch.ranks(slot);
            let saw_missing = view.has_missing(batch.feature(slot)) && has_zero(simd, ranks);
            with_missing |= u32::from(saw_missing) << slot;
            scan.start_feature(slot * SLOT_PLACES, ranks, amounts, saw_missing);
            pairs::offer_cuts::<S, ROWS>(simd, ranks, amounts, sums, &mut self.running, &mut scan);
        }
        let cut = scan.finish();
        if !cut.exists() {
            return Found::NONE;
        }
        let (slot, row) = (cut.place() / SLOT_PLACES, cut.place() % SLOT_PLACES);
        let saw_missing = with_missing >> slot & 1 == 1;
        Found { cut, slot, last_left: batch.ranks(slot)[row / LANES][row % LANES], saw_missing, ..Found::NONE }
    }

    /// Tries the cuts between the buckets of a large node, or every cut if the splitter is exact.
    #[inline(always)]
    pub fn by_buckets<S: Simd, const PLAIN: bool>(&mut self, simd: S, node: Node, batch: &Batch) -> Found {
        let (Node { view, amounts, judge }, mut plain) = (node, PLAIN_SCRATCH);
        let count = (amounts.len / 2).next_power_of_two().clamp(32, 256);
        let (mut coarse, mut two_valued) = (0, 0);
        for slot in batch.varying() {
            let span = Span::of(simd, batch.ranks(slot), view.has_missing(batch.feature(slot)));
            let (trial, shift) = (&mut self.trials[slot], span.shift_for(count));
            (trial.span, trial.buckets) = (span, Buckets::fitted(span, shift));
            coarse |= u32::from(shift > 0) << slot;
            two_valued |= u32::from(span.width() <= 2) << slot;
        }
        let apart = if view.settings.splitter == Splitter::Exact { coarse } else { 0 };
        let counted = Slots(batch.varying().0 & !two_valued & !apart);
        for slot in counted {
            let trial = &mut self.trials[slot];
            trial.cells = self.histogram.fill(simd, batch.ranks(slot), trial.buckets, amounts);
        }

        let Scratch { sums, missing, .. } = Scratch::new::<PLAIN>(&mut plain, &mut self.scratch, amounts.channels());
        let mut scan = Scan::new(simd, judge, missing, &[]);
        for slot in Slots(two_valued) {
            let span = self.trials[slot].span;
            scan.start_feature(slot * SLOT_PLACES, batch.ranks(slot), amounts, span.has_missing);
            scan.offer_one(span.least, batch.ranks(slot), amounts, sums);
        }
        for slot in counted {
            let Trial { span, cells, .. } = self.trials[slot];
            scan.start_feature(slot * SLOT_PLACES, batch.ranks(slot), amounts, span.has_missing);
            self.histogram.offer_cuts(simd, cells, amounts, sums, &mut scan);
        }
        let cut = scan.finish();
        let mut best = self.found_at(cut, false);
        for slot in Slots(apart) {
            let span = self.trials[slot].span;
            let window = Window { ranks: batch.ranks(slot), saw_missing: span.has_missing, least: 0, most: span.most };
            let (cut, last_left) = self.refiner.search_all::<S, PLAIN>(simd, window, span, amounts, judge);
            if cut.beats(best.cut) || slot < best.slot && !best.cut.beats(cut) {
                best = Found { cut, slot, last_left, saw_missing: span.has_missing, ..Found::NONE };
            }
        }
        best
    }

    /// Tries one random cut of each feature.
    #[simd]
    pub fn at_random<S: Simd>(&mut self, simd: S, node: Node, batch: &Batch, random: &mut Random) -> Found {
        let (Node { amounts, judge, .. }, mut plain) = (node, PLAIN_SCRATCH);
        self.draw_cuts(simd, node.view, batch, random);
        let Scratch { sums, missing, .. } = Scratch::new::<false>(&mut plain, &mut self.scratch, amounts.channels());
        let mut scan = Scan::new(simd, judge, missing, &[]);
        for slot in batch.varying() {
            let span = self.trials[slot].span;
            scan.start_feature(slot * SLOT_PLACES, batch.ranks(slot), amounts, span.has_missing);
            scan.offer_one(span.least, batch.ranks(slot), amounts, sums);
        }
        let cut = scan.finish();
        self.found_at(cut, true)
    }

    /// The search of `mae`, which has no sums.
    #[simd]
    pub fn by_medians<S: Simd>(&mut self, simd: S, node: Node, batch: &Batch, random: &mut Random) -> Found {
        let (Node { view, amounts, judge }, mut best) = (node, Found::NONE);
        let is_random = view.settings.splitter == Splitter::Random;
        if is_random {
            self.draw_cuts(simd, view, batch, random);
        }
        for slot in batch.varying() {
            let (ranks, Trial { span, threshold, .. }) = (batch.ranks(slot), self.trials[slot]);
            let saw_missing = view.has_missing(batch.feature(slot)) && has_zero(simd, ranks);
            // Merging the ranks on each side of a random cut makes it the only one.
            let merge = |rank| {
                if !is_random || saw_missing && rank == 0 { rank } else { span.least + i32::from(rank > span.least) }
            };
            let ranks = ranks.as_flattened()[..amounts.len].iter().copied().map(merge);
            let (cut, last_left) = self.median.best_cut(ranks, saw_missing, judge, view.settings.min_leaf);
            let threshold = if is_random { threshold } else { f64::NAN };
            best.offer(Found { cut, slot, last_left, saw_missing, threshold, shift: 0 });
        }
        best
    }

    /// Leaves each feature with two buckets, as if it had only the ranks on either side of its threshold.
    #[inline(always)]
    fn draw_cuts<S: Simd>(&mut self, simd: S, view: &TreeView, batch: &Batch, random: &mut Random) {
        for slot in batch.varying() {
            let (feature, ranks, trial) = (batch.feature(slot), batch.ranks(slot), &mut self.trials[slot]);
            let span = Span::of(simd, ranks, view.has_missing(feature));
            let (threshold, last_left) = random_cut::draw(view.values(feature), ranks, span, random);
            (trial.span, trial.threshold) = (Span { least: last_left, most: last_left + 1, ..span }, threshold);
            trial.buckets = Buckets::fitted(trial.span, 0);
        }
    }

    #[inline(always)]
    fn found_at(&self, cut: Cut, is_random: bool) -> Found {
        let (slot, bucket) = (cut.place() / SLOT_PLACES, cut.place() % SLOT_PLACES);
        let Trial { span, buckets, threshold, .. } = self.trials[slot];
        let last_left = if span.has_missing && bucket == 0 { 0 } else { buckets.top(bucket) };
        let threshold = if is_random { threshold } else { f64::NAN };
        Found { cut, slot, last_left, saw_missing: span.has_missing, threshold, shift: buckets.shift }
    }
}

#[inline(always)]
fn has_zero<S: Simd>(simd: S, ranks: &[Lanes]) -> bool {
    let mut zeros = 0;
    for ranks in ranks {
        zeros |= load(simd, ranks).simd_eq(0).to_bitmask();
    }
    zeros != 0
}
