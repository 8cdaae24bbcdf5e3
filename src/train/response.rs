//! What a tree's splits are judged on, where that is not simply the dataset's target.

use std::borrow::Cow;

use super::Random;
use crate::forest::{LeafEntries, Leaves};

/// A kind of forest: what its trees split on, and what their leaves hold. This is the "relabelling" of generalised
/// random forests (Athey, Tibshirani and Wager 2019). The grower, its search and the predictor stay as they are.
pub trait Response: Sync {
    /// A finite number for each of the dataset's rows. One tree's splits lower the squared error of these, and it stops
    /// where they are all equal. A response of many channels gives each tree a random projection of them.
    fn labels(&self, random: &mut Random) -> Cow<'_, [f64]>;

    /// What the leaves hold, given each one's rows with their weights.
    fn leaves(&self, members: &LeafEntries) -> Leaves;
}
