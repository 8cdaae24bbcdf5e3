//! JSON lines: an object on each line, whose keys are the columns. A key that a line lacks is a blank, as `null` is.

mod line;
mod rows;

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use indexmap::IndexMap;

use self::line::{filled_lines, for_each_field, without_constants};
use self::rows::{JsonBlocks, Keys};
use super::LEAST_BLOCK_BYTES;
use super::blocks::{Blocks, Head};
use crate::read::file::{File, Heading};
use crate::read::{Dialect, Error, Expected, Fault, Note, ReadOptions, limits};
use crate::table::{Decimal, Declared, Lookup, tidy};

/// Where no model or earlier file names the columns, they are the keys in so much of the start.
const SURVEY_BYTES: usize = 8 << 20;
/// A line may lack any key, so a block is kept short enough for its blanks to fit: a line has two bytes at least.
const BLOCK_CELLS: usize = 1 << 24;

pub(super) fn is_json(text: &str) -> bool {
    let rest = filled_lines(text).next().and_then(|(_, first)| first.strip_prefix('{'));
    rest.is_some_and(|rest| rest.is_empty() || rest.trim_start().starts_with(['"', '\'', '}']))
}

/// What the first lines hold under one key.
#[derive(Default)]
struct Kinds {
    numbers: bool,
    strings: bool,
    truths: bool,
    nested: bool,
}

pub(super) fn open(mut blocks: Blocks, head: Head, options: &ReadOptions, expected: &Expected) -> Result<File, Error> {
    let (name, is_first) = (blocks.file.clone(), expected.dialect.is_none());
    let head = if is_first && !head.is_paused { blocks.head(SURVEY_BYTES)? } else { head };
    let (mut keys, fault) = survey(&without_constants(&head.text));
    if let Some((lines_above, fault)) = fault.filter(|_| !options.sets_bad_rows_aside) {
        return Err(fault.at(&name, blocks.line() + lines_above));
    }
    let (found, wanted) = (Lookup::new(keys.keys().map(|key| tidy(key))), Lookup::new(&expected.names));
    let nested = keys.extract_if(.., |key, kinds| kinds.nested && wanted.find(key).is_none()).map(|(key, _)| key);
    let (nested, shown) = (Vec::from_iter(nested), keys.len());
    // A row alone must predict as it does among others, which may have the keys that it lacks.
    let absent = Vec::from_iter(expected.names.iter().filter(|name| found.find(name).is_none()));
    if absent.len() < expected.names.len() || (shown == 0 && nested.is_empty() && !is_first) {
        keys.extend(absent.into_iter().map(|name| (name.clone(), Kinds::default())));
    }
    match keys.len() {
        0 if !nested.is_empty() => return Err(Fault::Unsupported("JSON of nothing but lists and records").of(&name)),
        0 => return Err(Fault::Empty.of(&name)),
        count if count > limits::COLUMNS => return Err(Fault::ManyColumns.of(&name)),
        _ => {}
    }

    let heading = |(key, kinds): (&String, &Kinds)| Heading {
        name: tidy(key).into_owned(),
        decimal: if kinds.strings && !kinds.numbers { options.decimal } else { Some(Decimal::Point) },
        has_text: kinds.strings || kinds.truths,
        declared: (kinds.strings && !kinds.numbers).then_some(Declared::Text),
        ..Heading::default()
    };
    let columns = Vec::from_iter(keys.iter().map(heading));
    let (delimiter, decimal, encoding, revision) = (None, Some(Decimal::Point), None, Dialect::REVISION);
    let dialect = Dialect { delimiter, decimal, encoding, header: true, columns: columns.len(), revision };
    let notes =
        (is_first && !nested.is_empty()).then(|| Note::Nested { file: name.to_string(), names: nested.clone() });
    let block_bytes = options.block_bytes.unwrap_or(LEAST_BLOCK_BYTES.min(2 * BLOCK_CELLS / columns.len()));
    let present = Lookup::new(columns.iter().map(|column| &column.name));
    let needed = (!is_first).then(|| (wanted, expected.names.iter().map(|name| present.find(name)).collect()));
    let keys = Keys {
        needed,
        is_seen: (0..keys.len()).map(|column| AtomicBool::new(column < shown)).collect(),
        columns: keys.into_keys().zip((0..).map(Some)).chain(nested.into_iter().map(|key| (key, None))).collect(),
        late: is_first.then(Mutex::default),
        sets_bad_rows_aside: options.sets_bad_rows_aside,
    };
    let jobs = Box::new(JsonBlocks { blocks, block_bytes, keys: Arc::new(keys) });
    Ok(File { name, columns, dialect, notes: Vec::from_iter(notes), is_sheet: false, jobs })
}

/// The keys in order of appearance, and the first fault with the number of lines above it.
fn survey(text: &str) -> (IndexMap<String, Kinds>, Option<(usize, Fault)>) {
    let (mut keys, mut first_fault) = (IndexMap::<String, Kinds>::new(), None);
    for (lines_above, line) in filled_lines(text) {
        let read = for_each_field(line, |key, value| {
            let index = keys.get_index_of(key).unwrap_or_else(|| keys.insert_full(key.into(), Kinds::default()).0);
            match &mut keys[index] {
                _ if value.is_null() => {}
                kinds if value.is_number() => kinds.numbers = true,
                kinds if value.is_string() => kinds.strings = true,
                kinds if value.is_nested() => kinds.nested = true,
                kinds => kinds.truths = true,
            }
        });
        first_fault = first_fault.or(read.err().map(|fault| (lines_above, fault)));
    }
    (keys, first_fault)
}
