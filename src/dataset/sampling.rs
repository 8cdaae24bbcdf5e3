//! Samples of files that are too large to read whole.
//!
//! Whether a row is in a group's sample depends only on the seed, the group and the row's number among all the files.
//! So each file can be sampled anywhere, and a sample is fair however the files are sorted or cut. A sample is CSV, with
//! the cells as they were written, and is then read like any table.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::roles::Header;
use super::{Error, Loaded, Roles, Schema, load, load_like};
use crate::read::{Delimiter, Dialect, Expected, ReadOptions, Reader, Source, Want};
use crate::table::Strings;

const IN_MEMORY: &str = "writing to memory cannot fail";

/// The columns of a set of files, as the first one has them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sampler {
    names: Vec<String>,
    /// Whether the header leaves the first column out, which marks it as row numbers.
    starts_unnamed: bool,
    dialect: Dialect,
}

/// Which rows of one file to take.
#[derive(Clone, Debug)]
pub struct Draw {
    /// The source of randomness.
    pub seed: u64,
    /// The groups to draw a sample for.
    pub groups: Vec<u64>,
    /// The chance of a row to be in a sample.
    pub share: f64,
    /// How many rows the files before this one have.
    pub first_row: u64,
}

impl Sampler {
    /// Reads the start of the first file.
    pub fn new(first: &Source, options: &ReadOptions, roles: &Roles) -> Result<Self, Error> {
        let mut reader =
            Reader::stream(first, options, &Expected { names: roles.targets.clone(), ..Expected::default() })?;
        Header::new(reader.file_name(), reader.names()).find_targets(&roles.targets)?;
        reader.start_batches(&[(0, Want::Text)], &[]);
        let starts_unnamed = reader.next_batch()?.is_some_and(|(table, _)| table.columns[0].unnamed);
        Ok(Self { names: reader.names().map(String::from).collect(), starts_unnamed, dialect: reader.dialect() })
    }

    /// How many rows a file has.
    pub fn count(&self, source: &Source, options: &ReadOptions) -> Result<usize, Error> {
        let mut rows = 0;
        self.for_each_batch(source, options, 1, |cells| rows += cells[0].len()).map(|()| rows)
    }

    /// For each group, this file's piece of its sample.
    pub fn pieces(&self, source: &Source, options: &ReadOptions, draw: &Draw) -> Result<Vec<Vec<u8>>, Error> {
        let mut writers: Vec<_> = draw.groups.iter().map(|_| self.writer()).collect();
        let (mut first_row, limit) = (draw.first_row, (draw.share * u64::MAX as f64) as u64);
        self.for_each_batch(source, options, self.names.len(), |cells| {
            for (&group, writer) in draw.groups.iter().zip(&mut writers) {
                let key = |row: usize| (u128::from(group) << 64 | u128::from(first_row + row as u64)).to_le_bytes();
                for row in (0..cells[0].len()).filter(|&row| xxh3_64_with_seed(&key(row), draw.seed) <= limit) {
                    writer.write_record(cells.iter().map(|column| &column[row])).expect(IN_MEMORY);
                }
            }
            first_row += cells[0].len() as u64;
        })?;
        Ok(writers.into_iter().map(|writer| writer.into_inner().expect(IN_MEMORY)).collect())
    }

    /// Settles the columns' types and levels from the pieces of one sample, for all samples to share.
    pub fn load(&self, pieces: &[&[u8]], options: &ReadOptions, roles: &Roles) -> Result<Loaded, Error> {
        let (source, options) = self.sample(pieces, options);
        let mut loaded = load(&[source], &options, roles)?;
        loaded.schema.dialect = Some(self.dialect.clone());
        Ok(loaded)
    }

    /// Reads the pieces of a sample as `schema` says.
    pub fn load_like(&self, pieces: &[&[u8]], options: &ReadOptions, schema: &Schema) -> Result<Loaded, Error> {
        let (source, options) = self.sample(pieces, options);
        load_like(&source, &options, schema)
    }

    fn sample(&self, pieces: &[&[u8]], options: &ReadOptions) -> (Source, ReadOptions) {
        let mut header = self.writer();
        let first = if self.starts_unnamed { "" } else { &self.names[0] };
        header.write_record([first].into_iter().chain(self.names[1..].iter().map(String::as_str))).expect(IN_MEMORY);
        let text = [&[&header.into_inner().expect(IN_MEMORY)[..]], pieces].concat().concat();
        let options = ReadOptions {
            delimiter: Some(self.delimiter()),
            header: Some(true),
            skip_rows: Some(0),
            encoding: "utf-8".parse().ok(),
            sheet: None,
            ..options.clone()
        };
        (Source::from_bytes("a sample of the files", text), options)
    }

    /// Shows `visit` the cells of the first `columns` columns, by column and then by row.
    fn for_each_batch(
        &self,
        source: &Source,
        options: &ReadOptions,
        columns: usize,
        mut visit: impl FnMut(&[Strings]),
    ) -> Result<(), Error> {
        let expected =
            Expected { names: self.names.clone(), dialect: Some(self.dialect.clone()), ..Expected::default() };
        let mut reader = Reader::stream(source, options, &expected)?;
        let positions = Header::new(reader.file_name(), reader.names()).find_needed(&self.names)?;
        reader.start_batches(&[], &positions[..columns]);
        while let Some((_, cells)) = reader.next_batch()? {
            visit(&cells);
        }
        Ok(())
    }

    /// The files' own, which also hints at their decimal mark. A run of spaces could not show a blank cell.
    fn delimiter(&self) -> Delimiter {
        let own = self.dialect.delimiter.filter(|&delimiter| u8::from(delimiter) != b' ');
        own.unwrap_or_else(|| "comma".parse().expect("it is a delimiter's name"))
    }

    fn writer(&self) -> csv::Writer<Vec<u8>> {
        csv::WriterBuilder::new().delimiter(self.delimiter().into()).from_writer(Vec::new())
    }
}
