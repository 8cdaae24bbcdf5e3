//! The response of the second stage: each row's target, less what the first stage says of it out of bag.

use std::borrow::Cow;

use crate::dataset::{Output, Target};
use crate::forest::{Entry, LeafEntries, Leaves, Tree};
use crate::metrics::mean;
use crate::sparse::SparseRows;
use crate::train::{Projections, Random, Response};
use crate::uncertainty::Oob;

/// A row whose probabilities are all this close to the truth has nothing left to learn. Whole regions then need no
/// splits, which keeps the trees of well separated classes small.
const LEAST_MISS: f64 = 0.02;
/// A leaf's value is rounded to about this share of the usual miss, since further digits would only fill the file.
const PRECISION: f64 = 1e-3;

/// What the first stage misses. For classes the target is a row of zeros and a one.
pub struct Residuals {
    output: Output,
    /// For a number or two classes, the one channel that says it all: the last. Otherwise empty.
    last: Vec<f64>,
    /// Unless it is a number, every channel.
    all: Projections,
    /// Leaves keep so many decimals.
    decimals: i32,
    /// Ten to the size of that. Whole powers of ten are exact, and their inverses are not.
    unit: f64,
}

impl Residuals {
    /// A row that has no OOB answer misses nothing.
    pub fn new(oob: &Oob, target: &Target) -> Self {
        let (output, width) = (target.output, target.output.width());
        let (mut last, mut all, mut misses) = (Vec::new(), SparseRows::default(), vec![0.0; width]);
        for row in 0..target.values.len() {
            oob.misses(row, target, &mut misses);
            if let Output::Classes(_) = output {
                misses.iter_mut().filter(|miss| miss.abs() < LEAST_MISS).for_each(|miss| *miss = 0.0);
            }
            if output != Output::Number {
                all.push_dense(&misses);
            }
            last.extend((width <= 2 && output.is_single()).then_some(misses[width - 1]));
        }
        let usual = match output {
            Output::Number => mean(last.iter().map(|miss| miss.abs())),
            Output::Classes(_) => 1.0,
            Output::Several { .. } | Output::Hazards(_) => {
                mean(all.rows().map(|row| row.iter().map(|(_, miss)| miss.abs()).sum::<f64>() / width as f64))
            }
        };
        let decimals = -libm::log10(PRECISION * usual).round().clamp(-300.0, 300.0) as i32;
        Self { output, last, all: Projections::new(all, width), decimals, unit: libm::exp10(decimals.abs().into()) }
    }

    /// `answers` with this share of each row's residual added.
    pub fn added_to(&self, answers: &SparseRows<f64>, share: f64) -> SparseRows<f64> {
        let (mut sums, mut own) = (SparseRows::default(), vec![0.0; self.output.width()]);
        for row in 0..answers.rows().len() {
            answers.read(row, &mut own);
            self.row(row, |output, miss| own[output] += share * miss);
            sums.push_dense(&own);
        }
        sums
    }

    /// A tree of corrections, with no more digits than its leaves deserve.
    pub fn rounded(&self, tree: Tree) -> Tree {
        let entry = |entry: &Entry| Entry { value: self.round(entry.value.into()) as f32, ..*entry };
        let leaves = match tree.leaves {
            Leaves::Numbers { values, weights } => {
                Leaves::Numbers { values: values.into_iter().map(|value| self.round(value)).collect(), weights }
            }
            Leaves::Vectors { values, weights } => {
                let list =
                    |entries: &[Entry]| Vec::from_iter(entries.iter().map(entry).filter(|entry| entry.value != 0.0));
                Leaves::Vectors { values: values.iter().map(list).collect(), weights }
            }
            shares @ Leaves::Distributions(_) => shares,
        };
        Tree { leaves, ..tree }
    }

    #[inline]
    fn row(&self, row: usize, mut visit: impl FnMut(usize, f64)) {
        match self.output {
            Output::Number => visit(0, self.last[row]),
            _ => self.all.vectors.row(row).iter().for_each(|&(class, miss)| visit(class as usize, miss)),
        }
    }

    fn round(&self, value: f64) -> f64 {
        let unit = self.unit;
        0.0 + if self.decimals < 0 { (value / unit).round() * unit } else { (value * unit).round() / unit }
    }
}

impl Response for Residuals {
    fn labels(&self, random: &mut Random) -> Cow<'_, [f64]> {
        if !self.last.is_empty() {
            return Cow::Borrowed(&self.last);
        }
        if !self.output.is_single() {
            return self.all.labels(random);
        }
        // Deep in a tree only two or three classes meet, and a random direction tells those apart nearly as well as all
        // channels would (Joly, Geurts and Wehenkel 2014).
        let direction: Vec<f64> = (0..self.output.width()).map(|_| random.unit() - 0.5).collect();
        self.all
            .vectors
            .rows()
            .map(|row| row.iter().map(|&(class, miss)| miss * direction[class as usize]).sum())
            .collect()
    }

    fn least_relabelled(&self) -> usize {
        if self.output.is_single() { usize::MAX } else { self.all.least_relabelled() }
    }

    fn relabel(&self, rows: &[Entry], random: &mut Random, labels: &mut Vec<f64>) {
        self.all.relabel(rows, random, labels);
    }

    fn leaves(&self, members: &LeafEntries) -> Leaves {
        if self.output == Output::Number {
            let moment = |row: &Entry| f64::from(row.value) * self.last[row.index as usize];
            let mean = |rows: &[Entry]| self.round(rows.iter().map(moment).sum::<f64>() / Entry::total(rows));
            return Leaves::Numbers { values: members.iter().map(mean).collect(), weights: members.totals() };
        }
        members.mean_vectors(&self.all.vectors, self.output.width(), |mean| self.round(mean))
    }
}
