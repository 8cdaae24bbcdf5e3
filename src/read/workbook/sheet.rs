//! The cells of a sheet, whatever its format.

use std::ops::RangeInclusive;
use std::rc::Rc;

use calamine::{Data, DataRef, Dimensions, ExcelDateTime, Range};

use super::damaged;
use super::spelling::{self, Column};
use crate::read::{Fault, limits, text};
use crate::table::duration;

/// A row and a column, from 0.
pub(super) type Position = (u32, u32);

#[derive(Clone)]
pub(super) enum Value {
    Number(f64),
    /// A number that is shown times a hundred.
    Percent(f64),
    /// A date, a time of day or a duration.
    Days(ExcelDateTime),
    Text(Rc<str>),
}

impl Value {
    /// `None` for a blank.
    pub fn of(data: &DataRef, is_percent: bool) -> Option<Self> {
        let number = if is_percent { Self::Percent } else { Self::Number };
        let text = |text: &str| (!text.is_empty()).then(|| Self::Text(text.into()));
        match data {
            DataRef::Empty => None,
            DataRef::Int(value) => Some(number(*value as f64)),
            DataRef::Float(value) => Some(number(*value)),
            DataRef::DateTime(days) => Some(Self::Days(*days)),
            DataRef::Bool(value) => text(&value.to_string()),
            DataRef::SharedString(shared) => text(shared),
            DataRef::DurationIso(iso) => text(&duration::seconds(iso).map_or_else(|| iso.clone(), spelling::clock)),
            DataRef::String(own) | DataRef::DateTimeIso(own) => text(own),
            DataRef::Error(error) => text(&error.to_string()),
        }
    }

    fn bytes(&self) -> usize {
        if let Self::Text(text) = self { text.len() } else { 8 }
    }
}

/// The cells that are not blank, in reading order.
#[derive(Default)]
pub(super) struct Sheet {
    pub cells: Vec<(Position, Value)>,
    bytes: u64,
}

impl Sheet {
    pub fn of_range(range: &Range<Data>) -> Result<Self, Fault> {
        let (mut sheet, (top, left)) = (Self::default(), range.start().unwrap_or_default());
        for (row, column, data) in range.used_cells() {
            let data = match data {
                Data::Empty => DataRef::Empty,
                Data::Int(value) => DataRef::Int(*value),
                Data::Float(value) => DataRef::Float(*value),
                Data::Bool(value) => DataRef::Bool(*value),
                Data::DateTime(days) => DataRef::DateTime(*days),
                Data::String(text) | Data::DateTimeIso(text) => DataRef::SharedString(text),
                Data::DurationIso(text) => DataRef::DurationIso(text.clone()),
                Data::Error(error) => DataRef::Error(error.clone()),
            };
            sheet.push((top + row as u32, left + column as u32), Value::of(&data, false))?;
        }
        Ok(sheet)
    }

    pub fn push(&mut self, position: Position, value: Option<Value>) -> Result<(), Fault> {
        if self.cells.last().is_some_and(|(last, _)| *last >= position) {
            return Err(damaged("its cells are out of order"));
        }
        let Some(value) = value else { return Ok(()) };
        if value.bytes() > limits::FIELD_BYTES {
            return Err(Fault::LongField);
        }
        self.claim(value.bytes() as u64)?;
        self.cells.push((position, value));
        Ok(())
    }

    fn claim(&mut self, bytes: u64) -> Result<(), Fault> {
        self.bytes = self.bytes.saturating_add(bytes);
        if self.bytes > limits::WORKBOOK_BYTES { Err(Fault::LargeWorkbook) } else { Ok(()) }
    }

    /// From the first column that has a cell to the last.
    pub fn columns(&self) -> RangeInclusive<u32> {
        let columns = || self.cells.iter().map(|((_, column), _)| *column);
        columns().min().unwrap_or(0)..=columns().max().unwrap_or(0)
    }

    /// The cells of a row, from one column to another.
    pub fn span(&self, row: u32, columns: RangeInclusive<u32>) -> std::ops::Range<usize> {
        let first = self.cells.partition_point(|(position, _)| *position < (row, *columns.start()));
        first..first + self.cells[first..].partition_point(|(position, _)| *position <= (row, *columns.end()))
    }

    /// Gives every cell of a merged range the value of its first. What stands alone in its row is a title or a footnote,
    /// and stays one cell.
    pub fn fill(&mut self, merges: &[Dimensions]) -> Result<(), Fault> {
        let Some(&((last_row, _), _)) = self.cells.last().filter(|_| !merges.is_empty()) else { return Ok(()) };
        let (last_column, mut fills) = (*self.columns().end(), Vec::new());
        for &Dimensions { start: (top, left), end: (bottom, right) } in merges {
            let Some((_, value)) = self.cells[self.span(top, left..=left)].first().cloned() else { continue };
            if left == right || self.span(top, 0..=u32::MAX).len() > 1 {
                let (rows, columns) = (top..=bottom.clamp(top, last_row), left..=right.clamp(left, last_column));
                let cells = (rows.size_hint().0 as u64).saturating_mul(columns.size_hint().0 as u64);
                self.claim(cells.saturating_mul((value.bytes() + size_of::<(Position, Value)>()) as u64))?;
                fills.push((rows, columns, value));
            }
        }
        let own = std::mem::take(&mut self.cells);
        for (rows, columns, value) in fills {
            let positions = rows.flat_map(|row| columns.clone().map(move |column| (row, column)));
            self.cells.extend(positions.map(|position| (position, value.clone())));
        }
        // The sort is stable, so what a merged cell shows wins over a value that it hides.
        self.cells.extend(own);
        self.cells.sort_by_key(|(position, _)| *position);
        self.cells.dedup_by_key(|(position, _)| *position);
        Ok(())
    }

    /// The cells as CSV, without the empty columns on their left. An empty row becomes a blank line.
    pub fn take_csv(&mut self, spellings: &[Column]) -> Result<Vec<u8>, Fault> {
        let (columns, cells) = (self.columns(), std::mem::take(&mut self.cells));
        let rows = cells.chunk_by(|(a, _), (b, _)| a.0 == b.0);
        let last_row = cells.last().map_or(0, |((row, _), _)| *row);
        if rows.clone().count() as u64 * spellings.len() as u64 + u64::from(last_row) > limits::WORKBOOK_BYTES {
            return Err(Fault::LargeWorkbook);
        } else if columns.size_hint().0 > spellings.len() {
            return Err(Fault::ManyColumns);
        }
        let (mut csv, mut next_row) = (Vec::new(), 0);
        for cells in rows {
            let ((row, _), _) = cells[0];
            csv.resize(csv.len() + (row - next_row) as usize, b'\n');
            next_row = row.saturating_add(1);
            let mut cells = cells.iter().peekable();
            csv.extend(text::record(columns.clone().zip(spellings).map(|(column, spelling)| {
                let cell = cells.next_if(|(position, _)| position.1 == column);
                cell.map_or_else(String::new, |(_, value)| spelling.spell(row, value))
            })));
        }
        Ok(csv)
    }
}
