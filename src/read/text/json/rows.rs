//! Blocks of JSON lines as parts of columns.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use foldhash::HashMap;

use super::line::{Value, filled_lines, for_each_field, without_constants};
use crate::read::file::{Job, Jobs};
use crate::read::part::{Part, Piece, Plan, Planned, Tail};
use crate::read::text::blocks::{Block, Blocks};
use crate::read::{Encoding, Error, Note};
use crate::table::{Lookup, Texts, numeral};

const MOST_LATE_KEYS: usize = 20;

/// What all the blocks of a file share.
pub(super) struct Keys {
    /// The position of each key; none for one that is passed over.
    pub columns: HashMap<String, Option<usize>>,
    /// A model's names and their positions, since each line may spell them in a letter case of its own.
    pub needed: Option<(Lookup, Vec<Option<usize>>)>,
    /// For each column, whether any line has had it.
    pub is_seen: Vec<AtomicBool>,
    /// The least of the keys that came after the survey, where they would have been columns.
    pub late: Option<Mutex<BTreeSet<String>>>,
    pub sets_bad_rows_aside: bool,
}

impl Keys {
    fn part(&self, block: &Block, plan: &Plan) -> Result<Part, Error> {
        let (text, is_damaged) = block.decode(self.sets_bad_rows_aside)?;
        let text = without_constants(&text);
        let lines = Vec::from_iter(filled_lines(&text));
        let mut values = vec![Vec::new(); self.is_seen.len()];
        for column in plan.columns.iter().map(|planned| planned.index).chain(plan.keep.iter().copied()) {
            values[column].resize(lines.len(), Value::NULL);
        }
        let (mut places, mut bad_rows) = (Vec::from_iter(lines.iter().map(|line| line.0).enumerate()), Vec::new());
        let mut last_given = vec![usize::MAX; values.len()];
        for (row, &(lines_above, line)) in lines.iter().enumerate() {
            let read = for_each_field(line, |key, value| match self.columns.get(key) {
                Some(&Some(column)) if row < values[column].len() => {
                    (values[column][row], last_given[column]) = (value, row)
                }
                known => match self.needed.as_ref().and_then(|(names, columns)| columns[names.find(key)?]) {
                    Some(column) if row < values[column].len() && last_given[column] != row => {
                        values[column][row] = value
                    }
                    _ if known.is_none() => self.note_late(key),
                    _ => {}
                },
            });
            match read.map_err(|fault| fault.at(&block.file, block.first_line + lines_above)) {
                Err(error) if !self.sets_bad_rows_aside => return Err(error),
                Err(error) => bad_rows.push((row, error)),
                Ok(()) if is_damaged && line.contains(char::REPLACEMENT_CHARACTER) => {
                    bad_rows.push((row, block.undecodable(lines_above)));
                }
                Ok(()) => {}
            }
        }
        for (values, is_seen) in values.iter().zip(&self.is_seen) {
            is_seen.fetch_or(values.iter().any(|value| !value.is_null()), Relaxed);
        }
        places.dedup_by_key(|(row, lines_above)| *lines_above - *row);
        Ok(Part {
            rows: lines.len(),
            pieces: plan.columns.iter().map(|planned| piece(&values[planned.index], planned)).collect(),
            kept: plan.keep.iter().map(|&column| values[column].iter().map(|value| value.cell()).collect()).collect(),
            places: places.into_iter().map(|(row, lines_above)| (row, block.place(lines_above))).collect(),
            empty_rows: None,
            tail: Tail::default(),
            bad_rows,
        })
    }

    fn note_late(&self, key: &str) {
        if let Some(mut late) = self.late.as_ref().and_then(|late| late.lock().ok())
            && late.insert(key.to_owned())
            && late.len() > MOST_LATE_KEYS
        {
            late.pop_last();
        }
    }
}

fn piece(values: &[Value], planned: &Planned) -> Piece {
    let number = |value: &Value| match value.is_number() {
        true => numeral::scientific(value.cell().as_bytes()),
        false => value.is_null().then_some(f64::NAN),
    };
    let numbers: Option<Vec<f64>> = if planned.as_text { None } else { values.iter().map(number).collect() };
    numbers.and_then(|mut numbers| Piece::numbers(&mut numbers, &planned.missing)).unwrap_or_else(|| {
        let cells = Vec::from_iter(values.iter().map(|value| value.cell()));
        Piece::texts(Texts::new(cells.iter().map(AsRef::as_ref)), planned)
    })
}

pub(super) struct JsonBlocks {
    pub blocks: Blocks,
    pub block_bytes: usize,
    pub keys: Arc<Keys>,
}

impl Jobs for JsonBlocks {
    fn next_job(&mut self, plan: &Arc<Plan>) -> Result<Option<Job>, Error> {
        let (plan, keys) = (plan.clone(), self.keys.clone());
        Ok(self
            .blocks
            .next(self.block_bytes, whole_lines)?
            .map(|block| block.job(move |block| keys.part(block, &plan))))
    }

    fn guessed_encoding(&self) -> Option<Encoding> {
        self.blocks.guessed_encoding()
    }

    fn notes(&self) -> Vec<Note> {
        let Keys { columns, is_seen, late, .. } = &*self.keys;
        let absent = columns.iter().filter(|(_, column)| column.is_some_and(|column| !is_seen[column].load(Relaxed)));
        let names = |keys: BTreeSet<String>| (!keys.is_empty()).then(|| Vec::from_iter(keys));
        let (file, late) = (|| self.blocks.file.to_string(), late.as_ref().and_then(|late| late.lock().ok()));
        let absent =
            names(absent.map(|(key, _)| key.clone()).collect()).map(|names| Note::AbsentKeys { file: file(), names });
        absent
            .into_iter()
            .chain(late.and_then(|late| names(late.clone())).map(|names| Note::LateKeys { file: file(), names }))
            .collect()
    }

    fn is_quiet(&mut self, patience: Duration) -> Result<bool, Error> {
        self.blocks.is_quiet(patience, whole_lines)
    }
}

fn whole_lines(text: &[u8]) -> Option<usize> {
    // A carriage return at the very end may be half of a line end.
    memchr::memrchr2(b'\n', b'\r', text.strip_suffix(b"\r").unwrap_or(text)).map(|last| last + 1)
}
