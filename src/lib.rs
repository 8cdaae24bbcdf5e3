//! Random forests for tables: the library behind the `rf` program.
//!
//! From a file to a saved model, and back to labels and probabilities:
//!
//! ```
//! use rforest::{Data, Model, Options};
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("penguins.json");
//! let model = Model::train(&Data::from_file("data/penguins.csv"), &Options::new("species"))?;
//! assert!(model.oob_scores().unwrap().accuracy > Some(0.97));
//! model.save(&path)?;
//!
//! let answers = Model::load(&path)?.predict(&Data::from_file("data/new-penguins.csv"))?;
//! assert_eq!(answers.labels, ["Adelie", "Gentoo", "Chinstrap"]);
//! assert!(answers.probabilities[0][0] > 0.9);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! From numbers that are already in memory:
//!
//! ```
//! use rforest::{Data, Model, Options};
//!
//! let hours: Vec<f64> = (0..100).map(f64::from).collect();
//! let data = Data::from_matrix(&hours, 1)?.with_numbers("pay", hours.iter().map(|hours| 3.0 * hours))?;
//! let model = Model::train(&data, &Options::new("pay").trees(50))?;
//!
//! let pay = model.predict(&Data::from_matrix(&[40.0], 1)?)?.numbers[0];
//! assert!((pay - 120.0).abs() < 5.0);
//! assert!(model.predict(&Data::from_matrix(&[40.0, 7.0], 2)?).is_err());
//! # Ok::<(), rforest::Error>(())
//! ```
//!
//! The library never prints or exits: notes and errors come back as data. Work runs on rayon's current thread pool, and
//! neither its size nor the CPU changes a result.
//!
//! | Feature, each on by default | Adds |
//! |---|---|
//! | `cli` | the `rf` program, with its report and `onnx` |
//! | `onnx` | `Model::to_onnx` |
//! | `parquet`, `xlsx`, `zstd` | reading Parquet, workbooks and Zstandard |
//!
//! docs/architecture.md shows what lies behind these names.

// Parts of the inside serve only the program or Python, so only a build with both can tell what is unused.
#![cfg_attr(not(feature = "python"), allow(dead_code, unused_imports))]

mod api;
mod atomic_file;
mod cautions;
#[cfg(feature = "cli")]
mod cli;
mod dataset;
mod drift;
mod explain;
#[cfg(feature = "onnx")]
mod export;
mod forest;
mod impute;
mod memory;
mod metrics;
mod model;
#[cfg(feature = "python")]
mod python;
mod read;
#[cfg(feature = "cli")]
mod report;
mod simd;
mod sparse;
mod steps;
mod table;
mod train;
mod tuning;
mod uncertainty;

pub use api::{Data, Drift, Error, ErrorKind, Explanation, Model, Options, Predictions, Scores};
pub use cautions::{Caution, CautionKind};
pub use dataset::Task;
pub use forest::Combine;
pub use model::ClassWeights;
pub use train::{Criterion, FeatureCount, Sampling, Splitter};

/// What `main` needs. It is no part of the library's interface.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod program {
    pub use crate::cli::allocator::Allocator;
    pub use crate::cli::early_exit::out_of_memory;
    pub use crate::cli::run;
}

/// The inside, for this project's own tests and fuzzers. It changes without notice.
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals {
    macro_rules! open {
        ($($module:ident)*) => {$(
            pub mod $module {
                pub use crate::$module::*;
            }
        )*};
    }
    open!(cautions dataset drift explain forest impute metrics model read steps table train tuning uncertainty);
    #[cfg(feature = "cli")]
    open!(export report);
}
