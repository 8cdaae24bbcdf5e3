//! Random forests for tables: the library behind the `rf` program.
//!
//! From a file to a model and back:
//!
//! ```
//! use rforest::dataset::{self, Roles};
//! use rforest::model::{Model, Recipe};
//! use rforest::read::{ReadOptions, Source};
//! use rforest::train::{Settings, UNWATCHED};
//!
//! let roles = Roles { target: "species".into(), ..Roles::default() };
//! let data = dataset::load(&[Source::new("data/penguins.csv")], &ReadOptions::default(), &roles)?;
//! let model = Model::train(&data, &Recipe::new(Settings::for_dataset(&data.dataset)), UNWATCHED)?.model;
//!
//! let mut json = Vec::new();
//! model.write_json(&mut json)?;
//! let answers = Model::from_bytes(&json)?.predict(&data.dataset.features);
//! assert_eq!(model.schema().classes().unwrap()[answers.points[0] as usize], "Adelie");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! From numbers that are already in memory:
//!
//! ```
//! use rforest::dataset::{Dataset, Feature, Features, Target};
//! use rforest::train::{self, Settings};
//!
//! let hours: Vec<f64> = (0..100).map(f64::from).collect();
//! let target = Target { values: hours.iter().map(|hours| 3.0 * hours).collect(), classes: None };
//! let dataset = Dataset::new(vec![Feature::number(hours)], target);
//! let forest = train::fit(&dataset, &Settings { trees: 50, ..Settings::for_dataset(&dataset) })?;
//!
//! let predicted = forest.predict(&Features::new(vec![Feature::number(vec![40.0])]));
//! assert!((predicted.values[0] - 120.0).abs() < 5.0);
//! # Ok::<(), train::Error>(())
//! ```
//!
//! The library never prints or exits: notes and errors come back as data. Work runs on rayon's current thread pool, and
//! neither its size nor the CPU changes a result.
//!
//! Data flows down this list, and a module uses only those above it.
//!
//! | Module | Job |
//! |---|---|
//! | [`table`] | named columns, and what their cells mean |
//! | [`read`] | a file → a table |
//! | [`dataset`] | a table → features, target and schema |
//! | [`forest`] | trees, and the predictor |
//! | [`metrics`] | predictions and truth → scores |
//! | [`train`] | a dataset → a forest |
//! | [`uncertainty`] | out-of-bag predictions, calibration, intervals, quantiles |
//! | [`model`] | all of that as one thing that can be saved |
//! | [`export`] | a model → ONNX |
//! | [`tuning`] | cross-validation and tuning |
//! | [`explain`] | importance, SHAP, partial dependence, proximity, imputation |
//! | [`report`] | a model → words, pictures and a page |

pub mod atomic_file;
pub mod dataset;
pub mod explain;
pub mod export;
pub mod forest;
pub mod impute;
pub mod memory;
pub mod metrics;
pub mod model;
pub mod read;
pub mod report;
pub mod simd;
pub mod sparse;
pub mod table;
pub mod train;
pub mod tuning;
pub mod uncertainty;

// The wheel holds the program too, which knows the library by its public name.
#[cfg(feature = "python")]
extern crate self as rforest;
#[cfg(feature = "python")]
mod cli;
#[cfg(feature = "python")]
mod python;
