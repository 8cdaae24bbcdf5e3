//! Grown trees, and the one predictor that serves both tasks.

mod assemble;
mod block;
mod builder;
mod inputs;
pub(crate) mod key;
mod predict;
mod tree;
mod walk;

use serde::{Deserialize, Serialize};

pub(crate) use assemble::Leaves;
pub use block::{Block, RowSet};
pub(crate) use builder::TreeBuilder;
pub use inputs::Inputs;
pub use predict::Predictions;
pub(crate) use predict::{median, variance};
pub use tree::{ClassWeight, Leaf, LevelOrder, Node, Split, Tree};

/// Trees that predict together.
#[derive(Clone, Debug, PartialEq)]
pub struct Forest {
    /// At least one tree.
    pub trees: Vec<Tree>,
    /// For classification, how many classes there are.
    pub classes: Option<usize>,
    /// How the trees' answers become one.
    pub combine: Combine,
}

/// How the trees' answers become one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Combine {
    /// The mean of the leaves' values or class shares.
    #[default]
    Mean,
    /// Classification: each tree gives one vote, to its leaf's heaviest class.
    Majority,
    /// Regression: the median of the leaves' values.
    Median,
}

impl Forest {
    /// The number of nodes in all trees, leaves included.
    pub fn node_count(&self) -> usize {
        self.trees.iter().map(Tree::node_count).sum()
    }
}
