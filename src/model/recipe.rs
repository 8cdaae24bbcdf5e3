//! How a model is made from a table: the forest's settings, and the steps before and after growing it.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::class_weights::{ClassWeights, weights_by_class};
use super::{Decision, Monotone};
use crate::cautions::Repeats;
use crate::dataset::{Dataset, Loaded, Output, Schema, Task};
use crate::forest::Combine;
use crate::steps::{Kind, Steps};
use crate::train::{Criterion, Error, MOST_THINNING, Sampling, Setting, Settings, balancing_weights, folds};
use crate::uncertainty::Link;

/// Everything that decides which model a table gives.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recipe {
    /// How the trees are grown.
    #[serde(flatten)]
    pub settings: Settings,
    /// Whether to grow until more trees would not help. A trained model's `settings.trees` is the count reached.
    pub auto_trees: bool,
    /// What each class's rows weigh, on top of their own weights.
    pub class_weights: Option<ClassWeights>,
    /// The share of the rows to set aside and score.
    pub holdout: Option<f64>,
    /// Whether to make OOB predictions.
    pub oob: bool,
    /// Whether to calibrate probabilities on the OOB predictions. Balanced bags always are.
    pub calibrate: bool,
    /// Whether to keep the training targets, for quantiles.
    pub quantile_forest: bool,
    /// Whether to learn log(1 + target).
    pub log_target: bool,
    /// The steps that the forest may take where its OOB rows favour them.
    pub steps: Steps,
    /// The kinds of forest to mix; if there are none, `settings` give the only one.
    pub mix: Vec<Kind>,
    /// The rule for the label.
    #[serde(flatten)]
    pub decision: Decision,
    /// The columns whose effects go one way. They decide `settings.monotone`.
    #[serde(flatten)]
    pub effects: Monotone,
    /// Whether to keep copies of rows and repeated subjects together, where they would flatter the scores.
    pub group: bool,
}

/// A table divided as a recipe says.
#[derive(Clone, Debug)]
pub struct Parts {
    /// The rows to grow trees on, with class weights applied.
    pub training: Dataset,
    /// Their weights without the class weights, by which they count in scores.
    pub own_weights: Option<Vec<f64>>,
    /// The weight of each class; empty without class weights.
    pub class_weights: Vec<f64>,
    /// Which of the table's rows those are.
    pub training_rows: Vec<u32>,
    /// The rows set aside.
    pub holdout: Option<Dataset>,
    /// The table's copies and subjects.
    pub repeats: Repeats,
}

impl Recipe {
    /// Grows a forest with `settings`, scores it on OOB, and does nothing else.
    pub fn new(settings: Settings) -> Self {
        Self {
            settings,
            auto_trees: false,
            class_weights: None,
            holdout: None,
            oob: true,
            calibrate: false,
            quantile_forest: false,
            log_target: false,
            steps: Steps::default(),
            mix: Vec::new(),
            decision: Decision::default(),
            effects: Monotone::default(),
            group: false,
        }
    }

    /// The link that the recipe fixes in advance.
    pub fn link(&self) -> Link {
        Link { log_target: self.log_target, isolation: self.settings.tree_rows.is_some(), ..Link::default() }
    }

    /// `dataset` as the trees learn it.
    pub fn learned<'a>(&self, dataset: &'a Dataset) -> Cow<'a, Dataset> {
        match self.link().learned(&dataset.target) {
            Cow::Owned(target) => Cow::Owned(Dataset { target, ..dataset.clone() }),
            Cow::Borrowed(_) => Cow::Borrowed(dataset),
        }
    }

    /// Whether there will be OOB predictions to make.
    pub fn has_oob(&self) -> bool {
        self.oob && self.settings.sampling != Sampling::None && self.settings.tree_rows.is_none()
    }

    /// Checks that the steps make sense together, and for a table with this schema.
    pub fn check(&self, schema: &Schema) -> Result<(), Error> {
        let (task, features) = (schema.task(), schema.feature_columns().len());
        if task == Task::Anomaly {
            self.check_for_anomalies()?;
        }
        self.check_output(schema.output())?;
        self.settings.check(task, features)?;
        self.decision.check(task)?;
        let is_share = self.holdout.is_none_or(|share| share > 0.0 && share < 1.0);
        Setting::Holdout.require(is_share, "must be a share between 0 and 1, such as 0.2")?;
        task.allows([
            (Setting::Calibrate, self.calibrate, Task::Classification),
            (Setting::ClassWeight, self.class_weights.is_some(), Task::Classification),
            (Setting::LogTarget, self.log_target, Task::Regression),
            (Setting::QuantileForest, self.quantile_forest, Task::Regression),
        ])?;
        let needs_oob = [
            (Setting::Cost, self.decision.cost.is_some()),
            (Setting::Calibrate, self.calibrate),
            (Setting::Balance, self.settings.balance),
            (Setting::AutoTrees, self.auto_trees),
            (Setting::Mix, !self.mix.is_empty()),
        ];
        if let Some((setting, _)) = needs_oob.into_iter().find(|&(_, used)| used && !self.has_oob()) {
            let other = if self.oob { Setting::NoSampling } else { Setting::NoOob };
            return Err(Error::Conflict(setting, "works from out-of-bag predictions", other));
        }
        self.mix.iter().try_for_each(|kind| kind.applied_to(&self.settings).check(task, features))?;
        if !self.mix.is_empty() {
            let clashes = [
                (Setting::AutoTrees, self.auto_trees),
                (Setting::HardVote, self.settings.combine == Combine::Majority),
                (Setting::Median, self.settings.combine == Combine::Median),
            ];
            if let Some((other, _)) = clashes.into_iter().find(|&(_, used)| used) {
                return Err(Error::Conflict(Setting::Mix, "shares out the trees and averages them", other));
            }
            Setting::Trees.require(self.settings.trees >= 2 * self.mix.len(), "must be at least 2 for each kind")?;
        }
        if let Some(setting) = self.effects.setting().filter(|_| self.quantile_forest) {
            return Err(Error::Conflict(setting, "cannot keep quantiles in order", Setting::QuantileForest));
        }
        if self.settings.balance && self.class_weights.is_some() {
            return Err(Error::Conflict(Setting::Balance, "already makes up for the rare class", Setting::ClassWeight));
        }
        Ok(())
    }

    /// Refuses what serves only a single number or class.
    fn check_output(&self, output: Output) -> Result<(), Error> {
        let (settings, is_survival) = (&self.settings, output.task() == Task::Survival);
        let has_squares = matches!(settings.criterion, Criterion::Gini | Criterion::Mse | Criterion::FriedmanMse);
        let rule = format!("{} is for a single number or class", settings.criterion);
        Setting::Criterion.require(has_squares || output.is_single(), &rule)?;
        output.allows([
            (Setting::HardVote, settings.combine == Combine::Majority),
            (Setting::Median, settings.combine == Combine::Median),
            (Setting::Balance, settings.balance),
            (
                Setting::ClassWeight,
                self.class_weights.is_some() || !settings.thinning.is_empty() || settings.balance_weights,
            ),
            (Setting::Cost, self.decision.cost.is_some()),
            (Setting::Threshold, self.decision.threshold.is_some()),
            (Setting::Positive, self.decision.positive.is_some()),
            (Setting::Increasing, !self.effects.increasing.is_empty() || !settings.monotone.is_empty()),
            (Setting::Decreasing, !self.effects.decreasing.is_empty()),
            (Setting::Calibrate, self.calibrate),
            (Setting::LogTarget, self.log_target),
            (Setting::Increasing, !self.effects.increasing.is_empty()),
            (Setting::Decreasing, !self.effects.decreasing.is_empty()),
            (Setting::QuantileForest, self.quantile_forest),
            (Setting::AutoTrees, self.auto_trees && is_survival),
            (Setting::Mix, !self.mix.is_empty() && is_survival),
            (Setting::CcpAlpha, settings.ccp_alpha > 0.0 && is_survival),
        ])
    }

    /// Checks the recipe, divides the table, and settles what follows from the rows that are left.
    pub fn prepare(&self, data: &Loaded) -> Result<(Self, Parts), Error> {
        self.check(&data.schema)?;
        // Balanced bags draw single rows.
        let may_group = self.group && !self.settings.balance;
        let repeats = if may_group || self.has_oob() { Repeats::find(data, may_group) } else { Repeats::default() };
        let (mut recipe, parts) = (self.clone(), self.divide(data, repeats)?);
        let is_named = self.effects.setting().is_some() && data.schema.classes().is_some_and(|all| all.len() == 2);
        recipe.decision = self.decision.settled(&data.schema, &data.dataset, is_named)?;
        let first_is_positive = recipe.decision.class(&data.schema)? == Some(0);
        (recipe.effects, recipe.settings.monotone) = self.effects.settled(&data.schema, first_is_positive)?;
        let [least, _] = parts.training.target.range();
        if self.log_target && least <= -1.0 {
            return Err(Error::Unmet(Setting::LogTarget, format!("needs a target above -1, but it holds {least}")));
        }
        recipe.steps =
            if self.has_oob() { self.steps.fit_for(&self.settings, &parts.training) } else { Steps::default() };
        recipe.settings.balance_weights = self.class_weights == Some(ClassWeights::BalancedSubsample);
        let keeps_bags = self.settings.sampling == Sampling::None || recipe.settings.balance_weights;
        recipe.settings.thinning = if keeps_bags { Vec::new() } else { parts.thinning() };
        Ok((recipe, parts))
    }

    /// Groups the repeats, drops classes of weight zero, sets the holdout aside, and applies the class weights.
    pub fn divide(&self, data: &Loaded, repeats: Repeats) -> Result<Parts, Error> {
        let (dataset, schema) = (&repeats.grouped(data), &data.schema);
        let named = match &self.class_weights {
            Some(ClassWeights::Named(named)) => Some(weights_by_class(named, schema)?),
            _ => None,
        };
        let mut rows: Vec<u32> = (0..dataset.rows() as u32).collect();
        if let Some(weights) = &named {
            rows.retain(|&row| weights[dataset.target.values[row as usize] as usize] > 0.0);
        }
        let subset = |rows: &[u32]| if rows.len() == dataset.rows() { dataset.clone() } else { dataset.take(rows) };

        let mut holdout = None;
        if let Some(share) = self.holdout {
            let mut parts = folds::deal(&subset(&rows), &[1.0 - share, share], self.settings.seed).into_iter();
            let aside: Vec<u32>;
            (rows, aside) = rows.iter().partition(|_| parts.next() == Some(0));
            if rows.is_empty() || aside.is_empty() {
                let units = if dataset.groups.is_some() { "groups" } else { "rows" };
                return Err(Error::Unmet(
                    Setting::Holdout,
                    format!("finds too few {units} to set {share} of them aside"),
                ));
            }
            holdout = Some(dataset.take(&aside));
        }

        let mut training = subset(&rows);
        if named.is_some() && training.target.values.windows(2).all(|pair| pair[0] == pair[1]) {
            return Err(Error::Invalid(
                Setting::ClassWeight,
                "leaves fewer than two classes with any weight".to_owned(),
            ));
        }
        let balanced = matches!(self.class_weights, Some(ClassWeights::Balanced | ClassWeights::BalancedSubsample))
            .then(|| balancing_weights(&training, |_| 1));
        let (own_weights, class_weights) = (training.weights.clone(), named.or(balanced).unwrap_or_default());
        if !class_weights.is_empty() {
            let weights = training.weights.get_or_insert_with(|| vec![1.0; rows.len()]);
            weights
                .iter_mut()
                .zip(&training.target.values)
                .for_each(|(weight, &class)| *weight *= class_weights[class as usize]);
        }
        Ok(Parts { training, own_weights, class_weights, training_rows: rows, holdout, repeats })
    }
}

impl Parts {
    /// Weights alone hardly move a full tree, whose leaves are pure. A draw in proportion to class weight would, but
    /// would leave a rare class no OOB rows. So classes below the mean weight are thinned instead, by the square of
    /// their shortfall, which makes up for not drawing the others more often.
    fn thinning(&self) -> Vec<u16> {
        let of_row = self.training.target.values.iter().map(|&class| self.class_weights.get(class as usize));
        let usual = crate::metrics::mean(of_row.flatten().copied());
        let one_in = |weight: &f64| ((usual / weight * (usual / weight)).round() as u16).clamp(1, MOST_THINNING);
        Some(Vec::from_iter(self.class_weights.iter().map(one_in)))
            .filter(|all| all.iter().any(|&n| n > 1))
            .unwrap_or_default()
    }
}
