//! Searches a large node's features one by one, on any thread.
//!
//! That is for when there are too few trees and branches to go round. It draws the same features as a lone search and
//! settles ties the same way, so it finds the same cut.

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::FeatureDraw;
use super::batch::{Batch, MOST_SLOTS};
use super::candidate::SplitCandidate;
use super::case::General;
use super::finder::{CutFinder, Node};
use crate::simd::{self, Buffer};
use crate::train::Random;
use crate::train::ranks::Offsets;
use crate::train::rows::RowBlocks;
use crate::train::scratch_pool::ScratchPool;

#[derive(Default)]
pub struct FeatureParallelSearch(ScratchPool<Worker>);

#[derive(Default)]
struct Worker {
    ranks: Buffer<i32>,
    finder: CutFinder,
}

impl FeatureParallelSearch {
    /// Draws features, and returns the best cut between buckets with its feature.
    pub fn search(
        &self,
        node: Node,
        rows: RowBlocks,
        draw: &mut FeatureDraw,
        random: &mut Random,
    ) -> (SplitCandidate, usize) {
        let mut leader = (SplitCandidate::NONE, 0);
        while let count @ 1.. = draw.wanted.min(draw.remaining()) {
            let varying = self.offer_each(node, rows, draw.draw(count, random), &mut leader);
            for (index, varies) in varying.into_iter().enumerate() {
                if varies { draw.wanted -= 1 } else { draw.mark_constant(count - index) }
            }
        }
        leader
    }

    /// The best of all the cuts of `features`, with its feature.
    pub fn search_exactly(&self, node: Node, rows: RowBlocks, features: &[u32]) -> (SplitCandidate, usize) {
        let mut leader = (SplitCandidate::NONE, 0);
        self.offer_each(Node { is_exact: true, ..node }, rows, features, &mut leader);
        leader
    }

    /// Returns whether each feature varies.
    fn offer_each(
        &self,
        node: Node,
        rows: RowBlocks,
        features: &[u32],
        leader: &mut (SplitCandidate, usize),
    ) -> Vec<bool> {
        let try_feature = |&feature: &u32| {
            self.0.with(|worker| dispatch!(simd::level(), simd => worker.search(simd, node, rows, feature)))
        };
        let results: Vec<_> = features.par_iter().with_max_len(1).map(try_feature).collect();
        for (&found, &feature) in results.iter().zip(features) {
            if found.is_some_and(|found| leader.0.offer(found)) {
                leader.1 = feature as usize;
            }
        }
        results.iter().map(Option::is_some).collect()
    }
}

impl Worker {
    /// Nothing if the feature is constant.
    #[simd]
    fn search<S: Simd>(&mut self, simd: S, node: Node, rows: RowBlocks, feature: u32) -> Option<SplitCandidate> {
        let (mut features, mut unused) = ([0; MOST_SLOTS], Offsets::default());
        let rows = node.view.ranked().reach::<S, 0>(simd, rows, &mut unused);
        let mut batch = Batch::new(&mut features, self.ranks.room(rows.blocks()), rows.blocks());
        if batch.add::<S, 0>(simd, node.view, rows, &[feature]) == 0 {
            return None;
        }
        Some(self.finder.by_buckets::<S, General>(simd, node, &batch))
    }
}
