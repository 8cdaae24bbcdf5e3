//! What the first rows show of each column: its decimal mark, and whether reading it as numbers is worth trying.

use foldhash::HashSet;
use rayon::prelude::*;

use super::choices::Choices;
use super::records::Row;
use crate::read::file::Heading;
use crate::read::{Delimiter, Dialect, Expected, ReadOptions};
use crate::table::{Decimal, Declared, numeral};

/// A target with more whole numbers than this is taken for regression.
const MOST_LABELS: usize = 20;

pub(super) struct Survey {
    pub columns: Vec<Heading>,
    /// The mark of the file as a whole.
    pub decimal: Option<Decimal>,
    /// A number whose point may well separate thousands.
    pub assumed_point: Option<String>,
}

impl Survey {
    /// A column's mark is the first of: the one given, its own cells', the other columns', that of a related file
    /// with the same delimiter, and the point if commas separate the fields.
    pub fn of(names: Vec<String>, rows: &[Row], options: &ReadOptions, dialect: &Dialect, expected: &Expected) -> Self {
        let rows: Vec<&Row> = rows.iter().filter(|row| row.len() >= names.len()).collect();
        let earlier = expected.dialect.as_ref();
        let missing = expected.missing.clone().with(&options.na, names.iter().map(String::as_str));
        let missing = &missing.of_each(names.iter().map(String::as_str), options.decimal);
        let cells = |column: usize| {
            let cells = rows.iter().map(move |row| row.cell(column));
            cells.filter(move |cell| !numeral::is_missing(cell) && !missing[column].has_text(cell))
        };
        let heading = |(column, name)| {
            let has_text = !cells(column).all(numeral::is_number);
            let has_measurements = !has_text && are_measurements(cells(column));
            let decimal = options.decimal.or_else(|| Decimal::shown_by(cells(column).filter(|_| !has_text).take(100)));
            let mut heading = Heading { name, decimal, has_text, has_measurements, ..Heading::default() };
            if !has_text && cells(column).all(|cell| cell.bytes().all(|byte| byte.is_ascii_digit())) {
                heading.has_text = cells(column).any(numeral::is_padded);
                heading.may_be_padded = is_one_width(cells(column));
            }
            heading
        };
        let mut columns: Vec<Heading> = names.into_par_iter().enumerate().with_min_len(256).map(heading).collect();

        if options.decimal.is_none() {
            mark_choices(&mut columns, dialect, |column| Choices::of(cells(column)));
        }

        let numbers = || columns.iter().filter(|column| column.declared.is_none());
        let showing = |decimal| numbers().filter(|column| column.decimal == Some(decimal)).count();
        let shown = [Decimal::Comma, Decimal::Point]
            .into_iter()
            .filter(|&mark| showing(mark) > 0)
            .max_by_key(|&mark| showing(mark));
        let decimal = (options.decimal.or(shown))
            .or(earlier.filter(|earlier| earlier.delimiter == dialect.delimiter).and_then(|earlier| earlier.decimal))
            .or((dialect.delimiter == Some(Delimiter(b','))).then_some(Decimal::Point));
        columns.iter_mut().for_each(|column| column.decimal = column.decimal.or(decimal));

        // Semicolons go with decimal commas, and so with points between thousands.
        let in_doubt = decimal.is_none() && dialect.delimiter == Some(Delimiter(b';'));
        let mut numbers = (0..columns.len()).filter(|&column| in_doubt && !columns[column].has_text).flat_map(cells);
        let assumed_point = numbers.find(|cell| cell.contains('.')).map(String::from);
        Self { columns, decimal, assumed_point }
    }
}

/// Makes categories of the columns whose commas separate choices. Those that could be decimal marks are taken for that,
/// unless the rest of the file speaks against it.
fn mark_choices(columns: &mut [Heading], dialect: &Dialect, choices: impl Fn(usize) -> Option<Choices>) {
    let with_commas = (0..columns.len()).filter(|&column| columns[column].decimal == Some(Decimal::Comma));
    let Some(lists) = with_commas.map(|column| Some((column, choices(column)?))).collect::<Option<Vec<_>>>() else {
        return;
    };
    let has_points = columns.iter().any(|column| column.decimal == Some(Decimal::Point));
    for (column, choices) in lists {
        if has_points || (choices.are_in_order && dialect.delimiter == Some(Delimiter(b','))) {
            columns[column].declare(Some(Declared::Category));
        }
    }
}

/// Whether cells could be codes of one length. Also true of no cells.
fn is_one_width<'a>(mut cells: impl Iterator<Item = &'a str>) -> bool {
    cells.next().is_none_or(|first| first.len() > 1 && cells.all(|cell| cell.len() == first.len()))
}

fn are_measurements<'a>(mut cells: impl Iterator<Item = &'a str>) -> bool {
    let mut distinct = HashSet::default();
    cells.any(|cell| {
        let Some(value) = numeral::parse(cell, Decimal::Point) else { return false };
        (value.fract() != 0.0 && numeral::parse(cell, Decimal::Comma).is_none())
            || (distinct.insert(value.to_bits()) && distinct.len() > MOST_LABELS)
    })
}
