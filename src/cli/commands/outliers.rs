//! `rf outliers`: the training rows that are least like the others of their class.

use std::path::PathBuf;

use crate::explain::Proximity;
use anyhow::{Result, bail};
use clap::Args;

use crate::cli::output::Output;
use crate::cli::records::{Cell, Records};
use crate::cli::table_flags::TableFlags;
use crate::cli::terminal::Terminal;
use crate::cli::{Usage, model_data, model_file, progress};

/// Score how unlike the rest of its class each training row is, as CSV
#[derive(Args)]
#[command(after_help = "\
A usual row scores about 0. One above 10 deserves a look: it may be a wrong label or a slip in typing. Rows are \
counted from 1, without the header.

Examples:
  rf outliers model.json train.csv --top 20
  rf outliers model.json train.csv -o scores.csv")]
pub struct Outliers {
    /// A model made by rf train
    model: PathBuf,
    /// The table that it was trained on
    train: PathBuf,
    /// List only the K highest scores, highest first [default: every row, in order]
    #[arg(long, value_name = "K", value_parser = model_data::at_least_one)]
    top: Option<usize>,
    #[command(flatten)]
    tables: TableFlags,
}

impl Outliers {
    pub fn run(self, terminal: Terminal) -> Result<()> {
        let output = Output::new(self.tables.output.as_deref(), &[&self.model, &self.train])?;
        let model = model_file::open(&self.model)?;
        if !model.forest.output.is_single() {
            bail!(Usage(
                "a row is compared with those of like target, so this needs a model of one number or class".to_owned()
            ));
        }
        let table = model_data::read_labelled(&model, &self.train, None, &self.tables.reading, terminal)?.0;
        let (training, numbers) = model_data::training_set(&model, &table, &self.train)?;
        let proximity =
            progress::during(terminal, "Sorting rows into leaves", || Proximity::new(&model.forest, &training));
        let scores = progress::following(terminal, "Comparing", |done| proximity.outlier_scores(done));
        if scores.iter().all(Option::is_none) {
            bail!(
                "a row is judged by the trees that left it out, and no tree left any out; train with --sampling bootstrap"
            );
        }

        let mut rows: Vec<usize> = (0..scores.len()).collect();
        if let Some(top) = self.top {
            rows.sort_by(|&a, &b| scores[b].unwrap_or(f64::MIN).total_cmp(&scores[a].unwrap_or(f64::MIN)));
            rows.truncate(top);
        }
        let names = ["row", "target", "score"].map(str::to_owned).to_vec();
        Records::new(&[], names, self.tables.csv, terminal, &output).write_all(&output, rows.len(), |line| {
            let row = rows[line];
            let target = Cell::target(model.schema().classes(), training.dataset.target.values[row]);
            [Cell::Count(numbers[row]), target, Cell::Number(scores[row].unwrap_or(f64::NAN))]
        })
    }
}
