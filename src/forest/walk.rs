//! Routing: which way a row goes at a split, and the inner loop of prediction, which moves a tile of rows down one tree.
//!
//! A few rows take a few steps side by side, without branches, so that their cache misses overlap; then those that have
//! reached a leaf drop out. Steps compare 32-bit rough keys, and consult the exact ones only in a tie, which is rare.
//! Vector gathers were slower than this on every table of the benchmark suite.

use super::Block;
use super::shape::{Packed, Shape};
use crate::simd::prefetch;

/// The most rows walked at once.
pub const TILE: usize = 256;
/// Chosen on the benchmark suite: a group takes `STEPS` steps, and all groups do so `PASSES` times between drop-outs.
const SIDE_BY_SIDE: usize = 4;
const STEPS: usize = 2;
const PASSES: usize = 3;

/// Sends a block's rows through one tree.
pub struct Router<'a> {
    pub(super) shape: &'a Shape,
    /// For each row, a zero and then the rough key of each feature.
    pub(super) records: &'a [u32],
    pub(super) slots: usize,
    pub(super) any_missing: bool,
    pub(super) block: &'a Block<'a>,
}

/// A row on its way: where its record starts, its node, and its place among the rows of the tile.
#[derive(Clone, Copy, Default)]
struct Walker {
    record: usize,
    node: u32,
    place: u32,
}

/// Rows to walk, and the leaves that they reach. It is kept from tree to tree, since clearing it would take longer than
/// walking a few rows.
pub struct Tile {
    pub rows: [u32; TILE],
    pub leaves: [u32; TILE],
    walkers: [Walker; TILE + SIDE_BY_SIDE],
}

impl Default for Tile {
    fn default() -> Self {
        Self { rows: [0; TILE], leaves: [0; TILE], walkers: [Walker::default(); TILE + SIDE_BY_SIDE] }
    }
}

impl Router<'_> {
    /// Whether a row of the block goes right at the split that is this node.
    #[inline(always)]
    pub fn goes_right(&self, node: usize, row: usize) -> bool {
        let node = self.shape.nodes[node];
        match with_missing_side(self.records[row * self.slots + node.slot()], node) {
            rough if rough == node.high => self.block.exact_key(row, node.slot() - 1) > node.key(),
            rough => rough > node.high,
        }
    }

    /// The same for all the rows of a block of at most 64, a bit each.
    #[inline(always)]
    pub fn rows_going_right(&self, node: usize) -> u64 {
        (0..self.records.len() / self.slots).fold(0, |rows, row| rows | u64::from(self.goes_right(node, row)) << row)
    }

    /// Finds the leaves of the first `count` rows of `tile`.
    pub(super) fn find_leaves(&self, tile: &mut Tile, count: usize) {
        assert!(
            self.shape.is_complete() && self.shape.slots <= self.slots,
            "the rows lack features that the tree tests"
        );
        if self.any_missing { self.walk::<true>(tile, count) } else { self.walk::<false>(tile, count) }
    }

    #[inline(always)]
    fn walk<const ANY_MISSING: bool>(&self, Tile { rows, leaves, walkers }: &mut Tile, mut count: usize) {
        let (nodes, records) = (&self.shape.nodes[..], self.records);
        for (place, (walker, &row)) in (0..).zip(walkers.iter_mut().zip(&rows[..count])) {
            let record = row as usize * self.slots;
            assert!(records[record..][..self.slots][0] == 0);
            *walker = Walker { record, node: 0, place };
        }
        while count > 0 {
            // Copies of the last walker fill its group.
            let last = walkers[count - 1];
            walkers[count..][..SIDE_BY_SIDE].fill(last);
            for _ in 0..PASSES {
                for group in walkers[..count.next_multiple_of(SIDE_BY_SIDE)].as_chunks_mut().0 {
                    if step_roughly::<ANY_MISSING>(nodes, records, group).is_none() {
                        self.step_exactly(group, rows);
                    }
                }
            }
            let mut kept = 0;
            for index in 0..count {
                let walker = walkers[index % TILE];
                let node = nodes[walker.node as usize];
                leaves[walker.place as usize % TILE] = node.low;
                walkers[kept % TILE] = walker;
                kept += usize::from(!node.is_leaf());
            }
            count = kept;
        }
    }

    #[cold]
    fn step_exactly(&self, group: &mut [Walker; SIDE_BY_SIDE], rows: &[u32]) {
        for walker in group {
            for _ in 0..STEPS {
                let right = self.goes_right(walker.node as usize, rows[walker.place as usize] as usize);
                walker.node = self.shape.nodes[walker.node as usize].link + u32::from(right);
            }
        }
    }
}

/// A missing value's rough key is 0, below every threshold. Where it is to go right, it becomes the highest.
#[inline(always)]
fn with_missing_side(rough: u32, node: Packed) -> u32 {
    rough | (u32::from(rough == 0) & node.test).wrapping_neg()
}

/// Moves the group on, unless there is a tie. Bounds checks would double the instructions of a step.
#[inline(always)]
#[expect(unsafe_code)]
fn step_roughly<const ANY_MISSING: bool>(
    nodes: &[Packed],
    records: &[u32],
    group: &mut [Walker; SIDE_BY_SIDE],
) -> Option<()> {
    let mut at = group.map(|walker| walker.node as usize);
    for _ in 0..STEPS {
        for (at, walker) in at.iter_mut().zip(&*group) {
            // SAFETY: a walker starts at node 0 of a complete tree, where both children of every split exist. A leaf
            // links to itself, and cannot send a row right because it tests slot 0, which holds 0.
            let node = unsafe { *nodes.get_unchecked(*at) };
            // SAFETY: the walker's record was checked to have all its slots, and no node tests a slot beyond them.
            let mut key = unsafe { *records.as_ptr().add(walker.record).add(node.slot()) };
            if ANY_MISSING {
                key = with_missing_side(key, node);
            }
            if key == node.high {
                return None;
            }
            *at = node.link as usize + usize::from(key > node.high);
        }
    }
    for (walker, at) in group.iter_mut().zip(at) {
        walker.node = at as u32;
        prefetch(nodes, at);
    }
    Some(())
}
