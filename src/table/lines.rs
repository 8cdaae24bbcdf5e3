//! Where the rows of a table came from, so that a message can name the file and the line.

use std::fmt;
use std::sync::Arc;

/// A row's place in its source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// The file; `None` for a table that was built in memory.
    pub file: Option<Arc<str>>,
    /// The line on which the row starts, or in a source without lines the row itself; from 1.
    pub line: usize,
    /// Whether the source has lines.
    pub in_text: bool,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(file) = &self.file {
            write!(f, "{file}, ")?;
        }
        write!(f, "{} {}", if self.in_text { "line" } else { "row" }, self.line)
    }
}

/// The place of every row. Only rows that do not follow on from the one before take up room.
#[derive(Clone, Debug, Default)]
pub struct Lines {
    starts: Vec<(usize, Place)>,
    /// Where only some rows of the source remain, their positions in it.
    taken: Option<Vec<u32>>,
}

impl Lines {
    /// Notes that `row`, which lies past all rows noted so far, is at `place`.
    pub(crate) fn push(&mut self, row: usize, place: Place) {
        if self.starts.is_empty() || self.place(row) != place {
            self.starts.push((row, place));
        }
    }

    /// The place of a row.
    pub fn place(&self, row: usize) -> Place {
        let row = self.taken.as_ref().map_or(row, |taken| taken[row] as usize);
        match self.starts[..self.starts.partition_point(|(first, _)| *first <= row)].last() {
            Some((first, place)) => Place { line: place.line + row - first, ..place.clone() },
            None => Place { file: None, line: row + 1, in_text: false },
        }
    }

    /// What to call the table as a whole: its first file.
    pub fn source(&self) -> String {
        self.starts.first().and_then(|(_, place)| place.file.as_deref()).unwrap_or("the table").to_owned()
    }

    pub(super) fn take(&self, rows: &[u32]) -> Self {
        let original = |&row: &u32| self.taken.as_ref().map_or(row, |taken| taken[row as usize]);
        Self { starts: self.starts.clone(), taken: Some(rows.iter().map(original).collect()) }
    }
}
