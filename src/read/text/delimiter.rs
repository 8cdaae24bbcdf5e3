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

/// The usual delimiters, and that of a related file.
pub(super) fn signs(expected: &Expected) -> impl DoubleEndedIterator<Item = u8> {
    let earlier = expected.dialect.as_ref().and_then(|dialect| dialect.delimiter).map(u8::from);
    SIGNS.into_iter().chain(earlier.filter(|sign| !SIGNS.contains(sign)))
}

/// The delimiter, unless it is given, and the rows that it yields.
pub(super) fn split(head: &Head, given: Option<u8>, expected: &Expected) -> Result<(u8, Vec<Row>), Fault> {
    let split_at = |delimiter| Ok((delimiter, records::sample(head, delimiter)?));
    if let Some(delimiter) = given {
        return split_at(delimiter);
    }
    let occurs = |sign: u8| head.text.contains(char::from(sign));
    let earlier = expected.dialect.as_ref().and_then(|dialect| dialect.delimiter).map(|delimiter| delimiter.0);
    let signs = || signs(expected).filter(|&sign| sign != b' ');
    // A file of one column is split at a sign that it lacks, so that `1,5` and `New York` stay whole.
    let harmless = earlier.into_iter().chain(SIGNS).find(|&sign| sign != b' ' && !occurs(sign)).unwrap_or(b'\t');
    let first_line = head.text.trim_start().split(['\r', '\n']).next().unwrap_or_default();
    if is_only_name(first_line, expected) {
        return split_at(harmless);
    }

    let mut best: Option<Trial> = None;
    for sign in signs().filter(|&sign| occurs(sign)) {
        best = Trial::new(head, sign)?
            .filter(|trial| best.as_ref().is_none_or(|best| trial.score() >= best.score()))
            .or(best);
    }
    if occurs(b' ') || occurs(b'\t') {
        let spaces = Trial::new(head, b' ').unwrap_or(None);
        best = spaces.filter(|spaces| best.as_ref().is_none_or(|sign| spaces.beats(sign))).or(best);
    }
    match best {
        Some(best) => Ok((best.delimiter, best.rows)),
        // What splits the first line is the delimiter of a ragged table, which deserves its error.
        None => split_at(signs().rfind(|&sign| first_line.contains(char::from(sign))).unwrap_or(harmless)),
    }
}

/// Whether a line is just the name of the one column that a model needs.
fn is_only_name(line: &str, expected: &Expected) -> bool {
    expected.dialect.as_ref().is_some_and(|dialect| dialect.header)
        && matches!(&expected.names[..], [name] if tidy(line).trim_matches('"').to_lowercase() == name.to_lowercase())
}

/// The commonest number of fields, and how many rows have it. Titles and comments at the top do not count.
pub(super) fn usual_length(rows: &[Row]) -> (usize, usize) {
    let commonest = |is_above: fn(&&Row) -> bool| {
        let mut counts = BTreeMap::new();
        rows.iter().skip_while(is_above).for_each(|row| *counts.entry(row.len()).or_insert(0) += 1);
        counts.into_iter().max_by_key(|&(_, count)| count)
    };
    // Where every row starts like a comment, none is one.
    let below_comments = || commonest(|row| row.len() == 1 || row.is_comment);
    let usual = if rows.iter().all(|row| row.is_comment) { commonest(|_| false) } else { below_comments() };
    usual.unwrap_or((1, rows.len()))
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
        // One word above `1,5` or `12 High Street` names a single column; it is no title.
        let is_single_column = titles == 1
            && !rows[0].cell(0).contains(' ')
            && rows.get(1).is_some_and(|row| numeral::is_number(row.cell(0)))
            && matches!((delimiter, length), (b',', 2) | (b' ', 2..=3));
        let uncommented = rows.iter().filter(|row| !row.is_comment).count();
        let are_words =
            delimiter == b' ' && (2 * regular_rows < uncommented || rows.last().is_some_and(|row| row.len() == 1));
        if length == 1 || (regular_rows == 1 && titles > 1) || is_single_column || are_words {
            return Ok(None);
        }
        let cells = rows.iter().rev().take(20).flat_map(|row| row.cells().take(50)).filter(|cell| !cell.is_empty());
        let (numbers, all) =
            cells.fold((0, 0), |(numbers, all), cell| (numbers + u32::from(numeral::is_number(cell)), all + 1));
        Ok(Some(Self { delimiter, rows, regular_rows, number_share: f64::from(numbers) / f64::from(all.max(1)) }))
    }

    fn score(&self) -> (usize, bool, f64) {
        (self.regular_rows, self.has_decimal_commas(), self.number_share)
    }

    /// Whether splitting at spaces beats splitting at a sign. Spaces occur in any text, so they must do clearly better.
    fn beats(&self, sign: &Self) -> bool {
        let lead = self.regular_rows as isize - sign.regular_rows as isize;
        (lead >= 0 && sign.delimiter == b',' && self.has_decimal_commas())
            || (lead >= 1 && self.number_share > sign.number_share)
            || (lead >= 2 && self.number_share >= sign.number_share)
    }

    /// Whether most of the commas that this delimiter leaves in cells are inside numbers.
    fn has_decimal_commas(&self) -> bool {
        let cells = self.rows.iter().take(20).flat_map(|row| row.cells().take(50)).filter(|cell| cell.contains(','));
        let (numbers, texts): (Vec<_>, Vec<_>) =
            cells.partition(|cell| numeral::is_number(cell) && !cell.ends_with(','));
        let needed = if self.delimiter == b' ' { texts.is_empty() } else { numbers.len() >= texts.len() };
        self.delimiter != b',' && !numbers.is_empty() && needed
    }
}
