//! What a model gives back.

use crate::metrics;
use crate::model::{Answers, Evaluation, Predictor};

/// A model's answers for some rows, in their order.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Predictions {
    /// Each row's number, or for survival its risk; empty for classes.
    pub numbers: Vec<f64>,
    /// Each row's class; empty for numbers.
    pub labels: Vec<String>,
    /// For each row, the probability of each of the model's classes; empty for numbers.
    pub probabilities: Vec<Vec<f64>>,
    /// If an interval was asked for, each number's lower and upper end.
    pub intervals: Vec<[f64; 2]>,
    /// If an interval was asked for, each row's set of classes.
    pub sets: Vec<Vec<String>>,
    /// If quantiles were asked for, each row's.
    pub quantiles: Vec<Vec<f64>>,
    /// For survival, the time by which each row is as likely as not to have had the event, if that is within training's.
    pub median_times: Vec<Option<f64>>,
    /// If times were asked for, each row's chance of lasting beyond each.
    pub survival: Vec<Vec<f64>>,
    /// For a model of several targets, the answers for each, in the order of training. The lists above are then empty.
    pub targets: Vec<Predictions>,
    /// What a user should know about how the rows were read, such as levels that training never saw.
    pub notes: Vec<String>,
}

/// Why a row got its answer. The base and the values add up to it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Explanation {
    /// The number, or the probability of the row's predicted class.
    pub answer: f64,
    /// What that would be if nothing were known of the row.
    pub base: f64,
    /// The SHAP value of each of the model's columns.
    pub values: Vec<f64>,
    /// The positions of the columns that speak for the answer, the strongest first.
    pub reasons: Vec<usize>,
}

/// How one column of new rows differs from training's.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Drift {
    /// The column.
    pub name: String,
    /// The change in the share of rows that have some level, lie above some value, or are missing; from 0 to 1.
    pub shift: f64,
    /// Whether that is beyond chance, and large enough to matter.
    pub drifted: bool,
}

/// How well some rows were predicted.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Scores {
    /// How many rows were scored.
    pub rows: u64,
    /// How many rows of the table were found to be training rows, and so judged out of bag.
    pub training_rows: usize,
    /// The RMSE, or the root of the Brier score or of its integral over time; for several targets, as a share of guessing's.
    pub loss: f64,
    /// The same for always guessing the mean, or the base rates.
    pub baseline_loss: f64,
    /// For classes, the share of rows with the right label.
    pub accuracy: Option<f64>,
    /// For classes, the area under the ROC curve: of the positive one of two, else the mean over all.
    pub roc_auc: Option<f64>,
    /// For numbers, the mean absolute error.
    pub mae: Option<f64>,
    /// For a model that was given a cost, what its mistakes cost per row, in false alarms.
    pub mean_cost: Option<f64>,
    /// For survival, the share of pairs of rows whose risks are in the order of their events.
    pub concordance: Option<f64>,
    /// For a model of several targets, the scores of each.
    pub targets: Vec<Scores>,
}

impl Scores {
    pub(super) fn of(evaluation @ Evaluation { scores, positive, .. }: &Evaluation) -> Self {
        let mut all = Self {
            rows: scores.rows(),
            training_rows: 0,
            loss: scores.loss(),
            baseline_loss: scores.baseline_loss(),
            accuracy: None,
            roc_auc: None,
            mae: None,
            mean_cost: evaluation.mean_costs().map(|[cost, _]| cost),
            concordance: None,
            targets: evaluation.targets.iter().map(|(_, own)| Self::of(own)).collect(),
        };
        match scores {
            metrics::Scores::Classification(own) => {
                (all.accuracy, all.roc_auc) = (Some(own.confusion.accuracy()), own.roc_auc(*positive))
            }
            metrics::Scores::Regression(own) => all.mae = Some(own.mae),
            metrics::Scores::Survival(own) => all.concordance = own.concordance,
            metrics::Scores::Several(_) => {}
        }
        all
    }
}

impl Predictions {
    /// Adds the answers for some more rows.
    pub(super) fn add(&mut self, predictor: &Predictor, answers: &Answers) {
        let schema = predictor.model.schema();
        self.targets.resize(schema.several().len(), Self::default());
        for (own, target) in self.targets.iter_mut().zip(schema.several()) {
            own.add_single(predictor, &answers.of_target(target), target.classes.as_deref());
        }
        if schema.several().is_empty() {
            self.add_single(predictor, answers, schema.classes());
        }
        let Some(grid) = schema.time_grid() else { return };
        for hazards in answers.predictions.rows() {
            self.median_times.push(grid.median(hazards));
            let lasting = || predictor.times.iter().map(|&time| grid.survival(hazards, time)).collect();
            self.survival.extend((!predictor.times.is_empty()).then(lasting));
        }
    }

    fn add_single(&mut self, predictor: &Predictor, answers: &Answers, classes: Option<&[String]>) {
        let Answers { points, predictions, quantiles } = answers;
        self.quantiles.extend(quantiles.chunks(predictor.quantiles.len().max(1)).map(<[_]>::to_vec));
        for (row, (&point, values)) in points.iter().zip(predictions.rows()).enumerate() {
            let Some(classes) = classes else {
                self.numbers.push(point);
                self.intervals.extend(predictor.interval.map(|rule| rule.bounds(point, predictions.spreads[row])));
                continue;
            };
            let name = |class: usize| classes[class].clone();
            self.labels.push(name(point as usize));
            self.probabilities.push(values.to_vec());
            self.sets.extend(predictor.interval.map(|rule| rule.classes(values, point as usize).map(name).collect()));
        }
    }
}
