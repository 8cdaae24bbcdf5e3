//! Random forests for tables.

pub mod dataset;
pub mod table;
