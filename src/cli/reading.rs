//! The flags that say how to read a table.

use clap::Args;
use rforest::read::ReadOptions;

#[derive(Args)]
#[command(next_help_heading = "Reading (ordinary files need none of these)")]
pub struct ReadingFlags {
    /// Another spelling of a missing value; repeatable; a number matches by value
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    na: Vec<String>,
}

impl ReadingFlags {
    pub fn options(&self) -> ReadOptions {
        ReadOptions { na: self.na.clone(), ..ReadOptions::default() }
    }
}
