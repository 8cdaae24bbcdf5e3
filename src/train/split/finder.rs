//! Chooses how each feature of a batch lists its cuts, by the node's size and the feature's span, and finds the best.
//!
//! Each stage is a loop of its own over the features, so that the processor can overlap one feature's waits with the next.

use fearless_simd::{Simd, prelude::*};
use fearless_simd_macros::simd;

use super::batch::{Batch, MOST_SLOTS, Slots};
use super::buckets::{Buckets, Span};
use super::candidate::SplitCandidate;
use super::case::{Case, General};
use super::gain::SplitScorer;
use super::histogram::Histogram;
use super::median::MedianSearch;
use super::pairs::{self, Running};
use super::random_cut::{self, RandomCut};
use super::refine::{Refiner, Window};
use super::row_stats::RowStats;
use super::scan::{Cut, PLACES, Scan};
use super::scatter::{Layout, MOST_FEATURES};
use super::scratch::{PAIRED_SCRATCH, Scratch};
use crate::simd::{Buffer, LANES, Lanes, load};
use crate::train::view::TreeView;
use crate::train::{Random, Splitter};

/// The features of a batch share one scan, and each has this many of its places.
const SLOT_PLACES: usize = PLACES / MOST_SLOTS;

/// What is known of a feature while its cuts are listed.
#[derive(Clone, Copy, Default)]
struct FeatureBuckets {
    span: Span,
    buckets: Buckets,
    layout: Layout,
}

#[derive(Default)]
pub struct CutFinder {
    bucketed: [FeatureBuckets; MOST_SLOTS],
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
    pub stats: RowStats<'a>,
    pub scorer: SplitScorer<'a>,
    /// Whether buckets must not hide any cut.
    pub is_exact: bool,
}

impl CutFinder {
    /// Tries every cut of a node of at most `ROWS` rows.
    #[inline(always)]
    pub fn by_pairs<S: Simd, const ROWS: usize, C: Case>(
        &mut self,
        simd: S,
        node: Node,
        batch: &Batch,
    ) -> SplitCandidate {
        let (Node { view, stats, scorer, .. }, mut plain) = (node, PAIRED_SCRATCH);
        let Scratch { sums, missing, .. } = Scratch::new::<C>(&mut plain, &mut self.scratch, stats.channels());
        let (mut scan, mut with_missing) = (Scan::new(simd, scorer, missing, &[]), 0);
        for slot in batch.varying() {
            let ranks = batch.ranks(slot);
            let saw_missing = view.has_missing(batch.feature(slot)) && has_zero(simd, ranks);
            with_missing |= u32::from(saw_missing) << slot;
            scan.score_feature(batch.feature(slot));
            scan.start_feature(slot * SLOT_PLACES, ranks, stats, saw_missing);
            pairs::offer_cuts::<S, ROWS>(simd, ranks, stats, sums, &mut self.running, &mut scan);
        }
        let cut = scan.finish();
        if !cut.exists() {
            return SplitCandidate::NONE;
        }
        let (slot, row) = (cut.place() / SLOT_PLACES, cut.place() % SLOT_PLACES);
        let span = Span { has_missing: with_missing >> slot & 1 == 1, ..Span::default() };
        SplitCandidate {
            cut,
            slot,
            last_left: batch.ranks(slot)[row / LANES][row % LANES],
            span,
            ..SplitCandidate::NONE
        }
    }

    /// Tries the cuts between the buckets of a large node, or every cut if the splitter is exact.
    #[inline(always)]
    pub fn by_buckets<S: Simd, C: Case>(&mut self, simd: S, node: Node, batch: &Batch) -> SplitCandidate {
        let (Node { view, stats, scorer, .. }, mut plain) = (node, PAIRED_SCRATCH);
        // Reading the cells should not take much longer than filling them.
        let count = (4 * stats.len / stats.channels().max(8)).next_power_of_two().clamp(32, 256);
        let (mut coarse, mut two_valued) = (0, 0);
        for slot in batch.varying() {
            let span = Span::of(simd, batch.ranks(slot), view.has_missing(batch.feature(slot)));
            let (feature, shift) = (&mut self.bucketed[slot], span.shift_for(count));
            (feature.span, feature.buckets) = (span, Buckets::fitted(span, shift));
            coarse |= u32::from(shift > 0) << slot;
            two_valued |= u32::from(span.width() <= 2) << slot;
        }
        let apart = if node.is_exact { coarse } else { 0 };
        let counted = Slots(batch.varying().0 & !two_valued & !apart);
        self.fill(simd, stats, batch, counted);

        let Scratch { sums, missing, .. } = Scratch::new::<C>(&mut plain, &mut self.scratch, stats.channels());
        let mut scan = Scan::new(simd, scorer, missing, &[]);
        for slot in Slots(two_valued) {
            let span = self.bucketed[slot].span;
            scan.score_feature(batch.feature(slot));
            scan.start_feature(slot * SLOT_PLACES, batch.ranks(slot), stats, span.has_missing);
            scan.offer_one(span.least, batch.ranks(slot), stats, sums);
        }
        for slot in counted {
            let FeatureBuckets { span, layout, .. } = self.bucketed[slot];
            scan.score_feature(batch.feature(slot));
            scan.start_feature(slot * SLOT_PLACES, batch.ranks(slot), stats, span.has_missing);
            self.histogram.offer_cuts(simd, layout, stats, sums, &mut scan);
        }
        let cut = scan.finish();
        let FeatureBuckets { span, buckets, .. } = self.bucketed[cut.place() / SLOT_PLACES];
        let mut best = found_between_buckets(cut, span, buckets);
        for slot in Slots(apart) {
            let span = self.bucketed[slot].span;
            let window = Window { ranks: batch.ranks(slot), span, least: 0, most: span.most };
            let (cut, last_left) =
                self.refiner.search::<S, C>(simd, window, stats, scorer.on_feature(batch.feature(slot)));
            // In a tie the feature that was drawn first wins, whichever way it was searched.
            if cut.beats(best.cut) || slot < best.slot && !best.cut.beats(cut) {
                best = SplitCandidate { cut, slot, last_left, span, ..SplitCandidate::NONE };
            }
        }
        best
    }

    #[inline(always)]
    fn fill<S: Simd>(&mut self, simd: S, stats: RowStats, batch: &Batch, mut slots: Slots) {
        let mut group = [(&[][..], Layout::default()); MOST_FEATURES];
        while let left @ 1.. = slots.0.count_ones() as usize {
            // No feature is left to go alone.
            let count = if left == MOST_FEATURES + 1 { MOST_FEATURES - 1 } else { left.min(MOST_FEATURES) };
            for (worker, slot) in group[..count].iter_mut().zip(&mut slots) {
                let feature = &mut self.bucketed[slot];
                feature.layout = self.histogram.lay_out(feature.buckets, stats);
                *worker = (batch.ranks(slot), feature.layout);
            }
            self.histogram.fill(simd, &group[..count], stats);
        }
    }

    /// Tries one random cut of each feature.
    #[simd]
    pub fn at_random<S: Simd>(&mut self, simd: S, node: Node, batch: &Batch, random: &mut Random) -> SplitCandidate {
        let (Node { stats, scorer, .. }, mut plain) = (node, PAIRED_SCRATCH);
        random_cut::draw(simd, node.view, batch, random, &mut self.random_cuts);
        let Scratch { sums, missing, .. } = Scratch::new::<General>(&mut plain, &mut self.scratch, stats.channels());
        let mut scan = Scan::new(simd, scorer, missing, &[]);
        for slot in batch.varying() {
            let RandomCut { span, last_left, .. } = self.random_cuts[slot];
            scan.score_feature(batch.feature(slot));
            scan.start_feature(slot * SLOT_PLACES, batch.ranks(slot), stats, span.has_missing);
            scan.offer_one(last_left, batch.ranks(slot), stats, sums);
        }
        let cut = scan.finish();
        let RandomCut { threshold, last_left, span } = self.random_cuts[cut.place() / SLOT_PLACES];
        SplitCandidate {
            threshold,
            ..found_between_buckets(cut, span, Buckets::fitted(Span { least: last_left, ..span }, 0))
        }
    }

    /// The search of `mae`, which has no sums.
    #[simd]
    pub fn by_medians<S: Simd>(&mut self, simd: S, node: Node, batch: &Batch, random: &mut Random) -> SplitCandidate {
        let (Node { view, stats, scorer, .. }, mut best) = (node, SplitCandidate::NONE);
        let is_random = view.settings.splitter == Splitter::Random;
        if is_random {
            random_cut::draw(simd, view, batch, random, &mut self.random_cuts);
        }
        for slot in batch.varying() {
            let (ranks, random_cut) = (batch.ranks(slot), self.random_cuts[slot]);
            let span = Span::of(simd, ranks, view.has_missing(batch.feature(slot)));
            // Merging the ranks on each side of a random cut into the highest makes it the only one.
            let merge = |rank| match rank {
                _ if !is_random || rank < span.least => rank,
                _ if rank <= random_cut.last_left => random_cut.last_left,
                _ => span.most,
            };
            let ranks = ranks.as_flattened()[..stats.len].iter().copied().map(merge);
            let scorer = scorer.on_feature(batch.feature(slot));
            let (cut, last_left) = self.median.best_cut(ranks, span.has_missing, scorer, view.settings.min_leaf);
            let threshold = if is_random { random_cut.threshold } else { f64::NAN };
            best.offer(SplitCandidate { cut, slot, last_left, span, threshold, shift: 0 });
        }
        best
    }
}

#[inline(always)]
fn found_between_buckets(cut: Cut, span: Span, buckets: Buckets) -> SplitCandidate {
    let (slot, bucket) = (cut.place() / SLOT_PLACES, cut.place() % SLOT_PLACES);
    let last_left = buckets.top(bucket, span.has_missing);
    SplitCandidate { cut, slot, last_left, span, shift: buckets.shift, ..SplitCandidate::NONE }
}

#[inline(always)]
fn has_zero<S: Simd>(simd: S, ranks: &[Lanes]) -> bool {
    let mut zeros = 0;
    for ranks in ranks {
        zeros |= load(simd, ranks).simd_eq(0).to_bitmask();
    }
    zeros != 0
}
