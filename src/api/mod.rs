//! The library's front door: the few names at the crate's root. Each wraps the internals, so that those can change.

mod answers;
mod data;
mod error;
mod model;
mod options;

pub use answers::{Drift, Explanation, Predictions, Scores};
pub use data::Data;
pub use error::{Error, ErrorKind};
pub use model::Model;
pub use options::Options;
