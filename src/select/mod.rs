//! Judges settings by training with them: cross-validation, and the search for the best.

mod cv;
mod judge;
mod ladders;
mod tune;

pub use cv::{CrossValidation, Folds, cross_validate};
pub use ladders::Knob;
pub use tune::{Search, Trial, Tuned, tune};
