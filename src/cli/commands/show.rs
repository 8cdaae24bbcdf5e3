//! `rf show`: a model's settings and shape, or one of its trees.

use std::path::PathBuf;

use crate::report::{Outline, Overview};
use anyhow::{Result, bail};
use clap::{Args, ValueEnum};

use crate::cli::output::Output;
use crate::cli::target_flag::TargetFlag;
use crate::cli::terminal::{self, Terminal};
use crate::cli::{Usage, model_file, words};

/// Show a model's settings and shape, or one of its trees
#[derive(Args)]
#[command(after_help = "\
Each node gives its answer and the weight of the training rows that reached it. A level that a tree never saw goes \
where missing values go.

Examples:
  rf show
  rf show --tree 1 --depth 3
  rf show model.json --tree 7 --depth 4 -o tree.svg
  rf show --tree 1 --format dot | dot -Tpdf > tree.pdf")]
pub struct Show {
    /// A model made by rf train
    #[arg(default_value = model_file::DEFAULT)]
    model: PathBuf,
    /// Show this tree, counted from 1 [default with --depth or --format: 1]
    #[arg(long, value_name = "N")]
    tree: Option<usize>,
    /// Show only this many splits down from the root [default: all]
    #[arg(long, value_name = "D")]
    depth: Option<usize>,
    #[command(flatten)]
    target: TargetFlag,
    /// How to show the tree [default: by the extension of --output, else text]
    #[arg(long)]
    format: Option<Format>,
    /// Write to this file instead of standard output
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Text,
    #[value(alias = "gv")]
    Dot,
    Svg,
}

impl Show {
    pub fn run(self, terminal: Terminal) -> Result<()> {
        let format = terminal.format(self.format, self.output.as_deref(), Format::Text)?;
        let output = Output::new(self.output.as_deref(), &[&self.model])?;
        let model = model_file::open(&self.model)?;
        let Some(number) = self.tree.or((self.depth.is_some() || format.is_some()).then_some(1)) else {
            let overview = Overview::new(&model);
            return terminal.result_in(&output, &overview, || terminal::facts(&overview.facts()));
        };
        let model = self.target.model(model, terminal)?;
        let Some(tree) = model.forest.trees.get(number.wrapping_sub(1)) else {
            let trees = words::counted(model.forest.trees.len(), "tree");
            bail!(Usage(format!("there is no tree {number}: the model has {trees}, counted from 1")));
        };
        let outline = Outline::new(&model, tree, self.depth);
        terminal.result_in(&output, &outline, || match format.unwrap_or(Format::Text) {
            Format::Text => outline.rules(),
            Format::Dot => outline.dot(),
            Format::Svg => outline.svg(),
        })
    }
}
