//! What a user asked for, which is all that a front end has to collect. The rest of a recipe follows from the table.

use super::{ClassWeights, Decision, Monotone, Recipe};
use crate::dataset::Task;
use crate::forest::Combine;
use crate::steps::{Kind, Steps};
use crate::train::{Criterion, FeatureCount, Sampling, Settings, Splitter};

/// How many trees to grow.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Trees {
    /// Until more would not help.
    Auto,
    /// So many.
    Count(usize),
}

/// The settings that differ from their defaults. Each is described in [`Settings`] or [`Recipe`].
#[derive(Clone, Debug, Default)]
#[allow(missing_docs)]
pub struct Overrides {
    pub trees: Option<Trees>,
    pub max_features: Option<FeatureCount>,
    pub tree_features: Option<FeatureCount>,
    pub tree_rows: Option<usize>,
    pub criterion: Option<Criterion>,
    pub splitter: Option<Splitter>,
    pub min_split: Option<usize>,
    pub min_leaf: Option<usize>,
    pub min_leaf_weight: Option<f64>,
    pub max_depth: Option<usize>,
    pub max_leaves: Option<usize>,
    pub min_gain: Option<f64>,
    pub ccp_alpha: Option<f64>,
    pub sampling: Option<Sampling>,
    pub sample_fraction: Option<f64>,
    pub balance: bool,
    pub combine: Combine,
    pub seed: u64,
    pub class_weights: Option<ClassWeights>,
    pub holdout: Option<f64>,
    pub no_oob: bool,
    pub no_group: bool,
    pub calibrate: bool,
    pub quantile_forest: bool,
    pub log_target: bool,
    /// Whether to take none of the [`Steps`].
    pub plain: bool,
    pub mix: Vec<Kind>,
    pub decision: Decision,
    pub effects: Monotone,
}

impl Overrides {
    /// The task that these settings imply, if any.
    pub fn task(&self) -> Option<Task> {
        self.criterion.map(Criterion::task).or(self.log_target.then_some(Task::Regression))
    }

    /// The recipe for a table of this task and size.
    pub fn recipe(&self, task: Task, rows: usize) -> Recipe {
        let default = Settings::new(task, rows);
        // Without a target no row can be judged out of bag.
        let has_target = task != Task::Anomaly;
        let no_oob = self.no_oob || !has_target;
        let sampling = self.sampling.unwrap_or(default.sampling);
        let settings = Settings {
            trees: if let Some(Trees::Count(trees)) = self.trees { trees } else { default.trees },
            max_features: self.max_features.unwrap_or(default.max_features),
            tree_features: self.tree_features.unwrap_or(default.tree_features),
            tree_rows: self.tree_rows.or(default.tree_rows),
            criterion: self.criterion.unwrap_or(default.criterion),
            splitter: self.splitter.unwrap_or(default.splitter),
            min_split: self.min_split.unwrap_or(default.min_split),
            min_leaf: self.min_leaf.unwrap_or(default.min_leaf),
            min_leaf_weight: self.min_leaf_weight.unwrap_or(default.min_leaf_weight),
            max_depth: self.max_depth,
            max_leaves: self.max_leaves,
            min_gain: self.min_gain.unwrap_or(default.min_gain),
            ccp_alpha: self.ccp_alpha.unwrap_or(default.ccp_alpha),
            sampling,
            sample_fraction: self.sample_fraction.unwrap_or(if has_target { sampling.default_fraction() } else { 1.0 }),
            balance: self.balance,
            combine: self.combine,
            seed: self.seed,
            ..default
        };
        // A limit on leaves fixes their size, even one that restates the default.
        let limits_leaves = self.min_split.or(self.min_leaf).or(self.max_depth).or(self.max_leaves).is_some()
            || self.min_leaf_weight.or(self.min_gain).or(self.ccp_alpha).is_some();
        Recipe {
            settings,
            auto_trees: self.trees == Some(Trees::Auto),
            class_weights: self.class_weights.clone(),
            holdout: self.holdout,
            oob: !no_oob,
            calibrate: self.calibrate || self.decision.cost.is_some(),
            quantile_forest: self.quantile_forest,
            log_target: self.log_target,
            steps: if self.plain || no_oob {
                Steps::default()
            } else {
                Steps { leaf_size: !limits_leaves, ..Steps::ALL }
            },
            mix: self.mix.clone(),
            decision: self.decision.clone(),
            effects: self.effects.clone(),
            group: !(self.no_group || no_oob),
        }
    }
}
