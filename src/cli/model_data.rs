//! Reads the table that a command scores or explains a model with.

use std::path::Path;

use crate::dataset::{self, Batches, Feature, Features, Loaded, Segments};
use crate::explain;
use crate::model::{Model, TrainingSet, find_class};
use crate::read::Source;
use crate::report::describe_overlap;
use crate::table::Strings;
use anyhow::{Result, anyhow, bail};

use super::reading::ReadingFlags;
use super::terminal::Terminal;
use super::{Usage, progress, words};

/// The names of some input columns, and their cells.
pub type Kept = (Vec<String>, Vec<Strings>);

/// A table that has the model's target, to judge it by. A note says how many of its rows are training rows.
pub fn labelled(model: &Model, path: &Path, reading: &ReadingFlags, terminal: Terminal) -> Result<Loaded> {
    Ok(labelled_by(model, path, None, reading, terminal)?.0)
}

/// The same, with its rows divided by a column.
pub fn labelled_by(
    model: &Model,
    path: &Path,
    by: Option<&str>,
    reading: &ReadingFlags,
    terminal: Terminal,
) -> Result<(Loaded, Option<Segments>)> {
    let (data, segments) = read_labelled(model, path, by, reading, terminal)?;
    if !terminal.quiet && !model.was_trained_on(&data) {
        terminal.notes(describe_overlap(&model.overlap(&data), data.dataset.rows(), model));
    }
    Ok((data, segments))
}

/// The same without that note, for a command that scores nothing.
pub fn read_labelled(
    model: &Model,
    path: &Path,
    by: Option<&str>,
    reading: &ReadingFlags,
    terminal: Terminal,
) -> Result<(Loaded, Option<Segments>)> {
    let load = || dataset::load_like_by(&Source::new(path), &reading.options(), model.schema(), by);
    let (data, segments) = progress::during(terminal, "Reading", load)?;
    terminal.reading_notes(&data.notes);
    Ok((data, segments))
}

/// Every row of a table that need not have the target. There is at least one.
pub fn features(model: &Model, path: &Path, reading: &ReadingFlags, terminal: Terminal) -> Result<Features> {
    Ok(features_keeping(model, path, &[], reading, terminal)?.0)
}

/// The same, with the columns in `keep`.
pub fn features_keeping(
    model: &Model,
    path: &Path,
    keep: &[String],
    reading: &ReadingFlags,
    terminal: Terminal,
) -> Result<(Features, Kept)> {
    let source = Source::new(path);
    let mut batches = Batches::open(&source, &reading.options(), model.schema(), keep)?;
    let read = || std::iter::from_fn(|| batches.next_batch().transpose()).collect::<Result<Vec<_>, _>>();
    let parts = progress::during(terminal, "Reading", read)?;
    terminal.reading_notes(batches.notes());
    let Some(first) = parts.first() else { bail!("{source} has no rows") };
    let joined = |(index, feature): (usize, &Feature)| Feature {
        values: parts.iter().flat_map(|part| part.features[index].values.to_vec()).collect(),
        ..*feature
    };
    let kept = (0..first.kept.len()).map(|column| parts.iter().flat_map(|part| part.kept[column].iter()).collect());
    let features = Features::new(first.features.iter().enumerate().map(joined).collect());
    Ok((features, (batches.kept_names().to_vec(), kept.collect())))
}

/// The same with the rows' weights, if the model was trained with some and the table is labelled and has them.
pub fn weighted_features(
    model: &Model,
    path: &Path,
    reading: &ReadingFlags,
    terminal: Terminal,
) -> Result<(Features, Option<Vec<f64>>)> {
    let can_be_read_twice = model.schema().weight_name().is_some() && path.exists();
    match can_be_read_twice.then(|| read_labelled(model, path, None, reading, terminal)) {
        Some(Ok((Loaded { dataset, .. }, _))) => Ok((dataset.features, dataset.weights)),
        _ => Ok((features(model, path, reading, terminal)?, None)),
    }
}

/// At most `most` of the rows, with a note if that is not all.
pub fn sample(all: &Features, most: usize, seed: u64, terminal: Terminal) -> Features {
    if most < all.rows() {
        let (most, rows) = (words::count(most), words::count(all.rows()));
        terminal.note(format!("Using a random sample of {most} of the {rows} rows; --rows changes that."));
    }
    all.take(&explain::sample(all.rows(), most, seed))
}

/// The training set in `data`, which must be the model's own table, and the number in the file of each of its rows.
pub fn training_set<'a>(model: &'a Model, data: &Loaded, path: &Path) -> Result<(TrainingSet<'a>, Vec<usize>)> {
    let other = || {
        anyhow!(
            "{} is not the table that this model was trained on, and the trees' rows can only be found in that one",
            Source::new(path)
        )
    };
    let training = model.training_set(data)?.ok_or_else(other)?;
    let table_rows = data.table_rows();
    let numbers = training.rows.iter().map(|&row| table_rows[row as usize] + 1).collect();
    Ok((training, numbers))
}

/// The class that `--class` names; without it, the positive one of two.
pub fn class(model: &Model, name: Option<&str>) -> Result<Option<usize>> {
    match name {
        None => Ok(model.header.positive_class()),
        Some(_) if model.schema().classes().is_none() => {
            bail!(Usage("--class is for classes, and this model predicts a number".to_owned()))
        }
        Some(name) => {
            Ok(Some(find_class(model.schema(), name).map_err(|problem| Usage(format!("--class {problem}")))?))
        }
    }
}

pub fn at_least_one(text: &str) -> Result<usize, &'static str> {
    text.parse().ok().filter(|&count| count > 0).ok_or("use a whole number of 1 or more")
}
