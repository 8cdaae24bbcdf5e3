//! Turns a column into features as its schema says. Training and prediction both come through here.

use rayon::prelude::*;

use super::matcher::Matcher;
use super::vocabulary::Vocabulary;
use super::{ColumnKind, Error, Feature, Features, Note, Role, Schema, SchemaColumn};
use crate::read::Want;
use crate::table::{
    Case, Cells, Column, Conventions, Dates, Decimal, Declared, Misfit, Table, Typed, columns_per_task, numeral, unit,
};

/// Encodes one column, of one table or of batch after batch.
pub(super) struct ColumnEncoder {
    kind: ColumnKind,
    unit: Option<String>,
    matcher: Option<Box<Matcher>>,
    vocabulary: Option<Vocabulary>,
    /// What earlier batches settled. A later one may not contradict it.
    settled: Conventions,
    unseen: usize,
    /// Missing values, apart from unseen levels.
    pub blanks: usize,
}

impl ColumnEncoder {
    pub fn new(SchemaColumn { kind, unit, .. }: &SchemaColumn, case: Case) -> Self {
        let matcher = kind.levels().map(|levels| Box::new(Matcher::new(levels, case)));
        let vocabulary = kind.words().map(Vocabulary::new);
        Self {
            kind: kind.clone(),
            unit: unit.clone(),
            matcher,
            vocabulary,
            settled: Conventions::default(),
            unseen: 0,
            blanks: 0,
        }
    }

    /// The cells as the column's type.
    fn read(&mut self, Column { cells, declared, .. }: &Column) -> Result<Typed, Misfit> {
        Ok(match (&self.kind, cells) {
            (ColumnKind::Number, Cells::Numbers(numbers)) => Typed::Numbers(numbers.clone()),
            (ColumnKind::Number, Cells::Texts(texts)) => {
                let mut texts = texts.clone();
                let shown = || Decimal::shown_by(texts.levels().iter());
                self.settled.decimal = texts.conventions.decimal.or(self.settled.decimal).or_else(shown);
                texts.conventions.decimal = self.settled.decimal;
                Typed::Numbers(Cells::Texts(texts).to_numbers_in(self.unit.as_deref())?)
            }
            (ColumnKind::Category { .. }, _) => Typed::Texts { texts: cells.to_texts(), number_like: None },
            (ColumnKind::Text { .. }, _) => Typed::Words(cells.to_texts()),
            // Durations that all stayed under a day in training were taken for times of day.
            (ColumnKind::Date { time_only: true, .. }, _) => {
                let hours = || {
                    let seconds = cells.to_numbers_in(Some(unit::SECONDS)).ok()?;
                    Some(Typed::Numbers(seconds.to_vec().iter().map(|seconds| seconds / 3600.0).collect()))
                };
                let texts = cells.to_texts();
                let are_durations =
                    *declared == Some(Declared::Duration) || !texts.levels().iter().any(numeral::is_number);
                let as_durations = |misfit| are_durations.then(hours).flatten().ok_or(misfit);
                Dates::read_times(&texts).map(Typed::Dates).or_else(as_durations)?
            }
            (ColumnKind::Date { order, .. }, _) => {
                let mut texts = cells.to_texts();
                texts.conventions.date_order = texts.conventions.date_order.or(self.settled.date_order);
                let dates = Dates::read(&texts, *order)?;
                self.settled.date_order = self.settled.date_order.or(dates.order());
                Typed::Dates(dates)
            }
        })
    }

    /// The features of cells that have the column's type.
    pub fn encode(&mut self, typed: Typed) -> Vec<Feature> {
        let mut unseen = 0;
        let features = match (typed, &self.kind, &self.matcher) {
            (Typed::Numbers(numbers) | Typed::Measures { numbers, .. }, kind, None) => {
                vec![Feature::number(numbers); kind.features()]
            }
            (Typed::Texts { texts, .. }, ColumnKind::Category { levels }, Some(matcher)) => {
                let codes;
                (codes, unseen) = matcher.match_all(&texts);
                vec![Feature::category(codes, levels.len())]
            }
            (Typed::Dates(dates), ColumnKind::Date { parts, .. }, _) => {
                parts.iter().map(|&part| Feature::number(dates.part(part))).collect()
            }
            (Typed::Words(texts), ..) => self.vocabulary.as_ref().expect("the column is free text").features(&texts),
            _ => unreachable!("the cells have another type than their column"),
        };
        self.unseen += unseen;
        self.blanks += features.first().map_or(0, |feature| feature.values.missing() - unseen);
        features
    }
}

/// Encodes tables for a model, and keeps count of what training never saw.
pub(super) struct Encoder {
    /// For each column of the schema: its name, whether training had blanks in it, and its encoder.
    columns: Vec<(String, bool, ColumnEncoder)>,
}

impl Encoder {
    pub fn new(schema: &Schema, case: Case) -> Self {
        let encoder = |column: &SchemaColumn| (column.name.clone(), column.missing, ColumnEncoder::new(column, case));
        Self { columns: schema.columns.par_iter().map(encoder).collect() }
    }

    /// What to ask a reader for, given where the schema's columns are in its file.
    pub fn wanted(schema: &Schema, positions: &[usize]) -> Vec<(usize, Want)> {
        let want = |column: &SchemaColumn| if column.kind == ColumnKind::Number { Want::Any } else { Want::Text };
        positions.iter().copied().zip(schema.columns.iter().map(want)).collect()
    }

    /// The features of a table that has the schema's columns at `positions`.
    pub fn encode(&mut self, table: &Table, positions: &[usize]) -> Result<Features, Error> {
        let read = self.read(table, positions);
        Ok(self.features(first_misfit(table, positions.iter().copied().zip(read), None)?, table.rows))
    }

    /// Each of those columns as its type.
    pub fn read(&mut self, table: &Table, positions: &[usize]) -> Vec<Result<Typed, Misfit>> {
        let encoders = self.columns.par_iter_mut().zip(positions).with_min_len(columns_per_task(table.rows));
        encoders.map(|((_, _, encoder), &column)| encoder.read(&table.columns[column])).collect()
    }

    /// The features of columns that have been read.
    pub fn features(&mut self, columns: Vec<Typed>, rows: usize) -> Features {
        let encoders = self.columns.par_iter_mut().zip(columns).with_min_len(columns_per_task(rows));
        let features: Vec<_> = encoders.map(|((_, _, encoder), typed)| encoder.encode(typed)).collect();
        Features::new(features.into_iter().flatten().collect())
    }

    pub fn notes(&self) -> impl Iterator<Item = Note> {
        let counted = |count: fn(bool, &ColumnEncoder) -> usize| {
            let counts = self.columns.iter().map(|(name, had_blanks, encoder)| (name, count(*had_blanks, encoder)));
            let columns: Vec<_> =
                counts.filter(|(_, rows)| *rows > 0).map(|(name, rows)| (name.clone(), rows)).collect();
            (!columns.is_empty()).then_some(columns)
        };
        let unseen = counted(|_, encoder| encoder.unseen).map(|columns| Note::UnseenLevels { columns });
        let blanks = counted(|had_blanks, encoder| if had_blanks { 0 } else { encoder.blanks });
        unseen.into_iter().chain(blanks.map(|columns| Note::UnseenBlanks { columns }))
    }
}

/// The results for some columns, or the error for the misfit that comes first in the table.
pub(super) fn first_misfit<T>(
    table: &Table,
    results: impl Iterator<Item = (usize, Result<T, Misfit>)>,
    role: Option<Role>,
) -> Result<Vec<T>, Error> {
    let (mut values, mut misfits) = (Vec::new(), Vec::new());
    for (column, result) in results {
        match result {
            Ok(value) => values.push(value),
            Err(misfit) => misfits.push((column, misfit)),
        }
    }
    let first = misfits.into_iter().min_by_key(|(_, misfit)| misfit.row);
    first.map_or(Ok(values), |(column, misfit)| Err(Error::cell(table, column, misfit, role)))
}
