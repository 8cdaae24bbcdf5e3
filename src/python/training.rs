//! Trains a model on arrays.

use anyhow::{Context, Result, anyhow};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use serde_json::{Map, Value};

use super::frame::Arrays;
use super::model::Model;
use super::work::{self, Stop};
use crate::dataset::{Loaded, NamedTarget, Schema};
use crate::model::{self, Merger, Recipe, Trained};
use crate::train::Settings;

/// The rows that have an OOB prediction, and for each its label's index or its number, and its probabilities.
type Oob<'py> = (Bound<'py, PyArray1<usize>>, Bound<'py, PyArray1<f64>>, Bound<'py, PyArray1<f64>>);

/// What is to be predicted.
#[derive(FromPyObject)]
pub struct Target<'py> {
    name: String,
    /// Each row's number, or the index of its class.
    values: PyReadonlyArray1<'py, f64>,
    classes: Option<Vec<String>>,
    weights: Option<PyReadonlyArray1<'py, f64>>,
}

/// `settings` is JSON with keys of a model file's `settings`. Given an `earlier` model, only the trees that it lacks grow.
#[pyfunction]
pub fn train<'py>(
    py: Python<'py>,
    arrays: Arrays<'py>,
    names: Vec<String>,
    target: Target<'py>,
    settings: &str,
    earlier: Option<&Model>,
    threads: usize,
) -> PyResult<(Model, Option<Oob<'py>>)> {
    let (frame, Target { name, values, classes, weights }) = (arrays.frame()?, target);
    let (values, weights) = (values.as_array(), weights.as_ref().map(|weights| weights.as_array()));
    let (model, oob) = work::run(py, threads, |stop| {
        let unusable = |problem| anyhow!("cannot train on this table: {problem}");
        let mut targets = [NamedTarget { name, values: values.to_vec(), classes, unit: None }];
        let (schema, features) = Schema::learn(frame.typed(names)?, &mut targets, false).map_err(unusable)?;
        let data = Loaded::new(
            schema,
            features,
            targets.map(|target| target.values).into(),
            weights.map(|weights| weights.to_vec()),
        )
        .map_err(unusable)?;
        let recipe = recipe(&data, settings)?;
        let trained = match earlier {
            Some(earlier) => add_trees(&earlier.0, &data, &recipe, stop)?,
            None => model::Model::train(&data, &recipe, &|_| stop.flow())?,
        };
        let oob = trained.oob.map(|oob| {
            let kept: Vec<usize> =
                (0..frame.rows).filter(|row| data.dropped_rows.binary_search(row).is_err()).collect();
            let rows: Vec<usize> =
                oob.rows.iter().map(|&row| kept[trained.training_rows[row as usize] as usize]).collect();
            let (all, width) = (&oob.outcomes.probabilities, oob.outcomes.output.width());
            let mut probabilities = vec![0.0; all.rows().len() * width];
            probabilities.chunks_exact_mut(width).enumerate().for_each(|(row, out)| all.read(row, out));
            (rows, oob.outcomes.points, probabilities)
        });
        Ok((trained.model, oob))
    })?;
    let oob =
        oob.map(|(rows, points, values)| (rows.into_pyarray(py), points.into_pyarray(py), values.into_pyarray(py)));
    Ok((Model(model), oob))
}

/// The defaults, with the given settings in their place.
fn recipe(data: &Loaded, settings: &str) -> Result<Recipe> {
    let mut recipe = Recipe::new(Settings::for_dataset(&data.dataset));
    // One at a time, so that an error can name its setting.
    for (name, value) in serde_json::from_str::<Map<String, Value>>(settings)? {
        let mut all = serde_json::to_value(&recipe)?;
        *all.get_mut(&name).with_context(|| format!("there is no setting {name}"))? = value;
        recipe = serde_json::from_value(all)
            .with_context(|| format!("bad value for {}", super::wording::parameter(&name)))?;
    }
    Ok(recipe)
}

fn add_trees(earlier: &model::Model, data: &Loaded, recipe: &Recipe, stop: &Stop) -> Result<Trained> {
    let (mut merger, numbers) = (Merger::of_one_job(), earlier.forest.trees.len()..recipe.settings.trees);
    merger.add("the earlier trees", earlier.clone())?;
    if !numbers.is_empty() {
        merger.add("the new ones", model::Model::train_trees(data, recipe, numbers, &|_| stop.flow())?)?;
    }
    Ok(merger.finish(recipe.has_oob().then_some(data))?)
}
