//! The program, run as a user runs it.

mod anomalies;
mod cases;
mod cautions;
mod decisions;
mod drift;
mod edited_models;
mod errors;
mod estimates;
mod extremes;
mod files;
mod manual;
mod memory;
mod model_file;
mod monotone;
#[path = "../common/sandbox.rs"]
#[allow(dead_code, reason = "other suites use the rest")]
mod sandbox;
mod screen;
mod selection;
mod several;
mod showing;
mod steps;
mod survival;
mod text;
mod training_rows;
mod weights;
