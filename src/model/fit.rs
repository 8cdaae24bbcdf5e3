//! From a dataset to a model: grow the trees, then learn what their OOB predictions can tell.

use rayon::prelude::*;

use super::{Evaluation, Header, Model, OobSummary, Recipe, Training};
use crate::dataset::{Dataset, Loaded, Output, Target};
use crate::forest::Forest;
use crate::metrics::{Outcomes, Scores};
use crate::train::{Bags, Error, Trainer, Watcher};
use crate::uncertainty::{Calibration, Conformal, Oob, OobSums, Quantiles};

/// The sizes at which `--trees auto` may stop. They are fixed, so that threads cannot change the count.
const AUTO_SIZES: [usize; 10] = [50, 100, 150, 200, 300, 400, 600, 1000, 1500, 2000];
/// It stops when endless trees would lower the loss by less than this share.
const AUTO_TOLERANCE: f64 = 0.0025;

/// A model, with what training learned that the model does not keep.
#[derive(Clone, Debug)]
pub struct Trained {
    /// The model.
    pub model: Model,
    /// The OOB prediction of each training row.
    pub oob: Option<OobRows>,
    /// Which of the dataset's rows the trees could draw from.
    pub training_rows: Vec<u32>,
    /// How the model fared on the rows set aside.
    pub holdout: Option<Evaluation>,
}

/// OOB predictions as the model would give them: calibrated, and with their labels.
#[derive(Clone, Debug)]
pub struct OobRows {
    /// Which of the training rows have a prediction.
    pub rows: Vec<u32>,
    /// How many trees made each.
    pub trees: Vec<u32>,
    /// The predictions.
    pub outcomes: Outcomes,
}

impl Model {
    /// Trains a model on a table that has been read.
    pub fn train(data: &Loaded, recipe: &Recipe, watcher: Watcher) -> Result<Trained, Error> {
        let (recipe, parts) = recipe.prepare(data)?;
        let dataset = &parts.training;
        let bags = Bags::new(dataset, &recipe.settings);
        let (forest, oob) = grow(dataset, &bags, &recipe, watcher)?;

        let mut header = Header::new(data, &recipe, dataset);
        header.recipe.settings.trees = forest.trees.len();
        let oob = oob.and_then(|oob| header.learn_from(&oob, &dataset.target, parts.own_weights.as_deref()));
        let quantiles = recipe.quantile_forest.then(|| Quantiles::fill(dataset, &bags, forest.first_stage()));
        let model = Self { header, forest, quantiles };
        let holdout = parts.holdout.map(|holdout| model.plain_predictor().evaluate(&holdout, &data.schema));
        Ok(Trained { model, oob, training_rows: parts.training_rows, holdout })
    }
}

impl Header {
    /// The header of a forest that has no OOB predictions yet. `dataset` is the part of `data` that trees draw from.
    pub(super) fn new(data: &Loaded, recipe: &Recipe, dataset: &Dataset) -> Self {
        let training = Training {
            rows: dataset.rows(),
            fingerprint: data.fingerprint.clone(),
            weighting: super::training_set::weighting(data),
            class_rows: class_rows(&dataset.target),
            runs: Vec::new(),
            shard: None,
        };
        Self { schema: data.schema.clone(), recipe: recipe.clone(), training, oob: None, calibration: None }
    }

    /// Fits the calibration and the intervals, and keeps the scores, in which rows count by `weights`.
    pub(super) fn learn_from(&mut self, oob: &Oob, target: &Target, weights: Option<&[f64]>) -> Option<OobRows> {
        let rows = Some(oob.rows()).filter(|rows| !rows.is_empty())?;
        let truth = |row: &u32| (target.values[*row as usize], weights.map_or(1.0, |all| all[*row as usize]));
        if self.recipe.calibrate || self.recipe.settings.balance {
            let actual: Vec<f64> = rows.iter().map(|row| truth(row).0).collect();
            self.calibration = Some(Calibration::fit(&oob.predictions(&rows), &actual));
        }
        let settle = |rows: &[u32]| {
            let mut predictions = oob.predictions(rows);
            let points = self.settle(&mut predictions, None);
            Outcomes::new(predictions, points, rows.iter().map(truth))
        };
        let pieces: Vec<Outcomes> = rows.par_chunks(oob.output.rows_at_once().div_ceil(64)).map(settle).collect();
        let outcomes = Outcomes::join(oob.output, pieces);
        let (scores, (conformal, convergence)) = rayon::join(
            || Scores::new(&outcomes, oob.output),
            || (Conformal::fit(&outcomes, target.range()), oob.convergence(target, None)),
        );
        self.oob = Some(OobSummary { scores, convergence, conformal });
        Some(OobRows { trees: rows.iter().map(|&row| oob.voters(row as usize)).collect(), rows, outcomes })
    }
}

fn grow(dataset: &Dataset, bags: &Bags, recipe: &Recipe, watcher: Watcher) -> Result<(Forest, Option<Oob>), Error> {
    let (mut trainer, settings) = (Some(Trainer::new(dataset)?), &recipe.settings);
    let (mut trees, mut sums, mut oob) = (Vec::new(), None, None);
    let mut sizes = if recipe.auto_trees { &AUTO_SIZES } else { std::slice::from_ref(&settings.trees) }.iter();
    while let Some((&size, grower)) = sizes.next().zip(trainer.as_ref()) {
        let batch = grower.grow(settings, trees.len()..size, watcher)?.trees;
        // The ranks take as much memory as the OOB sums need, so they go first if they can.
        trainer.take_if(|_| !recipe.auto_trees);
        if recipe.has_oob() {
            let sums = sums.get_or_insert_with(|| OobSums::new(dataset.rows(), false));
            sums.add(dataset, bags, &batch, trees.len(), settings.combine);
            let oob = oob.insert(Oob::plain(sums, size, &dataset.target));
            trainer.take_if(|_| {
                oob.convergence(&dataset.target, None).is_none_or(|rest| rest.remaining_gain(size) <= AUTO_TOLERANCE)
            });
        }
        trees.extend(batch);
    }
    Ok((Forest::plain(trees, dataset.target.output, settings.combine), oob))
}

fn class_rows(target: &Target) -> Vec<usize> {
    let Output::Classes(classes) = target.output else { return Vec::new() };
    let mut rows = vec![0; classes];
    target.values.iter().for_each(|&class| rows[class as usize] += 1);
    rows
}
