//! The one grower: splits nodes until a limit stops it. Nothing here recurses, so depth is no danger.

use std::collections::BinaryHeap;

use fearless_simd::Simd;
use fearless_simd_macros::simd;

use super::Random;
use super::draft::Draft;
use super::ranks::Reach;
use super::rows::{Parting, Rows, Rule};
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

    /// Lighter children go first, so few nodes wait and their lists are short. Going by weight, not by rows, keeps the
    /// order of the random draws the same whether a row is repeated or has a whole weight.
    #[simd]
    fn grow_depth_first<S: Simd>(
        &mut self,
        simd: S,
        view: &TreeView,
        root: Open,
        random: &mut Random,
        fork: &mut dyn FnMut(usize, Branch),
    ) {
        let Self { search, draft, spare_rows } = self;
        let mut waiting = vec![root];
        while let Some(node) = waiting.last_mut() {
            let Some(choice) = choose(simd, search, view, node, random) else {
                close(simd, draft, node, view);
                spare_rows.extend(waiting.pop().map(|node| node.rows));
                continue;
            };
            node.constants = search.features.constants();
            let lighter = split(simd, draft, view, node, choice, search.ranks(), spare_rows.pop().unwrap_or_default());
            let weight = choice.weights[0].min(choice.weights[1]);
            if weight < view.branch_weight {
                waiting.push(lighter);
            } else {
                let Open { index, rows, depth, .. } = lighter;
                draft.stand_in(index, weight);
                fork(index, Branch { rows, depth, features: search.features.clone(), random: random.fork() });
            }
        }
        // The last list is the branch's own. Keeping it would add one to the spares for every branch.
        spare_rows.pop();
    }

    /// Constants are not remembered here: nodes of different branches take turns, and would disturb each other's.
    #[simd]
    fn grow_best_first<S: Simd>(&mut self, simd: S, view: &TreeView, root: Open, leaves: usize, random: &mut Random) {
        let (search, draft) = (&mut self.search, &mut self.draft);
        let mut candidates: Vec<Option<(Open, Choice)>> = Vec::new();
        // The bits of a gain sort as the gain does. Of equal gains, the earlier candidate goes first.
        let mut by_gain = BinaryHeap::new();
        let (mut fresh, mut ranks) = (vec![root], Buffer::default());
        for leaves_so_far in 1.. {
            for node in fresh.drain(..) {
                match if leaves_so_far < leaves { choose(simd, search, view, &node, random) } else { None } {
                    Some(choice) => {
                        by_gain.push((search.gain(view.settings).to_bits(), std::cmp::Reverse(candidates.len())));
                        candidates.push(Some((node, choice)));
                    }
                    None => close(simd, draft, &node, view),
                }
            }
            let best = by_gain.pop().filter(|_| leaves_so_far < leaves);
            let Some((mut node, choice)) = best.and_then(|(_, best)| candidates[best.0].take()) else { break };
            let (ids, ranks) = (node.rows.blocks::<0>().ids, ranks.blocks_mut(node.rows.len));
            let padded = ids.len() * LANES;
            view.gather(
                simd,
                &[choice.feature as u32],
                Reach::new(simd, ids, padded),
                ranks.as_flattened_mut(),
                padded,
            );
            fresh.push(split(simd, draft, view, &mut node, choice, ranks, Box::default()));
            fresh.push(node);
        }
        for (node, _) in candidates.into_iter().flatten() {
            close(simd, draft, &node, view);
        }
    }
}

/// The split to make at `node`, unless a limit forbids it.
#[inline(always)]
fn choose<S: Simd>(simd: S, search: &mut Search, view: &TreeView, node: &Open, random: &mut Random) -> Option<Choice> {
    let settings = view.settings;
    let too_small = node.rows.len < settings.min_split.max(settings.min_leaf.saturating_mul(2));
    if too_small | node.rows.is_pure() | (Some(node.depth) == settings.max_depth) {
        return None;
    }
    search.features.start_node(node.constants);
    search.find(simd, view, &node.rows, random)
}

#[inline(always)]
fn close<S: Simd>(simd: S, draft: &mut Draft, node: &Open, view: &TreeView) {
    if node.rows.len <= LANES {
        draft.leaf(simd, node.index, node.rows.blocks::<1>(), view.settings.criterion);
    } else {
        draft.leaf(simd, node.index, node.rows.blocks::<0>(), view.settings.criterion);
    }
}

/// Turns `node` into its heavier child, and returns the lighter, whose rows go into `rows`.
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
    let left_leaves = (choice.weights[0] <= choice.weights[1]) != only_missing_left;
    let parting = Parting { rule, left_leaves, name_rows: !view.is_listed(choice.feature) };
    // Naming the commonest length lets the compiler drop the loops for it.
    let neighbours = match ranks {
        [_] => node.rows.partition(simd, &ranks[..1], parting, &mut rows),
        _ => node.rows.partition(simd, ranks, parting, &mut rows),
    };
    let left = draft.split(node.index, Choice { rule, ..choice }, neighbours);
    node.index = left + usize::from(left_leaves);
    node.depth += 1;
    Open { index: left + usize::from(!left_leaves), rows, ..*node }
}
