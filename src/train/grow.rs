//! The one grower: splits nodes until a limit stops it. Nothing here recurses, so depth is no danger.

use std::collections::BinaryHeap;

use fearless_simd::Simd;
use fearless_simd_macros::simd;

use super::Random;
use super::divide::{Division, Open, divide};
use super::draft::Draft;
use super::rows::{Extent, Rows, SmallCopy};
use super::split::{FeatureDraw, Search};
use super::view::TreeView;
use crate::forest::Sapling;
use crate::simd::LANES;

/// A subtree that is still to be grown, with all that decides it, so that any thread can take it.
pub struct Branch<'a> {
    /// A [parcel](super::parcel).
    pub rows: &'a mut [i32],
    pub depth: usize,
    pub features: FeatureDraw,
    pub random: Random,
}

/// A node that may still be split or end as a leaf, with its rows for either case.
struct Candidate {
    node: Open,
    whole: Vec<i32>,
    division: Division,
    sides: [Vec<i32>; 2],
}

/// Grows branches one after another, reusing its memory.
#[derive(Default)]
pub struct Grower {
    rows: Rows,
    search: Search,
    draft: Draft,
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
    ) -> Sapling {
        let Branch { rows: parcel, depth, features, mut random } = branch;
        self.draft.clear();
        let root =
            Open { index: 0, rows: self.rows.unpack(parcel, view.has_classes), depth, constants: features.constants() };
        self.search.features = features;
        match view.settings.max_leaves {
            None => self.grow_depth_first(simd, view, root, parcel, &mut random, fork),
            Some(leaves) => self.grow_best_first(simd, view, root, leaves, &mut random),
        }
        self.draft.finish(view)
    }

    /// Lighter children go first, so few nodes wait and the stack of rows stays low. Going by weight, not by rows, keeps
    /// the order of the random draws the same whether a row is repeated or has a whole weight.
    #[simd]
    fn grow_depth_first<'a, S: Simd>(
        &mut self,
        simd: S,
        view: &TreeView,
        mut node: Open,
        mut space: &'a mut [i32],
        random: &mut Random,
        fork: &mut dyn FnMut(usize, Branch<'a>),
    ) {
        let (Self { rows, search, draft }, mut waiting) = (self, Vec::new());
        loop {
            let Some(division) = divide(simd, search, view, rows, node, random) else {
                close(simd, draft, view, rows, node);
                let Some(next) = waiting.pop() else { return };
                node = next;
                continue;
            };
            node.constants = search.features.constants();
            let [heavier, lighter] = division.children(node, draft.split(node.index, &division));
            if is_worth_forking(simd, view, rows, lighter.rows) {
                let (rows, features) = (rows.pack(lighter.rows, &mut space), search.features.clone());
                fork(lighter.index, Branch { rows, depth: lighter.depth, features, random: random.fork() });
                node = heavier;
            } else {
                waiting.push(heavier);
                node = lighter;
            }
        }
    }

    /// Nodes of different branches take turns, so each waits as a parcel, and constants are not remembered.
    #[simd]
    fn grow_best_first<S: Simd>(&mut self, simd: S, view: &TreeView, root: Open, leaves: usize, random: &mut Random) {
        let Self { rows, search, draft } = self;
        let mut candidates: Vec<Option<Candidate>> = Vec::new();
        // The bits of a gain sort as the gain does. Of equal gains, the earlier candidate goes first.
        let (mut by_gain, mut fresh) = (BinaryHeap::new(), vec![(root, rows.to_parcel(root.rows))]);
        for leaves_so_far in 1.. {
            for (node, whole) in fresh.drain(..) {
                let node = Open { rows: rows.unpack(&whole, view.has_classes), ..node };
                match if leaves_so_far < leaves { divide(simd, search, view, rows, node, random) } else { None } {
                    Some(division) => {
                        by_gain.push((division.choice.gain.to_bits(), std::cmp::Reverse(candidates.len())));
                        let sides = division.sides.map(|side| rows.to_parcel(side));
                        candidates.push(Some(Candidate { node, whole, division, sides }));
                    }
                    None => close(simd, draft, view, rows, node),
                }
            }
            let best = by_gain.pop().filter(|_| leaves_so_far < leaves);
            let Some(best) = best.and_then(|(_, best)| candidates[best.0].take()) else { break };
            let children = best.division.children(best.node, draft.split(best.node.index, &best.division));
            fresh.extend(children.into_iter().zip(best.sides).rev());
        }
        for Candidate { node, whole, .. } in candidates.into_iter().flatten() {
            rows.unpack(&whole, view.has_classes);
            close(simd, draft, view, rows, node);
        }
    }
}

#[inline(always)]
fn is_worth_forking<S: Simd>(simd: S, view: &TreeView, rows: &mut Rows, node: Extent) -> bool {
    node.len as f64 * view.heaviest_row >= view.branch_weight
        && rows.padded::<S, 0>(simd, node, &mut SmallCopy::default()).total_weight(simd) >= view.branch_weight
}

#[inline(always)]
fn close<S: Simd>(simd: S, draft: &mut Draft, view: &TreeView, rows: &mut Rows, node: Open) {
    let (criterion, mut copy) = (view.settings.criterion, SmallCopy::default());
    if node.rows.len <= LANES {
        draft.leaf(simd, node.index, rows.padded::<S, LANES>(simd, node.rows, &mut copy), criterion);
    } else {
        draft.leaf(simd, node.index, rows.padded::<S, 0>(simd, node.rows, &mut copy), criterion);
    }
}
