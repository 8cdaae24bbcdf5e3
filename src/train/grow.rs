//! The one grower: splits nodes until a limit stops it. Nothing here recurses, so depth is no danger.

use std::collections::BinaryHeap;

use fearless_simd::Simd;
use fearless_simd_macros::simd;

use super::draft::Draft;
use super::rows::{Rows, Rule};
use super::split::{Choice, Search};
use super::view::TreeView;
use super::{Purpose, Random, Settings, Trainer};
use crate::forest::Tree;
use crate::simd::{Buffer, LANES};

/// A node that is neither split nor leaf yet.
struct Open {
    index: usize,
    rows: Box<Rows>,
    depth: usize,
    /// How many features its ancestors found constant.
    constants: usize,
}

/// Grows trees one after another, reusing its memory.
#[derive(Default)]
pub struct Grower {
    search: Search,
    draft: Draft,
    #[expect(clippy::vec_box, reason = "nodes hand their lists on, and a pointer is cheaper to move")]
    spare_rows: Vec<Box<Rows>>,
    /// The least gain that a split of the current tree must have.
    least_gain: f64,
}

impl Grower {
    /// Grows tree number `number` on the bag `counts`.
    #[simd]
    pub fn grow<S: Simd>(
        &mut self,
        simd: S,
        trainer: &Trainer,
        settings: &Settings,
        number: usize,
        counts: &[u16],
    ) -> Tree {
        let mut random = Random::new(settings.seed, Purpose::Growth, number);
        let view = TreeView::new(trainer, settings, counts);
        let features = trainer.dataset.features.len();
        self.search.features.start_tree(features, settings.feature_counts(features).0, &mut random);
        self.draft.clear();

        let mut rows = self.spare_rows.pop().unwrap_or_default();
        rows.fill(view.weights.iter().copied().zip(trainer.ranked.targets.iter().copied()));
        self.least_gain = match settings.min_gain {
            0.0 => 0.0,
            share => share * rows.iter().map(|(weight, _)| weight).sum::<f64>(),
        };
        let root = Open { index: 0, rows, depth: 0, constants: 0 };
        match settings.max_leaves {
            None => self.grow_depth_first(simd, &view, root, &mut random),
            Some(leaves) => self.grow_best_first(simd, &view, root, leaves, &mut random),
        }
        self.draft.finish(view, features)
    }

    /// Smaller children go first, so at most log₂ n nodes wait and their lists hold 2n rows in all.
    #[simd]
    fn grow_depth_first<S: Simd>(&mut self, simd: S, view: &TreeView, root: Open, random: &mut Random) {
        let mut waiting = vec![root];
        while let Some(node) = waiting.last_mut() {
            if let Some(choice) = self.choose(simd, view, node, random) {
                node.constants = self.search.features.constants();
                let rows = self.spare_rows.pop().unwrap_or_default();
                let smaller = split(simd, &mut self.draft, node, choice, self.search.ranks(), rows);
                waiting.push(smaller);
            } else if let Some(node) = waiting.pop() {
                self.close(node, view.settings);
            }
        }
    }

    /// Constants are not remembered here: branches take turns, and would disturb each other's.
    #[simd]
    fn grow_best_first<S: Simd>(&mut self, simd: S, view: &TreeView, root: Open, leaves: usize, random: &mut Random) {
        let mut candidates: Vec<Option<(Open, Choice)>> = Vec::new();
        // The bits of a gain sort as the gain does. Of equal gains, the earlier candidate goes first.
        let mut by_gain = BinaryHeap::new();
        let (mut fresh, mut ranks) = (vec![root], Buffer::default());
        for splits in 1.. {
            for node in fresh.drain(..) {
                match if splits < leaves { self.choose(simd, view, &node, random) } else { None } {
                    Some(choice) => {
                        by_gain.push((self.search.gain(view.settings).to_bits(), std::cmp::Reverse(candidates.len())));
                        candidates.push(Some((node, choice)));
                    }
                    None => self.close(node, view.settings),
                }
            }
            let best = by_gain.pop().filter(|_| splits < leaves);
            let Some((mut node, choice)) = best.and_then(|(_, best)| candidates[best.0].take()) else { break };
            let ranks = ranks.blocks_mut(node.rows.len);
            view.gather(simd, choice.feature, node.rows.ids.blocks(node.rows.len), ranks);
            fresh.push(split(simd, &mut self.draft, &mut node, choice, ranks, Box::default()));
            fresh.push(node);
        }
        for (node, _) in candidates.into_iter().flatten() {
            self.close(node, view.settings);
        }
        self.spare_rows.clear();
    }

    /// The split to make at `node`, unless a limit forbids it.
    #[inline(always)]
    fn choose<S: Simd>(&mut self, simd: S, view: &TreeView, node: &Open, random: &mut Random) -> Option<Choice> {
        let settings = view.settings;
        let (least, most) = node.rows.extremes();
        let too_small = node.rows.len < settings.min_split.max(settings.min_leaf.saturating_mul(2));
        if too_small | (least == most) | (Some(node.depth) == settings.max_depth) {
            return None;
        }
        self.search.features.start_node(node.constants);
        let choice = self.search.find(simd, view, &node.rows, random)?;
        (self.least_gain == 0.0 || self.search.gain(settings) >= self.least_gain).then_some(choice)
    }

    #[inline(always)]
    fn close(&mut self, node: Open, settings: &Settings) {
        self.draft.leaf(node.index, &node.rows, settings.criterion);
        self.spare_rows.push(node.rows);
    }
}

/// Turns `node` into its larger child, and returns the smaller, whose rows go into `rows`.
#[inline(always)]
fn split<S: Simd>(
    simd: S,
    draft: &mut Draft,
    node: &mut Open,
    mut choice: Choice,
    ranks: &[[i32; LANES]],
    mut rows: Box<Rows>,
) -> Open {
    // "Missing left, the rest right" has no threshold, but its mirror image has one above every value.
    if choice.saw_missing && choice.rule.last_left == 0 {
        choice.rule = Rule { last_left: i32::MAX, missing_right: true };
    }
    let parted = node.rows.partition(simd, ranks, choice.rule, &mut rows);
    let left = draft.split(node.index, choice, parted.neighbours);
    node.index = left + usize::from(parted.left_is_smaller);
    node.depth += 1;
    Open { index: left + usize::from(!parted.left_is_smaller), rows, ..*node }
}
