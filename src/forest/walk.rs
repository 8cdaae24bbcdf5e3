//! Routing: which way a row goes at a split, and the inner loop of prediction, which moves a tile of rows down one tree.
//!
//! A few rows take a few steps side by side, without branches, so that their cache misses overlap; then those that have
//! reached a leaf drop out. Steps compare 32-bit rough keys, and consult the exact ones only in a tie, which is rare.
//! Vector gathers were slower than this on every table of the benchmark suite, and testing whole columns at the top of a
//! tree gained next to nothing.

use fearless_simd::{Simd, dispatch, i32x16, prelude::*};
use fearless_simd_macros::simd;

use super::Block;
use super::shape::{Packed, Shape};
use crate::simd::{self, LANES, blocks_for, count_lanes, lanes_before, store_chosen};

/// The most rows walked at once.
pub const TILE: usize = 512;
/// Chosen on the benchmark suite: so many rows take so many steps between drop-outs.
const SIDE_BY_SIDE: usize = 8;
const STEPS: usize = 4;

/// Sends a block's rows through one tree.
pub struct Router<'a> {
    pub(super) shape: &'a Shape,
    /// For each row, a zero and then the rough key of each feature.
    pub(super) records: &'a [u32],
    pub(super) slots: usize,
    pub(super) any_missing: bool,
    pub(super) block: &'a Block<'a>,
}

/// Rows to walk, and the leaves that they reach. It is kept from tree to tree, since clearing it would take longer than
/// walking a few rows.
pub struct Tile {
    pub rows: [u32; TILE],
    pub leaves: [u32; TILE],
    /// The rows that are still on their way, and those that have arrived.
    walking: Walkers,
    arrived: Walkers,
}

/// For each of some rows, its node, where its record starts, and its place among the rows of the tile.
#[repr(align(64))]
struct Walkers([[i32; TILE + LANES]; 3]);

impl Default for Tile {
    fn default() -> Self {
        let [walking, arrived] = [(); 2].map(|()| Walkers([[0; TILE + LANES]; 3]));
        Self { rows: [0; TILE], leaves: [0; TILE], walking, arrived }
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
        dispatch!(simd::level(), simd => match self.any_missing {
            true => self.walk::<_, true>(simd, tile, count),
            false => self.walk::<_, false>(simd, tile, count),
        });
    }

    #[simd]
    fn walk<S: Simd, const ANY_MISSING: bool>(&self, simd: S, tile: &mut Tile, all: usize) {
        let (nodes, Tile { rows, leaves, walking: Walkers(walking), arrived: Walkers(arrived) }) =
            (&self.shape.nodes[..], tile);
        let last = rows[..all].iter().fold(0, |last, &row| row.max(last)) as usize;
        assert!((last + 1) * self.slots <= self.records.len().min(i32::MAX as usize));
        let [at, records, places] = walking;
        at[..all].fill(0);
        records.iter_mut().zip(&rows[..all]).for_each(|(record, &row)| *record = (row * self.slots as u32) as i32);
        places[..all].iter_mut().zip(0..).for_each(|(out, place)| *out = place);

        let (mut count, mut done) = (all, 0);
        while count > 0 {
            // The first row, from the root, fills the last block.
            walking.iter_mut().for_each(|plane| plane[count..][..LANES].fill(0));
            let ([at, records, _], used) = (&mut *walking, count.next_multiple_of(SIDE_BY_SIDE));
            for (at, records) in at[..used].as_chunks_mut().0.iter_mut().zip(records.as_chunks().0) {
                if step_roughly::<ANY_MISSING>(nodes, self.records, at, records).is_none() {
                    self.step_exactly(at, records);
                }
            }
            let mut kept = 0;
            for block in 0..blocks_for(count) {
                let at = &walking[0][block * LANES..][..LANES];
                let is_leaf =
                    i32x16::from_fn(simd, |lane| node_at(nodes, at[lane] as u32 as usize).test as i32).simd_eq(0);
                let real = lanes_before(simd, count, block);
                for (plane, arrived) in walking.iter_mut().zip(&mut *arrived) {
                    let words = i32x16::from_slice(simd, &plane[block * LANES..][..LANES]);
                    store_chosen(words, is_leaf & real, &mut arrived[done..]);
                    store_chosen(words, !is_leaf & real, &mut plane[kept..]);
                }
                (done, kept) = (done + count_lanes(is_leaf & real), kept + count_lanes(!is_leaf & real));
            }
            count = kept;
        }
        for (&at, &place) in arrived[0][..all].iter().zip(&arrived[2]) {
            leaves[place as usize % TILE] = node_at(nodes, at as u32 as usize).low;
        }
    }

    #[cold]
    fn step_exactly(&self, at: &mut [i32; SIDE_BY_SIDE], records: &[i32; SIDE_BY_SIDE]) {
        for (at, &record) in at.iter_mut().zip(records) {
            for _ in 0..STEPS {
                let right = self.goes_right(*at as usize, record as usize / self.slots);
                *at = (self.shape.nodes[*at as usize].link + u32::from(right)) as i32;
            }
        }
    }
}

/// The node that a walker is at.
#[inline(always)]
#[expect(unsafe_code)]
fn node_at(nodes: &[Packed], at: usize) -> &Packed {
    // SAFETY: a walker starts at node 0 of a complete tree, where both children of every split exist. A leaf links to
    // itself, and cannot send a row right because it tests slot 0, which a block leaves at 0.
    unsafe { nodes.get_unchecked(at) }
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
    group: &mut [i32; SIDE_BY_SIDE],
    starts: &[i32; SIDE_BY_SIDE],
) -> Option<()> {
    let mut at = group.map(|at| at as u32 as usize);
    for _ in 0..STEPS {
        for (at, &start) in at.iter_mut().zip(starts) {
            let node = *node_at(nodes, *at);
            // SAFETY: the walker's record was checked to have all its slots, and no node tests a slot beyond them.
            let mut key = unsafe { *records.as_ptr().add(start as u32 as usize).add(node.slot()) };
            if ANY_MISSING {
                key = with_missing_side(key, node);
            }
            if key == node.high {
                return None;
            }
            *at = node.link as usize + usize::from(key > node.high);
        }
    }
    *group = at.map(|at| at as i32);
    Some(())
}
