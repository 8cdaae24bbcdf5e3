//! The columns of `predict`'s answers.

use std::io::{self, Write};

use crate::model::{Answers, Predictor};
use crate::table::{Strings, quoted};
use anyhow::{Result, bail};

use super::Usage;
use super::csv_out::CsvFlags;
use super::output::Output;
use super::records::{Cell, Records};
use super::terminal::Terminal;

pub struct Layout<'a> {
    predictor: &'a Predictor<'a>,
    probabilities: bool,
    records: Records,
}

impl<'a> Layout<'a> {
    pub fn new(
        predictor: &'a Predictor,
        kept: &[String],
        name: &str,
        probabilities: bool,
        csv: CsvFlags,
        terminal: Terminal,
        output: &Output,
    ) -> Result<Self> {
        let mut own = vec![name.to_owned()];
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
        if own[1..].contains(&own[0]) {
            bail!(Usage(format!(
                "--as names {}, which is another column of the output; choose another name",
                quoted(name)
            )));
        }
        Ok(Self { predictor, probabilities, records: Records::new(kept, own, csv, terminal, output) })
    }

    pub fn header(&self) -> Vec<u8> {
        self.records.header()
    }

    /// Writes a row for each answer. The first is for row `first_kept` of the kept columns.
    pub fn write(&self, out: &mut dyn Write, answers: &Answers, kept: &[Strings], first_kept: usize) -> io::Result<()> {
        self.records.write(out, answers.points.len(), |row| {
            kept.iter().map(move |column| Cell::Text(column[first_kept + row].into())).chain(self.cells(answers, row))
        })
    }

    fn cells<'b>(&'b self, answers: &'b Answers, row: usize) -> impl Iterator<Item = Cell<'b>> {
        let (point, interval) = (answers.points[row], self.predictor.interval);
        let (prediction, probabilities, set, bounds) = match self.predictor.model.schema().classes() {
            Some(classes) => {
                let probabilities = &answers.predictions.values[row * classes.len()..][..classes.len()];
                let set = interval
                    .map(|rule| rule.classes(probabilities, point as usize).map(|class| &*classes[class]).collect());
                (
                    Cell::Text(classes[point as usize].as_str().into()),
                    if self.probabilities { probabilities } else { &[] },
                    set,
                    None,
                )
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
}
