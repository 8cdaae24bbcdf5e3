//! Settles the delimiter: the one that splits the start of a file into the most regular table.

use std::collections::BTreeMap;

use super::blocks::Head;
use super::records::{self, Row};
use crate::read::{Delimiter, Expected, Fault};
use crate::table::{numeral, tidy};

/// In rising order of preference: a tab is seldom part of a value, and a comma often is.
const SIGNS: [u8; 4] = [b',', b'|', b';', b'\t'];

/// The delimiter that Excel's `sep=;` on the first line declares.
pub(super) fn declared(text: &str) -> Option<Delimiter> {
    let line = text.split(['\r', '\n']).next()?.trim_matches('"');
    let sign = line.get(..4).filter(|start| start.eq_ignore_ascii_case("sep=")).and(line.get(4..5))?;
    records::is_filler(&line.as_bytes()[5..]).then(|| sign.parse().ok())?
}

/// The delimiter, unless it is given, and the rows that it yields.
pub(super) fn split(head: &Head, given: Option<u8>, expected: &Expected) -> Result<(u8, Vec<Row>), Fault> {
    let split_at = |delimiter| Ok((delimiter, records::sample(head, delimiter)?));
    if let Some(delimiter) = given {
        return split_at(delimiter);
    }
    let occurs = |sign: u8| head.text.contains(char::from(sign));
    let earlier = expected.dialect.as_ref().and_then(|dialect| dialect.delimiter).map(|delimiter| delimiter.0);
    let signs = || SIGNS.into_iter().chain(earlier.filter(|sign| !SIGNS.contains(sign) && *sign != b' '));
    // A file of one column is split at a sign that it lacks, so that `1,5` and `New York` stay whole.
    let harmless = earlier.into_iter().chain(SIGNS).find(|&sign| sign != b' ' && !occurs(sign)).unwrap_or(b'\t');
    if is_lone_column(head, expected) {
        return split_at(harmless);
    }

    let mut best: Option<Trial> = None;
    for sign in signs().filter(|&sign| occurs(sign)) {
        let trial = Trial::new(head, sign)?;
        best =
            best.into_iter().chain(trial).max_by(|a, b| a.score().partial_cmp(&b.score()).expect("shares are finite"));
    }
    if occurs(b' ') || occurs(b'\t') {
        // Spaces occur in any text, so they have to do clearly better.
        let beats = |spaces: &Trial, sign: &Trial| {
            (spaces.regular_rows >= sign.regular_rows && spaces.number_share > sign.number_share)
                || (spaces.regular_rows > sign.regular_rows + 1 && spaces.number_share >= sign.number_share)
        };
        let spaces = Trial::new(head, b' ').unwrap_or(None);
        best = spaces.filter(|spaces| best.as_ref().is_none_or(|sign| beats(spaces, sign))).or(best);
    }
    match best {
        Some(best) => Ok((best.delimiter, best.rows)),
        // What splits the first line is the delimiter of a ragged table, which deserves its error.
        None => {
            let first_line = head.text.trim_start().split(['\r', '\n']).next().unwrap_or_default();
            split_at(signs().filter(|&sign| first_line.contains(char::from(sign))).last().unwrap_or(harmless))
        }
    }
}

/// Whether the first line is just the one column that a model needs.
fn is_lone_column(head: &Head, expected: &Expected) -> bool {
    let first_line = head.text.trim_start().split(['\r', '\n']).next().unwrap_or_default();
    expected.dialect.as_ref().is_some_and(|dialect| dialect.header)
        && matches!(&expected.names[..], [name] if tidy(first_line).trim_matches('"').to_lowercase() == name.to_lowercase())
}

/// The commonest number of fields, and how many rows have it. Single fields at the top are titles, and do not count.
pub(super) fn usual_length(rows: &[Row]) -> (usize, usize) {
    let mut counts = BTreeMap::new();
    rows.iter().skip_while(|row| row.len() == 1).for_each(|row| *counts.entry(row.len()).or_insert(0) += 1);
    counts.into_iter().max_by_key(|&(_, count)| count).unwrap_or((1, rows.len()))
}

/// How well one delimiter does.
struct Trial {
    delimiter: u8,
    rows: Vec<Row>,
    regular_rows: usize,
    /// Of the cells that are not blank. It tells `1,5;2,5` from `1,2,a;b`.
    number_share: f64,
}

impl Trial {
    /// `None` if the delimiter makes no table of several columns.
    fn new(head: &Head, delimiter: u8) -> Result<Option<Self>, Fault> {
        let rows = records::sample(head, delimiter)?;
        let (length, regular_rows) = usual_length(&rows);
        let titles = rows.iter().take_while(|row| row.len() == 1).count();
        if length == 1 || (regular_rows == 1 && titles > 1) || (delimiter == b' ' && 2 * regular_rows < rows.len()) {
            return Ok(None);
        }
        let cells = rows.iter().rev().take(20).flat_map(|row| row.cells().take(50)).filter(|cell| !cell.is_empty());
        let (numbers, all) =
            cells.fold((0, 0), |(numbers, all), cell| (numbers + u32::from(numeral::is_number(cell)), all + 1));
        Ok(Some(Self { delimiter, rows, regular_rows, number_share: f64::from(numbers) / f64::from(all.max(1)) }))
    }

    fn score(&self) -> (usize, f64) {
        (self.regular_rows, self.number_share)
    }
}
