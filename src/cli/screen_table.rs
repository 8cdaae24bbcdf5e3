//! Rows as an aligned table, for a person at a terminal.
//!
//! Rows arrive a page at a time and are not kept. Columns only ever widen, and the header is repeated when one does. No
//! cell is cut: columns that do not fit continue below, beside their rows' numbers.

use std::ops::Range;

use unicode_width::UnicodeWidthStr;

use super::records::Cell;
use super::terminal::{bold, safe};

const GAP: usize = 2;
const PAGE_CELLS: usize = 100_000;
const MOST_PAGE_ROWS: usize = 1000;
/// So many rows stay together when their columns continue below.
const PANEL_ROWS: usize = 20;
/// Beyond these, a number is shorter with an exponent.
const MOST_DECIMALS: usize = 8;
const LARGEST_PLAIN: f64 = 1e15;

pub struct ScreenTable {
    columns: Vec<Column>,
    screen_width: usize,
    rows_shown: usize,
}

struct Column {
    name: String,
    width: usize,
    decimals: usize,
    /// Text is set to the left, and numbers to the right.
    is_text: bool,
}

impl ScreenTable {
    pub fn new(names: &[String], screen_width: usize) -> Self {
        let column = |name: String| Column { width: name.width(), name, decimals: 0, is_text: false };
        Self { columns: names.iter().map(|name| column(safe(name))).collect(), screen_width, rows_shown: 0 }
    }

    /// The most rows to pass to [`Self::page`].
    pub fn page_rows(&self) -> usize {
        (PAGE_CELLS / self.columns.len().max(1) / PANEL_ROWS * PANEL_ROWS).clamp(PANEL_ROWS, MOST_PAGE_ROWS)
    }

    /// The lines of the next rows, each of which has a cell for every column.
    pub fn page(&mut self, rows: &[Vec<Cell>]) -> String {
        let widths = |columns: &[Column]| columns.iter().map(|column| column.width + GAP).sum::<usize>();
        let before = widths(&self.columns);
        let spell = |(index, column): (usize, &mut Column)| column.spell(rows.iter().map(|row| &row[index]));
        let cells: Vec<Vec<String>> = self.columns.iter_mut().enumerate().map(spell).collect();
        let (after, all, first) = (widths(&self.columns), 0..self.columns.len(), self.rows_shown);
        self.rows_shown += rows.len();

        let mut text = String::new();
        if after <= self.screen_width + GAP || all.len() == 1 {
            if first == 0 || after > before {
                text += &self.header(&all);
            }
            text.extend((0..rows.len()).map(|row| self.line(&all, |column| &cells[column][row]) + "\n"));
            return text;
        }
        let digits = self.rows_shown.to_string().len();
        let panels = self.panels(self.screen_width.saturating_sub(digits + GAP));
        for start in (0..rows.len()).step_by(PANEL_ROWS) {
            for panel in &panels {
                text += &format!("{:digits$}{:GAP$}{}", "", "", self.header(panel));
                for row in (start..rows.len()).take(PANEL_ROWS) {
                    let line = self.line(panel, |column| &cells[column][row]);
                    text += &format!("{:digits$}{:GAP$}{line}\n", first + row + 1, "");
                }
                text.push('\n');
            }
        }
        text
    }

    /// Runs of columns that fit in `room`. One that is wider than that stands alone.
    fn panels(&self, room: usize) -> Vec<Range<usize>> {
        let (mut panels, mut used) = (Vec::<Range<usize>>::new(), 0);
        for (index, column) in self.columns.iter().enumerate() {
            used += GAP + column.width;
            match panels.last_mut() {
                Some(panel) if used <= room => panel.end += 1,
                _ => {
                    panels.push(index..index + 1);
                    used = column.width;
                }
            }
        }
        panels
    }

    fn header(&self, columns: &Range<usize>) -> String {
        bold(&self.line(columns, |column| &self.columns[column].name)) + "\n"
    }

    fn line<'a>(&self, columns: &Range<usize>, cell: impl Fn(usize) -> &'a String) -> String {
        let padded = columns.clone().map(|index| {
            let (column, text) = (&self.columns[index], cell(index));
            let padding = " ".repeat(column.width - text.width());
            if column.is_text { format!("{text}{padding}") } else { padding + text }
        });
        padded.collect::<Vec<_>>().join(&" ".repeat(GAP)).trim_end().to_owned()
    }
}

impl Column {
    /// The cells as text. The column grows to hold them.
    fn spell<'a>(&mut self, cells: impl Iterator<Item = &'a Cell<'a>> + Clone) -> Vec<String> {
        let numbers = cells.clone().filter_map(|cell| if let Cell::Number(value) = cell { Some(*value) } else { None });
        self.decimals = self.decimals.max(decimals(numbers.filter(|value| value.is_finite()).collect()));
        let spell = |cell: &Cell| match cell {
            Cell::Number(value) => number(*value, self.decimals),
            Cell::Count(count) => count.to_string(),
            Cell::Text(text) => safe(text),
            Cell::Set(classes) => safe(&classes.join(";")),
        };
        let texts: Vec<String> = cells.map(spell).collect();
        self.is_text |= texts.iter().any(|text| !matches!(&**text, "" | "NA") && text.parse::<f64>().is_err());
        self.width = texts.iter().map(|text| text.width()).fold(self.width, usize::max);
        texts
    }
}

/// Enough decimals for three or four digits of a usual value, and for two of the distance between the values.
fn decimals(mut values: Vec<f64>) -> usize {
    if values.iter().all(|value| value.fract() == 0.0) {
        return 0;
    }
    let span = values.iter().copied().fold(f64::MIN, f64::max) - values.iter().copied().fold(f64::MAX, f64::min);
    values.sort_by(|a, b| a.abs().total_cmp(&b.abs()));
    let (middle, largest) = (values[values.len() / 2].abs(), values[values.len() - 1].abs());
    let for_digits = |digits: f64, size: f64| (digits - 1.0 - size.log10().floor()) as usize;
    let usual = if largest < 1.0 { for_digits(3.0, largest) } else { for_digits(4.0, middle.max(1.0)) };
    // A smaller span is the noise of arithmetic.
    if span > 1e-9 * largest { usual.max(for_digits(2.0, span)) } else { usual }
}

fn number(value: f64, decimals: usize) -> String {
    match value.abs() {
        size if size.is_nan() => String::new(),
        size if decimals > MOST_DECIMALS || size >= LARGEST_PLAIN => format!("{value:.3e}"),
        // What rounds to zero has no sign.
        size if size < 0.5 / 10f64.powi(decimals as i32) => format!("{:.decimals$}", 0.0),
        _ => format!("{value:.decimals$}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn page(table: &mut ScreenTable, rows: &[(&str, f64)]) -> String {
        let cells: Vec<_> =
            rows.iter().map(|&(text, value)| vec![Cell::Text(text.into()), Cell::Number(value)]).collect();
        anstream::adapter::strip_str(&table.page(&cells)).to_string()
    }

    #[test]
    fn a_column_has_the_digits_that_its_values_need() {
        let shown = |values: &[f64]| {
            values.iter().map(|&value| number(value, decimals(values.to_vec()))).collect::<Vec<_>>().join(" ")
        };
        assert_eq!(shown(&[0.99812, -1e-9, 0.25]), "0.998 0.000 0.250");
        assert_eq!(shown(&[181_234.56, 95_000.1]), "181235 95000");
        assert_eq!(shown(&[3.25, 4.5, 50_000.0]), "3.250 4.500 50000.000");
        assert_eq!(shown(&[2020.311, 2020.352]), "2020.311 2020.352");
        assert_eq!(shown(&[1.5e-12, 2.5e-12]), "1.500e-12 2.500e-12");
        assert_eq!(shown(&[1e300, 2.0]), "1.000e300 2");
    }

    #[test]
    fn the_header_returns_only_when_a_column_widens() {
        let mut table = ScreenTable::new(&["name".to_owned(), "p".to_owned()], 80);
        assert_eq!(page(&mut table, &[("東京", 0.5), ("a", f64::NAN)]), "name      p\n東京  0.500\na\n");
        assert_eq!(page(&mut table, &[("b", 1.0)]), "b     1.000\n");
        assert_eq!(page(&mut table, &[("longer", 0.25)]), "name        p\nlonger  0.250\n");
    }

    #[test]
    fn columns_that_do_not_fit_continue_below() {
        let mut table = ScreenTable::new(&["name".to_owned(), "price".to_owned()], 10);
        assert_eq!(
            page(&mut table, &[("a", 7.0), ("b", 12.0)]),
            "   name\n1  a\n2  b\n\n   price\n1      7\n2     12\n\n"
        );
    }
}
