//! Parquet, a few thousand rows at a time. Numbers stay numbers; every other value gets the text that a CSV file would
//! hold, so that both forms of a table give the same model.

mod frame;
mod narrow;
mod values;

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use parquet::basic::Compression;
use parquet::column::reader::ColumnReader;
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};

use self::frame::Remarks;
use self::values::{Meaning, Values};
use super::file::{File, Heading, Job, Jobs};
use super::part::{Part, Piece, Plan, Planned, Tail};
use super::source::Stream;
use super::{Dialect, Error, Expected, Fault, Note, limits};
use crate::table::{Decimal, Declared, Place, Texts, tidy};

/// A job has about this many cells, within bounds on its rows.
const JOB_CELLS: usize = 1 << 18;

impl From<ParquetError> for Fault {
    fn from(error: ParquetError) -> Self {
        Self::damaged("Parquet", error)
    }
}

/// Opens the file at `path`; without one, the stream is held in memory, since its index is at its end.
pub(super) fn open(
    name: Arc<str>,
    path: Option<&Path>,
    mut stream: Stream,
    expected: &Expected,
) -> Result<File, Fault> {
    let reader: Box<dyn FileReader> = match path {
        Some(path) => Box::new(SerializedFileReader::new(std::fs::File::open(path)?)?),
        None => {
            let mut bytes = Vec::new();
            stream.read_to_end(&mut bytes)?;
            Box::new(SerializedFileReader::new(bytes::Bytes::from(bytes))?)
        }
    };
    let mut chunks = reader.metadata().row_groups().iter().flat_map(|group| group.columns());
    if chunks.any(|chunk| chunk.compression() == Compression::LZO) {
        return Err(Fault::Unsupported("Parquet with LZO compression"));
    }
    let schema = reader.metadata().file_metadata().schema_descr();
    let as_stored = expected.wants_stored_values();
    let remarks = if as_stored { Default::default() } else { Remarks::all(reader.metadata().file_metadata())? };
    let mut fields: Vec<_> =
        schema.root_schema().get_fields().iter().map(|field| (tidy(field.name()).into_owned(), None)).collect();
    for (leaf, column) in schema.columns().iter().enumerate() {
        if column.path().parts().len() == 1 && column.max_rep_level() == 0 {
            let remarks = remarks.get(column.name()).cloned().unwrap_or_default();
            let meaning = if as_stored { Meaning::as_stored(column) } else { Meaning::of(column, &remarks)? };
            let declared = meaning.declared(column).or(remarks.is_index.then_some(Declared::Index));
            fields[schema.get_column_root_idx(leaf)].1 = Some(((leaf, meaning), declared));
        }
    }
    let nested: Vec<String> = fields.extract_if(.., |(_, leaf)| leaf.is_none()).map(|(name, _)| name).collect();
    let notes = Vec::from_iter((!nested.is_empty()).then(|| Note::Nested { file: name.to_string(), names: nested }));
    let (names, (leaves, declared)): (Vec<String>, (_, Vec<_>)) =
        fields.into_iter().filter_map(|(name, leaf)| Some((name, leaf?))).unzip();
    if names.is_empty() || names.len() > limits::COLUMNS {
        return Err(if names.is_empty() { Fault::Empty } else { Fault::ManyColumns });
    }
    // A whole number has one spelling, so nothing is lost by reading labels as numbers.
    let decimal = Some(Decimal::Point);
    let heading = |(name, declared)| Heading { name, decimal, has_measurements: true, declared, ..Heading::default() };
    let dialect = Dialect {
        delimiter: None,
        decimal,
        encoding: None,
        header: true,
        columns: names.len(),
        revision: Dialect::REVISION,
    };
    let jobs =
        RowGroups { name: name.clone(), reader, leaves, next_group: 0, rows_left: 0, next_row: 0, columns: Vec::new() };
    let columns = names.into_iter().zip(declared).map(heading).collect();
    Ok(File { name, columns, dialect, notes, is_sheet: false, jobs: Box::new(jobs) })
}

struct RowGroups {
    name: Arc<str>,
    reader: Box<dyn FileReader>,
    /// For each column, where its values are and what they mean.
    leaves: Vec<(usize, Meaning)>,
    next_group: usize,
    /// In the current row group.
    rows_left: usize,
    next_row: usize,
    /// The current row group's planned columns, and then its kept ones.
    columns: Vec<(ColumnReader, Meaning)>,
}

impl RowGroups {
    /// The next rows of the planned and kept columns. The readers share one file position, so this is serial.
    fn next_values(&mut self, plan: &Plan) -> Result<Option<(usize, Vec<Values>)>, Fault> {
        while self.rows_left == 0 {
            if self.next_group == self.reader.num_row_groups() {
                return Ok(None);
            }
            let group = self.reader.get_row_group(self.next_group)?;
            let column = |index: usize| {
                let (leaf, meaning) = self.leaves[index].clone();
                Ok((group.get_column_reader(leaf)?, meaning))
            };
            let wanted = plan.columns.iter().map(|planned| planned.index).chain(plan.keep.iter().copied());
            self.columns = wanted.map(column).collect::<Result<_, Fault>>()?;
            self.rows_left =
                group.metadata().num_rows().try_into().map_err(|error| Fault::damaged("Parquet", error))?;
            self.next_group += 1;
        }
        let rows = (JOB_CELLS / self.columns.len().max(1)).clamp(64, 16_384).min(self.rows_left);
        self.rows_left -= rows;
        let values = self.columns.iter_mut().map(|(reader, meaning)| Values::read(reader, meaning.clone(), rows));
        Ok(Some((rows, values.collect::<Result<_, _>>()?)))
    }
}

impl Jobs for RowGroups {
    fn next_job(&mut self, plan: &Arc<Plan>) -> Result<Option<Job>, Error> {
        let Some((rows, columns)) = self.next_values(plan).map_err(|fault| fault.of(&self.name))? else {
            return Ok(None);
        };
        let place = Place { file: Some(self.name.clone()), line: self.next_row + 1, in_text: false };
        self.next_row += rows;
        let (plan, bytes) = (plan.clone(), columns.iter().map(Values::bytes).sum());
        Ok(Some(Job { rows, bytes, run: Box::new(move || Ok(part(&plan, rows, &columns, place))) }))
    }
}

fn part(plan: &Plan, rows: usize, columns: &[Values], place: Place) -> Part {
    let (planned, kept) = columns.split_at(plan.columns.len());
    let piece = |(values, planned): (&Values, &Planned)| {
        let numbers = if planned.as_text { None } else { values.numbers() };
        (numbers.and_then(|mut numbers| Piece::numbers(&mut numbers, &planned.missing)))
            .unwrap_or_else(|| Piece::texts(Texts::new(values.texts().iter()), planned))
    };
    Part {
        rows,
        pieces: planned.iter().zip(&plan.columns).map(piece).collect(),
        kept: kept.iter().map(Values::texts).collect(),
        places: vec![(0, place)],
        empty_rows: None,
        tail: Tail::default(),
        bad_rows: Vec::new(),
    }
}
