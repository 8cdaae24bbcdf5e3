//! The steps that the Dask driver hands to workers. They take the program's own flags, and pass plain text and bytes.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};
use clap::{Args, Command};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use super::model::{Model, compact};
use super::work;
use crate::cli::commands::predict::Predict;
use crate::cli::commands::train::Train;
use crate::cli::terminal::Terminal;
use crate::dataset::{self, Draw, Loaded, Roles, Sampler};
use crate::model::{self, ShardNumber};
use crate::read::{ReadOptions, Source};

/// One `rf train` command line, to be carried out in parts.
#[pyclass(frozen, module = "rforest._native")]
pub struct Job {
    command: Train,
    roles: Roles,
    options: ReadOptions,
    threads: usize,
}

#[pymethods]
impl Job {
    #[new]
    fn new(arguments: Vec<OsString>, threads: usize) -> PyResult<Self> {
        let command: Train = parse(arguments).map_err(work::raise)?;
        let (roles, options) = (command.training.roles(None).map_err(work::raise)?, command.training.reading.options());
        Ok(Self { command, roles, options, threads })
    }

    /// Whether the forest is plain, so that its trees can be grown apart.
    fn has_shards(&self) -> bool {
        let (asked, task) = (self.command.overrides(), dataset::Task::Regression);
        !asked.recipe(task, 1).steps.any() && asked.mix.is_empty()
    }

    /// Reads all the files, and grows the whole forest. Gives what a shard does.
    fn whole(&self, py: Python<'_>) -> PyResult<(Vec<u8>, Vec<String>)> {
        work::run(py, self.threads, |stop| {
            let data = self.load()?;
            let trained = model::Model::train(&data, &self.command.recipe(&data.dataset), &|_| stop.flow())?;
            Ok((compact(&trained.model)?, notes(&data)))
        })
    }

    /// Reads all the files, and grows one shard. Gives its compact form, and the notes on reading.
    fn shard(&self, py: Python<'_>, index: usize, count: usize) -> PyResult<(Vec<u8>, Vec<String>)> {
        work::run(py, self.threads, |stop| {
            let data = self.load()?;
            let (recipe, number) = (self.command.recipe(&data.dataset), ShardNumber { index, count });
            Ok((compact(&model::Model::train_shard(&data, &recipe, number, &|_| stop.flow())?)?, notes(&data)))
        })
    }

    /// What the other steps of sampling must know of the first file.
    fn sampler(&self, py: Python<'_>) -> PyResult<String> {
        let first = Source::new(&self.command.training.data[0]);
        work::run(py, self.threads, |_| Ok(serde_json::to_string(&Sampler::new(&first, &self.options, &self.roles)?)?))
    }

    fn count(&self, py: Python<'_>, sampler: &str, path: PathBuf) -> PyResult<usize> {
        self.sampling(py, sampler, |sampler| Ok(sampler.count(&Source::new(path), &self.options)?))
    }

    /// `draw` is the seed, the groups, the share and the first row.
    fn pieces(
        &self,
        py: Python<'_>,
        sampler: &str,
        path: PathBuf,
        draw: (u64, Vec<u64>, f64, u64),
    ) -> PyResult<Vec<Vec<u8>>> {
        let draw = Draw { seed: draw.0, groups: draw.1, share: draw.2, first_row: draw.3 };
        self.sampling(py, sampler, |sampler| Ok(sampler.pieces(&Source::new(path), &self.options, &draw)?))
    }

    /// The schema of one sample, and the notes on reading it.
    fn schema(&self, py: Python<'_>, sampler: &str, pieces: Vec<PyBackedBytes>) -> PyResult<(String, Vec<String>)> {
        self.sampling(py, sampler, |sampler| {
            let data = sampler.load(&slices(&pieces), &self.options, &self.roles)?;
            let recipe = self.command.recipe(&data.dataset);
            ensure!(
                !(recipe.calibrate || recipe.settings.balance || recipe.holdout.is_some()),
                "cost, calibrate, balance and holdout need one training table, so they cannot be combined with sample_rows"
            );
            Ok((serde_json::to_string(&data.schema)?, notes(&data)))
        })
    }

    /// Grows the trees of part `number.0` of `number.1` on one sample, and gives their compact form.
    fn group(
        &self,
        py: Python<'_>,
        sampler: &str,
        schema: &str,
        pieces: Vec<PyBackedBytes>,
        number: (usize, usize),
    ) -> PyResult<Vec<u8>> {
        self.sampling(py, sampler, |sampler| {
            let data = sampler.load_like(&slices(&pieces), &self.options, &serde_json::from_str(schema)?)?;
            let recipe = self.command.recipe(&data.dataset);
            let numbers = ShardNumber { index: number.0, count: number.1 }.trees(recipe.settings.trees);
            compact(&model::Model::train_trees(&data, &recipe, numbers, crate::train::UNWATCHED)?)
        })
    }
}

impl Job {
    fn load(&self) -> Result<Loaded> {
        let sources: Vec<Source> = self.command.training.data.iter().map(Source::new).collect();
        Ok(dataset::load(&sources, &self.options, &self.roles)?)
    }

    fn sampling<T: Send>(
        &self,
        py: Python<'_>,
        sampler: &str,
        step: impl FnOnce(Sampler) -> Result<T> + Send,
    ) -> PyResult<T> {
        work::run(py, self.threads, |_| step(serde_json::from_str(sampler)?))
    }
}

#[pyclass(module = "rforest._native")]
pub struct Merger(model::Merger);

#[pymethods]
impl Merger {
    #[new]
    fn new() -> Self {
        Self(model::Merger::of_one_job())
    }

    fn add(&mut self, py: Python<'_>, name: &str, bytes: &[u8]) -> PyResult<()> {
        let mut merger = std::mem::take(&mut self.0);
        self.0 = work::run(py, 0, |_| Ok(merger.add(name, model::Model::part_from_bytes(bytes)?).map(|()| merger)?))?;
        Ok(())
    }

    fn finish(&mut self, py: Python<'_>) -> PyResult<Model> {
        let merger = std::mem::take(&mut self.0);
        work::run(py, 0, |_| Ok(Model(merger.finish(None)?.model)))
    }
}

/// Carries out one `rf predict` command line.
#[pyfunction]
pub fn predict_file(py: Python<'_>, arguments: Vec<OsString>, threads: usize) -> PyResult<()> {
    work::run(py, threads, |_| parse::<Predict>(arguments)?.run(Terminal { json: false, quiet: false }))
}

fn parse<T: Args>(arguments: Vec<OsString>) -> Result<T> {
    let matches = T::augment_args(Command::new("rf").no_binary_name(true)).try_get_matches_from(arguments);
    matches.and_then(|matches| T::from_arg_matches(&matches)).map_err(|error| {
        let text = error.to_string();
        anyhow!("{}", text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default())
    })
}

fn slices(pieces: &[PyBackedBytes]) -> Vec<&[u8]> {
    pieces.iter().map(|piece| &**piece).collect()
}

fn notes(data: &Loaded) -> Vec<String> {
    crate::cli::reading_advice::notes(&data.notes).collect()
}
