//! A file for each command.

mod completions;
mod cv;
mod drift;
mod effect;
mod eval;
mod explain;
mod export;
mod importance;
mod impute;
mod inspect;
mod man;
mod merge;
mod outliers;
pub mod predict;
mod report;
mod select;
mod show;
mod similar;
pub mod train;
mod tune;

use std::ffi::OsString;

use anyhow::Result;
use clap::Subcommand;

use super::terminal::Terminal;

#[derive(Subcommand)]
#[allow(clippy::large_enum_variant, reason = "only one is ever made")]
pub enum Command {
    Train(train::Train),
    Predict(predict::Predict),
    Eval(eval::Eval),
    Drift(drift::Drift),
    Cv(cv::Cv),
    Tune(tune::Tune),
    Inspect(inspect::Inspect),
    Show(show::Show),
    Importance(importance::Command),
    Select(select::Select),
    Explain(explain::Explain),
    Effect(effect::Command),
    Similar(similar::Similar),
    Outliers(outliers::Outliers),
    Impute(impute::Impute),
    Report(report::Report),
    Merge(merge::Merge),
    Export(export::Export),
    Completions(completions::Completions),
    Man(man::Man),
}

impl Command {
    pub fn run(self, terminal: Terminal, arguments: &[OsString]) -> Result<()> {
        match self {
            Self::Train(command) => command.run(terminal),
            Self::Predict(command) => command.run(terminal),
            Self::Eval(command) => command.run(terminal),
            Self::Drift(command) => command.run(terminal),
            Self::Cv(command) => command.run(terminal),
            Self::Tune(command) => command.run(terminal, arguments),
            Self::Inspect(command) => command.run(terminal),
            Self::Show(command) => command.run(terminal),
            Self::Importance(command) => command.run(terminal),
            Self::Select(command) => command.run(terminal),
            Self::Explain(command) => command.run(terminal),
            Self::Effect(command) => command.run(terminal),
            Self::Similar(command) => command.run(terminal),
            Self::Outliers(command) => command.run(terminal),
            Self::Impute(command) => command.run(terminal),
            Self::Report(command) => command.run(terminal),
            Self::Merge(command) => command.run(terminal),
            Self::Export(command) => command.run(terminal),
            Self::Completions(command) => command.run(terminal),
            Self::Man(command) => command.run(terminal),
        }
    }
}
