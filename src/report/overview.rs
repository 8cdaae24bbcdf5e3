//! A model's settings and shape.

use rayon::prelude::*;
use serde::Serialize;

use super::words::{self, count, counted};
use crate::forest::{Combine, Shape, Tree};
use crate::metrics::mean;
use crate::model::{Model, Recipe};
use crate::table::{listed, quoted};
use crate::train::{FeatureCount, Sampling};

/// What a model predicts from what, how it was grown, and how large it came out.
#[derive(Clone, Debug, Serialize)]
pub struct Overview<'a> {
    #[serde(skip)]
    model: &'a Model,
    task: String,
    target: &'a str,
    classes: Option<&'a [String]>,
    features: Vec<&'a str>,
    rows: usize,
    settings: &'a Recipe,
    trees: usize,
    nodes: usize,
    depth: Spread,
    leaves: Spread,
}

/// A count that differs from tree to tree.
#[derive(Clone, Copy, Debug, Serialize)]
struct Spread {
    least: usize,
    mean: f64,
    most: usize,
}

impl<'a> Overview<'a> {
    /// Measures the model's trees.
    pub fn new(model: &'a Model) -> Self {
        let (schema, trees) = (model.schema(), &model.forest.trees);
        Self {
            model,
            task: schema.task().to_string(),
            target: schema.target_name(),
            classes: schema.classes(),
            features: schema.columns().iter().map(|column| column.name.as_str()).collect(),
            rows: model.header.training.rows,
            settings: &model.header.recipe,
            trees: trees.len(),
            nodes: model.forest.node_count(),
            depth: Spread::of(trees, Shape::depth),
            leaves: Spread::of(trees, Shape::leaf_count),
        }
    }

    /// Labels and their texts. A setting that is not in use is not listed.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let (schema, recipe, settings) = (self.model.schema(), self.settings, &self.settings.settings);
        let names = |names: &mut dyn ExactSizeIterator<Item = &str>| {
            format!("{}: {}", count(names.len()), listed(names.map(quoted)))
        };
        let (per_tree, per_split) = settings.feature_counts(schema.feature_columns().len());
        let combine = match settings.combine {
            Combine::Mean => "the mean of the trees",
            Combine::Majority => "the majority of the trees",
            Combine::Median => "the median of the trees",
        };
        let calibrated = if self.model.header.calibration.is_some() { ", calibrated" } else { "" };
        let oob = self.model.plain_predictor().oob_evaluation();
        let facts = [
            ("Task", Some(format!("{} of {}", self.task, quoted(self.target)))),
            ("Classes", self.classes.map(|classes| names(&mut classes.iter().map(String::as_str)))),
            ("Features", Some(names(&mut self.features.iter().copied()))),
            ("Training rows", Some(count(self.rows))),
            ("Holdout", recipe.holdout.map(|share| format!("{} of the table", words::percent(share)))),
            ("Weights", schema.weight_name().map(quoted)),
            ("Class weights", recipe.class_weights.as_ref().map(ToString::to_string)),
            ("Groups", schema.group_name().map(quoted)),
            ("Trees", Some(format!("{}, with {}", count(self.trees), counted(self.nodes, "node")))),
            ("Depth", Some(self.depth.to_string())),
            ("Leaves per tree", Some(self.leaves.to_string())),
            ("Sampling", Some(self.sampling())),
            ("Features per tree", (settings.tree_features != FeatureCount::All).then(|| count(per_tree))),
            (
                "Splits",
                Some(format!("{}, {}, among {}", settings.criterion, settings.splitter, counted(per_split, "feature"))),
            ),
            ("Limits", Some(self.limits())),
            ("Answer", Some(format!("{combine}{calibrated}"))),
            ("Quantiles", recipe.quantile_forest.then(|| "the training targets are kept".to_owned())),
            ("Seed", Some(settings.seed.to_string())),
            ("Out of bag", oob.as_ref().map(words::headline).map(|(figure, text)| format!("{figure} {text}"))),
        ];
        facts.into_iter().filter_map(|(label, text)| Some((label, text?))).collect()
    }

    fn sampling(&self) -> String {
        let settings = &self.settings.settings;
        let whole = if settings.balance { "the rarest class's rows, from each class" } else { "the rows" };
        match settings.sampling {
            Sampling::None => "none: every tree has every row".to_owned(),
            sampling => format!("{sampling}, {} of {whole}", words::percent(settings.sample_fraction)),
        }
    }

    fn limits(&self) -> String {
        let settings = &self.settings.settings;
        let limits = [
            Some(format!("{} to split", counted(settings.min_split, "row"))),
            Some(format!("{} in a leaf", count(settings.min_leaf))),
            (settings.min_leaf_weight > 0.0).then(|| format!("weight share {}", settings.min_leaf_weight)),
            settings.max_depth.map(|depth| format!("depth {depth}")),
            settings.max_leaves.map(|leaves| counted(leaves, "leaf")),
            (settings.min_gain > 0.0).then(|| format!("gain {}", settings.min_gain)),
        ];
        limits.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }
}

impl Spread {
    fn of(trees: &[Tree], measure: fn(&Shape) -> usize) -> Self {
        let mut counts: Vec<usize> = trees.par_iter().map(|tree| measure(&tree.shape)).collect();
        counts.sort_unstable();
        Self { least: counts[0], mean: mean(counts.iter().map(|&count| count as f64)), most: counts[counts.len() - 1] }
    }
}

impl std::fmt::Display for Spread {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.least == self.most {
            return f.write_str(&count(self.most));
        }
        write!(f, "{} on average, from {} to {}", count(self.mean.round() as u64), count(self.least), count(self.most))
    }
}
