//! Draws a few features for a node, gathers their ranks, and finds which of them vary.

use fearless_simd::{Simd, prelude::*};

use super::FeatureDraw;
use crate::simd::{Lanes, load};
use crate::train::Random;
use crate::train::ranks::{MOST_GATHERED, Reach};
use crate::train::view::TreeView;

/// The most features in a batch: each has a bit in a word.
pub const MOST_SLOTS: usize = MOST_GATHERED;

/// Slots of ranks, a feature in each.
pub struct Batch<'a> {
    features: &'a mut [u32; MOST_SLOTS],
    ranks: &'a mut [Lanes],
    blocks: usize,
    used: usize,
    /// A bit for each slot whose feature varies in the node.
    varying: u32,
}

/// Slots, a bit each.
#[derive(Clone, Copy)]
pub struct Slots(pub u32);

impl Iterator for Slots {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let slot = (self.0 != 0).then_some(self.0.trailing_zeros() as usize % MOST_SLOTS)?;
        self.0 &= self.0 - 1;
        Some(slot)
    }
}

impl<'a> Batch<'a> {
    /// An empty batch whose slots have this many blocks of ranks.
    #[inline(always)]
    pub fn new(features: &'a mut [u32; MOST_SLOTS], ranks: &'a mut [Lanes], blocks: usize) -> Self {
        Self { features, ranks, blocks, used: 0, varying: 0 }
    }

    /// Fills `slots` slots, or stops once no more varying features are wanted or none are left.
    #[inline(always)]
    pub fn fill<S: Simd, const ROWS: usize>(
        &mut self,
        simd: S,
        view: &TreeView,
        rows: Reach<ROWS>,
        slots: usize,
        draw: &mut FeatureDraw,
        random: &mut Random,
    ) {
        let (slots, mut wanted) = (slots.min(draw.remaining()), draw.wanted);
        while (wanted > 0) & (self.used < slots) {
            // A large node reads its rows once for several features.
            let count = if ROWS > 0 { 1 } else { wanted.min(slots - self.used) };
            wanted -= self.add::<S, ROWS>(simd, view, rows, draw.draw(count, random));
        }
        draw.wanted = wanted;
    }

    /// Gives each of `features` a slot, and returns how many of them vary.
    #[inline(always)]
    pub fn add<S: Simd, const ROWS: usize>(
        &mut self,
        simd: S,
        view: &TreeView,
        rows: Reach<ROWS>,
        features: &[u32],
    ) -> usize {
        let (blocks, mut count) = (self.blocks, 0);
        let ranks = &mut self.ranks[self.used * blocks..][..features.len() * blocks];
        view.gather::<S, ROWS>(simd, features, rows, ranks);
        for (index, &feature) in features.iter().enumerate() {
            let varies = varies::<S, ROWS>(simd, &ranks[index * blocks..][..blocks]);
            self.features[self.used % MOST_SLOTS] = feature;
            self.varying |= u32::from(varies) << (self.used % MOST_SLOTS);
            (count, self.used) = (count + usize::from(varies), self.used + 1);
        }
        count
    }

    #[inline(always)]
    pub fn varying(&self) -> Slots {
        Slots(self.varying)
    }

    #[inline(always)]
    pub fn feature(&self, slot: usize) -> usize {
        self.features[slot % MOST_SLOTS] as usize
    }

    #[inline(always)]
    pub fn ranks(&self, slot: usize) -> &[Lanes] {
        &self.ranks[slot * self.blocks..][..self.blocks]
    }

    /// Tells `draw`, which has drawn nothing since, which features were constant.
    #[inline(always)]
    pub fn report_constants(&self, draw: &mut FeatureDraw) {
        for slot in Slots(((1u64 << self.used) - 1) as u32 & !self.varying) {
            draw.mark_constant(self.used - slot);
        }
    }
}

#[inline(always)]
fn varies<S: Simd, const ROWS: usize>(simd: S, ranks: &[Lanes]) -> bool {
    let (first, mut differences) = (ranks[0][0], 0);
    for (block, ranks) in ranks.iter().enumerate() {
        differences |= load(simd, ranks).simd_ne(first).to_bitmask();
        if ROWS == 0 && block >= 2 && differences != 0 {
            break;
        }
    }
    differences != 0
}
