//! The inner loop of prediction: moves a tile of rows down one tree.
//!
//! A few rows take a few steps side by side, without branches, so that their cache misses overlap; then those that have
//! reached a leaf drop out. Steps compare 32-bit rough keys, and consult the exact ones only in a tie, which is rare.
//! Vector gathers were slower than this on every table of the benchmark suite.

use super::key;
use super::tree::{Packed, Tree};
use crate::simd::prefetch;

/// The most rows walked at once.
pub const TILE: usize = 256;
/// Chosen on the benchmark suite: a group takes `STEPS` steps, and all groups do so `PASSES` times between drop-outs.
const SIDE_BY_SIDE: usize = 4;
const STEPS: usize = 2;
const PASSES: usize = 2;

pub struct Walk<'a> {
    pub tree: &'a Tree,
    /// For each row, a zero and then the rough key of each feature.
    pub records: &'a [u32],
    pub slots: usize,
    pub any_missing: bool,
    /// The exact key of a row and a feature.
    pub exact_key: &'a dyn Fn(usize, usize) -> u64,
}

/// A row on its way: its record, its node, and its place among the rows of the tile.
#[derive(Clone, Copy)]
struct Walker {
    record: *const u32,
    node: u32,
    place: u32,
}

impl Walk<'_> {
    /// Writes the leaf of each of `rows` to the same place in `leaves`.
    pub fn find_leaves(&self, rows: &[u32], leaves: &mut [u32; TILE]) {
        assert!(self.tree.is_complete() && self.tree.slots <= self.slots, "the rows lack features that the tree tests");
        let mut walkers = [Walker { record: self.records.as_ptr(), node: 0, place: 0 }; TILE + SIDE_BY_SIDE];
        for (place, (walker, &row)) in (0..).zip(walkers.iter_mut().zip(rows)) {
            let record = &self.records[row as usize * self.slots..][..self.slots];
            assert!(record[0] == 0);
            *walker = Walker { record: record.as_ptr(), node: 0, place };
        }
        let mut count = rows.len();
        while count > 0 {
            // Copies of the last walker fill its group.
            let last = walkers[count - 1];
            walkers[count..][..SIDE_BY_SIDE].fill(last);
            for _ in 0..PASSES {
                for group in walkers[..count.next_multiple_of(SIDE_BY_SIDE)].as_chunks_mut().0 {
                    let moved = if self.any_missing {
                        self.step_roughly::<true>(group)
                    } else {
                        self.step_roughly::<false>(group)
                    };
                    if moved.is_none() {
                        self.step_exactly(group, rows);
                    }
                }
            }
            let mut kept = 0;
            for index in 0..count {
                let walker = walkers[index % TILE];
                leaves[walker.place as usize % TILE] = walker.node;
                walkers[kept % TILE] = walker;
                kept += usize::from(!self.tree.nodes[walker.node as usize].is_leaf());
            }
            count = kept;
        }
    }

    /// Moves the group on, unless there is a tie. Bounds checks would double the instructions of a step.
    #[inline(always)]
    #[expect(unsafe_code)]
    fn step_roughly<const ANY_MISSING: bool>(&self, group: &mut [Walker; SIDE_BY_SIDE]) -> Option<()> {
        let nodes = &self.tree.nodes[..];
        let mut at = group.map(|walker| walker.node);
        for _ in 0..STEPS {
            for (at, walker) in at.iter_mut().zip(&*group) {
                // SAFETY: a walker starts at node 0 of a complete tree, where both children of every split exist. A leaf
                // links to itself, and cannot send a row right because it tests slot 0, which holds 0.
                let node = unsafe { nodes.get_unchecked(*at as usize) };
                // SAFETY: the record is a live slice of `self.slots` keys, and no node tests a slot from `tree.slots` on.
                let mut key = unsafe { *walker.record.add(node.slot()) };
                if ANY_MISSING {
                    key |= (u32::from(key == 0) & node.test).wrapping_neg();
                }
                if key == node.high {
                    return None;
                }
                *at = node.link + u32::from(key > node.high);
            }
        }
        for (walker, at) in group.iter_mut().zip(at) {
            walker.node = at;
            prefetch(nodes, at as usize);
        }
        Some(())
    }

    #[cold]
    fn step_exactly(&self, group: &mut [Walker; SIDE_BY_SIDE], rows: &[u32]) {
        let goes_right = |node: Packed, row: usize| match self.records[row * self.slots + node.slot()] {
            rough if rough == key::rough(key::MISSING) => node.missing_right(),
            rough if rough == node.high => (self.exact_key)(row, node.slot() - 1) > node.key(),
            rough => rough > node.high,
        };
        for walker in group {
            for _ in 0..STEPS {
                let node = self.tree.nodes[walker.node as usize];
                walker.node = node.link + u32::from(goes_right(node, rows[walker.place as usize] as usize));
            }
        }
    }
}
