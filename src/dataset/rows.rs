//! Which rows count, and their weights, groups and order.
//!
//! Rows are dropped before any column gets its type, so a row that does not count cannot change the model.

use std::borrow::Cow;

use super::levels::{self, Levels};
use super::matcher::Matcher;
use super::roles::ResolvedRoles;
use super::{BadValue, Error, Note, Role};
use crate::table::{Cells, Column, DatePart, Table, Texts, Typed, infer, numeral};

/// The rows of a table that count.
pub(super) struct UsableRows<'a> {
    pub table: Cow<'a, Table>,
    pub dropped: Vec<usize>,
    pub weights: Option<Vec<f64>>,
    pub groups: Option<Vec<u32>>,
    pub order: Option<Vec<f64>>,
    pub notes: Vec<Note>,
}

impl<'a> UsableRows<'a> {
    pub fn of(whole: &'a Table, resolved: &ResolvedRoles) -> Result<Self, Error> {
        if whole.rows == 0 {
            return Err(Error::NoRows { file: whole.lines.source() });
        }
        let mut notes = Vec::new();
        let targets = || resolved.targets.iter().map(|&(column, _)| &whole.columns[column]);
        let mut drop = vec![false; whole.rows];
        for target in targets() {
            let lacking = drop.iter_mut().zip(target.cells.missing()).filter(|(drop, missing)| *missing && !**drop);
            let rows = lacking.map(|(drop, _)| *drop = true).count();
            notes.extend((rows > 0).then(|| Note::NoTarget { column: target.name.clone(), rows }));
        }
        if ends_in_totals(whole) && !std::mem::replace(&mut drop[whole.rows - 1], true) {
            notes.push(Note::Totals { place: whole.lines.place(whole.rows - 1) });
        }
        let repeats = repeated_headers(whole, targets().chain(&whole.columns).next());
        notes.extend(
            repeats.first().map(|&row| Note::RepeatedHeader { place: whole.lines.place(row), rows: repeats.len() }),
        );
        repeats.into_iter().for_each(|row| drop[row] = true);
        let mut weights = resolved.weight.map(|column| weights(whole, column, &drop)).transpose()?;
        if let Some(weights) = &mut weights {
            let rows = weights.iter().filter(|&&weight| weight == 0.0).count();
            notes.extend((rows > 0).then_some(Note::ZeroWeight { rows }));
            drop.iter_mut().filter(|drop| !**drop).zip(&*weights).for_each(|(drop, &weight)| *drop = weight == 0.0);
            weights.retain(|&weight| weight > 0.0);
        }

        let dropped: Vec<usize> = (0..whole.rows).filter(|&row| drop[row]).collect();
        if dropped.len() == whole.rows {
            let (target, weighted) =
                (Vec::from_iter(targets().map(|target| &*target.name)).join(", "), resolved.weight.is_some());
            return Err(Error::NoUsableRows { file: whole.lines.source(), target, weighted });
        }
        let table = if dropped.is_empty() { Cow::Borrowed(whole) } else { Cow::Owned(whole.take(&kept(&drop))) };
        let groups = resolved.group.map(|column| groups(&table, column, &mut notes)).transpose()?;
        let order = resolved.order.map(|column| order(&table, column)).transpose()?;
        Ok(Self { table, dropped, weights, groups, order, notes })
    }
}

fn kept(drop: &[bool]) -> Vec<u32> {
    (0..drop.len() as u32).filter(|&row| !drop[row as usize]).collect()
}

/// Whether the last row is the only one that has a word for "total" in some column.
fn ends_in_totals(table: &Table) -> bool {
    let last = table.rows - 1;
    let is_total =
        |text: &str| ["total", "totals", "grand total", "sum"].contains(&&*text.trim_end_matches(':').to_lowercase());
    let has_word =
        |texts: &Texts| texts.get(last).is_some_and(is_total) && (0..last).all(|row| texts.get(row) != texts.get(last));
    last >= 2 && table.columns.iter().any(|column| matches!(&column.cells, Cells::Texts(texts) if has_word(texts)))
}

/// The rows that hold the names of the columns, as where files were joined end to end. One column is asked first.
fn repeated_headers(table: &Table, first: Option<&Column>) -> Vec<usize> {
    let has_name = |column: &Column, row| match &column.cells {
        Cells::Texts(texts) => column.unnamed || texts.get(row) == Some(&column.name),
        Cells::Numbers(_) => column.unnamed,
    };
    let Some(Column { name, cells: Cells::Texts(texts), .. }) = first else { return Vec::new() };
    // Without a header, a row of data may well be `1,2,3`.
    if numeral::is_number(name) || !texts.levels().iter().any(|level| level == name) {
        return Vec::new();
    }
    (0..table.rows).filter(|&row| table.columns.iter().all(|column| has_name(column, row))).collect()
}

/// The weights of the rows that are not dropped.
fn weights(whole: &Table, column: usize, drop: &[bool]) -> Result<Vec<f64>, Error> {
    let rows = kept(drop);
    let table =
        Table { columns: vec![whole.columns[column].clone()], rows: whole.rows, lines: whole.lines.clone(), ..*whole }
            .take(&rows);
    let weights = table.columns[0]
        .cells
        .to_numbers()
        .map_err(|misfit| Error::cell(&table, 0, misfit, Some(Role::Weight)))?
        .to_vec();
    match weights.iter().position(|weight| !(0.0..f64::INFINITY).contains(weight)) {
        Some(row) => Err(Error::value(&table, 0, row, BadValue::Weight(weights[row]))),
        None => Ok(weights),
    }
}

fn groups(table: &Table, column: usize, notes: &mut Vec<Note>) -> Result<Vec<u32>, Error> {
    let texts = table.columns[column].cells.to_texts();
    let Levels { names, lookalikes } = levels::of_category(&texts, table.case);
    lookalikes.note(&table.columns[column].name, notes);
    let (codes, _) = Matcher::new(&names, table.case).match_all(&texts);
    let codes = complete(table, column, codes.to_vec(), BadValue::NoGroup)?;
    Ok(codes.into_iter().map(|code| code as u32).collect())
}

fn order(table: &Table, column: usize) -> Result<Vec<f64>, Error> {
    let cells = &table.columns[column].cells;
    let values = match infer(cells, None) {
        Ok(Typed::Dates(dates)) => Ok(dates.part(DatePart::Time)),
        Ok(Typed::Measures { numbers, .. }) => Ok(numbers),
        Ok(_) => cells.to_numbers(),
        Err(misfit) => Err(misfit),
    };
    let values = values.map_err(|misfit| Error::cell(table, column, misfit, Some(Role::Order)))?;
    complete(table, column, values.to_vec(), BadValue::NoOrder)
}

fn complete(table: &Table, column: usize, values: Vec<f64>, problem: BadValue) -> Result<Vec<f64>, Error> {
    values
        .iter()
        .position(|value| value.is_nan())
        .map_or(Ok(values), |row| Err(Error::value(table, column, row, problem)))
}
