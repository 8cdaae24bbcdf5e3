//! Why a forest answers as it does: what matters, what each value did, and which rows are alike.
//!
//! Everything here speaks of columns, not features: the parts of a date are moved, credited and explained as one.

mod boruta;
mod columns;
mod corrected;
mod dependence;
mod eval_set;
mod importance;
mod impurity;
mod learning;
mod loss;
mod permutation;
mod proximity;
mod reasons;
mod shadows;
mod shap;

pub use boruta::{Decision, Verdict, boruta};
pub use columns::Columns;
pub use corrected::corrected_importance;
pub use dependence::{Axis, Dependence};
pub use eval_set::{EvalKind, EvalSet};
pub use importance::{Importance, ranked};
pub use impurity::impurity_importance;
pub use learning::LearningCurve;
pub use permutation::permutation_importance;
#[cfg(feature = "internals")]
pub use proximity::Neighbour;
pub use proximity::Proximity;
pub use shadows::trees_for_width;
pub use shap::Shap;

use crate::train::{Purpose, Random};

/// Called from any thread with the share of the whole job that has just been done.
pub type Progress<'a> = &'a (dyn Fn(f64) + Sync);

/// Progress that nobody follows.
pub const UNFOLLOWED: Progress = &|_| {};

/// The random streams of this module. Each has a range of its own, for its rounds.
#[derive(Clone, Copy)]
enum Stream {
    Sample,
    Donors,
    Shadows,
    Thinning,
}

/// The rows in random order.
fn shuffled(rows: usize, seed: u64, stream: Stream, round: usize) -> Vec<u32> {
    let mut order: Vec<u32> = (0..rows as u32).collect();
    Random::new(seed, Purpose::Explanation, (stream as usize) << 24 | round).shuffle(&mut order);
    order
}

/// All the rows, or a random choice of `most` of them, in rising order.
pub fn sample(rows: usize, most: usize, seed: u64) -> Vec<u32> {
    let mut chosen = shuffled(rows, seed, Stream::Sample, 0);
    chosen.truncate(most);
    chosen.sort_unstable();
    chosen
}
