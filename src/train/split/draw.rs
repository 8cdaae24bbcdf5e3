//! Draws features for a node without replacement, and remembers down the tree which are constant.
//!
//! The list holds the known constants, then the features drawn for this node, then the rest. A node only rearranges
//! the part after its ancestors' constants, so those stay valid for every node that is still waiting.

use crate::train::Random;

#[derive(Clone, Default)]
pub struct FeatureDraw {
    features: Vec<u32>,
    constants: usize,
    drawn: usize,
}

impl FeatureDraw {
    /// For a tree that may use `usable` of the `total` features.
    pub fn new(total: usize, usable: usize, random: &mut Random) -> Self {
        let mut features: Vec<u32> = (0..total as u32).collect();
        if usable < total {
            random.choose(&mut features, usable);
            features.truncate(usable);
        }
        Self { features, constants: 0, drawn: 0 }
    }

    /// Starts a node whose parent ended with this many known constants.
    #[inline(always)]
    pub fn start_node(&mut self, constants: usize) {
        (self.constants, self.drawn) = (constants, constants);
    }

    #[inline(always)]
    pub fn constants(&self) -> usize {
        self.constants
    }

    /// Draws up to `count` more features, and returns their places.
    #[inline(always)]
    pub fn draw(&mut self, count: usize, random: &mut Random) -> std::ops::Range<usize> {
        let (start, len) = (self.drawn, self.features.len());
        self.drawn = len.min(start + count);
        for place in start..self.drawn {
            self.features.swap(place, place + random.below(len - place));
        }
        start..self.drawn
    }

    #[inline(always)]
    pub fn features(&self) -> &[u32] {
        &self.features
    }

    /// Notes that the feature at `place` is constant. Later places keep their features.
    #[inline(always)]
    pub fn mark_constant(&mut self, place: usize) {
        self.features.swap(self.constants, place);
        self.constants += 1;
    }
}
