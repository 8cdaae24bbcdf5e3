//! Cross-validation: every fold is predicted by a model that has not seen it.

use serde::Serialize;

use crate::cautions::Repeats;
use crate::dataset::Loaded;
use crate::metrics::Outcomes;
use crate::model::{Ask, Evaluation, Model, Recipe};
use crate::table::counted;
use crate::train::{Error, Setting, Watcher, folds};

/// Which rows each fold tests and trains on.
#[derive(Clone, Debug)]
pub struct Folds {
    part_of_row: Vec<usize>,
    count: usize,
    /// Whether fold k trains on parts 0 to k and tests on the next, instead of testing on part k.
    forward: bool,
    /// The copies and subjects that were found, and whether the folds keep them together.
    pub repeats: Repeats,
}

/// The scores of a cross-validation.
#[derive(Clone, Debug, Serialize)]
pub struct CrossValidation {
    /// Of all the folds' predictions together.
    pub overall: Evaluation,
    /// Of each fold.
    pub folds: Vec<Evaluation>,
}

impl Folds {
    /// Folds that go forward in time if the table has an order, and otherwise are stratified and keep groups whole.
    pub fn new(data: &Loaded, count: usize, recipe: &Recipe) -> Result<Self, Error> {
        data.schema.task().has_target("cross-validation")?;
        let forward = data.order.is_some();
        let repeats = if recipe.group && !forward { Repeats::find(data, true) } else { Repeats::default() };
        let dataset = repeats.grouped(data);
        let grouped = dataset.groups.is_some();
        Setting::Folds.require(count >= 2, "must be at least 2")?;
        if forward && data.schema.group_name().is_some() {
            return Err(Error::Conflict(Setting::Order, "cuts the rows by time", Setting::Group));
        }
        let units = if forward {
            "distinct values in the order column"
        } else if grouped {
            "groups"
        } else {
            "rows"
        };
        let too_few = || {
            Error::Unmet(
                Setting::Folds,
                format!("is too high: there are too few {units} for {}", counted(count, "fold")),
            )
        };
        if count > data.dataset.rows() {
            return Err(too_few());
        }
        let parts = count + usize::from(forward);
        let part_of_row = match &data.order {
            Some(times) => periods(times, parts),
            None => folds::deal(&dataset, &vec![1.0; parts], recipe.settings.seed),
        };
        let mut has_rows = vec![false; parts];
        part_of_row.iter().for_each(|&part| has_rows[part] = true);
        if has_rows.contains(&false) { Err(too_few()) } else { Ok(Self { part_of_row, count, forward, repeats }) }
    }

    /// The training rows and the test rows of each fold.
    pub fn iter(&self) -> impl Iterator<Item = (Vec<u32>, Vec<u32>)> {
        (0..self.count).map(|fold| {
            let tested = fold + usize::from(self.forward);
            let rows = (0..self.part_of_row.len() as u32)
                .filter(|&row| !self.forward || self.part_of_row[row as usize] <= tested);
            rows.partition(|&row| self.part_of_row[row as usize] != tested)
        })
    }
}

/// Cuts time into periods of about as many rows each. Rows of one moment stay together, so none predicts another.
fn periods(times: &[f64], count: usize) -> Vec<usize> {
    let mut rows: Vec<usize> = (0..times.len()).collect();
    rows.sort_by(|&a, &b| times[a].total_cmp(&times[b]));
    let moments: Vec<&[usize]> = rows.chunk_by(|&a, &b| times[a] == times[b]).collect();
    let (mut period_of_row, mut period, mut earlier) = (vec![0; times.len()], 0, 0);
    for (index, moment) in moments.iter().enumerate() {
        let (is_due, is_needed) =
            (earlier * count >= (period + 1) * times.len(), moments.len() - index < count - period);
        period += usize::from(index > 0 && (is_due || is_needed));
        moment.iter().for_each(|&row| period_of_row[row] = period);
        earlier += moment.len();
    }
    period_of_row
}

/// Trains by `recipe` on each fold's training rows, and scores what `ask` asks on its test rows.
pub fn cross_validate(
    data: &Loaded,
    recipe: &Recipe,
    folds: &Folds,
    ask: &Ask,
    watcher: Watcher,
) -> Result<CrossValidation, Error> {
    let needs_oob = recipe.steps.any()
        || !recipe.mix.is_empty()
        || recipe.calibrate
        || recipe.auto_trees
        || recipe.settings.balance
        || ask.interval.is_some();
    let mut recipe = Recipe { oob: needs_oob, ..recipe.clone() };
    // The rarer class of one fold need not be that of another.
    let rarer =
        data.schema.classes().filter(|classes| classes.len() == 2).map(|all| &all[data.dataset.target.rarer_of_two()]);
    recipe.decision.positive = recipe.decision.positive.or(rarer.cloned());

    let (mut pooled, mut evaluations, mut overall) = (Vec::new(), Vec::<Evaluation>::new(), None);
    for (training, test) in folds.iter() {
        let model = Model::train_unchecked(&data.with_dataset(data.dataset.take(&training)), &recipe, watcher)?.model;
        let predictor = model.predictor(ask)?;
        let outcomes = predictor.outcomes(&data.dataset.take(&test));
        evaluations.push(predictor.score(&outcomes, &data.schema));
        pooled.push(outcomes);
        if evaluations.len() == folds.count {
            overall = Some(predictor.score(&Outcomes::join(model.forest.output, pooled.drain(..)), &data.schema));
        }
    }
    let mut overall = overall.expect("there are at least two folds");
    // Each fold has intervals of its own width, so their figures are averaged instead of measured again.
    if let Some(coverage) = &mut overall.coverage {
        let parts = evaluations
            .iter()
            .filter_map(|fold| Some((fold.scores.rows() as f64 / overall.scores.rows() as f64, fold.coverage?)));
        coverage.coverage = parts.clone().map(|(share, fold)| share * fold.coverage).sum();
        coverage.mean_width = parts.map(|(share, fold)| share * fold.mean_width).sum();
    }
    Ok(CrossValidation { overall, folds: evaluations })
}
