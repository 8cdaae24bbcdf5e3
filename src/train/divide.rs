//! Splits one node: checks the limits, searches with the code that was compiled for its size, and partitions its rows.

use fearless_simd::Simd;
use fearless_simd_macros::simd;

use super::Random;
use super::partition::place_of;
use super::rows::{Extent, RowStack, SMALL_BLOCKS, SmallCopy, Targets};
use super::split::{BestSplit, Search};
use super::view::TreeView;
use crate::simd::LANES;

/// A node that is neither split nor leaf yet.
#[derive(Clone, Copy)]
pub struct OpenNode {
    pub index: usize,
    pub rows: Extent,
    pub depth: usize,
    /// How many features its ancestors found constant.
    pub constants: usize,
}

/// A split whose rows have been partitioned.
pub struct Division {
    pub split: BestSplit,
    /// Two halves in one word, because reading as one what was just written as two stalls the processor.
    neighbours: u64,
    /// The heavier side, then the lighter.
    pub sides: [Extent; 2],
}

impl Division {
    /// The ranks on either side of the cut or, for a feature whose values are not listed, rows that have them.
    #[inline(always)]
    pub fn neighbours(&self) -> [i32; 2] {
        [self.neighbours as i32, (self.neighbours >> 32) as i32]
    }

    /// The children of `parent`, given the index of the left one: the heavier, then the lighter.
    #[inline(always)]
    pub fn children(&self, parent: OpenNode, left: usize) -> [OpenNode; 2] {
        let (heavier, depth) = (usize::from(self.split.right_is_heavier), parent.depth + 1);
        [
            OpenNode { index: left + heavier, rows: self.sides[0], depth, ..parent },
            OpenNode { index: left + 1 - heavier, rows: self.sides[1], depth, ..parent },
        ]
    }
}

/// Splits the rows of `node`, which is on top of the stack, unless a limit forbids it.
#[inline(always)]
pub fn divide<S: Simd>(
    simd: S,
    search: &mut Search,
    view: &TreeView,
    rows: &mut RowStack,
    node: OpenNode,
    random: &mut Random,
) -> Option<Division> {
    const { assert!(SMALL_BLOCKS * LANES == 48) };
    let settings = view.settings;
    let too_small = node.rows.len < settings.min_split.max(settings.min_leaf.saturating_mul(2));
    if too_small | rows.is_pure(node.rows) | (Some(node.depth) == settings.max_depth) {
        return None;
    }
    if node.rows.len >= view.least_prepared && !prepare(search, view, rows, node, random) {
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

/// What only some kinds of forest need before a search. Returns whether the node may be split.
#[inline(never)]
fn prepare(search: &mut Search, view: &TreeView, rows: &mut RowStack, node: OpenNode, random: &mut Random) -> bool {
    if let Some(response) = view.response.filter(|response| node.rows.len >= response.least_relabelled()) {
        rows.relabel(node.rows, &view.ranked().order, |members, labels| response.relabel(members, random, labels));
    }
    !view.is_monotone || search.bounds.enter(node.index)
}

#[simd]
fn divide_up_to<S: Simd, const ROWS: usize>(
    simd: S,
    search: &mut Search,
    view: &TreeView,
    rows: &mut RowStack,
    node: Extent,
    random: &mut Random,
) -> Option<Division> {
    let mut copy = SmallCopy::default();
    let mut blocks = rows.padded::<S, ROWS>(simd, node, &mut copy);
    if view.targets == Targets::Labels {
        blocks = blocks.with_extremes(simd)?;
    }
    let (mut split, ranks) = search.find::<S, ROWS>(simd, view, blocks, random)?;
    let sides = split.rule.sides(simd, ranks, node.len);
    // A small node tries only ranks that its rows have, so its cut is already the value below the threshold.
    let mut neighbours = [if ROWS > 0 { split.rule.last_left } else { sides.neighbours[0] }, sides.neighbours[1]];
    let only_missing_left = split.saw_missing && split.rule.last_left == 0;
    if only_missing_left || neighbours[1] == i32::MAX {
        split.threshold = f64::MAX;
    }
    if split.threshold.is_nan() && !view.is_listed(split.feature) {
        for neighbour in &mut neighbours {
            *neighbour = blocks.ids.as_flattened()[place_of(simd, *neighbour, ranks).expect("a row has that rank")];
        }
    }
    let sides = split.rule.partition(simd, rows, node, ranks, sides, split.right_is_heavier);
    // "Missing left, the rest right" has no threshold, but its mirror image has one above every value.
    if only_missing_left {
        (split.rule.missing_right, split.right_is_heavier) = (true, !split.right_is_heavier);
    }
    Some(Division { split, neighbours: neighbours[0] as u64 | (neighbours[1] as u64) << 32, sides })
}
