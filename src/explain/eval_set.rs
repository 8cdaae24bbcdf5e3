//! Chooses, from a labelled table, rows that can judge a model fairly.

use super::{Columns, Importance, Progress, permutation_importance, sample};
use crate::dataset::{Dataset, Detail, Loaded};
use crate::forest::RowSet;
use crate::model::{Model, Overlap};
use crate::train::{Error, Sampling};

/// Why some rows are a fair test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum EvalKind {
    /// They are the training rows, each judged only by the trees that never saw it.
    OutOfBag,
    /// Training never saw them.
    HeldOut,
    /// Some or all are training rows from another table than the training table, and those are judged out of bag.
    Mixed,
    /// They are not: the trees saw them, and none can be told apart that did not.
    Seen,
}

/// Rows to judge a model by.
#[derive(Clone)]
pub struct EvalSet {
    /// The rows.
    pub dataset: Dataset,
    /// Why they are fair.
    pub kind: EvalKind,
    /// How many rows there were to choose from.
    pub population: usize,
    /// Out of bag, the rows that each tree never saw.
    pub left_out: Option<Vec<RowSet>>,
    /// The training rows in the whole table.
    pub overlap: Overlap,
}

impl EvalSet {
    /// At most `most` rows of `data`, which may hold training rows.
    pub fn new(model: &Model, data: &Loaded, most: usize, seed: u64) -> Result<Self, Error> {
        let (training, settings) = (model.training_set(data)?, &model.header.recipe.settings);
        let draws_all = settings.sampling == Sampling::None
            || (settings.sampling == Sampling::Subsample && settings.sample_fraction == 1.0 && !settings.balance);
        let overlap = model.overlap(data);
        let can_be_fair = overlap.is_located() && !(draws_all && overlap.rows == data.dataset.rows());
        let (all, kind) = match &training {
            None if overlap.rows == 0 => (&data.dataset, EvalKind::HeldOut),
            None => (&data.dataset, if can_be_fair { EvalKind::Mixed } else { EvalKind::Seen }),
            Some(training) if !draws_all => (&training.dataset, EvalKind::OutOfBag),
            Some(training) => {
                training.holdout.as_ref().map_or((&training.dataset, EvalKind::Seen), |rows| (rows, EvalKind::HeldOut))
            }
        };
        let rows = sample(all.rows(), most, seed);
        let left_out = match kind {
            EvalKind::OutOfBag => training.as_ref().map(|training| training.left_out(&rows)),
            EvalKind::Mixed => overlap.left_out(model, &rows),
            EvalKind::HeldOut | EvalKind::Seen => None,
        };
        // Class weights shape the trees, but have no say in how they are judged.
        let own_weights = training.as_ref().filter(|_| kind != EvalKind::HeldOut).map(|training| &training.own_weights);
        let all = Dataset { weights: own_weights.unwrap_or(&all.weights).clone(), ..all.clone() };
        let (population, dataset) = (all.rows(), if rows.len() == all.rows() { all } else { all.take(&rows) });
        Ok(Self { dataset, kind, population, left_out, overlap })
    }

    /// The same rows with one of their several targets, to judge the model [of that target](Model::of_target) by.
    pub fn of_target(&self, index: usize) -> Self {
        let Detail::Several(targets) = &self.dataset.target.detail else { return self.clone() };
        Self { dataset: Dataset { target: targets[index].0.clone(), ..self.dataset.clone() }, ..self.clone() }
    }

    /// The [permutation importance](permutation_importance) of the model's columns on these rows.
    pub fn permutation_importance(&self, model: &Model, seed: u64, progress: Progress) -> Vec<Importance> {
        let columns = Columns::of(model.schema());
        permutation_importance(model.linked(), &self.dataset, &columns, self.left_out.as_deref(), seed, progress)
    }
}
