//! From the forest's output to what the user asked for: labels, probabilities, intervals and quantiles.

use std::ops::Range;

use rayon::prelude::*;

use super::{Header, Model};
use crate::dataset::{Features, Schema};
use crate::forest::{Inputs, Predictions};
use crate::table::{did_you_mean, listed, quoted};
use crate::uncertainty::{Conformal, Interval};

/// What to predict, beyond the plain answer.
#[derive(Clone, Debug, Default)]
pub struct Ask {
    /// Of two classes, the one that counts as the event. The default is the rarer in training.
    pub positive: Option<String>,
    /// The probability from which the label is the positive class.
    pub threshold: Option<f64>,
    /// How often an interval, or a set of classes, should hold the truth.
    pub interval: Option<f64>,
    /// The quantiles wanted, from 0 to 1.
    pub quantiles: Vec<f64>,
}

/// Why a model cannot give what was asked.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct AskError(String);

/// A model with a question that it can answer.
#[derive(Clone, Debug)]
pub struct Predictor<'a> {
    /// The model.
    pub model: &'a Model,
    /// With two classes, the one that counts as the event.
    pub positive: Option<usize>,
    /// The probability from which the label is the positive class.
    pub threshold: Option<f64>,
    /// The rule for intervals.
    pub interval: Option<Interval>,
    /// The quantiles wanted.
    pub quantiles: Vec<f64>,
}

/// A model's answers for some rows.
#[derive(Clone, Debug, PartialEq)]
pub struct Answers {
    /// Each row's number, or the index of its label.
    pub points: Vec<f64>,
    /// Each row's probabilities, calibrated if the model is; or its number and the trees' spread.
    pub predictions: Predictions,
    /// Each row's quantiles, row after row.
    pub quantiles: Vec<f64>,
}

impl Model {
    /// Checks that the model can give what is asked.
    pub fn predictor(&self, ask: &Ask) -> Result<Predictor<'_>, AskError> {
        let require = |holds: bool, problem: &str| if holds { Ok(()) } else { Err(AskError(problem.to_owned())) };
        let mut positive = self.header.rarer_class();
        if ask.positive.is_some() || ask.threshold.is_some() {
            let has = self.forest.classes.map_or("predicts a number".to_owned(), |classes| format!("has {classes}"));
            require(
                positive.is_some(),
                &format!("--positive and --threshold are for two classes, but this model {has}"),
            )?;
        }
        if let Some(name) = &ask.positive {
            positive =
                Some(find_class(self.schema(), name).map_err(|problem| AskError(format!("--positive: {problem}")))?);
        }
        let is_share = |share: &f64| (0.0..=1.0).contains(share);
        require(ask.threshold.iter().all(is_share), "--threshold must be a probability from 0 to 1")?;
        require(ask.quantiles.iter().all(is_share), "--quantiles must be from 0 to 1, such as 0.05,0.5,0.95")?;
        if !ask.quantiles.is_empty() {
            require(self.forest.classes.is_none(), "--quantiles is for regression; for classes, try --proba")?;
            require(
                self.quantiles.is_some(),
                "--quantiles needs a model trained with --quantile-forest; --interval works without",
            )?;
        }
        let interval = ask.interval.map(|level| self.interval(level)).transpose()?;
        Ok(Predictor { model: self, positive, threshold: ask.threshold, interval, quantiles: ask.quantiles.clone() })
    }

    /// Plain answers for every row.
    ///
    /// # Panics
    /// If `features` were not read with this model's schema.
    pub fn predict(&self, features: &Features) -> Answers {
        let plain = Predictor { model: self, positive: None, threshold: None, interval: None, quantiles: Vec::new() };
        plain.predict(features, 0..features.rows())
    }

    fn interval(&self, level: f64) -> Result<Interval, AskError> {
        let no_oob = "--interval works from out-of-bag errors, and this model has none; train without --no-oob or --sampling none";
        let oob = self.header.oob.as_ref().ok_or_else(|| AskError(no_oob.to_owned()))?;
        let highest = Conformal::HIGHEST_LEVEL;
        let out_of_range = || AskError(format!("--interval must be above 0 and at most {highest}, such as 0.9"));
        oob.conformal.at(level).filter(|_| level > 0.0).ok_or_else(out_of_range)
    }
}

impl Predictor<'_> {
    /// Answers for the given rows.
    pub fn predict<'a>(&self, features: impl Into<Inputs<'a>>, rows: Range<usize>) -> Answers {
        let features = features.into();
        let mut predictions = self.model.forest.predict_rows(features, rows.clone());
        let points = self.model.header.settle(&mut predictions, self.positive.zip(self.threshold));
        let quantile_forest = self.model.quantiles.as_ref().filter(|_| !self.quantiles.is_empty());
        let quantiles = quantile_forest.map_or_else(Vec::new, |forest| forest.predict(features, rows, &self.quantiles));
        Answers { points, predictions, quantiles }
    }
}

impl Header {
    /// Of two classes, the one with fewer training rows; the second, in a tie.
    pub fn rarer_class(&self) -> Option<usize> {
        let [first, second] = self.training.class_rows[..] else { return None };
        Some(usize::from(second <= first))
    }

    /// For two balanced classes, the probability of `class` at which the vote is even.
    pub fn balanced_threshold(&self, class: usize) -> Option<f64> {
        let calibration =
            self.calibration.as_ref().filter(|_| self.recipe.settings.balance && self.rarer_class().is_some())?;
        let mut even = [0.5; 2];
        calibration.apply(&mut even);
        Some(even[class])
    }

    /// Calibrates the forest's output, and returns each row's number or label.
    pub(crate) fn settle(&self, predictions: &mut Predictions, threshold: Option<(usize, f64)>) -> Vec<f64> {
        let balanced_vote = self.recipe.settings.balance.then(|| predictions.points());
        if let Some(calibration) = &self.calibration {
            predictions.values.par_chunks_mut(calibration.offsets.len()).for_each(|row| calibration.apply(row));
        }
        match threshold {
            Some((positive, threshold)) => {
                let label = |row: &[f64]| if row[positive] >= threshold { positive } else { 1 - positive };
                predictions.rows().map(|row| label(row) as f64).collect()
            }
            None => balanced_vote.unwrap_or_else(|| predictions.points()),
        }
    }
}

/// The class that a user means, or a message that helps to find it.
pub fn find_class(schema: &Schema, name: &str) -> Result<usize, String> {
    schema.find_class(name).ok_or_else(|| {
        let classes = schema.classes().unwrap_or_default().iter().map(String::as_str);
        let hint = match did_you_mean(name, classes.clone()) {
            Some(class) => format!("did you mean {}?", quoted(class)),
            None => format!("the classes are {}", listed(classes.map(quoted))),
        };
        format!("{} is not a class of {}; {hint}", quoted(name), quoted(schema.target_name()))
    })
}
