//! The flags of every command that trains, and how they become a table and a recipe.

use std::collections::HashSet;
use std::path::PathBuf;

use crate::dataset::{self, Dataset, Loaded, Roles, Task};
use crate::forest::Combine;
use crate::model::{ClassWeights, Monotone, Overrides, Recipe, Trees};
use crate::read::{Source, expand};
use crate::steps::Kind;
use crate::train::{Criterion, FeatureCount, Sampling, Splitter};
use anyhow::{Result, bail};
use clap::{Args, ValueEnum};

use super::decision_flags::DecisionFlags;
use super::reading::ReadingFlags;
use super::terminal::Terminal;
use super::{Usage, progress};

#[derive(Args)]
pub struct TrainingFlags {
    /// The table: a file, several with the same columns, or - for standard input
    #[arg(value_name = "DATA", required = true)]
    pub data: Vec<PathBuf>,
    /// The column to predict; repeat it for several in one forest
    #[arg(long, short, value_name = "COLUMN", required_unless_present = "task")]
    target: Vec<String>,
    /// For survival: the column that is 1, true or yes where the target's time ended in the event
    #[arg(long, value_name = "COLUMN")]
    event: Option<String>,
    /// classification or regression; or anomaly, which takes no target and scores how strange a row is [default: inferred from the target]
    #[arg(long, value_parser = by_name::<Task>)]
    task: Option<Task>,
    #[command(flatten)]
    columns: ColumnFlags,
    #[command(flatten)]
    pub forest: ForestFlags,
    #[command(flatten)]
    pub reading: ReadingFlags,
}

#[derive(Args, Clone, Default, PartialEq)]
#[command(next_help_heading = "Columns (lists are comma-separated, or repeat the flag)")]
pub struct ColumnFlags {
    /// Leave these columns out
    #[arg(long, value_name = "COLUMNS")]
    ignore: Vec<String>,
    /// Use only these columns
    #[arg(long, value_name = "COLUMNS")]
    features: Vec<String>,
    /// Use these columns although they look like IDs
    #[arg(long = "use", value_name = "COLUMNS")]
    use_anyway: Vec<String>,
    /// Treat these columns as categories although they hold numbers
    #[arg(long, value_name = "COLUMNS")]
    categorical: Vec<String>,
    /// Learn from the words in these columns of free text
    #[arg(long, value_name = "COLUMNS")]
    text: Vec<String>,
    /// How much each row counts in splits and leaves; rows of weight 0 are dropped
    #[arg(long, value_name = "COLUMN")]
    weight: Option<String>,
    /// Keep rows with the same value here together, in or out of bags, holdouts and folds
    #[arg(long, value_name = "COLUMN")]
    group: Option<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Forest", allow_negative_numbers = true)]
pub struct ForestFlags {
    /// How many trees, or auto to grow until more would not help [default: 5,000,000 / rows, within 100 to 500]
    #[arg(long, aliases = ["n-estimators", "ntree"], value_name = "N", value_parser = parse_trees)]
    pub trees: Option<Trees>,
    /// Breiman's forest: no larger leaves, no trees that correct the others, no calibration
    #[arg(long)]
    plain: bool,
    /// Do not keep copies of rows or repeated subjects together in bags and folds
    #[arg(long)]
    no_group: bool,
    /// Learn log(1 + target), for skewed amounts; answers and scores stay in the target's units
    #[arg(long)]
    log_target: bool,
    /// The answer never falls as one of these columns grows; of two classes, the positive one's probability
    #[arg(long, value_name = "COLUMNS")]
    increasing: Vec<String>,
    /// The answer never rises as one of these columns grows
    #[arg(long, value_name = "COLUMNS")]
    decreasing: Vec<String>,
    /// Features tried per split: sqrt, third, log2, all, a count, or a fraction such as 0.5 [default: sqrt; third for regression]
    #[arg(long, alias = "mtry", value_name = "N")]
    max_features: Option<FeatureCount>,
    /// gini or entropy for classes; mse, mae, poisson or friedman_mse for numbers [default: gini, mse]
    #[arg(long, value_name = "NAME", value_parser = by_name::<Criterion>)]
    criterion: Option<Criterion>,
    /// fast; exact tries every threshold; random gives extremely randomised trees [default: fast]
    #[arg(long, value_name = "NAME", value_parser = by_name::<Splitter>)]
    splitter: Option<Splitter>,
    /// Fewest distinct rows in a node that is split [default: by OOB error; with --plain 2, or 5 for regression; for survival 30 or more]
    #[arg(long, alias = "min-samples-split", value_name = "N")]
    min_split: Option<usize>,
    /// Fewest distinct rows in a leaf [default: 1]
    #[arg(long, alias = "min-samples-leaf", value_name = "N")]
    min_leaf: Option<usize>,
    /// Least share of a tree's weight in a leaf [default: 0]
    #[arg(long, alias = "min-weight-fraction-leaf", value_name = "SHARE")]
    min_leaf_weight: Option<f64>,
    /// Most splits from the root to a leaf [default: no limit]
    #[arg(long, value_name = "N")]
    max_depth: Option<usize>,
    /// Most leaves in a tree, which then grows best split first [default: no limit]
    #[arg(long, alias = "max-leaf-nodes", value_name = "N")]
    max_leaves: Option<usize>,
    /// Least fall in the tree's mean impurity for which a split is made [default: 0]
    #[arg(long, alias = "min-impurity-decrease", value_name = "GAIN")]
    min_gain: Option<f64>,
    /// Prune each tree to the branches that gain this much for each leaf that they add [default: 0]
    #[arg(long, value_name = "COST")]
    ccp_alpha: Option<f64>,
    /// bootstrap; subsample draws without replacement; none gives every tree all rows [default: bootstrap]
    #[arg(long, value_name = "NAME", value_parser = by_name::<Sampling>)]
    sampling: Option<Sampling>,
    /// Rows drawn per tree, as a share of all [default: 1; 0.632 for subsample]
    #[arg(long, value_name = "SHARE")]
    sample_fraction: Option<f64>,
    /// Features that one tree may use (random subspace); values as --max-features [default: all]
    #[arg(long, value_name = "N")]
    tree_features: Option<FeatureCount>,
    /// Rows that one tree draws, with --task anomaly [default: 256]
    #[arg(long, value_name = "N")]
    tree_rows: Option<usize>,
    /// A kind of forest to mix in, as rf tune prints it: SHARE:SPLITTER:MAX-FEATURES:MIN-SPLIT:MIN-LEAF; repeatable
    #[arg(long, value_name = "KIND")]
    mix: Vec<Kind>,
    /// How trees choose a class: by their mean probability, or by majority [default: soft]
    #[arg(long)]
    vote: Option<Vote>,
    /// How trees' numbers are combined [default: mean]
    #[arg(long)]
    aggregate: Option<Aggregate>,
    /// The same seed gives the same model on any machine
    #[arg(long, alias = "random-state", value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Weigh classes in splits and leaves: balanced, balanced_subsample (in each bag), or a list such as fraud=20,ok=1
    #[arg(long, value_name = "WEIGHTS", allow_hyphen_values = true, help_heading = "Rare classes")]
    class_weight: Option<ClassWeights>,
    /// Give each tree as many rows of every class as the rarest has; probabilities stay true to the real shares
    #[arg(long, help_heading = "Rare classes")]
    balance: bool,
    /// Fit the probabilities to the out-of-bag predictions
    #[arg(long, help_heading = "Rare classes")]
    calibrate: bool,
    #[command(flatten)]
    decision: DecisionFlags,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Vote {
    Soft,
    Hard,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Aggregate {
    Mean,
    Median,
}

impl TrainingFlags {
    /// Reads the table and prints its notes. `order` names a column to sort the rows by.
    pub fn load(&self, terminal: Terminal, order: Option<&str>) -> Result<Loaded> {
        let roles = self.roles(order)?;
        let sources: Vec<Source> = self.data.iter().map(Source::new).collect();
        let loaded =
            progress::during(terminal, "Reading", || dataset::load(&sources, &self.reading.options(), &roles))?;
        terminal.reading_notes(&loaded.notes);
        Ok(loaded)
    }

    /// What each column is for, once the flags have passed the checks that need no table.
    pub fn roles(&self, order: Option<&str>) -> Result<Roles> {
        // A row's copy would vouch for it out of bag.
        let mut seen = HashSet::new();
        if let Some(twice) = self
            .data
            .iter()
            .flat_map(expand)
            .find(|path| !seen.insert(path.canonicalize().unwrap_or_else(|_| path.into())))
        {
            bail!(Usage(format!(
                "{} is given twice, which would make the scores look better than they are",
                twice.display()
            )));
        }
        let roles = Roles {
            targets: self.target.clone(),
            event: self.event.clone(),
            task: self.task,
            order: order.map(str::to_owned),
            ..self.columns.roles()
        };
        let roles = roles.implying(self.forest.overrides().task());
        roles.check_task(roles.targets.len())?;
        self.forest.check_early(roles.task)?;
        Ok(roles)
    }
}

impl ColumnFlags {
    pub fn roles(&self) -> Roles {
        let Self { ignore, features, use_anyway, categorical, text, weight, group } = self.clone();
        Roles { ignore, features, use_anyway, categorical, text, weight, group, ..Roles::default() }
    }
}

impl ForestFlags {
    /// The recipe that these flags give for `dataset`.
    pub fn recipe(&self, dataset: &Dataset) -> Recipe {
        self.overrides().recipe(dataset.target.task(), dataset.rows())
    }

    /// Reports the mistakes that no table could put right, before a large one is read.
    fn check_early(&self, task: Option<Task>) -> Result<()> {
        let median = self.aggregate == Some(Aggregate::Median);
        if median && self.vote == Some(Vote::Hard) {
            bail!(Usage(
                "--vote hard is for classification and --aggregate median for regression; choose one".to_owned()
            ));
        }
        let task = task.unwrap_or(if median { Task::Regression } else { Task::Classification });
        self.decision.decision().check(task)?;
        Ok(self.overrides().recipe(task, 1).settings.check(task, usize::MAX)?)
    }

    pub fn overrides(&self) -> Overrides {
        Overrides {
            trees: self.trees,
            max_features: self.max_features,
            tree_features: self.tree_features,
            tree_rows: self.tree_rows,
            criterion: self.criterion,
            splitter: self.splitter,
            min_split: self.min_split,
            min_leaf: self.min_leaf,
            min_leaf_weight: self.min_leaf_weight,
            max_depth: self.max_depth,
            max_leaves: self.max_leaves,
            min_gain: self.min_gain,
            ccp_alpha: self.ccp_alpha,
            sampling: self.sampling,
            sample_fraction: self.sample_fraction,
            balance: self.balance,
            combine: match (self.vote, self.aggregate) {
                (Some(Vote::Hard), _) => Combine::Majority,
                (_, Some(Aggregate::Median)) => Combine::Median,
                _ => Combine::Mean,
            },
            seed: self.seed,
            class_weights: self.class_weight.clone(),
            calibrate: self.calibrate,
            log_target: self.log_target,
            plain: self.plain,
            no_group: self.no_group,
            mix: self.mix.clone(),
            decision: self.decision.decision(),
            effects: Monotone { increasing: self.increasing.clone(), decreasing: self.decreasing.clone() },
            ..Overrides::default()
        }
    }
}

/// A setting as the model file spells it.
fn by_name<T: serde::de::DeserializeOwned>(text: &str) -> Result<T, serde_plain::Error> {
    serde_plain::from_str(&text.to_lowercase().replace('-', "_"))
}

fn parse_trees(text: &str) -> Result<Trees, &'static str> {
    if text == "auto" {
        Ok(Trees::Auto)
    } else {
        text.parse().map(Trees::Count).map_err(|_| "use a whole number, or auto")
    }
}
