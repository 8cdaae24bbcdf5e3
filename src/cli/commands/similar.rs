//! `rf similar`: the training rows that a prediction rests on.

use std::path::PathBuf;

use crate::explain::Proximity;
use anyhow::Result;
use clap::Args;

use crate::cli::output::Output;
use crate::cli::records::{Cell, Records};
use crate::cli::table_flags::TableFlags;
use crate::cli::terminal::Terminal;
use crate::cli::{model_data, model_file, prediction_rows, progress};

/// List the training rows most like each row, as CSV
#[derive(Args)]
#[command(after_help = "\
A proximity is the weight that the training row has in the prediction; a row's proximities add up to 1. Rows are \
counted from 1, without the header. A training row is only judged by the trees that never saw it.

Examples:
  rf similar model.json train.csv new.csv
  rf similar model.json train.csv train.csv --top 1     Each training row's nearest other")]
pub struct Similar {
    /// A model made by rf train
    model: PathBuf,
    /// The table that it was trained on
    train: PathBuf,
    /// The rows to find neighbours for, or - for standard input
    data: PathBuf,
    /// How many neighbours for each row
    #[arg(long, value_name = "K", default_value_t = 5, value_parser = model_data::at_least_one)]
    top: usize,
    #[command(flatten)]
    tables: TableFlags,
}

impl Similar {
    pub fn run(self, terminal: Terminal) -> Result<()> {
        let output = Output::new(self.tables.output.as_deref(), &[&self.model, &self.train, &self.data])?;
        let model = model_file::open(&self.model)?;
        let table = model_data::read_labelled(&model, &self.train, None, &self.tables.reading, terminal)?.0;
        let (training, numbers) = model_data::training_set(&model, &table, &self.train)?;
        // A copy of the training table, under any name and with or without its target, is still the training rows.
        let read = || model_data::features(&model, &self.data, &self.tables.reading, terminal);
        let new_rows = (self.train != self.data).then(read).transpose()?.filter(|rows| !table.has_features(rows));
        let is_training = new_rows.is_none();

        let proximity =
            progress::during(terminal, "Sorting rows into leaves", || Proximity::new(&model.forest, &training));
        let neighbours = progress::following(terminal, "Comparing", |done| match &new_rows {
            Some(rows) => proximity.neighbours(rows, self.top, done),
            None => proximity.training_neighbours(self.top, done),
        });
        if neighbours.iter().any(Vec::is_empty) {
            terminal.note("Rows that no tree left out have no neighbours.");
        }
        let lines: Vec<_> = neighbours
            .iter()
            .enumerate()
            .flat_map(|(row, found)| (0..found.len()).map(move |rank| (row, rank)))
            .collect();
        let (targets, columns) = (prediction_rows::targets(model.schema()), training.dataset.target.columns());
        let mut names = ["row", "rank", "training_row", "proximity"].map(str::to_owned).to_vec();
        names.extend(targets.iter().map(|(suffix, _)| format!("target{suffix}")));
        names.extend(model.schema().time_grid().map(|_| "event".to_owned()));
        Records::new(&[], names, self.tables.csv, terminal, &output).write_all(&output, lines.len(), |line| {
            let (row, rank) = lines[line];
            let neighbour = neighbours[row][rank];
            let counts =
                [if is_training { numbers[row] } else { row + 1 }, rank + 1, numbers[neighbour.row]].map(Cell::Count);
            let classes = targets.iter().map(|&(_, classes)| classes).chain([None]);
            let truth =
                columns.iter().zip(classes).map(move |(values, classes)| Cell::target(classes, values[neighbour.row]));
            counts.into_iter().chain([Cell::Number(neighbour.proximity)]).chain(truth)
        })
    }
}
