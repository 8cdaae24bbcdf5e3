//! Notices numbers far outside training's range while rows are predicted, as a change of units gives.
//!
//! A value's excess is its distance from the range in widths of that range; below a positive range it is also measured
//! as a ratio, since smaller units crowd towards zero. Dates are left out, because new rows are always later.

use rayon::prelude::*;

use super::profile::Summary;
use super::{Profile, bounded, first_features};
use crate::dataset::{ColumnKind, FarColumn, Note, Schema, SchemaColumn};
use crate::forest::Inputs;

/// The excess from which a value is far out.
const FAR: f64 = 0.5;
/// A long tail puts a few values of any large table far out, so at least one row in this many must be.
const ONE_IN: u64 = 100;
/// A loose bound on the chance that rows like training's get the note.
const FALSE_ALARMS: f64 = 0.05;
const VALUES_PER_TASK: usize = 1 << 16;

/// The far values in the rows so far.
pub struct RangeCheck<'a> {
    rows: u64,
    ranges: Vec<Range<'a>>,
    /// For each range, what lay below and above it.
    found: Vec<[Far; 2]>,
}

struct Range<'a> {
    name: &'a str,
    feature: usize,
    training_rows: u64,
    ends: [f64; 2],
    /// Values beyond these are far out.
    fences: [f64; 2],
}

/// Some values on one side of a range.
#[derive(Clone, Copy, Default)]
struct Far {
    rows: u64,
    /// The one nearest to the range, and the one furthest from it.
    values: [f64; 2],
}

impl<'a> RangeCheck<'a> {
    /// Starts without rows. Without a profile it finds nothing.
    pub fn new(schema: &'a Schema, profile: Option<&Profile>) -> Self {
        let range = |((column, summary), feature): ((&'a SchemaColumn, &Summary), usize)| {
            let (ColumnKind::Number, Summary::Ordered(edges, counts)) = (&column.kind, summary) else { return None };
            let (least, most) = (*edges.first()?, *edges.last()?);
            let (low, high) = (least - FAR * (most - least), most + FAR * (most - least));
            let fences = [if least > 0.0 { low.max(least / (1.0 + FAR)) } else { low }, high];
            // No tree splits on a constant, so its value cannot matter.
            let training_rows = *counts.last().filter(|_| least < most)?;
            Some(Range { name: &column.name, feature, training_rows, ends: [least, most], fences })
        };
        let summaries = profile.map_or(&[][..], |profile| &profile.columns);
        let ranges: Vec<_> =
            schema.columns().iter().zip(summaries).zip(first_features(schema)).filter_map(range).collect();
        Self { rows: 0, found: vec![Default::default(); ranges.len()], ranges }
    }

    /// Looks at rows that were read with the schema.
    pub fn add<'b>(&mut self, inputs: impl Into<Inputs<'b>>) {
        let inputs = inputs.into();
        self.rows += inputs.rows() as u64;
        match inputs {
            Inputs::Singles(values, width) => self.add_matrix(values, width),
            Inputs::Doubles(values, width) => self.add_matrix(values, width),
            Inputs::Columns(features) => {
                let columns = self.ranges.par_iter().zip(&mut self.found);
                columns.with_min_len(VALUES_PER_TASK.div_ceil(inputs.rows().max(1))).for_each(|(range, found)| {
                    features[range.feature].values.for_each_run(|run| {
                        if run.iter().fold(false, |any, &value| any | range.is_far(value)) {
                            run.iter().for_each(|&value| range.count(value, found));
                        }
                    });
                });
            }
        }
    }

    fn add_matrix<T: Copy + Into<f64> + Sync>(&mut self, values: &[T], width: usize) {
        let is_odd =
            |row: &&[T]| self.ranges.iter().fold(false, |any, range| any | range.is_far(row[range.feature].into()));
        let odd: Vec<&[T]> =
            values.par_chunks(width).with_min_len(VALUES_PER_TASK.div_ceil(width)).filter(is_odd).collect();
        for row in odd {
            self.ranges
                .iter()
                .zip(&mut self.found)
                .for_each(|(range, found)| range.count(row[range.feature].into(), found));
        }
    }

    /// The columns that have more far values than chance would give.
    pub fn note(&self) -> Option<Note> {
        let column = |(range, found): (&Range, &[Far; 2])| {
            let far =
                found.iter().max_by_key(|far| far.rows).filter(|far| far.rows > 0 && far.rows * ONE_IN >= self.rows)?;
            let [near, furthest] = far.values;
            (2.0 * self.ranges.len() as f64 * range.chance(far, self.rows) < FALSE_ALARMS).then(|| FarColumn {
                name: range.name.to_owned(),
                rows: far.rows,
                values: [near.min(furthest), near.max(furthest)],
                training: range.ends,
            })
        };
        let columns: Vec<FarColumn> = self.ranges.iter().zip(&self.found).filter_map(column).collect();
        (!columns.is_empty()).then_some(Note::FarOutside { columns })
    }
}

impl Range<'_> {
    #[inline]
    fn is_far(&self, value: f64) -> bool {
        (value < self.fences[0]) | (value > self.fences[1])
    }

    fn count(&self, value: f64, found: &mut [Far; 2]) {
        if self.is_far(value) && self.is_far(bounded(value)) {
            let is_above = value > self.fences[1];
            let far = &mut found[usize::from(is_above)];
            let [near, furthest] = if far.rows == 0 { [value; 2] } else { far.values };
            far.values =
                if is_above { [near.min(value), furthest.max(value)] } else { [near.max(value), furthest.min(value)] };
            far.rows += 1;
        }
    }

    /// The chance that so many of the new `rows` pass all of training's, and by so much if the tail is as long as 1 / x.
    fn chance(&self, far: &Far, rows: u64) -> f64 {
        let ([least, most], value) = (self.ends, far.values[0]);
        let ratio = if least > 0.0 && value < least { least / value.max(least / 10.0) - 1.0 } else { 0.0 };
        let excess = ((least - value).max(value - most) / (most - least)).max(ratio);
        let passes = |taken: u64| (rows - taken) as f64 / (rows - taken + self.training_rows) as f64;
        (0..far.rows).map(passes).product::<f64>() / (1.0 + excess)
    }
}
