//! Joins the shards of one forest, or whole forests, into one model.
//!
//! Shards must agree in everything, and give the model of a single run. Whole forests may differ in seed, size and
//! even rows, as long as their columns and settings are the same.

use serde_json::Value;

use super::join::join;
use super::shard::{OobTotals, Shard};
use super::{Header, Model, Recipe, Run, Trained};
use crate::dataset::{Loaded, Schema, Target};
use crate::table::listed;
use crate::train::Settings;

/// Why models cannot be joined.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct MergeError(String);

macro_rules! require {
    ($holds:expr, $($message:tt)*) => {
        if !$holds {
            return Err(MergeError(format!($($message)*)));
        }
    };
}

/// Takes models one at a time, so that only one shard's totals per row are in memory beside the running ones.
#[derive(Default)]
pub struct Merger {
    /// Each with the name that messages call it.
    parts: Vec<(String, Model)>,
    oob: Option<OobTotals>,
}

impl Merger {
    /// Adds a model, if it goes with the others.
    pub fn add(&mut self, name: &str, mut model: Model) -> Result<(), MergeError> {
        if let Some((first_name, first)) = self.parts.first() {
            let difference = difference(&first.header, &model.header);
            require!(difference.is_none(), "{first_name} and {name} {}", difference.unwrap_or_default());
        }
        let runs = model.header.runs();
        for (other_name, other) in &self.parts {
            let repeats = other.header.runs().iter().any(|run| runs.iter().any(|own| overlap(run, own)));
            let what = || match &model.header.training.shard {
                Some(shard) => format!("are both shard {}; give each shard once", shard.number),
                None => "hold the same trees; to add trees, train again with another --seed".to_owned(),
            };
            require!(!repeats, "{other_name} and {name} {}", what());
        }
        match (&mut self.oob, model.header.training.shard.as_mut().and_then(|shard| shard.oob.take())) {
            (Some(oob), Some(more)) => {
                require!(oob.targets == more.targets, "{name} was grown on other targets than the shards before it");
                oob.totals.absorb(more.totals);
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
        require!(!parts.is_empty(), "there are no models to merge");
        parts.sort_by_key(|part| part.header.training.shard.as_ref().map(|shard| shard.number.index));
        check_complete(&parts.iter().filter_map(|part| part.header.training.shard.as_ref()).collect::<Vec<_>>())?;
        let are_shards = parts[0].header.training.shard.is_some();
        let mut model = join(parts).map_err(MergeError)?;
        let (totals, training_rows) = match training {
            Some(data) => {
                model.header.recipe.oob |= !are_shards;
                totals_from(&model, data)?
            }
            None => (self.oob, Vec::new()),
        };
        let recipe = &model.header.recipe;
        require!(
            totals.is_some() || !(recipe.calibrate || recipe.settings.balance),
            "these forests calibrate their probabilities on out-of-bag predictions, so joining them takes their one \
             training table; pass it with --data"
        );
        let classes = model.forest.classes;
        let oob = totals.and_then(|OobTotals { targets, totals }| totals.finish(&Target { values: targets, classes }));
        let oob = oob.map(|oob| model.header.learn_from(oob));
        Ok(Trained { model, oob, training_rows, holdout: None })
    }
}

fn overlap(one: &Run, other: &Run) -> bool {
    one.source() == other.source() && one.first < other.numbers().end && other.first < one.numbers().end
}

/// What keeps two models apart, as the end of a sentence about both.
fn difference(one: &Header, other: &Header) -> Option<String> {
    let recipes = match (&one.training.shard, &other.training.shard) {
        (Some(a), Some(b)) if a.number.count != b.number.count => {
            return Some(format!("are shards {} and {}, so they divide the forest differently", a.number, b.number));
        }
        (Some(a), Some(b)) => {
            let is_same = one.training.fingerprint == other.training.fingerprint
                && (one.schema.columns(), one.schema.classes()) == (other.schema.columns(), other.schema.classes());
            if !is_same {
                return Some("were grown on different data; every shard must read the same table".to_owned());
            }
            let whole = |header: &Header, shard: &Shard| Recipe {
                settings: Settings { trees: shard.forest_trees, ..header.recipe.settings.clone() },
                ..header.recipe.clone()
            };
            let recipes = [whole(one, a), whole(other, b)];
            if recipes[0] == recipes[1] && (&a.weighting, one.training.rows) != (&b.weighting, other.training.rows) {
                return Some("were grown on data with different weights or groups".to_owned());
            }
            recipes
        }
        (None, None) => {
            if let Some(difference) = one.schema.difference(&other.schema) {
                return Some(format!("were grown on different columns: {difference}"));
            }
            if one.recipe.holdout.is_some() && one.recipe.settings.seed != other.recipe.settings.seed {
                return Some("set different rows aside with --holdout; train both without it".to_owned());
            }
            [one, other].map(|Header { recipe, .. }| Recipe {
                settings: Settings { trees: 0, seed: 0, ..recipe.settings.clone() },
                auto_trees: false,
                oob: true,
                ..recipe.clone()
            })
        }
        _ => return Some("are a shard and a whole forest; merge the shards on their own first".to_owned()),
    };
    let [Ok(Value::Object(one)), Ok(other)] = recipes.map(serde_json::to_value) else { return None };
    let (name, value) = one.iter().find(|(name, value)| other[name] != **value)?;
    Some(format!("were grown with different settings: {} is {value} and {}", name.replace('_', "-"), other[name]))
}

/// `shards` are sorted, and all differ.
fn check_complete(shards: &[&Shard]) -> Result<(), MergeError> {
    let count = shards.first().map_or(0, |shard| shard.number.count);
    let absent = (1..=count).filter(|index| shards.binary_search_by_key(index, |shard| shard.number.index).is_err());
    let absent = || listed(absent.map(|index| format!("{index}/{count}")));
    require!(shards.len() == count, "shards are missing: {}; grow them with rf train --shard", absent());
    Ok(())
}

/// The OOB totals of whole forests, and the rows of `data` that they are for.
fn totals_from(model: &Model, data: &Loaded) -> Result<(Option<OobTotals>, Vec<u32>), MergeError> {
    let pooled = "the forests were grown on different tables, so they have no joint OOB; drop --data";
    require!(!model.header.is_pooled(), "{pooled}");
    let training = model.training_set(data).map_err(|error| MergeError(format!("--data: {error}")))?;
    let training =
        training.ok_or_else(|| MergeError("--data is not the table that the forests were grown on".into()))?;
    Ok((model.oob_totals(&training.dataset), training.rows))
}
