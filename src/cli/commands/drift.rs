//! `rf drift`: how new rows differ from those that a model learned from. It streams, like `rf predict`.

use std::path::PathBuf;

use crate::dataset::Batches;
use crate::drift::{ColumnDrift, Event};
use crate::read::Source;
use crate::report::{Labels, Speller};
use crate::table::quoted;
use anyhow::{Context, Result, ensure};
use clap::Args;
use serde::Serialize;

use crate::cli::output::Output;
use crate::cli::reading::ReadingFlags;
use crate::cli::terminal::{Grid, Terminal, bold, short};
use crate::cli::words::{count, counted, percent, score};
use crate::cli::{model_file, progress};

/// How many columns the text lists.
const MOST_LINES: usize = 20;

/// Show how new rows differ from the training rows; it needs no target
#[derive(Args)]
#[command(after_help = "\
A column's shift, from 0 to 1, is the change in the share of rows that have some level, lie above some value, or are \
missing. It has drifted if that is beyond chance and large enough to matter.

Examples:
  rf drift model.json new.csv
  rf drift model.json new.csv --json -o drift.json")]
pub struct Drift {
    /// A model made by rf train
    model: PathBuf,
    /// The new rows, or - for standard input
    data: PathBuf,
    /// Write to this file instead of standard output
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    reading: ReadingFlags,
}

#[derive(Serialize)]
struct Outcome<'a> {
    rows: u64,
    training_rows: u64,
    columns: Vec<Line<'a>>,
}

#[derive(Serialize)]
struct Line<'a> {
    #[serde(flatten)]
    drift: ColumnDrift<'a>,
    /// The rows whose share changed.
    change: String,
}

impl Drift {
    pub fn run(self, terminal: Terminal) -> Result<()> {
        let output = Output::new(self.output.as_deref(), &[&self.model, &self.data])?;
        let (model, source) = (model_file::open(&self.model)?, Source::new(&self.data));
        let mut comparison =
            model.comparison().with_context(|| format!("cannot compare with {}", self.model.display()))?;
        let mut batches = Batches::open(&source, &self.reading.options(), model.schema(), &[])?;
        progress::during(terminal, "Reading", || {
            while let Some(batch) = batches.next_batch()? {
                comparison.add(&batch.features);
            }
            anyhow::Ok(())
        })?;
        terminal.reading_notes(batches.notes());
        let ([training_rows, rows], spellers) = (comparison.rows(), Speller::all(model.schema()));
        ensure!(rows > 0, "{source} has no rows");
        let line = |drift: ColumnDrift<'_>| describe(drift.event, spellers[drift.feature]);
        let columns =
            comparison.columns().into_iter().map(|drift| Line { change: line(drift.clone()), drift }).collect();
        let outcome = Outcome { rows, training_rows, columns };
        terminal.result_in(&output, &outcome, || outcome.text(&source))
    }
}

impl Outcome<'_> {
    fn text(&self, source: &Source) -> String {
        let (drifted, steady): (Vec<&Line>, Vec<&Line>) = self.columns.iter().partition(|line| line.drift.drifted);
        let verdict = match drifted.len() {
            0 => "No column has drifted".to_owned(),
            some => format!("{} of {} drifted", count(some), counted(self.columns.len(), "column")),
        };
        let (rows, before) = (counted(self.rows, "row"), count(self.training_rows));
        let mut grid = Grid::new(2, ["Column", "Rows that are", "Training", "Now", "Shift", ""]);
        let lines: Vec<&Line> = drifted.into_iter().chain(steady).take(MOST_LINES).collect();
        let labels = Labels::new(&Vec::from_iter(lines.iter().map(|line| line.drift.name)), 32);
        for (Line { drift, change }, label) in lines.into_iter().zip(labels.shown) {
            let figures = [percent(drift.before), percent(drift.now), score(drift.shift)];
            let mark = if drift.drifted { "drifted" } else { "" };
            grid.row([label, change.clone()].into_iter().chain(figures).chain([mark.to_owned()]));
        }
        let rest = match self.columns.len().saturating_sub(MOST_LINES) {
            0 => String::new(),
            more => format!("and {} more; --json lists them all\n", count(more)),
        };
        let title = bold(&format!("{verdict}: {rows} of {source} against {before} in training"));
        format!("{title}\n\n{}{rest}{}", grid.text(), labels.key.join("\n"))
    }
}

fn describe(event: Event, speller: Speller) -> String {
    match (event, speller) {
        (Event::Missing, Speller::Level(_)) => "missing or a new level".to_owned(),
        (Event::Word(_), Speller::Word { word, .. }) => format!("with the word {}", quoted(&short(word))),
        (Event::Word(_), _) => unreachable!("the feature is a word"),
        (Event::Missing, _) => "missing".to_owned(),
        (Event::Below(value), Speller::Date(_)) => format!("before {}", speller.value(value)),
        (Event::Above(value), Speller::Date(_)) => format!("after {}", speller.value(value)),
        (Event::Below(value), _) => format!("below {}", speller.value(value)),
        (Event::Above(value), _) => format!("above {}", speller.value(value)),
        (Event::Level(level), _) => quoted(&short(&speller.value(level as f64))),
        (Event::Uncommon, _) => "not a common level".to_owned(),
    }
}
