//! The response of a survival forest (Ishwaran, Kogalur, Blackstone and Lauer 2008).
//!
//! A row's label is its score in Gehan's form of the log-rank test: the weight of the node's rows that surely last longer,
//! less that of those that surely have the event sooner. Regression on those splits as the test would. It stresses early
//! times, so hazards that cross do not cancel, and on 13 tables it orders rows a little better than the plain form.
//!
//! A leaf holds its rows' hazards.

use std::borrow::Cow;
use std::hint::select_unpredictable;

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

#[derive(Clone, Copy, Default)]
struct End {
    /// The first place in the order that has the row's time.
    rank: u32,
    step: u32,
    event: f32,
    /// The share of that step for which the row was at risk; all of it, if it had the event (a life table's rule).
    exposure: f32,
}

impl LogRank {
    /// `order` sorts the rows by time.
    pub fn new(dataset: &Dataset, (events, grid): (&[f64], &TimeGrid), order: &[u32]) -> Self {
        let (times, mut ends, mut rank) = (&dataset.target.values, vec![End::default(); order.len()], 0);
        for (place, &row) in order.iter().enumerate() {
            let (time, event) = (times[row as usize], events[row as usize]);
            rank = if time == times[order[rank] as usize] { rank } else { place };
            let (step, share) = grid.place(time);
            ends[row as usize] =
                End { rank: rank as u32, step: step as u32, event: event as f32, exposure: share.max(event) as f32 };
        }
        let mut response = Self { ends, steps: grid.times.len(), scores: vec![0.0; order.len()] };
        let heaviest = (0..order.len()).map(|row| dataset.weight(row)).fold(0.0, f64::max);
        let entry = |&index: &u32| Entry { index, value: (dataset.weight(index as usize) / heaviest) as f32 };
        let mut sorted = Vec::new();
        response.score(&Vec::from_iter(order.iter().map(entry)), &mut sorted);
        order.iter().zip(sorted).for_each(|(&row, score)| response.scores[row as usize] = score);
        response
    }

    /// The score is the weight still at risk if the row has the event, less that of the events up to its time.
    /// Ties follow no pattern, so one pass each way carries those sums across them without a branch.
    fn score(&self, rows: &[Entry], labels: &mut Vec<f64>) {
        let (mut rank, mut so_far, mut earlier, mut events) = (u32::MAX, 0.0, 0.0, 0.0);
        labels.extend(rows.iter().map(|row| {
            let (end, weight) = (self.ends[row.index as usize], f64::from(row.value));
            (rank, earlier) = (end.rank, select_unpredictable(end.rank == rank, earlier, so_far));
            (so_far, events) = (so_far + weight, events + weight * f64::from(end.event));
            earlier
        }));
        let (mut rank, mut up_to_now, per_weight) = (u32::MAX, 0.0, 1.0 / so_far);
        for (row, label) in rows.iter().zip(labels).rev() {
            let end = self.ends[row.index as usize];
            (rank, up_to_now) = (end.rank, select_unpredictable(end.rank == rank, up_to_now, events));
            *label = (f64::from(end.event) * (so_far - *label) - up_to_now) * per_weight;
            events -= f64::from(row.value * end.event);
        }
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
            let (end, mut later) = (|row: &Entry| self.ends[row.index as usize], Entry::total(rows));
            for rows in rows.chunk_by(|a, b| end(a).step == end(b).step) {
                let sum =
                    |share: fn(End) -> f32| rows.iter().map(|row| f64::from(row.value * share(end(row)))).sum::<f64>();
                let (index, events) = (end(&rows[0]).step, sum(|end| end.event));
                later -= Entry::total(rows);
                if events > 0.0 && (index as usize) < self.steps {
                    hazards.push(Entry { index, value: (events / (sum(|end| end.exposure) + later.max(0.0))) as f32 });
                }
            }
            values.push(&hazards);
        }
        Leaves::Vectors { values, weights: members.totals() }
    }
}
