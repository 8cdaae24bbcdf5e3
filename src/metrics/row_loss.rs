//! The loss of one row's answer, whose mean over the rows is the square of [`Scores::loss`](super::Scores::loss).

use super::survival::IntegratedBrier;
use super::{FollowUp, with_mean_one};
use crate::dataset::{Detail, Target, TimeGrid};

/// The squared error, the Brier score, or the integrated Brier score.
pub struct RowLoss<'a> {
    target: &'a Target,
    survival: Option<(IntegratedBrier<'a>, Vec<FollowUp>)>,
}

impl<'a> RowLoss<'a> {
    /// For rows with this target and these weights.
    pub fn new(target: &'a Target, weights: &[f64]) -> Self {
        let Detail::Survival { events, grid } = &target.detail else { return Self { target, survival: None } };
        let rows = FollowUp::all(&target.values, events, &with_mean_one(weights));
        Self { target, survival: Some((IntegratedBrier::new(rows.clone(), grid), rows)) }
    }

    /// That of one row.
    pub fn of(&self, answer: &[f64], row: usize) -> f64 {
        match &self.survival {
            Some((brier, rows)) => brier.of(TimeGrid::curve(answer), &rows[row]),
            None => self.target.squared_error(answer, row),
        }
    }
}
