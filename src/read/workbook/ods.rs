//! What calamine leaves out of an OpenDocument sheet: which cells are percentages, and which are merged.

use std::io::{BufReader, Cursor};

use calamine::Dimensions;
use quick_xml::events::{BytesStart, Event};

use super::damaged;
use super::sheet::{Sheet, Value};
use crate::read::Fault;

pub(super) fn mark_percents_and_find_merges(
    bytes: &[u8],
    name: &str,
    sheet: &mut Sheet,
) -> Result<Vec<Dimensions>, Fault> {
    let mut zip = zip::ZipArchive::new(Cursor::new(bytes))?;
    let mut xml = quick_xml::Reader::from_reader(BufReader::new(zip.by_name("content.xml")?));
    let last_row = sheet.cells.last().map_or(0, |((row, _), _)| *row);
    let (mut merges, mut buffer, mut is_wanted) = (Vec::new(), Vec::new(), false);
    let (mut rows, mut column) = (0..0_u32, 0_u32);
    loop {
        buffer.clear();
        let element = match xml.read_event_into(&mut buffer).map_err(damaged)? {
            Event::Start(element) | Event::Empty(element) => element,
            Event::Eof => return Ok(merges),
            _ => continue,
        };
        let count = |key| attribute(&element, key).and_then(|count| count.parse::<u32>().ok()).unwrap_or(1).max(1);
        match element.name().as_ref() {
            "table:table" if is_wanted => return Ok(merges),
            "table:table" => is_wanted = attribute(&element, "table:name").is_some_and(|own| own == name),
            "table:table-row" if is_wanted => {
                (rows, column) = (rows.end..rows.end.saturating_add(count("table:number-rows-repeated")), 0);
            }
            "table:table-cell" | "table:covered-table-cell" if is_wanted => {
                let last = column.saturating_add(count("table:number-columns-repeated") - 1);
                let (down, across) =
                    (count("table:number-rows-spanned") - 1, count("table:number-columns-spanned") - 1);
                if down > 0 || across > 0 {
                    let end = (rows.start.saturating_add(down), column.saturating_add(across));
                    merges.push(Dimensions { start: (rows.start, column), end });
                }
                if attribute(&element, "office:value-type").is_some_and(|kind| kind == "percentage") {
                    for row in rows.clone().take_while(|&row| row <= last_row) {
                        let span = sheet.span(row, column..=last);
                        sheet.cells[span].iter_mut().for_each(|(_, value)| mark_percent(value));
                    }
                }
                column = last.saturating_add(1);
            }
            _ => {}
        }
    }
}

fn mark_percent(value: &mut Value) {
    if let Value::Number(number) = *value {
        *value = Value::Percent(number);
    }
}

fn attribute(element: &BytesStart, key: &str) -> Option<String> {
    let raw = element.try_get_attribute(key).ok()??.value;
    Some(quick_xml::escape::unescape(&raw).ok()?.into_owned())
}
