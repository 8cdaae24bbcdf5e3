//! Compares new rows with a profile, in constant memory.
//!
//! A column offers a few [events](Event), and each has a share of the rows then and now. It has drifted if for some
//! event the two differ beyond chance, by a G-test with Bonferroni's correction over all columns and events, and also
//! by enough to matter. Over the cuts of a number, the largest difference is Kolmogorov and Smirnov's statistic.

use rayon::prelude::*;
use serde::Serialize;

use super::profile::{Summary, count_levels, count_ones, watched_words};
use super::{Profile, bins, first_features};
use crate::dataset::{Features, Schema, SchemaColumn};

/// A bound on the chance that independent rows like training's get any column flagged.
const FALSE_ALARMS: f64 = 0.01;
/// Cohen's h for a small effect: from 50% to 60%, or from none to 1%.
const LEAST_EFFECT: f64 = 0.2;

/// The model has no profile to compare with.
#[derive(Debug, thiserror::Error)]
#[error("the model has no summary of its training rows, as those from release 0.1.0 do not; train it again")]
pub struct NoProfile;

/// Something that is true of a share of a column's rows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Event {
    /// There is no value, or a level that training never saw.
    Missing,
    /// Of the rows with a value, it is less than this.
    Below(f64),
    /// Of the rows with a value, it is more than this.
    Above(f64),
    /// The level has this index.
    Level(usize),
    /// The level is none of training's commonest.
    Uncommon,
    /// The text has the word that is this feature.
    Word(usize),
}

/// How one column has changed.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ColumnDrift<'a> {
    /// The column.
    pub name: &'a str,
    /// The difference between `before` and `now`, from 0 to 1.
    pub shift: f64,
    /// Whether it is beyond chance, and large enough to matter.
    pub drifted: bool,
    /// The position of the feature whose values `event` speaks of.
    #[serde(skip)]
    pub feature: usize,
    /// What changed most, of what drifted if anything did.
    #[serde(skip)]
    pub event: Event,
    /// Its share of the training rows.
    pub before: f64,
    /// Its share of the new rows.
    pub now: f64,
}

/// New rows so far, counted as the training rows were.
pub struct Comparison<'a> {
    profile: &'a Profile,
    rows: u64,
    columns: Vec<Tally<'a>>,
}

struct Tally<'a> {
    name: &'a str,
    feature: usize,
    summary: &'a Summary,
    present: u64,
    /// The rows of each level, or up to each edge.
    counts: Vec<u64>,
    /// For some words of a text: the feature, and the rows that have it then and now.
    words: Vec<(usize, [u64; 2])>,
}

/// So many rows, of so many.
#[derive(Clone, Copy)]
struct Share(f64, f64);

impl<'a> Comparison<'a> {
    /// Starts without rows.
    pub fn new(schema: &'a Schema, profile: Option<&'a Profile>) -> Result<Self, NoProfile> {
        let profile = profile.ok_or(NoProfile)?;
        let tally = |((column, summary), feature): ((&'a SchemaColumn, &'a Summary), usize)| {
            let counts = match summary {
                Summary::Ordered(edges, _) => edges.len(),
                Summary::Levels(..) => column.kind.levels().map_or(0, <[_]>::len),
            };
            Tally { name: &column.name, feature, summary, present: 0, counts: vec![0; counts], words: Vec::new() }
        };
        let mut columns: Vec<Tally> =
            schema.columns().iter().zip(&profile.columns).zip(first_features(schema)).map(tally).collect();
        for ((column, feature), &rows) in watched_words(schema).zip(&profile.words) {
            columns[column].words.push((feature, [rows, 0]));
        }
        Ok(Self { profile, rows: 0, columns })
    }

    /// Counts rows that were read with the schema.
    pub fn add(&mut self, features: &Features) {
        self.rows += features.rows() as u64;
        self.columns.par_iter_mut().for_each(|tally| {
            let values = &features[tally.feature].values;
            tally.present += (values.len() - values.missing()) as u64;
            tally.words.iter_mut().for_each(|(word, [_, now])| *now += count_ones(&features[*word].values));
            match tally.summary {
                Summary::Ordered(edges, _) => bins::count_up_to(values, &widened(edges), &mut tally.counts),
                Summary::Levels(..) => count_levels(values, &mut tally.counts),
            }
        });
    }

    /// How many training rows there were, and how many new ones.
    pub fn rows(&self) -> [u64; 2] {
        [self.profile.rows, self.rows]
    }

    /// Every column, the most shifted first; none if there are no new rows.
    pub fn columns(&self) -> Vec<ColumnDrift<'a>> {
        let judge = |tally: &Tally<'a>| {
            let mut events = tally.events(self.rows().map(|rows| rows as f64));
            events.retain(|(_, before, now)| before.1 > 0.0 && now.1 > 0.0);
            // Chernoff's bound on each tail is exp(−G / 2), however few the rows.
            let needed = libm::log(2.0 * (events.len() * self.columns.len()) as f64 / FALSE_ALARMS);
            let drift = |(event, before, now): (Event, Share, Share)| ColumnDrift {
                name: tally.name,
                shift: (now.value() - before.value()).abs(),
                drifted: half_g(before, now) > needed && (now.angle() - before.angle()).abs() >= LEAST_EFFECT,
                feature: if let Event::Word(word) = event { word } else { tally.feature },
                event,
                before: before.value(),
                now: now.value(),
            };
            events
                .into_iter()
                .rev()
                .map(drift)
                .max_by(|a, b| a.drifted.cmp(&b.drifted).then(a.shift.total_cmp(&b.shift)))
        };
        let mut all: Vec<ColumnDrift> = self.columns.iter().filter_map(judge).collect();
        all.sort_by(|a, b| b.shift.total_cmp(&a.shift));
        all
    }
}

impl Tally<'_> {
    /// Each event, with its share then and now.
    fn events(&self, [rows, new_rows]: [f64; 2]) -> Vec<(Event, Share, Share)> {
        let (new_present, new) = (self.present as f64, |index: usize| self.counts[index] as f64);
        let missing = Share(new_rows - new_present, new_rows);
        match self.summary {
            Summary::Ordered(edges, counts) => {
                let present = counts.last().map_or(0.0, |&rows| rows as f64);
                let mut events = vec![(Event::Missing, Share(rows - present, rows), missing)];
                events.extend(
                    edges.first().map(|&least| (Event::Below(least), Share(0.0, present), Share(new(0), new_present))),
                );
                events.extend((1..edges.len()).map(|edge| {
                    let before = Share(present - counts[edge - 1] as f64, present);
                    (Event::Above(edges[edge]), before, Share(new_present - new(edge), new_present))
                }));
                events.extend(self.words.iter().map(|&(word, [before, now])| {
                    (Event::Word(word), Share(before as f64, rows), Share(now as f64, new_rows))
                }));
                events
            }
            Summary::Levels(present, alone, common) => {
                // New rows bring new levels about as often as training's were alone in theirs (Good and Turing).
                let blank = rows - *present as f64;
                let expected = Share((missing.value() * rows).max(blank).min(blank + *alone as f64), rows);
                let (mut events, mut rest) = (vec![(Event::Missing, expected, missing)], [rows, new_rows]);
                for (level, count) in common.iter().map(|&(level, count)| (level as usize, count as f64)) {
                    events.push((Event::Level(level), Share(count, rows), Share(new(level), new_rows)));
                    rest = [rest[0] - count, rest[1] - new(level)];
                }
                events.push((Event::Uncommon, Share(rest[0], rows), Share(rest[1], new_rows)));
                events
            }
        }
    }
}

/// The edges, with both ends moved out by more than single precision could move a value.
fn widened(edges: &[f64]) -> Vec<f64> {
    let mut edges = edges.to_vec();
    if let [least, .., most] = &mut edges[..] {
        (*least, *most) = ((*least - least.abs() * 1e-7).next_down(), *most + most.abs() * 1e-7);
    }
    edges
}

impl Share {
    fn value(self) -> f64 {
        self.0 / self.1
    }

    /// On this scale a share's noise is the same whatever its size.
    fn angle(self) -> f64 {
        2.0 * libm::asin(self.value().sqrt())
    }

    fn log_likelihood(self) -> f64 {
        [self.0, self.1 - self.0].iter().filter(|&&rows| rows > 0.0).map(|rows| rows * libm::log(rows / self.1)).sum()
    }
}

/// The log of how much likelier the rows are with a share each than with one for both.
fn half_g(one: Share, other: Share) -> f64 {
    one.log_likelihood() + other.log_likelihood() - Share(one.0 + other.0, one.1 + other.1).log_likelihood()
}
