//! Trains a model on arrays.

use anyhow::{Context, Result, anyhow};
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use serde_json::{Map, Value};

use super::frame::Arrays;
use super::model::Model;
use super::targets::{Target, in_units};
use super::work::{self, Stop};
use crate::cautions::Repeats;
use crate::dataset::{Loaded, Output, Schema};
use crate::model::{self, Merger, Monotone, Recipe, Trained};
use crate::train::Settings;

type Rows<'py> = Bound<'py, PyArray1<usize>>;
/// The rows that have an OOB prediction, and for each its label's index, number or risk, and its whole answer.
type Oob<'py> = (Rows<'py>, Bound<'py, PyArray1<f64>>, Bound<'py, PyArray1<f64>>);

/// Where growing starts.
#[derive(FromPyObject)]
pub enum Start<'py> {
    /// At the tree of this number.
    Number(usize),
    /// After the trees of this model, which count towards those that the settings ask for.
    After(Bound<'py, Model>),
}

/// `settings` is JSON with keys of a model file's `settings`. The last result lists the rows that trees could draw, unless those are all.
#[pyfunction]
pub fn train<'py>(
    py: Python<'py>,
    arrays: Arrays<'py>,
    names: Vec<String>,
    target: Target<'py>,
    settings: &str,
    start: Start<'py>,
    threads: usize,
) -> PyResult<(Model, Option<Oob<'py>>, Option<Rows<'py>>)> {
    let (frame, copy_targets, survival) = (arrays.frame()?, target.copier(), target.survival);
    let weights = target.weights.as_ref().map(|weights| weights.as_array());
    let (first, earlier) = match &start {
        Start::Number(first) => (*first, None),
        Start::After(earlier) => (0, Some(earlier.get())),
    };
    let (model, oob, used) = work::run(py, threads, |stop| {
        let unusable = |problem| anyhow!("cannot train on this table: {problem}");
        let mut targets = copy_targets();
        let (schema, features) = Schema::learn(frame.typed(names)?, &mut targets, survival).map_err(unusable)?;
        let targets = targets.into_iter().map(|target| target.values).collect();
        let data = Loaded::new(schema, features, targets, weights.map(|weights| weights.to_vec())).map_err(unusable)?;
        let recipe = recipe(&data, settings)?;
        let trained = match earlier {
            Some(earlier) => add_trees(&earlier.0, &data, &recipe, stop)?,
            None if first > 0 => later_trees(first, &data, recipe.clone(), stop)?,
            None => model::Model::train(&data, &recipe, &|_| stop.flow())?,
        };
        let usable = || {
            let kept = data.table_rows();
            let parts = recipe.divide(&data, Repeats::default());
            parts.map(|parts| Vec::from_iter(parts.training_rows.iter().map(|&row| kept[row as usize])))
        };
        let used = (trained.model.header.training.rows != frame.rows).then(usable).transpose()?;
        let oob = trained.oob.map(|oob| {
            let of_input = |&row: &u32| used.as_ref().map_or(row as usize, |used| used[row as usize]);
            let rows: Vec<usize> = oob.rows.iter().map(of_input).collect();
            let (all, width) = (&oob.outcomes.probabilities, oob.outcomes.output.width());
            let mut probabilities = vec![0.0; all.rows().len() * width];
            probabilities.chunks_exact_mut(width).enumerate().for_each(|(row, out)| all.read(row, out));
            (rows, oob.outcomes.points, in_units(&data.schema, probabilities))
        });
        Ok((trained.model, oob, used))
    })?;
    let oob =
        oob.map(|(rows, points, values)| (rows.into_pyarray(py), points.into_pyarray(py), values.into_pyarray(py)));
    Ok((Model(model), oob, used.map(|rows| rows.into_pyarray(py))))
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
    // scikit-learn constrains the probability of the second class, and the library that of the positive one.
    if recipe.effects.setting().is_some() && data.dataset.target.output == Output::Classes(2) {
        let Monotone { increasing, decreasing } = &mut recipe.effects;
        if recipe.decision.settled(&data.schema, &data.dataset, true)?.class(&data.schema)? == Some(0) {
            std::mem::swap(increasing, decreasing);
        }
    }
    Ok(recipe)
}

fn later_trees(first: usize, data: &Loaded, mut recipe: Recipe, stop: &Stop) -> Result<Trained> {
    recipe.settings.trees = recipe.settings.trees.saturating_add(first);
    let model = model::Model::train_trees(data, &recipe, first..recipe.settings.trees, &|_| stop.flow())?;
    Ok(Trained { model, oob: None, training_rows: Vec::new(), holdout: None })
}

fn add_trees(earlier: &model::Model, data: &Loaded, recipe: &Recipe, stop: &Stop) -> Result<Trained> {
    let (mut merger, numbers) = (Merger::of_one_job(), earlier.forest.trees.len()..recipe.settings.trees);
    merger.add("the earlier trees", earlier.clone())?;
    if !numbers.is_empty() {
        merger.add("the new ones", model::Model::train_trees(data, recipe, numbers, &|_| stop.flow())?)?;
    }
    Ok(merger.finish(recipe.has_oob().then_some(data))?)
}
