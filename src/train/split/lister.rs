//! Chooses how each feature of a batch lists its cuts, by the node's size and the feature's span, and finds the best.
//!
//! Each stage is a loop of its own over the features, so that the processor can overlap one feature's waits with the next.

use fearless_simd::{Simd, prelude::*};
use fearless_simd_macros::simd;

use super::Found;
use super::amounts::Amounts;
use super::batch::{Batch, MOST_SLOTS, Slots};
use super::buckets::{Buckets, Span};
use super::gain::Judge;
use super::histogram::Histogram;
use super::median::MedianSearch;
use super::pairs::{self, Running};
use super::random_cut::{self, RandomCut};
use super::refine::{Refiner, Window};
use super::scan::{Cut, PLACES, Scan};
use super::scatter::{Layout, MOST_FEATURES};
use super::scratch::{PLAIN_SCRATCH, Scratch};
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
    layout: Layout,
}

#[derive(Default)]
pub struct Lister {
    trials: [Trial; MOST_SLOTS],
    random_cuts: [RandomCut; MOST_SLOTS],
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
        self.fill(simd, amounts, batch, counted);

        let Scratch { sums, missing, .. } = Scratch::new::<PLAIN>(&mut plain, &mut self.scratch, amounts.channels());
        let mut scan = Scan::new(simd, judge, missing, &[]);
        for slot in Slots(two_valued) {
            let span = self.trials[slot].span;
            scan.start_feature(slot * SLOT_PLACES, batch.ranks(slot), amounts, span.has_missing);
            scan.offer_one(span.least, batch.ranks(slot), amounts, sums);
        }
        for slot in counted {
            let Trial { span, layout, .. } = self.trials[slot];
            scan.start_feature(slot * SLOT_PLACES, batch.ranks(slot), amounts, span.has_missing);
            self.histogram.offer_cuts(simd, layout, amounts, sums, &mut scan);
        }
        let cut = scan.finish();
        let Trial { span, buckets, .. } = self.trials[cut.place() / SLOT_PLACES];
        let mut best = found_between_buckets(cut, span, buckets);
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

    #[inline(always)]
    fn fill<S: Simd>(&mut self, simd: S, amounts: Amounts, batch: &Batch, mut slots: Slots) {
        let mut group = [(&[][..], Layout::default()); MOST_FEATURES];
        while let left @ 1.. = slots.0.count_ones() as usize {
            // No feature is left to go alone.
            let count = if left == MOST_FEATURES + 1 { MOST_FEATURES - 1 } else { left.min(MOST_FEATURES) };
            for (member, slot) in group[..count].iter_mut().zip(&mut slots) {
                let trial = &mut self.trials[slot];
                trial.layout = self.histogram.lay_out(trial.buckets, amounts);
                *member = (batch.ranks(slot), trial.layout);
            }
            self.histogram.fill(simd, &group[..count], amounts);
        }
    }

    /// Tries one random cut of each feature.
    #[simd]
    pub fn at_random<S: Simd>(&mut self, simd: S, node: Node, batch: &Batch, random: &mut Random) -> Found {
        let (Node { amounts, judge, .. }, mut plain) = (node, PLAIN_SCRATCH);
        random_cut::draw(simd, node.view, batch, random, &mut self.random_cuts);
        let Scratch { sums, missing, .. } = Scratch::new::<false>(&mut plain, &mut self.scratch, amounts.channels());
        let mut scan = Scan::new(simd, judge, missing, &[]);
        for slot in batch.varying() {
            let span = self.random_cuts[slot].span;
            scan.start_feature(slot * SLOT_PLACES, batch.ranks(slot), amounts, span.has_missing);
            scan.offer_one(span.least, batch.ranks(slot), amounts, sums);
        }
        let cut = scan.finish();
        let RandomCut { threshold, span } = self.random_cuts[cut.place() / SLOT_PLACES];
        Found { threshold, ..found_between_buckets(cut, span, Buckets::fitted(span, 0)) }
    }

    /// The search of `mae`, which has no sums.
    #[simd]
    pub fn by_medians<S: Simd>(&mut self, simd: S, node: Node, batch: &Batch, random: &mut Random) -> Found {
        let (Node { view, amounts, judge }, mut best) = (node, Found::NONE);
        let is_random = view.settings.splitter == Splitter::Random;
        if is_random {
            random_cut::draw(simd, view, batch, random, &mut self.random_cuts);
        }
        for slot in batch.varying() {
            let (ranks, RandomCut { span, threshold }) = (batch.ranks(slot), self.random_cuts[slot]);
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
}

#[inline(always)]
fn found_between_buckets(cut: Cut, span: Span, buckets: Buckets) -> Found {
    let (slot, bucket) = (cut.place() / SLOT_PLACES, cut.place() % SLOT_PLACES);
    let last_left = if span.has_missing && bucket == 0 { 0 } else { buckets.top(bucket) };
    Found { cut, slot, last_left, saw_missing: span.has_missing, shift: buckets.shift, ..Found::NONE }
}

#[inline(always)]
fn has_zero<S: Simd>(simd: S, ranks: &[Lanes]) -> bool {
    let mut zeros = 0;
    for ranks in ranks {
        zeros |= load(simd, ranks).simd_eq(0).to_bitmask();
    }
    zeros != 0
}
