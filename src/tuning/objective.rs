//! Says what loss a full forest with some settings would have, from a smaller one.
//!
//! All trials share their seeds, so their differences are mostly the settings' own. A small forest's loss includes
//! noise between trees that a full one would average away; that part is measured and taken off.

use super::Folds;
use crate::dataset::{Dataset, Target, Task};
use crate::forest::Predictions;
use crate::metrics::RowLoss;
use crate::train::balancing_weights;
use crate::train::{Bags, Error, Settings, Trainer, Watcher};
use crate::uncertainty::{GroupOob, Oob};

/// Rows to train on, and the rows to test on if not by OOB.
pub struct TuningSet {
    training: Dataset,
    test: Option<Dataset>,
}

impl TuningSet {
    pub fn all(dataset: &Dataset, folds: Option<&Folds>) -> Vec<Self> {
        match folds {
            None => vec![Self { training: dataset.clone(), test: None }],
            Some(folds) => folds
                .iter()
                .map(|(training, test)| Self { training: dataset.take(&training), test: Some(dataset.take(&test)) })
                .collect(),
        }
    }
}

pub struct Objective<'a> {
    sets: Vec<(Trainer<'a>, Option<&'a Dataset>)>,
    watcher: Watcher<'a>,
}

impl<'a> Objective<'a> {
    pub fn new(sets: &'a [TuningSet], watcher: Watcher<'a>) -> Result<Self, Error> {
        let prepare = |set: &'a TuningSet| Ok((Trainer::new(&set.training)?, set.test.as_ref()));
        Ok(Self { sets: sets.iter().map(prepare).collect::<Result<_, Error>>()?, watcher })
    }

    /// The RMSE, or root Brier score, to expect of `settings.trees` trees, from growing only `trees`.
    /// Judging by OOB, it gives the small forest's answers too.
    pub fn loss(&self, settings: &Settings, trees: usize) -> Result<(f64, Option<GroupOob>), Error> {
        let (mut squares, mut rows) = (0.0, 0.0);
        for (trainer, test) in &self.sets {
            let (dataset, forest) = (trainer.dataset(), trainer.grow(settings, 0..trees, self.watcher)?);
            let weights = row_weights(dataset, settings);
            let oob = || {
                let oob = Oob::new(dataset, &Bags::new(dataset, settings), &forest);
                (oob.convergence(&dataset.target, Some(&weights)), oob)
            };
            let Some(test) = test else {
                let (convergence, mut oob) = oob();
                let loss = match convergence {
                    Some(convergence) => convergence.loss(settings.trees),
                    None => survival_loss(&oob, &dataset.target, &weights).unwrap_or(f64::INFINITY),
                };
                return Ok((loss, Some(oob.groups.remove(0).1)));
            };
            let variance =
                if trees < settings.trees { oob().0.map_or(0.0, |convergence| convergence.variance) } else { 0.0 };
            let noise = variance / trees as f64 - variance / settings.trees as f64;
            squares += (mean_loss(&forest.predict(&test.features), &test.target, &row_weights(test, settings)) - noise)
                * test.rows() as f64;
            rows += test.rows() as f64;
        }
        Ok(((squares / rows).max(0.0).sqrt(), None))
    }
}

/// Rows count as they do in growing, or the search would favour the settings that undo weights and balance.
pub fn row_weights(dataset: &Dataset, settings: &Settings) -> Vec<f64> {
    let mut weights = dataset.weights.clone().unwrap_or_else(|| vec![1.0; dataset.rows()]);
    if settings.balance {
        let by_class = balancing_weights(dataset, |_| 1);
        weights.iter_mut().zip(&dataset.target.values).for_each(|(weight, &class)| *weight *= by_class[class as usize]);
    }
    weights
}

/// The trees' noise is not known in the units of the integrated Brier score, so it stays in.
fn survival_loss(oob: &Oob, target: &Target, weights: &[f64]) -> Option<f64> {
    let rows = Some(oob.rows()).filter(|rows| target.task() == Task::Survival && !rows.is_empty())?;
    let weights = Vec::from_iter(rows.iter().map(|&row| weights[row as usize]));
    Some(mean_loss(&oob.predictions(&rows), &target.take(&rows), &weights).sqrt())
}

fn mean_loss(predictions: &Predictions, target: &Target, weights: &[f64]) -> f64 {
    let loss = RowLoss::new(target, weights);
    let losses =
        predictions.rows().zip(weights).enumerate().map(|(row, (answer, weight))| weight * loss.of(answer, row));
    losses.sum::<f64>() / weights.iter().sum::<f64>()
}
