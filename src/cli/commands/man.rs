//! `rf man`: the manual, made from the same definitions as `--help`.

use crate::table::{listed, quoted};
use anyhow::{Result, bail};
use clap::{Args, Command, CommandFactory};
use serde_json::json;

use crate::cli::terminal::Terminal;
use crate::cli::{Cli, Usage};

/// Print the manual, for man to show
#[derive(Args)]
#[command(after_help = "\
Examples:
  rf man | man -l -
  rf man train | man -l -
  rf man > ~/.local/share/man/man1/rf.1")]
pub struct Man {
    /// Print this command's page alone [default: one page with all commands]
    command: Option<String>,
}

impl Man {
    pub fn run(self, terminal: Terminal) -> Result<()> {
        let mut program = Cli::command().disable_help_subcommand(true);
        program.build();
        let page = match &self.command {
            None => whole_manual(&program)?,
            Some(name) => {
                let Some(command) = program.find_subcommand(name) else {
                    let names = listed(program.get_subcommands().map(|command| command.get_name().to_owned()));
                    bail!(Usage(format!("there is no command {}; the commands are {names}", quoted(name))));
                };
                page(command)?
            }
        };
        terminal.result(&json!({ "page": page }), || page)
    }
}

/// The program's page, with each command's as one more section, so that a single file is all there is to install.
fn whole_manual(program: &Command) -> Result<String> {
    let mut manual = page(program)?;
    for command in program.get_subcommands() {
        manual += &format!(".SH \"RF {}\"\n", command.get_name().to_uppercase());
        let page = page(command)?;
        let sections = &page[page.find(".SH SYNOPSIS").unwrap_or(0)..];
        manual += &format!("\n{sections}").replace("\n.SH ", "\n.SS ")[1..];
    }
    Ok(manual)
}

fn page(command: &Command) -> Result<String> {
    let mut roff = Vec::new();
    clap_mangen::Man::new(command.clone()).source(concat!("rf ", env!("CARGO_PKG_VERSION"))).render(&mut roff)?;
    Ok(String::from_utf8(roff)?.replace("\n.SH EXTRA\n", "\n.SH NOTES\n"))
}
