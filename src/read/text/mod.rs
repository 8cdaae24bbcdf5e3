//! Delimited text, and JSON lines. The start of a file settles its layout; the rest is read in blocks of whole records.
//!
//! Bytes flow from `blocks` (cut at record ends) through `grid` (split into cells) to `pieces` (parsed by column).

mod below_header;
mod blocks;
mod choices;
mod delimiter;
mod digits;
mod grid;
mod header;
mod inflow;
mod json;
mod opening;
mod pieces;
mod quotes;
mod records;
mod survey;

use std::sync::Arc;
use std::time::Duration;

use self::blocks::{Blocks, HEAD_BYTES, Head};
use self::grid::{Grid, Shape};
use self::header::Layout;
use self::opening::Opening;
use super::file::{File, Job, Jobs};
use super::part::Plan;
use super::source::Stream;
use super::{Delimiter, Dialect, Encoding, Error, Expected, Note, ReadOptions, limits};

/// A block holds about this many rows, so that each piece of a column is worth its overhead, within bounds on its size.
const BLOCK_ROWS: usize = 256;
/// With its cell offsets, a block of this size still fits the second-level cache.
const LEAST_BLOCK_BYTES: usize = 256 << 10;

/// Reads the start of a text file.
pub(super) fn open(name: Arc<str>, stream: Stream, options: &ReadOptions, expected: &Expected) -> Result<File, Error> {
    // One damaged row of a pipe must not settle the encoding for all that follow.
    let usual = (options.prompt && options.sets_bad_rows_aside).then_some(Encoding(encoding_rs::UTF_8));
    let likely = expected.dialect.as_ref().and_then(|then| then.encoding).or(usual);
    let mut blocks = Blocks::new(name, stream, options, likely)?;
    blocks.skip_lines(options.skip_rows.unwrap_or(0))?;
    settle(blocks, options.clone(), expected)
}

/// Reads on until the layout is clear.
fn settle(mut blocks: Blocks, mut options: ReadOptions, expected: &Expected) -> Result<File, Error> {
    let mut may_declare = true;
    loop {
        let head = blocks.head(HEAD_BYTES)?;
        if options.delimiter.is_none() && json::is_json(&head.text) {
            return json::open(blocks, head, &options, expected);
        } else if let Some(declared) = delimiter::declared(&head.text).filter(|_| may_declare) {
            (options.delimiter, may_declare) = (options.delimiter.or(Some(declared)), false);
            blocks.skip_lines(1)?;
        } else if let Some(opening) =
            Opening::find(&head, &options, expected).map_err(|fault| fault.of(&blocks.file))?
        {
            return Ok(delimited(blocks, &head, opening, &options, expected));
        } else {
            blocks.wait()?;
        }
    }
}

fn delimited(mut blocks: Blocks, head: &Head, opening: Opening, options: &ReadOptions, expected: &Expected) -> File {
    let Opening { delimiter, sample, omission, layout, awaits_rows } = opening;
    let (name, earlier) = (blocks.file.clone(), expected.dialect.as_ref());
    let mut notes = notes(&name, &layout, &sample, blocks.line(), options, expected);
    let mut dialect = Dialect {
        delimiter: Some(Delimiter(delimiter)),
        decimal: None,
        encoding: options.encoding.filter(|encoding| encoding.0.output_encoding() != encoding_rs::UTF_8),
        header: layout.header.is_some(),
        columns: layout.names.len(),
        revision: Dialect::REVISION,
    };
    // Where a bad row does not end the stream, the first may be one, and must not settle anything for the rest.
    let doubts_rows = head.is_paused && options.sets_bad_rows_aside;
    let alike = earlier.filter(|then| doubts_rows && then.delimiter == dialect.delimiter);
    let options = &ReadOptions { decimal: options.decimal.or(alike.and_then(|then| then.decimal)), ..options.clone() };
    let survey = survey::Survey::of(layout.names, &sample[layout.first_data..], options, &dialect, expected);
    dialect.decimal = survey.decimal;
    notes.extend(survey.assumed_point.map(|value| Note::AssumedPoint { file: name.to_string(), value }));
    let choices = survey.columns.iter().filter(|column| column.declared.is_some()).map(|column| column.name.clone());
    // A model has settled its columns' types already.
    notes.extend(
        Some(choices.collect::<Vec<_>>())
            .filter(|names| !names.is_empty() && earlier.is_none())
            .map(|names| Note::Choices { names }),
    );

    let fitted = (head.text.len() / head.lines.max(1) * BLOCK_ROWS).clamp(LEAST_BLOCK_BYTES, limits::RECORD_BYTES);
    let least = omission.filter(|omission| omission.first_row <= layout.first_data).map(|omission| omission.fields);
    let least = least.filter(|_| !doubts_rows).unwrap_or(usize::MAX);
    let (columns, sets_bad_rows_aside) = (dialect.columns, options.sets_bad_rows_aside);
    let shape = Shape { delimiter, columns, least_fields: least.min(columns), sets_bad_rows_aside };
    let jobs: Box<dyn Jobs> = if awaits_rows {
        Box::new(HeaderAlone(Some((blocks, options.clone(), expected.clone()))))
    } else {
        blocks.skip_breaks(layout.breaks_above_data);
        Box::new(TextBlocks { blocks, shape, block_bytes: options.block_bytes.unwrap_or(fitted) })
    };
    File { name, columns: survey.columns, dialect, notes, is_sheet: false, jobs }
}

/// One line of CSV, for a format that is read by way of that.
pub(super) fn record(fields: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Vec<u8> {
    let mut line = Vec::new();
    for field in fields {
        let field = field.as_ref();
        if field.iter().any(|byte| b"\",\r\n".contains(byte)) {
            line.push(b'"');
            line.extend(field.iter().flat_map(|&byte| std::iter::repeat_n(byte, 1 + usize::from(byte == b'"'))));
            line.push(b'"');
        } else {
            line.extend(field);
        }
        line.push(b',');
    }
    line.pop();
    line.push(b'\n');
    line
}

fn notes(
    file: &str,
    layout: &Layout,
    sample: &[records::Row],
    first_line: usize,
    options: &ReadOptions,
    expected: &Expected,
) -> Vec<Note> {
    let file = || file.to_owned();
    let mut notes = Vec::new();
    let top = layout.header.unwrap_or(layout.first_data);
    if top > 0 {
        let lines = first_line - 1 + sample[top].lines_above;
        notes.push(Note::Preamble { file: file(), lines, first: sample[0].summary() });
    }
    let below = &sample[layout.header.map_or(layout.first_data, |header| header + 1)..layout.first_data];
    if let (Some(first), Some(last)) = (below.first(), below.last()) {
        let lines = first_line + first.lines_above..=first_line + last.lines_above;
        notes.push(Note::BelowHeader { file: file(), lines, text: first.summary() });
    }
    if layout.short_header {
        notes.push(Note::ShortHeader { file: file() });
    }
    let foreseen = options.header.is_some() || expected.dialect.as_ref().is_some_and(|dialect| !dialect.header);
    if layout.header.is_none() && !foreseen {
        notes.push(Note::NoHeader { file: file(), columns: layout.names.len() });
    }
    notes
}

struct TextBlocks {
    blocks: Blocks,
    shape: Shape,
    block_bytes: usize,
}

impl Jobs for TextBlocks {
    fn next_job(&mut self, plan: &Arc<Plan>) -> Result<Option<Job>, Error> {
        let (plan, shape) = (plan.clone(), self.shape);
        let block = self.blocks.next(self.block_bytes, |text| quotes::whole_records(text, shape.delimiter))?;
        Ok(block.map(|block| block.job(move |block| Ok(pieces::part(Grid::split(block, shape)?, &plan, block)))))
    }

    fn guessed_encoding(&self) -> Option<Encoding> {
        self.blocks.guessed_encoding()
    }

    fn is_quiet(&mut self, patience: Duration) -> Result<bool, Error> {
        self.blocks.is_quiet(patience, |text| quotes::whole_records(text, self.shape.delimiter))
    }
}

/// A pipe that has named its columns. How it spells their values is settled once it shows a row.
struct HeaderAlone(Option<(Blocks, ReadOptions, Expected)>);

impl Jobs for HeaderAlone {
    fn next_job(&mut self, _: &Arc<Plan>) -> Result<Option<Job>, Error> {
        unreachable!("the file is opened afresh before its rows are read")
    }

    fn is_quiet(&mut self, _: Duration) -> Result<bool, Error> {
        Ok(true)
    }

    fn reopen(&mut self) -> Result<Option<File>, Error> {
        let Some((mut blocks, options, expected)) = self.0.take() else { return Ok(None) };
        blocks.wait()?;
        settle(blocks, options, &expected).map(Some)
    }
}
