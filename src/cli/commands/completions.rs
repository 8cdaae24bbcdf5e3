//! `rf completions`: a script that completes commands and flags in a shell.

use anyhow::Result;
use clap::{Args, CommandFactory};
use clap_complete::Shell;
use serde_json::json;

use crate::cli::Cli;
use crate::cli::terminal::Terminal;

/// Print a script that completes commands and flags in your shell
#[derive(Args)]
#[command(after_help = "\
Examples:
  source <(rf completions bash)
  rf completions zsh > ~/.zfunc/_rf
  rf completions fish > ~/.config/fish/completions/rf.fish")]
pub struct Completions {
    /// The shell to write for
    shell: Shell,
}

impl Completions {
    pub fn run(self, terminal: Terminal) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "rf", &mut script);
        let script = String::from_utf8(script)?;
        terminal.result(&json!({ "shell": self.shell.to_string(), "script": script }), || script)
    }
}
