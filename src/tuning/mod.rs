//! Judges settings by training with them: cross-validation, and the search for the best.

mod cv;
mod grid;
mod objective;
mod tune;

pub use cv::{CrossValidation, Folds, cross_validate};
pub use grid::Hyperparameter;
pub use tune::{Search, Trial, Tuned, tune};
