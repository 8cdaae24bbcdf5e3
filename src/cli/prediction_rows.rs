//! The columns of `predict`'s answers.

use std::io::{self, Write};
use std::ops::Range;

use crate::dataset::{self, Batch, Schema};
use crate::model::{Answers, Predictor};
use crate::table::quoted;
use anyhow::{Result, bail};

use super::Usage;
use super::csv_out::CsvFlags;
use super::output::Output;
use super::records::{Cell, Records};
use super::terminal::Terminal;

pub struct Layout<'a> {
    predictor: &'a Predictor<'a>,
    probabilities: bool,
    /// How many columns an answer has.
    width: usize,
    records: Records,
}

/// For each target, what its columns' names end in, and its classes.
pub fn targets(schema: &Schema) -> Vec<(String, Option<&[String]>)> {
    match schema.several() {
        [] => vec![(String::new(), schema.classes())],
        several => several.iter().map(|own| (format!("_{}", own.name), own.classes.as_deref())).collect(),
    }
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
        let (schema, mut own) = (predictor.model.schema(), Vec::new());
        let targets = targets(schema);
        if probabilities && targets.iter().all(|(_, classes)| classes.is_none()) {
            let (kind, other) = match schema.output() {
                dataset::Output::Hazards(_) => ("survival", "; try --times"),
                dataset::Output::Several { .. } => ("numbers", ""),
                _ => ("a number", "; try --interval 0.9"),
            };
            bail!(Usage(format!("--proba is for classes, and this model predicts {kind}{other}")));
        }
        for (suffix, classes) in &targets {
            own.push(format!("{name}{suffix}"));
            let shown = classes.iter().copied().flatten().filter(|_| probabilities);
            own.extend(shown.map(|class| format!("p{suffix}_{class}")));
        }
        let bounds: &[&str] = if schema.classes().is_some() { &["classes"] } else { &["lower", "upper"] };
        own.extend(predictor.interval.iter().flat_map(|_| bounds).map(|&name| name.to_owned()));
        own.extend(predictor.quantiles.iter().map(|level| format!("q_{level}")));
        own.extend(schema.time_grid().map(|_| "median_time".to_owned()));
        own.extend(predictor.times.iter().map(|time| format!("s_{time}")));
        if own[1..].contains(&own[0]) {
            bail!(Usage(format!(
                "--as names {}, which is another column of the output; choose another name",
                quoted(name)
            )));
        }
        Ok(Self { predictor, probabilities, width: own.len(), records: Records::new(kept, own, csv, terminal, output) })
    }

    pub fn header(&self) -> Vec<u8> {
        self.records.header()
    }

    /// Predicts some rows of a batch, and writes them. A bad row gets its kept cells, and blanks.
    pub fn write(&self, out: &mut dyn Write, batch: &Batch, rows: Range<usize>) -> io::Result<()> {
        let (schema, bad) = (self.predictor.model.schema(), &batch.bad);
        let good = bad.good_before(rows.start)..bad.good_before(rows.end);
        let answers = (!good.is_empty()).then(|| self.predictor.predict(&batch.features, good.clone()));
        let kept = |row: usize| batch.kept.iter().map(move |column| Cell::Text(column[rows.start + row].into()));
        let each = match (answers, schema.several()) {
            (Some(answers), []) if good.len() == rows.len() => {
                let cells = |row| kept(row).chain(self.cells(&answers, schema.classes(), row));
                return self.records.write(out, rows.len(), cells);
            }
            (Some(answers), []) => vec![(answers, schema.classes())],
            (Some(answers), all) => all.iter().map(|own| (answers.of_target(own), own.classes.as_deref())).collect(),
            (None, _) => Vec::new(),
        };
        let cells = |place| each.iter().flat_map(move |(answers, classes)| self.cells(answers, *classes, place));
        self.records.write(out, rows.len(), |row| {
            let own = bad.place(rows.start + row).map(|place| cells(place - good.start));
            let blanks = (0..if own.is_some() { 0 } else { self.width }).map(|_| Cell::Number(f64::NAN));
            kept(row).chain(own.into_iter().flatten()).chain(blanks)
        })
    }

    fn cells<'b>(
        &'b self,
        answers: &'b Answers,
        classes: Option<&'b [String]>,
        row: usize,
    ) -> impl Iterator<Item = Cell<'b>> {
        let (point, interval) = (answers.points[row], self.predictor.interval);
        let (prediction, probabilities, set, bounds) = match classes {
            Some(classes) => {
                let probabilities = answers.predictions.row(row);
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
        let survival = self.predictor.model.schema().time_grid().into_iter().flat_map(move |grid| {
            let hazards = answers.predictions.row(row);
            let lasting = self.predictor.times.iter().map(|&time| grid.survival(hazards, time));
            [grid.median(hazards).unwrap_or(f64::NAN)].into_iter().chain(lasting)
        });
        let numbers = probabilities
            .iter()
            .copied()
            .chain(bounds.into_iter().flatten())
            .chain(answers.quantiles[row * levels..][..levels].iter().copied())
            .chain(survival);
        [prediction].into_iter().chain(numbers.map(Cell::Number)).chain(set.map(Cell::Set))
    }
}
