//! The one grower: splits nodes until a limit stops it. Nothing here recurses, so depth is no danger.

use std::collections::BinaryHeap;

use fearless_simd::Simd;
use fearless_simd_macros::simd;

use super::Random;
use super::draft::Draft;
use super::partition::{Rule, place_of};
use super::rows::{Extent, Rows, SmallCopy};
use super::split::{Choice, FeatureDraw, Search};
use super::view::TreeView;
use crate::forest::Sapling;
use crate::simd::LANES;

/// A subtree that is still to be grown, with all that decides it, so that any thread can take it.
pub struct Branch {
    pub rows: Rows,
    pub root: Extent,
    pub depth: usize,
    pub features: FeatureDraw,
    pub random: Random,
}

/// A node that is neither split nor leaf yet.
#[derive(Clone, Copy)]
struct Open {
    index: usize,
    rows: Extent,
    depth: usize,
    /// How many features its ancestors found constant.
    constants: usize,
}

/// A split whose rows have been partitioned.
struct Division {
    choice: Choice,
    /// The ranks on either side of the cut, or rows that have them.
    neighbours: u64,
    /// The heavier side, then the lighter.
    sides: [Extent; 2],
}

/// Grows branches one after another, reusing its memory.
#[derive(Default)]
pub struct Grower {
    search: Search,
    draft: Draft,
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
        let Branch { rows, root, depth, features, mut random } = branch;
        self.draft.clear();
        let root = Open { index: 0, rows: root, depth, constants: features.constants() };
        self.search.features = features;
        match view.settings.max_leaves {
            None => self.grow_depth_first(simd, view, (rows, root), &mut random, fork),
            Some(leaves) => self.grow_best_first(simd, view, (rows, root), leaves, &mut random),
        }
        self.draft.finish(view)
    }

    /// Lighter children go first, so few nodes wait and the stack of rows stays low. Going by weight, not by rows, keeps
    /// the order of the random draws the same whether a row is repeated or has a whole weight.
    #[simd]
    fn grow_depth_first<S: Simd>(
        &mut self,
        simd: S,
        view: &TreeView,
        (mut rows, mut node): (Rows, Open),
        random: &mut Random,
        fork: &mut dyn FnMut(usize, Branch),
    ) {
        let (Self { search, draft }, mut waiting) = (self, Vec::new());
        loop {
            let Some(division) = divide(simd, search, view, &mut rows, node, random) else {
                close(simd, draft, view, &mut rows, node);
                let Some(next) = waiting.pop() else { return };
                node = next;
                continue;
            };
            let [heavier, lighter] = division.record(draft, Open { constants: search.features.constants(), ..node });
            if !is_worth_forking(simd, view, &mut rows, lighter.rows) {
                waiting.push(heavier);
                node = lighter;
            } else {
                let ((rows, root), features) = (rows.copy(lighter.rows), search.features.clone());
                fork(lighter.index, Branch { rows, root, depth: lighter.depth, features, random: random.fork() });
                node = heavier;
            }
        }
    }

    /// Nodes of different branches take turns, so each has its own rows, and constants are not remembered.
    #[simd]
    fn grow_best_first<S: Simd>(
        &mut self,
        simd: S,
        view: &TreeView,
        root: (Rows, Open),
        leaves: usize,
        random: &mut Random,
    ) {
        let (search, draft) = (&mut self.search, &mut self.draft);
        // Each candidate is kept whole as well as divided, since it may end as a leaf.
        let mut candidates: Vec<Option<((Rows, Open), Rows, Division)>> = Vec::new();
        // The bits of a gain sort as the gain does. Of equal gains, the earlier candidate goes first.
        let (mut by_gain, mut fresh) = (BinaryHeap::new(), vec![root]);
        for leaves_so_far in 1.. {
            for (mut whole, node) in fresh.drain(..) {
                let (mut rows, _) = whole.copy(node.rows);
                match if leaves_so_far < leaves { divide(simd, search, view, &mut rows, node, random) } else { None } {
                    Some(division) => {
                        let gain = division.choice.gain;
                        by_gain.push((gain.to_bits(), std::cmp::Reverse(candidates.len())));
                        candidates.push(Some(((whole, node), rows, division)));
                    }
                    None => close(simd, draft, view, &mut whole, node),
                }
            }
            let best = by_gain.pop().filter(|_| leaves_so_far < leaves);
            let Some(((_, node), rows, division)) = best.and_then(|(_, best)| candidates[best.0].take()) else { break };
            for child in division.record(draft, node).into_iter().rev() {
                let (rows, extent) = rows.copy(child.rows);
                fresh.push((rows, Open { rows: extent, ..child }));
            }
        }
        for ((mut whole, node), ..) in candidates.into_iter().flatten() {
            close(simd, draft, view, &mut whole, node);
        }
    }
}

impl Division {
    /// Makes `node` a split, and returns its children: the heavier, then the lighter.
    #[inline(always)]
    fn record(&self, draft: &mut Draft, node: Open) -> [Open; 2] {
        let (left, depth) = (
            draft.split(node.index, self.choice, [self.neighbours as i32, (self.neighbours >> 32) as i32]),
            node.depth + 1,
        );
        [
            Open { index: left + usize::from(self.choice.right_is_heavier), rows: self.sides[0], depth, ..node },
            Open { index: left + usize::from(!self.choice.right_is_heavier), rows: self.sides[1], depth, ..node },
        ]
    }
}

/// Splits the rows of `node`, which is on top of the stack, unless a limit forbids it.
#[inline(always)]
fn divide<S: Simd>(
    simd: S,
    search: &mut Search,
    view: &TreeView,
    rows: &mut Rows,
    node: Open,
    random: &mut Random,
) -> Option<Division> {
    let settings = view.settings;
    let too_small = node.rows.len < settings.min_split.max(settings.min_leaf.saturating_mul(2));
    if too_small | rows.is_pure(node.rows) | (Some(node.depth) == settings.max_depth) {
        return None;
    }
    search.features.start_node(node.constants, view.features_per_split);
    match (node.rows.len - 1) / 8 {
        0 => divide_up_to::<S, 8>(simd, search, view, rows, node.rows, random),
        1 => divide_up_to::<S, 16>(simd, search, view, rows, node.rows, random),
        2 | 3 => divide_up_to::<S, 32>(simd, search, view, rows, node.rows, random),
        4 | 5 => divide_up_to::<S, 48>(simd, search, view, rows, node.rows, random),
        _ => divide_up_to::<S, 0>(simd, search, view, rows, node.rows, random),
    }
}

#[simd]
fn divide_up_to<S: Simd, const ROWS: usize>(
    simd: S,
    search: &mut Search,
    view: &TreeView,
    rows: &mut Rows,
    node: Extent,
    random: &mut Random,
) -> Option<Division> {
    let mut copy = SmallCopy::default();
    let blocks = rows.padded::<S, ROWS>(simd, node, &mut copy);
    let (mut choice, ranks) = search.find::<S, ROWS>(simd, view, blocks, random)?;
    let sides = choice.rule.sides(simd, ranks, node.len);
    // Pairs cut at a rank that is present.
    let mut neighbours = [if ROWS > 0 { choice.rule.last_left } else { sides.neighbours[0] }, sides.neighbours[1]];
    if neighbours[1] == i32::MAX {
        choice.threshold = f64::MAX;
    }
    if !view.is_listed(choice.feature) && choice.threshold.is_nan() {
        for neighbour in &mut neighbours {
            *neighbour = place_of(simd, *neighbour, ranks).map_or(i32::MAX, |place| blocks.ids.as_flattened()[place]);
        }
    }
    let extents = choice.rule.partition(simd, rows, node, ranks, sides, choice.right_is_heavier);
    // "Missing left, the rest right" has no threshold, but its mirror image has one above every value.
    if choice.saw_missing && choice.rule.last_left == 0 {
        choice.rule = Rule { last_left: i32::MAX, missing_right: true };
        (choice.right_is_heavier, choice.threshold) = (!choice.right_is_heavier, f64::MAX);
    }
    Some(Division { choice, neighbours: neighbours[0] as u64 | (neighbours[1] as u64) << 32, sides: extents })
}

#[inline(always)]
fn is_worth_forking<S: Simd>(simd: S, view: &TreeView, rows: &mut Rows, node: Extent) -> bool {
    node.len as f64 * view.heaviest_row >= view.branch_weight
        && rows.padded::<S, 0>(simd, node, &mut SmallCopy::default()).total_weight(simd) >= view.branch_weight
}

#[inline(always)]
fn close<S: Simd>(simd: S, draft: &mut Draft, view: &TreeView, rows: &mut Rows, node: Open) {
    if node.rows.len <= LANES {
        draft.leaf(
            simd,
            node.index,
            rows.padded::<S, LANES>(simd, node.rows, &mut SmallCopy::default()),
            view.settings.criterion,
        );
    } else {
        draft.leaf(
            simd,
            node.index,
            rows.padded::<S, 0>(simd, node.rows, &mut SmallCopy::default()),
            view.settings.criterion,
        );
    }
}
