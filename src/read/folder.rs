//! A folder of files that are one table, as Spark, Dask, DuckDB and pyarrow write it. A subfolder called `region=EU`
//! gives its rows a column `region`.

use std::io;
use std::path::Path;
use std::sync::Arc;

use percent_encoding::percent_decode_str;
use walkdir::{DirEntry, WalkDir};

use super::archive::may_be_table;
use super::file::{File, Heading, Job, Jobs};
use super::part::{Piece, Plan};
use super::source::Recording;
use super::{Encoding, Error, Expected, Fault, Note, ReadOptions, Source, expand};
use crate::table::{Texts, tidy};

/// One of the files of a table.
#[derive(Clone)]
pub(super) struct Member {
    source: Source,
    /// The columns that its path gives it, with their values.
    partition: Vec<(String, String)>,
    /// `None` if it is read only once.
    recording: Option<Recording>,
}

impl Member {
    /// The files of the sources in order, with each folder's or pattern's own in its place.
    pub fn all(sources: &[Source], is_read_twice: bool) -> Result<Vec<Self>, Error> {
        let mut members = Vec::new();
        let matches = |source: &Source| match source.path() {
            Some(path) => expand(path).into_iter().map(Source::new).collect(),
            None => vec![source.clone()],
        };
        for source in sources.iter().flat_map(matches) {
            match source.path().filter(|path| path.is_dir()) {
                Some(folder) => members.extend(Self::within(folder).map_err(|fault| fault.of(&source.to_string()))?),
                None => {
                    let recording = is_read_twice.then(Recording::default);
                    members.push(Self { source, partition: Vec::new(), recording });
                }
            }
        }
        Ok(members)
    }

    fn within(folder: &Path) -> Result<Vec<Self>, Fault> {
        // Such a folder keeps the files of rows that were deleted.
        if ["_delta_log", ".hoodie", "metadata/version-hint.text"].iter().any(|log| folder.join(log).exists()) {
            return Err(Fault::Unsupported("a Delta Lake, Hudi or Iceberg table"));
        }
        let name = |entry: &DirEntry| entry.file_name().to_string_lossy().into_owned();
        let counts = |entry: &DirEntry| {
            entry.depth() == 0
                || may_be_table(&name(entry))
                || (entry.file_type().is_dir() && name(entry).contains('='))
        };
        let walk = WalkDir::new(folder).follow_links(true).sort_by_key(move |entry| natural_order(&name(entry)));
        let mut members = Vec::new();
        for entry in walk.into_iter().filter_entry(counts) {
            let entry = entry.map_err(io::Error::from)?;
            if entry.file_type().is_file() && entry.metadata().map_err(io::Error::from)?.len() > 0 {
                let folders = entry.path().ancestors().skip(1).take(entry.depth() - 1);
                let mut partition: Vec<_> =
                    folders.filter_map(|folder| key_and_value(folder.file_name()?.to_str()?)).collect();
                partition.reverse();
                members.push(Self { source: Source::new(entry.path()), partition, recording: None });
            }
        }
        if members.is_empty() { Err(Fault::Empty) } else { Ok(members) }
    }

    pub fn open(&self, options: &ReadOptions, expected: &Expected) -> Result<File, Error> {
        let stream =
            self.recording.as_ref().map_or_else(|| self.source.open(), |recording| recording.open(&self.source));
        Ok(with_constants(File::open(&self.source, stream, options, expected)?, &self.partition))
    }

    /// The same bytes again, once they have been read to their end.
    pub fn replay(&self) -> Self {
        let source = self.recording.as_ref().map_or_else(|| self.source.clone(), |copy| copy.replay(&self.source));
        Self { source, partition: self.partition.clone(), recording: None }
    }
}

/// Puts `part.9` before `part.10`.
fn natural_order(name: &str) -> Vec<(usize, Vec<u8>)> {
    let runs = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    runs.map(|run| (if run[0].is_ascii_digit() { run.len() } else { usize::MAX }, run.to_vec())).collect()
}

fn key_and_value(folder: &str) -> Option<(String, String)> {
    let decode = |text| tidy(&percent_decode_str(text).decode_utf8_lossy()).into_owned();
    let (key, value) = folder.split_once('=').filter(|(key, _)| !key.is_empty())?;
    Some((decode(key), if value == "__HIVE_DEFAULT_PARTITION__" { String::new() } else { decode(value) }))
}

/// The file with a further column for each name that it lacks, which has the same value in every row.
pub(super) fn with_constants(mut file: File, constants: &[(String, String)]) -> File {
    let (first, mut values) = (file.columns.len(), Vec::new());
    for (name, value) in constants {
        if file.columns.iter().all(|column| column.name != *name) {
            let decimal = file.dialect.decimal;
            file.columns.push(Heading { name: name.clone(), decimal, has_text: true, ..Heading::default() });
            values.push(value.clone());
        }
    }
    if !values.is_empty() {
        file.jobs = Box::new(WithConstants { own: file.jobs, first, values: values.into() });
    }
    file
}

struct WithConstants {
    own: Box<dyn Jobs>,
    /// The position of the first constant column.
    first: usize,
    values: Arc<[String]>,
}

impl Jobs for WithConstants {
    fn next_job(&mut self, plan: &Arc<Plan>) -> Result<Option<Job>, Error> {
        let (plan, first, values) = (plan.clone(), self.first, self.values.clone());
        let columns = plan.columns.iter().filter(|planned| planned.index < first).cloned().collect();
        let keep = plan.keep.iter().copied().filter(|&column| column < first).collect();
        let Some(job) = self.own.next_job(&Arc::new(Plan { columns, keep }))? else { return Ok(None) };
        let run = move || {
            let mut part = (job.run)()?;
            let cells = |column: usize| std::iter::repeat_n(values[column - first].as_str(), part.rows);
            for (at, planned) in plan.columns.iter().enumerate().filter(|(_, planned)| planned.index >= first) {
                part.pieces.insert(at, Piece::texts(Texts::new(cells(planned.index)), planned));
            }
            for (at, &column) in plan.keep.iter().enumerate().filter(|(_, column)| **column >= first) {
                part.kept.insert(at, cells(column).collect());
            }
            Ok(part)
        };
        Ok(Some(Job { run: Box::new(run), ..job }))
    }

    fn guessed_encoding(&self) -> Option<Encoding> {
        self.own.guessed_encoding()
    }

    fn notes(&self) -> Vec<Note> {
        self.own.notes()
    }
}
