//! `rf explain`: the SHAP values of each row, or its main reasons in words. It streams, like `rf predict`.

use std::path::PathBuf;

use crate::dataset::Batches;
use crate::explain::{Columns, Shap};
use crate::forest::Combine;
use crate::model::Model;
use crate::read::{ReadOptions, Source};
use crate::report::Letter;
use crate::table::quoted;
use anyhow::Result;
use clap::Args;

use crate::cli::output::Output;
use crate::cli::records::{Cell, Records};
use crate::cli::table_flags::TableFlags;
use crate::cli::target_flag::TargetFlag;
use crate::cli::terminal::Terminal;
use crate::cli::{model_data, model_file, progress, stream};

/// The most SHAP values, or probabilities, held at once.
const MOST_VALUES: usize = 1 << 22;

/// Say how much each value of a row pushed its prediction up or down, as CSV
#[derive(Args)]
#[command(after_help = "\
In each row, base and the SHAP values add up to explained: the prediction, or a class's probability. \
With --json each row is one JSON object.

Examples:
  rf explain model.json test.csv -o shap.csv
  rf explain model.json test.csv --top 3 --keep id
  rf explain model.json test.csv --class Gentoo")]
pub struct Explain {
    /// A model made by rf train
    model: PathBuf,
    /// The rows to explain, or - for standard input
    data: PathBuf,
    /// Give the K strongest reasons for each row's answer in words, instead of a number for every column
    #[arg(long, value_name = "K", value_parser = model_data::at_least_one)]
    top: Option<usize>,
    /// The class whose probability is explained [default: the positive one of two; with --top or more classes, each row's label]
    #[arg(long, allow_hyphen_values = true)]
    class: Option<String>,
    #[command(flatten)]
    target: TargetFlag,
    /// Copy these input columns to the front of each row
    #[arg(long, value_name = "COLUMNS")]
    keep: Vec<String>,
    #[command(flatten)]
    tables: TableFlags,
}

impl Explain {
    pub fn run(self, terminal: Terminal) -> Result<()> {
        let output = Output::new(self.tables.output.as_deref(), &[&self.model, &self.data])?;
        let model = model_file::open(&self.model)?;
        let options = ReadOptions { prompt: true, ..self.tables.reading.options() };
        let mut batches = Batches::open(&Source::new(&self.data), &options, model.schema(), &self.keep)?;
        let model = self.target.model(model, terminal)?;
        let (schema, class) = (model.schema(), model_data::class(&model, self.class.as_deref())?);
        let class = class.filter(|_| self.top.is_none() || self.class.is_some());
        terminal.notes(meaning(&model, class));

        let (columns, letter, mut ranges) = (Columns::of(schema), Letter::new(schema), model.range_check());
        let top = self.top.map(|top| top.min(columns.count()));
        let mut names = ["prediction", "explained", "base"].map(str::to_owned).to_vec();
        match top {
            Some(top) => names.extend((1..=top).map(|rank| format!("reason_{rank}"))),
            None => names.extend(schema.columns().iter().map(|column| format!("shap_{}", column.name))),
        }
        names.extend(schema.classes().map(|_| "class".to_owned()));
        let records = Records::new(batches.kept_names(), names, self.tables.csv, terminal, &output);
        let rows_at_once = (MOST_VALUES / columns.count().max(model.forest.output.width())).max(1);

        output.write(|out| {
            stream::each_batch(&mut batches, records.header(), out, |batch, out| {
                for chosen in (0..batch.features.rows() as u32).collect::<Vec<_>>().chunks(rows_at_once) {
                    let rows = batch.features.take(chosen);
                    let answers = model.predict(&rows);
                    let outputs = Shap::outputs(&answers, class);
                    let shap = progress::following(terminal, "Explaining", |done| {
                        Shap::new(model.linked(), &rows, &columns, &outputs, done)
                    });
                    let reasons = |row: usize, top| {
                        let texts = letter.reasons(&rows, (&answers, &shap), row, outputs[row], top);
                        texts.into_iter().map(|text| Cell::Text(text.into())).collect::<Vec<_>>()
                    };
                    records.write(out, chosen.len(), |row| {
                        let kept = batch.kept.iter().map(|column| Cell::Text(column[chosen[row] as usize].into()));
                        let own = [
                            Cell::target(schema.classes(), answers.points[row]),
                            Cell::Number(shap.explained[row]),
                            Cell::Number(shap.base[row]),
                        ];
                        let values = || shap.row(row).iter().copied().map(Cell::Number).collect();
                        let class = schema.classes().map(|_| Cell::target(schema.classes(), outputs[row] as f64));
                        kept.chain(own)
                            .chain(top.map_or_else(values, |top| reasons(row, top)))
                            .chain(class)
                            .collect::<Vec<_>>()
                    })?;
                }
                ranges.add(&batch.features);
                Ok(())
            })
        })?;
        terminal.reading_notes(batches.notes().into_iter().chain(ranges.note()));
        Ok(())
    }
}

/// What the explained number is, unless it is simply the prediction.
fn meaning(model: &Model, class: Option<usize>) -> Option<String> {
    let Some(classes) = model.schema().classes() else {
        let median = "A median has no exact SHAP values, so the explained number is the mean of the trees.";
        return (model.forest.combine == Combine::Median).then(|| median.to_owned());
    };
    let class = class.map_or("each row's predicted class".to_owned(), |class| quoted(&classes[class]));
    Some(format!("The explained number is the probability of {class}; --class names another."))
}
