//! `rf select`: which columns beat noise.

use crate::explain::{self, Columns, Decision, Verdict};
use crate::model::Trees;
use anyhow::{Result, bail};
use clap::Args;
use serde::Serialize;

use crate::cli::terminal::{self, Grid, Terminal};
use crate::cli::training_flags::TrainingFlags;
use crate::cli::{Usage, model_data, progress, words};

/// Many small forests decide better than a few large ones.
const USUAL_TREES: usize = 100;
/// More rejected columns are only counted on the screen.
const MOST_REJECTED: usize = 10;

/// Find every column that tells more about the target than noise would (Boruta)
#[derive(Args)]
#[command(after_help = "\
Each round grows a forest (of 100 trees, or more for a wide table, unless --trees says otherwise) on the columns and \
on shuffled copies of them. A column that keeps beating the luckiest copy is confirmed.

Examples:
  rf select data.csv --target Class
  rf select genes.csv --target type --rounds 50 --json")]
pub struct Select {
    /// The most forests to grow
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = model_data::at_least_one)]
    rounds: usize,
    #[command(flatten)]
    training: TrainingFlags,
}

#[derive(Serialize)]
struct Selection<'a> {
    confirmed: Vec<&'a str>,
    tentative: Vec<&'a str>,
    rejected: Vec<&'a str>,
    features: Vec<Entry<'a>>,
}

#[derive(Serialize)]
struct Entry<'a> {
    feature: &'a str,
    #[serde(flatten)]
    verdict: Verdict,
}

impl Select {
    pub fn run(self, terminal: Terminal) -> Result<()> {
        if self.training.forest.trees == Some(Trees::Auto) {
            bail!(Usage("every round grows as many trees, so --trees must be a number".to_owned()));
        }
        let data = self.training.load(terminal, None)?;
        data.schema.task().has_target("selecting columns")?;
        let mut recipe = self.training.forest.recipe(&data.dataset);
        if self.training.forest.trees.is_none() {
            recipe.settings.trees = USUAL_TREES.max(explain::trees_for_width(&data.dataset));
        }
        let (prepared, parts) = recipe.prepare(&data)?;
        recipe.settings.monotone = prepared.settings.monotone;
        let (rows, columns) = (parts.training, Columns::of(&data.schema));
        let verdicts = progress::following(terminal, "Selecting", |done| {
            explain::boruta(&recipe.learned(&rows), &columns, &recipe.settings, self.rounds, done)
        })?;

        let named = data.schema.columns().iter().zip(verdicts);
        let mut features: Vec<Entry> =
            named.map(|(column, verdict)| Entry { feature: &column.name, verdict }).collect();
        features.sort_by(|a, b| {
            a.verdict.decision.cmp(&b.verdict.decision).then(b.verdict.score.total_cmp(&a.verdict.score))
        });
        let [confirmed, tentative, rejected] =
            [Decision::Confirmed, Decision::Tentative, Decision::Rejected].map(|decision| {
                features.iter().filter(|entry| entry.verdict.decision == decision).map(|entry| entry.feature).collect()
            });
        let selection = Selection { confirmed, tentative, rejected, features };
        terminal.result(&selection, || selection.text())
    }
}

impl Selection<'_> {
    fn text(&self) -> String {
        let hidden = self.rejected.len().saturating_sub(MOST_REJECTED);
        let mut grid = Grid::new(2, ["Column", "Decision", "Beat the noise", "Score"]);
        for Entry { feature, verdict } in &self.features[..self.features.len() - hidden] {
            let (decision, hits) =
                (format!("{:?}", verdict.decision).to_lowercase(), format!("{} of {}", verdict.hits, verdict.rounds));
            grid.row([terminal::short(feature), decision, hits, format!("{:.1}", verdict.score)]);
        }
        let [confirmed, tentative, rejected] =
            [&self.confirmed, &self.tentative, &self.rejected].map(|names| words::count(names.len()));
        let title = format!("{confirmed} confirmed, {tentative} tentative, {rejected} rejected");
        let more = if hidden > 0 {
            format!("… and {} more rejected; --json lists them all.", words::count(hidden))
        } else {
            String::new()
        };
        format!("{}\n\n{}{more}", terminal::bold(&title), grid.text())
    }
}
