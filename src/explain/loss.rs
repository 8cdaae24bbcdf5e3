//! The loss that permutation importance is a rise in.

use super::{EvalKind, EvalSet, LearningCurve};
use crate::metrics::Scores;
use crate::model::Model;

impl EvalSet {
    /// The model's mean squared error or Brier score with nothing shuffled, unless it is zero or cannot be measured.
    pub fn loss(&self, model: &Model) -> Option<f64> {
        let stored = model.header.oob.as_ref().filter(|_| self.kind == EvalKind::OutOfBag);
        let measure = || {
            let outcomes = match &self.left_out {
                None => model.plain_predictor().outcomes(&self.dataset),
                Some(left_out) => LearningCurve::new(model, &self.dataset, Some(left_out)).outcomes,
            };
            (!outcomes.actual.is_empty()).then(|| Scores::new(&outcomes, self.dataset.target.output).loss())
        };
        let root = stored.map(|oob| oob.scores.loss()).or_else(measure)?;
        Some(root * root).filter(|loss| loss.is_normal())
    }
}
