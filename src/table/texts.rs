//! A column of text, stored as its distinct values (levels) and one code per row.
//!
//! Levels are tidy, never blank, all in use, and in order of first appearance. Whatever is asked of the cells (is this
//! a number? a date? a known class?) is therefore asked once per level.

use std::hash::Hash;
use std::sync::Arc;

use super::{DateOrder, Decimal, Numbers, Strings, tidy};

type IndexSet<T> = indexmap::IndexSet<T, foldhash::fast::RandomState>;

/// The code of a blank cell. It lies past every level, so `get` on a list by level gives `None`.
const BLANK: u32 = u32::MAX;

/// What is known of how a column spells its values. What is `None` is settled from the cells.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Conventions {
    /// The decimal mark.
    pub decimal: Option<Decimal>,
    /// Whether the day or the month comes first.
    pub date_order: Option<DateOrder>,
}

/// An immutable column of text. Cloning shares the storage.
#[derive(Clone, Debug, Default)]
pub struct Texts {
    levels: Arc<Strings>,
    codes: Arc<Vec<u32>>,
    /// How to read the text as numbers or dates.
    pub conventions: Conventions,
}

impl Texts {
    /// The column of the given cells. Spaces around a cell are dropped, and its accents composed.
    pub fn new<'a>(cells: impl IntoIterator<Item = &'a str>) -> Self {
        let (written, mut codes) = encode(cells.into_iter().map(Some));
        let tidied = written.iter().map(|cell| tidy(cell));
        let (levels, recoded) = encode(tidied.map(|level| (!level.is_empty()).then_some(level)));
        codes.iter_mut().for_each(|code| *code = recoded[*code as usize]);
        Self::from_parts(levels.iter().collect(), codes)
    }

    /// A column of blanks.
    pub(crate) fn blank(rows: usize) -> Self {
        Self::from_parts(Strings::default(), vec![BLANK; rows])
    }

    /// The shortest spellings of `values`.
    pub(crate) fn spelling(values: &[f64], decimal: Decimal) -> Self {
        let (levels, codes) = encode(values.iter().map(|value| (!value.is_nan()).then_some(value.to_bits())));
        Self::from_parts(levels.iter().map(|&bits| decimal.spell(f64::from_bits(bits))).collect(), codes)
    }

    /// The parts, one below the other.
    pub(crate) fn join(parts: &[Self]) -> Self {
        if let [only] = parts {
            return only.clone();
        }
        let mut levels = IndexSet::default();
        let mut codes = Vec::with_capacity(parts.iter().map(Self::len).sum());
        for part in parts {
            let recoded: Vec<u32> = part.levels.iter().map(|level| levels.insert_full(level).0 as u32).collect();
            codes.extend(part.codes.iter().map(|&code| recoded.get(code as usize).copied().unwrap_or(BLANK)));
        }
        Self::from_parts(levels.iter().collect(), codes)
    }

    fn from_parts(levels: Strings, codes: Vec<u32>) -> Self {
        Self { levels: Arc::new(levels), codes: Arc::new(codes), conventions: Conventions::default() }
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.codes.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.codes.is_empty()
    }

    /// The distinct values, in order of first appearance.
    pub fn levels(&self) -> &Strings {
        &self.levels
    }

    /// Each row's level; `None` for a blank.
    pub fn codes(&self) -> impl Iterator<Item = Option<usize>> {
        self.codes.iter().map(|&code| (code != BLANK).then_some(code as usize))
    }

    /// The text in a row; `None` for a blank.
    pub fn get(&self, row: usize) -> Option<&str> {
        (self.codes[row] != BLANK).then(|| &self.levels[self.codes[row] as usize])
    }

    /// How many rows each level has.
    pub fn counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.levels.len()];
        self.codes().flatten().for_each(|level| counts[level] += 1);
        counts
    }

    /// The first row that has `level`.
    pub(crate) fn first_row(&self, level: usize) -> usize {
        self.codes().position(|code| code == Some(level)).expect("every level is in use")
    }

    /// The column that has `values[level]` for each level, and NaN for each blank.
    pub fn map(&self, values: &[f64]) -> Numbers {
        Numbers::mapping(&self.codes, |&code| values.get(code as usize).copied().unwrap_or(f64::NAN))
    }

    /// The given rows, in that order.
    pub fn take(&self, rows: &[u32]) -> Self {
        self.recoded(rows.iter().map(|&row| self.codes[row as usize]))
    }

    /// The same column, blank wherever `is_missing` says so.
    pub(crate) fn without(&self, is_missing: impl Fn(&str) -> bool) -> Self {
        let missing: Vec<bool> = self.levels.iter().map(is_missing).collect();
        if !missing.contains(&true) {
            return self.clone();
        }
        self.recoded(
            self.codes.iter().map(|&code| if missing.get(code as usize) == Some(&true) { BLANK } else { code }),
        )
    }

    fn recoded(&self, codes: impl Iterator<Item = u32>) -> Self {
        let (used, codes) = encode(codes.map(|code| (code != BLANK).then_some(code)));
        let levels = used.iter().map(|&code| &self.levels[code as usize]).collect();
        Self { conventions: self.conventions, ..Self::from_parts(levels, codes) }
    }
}

/// The distinct items in order of first appearance, and each item's place among them.
fn encode<T: Hash + Eq>(items: impl Iterator<Item = Option<T>>) -> (IndexSet<T>, Vec<u32>) {
    let mut distinct = IndexSet::default();
    let codes = items.map(|item| item.map_or(BLANK, |item| distinct.insert_full(item).0 as u32)).collect();
    (distinct, codes)
}
