//! All of a model file but its trees, as format 2 has it. docs/model-format.md describes the keys.

use serde::{Deserialize, Serialize};

use super::format_1;
use crate::cautions::Checks;
use crate::dataset::Schema;
use crate::drift::Profile;
use crate::forest::{Combine, TreeGroup};
use crate::metrics::Scores;
use crate::model::shard::OobTotals;
use crate::model::{
    ClassWeights, Decision, Header, KnownRows, Model, Monotone, OobSummary, Recipe, Run, Shard, ShardNumber, Training,
};
use crate::steps::{Kind, Steps, StepsTaken};
use crate::train::{Criterion, Direction, FeatureCount, Sampling, Settings, Splitter};
use crate::uncertainty::{Calibration, Conformal, Convergence, Link, OobSums, RowSums};

#[derive(Serialize, Deserialize)]
pub struct StoredHeader {
    pub schema: Schema,
    pub settings: StoredSettings,
    pub training: StoredTraining<Vec<StoredRow>>,
    pub oob: Option<StoredOob>,
    pub calibration: Option<Calibration>,
    pub forest: StoredForest,
    #[serde(default)]
    pub profile: Option<Profile>,
    #[serde(default, skip_serializing_if = "Checks::is_empty")]
    pub checks: Checks,
}

#[derive(Serialize, Deserialize)]
pub struct StoredForest {
    pub groups: Vec<StoredGroup>,
    pub range: Option<[f64; 2]>,
    pub steps: Option<StepsTaken>,
    /// For each of several targets that has classes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub calibrations: Vec<Calibration>,
}

/// Keys with a default are those that format 1 lacks.
#[derive(Serialize, Deserialize)]
pub struct StoredSettings {
    pub trees: usize,
    max_features: FeatureCount,
    tree_features: FeatureCount,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    tree_rows: Option<usize>,
    criterion: Criterion,
    splitter: Splitter,
    min_split: usize,
    min_leaf: usize,
    #[serde(default)]
    min_leaf_weight: f64,
    max_depth: Option<usize>,
    max_leaves: Option<usize>,
    min_gain: f64,
    #[serde(default)]
    ccp_alpha: f64,
    sampling: Sampling,
    sample_fraction: f64,
    balance: bool,
    #[serde(default)]
    balance_weights: bool,
    #[serde(default)]
    thinning: Vec<u16>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    monotone: Vec<Direction>,
    combine: Combine,
    seed: u64,
    auto_trees: bool,
    class_weights: Option<ClassWeights>,
    holdout: Option<f64>,
    oob: bool,
    calibrate: bool,
    quantile_forest: bool,
    #[serde(default)]
    log_target: bool,
    #[serde(default)]
    steps: Steps,
    #[serde(default)]
    mix: Vec<Kind>,
    #[serde(flatten)]
    decision: Decision,
    #[serde(flatten)]
    effects: Monotone,
    #[serde(default)]
    group: bool,
}

#[derive(Serialize, Deserialize)]
pub struct StoredTraining<Totals> {
    pub rows: usize,
    pub fingerprint: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub weighting: String,
    pub class_rows: Vec<usize>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub runs: Vec<Run>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shard: Option<StoredShard<Totals>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub known: Option<KnownRows>,
}

#[derive(Serialize, Deserialize)]
pub struct StoredShard<Totals> {
    pub number: ShardNumber,
    pub forest_trees: usize,
    pub weighting: String,
    pub oob: Option<StoredTotals<Totals>>,
}

#[derive(Serialize, Deserialize)]
pub struct StoredTotals<Totals> {
    /// Column after column.
    pub targets: Vec<f64>,
    pub weights: Option<Vec<f64>>,
    pub totals: Totals,
}

/// A shard has one for each row, so it leaves the names out: trees, squares, answers, and each output with its sum.
pub type StoredRow = (u32, u128, Vec<f64>, Vec<(u32, i64)>);

#[derive(Serialize, Deserialize)]
pub struct StoredOob {
    scores: Scores,
    convergence: Option<Convergence>,
    conformal: Option<Conformal>,
}

#[derive(Serialize, Deserialize)]
pub struct StoredGroup {
    pub trees: usize,
    pub weight: f64,
    pub corrects: bool,
}

/// Copies the fields that the library and the file call by the same names, in both directions.
macro_rules! convert_settings {
    (settings: $($setting:ident)*; recipe: $($step:ident)*) => {
        impl From<Recipe> for StoredSettings {
            fn from(Recipe { settings: Settings { $($setting),* }, $($step),* }: Recipe) -> Self {
                Self { $($setting,)* $($step),* }
            }
        }

        impl From<StoredSettings> for Recipe {
            fn from(StoredSettings { $($setting,)* $($step),* }: StoredSettings) -> Self {
                Self { settings: Settings { $($setting),* }, $($step),* }
            }
        }
    };
}

convert_settings!(
    settings: trees max_features tree_features tree_rows criterion splitter min_split min_leaf min_leaf_weight
        max_depth max_leaves min_gain ccp_alpha sampling sample_fraction balance balance_weights thinning monotone
        combine seed;
    recipe: auto_trees class_weights holdout oob calibrate quantile_forest log_target steps mix decision effects
        group
);

impl StoredHeader {
    /// Parses a header of any version that can be read.
    pub fn parse(json: &[u8], version: u64) -> serde_json::Result<Self> {
        if version == 1 {
            serde_json::from_slice(json).map(format_1::Header::migrate)
        } else {
            serde_json::from_slice(json)
        }
    }

    pub fn of(Model { header, forest, .. }: &Model) -> Self {
        let Header {
            schema,
            recipe,
            training,
            oob,
            link: Link { range, calibration, by_target, .. },
            steps,
            profile,
            checks,
        } = header.clone();
        let Training { rows, fingerprint, weighting, class_rows, runs, shard, known } = training;
        let store_totals = |OobTotals { targets, weights, totals }| {
            let row = |(row, sums): (RowSums, &[_])| (row.trees, row.squares, row.answers, sums.to_vec());
            StoredTotals {
                targets: targets.concat(),
                weights,
                totals: totals.rows.into_iter().zip(totals.sums.rows()).map(row).collect(),
            }
        };
        let shard = shard.map(|Shard { number, forest_trees, weighting, oob }| StoredShard {
            number,
            forest_trees,
            weighting,
            oob: oob.map(store_totals),
        });
        let calibrations = by_target.into_iter().map(|(_, calibration)| calibration).collect();
        let group = |&TreeGroup { trees, weight, corrects }| StoredGroup { trees, weight, corrects };
        Self {
            schema,
            settings: recipe.into(),
            training: StoredTraining { rows, fingerprint, weighting, class_rows, runs, shard, known },
            oob: oob.map(|OobSummary { scores, convergence, conformal }| StoredOob { scores, convergence, conformal }),
            calibration,
            forest: StoredForest { groups: forest.groups.iter().map(group).collect(), range, steps, calibrations },
            profile,
            checks,
        }
    }

    pub fn into_parts(self) -> (Header, Vec<TreeGroup>) {
        let Self {
            schema,
            settings,
            training,
            oob,
            calibration,
            forest: StoredForest { groups, range, steps, calibrations },
            profile,
            checks,
        } = self;
        let StoredTraining { rows, fingerprint, weighting, class_rows, runs, shard, known } = training;
        let load_totals = |StoredTotals::<Vec<StoredRow>> { targets, weights, totals: rows }| {
            let mut totals = OobSums::new(0, false);
            for (trees, squares, answers, sums) in rows {
                totals.rows.push(RowSums { trees, squares, answers });
                totals.sums.push(sums);
            }
            OobTotals {
                targets: targets.chunks(totals.rows.len().max(1)).map(<[_]>::to_vec).collect(),
                weights,
                totals,
            }
        };
        let shard = shard.map(|StoredShard { number, forest_trees, weighting, oob }| Shard {
            number,
            forest_trees,
            weighting,
            oob: oob.map(load_totals),
        });
        let training = Training { rows, fingerprint, weighting, class_rows, runs, shard, known };
        let oob = oob.map(|StoredOob { scores, convergence, conformal }| OobSummary { scores, convergence, conformal });
        let group = |StoredGroup { trees, weight, corrects }| TreeGroup { trees, weight, corrects };
        let recipe = Recipe::from(settings);
        let with_classes = schema.several().iter().filter(|target| target.classes.is_some());
        let by_target = with_classes.map(|target| target.channels).zip(calibrations).collect();
        let link = Link { range, calibration, by_target, ..recipe.link() };
        (
            Header { schema, recipe, training, oob, link, steps, profile, checks },
            groups.into_iter().map(group).collect(),
        )
    }
}
