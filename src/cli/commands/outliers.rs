//! `rf outliers`: the rows that an isolation forest finds strangest, or the training rows least like their class.

use std::path::{Path, PathBuf};

use crate::dataset::{self, Features, Roles, Task};
use crate::explain::{Columns, Proximity, Shap};
use crate::model::{Model, Overrides, Trees, highest};
use crate::read::Source;
use crate::report::Letter;
use anyhow::{Result, bail};
use clap::Args;

use crate::cli::output::Output;
use crate::cli::progress::{self, Growth};
use crate::cli::records::{Cell, Records};
use crate::cli::table_flags::TableFlags;
use crate::cli::terminal::Terminal;
use crate::cli::training_flags::ColumnFlags;
use crate::cli::{Usage, model_data, model_file};

const USUAL_REASONS: usize = 3;
/// The most SHAP values held at once.
const MOST_VALUES: usize = 1 << 22;

/// Score how strange each row is, and say why, as CSV
#[derive(Args)]
#[command(
    override_usage = "rf outliers [OPTIONS] [MODEL] <DATA>",
    after_help = "\
Given only a table, it grows an isolation forest on it, as rf train --task anomaly does. Scores go from 0 to 1: a usual \
row has about 0.5 or less. Given a model that has a target and its training table, it scores how unlike the rest of its class \
each row is: a usual row has about 0, and one above 10 may be a wrong label. Rows are counted from 1, without the header.

Examples:
  rf outliers data.csv --top 10 --keep id
  rf outliers anomalies.json today.csv --top 10
  rf outliers model.json train.csv -o scores.csv"
)]
pub struct Outliers {
    /// A table, or - for standard input; or a model made by rf train, and then a table
    #[arg(value_name = "DATA")]
    first: PathBuf,
    #[arg(hide = true)]
    second: Option<PathBuf>,
    /// List only the K highest scores, highest first [default: every row, in order]
    #[arg(long, value_name = "K", value_parser = model_data::at_least_one)]
    top: Option<usize>,
    /// Give so many reasons for each row's anomaly score [default: 3 with --top, else none]
    #[arg(long, value_name = "K")]
    reasons: Option<usize>,
    /// Copy these input columns to the front of each row
    #[arg(long, value_name = "COLUMNS")]
    keep: Vec<String>,
    /// How many trees to grow [default: 100]
    #[arg(long, value_name = "N", conflicts_with = "second")]
    trees: Option<usize>,
    /// The same seed gives the same scores on any machine [default: 0]
    #[arg(long, value_name = "N", conflicts_with = "second")]
    seed: Option<u64>,
    #[command(flatten)]
    tables: TableFlags,
    #[command(flatten)]
    columns: ColumnFlags,
}

/// Rows to score.
struct Rows {
    features: Features,
    /// Each one's row in the file, from 0.
    numbers: Vec<usize>,
    kept: model_data::Kept,
}

impl Outliers {
    pub fn run(self, terminal: Terminal) -> Result<()> {
        let inputs: Vec<&PathBuf> = [&self.first].into_iter().chain(&self.second).collect();
        let output = Output::new(self.tables.output.as_deref(), &inputs)?;
        let (model, Some(data)) = model_file::model_and_data(Some(self.first.clone()), self.second.clone()) else {
            bail!(Usage("a model needs a table to score: rf outliers MODEL DATA".to_owned()));
        };
        if self.second.is_none() {
            let (model, rows) = self.grow(&data, terminal)?;
            return self.isolate(&model, rows, terminal, &output);
        }
        if self.columns != ColumnFlags::default() {
            bail!(Usage("the model has chosen its columns already; to choose others, give only the table".to_owned()));
        }
        let model = model_file::open(&model)?;
        match model.finds_anomalies() {
            true => self.isolate(&model, self.read(&model, &data, terminal)?, terminal, &output),
            false => self.compare(&model, &data, terminal, &output),
        }
    }

    /// An isolation forest of the table, and the table's rows.
    fn grow(&self, path: &Path, terminal: Terminal) -> Result<(Model, Rows)> {
        if !self.keep.is_empty() && !path.is_file() && !path.is_dir() && (path.exists() || path == Path::new("-")) {
            bail!(Usage("--keep reads the table twice, so it needs a file".to_owned()));
        }
        let roles = Roles { task: Some(Task::Anomaly), ..self.columns.roles() };
        let load = || dataset::load(&[Source::new(path)], &self.tables.reading.options(), &roles);
        let data = progress::during(terminal, "Reading", load)?;
        terminal.reading_notes(&data.notes);
        let asked =
            Overrides { trees: self.trees.map(Trees::Count), seed: self.seed.unwrap_or(0), ..Default::default() };
        let recipe = asked.recipe(Task::Anomaly, data.dataset.rows());
        let growth = Growth::new(terminal, &recipe);
        let model = Model::train(&data, &recipe, &|tree| growth.watch(tree))?.model;
        // Training's own rows lack those of weight zero, which deserve a score too.
        let rows = match self.keep.is_empty() && (data.dropped_rows.is_empty() || !path.is_file()) {
            true => Rows { numbers: data.table_rows(), features: data.dataset.features, kept: Default::default() },
            false => self.read(&model, path, Terminal { quiet: true, ..terminal })?,
        };
        Ok((model, rows))
    }

    fn read(&self, model: &Model, path: &Path, terminal: Terminal) -> Result<Rows> {
        let (features, kept) = model_data::features_keeping(model, path, &self.keep, &self.tables.reading, terminal)?;
        Ok(Rows { numbers: (0..features.rows()).collect(), features, kept })
    }

    fn isolate(&self, model: &Model, rows: Rows, terminal: Terminal, output: &Output) -> Result<()> {
        let Rows { features, numbers, kept: (kept_names, kept) } = rows;
        let (scores, columns) = (model.predict(&features).points, Columns::of(model.schema()));
        let listed = self.top.map_or_else(|| (0..scores.len() as u32).collect(), |top| highest(&scores, top));
        let top = self.reasons.unwrap_or(if self.top.is_some() { USUAL_REASONS } else { 0 }).min(columns.count());
        let names =
            ["row", "score"].map(str::to_owned).into_iter().chain((1..=top).map(|rank| format!("reason_{rank}")));
        let records = Records::new(&kept_names, names.collect(), self.tables.csv, terminal, output);
        let letter = Letter::new(model.schema());
        let reasons = |chosen: &[u32]| {
            let (rows, outputs) = (features.take(chosen), vec![0; chosen.len()]);
            let shap = progress::following(terminal, "Explaining", |done| {
                Shap::new(model.linked(), &rows, &columns, &outputs, done)
            });
            let answers = model.predict(&rows);
            Vec::from_iter((0..chosen.len()).map(|row| letter.reasons(&rows, (&answers, &shap), row, 0, top)))
        };
        output.write(|out| {
            out.write_all(&records.header())?;
            for chosen in listed.chunks((MOST_VALUES / columns.count()).max(1)) {
                let reasons = if top > 0 { reasons(chosen) } else { Vec::new() };
                records.write(out, chosen.len(), |line| {
                    let row = chosen[line] as usize;
                    let kept = kept.iter().map(move |column| Cell::Text(column[row].into()));
                    let reasons = reasons.get(line).into_iter().flatten().map(|text| Cell::Text(text.into()));
                    kept.chain([Cell::Count(numbers[row] + 1), Cell::Number(scores[row])]).chain(reasons)
                })?;
            }
            Ok(())
        })?;
        Ok(())
    }

    /// Scores each training row by its proximity to the rest of its class.
    fn compare(&self, model: &Model, path: &Path, terminal: Terminal, output: &Output) -> Result<()> {
        if !model.forest.output.is_single() {
            bail!(Usage(
                "a row is compared with those of like target, so this needs a model of one number or class".to_owned()
            ));
        }
        if self.reasons.is_some() || !self.keep.is_empty() {
            bail!(Usage("--reasons and --keep are for anomalies; give only the table: rf outliers DATA".to_owned()));
        }
        let table = model_data::read_labelled(model, path, None, &self.tables.reading, terminal)?.0;
        let (training, numbers) = model_data::training_set(model, &table, path)?;
        let proximity =
            progress::during(terminal, "Sorting rows into leaves", || Proximity::new(&model.forest, &training));
        let scores = progress::following(terminal, "Comparing", |done| proximity.outlier_scores(done));
        if scores.iter().all(Option::is_none) {
            bail!(
                "a row is judged by the trees that left it out, and no tree left any out; train with --sampling bootstrap"
            );
        }

        let known = Vec::from_iter(scores.iter().map(|score| score.unwrap_or(f64::MIN)));
        let rows = self.top.map_or_else(|| (0..scores.len() as u32).collect(), |top| highest(&known, top));
        let names = ["row", "target", "score"].map(str::to_owned).to_vec();
        Records::new(&[], names, self.tables.csv, terminal, output).write_all(output, rows.len(), |line| {
            let row = rows[line] as usize;
            let target = Cell::target(model.schema().classes(), training.dataset.target.values[row]);
            [Cell::Count(numbers[row]), target, Cell::Number(scores[row].unwrap_or(f64::NAN))]
        })
    }
}
