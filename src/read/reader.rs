//! Drives the reading: opens files, hands their blocks to threads, and collects a table, whole or in batches.
//!
//! Numbers are stored as they are met, without their spelling. If text turns up later in such a column, `007` and `7`
//! may be different levels after all, so that column alone is read a second time. Clean files are read once.

use std::sync::Arc;
use std::time::Duration;

use super::file::{File, Heading};
use super::folder::{Member, with_constants};
use super::part::{Plan, Planned};
use super::share_out::read_parts;
use super::stitch::{Stitched, Stitcher};
use super::{Dialect, Error, Expected, Fault, MissingTexts, Note, ReadOptions, Source, Want, limits};
use crate::table::{Lookup, Strings, Table, is_stored_index};

/// A batch ends at whichever of these it reaches first.
const BATCH_ROWS: usize = 128 << 10;
const BATCH_BYTES: usize = 16 << 20;
/// Empty rows at the end of a file do not count. On a pipe that stays open this long, they are not at the end.
const EMPTY_ROW_PATIENCE: Duration = Duration::from_millis(100);

/// One or more files with the same columns, of which the start has been read.
pub struct Reader {
    /// The first file, which names the columns.
    first: File,
    /// The file that is being read, if that is a later one.
    later: Option<File>,
    members: Vec<Member>,
    /// How many of the members have been opened.
    opened: usize,
    /// What messages call the table.
    name: String,
    options: ReadOptions,
    expected: Expected,
    /// On the later files that have been read, one of each kind.
    notes: Vec<Note>,
    has_sheets: bool,
    /// The wanted columns in the first file, and in the one that is being read.
    plans: [Arc<Plan>; 2],
    stitcher: Stitcher,
    batch_rows: usize,
}

/// A table that was read to its end.
#[derive(Debug)]
pub struct Whole {
    /// The wanted columns.
    pub table: Table,
    /// How the first file was saved.
    pub dialect: Dialect,
    /// What was decided about the files.
    pub notes: Vec<Note>,
}

impl Reader {
    /// Opens files that are to be read whole, as one table. Their columns are matched by name.
    pub fn open(sources: &[Source], options: &ReadOptions, expected: &Expected) -> Result<Self, Error> {
        let first = sources.first().ok_or_else(|| Fault::Empty.of("the list of files"))?;
        Self::new(first.to_string(), Member::all(sources, true)?, options, expected)
    }

    /// Opens a file that is to be read in batches, in constant memory even from a pipe.
    pub(crate) fn stream(source: &Source, options: &ReadOptions, expected: &Expected) -> Result<Self, Error> {
        Self::new(source.to_string(), Member::all(std::slice::from_ref(source), false)?, options, expected)
    }

    fn new(name: String, members: Vec<Member>, options: &ReadOptions, expected: &Expected) -> Result<Self, Error> {
        let first = members[0].open(options, expected)?;
        let reader = Self {
            has_sheets: first.is_sheet,
            first,
            later: None,
            members,
            opened: 1,
            name,
            options: options.clone(),
            expected: expected.clone(),
            notes: Vec::new(),
            plans: Default::default(),
            stitcher: Stitcher::default(),
            batch_rows: BATCH_ROWS,
        };
        reader.check_sheets().map(|()| reader)
    }

    /// A sheet may be asked for only if one of the files is a workbook, which is known once all have been opened.
    fn check_sheets(&self) -> Result<(), Error> {
        let is_wrong = self.options.sheet.is_some() && !self.has_sheets && self.opened == self.members.len();
        if is_wrong { Err(Fault::NotWorkbook.of(&self.name)) } else { Ok(()) }
    }

    /// Reads every column of a file as text, together with its cells exactly as they were written.
    pub(crate) fn read_as_written(source: &Source, options: &ReadOptions) -> Result<(Whole, Vec<Strings>), Error> {
        let mut reader = Self::stream(source, options, &Expected::default())?;
        let all: Vec<usize> = (0..reader.names().len()).collect();
        let Stitched { table, kept, .. } =
            reader.read_once(&all.iter().map(|&column| (column, Want::Text)).collect::<Vec<_>>(), &all)?;
        Ok((Whole { table, dialect: reader.dialect(), notes: reader.notes() }, kept))
    }

    /// What messages call the first file or folder.
    pub fn file_name(&self) -> &str {
        &self.name
    }

    /// The names of the columns, all different.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        self.first.columns.iter().map(|column| column.name.as_str())
    }

    /// How the first file is saved, as far as it has been read.
    pub fn dialect(&self) -> Dialect {
        Dialect {
            encoding: self.first.jobs.guessed_encoding().or(self.first.dialect.encoding),
            ..self.first.dialect.clone()
        }
    }

    /// What has been decided about the files so far. Of the later ones, only a new kind of thing is noted.
    pub fn notes(&self) -> Vec<Note> {
        let mut notes: Vec<Note> = self.first.notes().collect();
        add_new_kinds(&mut notes, self.notes.iter().cloned().chain(self.later.iter().flat_map(File::notes)));
        notes
    }

    /// The expected spellings of a missing value, and those of the options.
    pub(crate) fn missing(&self) -> MissingTexts {
        self.expected.missing.clone().with(&self.options.na, self.names())
    }

    /// Replaces the expected spellings of a missing value, for a file whose columns turn out to have other names.
    pub(crate) fn expect_missing(&mut self, missing: MissingTexts) {
        self.expected.missing = missing;
    }

    /// Reads the columns at the given positions, in the given order, to the end.
    ///
    /// # Panics
    /// If a position lies past the last column.
    pub fn read(mut self, wanted: &[(usize, Want)]) -> Result<Whole, Error> {
        let Stitched { mut table, respelled, .. } = self.read_once(wanted, &[])?;
        if !respelled.is_empty() {
            let members = self.members.iter().map(Member::replay).collect();
            let as_text: Vec<_> = respelled.iter().map(|&column| (wanted[column].0, Want::Text)).collect();
            let changed = || Fault::Changed.of(self.file_name());
            let mut reader = Self::new(self.name.clone(), members, &self.options, &self.expected)?;
            if !reader.names().eq(self.names()) {
                return Err(changed());
            }
            let again = reader.read_once(&as_text, &[])?.table;
            if again.rows != table.rows {
                return Err(changed());
            }
            respelled.iter().zip(again.columns).for_each(|(&column, spelled)| table.columns[column] = spelled);
        }
        Ok(Whole { table, dialect: self.dialect(), notes: self.notes() })
    }

    fn read_once(&mut self, wanted: &[(usize, Want)], keep: &[usize]) -> Result<Stitched, Error> {
        self.start_batches(wanted, keep);
        while self.read_on(usize::MAX, usize::MAX)? {}
        if self.stitcher.rows() == 0 {
            self.stitcher.name_source(&self.first.name);
        }
        if self.stitcher.rows() > limits::ROWS {
            return Err(Fault::ManyRows.of(self.file_name()));
        }
        Ok(self.finish())
    }

    /// Reads up to about so many more rows or bytes of one file, or moves to the next. `false` at the end of the last.
    fn read_on(&mut self, most_rows: usize, most_bytes: usize) -> Result<bool, Error> {
        let file = self.later.as_mut().unwrap_or(&mut self.first);
        let parts = read_parts(file, &self.plans[1], most_rows, most_bytes)?;
        if !parts.is_empty() {
            return self.stitcher.extend(parts).map(|()| true);
        }
        let Some(member) = self.members.get(self.opened) else { return Ok(false) };
        let dialect = self.dialect();
        let revision = self.expected.dialect.as_ref().map_or(dialect.revision, |earlier| earlier.revision);
        let (names, missing) = (self.names().map(String::from).collect(), self.missing());
        let file =
            member.open(&self.options, &Expected { names, dialect: Some(Dialect { revision, ..dialect }), missing })?;
        // A data frame stores its index only where that is more than a count, so some files of a table may lack it.
        let indexes = self.names().filter(|name| is_stored_index(name)).map(|name| (name.to_owned(), String::new()));
        let file = with_constants(file, &indexes.collect::<Vec<_>>());
        let positions = self.positions_in(&file)?;
        let moved = |planned: &Planned| {
            let index = positions[planned.index];
            let Heading { decimal, may_be_padded, .. } = file.columns[index];
            Planned { index, decimal, may_be_padded, ..planned.clone() }
        };
        let columns = self.plans[0].columns.iter().map(moved).collect();
        self.plans[1] = Arc::new(Plan { columns, keep: self.plans[0].keep.iter().map(|&at| positions[at]).collect() });
        self.stitcher.end_file();
        (self.opened, self.has_sheets) = (self.opened + 1, self.has_sheets || file.is_sheet);
        add_new_kinds(&mut self.notes, self.later.replace(file).iter().flat_map(File::notes));
        self.check_sheets().map(|()| true)
    }

    fn finish(&mut self) -> Stitched {
        let headings: Vec<_> = self.plans[0].columns.iter().map(|planned| &self.first.columns[planned.index]).collect();
        self.stitcher.finish(&headings, &self.options)
    }

    /// Where each of the first file's columns is in `other`.
    fn positions_in(&self, other: &File) -> Result<Vec<usize>, Error> {
        let lookup = Lookup::new(other.columns.iter().map(|column| &column.name));
        let mut unmatched = vec![true; other.columns.len()];
        let (mut positions, mut names) = (Vec::new(), Vec::new());
        for name in self.names() {
            match lookup.find(name).filter(|&position| std::mem::take(&mut unmatched[position])) {
                Some(position) => positions.push(position),
                None => names.push(name.to_owned()),
            }
        }
        let extra = other
            .columns
            .iter()
            .zip(unmatched)
            .filter(|(column, unmatched)| *unmatched && !is_stored_index(&column.name));
        names.extend(extra.map(|(column, _)| column.name.clone()));
        if names.is_empty() {
            return Ok(positions);
        }
        Err(Fault::OtherColumns { first: self.first.name.to_string(), names }.of(&other.name))
    }

    /// Chooses the columns of every batch, and those to `keep` exactly as written.
    pub(crate) fn start_batches(&mut self, wanted: &[(usize, Want)], keep: &[usize]) {
        let missing = self.missing().of_each(self.names(), self.first.dialect.decimal);
        let planned = |&(index, want): &(usize, Want)| {
            let Heading { has_text, has_measurements, may_be_padded, decimal, .. } = self.first.columns[index];
            let as_text = has_text || want == Want::Text || (want == Want::Labels && !has_measurements);
            Planned { index, as_text, may_be_padded, decimal, missing: missing[index].clone() }
        };
        let plan = Arc::new(Plan { columns: wanted.iter().map(planned).collect(), keep: keep.to_vec() });
        (self.plans, self.stitcher) = ([plan.clone(), plan], Stitcher::new(wanted.len(), keep.len()));
    }

    /// The next rows and their kept cells. There is no second pass, so a column whose spellings matter must be wanted
    /// as text.
    pub(crate) fn next_batch(&mut self) -> Result<Option<(Table, Vec<Strings>)>, Error> {
        while self.stitcher.rows() == 0 {
            if self.stitcher.has_empty_rows() && self.first.jobs.is_quiet(EMPTY_ROW_PATIENCE)? {
                self.stitcher.admit_empty_rows();
            } else if !self.read_on(self.batch_rows, BATCH_BYTES)? {
                return Ok(None);
            }
        }
        let Stitched { table, kept, .. } = self.finish();
        Ok(Some((table, kept)))
    }

    /// The rows of the last batch that were set aside, in order.
    pub(crate) fn take_bad_rows(&mut self) -> Vec<(usize, Error)> {
        std::mem::take(&mut self.stitcher.bad_rows)
    }

    /// Ends each batch after about so many rows, if that is sooner.
    pub(crate) fn limit_batches(&mut self, rows: usize) {
        self.batch_rows = rows.clamp(1, BATCH_ROWS);
    }

    /// Whether this is a pipe that has no row to give just now.
    pub(crate) fn is_quiet(&mut self) -> Result<bool, Error> {
        self.first.jobs.is_quiet(Duration::ZERO)
    }

    /// Waits for a first row, which may move the columns: the batches must be started again.
    pub(crate) fn await_rows(&mut self) -> Result<(), Error> {
        self.first.await_rows()
    }
}

fn add_new_kinds(notes: &mut Vec<Note>, more: impl Iterator<Item = Note>) {
    for note in more {
        if !notes.iter().any(|other| std::mem::discriminant(other) == std::mem::discriminant(&note)) {
            notes.push(note);
        }
    }
}
