//! Tables as people save them are read right, or refused with the cause.

mod archives;
mod codes;
mod faults;
mod formats;
mod json;
mod layouts;
mod measures;
mod models;
#[cfg(feature = "parquet")]
mod parquet;
mod prediction;
mod program;
mod properties;
mod roles;
#[path = "../common/sandbox.rs"]
#[allow(dead_code, reason = "other suites use the rest")]
mod sandbox;
mod serving;
mod spellings;
mod support;
mod values;
#[cfg(feature = "xlsx")]
mod workbooks;
#[cfg(all(feature = "parquet", feature = "xlsx"))]
mod writers;
