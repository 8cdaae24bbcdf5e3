//! A column of free text as features: how many words each row has, and whether it has each of the commonest.
//!
//! The target plays no part in choosing them, so out-of-bag rows and folds stay honest.

use std::cmp::Reverse;

use foldhash::HashMap;
use rayon::prelude::*;

use super::Feature;
use super::words::for_each_word;
use crate::table::{Numbers, Texts, numeral};

/// A word costs a few bytes in every row, so a long table gets fewer: this many in all rows together.
const MOST_CELLS: usize = 1 << 27;
/// On the tables of benches/text.py, the second thousand gains little and doubles the time.
const WORDS: std::ops::RangeInclusive<usize> = 200..=2000;
/// Words are counted in about so much of the text.
const SAMPLE_BYTES: usize = 16 << 20;
const LONGEST_WORD_BYTES: usize = 60;

/// The words that are in most rows, and in two at least; the commonest first.
pub(super) fn commonest(texts: &Texts) -> Vec<String> {
    let texts = texts.without(numeral::is_missing);
    let (levels, rows) = (texts.levels(), texts.counts());
    let step = levels.iter().map(str::len).sum::<usize>().div_ceil(SAMPLE_BYTES).max(1);
    // For each word, its rows and the last level that had it.
    let mut seen: HashMap<String, (usize, usize)> = HashMap::default();
    for level in (0..levels.len()).step_by(step) {
        for_each_word(&levels[level], |word| match seen.get_mut(word) {
            Some((count, last)) if *last != level => (*count, *last) = (*count + rows[level], level),
            None if word.len() <= LONGEST_WORD_BYTES => _ = seen.insert(word.to_owned(), (rows[level], level)),
            _ => {}
        });
    }
    let shared = seen.into_iter().filter(|(_, (rows, _))| *rows > 1);
    let mut ranked = Vec::from_iter(shared.map(|(word, (rows, _))| (Reverse(rows), word)));
    ranked.sort_unstable();
    let most = (MOST_CELLS / texts.len().max(1)).clamp(*WORDS.start(), *WORDS.end());
    ranked.into_iter().take(most).map(|(_, word)| word).collect()
}

/// The place of each of a column's words.
pub(super) struct Vocabulary(HashMap<String, u32>);

impl Vocabulary {
    pub fn new(words: &[String]) -> Self {
        Self(words.iter().cloned().zip(0..).collect())
    }

    /// The count of words, which is missing for a blank; then 1 or 0 for each word.
    pub fn features(&self, texts: &Texts) -> Vec<Feature> {
        let texts = texts.without(numeral::is_missing);
        let read = |level: usize| {
            let mut places = Vec::new();
            let count = for_each_word(&texts.levels()[level], |word| places.extend(self.0.get(word)));
            places.sort_unstable();
            places.dedup();
            (count as f64, places.into_boxed_slice())
        };
        let (counts, places): (Vec<f64>, Vec<Box<[u32]>>) = (0..texts.levels().len()).into_par_iter().map(read).unzip();
        let rows = Vec::from_iter(texts.codes().map(|level| level.map_or(&[][..], |level| &places[level])));
        let all = [texts.map(&counts)].into_iter().chain(Numbers::indicators(&rows, self.0.len()));
        all.map(|values| Feature { is_text: true, ..Feature::number(values) }).collect()
    }
}
