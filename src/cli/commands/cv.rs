//! `rf cv`: cross-validation.

use crate::metrics::Scores;
use crate::model::{Evaluation, Overrides};
use crate::table::quoted;
use crate::tuning::{CrossValidation, Folds, cross_validate};
use anyhow::{Result, bail};
use clap::Args;

use crate::cli::ask_flags::IntervalFlag;
use crate::cli::terminal::{Grid, Terminal, bold};
use crate::cli::training_flags::TrainingFlags;
use crate::cli::words::{count, counted, figure, percent, score};
use crate::cli::{Usage, evaluation_text, progress};

/// Score settings by cross-validation; no model is saved
#[derive(Args)]
#[command(after_help = "\
Folds have the same mix of targets. They keep groups, copies and subjects whole; with --order they go forward in time.

Examples:
  rf cv data.csv --target Class
  rf cv visits.csv --target outcome --group patient --folds 10
  rf cv sales.csv --target units --order date")]
pub struct Cv {
    /// How many folds
    #[arg(long, value_name = "K", default_value_t = 5)]
    folds: usize,
    /// Validate forward in time: each fold is predicted from the rows before it in this column
    #[arg(long, value_name = "COLUMN")]
    order: Option<String>,
    #[command(flatten)]
    ask: IntervalFlag,
    #[command(flatten)]
    training: TrainingFlags,
    /// For a line copied from `rf train`, where it implies --plain and --no-group.
    #[arg(long = "no-oob", hide = true)]
    no_oob: bool,
    /// The flags of `rf train` that concern the saved model, to be refused in plain words.
    #[arg(long = "output", short = 'o', aliases = ["holdout", "oob", "shard", "quantile-forest", "importance"], hide = true, num_args = 0..=1, default_missing_value = "")]
    for_saved_model: Option<String>,
}

impl Cv {
    pub fn run(self, terminal: Terminal) -> Result<()> {
        if self.for_saved_model.is_some() {
            let flags = "-o, --holdout, --oob, --shard, --quantile-forest and --importance";
            bail!(Usage(format!("rf cv scores the folds and saves no model, so {flags} are for rf train")));
        }
        let data = self.training.load(terminal, self.order.as_deref())?;
        let asked = self.training.forest.overrides();
        let recipe = Overrides { plain: asked.plain || self.no_oob, no_group: asked.no_group || self.no_oob, ..asked }
            .recipe(data.schema.task(), data.dataset.rows());
        let folds = Folds::new(&data, self.folds, &recipe)?;
        let bar = progress::bar(
            terminal,
            "Growing",
            (!recipe.auto_trees).then(|| self.folds * recipe.settings.trees),
            "trees",
        );
        let outcome = cross_validate(&data, &recipe, &folds, &self.ask.plain(), &progress::count_trees(&bar))?;
        drop(bar);

        let subjects = folds.repeats.subjects.as_ref().filter(|_| folds.repeats.groups_subjects());
        let kind = match (&self.order, data.schema.group_name().or(subjects.map(|subjects| &*subjects.column))) {
            (Some(order), _) => format!("forward in {}", quoted(order)),
            (None, Some(group)) => format!("grouped by {}", quoted(group)),
            (None, None) if folds.repeats.together => "with copies kept together".to_owned(),
            (None, None) => "stratified".to_owned(),
        };
        let (target, rows) = (quoted(data.schema.target_name()), counted(outcome.overall.scores.rows(), "row"));
        let title = format!("Cross-validation for {target}: {}, {kind}, {rows}", counted(self.folds, "fold"));
        terminal.result(&outcome, || {
            [
                bold(&title) + "\n",
                fold_table(&outcome),
                evaluation_text::describe(&[("All folds", &outcome.overall)], false),
            ]
            .join("\n")
        })
    }
}

fn fold_table(outcome: &CrossValidation) -> String {
    let figures = |fold: &Evaluation| match &fold.scores {
        Scores::Classification(scores) => vec![
            ("Error", percent(scores.confusion.error())),
            ("Brier score", score(scores.brier)),
            ("ROC AUC", score(scores.roc_auc(fold.positive))),
        ],
        Scores::Regression(scores) => {
            vec![("RMSE", figure(scores.rmse)), ("MAE", figure(scores.mae)), ("R²", score(scores.r2))]
        }
        Scores::Survival(_) | Scores::Several(_) => evaluation_text::segment_figures(fold).split_off(1),
    };
    let mut grid =
        Grid::new(1, ["Fold", "Rows"].into_iter().chain(figures(&outcome.overall).into_iter().map(|(name, _)| name)));
    for (number, fold) in (1..).zip(&outcome.folds) {
        grid.row(
            [count(number), count(fold.scores.rows())]
                .into_iter()
                .chain(figures(fold).into_iter().map(|(_, figure)| figure)),
        );
    }
    grid.text()
}
