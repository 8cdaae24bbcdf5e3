//! Part of a forest, grown on its own. A tree depends only on its number, so the parts add up to the whole, bit for bit.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::{Header, Model, Recipe, Run};
use crate::dataset::{Dataset, Loaded, Target};
use crate::train::{Error, Settings, Trainer, Watcher};
use crate::uncertainty::{OobSums, QuantileForest};

/// Which part of how many.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ShardNumber {
    /// From 1.
    pub index: usize,
    /// How many parts the forest has.
    pub count: usize,
}

/// What a shard carries besides its trees, so that merging needs no training file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shard {
    /// Which part this is.
    pub number: ShardNumber,
    /// How many trees all the parts have.
    pub forest_trees: usize,
    /// A hash of the rows' weights and groups, which the table's fingerprint leaves out.
    pub(super) weighting: String,
    pub(super) oob: Option<OobTotals>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct OobTotals {
    pub targets: Vec<f64>,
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
        if !number.is_valid() || number.count > forest_trees {
            let problem = format!("--shard {number} does not fit {forest_trees} trees; every part needs at least one");
            return Err(Error::Settings(problem));
        }
        let (mut model, dataset) = grow_part(data, recipe, number.trees(forest_trees), watcher)?;
        let oob = model.oob_totals(&dataset);
        model.header.training.shard = Some(Shard { number, forest_trees, weighting: weighting(&dataset), oob });
        Ok(model)
    }

    /// Grows only the trees with the given numbers, as a model without OOB predictions, to be merged with others.
    pub fn train_trees(data: &Loaded, recipe: &Recipe, numbers: Range<usize>, watcher: Watcher) -> Result<Self, Error> {
        if numbers.is_empty() || numbers.end > recipe.settings.trees {
            return Err(Error::Settings(format!("trees {numbers:?} are not among the {}", recipe.settings.trees)));
        }
        Ok(grow_part(data, recipe, numbers, watcher)?.0)
    }

    pub(super) fn oob_totals(&self, training: &Dataset) -> Option<OobTotals> {
        self.header.recipe.has_oob().then(|| {
            let mut totals = OobSums::new(&training.target);
            totals.add(training, &self.bags(training), &self.forest, 0);
            OobTotals { targets: training.target.values.clone(), totals }
        })
    }
}

fn grow_part(
    data: &Loaded,
    recipe: &Recipe,
    numbers: Range<usize>,
    watcher: Watcher,
) -> Result<(Model, Dataset), Error> {
    if recipe.auto_trees {
        let problem = "--trees auto judges the whole forest, so it cannot be grown in parts; give a number of trees";
        return Err(Error::Settings(problem.to_owned()));
    }
    recipe.check(data.dataset.target.task(), data.dataset.features.len())?;
    let dataset = recipe.divide(&data.dataset, &data.schema)?.training;
    let forest = Trainer::new(&dataset)?.grow(&recipe.settings, numbers.clone(), watcher)?;
    let mut header = Header::new(data, recipe, &dataset);
    header.set_runs(vec![Run { first: numbers.start, trees: numbers.len(), ..header.runs().remove(0) }]);
    let mut model = Model { header, forest, quantiles: None };
    let quantiles = || QuantileForest::new(&dataset, &model.bags(&dataset), &model.forest, 0);
    model.quantiles = recipe.quantile_forest.then(quantiles);
    Ok((model, dataset))
}

fn weighting(dataset: &Dataset) -> String {
    let weights = dataset.weights.iter().flatten().flat_map(|weight| weight.to_le_bytes());
    let groups = dataset.groups.iter().flatten().flat_map(|group| group.to_le_bytes());
    format!("{:016x}", xxh3_64(&weights.chain(groups).collect::<Vec<_>>()))
}

impl Shard {
    /// Whether a shard from a file agrees with the header around it.
    pub(super) fn fits(&self, header: &Header) -> bool {
        let (settings, classes) = (&header.recipe.settings, header.schema.classes().map(<[_]>::len));
        let oob_fits = |OobTotals { targets, totals }: &OobTotals| {
            let target = Target { values: targets.clone(), classes };
            let is_target = |&value: &f64| match classes {
                Some(classes) => f64::from(value as u32) == value && (value as usize) < classes,
                None => value.abs() <= crate::train::MAX_TARGET,
            };
            targets.len() == header.training.rows && targets.iter().all(is_target) && totals.fits(&target, settings)
        };
        self.number.is_valid()
            && self.forest_trees <= Settings::MAX_TREES
            && matches!(&header.runs()[..], [run] if run.numbers() == self.number.trees(self.forest_trees))
            && self.oob.is_some() == header.recipe.has_oob()
            && self.oob.as_ref().is_none_or(oob_fits)
    }
}
