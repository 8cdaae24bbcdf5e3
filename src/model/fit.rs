//! From a dataset to a model: grow the trees, then learn what their OOB predictions can tell.

use rayon::prelude::*;

use super::{Evaluation, Header, KnownRows, Model, OobSummary, Parts, Recipe, Training};
use crate::cautions::Checks;
use crate::dataset::{Dataset, Loaded, Output, Target};
use crate::drift::Profile;
use crate::forest::Forest;
use crate::metrics::{Outcomes, Scores};
use crate::steps::{self, Grown, StepsTaken};
use crate::train::{Bags, Error, Settings, Trainer, Watcher, grow_once};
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
        let mut trained = Self::fit(data, &recipe, &parts, watcher)?;
        let Header { checks, oob, .. } = &mut trained.model.header;
        checks.measure(data, &recipe, &parts, oob.as_ref().map(|oob| &oob.scores));
        Ok(trained)
    }

    /// The same forest without the search for what flatters it, for a model that is only scored and thrown away.
    pub(crate) fn train_unchecked(data: &Loaded, recipe: &Recipe, watcher: Watcher) -> Result<Trained, Error> {
        let (recipe, parts) = recipe.prepare(data)?;
        Self::fit(data, &recipe, &parts, watcher)
    }

    /// Drops what a finished forest has no need or no room for.
    pub(super) fn trim(&mut self) {
        let Header { training, checks, oob, .. } = &mut self.header;
        training.known.iter_mut().for_each(|known| known.trim(self.forest.node_count()));
        oob.iter().for_each(|oob| checks.narrow(&oob.scores));
    }

    fn fit(data: &Loaded, recipe: &Recipe, parts: &Parts, watcher: Watcher) -> Result<Trained, Error> {
        let dataset = &parts.training;
        let bags = Bags::new(dataset, &recipe.settings);
        let Grown { forest, oob, taken, beats_guessing } = grow(&recipe.learned(dataset), &bags, recipe, watcher)?;

        let mut header = Header::new(data, recipe, parts);
        header.recipe.settings.trees = forest.trees.len();
        header.steps = recipe.steps.any().then_some(taken);
        header.link.range = match forest.output {
            Output::Number => Some(header.link.learned(&dataset.target).range()),
            Output::Classes(_) => Some([0.0, 1.0]),
            // Each of several targets has a range of its own.
            Output::Several { .. } | Output::Hazards(_) => None,
        }
        .filter(|_| forest.groups.iter().any(|group| group.corrects));
        let oob = oob.and_then(|oob| header.learn_from(&oob, dataset, parts.own_weights.as_deref()));
        header.steps.iter_mut().filter(|_| !beats_guessing).for_each(|steps| steps.calibration_gain = 0.0);
        let quantiles = recipe.quantile_forest.then(|| Quantiles::fill(dataset, &bags, forest.first_stage()));
        let mut model = Self { header, forest, quantiles };
        model.trim();
        let holdout = parts.holdout.as_ref().map(|holdout| model.plain_predictor().evaluate(holdout, &data.schema));
        Ok(Trained { model, oob, training_rows: parts.training_rows.clone(), holdout })
    }
}

impl Header {
    /// The header of a forest that has no OOB predictions yet.
    pub(super) fn new(data: &Loaded, recipe: &Recipe, parts: &Parts) -> Self {
        let dataset = &parts.training;
        let training = Training {
            rows: dataset.rows(),
            fingerprint: data.fingerprint.clone(),
            weighting: super::training_set::weighting(data),
            class_rows: class_rows(&dataset.target),
            runs: Vec::new(),
            shard: None,
            // They serve only to judge rows out of bag, which takes a target.
            known: recipe.settings.tree_rows.is_none().then(|| KnownRows::new(dataset, &recipe.settings)),
        };
        Self {
            schema: data.schema.clone(),
            recipe: recipe.clone(),
            training,
            oob: None,
            link: recipe.link(),
            steps: None,
            profile: Some(Profile::new(&data.schema, &dataset.features)),
            checks: Checks::of_repeats(parts.repeats.clone()),
        }
    }

    /// Fits the calibration and the intervals, and keeps the scores, in which rows count by `weights`.
    pub(super) fn learn_from(&mut self, oob: &Oob, training: &Dataset, weights: Option<&[f64]>) -> Option<OobRows> {
        let target = &training.target;
        let rows = Some(oob.rows()).filter(|rows| !rows.is_empty())?;
        if self.recipe.steps.calibration || self.recipe.decision.cost.is_some() && weights.is_some() {
            // Class weights ask for other probabilities than the true ones, unless calibration was asked for by name.
            self.calibrate(
                oob,
                &rows,
                target,
                if self.recipe.calibrate { weights } else { training.weights.as_deref() },
            );
        } else if self.recipe.calibrate || self.recipe.settings.balance {
            let actual: Vec<f64> = target.take(&rows).values;
            self.link.calibration = Some(Calibration::fit(&oob.predictions(&rows), &actual));
        }
        let settle = |rows: &[u32]| {
            let mut predictions = oob.predictions(rows);
            let points = self.settle(&mut predictions, None);
            Outcomes::of_rows(predictions, points, (target, weights), rows.iter().map(|&row| row as usize))
        };
        let pieces: Vec<Outcomes> = rows.par_chunks(oob.output.rows_at_once().div_ceil(64)).map(settle).collect();
        let outcomes = Outcomes::join(oob.output, pieces);
        let (scores, (conformal, convergence)) = rayon::join(
            || Scores::new(&outcomes, oob.output),
            || {
                (
                    oob.output.is_single().then(|| Conformal::fit(&outcomes, target.range())),
                    oob.convergence(&self.link.learned(target), None),
                )
            },
        );
        self.oob = Some(OobSummary { scores, convergence, conformal });
        Some(OobRows { trees: rows.iter().map(|&row| oob.voters(row as usize)).collect(), rows, outcomes })
    }
}

fn grow(dataset: &Dataset, bags: &Bags, recipe: &Recipe, watcher: Watcher) -> Result<Grown, Error> {
    if recipe.settings.tree_rows.is_some() {
        let forest = grow_once(dataset, &recipe.settings, 0..recipe.settings.trees, watcher)?;
        return Ok(Grown { forest, oob: None, taken: StepsTaken::default(), beats_guessing: false });
    }
    if !recipe.steps.any() && recipe.mix.is_empty() {
        return grow_plain(dataset, bags, recipe, watcher);
    }
    let trees = match recipe.auto_trees {
        true => grow_plain(dataset, bags, recipe, watcher)?.forest.trees.len(),
        false => recipe.settings.trees,
    };
    let settings = Settings { trees, ..recipe.settings.clone() };
    steps::grow(&Trainer::new(dataset)?, &settings, recipe.steps, &recipe.mix, watcher)
}

fn grow_plain(dataset: &Dataset, bags: &Bags, recipe: &Recipe, watcher: Watcher) -> Result<Grown, Error> {
    let (mut trainer, settings) = (Some(Trainer::new(dataset)?), &recipe.settings);
    let (mut trees, mut sums, mut oob) = (Vec::new(), None, None);
    let mut sizes = if recipe.auto_trees { &AUTO_SIZES } else { std::slice::from_ref(&settings.trees) }.iter();
    while let Some((&size, grower)) = sizes.next().zip(trainer.as_ref()) {
        let batch = grower.grow(settings, trees.len()..size, watcher)?.trees;
        // The ranks take as much memory as the OOB sums need, so they go first if they can.
        trainer.take_if(|_| !recipe.auto_trees);
        if recipe.has_oob() {
            let sums = sums.get_or_insert_with(|| OobSums::new(dataset.rows(), false));
            sums.add(dataset, &batch, &bags.all_left_out(trees.len()..size), settings.combine);
            let oob = oob.insert(Oob::plain(sums, size, &dataset.target));
            trainer.take_if(|_| {
                oob.convergence(&dataset.target, None).is_none_or(|rest| rest.remaining_gain(size) <= AUTO_TOLERANCE)
            });
        }
        trees.extend(batch);
    }
    let forest = Forest::plain(trees, dataset.target.output, settings.combine);
    Ok(Grown { forest, oob, taken: StepsTaken::default(), beats_guessing: false })
}

fn class_rows(target: &Target) -> Vec<usize> {
    let Output::Classes(classes) = target.output else { return Vec::new() };
    let mut rows = vec![0; classes];
    target.values.iter().for_each(|&class| rows[class as usize] += 1);
    rows
}
