//! The response of a survival forest (Ishwaran, Kogalur, Blackstone and Lauer 2008).
//!
//! A row's label is its log-rank score: its event, less the hazard that its node has by then. The sum of those on one
//! side of a cut is the log-rank statistic, so regression on them splits as that test would. A leaf holds its hazards.
//!
//! As in Gehan's test, a step counts by the share of the node that is still at risk. Hazards that cross then do not
//! cancel, and on 13 tables it orders rows a little better than equal weights do.

use std::borrow::Cow;

use super::{Random, Response};
use crate::dataset::{Dataset, TimeGrid};
use crate::forest::{Entry, LeafEntries, Leaves};

/// How each row's follow-up ended.
pub struct LogRank {
    ends: Vec<End>,
    steps: usize,
    /// The scores among all rows, by which a tree orders the levels of its categories.
    scores: Vec<f64>,
}

#[derive(Clone, Copy)]
struct End {
    step: u32,
    event: f32,
    /// The share of that step for which the row was at risk; all of it, if it had the event (a life table's rule).
    exposure: f32,
}

impl LogRank {
    /// `order` sorts the rows by time.
    pub fn new(dataset: &Dataset, (events, grid): (&[f64], &TimeGrid), order: &[u32]) -> Self {
        let end = |(&time, &event): (&f64, &f64)| {
            let (step, share) = grid.place(time);
            End { step: step as u32, event: event as f32, exposure: share.max(event) as f32 }
        };
        let ends = dataset.target.values.iter().zip(events).map(end).collect();
        let mut response = Self { ends, steps: grid.times.len(), scores: vec![0.0; order.len()] };
        let heaviest = (0..order.len()).map(|row| dataset.weight(row)).fold(0.0, f64::max);
        let entry = |&index: &u32| Entry { index, value: (dataset.weight(index as usize) / heaviest) as f32 };
        let mut sorted = Vec::new();
        response.score(&Vec::from_iter(order.iter().map(entry)), &mut sorted);
        order.iter().zip(sorted).for_each(|(&row, score)| response.scores[row as usize] = score);
        response
    }

    /// Visits the rows that end in each step, with the step, its hazard, and the share of the weight still at risk.
    fn for_each_step(&self, rows: &[Entry], mut visit: impl FnMut(&[Entry], u32, f64, f64)) {
        let end = |row: &Entry| self.ends[row.index as usize];
        let total = Entry::total(rows);
        let mut later = total;
        for rows in rows.chunk_by(|a, b| end(a).step == end(b).step) {
            let (mut events, mut exposed, share) = (0.0, 0.0, later / total);
            for (row, weight) in rows.iter().map(|row| (end(row), f64::from(row.value))) {
                events += weight * f64::from(row.event);
                exposed += weight * f64::from(row.exposure);
                later -= weight;
            }
            visit(
                rows,
                end(&rows[0]).step,
                if events > 0.0 { events / (exposed + later.max(0.0)) } else { 0.0 },
                share,
            );
        }
    }

    fn score(&self, rows: &[Entry], labels: &mut Vec<f64>) {
        let mut before = 0.0;
        self.for_each_step(rows, |rows, _, hazard, at_risk| {
            let score = |end: End| at_risk * (f64::from(end.event) - f64::from(end.exposure) * hazard) - before;
            labels.extend(rows.iter().map(|row| score(self.ends[row.index as usize])));
            before += at_risk * hazard;
        });
    }
}

impl Response for LogRank {
    fn labels(&self, _: &mut Random) -> Cow<'_, [f64]> {
        Cow::Borrowed(&self.scores)
    }

    fn least_relabelled(&self) -> usize {
        2
    }

    fn relabel(&self, rows: &[Entry], _: &mut Random, labels: &mut Vec<f64>) {
        self.score(rows, labels);
    }

    fn leaves(&self, members: &LeafEntries) -> Leaves {
        let (mut values, mut hazards) = (LeafEntries::default(), Vec::new());
        for rows in members.iter() {
            hazards.clear();
            self.for_each_step(rows, |_, index, hazard, _| {
                let value = hazard as f32;
                hazards.extend((value > 0.0 && (index as usize) < self.steps).then_some(Entry { index, value }));
            });
            values.push(&hazards);
        }
        Leaves::Vectors { values, weights: members.totals() }
    }
}
