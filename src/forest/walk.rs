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
const PASSES: usize = 3;

pub struct Walk<'a> {
    pub tree: &'a Tree,
    /// For each row, a zero and then the rough key of each feature.
    pub records: &'a [u32],
    pub slots: usize,
    pub any_missing: bool,
    /// The exact key of a row and a feature.
    pub exact_key: &'a dyn Fn(usize, usize) -> u64,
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

impl Walk<'_> {
    /// Finds the leaves of the first `count` rows of `tile`.
    pub fn find_leaves(&self, tile: &mut Tile, count: usize) {
        assert!(self.tree.is_complete() && self.tree.slots <= self.slots, "the rows lack features that the tree tests");
        if self.any_missing { self.walk::<true>(tile, count) } else { self.walk::<false>(tile, count) }
    }

    #[inline(always)]
    fn walk<const ANY_MISSING: bool>(&self, Tile { rows, leaves, walkers }: &mut Tile, mut count: usize) {
        let (nodes, records) = (&self.tree.nodes[..], self.records);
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
                leaves[walker.place as usize % TILE] = walker.node;
                walkers[kept % TILE] = walker;
                kept += usize::from(!nodes[walker.node as usize].is_leaf());
            }
            count = kept;
        }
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
                key |= (u32::from(key == 0) & node.test).wrapping_neg();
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
