//! Memory for sums on their way to the scan, a block per channel.

use super::case::Case;
use crate::simd::{Buffer, LANES, Lanes};
use crate::train::rows::SMALL_BLOCKS;

/// Blocks per channel: what the finders need, the missing rows' sums, and those of the rows left out.
const BLOCKS: usize = SMALL_BLOCKS + 2;

/// Scratch for two channels, which the compiler keeps in registers.
pub const PAIRED_SCRATCH: [Lanes; 2 * BLOCKS] = [[0; LANES]; 2 * BLOCKS];

pub struct Scratch<'a> {
    pub sums: &'a mut [Lanes],
    pub missing: &'a mut [Lanes],
    pub left_out: &'a mut [Lanes],
}

impl<'a> Scratch<'a> {
    #[inline(always)]
    pub fn new<C: Case>(plain: &'a mut [Lanes; 2 * BLOCKS], other: &'a mut Buffer<i32>, channels: usize) -> Self {
        let (all, channels): (&mut [Lanes], _) =
            if C::PAIRED { (plain, 2) } else { (other.room(BLOCKS * channels), channels) };
        let (missing, rest) = all.split_at_mut(channels);
        let (left_out, sums) = rest.split_at_mut(channels);
        Self { sums, missing, left_out }
    }
}
