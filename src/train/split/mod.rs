//! Finds the best split of one node.
//!
//! - *rank*: a value's place among its feature's distinct values; rank 0 is "missing" in a feature that has gaps.
//! - *amount*: what a row adds to one of the *channels* that are summed on the left of a cut.
//! - *cut*: a rank; rows up to it go left. A *bucket* is a run of ranks with no cut tried inside.
//! - *split*: the cut that won, with its feature and the side for missing values.
//!
//! Features are drawn and gathered in batches, or searched in [`parallel`]. The [`finder`] has each offer its cuts, with
//! their left sums, to one [`scan`]. If the winner's cuts were coarse it is [refined](refine). Of equal cuts the first
//! offered wins, which is why padding and empty buckets may repeat a cut.
//!
//! Most nodes are tiny, and for them loops of unknown length would cost more than their contents. So the one search is
//! compiled for a few cases: `ROWS` is the most rows that the node has, or 0 for more than pairs can serve, and a
//! [`case`] says which settings it has.

mod bands;
mod batch;
mod buckets;
mod candidate;
mod case;
mod draw;
mod finder;
mod gain;
mod histogram;
mod measure;
mod median;
mod order;
mod pairs;
mod parallel;
mod random_cut;
mod refine;
mod row_stats;
mod scan;
mod scatter;
mod scratch;

use fearless_simd::Simd;

use super::monotone::NodeBounds;
use super::partition::Rule;
use super::ranks::Offsets;
use super::rows::RowBlocks;
use super::view::TreeView;
use super::{Random, Splitter};
use crate::simd::{Buffer, Lanes};
use batch::{Batch, MOST_SLOTS};
use candidate::SplitCandidate;
use case::{Case, General, Paired, Plain};
pub use draw::FeatureDraw;
use finder::{CutFinder, Node};
use gain::SplitScorer;
use measure::Totals;
pub use median::weighted_median;
use order::OrderCheck;
use parallel::FeatureParallelSearch;
use row_stats::RowStatsBuffers;

/// The split that won.
#[derive(Clone, Copy)]
pub struct BestSplit {
    pub feature: usize,
    pub rule: Rule,
    /// Whether any of the node's rows lack the feature.
    pub saw_missing: bool,
    pub right_is_heavier: bool,
    /// NaN unless it is known without the values on either side of the cut, as the random splitter's is.
    pub threshold: f64,
    /// The fall in weight × impurity, if the settings need it.
    pub gain: f64,
}

/// The search, and the memory that it reuses from node to node.
#[derive(Default)]
pub struct Search {
    pub features: FeatureDraw,
    /// Unused without monotone effects.
    pub bounds: NodeBounds,
    stats: RowStatsBuffers,
    offsets: Offsets,
    /// Two batches of ranks. One holds the leader's while the other is filled.
    ranks: Buffer<i32>,
    slot_features: [u32; MOST_SLOTS],
    finder: CutFinder,
    parallel: FeatureParallelSearch,
}

impl Search {
    /// The best split of `rows`, whose targets are not all equal, with its feature's ranks; none if every feature is
    /// constant, no cut is allowed, or the best gains too little.
    #[inline(always)]
    pub fn find<S: Simd, const ROWS: usize>(
        &mut self,
        simd: S,
        view: &TreeView,
        rows: RowBlocks,
        random: &mut Random,
    ) -> Option<(BestSplit, &[Lanes])> {
        let totals = Totals::measure(simd, view, rows, &mut self.stats);
        match (view.is_plain, self.stats.target.runs) {
            (true, 0) => self.run::<S, ROWS, Paired>(simd, view, rows, totals, random),
            (true, _) => self.run::<S, ROWS, Plain>(simd, view, rows, totals, random),
            (false, _) => self.run::<S, ROWS, General>(simd, view, rows, totals, random),
        }
    }

    #[inline(always)]
    fn run<S: Simd, const ROWS: usize, C: Case>(
        &mut self,
        simd: S,
        view: &TreeView,
        rows: RowBlocks,
        mut totals: Totals,
        random: &mut Random,
    ) -> Option<(BestSplit, &[Lanes])> {
        let Self { features: draw, slot_features, finder, .. } = self;
        let (settings, blocks, stats) = (view.settings, rows.blocks(), self.stats.view::<S, ROWS, C>(simd));
        let order = if C::PLAIN { None } else { OrderCheck::new(view, self.bounds.current(), totals) };
        let node = Node {
            view,
            stats,
            scorer: SplitScorer::new::<C>(totals, stats, settings, order.as_ref()),
            is_exact: settings.splitter == Splitter::Exact,
        };
        if !C::PLAIN && view.by_medians {
            totals.target_scale = totals.weight_scale / finder.median.start(rows, stats.target);
        }
        let reach = view.ranked().reach::<S, ROWS>(simd, rows, &mut self.offsets);
        let slots = if ROWS > 0 { MOST_SLOTS } else { view.batch_size(rows.len) };
        let (all_ranks, half) = (self.ranks.room(2 * slots * blocks), slots * blocks);

        // The leader's feature, and where its ranks start.
        let (mut leader, mut feature, mut start) = (SplitCandidate::NONE, 0, half);
        if ROWS == 0 && rows.len >= view.least_shared_rows {
            (leader, feature) = self.parallel.search(node, rows, draw, random);
            view.gather(simd, &[feature as u32], reach, &mut all_ranks[start..]);
        }
        while draw.wanted > 0 && draw.remaining() > 0 {
            let spare = if start < half { half } else { 0 };
            let mut batch = Batch::new(slot_features, &mut all_ranks[spare..][..half], blocks);
            batch.fill::<S, ROWS>(simd, view, reach, slots, draw, random);
            let found = if !C::PLAIN && view.by_medians {
                finder.by_medians(simd, node, &batch, random)
            } else if !C::PLAIN && settings.splitter == Splitter::Random {
                finder.at_random(simd, node, &batch, random)
            } else if ROWS > 0 {
                finder.by_pairs::<S, ROWS, C>(simd, node, &batch)
            } else {
                finder.by_buckets::<S, C>(simd, node, &batch)
            };
            if leader.offer(found) {
                (feature, start) = (batch.feature(found.slot), spare + found.slot * blocks);
            }
            batch.report_constants(draw);
        }
        // A limit on leaves may forbid every cut between buckets, and still allow one inside a bucket.
        if ROWS == 0 && !leader.cut.exists() && settings.splitter == Splitter::Fast && !view.by_medians {
            (leader, feature) = self.parallel.search_exactly(node, rows, draw.tried());
            view.gather(simd, &[feature as u32], reach, &mut all_ranks[start..]);
        }
        if !leader.cut.exists() {
            return None;
        }
        let ranks = &all_ranks[start..][..blocks];
        if ROWS == 0 {
            let node = Node { scorer: node.scorer.on_feature(feature), ..node };
            leader.refine::<S, C>(simd, &mut finder.refiner, node, ranks);
        }

        let SplitCandidate { cut, last_left, span, threshold, .. } = leader;
        let saw_missing = span.has_missing;
        let has_runs = stats.target.has_runs();
        let gain =
            if view.needs_gains { gain::true_gain(cut.gain(), totals, has_runs, settings.criterion) } else { 0.0 };
        let (rule, right_is_heavier) = (Rule { last_left, missing_right: cut.missing_right() }, cut.right_is_heavier());
        if let Some(order) = order {
            self.bounds.set_boundary(order.boundary(feature, rule, ranks, stats));
        }
        (gain >= view.least_gain)
            .then_some((BestSplit { feature, rule, saw_missing, right_is_heavier, threshold, gain }, ranks))
    }
}
