//! From a dataset to a model: grow the trees, then learn what their OOB predictions can tell.

use super::{Ask, Evaluation, Header, Model, OobSummary, Recipe, Training};
use crate::dataset::{Dataset, Loaded, Target};
use crate::forest::Forest;
use crate::train::{Bags, Error, Trainer, Watcher};
use crate::uncertainty::{Calibration, Conformal, Oob, OobSums, QuantileForest};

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
    /// The predictions.
    pub oob: Oob,
    /// The number, or the label's index, of each row that has a prediction.
    pub points: Vec<f64>,
}

impl Model {
    /// Trains a model on a table that has been read.
    pub fn train(data: &Loaded, recipe: &Recipe, watcher: Watcher) -> Result<Trained, Error> {
        recipe.check(data.dataset.target.task(), data.dataset.features.len())?;
        let parts = recipe.divide(&data.dataset, &data.schema)?;
        let dataset = &parts.training;
        let bags = Bags::new(dataset, &recipe.settings);
        let (forest, oob) = grow(dataset, &bags, recipe, watcher)?;

        let mut header = Header::new(data, recipe, dataset);
        header.recipe.settings.trees = forest.trees.len();
        let oob = oob.map(|oob| header.learn_from(oob));
        let quantiles = recipe.quantile_forest.then(|| QuantileForest::new(dataset, &bags, &forest, 0));
        let model = Self { header, forest, quantiles };

        let predictor = model.predictor(&Ask::default()).expect("every model gives plain predictions");
        let holdout = parts.holdout.map(|holdout| predictor.evaluate(&holdout, &data.schema));
        Ok(Trained { model, oob, training_rows: parts.training_rows, holdout })
    }
}

impl Header {
    /// The header of a forest that has no OOB predictions yet. `dataset` is the part of `data` that trees draw from.
    pub(super) fn new(data: &Loaded, recipe: &Recipe, dataset: &Dataset) -> Self {
        let training = Training {
            rows: dataset.rows(),
            fingerprint: data.fingerprint.clone(),
            class_rows: class_rows(&dataset.target),
            runs: Vec::new(),
            shard: None,
        };
        Self { schema: data.schema.clone(), recipe: recipe.clone(), training, oob: None, calibration: None }
    }

    /// Fits the calibration and the intervals, and keeps the scores.
    pub(super) fn learn_from(&mut self, mut oob: Oob) -> OobRows {
        if self.recipe.calibrate || self.recipe.settings.balance {
            self.calibration = Some(Calibration::fit(&oob.predictions, &oob.actual));
        }
        let points = self.settle(&mut oob.predictions, None);
        let (scores, conformal) = rayon::join(
            || super::evaluation::score(&oob.predictions, &points, &oob.actual, oob.predictions.classes),
            || Conformal::fit(&oob.predictions, &points, &oob.actual),
        );
        self.oob = Some(OobSummary { scores, convergence: oob.convergence, conformal });
        OobRows { oob, points }
    }
}

fn grow(dataset: &Dataset, bags: &Bags, recipe: &Recipe, watcher: Watcher) -> Result<(Forest, Option<Oob>), Error> {
    let (mut trainer, settings) = (Some(Trainer::new(dataset)?), &recipe.settings);
    let mut forest = Forest { trees: Vec::new(), classes: dataset.target.classes, combine: settings.combine };
    let mut sums = None;
    let mut sizes = if recipe.auto_trees { &AUTO_SIZES } else { std::slice::from_ref(&settings.trees) }.iter();
    while let Some((&size, grower)) = sizes.next().zip(trainer.as_ref()) {
        let batch = grower.grow(settings, forest.trees.len()..size, watcher)?;
        // The ranks take as much memory as the OOB sums need, so they go first if they can.
        trainer.take_if(|_| !recipe.auto_trees);
        if recipe.has_oob() {
            let sums = sums.get_or_insert_with(|| OobSums::new(&dataset.target));
            sums.add(dataset, bags, &batch, forest.trees.len());
            trainer.take_if(|_| {
                sums.convergence(&dataset.target, None).is_none_or(|rest| rest.remaining_gain(size) <= AUTO_TOLERANCE)
            });
        }
        forest.trees.extend(batch.trees);
    }
    Ok((forest, sums.and_then(|sums| sums.finish(&dataset.target))))
}

fn class_rows(target: &Target) -> Vec<usize> {
    let mut rows = vec![0; target.classes.unwrap_or(0)];
    if target.classes.is_some() {
        target.values.iter().for_each(|&class| rows[class as usize] += 1);
    }
    rows
}
