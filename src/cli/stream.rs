//! What the commands that answer row by row share: when their output is sent, and their notes on bad rows.

use std::io::Write;

use crate::dataset::{self, Batch, Batches};
use anyhow::Result;

use super::terminal::Terminal;
use super::{reading_advice, words};

/// A program that never reads our notes must not be brought to a halt by a pipe full of them.
const MOST_NOTES: usize = 100;

/// Writes the header, and sends what `answer` writes for each batch before the next is waited for.
pub fn each_batch(
    batches: &mut Batches,
    mut header: Vec<u8>,
    out: &mut dyn Write,
    mut answer: impl FnMut(&Batch, &mut dyn Write) -> Result<()>,
) -> Result<()> {
    // Otherwise reading comes first, so that a bad file prints its error and nothing else.
    if batches.awaits_rows() {
        out.write_all(&std::mem::take(&mut header))?;
        out.flush()?;
    }
    while let Some(batch) = batches.next_batch()? {
        out.write_all(&std::mem::take(&mut header))?;
        answer(&batch, out)?;
        out.flush()?;
    }
    Ok(out.write_all(&header)?)
}

/// Tells of the first bad row of each batch as it comes, and in the end of how many there were.
pub struct BadRowNotes {
    terminal: Terminal,
    rows: usize,
    notes: usize,
}

impl BadRowNotes {
    pub fn new(terminal: Terminal) -> Self {
        Self { terminal, rows: 0, notes: 0 }
    }

    pub fn add(&mut self, rows: &[usize], cause: Option<&dataset::Error>) {
        self.rows += rows.len();
        if let Some(cause) = cause.filter(|_| self.notes < MOST_NOTES) {
            self.terminal.note(format!("No answer for {}", reading_advice::advised(cause)));
            self.notes += 1;
        }
    }

    pub fn finish(self) {
        let total = || format!("In all, {} could not be read, and got no answer.", words::counted(self.rows, "row"));
        self.terminal.notes((self.rows > 1).then(total));
    }
}
