//! `rf tune`: searches the settings, and saves the best forest.

use std::ffi::OsString;
use std::path::PathBuf;

use crate::model::{Model, Recipe};
use crate::steps::Kind;
use crate::table::quoted;
use crate::train::{Sampling, Settings, Splitter};
use crate::tuning::{Hyperparameter, Search, Trial, Tuned, tune};
use anyhow::{Result, bail};
use clap::{Args, ValueEnum};
use serde::Serialize;

use super::train::{Seconds, Summary, timed};
use crate::cli::Usage;
use crate::cli::model_file::ModelOutput;
use crate::cli::progress::{self, Growth};
use crate::cli::terminal::{self, Grid, Terminal, bold};
use crate::cli::training_flags::TrainingFlags;
use crate::cli::words::{self, counted};

/// Search for the best kinds of forest, and save their mix
#[derive(Args)]
#[command(after_help = "\
It searches features per split, node and leaf size, and splitter. A setting that you give stays as it is. With --plain, \
--folds, --order or a single --only it keeps one winner, and searches the sampling too.

Examples:
  rf tune data.csv --target Class
  rf tune data.csv --target price --holdout 0.2 -o price.json
  rf tune data.csv --target Class --folds 5 --only max-features
  rf tune sales.csv --target units --order date")]
pub struct Tune {
    /// Where to save the best model [default: model.json, keeping the one before as model.previous.json]
    #[arg(long, short, value_name = "MODEL")]
    output: Option<PathBuf>,
    /// Judge settings by this many folds [default: by out-of-bag error]
    #[arg(long, value_name = "K")]
    folds: Option<usize>,
    /// Judge settings forward in time: each fold is predicted from the rows before it in this column [default: 5 folds]
    #[arg(long, value_name = "COLUMN")]
    order: Option<String>,
    /// Search only these settings; a single one is tried at every value, with full forests
    #[arg(long, value_name = "SETTING", value_delimiter = ',')]
    only: Vec<Setting>,
    /// Keep this share of the rows out of the search and the model, to score the winner honestly
    #[arg(long, value_name = "SHARE")]
    holdout: Option<f64>,
    /// Keep the training targets in the model, for predict's --quantiles
    #[arg(long)]
    quantile_forest: bool,
    #[command(flatten)]
    training: TrainingFlags,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Setting {
    #[value(alias = "mtry")]
    MaxFeatures,
    #[value(alias = "min-samples-split")]
    MinSplit,
    #[value(alias = "sample-fraction")]
    Sampling,
    #[value(alias = "min-samples-leaf")]
    MinLeaf,
    Splitter,
}

#[derive(Serialize)]
struct Outcome {
    best: Row,
    trials: Vec<Row>,
    /// The kinds that were mixed, each with the weight that it got.
    mix: Vec<Mixed>,
    command: String,
    #[serde(flatten)]
    training: Summary,
    search_seconds: f64,
}

#[derive(PartialEq, Serialize)]
struct Row {
    max_features: usize,
    min_split: usize,
    min_leaf: usize,
    sampling: Sampling,
    sample_fraction: f64,
    splitter: Splitter,
    trees: usize,
    loss: f64,
}

impl Tune {
    pub fn run(self, terminal: Terminal, arguments: &[OsString]) -> Result<()> {
        let search = Search {
            parameters: self.parameters()?,
            folds: self.folds.or(self.order.as_ref().map(|_| Search::FORWARD_FOLDS)),
            may_add_trees: self.training.forest.trees.is_none(),
        };
        let destination = ModelOutput::new(self.output.as_deref(), &self.training.data)?;
        let (data, read) = timed(|| self.training.load(terminal, self.order.as_deref()))?;
        let start = Recipe {
            holdout: self.holdout,
            quantile_forest: self.quantile_forest,
            ..self.training.forest.recipe(&data.dataset)
        };

        let bar = progress::bar(terminal, "Searching", None, "trees")
            .expecting(Search::USUAL_FORESTS * start.settings.trees * search.folds.unwrap_or(1));
        let (Tuned { best, trials, recipe }, search_seconds) =
            timed(|| Ok(tune(&data, &start, &search, &progress::count_trees(&bar))?))?;
        drop(bar);
        let growth = Growth::new(terminal, &recipe);
        let (trained, fit) = timed(|| Ok(Model::train(&data, &recipe, &|tree| growth.watch(tree))?))?;
        drop(growth);
        let (saved, write) = timed(|| progress::during(terminal, "Saving", || destination.save(&trained.model)))?;
        if self.holdout.is_none() {
            terminal.note("The score is a little optimistic, since the settings were chosen for it. --holdout 0.2 gives one that is not.");
        }

        let row = |trial: &Trial| Row::new(trial, data.dataset.features.len());
        let outcome = Outcome {
            best: row(&best),
            trials: trials.iter().map(row).collect(),
            mix: Mixed::all(&trained.model),
            command: repeat_command(arguments, &start.settings, &recipe),
            training: Summary::new(&trained, Seconds { read, fit, write })?,
            search_seconds,
        };
        let text = || {
            let loss = match data.schema.output() {
                crate::dataset::Output::Number => "RMSE".to_owned(),
                output => format!("root {}", words::squared_loss(output)),
            };
            let by = search.folds.map_or("OOB".to_owned(), |folds| counted(folds, "fold"))
                + &self.order.as_ref().map_or(String::new(), |order| format!(" forward in {}", quoted(order)));
            let (trials, trees) = (counted(trials.len(), "trial"), counted(start.settings.trees, "tree"));
            let title = format!(
                "{trials} in {}; loss is the {loss} to expect of {trees}, by {by}",
                words::seconds(search_seconds)
            );
            let repeat = format!("{}\n{}", bold("To train this model again"), terminal::safe(&outcome.command));
            [
                format!("{}\n{}", bold(&title), outcome.table()),
                outcome.training.text(&data, &trained.model, saved),
                repeat,
            ]
            .join("\n")
        };
        if destination.output.is_stdout() {
            terminal.result_to(&mut anstream::stderr(), &outcome, text)
        } else {
            terminal.result(&outcome, text)
        }
    }

    fn parameters(&self) -> Result<Vec<Hyperparameter>> {
        let asked = self.training.forest.overrides();
        if !asked.mix.is_empty() {
            bail!(Usage("rf tune finds the mix itself; --mix is for rf train".to_owned()));
        }
        let names = [Setting::MaxFeatures, Setting::MinSplit, Setting::Sampling, Setting::MinLeaf, Setting::Splitter];
        let settings = names.into_iter().zip(Hyperparameter::ALL).map(|(name, own)| (name, own, own.is_given(&asked)));
        let wanted = settings.filter(|(setting, ..)| self.only.is_empty() || self.only.contains(setting));
        if !self.only.is_empty() && wanted.clone().any(|(.., given)| given) {
            bail!(Usage("a setting named in --only is searched, so it cannot also be given a value".to_owned()));
        }
        let parameters: Vec<Hyperparameter> =
            wanted.filter(|&(.., given)| !given).map(|(_, parameter, _)| parameter).collect();
        if parameters.is_empty() {
            bail!(Usage("every setting that tune searches was given a value; use rf train".to_owned()));
        }
        Ok(parameters)
    }
}

#[derive(Serialize)]
struct Mixed {
    kind: Kind,
    weight: f64,
}

impl Mixed {
    fn all(model: &Model) -> Vec<Self> {
        let (mix, groups) = (&model.header.recipe.mix, model.forest.groups.iter().filter(|group| !group.corrects));
        let weight = |index: usize| groups.clone().skip(index).step_by(mix.len()).map(|group| group.weight).sum();
        mix.iter().enumerate().map(|(index, kind)| Self { kind: kind.clone(), weight: weight(index) }).collect()
    }
}

impl Row {
    fn new(&Trial { ref settings, trees, loss }: &Trial, features: usize) -> Self {
        let Settings { min_split, min_leaf, sampling, sample_fraction, splitter, .. } = *settings;
        Self {
            max_features: settings.feature_counts(features).1,
            min_split,
            min_leaf,
            sampling,
            sample_fraction,
            splitter,
            trees,
            loss,
        }
    }
}

impl Outcome {
    fn table(&self) -> String {
        let mut grid =
            Grid::new(2, ["Splitter", "Sampling", "Max features", "Min split", "Min leaf", "Trees", "Loss", ""]);
        for row in &self.trials {
            let names = [row.splitter.to_string(), format!("{} {}", row.sampling, row.sample_fraction)];
            let sizes = [row.max_features, row.min_split, row.min_leaf, row.trees].map(words::count);
            let verdict = [words::figure(row.loss), if *row == self.best { "best" } else { "" }.to_owned()];
            grid.row(names.into_iter().chain(sizes).chain(verdict));
        }
        if self.mix.is_empty() {
            return grid.text();
        }
        let mut mix = Grid::new(1, ["Mixed splitter", "Max features", "Min split", "Min leaf", "Weight"]);
        for Mixed { kind, weight } in &self.mix {
            let sizes = [kind.min_split, kind.min_leaf].map(words::count);
            mix.row(
                [kind.splitter.to_string(), kind.max_features.to_string()]
                    .into_iter()
                    .chain(sizes)
                    .chain([words::percent(*weight)]),
            );
        }
        format!("{}\n{}", grid.text(), mix.text())
    }
}

/// The user's own command as `rf train`, with the settings that the search changed.
fn repeat_command(arguments: &[OsString], start: &Settings, tuned: &Recipe) -> String {
    let mut words = vec!["rf".to_owned(), "train".to_owned()];
    let (mut given, mut saw_command) = (arguments.iter().skip(1).map(|argument| argument.to_string_lossy()), false);
    let mut after_flags = Vec::new();
    while let Some(word) = given.next() {
        match word.split_once('=').map_or(&*word, |(flag, _)| flag) {
            "--" => after_flags = [word].into_iter().chain(given.by_ref()).map(String::from).collect(),
            "--folds" | "--order" | "--only" if !word.contains('=') => drop(given.next()),
            "--folds" | "--order" | "--only" | "--json" | "--quiet" | "-q" => {}
            "tune" if !std::mem::replace(&mut saw_command, true) => {}
            _ => words.push(word.into_owned()),
        }
    }
    let flags = |settings: &Settings| {
        [
            ("--trees", settings.trees.to_string()),
            ("--max-features", settings.max_features.to_string()),
            ("--min-split", settings.min_split.to_string()),
            ("--min-leaf", settings.min_leaf.to_string()),
            ("--sampling", settings.sampling.to_string()),
            ("--sample-fraction", settings.sample_fraction.to_string()),
            ("--splitter", settings.splitter.to_string()),
        ]
    };
    let mix = tuned.mix.iter().map(|kind| ("--mix", kind.to_string()));
    let changed = flags(&tuned.settings).into_iter().zip(flags(start)).filter(|(best, start)| best != start);
    words.extend(
        changed
            .map(|(changed, _)| changed)
            .chain(mix)
            .flat_map(|(flag, value)| [flag.to_owned(), value])
            .chain(after_flags),
    );
    shlex::try_join(words.iter().map(String::as_str)).expect("an argument cannot hold a zero byte")
}
