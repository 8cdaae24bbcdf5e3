//! Tables as people save them are read right, or refused with the cause.

mod faults;
mod formats;
mod layouts;
mod prediction;
mod program;
mod properties;
mod roles;
#[path = "../common/sandbox.rs"]
#[allow(dead_code, reason = "other suites use the rest")]
mod sandbox;
mod support;
mod values;
