//! What was predicted for many rows, beside what was true. It is all that scores and intervals are made from.

use super::{FollowUp, RowLoss};
use crate::dataset::{Detail, Output, Target};
use crate::forest::Predictions;
use crate::sparse::SparseRows;

/// Predictions and the truth, row for row.
#[derive(Clone, Debug, PartialEq)]
pub struct Outcomes {
    /// What the model gives. The truth may hold further classes.
    pub output: Output,
    /// The predicted number, or the index of the label.
    pub points: Vec<f64>,
    /// The target.
    pub actual: Vec<f64>,
    /// How much the row counts.
    pub weights: Vec<f64>,
    /// For numbers, the trees' spread.
    pub spreads: Vec<f64>,
    /// Unless the answer is a number, all of it: probabilities, hazards, or the channels of several targets.
    pub probabilities: SparseRows<f64>,
    /// The rest of the truth.
    pub detail: Detail,
}

impl Outcomes {
    /// The answers for rows with these targets and weights.
    pub fn new(predictions: Predictions, points: Vec<f64>, truth: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let (mut probabilities, (actual, weights)) = (SparseRows::default(), truth.into_iter().unzip());
        if predictions.output != Output::Number {
            predictions.rows().for_each(|row| probabilities.push_dense(row));
        }
        let Predictions { output, spreads, .. } = predictions;
        Self { output, points, actual, weights, spreads, probabilities, detail: Detail::Single }
    }

    /// The answers for some `rows` of a target, whose rows may have weights.
    pub fn of_rows(
        predictions: Predictions,
        points: Vec<f64>,
        (target, weights): (&Target, Option<&[f64]>),
        rows: impl IntoIterator<Item = usize>,
    ) -> Self {
        let rows = Vec::from_iter(rows.into_iter().map(|row| row as u32));
        let truth = |&row: &u32| (target.values[row as usize], weights.map_or(1.0, |all| all[row as usize]));
        Self { detail: target.detail.take(&rows), ..Self::new(predictions, points, rows.iter().map(truth)) }
    }

    /// The rows of all `parts`, in turn.
    pub fn join(output: Output, parts: impl IntoIterator<Item = Self>) -> Self {
        let mut all = Self::new(Predictions::empty(output), Vec::new(), []);
        for part in parts {
            all.points.extend(part.points);
            all.actual.extend(part.actual);
            all.weights.extend(part.weights);
            all.spreads.extend(part.spreads);
            all.probabilities.append(&part.probabilities);
            all.detail.append(part.detail);
        }
        all
    }

    /// The given rows, in that order.
    pub fn take(&self, rows: &[usize]) -> Self {
        let pick = |values: &[f64]| rows.iter().filter_map(|&row| values.get(row)).copied().collect();
        let mut probabilities = SparseRows::default();
        if self.output != Output::Number {
            rows.iter().for_each(|&row| probabilities.push(self.probabilities.row(row).iter().copied()));
        }
        let [points, actual, weights, spreads] =
            [&self.points, &self.actual, &self.weights, &self.spreads].map(|all| pick(all));
        let detail = self.detail.take(&Vec::from_iter(rows.iter().map(|&row| row as u32)));
        Self { output: self.output, points, actual, weights, spreads, probabilities, detail }
    }

    /// The outcomes of each of several targets, with what its truth holds; none if there are not several.
    pub fn of_targets(&self) -> impl Iterator<Item = (Self, Output)> {
        let targets = if let Detail::Several(targets) = &self.detail { &targets[..] } else { &[] };
        targets.iter().map(|(target, channels)| {
            let (mut own, mut whole) = (Predictions::empty(channels.output()), vec![0.0; self.output.width()]);
            for row in 0..self.actual.len() {
                self.probabilities.read(row, &mut whole);
                own.values.extend(channels.answer(&whole));
            }
            let (points, truth) = (own.points(), target.values.iter().copied().zip(self.weights.iter().copied()));
            (Self::new(own, points, truth), target.output)
        })
    }

    /// For survival, how each row's time ended; otherwise nothing.
    pub fn follow_ups(&self) -> Vec<FollowUp> {
        let Detail::Survival { events, .. } = &self.detail else { return Vec::new() };
        FollowUp::all(&self.actual, events, &self.weights_as_rows())
    }

    /// Each row's [loss](RowLoss), times its weight.
    pub fn losses(&self) -> Vec<f64> {
        let target = Target { values: self.actual.clone(), output: self.output, detail: self.detail.clone() };
        let (loss, mut answer) = (RowLoss::new(&target, &self.weights), vec![0.0; self.output.width()]);
        let of_row = |(row, weight): (usize, f64)| {
            match self.output {
                Output::Number => answer[0] = self.points[row],
                _ => self.probabilities.read(row, &mut answer),
            }
            weight * loss.of(&answer, row)
        };
        self.weights_as_rows().into_iter().enumerate().map(of_row).collect()
    }

    /// The weights, scaled so that they add up to the number of rows.
    pub fn weights_as_rows(&self) -> Vec<f64> {
        super::with_mean_one(&self.weights)
    }
}
