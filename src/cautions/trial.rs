//! A small plain forest, grown on four fifths of the rows and scored on the rest: the latest rows, or other subjects.
//!
//! It is weaker than the model, so what shows a harder task is how it does there against its own out-of-bag rows.

use serde::{Deserialize, Serialize};

use super::Subjects;
use super::repeats::number_groups;
use crate::dataset::{ColumnKind, Dataset, Loaded};
use crate::explain::sample;
use crate::metrics::{Outcomes, Scores, mean};
use crate::model::{Model, Parts, Recipe};
use crate::steps::Steps;
use crate::table::DatePart;
use crate::train::{Settings, UNWATCHED, folds};

const TESTED_SHARE: f64 = 0.2;
/// The trial's rows times its trees, as a share of the model's.
const WORK_SHARE: f64 = 0.03;
/// It has fewer trees before it has fewer rows, since thinning the rows hides what neighbours give away.
const TREES: std::ops::RangeInclusive<usize> = 12..=24;
const LEAST_SAMPLE: usize = 2000;
const LEAST_TESTED: usize = 30;
const MOST_TESTED: usize = 10_000;
/// A loss is clearly worse from this many times another.
const CLEARLY: f64 = 1.15;

/// How a small forest fared on rows that a column sets apart from those it learned from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SplitTrial {
    /// That column.
    pub column: String,
    /// The scores.
    pub scores: Scores,
    /// Whether they are clearly worse than the small forest's own out of bag, and by over two standard errors.
    pub harder: bool,
}

impl SplitTrial {
    /// Whether it shows that a model's out-of-bag scores promise too much.
    pub(super) fn is_worse_than(&self, oob: Option<&Scores>) -> bool {
        self.harder && oob.is_none_or(|oob| self.scores.loss() > CLEARLY * oob.loss())
    }
}

/// Tests on the latest rows. Of several dates it goes by the latest, since what is predicted follows what is known.
pub fn forward(data: &Loaded, recipe: &Recipe, parts: &Parts) -> Option<SplitTrial> {
    let dates = data.schema.column_features().filter_map(|(column, features)| {
        let ColumnKind::Date { parts: date_parts, .. } = &column.kind else { return None };
        let time = features.start + date_parts.iter().position(|&part| part == DatePart::Time)?;
        let times = parts.training.features[time].values.to_vec();
        let mut known: Vec<f64> = times.iter().copied().filter(|time| !time.is_nan()).collect();
        let place = ((1.0 - TESTED_SHARE) * known.len() as f64) as usize;
        let is_usable = 2 * known.len() > times.len() && !is_birth_date(&column.name);
        is_usable.then(|| (*known.select_nth_unstable_by(place, f64::total_cmp).1, &column.name, times))
    });
    let (start, column, times) = dates.max_by(|a, b| a.0.total_cmp(&b.0))?;
    let rows =
        |is_in: &dyn Fn(f64) -> bool| (0..times.len() as u32).filter(|&row| is_in(times[row as usize])).collect();
    run(data, recipe, parts, column, [rows(&|time| time < start), rows(&|time| time >= start)])
}

/// Tests on a fifth of the subjects.
pub fn on_new_subjects(data: &Loaded, recipe: &Recipe, parts: &Parts, subjects: &Subjects) -> Option<SplitTrial> {
    let all = subjects.of_rows(data)?;
    let ids: Vec<f64> = parts.training_rows.iter().map(|&row| all[row as usize]).collect();
    let groups = number_groups(ids.iter().map(|id| (!id.is_nan()).then(|| id.to_bits())).collect());
    let grouped = Dataset { groups: Some(groups), ..parts.training.clone() };
    let sides = folds::deal(&grouped, &[1.0 - TESTED_SHARE, TESTED_SHARE], 0);
    let rows = [0, 1].map(|side| (0..ids.len() as u32).filter(|&row| sides[row as usize] == side).collect());
    run(data, recipe, parts, &subjects.column, rows)
}

/// Such a date orders people by age, not rows by time.
fn is_birth_date(name: &str) -> bool {
    let name = name.to_lowercase();
    name.contains("birth") || name.split(|c: char| !c.is_alphabetic()).any(|word| matches!(word, "dob" | "born"))
}

/// `None` if the rows are too few, or cannot be trained on by themselves.
fn run(data: &Loaded, recipe: &Recipe, parts: &Parts, column: &str, rows: [Vec<u32>; 2]) -> Option<SplitTrial> {
    let [learned, tested] = rows;
    if tested.len() < LEAST_TESTED || learned.len() < tested.len() {
        return None;
    }
    let work = (WORK_SHARE * (recipe.settings.trees * parts.training.rows()) as f64) as usize;
    let trees = (work / learned.len()).clamp(*TREES.start(), *TREES.end());
    let all = Dataset { weights: parts.own_weights.clone(), ..parts.training.clone() };
    let some = |rows: &[u32], most| {
        all.take(&Vec::from_iter(sample(rows.len(), most, 0).iter().map(|&index| rows[index as usize])))
    };
    let small = Recipe {
        settings: Settings { trees, seed: 0, ..recipe.settings.clone() },
        auto_trees: false,
        holdout: None,
        quantile_forest: false,
        group: false,
        steps: Steps::default(),
        mix: Vec::new(),
        ..recipe.clone()
    };
    let table = data.with_dataset(some(&learned, (work / trees).max(LEAST_SAMPLE)));
    let model = Model::train_unchecked(&table, &small, UNWATCHED).ok()?.model;
    let outcomes = model.plain_predictor().outcomes(&some(&tested, MOST_TESTED));
    let (scores, oob) = (Scores::new(&outcomes, all.target.output), model.header.oob?.scores.loss());
    let harder = scores.loss() > CLEARLY * oob && least_loss(&outcomes) > oob;
    Some(SplitTrial { column: column.to_owned(), scores, harder })
}

/// The loss, less two standard errors.
fn least_loss(outcomes: &Outcomes) -> f64 {
    let errors = outcomes.losses();
    let usual = mean(errors.iter().copied());
    let variance = mean(errors.iter().map(|error| (error / usual - 1.0) * (error / usual - 1.0)));
    (usual * (1.0 - 2.0 * (variance / errors.len() as f64).sqrt())).max(0.0).sqrt()
}
