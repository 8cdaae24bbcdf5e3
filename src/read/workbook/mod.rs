//! A sheet of a workbook. It is written out as CSV and read like any other, so titles, headers and numbers typed as
//! text follow the same rules, and a line of that text is a row of the sheet.

mod ods;
mod sheet;
mod spelling;
mod xlsx;

use std::io::{Cursor, Read};
use std::sync::Arc;

use calamine::{Ods, Reader, SheetType, SheetVisible, Sheets, Xls, Xlsb, Xlsx};

use self::sheet::Sheet;
use super::archive::Zip;
use super::file::File;
use super::{Delimiter, Encoding, Error, Expected, Fault, Note, ReadOptions, limits, text};
use crate::table::{Decimal, Lookup};

type Bytes<'a> = Cursor<&'a [u8]>;

/// A format of workbooks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Xlsx,
    Xlsb,
    Xls,
    Ods,
}

impl Kind {
    /// `None` if the archive is no workbook.
    pub fn of(zip: &Zip) -> Option<Self> {
        let is_office =
            zip.has("[Content_Types].xml") && !zip.has("word/document.xml") && !zip.has("ppt/presentation.xml");
        let excel = if zip.has("xl/workbook.bin") { Self::Xlsb } else { Self::Xlsx };
        is_office.then_some(excel).or((zip.has("mimetype") && zip.has("content.xml")).then_some(Self::Ods))
    }
}

pub(super) fn open(
    name: Arc<str>,
    (kind, bytes): (Kind, Vec<u8>),
    options: &ReadOptions,
    expected: &Expected,
) -> Result<File, Error> {
    let at_file = |fault: Fault| fault.of(&name);
    let as_stored = expected.wants_stored_values() && kind == Kind::Xlsx;
    let mut workbook = Workbook::open(kind, &bytes, as_stored).map_err(at_file)?;
    let (mut sheet, sheet_name, others) = workbook.choose(options.sheet.as_deref()).map_err(at_file)?;
    let decimal = options.decimal.unwrap_or(Decimal::Point);
    let columns = spelling::Column::all(&sheet, decimal, as_stored);
    let csv = sheet.take_csv(&columns).map_err(at_file)?;

    let (delimiter, encoding) = (Some(Delimiter(b',')), Some(Encoding(encoding_rs::UTF_8)));
    let as_written = ReadOptions { delimiter, encoding, decimal: Some(decimal), ..options.clone() };
    let mut file = text::open(name.clone(), Box::new(Cursor::new(csv)), &as_written, expected)?;
    file.dialect.delimiter = None;
    file.is_sheet = true;
    file.columns.iter_mut().zip(&columns).for_each(|(heading, column)| heading.declare(column.declared));
    let named = |wanted: fn(&spelling::Column) -> bool| {
        let columns = file.columns.iter().zip(&columns).filter(|(_, column)| wanted(column));
        Some(columns.map(|(heading, _)| heading.name.clone()).collect::<Vec<_>>()).filter(|names| !names.is_empty())
    };
    let mixed = named(|column| column.is_rescaled).map(|names| Note::PartlyPercent { file: name.to_string(), names });
    let fractions = named(|column| column.holds_fractions).filter(|_| matches!(kind, Kind::Xls | Kind::Xlsb));
    file.notes
        .extend(mixed.into_iter().chain(fractions.map(|names| Note::Fractions { file: name.to_string(), names })));
    if options.sheet.is_none() && !others.is_empty() {
        file.notes.insert(0, Note::Sheet { file: name.to_string(), sheet: sheet_name, others });
    }
    Ok(file)
}

fn damaged(cause: impl ToString) -> Fault {
    Fault::damaged("workbook", cause)
}

struct Workbook<'a> {
    bytes: &'a [u8],
    sheets: Sheets<Bytes<'a>>,
    markup: Markup,
    as_stored: bool,
}

impl<'a> Workbook<'a> {
    fn open(kind: Kind, bytes: &'a [u8], as_stored: bool) -> Result<Self, Fault> {
        let markup = if kind == Kind::Xls { Markup::default() } else { Markup::of(bytes)? };
        let (cursor, encrypted) = (Cursor::new(bytes), || Fault::Unsupported("an encrypted workbook"));
        let sheets = match kind {
            Kind::Xlsx => Sheets::Xlsx(Xlsx::new(cursor).map_err(damaged)?),
            Kind::Xlsb => Sheets::Xlsb(Xlsb::new(cursor).map_err(damaged)?),
            Kind::Ods => Sheets::Ods(Ods::new(cursor).map_err(|error| match error {
                calamine::OdsError::Password => encrypted(),
                calamine::OdsError::InvalidMime(_) => Fault::Unsupported("an office document"),
                error => damaged(error),
            })?),
            // An encrypted `.xlsx` lies in the container that `.xls` has.
            Kind::Xls => Sheets::Xls(Xls::new(cursor.clone()).map_err(|error| match (error, Xlsx::new(cursor)) {
                (calamine::XlsError::Password, _) | (_, Err(calamine::XlsxError::Password)) => encrypted(),
                (error, _) => damaged(error),
            })?),
        };
        Ok(Self { bytes, sheets, markup, as_stored })
    }

    /// The wanted sheet, or else the first visible one that has cells; its name; and the names of those after it.
    fn choose(&mut self, wanted: Option<&str>) -> Result<(Sheet, String, Vec<String>), Fault> {
        let all = self.sheets.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
        let (visible, hidden): (Vec<_>, Vec<_>) = all.partition(|sheet| sheet.visible == SheetVisible::Visible);
        let mut tried = 0..visible.len();
        let mut names: Vec<String> = visible.iter().chain(&hidden).map(|sheet| sheet.name.clone()).collect();
        let shown = visible.len();
        if let Some(wanted) = wanted {
            let by_number = || wanted.parse::<usize>().ok()?.checked_sub(1).filter(|&index| index < shown);
            let index = Lookup::new(&names).find(wanted).or_else(by_number);
            let index =
                index.ok_or_else(|| Fault::NoSheet { name: wanted.to_owned(), sheets: names[..shown].to_vec() })?;
            tried = index..index + 1;
        }
        for index in tried {
            let sheet = self.read(&names[index])?;
            if !sheet.cells.is_empty() {
                let others = names.get(index + 1..shown).unwrap_or_default().to_vec();
                return Ok((sheet, names.swap_remove(index), others));
            }
        }
        Err(Fault::Empty)
    }

    fn read(&mut self, name: &str) -> Result<Sheet, Fault> {
        let mut sheet = match &mut self.sheets {
            Sheets::Xlsx(book) => xlsx::read(book, name, self.markup, self.as_stored)?,
            other => Sheet::of_range(&other.worksheet_range(name).map_err(damaged)?)?,
        };
        let merges = match &mut self.sheets {
            Sheets::Xlsx(_) if self.as_stored || !self.markup.merges => Vec::new(),
            Sheets::Xlsx(book) => book.merge_cells_by_sheet_name(name).map_err(damaged)?,
            Sheets::Xlsb(book) => book.merge_cells_by_sheet_name(name).map_err(damaged)?,
            Sheets::Xls(book) => book.merge_cells_by_sheet_name(name).map_err(damaged)?,
            Sheets::Ods(_) => ods::mark_percents_and_find_merges(self.bytes, name, &mut sheet)?,
        };
        sheet.fill(&merges)?;
        Ok(sheet)
    }
}

/// What the XML of a workbook mentions anywhere. Each takes another pass over a sheet, which most are thus spared.
#[derive(Clone, Copy, Default)]
struct Markup {
    merges: bool,
    formulas: bool,
    /// The writer asks for formulas to be worked out on opening.
    recalculates: bool,
}

impl Markup {
    /// Also holds the workbook to its limit, by the sizes that it states and by those that it turns out to have.
    fn of(bytes: &[u8]) -> Result<Self, Fault> {
        const OVERLAP: usize = 32;
        let mut zip = zip::ZipArchive::new(Cursor::new(bytes))?;
        let sizes =
            (0..zip.len()).map(|index| Ok(zip.by_index_raw(index)?.size())).collect::<Result<Vec<_>, Fault>>()?;
        if sizes.iter().map(|&size| u128::from(size)).sum::<u128>() > limits::WORKBOOK_BYTES.into() {
            return Err(Fault::LargeWorkbook);
        }
        let (mut markup, mut text) = (Self::default(), Vec::new());
        for (index, size) in sizes.into_iter().enumerate() {
            let mut part = zip.by_index(index)?.take(size + 1);
            while part.by_ref().take(256 << 10).read_to_end(&mut text).map_err(damaged)? > 0 {
                let has =
                    |marks: &[&str]| marks.iter().any(|mark| memchr::memmem::find(&text, mark.as_bytes()).is_some());
                markup.merges |= has(&["mergeCell"]);
                markup.formulas |= has(&["/f>", ":f>"]);
                markup.recalculates |= has(&["fullCalcOnLoad=\"1", "fullCalcOnLoad=\"t"]);
                text.drain(..text.len().saturating_sub(OVERLAP));
            }
            if part.limit() == 0 {
                return Err(damaged("a part is larger than it says"));
            }
        }
        Ok(markup)
    }
}
