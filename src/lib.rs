//! Random forests for tables.

pub mod dataset;
pub mod forest;
pub mod read;
pub mod simd;
pub mod table;
pub mod train;
