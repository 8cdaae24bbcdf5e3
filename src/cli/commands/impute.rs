//! `rf impute`: the same table, with its blanks filled.

use std::path::PathBuf;

use crate::dataset::Roles;
use crate::impute::{FillError, Filled, Imputation};
use crate::read::Source;
use crate::table::{listed, quoted};
use anyhow::Result;
use clap::Args;

use crate::cli::output::Output;
use crate::cli::records::{Cell, Records};
use crate::cli::table_flags::TableFlags;
use crate::cli::terminal::Terminal;
use crate::cli::{model_data, progress, words};

/// Fill a table's blanks with forests, and leave every other cell as it was written
#[derive(Args)]
#[command(after_help = "\
Each column is learned from those closest to it. rf train needs none of this, since it takes blanks as they are. If \
the table is for training, --ignore the target, or it will leak into the filled cells.

Examples:
  rf impute data.csv -o filled.csv
  rf impute data.csv --ignore price --na -999")]
pub struct Impute {
    /// The table, or - for standard input
    data: PathBuf,
    /// Neither fill these columns nor learn from them
    #[arg(long, value_name = "COLUMNS")]
    ignore: Vec<String>,
    /// Use these columns although they look like IDs
    #[arg(long = "use", value_name = "COLUMNS")]
    use_anyway: Vec<String>,
    /// Treat these columns as categories although they hold numbers
    #[arg(long, value_name = "COLUMNS")]
    categorical: Vec<String>,
    /// Learn from the words in these columns of free text, whose own blanks stay
    #[arg(long, value_name = "COLUMNS")]
    text: Vec<String>,
    /// The trees in each column's forest
    #[arg(long, value_name = "N", default_value_t = Imputation::default().trees, value_parser = model_data::at_least_one)]
    trees: usize,
    /// How often each column is learned, each time from the others as last filled
    #[arg(long, value_name = "N", default_value_t = Imputation::default().passes, value_parser = model_data::at_least_one)]
    passes: usize,
    /// The same seed gives the same table
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    tables: TableFlags,
}

impl Impute {
    pub fn run(self, terminal: Terminal) -> Result<()> {
        let output = Output::new(self.tables.output.as_deref(), &[&self.data])?;
        let roles = Roles {
            ignore: self.ignore,
            use_anyway: self.use_anyway,
            categorical: self.categorical,
            text: self.text,
            ..Roles::default()
        };
        let (source, how) =
            (Source::new(self.data), Imputation { trees: self.trees, passes: self.passes, seed: self.seed });
        let filled = progress::following(terminal, "Filling", |done| {
            Filled::new(&source, &self.tables.reading.options(), roles, how, done)
        });
        // The exit status follows the error's own type.
        let Filled { names, cells, counts, kept, dialect, notes } = filled.map_err(|error| match error {
            FillError::Reading(error) => anyhow::Error::from(error),
            FillError::OneColumn => {
                anyhow::anyhow!("{error}; a column that only names the row does not count unless --use says so")
            }
            FillError::Training(error) => error.into(),
        })?;
        terminal.reading_notes(notes);
        if let Some((column, text)) = kept.first() {
            let cells = listed(kept.iter().map(|(column, text)| format!("{} in {}", quoted(text), quoted(column))));
            let flag = shlex::try_quote(&format!("{column}={text}")).unwrap_or_default().into_owned();
            terminal.note(format!("Kept as a level: {cells}. If it stands for a blank, --na {flag} has it filled."));
        }
        terminal.note(match counts.iter().map(|(_, cells)| cells).sum::<usize>() {
            0 => "There were no blanks to fill.".to_owned(),
            total => {
                let columns =
                    counts.iter().map(|(name, cells)| format!("{} in {}", words::count(*cells), quoted(name)));
                format!("Filled {}: {}.", words::counted(total, "cell"), listed(columns))
            }
        });

        let records = Records::new(&[], names, self.tables.csv.separated_by(dialect.delimiter), terminal, &output);
        let write = |out: &mut dyn std::io::Write| {
            out.write_all(&if dialect.header { records.header() } else { Vec::new() })?;
            Ok(records
                .write(out, cells[0].len(), |row| cells.iter().map(move |column| Cell::Text(column[row].into())))?)
        };
        output.write(write).map(drop)
    }
}
