//! Random forests for tables.

pub mod dataset;
pub mod forest;
pub mod simd;
pub mod table;
pub mod train;
