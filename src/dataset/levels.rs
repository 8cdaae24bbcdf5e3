//! Levels and classes: which spellings are one, how they are sorted, and how a cell finds its own again.
//!
//! The order depends only on the spellings, never on the rows, so neither does the model.

use std::sync::OnceLock;

use foldhash::{HashMap, HashSet};

use crate::table::{Decimal, Lookup, Numbers, Texts, numeral, tidy};

/// Past this, different whole numbers share a double, and only their text tells them apart.
const EXACT: f64 = 9_007_199_254_740_992.0;

/// The spelling that stands for all that mean the same: `true` in any case, and `3` for pandas' `3.0`.
fn canonical(level: &str) -> &str {
    let whole = level.strip_suffix(".0").filter(|whole| whole.parse::<i64>().is_ok());
    whole.or_else(|| ["true", "false"].into_iter().find(|truth| level.eq_ignore_ascii_case(truth))).unwrap_or(level)
}

fn value(level: &str, decimal: Option<Decimal>) -> Option<f64> {
    let decimal = decimal.unwrap_or(Decimal::Point);
    let value = numeral::parse(level, decimal).or_else(|| numeral::parse(level, decimal.other()));
    value.filter(|value| value.abs() < EXACT)
}

/// The levels of a feature, each as it was first spelled, sorted by text.
pub(super) fn of_category(texts: &Texts) -> Vec<String> {
    let mut seen = HashSet::default();
    let mut levels: Vec<&str> = texts.levels().iter().filter(|level| seen.insert(canonical(level))).collect();
    levels.sort_unstable_by_key(|level| canonical(level));
    levels.into_iter().map(String::from).collect()
}

/// What tells a label from others of its value. Programs write 3 as `3.0` or `3.00`, but a file that has both `1.1` and
/// `1.10`, or `01` and `1`, means different things by them.
fn distinctive((value, label): (f64, &str)) -> &str {
    let has_leading_zero = matches!(label.as_bytes(), [b'0', b'0'..=b'9', ..]);
    if value.fract() == 0.0 && !has_leading_zero { "" } else { label }
}

/// The classes of a target: like levels, except that numbers are sorted by value, and whole ones compared by it.
pub(super) fn of_target(texts: &Texts) -> Vec<String> {
    let valued = texts.levels().iter().map(|level| Some((value(level, texts.conventions.decimal)?, level)));
    let Some(mut classes) = valued.collect::<Option<Vec<_>>>() else { return of_category(texts) };
    classes.sort_by(|a, b| a.0.total_cmp(&b.0).then(distinctive(*a).cmp(distinctive(*b))));
    classes.dedup_by_key(|class| (class.0, distinctive(*class)));
    classes.into_iter().map(|(_, level)| level.to_owned()).collect()
}

/// Finds a cell among known levels: as written, else in another letter case where only one fits, else by value.
pub(super) struct Matcher {
    lookup: Lookup,
    levels: Vec<String>,
    by_value: OnceLock<HashMap<u64, usize>>,
}

impl Matcher {
    pub fn new(levels: &[String]) -> Self {
        let lookup = Lookup::new(levels.iter().map(|level| canonical(level)));
        Self { lookup, levels: levels.to_vec(), by_value: OnceLock::new() }
    }

    pub fn find(&self, cell: &str, decimal: Option<Decimal>) -> Option<usize> {
        let by_value = || {
            let levels = self.levels.iter().enumerate().rev();
            levels.filter_map(|(index, level)| Some((value(level, decimal)?.to_bits(), index))).collect()
        };
        self.lookup.find(canonical(&tidy(cell))).or_else(|| {
            let value = value(cell, decimal)?;
            self.by_value.get_or_init(by_value).get(&value.to_bits()).copied()
        })
    }

    /// The known level for each of a column's own.
    pub fn match_levels(&self, texts: &Texts) -> Vec<Option<usize>> {
        texts.levels().iter().map(|level| self.find(level, texts.conventions.decimal)).collect()
    }

    /// Each row's known level, or NaN; and how many rows hold text that matches none.
    pub fn match_all(&self, texts: &Texts) -> (Numbers, usize) {
        let matched = self.match_levels(texts);
        let unseen =
            texts.counts().into_iter().zip(&matched).filter(|(_, level)| level.is_none()).map(|(rows, _)| rows).sum();
        let codes: Vec<f64> = matched.iter().map(|level| level.map_or(f64::NAN, |level| level as f64)).collect();
        (texts.map(&codes), unseen)
    }
}
