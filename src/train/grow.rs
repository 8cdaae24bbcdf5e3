//! The one grower: splits nodes until a limit stops it. Nothing here recurses, so depth is no danger.

use std::collections::BinaryHeap;

use fearless_simd::Simd;
use fearless_simd_macros::simd;

use super::Random;
use super::divide::{Division, OpenNode, divide};
use super::monotone::Bounds;
use super::pending::PendingSplits;
use super::rows::{Extent, RowStack, SmallCopy};
use super::split::{FeatureDraw, Search};
use super::view::TreeView;
use crate::forest::TreeBuilder;
use crate::simd::LANES;

/// A subtree that is still to be grown, with all that decides it, so that any thread can take it.
pub struct Branch<'a> {
    /// A [packed copy](super::packed_rows) of its rows.
    pub rows: &'a mut [i32],
    pub depth: usize,
    pub bounds: Bounds,
    pub features: FeatureDraw,
    pub random: Random,
}

/// A node that may still be split or end as a leaf, with its rows for either case.
struct Candidate {
    node: OpenNode,
    whole: Vec<i32>,
    division: Division,
    sides: [Vec<i32>; 2],
}

/// Grows branches one after another, reusing its memory.
#[derive(Default)]
pub struct Grower {
    rows: RowStack,
    search: Search,
    pending: PendingSplits,
}

impl Grower {
    /// Grows `branch`, except for its large side branches, which go to `fork` with the nodes that stand in for them.
    #[simd]
    pub fn grow<'a, S: Simd>(
        &mut self,
        simd: S,
        view: &TreeView,
        branch: Branch<'a>,
        fork: &mut dyn FnMut(usize, Branch<'a>),
    ) -> TreeBuilder {
        let Branch { rows: packed, depth, bounds, features, mut random } = branch;
        self.pending.clear();
        let root =
            OpenNode { index: 0, rows: self.rows.unpack(packed, view.targets), depth, constants: features.constants() };
        self.search.features = features;
        self.search.bounds.start(bounds);
        match view.settings.max_leaves {
            None => self.grow_depth_first(simd, view, root, packed, &mut random, fork),
            Some(leaves) => self.grow_best_first(simd, view, root, leaves, &mut random),
        }
        self.pending.finish(view)
    }

    /// Lighter children go first, so few nodes wait and the stack of rows stays low. Going by weight, not by rows, keeps
    /// the order of the random draws the same whether a row is repeated or has a whole weight.
    #[simd]
    fn grow_depth_first<'a, S: Simd>(
        &mut self,
        simd: S,
        view: &TreeView,
        mut node: OpenNode,
        mut space: &'a mut [i32],
        random: &mut Random,
        fork: &mut dyn FnMut(usize, Branch<'a>),
    ) {
        let (Self { rows, search, pending }, mut waiting) = (self, Vec::new());
        loop {
            let Some(division) = divide(simd, search, view, rows, node, random) else {
                close(simd, pending, view, rows, node);
                let Some(next) = waiting.pop() else { return };
                node = next;
                continue;
            };
            node.constants = search.features.constants();
            let [heavier, lighter] = open_children(pending, search, view, node, &division);
            if is_worth_forking(simd, view, rows, lighter.rows) {
                let (rows, features) = (rows.pack(lighter.rows, &mut space), search.features.clone());
                let (index, depth, bounds) = (lighter.index, lighter.depth, search.bounds.of(lighter.index));
                fork(index, Branch { rows, depth, bounds, features, random: random.fork() });
                node = heavier;
            } else {
                waiting.push(heavier);
                node = lighter;
            }
        }
    }

    /// Nodes of different branches take turns, so each waits packed, and constants are not remembered.
    #[simd]
    fn grow_best_first<S: Simd>(
        &mut self,
        simd: S,
        view: &TreeView,
        root: OpenNode,
        leaves: usize,
        random: &mut Random,
    ) {
        let Self { rows, search, pending } = self;
        let mut candidates: Vec<Option<Candidate>> = Vec::new();
        // The bits of a gain sort as the gain does. Of equal gains, the earlier candidate goes first.
        let (mut by_gain, mut fresh) = (BinaryHeap::new(), vec![(root, rows.to_packed(root.rows))]);
        for leaves_so_far in 1.. {
            for (node, whole) in fresh.drain(..) {
                let node = OpenNode { rows: rows.unpack(&whole, view.targets), ..node };
                match if leaves_so_far < leaves { divide(simd, search, view, rows, node, random) } else { None } {
                    Some(division) => {
                        by_gain.push((division.split.gain.to_bits(), std::cmp::Reverse(candidates.len())));
                        let sides = division.sides.map(|side| rows.to_packed(side));
                        candidates.push(Some(Candidate { node, whole, division, sides }));
                    }
                    None => close(simd, pending, view, rows, node),
                }
            }
            let best = by_gain.pop().filter(|_| leaves_so_far < leaves);
            let Some(best) = best.and_then(|(_, best)| candidates[best.0].take()) else { break };
            let children = open_children(pending, search, view, best.node, &best.division);
            fresh.extend(children.into_iter().zip(best.sides).rev());
        }
        for Candidate { node, whole, .. } in candidates.into_iter().flatten() {
            rows.unpack(&whole, view.targets);
            close(simd, pending, view, rows, node);
        }
    }
}

/// Makes `node` a split, and returns its heavier child and its lighter.
#[inline(always)]
fn open_children(
    pending: &mut PendingSplits,
    search: &mut Search,
    view: &TreeView,
    node: OpenNode,
    division: &Division,
) -> [OpenNode; 2] {
    if view.is_monotone {
        search.bounds.add_children(node.index, division.split.threshold == f64::MAX);
    }
    division.children(node, pending.split(node.index, division))
}

#[inline(always)]
fn is_worth_forking<S: Simd>(simd: S, view: &TreeView, rows: &mut RowStack, node: Extent) -> bool {
    node.len as f64 * view.heaviest_row >= view.branch_weight
        && rows.padded::<S, 0>(simd, node, &mut SmallCopy::default()).total_weight(simd) >= view.branch_weight
}

#[inline(always)]
fn close<S: Simd>(simd: S, pending: &mut PendingSplits, view: &TreeView, rows: &mut RowStack, node: OpenNode) {
    let mut copy = SmallCopy::default();
    if node.rows.len <= LANES {
        pending.leaf(simd, node.index, rows.padded::<S, LANES>(simd, node.rows, &mut copy), view);
    } else {
        pending.leaf(simd, node.index, rows.padded::<S, 0>(simd, node.rows, &mut copy), view);
    }
}
