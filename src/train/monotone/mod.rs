//! Monotone effects: trees whose answer never falls, or never rises, as one feature grows and the others stay.
//!
//! A split on such a feature puts a boundary between its sides' means, and all leaves of one side stay below it and
//! all of the other above. The search only [prefers](super::split) cuts that fit; it is the last pass over the
//! [leaves] that keeps the promise, whatever they were grown on. Sums, medians and votes of such trees keep it too.

mod leaves;

use serde::{Deserialize, Serialize};

pub use leaves::made_monotone;

/// Which way the answer may move as a feature grows. With two classes, the answer is the second one's share.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    /// Either way.
    #[default]
    Free,
    /// Never down.
    Increasing,
    /// Never up.
    Decreasing,
    /// Not at all: no split uses the feature.
    Flat,
}

/// The least and the most that the leaves under a node may answer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub least: f64,
    pub most: f64,
}

/// What keeps the two sides of a split in order.
#[derive(Clone, Copy)]
pub struct Boundary {
    pub value: f64,
    /// Whether the right side is the one above it.
    pub rises: bool,
}

impl Direction {
    /// Whether the right side of a split must be the higher, if it must be either.
    #[inline(always)]
    pub fn rises(self) -> Option<bool> {
        match self {
            Self::Increasing => Some(true),
            Self::Decreasing => Some(false),
            Self::Free | Self::Flat => None,
        }
    }
}

impl Default for Bounds {
    fn default() -> Self {
        Self::NONE
    }
}

impl Bounds {
    pub const NONE: Self = Self { least: f64::NEG_INFINITY, most: f64::INFINITY };

    pub fn clamp(self, value: f64) -> f64 {
        value.max(self.least).min(self.most)
    }

    /// Where to part two sides of these means and weights. The midpoint would let a few extreme rows cap all the
    /// others, so the heavier side gets more of the room between the means.
    pub fn between(self, means: [f64; 2], weights: [f64; 2]) -> f64 {
        let [left, right] = means.map(|mean| self.clamp(mean));
        self.clamp(left + (right - left) * (weights[0] / (weights[0] + weights[1])))
    }

    /// The bounds of a split's left side and of its right.
    #[inline(always)]
    pub fn divided(self, boundary: Option<Boundary>) -> [Self; 2] {
        let Some(Boundary { value, rises }) = boundary else { return [self; 2] };
        let (below, above) = (Self { most: value, ..self }, Self { least: value, ..self });
        if rises { [below, above] } else { [above, below] }
    }
}
