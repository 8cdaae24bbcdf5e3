//! What a caller can say about a file. Whatever is left out is settled from the file itself.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::MissingTexts;
use crate::table::{Case, DateOrder, Decimal};

/// How to read a table. The default suits every ordinary file.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// More spellings of a missing value: `COLUMN=TEXT` for one column, else for all. A number matches by value.
    pub na: Vec<String>,
    /// Which spellings of a level are one.
    pub case: Option<Case>,
    /// What separates the fields.
    pub delimiter: Option<Delimiter>,
    /// The decimal mark.
    pub decimal: Option<Decimal>,
    /// Whether the day or the month comes first in a date.
    pub date_order: Option<DateOrder>,
    /// Whether the first row names the columns.
    pub header: Option<bool>,
    /// How many lines lie above the table.
    pub skip_rows: Option<usize>,
    /// The encoding of a file without a byte-order mark.
    pub encoding: Option<Encoding>,
    /// The sheet of a workbook, by name or by its number among the visible ones, from 1.
    pub sheet: Option<String>,
    /// Whether a batch from a pipe ends as soon as the pipe pauses, so that each row can be answered as it comes.
    pub prompt: bool,
    /// Whether a row of a batch that cannot be read is set aside, instead of being an error.
    pub sets_bad_rows_aside: bool,
    /// How much text a thread takes at a time. It never changes the table.
    pub block_bytes: Option<usize>,
}

/// What is known of a file beforehand. It only decides what the file itself leaves open.
#[derive(Clone, Debug, Default)]
pub struct Expected {
    /// Columns that the file should have.
    pub names: Vec<String>,
    /// How a related file, such as the one that a model was trained on, was saved.
    pub dialect: Option<Dialect>,
    /// What stood for a missing value in that file.
    pub missing: MissingTexts,
}

impl Expected {
    #[cfg(any(feature = "parquet", feature = "xlsx"))]
    pub(super) fn wants_stored_values(&self) -> bool {
        self.dialect.as_ref().is_some_and(Dialect::has_stored_values)
    }
}

/// How a table was saved.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dialect {
    /// What separates the fields; `None` in JSON lines, Parquet and workbooks.
    pub delimiter: Option<Delimiter>,
    /// The decimal mark, where anything showed it.
    pub decimal: Option<Decimal>,
    /// The encoding of text that is not Unicode.
    pub encoding: Option<Encoding>,
    /// Whether there is a header.
    pub header: bool,
    /// How many columns there are.
    pub columns: usize,
    /// The rules by which it was read. A model's rows must be read by the rules that it learned from.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub revision: u8,
}

impl Dialect {
    /// Revision 0 skips at most a row of units below a header, and [takes values as stored](Self::has_stored_values).
    pub(super) const REVISION: u8 = 1;

    /// Whether Parquet and workbooks give what they store, not what they show: times in UTC, durations in the file's own
    /// steps, 32-bit floats bit for bit, and a merged cell only once.
    pub(crate) fn has_stored_values(&self) -> bool {
        self.revision == 0 && self.delimiter.is_none()
    }
}

fn is_zero(revision: &u8) -> bool {
    *revision == 0
}

/// The ASCII character between fields. A space stands for any run of spaces and tabs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Delimiter(pub(super) u8);

const DELIMITER_NAMES: [(&str, u8); 7] = [
    ("comma", b','),
    ("semicolon", b';'),
    ("tab", b'\t'),
    ("bar", b'|'),
    ("space", b' '),
    ("pipe", b'|'),
    ("\\t", b'\t'),
];

impl From<Delimiter> for u8 {
    fn from(delimiter: Delimiter) -> Self {
        delimiter.0
    }
}

impl FromStr for Delimiter {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match (DELIMITER_NAMES.iter().find(|(name, _)| text.eq_ignore_ascii_case(name)), text.as_bytes()) {
            (Some(&(_, byte)), _) => Ok(Self(byte)),
            (_, &[byte]) if !byte.is_ascii_alphanumeric() && !b"\"\r\n".contains(&byte) => Ok(Self(byte)),
            _ => Err("a delimiter is comma, semicolon, tab, bar, space, or one ASCII sign other than a quote".into()),
        }
    }
}

impl std::fmt::Display for Delimiter {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match DELIMITER_NAMES.iter().find(|(_, byte)| *byte == self.0) {
            Some((name, _)) => f.write_str(name),
            None => write!(f, "{}", char::from(self.0)),
        }
    }
}

/// A text encoding, named by any of its labels in the WHATWG Encoding Standard.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoding(pub(super) &'static encoding_rs::Encoding);

impl FromStr for Encoding {
    type Err = String;

    fn from_str(label: &str) -> Result<Self, String> {
        let known = encoding_rs::Encoding::for_label_no_replacement(label.as_bytes());
        known.map(Self).ok_or_else(|| "encodings have names such as utf-8, utf-16le, windows-1252 or shift_jis".into())
    }
}

impl std::fmt::Display for Encoding {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.0.name())
    }
}

// A model stores these as a user would type them.
serde_plain::derive_serialize_from_display!(Delimiter);
serde_plain::derive_deserialize_from_fromstr!(Delimiter, "a delimiter");
serde_plain::derive_serialize_from_display!(Encoding);
serde_plain::derive_deserialize_from_fromstr!(Encoding, "an encoding");
