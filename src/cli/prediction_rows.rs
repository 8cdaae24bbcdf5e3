//! Lays out `predict`'s answers as CSV rows or JSON lines. Both have the same columns.

use std::collections::HashSet;
use std::io::{self, IsTerminal};

use anyhow::{Result, bail};
use rayon::prelude::*;
use rforest::model::{Answers, Predictor};
use rforest::table::Strings;
use serde::{Serialize, Serializer};

use super::Usage;
use super::csv_out::CsvFlags;
use super::output::Output;
use super::terminal;

const ROWS_PER_TASK: usize = 4096;

pub struct Layout<'a> {
    predictor: &'a Predictor<'a>,
    names: Vec<String>,
    probabilities: bool,
    /// Without these, the rows are JSON.
    csv: Option<CsvFlags>,
    /// Whether a person is reading, so that a cell must not be able to steer their terminal.
    on_screen: bool,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Cell<'a> {
    Text(&'a str),
    Number(f64),
    Set(Vec<&'a str>),
}

impl<'a> Layout<'a> {
    pub fn new(
        predictor: &'a Predictor,
        kept: &[String],
        probabilities: bool,
        csv: Option<CsvFlags>,
        output: &Output,
    ) -> Result<Self> {
        let mut own = vec!["prediction".to_owned()];
        match predictor.model.schema().classes() {
            None if probabilities => {
                bail!(Usage("--proba is for classes, and this model predicts a number; try --interval 0.9".to_owned()))
            }
            None => own.extend(predictor.interval.iter().flat_map(|_| ["lower", "upper"]).map(str::to_owned)),
            Some(classes) => {
                own.extend(classes.iter().filter(|_| probabilities).map(|class| format!("p_{class}")));
                own.extend(predictor.interval.map(|_| "classes".to_owned()));
            }
        }
        own.extend(predictor.quantiles.iter().map(|level| format!("q_{level}")));

        // A kept column that shares a name with one of ours gives way, since scripts look for ours.
        let mut taken: HashSet<String> = own.iter().chain(kept).cloned().collect();
        let mut names = kept.to_vec();
        for name in names.iter_mut().filter(|name| own.contains(name)) {
            while !taken.insert(name.clone()) {
                name.push_str("_input");
            }
        }
        names.extend(own);
        Ok(Self { predictor, names, probabilities, csv, on_screen: output.is_stdout() && io::stdout().is_terminal() })
    }

    pub fn header(&self) -> Vec<u8> {
        self.csv.map_or_else(Vec::new, |csv| self.csv_text(csv, [self.names.iter().map(|name| Cell::Text(name))]))
    }

    /// The text of all rows, in pieces. The first answer is for row `first_kept` of the kept columns.
    pub fn rows(&self, answers: &Answers, kept: &[Strings], first_kept: usize) -> Vec<Vec<u8>> {
        let piece = |start: usize| {
            let rows = (start..answers.points.len().min(start + ROWS_PER_TASK)).map(|row| {
                kept.iter().map(move |column| Cell::Text(&column[first_kept + row])).chain(self.cells(answers, row))
            });
            match self.csv {
                Some(csv) => self.csv_text(csv, rows),
                None => self.json_text(rows),
            }
        };
        (0..answers.points.len()).into_par_iter().step_by(ROWS_PER_TASK).map(piece).collect()
    }

    fn cells<'b>(&'b self, answers: &'b Answers, row: usize) -> impl Iterator<Item = Cell<'b>> {
        let (point, interval) = (answers.points[row], self.predictor.interval);
        let (prediction, probabilities, set, bounds) = match self.predictor.model.schema().classes() {
            Some(classes) => {
                let probabilities = &answers.predictions.values[row * classes.len()..][..classes.len()];
                let set = interval
                    .map(|rule| rule.classes(probabilities, point as usize).map(|class| &*classes[class]).collect());
                (Cell::Text(&classes[point as usize]), if self.probabilities { probabilities } else { &[] }, set, None)
            }
            None => (
                Cell::Number(point),
                &[][..],
                None,
                interval.map(|rule| rule.bounds(point, answers.predictions.spreads[row])),
            ),
        };
        let levels = self.predictor.quantiles.len();
        let numbers = probabilities
            .iter()
            .copied()
            .chain(bounds.into_iter().flatten())
            .chain(answers.quantiles[row * levels..][..levels].iter().copied());
        [prediction].into_iter().chain(numbers.map(Cell::Number)).chain(set.map(Cell::Set))
    }

    fn csv_text<'b>(&self, flags: CsvFlags, rows: impl IntoIterator<Item = impl Iterator<Item = Cell<'b>>>) -> Vec<u8> {
        let mut csv = flags.writer();
        for row in rows {
            row.for_each(|cell| match cell {
                Cell::Number(value) => csv.number(value),
                Cell::Text(text) if self.on_screen => csv.text(&terminal::safe(text)),
                Cell::Text(text) => csv.text(text),
                Cell::Set(classes) if self.on_screen => csv.text(&terminal::safe(&classes.join(";"))),
                Cell::Set(classes) => csv.text(&classes.join(";")),
            });
            csv.end_row();
        }
        csv.into_bytes()
    }

    fn json_text<'b>(&self, rows: impl Iterator<Item = impl Iterator<Item = Cell<'b>>>) -> Vec<u8> {
        let mut text = Vec::new();
        for row in rows {
            let written = serde_json::Serializer::new(&mut text).collect_map(self.names.iter().zip(row));
            written.expect("names and cells are plain, and memory takes them all");
            text.push(b'\n');
        }
        text
    }
}
