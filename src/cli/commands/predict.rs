//! `rf predict`: one row out for each row in, streamed in constant memory.

use std::path::PathBuf;

use crate::dataset::Batches;
use crate::model::Ask;
use crate::read::ReadOptions;
use anyhow::Result;
use clap::builder::NonEmptyStringValueParser;
use clap::{Args, ValueEnum};

use crate::cli::ask_flags::AskFlags;
use crate::cli::csv_out::CsvFlags;
use crate::cli::output::Output;
use crate::cli::prediction_rows::Layout;
use crate::cli::reading::ReadingFlags;
use crate::cli::stream::BadRowNotes;
use crate::cli::terminal::Terminal;
use crate::cli::{model_file, stream};

/// Predict each row of a table, as CSV
#[derive(Args)]
#[command(after_help = "\
Columns are matched by name, and extra ones are ignored. With --json each row is one JSON object. A terminal \
gets a table with rounded numbers; a file or a pipe gets every digit. Rows from a pipe are answered as they come.

Examples:
  rf predict model.json test.csv
  rf predict model.json test.csv --keep id --proba -o predictions.csv
  rf predict model.json test.csv --keep Id --as SalePrice -o submission.csv
  rf predict model.json test.csv --interval 0.9
  rf predict model.json patients.csv --times 365,730
  cat test.csv | rf predict model.json -")]
pub struct Predict {
    /// A model made by rf train
    model: PathBuf,
    /// The table to predict, or - for standard input
    data: PathBuf,
    /// Write to this file instead of standard output
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Copy these input columns to the front of each row
    #[arg(long, value_name = "COLUMNS")]
    keep: Vec<String>,
    /// The name of the column of predictions
    #[arg(long = "as", value_name = "NAME", default_value = "prediction", value_parser = NonEmptyStringValueParser::new())]
    name: String,
    /// Add each class's probability
    #[arg(long)]
    proba: bool,
    #[command(flatten)]
    ask: AskFlags,
    /// Add these quantiles, such as 0.05,0.5,0.95; needs a model trained with --quantile-forest
    #[arg(long, value_name = "LEVELS", value_delimiter = ',', allow_negative_numbers = true)]
    quantiles: Vec<f64>,
    /// For survival, add the chance of lasting beyond each of these times, such as 365,730
    #[arg(long, value_name = "TIMES", value_delimiter = ',', allow_negative_numbers = true)]
    times: Vec<f64>,
    /// What a row that cannot be read gets
    #[arg(long, value_name = "RULE", default_value = "error")]
    bad_rows: BadRowRule,
    #[command(flatten)]
    csv: CsvFlags,
    #[command(flatten)]
    reading: ReadingFlags,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum BadRowRule {
    /// An error, which ends the command
    Error,
    /// An empty answer, and a note
    Blank,
}

impl Predict {
    pub fn run(self, terminal: Terminal) -> Result<()> {
        let output = Output::new(self.output.as_deref(), &[&self.model, &self.data])?;
        let sets_bad_rows_aside = self.bad_rows == BadRowRule::Blank;
        let options = ReadOptions { prompt: true, sets_bad_rows_aside, ..self.reading.options() };
        let (model, source) = model_file::open_for(&self.model, &self.data, &options)?;
        let ask = Ask { quantiles: self.quantiles, times: self.times, ..self.ask.ask(&model, terminal) };
        let predictor = model.predictor(&ask)?;
        terminal.notes(predictor.beyond_follow_up());
        let mut batches = Batches::open(&source, &options, model.schema(), &self.keep)?;
        let layout =
            Layout::new(&predictor, batches.kept_names(), &self.name, self.proba, self.csv, terminal, &output)?;

        let rows_at_once = model.forest.output.rows_at_once();
        let (mut ranges, mut bad_rows) = (model.range_check(), BadRowNotes::new(terminal));
        output.write(|out| {
            stream::each_batch(&mut batches, layout.header(), out, |batch, out| {
                let rows = batch.features.rows() + batch.bad.rows.len();
                for start in (0..rows).step_by(rows_at_once) {
                    layout.write(out, batch, start..rows.min(start + rows_at_once))?;
                }
                bad_rows.add(&batch.bad.rows, batch.bad.cause.as_ref());
                ranges.add(&batch.features);
                Ok(())
            })
        })?;
        bad_rows.finish();
        terminal.reading_notes(batches.notes().into_iter().chain(ranges.note()));
        Ok(())
    }
}
