//! The one grower: splits nodes until a limit stops it. Nothing here recurses, so depth is no danger.

use std::collections::BinaryHeap;

use fearless_simd::Simd;
use fearless_simd_macros::simd;

use super::Random;
use super::draft::Draft;
use super::ranks::Reach;
use super::rows::{Rows, Rule};
use super::split::{Choice, FeatureDraw, Search};
use super::view::TreeView;
use crate::forest::Sapling;
use crate::simd::{Buffer, LANES};

/// A subtree that is still to be grown, with all that decides it, so that any thread can take it.
pub struct Branch {
    pub rows: Box<Rows>,
    pub depth: usize,
    pub features: FeatureDraw,
    pub random: Random,
}

/// A node that is neither split nor leaf yet.
struct Open {
    index: usize,
    rows: Box<Rows>,
    depth: usize,
    /// How many features its ancestors found constant.
    constants: usize,
}

/// Grows branches one after another, reusing its memory.
#[derive(Default)]
pub struct Grower {
    search: Search,
    draft: Draft,
    #[expect(clippy::vec_box, reason = "nodes hand their lists on, and a pointer is cheaper to move")]
    spare_rows: Vec<Box<Rows>>,
}

impl Grower {
    /// Grows `branch`, except for its large side branches, which go to `fork` with the nodes that stand in for them.
    #[simd]
    pub fn grow<S: Simd>(
        &mut self,
        simd: S,
        view: &TreeView,
        branch: Branch,
        fork: &mut dyn FnMut(usize, Branch),
    ) -> Sapling {
        let Branch { rows, depth, features, mut random } = branch;
        self.draft.clear();
        let root = Open { index: 0, rows, depth, constants: features.constants() };
        self.search.features = features;
        match view.settings.max_leaves {
            None => self.grow_depth_first(simd, view, root, &mut random, fork),
            Some(leaves) => self.grow_best_first(simd, view, root, leaves, &mut random),
        }
        self.draft.finish(view)
    }

    /// Smaller children go first, so at most log₂ n nodes wait and their lists hold 2n rows in all.
    #[simd]
    fn grow_depth_first<S: Simd>(
        &mut self,
        simd: S,
        view: &TreeView,
        root: Open,
        random: &mut Random,
        fork: &mut dyn FnMut(usize, Branch),
    ) {
        let mut waiting = vec![root];
        while let Some(node) = waiting.last_mut() {
            let Some(choice) = self.choose(simd, view, node, random) else {
                self.close(simd, node, view);
                self.spare_rows.extend(waiting.pop().map(|node| node.rows));
                continue;
            };
            node.constants = self.search.features.constants();
            let rows = self.spare_rows.pop().unwrap_or_default();
            let smaller = split(simd, &mut self.draft, view, node, choice, self.search.ranks(), rows);
            if smaller.rows.len < view.branch_rows {
                waiting.push(smaller);
            } else {
                let Open { index, rows, depth, .. } = smaller;
                self.draft.stand_in(simd, index, rows.blocks::<0>());
                fork(index, Branch { rows, depth, features: self.search.features.clone(), random: random.fork() });
            }
        }
        // The last list is the branch's own. Keeping it would add one to the spares for every branch.
        self.spare_rows.pop();
    }

    /// Constants are not remembered here: nodes of different branches take turns, and would disturb each other's.
    #[simd]
    fn grow_best_first<S: Simd>(&mut self, simd: S, view: &TreeView, root: Open, leaves: usize, random: &mut Random) {
        let mut candidates: Vec<Option<(Open, Choice)>> = Vec::new();
        // The bits of a gain sort as the gain does. Of equal gains, the earlier candidate goes first.
        let mut by_gain = BinaryHeap::new();
        let (mut fresh, mut ranks) = (vec![root], Buffer::default());
        for leaves_so_far in 1.. {
            for node in fresh.drain(..) {
                match if leaves_so_far < leaves { self.choose(simd, view, &node, random) } else { None } {
                    Some(choice) => {
                        by_gain.push((self.search.gain(view.settings).to_bits(), std::cmp::Reverse(candidates.len())));
                        candidates.push(Some((node, choice)));
                    }
                    None => self.close(simd, &node, view),
                }
            }
            let best = by_gain.pop().filter(|_| leaves_so_far < leaves);
            let Some((mut node, choice)) = best.and_then(|(_, best)| candidates[best.0].take()) else { break };
            let (ids, ranks) = (node.rows.blocks::<0>().ids, ranks.blocks_mut(node.rows.len));
            let padded = ids.len() * LANES;
            view.gather(&[choice.feature as u32], Reach::new(simd, ids, padded), ranks.as_flattened_mut(), padded);
            fresh.push(split(simd, &mut self.draft, view, &mut node, choice, ranks, Box::default()));
            fresh.push(node);
        }
        for (node, _) in candidates.into_iter().flatten() {
            self.close(simd, &node, view);
        }
    }

    /// The split to make at `node`, unless a limit forbids it.
    #[inline(always)]
    fn choose<S: Simd>(&mut self, simd: S, view: &TreeView, node: &Open, random: &mut Random) -> Option<Choice> {
        let settings = view.settings;
        let too_small = node.rows.len < settings.min_split.max(settings.min_leaf.saturating_mul(2));
        if too_small | node.rows.is_pure() | (Some(node.depth) == settings.max_depth) {
            return None;
        }
        self.search.features.start_node(node.constants);
        let choice = self.search.find(simd, view, &node.rows, random)?;
        (view.least_gain == 0.0 || self.search.gain(settings) >= view.least_gain).then_some(choice)
    }

    #[inline(always)]
    fn close<S: Simd>(&mut self, simd: S, node: &Open, view: &TreeView) {
        if node.rows.len <= LANES {
            self.draft.leaf(simd, node.index, node.rows.blocks::<1>(), view.settings.criterion);
        } else {
            self.draft.leaf(simd, node.index, node.rows.blocks::<0>(), view.settings.criterion);
        }
    }
}

/// Turns `node` into its larger child, and returns the smaller, whose rows go into `rows`.
#[inline(always)]
fn split<S: Simd>(
    simd: S,
    draft: &mut Draft,
    view: &TreeView,
    node: &mut Open,
    choice: Choice,
    ranks: &[[i32; LANES]],
    mut rows: Box<Rows>,
) -> Open {
    // "Missing left, the rest right" has no threshold, but its mirror image has one above every value.
    let only_missing_left = choice.saw_missing && choice.rule.last_left == 0;
    let rule = if only_missing_left { Rule { last_left: i32::MAX, missing_right: true } } else { choice.rule };
    let name_rows = !view.is_listed(choice.feature);
    // Naming the commonest length lets the compiler drop the loops for it.
    let parted = match ranks {
        [_] => node.rows.partition(simd, &ranks[..1], rule, name_rows, &mut rows),
        _ => node.rows.partition(simd, ranks, rule, name_rows, &mut rows),
    };
    let left = draft.split(node.index, Choice { rule, ..choice }, parted.neighbours);
    node.index = left + usize::from(parted.left_is_smaller);
    node.depth += 1;
    Open { index: left + usize::from(!parted.left_is_smaller), rows, ..*node }
}
