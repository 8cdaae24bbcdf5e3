//! Grows forests. Tree number t depends only on the data, the settings and t, never on threads or the CPU.

mod bag;
mod cost_complexity;
mod divide;
mod error;
pub mod folds;
mod gains;
mod grow;
mod isolation;
mod levels;
mod log_rank;
mod monotone;
mod packed_rows;
mod partition;
mod pending;
mod projection;
mod random;
mod ranks;
mod response;
mod rows;
mod scheduler;
mod scratch_pool;
mod settings;
mod split;
mod view;

use std::ops::{ControlFlow, Range};

use rayon::prelude::*;

use crate::dataset::{Dataset, Detail, Feature, Output};
use crate::forest::{Forest, Tree};

pub use bag::{Bags, MOST_THINNING, balancing_weights};
pub use error::{Error, Setting};
pub use gains::split_gains;
use log_rank::LogRank;
pub use monotone::{Direction, made_monotone};
pub use projection::Projections;
pub use random::{Purpose, Random};
use ranks::Ranked;
pub use response::Response;
use scheduler::TreeScheduler;
pub use settings::{Criterion, FeatureCount, Sampling, Settings, Splitter};

/// The most rows to train on: sums over rows have 30 bits.
pub const MAX_ROWS: usize = 1 << 29;
/// The largest size of a numeric target: its square, summed over the rows, is still a number.
pub const MAX_TARGET: f64 = 1e140;

/// Called from any thread with each finished tree. Breaking stops the training.
pub type Watcher<'a> = &'a (dyn Fn(&Tree) -> ControlFlow<()> + Sync);

/// A watcher that lets training run.
pub const UNWATCHED: Watcher = &|_| ControlFlow::Continue(());

/// Grows a forest on all of rayon's threads.
pub fn fit(dataset: &Dataset, settings: &Settings) -> Result<Forest, Error> {
    grow_once(dataset, settings, 0..settings.trees, UNWATCHED)
}

/// Grows the trees with the given numbers, of any kind of forest.
pub fn grow_once(
    dataset: &Dataset,
    settings: &Settings,
    numbers: Range<usize>,
    watcher: Watcher,
) -> Result<Forest, Error> {
    let Some(rows) = settings.tree_rows else { return Trainer::new(dataset)?.grow(settings, numbers, watcher) };
    check(dataset).map_err(|problem| Error::Data(problem.to_owned()))?;
    settings.check(dataset.target.task(), dataset.features.len())?;
    settings.check_groups(dataset.groups.is_some())?;
    Ok(Forest::plain(isolation::grow(dataset, settings, rows, numbers, watcher)?, Output::Number, settings.combine))
}

/// The tree of each number, grown in parallel.
fn grow_each(numbers: Range<usize>, watcher: Watcher, tree: impl Fn(usize) -> Tree + Sync) -> Result<Vec<Tree>, Error> {
    let size = crate::memory::ForestSize::new(numbers.len());
    let grow = |number: usize| {
        let tree = tree(number);
        size.add(tree.shape.node_count())?;
        if watcher(&tree).is_break() { Err(Error::Stopped) } else { Ok((number, tree)) }
    };
    // A thread that waits for its tree's last branch must not start another tree meanwhile, or their memory would pile
    // up. A bridge hands each thread one item at a time.
    let mut trees: Vec<_> = numbers.par_bridge().map(grow).collect::<Result<_, _>>()?;
    trees.sort_unstable_by_key(|(number, _)| *number);
    Ok(trees.into_iter().map(|(_, tree)| tree).collect())
}

/// A dataset made ready for growing. It can grow any number of forests, with any settings.
pub struct Trainer<'a> {
    dataset: &'a Dataset,
    ranked: Ranked,
    /// The rows' own weights, in sorted order.
    weights: Option<Vec<f32>>,
    whole_weights: bool,
    heaviest_row: f32,
    /// The categories with more than two levels. Two levels are in the best order either way.
    needs_order: Vec<bool>,
    /// Whether there are any of those, and any words. A tree on a wide table has no time to look.
    has_categories: bool,
    has_text: bool,
    /// What the trees split on, unless that is the target itself.
    response: Option<Box<dyn Response>>,
}

impl<'a> Trainer<'a> {
    /// Checks the dataset and ranks its features.
    pub fn new(dataset: &'a Dataset) -> Result<Self, Error> {
        check(dataset).map_err(|problem| Error::Data(problem.to_owned()))?;
        dataset.target.task().has_target("judging a split")?;
        crate::memory::check_table(dataset.rows(), dataset.features.len())?;
        let ranked = Ranked::new(dataset);
        let weights = dataset.weights.as_ref().map(|weights| narrow_weights(weights, &ranked.order));
        let is_small_whole = |weight: &f32| weight.fract() == 0.0 && *weight <= 256.0;
        let mut needs_order = Vec::new();
        for (feature, column) in dataset.features.iter().zip(&ranked.columns) {
            if feature.levels.is_some_and(|levels| {
                !Output::Classes(levels)
                    .holds(&column.values(feature, &ranked.order)[usize::from(column.has_missing)..])
            }) {
                return Err(Error::Data("a category holds a value that is not the index of a level".to_owned()));
            }
            needs_order.push(feature.levels.is_some_and(|levels| levels > 2));
        }
        let heaviest_row = weights.iter().flatten().copied().reduce(f32::max).unwrap_or(1.0);
        let response: Option<Box<dyn Response>> = match &dataset.target.detail {
            Detail::Single | Detail::Absent => None,
            Detail::Survival { events, grid } => Some(Box::new(LogRank::new(dataset, (events, grid), &ranked.order))),
            Detail::Several(_) => Some(Box::new(Projections::of_target(&dataset.target))),
        };
        Ok(Self {
            dataset,
            response,
            heaviest_row,
            whole_weights: weights.iter().flatten().all(is_small_whole),
            has_categories: needs_order.contains(&true),
            has_text: dataset.features.iter().any(|feature| feature.is_text),
            needs_order,
            weights,
            ranked,
        })
    }

    /// The dataset that it trains on.
    pub fn dataset(&self) -> &'a Dataset {
        self.dataset
    }

    /// Grows the trees with the given numbers, in parallel.
    pub fn grow(&self, settings: &Settings, numbers: Range<usize>, watcher: Watcher) -> Result<Forest, Error> {
        let trees = match &self.response {
            Some(response) => self.grow_on(&**response, settings, numbers, watcher)?,
            None => self.check_settings(settings).and_then(|()| self.grow_trees(settings, None, numbers, watcher))?,
        };
        Ok(Forest::plain(trees, self.dataset.target.output, settings.combine))
    }

    /// Grows those trees on `response` instead of the target, from the bags that they would have had anyway.
    pub fn grow_on(
        &self,
        response: &dyn Response,
        settings: &Settings,
        numbers: Range<usize>,
        watcher: Watcher,
    ) -> Result<Vec<Tree>, Error> {
        self.check_settings(settings)?;
        self.grow_trees(&Settings { criterion: Criterion::Mse, ..settings.clone() }, Some(response), numbers, watcher)
    }

    fn grow_trees(
        &self,
        settings: &Settings,
        response: Option<&dyn Response>,
        numbers: Range<usize>,
        watcher: Watcher,
    ) -> Result<Vec<Tree>, Error> {
        let bags = Bags::new(self.dataset, settings);
        let scheduler = TreeScheduler::new(numbers.len());
        grow_each(numbers, watcher, |number| scheduler.grow_tree(self, settings, response, number, bags.counts(number)))
    }

    fn check_settings(&self, settings: &Settings) -> Result<(), Error> {
        settings.check(self.dataset.target.task(), self.dataset.features.len())?;
        settings.check_groups(self.dataset.groups.is_some())?;
        let Dataset { features, target, .. } = self.dataset;
        let is_ordered = |(feature, direction): (&Feature, &Direction)| feature.levels.and(direction.rises()).is_none();
        let has_order = matches!(target.output, Output::Number | Output::Classes(2))
            && features.iter().zip(&settings.monotone).all(is_ordered);
        Setting::Increasing.require(has_order || settings.monotone.is_empty(), "needs ordered features and answers")?;
        if let (Criterion::Poisson, Some(&least), Some(&most)) =
            (settings.criterion, self.ranked.targets.first(), self.ranked.targets.last())
            && (least < 0.0 || most == 0.0)
        {
            let found = if least < 0.0 { format!("it holds {least}") } else { "all are 0".to_owned() };
            let problem = format!("poisson needs a target of 0 or more, with some above 0, but {found}");
            return Err(Error::Unmet(Setting::Criterion, problem));
        }
        Ok(())
    }
}

fn check(dataset: &Dataset) -> Result<(), &'static str> {
    let require = |holds: bool, problem| if holds { Ok(()) } else { Err(problem) };
    let (rows, target) = (dataset.rows(), &dataset.target);
    require(rows > 0 && !dataset.features.is_empty(), "training needs at least one row and one feature")?;
    require(rows <= MAX_ROWS, "training takes at most 536,870,912 rows; train on a sample")?;
    let lengths =
        [Some(dataset.features.rows()), dataset.weights.as_ref().map(Vec::len), dataset.groups.as_ref().map(Vec::len)];
    require(
        lengths.iter().flatten().all(|&len| len == rows),
        "the features, target, weights and groups differ in length",
    )?;
    require(
        target.columns().into_iter().flatten().all(|value| value.abs() <= MAX_TARGET),
        "the target must lie between -1e140 and 1e140; rescale it",
    )?;
    require(target.output.holds(&target.values), "a target is not the index of a class")?;
    require(
        dataset.weights.iter().flatten().all(|weight| *weight > 0.0 && weight.is_finite()),
        "weights must be positive and finite",
    )
}

/// Only the ratios of weights matter, so extreme ones are brought within what single precision can sum.
fn narrow_weights(weights: &[f64], order: &[u32]) -> Vec<f32> {
    let heaviest = weights.iter().copied().fold(0.0, f64::max);
    let unit = if (1e-6..1e12).contains(&heaviest) { 1.0 } else { heaviest };
    order.iter().map(|&row| (weights[row as usize] / unit).max(heaviest / unit * 1e-18) as f32).collect()
}
