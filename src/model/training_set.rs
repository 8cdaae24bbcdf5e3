//! Finds a model's training rows again. Bags are not stored, but the same table and seed give the same ones.

use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use super::{Model, Parts};
use crate::dataset::{Dataset, Loaded};
use crate::forest::RowSet;
use crate::table::quoted;
use crate::train::{Bags, Error};

/// The rows that a model's trees could draw from, and what each tree drew.
pub struct TrainingSet<'a> {
    /// The rows, with class weights applied.
    pub dataset: Dataset,
    /// Their weights without the class weights.
    pub own_weights: Option<Vec<f64>>,
    /// Which rows of the loaded dataset they are.
    pub rows: Vec<u32>,
    /// The rows that were set aside.
    pub holdout: Option<Dataset>,
    /// The bag of each tree, by its position in the forest.
    pub bags: Bags<'a>,
    trees: usize,
}

impl Model {
    /// The training set, if `data` is the table that the model was trained on.
    pub fn training_set(&self, data: &Loaded) -> Result<Option<TrainingSet<'_>>, Error> {
        self.schema().task().has_target("judging or comparing the training rows")?;
        if !self.was_trained_on(data) {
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
        if ![String::new(), weighting(data)].contains(&self.header.training.weighting) {
            let names = schema.weight_name().into_iter().chain(schema.group_name()).map(quoted);
            return Err(Error::Data(format!(
                "these are the training rows, but {} has changed since training, so the trees' own rows cannot be found again",
                names.collect::<Vec<_>>().join(" or ")
            )));
        }
        let Parts { training, own_weights, training_rows, holdout, .. } =
            recipe.divide(data, self.header.checks.repeats.clone())?;
        let (bags, trees) = (self.bags(&training), self.forest.trees.len());
        Ok(Some(TrainingSet { dataset: training, own_weights, rows: training_rows, holdout, bags, trees }))
    }
}

impl TrainingSet<'_> {
    /// For each tree, the positions in `rows` of those that it never saw.
    pub fn left_out(&self, rows: &[u32]) -> Vec<RowSet> {
        let of_tree = |tree| {
            let left_out = self.bags.left_out(tree);
            RowSet::matching(rows, |&row| left_out.contains(row as usize))
        };
        (0..self.trees).into_par_iter().map(of_tree).collect()
    }
}

/// A hash of a table's columns of weights and groups, which its fingerprint leaves out; empty if it has neither.
pub(super) fn weighting(Loaded { schema, dataset, .. }: &Loaded) -> String {
    schema.weight_name().or(schema.group_name()).map(|_| hash_weighting(dataset)).unwrap_or_default()
}

pub(super) fn hash_weighting(dataset: &Dataset) -> String {
    let weights = dataset.weights.iter().flatten().flat_map(|weight| weight.to_le_bytes());
    let groups = dataset.groups.iter().flatten().flat_map(|group| group.to_le_bytes());
    format!("{:016x}", xxh3_64(&weights.chain(groups).collect::<Vec<_>>()))
}
