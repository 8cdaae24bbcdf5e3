//! `rf effect`: how the prediction follows one or two columns.

use std::ops::Range;
use std::path::PathBuf;

use crate::dataset::Schema;
use crate::explain::{Axis, Columns, Dependence};
use crate::report::{Effect, Labels};
use crate::table::{did_you_mean, listed, quoted};
use anyhow::{Result, bail};
use clap::{Args, ValueEnum};

use crate::cli::csv_out::CsvFlags;
use crate::cli::output::Output;
use crate::cli::records::{Cell, Records};
use crate::cli::table_flags::TableFlags;
use crate::cli::target_flag::TargetFlag;
use crate::cli::terminal::{self, Grid, NAME_WIDTH, Terminal};
use crate::cli::{Usage, model_data, model_file, progress};

const PLOT_WIDTH: usize = 40;
/// A name, and the words before it.
const HEADING_WIDTH: usize = NAME_WIDTH + 20;

/// Show how the prediction follows one or two columns (partial dependence)
#[derive(Args)]
#[command(after_help = "\
Every row is given the same value of the column, and the effect is the mean prediction. A date moves as a whole; a \
name such as 'when (weekday)' moves one part of it. To free text each of its main words is added in turn; \
'review (late)' compares rows with that word and without.

Examples:
  rf effect model.json data.csv --feature age
  rf effect model.json data.csv --feature age --individual 50 -o age.svg
  rf effect model.json data.csv --feature age,region --class yes --format csv")]
pub struct Command {
    /// A model made by rf train
    model: PathBuf,
    /// The rows to average over, or - for standard input
    data: PathBuf,
    /// One column, or two with a comma between
    #[arg(long, value_name = "A[,B]", required = true)]
    feature: Vec<String>,
    /// The class whose probability is shown [default: the rarer of two, else those that move most]
    #[arg(long, allow_hyphen_values = true)]
    class: Option<String>,
    #[command(flatten)]
    target: TargetFlag,
    /// The most values to try for a column [default: 20; for two columns, 10]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(2..=1000))]
    grid: Option<u16>,
    /// Average over a random sample of this many rows
    #[arg(long, value_name = "N", default_value_t = 2000, value_parser = model_data::at_least_one)]
    rows: usize,
    /// Add the curves of this many single rows
    #[arg(long, value_name = "N", num_args = 0..=1, default_missing_value = "30")]
    individual: Option<usize>,
    /// The seed of the sample
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// A table with a plot, CSV, or a picture [default: by the extension of --output, else text]
    #[arg(long)]
    format: Option<Format>,
    #[command(flatten)]
    tables: TableFlags,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    #[value(aliases = ["table", "plot"])]
    Text,
    Csv,
    Svg,
}

impl Command {
    pub fn run(self, terminal: Terminal) -> Result<()> {
        let format = terminal.format(self.format, self.tables.output.as_deref(), Format::Text)?.unwrap_or(Format::Text);
        let output = Output::new(self.tables.output.as_deref(), &[&self.model, &self.data])?;
        let model = model_file::open(&self.model)?;
        let varied = find_features(model.schema(), &self.feature)?;
        if self.individual.is_some() && varied.len() == 2 {
            bail!(Usage("--individual draws curves, so it takes one --feature".to_owned()));
        }
        let all = model_data::features(&model, &self.data, &self.tables.reading, terminal)?;
        let model = self.target.model(model, terminal)?;
        let class = model_data::class(&model, self.class.as_deref())?;
        let steps = self.grid.map_or(20 / varied.len(), usize::from);
        let axes: Vec<Axis> =
            varied.into_iter().map(|features| Axis::for_model(&model, &all, features, steps)).collect();
        if axes.iter().any(|axis| axis.steps.is_empty()) {
            bail!("--feature names a column without a finite value");
        }
        let (rows, individual) =
            (model_data::sample(&all, self.rows, self.seed, terminal), self.individual.unwrap_or(0));
        let dependence =
            progress::following(terminal, "Predicting", |done| Dependence::new(&model, &rows, axes, individual, done));
        let effect = Effect::new(model.schema(), dependence, class);
        terminal.notes(effect.omitted_levels().iter().map(|sentence| format!("{sentence} --grid sets how many.")));
        terminal.notes(
            effect
                .omitted_classes()
                .filter(|_| !terminal.json)
                .map(|sentence| format!("{sentence} --class names another.")),
        );
        match format {
            Format::Csv => write_csv(&effect, self.tables.csv, terminal, &output),
            Format::Svg => terminal.result_in(&output, &effect, || effect.svg()),
            Format::Text if effect.names.len() == 2 => terminal.result_in(&output, &effect, || grid_text(&effect)),
            Format::Text => terminal.result_in(&output, &effect, || plot_text(&effect)),
        }
    }
}

/// The features behind each name: a column's, or one part of a date or a text.
fn find_features(schema: &Schema, lists: &[String]) -> Result<Vec<Range<usize>>, Usage> {
    let (columns, parts) = (Columns::of(schema), schema.feature_names());
    let names = || schema.columns().iter().map(|column| column.name.as_str());
    let find = |name: &str| {
        let whole = names().position(|other| other == name).map(|column| columns.features(column));
        whole.or_else(|| parts.iter().position(|other| other == name).map(|feature| feature..feature + 1))
    };
    let unknown = |name: &str| {
        let hint = did_you_mean(name, names().chain(parts.iter().map(String::as_str)));
        let hint = hint.map_or_else(
            || format!("it uses {}", listed(names().map(quoted))),
            |near| format!("did you mean {}?", quoted(near)),
        );
        Usage(format!("--feature: the model has no column {}; {hint}", quoted(name)))
    };
    let typed = lists.iter().flat_map(|list| {
        if find(list).is_some() { vec![list.as_str()] } else { list.split(',').map(str::trim).collect() }
    });
    let found: Vec<_> = typed.map(|name| find(name).ok_or_else(|| unknown(name))).collect::<Result<_, _>>()?;
    match &found[..] {
        [_] => Ok(found),
        [a, b] if a.end <= b.start || b.end <= a.start => Ok(found),
        _ => Err(Usage("--feature takes one column, or two different ones".to_owned())),
    }
}

/// A dot for each value's effect, on a line over the range of the single rows.
fn plot_text(effect: &Effect) -> String {
    let curves: Vec<Vec<f64>> = effect.outputs.iter().map(|&output| effect.dependence.curve(output)).collect();
    let individual = effect.dependence.individual_curves(effect.outputs[0]);
    let ends = |values: &mut dyn Iterator<Item = f64>| {
        values.fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)))
    };
    let (low, high) = ends(&mut individual.iter().chain(&curves[..1]).flatten().copied());
    let place = |value: f64| ((value - low) / (high - low) * (PLOT_WIDTH - 1) as f64).round() as usize;

    let title = format!("{} to {}", effect.spell(low), effect.spell(high));
    let meanings = effect.outputs.iter().map(|&output| format!("Mean {}", effect.meaning(output)));
    let header: Vec<String> = [effect.names[0].clone(), title].into_iter().chain(meanings).collect();
    let (header, labels) = (Labels::new(&header, HEADING_WIDTH), Labels::new(&effect.labels(0), NAME_WIDTH));
    let mut grid = Grid::new(2, &header.shown);
    for (step, label) in labels.shown.iter().enumerate() {
        let (least, most) = ends(&mut individual.iter().map(|curve| curve[step]));
        let reach = if individual.is_empty() { 0..0 } else { place(least)..place(most) + 1 };
        let mark = |at| {
            if at == place(curves[0][step]) {
                '●'
            } else if reach.contains(&at) {
                '─'
            } else {
                '·'
            }
        };
        let cells = [label.clone(), (0..PLOT_WIDTH).map(mark).collect()];
        grid.row(cells.into_iter().chain(curves.iter().map(|curve| effect.spell(curve[step]))));
    }
    grid.text() + &terminal::key(&[&header, &labels])
}

fn grid_text(effect: &Effect) -> String {
    let (output, names) = (effect.outputs[0], Labels::new(&effect.names, NAME_WIDTH));
    let [down, across] = [0, 1].map(|axis| Labels::new(&effect.labels(axis), NAME_WIDTH));
    let mut grid = Grid::new(1, names.shown[..1].iter().chain(&across.shown));
    for (label, answers) in down.shown.iter().zip(effect.dependence.curve(output).chunks(across.shown.len())) {
        grid.row([label.clone()].into_iter().chain(answers.iter().map(|&answer| effect.spell(answer))));
    }
    let title = format!("Mean {}, with {} across", effect.meaning(output), quoted(&names.shown[1]));
    format!("{}\n\n{}{}", terminal::bold(&title), grid.text(), terminal::key(&[&names, &down, &across]))
}

fn write_csv(effect: &Effect, csv: CsvFlags, terminal: Terminal, output: &Output) -> Result<()> {
    let (dependence, main) = (&effect.dependence, effect.outputs[0]);
    let curves: Vec<Vec<f64>> =
        [dependence.curve(main)].into_iter().chain(dependence.individual_curves(main)).collect();
    let names =
        ["effect".to_owned()].into_iter().chain((1..curves.len()).map(|row| format!("individual_{row}"))).collect();
    let labels: Vec<Vec<String>> = (0..effect.names.len()).map(|axis| effect.labels(axis)).collect();
    Records::new(&effect.names, names, csv, terminal, output).without_table().write_all(
        output,
        curves[0].len(),
        |point| {
            let values = labels
                .iter()
                .zip(dependence.steps(point))
                .map(|(labels, step)| Cell::Text(labels[step].as_str().into()));
            values.chain(curves.iter().map(move |curve| Cell::Number(curve[point])))
        },
    )
}
