//! The rows that survey and lab exports put under the names: questions, types, codes or units.
//!
//! Such a row is foreign to the table. None of its cells is a number or a date or comes again below, and several stand
//! above numbers, dates or a few levels that repeat.

use foldhash::HashSet;

use super::header::is_value;
use super::records::Row;
use crate::table::numeral::is_missing;

const MOST_ROWS: usize = 5;
const MOST_COLUMNS: usize = 100;
/// Levels are few if each has this many rows on average.
const ROWS_PER_LEVEL: usize = 4;

/// How many of the `rows` below a header still belong to it. `is_blank` knows the caller's spellings of "missing".
pub(super) fn count(rows: &[Row], width: usize, is_blank: impl Fn(usize, &str) -> bool) -> usize {
    let columns = 0..width.min(MOST_COLUMNS);
    let cell = |row: &'_ Row, column| -> bool { !is_missing(row.cell(column)) && !is_blank(column, row.cell(column)) };
    let is_text =
        |row: &&Row| row.extent <= width && !columns.clone().any(|at| cell(row, at) && is_value(row.cell(at)));
    let most = rows.iter().take(MOST_ROWS).take_while(is_text).count();
    let belongs = |&count: &usize| {
        let (above, below) = rows.split_at(count);
        let body = |column| Body::of(below.iter().filter(|row| cell(row, column)).map(|row| row.cell(column)));
        let bodies: Vec<Body> = columns.clone().map(body).collect();
        let evidence = |row: &Row| {
            let filled = || columns.clone().filter(|&column| cell(row, column));
            let is_foreign = filled().all(|column| !bodies[column].levels.contains(row.cell(column)));
            let over_values = filled().filter(|&column| bodies[column].holds_values).count();
            let over_levels = filled().filter(|&column| bodies[column].has_few_levels).count();
            // One spelling above numbers alone would be a word for "missing".
            let is_varied = filled().map(|column| row.cell(column)).collect::<HashSet<_>>().len() > 1;
            let is_strong = over_levels >= 3 || (is_varied && over_values >= 1 && over_values + over_levels >= 2);
            (is_foreign && over_values + over_levels > 0).then_some(is_strong)
        };
        above.iter().map(evidence).collect::<Option<Vec<_>>>().is_some_and(|rows| rows.contains(&true))
    };
    (1..=most).rev().find(belongs).unwrap_or(0)
}

/// What a column holds below the rows in question.
struct Body<'a> {
    levels: HashSet<&'a str>,
    holds_values: bool,
    has_few_levels: bool,
}

impl<'a> Body<'a> {
    fn of(cells: impl Iterator<Item = &'a str>) -> Self {
        let cells: Vec<&str> = cells.collect();
        let levels: HashSet<&str> = cells.iter().copied().collect();
        let first = &cells[..cells.len().min(30)];
        let holds_values = 2 * first.iter().filter(|cell| is_value(cell)).count() > first.len();
        let has_few_levels = !holds_values && !cells.is_empty() && cells.len() >= ROWS_PER_LEVEL * levels.len().max(2);
        Self { levels, holds_values, has_few_levels }
    }
}
