//! Where a model of two classes draws the line between them.

use serde::{Deserialize, Serialize};

use super::{Header, find_class};
use crate::dataset::{Dataset, Schema, Task};
use crate::train::{Error, Setting};

/// The rule for the label. Without a threshold or a cost it is the most probable class.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Decision {
    /// The class that counts as the event. A trained model with a threshold or a cost always names it.
    pub positive: Option<String>,
    /// The probability from which the label is the positive class.
    pub threshold: Option<f64>,
    /// What a miss costs, in false alarms. It needs calibrated probabilities.
    pub cost: Option<f64>,
}

impl Decision {
    /// The threshold, given or implied. Flagging a row risks 1 − p and passing it p · cost, so they meet at 1 / (1 + cost).
    pub fn threshold(&self) -> Option<f64> {
        self.threshold.or(self.cost.map(|cost| 1.0 / (1.0 + cost)))
    }

    /// The checks that need no table.
    pub fn check(&self, task: Task) -> Result<(), Error> {
        task.allows(self.setting().map(|setting| (setting, true, Task::Classification)))?;
        if self.cost.is_some() && self.threshold.is_some() {
            return Err(Error::Conflict(Setting::Cost, "sets the threshold", Setting::Threshold));
        }
        let is_probability = self.threshold.is_none_or(|threshold| (0.0..=1.0).contains(&threshold));
        Setting::Threshold.require(is_probability, "must be a probability from 0 to 1")?;
        let is_cost = self.cost.is_none_or(|cost| cost > 0.0 && cost.is_finite());
        Setting::Cost.require(is_cost, "must be above 0: how many false alarms are as bad as one miss")
    }

    /// The class that it names, if it fits a model with this schema.
    pub fn class(&self, schema: &Schema) -> Result<Option<usize>, Error> {
        let Some(setting) = self.setting() else { return Ok(None) };
        schema.output().allows([(setting, true)])?;
        let classes = schema.classes().unwrap_or_default();
        if classes.len() != 2 {
            let has =
                if classes.is_empty() { "predicts a number".to_owned() } else { format!("has {}", classes.len()) };
            return Err(Error::Invalid(setting, format!("is for two classes, but this model {has}")));
        }
        let find =
            |name: &String| classes.iter().position(|class| class == name).map_or_else(|| find_class(schema, name), Ok);
        self.positive.as_ref().map(find).transpose().map_err(|problem| Error::Invalid(Setting::Positive, problem))
    }

    /// The same with its class spelled out, so that other rows or a merge cannot turn it round. It
    /// `is_needed` even without a rule if another setting speaks of the positive class.
    pub fn settled(&self, schema: &Schema, dataset: &Dataset, is_needed: bool) -> Result<Self, Error> {
        let rarer = || (is_needed || self.setting().is_some()).then(|| dataset.target.rarer_of_two());
        let class = self.class(schema)?.or_else(rarer);
        Ok(Self { positive: class.zip(schema.classes()).map(|(class, all)| all[class].clone()), ..self.clone() })
    }

    /// The setting to blame if it does not fit; `None` if nothing is set.
    fn setting(&self) -> Option<Setting> {
        let given = [
            self.cost.map(|_| Setting::Cost),
            self.positive.as_ref().map(|_| Setting::Positive),
            self.threshold.map(|_| Setting::Threshold),
        ];
        given.into_iter().flatten().next()
    }
}

impl Header {
    /// Of two classes, the one that counts as the event: as training was told, or else the rarer.
    pub fn positive_class(&self) -> Option<usize> {
        let [first, second] = self.training.class_rows[..] else { return None };
        Some(self.recipe.decision.class(&self.schema).ok().flatten().unwrap_or(usize::from(second <= first)))
    }

    /// The positive class and the probability from which it is the label, if the model stores one.
    pub fn threshold(&self) -> Option<(usize, f64)> {
        self.recipe.decision.threshold().and_then(|threshold| Some((self.positive_class()?, threshold)))
    }
}
