//! An open file of any format: the names of its columns, and its rows as jobs for any thread.

use std::sync::Arc;
use std::time::Duration;

use foldhash::{HashMap, HashSet};

use super::part::{Part, Plan};
use super::source::{Source, Stream};
use super::unpack::{Contents, unpack};
use super::{Dialect, Encoding, Error, Expected, Fault, Note, ReadOptions, arff, text};
use crate::table::{Decimal, Declared};

/// A file whose start has been read.
pub(super) struct File {
    pub name: Arc<str>,
    pub columns: Vec<Heading>,
    pub dialect: Dialect,
    pub notes: Vec<Note>,
    pub is_sheet: bool,
    pub jobs: Box<dyn Jobs>,
}

/// What the start of a file shows of one column.
#[derive(Clone, Debug, Default)]
pub(super) struct Heading {
    pub name: String,
    pub unnamed: bool,
    pub decimal: Option<Decimal>,
    /// It holds something other than a number.
    pub has_text: bool,
    /// It holds fractions, or too many different numbers for them to be labels.
    pub has_measurements: bool,
    /// Its whole numbers all have one length, so a later one may start with a zero.
    pub may_be_padded: bool,
    pub declared: Option<Declared>,
}

impl Heading {
    /// Takes the file's word for the column's type, if it gives one.
    pub fn declare(&mut self, declared: Option<Declared>) {
        self.declared = self.declared.or(declared);
        self.has_text |= matches!(declared, Some(Declared::Text | Declared::Category));
    }
}

/// The rest of a file.
pub(super) trait Jobs: Send {
    /// The next rows. This is the serial part of reading, so it leaves all that it can to the job.
    fn next_job(&mut self, plan: &Arc<Plan>) -> Result<Option<Job>, Error>;

    /// The encoding, if the text so far was found not to be Unicode.
    fn guessed_encoding(&self) -> Option<Encoding> {
        None
    }

    /// What the rows so far have shown.
    fn notes(&self) -> Vec<Note> {
        Vec::new()
    }

    /// Whether this is a pipe that has no next row, and gets none for so long.
    fn is_quiet(&mut self, _patience: Duration) -> Result<bool, Error> {
        Ok(false)
    }

    /// If the file was opened on its header alone, waits for more and opens it afresh.
    fn reopen(&mut self) -> Result<Option<File>, Error> {
        Ok(None)
    }
}

/// The work of turning some rows into a [`Part`].
pub(super) struct Job {
    /// Roughly how many rows.
    pub rows: usize,
    /// Roughly how much data.
    pub bytes: usize,
    pub run: Box<dyn FnOnce() -> Result<Part, Error> + Send>,
}

impl File {
    pub fn open(
        source: &Source,
        stream: std::io::Result<Stream>,
        options: &ReadOptions,
        expected: &Expected,
    ) -> Result<Self, Error> {
        let name: Arc<str> = source.to_string().into();
        let contents = stream.map_err(Fault::from).and_then(|stream| unpack(stream, source.regular_file()));
        let contents = contents.map_err(|fault| fault.of(&name))?;
        let prompt = options.prompt && source.is_pipe() && matches!(contents, Contents::Text(_));
        let options = &ReadOptions { prompt, ..options.clone() };
        let mut file = match contents {
            Contents::Text(stream) => text::open(name, stream, options, expected)?,
            Contents::Arff(stream) => arff::open(name, stream, options, expected)?,
            #[cfg(feature = "parquet")]
            Contents::Parquet(stream, path) => super::parquet::open(name.clone(), path.as_deref(), stream, expected)
                .map_err(|fault| fault.of(&name))?,
            #[cfg(feature = "xlsx")]
            Contents::Workbook(kind, bytes) => super::workbook::open(name, (kind, bytes), options, expected)?,
        };
        file.name_every_column();
        Ok(file)
    }

    /// Waits until a file that was opened on its header alone has a row, or ends.
    pub fn await_rows(&mut self) -> Result<(), Error> {
        while let Some(file) = self.jobs.reopen()? {
            *self = file;
            self.name_every_column();
        }
        Ok(())
    }

    /// Names blank columns by their position, and tells repeats apart as R and pandas do: `x`, `x.1`, `x.2`.
    fn name_every_column(&mut self) {
        let mut taken: HashSet<String> = self.columns.iter().map(|column| column.name.clone()).collect();
        let mut seen = HashSet::default();
        let mut repeats: HashMap<String, usize> = HashMap::default();
        let mut renamed = Vec::new();
        for (index, column) in self.columns.iter_mut().enumerate() {
            let blank = column.name.is_empty();
            column.unnamed = blank && self.dialect.header;
            if !blank && seen.insert(column.name.clone()) {
                continue;
            }
            let stem = if blank { (index + 1).to_string() } else { column.name.clone() };
            let count = repeats.entry(stem.clone()).or_default();
            column.name.clone_from(&stem);
            while !taken.insert(column.name.clone()) {
                *count += 1;
                column.name = format!("{stem}.{count}");
            }
            renamed.extend((!blank).then(|| column.name.clone()));
        }
        if !renamed.is_empty() {
            self.notes.push(Note::Renamed { file: self.name.to_string(), names: renamed });
        }
    }

    /// The notes on what has been read so far.
    pub fn notes(&self) -> impl Iterator<Item = Note> {
        let guess =
            self.jobs.guessed_encoding().map(|encoding| Note::Encoding { file: self.name.to_string(), encoding });
        self.notes.iter().cloned().chain(guess).chain(self.jobs.notes())
    }
}
