//! A forest is the same in every form, and however many machines grew it. ONNX is run in `tests/python`.

mod compact;
mod fixtures;
mod forests;
mod manual;
mod shards;
mod support;
