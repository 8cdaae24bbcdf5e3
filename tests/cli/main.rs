//! The program, run as a user runs it.

mod cases;
mod errors;
mod estimates;
mod files;
mod manual;
mod memory;
mod model_file;
#[path = "../common/sandbox.rs"]
#[allow(dead_code, reason = "other suites use the rest")]
mod sandbox;
mod selection;
mod showing;
