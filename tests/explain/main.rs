//! Explanations, tested against slow and obvious twins, and the commands that show them.

mod browser;
mod commands;
#[path = "../engine/generated.rs"]
#[allow(dead_code, reason = "the engine's tests use the rest")]
mod generated;
mod importance;
mod impute;
mod proximity;
mod report;
#[path = "../common/sandbox.rs"]
#[allow(dead_code, reason = "other suites use the rest")]
mod sandbox;
mod selection;
mod shap;
mod show;
mod support;
