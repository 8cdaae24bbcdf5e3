//! Random forests for tables.

pub mod dataset;
pub mod read;
pub mod table;
