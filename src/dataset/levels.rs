//! Levels and classes: which spellings are one, and how they are sorted.
//!
//! The order depends only on the spellings and how common they are, never on the order of the rows.

use std::cmp::Reverse;

use indexmap::IndexMap;

use super::Note;
use crate::table::case::{folded, is_word, usual_width};
use crate::table::{Case, Decimal, Texts, numeral};

/// Past this, different whole numbers share a double, and only their text tells them apart.
const EXACT: f64 = 9_007_199_254_740_992.0;

type Groups<K, V> = IndexMap<K, V, foldhash::fast::RandomState>;
/// A spelling, and how many rows have it.
type Spelling<'a> = (&'a str, usize);

/// The spelling that stands for all that programs write for one value: `true` in any case, and `3` for pandas' `3.0`.
pub(super) fn canonical(level: &str, case: Case) -> &str {
    let whole = level.strip_suffix(".0").filter(|whole| whole.parse::<i64>().is_ok());
    let truth = || numeral::boolean(level).filter(|_| case != Case::Keep);
    whole.or_else(|| truth().map(|truth| if truth { "true" } else { "false" })).unwrap_or(level)
}

pub(super) fn value(level: &str, decimal: Option<Decimal>) -> Option<f64> {
    let decimal = decimal.unwrap_or(Decimal::Point);
    let value = numeral::parse(level, decimal).or_else(|| numeral::parse(level, decimal.other()));
    value.filter(|value| value.abs() < EXACT)
}

/// The levels of a column, and the first example of each thing that became of near-identical spellings.
#[derive(Default)]
pub(super) struct Levels {
    pub names: Vec<String>,
    pub lookalikes: Lookalikes,
}

/// Near-identical spellings in one column.
#[derive(Default)]
pub(super) struct Lookalikes {
    /// Some that are one level, the one that names it first.
    joined: Option<Vec<String>>,
    /// Some that are not.
    apart: Option<Vec<String>>,
}

impl Lookalikes {
    /// Adds a column to the notes on near-identical spellings, which all columns share.
    pub fn note(self, column: &str, notes: &mut Vec<Note>) {
        let (mut joined, mut apart) = (self.joined, self.apart);
        let entry =
            |spellings: &mut Option<Vec<String>>| spellings.take().map(|spellings| (column.to_owned(), spellings));
        for note in notes.iter_mut() {
            match note {
                Note::JoinedSpellings { columns } => columns.extend(entry(&mut joined)),
                Note::SimilarLevels { columns } => columns.extend(entry(&mut apart)),
                _ => {}
            }
        }
        notes.extend(entry(&mut joined).map(|entry| Note::JoinedSpellings { columns: vec![entry] }));
        notes.extend(entry(&mut apart).map(|entry| Note::SimilarLevels { columns: vec![entry] }));
    }
}

/// The levels of a feature, each by its commonest spelling, sorted by text.
pub(super) fn of_category(texts: &Texts, case: Case) -> Levels {
    let mut spellings: Groups<&str, Spelling> = Groups::default();
    for (level, rows) in texts.levels().iter().zip(texts.counts()) {
        spellings.entry(canonical(level, case)).or_insert((level, 0)).1 += rows;
    }
    let mut levels = Levels::default();
    if matches!(case, Case::Keep | Case::AsGiven) {
        levels.names = spellings.values().map(|(name, _)| (*name).to_owned()).collect();
    } else {
        let mut keyed: Vec<_> = spellings.into_iter().map(|(key, spelling)| (folded(key), spelling)).collect();
        keyed.sort_unstable_by(|(a, one), (b, other)| (a, Reverse(one.1), one.0).cmp(&(b, Reverse(other.1), other.0)));
        keyed
            .chunk_by(|a, b| a.0 == b.0)
            .for_each(|alike| levels.add(alike.iter().map(|(_, spelling)| spelling.0), case));
    }
    levels.names.sort_unstable_by(|a, b| canonical(a, case).cmp(canonical(b, case)));
    levels
}

impl Levels {
    /// Adds spellings that are all near-identical, the commonest first.
    fn add<'a>(&mut self, alike: impl ExactSizeIterator<Item = &'a str> + Clone, case: Case) {
        if alike.len() == 1 {
            return self.names.extend(alike.map(String::from));
        }
        // Among `AaBb`, `aaBb` and `AABb`, even `aabb` and `AABB` are codes.
        let joins_words = 2 * alike.clone().filter(|spelling| is_word(spelling)).count() >= alike.len();
        let mut groups: Groups<_, Vec<String>> = Groups::default();
        for spelling in alike {
            let is_joined = case == Case::Fold || (joins_words && is_word(spelling));
            groups.entry((!is_joined).then(|| usual_width(spelling))).or_default().push(spelling.to_owned());
        }
        let names: Vec<String> = groups.values().map(|group| group[0].clone()).collect();
        let Lookalikes { joined, apart } = &mut self.lookalikes;
        *joined = joined.take().or_else(|| groups.into_values().find(|group| group.len() > 1));
        *apart = apart.take().or_else(|| (names.len() > 1).then(|| names.clone()));
        self.names.extend(names);
    }
}

/// What tells a label from others of its value. Programs write 3 as `3.0` or `3.00`, but a file that has both `1.1` and
/// `1.10`, or `01` and `1`, means different things by them.
fn distinctive((value, label): (f64, &str)) -> &str {
    let has_leading_zero = matches!(label.as_bytes(), [b'0', b'0'..=b'9', ..]);
    if value.fract() == 0.0 && !has_leading_zero { "" } else { label }
}

/// The classes of a target: like levels, except that numbers are sorted by value, and whole ones compared by it.
pub(super) fn of_target(texts: &Texts, case: Case) -> Levels {
    let valued = texts.levels().iter().map(|level| Some((value(level, texts.conventions.decimal)?, level)));
    let Some(mut classes) = valued.collect::<Option<Vec<_>>>() else { return of_category(texts, case) };
    classes.sort_by(|a, b| a.0.total_cmp(&b.0).then(distinctive(*a).cmp(distinctive(*b))));
    classes.dedup_by_key(|class| (class.0, distinctive(*class)));
    Levels { names: classes.into_iter().map(|(_, level)| level.to_owned()).collect(), ..Levels::default() }
}
