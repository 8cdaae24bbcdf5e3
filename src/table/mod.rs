//! Named, typed columns.

mod numbers;

pub use numbers::Numbers;
