//! How a text opens: its delimiter, its first rows and their layout.
//!
//! A pipe that pauses may have shown only a line or two, which is too little to judge by regularity. What a model
//! expects then decides: the opening is the first that gives its columns. If none does, more must come.

use super::blocks::Head;
use super::delimiter;
use super::header::Layout;
use super::records::{self, Omission, Row};
use crate::read::{Expected, Fault, ReadOptions};
use crate::table::Lookup;

/// A pipe that has given so many lines without the expected columns is judged as a file would be.
const ENOUGH_LINES: usize = 12;

pub(super) struct Opening {
    pub delimiter: u8,
    pub sample: Vec<Row>,
    pub omission: Option<Omission>,
    pub layout: Layout,
    /// Whether a pipe has paused after its header.
    pub awaits_rows: bool,
}

impl Opening {
    /// `None` if a paused pipe must give more first.
    pub fn find(head: &Head, options: &ReadOptions, expected: &Expected) -> Result<Option<Self>, Fault> {
        let given = options.delimiter.map(u8::from);
        let usual = Self::split(head, given, options, expected);
        if !head.is_paused || head.lines > ENOUGH_LINES {
            return usual.map(Some);
        }
        let others = |head| {
            let signs = delimiter::signs(expected).filter(|_| given.is_none()).chain(given);
            signs.filter_map(move |sign| Self::split(head, Some(sign), options, expected).ok())
        };
        // One row of another length is enough to hide the header above it.
        let first_line = head.text.split_inclusive('\n').next().unwrap_or_default().to_owned();
        let first_line = Head { text: first_line, is_paused: false, ..head.clone() };
        let mut all = usual.ok().into_iter().chain(others(head)).chain(others(&first_line));
        // One row that is a field too long may be a bad row as well as one that starts with its name.
        let is_doubtful = |opening: &Self| {
            options.sets_bad_rows_aside
                && opening.layout.short_header
                && opening.sample.len() == opening.layout.first_data + 1
        };
        Ok(all.find(|opening| opening.has_columns(expected) && !is_doubtful(opening)))
    }

    fn split(head: &Head, given: Option<u8>, options: &ReadOptions, expected: &Expected) -> Result<Self, Fault> {
        let (delimiter, mut sample) = delimiter::split(head, given, expected)?;
        let omission = records::pad_short_rows(&mut sample);
        let layout = Layout::find(&sample, options, expected).ok_or(Fault::Empty)?;
        let awaits_rows = head.is_paused && layout.first_data == sample.len();
        Ok(Self { delimiter, sample, omission, layout, awaits_rows })
    }

    /// Most of the expected names will do, so that a missing column gets its error at once.
    fn has_columns(&self, expected: &Expected) -> bool {
        let names = Lookup::new(&self.layout.names);
        match expected.dialect.as_ref().filter(|then| !then.header && self.layout.header.is_none()) {
            Some(then) => self.layout.names.len() + 1 >= then.columns,
            None => 2 * expected.names.iter().filter(|name| names.find(name).is_some()).count() > expected.names.len(),
        }
    }
}
