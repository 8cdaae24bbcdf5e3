//! Finds, opens and saves model files.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use crate::atomic_file::AtomicFile;
use crate::dataset::Batches;
use crate::model::{Form, LoadError, Model, OpenError, SaveError};
use crate::read::{ReadOptions, Source};
use anyhow::{Context, Result, anyhow, bail};

use super::Usage;
use super::output::Output;

pub const DEFAULT: &str = "model.json";
const PREVIOUS: &str = "model.previous.json";
/// Up to a table of so many bytes and rows, following each row through a packed model is quicker than unpacking it.
const FEW_BYTES: u64 = 64 << 10;
const FEW_ROWS: usize = 256;

pub fn open(path: &Path) -> Result<Model> {
    Model::load(path).map_err(with_remedy)
}

/// Opens a model for predicting the table at `data`, and no other. The table must be read from the source that comes
/// with it, since the model may hold only what those very rows need.
pub fn open_for(path: &Path, data: &Path, options: &ReadOptions) -> Result<(Model, Source)> {
    let mut source = Source::new(data);
    let is_small =
        source.path().is_some() && data.metadata().is_ok_and(|file| file.is_file() && file.len() <= FEW_BYTES);
    let excerpt = || {
        Model::load_excerpt(path, |schema| {
            source = Source::from_bytes(&source.to_string(), std::fs::read(data).ok()?);
            let mut batches = Batches::open(&source, options, schema, &[]).ok()?;
            let rows = batches.next_batch().ok()??.features;
            (rows.rows() <= FEW_ROWS && batches.next_batch().ok()?.is_none()).then_some(rows)
        })
    };
    match is_small.then(excerpt).flatten() {
        Some(model) => Ok((model, source)),
        None => Ok((open(path)?, Source::new(data))),
    }
}

/// Opens a model, or a shard of one.
pub fn open_part(path: &Path) -> Result<Model> {
    Model::load_part(path).map_err(with_remedy)
}

fn with_remedy(error: OpenError) -> anyhow::Error {
    match &error {
        OpenError::Read(path, cause) if cause.kind() == io::ErrorKind::NotFound => {
            anyhow!("there is no model at {}; make one with: rf train DATA --target COLUMN", path.display())
        }
        OpenError::Content(_, cause @ LoadError::Foreign) => {
            anyhow!("{error}: {cause}; the model comes before the data")
        }
        _ => error.into(),
    }
}

/// Sorts out `[MODEL] [DATA]`: a single path is the data, unless it is named like a model or holds one.
pub fn model_and_data(first: Option<PathBuf>, second: Option<PathBuf>) -> (PathBuf, Option<PathBuf>) {
    let named_like_one =
        |path: &Path| path.extension().is_some_and(|extension| extension == "json" || extension == "rf");
    match first {
        Some(model) if second.is_some() || named_like_one(&model) || Model::is_at(&model) => (model, second),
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
        let form = path.map_or(Ok(Form::Json), Form::to_save);
        if let Err(SaveError::Onnx(_)) = form {
            bail!(Usage("save the model as .json or .rf, then: rf export MODEL -o model.onnx".to_owned()));
        }
        let output = Output::new(Some(path.unwrap_or(DEFAULT.as_ref())), inputs)?;
        if let Err(SaveError::Table(table)) = form {
            bail!(Usage(format!(
                "{} is a table, and -o names where the model goes; choose a name such as model.json",
                table.display()
            )));
        }
        if path.is_some() || output.file().is_none() {
            return Ok(Self { output, form: form?, previous: None });
        }
        let previous = Output::new(Some(PREVIOUS.as_ref()), inputs);
        // With no model yet, this place is needed only if another run saves one meanwhile.
        let previous = if has_earlier_model()? { Some(previous?) } else { previous.ok() };
        Ok(Self { output, form: form?, previous })
    }

    /// Whether saving would overwrite `other`.
    pub fn collides_with(&self, other: &Output) -> bool {
        self.previous.iter().chain([&self.output]).any(|own| own.collides_with(other))
    }

    /// Saves the model, and returns a line that says where it went.
    pub fn save(&self, model: &Model) -> Result<String> {
        let mut kept = false;
        let commit = |new: AtomicFile| {
            let context = || format!("cannot write {}", self.output.name());
            new.file().sync_all().with_context(context)?;
            let Some((current, previous)) = self.output.file().zip(self.previous.as_ref().and_then(Output::file))
            else {
                return new.commit().with_context(context);
            };
            let _turn = take_turn(current);
            kept = has_earlier_model()?;
            if kept {
                // Moving it would leave a moment with no model.
                let copied = AtomicFile::copy_of(current, previous).and_then(AtomicFile::commit);
                copied.with_context(|| format!("cannot keep {DEFAULT} as {PREVIOUS}"))?;
            }
            new.commit().with_context(context)
        };
        let bytes = self.output.write_then(|out| Ok(model.write(self.form, out)?), commit)?;
        let previous = if kept { format!("; the one before is now {PREVIOUS}") } else { String::new() };
        Ok(format!("{} ({}){previous}", self.output.name(), super::words::bytes(bytes)))
    }
}

/// Whether there is a model to keep. It is an error if that would cost someone else's file.
fn has_earlier_model() -> Result<bool> {
    if !Path::new(DEFAULT).is_file() {
        return Ok(false);
    }
    match [DEFAULT, PREVIOUS].into_iter().find(|name| Path::new(name).exists() && !Model::is_at(name.as_ref())) {
        Some(name) => {
            bail!("{name} is not a model made by rf, so it was left alone; move it, or name another file with -o")
        }
        None => Ok(true),
    }
}

/// Makes other runs that replace `model` wait until the result is dropped. Where the file system has no locks, saving
/// without one is better than not saving.
fn take_turn(model: &Path) -> Option<File> {
    // Locking the folder leaves nothing behind in it, but Windows locks only files.
    let lock =
        if cfg!(windows) { File::create(std::env::temp_dir().join("rf.lock")) } else { File::open(model.parent()?) };
    lock.ok().filter(|lock| lock.lock().is_ok())
}
