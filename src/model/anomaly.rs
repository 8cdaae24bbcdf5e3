//! What a forest that has no target can be asked for, and the rows that it finds strangest.

use super::{Model, Recipe};
use crate::dataset::Task;
use crate::forest::Combine;
use crate::train::{Error, Sampling, Setting, Settings};

impl Recipe {
    /// Refuses the settings that only a target gives a meaning.
    pub(super) fn check_for_anomalies(&self) -> Result<(), Error> {
        let (own, usual) = (&self.settings, Settings::new(Task::Anomaly, 1));
        let settings = [
            (Setting::AutoTrees, self.auto_trees),
            (Setting::MaxFeatures, own.max_features != usual.max_features),
            (Setting::Splitter, own.splitter != usual.splitter),
            (Setting::MinLeaf, own.min_leaf != usual.min_leaf),
            (Setting::MinLeafWeight, own.min_leaf_weight != usual.min_leaf_weight),
            (Setting::MaxLeaves, own.max_leaves.is_some()),
            (Setting::MinGain, own.min_gain != usual.min_gain),
            (Setting::CcpAlpha, own.ccp_alpha != usual.ccp_alpha),
            (Setting::NoSampling, own.sampling == Sampling::None),
            (Setting::SampleFraction, own.sample_fraction != usual.sample_fraction),
            (Setting::Median, own.combine == Combine::Median),
            (Setting::Holdout, self.holdout.is_some()),
            (Setting::Mix, !self.mix.is_empty()),
            (self.effects.setting().unwrap_or(Setting::Increasing), self.effects.setting().is_some()),
        ];
        settings.into_iter().find(|&(_, used)| used).map_or(Ok(()), |(setting, _)| Err(Error::NotForAnomalies(setting)))
    }
}

impl Model {
    /// Whether it is an isolation forest, whose answer is a score of how strange a row is.
    pub fn finds_anomalies(&self) -> bool {
        self.schema().task() == Task::Anomaly
    }
}

/// The positions of the `count` highest scores, highest first. Equal ones keep their order.
pub fn highest(scores: &[f64], count: usize) -> Vec<u32> {
    let mut rows = Vec::from_iter(0..scores.len() as u32);
    let order = |a: &u32, b: &u32| scores[*b as usize].total_cmp(&scores[*a as usize]).then(a.cmp(b));
    if count < rows.len() {
        rows.select_nth_unstable_by(count, order);
        rows.truncate(count);
    }
    rows.sort_unstable_by(order);
    rows
}
