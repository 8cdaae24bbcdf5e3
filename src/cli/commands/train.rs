//! `rf train`: a table in, a model and its honest error out.

use std::path::PathBuf;
use std::time::Instant;

use crate::cautions::Caution;
use crate::dataset::{ColumnKind, Dataset, Loaded, Task};
use crate::model::{Evaluation, Model, Overrides, Recipe, ShardNumber, Trained, Trees};
use crate::steps::StepsTaken;
use crate::table::{listed, quoted};
use anyhow::{Result, bail};
use clap::Args;
use serde::Serialize;

use super::importance::Ranking;
use crate::cli::csv_out::CsvFlags;
use crate::cli::model_file::ModelOutput;
use crate::cli::oob_file::oob_csv;
use crate::cli::output::Output;
use crate::cli::progress::{self, Growth};
use crate::cli::terminal::{self, Terminal};
use crate::cli::training_flags::TrainingFlags;
use crate::cli::words::{self, counted};
use crate::cli::{Usage, caution_advice, evaluation_text};

/// Grow a forest on a table, report its out-of-bag error, and save it
#[derive(Args)]
#[command(after_help = "\
The out-of-bag (OOB) error scores each row with only the trees that never saw it, so it needs no test file.

Examples:
  rf train data.csv --target Class
  rf train sales.csv.gz --target price --ignore id,notes --trees 200 -o price.json
  rf train claims.csv --target fraud --balance
  rf train trial.csv --target days --event died
  rf train readings.csv --task anomaly
  rf train data.csv --target Class --trees 1 --sampling none --max-features all     One decision tree")]
pub struct Train {
    /// Where to save the model; a name that ends in .rf gives the compact form [default: model.json, keeping the one before as model.previous.json]
    #[arg(long, short, value_name = "MODEL")]
    output: Option<PathBuf>,
    /// Grow only part I (from 1) of N, for rf merge; implies --plain
    #[arg(long, value_name = "I/N", requires = "output", conflicts_with = "oob")]
    shard: Option<ShardNumber>,
    #[command(flatten)]
    pub training: TrainingFlags,
    /// Set this share of the rows aside and score them too; the saved model has not seen them
    #[arg(long, value_name = "SHARE", help_heading = "Estimates")]
    holdout: Option<f64>,
    /// Write each row's OOB prediction, how many trees made it, and its probabilities, as CSV
    #[arg(long, value_name = "FILE", help_heading = "Estimates")]
    oob: Option<PathBuf>,
    /// Skip the OOB predictions; implies --plain and --no-group
    #[arg(long, conflicts_with = "oob", help_heading = "Estimates")]
    no_oob: bool,
    /// Keep the training targets in the model, for predict's --quantiles
    #[arg(long, help_heading = "Estimates")]
    quantile_forest: bool,
    /// Rank the columns too, as rf importance does
    #[arg(long, help_heading = "Estimates")]
    importance: bool,
    #[command(flatten)]
    csv: CsvFlags,
}

#[derive(Serialize)]
pub struct Summary {
    task: String,
    rows: usize,
    features: Vec<String>,
    trees: usize,
    nodes: usize,
    oob: Option<Evaluation>,
    holdout: Option<Evaluation>,
    forward: Option<Evaluation>,
    cautions: Vec<Caution>,
    steps: Option<StepsTaken>,
    /// The share by which endless trees would lower the RMSE, or the root of the Brier score.
    more_trees_gain: Option<f64>,
    balanced_threshold: Option<f64>,
    seconds: Seconds,
    #[serde(flatten)]
    importance: Option<Ranking>,
}

#[derive(Serialize)]
pub struct Seconds {
    pub read: f64,
    pub fit: f64,
    pub write: f64,
}

impl Train {
    pub fn run(self, terminal: Terminal) -> Result<()> {
        let destination = ModelOutput::new(self.output.as_deref(), &self.training.data)?;
        let oob_output = self.oob.as_deref().map(|path| Output::new(Some(path), &self.training.data)).transpose()?;
        if oob_output.as_ref().is_some_and(|oob| destination.collides_with(oob)) {
            bail!(Usage("--oob and the model would go to the same place; name another file".to_owned()));
        }

        if self.shard.is_some() && self.training.forest.trees == Some(Trees::Auto) {
            bail!(Usage("--trees auto judges the whole forest, so --shard needs a number of trees".to_owned()));
        }

        let (data, read) = timed(|| self.training.load(terminal, None))?;
        let recipe = self.recipe(&data.dataset);
        oob_output.iter().try_for_each(|_| data.schema.task().has_target("--oob"))?;
        if oob_output.is_some() && !recipe.has_oob() {
            bail!(Usage(
                "--sampling none leaves no row out of the bag, so there is nothing for --oob to write".to_owned()
            ));
        }
        let (trained, fit) = timed(|| self.grow(terminal, &data, &recipe))?;
        terminal.notes(unscored_note(&trained));
        terminal.notes(below_chance_note(&trained.model));

        if let Some(output) = &oob_output {
            output.write(|out| Ok(out.write_all(&oob_csv(&data, &trained, self.csv))?))?;
        }
        let (saved, write) = timed(|| progress::during(terminal, "Saving", || destination.save(&trained.model)))?;
        let mut summary = Summary::new(&trained, Seconds { read, fit, write })?;
        let rank = || Ranking::of_training(&trained.model, &data, terminal);
        summary.importance = self.importance.then(rank).transpose()?;
        let text = || summary.text(&data, &trained.model, saved);
        if destination.output.is_stdout() || oob_output.is_some_and(|output| output.is_stdout()) {
            return terminal.result_to(&mut anstream::stderr(), &summary, text);
        }
        terminal.result(&summary, text)
    }

    pub fn recipe(&self, dataset: &Dataset) -> Recipe {
        self.overrides().recipe(dataset.target.task(), dataset.rows())
    }

    pub fn overrides(&self) -> Overrides {
        let Self { holdout, no_oob, quantile_forest, .. } = *self;
        Overrides { holdout, no_oob, quantile_forest, ..self.training.forest.overrides() }
    }

    fn grow(&self, terminal: Terminal, data: &Loaded, recipe: &Recipe) -> Result<Trained> {
        let Some(number) = self.shard else {
            let growth = Growth::new(terminal, recipe);
            return Ok(Model::train(data, recipe, &|tree| growth.watch(tree))?);
        };
        let growth = Growth::of(terminal, Some(number.trees(recipe.settings.trees).len()));
        let model = Model::train_shard(data, recipe, number, &|tree| growth.watch(tree))?;
        Ok(Trained { model, oob: None, training_rows: Vec::new(), holdout: None })
    }
}

impl Summary {
    pub fn new(Trained { model, holdout, .. }: &Trained, seconds: Seconds) -> Result<Self> {
        let (header, trees) = (&model.header, model.forest.trees.len());
        Ok(Self {
            task: model.schema().task().to_string(),
            rows: header.training.rows,
            features: model.schema().columns().iter().map(|column| column.name.clone()).collect(),
            trees,
            nodes: model.forest.node_count(),
            oob: model.plain_predictor().oob_evaluation(),
            holdout: holdout.clone(),
            forward: model.plain_predictor().forward_evaluation(),
            cautions: header.cautions(),
            steps: header.steps.clone(),
            more_trees_gain: header.oob.as_ref().and_then(|oob| oob.convergence).map(|rest| rest.remaining_gain(trees)),
            balanced_threshold: header.positive_class().and_then(|class| header.balanced_threshold(class)),
            seconds,
            importance: None,
        })
    }

    pub fn text(&self, data: &Loaded, model: &Model, saved: String) -> String {
        let mut facts = vec![
            ("Task".to_owned(), describe_task(model)),
            ("Rows".to_owned(), self.describe_rows(data)),
            ("Features".to_owned(), describe_columns(data)),
            ("Forest".to_owned(), self.describe_forest(model)),
        ];
        facts.extend(self.steps.as_ref().map(|steps| ("Steps".to_owned(), crate::report::describe_steps(steps))));
        for (name, evaluation) in [("OOB", &self.oob), ("Holdout", &self.holdout)] {
            if let Some(evaluation) = evaluation {
                let (figure, text) = words::headline(evaluation);
                facts.push((format!("{name} {figure}"), text));
                facts.extend(evaluation.targets.iter().map(|(name, own)| {
                    let (figure, text) = words::headline(own);
                    (String::new(), format!("{}: {figure} {text}", quoted(name)))
                }));
                facts.extend(evaluation_text::rare_class_line(evaluation).map(|line| (String::new(), line)));
            }
        }
        facts.extend(caution_advice::facts(model));
        if let Some(shard) = &model.header.training.shard {
            let forest = counted(shard.forest_trees, "tree");
            facts.push(("Shard".to_owned(), format!("{} of {forest}; rf merge joins and scores them", shard.number)));
        } else if model.finds_anomalies() {
            facts.push((
                "Scores".to_owned(),
                "from 0 to 1, and higher is stranger; rf outliers MODEL DATA --top 10 lists the strangest rows"
                    .to_owned(),
            ));
        } else if self.oob.is_none() && self.holdout.is_none() {
            facts.push((
                "OOB".to_owned(),
                "none; for an honest score try --holdout 0.2, or rf eval on other rows".to_owned(),
            ));
        }
        facts.extend(words::monotone(&model.header).map(|text| ("Monotone".to_owned(), text)));
        facts.extend(words::threshold(&model.header).map(|text| ("Threshold".to_owned(), text)));
        if let Some(gain) = self.more_trees_gain {
            let loss = match model.schema().task() {
                Task::Regression => "the RMSE",
                Task::Classification => "the error of the probabilities",
                _ => "the error",
            };
            let hint = if gain > 0.01 && !model.header.recipe.auto_trees { "; try --trees auto" } else { "" };
            facts.push((
                "More trees".to_owned(),
                format!("would lower {loss} by at most {}{hint}", words::percent(gain)),
            ));
        }
        facts.push(("Model".to_owned(), saved));
        terminal::facts(&facts)
            + &self.importance.as_ref().map_or(String::new(), |ranking| format!("\n{}", ranking.text(None)))
    }

    fn describe_rows(&self, data: &Loaded) -> String {
        let aside = self.holdout.as_ref().map_or(0, |holdout| holdout.scores.rows() as usize);
        let dropped = data.dropped_rows.len() + data.dataset.rows() - self.rows - aside;
        let others = [(aside, "set aside"), (dropped, "not used")].into_iter().filter(|&(rows, _)| rows > 0);
        others.fold(words::count(self.rows), |text, (rows, fate)| format!("{text}; {} more {fate}", words::count(rows)))
    }

    fn describe_forest(&self, model: &Model) -> String {
        let per_split = model.header.recipe.settings.feature_counts(model.schema().feature_columns().len()).1;
        let kinds = match model.header.recipe.mix.len() {
            0 if model.finds_anomalies() => "split at random".to_owned(),
            0 => counted(per_split, "feature") + " per split",
            kinds => counted(kinds, "kind") + " mixed",
        };
        let parts = [counted(self.trees, "tree"), kinds, counted(self.nodes, "node")];
        format!("{}, grown in {}", parts.join(", "), words::seconds(self.seconds.fit))
    }
}

pub fn describe_task(model: &Model) -> String {
    let classes =
        model.schema().classes().map_or(String::new(), |classes| format!(" ({})", counted(classes.len(), "class")));
    words::task(model.schema()) + &classes
}

fn describe_columns(data: &Loaded) -> String {
    let mut kinds = [("number", 0), ("category", 0), ("date", 0), ("text", 0)];
    for column in data.schema.columns() {
        let kind = match column.kind {
            ColumnKind::Number => 0,
            ColumnKind::Category { .. } => 1,
            ColumnKind::Date { .. } => 2,
            ColumnKind::Text { .. } => 3,
        };
        kinds[kind].1 += 1;
    }
    let used =
        listed(kinds.into_iter().filter(|&(_, columns)| columns > 0).map(|(kind, columns)| counted(columns, kind)));
    if data.left_out.is_empty() {
        used
    } else {
        format!("{used}; left out: {}", listed(data.left_out.iter().map(|name| quoted(name))))
    }
}

fn unscored_note(trained: &Trained) -> Option<String> {
    let scored = trained.oob.as_ref().map_or(0, |oob| oob.rows.len());
    let unscored = trained.training_rows.len() - scored;
    (unscored > 0 && trained.model.header.recipe.has_oob()).then(|| {
        format!(
            "No tree left out {}, so the OOB scores do not count them. More --trees would.",
            counted(unscored, "row")
        )
    })
}

fn below_chance_note(model: &Model) -> Option<&'static str> {
    crate::report::is_below_chance(model).then_some("The OOB scores are worse than chance. That is how OOB looks when the features say nothing, not a signal in reverse; rf cv gives a second opinion.")
}

pub fn timed<T>(job: impl FnOnce() -> Result<T>) -> Result<(T, f64)> {
    let start = Instant::now();
    Ok((job()?, start.elapsed().as_secs_f64()))
}
