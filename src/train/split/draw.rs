//! Draws features for a node without replacement, and remembers down the tree which are constant.
//!
//! The list holds the known constants, then the features drawn for this node, then the rest. A node only rearranges
//! the part after its ancestors' constants, so those stay valid for every node that is still waiting.

use crate::dataset::Feature;
use crate::train::{Direction, Random, Settings};

#[derive(Clone, Default)]
pub struct FeatureDraw {
    features: Vec<u32>,
    constants: usize,
    drawn: usize,
    /// How many more features the node is to try.
    pub wanted: usize,
}

impl FeatureDraw {
    /// For one tree on `all` the features, except those that the settings call flat. `has_text` saves looking for words.
    pub fn new(all: &[Feature], has_text: bool, settings: &Settings, random: &mut Random) -> Self {
        let (usable, tried) = settings.feature_counts(all.len());
        let mut features: Vec<u32> = (0..all.len() as u32).collect();
        if settings.monotone.contains(&Direction::Flat) {
            features.retain(|&feature| settings.monotone[feature as usize] != Direction::Flat);
        }
        if usable < features.len() {
            random.choose(&mut features, usable);
            features.truncate(usable);
        }
        // Thousands of words would crowd the other columns out, so those are listed several times: enough for half the
        // draws that they would get alone. Their full due costs accuracy where the words matter (benches/text.py).
        let among = if has_text { &features[..] } else { &[] };
        let others = Vec::from_iter(among.iter().copied().filter(|&feature| !all[feature as usize].is_text));
        if (1..features.len()).contains(&others.len()) {
            let due = settings.max_features.of(others.len()).min(others.len()).min(tried);
            let times = (features.len() - others.len()) * due / (others.len() * (2 * tried - due));
            features.extend(others.repeat(times.saturating_sub(1)));
        }
        Self { features, constants: 0, drawn: 0, wanted: 0 }
    }

    /// Starts a node whose parent ended with this many known constants.
    #[inline(always)]
    pub fn start_node(&mut self, constants: usize, wanted: usize) {
        (self.constants, self.drawn, self.wanted) = (constants, constants, wanted);
    }

    #[inline(always)]
    pub fn constants(&self) -> usize {
        self.constants
    }

    /// How many features the node has not drawn yet.
    #[inline(always)]
    pub fn remaining(&self) -> usize {
        self.features.len() - self.drawn
    }

    /// Draws `count` more features.
    #[inline(always)]
    pub fn draw(&mut self, count: usize, random: &mut Random) -> &[u32] {
        let undrawn = &mut self.features[self.drawn..];
        self.drawn += count;
        random.choose(undrawn, count)
    }

    /// The features that the node drew and that vary.
    pub fn tried(&self) -> &[u32] {
        &self.features[self.constants..self.drawn]
    }

    /// Notes that the feature drawn this long ago, 1 for the last, is constant. Later ones keep their places.
    #[inline(always)]
    pub fn mark_constant(&mut self, ago: usize) {
        self.features.swap(self.constants, self.drawn - ago);
        self.constants += 1;
    }
}
