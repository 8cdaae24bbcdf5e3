//! `rf export`: a model in another form.

use std::path::PathBuf;

use crate::export::onnx;
use crate::model::Form;
use anyhow::{Context, Result, bail};
use clap::{Args, ValueEnum};
use serde::Serialize;

use crate::cli::output::Output;
use crate::cli::target_flag::TargetFlag;
use crate::cli::terminal::{self, Terminal};
use crate::cli::{Usage, model_file, progress, words};

/// Save a model as JSON, in the compact form, or as ONNX
#[derive(Args)]
#[command(after_help = "\
JSON and the compact form hold the same, and every command opens both. An ONNX graph has one input for each column, \
under its name; its outputs are prediction and, for classes, probabilities.

Examples:
  rf export model.json -o model.rf
  rf export model.rf -o model.json
  rf export model.json -o model.onnx")]
pub struct Export {
    /// A model made by rf train
    #[arg(default_value = model_file::DEFAULT)]
    model: PathBuf,
    /// The file to write: .json, .rf (compact) or .onnx
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
    /// The form to write [default: from the name of the file]
    #[arg(long)]
    format: Option<Format>,
    #[command(flatten)]
    target: TargetFlag,
}

#[derive(Clone, Copy, ValueEnum, Serialize)]
#[serde(rename_all = "snake_case")]
enum Format {
    Json,
    Rf,
    Onnx,
}

#[derive(Serialize)]
struct Summary {
    format: Format,
    trees: usize,
    bytes: u64,
}

impl Export {
    pub fn run(self, terminal: Terminal) -> Result<()> {
        let by_name = || Format::from_str(self.output.extension()?.to_str()?, true).ok();
        let format = self.format.or_else(by_name).ok_or_else(|| {
            Usage(format!("{} does not end in .json, .rf or .onnx; rename it, or pass --format", self.output.display()))
        })?;
        let output = Output::new(Some(&self.output), &[&self.model])?;
        let (model, form) = match format {
            Format::Json | Format::Rf if self.target.name.is_some() => {
                bail!(Usage("--target is for ONNX; the other forms hold the whole model".to_owned()))
            }
            Format::Json => (model_file::open_part(&self.model)?, Some(Form::Json)),
            Format::Rf => (model_file::open_part(&self.model)?, Some(Form::Compact)),
            Format::Onnx if self.target.name.is_some() => {
                (self.target.model(model_file::open(&self.model)?, terminal)?, None)
            }
            Format::Onnx => (model_file::open(&self.model)?, None),
        };
        let refused = || format!("cannot export {} as ONNX", self.model.display());
        let bytes = progress::during(terminal, "Saving", || match form {
            Some(form) => output.write(|out| Ok(model.write(form, out)?)),
            None => {
                let graph = onnx::to_bytes(&model).with_context(refused)?;
                output.write(|out| Ok(out.write_all(&graph)?))
            }
        })?;
        if form.is_none() && model.quantiles.is_some() {
            terminal.note("The graph gives the prediction alone; for quantiles, use rf predict or Python.");
        }
        if form.is_none() && model.schema().time_grid().is_some() {
            terminal.note("The graph gives the risk alone; for curves and median times, use rf predict or Python.");
        }
        let summary = Summary { format, trees: model.forest.trees.len(), bytes };
        let text = || terminal::facts(&[("Model", format!("{} ({})", output.name(), words::bytes(bytes)))]);
        terminal.result_beside(&output, &summary, text)
    }
}
