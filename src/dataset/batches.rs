//! A file of any length as features for a model, batch by batch in constant memory.

use indexmap::IndexSet;

use super::bad_rows::{BadRows, encode_the_rest};
use super::encode::Encoder;
use super::roles::Header;
use super::{Error, Features, Note, Role, Schema};
use crate::read::{Dialect, MissingTexts, ReadOptions, Reader, Source};
use crate::table::Strings;

/// Free text gives thousands of features, so a batch of it has fewer rows.
const MOST_WORD_CELLS: usize = 1 << 25;

/// Consecutive rows of a file.
#[derive(Debug)]
pub struct Batch {
    /// The model's features, of all but the bad rows.
    pub features: Features,
    /// The cells as they were written, by kept column and then by row.
    pub kept: Vec<Strings>,
    /// The rows that cannot be read, if the options set such aside.
    pub bad: BadRows,
}

/// A file that is being read for prediction. Every row is in some batch, but for blank lines and empty rows at the end.
pub struct Batches {
    reader: Reader,
    encoder: Encoder,
    kept_names: Vec<String>,
    sets_bad_rows_aside: bool,
    /// What [`start`] needs once more, where a pipe has paused before its first row.
    restart: Option<(Schema, Vec<String>)>,
}

impl Batches {
    /// Opens a file and finds the model's columns in it. An entry of `keep` is a column's name, or else several names
    /// with commas between.
    pub fn open(source: &Source, options: &ReadOptions, schema: &Schema, keep: &[String]) -> Result<Self, Error> {
        let (options, expected) = schema.reading(options);
        let mut reader = Reader::stream(source, &options, &expected)?;
        let words: usize = schema.columns.iter().filter_map(|column| column.kind.words()).map(<[_]>::len).sum();
        reader.limit_batches(MOST_WORD_CELLS / words.max(1));
        Ok(Self {
            kept_names: start(&mut reader, schema, keep)?,
            restart: reader.is_quiet()?.then(|| (schema.clone(), keep.to_vec())),
            reader,
            encoder: Encoder::new(schema, options.case.unwrap_or(schema.case)),
            sets_bad_rows_aside: options.sets_bad_rows_aside,
        })
    }

    /// Whether this is a pipe that has paused before its first row.
    pub fn awaits_rows(&self) -> bool {
        self.restart.is_some()
    }

    /// The names of the kept columns.
    pub fn kept_names(&self) -> &[String] {
        &self.kept_names
    }

    /// The next rows, of which there is at least one; `None` at the end.
    pub fn next_batch(&mut self) -> Result<Option<Batch>, Error> {
        if let Some((schema, keep)) = self.restart.take() {
            self.reader.await_rows()?;
            start(&mut self.reader, &schema, &keep)?;
        }
        let Some((table, kept)) = self.reader.next_batch()? else { return Ok(None) };
        let (features, bad) = match self.sets_bad_rows_aside {
            true => encode_the_rest(&mut self.encoder, &table, self.reader.take_bad_rows()),
            false => (self.encoder.encode(&table, &Vec::from_iter(0..table.columns.len()))?, BadRows::default()),
        };
        Ok(Some(Batch { features, kept, bad }))
    }

    /// What a user should know about the rows so far.
    pub fn notes(&self) -> Vec<Note> {
        self.reader.notes().into_iter().map(Note::Reading).chain(self.encoder.notes()).collect()
    }
}

/// Asks the reader for the model's columns, and returns the names of those to `keep`.
fn start(reader: &mut Reader, schema: &Schema, keep: &[String]) -> Result<Vec<String>, Error> {
    let (_, expected) = schema.reading(&ReadOptions::default());
    let renamed = renaming(schema, reader);
    let by_column =
        expected.missing.by_column.into_iter().filter(|(name, _)| !schema.target_columns().contains(&&**name));
    let by_column = by_column.map(|(name, texts)| (renamed(name), texts)).collect();
    reader.expect_missing(MissingTexts { by_column, ..expected.missing });
    let header = Header::new(reader.file_name(), reader.names());
    let positions = header.find_needed(&expected.names.into_iter().map(renamed).collect::<Vec<_>>())?;
    // A column that is named twice would repeat a key in JSON.
    let keep = Vec::from_iter(IndexSet::<usize>::from_iter(header.find_listed(keep, Role::Kept)?));
    let names: Vec<&str> = reader.names().collect();
    let kept_names = keep.iter().map(|&column| names[column].to_owned()).collect();
    reader.start_batches(&Encoder::wanted(schema, &positions), &keep);
    Ok(kept_names)
}

/// Without a header, names are positions. In a file that lacks just the targets, those after them move down.
fn renaming(schema: &Schema, reader: &Reader) -> impl Fn(String) -> String + use<> {
    let mut targets: Vec<usize> = schema.target_columns().iter().filter_map(|name| name.parse().ok()).collect();
    let (now, count) = (reader.dialect(), targets.len());
    let lacks_them = |then: &Dialect| !then.header && !now.header && then.columns == now.columns + count;
    targets.retain(|_| schema.dialect.as_ref().is_some_and(lacks_them));
    move |name| match name.parse::<usize>() {
        Ok(position) if !targets.is_empty() => {
            (position - targets.iter().filter(|&&target| target < position).count()).to_string()
        }
        _ => name,
    }
}
