//! Finds a model's training rows again. Bags are not stored, but the same table and seed give the same ones.

use rayon::prelude::*;

use super::{Model, Parts};
use crate::dataset::{Dataset, Loaded};
use crate::forest::RowSet;
use crate::table::quoted;
use crate::train::{Bags, Error};

/// The rows that a model's trees could draw from, and what each tree drew.
pub struct TrainingSet<'a> {
    /// The rows, with class weights applied.
    pub dataset: Dataset,
    /// Which rows of the loaded dataset they are.
    pub rows: Vec<u32>,
    /// The rows that were set aside.
    pub holdout: Option<Dataset>,
    bags: Bags<'a>,
    trees: usize,
}

impl Model {
    /// The training set, if `data` is the table that the model was trained on.
    pub fn training_set(&self, data: &Loaded) -> Result<Option<TrainingSet<'_>>, Error> {
        if data.fingerprint != self.header.training.fingerprint {
            return Ok(None);
        }
        let (schema, recipe) = (self.schema(), &self.header.recipe);
        let no_weights = schema.weight_name().filter(|_| data.dataset.weights.is_none());
        if let Some(name) = no_weights.or(schema.group_name().filter(|_| data.dataset.groups.is_none())) {
            return Err(Error::Data(format!(
                "these are the training rows, but without the column {} that training had",
                quoted(name)
            )));
        }
        let Parts { training, training_rows, holdout } = recipe.divide(&data.dataset, &data.schema)?;
        let (bags, trees) = (self.bags(&training), self.forest.trees.len());
        Ok(Some(TrainingSet { dataset: training, rows: training_rows, holdout, bags, trees }))
    }
}

impl TrainingSet<'_> {
    /// How often each row is in the bag of the model's tree at position `tree`.
    pub fn counts(&self, tree: usize) -> Vec<u16> {
        self.bags.counts(tree)
    }

    /// For each tree, the positions in `rows` of those that it never saw.
    pub fn left_out(&self, rows: &[u32]) -> Vec<RowSet> {
        let of_tree = |tree| {
            let counts = self.counts(tree);
            RowSet::matching(rows, |&row| counts[row as usize] == 0)
        };
        (0..self.trees).into_par_iter().map(of_tree).collect()
    }
}
