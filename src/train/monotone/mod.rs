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

/// The bounds of each node of a branch, and the boundary of its split. They lie apart from the nodes, which other trees
/// then need not carry.
#[derive(Default)]
pub struct NodeBounds {
    nodes: Vec<(Bounds, Option<Boundary>)>,
    current: usize,
}

impl NodeBounds {
    /// Starts over with a root.
    pub fn start(&mut self, root: Bounds) {
        self.nodes.clear();
        self.nodes.push((root, None));
        self.current = 0;
    }

    /// Those of a node; without monotone effects, the root's.
    pub fn of(&self, node: usize) -> Bounds {
        self.nodes.get(node).unwrap_or(&self.nodes[0]).0
    }

    /// Says which node is searched next, and returns whether its leaves could differ.
    pub fn enter(&mut self, node: usize) -> bool {
        self.current = node;
        self.of(node).least < self.of(node).most
    }

    /// Those of that node.
    pub fn current(&self) -> Bounds {
        self.of(self.current)
    }

    /// Notes the boundary of its best split.
    pub fn set_boundary(&mut self, boundary: Option<Boundary>) {
        self.nodes[self.current].1 = boundary;
    }

    /// Adds the two children of `parent`. A split that only parts missing values from the rest `is_unordered`.
    pub fn add_children(&mut self, parent: usize, is_unordered: bool) {
        let (bounds, boundary) = self.nodes[parent];
        self.nodes.extend(bounds.divided(boundary.filter(|_| !is_unordered)).map(|own| (own, None)));
    }
}
