//! A sheet of an `.xlsx` workbook, with what its formats and formulas say of the values.

use calamine::{DataRef, Style, Xlsx};

use super::sheet::{Position, Sheet, Value};
use super::{Bytes, Markup, damaged};
use crate::read::Fault;

pub(super) fn read(book: &mut Xlsx<Bytes>, name: &str, markup: Markup, as_stored: bool) -> Result<Sheet, Fault> {
    if markup.formulas
        && !as_stored
        && let Some(position) = first_without_value(book, name, markup.recalculates)?
    {
        return Err(Fault::FormulaWithoutValue { sheet: name.to_owned(), cell: reference(position) });
    }
    let mut reader = book.worksheet_cells_reader(name).map_err(damaged)?;
    let escapes: &[char] = if as_stored { &['\\'] } else { &['\\', '_', '*'] };
    let is_percent =
        |style: &Style| style.number_format.as_ref().is_some_and(|format| shows_percent(&format.format_code, escapes));
    let percent_styles: Vec<bool> = reader.styles().iter().map(is_percent).collect();
    let mut sheet = Sheet::default();
    while let Some((cell, style)) = reader.next_cell_with_style_id().map_err(damaged)? {
        sheet.push(cell.get_position(), Value::of(cell.get_value(), percent_styles.get(style) == Some(&true)))?;
    }
    Ok(sheet)
}

/// The first formula that was never worked out. Libraries that write workbooks store no value for it, or else a zero
/// for every formula and a request to recalculate.
fn first_without_value(book: &mut Xlsx<Bytes>, name: &str, recalculates: bool) -> Result<Option<Position>, Fault> {
    let mut reader = book.worksheet_cells_reader(name).map_err(damaged)?;
    let (mut first, mut are_zeros) = (None, recalculates);
    while let Some(cell) = reader.next_cell_with_formula_metadata().map_err(damaged)? {
        match cell.value {
            _ if cell.formula.is_none() => continue,
            DataRef::Empty => return Ok(Some(cell.pos)),
            DataRef::Float(value) => are_zeros &= value == 0.0,
            DataRef::DateTime(days) => are_zeros &= days.as_f64() == 0.0,
            _ => are_zeros = false,
        }
        first.get_or_insert(cell.pos);
    }
    Ok(first.filter(|_| are_zeros))
}

/// As in `AB12`.
fn reference((row, column): Position) -> String {
    let columns = std::iter::successors(Some(column), |column| (column / 26).checked_sub(1));
    let letters =
        columns.fold(String::new(), |rest, column| format!("{}{rest}", char::from(b'A' + (column % 26) as u8)));
    format!("{letters}{}", u64::from(row) + 1)
}

/// Whether a number format multiplies by a hundred. A sign in quotes or brackets is a label, and so is one after one of
/// the `escapes`, which print a character, pad by its width, or fill with it.
fn shows_percent(format: &str, escapes: &[char]) -> bool {
    let mut characters = format.chars();
    while let Some(character) = characters.next() {
        match character {
            '%' => return true,
            '"' => _ = characters.find(|&other| other == '"'),
            '[' => _ = characters.find(|&other| other == ']'),
            _ if escapes.contains(&character) => _ = characters.next(),
            _ => {}
        }
    }
    false
}
