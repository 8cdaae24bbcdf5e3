//! Shares the features of one huge node among threads, for when there are too few trees and branches to go round.
//!
//! It draws the same features as a lone search and settles ties the same way, so it finds the same cut.

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::batch::{Batch, MOST_SLOTS};
use super::lister::{Lister, Node};
use super::{FeatureDraw, Found};
use crate::simd::{self, Buffer};
use crate::train::Random;
use crate::train::ranks::{Offsets, Reach};
use crate::train::rows::RowBlocks;
use crate::train::spares::Spares;

#[derive(Default)]
pub struct Team(Spares<Member>);

#[derive(Default)]
struct Member {
    ranks: Buffer<i32>,
    lister: Lister,
}

impl Team {
    /// The best cut between buckets, and its feature.
    #[simd]
    pub fn search<S: Simd>(
        &self,
        simd: S,
        node: Node,
        rows: RowBlocks,
        draw: &mut FeatureDraw,
        random: &mut Random,
    ) -> (Found, usize) {
        let mut unused = Offsets::default();
        let rows = node.view.reach::<S, 0>(simd, rows, &mut unused);
        let (mut leader, mut leading_feature) = (Found::NONE, 0);
        let try_feature = |&feature: &u32| {
            (feature, self.0.with(|member| dispatch!(simd::level(), simd => member.search(simd, node, rows, feature))))
        };
        while let count @ 1.. = draw.wanted.min(draw.remaining()) {
            let results: Vec<_> = draw.draw(count, random).par_iter().with_max_len(1).map(try_feature).collect();
            for (index, (feature, found)) in results.into_iter().enumerate() {
                let Some(found) = found else {
                    draw.mark_constant(count - index);
                    continue;
                };
                draw.wanted -= 1;
                if leader.offer(found) {
                    leading_feature = feature as usize;
                }
            }
        }
        (leader, leading_feature)
    }
}

impl Member {
    /// Nothing if the feature is constant.
    #[simd]
    fn search<S: Simd>(&mut self, simd: S, node: Node, rows: Reach<0>, feature: u32) -> Option<Found> {
        let mut features = [0; MOST_SLOTS];
        let mut batch = Batch::new(&mut features, self.ranks.room(rows.blocks()), rows.blocks());
        if batch.add::<S, 0>(simd, node.view, rows, &[feature]) == 0 {
            return None;
        }
        Some(self.lister.by_buckets::<S, false>(simd, node, &batch))
    }
}
