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
mod batch;
mod buckets;
mod cuts;
mod draw;
mod histogram;
mod lister;
mod median;
mod pairs;
mod refine;
mod scan;

use fearless_simd::Simd;
use fearless_simd_macros::simd;

use super::ranks::Reach;
use super::rows::{Rows, Rule};
use super::view::TreeView;
use super::{Criterion, Random, Settings, Splitter};
use crate::simd::{LANES, blocks_for};
use amounts::{Amounts, Totals};
use batch::{Batch, Context};
pub use draw::FeatureDraw;
use lister::Lister;
use median::MedianSearch;
pub use median::weighted_median;
use refine::Refiner;
use scan::{Found, Score};

/// The split that won.
#[derive(Clone, Copy)]
pub struct Choice {
    pub feature: usize,
    pub rule: Rule,
    /// Whether any of the node's rows lack the feature.
    pub saw_missing: bool,
    /// The weight of the left side, and of the right.
    pub weights: [f64; 2],
    /// The random splitter's threshold. Otherwise NaN, and the threshold follows from the partition.
    pub threshold: f64,
}

/// What scoring a cut needs to know.
#[derive(Clone, Copy)]
struct Node<'a> {
    amounts: &'a Amounts,
    totals: &'a Totals,
    settings: &'a Settings,
}

/// The best cut so far, by its place in one of the two batches.
#[derive(Default)]
struct Leader {
    found: Found,
    missing_right: bool,
    batch: usize,
    trial: usize,
    cut: usize,
}

impl Leader {
    #[inline(always)]
    fn offer(&mut self, challenger: Self) {
        if challenger.found.score > self.found.score {
            *self = challenger;
        }
    }

    #[inline(always)]
    fn exists(&self) -> bool {
        self.found.score.gain >= 0.0
    }
}

/// The search, and the memory that it reuses from node to node.
#[derive(Default)]
pub struct Search {
    pub features: FeatureDraw,
    amounts: Amounts,
    totals: Totals,
    /// One holds the leader while the other is filled.
    batches: [Batch; 2],
    leader: Leader,
    lister: Lister,
    refiner: Refiner,
    median: MedianSearch,
}

impl Search {
    /// The best split of `rows`, whose targets are not all equal; none if every feature is constant, no cut is allowed, or
    /// the best gains too little.
    #[inline(always)]
    pub fn find<S: Simd>(&mut self, simd: S, view: &TreeView, rows: &Rows, random: &mut Random) -> Option<Choice> {
        match blocks_for(rows.len) {
            1 => self.run::<S, 1>(simd, view, rows, random),
            2 => self.run::<S, 2>(simd, view, rows, random),

            pairs::MOST_BLOCKS => self.run::<S, { pairs::MOST_BLOCKS }>(simd, view, rows, random),
            _ => self.run::<S, 0>(simd, view, rows, random),
        }
        if !self.leader.exists() || view.least_gain > 0.0 && self.gain(view.settings) < view.least_gain {
            return None;
        }
        let Leader { found: Found { last_left, left_weight, .. }, missing_right, batch, trial, .. } = self.leader;
        let (trial, unit) = (&self.batches[batch].trials[trial], 1.0 / self.totals.weight_scale);
        Some(Choice {
            feature: trial.feature,
            rule: Rule { last_left, missing_right },
            saw_missing: trial.saw_missing,
            weights: [f64::from(left_weight) * unit, f64::from(self.totals.weight - left_weight) * unit],
            threshold: trial.threshold,
        })
    }

    /// The fall in weight × impurity from the last split found.
    pub fn gain(&self, settings: &Settings) -> f64 {
        scan::true_gain(self.leader.found.score, Node { amounts: &self.amounts, totals: &self.totals, settings })
    }

    /// The ranks of the last split's feature, for the node's rows.
    #[inline(always)]
    pub fn ranks(&self) -> &[[i32; LANES]] {
        let batch = &self.batches[self.leader.batch];
        batch.ranks_of(&batch.trials[self.leader.trial], self.amounts.target.len)
    }

    /// `BLOCKS` is how many blocks the rows fill, or 0 for more than pairs can serve. Most nodes are tiny, and for them
    /// loops of unknown length would cost more than their contents.
    #[simd]
    fn run<S: Simd, const BLOCKS: usize>(&mut self, simd: S, view: &TreeView, rows: &Rows, random: &mut Random) {
        let (settings, rows) = (view.settings, rows.blocks::<BLOCKS>());
        self.amounts.measure(simd, rows, settings, view.whole_weights, &mut self.totals);
        self.totals.require_weight(view.least_weight);
        if settings.criterion == Criterion::Mae {
            self.median.start(rows, &self.amounts.target, &mut self.totals);
        }
        self.leader.found.score = Score::NONE;
        let (stride, reach, batch_size) =
            (rows.ids.len() * LANES, Reach::new(simd, rows.ids, rows.len), view.batch_size(rows.len));
        let mut wanted = view.features_per_split;
        while wanted > 0 {
            let spare = usize::from(self.leader.exists() && self.leader.batch == 0);
            let batch = &mut self.batches[spare];
            batch.trials.clear();
            batch.cuts.clear(self.amounts.channels());
            batch.ranks.reserve(batch_size * stride);
            let mut gathered = 0;
            // Constant features do not count, so a batch is topped up until it is full or none are left.
            while wanted > 0 && gathered < batch_size {
                let places = self.features.draw(wanted.min(batch_size - gathered), random);
                if places.is_empty() {
                    wanted = 0;
                    break;
                }
                view.gather(
                    simd,
                    &self.features.features()[places.clone()],
                    reach,
                    &mut batch.ranks[gathered * stride..],
                    stride,
                );
                let mut context = Context { view, amounts: &self.amounts, lister: &mut self.lister, random };
                for place in places {
                    let feature = self.features.features()[place] as usize;
                    if batch.try_feature::<S, BLOCKS>(simd, feature, gathered * stride, &mut context) {
                        wanted -= 1;
                    } else {
                        self.features.mark_constant(place);
                    }
                    gathered += 1;
                }
            }
            if BLOCKS == 0 {
                self.lister.histogram.finish(simd, &mut batch.cuts);
            }
            match settings.criterion {
                _ if batch.trials.is_empty() => {}
                Criterion::Mae => self.score_by_medians(spare, settings),
                _ => self.score_cuts(simd, spare, settings),
            }
            if BLOCKS == 0 && settings.splitter == Splitter::Exact {
                self.refine_every_bucket(simd, spare, settings);
            }
        }
        if BLOCKS == 0 && settings.splitter == Splitter::Fast {
            self.refine_leader(simd, settings);
        }
    }

    #[inline(always)]
    fn score_cuts<S: Simd>(&mut self, simd: S, index: usize, settings: &Settings) {
        let batch = &self.batches[index];
        let (found, cut) =
            scan::best_cut(simd, &batch.cuts, Node { amounts: &self.amounts, totals: &self.totals, settings });
        let trial = batch.trial_of(cut);
        self.leader.offer(Leader { found, missing_right: batch.trials[trial].missing_right, batch: index, trial, cut });
    }

    fn score_by_medians(&mut self, index: usize, settings: &Settings) {
        let batch = &self.batches[index];
        for (number, trial) in batch.trials.iter().enumerate() {
            let ranks = &batch.ranks[trial.ranks..][..self.amounts.target.len];
            let (found, missing_right) =
                self.median.best_cut(ranks, trial.saw_missing, &self.totals, settings.min_leaf);
            self.leader.offer(Leader { found, missing_right, batch: index, trial: number, cut: 0 });
        }
    }

    /// Completes an exact search whose sums were too many to list at once.
    #[inline(always)]
    fn refine_every_bucket<S: Simd>(&mut self, simd: S, index: usize, settings: &Settings) {
        let (batch, node) = (&self.batches[index], Node { amounts: &self.amounts, totals: &self.totals, settings });
        for (number, trial) in batch.trials.iter().enumerate().filter(|(_, trial)| trial.coarse) {
            for bucket in trial.first_cut + usize::from(trial.saw_missing)..trial.end_cut {
                let found = self.refiner.search(simd, node, batch, trial, bucket..bucket + 1, &mut self.lister);

                self.leader.offer(Leader {
                    found,
                    missing_right: trial.missing_right,
                    batch: index,
                    trial: number,
                    cut: bucket,
                });
            }
        }
    }

    /// Tries every cut in the two buckets on either side of the leader's.
    #[inline(always)]
    fn refine_leader<S: Simd>(&mut self, simd: S, settings: &Settings) {
        let (leader, node) = (&mut self.leader, Node { amounts: &self.amounts, totals: &self.totals, settings });
        let batch = &self.batches[leader.batch];
        if let Some(trial) = batch.trials.get(leader.trial).filter(|trial| trial.coarse && leader.exists()) {
            let buckets = leader.cut..trial.end_cut.min(leader.cut + 2);
            leader.found = self.refiner.search(simd, node, batch, trial, buckets, &mut self.lister);
        }
    }
}
