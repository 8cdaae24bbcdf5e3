//! Turns the cells of a block into pieces of columns: numbers where that works, else text.

use std::ops::Range;

use rayon::prelude::*;

use super::blocks::Block;
use super::digits;
use super::grid::Grid;
use crate::read::Missing;
use crate::read::part::{Part, Piece, Plan, Planned};
use crate::table::{Decimal, Texts, numeral};

/// A block of a very wide table is large, and there are few, so its columns are shared out as well.
const COLUMNS_PER_TASK: usize = 2048;

pub(super) fn part(grid: Grid, plan: &Plan, block: &Block) -> Part {
    let rows = grid.filled_rows();
    let cells = |column| grid.cells(column).take(rows).map(|cell| &grid.text()[cell]);
    let piece = |values: &mut Vec<f64>, planned: &Planned| {
        let as_text = planned.as_text || (planned.may_be_padded && cells(planned.index).any(numeral::is_padded));
        let parsed = !as_text && parse_column(&grid, planned, values).is_some();
        let numbers = parsed.then(|| Piece::numbers(values, &planned.missing)).flatten();
        numbers.unwrap_or_else(|| Piece::texts(Texts::new(cells(planned.index)), planned))
    };
    let place = |lines_above| block.place(lines_above);
    Part {
        rows,
        pieces: plan.columns.par_iter().with_min_len(COLUMNS_PER_TASK).map_init(|| vec![0.0; rows], piece).collect(),
        kept: plan.keep.iter().map(|&column| cells(column).collect()).collect(),
        places: grid.lines.iter().filter(|(row, _)| *row < rows).map(|&(row, above)| (row, place(above))).collect(),
        empty_rows: (rows < grid.rows()).then(|| (grid.rows() - rows, place(grid.lines_above(rows)))),
        tail: grid.tail,
        bad_rows: grid.bad_rows,
    }
}

/// Fills `values` from a column, unless it holds text.
fn parse_column(grid: &Grid, planned: &Planned, values: &mut [f64]) -> Option<()> {
    let (text, decimal) = (grid.text(), planned.decimal.unwrap_or(Decimal::Point));
    for (value, cell) in values.iter_mut().zip(grid.cells(planned.index)) {
        *value = match digits::parse(text.as_bytes(), cell.clone(), decimal) {
            Some(value) => value,
            None => parse_spelled(text, cell, planned.decimal, &planned.missing)?,
        };
    }
    Some(())
}

#[inline(never)]
fn parse_spelled(text: &str, cell: Range<usize>, decimal: Option<Decimal>, missing: &Missing) -> Option<f64> {
    // A space after each delimiter is common enough to deserve the fast parser.
    if text[cell.clone()].starts_with(' ')
        && let Some(value) = digits::parse(text.as_bytes(), cell.start + 1..cell.end, decimal.unwrap_or(Decimal::Point))
    {
        return Some(value);
    }
    let cell = text[cell].trim();
    if numeral::is_missing(cell) || missing.has_text(cell) {
        return Some(f64::NAN);
    }
    // What a comma means, if the start of the file did not show it, is left for the whole column to settle.
    numeral::parse(cell, decimal.or((!cell.contains(',')).then_some(Decimal::Point))?)
}
