//! A model as one that predicts a single number or class. SHAP values, effects, pictures of trees and ONNX are of that.

use std::borrow::Cow;

use super::{Header, Model, OobSummary, Training};
use crate::cautions::Checks;
use crate::dataset::{Schema, TargetColumn, TargetKind};
use crate::forest::Forest;
use crate::metrics::Scores;
use crate::table::{Lookup, quoted, quoted_list};
use crate::train::{Error, Setting};
use crate::uncertainty::Link;

impl Model {
    /// The model itself if it has a single target; for survival, that of the risk; and of several targets the one that
    /// is named, or else the first.
    pub fn single(&self, target: Option<&str>) -> Result<Cow<'_, Self>, Error> {
        let index = self.find_target(target)?;
        Ok(match self.schema().target_kind() {
            TargetKind::Single | TargetKind::Absent => Cow::Borrowed(self),
            TargetKind::Survival { .. } => {
                Cow::Owned(self.with(self.schema().predicting_only("risk", None, None), self.forest.of_risk()))
            }
            TargetKind::Several(_) => Cow::Owned(self.of_target(index)),
        })
    }

    /// The position of a target among the model's; 0 if none is named.
    pub fn find_target(&self, name: Option<&str>) -> Result<usize, Error> {
        let (Some(name), targets) = (name, self.schema().target_columns()) else { return Ok(0) };
        let unknown = || format!("names {}, but the model predicts {}", quoted(name), quoted_list(&targets));
        Lookup::new(targets.iter().copied()).find(name).ok_or_else(|| Error::Invalid(Setting::Target, unknown()))
    }

    /// The model of one of several targets, with that target's OOB scores.
    pub fn of_target(&self, index: usize) -> Self {
        let TargetColumn { name, classes, positive, unit, channels } = self.schema().several()[index].clone();
        let mut view =
            self.with(self.schema().predicting_only(&name, classes.clone(), unit), self.forest.of_target(channels));
        let header = &mut view.header;
        let calibration =
            self.header.link.by_target.iter().find(|(own, _)| *own == channels).map(|(_, map)| map.clone());
        header.link = Link { range: Some(channels.range), calibration, ..Link::default() };
        header.training.class_rows = vec![0; classes.as_ref().map_or(0, Vec::len)];
        header.recipe.decision.positive = positive.zip(classes).map(|(class, mut all)| all.swap_remove(class));
        if let Some(OobSummary { scores: Scores::Several(all), .. }) = &self.header.oob {
            header.oob = Some(OobSummary { scores: all[index].clone(), convergence: None, conformal: None });
        }
        view
    }

    /// It is not for saving, and does not know its training rows.
    fn with(&self, schema: Schema, forest: Forest) -> Self {
        let Header { recipe, training, steps, profile, .. } = self.header.clone();
        let training = Training { fingerprint: String::new(), shard: None, known: None, ..training };
        let (link, checks) = (Link::default(), Checks::default());
        Self {
            header: Header { schema, recipe, training, oob: None, link, steps, profile, checks },
            forest,
            quantiles: None,
        }
    }
}
