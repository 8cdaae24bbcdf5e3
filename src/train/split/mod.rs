//! Finds the best split of one node.
//!
//! - *rank*: a value's place among its feature's distinct values; rank 0 is "missing" in a feature that has gaps.
//! - *amount*: what a row adds to one of the *channels* that are summed on the left of a cut.
//! - *cut*: a rank; rows up to it go left. A *bucket* is a run of ranks with no cut tried inside.
//! - *split*: the cut that won, with its feature and the side for missing values.
//!
//! Features are drawn and gathered in batches. Each lists its cuts with their left sums, by [`pairs`] or by
//! [`histogram`], and one [`scan`] scores the whole batch. If the winner's cuts were coarse it is [refined](refine).

mod amounts;
mod buckets;
mod cuts;
mod draw;
mod histogram;
mod lister;
mod median;
mod pairs;
mod refine;
mod scan;

use fearless_simd::{Simd, i32x16, prelude::*};
use fearless_simd_macros::simd;

use super::rows::{Rows, Rule};
use super::view::TreeView;
use super::{Criterion, Random, Settings, Splitter};
use crate::simd::{Buffer, LANES};
use amounts::{Amounts, Totals};
use buckets::Span;
use cuts::Cuts;
use draw::FeatureDraw;
use lister::Lister;
use median::MedianSearch;
pub use median::weighted_median;
use refine::Refiner;
use scan::Score;

/// How many ranks a batch may hold, so that it stays in the first-level cache.
const BATCH_RANKS: usize = 1024;

/// The split that won.
#[derive(Clone, Copy)]
pub struct Choice {
    pub feature: usize,
    pub rule: Rule,
    /// Whether any of the node's rows lack the feature.
    pub saw_missing: bool,
    /// The random splitter's threshold. Other thresholds follow from the partition.
    pub threshold: Option<f64>,
}

/// What scoring a cut needs to know.
#[derive(Clone, Copy)]
struct Node<'a> {
    amounts: &'a Amounts,
    totals: &'a Totals,
    settings: &'a Settings,
}

/// One feature's cuts, with the missing rows on one side.
#[derive(Clone, Copy)]
struct Trial {
    choice: Choice,
    /// Where its ranks start in the batch.
    ranks: usize,
    first_block: usize,
    blocks: usize,
    coarse: bool,
}

#[derive(Default)]
struct Batch {
    ranks: Buffer<i32>,
    cuts: Cuts,
    trials: Vec<Trial>,
}

/// The best cut so far.
#[derive(Clone, Copy)]
struct Leader {
    score: Score,
    trial: Trial,
    cut: usize,
}

/// The search, and the memory that it reuses from node to node.
#[derive(Default)]
pub struct Search {
    pub features: FeatureDraw,
    amounts: Amounts,
    totals: Totals,
    batch: Batch,
    /// The batch that holds the leader.
    leading: Batch,
    leader: Option<Leader>,
    lister: Lister,
    refiner: Refiner,
    median: MedianSearch,
}

impl Search {
    /// The best split of `rows`, whose targets are not all equal; none if every feature is constant or no cut is allowed.
    #[simd]
    pub fn find<S: Simd>(&mut self, simd: S, view: &TreeView, rows: &Rows, random: &mut Random) -> Option<Choice> {
        let settings = view.settings;
        self.amounts.measure(simd, rows, settings, view.whole_weights, &mut self.totals);
        if settings.criterion == Criterion::Mae {
            self.median.start(rows, &self.amounts.target, &mut self.totals);
        }
        self.leader = None;
        let ids = rows.ids.blocks(rows.len);
        let stride = ids.len() * LANES;
        let batch_size = (BATCH_RANKS >> stride.next_power_of_two().ilog2()).max(1);
        let mut wanted = view.features_per_split;
        while wanted > 0 {
            self.batch.trials.clear();
            self.batch.cuts.clear(self.amounts.channels());
            let mut gathered = 0;
            // Constant features do not count, so a batch is topped up until it is full or none are left.
            while wanted > 0 && gathered < batch_size {
                let places = self.features.draw(wanted.min(batch_size - gathered), random);
                if places.is_empty() {
                    wanted = 0;
                }
                let out = self.batch.ranks.blocks_mut((gathered + places.len()) * stride);
                for (slot, place) in (gathered..).zip(places.clone()) {
                    view.gather(simd, self.features.feature(place), ids, &mut out[slot * ids.len()..][..ids.len()]);
                }
                for place in places {
                    if self.try_feature(simd, view, self.features.feature(place), gathered * stride, random) {
                        wanted -= 1;
                    } else {
                        self.features.mark_constant(place);
                    }
                    gathered += 1;
                }
            }
            self.score_batch(simd, settings);
        }
        if settings.splitter == Splitter::Fast {
            self.refine_leader(simd, settings);
        }
        self.leader.map(|leader| leader.trial.choice)
    }

    /// The fall in weight × impurity from the last split found.
    pub fn gain(&self, settings: &Settings) -> f64 {
        let node = Node { amounts: &self.amounts, totals: &self.totals, settings };
        self.leader.map_or(0.0, |leader| scan::true_gain(leader.score, node))
    }

    /// The ranks of the last split's feature, for the node's rows.
    #[inline(always)]
    pub fn ranks(&self) -> &[[i32; LANES]] {
        let start = self.leader.map_or(0, |leader| leader.trial.ranks);
        ranks_at(&self.leading.ranks, start, &self.amounts)
    }

    /// Adds the trials of the feature whose ranks start at `start`. Returns false if it is constant in the node.
    #[inline(always)]
    fn try_feature<S: Simd>(
        &mut self,
        simd: S,
        view: &TreeView,
        feature: usize,
        start: usize,
        random: &mut Random,
    ) -> bool {
        let Batch { ranks, cuts, trials } = &mut self.batch;
        let ranks = &mut ranks[start..start + self.amounts.target.len.next_multiple_of(LANES)].as_chunks_mut().0;
        let (settings, zero_is_missing) = (view.settings, view.has_missing(feature));
        let (varies, has_zero) = glance(simd, ranks);
        if !varies {
            return false;
        }
        let saw_missing = zero_is_missing && has_zero;
        let rule = Rule { last_left: 0, missing_right: false };
        let mut choice = Choice { feature, rule, saw_missing, threshold: None };
        if settings.splitter == Splitter::Random {
            choice.threshold = Some(cut_at_random(simd, view, feature, ranks, random));
        }

        let first_block = cuts.blocks();
        let mut coarse = false;
        if settings.criterion == Criterion::Mae {
            trials.push(Trial { choice, ranks: start, first_block, blocks: 0, coarse });
            return true;
        } else if self.amounts.are_few() {
            pairs::list_cuts(simd, ranks, &self.amounts, cuts);
        } else {
            let span = Span::of(simd, ranks, saw_missing);
            let exact = settings.splitter != Splitter::Fast;
            coarse = self.lister.list_bucket_cuts(simd, ranks, span, &self.amounts, exact, cuts);
        }
        let blocks = cuts.blocks() - first_block;
        trials.push(Trial { choice, ranks: start, first_block, blocks, coarse });
        if saw_missing {
            choice.rule.missing_right = true;
            trials.push(Trial { choice, ranks: start, first_block: cuts.blocks(), blocks, coarse });
            cuts.repeat_with_missing_right(simd, first_block..first_block + blocks);
        }
        true
    }

    #[inline(always)]
    fn score_batch<S: Simd>(&mut self, simd: S, settings: &Settings) {
        let node = Node { amounts: &self.amounts, totals: &self.totals, settings };
        let Batch { ranks, cuts, trials } = &self.batch;
        let mut to_beat = self.leader.map_or(Score::NONE, |leader| leader.score);
        let mut leader = None;
        let mut offer = |score: Score, mut trial: Trial, cut: usize, rule: Rule| {
            if score > to_beat {
                trial.choice.rule = rule;
                (to_beat, leader) = (score, Some(Leader { score, trial, cut }));
            }
        };
        if settings.criterion == Criterion::Mae {
            for &trial in trials {
                let ranks = &ranks[trial.ranks..][..node.amounts.target.len];
                let (score, rule) =
                    self.median.best_cut(ranks, trial.choice.saw_missing, node.totals, settings.min_leaf);
                offer(score, trial, 0, rule);
            }
        } else if !trials.is_empty() {
            let (score, cut) = scan::best_cut(simd, cuts, node);
            let trial = trials[trials.partition_point(|trial| trial.first_block * LANES <= cut) - 1];
            offer(score, trial, cut, Rule { last_left: cuts.rank(cut), ..trial.choice.rule });
            if settings.splitter == Splitter::Exact {
                for &trial in trials.iter().filter(|trial| trial.coarse) {
                    let first = trial.first_block * LANES;
                    for bucket in first + usize::from(trial.choice.saw_missing)..first + trial.blocks * LANES {
                        self.refiner.queue(cuts, first, bucket..bucket + 1);
                    }
                    let ranks = ranks_at(ranks, trial.ranks, node.amounts);
                    let (score, last_left) = self.refiner.search(simd, node, ranks, &mut self.lister);
                    offer(score, trial, cut, Rule { last_left, ..trial.choice.rule });
                }
            }
        }
        if leader.is_some() {
            self.leader = leader;
            std::mem::swap(&mut self.batch, &mut self.leading);
        }
    }

    /// Tries every cut in the two buckets on either side of the leader's.
    #[inline(always)]
    fn refine_leader<S: Simd>(&mut self, simd: S, settings: &Settings) {
        let Some(Leader { score, trial, cut }) = self.leader.as_mut().filter(|leader| leader.trial.coarse) else {
            return;
        };
        let first = trial.first_block * LANES;
        self.refiner.queue(&self.leading.cuts, first, *cut..(*cut + 2).min(first + trial.blocks * LANES));
        let node = Node { amounts: &self.amounts, totals: &self.totals, settings };
        let ranks = ranks_at(&self.leading.ranks, trial.ranks, node.amounts);
        (*score, trial.choice.rule.last_left) = self.refiner.search(simd, node, ranks, &mut self.lister);
    }
}

#[inline(always)]
fn ranks_at<'a>(batch: &'a [i32], start: usize, amounts: &Amounts) -> &'a [[i32; LANES]] {
    batch[start..start + amounts.target.len.next_multiple_of(LANES)].as_chunks().0
}

/// Whether the ranks differ, and whether any is 0.
#[inline(always)]
fn glance<S: Simd>(simd: S, ranks: &[[i32; LANES]]) -> (bool, bool) {
    let first = ranks[0][0];
    let (mut differences, mut least) = (i32x16::splat(simd, 0), i32x16::splat(simd, first));
    for ranks in ranks {
        let ranks = i32x16::load_array_ref(simd, ranks);
        (differences, least) = (differences | (ranks ^ first), least.min(ranks));
    }
    (differences.simd_ne(0).any_true(), least.simd_eq(0).any_true())
}

/// Draws a threshold between the node's extremes, and merges the ranks on each side of it, so that it is the only cut.
#[simd]
fn cut_at_random<S: Simd>(
    simd: S,
    view: &TreeView,
    feature: usize,
    ranks: &mut [[i32; LANES]],
    random: &mut Random,
) -> f64 {
    let span = Span::of(simd, ranks, view.has_missing(feature));
    let values = &view.values(feature)[span.least as usize..=span.most as usize];
    let (least, most, share) = (values[0], values[values.len() - 1], random.unit());
    let threshold = (least * (1.0 - share) + most * share).min(most.next_down()).max(least);
    let last_left = span.least + values.partition_point(|&value| value <= threshold) as i32 - 1;
    for rank in ranks.as_flattened_mut() {
        *rank = if *rank < span.least { 0 } else { last_left + i32::from(*rank > last_left) };
    }
    threshold
}
