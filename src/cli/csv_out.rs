//! The one CSV writer. It writes to memory, so that threads can each format some of the rows.

use crate::read::Delimiter;
use crate::table::formula;
use clap::Args;

const IN_MEMORY: &str = "writing to memory cannot fail";

#[derive(Args, Clone, Copy)]
pub struct CsvFlags {
    /// Write cells exactly as they are, even those that a spreadsheet would run as formulas
    #[arg(long, help_heading = "Output")]
    verbatim: bool,
    #[arg(skip)]
    separator: Option<Delimiter>,
}

impl CsvFlags {
    /// With this between the cells, instead of a comma.
    pub fn separated_by(self, separator: Option<Delimiter>) -> Self {
        Self { separator, ..self }
    }

    pub fn writer(self) -> CsvOut {
        CsvOut {
            writer: csv::WriterBuilder::new()
                .delimiter(self.separator.map_or(b',', u8::from))
                .flexible(true)
                .from_writer(Vec::new()),
            verbatim: self.verbatim,
        }
    }
}

pub struct CsvOut {
    writer: csv::Writer<Vec<u8>>,
    verbatim: bool,
}

impl CsvOut {
    pub fn text(&mut self, cell: &str) {
        let cell = if self.verbatim { cell.into() } else { formula::guard(cell) };
        self.writer.write_field(&*cell).expect(IN_MEMORY);
    }

    /// The shortest digits that read back as exactly this number; a blank for NaN.
    pub fn number(&mut self, value: f64) {
        let mut digits = zmij::Buffer::new();
        let text = if value.is_nan() { "" } else { digits.format(value) };
        self.writer.write_field(text.strip_suffix(".0").unwrap_or(text)).expect(IN_MEMORY);
    }

    pub fn end_row(&mut self) {
        self.writer.write_record(None::<&[u8]>).expect(IN_MEMORY);
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = impl AsRef<str>>) {
        cells.into_iter().for_each(|cell| self.text(cell.as_ref()));
        self.end_row();
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.writer.into_inner().expect(IN_MEMORY)
    }
}
