//! A model in forms that other programs read.

pub mod onnx;
