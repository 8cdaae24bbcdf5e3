//! What to learn, and how.

use crate::dataset::{Roles, Task};
use crate::forest::Combine;
use crate::model::{ClassWeights, Overrides, Trees};
use crate::train::{Criterion, FeatureCount, Sampling, Splitter};

/// The target, and whatever should differ from the defaults of `rf train`. docs/training.md describes each setting.
#[derive(Clone, Debug)]
#[must_use]
pub struct Options {
    pub(super) roles: Roles,
    pub(super) overrides: Overrides,
}

/// A method for each setting, which stores its argument as shown.
macro_rules! setters {
    ($($(#[$doc:meta])* $name:ident($($value:ident: $kind:ty)?) => $($field:ident).+ = $stored:expr;)*) => {$(
        $(#[$doc])*
        pub fn $name(mut self, $($value: $kind)?) -> Self {
            self.$($field).+ = $stored;
            self
        }
    )*};
}

impl Options {
    /// The defaults, to predict the column of this name.
    pub fn new(target: &str) -> Self {
        Self::several(&[target])
    }

    /// The defaults, to predict all these columns with one forest.
    pub fn several(targets: &[&str]) -> Self {
        Self { roles: Roles { targets: owned(targets), ..Roles::default() }, overrides: Overrides::default() }
    }

    /// The defaults of an isolation forest, which has no target. Its answer is a score from 0 to 1 of how strange a row is.
    pub fn anomalies() -> Self {
        Self::several(&[]).task(Task::Anomaly)
    }

    setters! {
        /// Whether the target is classes or a number, if its values are not to settle that.
        task(task: Task) => roles.task = Some(task);
        /// For survival, the column that is 1, true or yes where the target's time ended in the event.
        event(column: &str) => roles.event = Some(column.to_owned());
        /// Columns to leave out.
        ignore(columns: &[&str]) => roles.ignore = owned(columns);
        /// Columns whose numbers are levels.
        categorical(columns: &[&str]) => roles.categorical = owned(columns);
        /// Columns of free text, whose words are used.
        text(columns: &[&str]) => roles.text = owned(columns);
        /// The column that says how much each row counts.
        weight(column: &str) => roles.weight = Some(column.to_owned());
        /// The column whose rows stay together in bags and folds.
        group(column: &str) => roles.group = Some(column.to_owned());
        /// Does not keep copies of rows or repeated subjects together.
        no_group() => overrides.no_group = true;
        /// The column of numbers or dates by which tuning and cross-validation go forward in time.
        order(column: &str) => roles.order = Some(column.to_owned());
        /// How many trees in all.
        trees(trees: usize) => overrides.trees = Some(Trees::Count(trees));
        /// As many trees as help.
        auto_trees() => overrides.trees = Some(Trees::Auto);
        /// Breiman's forest: no larger leaves, no second stage, no calibration.
        plain() => overrides.plain = true;
        /// Learns log(1 + target), and answers in the target's units.
        log_target() => overrides.log_target = true;
        /// Columns with which the number, or the positive class's probability, never falls.
        increasing(columns: &[&str]) => overrides.effects.increasing = owned(columns);
        /// Columns with which it never rises.
        decreasing(columns: &[&str]) => overrides.effects.decreasing = owned(columns);
        /// How many features a split tries.
        max_features(count: FeatureCount) => overrides.max_features = Some(count);
        /// How many features one tree may use.
        tree_features(count: FeatureCount) => overrides.tree_features = Some(count);
        /// For anomalies, how many rows one tree draws.
        tree_rows(rows: usize) => overrides.tree_rows = Some(rows);
        /// What a split should improve.
        criterion(criterion: Criterion) => overrides.criterion = Some(criterion);
        /// Which thresholds are tried.
        splitter(splitter: Splitter) => overrides.splitter = Some(splitter);
        /// The fewest distinct rows in a node that is split.
        min_split(rows: usize) => overrides.min_split = Some(rows);
        /// The fewest distinct rows in a leaf.
        min_leaf(rows: usize) => overrides.min_leaf = Some(rows);
        /// The least share of a tree's weight in a leaf.
        min_leaf_weight(share: f64) => overrides.min_leaf_weight = Some(share);
        /// The most splits between the root and a leaf.
        max_depth(depth: usize) => overrides.max_depth = Some(depth);
        /// The most leaves in a tree.
        max_leaves(leaves: usize) => overrides.max_leaves = Some(leaves);
        /// The least that a split must lower the tree's mean impurity.
        min_gain(gain: f64) => overrides.min_gain = Some(gain);
        /// Prunes each tree to the branches that lower its mean impurity by this much for each leaf that they add.
        ccp_alpha(cost: f64) => overrides.ccp_alpha = Some(cost);
        /// How each tree's rows are drawn.
        sampling(sampling: Sampling) => overrides.sampling = Some(sampling);
        /// The size of that draw, as a share of the rows.
        sample_fraction(share: f64) => overrides.sample_fraction = Some(share);
        /// How the trees' answers become one.
        combine(combine: Combine) => overrides.combine = combine;
        /// Gives each tree as many rows of every class as the rarest has.
        balance() => overrides.balance = true;
        /// What each class's rows weigh.
        class_weights(weights: ClassWeights) => overrides.class_weights = Some(weights);
        /// Calibrates the probabilities of a plain forest too.
        calibrate() => overrides.calibrate = true;
        /// Of two classes, the one that counts as the event, in place of the rarer.
        positive(class: &str) => overrides.decision.positive = Some(class.to_owned());
        /// The probability from which the label is the positive class.
        threshold(probability: f64) => overrides.decision.threshold = Some(probability);
        /// What a miss costs, in false alarms. It calibrates the probabilities and sets the threshold.
        cost(false_alarms: f64) => overrides.decision.cost = Some(false_alarms);
        /// Sets this share of the rows aside, to be scored.
        holdout(share: f64) => overrides.holdout = Some(share);
        /// Skips the out-of-bag predictions, which makes the forest plain.
        no_oob() => overrides.no_oob = true;
        /// Keeps the training targets, for quantiles.
        quantile_forest() => overrides.quantile_forest = true;
        /// The source of all randomness.
        seed(seed: u64) => overrides.seed = seed;
    }
}

fn owned(names: &[&str]) -> Vec<String> {
    names.iter().map(|&name| name.to_owned()).collect()
}
