//! A block of text split into cells: as many in every row as the table has columns.
//!
//! A block is split in place, 64 bytes at a time, unless it has blank lines or quotes that matter. Then it goes through
//! the `csv` crate, which is also the twin that the fast path is tested against.

use std::borrow::Cow;
use std::ops::Range;

use memchr::memchr_iter;

use super::blocks::{Block, line_end};
use super::quotes;
use super::records::{Records, is_filler};
use crate::read::part::Tail;
use crate::read::{Error, Fault, limits};

/// Bad rows are padded to the table's width only up to so many cells in a block, or a small file could claim any memory.
const MOST_PADDED_CELLS: usize = 1 << 24;

/// What the rows of a file must look like.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub delimiter: u8,
    pub columns: usize,
    /// The fields after these may be omitted.
    pub least_fields: usize,
    pub sets_bad_rows_aside: bool,
}

pub(super) struct Grid<'a> {
    /// The cells, each followed by one byte that is not part of it.
    text: Cow<'a, str>,
    /// Where each cell starts, row by row, and then the length of the text.
    starts: Vec<u32>,
    columns: usize,
    /// Whether the cells of the last column are followed by a carriage return as well.
    has_returns: bool,
    /// Whether some cells are still in their quotes.
    has_quotes: bool,
    /// Rows, and how many lines of the block lie above them. Each row left out is on the line after the row before it.
    pub lines: Vec<(usize, usize)>,
    pub tail: Tail,
    pub bad_rows: Vec<(usize, Error)>,
}

impl<'a> Grid<'a> {
    pub fn split(block: &'a Block, shape: Shape) -> Result<Self, Error> {
        let Shape { delimiter, columns, least_fields, sets_bad_rows_aside } = shape;
        let locate = |(fault, lines_above): (Fault, usize)| fault.at(&block.file, block.first_line + lines_above);
        let (text, is_damaged) = block.decode(sets_bad_rows_aside)?;
        let mut grid =
            Self::split_plain(text, delimiter, columns).or_else(|text| Self::split_any(&text, shape, locate))?;
        if is_damaged {
            let text_of =
                |row: usize| &grid.text[grid.starts[row * columns] as usize..grid.starts[(row + 1) * columns] as usize];
            let damaged = (0..grid.rows()).filter(|&row| text_of(row).contains(char::REPLACEMENT_CHARACTER));
            let faults = Vec::from_iter(damaged.map(|row| (row, block.undecodable(grid.lines_above(row)))));
            grid.bad_rows.extend(faults);
        }
        if grid.text.len() > limits::FIELD_BYTES
            && let Some(cell) =
                grid.starts.windows(2).position(|cell| (cell[1] - cell[0]) as usize > limits::FIELD_BYTES + 1)
        {
            return Err(locate((Fault::LongField, grid.lines_above(cell / columns))));
        }
        let is_filled = |&column: &usize| grid.cells(column).any(|cell| !grid.text[cell].trim().is_empty());
        grid.tail.filled = (least_fields..columns).rfind(is_filled).map_or(0, |last| last + 1);
        Ok(grid)
    }

    /// Gives the text back if it is not plain.
    fn split_plain(text: Cow<'a, str>, delimiter: u8, columns: usize) -> Result<Self, Cow<'a, str>> {
        let bytes = text.as_bytes();
        if delimiter == b' ' || columns == 1 || !bytes.ends_with(b"\n") {
            return Err(text);
        }
        let (rows, returns) = (memchr_iter(b'\n', bytes).count(), memchr_iter(b'\r', bytes).count());
        if (returns != 0 && returns != rows) || memchr_iter(delimiter, bytes).count() != rows * (columns - 1) {
            return Err(text);
        }
        let starts = cell_starts(bytes, delimiter, rows * columns);
        let line_end: &[u8] = if returns == 0 { b"\n" } else { b"\r\n" };
        if !starts.iter().step_by(columns).skip(1).all(|&start| bytes[..start as usize].ends_with(line_end)) {
            return Err(text);
        }
        let quotes = memchr_iter(b'"', bytes).count();
        let grid = Self {
            text,
            starts,
            columns,
            has_returns: returns != 0,
            has_quotes: false,
            lines: vec![(0, 0)],
            tail: Tail::default(),
            bad_rows: Vec::new(),
        };
        // If every quote is at an end of a cell with one at its other end, none of them hid a delimiter.
        if quotes > 0 && quotes != 2 * grid.quoted_cells() {
            return Err(grid.text);
        }
        Ok(Self { has_quotes: quotes > 0, ..grid })
    }

    fn quoted_cells(&self) -> usize {
        let is_quoted = |cell: &Range<usize>| matches!(self.text.as_bytes()[cell.clone()], [b'"', .., b'"']);
        (0..self.columns).map(|column| self.cells(column).filter(is_quoted).count()).sum()
    }

    /// `locate` takes a fault and the number of lines above it.
    fn split_any(text: &str, shape: Shape, locate: impl Fn((Fault, usize)) -> Error) -> Result<Self, Error> {
        let Shape { delimiter, columns, least_fields, sets_bad_rows_aside } = shape;
        let (mut tail, mut bad_rows) = (Tail::default(), Vec::new());
        let text = quotes::squeeze(text.as_bytes(), delimiter);
        let runaway = quotes::runaway(&text, delimiter);
        let mut records = Records::new(&text, delimiter).map_err(|fault| locate((fault, 0)))?;
        let (mut cells, mut starts, mut lines) = (Vec::with_capacity(text.len()), vec![0], Vec::new());
        while records.advance() {
            if let Some(quote) = runaway.filter(|&quote| quote < records.end) {
                return Err(locate((Fault::OpenQuote, memchr_iter(line_end(&text), &text[..quote]).count())));
            }
            let fields = &records.fields;
            // 0x1a ends a file from DOS, and a fence one that was copied from Markdown.
            let is_blank = fields.len() == 1 && matches!(records.written().trim_ascii(), b"" | b"\x1a" | b"```");
            let fits = fields.len() >= columns && fields.iter().skip(columns).all(is_filler);
            // Padding a short empty row to the table's width would let a small file claim any amount of memory.
            if is_blank || (!fits && fields.iter().all(is_filler)) {
                continue;
            }
            let ragged = || {
                let text = String::from_utf8_lossy(records.written()).chars().take(100).collect();
                locate((Fault::Ragged { fields: fields.len(), columns, text }, records.lines_above))
            };
            if !fits && !(least_fields..columns).contains(&fields.len()) {
                if !sets_bad_rows_aside || starts.len() > MOST_PADDED_CELLS {
                    return Err(ragged());
                }
                bad_rows.push((lines.len(), ragged()));
            } else if !sets_bad_rows_aside
                && fields.len() < tail.shortest.as_ref().map_or(columns, |(fields, _)| *fields)
            {
                tail.shortest = Some((fields.len(), ragged()));
            }
            lines.push((lines.len(), records.lines_above));
            for field in fields.iter().chain(std::iter::repeat(&[][..])).take(columns) {
                cells.extend_from_slice(field);
                cells.push(b'\n');
                starts.push(cells.len() as u32);
            }
        }
        lines.dedup_by_key(|(row, lines_above)| lines_above.wrapping_sub(*row));
        let text = String::from_utf8(cells).expect("text is split at ASCII characters");
        Ok(Self { text: text.into(), starts, columns, has_returns: false, has_quotes: false, lines, tail, bad_rows })
    }

    pub fn rows(&self) -> usize {
        self.starts.len().saturating_sub(1) / self.columns
    }

    /// How many rows there are up to the last that is not empty.
    pub fn filled_rows(&self) -> usize {
        let is_blank = |cell: Option<Range<usize>>| cell.is_none_or(|cell| self.text[cell].trim().is_empty());
        let is_filled = |&row: &usize| !(0..self.columns).all(|column| is_blank(self.cells(column).nth(row)));
        let bad = self.bad_rows.iter().map(|(row, _)| *row);
        bad.chain((0..self.rows()).rfind(is_filled)).max().map_or(0, |last| last + 1)
    }

    pub fn lines_above(&self, row: usize) -> usize {
        let (first, lines_above) = self.lines[self.lines.partition_point(|(first, _)| *first <= row) - 1];
        lines_above + row - first
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Where the cells of a column lie in the text.
    #[inline]
    pub fn cells(&self, column: usize) -> impl Iterator<Item = Range<usize>> {
        let trailer = 1 + usize::from(self.has_returns && column + 1 == self.columns);
        let bounds = self.starts.get(column..).unwrap_or_default().windows(2).step_by(self.columns);
        bounds.map(move |bounds| {
            let (start, end) = (bounds[0] as usize, bounds[1] as usize - trailer);
            let quote = usize::from(self.has_quotes && self.text.as_bytes()[start] == b'"');
            start + quote..end - quote
        })
    }
}

/// Zero, and the offset after each of the `cells` delimiters and line feeds.
fn cell_starts(text: &[u8], delimiter: u8, cells: usize) -> Vec<u32> {
    let mut starts = Vec::with_capacity(cells + 1);
    starts.push(0);
    let (windows, rest) = text.as_chunks::<64>();
    let mut last = [b'"'; 64];
    last[..rest.len()].copy_from_slice(rest);
    for (window, offset) in windows.iter().chain([&last]).zip((1..).step_by(64)) {
        let mut ends = cell_ends(window, delimiter);
        starts.extend((0..ends.count_ones()).map(|_| {
            let start = offset + ends.trailing_zeros();
            ends &= ends - 1;
            start
        }));
    }
    starts
}

/// One bit for each byte that ends a cell. The comparisons vectorise, and a multiplication gathers eight results.
fn cell_ends(window: &[u8; 64], delimiter: u8) -> u64 {
    let flags: [u8; 64] =
        std::array::from_fn(|index| u8::from((window[index] == delimiter) | (window[index] == b'\n')));
    let gather = |flags: &[u8; 8]| u64::from_le_bytes(*flags).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    flags.as_chunks::<8>().0.iter().rev().fold(0, |ends, flags| ends << 8 | gather(flags))
}
