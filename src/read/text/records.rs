//! Text as records, by way of the `csv` crate: the general path, which reads any quoting and any line ends.

use csv::{ByteRecord, StringRecord};
use memchr::{memchr_iter, memchr2_iter};

use super::blocks::{Head, line_end};
use super::quotes;
use crate::read::{Fault, limits};

/// The most rows from which a layout is settled.
const SAMPLE_ROWS: usize = 500;
/// The most fields that a row may omit. Padding without bound would let a small file claim any amount of memory.
const MOST_OMITTED: usize = 100;

/// The records of a squeezed text.
pub(super) struct Records<'a> {
    text: &'a [u8],
    reader: csv::Reader<&'a [u8]>,
    line_end: u8,
    /// Where the current record starts and ends.
    start: usize,
    pub end: usize,
    /// How many lines lie above the current record.
    pub lines_above: usize,
    pub fields: ByteRecord,
}

impl<'a> Records<'a> {
    pub fn new(text: &'a [u8], delimiter: u8) -> Result<Self, Fault> {
        // Checked first, because the record of a line of bare delimiters is many times larger than the line.
        let is_too_wide = |line: &[u8]| memchr_iter(delimiter, line).count() >= limits::COLUMNS;
        if text.len() >= limits::COLUMNS && text.split(|byte| b"\r\n".contains(byte)).any(is_too_wide) {
            return Err(Fault::ManyColumns);
        }
        let reader = csv::ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(text);
        Ok(Self { text, reader, line_end: line_end(text), start: 0, end: 0, lines_above: 0, fields: ByteRecord::new() })
    }

    /// Moves to the next record, if there is one.
    pub fn advance(&mut self) -> bool {
        let found = self.reader.read_byte_record(&mut self.fields).expect("flexible records in memory cannot fail");
        let start = self.end + self.text[self.end..].iter().take_while(|byte| b"\r\n".contains(byte)).count();
        self.lines_above += memchr_iter(self.line_end, &self.text[self.start..start]).count();
        (self.start, self.end) = (start, (self.reader.position().byte() as usize).max(start));
        found
    }

    /// The current record as it was written.
    pub fn written(&self) -> &[u8] {
        self.text[self.start..self.end].trim_ascii_end()
    }
}

/// Whether a field past a table's last column holds nothing. A file that was saved twice, with different delimiters,
/// ends its rows in a field of the other one.
pub(super) fn is_filler(field: &[u8]) -> bool {
    field.iter().all(|byte| b" \t,;".contains(byte))
}

/// A row at the start of a file that is not empty.
pub(super) struct Row {
    fields: StringRecord,
    /// How many fields there are up to the last that holds something.
    pub extent: usize,
    /// Whether it starts as a comment does. It may be a header all the same.
    pub is_comment: bool,
    pub lines_above: usize,
    /// How many carriage returns and line feeds come before the row, and how many up to the one that ends it.
    pub breaks: std::ops::Range<usize>,
}

impl Row {
    pub fn len(&self) -> usize {
        self.fields.len()
    }

    /// The cell in a column, without spaces around it; blank past the end of the row.
    pub fn cell(&self, column: usize) -> &str {
        self.fields.get(column).map_or("", str::trim)
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> {
        self.fields.iter().take(self.extent).map(str::trim)
    }

    pub fn summary(&self) -> String {
        self.cells().filter(|cell| !cell.is_empty()).take(20).collect::<Vec<_>>().join(", ")
    }
}

/// That rows leave out their last fields.
pub(super) struct Omission {
    /// The first row of the sample that has no value in those fields.
    pub first_row: usize,
    /// How many fields come before them.
    pub fields: usize,
}

/// Where a header ends in columns that no row below it fills, gives those rows that omit them their blanks. Some row
/// must have them all, or the header might just as well be wrong.
pub(super) fn pad_short_rows(rows: &mut [Row]) -> Option<Omission> {
    let (header, width) = rows.iter().map(|row| row.extent).enumerate().max_by_key(|&(_, extent)| extent)?;
    let below = &mut rows[header + 1..];
    let fields = below.iter().map(|row| row.extent).max()?;
    if width - fields > MOST_OMITTED || below.iter().all(|row| row.len() < width) {
        return None;
    }
    for row in below.iter_mut().filter(|row| row.len() >= fields) {
        (row.len()..width).for_each(|_| row.fields.push_field(""));
    }
    Some(Omission { first_row: header + 1, fields })
}

/// `#` and `#items` are names of columns.
fn is_comment(line: &[u8], delimiter: u8) -> bool {
    matches!(line, [b'#'] | [b'#', b' ' | b'#', ..] | [b'/', b'/', ..] | [b';', b';', ..]) && line[0] != delimiter
}

/// The first rows of a file, were it split at `delimiter`.
pub(super) fn sample(head: &Head, delimiter: u8) -> Result<Vec<Row>, Fault> {
    let text = quotes::squeeze(head.text.as_bytes(), delimiter);
    // The head may end inside a quoted field.
    let whole = if head.is_all { None } else { quotes::whole_records(&text, delimiter) };
    let text = &text[..whole.unwrap_or(text.len())];
    let mut records = Records::new(text, delimiter)?;
    let mut rows = Vec::new();
    let (mut counted, mut breaks) = (0, 0);
    let mut breaks_before = |offset: usize| {
        breaks += memchr2_iter(b'\n', b'\r', &text[counted..offset]).count();
        counted = offset;
        breaks
    };
    while rows.len() < SAMPLE_ROWS && records.advance() {
        if records.fields.len() > limits::COLUMNS {
            return Err(Fault::ManyColumns);
        }
        let Some(last) = (0..records.fields.len()).rfind(|&index| !is_filler(&records.fields[index])) else { continue };
        rows.push(Row {
            fields: StringRecord::from_byte_record_lossy(records.fields.clone()),
            extent: last + 1,
            is_comment: is_comment(records.written(), delimiter),
            lines_above: records.lines_above,
            breaks: breaks_before(records.start)..breaks_before(records.end),
        });
    }
    Ok(rows)
}
