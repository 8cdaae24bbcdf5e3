//! What a tree's splits are judged on, where that is not simply the dataset's target.

use std::borrow::Cow;

use super::Random;
use crate::forest::{Entry, LeafEntries, Leaves};

/// A kind of forest: what its trees split on, and what their leaves hold. This is the "relabelling" of generalised
/// random forests (Athey, Tibshirani and Wager 2019). The grower, its search and the predictor stay as they are.
pub trait Response: Sync {
    /// A finite number for each of the dataset's rows. One tree's splits lower the squared error of these, and it stops
    /// where they are all equal. A response of many channels gives each tree a random projection of them.
    fn labels(&self, random: &mut Random) -> Cow<'_, [f64]>;

    /// The fewest rows of a node that gets labels of its own, in place of its parent's.
    fn least_relabelled(&self) -> usize {
        usize::MAX
    }

    /// Adds a label for each of such a node's rows. They come with their weights, in the order of the target's values.
    fn relabel(&self, _rows: &[Entry], _random: &mut Random, _labels: &mut Vec<f64>) {}

    /// What the leaves hold, given each one's rows with their weights.
    fn leaves(&self, members: &LeafEntries) -> Leaves;
}
