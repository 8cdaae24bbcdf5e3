//! A file of any length as features for a model, batch by batch in constant memory.

use indexmap::IndexSet;

use super::encode::Encoder;
use super::roles::Header;
use super::{Error, Features, Note, Role, Schema};
use crate::read::{Dialect, MissingTexts, ReadOptions, Reader, Source};
use crate::table::Strings;

/// Consecutive rows of a file.
#[derive(Clone, Debug)]
pub struct Batch {
    /// The model's features.
    pub features: Features,
    /// The cells as they were written, by kept column and then by row.
    pub kept: Vec<Strings>,
}

/// A file that is being read for prediction. Every row is in some batch, but for blank lines and empty rows at the end.
pub struct Batches {
    reader: Reader,
    encoder: Encoder,
    kept_names: Vec<String>,
}

impl Batches {
    /// Opens a file and finds the model's columns in it. An entry of `keep` is a column's name, or else several names
    /// with commas between.
    pub fn open(source: &Source, options: &ReadOptions, schema: &Schema, keep: &[String]) -> Result<Self, Error> {
        let (options, expected) = schema.reading(options);
        let mut reader = Reader::stream(source, &options, &expected)?;
        let renamed = renaming(schema, &reader);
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
        Ok(Self { reader, encoder: Encoder::new(schema, options.case.unwrap_or(schema.case)), kept_names })
    }

    /// The names of the kept columns.
    pub fn kept_names(&self) -> &[String] {
        &self.kept_names
    }

    /// The next rows, of which there is at least one; `None` at the end.
    pub fn next_batch(&mut self) -> Result<Option<Batch>, Error> {
        let Some((table, kept)) = self.reader.next_batch()? else { return Ok(None) };
        let positions: Vec<usize> = (0..table.columns.len()).collect();
        Ok(Some(Batch { features: self.encoder.encode(&table, &positions)?, kept }))
    }

    /// What a user should know about the rows so far.
    pub fn notes(&self) -> Vec<Note> {
        self.reader.notes().into_iter().map(Note::Reading).chain(self.encoder.notes()).collect()
    }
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
