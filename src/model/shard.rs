//! Part of a forest, grown on its own. A tree depends only on its number, so the parts add up to the whole, bit for bit.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::training_set::hash_weighting;
use super::{Header, Model, Parts, Recipe, Run};
use crate::dataset::Loaded;
use crate::steps::Steps;
use crate::train::{Error, MAX_TARGET, Setting, Settings, Watcher, grow_once};
use crate::uncertainty::{OobSums, Quantiles};

/// Which part of how many.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ShardNumber {
    /// From 1.
    pub index: usize,
    /// How many parts the forest has.
    pub count: usize,
}

/// What a shard carries besides its trees, so that merging needs no training file.
#[derive(Clone, Debug, PartialEq)]
pub struct Shard {
    /// Which part this is.
    pub number: ShardNumber,
    /// How many trees all the parts have.
    pub forest_trees: usize,
    /// A hash of the weights and groups of the rows that trees draw from.
    pub(super) weighting: String,
    pub(super) oob: Option<OobTotals>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct OobTotals {
    /// The target's [columns](crate::dataset::Target::columns).
    pub targets: Vec<Vec<f64>>,
    /// The rows' own weights.
    pub weights: Option<Vec<f64>>,
    pub totals: OobSums,
}

impl ShardNumber {
    /// The numbers of this part's trees in a forest of `trees`.
    pub fn trees(self, trees: usize) -> Range<usize> {
        let boundary = |parts: usize| (parts as u64 * trees as u64 / self.count as u64) as usize;
        boundary(self.index - 1)..boundary(self.index)
    }

    fn is_valid(self) -> bool {
        (1..=self.count).contains(&self.index) && self.count <= Settings::MAX_TREES
    }
}

impl FromStr for ShardNumber {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse =
            |(index, count): (&str, &str)| Some(Self { index: index.parse().ok()?, count: count.parse().ok()? });
        let number = text.split_once('/').and_then(parse).filter(|number| number.is_valid());
        number.ok_or("use I/N with I from 1 to N, such as 2/8")
    }
}

impl fmt::Display for ShardNumber {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

impl Model {
    /// Grows one part of the forest that [`Model::train`] would, for a [`Merger`](super::Merger).
    pub fn train_shard(data: &Loaded, recipe: &Recipe, number: ShardNumber, watcher: Watcher) -> Result<Self, Error> {
        let forest_trees = recipe.settings.trees;
        let rule = format!("{number} does not fit {forest_trees} trees; every part needs at least one");
        Setting::Shard.require(number.is_valid() && number.count <= forest_trees, &rule)?;
        let (mut model, parts) = grow_part(data, recipe, number.trees(forest_trees), watcher)?;
        model.header.checks.measure(data, recipe, &parts, None);
        let Parts { training, own_weights, .. } = parts;
        let oob = recipe.has_oob().then(|| {
            let mut totals = OobSums::new(training.rows(), false);
            let left_out = model.bags(&training).all_left_out(0..model.forest.trees.len());
            totals.add(&recipe.learned(&training), &model.forest.trees, &left_out, model.forest.combine);
            OobTotals {
                targets: training.target.columns().into_iter().map(<[_]>::to_vec).collect(),
                weights: own_weights,
                totals,
            }
        });
        model.header.training.shard = Some(Shard { number, forest_trees, weighting: hash_weighting(&training), oob });
        Ok(model)
    }

    /// Grows only the trees with the given numbers, as a model without OOB predictions, to be merged with others.
    pub fn train_trees(data: &Loaded, recipe: &Recipe, numbers: Range<usize>, watcher: Watcher) -> Result<Self, Error> {
        let fits = !numbers.is_empty() && numbers.end <= recipe.settings.trees;
        Setting::Trees.require(fits, &format!("is too few for the trees {numbers:?}"))?;
        Ok(grow_part(data, recipe, numbers, watcher)?.0)
    }
}

fn grow_part(data: &Loaded, recipe: &Recipe, numbers: Range<usize>, watcher: Watcher) -> Result<(Model, Parts), Error> {
    if recipe.auto_trees {
        return Err(Error::Conflict(Setting::AutoTrees, "judges the whole forest", Setting::Shard));
    }
    if !recipe.mix.is_empty() {
        return Err(Error::Conflict(Setting::Mix, "weighs whole forests", Setting::Shard));
    }
    // Every step judges the whole forest.
    let (recipe, parts) = Recipe { steps: Steps::default(), ..recipe.clone() }.prepare(data)?;
    let dataset = &parts.training;
    let forest = grow_once(&recipe.learned(dataset), &recipe.settings, numbers.clone(), watcher)?;
    let mut header = Header::new(data, &recipe, &parts);
    header.set_runs(vec![Run { first: numbers.start, trees: numbers.len(), ..header.runs().remove(0) }]);
    let mut model = Model { header, forest, quantiles: None };
    model.quantiles =
        recipe.quantile_forest.then(|| Quantiles::fill(dataset, &model.bags(dataset), &model.forest.trees));
    Ok((model, parts))
}

impl Shard {
    /// Whether a shard from a file agrees with the header around it.
    pub(super) fn fits(&self, header: &Header) -> bool {
        let (settings, rows) = (&header.recipe.settings, header.training.rows);
        let oob_fits = |OobTotals { targets, weights, totals }: &OobTotals| {
            let is_column =
                |values: &Vec<f64>| values.len() == rows && values.iter().all(|value| value.abs() <= MAX_TARGET);
            targets.iter().all(is_column)
                && weights.iter().all(|all| all.len() == rows && all.iter().all(|&weight| weight > 0.0))
                && header.schema.target_from(targets.clone()).is_some_and(|target| totals.fits(&target, settings))
        };
        self.number.is_valid()
            && self.forest_trees <= Settings::MAX_TREES
            && matches!(&header.runs()[..], [run] if run.numbers() == self.number.trees(self.forest_trees))
            && self.oob.is_some() == header.recipe.has_oob()
            && self.oob.as_ref().is_none_or(oob_fits)
    }
}
