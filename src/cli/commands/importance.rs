//! `rf importance`: the columns, from the one that matters most.

use std::borrow::Cow;
use std::path::PathBuf;

use crate::dataset::Loaded;
use crate::explain::{self, Columns, EvalKind, EvalSet, Importance, Shap};
use crate::model::Model;
use crate::report::Labels;
use anyhow::{Result, bail};
use clap::{Args, ValueEnum};
use serde::Serialize;

use crate::cli::reading::ReadingFlags;
use crate::cli::target_flag::TargetFlag;
use crate::cli::terminal::{self, Grid, Terminal};
use crate::cli::{Usage, model_data, model_file, progress, words};

/// A longer list is cut short on the screen, but never in JSON.
const USUAL_LINES: usize = 40;
const BAR_WIDTH: f64 = 16.0;

/// Rank the columns by how much they matter to a model
#[derive(Args)]
#[command(after_help = "\
Given the training table, each row is judged only by the trees that never saw it. Any other table counts as held out.

Examples:
  rf importance data.csv
  rf importance model.json test.csv --json
  rf importance data.csv --method corrected     With p-values
  rf importance --method impurity               Needs no table")]
pub struct Command {
    /// A model made by rf train [default: model.json]
    model: Option<PathBuf>,
    /// The training table or another, or - for standard input
    data: Option<PathBuf>,
    /// How to measure [default: permutation; for anomalies, shap; without a table, impurity]
    #[arg(long)]
    method: Option<Method>,
    #[command(flatten)]
    target: TargetFlag,
    /// Use a random sample of this many rows [default: all; for shap, what takes a few seconds]
    #[arg(long, value_name = "N", value_parser = model_data::at_least_one)]
    rows: Option<usize>,
    /// Show only this many columns [default: 40; with --json, all]
    #[arg(long, value_name = "K", value_parser = model_data::at_least_one)]
    top: Option<usize>,
    /// The seed of the shuffles and samples
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    reading: ReadingFlags,
}

#[derive(Clone, Copy, PartialEq, Serialize, ValueEnum)]
#[serde(rename_all = "snake_case")]
enum Method {
    /// The rise in error when a column is shuffled
    Permutation,
    /// The fall in impurity at a column's splits; it flatters columns with many values
    Impurity,
    /// The same, less what a shuffled copy gets, in new forests; gives p-values
    Corrected,
    /// The mean size of a column's SHAP values
    Shap,
}

#[derive(Serialize)]
pub struct Ranking {
    method: Method,
    /// What the values are, in words.
    measure: String,
    importance: Vec<Entry>,
}

#[derive(Serialize)]
struct Entry {
    feature: String,
    #[serde(flatten)]
    figures: Importance,
    /// For permutation, the value over the loss with nothing shuffled; null if there is no loss.
    #[serde(skip_serializing_if = "Option::is_none")]
    share: Option<Option<f64>>,
}

impl Command {
    pub fn run(mut self, terminal: Terminal) -> Result<()> {
        let (model_path, data_path) = model_file::model_and_data(self.model.take(), self.data.take());
        let model = model_file::open(&model_path)?;
        let (columns, settings) = (Columns::of(model.schema()), model.header.recipe.settings.clone());
        let method = self.method.unwrap_or_else(|| {
            if data_path.is_some() {
                return if model.finds_anomalies() { Method::Shap } else { Method::Permutation };
            }
            terminal.note("Without a table only impurity can be measured, and it flatters columns with many values, even noise. For a fair ranking give the training table: rf importance MODEL DATA");
            Method::Impurity
        });
        if matches!(method, Method::Permutation | Method::Corrected) {
            model.schema().task().has_target("this --method")?;
        }
        let mut ranking = match (method, data_path) {
            (Method::Impurity, _) => {
                let model = if self.target.name.is_some() {
                    model.single(self.target.name.as_deref())?
                } else {
                    Cow::Borrowed(&model)
                };
                let importance = explain::impurity_importance(&model.forest, settings.criterion, &columns);
                Ranking::new(&model, method, format!("Fall in a tree's impurity ({})", settings.criterion), &importance)
            }
            (_, None) => bail!(Usage(
                "this --method needs a table, such as the one used in training: rf importance MODEL DATA".to_owned()
            )),
            (Method::Permutation, Some(path)) => {
                let data = model_data::labelled(&model, &path, &self.reading, terminal)?;
                Ranking::by_permutation(&model, &data, self.target.name.as_deref(), self.rows, self.seed, terminal)?
            }
            (Method::Corrected, Some(path)) => {
                let data = model_data::read_labelled(&model, &path, None, &self.reading, terminal)?.0;
                let all = model.header.recipe.divide(&data, model.header.checks.repeats.clone())?.training;
                if self.target.name.is_some() {
                    bail!(Usage(
                        "--method corrected grows forests on all the targets, so it takes no --target".to_owned()
                    ));
                }
                let rows = all.take(&explain::sample(all.rows(), self.rows.unwrap_or(usize::MAX), self.seed));
                let settings = crate::train::Settings { seed: self.seed, ..settings };
                let importance = progress::following(terminal, "Growing", |done| {
                    explain::corrected_importance(&rows, &columns, &settings, done)
                })?;
                let measure =
                    format!("Fall in impurity beyond a shuffled copy's, on {}", words::counted(rows.rows(), "row"));
                Ranking::new(&model, method, measure, &importance)
            }
            (Method::Shap, Some(path)) => {
                let (all, weights) = model_data::weighted_features(&model, &path, &self.reading, terminal)?;
                let model = self.target.model(model, terminal)?;
                let most = self.rows.unwrap_or(Shap::affordable_rows(&model.forest));
                let rows = model_data::sample(&all, most, self.seed, terminal);
                let chosen = explain::sample(all.rows(), most, self.seed).into_iter();
                let weights: Option<Vec<f64>> = weights.map(|all| chosen.map(|row| all[row as usize]).collect());
                let outputs = Shap::outputs(&model.predict(&rows), None);
                let importance = progress::following(terminal, "Explaining", |done| {
                    Shap::new(model.linked(), &rows, &columns, &outputs, done).importance(weights.as_deref())
                });
                Ranking::of_shap(&model, rows.rows(), &importance)
            }
        };
        if terminal.json {
            ranking.importance.truncate(self.top.unwrap_or(usize::MAX));
        }
        terminal.result(&ranking, || ranking.text(self.top))
    }
}

impl Ranking {
    fn new(model: &Model, method: Method, measure: String, importance: &[Importance]) -> Self {
        let entry = |(column, figures): (usize, Importance)| Entry {
            feature: model.schema().columns()[column].name.clone(),
            figures,
            share: None,
        };
        Self { method, measure, importance: explain::ranked(importance).into_iter().map(entry).collect() }
    }

    fn of_shap(model: &Model, rows: usize, importance: &[Importance]) -> Self {
        let measure = format!("Mean size of the SHAP values of {}", words::counted(rows, "row"));
        Self::new(model, Method::Shap, measure, importance)
    }

    /// By the method that is the model's default.
    pub fn of_training(model: &Model, data: &Loaded, terminal: Terminal) -> Result<Self> {
        if !model.finds_anomalies() {
            return Self::by_permutation(model, data, None, None, 0, terminal);
        }
        let explain = |done: explain::Progress| Shap::of_sample(model, &data.dataset, None, (usize::MAX, 0), done);
        let (shap, rows) = progress::following(terminal, "Explaining", explain);
        Ok(Self::of_shap(model, rows.rows(), &shap.importance(rows.weights.as_deref())))
    }

    fn by_permutation(
        model: &Model,
        data: &Loaded,
        target: Option<&str>,
        rows: Option<usize>,
        seed: u64,
        terminal: Terminal,
    ) -> Result<Self> {
        let (mut eval_set, index) =
            (EvalSet::new(model, data, rows.unwrap_or(usize::MAX), seed)?, model.find_target(target)?);
        let single = (target.is_some() && !model.schema().several().is_empty()).then(|| model.of_target(index));
        if single.is_some() {
            eval_set = eval_set.of_target(index);
        }
        let model = single.as_ref().unwrap_or(model);
        let kind = match eval_set.kind {
            EvalKind::OutOfBag => "out-of-bag",
            EvalKind::HeldOut => "held-out",
            EvalKind::Mixed => "out-of-bag or held-out",
            EvalKind::Seen => {
                terminal.note("The trees saw these rows, so noise that they memorised will seem to matter. Other rows, or --holdout, would be fair.");
                "training"
            }
        };
        let importance =
            progress::following(terminal, "Shuffling", |done| eval_set.permutation_importance(model, seed, done));
        let loss = words::squared_loss(model.forest.output);
        let rows = words::counted(eval_set.dataset.rows(), &format!("{kind} row"));
        let measure = format!("Rise in {loss} when a column is shuffled, on {rows}");
        let (mut ranking, whole) = (Self::new(model, Method::Permutation, measure, &importance), eval_set.loss(model));
        for entry in &mut ranking.importance {
            entry.share = Some(whole.map(|whole| entry.figures.value / whole));
        }
        Ok(ranking)
    }

    pub fn text(&self, top: Option<usize>) -> String {
        let shown = &self.importance[..self.importance.len().min(top.unwrap_or(USUAL_LINES))];
        let largest = shown[0].figures.value.max(f64::MIN_POSITIVE);
        let p_value = (self.method == Method::Corrected).then_some("p-value");
        let share = (self.method == Method::Permutation).then_some("Share of loss");
        let mut grid =
            Grid::new(2, ["Column", "", "Importance", "Standard error"].into_iter().chain(share).chain(p_value));
        let names = Labels::new(&Vec::from_iter(shown.iter().map(|entry| &entry.feature)), terminal::NAME_WIDTH);
        for (Entry { figures, share, .. }, name) in shown.iter().zip(&names.shown) {
            let error = figures.standard_error.map_or("n/a".to_owned(), words::figure);
            let cells = [name.clone(), bar(figures.value / largest), words::figure(figures.value), error];
            let p_value = figures.p_value.map(|p| if p < 0.001 { "<0.001".to_owned() } else { words::score(p) });
            grid.row(cells.into_iter().chain(share.map(words::percent)).chain(p_value));
        }
        let more = match self.importance.len() - shown.len() {
            0 => String::new(),
            more => format!("… and {}; --json lists them all.\n", words::counted(more, "more column")),
        };
        format!("{}\n\n{}{more}{}", terminal::bold(&self.measure), grid.text(), terminal::key(&[&names]))
    }
}

/// A bar of this share of the full width, to an eighth of a character.
fn bar(share: f64) -> String {
    let eighths = (share * BAR_WIDTH * 8.0).round() as usize;
    "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
}
