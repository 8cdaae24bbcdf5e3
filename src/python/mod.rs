//! `rforest._native`, the private module under the Python package. `python/rforest/_native.pyi` declares the same.
//!
//! It only carries data across: the work is the library's, and runs without the interpreter's lock.

mod cluster;
mod frame;
mod model;
mod pool;
mod targets;
mod training;
mod trees;
mod wording;
mod work;

use std::ffi::OsString;

use pyo3::prelude::*;

/// Runs the `rf` program, once in a process, and returns its exit status.
#[pyfunction]
fn main(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| crate::cli::run(arguments))
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<model::Model>()?;
    module.add_class::<cluster::Job>()?;
    module.add_class::<cluster::Merger>()?;
    module.add_function(wrap_pyfunction!(main, module)?)?;
    module.add_function(wrap_pyfunction!(training::train, module)?)?;
    module.add_function(wrap_pyfunction!(targets::concordance, module)?)?;
    module.add_function(wrap_pyfunction!(cluster::predict_file, module)?)
}
