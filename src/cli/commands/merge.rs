//! `rf merge`: shards, or whole forests, in; one model out.

use std::path::PathBuf;

use crate::dataset;
use crate::model::{Evaluation, Merger, Model};
use crate::read::{Source, expand};
use anyhow::Result;
use clap::Args;
use serde::Serialize;

use super::train;
use crate::cli::model_file::{self, ModelOutput};
use crate::cli::progress;
use crate::cli::reading::ReadingFlags;
use crate::cli::terminal::{self, Terminal};
use crate::cli::words::{self, counted};

/// Join the shards of a forest, or forests grown on the same columns
#[derive(Args)]
#[command(after_help = "\
All the shards of a forest give the very model that one run would, with its out-of-bag (OOB) scores. Whole forests \
must have the same settings; grow them with different seeds to add trees.

Examples:
  rf merge part-1.rf part-2.rf part-3.rf -o model.rf
  rf merge seed-0.json seed-1.json --data data.csv -o model.json")]
pub struct Merge {
    /// Shards from rf train --shard, in any order, or whole models
    #[arg(value_name = "MODEL", required = true)]
    models: Vec<PathBuf>,
    /// Where to save the model; a name that ends in .rf gives the compact form
    #[arg(long, short, value_name = "MODEL")]
    output: PathBuf,
    /// The table that whole forests were grown on, to work out their joint OOB scores
    #[arg(long, value_name = "DATA")]
    data: Option<PathBuf>,
    #[command(flatten)]
    reading: ReadingFlags,
}

#[derive(Serialize)]
struct Summary {
    task: String,
    models: usize,
    trees: usize,
    nodes: usize,
    /// Whether the trees were grown on different tables.
    pooled: bool,
    oob: Option<Evaluation>,
}

impl Merge {
    pub fn run(mut self, terminal: Terminal) -> Result<()> {
        self.models = self.models.iter().flat_map(expand).collect();
        let inputs: Vec<PathBuf> = self.models.iter().chain(&self.data).cloned().collect();
        let destination = ModelOutput::new(Some(&self.output), &inputs)?;
        let mut merger = Merger::default();
        let bar = progress::bar(terminal, "Reading", Some(self.models.len()), "models");
        for path in &self.models {
            merger.add(&path.display().to_string(), model_file::open_part(path)?)?;
            bar.add(1);
        }
        drop(bar);
        let read = |(path, schema)| dataset::load_like(&Source::new(path), &self.reading.options(), schema);
        let data = self.data.as_ref().zip(merger.schema()).map(read).transpose()?;
        let model = progress::during(terminal, "Merging", || merger.finish(data.as_ref()))?.model;
        terminal.notes(why_no_oob(&model));
        let saved = progress::during(terminal, "Saving", || destination.save(&model))?;

        let summary = Summary {
            task: model.schema().task().to_string(),
            models: self.models.len(),
            trees: model.forest.trees.len(),
            nodes: model.forest.node_count(),
            pooled: model.header.is_pooled(),
            oob: model.plain_predictor().oob_evaluation(),
        };
        terminal.result_beside(&destination.output, &summary, || summary.text(&model, saved))
    }
}

impl Summary {
    fn text(&self, model: &Model, saved: String) -> String {
        let [trees, nodes, models] = [(self.trees, "tree"), (self.nodes, "node"), (self.models, "file")]
            .map(|(count, noun)| counted(count, noun));
        let (figure, oob) = self.oob.as_ref().map_or(("", "none".to_owned()), words::headline);
        terminal::facts(&[
            ("Task", train::describe_task(model)),
            ("Forest", format!("{trees}, {nodes}, from {models}")),
            (&format!("OOB {figure}"), oob),
            ("Model", saved),
        ])
    }
}

fn why_no_oob(model: &Model) -> Option<&'static str> {
    if model.header.is_pooled() && !model.finds_anomalies() {
        return Some("The forests were grown on different data, so the result has no OOB scores or intervals.");
    }
    (model.header.oob.is_none() && model.header.recipe.has_oob())
        .then_some("The result has no OOB scores or intervals. Pass the training table with --data to work them out.")
}
