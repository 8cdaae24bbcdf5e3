//! Finds, opens and saves model files.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use rforest::model::{Form, LoadError, Model};

use super::Usage;
use super::output::Output;

pub const DEFAULT: &str = "model.json";
const PREVIOUS: &str = "model.previous.json";

/// Enough of a file to tell whether it is a model.
const START_BYTES: u64 = 4096;

pub fn open(path: &Path) -> Result<Model> {
    open_with(path, Model::from_bytes)
}

/// Opens a model, or a shard of one.
pub fn open_part(path: &Path) -> Result<Model> {
    open_with(path, Model::part_from_bytes)
}

fn open_with(path: &Path, load: fn(&[u8]) -> Result<Model, LoadError>) -> Result<Model> {
    let name = path.display();
    let mut file = match File::open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            bail!("there is no model at {name}; make one with: rf train DATA --target COLUMN")
        }
        file => file.with_context(|| format!("cannot read {name}"))?,
    };
    // A table given in the model's place may be huge, so it is refused from its start.
    let mut bytes = start_of(&mut file).with_context(|| format!("cannot read {name}"))?;
    if !Model::is_ours(&bytes) && !bytes.trim_ascii_start().starts_with(b"{") {
        bail!("cannot use {name} as a model: {}; the model comes before the data", LoadError::Foreign);
    }
    file.read_to_end(&mut bytes).with_context(|| format!("cannot read {name}"))?;
    load(&bytes).with_context(|| format!("cannot use {name} as a model"))
}

/// Sorts out `[MODEL] [DATA]`: a single path is the data, unless it is named like a model or holds one.
pub fn model_and_data(first: Option<PathBuf>, second: Option<PathBuf>) -> (PathBuf, Option<PathBuf>) {
    let named_like_one =
        |path: &Path| path.extension().is_some_and(|extension| extension == "json" || extension == "rf");
    match first {
        Some(model) if second.is_some() || named_like_one(&model) || is_ours(&model) => (model, second),
        data => (DEFAULT.into(), data),
    }
}

/// Where a new model goes.
pub struct ModelOutput {
    pub output: Output,
    form: Form,
    /// Where the model that it replaces is kept, when the user named no file.
    previous: Option<Output>,
}

impl ModelOutput {
    pub fn new(path: Option<&Path>, inputs: &[PathBuf]) -> Result<Self> {
        if path.and_then(Path::extension).is_some_and(|extension| extension.eq_ignore_ascii_case("onnx")) {
            bail!(Usage("save the model as .json or .rf, then: rf export MODEL -o model.onnx".to_owned()));
        }
        let form = path.map_or(Form::Json, Form::of);
        let output = Output::new(Some(path.unwrap_or(DEFAULT.as_ref())), inputs)?;
        let is_table =
            |path: &&Path| path.is_file() && path.extension().is_some_and(|kind| kind == "csv" || kind == "tsv");
        if let Some(table) = path.filter(is_table).filter(|path| !is_ours(path)) {
            bail!(Usage(format!(
                "{} is a table, and -o names where the model goes; choose a name such as model.json",
                table.display()
            )));
        }
        if path.is_some() || !Path::new(DEFAULT).is_file() || output.is_stdout() {
            return Ok(Self { output, form, previous: None });
        }
        if let Some(name) =
            [DEFAULT, PREVIOUS].into_iter().find(|name| Path::new(name).exists() && !is_ours(name.as_ref()))
        {
            bail!("{name} is not a model made by rf, so it was left alone; move it, or name another file with -o");
        }
        Ok(Self { output, form, previous: Some(Output::new(Some(PREVIOUS.as_ref()), inputs)?) })
    }

    /// Whether saving would overwrite `other`.
    pub fn collides_with(&self, other: &Output) -> bool {
        self.previous.iter().chain([&self.output]).any(|own| own.collides_with(other))
    }

    /// Saves the model, and returns a line that says where it went.
    pub fn save(&self, model: &Model) -> Result<String> {
        let keep_previous = || self.previous.as_ref().map_or(Ok(()), keep_as);
        let bytes = self.output.write_then(|out| Ok(model.write(self.form, out)?), keep_previous)?;
        let previous =
            if self.previous.is_some() { format!("; the one before is now {PREVIOUS}") } else { String::new() };
        Ok(format!("{} ({}){previous}", self.output.name(), super::words::bytes(bytes)))
    }
}

/// A link must stay where it is, so then the model is copied instead of moved.
fn keep_as(previous: &Output) -> Result<()> {
    if [DEFAULT, PREVIOUS].iter().any(|name| Path::new(name).is_symlink()) {
        return previous.write(|out| Ok(io::copy(&mut File::open(DEFAULT)?, out).map(drop)?)).map(drop);
    }
    fs::rename(DEFAULT, PREVIOUS).with_context(|| format!("cannot keep {DEFAULT} as {PREVIOUS}"))
}

fn is_ours(path: &Path) -> bool {
    path.is_file()
        && File::open(path).and_then(|mut file| start_of(&mut file)).is_ok_and(|start| Model::is_ours(&start))
}

fn start_of(file: &mut File) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    file.take(START_BYTES).read_to_end(&mut start)?;
    Ok(start)
}
