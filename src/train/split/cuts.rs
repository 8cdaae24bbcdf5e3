//! Candidate cuts with the sums on their left, in blocks of sixteen.
//!
//! A block is one vector of ranks, each the last that its cut sends left, then one vector of sums per channel.

use std::ops::Range;

use fearless_simd::{Simd, i32x16, prelude::*};

use fearless_simd_macros::simd;

use crate::simd::{Buffer, LANES, find};

#[derive(Default)]
pub struct Cuts {
    lanes: Buffer<i32>,
    /// Vectors per block.
    width: usize,
    blocks: usize,
}

impl Cuts {
    #[inline(always)]
    pub fn clear(&mut self, channels: usize) {
        (self.width, self.blocks) = (1 + channels, 0);
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.blocks * LANES
    }

    #[inline(always)]
    pub fn width(&self) -> usize {
        self.width
    }

    #[inline(always)]
    pub fn vectors(&self) -> &[[i32; LANES]] {
        self.lanes.blocks(self.blocks * self.width * LANES)
    }

    #[inline(always)]
    pub fn vectors_mut(&mut self) -> &mut [[i32; LANES]] {
        self.lanes.blocks_mut(self.blocks * self.width * LANES)
    }

    /// Adds blocks, and returns their vectors to be filled.
    #[inline(always)]
    pub fn extend(&mut self, blocks: usize) -> &mut [[i32; LANES]] {
        let start = self.blocks * self.width;
        self.blocks += blocks;
        &mut self.lanes.blocks_mut(self.blocks * self.width * LANES)[start..]
    }

    /// The last rank that `cut` sends left.
    #[inline(always)]
    pub fn rank(&self, cut: usize) -> i32 {
        self.lanes[cut / LANES * self.width * LANES + cut % LANES]
    }

    /// The sum of each channel left of `cut`.
    #[inline(always)]
    pub fn sums(&self, cut: usize) -> impl Iterator<Item = i32> {
        self.vectors()[cut / LANES * self.width..][1..self.width].iter().map(move |sums| sums[cut % LANES])
    }

    /// Adds `sums` to the left of every cut.
    #[inline(always)]
    pub fn add<S: Simd>(&mut self, simd: S, sums: impl Iterator<Item = i32>) {
        let vectors = self.lanes.blocks_mut(self.blocks * self.width * LANES);
        for (channel, sum) in (1..).zip(sums) {
            for block in 0..self.blocks {
                let vector = &mut vectors[block * self.width + channel];
                (i32x16::load_array_ref(simd, vector) + sum).store_array(vector);
            }
        }
    }

    /// Repeats the cuts of `blocks` with the missing rows moved to the right. Missing rows have rank 0, so their sums
    /// are those of the cut at that rank.
    #[simd]
    pub fn repeat_with_missing_right<S: Simd>(&mut self, simd: S, blocks: Range<usize>) {
        let width = self.width;
        let ranks = self.vectors()[blocks.start * width..].iter().step_by(width);
        let missing = blocks.start * LANES + find(simd, ranks, 0).expect("the missing rows have a cut");
        let copy = self.blocks * width;
        self.extend(blocks.len());
        let (old, new) = self.lanes.blocks_mut(self.blocks * width * LANES).split_at_mut(copy);
        let missing_sums = &old[missing / LANES * width..][1..width];
        for (old, new) in old[blocks.start * width..].chunks_exact(width).zip(new.chunks_exact_mut(width)) {
            new[0] = old[0];
            for ((old, new), missing_sums) in old[1..].iter().zip(&mut new[1..]).zip(missing_sums) {
                (i32x16::load_array_ref(simd, old) - missing_sums[missing % LANES]).store_array(new);
            }
        }
    }
}
