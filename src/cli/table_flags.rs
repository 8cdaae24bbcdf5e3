//! The flags of a command that reads a table and writes another.

use std::path::PathBuf;

use clap::Args;

use super::csv_out::CsvFlags;
use super::reading::ReadingFlags;

#[derive(Args)]
pub struct TableFlags {
    /// Write to this file instead of standard output
    #[arg(long, short, value_name = "FILE")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub csv: CsvFlags,
    #[command(flatten)]
    pub reading: ReadingFlags,
}
