//! A model's settings and shape.

use rayon::prelude::*;
use serde::Serialize;

use super::words::{self, count, counted};
use crate::forest::{Combine, Shape, Tree};
use crate::metrics::mean;
use crate::model::{Model, Recipe};
use crate::steps::StepsTaken;
use crate::table::{listed, quoted};
use crate::train::{FeatureCount, Sampling};

/// What a model predicts from what, how it was grown, and how large it came out.
#[derive(Clone, Debug, Serialize)]
pub struct Overview<'a> {
    #[serde(skip)]
    model: &'a Model,
    task: String,
    target: &'a str,
    /// The time and the event, or each of several targets.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    target_columns: Vec<&'a str>,
    classes: Option<&'a [String]>,
    features: Vec<&'a str>,
    rows: usize,
    settings: &'a Recipe,
    steps: Option<&'a StepsTaken>,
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
            target_columns: if schema.output().is_single() { Vec::new() } else { schema.target_columns() },
            classes: schema.classes(),
            features: schema.columns().iter().map(|column| column.name.as_str()).collect(),
            rows: model.header.training.rows,
            settings: &model.header.recipe,
            steps: model.header.steps.as_ref(),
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
        let (link, correcting) = (&self.model.header.link, self.trees - self.model.forest.first_stage().len());
        let answer = [
            Some(combine.to_owned()),
            (correcting > 0).then(|| format!("corrected by {} of them", count(correcting))),
            (link.calibration.is_some() || !link.by_target.is_empty()).then(|| "calibrated".to_owned()),
            link.isolation.then(|| "whose leaves hold a path's length x, and the score is 2^−x".to_owned()),
            link.log_target.then(|| "learned as log(1 + target)".to_owned()),
        ];
        let mix = recipe.mix.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
        let oob = self.model.plain_predictor().oob_evaluation();
        let facts = [
            ("Task", Some(words::task(schema))),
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
                Some(match link.isolation {
                    true => "random".to_owned(),
                    false => format!(
                        "{}, {}, among {}",
                        settings.criterion,
                        settings.splitter,
                        counted(per_split, "feature")
                    ),
                }),
            ),
            ("Mix", Some(mix).filter(|mix| !mix.is_empty())),
            ("Limits", Some(self.limits())),
            ("Answer", Some(answer.into_iter().flatten().collect::<Vec<_>>().join(", "))),
            ("Monotone", words::monotone(&self.model.header)),
            ("Threshold", words::threshold(&self.model.header)),
            ("Steps", self.steps.map(describe_steps)),
            ("Quantiles", recipe.quantile_forest.then(|| "the training targets are kept".to_owned())),
            ("Seed", Some(settings.seed.to_string())),
            ("Out of bag", oob.as_ref().map(words::headline).map(|(figure, text)| format!("{figure} {text}"))),
        ];
        facts.into_iter().filter_map(|(label, text)| Some((label, text?))).collect()
    }

    fn sampling(&self) -> String {
        let settings = &self.settings.settings;
        let whole = if settings.balance { "the rarest class's rows, from each class" } else { "the rows" };
        if let Some(rows) = settings.tree_rows {
            return format!("{}, up to {}", settings.sampling, counted(rows, "row"));
        }
        match settings.sampling {
            Sampling::None => "none: every tree has every row".to_owned(),
            sampling => format!("{sampling}, {} of {whole}", words::percent(settings.sample_fraction)),
        }
    }

    fn limits(&self) -> String {
        let settings = &self.settings.settings;
        let limits = [
            Some(format!(
                "{} to split",
                counted(self.steps.and_then(|steps| steps.min_split).unwrap_or(settings.min_split), "row")
            )),
            Some(format!("{} in a leaf", count(settings.min_leaf))),
            (settings.min_leaf_weight > 0.0).then(|| format!("weight share {}", settings.min_leaf_weight)),
            settings.max_depth.map(|depth| format!("depth {depth}")),
            settings.max_leaves.map(|leaves| counted(leaves, "leaf")),
            (settings.min_gain > 0.0).then(|| format!("gain {}", settings.min_gain)),
            (settings.ccp_alpha > 0.0).then(|| format!("pruned at {}", settings.ccp_alpha)),
        ];
        limits.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }
}

/// One line on the steps that a forest took, each with the share of the OOB loss that it saved.
pub fn describe_steps(steps: &StepsTaken) -> String {
    let leaves = steps
        .min_split
        .map(|rows| (format!("larger leaves ({} to split)", counted(rows, "row")), steps.leaf_size_gain));
    let correction = (steps.correcting_trees > 0)
        .then(|| (format!("{} that correct the rest", counted(steps.correcting_trees, "tree")), steps.correction_gain));
    let calibration = steps.calibrated.then(|| ("calibration".to_owned(), steps.calibration_gain));
    let taken = || [leaves.clone(), correction.clone(), calibration.clone()].into_iter().flatten();
    let with_gain =
        |(step, gain): (String, f64)| if gain >= 0.0005 { format!("{step} {}", words::percent(gain)) } else { step };
    match taken().map(|(_, gain)| gain).reduce(f64::max) {
        None => "none would help".to_owned(),
        Some(..0.0005) => format!("{}, with no gain to claim", listed(taken().map(|(step, _)| step))),
        Some(_) => format!("loss cut by {}", listed(taken().map(with_gain))),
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
