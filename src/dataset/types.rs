//! A column's type for training: what its cells spell, unless its name or its file says that digits are codes.

use foldhash::HashSet;

use super::identifiers;
use crate::table::unit::SECONDS;
use crate::table::{Cells, Column, Declared, Misfit, Numbers, Texts, Typed, infer_all, numeral};

/// The types of some columns of one table.
pub(super) fn of(columns: &[&Column]) -> Vec<Result<Typed, Misfit>> {
    let inferred = infer_all(&columns.iter().map(|column| &column.cells).collect::<Vec<_>>());
    let settle = |(typed, column): (Result<Typed, Misfit>, &&Column)| match (typed, column.declared) {
        (Ok(Typed::Empty), _) => Ok(Typed::Empty),
        (_, Some(Declared::Category)) => Ok(as_levels(&column.cells)),
        (Ok(Typed::Numbers(numbers)), Some(Declared::Duration)) => {
            Ok(Typed::Measures { numbers, unit: SECONDS.into() })
        }
        (Ok(Typed::Numbers(numbers)), _) if holds_codes(column, &numbers) => {
            Ok(Typed::Texts { texts: column.cells.to_texts().without(numeral::is_missing), number_like: None })
        }
        (Ok(Typed::Texts { .. }), Some(Declared::Number)) => column.cells.to_numbers().map(Typed::Numbers),
        (typed, _) => typed,
    };
    inferred.into_iter().zip(columns).map(settle).collect()
}

/// The type of one column.
pub(super) fn of_one(column: &Column) -> Result<Typed, Misfit> {
    of(&[column]).remove(0)
}

/// Cells as levels, whatever they look like.
pub(super) fn as_levels(cells: &Cells) -> Typed {
    let texts = cells.to_texts();
    if texts.levels().is_empty() { Typed::Empty } else { Typed::Texts { texts, number_like: None } }
}

/// Cells as free text, whatever they look like.
pub(super) fn as_words(cells: &Cells) -> Typed {
    if cells.missing().contains(&false) { Typed::Words(cells.to_texts()) } else { Typed::Empty }
}

fn holds_codes(column: &Column, numbers: &Numbers) -> bool {
    match (&column.cells, column.declared) {
        (Cells::Numbers(_), _) | (_, Some(Declared::Number)) => false,
        (Cells::Texts(texts), Some(Declared::Text)) if joins_values(texts, numbers) => true,
        _ => identifiers::is_code_like(&column.name) && first_padded(&column.cells).is_some(),
    }
}

/// Whether different texts give one number, as `01234` and `1234` do.
fn joins_values(texts: &Texts, numbers: &Numbers) -> bool {
    let values: HashSet<u64> = numbers.to_vec().into_iter().filter(|value| !value.is_nan()).map(f64::to_bits).collect();
    values.len() < texts.levels().iter().filter(|level| !numeral::is_missing(level)).count()
}

/// The first cell that has a zero before its digits, in a column of nothing but digits.
pub(super) fn first_padded(cells: &Cells) -> Option<&str> {
    let Cells::Texts(texts) = cells else { return None };
    let is_digits = |level: &str| level.bytes().all(|byte| byte.is_ascii_digit()) || numeral::is_missing(level);
    texts.levels().iter().find(|level| numeral::is_padded(level)).filter(|_| texts.levels().iter().all(is_digits))
}
