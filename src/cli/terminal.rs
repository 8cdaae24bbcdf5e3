//! Everything that reaches the user's screen. Results go to standard output, the rest to standard error.
//!
//! Text from a file may hold escape sequences or line ends, so it passes through [`safe`] on its way out.

use std::borrow::Borrow;
use std::fmt::{Display, Write as _};
use std::io::{self, IsTerminal, Write};
use std::path::Path;

use crate::report::Labels;
pub use crate::report::words::{safe, short};
use anstyle::{AnsiColor, Style};
use anyhow::{Context, Result, bail};
use clap::ValueEnum;
use comfy_table::{CellAlignment, Table, presets};
use serde::Serialize;

use super::Usage;
use super::output::Output;

/// The width to fit when the output is not a terminal.
const PLAIN_WIDTH: usize = 160;
/// The most characters of a name in a table.
pub const NAME_WIDTH: usize = 32;

#[derive(Clone, Copy)]
pub struct Terminal {
    pub json: bool,
    pub quiet: bool,
}

impl Terminal {
    pub fn note(self, note: impl Display) {
        if !self.quiet {
            tell("note", AnsiColor::Cyan, note);
        }
    }

    pub fn notes(self, notes: impl IntoIterator<Item = impl Display>) {
        notes.into_iter().for_each(|note| self.note(note));
    }

    /// Notes on how a table was read, each with the flag that decides otherwise.
    pub fn reading_notes(self, notes: impl IntoIterator<Item = impl Borrow<crate::dataset::Note>>) {
        self.notes(super::reading_advice::notes(notes));
    }

    pub fn error(self, error: impl Display) {
        tell("error", AnsiColor::Red, error);
    }

    pub fn shows_progress(self) -> bool {
        !self.quiet && io::stderr().is_terminal()
    }

    /// Prints a command's result: `value` as JSON, or else the text.
    pub fn result(self, value: &impl Serialize, text: impl FnOnce() -> String) -> Result<()> {
        self.result_to(&mut anstream::stdout(), value, text)
    }

    /// As [`Self::result`], but on standard error if the command's `output` took standard output.
    pub fn result_beside(self, output: &Output, value: &impl Serialize, text: impl FnOnce() -> String) -> Result<()> {
        if output.is_stdout() { self.result_to(&mut anstream::stderr(), value, text) } else { self.result(value, text) }
    }

    /// The format that was asked for, or that the name of the output implies. Only `plain` can become JSON.
    pub fn format<F: ValueEnum + PartialEq>(
        self,
        asked: Option<F>,
        output: Option<&Path>,
        plain: F,
    ) -> Result<Option<F>> {
        let format = asked.or_else(|| F::from_str(output?.extension()?.to_str()?, true).ok());
        if self.json && format.as_ref().is_some_and(|format| *format != plain) {
            bail!(Usage("the output can be JSON or in another format, not both; drop --json".to_owned()));
        }
        Ok(format)
    }

    /// As [`Self::result`], but to `output`. A file gets no colour.
    pub fn result_in(self, output: &Output, value: &impl Serialize, text: impl FnOnce() -> String) -> Result<()> {
        if output.is_stdout() {
            return self.result(value, text);
        }
        let mut plain = anstream::StripStream::new(Vec::new());
        self.result_to(&mut plain, value, text)?;
        output.write(|out| Ok(out.write_all(&plain.into_inner())?)).map(drop)
    }

    pub fn result_to(self, out: &mut dyn Write, value: &impl Serialize, text: impl FnOnce() -> String) -> Result<()> {
        let text = if self.json { serde_json::to_string(value)? } else { text() };
        writeln!(out, "{}", text.trim_end()).and_then(|()| out.flush()).context("cannot write to standard output")
    }
}

fn tell(kind: &str, colour: AnsiColor, message: impl Display) {
    let style = colour.on_default().bold();
    let (text, indent) = (safe(&message.to_string()), " ".repeat(kind.len() + 2));
    let text = wrapped(text, &indent, terminal_size::terminal_size_of(io::stderr()));
    // There is nowhere left to report a failure to write to standard error.
    writeln!(anstream::stderr(), "{style}{kind}:{style:#} {text}").ok();
}

/// Breaks the lines between words if they go to a terminal, which then has a `size`.
fn wrapped(text: String, indent: &str, size: Option<(terminal_size::Width, terminal_size::Height)>) -> String {
    let Some((width, _)) = size else { return text };
    // Flags and paths stay whole, so that they can be copied.
    let whole_words = textwrap::Options::new(usize::from(width.0).saturating_sub(indent.len()))
        .break_words(false)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::wrap(&text, whole_words).join(&format!("\n{indent}"))
}

/// Text for a terminal on standard output: without its styles, if the user wants none.
pub fn as_wanted(styled: String) -> String {
    match anstream::AutoStream::choice(&io::stdout()) {
        anstream::ColorChoice::Never => anstream::adapter::strip_str(&styled).to_string(),
        _ => styled,
    }
}

pub fn bold(text: &str) -> String {
    let style = Style::new().bold();
    format!("{style}{}{style:#}", safe(text))
}

pub fn width() -> usize {
    terminal_size::terminal_size_of(io::stdout()).map_or(PLAIN_WIDTH, |(width, _)| width.0.into())
}

/// Lines of a bold label and its text.
pub fn facts(facts: &[(impl AsRef<str>, String)]) -> String {
    let width = facts.iter().map(|(label, _)| label.as_ref().len()).max().unwrap_or(0);
    facts.iter().fold(String::new(), |mut lines, (label, text)| {
        let text = wrapped(safe(text), &" ".repeat(width + 2), terminal_size::terminal_size_of(io::stdout()));
        writeln!(lines, "{}  {text}", bold(&format!("{:width$}", label.as_ref()))).ok();
        lines
    })
}

/// The names that were shortened, in full, to go below their table.
pub fn key(labels: &[&Labels]) -> String {
    let lines: String = labels.iter().flat_map(|labels| &labels.key).map(|line| format!("{line}\n")).collect();
    if lines.is_empty() { lines } else { format!("\n{lines}") }
}

/// A table without borders, under a bold first row.
pub struct Grid {
    table: Table,
    text_columns: usize,
}

impl Grid {
    /// The first `text_columns` columns are set to the left, and the others to the right.
    pub fn new(text_columns: usize, header: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut grid = Self { table: Table::new(), text_columns };
        grid.table.load_style(presets::NOTHING);
        grid.row(header);
        grid
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = impl AsRef<str>>) {
        self.table.add_row(cells.into_iter().map(|cell| safe(cell.as_ref())));
    }

    /// How wide each column is with no gap between them.
    pub fn column_widths(&self) -> Vec<usize> {
        self.table.column_max_content_widths().into_iter().map(usize::from).collect()
    }

    pub fn width(&self, gap: usize) -> usize {
        self.column_widths().iter().map(|width| width + gap).sum::<usize>() - gap
    }

    pub fn text(self) -> String {
        self.text_with_gap(2)
    }

    pub fn text_with_gap(mut self, gap: usize) -> String {
        for (index, column) in self.table.column_iter_mut().enumerate() {
            column.set_padding((if index == 0 { 0 } else { gap as u16 }, 0));
            column.set_cell_alignment(if index < self.text_columns {
                CellAlignment::Left
            } else {
                CellAlignment::Right
            });
        }
        let line = |(index, line): (usize, String)| if index == 0 { bold(line.trim_end()) } else { line.trim_end().to_owned() } + "\n";
        self.table.lines().enumerate().map(line).collect()
    }
}
