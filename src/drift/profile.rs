//! What a model remembers of each column's values.

use std::cmp::Reverse;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{bins, bounded, first_features};
use crate::dataset::{ColumnKind, Features, Renumbering, Schema, SchemaColumn};
use crate::table::Numbers;

/// A number has ten bins, or down to two where the columns would have more than this between them.
const BINS_IN_ALL: usize = 5000;
/// A level with fewer rows may owe its place among the commonest to luck.
const LEAST_LEVEL_ROWS: u64 = 10;
/// How many of a text's commonest words are counted.
const WATCHED_WORDS: usize = 50;

/// The training rows, summarised column by column.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    pub(super) rows: u64,
    pub(super) columns: Vec<Summary>,
    /// For each of the [`watched_words`], the rows that have it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) words: Vec<u64>,
}

/// A table may have thousands of columns, so a file leaves the names of the parts out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub(super) enum Summary {
    /// The edges, from the least value to the greatest; and for each after the first, the rows up to it.
    Ordered(Vec<f64>, Vec<u64>),
    /// The rows that have a level; how many of them are alone in theirs; and the commonest levels, with their rows.
    Levels(u64, u64, Vec<(u32, u64)>),
}

impl Profile {
    /// Summarises features that were read with `schema`.
    pub fn new(schema: &Schema, features: &Features) -> Self {
        let bins = (BINS_IN_ALL / schema.columns().len()).clamp(2, 10);
        let summary = |(column, feature): (&SchemaColumn, usize)| {
            let values = &features[feature].values;
            match column.kind.levels() {
                Some(levels) => Summary::of_levels(values, levels.len(), 2 * bins),
                None => Summary::of_numbers(values, bins, column.kind != ColumnKind::Number),
            }
        };
        let columns = schema.columns().par_iter().zip(first_features(schema)).map(summary).collect();
        let words = watched_words(schema).map(|(_, feature)| count_ones(&features[feature].values)).collect();
        Self { rows: features.rows() as u64, columns, words }
    }

    /// The profile of several tables together, each with the places of its levels in `schema`. Only the cuts and levels
    /// that all of them counted remain, so every count is still exact.
    pub(crate) fn pooled(schema: &Schema, parts: &[(&Self, &Renumbering)]) -> Option<Self> {
        let summary = |(column, feature): (usize, usize)| {
            let own = parts.iter().map(|(part, new)| part.columns[column].renumbered(new.levels.get(&feature)));
            own.reduce(Summary::pooled)
        };
        let columns = first_features(schema).into_iter().enumerate().map(summary).collect::<Option<_>>()?;
        let words = (0..watched_words(schema).count()).map(|word| parts.iter().map(|(part, _)| part.words[word]).sum());
        Some(Self { rows: parts.iter().map(|(part, _)| part.rows).sum(), columns, words: words.collect() })
            .filter(|all| all.fits(schema))
    }

    /// Whether a profile from a file agrees with the schema and with itself.
    pub fn fits(&self, schema: &Schema) -> bool {
        let fits = |(summary, column): (&Summary, &SchemaColumn)| match (summary, column.kind.levels()) {
            (Summary::Ordered(edges, counts), None) => {
                (edges.len() == counts.len() + 1 && edges.len() > 1 || edges.is_empty() && counts.is_empty())
                    && edges.is_sorted()
                    && edges.iter().all(|&edge| edge == bounded(edge))
                    && counts.iter().chain([&self.rows]).is_sorted()
            }
            (Summary::Levels(present, alone, common), Some(levels)) => {
                let listed = common.iter().fold(0, |sum: u64, (_, rows)| sum.saturating_add(*rows));
                common.is_sorted_by(|a, b| a.0 < b.0)
                    && common.iter().all(|&(level, _)| (level as usize) < levels.len())
                    && [listed.saturating_add(*alone), *present, self.rows].is_sorted()
            }
            _ => false,
        };
        (1..1 << 40).contains(&self.rows)
            && self.words.len() == watched_words(schema).count()
            && self.words.iter().all(|&rows| rows <= self.rows)
            && self.columns.len() == schema.columns().len()
            && self.columns.iter().zip(schema.columns()).all(fits)
    }
}

impl Summary {
    fn of_numbers(values: &Numbers, bins: usize, exact: bool) -> Self {
        let edges = bins::edges(values, bins, exact);
        let [_, cuts @ .., _] = &edges[..] else { return Self::Ordered(edges, Vec::new()) };
        let mut counts = vec![0; cuts.len() + 1];
        bins::count_up_to(values, cuts, &mut counts);
        counts[cuts.len()] = (values.len() - values.missing()) as u64;
        Self::Ordered(edges, counts)
    }

    fn of_levels(values: &Numbers, levels: usize, most: usize) -> Self {
        let mut counts = vec![0; levels];
        count_levels(values, &mut counts);
        let mut common: Vec<(u32, u64)> = (0..).zip(counts.iter().copied()).collect();
        common.retain(|&(_, rows)| rows >= LEAST_LEVEL_ROWS);
        common.sort_by_key(|&(_, rows)| Reverse(rows));
        common.truncate(most);
        common.sort_unstable();
        Self::Levels(counts.iter().sum(), counts.iter().filter(|&&rows| rows == 1).count() as u64, common)
    }

    fn renumbered(&self, places: Option<&Vec<u32>>) -> Self {
        let mut own = self.clone();
        if let (Self::Levels(.., common), Some(places)) = (&mut own, places) {
            common.iter_mut().for_each(|(level, _)| *level = places[*level as usize]);
            common.sort_unstable();
        }
        own
    }

    fn pooled(self, other: Self) -> Self {
        fn shared<K: Copy + PartialEq>(one: Vec<(K, u64)>, other: &[(K, u64)]) -> Vec<(K, u64)> {
            let both = |(key, rows)| Some((key, rows + other.iter().find(|entry| entry.0 == key)?.1));
            one.into_iter().filter_map(both).collect()
        }
        match (self, other) {
            (Self::Levels(present, alone, one), Self::Levels(more, more_alone, other)) => {
                Self::Levels(present + more, alone + more_alone, shared(one, &other))
            }
            (Self::Ordered(none, _), only) | (only, Self::Ordered(none, _)) if none.is_empty() => only,
            (Self::Ordered(edges, counts), Self::Ordered(other_edges, other_counts)) => {
                let parts = |edges: &[f64], counts: &[u64]| {
                    let mut cuts: Vec<_> = edges[1..].iter().copied().zip(counts.iter().copied()).collect();
                    let (most, present) = cuts.pop().unwrap_or_default();
                    (cuts, most, present)
                };
                let (one, other) = (parts(&edges, &counts), parts(&other_edges, &other_counts));
                let (mut all, counts): (Vec<_>, _) =
                    shared(one.0, &other.0).into_iter().chain([(one.1.max(other.1), one.2 + other.2)]).unzip();
                all.insert(0, edges[0].min(other_edges[0]));
                Self::Ordered(all, counts)
            }
            (one, _) => one,
        }
    }
}

/// Adds each row that has a level to that level's count.
pub(super) fn count_levels(values: &Numbers, counts: &mut [u64]) {
    values.for_each_run(|run| run.iter().filter(|code| !code.is_nan()).for_each(|&code| counts[code as usize] += 1));
}

/// The commonest words of each text, as the positions of the column and of the word's feature.
pub(super) fn watched_words(schema: &Schema) -> impl Iterator<Item = (usize, usize)> {
    let texts = schema.column_features().enumerate().filter(|(_, (column, _))| column.kind.words().is_some());
    texts.flat_map(|(column, (_, features))| features.skip(1).take(WATCHED_WORDS).map(move |word| (column, word)))
}

pub(super) fn count_ones(values: &Numbers) -> u64 {
    let mut counts = [0; 2];
    count_levels(values, &mut counts);
    counts[1]
}
