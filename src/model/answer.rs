//! From the forest's output to what the user asked for: labels, probabilities, intervals and quantiles.

use std::ops::Range;

use rayon::prelude::*;

use super::{Decision, Header, Model};
use crate::dataset::{Features, Schema, TargetColumn, Task};
use crate::forest::{Inputs, Predictions};
use crate::table::{did_you_mean, listed, quoted};
use crate::train::{Error, Setting};
use crate::uncertainty::{Conformal, Interval};

/// What to predict, beyond the plain answer.
#[derive(Clone, Debug, Default)]
pub struct Ask {
    /// Of two classes, the one that counts as the event. The default is the model's own.
    pub positive: Option<String>,
    /// The probability from which the label is the positive class, in place of the model's own rule.
    pub threshold: Option<f64>,
    /// How often an interval, or a set of classes, should hold the truth.
    pub interval: Option<f64>,
    /// The quantiles wanted, from 0 to 1.
    pub quantiles: Vec<f64>,
    /// For survival, the times at which the chance of lasting is wanted.
    pub times: Vec<f64>,
}

/// A model with a question that it can answer.
#[derive(Clone, Debug)]
pub struct Predictor<'a> {
    /// The model.
    pub model: &'a Model,
    /// With two classes, the one that counts as the event.
    pub positive: Option<usize>,
    /// The probability from which the label is the positive class, if one was asked for.
    pub threshold: Option<f64>,
    /// The rule for intervals.
    pub interval: Option<Interval>,
    /// The quantiles wanted.
    pub quantiles: Vec<f64>,
    /// The times wanted.
    pub times: Vec<f64>,
}

/// A model's answers for some rows.
#[derive(Clone, Debug, PartialEq)]
pub struct Answers {
    /// Each row's number, the index of its label, or its risk.
    pub points: Vec<f64>,
    /// Each row's probabilities, calibrated if the model is; or its number and the trees' spread.
    pub predictions: Predictions,
    /// Each row's quantiles, row after row.
    pub quantiles: Vec<f64>,
}

impl Answers {
    /// Those for one of several targets.
    pub fn of_target(&self, target: &TargetColumn) -> Self {
        let predictions = self.predictions.of_target(target.channels);
        Self { points: predictions.points(), predictions, quantiles: Vec::new() }
    }
}

impl Model {
    /// Checks that the model can give what is asked.
    pub fn predictor(&self, ask: &Ask) -> Result<Predictor<'_>, Error> {
        let asked = Decision { positive: ask.positive.clone(), threshold: ask.threshold, cost: None };
        let positive = asked.class(self.schema())?.or(self.header.positive_class());
        asked.check(self.schema().task())?;
        self.forest.output.allows([(Setting::Quantiles, !ask.quantiles.is_empty())])?;
        self.schema().task().allows([(Setting::Times, !ask.times.is_empty(), Task::Survival)])?;
        let is_time = |time: &f64| (0.0..f64::INFINITY).contains(time);
        Setting::Times
            .require(ask.times.iter().all(is_time), "must be 0 or more, in the target's units, such as 365,730")?;
        let is_share = |share: &f64| (0.0..=1.0).contains(share);
        Setting::Quantiles.require(ask.quantiles.iter().all(is_share), "must be from 0 to 1, such as 0.05,0.5,0.95")?;
        self.schema().task().allows([(Setting::Quantiles, !ask.quantiles.is_empty(), Task::Regression)])?;
        if !ask.quantiles.is_empty() && self.quantiles.is_none() {
            return Err(Error::Needs(Setting::Quantiles, Setting::QuantileForest));
        }
        let interval = ask.interval.map(|level| self.interval(level)).transpose()?;
        let Ask { threshold, quantiles, times, .. } = ask.clone();
        Ok(Predictor { model: self, positive, threshold, interval, quantiles, times })
    }

    /// Plain answers for every row.
    ///
    /// # Panics
    /// If `features` were not read with this model's schema.
    pub fn predict(&self, features: &Features) -> Answers {
        self.plain_predictor().predict(features, 0..features.rows())
    }

    /// The predictor that asks for nothing more.
    pub fn plain_predictor(&self) -> Predictor<'_> {
        let positive = self.header.positive_class();
        Predictor { model: self, positive, threshold: None, interval: None, quantiles: Vec::new(), times: Vec::new() }
    }

    fn interval(&self, level: f64) -> Result<Interval, Error> {
        self.schema().task().has_target("an interval")?;
        self.forest.output.allows([(Setting::Interval, true)])?;
        let conformal = self.header.oob.as_ref().and_then(|oob| oob.conformal.as_ref());
        let conformal = conformal.ok_or(Error::NeedsOob(Setting::Interval))?;
        let rule = format!("must be above 0 and at most {}, such as 0.9", Conformal::HIGHEST_LEVEL);
        conformal.at(level).filter(|_| level > 0.0).ok_or(Error::Invalid(Setting::Interval, rule))
    }
}

impl Predictor<'_> {
    /// A note, if a time is wanted that lies past the last event in training.
    pub fn beyond_follow_up(&self) -> Option<String> {
        let last = self.model.schema().time_grid()?.times.last()?;
        self.times.iter().any(|time| time > last).then(|| {
            format!("Training saw no event after {last}, so the chance of lasting any longer is given as it was then.")
        })
    }

    /// Answers for the given rows.
    pub fn predict<'a>(&self, features: impl Into<Inputs<'a>>, rows: Range<usize>) -> Answers {
        let (features, forest) = (features.into(), &self.model.forest);
        let mut predictions = forest.predict_rows(features, rows.clone(), forest.combine);
        let points = self.model.header.settle(&mut predictions, self.positive.zip(self.threshold));
        let kept = self.model.quantiles.as_ref().filter(|_| !self.quantiles.is_empty());
        let quantiles =
            kept.map_or_else(Vec::new, |kept| kept.predict(forest.first_stage(), features, rows, &self.quantiles));
        Answers { points, predictions, quantiles }
    }
}

impl Header {
    /// For two balanced classes, the probability of `class` at which the vote is even, if the vote gives the label.
    pub fn balanced_threshold(&self, class: usize) -> Option<f64> {
        let votes = self.recipe.settings.balance && self.positive_class().is_some() && self.threshold().is_none();
        let calibration = self.link.calibration.as_ref().filter(|_| votes)?;
        let mut even = [0.5; 2];
        calibration.apply(&mut even);
        Some(even[class])
    }

    /// Takes the sum of the trees through the link, and returns each row's number or label. A `threshold` for a
    /// class overrides the model's own.
    pub(crate) fn settle(&self, predictions: &mut Predictions, threshold: Option<(usize, f64)>) -> Vec<f64> {
        let balanced_vote = self.recipe.settings.balance.then(|| predictions.points());
        if !self.link.is_identity() {
            let rows = predictions.values.par_chunks_mut(predictions.output.width());
            rows.with_min_len(256).for_each(|row| self.link.apply(row));
        }
        if self.link.log_target {
            // A small step in log(1 + y) is one of 1 + y times as much in y.
            predictions.spreads.iter_mut().zip(&predictions.values).for_each(|(spread, value)| *spread *= 1.0 + value);
        }
        match threshold.or_else(|| self.threshold()) {
            Some((positive, threshold)) => {
                let label = |row: &[f64]| if row[positive] >= threshold { positive } else { 1 - positive };
                predictions.rows().map(|row| label(row) as f64).collect()
            }
            None => balanced_vote.unwrap_or_else(|| predictions.points()),
        }
    }
}

/// The class that a user means, or the rest of a sentence about the setting that helps to find it.
pub fn find_class(schema: &Schema, name: &str) -> Result<usize, String> {
    schema.find_class(name).ok_or_else(|| {
        let classes = schema.classes().unwrap_or_default().iter().map(String::as_str);
        let hint = match did_you_mean(name, classes.clone()) {
            Some(class) => format!("did you mean {}?", quoted(class)),
            None => format!("the classes are {}", listed(classes.map(quoted))),
        };
        format!("names {}, which is not a class of {}; {hint}", quoted(name), quoted(schema.target_name()))
    })
}
