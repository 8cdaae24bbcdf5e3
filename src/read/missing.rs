//! A caller's own spellings of a missing value.

use std::collections::BTreeMap;

use crate::table::{Decimal, Lookup, Texts, numeral, tidy};

/// Spellings of a missing value, and the columns that they hold for.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MissingTexts {
    /// For every column.
    pub everywhere: Vec<String>,
    /// For single columns, by name.
    pub by_column: BTreeMap<String, Vec<String>>,
}

impl MissingTexts {
    /// Adds spellings as they were typed: `COLUMN=TEXT` if that names one of the `columns`, else a text for all.
    pub(crate) fn with<'a>(mut self, typed: &[String], columns: impl Iterator<Item = &'a str>) -> Self {
        let columns: Vec<&str> = columns.take(if typed.is_empty() { 0 } else { usize::MAX }).collect();
        let lookup = Lookup::new(columns.iter().copied());
        for text in typed {
            let mut splits = text.rmatch_indices('=').filter(|(at, _)| *at > 0);
            match splits.find_map(|(at, _)| Some((columns[lookup.find(&text[..at])?], &text[at + 1..]))) {
                Some((column, text)) => self.by_column.entry(column.to_owned()).or_default().push(text.to_owned()),
                None => self.everywhere.push(text.clone()),
            }
        }
        self
    }

    /// What is missing in each of `columns`. A name may be in another letter case.
    pub(super) fn of_each<'a>(
        &self,
        columns: impl Iterator<Item = &'a str> + Clone,
        decimal: Option<Decimal>,
    ) -> Vec<std::sync::Arc<Missing>> {
        let shared = std::sync::Arc::new(Missing::new(&self.everywhere, decimal));
        let mut all = vec![shared; columns.clone().count()];
        let lookup = Lookup::new(columns.filter(|_| !self.by_column.is_empty()));
        for (name, own) in &self.by_column {
            if let Some(column) = lookup.find(name) {
                all[column] = Missing::new(&[&all[column].texts[..], own].concat(), decimal).into();
            }
        }
        all
    }
}

/// What is missing in one column: the texts, and the values of those that are numbers.
pub(crate) struct Missing {
    texts: Vec<String>,
    pub values: Vec<f64>,
}

impl Missing {
    pub fn new(spellings: &[String], decimal: Option<Decimal>) -> Self {
        let decimal = decimal.unwrap_or(Decimal::Point);
        let value = |text: &String| numeral::parse(text, decimal).or_else(|| numeral::parse(text, decimal.other()));
        Self {
            texts: spellings.iter().map(|text| tidy(text).into_owned()).collect(),
            values: spellings.iter().filter_map(value).collect(),
        }
    }

    pub fn has_text(&self, cell: &str) -> bool {
        self.texts.iter().any(|text| *text == tidy(cell))
    }

    pub fn erase_numbers(&self, values: &mut [f64]) {
        for missing in &self.values {
            values.iter_mut().filter(|value| *value == missing).for_each(|value| *value = f64::NAN);
        }
    }

    pub fn erase_texts(&self, texts: Texts, decimal: Option<Decimal>) -> Texts {
        if self.texts.is_empty() {
            return texts;
        }
        let value = |level: &str| numeral::parse(level, decimal.unwrap_or(Decimal::Point));
        texts.without(|level| self.has_text(level) || value(level).is_some_and(|value| self.values.contains(&value)))
    }
}
