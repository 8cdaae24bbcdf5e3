//! A few features' ranks for one node, and the cuts that they offer.

use fearless_simd::{Simd, i32x16, prelude::*};
use fearless_simd_macros::simd;

use super::amounts::Amounts;
use super::buckets::Span;
use super::cuts::Cuts;
use super::lister::Lister;
use super::pairs;
use crate::simd::{Buffer, LANES, blocks_for};
use crate::train::view::TreeView;
use crate::train::{Criterion, Random, Splitter};

/// One feature's cuts, with the missing rows on one side.
#[derive(Clone, Copy)]
pub struct Trial {
    pub feature: usize,
    /// Where its ranks start in the batch.
    pub ranks: usize,
    /// Its cuts in the batch.
    pub first_cut: usize,
    pub end_cut: usize,
    /// The random splitter's threshold.
    pub threshold: f64,
    pub saw_missing: bool,
    pub missing_right: bool,
    /// Whether its buckets hide other cuts.
    pub coarse: bool,
}

#[derive(Default)]
pub struct Batch {
    pub ranks: Buffer<i32>,
    pub cuts: Cuts,
    pub trials: Vec<Trial>,
}

/// What listing cuts needs besides the ranks.
pub struct Context<'a> {
    pub view: &'a TreeView<'a>,
    pub amounts: &'a Amounts,
    pub lister: &'a mut Lister,
    pub random: &'a mut Random,
}

impl Batch {
    /// The ranks of a trial's feature, for a node of this many rows.
    #[inline(always)]
    pub fn ranks_of(&self, trial: &Trial, rows: usize) -> &[[i32; LANES]] {
        self.ranks[trial.ranks..][..blocks_for(rows) * LANES].as_chunks().0
    }

    /// The index of the trial that offered `cut`.
    #[inline(always)]
    pub fn trial_of(&self, cut: usize) -> usize {
        self.trials.iter().map(|trial| usize::from(trial.end_cut <= cut)).sum()
    }

    /// Adds the trials of the feature whose ranks were gathered at `start`. Returns false if it is constant in the node.
    #[inline(always)]
    pub fn try_feature<S: Simd, const BLOCKS: usize>(
        &mut self,
        simd: S,
        feature: usize,
        start: usize,
        context: &mut Context,
    ) -> bool {
        let Context { view, amounts, .. } = *context;
        let blocks = if BLOCKS > 0 { BLOCKS } else { blocks_for(amounts.target.len) };
        let ranks = self.ranks[start..][..blocks * LANES].as_chunks_mut().0;

        // Pairs need no span, and its two reductions would be a good part of their cost.
        let (mut span, saw_missing) = if BLOCKS > 0 {
            let Some(has_zero) = glance(simd, ranks) else { return false };
            (None, has_zero & view.has_missing(feature))
        } else {
            let span = Span::of(simd, ranks, view.has_missing(feature));
            if span.least == span.most && !span.has_missing {
                return false;
            }
            (Some(span), span.has_missing)
        };

        let mut threshold = f64::NAN;
        if view.settings.splitter == Splitter::Random {
            let merged;
            (threshold, merged) = cut_at_random(simd, view, feature, ranks, context.random);
            span = span.map(|_| merged);
        }

        let (first_cut, mut coarse) = (self.cuts.len(), false);
        let has_cuts = view.settings.criterion != Criterion::Mae;
        match span {
            _ if !has_cuts => {}
            None => pairs::list_cuts::<S, BLOCKS>(simd, ranks, amounts, &mut self.cuts),
            Some(span) => {
                let exact = view.settings.splitter != Splitter::Fast;
                coarse = context.lister.list_bucket_cuts(simd, ranks, span, amounts, exact, &mut self.cuts);
            }
        }
        let end_cut = self.cuts.len();
        let trial =
            Trial { feature, ranks: start, first_cut, end_cut, threshold, saw_missing, missing_right: false, coarse };
        self.trials.push(trial);
        if saw_missing && has_cuts {
            if BLOCKS == 0 {
                context.lister.histogram.finish(simd, &mut self.cuts);
            }
            self.cuts.repeat_with_missing_right(simd, first_cut / LANES..end_cut / LANES);
            self.trials.push(Trial { first_cut: end_cut, end_cut: self.cuts.len(), missing_right: true, ..trial });
        }
        true
    }
}

/// Whether any rank is 0; none if they are all the same.
#[inline(always)]
fn glance<S: Simd>(simd: S, ranks: &[[i32; LANES]]) -> Option<bool> {
    let (first, mut differences, mut zeros) = (ranks[0][0], 0, 0);
    for ranks in ranks {
        let ranks = i32x16::load_array_ref(simd, ranks);
        differences |= ranks.simd_ne(first).to_bitmask();
        zeros |= ranks.simd_eq(0).to_bitmask();
    }
    (differences != 0).then_some(zeros != 0)
}

/// Draws a threshold between the node's extremes, and merges the ranks on each side of it, so that it is the only cut.
/// Returns it with the span of the merged ranks.
#[simd]
fn cut_at_random<S: Simd>(
    simd: S,
    view: &TreeView,
    feature: usize,
    ranks: &mut [[i32; LANES]],
    random: &mut Random,
) -> (f64, Span) {
    /// A binary search waits for one cache miss after another. Looking up this many rows at once is faster.
    const LOOK_UP_BLOCKS: usize = 4;
    let span = Span::of(simd, ranks, view.has_missing(feature));
    let all_values = view.values(feature);
    let values = &all_values[span.least as usize..=span.most as usize];
    let (least, most, share) = (values[0], values[values.len() - 1], random.unit());
    let threshold = (least * (1.0 - share) + most * share).min(most.next_down()).max(least);
    let last_left = if ranks.len() <= LOOK_UP_BLOCKS {
        let if_left = |&rank: &i32| if all_values[rank as usize] <= threshold { rank } else { span.least };
        ranks.as_flattened().iter().map(if_left).fold(span.least, i32::max)
    } else {
        span.least + values.partition_point(|&value| value <= threshold) as i32 - 1
    };
    for rank in ranks.as_flattened_mut() {
        *rank = if *rank < span.least { 0 } else { last_left + i32::from(*rank > last_left) };
    }
    (threshold, Span { least: last_left, most: span.most.min(last_left + 1), ..span })
}
