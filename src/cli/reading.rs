//! The flags that say how to read a table.

use crate::read::{Delimiter, Encoding, ReadOptions};
use crate::table::{Case, DateOrder, Decimal};
use clap::Args;

#[derive(Args)]
#[command(next_help_heading = "Reading (ordinary files need none of these)")]
pub struct ReadingFlags {
    /// What separates the fields: comma, semicolon, tab, bar, space, or the sign itself
    #[arg(long, value_name = "SIGN")]
    delimiter: Option<Delimiter>,
    /// The decimal mark: point or comma
    #[arg(long, value_name = "MARK", value_parser = parse_decimal)]
    decimal: Option<Decimal>,
    /// How to read 01/02/2024: day-first or month-first
    #[arg(long, value_name = "ORDER", value_parser = parse_date_order)]
    date_order: Option<DateOrder>,
    /// The first row names the columns, even if it holds numbers
    #[arg(long, conflicts_with = "no_header")]
    header: bool,
    /// The first row is data; the columns are called 1, 2, …
    #[arg(long)]
    no_header: bool,
    /// How many lines lie above the table
    #[arg(long, value_name = "N")]
    skip_rows: Option<usize>,
    /// The text encoding, such as utf-8, utf-16le, windows-1252 or shift_jis
    #[arg(long, value_name = "NAME")]
    encoding: Option<Encoding>,
    /// The sheet of a workbook, by name or by its number among the visible ones [default: the first with cells]
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// Another spelling of a missing value, or COLUMN=TEXT for one column; repeatable; a number matches by value
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    na: Vec<String>,
    /// Levels that differ only by case: fold joins them all, keep none [default: join words, but not codes]
    #[arg(long, value_name = "RULE", value_parser = parse_case)]
    case: Option<Case>,
}

impl ReadingFlags {
    pub fn options(&self) -> ReadOptions {
        ReadOptions {
            na: self.na.clone(),
            case: self.case,
            delimiter: self.delimiter,
            decimal: self.decimal,
            date_order: self.date_order,
            header: (self.header || self.no_header).then_some(self.header),
            skip_rows: self.skip_rows,
            encoding: self.encoding,
            sheet: self.sheet.clone(),
            ..ReadOptions::default()
        }
    }
}

fn parse_decimal(text: &str) -> Result<Decimal, &'static str> {
    match &*text.to_lowercase() {
        "." | "point" | "dot" | "period" => Ok(Decimal::Point),
        "," | "comma" => Ok(Decimal::Comma),
        _ => Err("use point or comma"),
    }
}

fn parse_case(text: &str) -> Result<Case, &'static str> {
    match &*text.to_lowercase() {
        "fold" => Ok(Case::Fold),
        "keep" => Ok(Case::Keep),
        _ => Err("use fold or keep"),
    }
}

fn parse_date_order(text: &str) -> Result<DateOrder, &'static str> {
    match &*text.to_lowercase() {
        "day-first" | "dmy" => Ok(DateOrder::DayFirst),
        "month-first" | "mdy" => Ok(DateOrder::MonthFirst),
        _ => Err("use day-first or month-first"),
    }
}
