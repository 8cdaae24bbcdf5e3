//! Targets from Python, and answers in their units.

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::dataset::{NamedTarget, Schema};
use crate::metrics::{self, FollowUp};

/// A target's name, each row's number or the index of its class, and its classes.
#[derive(FromPyObject)]
pub struct Column<'py>(String, PyReadonlyArray1<'py, f64>, Option<Vec<String>>);

/// What is to be predicted.
#[derive(FromPyObject)]
pub struct Target<'py> {
    columns: Vec<Column<'py>>,
    pub weights: Option<PyReadonlyArray1<'py, f64>>,
    /// Whether the columns are a time and an event.
    pub survival: bool,
}

impl Target<'_> {
    /// What copies the columns. That is left to the job, which knows what to do if memory runs out.
    pub fn copier(&self) -> impl FnOnce() -> Vec<NamedTarget> + Send {
        let views = Vec::from_iter(self.columns.iter().map(|own| (&own.0, own.1.as_array(), &own.2)));
        move || {
            let copies = views.into_iter().map(|(name, values, classes)| NamedTarget {
                name: name.clone(),
                values: values.to_vec(),
                classes: classes.clone(),
                unit: None,
            });
            copies.collect()
        }
    }
}

/// The values of each target.
pub fn to_vecs(targets: &[PyReadonlyArray1<f64>]) -> Vec<Vec<f64>> {
    targets.iter().map(|values| values.as_array().to_vec()).collect()
}

/// Rows of a forest's answers, with each of several targets on its own scale.
pub fn in_units(schema: &Schema, answers: Vec<f64>) -> Vec<f64> {
    if schema.several().is_empty() {
        return answers;
    }
    let rows = answers.chunks_exact(schema.output().width());
    rows.flat_map(|row| schema.several().iter().flat_map(|target| target.channels.answer(row))).collect()
}

/// Harrell's concordance of some risks; `None` if no two rows can be compared.
#[pyfunction]
pub fn concordance(times: Vec<f64>, events: Vec<f64>, risks: Vec<f64>) -> Option<f64> {
    metrics::concordance(&FollowUp::all(&times, &events, &vec![1.0; risks.len()]), &risks)
}
