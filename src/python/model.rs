//! A trained model, and all that Python can ask of it. Matrices go back flat, row after row.

use std::borrow::Cow;
use std::ops::Range;
use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyType};

use super::frame::{Arrays, Frame};
use super::targets::{in_units, to_vecs};
use super::trees::{self, NodeArrays};
use super::work::{self, Stop};
use crate::atomic_file;
use crate::dataset::{Loaded, Segments};
use crate::explain::{Columns, EvalSet, Importance, Shap, UNFOLLOWED, impurity_importance};
use crate::export::onnx;
use crate::forest::{Block, Inputs};
use crate::model::{self, Answers, Ask, Form, Judged, Predictor};
use crate::report::Letter;
use crate::table::Case;

/// Between two looks for Ctrl-C, a thread takes at most so many walks down a tree, and so many of the input's values.
const WALKS_AT_ONCE: usize = 1 << 24;
const VALUES_AT_ONCE: usize = 1 << 24;
/// The same for SHAP, which visits every node for every row.
const VISITS_AT_ONCE: usize = 1 << 28;

type Vector<'py, T = f64> = Bound<'py, PyArray1<T>>;

#[pyclass(frozen, module = "rforest._native")]
pub struct Model(pub model::Model);

#[pymethods]
impl Model {
    /// Reads either form of model file.
    #[new]
    fn new(py: Python<'_>, bytes: &[u8]) -> PyResult<Self> {
        let unusable = |error| anyhow!("cannot use this as a model: {error}");
        work::run(py, 0, |_| Ok(Self(model::Model::from_bytes(bytes).map_err(unusable)?)))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyType>, (Bound<'py, PyBytes>,))> {
        Ok((py.get_type::<Self>(), (PyBytes::new(py, &work::run(py, 0, |_| compact(&self.0))?),)))
    }

    /// Writes the form that the name asks for, whole or not at all.
    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        work::run(py, 0, |_| {
            if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("onnx")) {
                let graph = onnx::to_bytes(&self.0)?;
                let written = atomic_file::write(&path, |out| out.write_all(&graph));
                return Ok(written.map_err(|error| model::SaveError::Write(path, error))?);
            }
            Ok(self.0.save(path)?)
        })
    }

    /// The header as the JSON model has it.
    fn header(&self) -> PyResult<String> {
        Ok(String::from_utf8(self.0.header_json()?)?)
    }

    /// Only the header's `schema`, which is far quicker to give.
    fn schema(&self) -> PyResult<String> {
        serde_json::to_string(self.0.schema()).map_err(|error| work::raise(error.into()))
    }

    fn tree_count(&self) -> usize {
        self.0.forest.trees.len()
    }

    /// The `cautions` and the `forward` scores, as `rf train --json` has them.
    fn checks(&self) -> String {
        let forward = self.0.plain_predictor().forward_evaluation();
        serde_json::json!({"cautions": self.0.header.cautions(), "forward": forward}).to_string()
    }

    /// Each row's number, or the index of its label.
    fn predict<'py>(
        &self,
        py: Python<'py>,
        arrays: Arrays<'py>,
        threshold: Option<f64>,
        threads: usize,
    ) -> PyResult<Vector<'py>> {
        self.answer(py, &arrays, &Ask { threshold, ..Ask::default() }, threads, |_, answers| answers.points)
    }

    /// Each row's whole answer: its probabilities, its hazards, or its several targets' numbers and probabilities.
    fn answers<'py>(&self, py: Python<'py>, arrays: Arrays<'py>, threads: usize) -> PyResult<Vector<'py>> {
        self.answer(py, &arrays, &Ask::default(), threads, |_, answers| {
            in_units(self.0.schema(), answers.predictions.values)
        })
    }

    fn quantiles<'py>(
        &self,
        py: Python<'py>,
        arrays: Arrays<'py>,
        levels: Vec<f64>,
        threads: usize,
    ) -> PyResult<Vector<'py>> {
        self.answer(py, &arrays, &Ask { quantiles: levels, ..Ask::default() }, threads, |_, answers| answers.quantiles)
    }

    /// Each row's lower and upper end; for classes, 1 for each that is in the row's set and 0 for the others.
    fn intervals<'py>(
        &self,
        py: Python<'py>,
        arrays: Arrays<'py>,
        level: f64,
        threads: usize,
    ) -> PyResult<Vector<'py>> {
        self.answer(py, &arrays, &Ask { interval: Some(level), ..Ask::default() }, threads, |predictor, answers| {
            let (rule, predictions) = (predictor.interval.expect("it was asked for"), &answers.predictions);
            let Some(classes) = self.0.schema().classes().map(<[_]>::len) else {
                let bounds = |(&point, &spread)| rule.bounds(point, spread);
                return answers.points.iter().zip(&predictions.spreads).flat_map(bounds).collect();
            };
            let mut members = vec![0.0; predictions.values.len()];
            for (row, (shares, &label)) in predictions.rows().zip(&answers.points).enumerate() {
                rule.classes(shares, label as usize).for_each(|class| members[row * classes + class] = 1.0);
            }
            members
        })
    }

    /// For each row, the node that it reaches in each tree.
    fn leaves<'py>(&self, py: Python<'py>, arrays: Arrays<'py>, threads: usize) -> PyResult<Vector<'py, u32>> {
        let frame = arrays.frame()?;
        let nodes: Vec<Vec<u32>> = self.0.forest.trees.iter().map(trees::leaf_nodes).collect();
        let by_row = |inputs: Inputs| {
            let leaves = Block::leaves(&self.0.forest.trees, inputs, 0..inputs.rows());
            let of_row = |row: usize| leaves.iter().zip(&nodes).map(move |(leaves, nodes)| nodes[leaves[row] as usize]);
            (0..inputs.rows()).flat_map(of_row).collect()
        };
        Ok(work::run(py, threads, |stop| self.walk(&frame, stop, by_row))?.into_pyarray(py))
    }

    /// For each tree, the parent of each node. The root has itself.
    fn parents<'py>(&self, py: Python<'py>) -> PyResult<Vec<Vector<'py, u32>>> {
        let all = work::run(py, 1, |_| Ok(Vec::from_iter(self.0.forest.trees.iter().map(trees::parents))))?;
        Ok(all.into_iter().map(|parents| parents.into_pyarray(py)).collect())
    }

    /// One tree's nodes, as arrays by name.
    fn tree<'py>(&self, py: Python<'py>, position: usize) -> PyResult<Bound<'py, PyDict>> {
        work::run(py, 1, |_| NodeArrays::new(&self.0, position))?.into_dict(py)
    }

    /// For each tree, the training rows that it drew, each as often as it did.
    fn bags<'py>(&self, py: Python<'py>, threads: usize) -> PyResult<Vec<Vector<'py, i32>>> {
        let all = work::run(py, threads, |_| trees::bags(&self.0))?;
        Ok(all.into_iter().map(|rows| rows.into_pyarray(py)).collect())
    }

    /// For each row, the SHAP value of each column and then the base, for one target's number or one of its classes.
    fn shap<'py>(
        &self,
        py: Python<'py>,
        arrays: Arrays<'py>,
        target: usize,
        output: usize,
        threads: usize,
    ) -> PyResult<Vector<'py>> {
        let (frame, columns) = (arrays.frame()?, Columns::of(self.0.schema()));
        let values = work::run(py, threads, |stop| {
            let model = self.single(target)?;
            ensure!(output < model.forest.output.width(), "the model has no output {output}");
            in_pieces(&frame, VISITS_AT_ONCE / model.forest.node_count(), stop, |rows| {
                let features = frame.features(model.schema(), rows)?;
                let shap = Shap::new(model.linked(), &features, &columns, &vec![output; features.rows()], UNFOLLOWED);
                Ok(shap
                    .rows()
                    .zip(&shap.base)
                    .flat_map(|(values, base)| values.iter().chain([base]))
                    .copied()
                    .collect())
            })
        });
        Ok(values?.into_pyarray(py))
    }

    /// So many reasons for each row's answer for one target, in words.
    fn reasons(
        &self,
        py: Python<'_>,
        arrays: Arrays<'_>,
        target: usize,
        top: usize,
        threads: usize,
    ) -> PyResult<Vec<Vec<String>>> {
        let (frame, columns) = (arrays.frame()?, Columns::of(self.0.schema()));
        work::run(py, threads, |stop| {
            let (model, top) = (self.single(target)?, top.min(columns.count()));
            let letter = Letter::new(model.schema());
            in_pieces(&frame, VISITS_AT_ONCE / model.forest.node_count(), stop, |rows| {
                let features = frame.features(model.schema(), rows)?;
                let answers = model.predict(&features);
                let outputs = Shap::outputs(&answers, None);
                let shap = Shap::new(model.linked(), &features, &columns, &outputs, UNFOLLOWED);
                let of_row = |(row, &output)| letter.reasons(&features, (&answers, &shap), row, output, top);
                Ok(outputs.iter().enumerate().map(of_row).collect())
            })
        })
    }

    /// Each column's name, its shift and whether it has drifted, the most shifted first.
    fn drift(&self, py: Python<'_>, arrays: Arrays<'_>, threads: usize) -> PyResult<Vec<(String, f64, bool)>> {
        let frame = arrays.frame()?;
        work::run(py, threads, |stop| {
            let mut comparison = self.0.comparison()?;
            in_pieces(&frame, usize::MAX, stop, |rows| {
                comparison.add(&frame.features(self.0.schema(), rows)?);
                Ok(Vec::<()>::new())
            })?;
            Ok(comparison.columns().into_iter().map(|own| (own.name.to_owned(), own.shift, own.drifted)).collect())
        })
    }

    /// As JSON, the scores of each segment of the one column in `by`.
    fn scores_by(
        &self,
        py: Python<'_>,
        arrays: Arrays<'_>,
        targets: Vec<PyReadonlyArray1<'_, f64>>,
        by: Arrays<'_>,
        categorical: bool,
        threads: usize,
    ) -> PyResult<String> {
        let (frame, by, targets, schema) = (arrays.frame()?, by.frame()?, to_vecs(&targets), self.0.schema());
        work::run(py, threads, |_| {
            ensure!((by.rows, by.width) == (frame.rows, 1), "by must have one value for each row of X");
            let segments = Segments::new(&by.cells(0..by.rows)[0], categorical, Case::AsGiven);
            let features = frame.features(schema, 0..frame.rows)?;
            let data = Loaded::new(schema.clone(), features, targets, None).map_err(anyhow::Error::msg)?;
            let predictor = self.0.plain_predictor();
            let Judged { rows, outcomes } = predictor.judge(&data, &self.0.overlap(&data))?;
            let scores = predictor.score_by(&outcomes, rows, &segments, schema);
            Ok(serde_json::to_string(&scores)?)
        })
    }

    fn impurity_importance(&self, py: Python<'_>, threads: usize) -> PyResult<Vec<f64>> {
        let (criterion, columns) = (self.0.header.recipe.settings.criterion, Columns::of(self.0.schema()));
        let importance = work::run(py, threads, |_| Ok(impurity_importance(&self.0.forest, criterion, &columns)))?;
        Ok(importance.iter().map(|importance| importance.value).collect())
    }

    /// Each column's value and standard error. The training rows are recognised, and judged out of bag.
    fn permutation_importance(
        &self,
        py: Python<'_>,
        arrays: Arrays<'_>,
        targets: Vec<PyReadonlyArray1<'_, f64>>,
        seed: u64,
        threads: usize,
    ) -> PyResult<Vec<(f64, Option<f64>)>> {
        let (frame, targets, schema) = (arrays.frame()?, to_vecs(&targets), self.0.schema());
        let importance = work::run(py, threads, |_| {
            let features = frame.features(schema, 0..frame.rows)?;
            let data = Loaded::new(schema.clone(), features, targets, None).map_err(anyhow::Error::msg)?;
            let eval_set = EvalSet::new(&self.0, &data, self.rows_to_walk().max(1 << 14), seed)?;
            Ok(eval_set.permutation_importance(&self.0, seed, UNFOLLOWED))
        })?;
        Ok(importance.into_iter().map(|Importance { value, standard_error, .. }| (value, standard_error)).collect())
    }
}

impl Model {
    fn answer<'py>(
        &self,
        py: Python<'py>,
        arrays: &Arrays<'py>,
        ask: &Ask,
        threads: usize,
        pick: impl Fn(&Predictor, Answers) -> Vec<f64> + Sync,
    ) -> PyResult<Vector<'py>> {
        let frame = arrays.frame()?;
        let (values, note) = work::run(py, threads, |stop| {
            let (predictor, mut ranges) = (self.0.predictor(ask)?, self.0.range_check());
            let values = self.walk(&frame, stop, |inputs| {
                ranges.add(inputs);
                pick(&predictor, predictor.predict(inputs, 0..inputs.rows()))
            })?;
            Ok((values, ranges.note()))
        })?;
        note.iter().try_for_each(|note| work::warn_now(py, &note.to_string()))?;
        Ok(values.into_pyarray(py))
    }

    /// The model of one of several targets, or of the risk.
    fn single(&self, target: usize) -> Result<Cow<'_, model::Model>> {
        let several = self.0.schema().several();
        ensure!(target < several.len().max(1), "the model has no output {target}");
        Ok(self.0.single(several.get(target).map(|target| target.name.as_str()))?)
    }

    fn rows_to_walk(&self) -> usize {
        WALKS_AT_ONCE / self.0.forest.trees.len()
    }

    fn walk<T>(&self, frame: &Frame, stop: &Stop, mut visit: impl FnMut(Inputs) -> Vec<T>) -> Result<Vec<T>> {
        let most = self.rows_to_walk().min(self.0.forest.output.rows_at_once());
        in_pieces(frame, most, stop, |rows| frame.with_inputs(self.0.schema(), rows, &mut visit))
    }
}

/// Joins what `visit` makes of the rows, a piece at a time, so that the whole input is never copied.
fn in_pieces<T>(
    frame: &Frame,
    rows_per_thread: usize,
    stop: &Stop,
    mut visit: impl FnMut(Range<usize>) -> Result<Vec<T>>,
) -> Result<Vec<T>> {
    let most = rows_per_thread.min(VALUES_AT_ONCE / frame.width).max(64) * rayon::current_num_threads();
    let size = frame.rows.div_ceil(frame.rows.div_ceil(most));
    let mut all = visit(0..size)?;
    for start in (size..frame.rows).step_by(size) {
        stop.check()?;
        all.extend(visit(start..frame.rows.min(start + size))?);
    }
    Ok(all)
}

pub fn compact(model: &model::Model) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    model.write(Form::Compact, &mut bytes)?;
    Ok(bytes)
}
