//! The library's errors in Python's words: with the names of the estimators' parameters.

use crate::model::MergeError;
use crate::train::{Error, Setting};

/// The message for one link in a chain of errors, if it is about settings.
pub fn message(cause: &(dyn std::error::Error + 'static)) -> Option<String> {
    let name = |setting: Setting| parameter(&setting.name()).to_owned();
    match (cause.downcast_ref(), cause.downcast_ref()) {
        (Some(error @ Error::NeedsOob(_)), _) => Some(error.describe(name) + "; fit with oob_score=True"),
        (Some(error), _) | (_, Some(MergeError::Table(error))) => Some(error.describe(name)),
        (_, Some(MergeError::Pooled)) => Some(format!("{cause}; set oob_score=False")),
        _ => None,
    }
}

/// What the estimators call a setting.
pub fn parameter(setting: &str) -> &str {
    match setting {
        "trees" => "n_estimators",
        "min_split" => "min_samples_split",
        "min_leaf" => "min_samples_leaf",
        "min_leaf_weight" => "min_weight_fraction_leaf",
        "max_leaves" => "max_leaf_nodes",
        "min_gain" => "min_impurity_decrease",
        "sample_fraction" => "max_samples, as a share of the rows,",
        "no_sampling" => "bootstrap=False",
        "increasing" | "decreasing" => "monotonic_cst",
        "tree_rows" => "max_samples",
        "tree_features" => "max_features",
        "seed" => "random_state",
        "interval" => "an interval's level",
        same => same,
    }
}
