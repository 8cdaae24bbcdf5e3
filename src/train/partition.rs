//! Divides a node's rows between its children, keeping their order.

use fearless_simd::{Simd, i32x16, mask32x16, prelude::*};

use super::rows::{Extent, PLANES, RowStack, SMALL_BLOCKS};
use crate::simd::{LANES, Lanes, blocks_for, count_lanes, lanes_before, load, store_chosen};

/// Which ranks go left.
#[derive(Clone, Copy, Default)]
pub struct Rule {
    pub last_left: i32,
    /// Whether rank 0 stands for missing values and goes right.
    pub missing_right: bool,
}

/// What lies on either side of a cut.
#[derive(Clone, Copy)]
pub struct Sides {
    /// The highest rank up to the rule's, and the lowest above it or `i32::MAX`.
    pub neighbours: [i32; 2],
    left_rows: usize,
}

impl Rule {
    #[inline(always)]
    fn goes_left<S: Simd>(self, ranks: i32x16<S>) -> mask32x16<S> {
        ranks.simd_le(self.last_left) & ranks.simd_ge(i32::from(self.missing_right))
    }

    #[inline(always)]
    pub fn sides<S: Simd>(self, simd: S, ranks: &[Lanes], len: usize) -> Sides {
        let (mut below, mut above) = (i32x16::splat(simd, 0), i32x16::splat(simd, i32::MAX));
        let mut left_rows = 0;
        for (block, ranks) in ranks.iter().enumerate() {
            let ranks = load(simd, ranks);
            let low = ranks.simd_le(self.last_left);
            below = low.select(below.max(ranks), below);
            above = low.select(above, above.min(ranks));
            left_rows += count_lanes(self.goes_left(ranks) & lanes_before(simd, len, block));
        }
        Sides { neighbours: [below.reduce_max(), above.reduce_min()], left_rows }
    }

    /// Moves one side of `node`, which is on top of the stack, above it. Returns the side that stays, then the other.
    #[inline(always)]
    pub fn partition<S: Simd>(
        self,
        simd: S,
        rows: &mut RowStack,
        node: Extent,
        ranks: &[Lanes],
        sides: Sides,
        left_leaves: bool,
    ) -> [Extent; 2] {
        let (blocks, in_use) = (ranks.len(), rows.planes_in_use());
        let leaving = std::hint::select_unpredictable(left_leaves, sides.left_rows, node.len - sides.left_rows);
        // A small node takes all that it could need, so that it does not wait for the count.
        let room_above = if blocks <= SMALL_BLOCKS { blocks } else { blocks_for(leaving) + 1 };
        let mut planes = rows.room(node.first_block, blocks + room_above);
        let (flip, mut stay, mut leave) = (mask32x16::splat(simd, !left_leaves), 0, blocks * LANES);
        for (block, ranks) in ranks.iter().enumerate() {
            let (real, leaves) = (lanes_before(simd, node.len, block), self.goes_left(load(simd, ranks)) ^ flip);
            let (stays, leaves) = (!leaves & real, leaves & real);
            for (index, plane) in planes.iter_mut().enumerate() {
                if index + 1 < PLANES || in_use == PLANES {
                    // The rows that stay never overtake those still to be read.
                    let words = i32x16::from_slice(simd, &plane[block * LANES..][..LANES]);
                    store_chosen(words, leaves, &mut plane[leave..]);
                    store_chosen(words, stays, &mut plane[stay..]);
                }
            }
            (stay, leave) = (stay + count_lanes(stays), leave + count_lanes(leaves));
        }
        // With very uneven weights few rows may stay. Closing the gap keeps the stack within four times the rows.
        let mut gap = blocks;
        if blocks > SMALL_BLOCKS && 4 * stay < node.len {
            gap = blocks_for(stay);
            planes[..in_use].iter_mut().for_each(|plane| plane.copy_within(blocks * LANES..leave, gap * LANES));
        }
        [Extent { len: stay, ..node }, Extent { first_block: node.first_block + gap, len: node.len - stay }]
    }
}

/// The first place that holds `rank`.
#[inline(always)]
pub fn place_of<S: Simd>(simd: S, rank: i32, ranks: &[Lanes]) -> Option<usize> {
    for (group, ranks) in ranks.chunks(4).enumerate() {
        let mut found = 0;
        for (block, ranks) in ranks.iter().enumerate() {
            found |= load(simd, ranks).simd_eq(rank).to_bitmask() << (block * LANES);
        }
        if found != 0 {
            return Some(group * 4 * LANES + found.trailing_zeros() as usize);
        }
    }
    None
}
