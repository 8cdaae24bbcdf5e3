//! The command line: the [commands], and beside them the flags and output that they share.

pub mod allocator;
mod ask_flags;
mod caution_advice;
pub mod commands;
mod confusion_text;
mod csv_out;
mod decision_flags;
pub mod early_exit;
mod evaluation_text;
mod model_advice;
mod model_data;
mod model_file;
mod oob_file;
mod output;
mod prediction_rows;
mod progress;
mod reading;
pub mod reading_advice;
mod records;
mod screen_table;
mod stream;
mod table_flags;
mod target_flag;
pub mod terminal;
mod training_flags;

use std::ffi::OsString;
use std::io;

use crate::report::words;
use crate::{dataset, simd};
use anyhow::{Context, Result, ensure};
use clap::{Args, Parser};

use commands::Command;
use terminal::Terminal;

const MOST_THREADS: usize = 4096;

/// Train a random forest on a table, predict with it, and see how good it is
#[derive(Parser)]
#[command(
    name = "rf",
    version,
    arg_required_else_help = true,
    max_term_width = 100,
    after_help = "\
Examples:
  rf train data.csv --target Class     Train, print the out-of-bag error, write model.json
  rf predict model.json test.csv       Print a prediction for each row
  rf eval                              Show the confusion matrix and scores of model.json"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    general: General,
}

#[derive(Args)]
#[command(next_help_heading = "General", next_display_order = 900)]
struct General {
    /// Print the result as JSON
    #[arg(long, global = true)]
    json: bool,
    /// Print no notes or progress
    #[arg(long, short, global = true)]
    quiet: bool,
    /// Threads to use; never changes a result [default: all cores, as is -1]
    #[arg(long, alias = "n-jobs", global = true, value_name = "N", allow_negative_numbers = true, value_parser = parse_threads)]
    threads: Option<usize>,
}

/// A mistake in the command line that only shows once it has been parsed.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Usage(String);

/// Runs the program, and returns its exit status.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let arguments = Vec::from_iter(arguments);
    let Cli { command, general } = match Cli::try_parse_from(&arguments) {
        Ok(cli) => cli,
        Err(error) => {
            error.print().ok();
            return error.exit_code() as u8;
        }
    };
    let terminal = Terminal { json: general.json, quiet: general.quiet };
    match start(general.threads).and_then(|()| command.run(terminal, &arguments)) {
        Ok(()) => 0,
        Err(error) if is_closed_pipe(&error) => 0,
        Err(error) => {
            let advised = |cause| model_advice::message(cause).or_else(|| reading_advice::message(cause));
            let words = |cause| advised(cause).unwrap_or_else(|| cause.to_string());
            terminal.error(error.chain().map(words).collect::<Vec<_>>().join(": "));
            if is_usage(&error) { 2 } else { 1 }
        }
    }
}

fn start(threads: Option<usize>) -> Result<()> {
    if std::env::var_os("RF_SIMD").is_some_and(|cap| !cap.is_empty() && !simd::CAPS.iter().any(|known| cap == *known)) {
        return Err(Usage(format!("RF_SIMD must be {}, or unset", simd::CAPS.join(" or "))).into());
    }
    allocator::fit_heaps_to_cap();
    let asked = threads.unwrap_or(0);
    let count = if asked > 0 { asked } else { std::thread::available_parallelism().map_or(1, usize::from) };
    let refused = || {
        let threads = words::counted(count, "thread");
        format!("cannot start {threads}; use fewer --threads, or raise the limit on memory or processes")
    };
    ensure!(allocator::has_room_for_threads(count + 1), refused());
    early_exit::watch_signals().with_context(refused)?;
    rayon::ThreadPoolBuilder::new().num_threads(asked).build_global().map_err(|_| anyhow::anyhow!(refused()))
}

/// 0 is how rayon spells "all cores".
fn parse_threads(text: &str) -> Result<usize, String> {
    match text.parse() {
        Ok(threads @ 1..=MOST_THREADS) => Ok(threads),
        _ if text == "-1" => Ok(0),
        _ => Err(format!("use 1 to {MOST_THREADS}, or -1 for all cores")),
    }
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

fn is_usage(error: &anyhow::Error) -> bool {
    error.is::<Usage>()
        || error.downcast_ref().is_some_and(crate::train::Error::is_usage)
        || error.downcast_ref().is_some_and(dataset::Error::is_usage)
}
