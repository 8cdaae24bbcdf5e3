//! What a forest learns from and predicts on: column-major features and a target, all as numbers.

mod data;

pub use data::{Dataset, Feature, Features, Target, Task};
