//! Joins the shards of one forest, or whole forests, into one model.
//!
//! Shards must agree in everything, and give the model of a single run. Whole forests may differ in seed, size and
//! even rows, as long as their columns and settings are the same.

use serde_json::Value;

use super::join::join;
use super::shard::{OobTotals, Shard};
use super::{Difference, Header, MergeError, Model, Recipe, Run, ShardNumber, Trained};
use crate::dataset::{Dataset, Loaded, Schema};
use crate::steps::Steps;
use crate::train::Settings;
use crate::uncertainty::Oob;

/// Takes models one at a time, so that only one shard's totals per row are in memory beside the running ones.
#[derive(Default)]
pub struct Merger {
    /// Each with the name that messages call it.
    parts: Vec<(String, Model)>,
    oob: Option<OobTotals>,
    is_one_job: bool,
}

impl Merger {
    /// For the parts of one job. They stay in the order given, and a sample of the rows may fairly lack a rare class.
    pub fn of_one_job() -> Self {
        Self { is_one_job: true, ..Self::default() }
    }

    /// Adds a model, if it goes with the others.
    pub fn add(&mut self, name: &str, mut model: Model) -> Result<(), MergeError> {
        let differ =
            |first: &str, difference| MergeError::Differ { first: first.into(), second: name.into(), difference };
        if let Some((first_name, first)) = self.parts.first() {
            self.compare(&first.header, &model.header).map_err(|difference| differ(first_name, difference))?;
        }
        let (runs, shard) = (model.header.runs(), model.header.training.shard.as_mut());
        let repeats = |other: &Model| other.header.runs().iter().any(|run| runs.iter().any(|own| overlap(run, own)));
        if let Some((other, _)) = self.parts.iter().find(|(_, other)| repeats(other)) {
            return Err(differ(
                other,
                shard.map_or(Difference::SameTrees, |shard| Difference::SameShard(shard.number)),
            ));
        }
        match (&mut self.oob, shard.and_then(|shard| shard.oob.take())) {
            (Some(oob), Some(more)) if oob.targets != more.targets => {
                return Err(differ(&self.parts[0].0, Difference::Data));
            }
            (Some(oob), Some(more)) => {
                oob.totals.absorb(more.totals, model.forest.output);
                oob.weights = oob.weights.take().or(more.weights);
            }
            (oob, more) => *oob = more,
        }
        self.parts.push((name.to_owned(), model));
        Ok(())
    }

    /// The columns of the first model, by which to read the training table.
    pub fn schema(&self) -> Option<&Schema> {
        self.parts.first().map(|(_, model)| model.schema())
    }

    /// The joint model. Shards bring their OOB totals; whole forests get an OOB only from their `training` table.
    pub fn finish(self, training: Option<&Loaded>) -> Result<Trained, MergeError> {
        let mut parts: Vec<Model> = self.parts.into_iter().map(|(_, model)| model).collect();
        let are_shards = parts.first().ok_or(MergeError::NoModels)?.header.training.shard.is_some();
        if are_shards || !self.is_one_job {
            parts.sort_by_cached_key(|part| part.header.runs().swap_remove(0));
        }
        check_complete(&parts.iter().filter_map(|part| part.header.training.shard.as_ref()).collect::<Vec<_>>())?;
        let mut model = join(parts).map_err(MergeError::Invalid)?;
        let (mut oob, mut training_rows) = (None, Vec::new());
        if let Some(data) = training {
            model.header.recipe.oob |= !are_shards;
            if model.header.is_pooled() {
                return Err(MergeError::Pooled);
            }
            let set = model.training_set(data)?.ok_or(MergeError::OtherTable)?;
            let answers = model
                .header
                .recipe
                .has_oob()
                .then(|| Oob::new(&model.header.recipe.learned(&set.dataset), &set.bags, &model.forest));
            (oob, training_rows) = (answers.map(|oob| (oob, set.dataset, set.own_weights)), set.rows);
        } else if let Some(OobTotals { targets, weights, totals }) = self.oob {
            let target = model.schema().target_from(targets).ok_or(MergeError::OtherTable)?;
            let answers = Oob::plain(&totals, model.forest.trees.len(), &model.header.link.learned(&target));
            oob = Some((answers, Dataset::new(Vec::new(), target), weights));
        } else if model.header.recipe.calibrate || model.header.recipe.settings.balance {
            return Err(MergeError::NeedsTable);
        }
        let oob = oob.and_then(|(oob, rows, weights)| model.header.learn_from(&oob, &rows, weights.as_deref()));
        model.trim();
        Ok(Trained { model, oob, training_rows, holdout: None })
    }

    fn compare(&self, one: &Header, other: &Header) -> Result<(), Difference> {
        let is_one_table = one.training.fingerprint == other.training.fingerprint;
        let recipes = match (&one.training.shard, &other.training.shard) {
            (Some(a), Some(b)) if a.number.count != b.number.count => {
                return Err(Difference::ShardCounts(a.number, b.number));
            }
            (Some(a), Some(b)) => {
                let [mine, theirs] = [one, other]
                    .map(|header| (header.schema.columns(), header.schema.classes(), header.schema.target_kind()));
                if !is_one_table || mine != theirs {
                    return Err(Difference::Data);
                }
                let recipes = [(one, a), (other, b)].map(|(Header { recipe, checks, .. }, shard)| Recipe {
                    group: checks.repeats.together,
                    settings: Settings { trees: shard.forest_trees, ..recipe.settings.clone() },
                    ..recipe.clone()
                });
                if recipes[0] == recipes[1] && (&a.weighting, one.training.rows) != (&b.weighting, other.training.rows)
                {
                    return Err(Difference::Weighting);
                }
                recipes
            }
            (None, None) => {
                one.schema
                    .difference(&other.schema)
                    .map_or(Ok(()), |difference| Err(Difference::Columns(difference)))?;
                let lacking = [(one, other), (other, one)].map(|(has, lacks)| {
                    let classes = has.schema.classes().into_iter().flatten();
                    classes.filter(|class| lacks.schema.find_class(class).is_none()).cloned().collect::<Vec<_>>()
                });
                if !self.is_one_job && !lacking.concat().is_empty() {
                    return Err(Difference::Classes(lacking.concat()));
                }
                if one.recipe.holdout.is_some() && one.recipe.settings.seed != other.recipe.settings.seed {
                    return Err(Difference::Holdout);
                }
                [one, other].map(|Header { recipe, checks, .. }| {
                    // What matters is whether the bags were drawn by groups, not whether they might have been.
                    let group = is_one_table && checks.repeats.together;
                    let thinning = if is_one_table { recipe.settings.thinning.clone() } else { Vec::new() };
                    let settings = Settings { trees: 0, seed: 0, thinning, ..recipe.settings.clone() };
                    Recipe { settings, auto_trees: false, oob: true, group, steps: Steps::default(), ..recipe.clone() }
                })
            }
            _ => return Err(Difference::ShardAndWhole),
        };
        // A few trees take no steps, and are too few to upset the calibration of a forest that did.
        let is_plain =
            |header: &Header| !header.recipe.steps.any() && header.recipe.settings.trees >= Steps::LEAST_TREES;
        if is_plain(one) && other.recipe.steps.any() || is_plain(other) && one.recipe.steps.any() {
            return Err(Difference::Plain);
        }
        let [Ok(Value::Object(one)), Ok(other)] = recipes.map(serde_json::to_value) else { return Ok(()) };
        let Some((name, value)) = one.into_iter().find(|(name, value)| other[name] != *value) else { return Ok(()) };
        let values = Box::new([value, other[&name].clone()]);
        Err(Difference::Setting(name, values))
    }
}

fn overlap(one: &Run, other: &Run) -> bool {
    one.source() == other.source() && one.first < other.numbers().end && other.first < one.numbers().end
}

/// `shards` are sorted, and all differ.
fn check_complete(shards: &[&Shard]) -> Result<(), MergeError> {
    let count = shards.first().map_or(0, |shard| shard.number.count);
    let absent = (1..=count).filter(|index| shards.binary_search_by_key(index, |shard| shard.number.index).is_err());
    let absent: Vec<ShardNumber> = absent.map(|index| ShardNumber { index, count }).collect();
    if absent.is_empty() { Ok(()) } else { Err(MergeError::MissingShards(absent)) }
}
