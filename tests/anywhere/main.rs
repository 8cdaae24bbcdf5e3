//! A forest is the same in every form, and however many machines grew it. ONNX is run in `tests/python`.

mod compact;
mod fixtures;
mod forests;
mod library;
mod manual;
#[path = "../common/sandbox.rs"]
#[allow(dead_code, reason = "other suites use the rest")]
mod sandbox;
mod shards;
mod support;
