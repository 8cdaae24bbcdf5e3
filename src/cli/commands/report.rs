//! `rf report`: one page about a model, to send to someone.

use std::path::PathBuf;

use crate::model::Ask;
use crate::read::Source;
use anyhow::Result;
use clap::Args;

use crate::cli::output::Output;
use crate::cli::reading::ReadingFlags;
use crate::cli::terminal::{self, Terminal};
use crate::cli::{model_data, model_file, progress, words};

/// Write one HTML page that shows how good a model is and what it relies on
#[derive(Args)]
#[command(after_help = "\
The page needs no other file and fetches nothing. Given the training table, it shows out-of-bag results.

Examples:
  rf report model.json data.csv
  rf report fraud.json test.csv --positive yes --threshold 0.2 -o fraud.html")]
pub struct Report {
    /// A model made by rf train
    model: PathBuf,
    /// The training table or another that has the target, or - for standard input
    data: PathBuf,
    /// Where to write the page
    #[arg(long, short, value_name = "FILE", default_value = "report.html")]
    output: PathBuf,
    /// Of two classes, the one that counts as the event [default: as in training]
    #[arg(long, value_name = "CLASS", allow_hyphen_values = true)]
    positive: Option<String>,
    /// Choose the positive class from this probability up [default: the model's own rule]
    #[arg(long, value_name = "T", allow_negative_numbers = true)]
    threshold: Option<f64>,
    /// The seed of the samples
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    reading: ReadingFlags,
}

impl Report {
    pub fn run(self, terminal: Terminal) -> Result<()> {
        let output = Output::new(Some(&self.output), &[&self.model, &self.data])?;
        let model = model_file::open(&self.model)?;
        let predictor =
            model.predictor(&Ask { positive: self.positive, threshold: self.threshold, ..Ask::default() })?;
        let data = model_data::labelled(&model, &self.data, &self.reading, terminal)?;
        // The page is for sending, so it does not tell where the file lies.
        let name = Source::new(self.data.file_name().unwrap_or_default()).to_string();
        let page = progress::following(terminal, "Measuring", |done| {
            crate::report::page(&predictor, &data, &name, self.seed, done)
        })?;
        let bytes = output.write(|out| Ok(out.write_all(page.as_bytes())?))?;
        if output.is_stdout() {
            return Ok(());
        }
        let text = || terminal::facts(&[("Report", format!("{} ({})", output.name(), words::bytes(bytes)))]);
        terminal.result(&serde_json::json!({ "report": output.name(), "bytes": bytes }), text)
    }
}
