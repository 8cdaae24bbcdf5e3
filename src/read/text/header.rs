//! Finds the table in the first rows of a file: what lies above it, whether it has a header, and how wide it is.
//!
//! A row can be the header only if it has more different cells than every row above it, so that only titles, comments
//! and the like are ever skipped. The evidence for a header is that it holds the expected names, or text where the
//! rows below hold numbers or dates.

use foldhash::HashSet;

use super::below_header;
use super::delimiter::usual_length;
use super::records::Row;
use crate::read::{Expected, ReadOptions};
use crate::table::numeral::{self, is_missing};
use crate::table::{Decimal, Lookup, duration, is_date, tidy};

/// How many rows below a possible header, and how many of its columns, are looked at.
const BODY_ROWS: usize = 30;
const BODY_COLUMNS: usize = 100;

/// Where the table is. Rows are counted in the sample.
pub(super) struct Layout {
    /// One for each column; blank where there is none.
    pub names: Vec<String>,
    pub header: Option<usize>,
    pub short_header: bool,
    /// Any rows between the header and this one belong to the header.
    pub first_data: usize,
    pub breaks_above_data: usize,
}

impl Layout {
    /// `None` if there are no rows.
    pub fn find(rows: &[Row], options: &ReadOptions, expected: &Expected) -> Option<Self> {
        rows.first()?;
        let start = Start::new(rows, expected);
        let (top, has_header) = start.top(options);
        if !has_header {
            let names = vec![String::new(); start.width];
            let breaks_above_data = rows[top].breaks.start;
            return Some(Self { names, header: None, short_header: false, first_data: top, breaks_above_data });
        }
        let short_header = start.is_short(&rows[top]);
        let width = if short_header || start.fits(&rows[top]) { start.width } else { rows[top].extent };
        let names: Vec<String> = (0..width).map(|column| tidy(start.cell(top, column)).into_owned()).collect();
        // Where bad rows keep their places, a row of words below the names may be the first of them.
        let may_skip = !options.sets_bad_rows_aside;
        let has_units = top + 1 < rows.len() && (is_rule(&rows[top + 1]) || may_skip && start.holds_units(top + 1));
        let mut last = top + usize::from(has_units);
        if may_skip && expected.dialect.as_ref().is_none_or(|dialect| dialect.revision > 0) {
            let missing = expected.missing.clone().with(&options.na, names.iter().map(String::as_str));
            let missing = missing.of_each(names.iter().map(String::as_str), options.decimal);
            let is_blank = |column: usize, cell: &str| missing[column].has_text(cell);
            last = last.max(top + below_header::count(&rows[top + 1..], width, is_blank));
        }
        let breaks_above_data = rows[last].breaks.end;
        Some(Self { names, header: Some(top), short_header, first_data: last + 1, breaks_above_data })
    }
}

struct Start<'a> {
    rows: &'a [Row],
    /// The usual number of fields, less empty ones at the end.
    width: usize,
    expected: &'a Expected,
    /// Whether a related file had no header.
    expects_none: bool,
}

/// How a row compares with the columns of numbers or dates below it.
#[derive(Default)]
struct Contrast {
    /// Such columns in which the row has a value.
    columns: usize,
    /// Those in which it has a text that does not come again.
    texts: usize,
    /// Whether one of those holds no other text at all.
    stark: bool,
}

impl<'a> Start<'a> {
    fn new(rows: &'a [Row], expected: &'a Expected) -> Self {
        let (length, _) = usual_length(rows);
        let extents = rows.iter().filter(|row| row.len() + 1 >= length).map(|row| row.extent);
        let headerless = expected.dialect.as_ref().filter(|dialect| !dialect.header);
        // Without a header, only the related file can tell a blank last column from a stray delimiter.
        let least = headerless.map_or(1, |dialect| dialect.columns.clamp(1, length));
        let width = extents.filter(|&extent| extent <= length).fold(least, usize::max);
        Self { rows, width, expected, expects_none: headerless.is_some() }
    }

    fn fits(&self, row: &Row) -> bool {
        row.extent <= self.width && self.width <= row.len()
    }

    /// Whether a row is as long as R's header, which has no field for the row names. One field alone is a title.
    fn is_short(&self, row: &Row) -> bool {
        row.len() + 1 == self.width && row.len() > 1 && !row.is_comment
    }

    fn cell(&self, row: usize, column: usize) -> &'a str {
        let row = &self.rows[row];
        column.checked_sub(self.is_short(row).into()).map_or("", |column| row.cell(column))
    }

    /// The first row of the table, and whether it is a header.
    fn top(&self, options: &ReadOptions) -> (usize, bool) {
        let candidates = if options.skip_rows.is_some() { vec![0] } else { self.candidates() };
        let evidence = |row: usize| {
            let Contrast { columns, texts, stark } = self.contrast(row);
            let contrasts = 2 * texts > columns || (stark && row == candidates[0] && !self.expects_none);
            let is_title =
                2 * variety(&self.rows[row]) <= self.width && Some(&row) != candidates.last() && self.width > 2;
            (self.has_expected_names(row) && (row == 0 || !is_title), contrasts && !is_title)
        };
        // With contrast a later row wins, as names do over the groups above them; without, it could be data.
        let marked =
            candidates.iter().map(|&row| (evidence(row), row)).filter(|&((named, contrasts), _)| named || contrasts);
        let best = marked.max_by_key(|&((named, contrasts), row)| {
            (named, contrasts, if contrasts { row } else { usize::MAX - row })
        });
        if let Some((_, row)) = best.filter(|_| options.header != Some(false)) {
            return (row, true);
        }

        let first = candidates.iter().copied().find(|&row| !self.rows[row].is_comment && !self.is_sparse_text(row));
        let mut top = first.or(candidates.first().copied()).unwrap_or(0);
        // Nothing marks this row as the start, so a row of several cells above it belongs to a ragged table.
        while top > 0
            && !self.rows[top - 1].is_comment
            && !self.fits(&self.rows[top - 1])
            && self.rows[top - 1].extent > 1
        {
            top -= 1;
        }
        (top, options.header.unwrap_or_else(|| self.looks_like_names(top)))
    }

    fn candidates(&self) -> Vec<usize> {
        let mut candidates = Vec::new();
        let mut most_variety = 0;
        for (index, row) in self.rows.iter().enumerate().filter(|(_, row)| self.fits(row) || self.is_short(row)) {
            let variety = variety(row);
            if variety > most_variety {
                candidates.push(index);
                most_variety = if row.is_comment { most_variety } else { variety };
            }
            // Below the first row of data, nothing can be a header.
            let is_data =
                !row.is_comment && row.cells().filter(|cell| numeral::is_number(cell)).nth(self.width / 2).is_some();
            if is_data || most_variety == self.width || candidates.len() == BODY_ROWS {
                break;
            }
        }
        candidates
    }

    /// Whether a row is a title that a spreadsheet padded to the table's width.
    fn is_sparse_text(&self, row: usize) -> bool {
        let row = &self.rows[row];
        self.width > 1 && row.extent == 1 && !is_value(row.cell(0)) && !self.expects_none
    }

    fn has_expected_names(&self, row: usize) -> bool {
        // A target called 5 may be a position, and is found in many a row of data.
        let had_header = self.expected.dialect.as_ref().is_some_and(|dialect| dialect.header);
        let names = self.expected.names.iter().filter(|name| had_header || !numeral::is_number(name));
        let cells = Lookup::new(self.rows[row].cells());
        2 * names.filter(|name| cells.find(name).is_some()).count() > self.expected.names.len()
    }

    /// The values in a column below a row. Files that were joined end to end repeat their header.
    fn body(&self, row: usize, column: usize) -> impl Iterator<Item = &'a str> + Clone {
        let is_body = move |other: &&Row| self.fits(other) && !other.cells().eq(self.rows[row].cells());
        let below = self.rows[row + 1..].iter().filter(is_body).take(BODY_ROWS);
        below.map(move |row| row.cell(column)).filter(|cell| !is_missing(cell))
    }

    fn columns(&self) -> std::ops::Range<usize> {
        0..self.width.min(BODY_COLUMNS)
    }

    fn contrast(&self, row: usize) -> Contrast {
        let mut contrast = Contrast::default();
        for column in self.columns().filter(|&column| !is_missing(self.cell(row, column))) {
            let (cell, mut body) = (self.cell(row, column), self.body(row, column));
            let (values, all) = (body.clone().filter(|cell| is_value(cell)).count(), body.clone().count());
            if 2 * values > all {
                // Months above numbers are names.
                let is_name = !is_value(cell) || (!numeral::is_number(cell) && body.clone().all(numeral::is_number));
                let is_text = is_name && !body.any(|other| other == cell);
                contrast.columns += 1;
                contrast.texts += usize::from(is_text);
                contrast.stark |= is_text && values == all;
            }
        }
        contrast
    }

    /// Whether a row has only text where numbers follow, in several spellings: one would be a word for "missing".
    fn holds_units(&self, row: usize) -> bool {
        let cells = &self.rows[row];
        if !self.fits(cells)
            || cells.cells().take(BODY_COLUMNS).any(|cell| cell.starts_with(|c: char| c.is_ascii_digit()))
        {
            return false;
        }
        let over_numbers =
            self.columns().filter(|&column| self.body(row, column).next().is_some_and(numeral::is_number));
        let units: HashSet<&str> =
            over_numbers.map(|column| cells.cell(column)).filter(|cell| !is_missing(cell)).collect();
        let Contrast { columns, texts, .. } = self.contrast(row);
        texts == columns && texts > 0 && (units.len() > 1 || units.iter().any(|unit| unit.starts_with(['(', '['])))
    }

    /// Decides for a row that holds neither the expected names nor text above numbers.
    fn looks_like_names(&self, row: usize) -> bool {
        if self.rows[row].cells().any(is_value) {
            return self.is_axis(row);
        }
        let recurs = |&column: &usize| self.body(row, column).any(|cell| cell == self.cell(row, column));
        !self.expects_none && 2 * self.columns().filter(recurs).count() <= self.columns().len()
    }

    /// Whether the numbers in a row are names, such as years or wavelengths: they rise, and are unlike their columns.
    fn is_axis(&self, row: usize) -> bool {
        let number = |cell: &str| numeral::parse(cell, Decimal::Point).or_else(|| numeral::parse(cell, Decimal::Comma));
        let numbers =
            |row| self.columns().filter_map(|column| Some((column, number(self.cell(row, column))?))).collect();
        let axis: Vec<(usize, f64)> = numbers(row);
        if axis.len() < 2 || !axis.is_sorted_by(|a, b| a.1 < b.1) || row + 1 == self.rows.len() {
            return false;
        }
        let counts = |axis: &[(usize, f64)]| axis.windows(2).all(|pair| pair[1].1 == pair[0].1 + 1.0);
        if axis.len() >= 4 && axis[0].1 <= 1.0 && counts(&axis) && !counts(&numbers(row + 1)) {
            return true;
        }
        let is_unlike = |&&(column, name): &&(usize, f64)| {
            let values: Vec<f64> = self.body(row, column).filter_map(number).collect();
            let (least, most) =
                values.iter().fold((f64::MAX, f64::MIN), |(least, most), &x| (least.min(x), most.max(x)));
            let is_far = name < least - 3.0 * (most - least) || name > most + 3.0 * (most - least);
            values.len() >= 5 && (is_far || (name.fract() == 0.0 && values.iter().all(|value| value.fract() != 0.0)))
        };
        let is_labelled = axis.len() < self.columns().len();
        !self.expects_none
            && (axis.len() >= 3 || (is_labelled && counts(&axis)))
            && 5 * axis.iter().filter(is_unlike).count() >= 4 * axis.len()
    }
}

pub(super) fn is_value(cell: &str) -> bool {
    numeral::is_number(cell) || is_date(cell) || duration::seconds(cell).is_some()
}

/// Whether a row is the line that Markdown and SQL shells draw under a header.
fn is_rule(row: &Row) -> bool {
    row.cells().any(|cell| cell.contains("---")) && row.cells().all(|cell| cell.chars().all(|c| "-:+".contains(c)))
}

/// How many different cells a row has, blanks aside.
fn variety(row: &Row) -> usize {
    row.cells().filter(|cell| !cell.is_empty()).collect::<HashSet<_>>().len()
}
