//! The text of a sheet's cells. A format belongs to one cell, but a column must have one scale, so the whole column
//! settles how its numbers and times are written.

use calamine::ExcelDateTime;

use super::sheet::{Sheet, Value};
use crate::read::limits;
use crate::table::{Decimal, Declared};

/// Excel's calendar ends with the year 9999.
const CALENDAR_DAYS: f64 = 2_958_466.0;
/// A column of times that all lie in the calendar's first year holds hours that ran past 24.
const FIRST_YEAR_DAYS: f64 = 367.0;

/// How to write the cells of one column.
pub(super) struct Column {
    decimal: Decimal,
    /// Whether every number is written as a percentage, or none; `None` leaves it to each cell.
    percent: Option<bool>,
    /// The row of a number that heads the column, and so keeps its scale.
    name_row: Option<u32>,
    holds_durations: bool,
    as_stored: bool,
    pub is_rescaled: bool,
    /// Whether its numbers could all be percentages, for a format that does not tell.
    pub holds_fractions: bool,
    pub declared: Option<Declared>,
}

/// How many numbers there are, and the greatest size among them.
#[derive(Clone, Copy, Default)]
struct Extent {
    count: usize,
    most: f64,
}

#[derive(Clone, Default)]
struct Tally {
    plain: Extent,
    percent: Extent,
    days: Extent,
    has_cells: bool,
    has_fraction: bool,
    name_row: Option<u32>,
}

impl Column {
    /// One for each column of the sheet, up to the limit on columns.
    pub fn all(sheet: &Sheet, decimal: Decimal, as_stored: bool) -> Vec<Self> {
        let columns = sheet.columns();
        let mut tallies = vec![Tally::default(); columns.size_hint().0.min(limits::COLUMNS)];
        for ((row, column), value) in &sheet.cells {
            let Some(tally) = tallies.get_mut((column - columns.start()) as usize) else { continue };
            let is_first = !std::mem::replace(&mut tally.has_cells, true);
            let (extent, value) = match value {
                Value::Number(whole) if is_first && whole.fract() == 0.0 => {
                    tally.name_row = Some(*row);
                    continue;
                }
                Value::Number(value) => (&mut tally.plain, *value),
                Value::Percent(value) => (&mut tally.percent, *value),
                Value::Days(days) => (&mut tally.days, days.as_f64()),
                Value::Text(_) => continue,
            };
            *extent = Extent { count: extent.count + 1, most: extent.most.max(value.abs()) };
            tally.has_fraction |= value.fract() != 0.0;
        }
        let column = |Tally { plain, percent, days, has_fraction, name_row, .. }| {
            // 45 beside 45% was typed without its sign, and is on the scale that the sheet shows.
            let is_as_shown = plain.most > 1.0 && plain.most > 10.0 * percent.most;
            let is_rescaled = plain.count > 0 && percent.count > 0 && !is_as_shown && !as_stored;
            Self {
                decimal,
                percent: is_rescaled.then_some(percent.count >= plain.count),
                name_row,
                holds_durations: days.most < FIRST_YEAR_DAYS && has_fraction && !as_stored,
                as_stored,
                is_rescaled,
                holds_fractions: plain.count > 0 && plain.most <= 1.0 && has_fraction,
                declared: (plain.count + percent.count + days.count == 0).then_some(Declared::Text),
            }
        };
        tallies.into_iter().map(column).collect()
    }

    pub fn spell(&self, row: u32, value: &Value) -> String {
        match value {
            Value::Text(text) => text.to_string(),
            Value::Number(number) => self.number(*number, self.percent == Some(true) && self.name_row != Some(row)),
            Value::Percent(number) => self.number(*number, self.percent != Some(false)),
            Value::Days(days) if !self.as_stored && (days.is_duration() || self.holds_durations) => {
                clock(days.as_f64() * 86_400.0)
            }
            Value::Days(days) if days.is_duration() || !(0.0..CALENDAR_DAYS).contains(&days.as_f64()) => {
                self.decimal.spell(days.as_f64())
            }
            Value::Days(days) => moment(days),
        }
    }

    fn number(&self, value: f64, as_percent: bool) -> String {
        // Moving the point in the text does not round.
        match as_percent.then(|| format!("{value}e2").parse()) {
            Some(Ok(percent)) => self.decimal.spell(percent) + "%",
            _ => self.decimal.spell(value),
        }
    }
}

/// Hours, minutes and seconds, to the thousandth that a spreadsheet keeps. The hours may pass 24.
pub(super) fn clock(seconds: f64) -> String {
    let millis = (seconds.abs() * 1000.0).round() as u64;
    let (sign, whole) = (if seconds < 0.0 { "-" } else { "" }, millis / 1000);
    let fraction = if millis.is_multiple_of(1000) { String::new() } else { format!(".{:03}", millis % 1000) };
    format!("{sign}{:02}:{:02}:{:02}{fraction}", whole / 3600, whole / 60 % 60, whole % 60)
}

fn moment(days: &ExcelDateTime) -> String {
    let (year, month, day, hour, minute, second, milli) = days.to_ymd_hms_milli();
    let date = format!("{year:04}-{month:02}-{day:02}");
    let time =
        clock(f64::from(hour) * 3600.0 + f64::from(minute) * 60.0 + f64::from(second) + f64::from(milli) / 1000.0);
    match days.as_f64() {
        ..1.0 => time,
        days if days.fract() == 0.0 => date,
        _ => format!("{date} {time}"),
    }
}
