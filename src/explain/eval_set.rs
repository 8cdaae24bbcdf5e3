//! Chooses, from a labelled table, rows that can judge a model fairly.

use super::{Columns, Importance, Progress, permutation_importance, sample};
use crate::dataset::{Dataset, Loaded};
use crate::forest::RowSet;
use crate::model::Model;
use crate::train::{Error, Sampling};

/// Why some rows are a fair test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum EvalKind {
    /// They are the training rows, each judged only by the trees that never saw it.
    OutOfBag,
    /// Training never saw them.
    HeldOut,
    /// They are not: every tree saw every one of them.
    Seen,
}

/// Rows to judge a model by.
pub struct EvalSet {
    /// The rows.
    pub dataset: Dataset,
    /// Why they are fair.
    pub kind: EvalKind,
    /// How many rows there were to choose from.
    pub population: usize,
    /// Out of bag, the rows that each tree never saw.
    pub left_out: Option<Vec<RowSet>>,
}

impl EvalSet {
    /// At most `most` rows of `data`, which may be the training table.
    pub fn new(model: &Model, data: &Loaded, most: usize, seed: u64) -> Result<Self, Error> {
        let (training, settings) = (model.training_set(data)?, &model.header.recipe.settings);
        let draws_all = settings.sampling == Sampling::None
            || (settings.sampling == Sampling::Subsample && settings.sample_fraction == 1.0 && !settings.balance);
        let (all, kind) = match &training {
            None => (&data.dataset, EvalKind::HeldOut),
            Some(training) if !draws_all => (&training.dataset, EvalKind::OutOfBag),
            Some(training) => {
                training.holdout.as_ref().map_or((&training.dataset, EvalKind::Seen), |rows| (rows, EvalKind::HeldOut))
            }
        };
        let rows = sample(all.rows(), most, seed);
        let left_out =
            training.as_ref().filter(|_| kind == EvalKind::OutOfBag).map(|training| training.left_out(&rows));
        // Class weights shape the trees, but have no say in how they are judged.
        let own_weights = training.as_ref().filter(|_| kind != EvalKind::HeldOut).map(|training| &training.own_weights);
        let all = Dataset { weights: own_weights.unwrap_or(&all.weights).clone(), ..all.clone() };
        let (population, dataset) = (all.rows(), if rows.len() == all.rows() { all } else { all.take(&rows) });
        Ok(Self { dataset, kind, population, left_out })
    }

    /// The [permutation importance](permutation_importance) of the model's columns on these rows.
    pub fn permutation_importance(&self, model: &Model, seed: u64, progress: Progress) -> Vec<Importance> {
        let columns = Columns::of(model.schema());
        permutation_importance(model.linked(), &self.dataset, &columns, self.left_out.as_deref(), seed, progress)
    }
}
