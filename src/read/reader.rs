//! Drives the reading: opens files, hands their blocks to threads, and collects a table, whole or in batches.
//!
//! Numbers are stored as they are met, without their spelling. If text turns up later in such a column, `007` and `7`
//! may be different levels after all, so that column alone is read a second time. Clean files are read once.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rayon::prelude::*;

use super::file::{File, Heading};
use super::part::{Missing, Part, Plan, Planned};
use super::source::Recording;
use super::stitch::{Stitched, Stitcher};
use super::{Dialect, Error, Expected, Fault, Note, ReadOptions, Source, Want, limits};
use crate::table::{Lookup, Strings, Table};

/// A batch ends at whichever of these it reaches first.
const BATCH_ROWS: usize = 128 << 10;
const BATCH_BYTES: usize = 16 << 20;

/// One or more files with the same columns, of which the start has been read.
pub struct Reader {
    /// The file that is being read; at first, the first.
    file: File,
    sources: Vec<(Source, Recording)>,
    options: ReadOptions,
    expected: Expected,
    batches: Option<(Arc<Plan>, Stitcher)>,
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
        let sources: Vec<_> = sources.iter().map(|source| (source.clone(), Recording::default())).collect();
        let (first, recording) = sources.first().ok_or_else(|| Fault::Empty.of("the list of files"))?;
        let file = File::open(first, recording.open(first), options, expected)?;
        Ok(Self { file, sources, options: options.clone(), expected: expected.clone(), batches: None })
    }

    /// Opens a file that is to be read in batches, in constant memory even from a pipe.
    pub(crate) fn stream(source: &Source, options: &ReadOptions, expected: &Expected) -> Result<Self, Error> {
        let file = File::open(source, source.open(), options, expected)?;
        Ok(Self { file, sources: Vec::new(), options: options.clone(), expected: expected.clone(), batches: None })
    }

    /// Reads every column of a file as text, together with its cells exactly as they were written.
    pub(crate) fn read_as_written(source: &Source, options: &ReadOptions) -> Result<(Whole, Vec<Strings>), Error> {
        let mut reader = Self::stream(source, options, &Expected::default())?;
        let all: Vec<usize> = (0..reader.names().len()).collect();
        let plan = reader.plan(&all.iter().map(|&column| (column, Want::Text)).collect::<Vec<_>>(), &all);
        let mut stitcher = Stitcher::new(all.len(), all.len());
        stitcher.extend(read_parts(&mut reader.file, &plan, usize::MAX, usize::MAX)?);
        if stitcher.rows() == 0 {
            stitcher.name_source(&reader.file.name);
        }
        let Stitched { table, kept, .. } = stitcher.finish(&headings(&reader.file, &plan), options.date_order);
        Ok((Whole { table, dialect: reader.dialect(), notes: reader.notes() }, kept))
    }

    /// What messages call the first file.
    pub fn file_name(&self) -> &str {
        &self.file.name
    }

    /// The names of the columns, all different.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        self.file.columns.iter().map(|column| column.name.as_str())
    }

    /// How the first file is saved, as far as it has been read.
    pub fn dialect(&self) -> Dialect {
        Dialect {
            encoding: self.file.rows.guessed_encoding().or(self.file.dialect.encoding),
            ..self.file.dialect.clone()
        }
    }

    /// What has been decided about the first file so far.
    pub fn notes(&self) -> Vec<Note> {
        self.file.notes().collect()
    }

    /// Reads the columns at the given positions, in the given order, to the end.
    ///
    /// # Panics
    /// If a position lies past the last column.
    pub fn read(mut self, wanted: &[(usize, Want)]) -> Result<Whole, Error> {
        let (Stitched { mut table, respelled, .. }, notes) = self.read_once(wanted)?;
        if !respelled.is_empty() {
            let sources: Vec<_> = self.sources.iter().map(|(source, recording)| recording.replay(source)).collect();
            let as_text: Vec<_> = respelled.iter().map(|&column| (wanted[column].0, Want::Text)).collect();
            let changed = || Fault::Changed.of(self.file_name());
            let mut reader = Self::open(&sources, &self.options, &self.expected)?;
            if !reader.names().eq(self.names()) {
                return Err(changed());
            }
            let again = reader.read_once(&as_text)?.0.table;
            if again.rows != table.rows {
                return Err(changed());
            }
            respelled.iter().zip(again.columns).for_each(|(&column, spelled)| table.columns[column] = spelled);
        }
        Ok(Whole { table, dialect: self.dialect(), notes })
    }

    fn read_once(&mut self, wanted: &[(usize, Want)]) -> Result<(Stitched, Vec<Note>), Error> {
        let mut stitcher = Stitcher::new(wanted.len(), 0);
        let plan = self.plan(wanted, &[]);
        stitcher.extend(read_parts(&mut self.file, &plan, usize::MAX, usize::MAX)?);
        let mut notes = self.notes();
        for (source, recording) in &self.sources[1..] {
            let expected = Expected { names: self.names().map(String::from).collect(), dialect: Some(self.dialect()) };
            let mut file = File::open(source, recording.open(source), &self.options, &expected)?;
            let positions = self.positions_in(&file)?;
            let moved = |planned: &Planned| {
                let heading = &file.columns[positions[planned.index]];
                Planned { index: positions[planned.index], decimal: heading.decimal, ..*planned }
            };
            let columns = plan.columns.iter().map(moved).collect();
            let plan = Arc::new(Plan { columns, keep: Vec::new(), missing: plan.missing.clone() });
            stitcher.end_file();
            stitcher.extend(read_parts(&mut file, &plan, usize::MAX, usize::MAX)?);
            for note in file.notes() {
                if !notes.iter().any(|other| std::mem::discriminant(other) == std::mem::discriminant(&note)) {
                    notes.push(note);
                }
            }
        }
        if stitcher.rows() == 0 {
            stitcher.name_source(&self.file.name);
        }
        if stitcher.rows() > limits::ROWS {
            return Err(Fault::ManyRows.of(self.file_name()));
        }
        Ok((stitcher.finish(&headings(&self.file, &plan), self.options.date_order), notes))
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
        let extra = other.columns.iter().zip(unmatched).filter(|(_, unmatched)| *unmatched);
        names.extend(extra.map(|(column, _)| column.name.clone()));
        if names.is_empty() {
            return Ok(positions);
        }
        Err(Fault::OtherColumns { first: self.file_name().to_owned(), names }.of(&other.name))
    }

    fn plan(&self, wanted: &[(usize, Want)], keep: &[usize]) -> Arc<Plan> {
        let planned = |&(index, want): &(usize, Want)| {
            let heading = &self.file.columns[index];
            let as_text = heading.has_text || want == Want::Text || (want == Want::Labels && !heading.has_measurements);
            Planned { index, as_text, decimal: heading.decimal }
        };
        let missing = Missing::new(&self.options.na, self.file.dialect.decimal);
        Arc::new(Plan { columns: wanted.iter().map(planned).collect(), keep: keep.to_vec(), missing })
    }

    /// Chooses the columns of every batch, and those to `keep` exactly as written.
    pub(crate) fn start_batches(&mut self, wanted: &[(usize, Want)], keep: &[usize]) {
        self.batches = Some((self.plan(wanted, keep), Stitcher::new(wanted.len(), keep.len())));
    }

    /// The next rows and their kept cells. There is no second pass, so a column whose spellings matter must be wanted
    /// as text.
    pub(crate) fn next_batch(&mut self) -> Result<Option<(Table, Vec<Strings>)>, Error> {
        let (plan, stitcher) = self.batches.as_mut().expect("batches were started");
        while stitcher.rows() == 0 {
            let parts = read_parts(&mut self.file, plan, BATCH_ROWS, BATCH_BYTES)?;
            if parts.is_empty() {
                return Ok(None);
            }
            stitcher.extend(parts);
        }
        let Stitched { table, kept, .. } = stitcher.finish(&headings(&self.file, plan), self.options.date_order);
        Ok(Some((table, kept)))
    }
}

fn headings<'a>(file: &'a File, plan: &Plan) -> Vec<&'a Heading> {
    plan.columns.iter().map(|planned| &file.columns[planned.index]).collect()
}

/// Reads on until about so many rows or bytes have gone by. Of several faults, it gives the first in the file.
fn read_parts(file: &mut File, plan: &Arc<Plan>, most_rows: usize, most_bytes: usize) -> Result<Vec<Part>, Error> {
    let failed = AtomicBool::new(false);
    let (mut rows, mut bytes) = (0, 0);
    let jobs = std::iter::from_fn(|| {
        if rows >= most_rows || bytes >= most_bytes || failed.load(Ordering::Relaxed) {
            return None;
        }
        let job = file.rows.next_job(plan).transpose()?;
        (rows, bytes) = job.as_ref().map_or((usize::MAX, usize::MAX), |job| (rows + job.rows, bytes + job.bytes));
        Some(job)
    });
    let mut parts: Vec<(usize, Result<Part, Error>)> = (jobs.enumerate().par_bridge())
        .map(|(index, job)| (index, job.and_then(|job| (job.run)())))
        .inspect(|(_, part)| _ = failed.fetch_or(part.is_err(), Ordering::Relaxed))
        .collect();
    parts.sort_unstable_by_key(|(index, _)| *index);
    parts.into_iter().map(|(_, part)| part).collect()
}
