//! `rf eval`: how good a model is, on its out-of-bag rows or on a labelled file.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;

use crate::model::{Evaluation, Judged, SegmentScores};
use crate::read::Source;
use crate::table::quoted;
use serde::Serialize;

use crate::cli::ask_flags::AskFlags;
use crate::cli::reading::ReadingFlags;
use crate::cli::terminal::{self, Terminal};
use crate::cli::{Usage, evaluation_text, model_data, model_file, progress, words};

/// Show a model's confusion matrix and scores
#[derive(Args)]
#[command(after_help = "\
Without a table these are the out-of-bag (OOB) scores that training stored. With one, its scores stand beside them.

Examples:
  rf eval
  rf eval test.csv
  rf eval fraud.json test.csv --positive yes --threshold 0.2
  rf eval model.json test.csv --by region
  rf eval price.json test.csv --interval 0.9")]
pub struct Eval {
    /// A model made by rf train [default: model.json]
    model: Option<PathBuf>,
    /// A table that has the target column, or - for standard input
    data: Option<PathBuf>,
    #[command(flatten)]
    ask: AskFlags,
    /// For two classes, show what each threshold would do and whether the probabilities come true [default: if one is rare]
    #[arg(long, alias = "reliability")]
    thresholds: bool,
    /// Also score each level of this column, or each quarter of a number or a date
    #[arg(long, value_name = "COLUMN")]
    by: Option<String>,
    #[command(flatten)]
    reading: ReadingFlags,
}

#[derive(Serialize)]
struct Outcome {
    task: String,
    oob: Option<Evaluation>,
    test: Option<Evaluation>,
    training_rows: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    by: Option<Vec<SegmentScores>>,
}

impl Eval {
    pub fn run(self, terminal: Terminal) -> Result<()> {
        let (model_path, data_path) = model_file::model_and_data(self.model, self.data);
        let model = model_file::open(&model_path)?;
        model.schema().task().has_target("scoring a model")?;
        let predictor = model.predictor(&self.ask.ask(&model, terminal))?;
        if self.thresholds && predictor.positive.is_none() {
            bail!(Usage("--thresholds is for a model of two classes".to_owned()));
        }
        if self.by.is_some() && data_path.is_none() {
            bail!(Usage("--by needs a table, since the model keeps no rows; the training file will do".to_owned()));
        }

        let mut outcome = Outcome {
            task: model.schema().task().to_string(),
            oob: predictor.oob_evaluation(),
            test: None,
            training_rows: None,
            by: None,
        };
        let mut subject = "Out-of-bag scores".to_owned();
        if let Some(path) = &data_path {
            let (data, segments) = model_data::labelled_by(&model, path, self.by.as_deref(), &self.reading, terminal)?;
            let (source, overlap, is_own) = (Source::new(path), model.overlap(&data), model.was_trained_on(&data));
            let mut ranges = model.range_check();
            ranges.add(&data.dataset.features);
            terminal.reading_notes(ranges.note());
            outcome.training_rows = Some(overlap.rows);
            if !is_own || segments.is_some() {
                let Judged { rows, outcomes } =
                    progress::during(terminal, "Predicting", || predictor.judge(&data, &overlap))?;
                outcome.test = (!is_own && !rows.is_empty()).then(|| predictor.score(&outcomes, &data.schema));
                outcome.by = segments.map(|segments| predictor.score_by(&outcomes, rows, &segments, &data.schema));
            }
            if !is_own {
                subject = format!("Scores on {source}");
            } else if outcome.oob.is_some() {
                terminal.note(format!(
                    "{source} is the data that this model was trained on, so these are its out-of-bag scores."
                ));
            } else {
                terminal.note(format!("{source} is the data that this model was trained on, and it has no out-of-bag scores to report instead. Scores on it would flatter the model; use other rows, or rf cv."));
            }
        } else if outcome.oob.is_none() {
            terminal.note(format!(
                "This model has no out-of-bag scores. Give it labelled rows: rf eval {} DATA",
                model_path.display()
            ));
        }

        terminal.result(&outcome, || {
            let columns = [("Test", &outcome.test), ("OOB", &outcome.oob)];
            let columns: Vec<_> =
                columns.into_iter().filter_map(|(name, evaluation)| Some((name, evaluation.as_ref()?))).collect();
            let Some((_, main)) = columns.first() else { return "No scores to show.".to_owned() };
            let title = format!(
                "{subject} for {}, {}",
                quoted(model.schema().target_name()),
                words::counted(main.scores.rows(), "row")
            );
            let by = self.by.as_ref().zip(outcome.by.as_ref());
            let by = by.map_or(String::new(), |(column, segments)| evaluation_text::by_segment(column, segments));
            let overall = match self.by.is_some() && !self.thresholds {
                true => evaluation_text::side_by_side(&columns),
                false => evaluation_text::describe(&columns, self.thresholds),
            };
            format!("{}\n\n{overall}\n{by}", terminal::bold(&title))
        })
    }
}
