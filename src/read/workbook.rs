//! A sheet of an `.xlsx` workbook. It is written out as CSV and read like any other, so titles, headers and numbers
//! typed as text follow the same rules, and a line of that text is a row of the sheet.

use std::io::{Cursor, Read};
use std::sync::Arc;

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};

use super::file::File;
use super::source::Stream;
use super::{Delimiter, Encoding, Error, Expected, Fault, Note, ReadOptions, limits, text};
use crate::table::{Decimal, Lookup, Strings};

type Workbook = Xlsx<Cursor<Vec<u8>>>;

pub(super) fn open(name: Arc<str>, stream: Stream, options: &ReadOptions, expected: &Expected) -> Result<File, Error> {
    let decimal = options.decimal.unwrap_or(Decimal::Point);
    let (csv, sheet, others) = convert(stream, options.sheet.as_deref(), decimal).map_err(|fault| fault.of(&name))?;
    let (delimiter, encoding) = (Some(Delimiter(b',')), Some(Encoding(encoding_rs::UTF_8)));
    let as_written = ReadOptions { delimiter, encoding, decimal: Some(decimal), ..options.clone() };
    let mut file = text::open(name.clone(), Box::new(Cursor::new(csv)), &as_written, expected)?;
    file.dialect.delimiter = None;
    if options.sheet.is_none() && !others.is_empty() {
        file.notes.insert(0, Note::Sheet { file: name.to_string(), sheet, others });
    }
    Ok(file)
}

fn damaged(cause: impl ToString) -> Fault {
    Fault::damaged("workbook", cause)
}

/// The text of the wanted sheet, or else of the first visible one that has cells; its name; and the others' names.
fn convert(stream: Stream, wanted: Option<&str>, decimal: Decimal) -> Result<(Vec<u8>, String, Vec<String>), Fault> {
    let mut workbook = unzip(stream)?;
    let sheets = workbook.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let sheets = sheets.filter(|sheet| wanted.is_some() || sheet.visible == SheetVisible::Visible);
    let mut names: Vec<String> = sheets.map(|sheet| sheet.name.clone()).collect();
    let mut tried = 0..names.len();
    if let Some(wanted) = wanted {
        let by_number = || wanted.parse::<usize>().ok()?.checked_sub(1).filter(|&index| index < names.len());
        let index = Lookup::new(&names).find(wanted).or_else(by_number);
        let index = index.ok_or_else(|| Fault::NoSheet { name: wanted.to_owned(), sheets: names.clone() })?;
        tried = index..index + 1;
    }
    for index in tried {
        let (positions, cells) = read_cells(&mut workbook, &names[index], decimal)?;
        if !cells.is_empty() {
            return Ok((write_csv(&positions, &cells)?, names.remove(index), names.split_off(index)));
        }
    }
    Err(Fault::Empty)
}

fn unzip(stream: Stream) -> Result<Workbook, Fault> {
    let mut bytes = Vec::new();
    stream.take(limits::WORKBOOK_BYTES).read_to_end(&mut bytes)?;
    let archive = zip::ZipArchive::new(Cursor::new(&bytes)).map_err(damaged)?;
    if archive.index_for_name("[Content_Types].xml").is_none() {
        return Err(Fault::Unsupported("a zip archive"));
    }
    if archive.decompressed_size().is_none_or(|size| size > limits::WORKBOOK_BYTES.into()) {
        return Err(Fault::LargeWorkbook);
    }
    Xlsx::new(Cursor::new(bytes)).map_err(damaged)
}

/// The row, the column and the text of every cell that is not blank, in reading order.
fn read_cells(workbook: &mut Workbook, sheet: &str, decimal: Decimal) -> Result<(Vec<(u32, u32)>, Strings), Fault> {
    let mut reader = workbook.worksheet_cells_reader(sheet).map_err(damaged)?;
    let is_percent =
        |style: &calamine::Style| style.number_format.as_ref().is_some_and(|format| shows_percent(&format.format_code));
    let percent_styles: Vec<bool> = reader.styles().iter().map(is_percent).collect();
    let (mut positions, mut cells, mut bytes) = (Vec::new(), Strings::default(), 0);
    while let Some((cell, style)) = reader.next_cell_with_style_id().map_err(damaged)? {
        let text = spell(cell.get_value(), percent_styles.get(style) == Some(&true), decimal);
        bytes += text.len() as u64;
        if text.len() > limits::FIELD_BYTES {
            return Err(Fault::LongField);
        } else if bytes > limits::WORKBOOK_BYTES {
            return Err(Fault::LargeWorkbook);
        } else if positions.last().is_some_and(|&last| last >= cell.get_position()) {
            return Err(damaged("its cells are out of order"));
        } else if !text.is_empty() {
            positions.push(cell.get_position());
            cells.push(&text);
        }
    }
    Ok((positions, cells))
}

/// Whether a number format multiplies by a hundred. A sign in quotes or after a backslash is just a label.
fn shows_percent(format: &str) -> bool {
    format.split('"').step_by(2).any(|unquoted| unquoted.replace("\\%", "").contains('%'))
}

fn spell(value: &DataRef, is_percent: bool, decimal: Decimal) -> String {
    let number = |value: f64| match format!("{value}e2").parse() {
        // As the sheet shows it and would save it as CSV. Moving the point in the text does not round.
        Ok(percent) if is_percent => decimal.spell(percent) + "%",
        _ => decimal.spell(value),
    };
    match value {
        DataRef::Empty => String::new(),
        DataRef::Int(value) => number(*value as f64),
        DataRef::Float(value) => number(*value),
        DataRef::Bool(value) => value.to_string(),
        DataRef::SharedString(text) => (*text).to_owned(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text.clone(),
        DataRef::Error(error) => error.to_string(),
        // Excel's calendar ends with the year 9999.
        DataRef::DateTime(moment) if moment.is_duration() || !(0.0..2_958_466.0).contains(&moment.as_f64()) => {
            decimal.spell(moment.as_f64())
        }
        DataRef::DateTime(moment) => {
            let (year, month, day, hour, minute, second, milli) = moment.to_ymd_hms_milli();
            let date = format!("{year:04}-{month:02}-{day:02}");
            let fraction = if milli > 0 { format!(".{milli:03}") } else { String::new() };
            let time = format!("{hour:02}:{minute:02}:{second:02}{fraction}");
            match moment.as_f64() {
                ..1.0 => time,
                days if days.fract() == 0.0 => date,
                _ => format!("{date} {time}"),
            }
        }
    }
}

/// The cells as CSV, without the empty columns on their left. An empty row becomes a blank line.
fn write_csv(positions: &[(u32, u32)], cells: &Strings) -> Result<Vec<u8>, Fault> {
    let columns = || positions.iter().map(|&(_, column)| column);
    let columns = columns().min().unwrap_or(0)..=columns().max().unwrap_or(0);
    let rows = positions.chunk_by(|a, b| a.0 == b.0);
    let last_row = positions.last().map_or(0, |&(row, _)| row);
    let width = u64::from(columns.end() - columns.start()) + 1;
    if rows.clone().count() as u64 * width + u64::from(last_row) > limits::WORKBOOK_BYTES {
        return Err(Fault::LargeWorkbook);
    }
    let (mut text, mut next_row) = (Vec::new(), 0);
    let mut cells = cells.iter();
    for row in rows {
        text.resize(text.len() + (row[0].0 - next_row) as usize, b'\n');
        next_row = row[0].0.saturating_add(1);
        let mut filled = row.iter().peekable();
        for column in columns.clone() {
            if let Some(cell) = filled.next_if(|position| position.1 == column).and_then(|_| cells.next()) {
                let needs_quotes = cell.contains(['"', ',', '\r', '\n']);
                text.extend(
                    if needs_quotes { format!("\"{}\"", cell.replace('"', "\"\"")) } else { cell.to_owned() }.bytes(),
                );
            }
            text.push(if column == *columns.end() { b'\n' } else { b',' });
        }
    }
    Ok(text)
}
