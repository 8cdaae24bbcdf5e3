//! Everything that decides which forest is grown, with every default filled in.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::bag::MOST_THINNING;
use super::{Direction, Error, MAX_ROWS, Setting};
use crate::dataset::{Dataset, Output, Task};
use crate::forest::Combine;

/// How a forest is grown. The same settings and data give the same forest on every machine.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// How many trees.
    pub trees: usize,
    /// How many features each node tries. Those that are constant in the node do not count.
    pub max_features: FeatureCount,
    /// How many features one tree may use.
    pub tree_features: FeatureCount,
    /// The most rows that a tree of an isolation forest draws. No other forest has this.
    pub tree_rows: Option<usize>,
    /// What a split should improve.
    pub criterion: Criterion,
    /// Which thresholds are tried.
    pub splitter: Splitter,
    /// The fewest distinct rows in a node that is split.
    pub min_split: usize,
    /// The fewest distinct rows in a leaf.
    pub min_leaf: usize,
    /// The least share of the bag's weight in a leaf.
    pub min_leaf_weight: f64,
    /// The most splits between the root and a leaf.
    pub max_depth: Option<usize>,
    /// The most leaves in a tree. With a limit, the split of highest gain is made first.
    pub max_leaves: Option<usize>,
    /// The least that a split must lower the tree's mean impurity.
    pub min_gain: f64,
    /// What a leaf costs, in the tree's mean impurity. A grown tree is pruned to the branches that pay for their leaves.
    pub ccp_alpha: f64,
    /// How each tree's rows are drawn.
    pub sampling: Sampling,
    /// The size of the draw, as a share of the rows.
    pub sample_fraction: f64,
    /// Whether each tree draws as many rows of every class as the rarest has.
    pub balance: bool,
    /// Whether each tree weighs its rows so that all classes in its bag weigh the same.
    pub balance_weights: bool,
    /// For each class, if any: a tree keeps one in so many of its bag's rows, and counts that one so many times.
    pub thinning: Vec<u16>,
    /// For each feature, if any: which way the answer may move as it grows.
    pub monotone: Vec<Direction>,
    /// How the trees' answers become one.
    pub combine: Combine,
    /// The source of all randomness.
    pub seed: u64,
}

/// What a split should improve.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Criterion {
    /// Gini impurity.
    Gini,
    /// Entropy, in bits.
    #[serde(alias = "log_loss")]
    Entropy,
    /// Squared error.
    #[serde(alias = "squared_error")]
    Mse,
    /// Absolute error. Leaves hold medians.
    #[serde(alias = "absolute_error")]
    Mae,
    /// Half the Poisson deviance, for counts.
    Poisson,
    /// Friedman's improvement, which is the same number as the fall in squared error.
    FriedmanMse,
}

/// Which thresholds are tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Splitter {
    /// Every threshold in small nodes. In large ones, the edges of buckets, then every threshold near the winner.
    Fast,
    /// Every threshold.
    Exact,
    /// One random threshold per feature: extremely randomised trees.
    Random,
}

/// How each tree's rows are drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Sampling {
    /// With replacement.
    Bootstrap,
    /// Without replacement.
    Subsample,
    /// Every tree gets every row.
    None,
}

/// A number of features, given outright or as a function of how many there are.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum FeatureCount {
    /// The square root.
    Sqrt,
    /// A third.
    Third,
    /// The base-2 logarithm.
    Log2,
    /// All of them.
    All,
    /// This many.
    Count(usize),
    /// This share.
    Fraction(f64),
}

impl Settings {
    /// The most trees in a forest: out-of-bag sums have this much headroom.
    pub const MAX_TREES: usize = 1_000_000;
    /// The most draws per row in a bootstrap sample.
    pub const MAX_SAMPLE_FRACTION: f64 = 100.0;

    /// The defaults for a dataset of this task and size.
    pub fn new(task: Task, rows: usize) -> Self {
        let (max_features, criterion, min_split) = match task {
            Task::Classification => (FeatureCount::Sqrt, Criterion::Gini, 2),
            Task::Regression | Task::Mixed => (FeatureCount::Third, Criterion::Mse, 5),
            Task::Anomaly => return Self::for_anomalies(),
            // A hazard takes many rows to estimate. On 13 tables the best size grows about as the root of the rows.
            Task::Survival => (FeatureCount::Sqrt, Criterion::Mse, (3 * rows.isqrt() / 2).max((rows / 3).clamp(4, 30))),
        };
        Self {
            trees: (5_000_000 / rows.max(1)).clamp(100, 500),
            max_features,
            tree_features: FeatureCount::All,
            tree_rows: None,
            criterion,
            splitter: Splitter::Fast,
            min_split,
            min_leaf: 1,
            min_leaf_weight: 0.0,
            max_depth: None,
            max_leaves: None,
            min_gain: 0.0,
            ccp_alpha: 0.0,
            sampling: Sampling::Bootstrap,
            sample_fraction: Sampling::Bootstrap.default_fraction(),
            balance: false,
            balance_weights: false,
            thinning: Vec::new(),
            monotone: Vec::new(),
            combine: Combine::Mean,
            seed: 0,
        }
    }

    /// The sizes are those of Liu, Ting and Zhou. Larger samples let anomalies hide one another.
    fn for_anomalies() -> Self {
        Self {
            trees: 100,
            tree_rows: Some(256),
            max_features: FeatureCount::Count(1),
            splitter: Splitter::Random,
            min_split: 2,
            sampling: Sampling::Subsample,
            ..Self::new(Task::Regression, 1)
        }
    }

    /// The defaults for `dataset`.
    pub fn for_dataset(dataset: &Dataset) -> Self {
        Self::new(dataset.target.task(), dataset.rows())
    }

    /// The share of the rows that a bag holds.
    pub fn distinct_share(&self) -> f64 {
        match self.sampling {
            Sampling::Bootstrap => 1.0 - libm::exp(-self.sample_fraction),
            Sampling::Subsample | Sampling::None => self.sample_fraction,
        }
    }

    /// How many features a tree may use, and how many of those a node tries.
    pub fn feature_counts(&self, features: usize) -> (usize, usize) {
        let per_tree = self.tree_features.of(features);
        (per_tree, self.max_features.of(per_tree).min(per_tree))
    }

    /// Checks that the settings make sense together, for this task and number of features.
    pub fn check(&self, task: Task, features: usize) -> Result<(), Error> {
        Setting::Trees.require((1..=Self::MAX_TREES).contains(&self.trees), "must be from 1 to 1,000,000")?;
        self.tree_features.check(Setting::TreeFeatures, features)?;
        self.max_features.check(Setting::MaxFeatures, self.tree_features.of(features))?;
        let has_rows = self.tree_rows.map_or(task != Task::Anomaly, |rows| (1..=MAX_ROWS).contains(&rows));
        Setting::TreeRows.require(has_rows, "must be from 1 to 536,870,912")?;
        Setting::TreeRows.require(self.tree_rows.is_none() || task == Task::Anomaly, "is for anomalies")?;
        Setting::MinSplit.require(self.min_split >= 2, "must be at least 2")?;
        Setting::MinLeaf.require(self.min_leaf >= 1, "must be at least 1")?;
        Setting::MinLeafWeight.require((0.0..=0.5).contains(&self.min_leaf_weight), "must be from 0 to 0.5")?;
        Setting::MaxLeaves.require(self.max_leaves.is_none_or(|leaves| leaves >= 2), "must be at least 2")?;
        Setting::MinGain.require(self.min_gain >= 0.0 && self.min_gain.is_finite(), "must be 0 or more")?;
        Setting::CcpAlpha.require(self.ccp_alpha >= 0.0 && self.ccp_alpha.is_finite(), "must be 0 or more")?;
        Setting::ClassWeight.require(self.thinning.iter().all(|n| (1..=MOST_THINNING).contains(n)), "is malformed")?;
        Setting::Increasing.require([0, features].contains(&self.monotone.len()), "does not fit the features")?;
        let fraction = |most: f64, rule| {
            Setting::SampleFraction.require(self.sample_fraction > 0.0 && self.sample_fraction <= most, rule)
        };
        match self.sampling {
            Sampling::Bootstrap => fraction(Self::MAX_SAMPLE_FRACTION, "must be above 0 and at most 100")?,
            Sampling::Subsample => fraction(1.0, "must be above 0 and at most 1 without replacement")?,
            Sampling::None if self.sample_fraction != 1.0 => {
                return Err(Error::Conflict(Setting::NoSampling, "uses every row", Setting::SampleFraction));
            }
            Sampling::None if self.balance => {
                return Err(Error::Conflict(Setting::Balance, "draws rows", Setting::NoSampling));
            }
            Sampling::None => {}
        }
        let (criterion, served) = (self.criterion, self.criterion.task());
        let is_usual = criterion == Self::new(task, 1).criterion;
        Setting::Criterion.require(served == task || is_usual, &format!("{criterion} is for {served}, not {task}"))?;
        task.allows([
            (Setting::Median, self.combine == Combine::Median, Task::Regression),
            (Setting::HardVote, self.combine == Combine::Majority, Task::Classification),
            (Setting::Balance, self.balance, Task::Classification),
            (Setting::ClassWeight, self.balance_weights, Task::Classification),
        ])
    }

    /// Checks that bags can be drawn, given whether the rows are in groups.
    pub fn check_groups(&self, has_groups: bool) -> Result<(), Error> {
        if has_groups && self.tree_rows.is_some() {
            return Err(Error::NotForAnomalies(Setting::Group));
        }
        let conflict = Error::Conflict(Setting::Balance, "draws single rows", Setting::Group);
        if self.balance && has_groups { Err(conflict) } else { Ok(()) }
    }
}

impl Task {
    /// Refuses anomalies for something, which `what` names, that compares answers with the truth.
    pub(crate) fn has_target(self, what: &'static str) -> Result<(), Error> {
        if self == Self::Anomaly { Err(Error::NoTarget(what)) } else { Ok(()) }
    }

    /// Checks settings, each given with whether it is in use and the one task that it serves.
    pub(crate) fn allows(self, settings: impl IntoIterator<Item = (Setting, bool, Self)>) -> Result<(), Error> {
        let misplaced = settings.into_iter().find(|&(_, is_used, served)| is_used && served != self);
        misplaced.map_or(Ok(()), |(setting, _, served)| Err(Error::OnlyFor(setting, served)))
    }
}

impl Output {
    /// Checks settings that serve only a single number or class, each given with whether it is in use.
    pub(crate) fn allows(self, settings: impl IntoIterator<Item = (Setting, bool)>) -> Result<(), Error> {
        let rule = match self {
            Self::Number | Self::Classes(_) => return Ok(()),
            Self::Several { .. } => "is for a single target, not several",
            Self::Hazards(_) => "is for a number or classes, not survival",
        };
        settings.into_iter().try_for_each(|(setting, is_used)| setting.require(!is_used, rule))
    }
}

impl Criterion {
    /// The task that this criterion serves.
    pub fn task(self) -> Task {
        match self {
            Self::Gini | Self::Entropy => Task::Classification,
            Self::Mse | Self::Mae | Self::Poisson | Self::FriedmanMse => Task::Regression,
        }
    }
}

impl Sampling {
    /// The share of the rows drawn unless told otherwise. A subsample holds as many as a bootstrap sample has distinct.
    pub fn default_fraction(self) -> f64 {
        if self == Self::Subsample { 0.632 } else { 1.0 }
    }
}

impl FeatureCount {
    /// The count for this many features: rounded down, and at least 1.
    pub fn of(self, features: usize) -> usize {
        let count = match self {
            Self::Sqrt => features.isqrt(),
            Self::Third => features / 3,
            Self::Log2 => features.max(1).ilog2() as usize,
            Self::All => features,
            Self::Count(count) => count,
            // 0.29 of 100 is 29, though the product of the two floats is a hair less.
            Self::Fraction(share) => (share * features as f64).next_up().next_up() as usize,
        };
        count.max(1)
    }

    fn check(self, setting: Setting, features: usize) -> Result<(), Error> {
        match self {
            Self::Count(0) => setting.require(false, "must be at least 1"),
            Self::Count(count) => setting.require(
                count <= features,
                &format!("is {count}, but the features to choose from are only {features}"),
            ),
            Self::Fraction(share) => setting.require(
                share > 0.0 && share <= 1.0,
                &format!("is {share}, but a fraction must be above 0 and at most 1.0"),
            ),
            _ => Ok(()),
        }
    }
}

impl FromStr for FeatureCount {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let named =
            [Self::Sqrt, Self::Third, Self::Log2, Self::All].into_iter().find(|named| named.to_string() == text);
        let number = || text.parse().map(Self::Count).or_else(|_| text.parse().map(Self::Fraction)).ok();
        named
            .or_else(number)
            .ok_or_else(|| "use sqrt, third, log2, all, a count such as 3, or a fraction such as 0.5".to_owned())
    }
}

impl fmt::Display for FeatureCount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Count(count) => write!(f, "{count}"),
            // The decimal point tells 1.0, all of them, from 1.
            Self::Fraction(share) => write!(f, "{share:?}"),
            named => f.write_str(&format!("{named:?}").to_lowercase()),
        }
    }
}

serde_plain::derive_serialize_from_display!(FeatureCount);
serde_plain::derive_deserialize_from_fromstr!(FeatureCount, "a number of features");
serde_plain::derive_display_from_serialize!(Criterion);
serde_plain::derive_display_from_serialize!(Splitter);
serde_plain::derive_display_from_serialize!(Sampling);
