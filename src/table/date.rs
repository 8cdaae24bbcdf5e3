//! One date or time as people spell it, and the numbers that a forest gets from it.
//!
//! Under one [`Style`] a text has at most one meaning, so the order in which formats are tried never shows.

use std::fmt;

use jiff::civil::{Date, DateTime, Time};
use jiff::fmt::strtime::BrokenDownTime;
use serde::{Deserialize, Serialize};

/// Which of the first two numbers in `01/02/2024` is the day.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DateOrder {
    /// 1 February.
    DayFirst,
    /// January 2.
    MonthFirst,
}

/// A number derived from a date. All but `Time` are read off the clock and calendar as written, whatever the zone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DatePart {
    /// Seconds since 1970 began in UTC. A date without a zone counts as UTC.
    Time,
    /// 1 to 12.
    Month,
    /// The day of the month, from 1.
    Day,
    /// 1 for Monday to 7 for Sunday.
    Weekday,
    /// Hours since midnight, with their fraction.
    Hour,
}

impl fmt::Display for DatePart {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Time => "time",
            Self::Month => "month",
            Self::Day => "day",
            Self::Weekday => "weekday",
            Self::Hour => "hour",
        })
    }
}

/// A way to read a whole column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Style {
    Calendar(DateOrder),
    /// Times of day without a date.
    Clock,
}

/// A reading of the clock and calendar, and how many seconds they are ahead of UTC.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Moment {
    local: DateTime,
    offset: i32,
}

const EPOCH: Date = Date::constant(1970, 1, 1);

impl Moment {
    pub fn part(self, part: DatePart) -> f64 {
        match part {
            DatePart::Time => self.local.duration_since(EPOCH.into()).as_secs_f64() - f64::from(self.offset),
            DatePart::Month => self.local.month().into(),
            DatePart::Day => self.local.day().into(),
            DatePart::Weekday => self.local.weekday().to_monday_one_offset().into(),
            DatePart::Hour => self.local.time().duration_since(Time::midnight()).as_secs_f64() / 3600.0,
        }
    }

    /// The hours of a time without a date, in which 24:00 comes last.
    pub fn hours_alone(self) -> f64 {
        self.local.duration_since(EPOCH.into()).as_secs_f64() / 3600.0
    }
}

#[rustfmt::skip]
const EITHER_ORDER: &[&str] = &[
    "%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y年%m月%d日",
    "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%B-%Y", "%d/%b/%Y", "%d-%b-%y", "%d %b %y",
    "%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%B %d %Y", "%b. %d, %Y",
    "%a, %d %b %Y", "%A, %d %B %Y", "%a, %b %d, %Y", "%A, %B %d, %Y",
];
const DAY_FIRST: &[&str] = &["%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y", "%d/%m/%y", "%d.%m.%y", "%d-%m-%y"];
const MONTH_FIRST: &[&str] = &["%m/%d/%Y", "%m.%d.%Y", "%m-%d-%Y", "%m/%d/%y", "%m.%d.%y", "%m-%d-%y"];
const MONTHS: &[&str] = &["%Y-%m", "%m/%Y", "%b %Y", "%B %Y", "%b-%Y", "%B-%Y", "%b-%y", "%B-%y", "%b '%y"];
const TIMES: &[&str] = &["%H:%M:%S%.f", "%H:%M", "%I:%M:%S%.f %p", "%I:%M %p", "%H.%M.%S"];

/// Whether a cell is a date or a time under any style.
pub(crate) fn is_date(cell: &str) -> bool {
    let styles = [Style::Calendar(DateOrder::DayFirst), Style::Calendar(DateOrder::MonthFirst), Style::Clock];
    styles.into_iter().any(|style| Parser::new(style).parse(cell).is_some())
}

/// Reads cells in one style.
pub(super) struct Parser {
    style: Style,
    /// The format that fitted last comes first: the next cell almost always shares it.
    formats: Vec<&'static str>,
}

impl Parser {
    pub fn new(style: Style) -> Self {
        let formats = match style {
            Style::Calendar(DateOrder::DayFirst) => [EITHER_ORDER, DAY_FIRST, MONTHS].concat(),
            Style::Calendar(DateOrder::MonthFirst) => [EITHER_ORDER, MONTH_FIRST, MONTHS].concat(),
            Style::Clock => Vec::new(),
        };
        Self { style, formats }
    }

    pub fn parse(&mut self, cell: &str) -> Option<Moment> {
        let digits = cell.bytes().take(64).filter(u8::is_ascii_digit).count();
        if digits < 2 || cell.len() > 64 || !cell.starts_with(|c: char| c.is_ascii_alphanumeric()) {
            return None;
        }
        if digits < 3 && !cell.starts_with(|c: char| c.is_ascii_alphabetic()) {
            return None;
        }
        if self.style == Style::Clock {
            return at_time(EPOCH, cell);
        }
        let mut formats = self.formats.iter().enumerate();
        let (index, moment) = formats.find_map(|(index, format)| Some((index, on_date(format, cell)?)))?;
        self.formats.swap(0, index);
        Some(moment)
    }
}

fn on_date(format: &str, cell: &str) -> Option<Moment> {
    let (fields, length) = BrokenDownTime::parse_prefix(format, cell).ok()?;
    // `%Y` also takes the 3 of `3/2/18`; and `1.2.10` is a version, not a date.
    let year = fields.year().filter(|&year| year >= 1000)?;
    if format.ends_with(".%y") && length < "01.02.10".len() {
        return None;
    }
    // `May-1` has no year.
    if fields.day().is_none()
        && !cell.get(..length)?.bytes().rev().take(2).all(|byte| byte.is_ascii_digit())
        && format.ends_with('y')
    {
        return None;
    }
    let date = Date::new(year, fields.month()?, fields.day().unwrap_or(1)).ok()?;
    match cell.get(length..)? {
        "" => Some(Moment { local: date.into(), offset: 0 }),
        rest => at_time(date, rest.strip_prefix(['T', ' ', ',']).filter(|_| fields.day().is_some())?.trim_start()),
    }
}

fn at_time(date: Date, text: &str) -> Option<Moment> {
    if let Some(rest) = text.strip_prefix("24:00") {
        let midnight = at_time(date.tomorrow().ok()?, &format!("00:00{rest}"));
        return midnight.filter(|moment| moment.local.time() == Time::midnight());
    }
    TIMES.iter().find_map(|format| {
        let (fields, length) = BrokenDownTime::parse_prefix(format, text).ok()?;
        // `1:2` is a ratio, and `1.2.3` a version.
        if length < if format.contains(':') { "1:02".len() } else { "1.02.03".len() } {
            return None;
        }
        let offset = match text.get(length..)?.trim_start() {
            "" | "Z" | "UTC" | "GMT" => 0,
            zone => ["%:z", "%z", "%:::z"]
                .iter()
                .find_map(|form| BrokenDownTime::parse(form, zone).ok())?
                .offset()?
                .seconds(),
        };
        Some(Moment { local: date.to_datetime(fields.to_time().ok()?), offset })
    })
}
