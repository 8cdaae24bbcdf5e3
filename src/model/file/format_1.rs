//! The migration from format 1. It had one group of trees, kept a shard's sums for every class, and stored quantiles as
//! a second copy of each tree.

use serde::Deserialize;

use super::header::{
    StoredForest, StoredGroup, StoredHeader, StoredOob, StoredSettings, StoredShard, StoredTotals, StoredTraining,
};
use super::tree::{StoredQuantiles, StoredTree};
use crate::dataset::Schema;
use crate::uncertainty::Calibration;

#[derive(Deserialize)]
pub struct Header {
    schema: Schema,
    settings: StoredSettings,
    training: StoredTraining<DenseTotals>,
    oob: Option<StoredOob>,
    calibration: Option<Calibration>,
}

#[derive(Deserialize)]
struct DenseTotals {
    sums: Vec<i64>,
    rows: Vec<(u32, u128, Vec<f64>)>,
}

impl Header {
    pub fn migrate(self) -> StoredHeader {
        let Self { schema, settings, training, oob, calibration } = self;
        let StoredTraining { rows, fingerprint, weighting, class_rows, runs, shard, known } = training;
        let sparse = |StoredTotals { targets, weights, totals: DenseTotals { sums, rows } }| {
            let row = |((trees, squares, answers), sums): (_, &[i64])| {
                (trees, squares, answers, (0..).zip(sums.iter().copied()).filter(|&(_, sum)| sum != 0).collect())
            };
            let totals = rows.into_iter().zip(sums.chunks_exact(schema.output().width().max(1))).map(row).collect();
            StoredTotals { targets, weights, totals }
        };
        let shard = shard.map(|StoredShard { number, forest_trees, weighting, oob }| StoredShard {
            number,
            forest_trees,
            weighting,
            oob: oob.map(sparse),
        });
        let training = StoredTraining { rows, fingerprint, weighting, class_rows, runs, shard, known };
        let groups = vec![StoredGroup { trees: settings.trees, weight: 1.0, corrects: false }];
        StoredHeader {
            schema,
            settings,
            training,
            oob,
            calibration,
            forest: StoredForest { groups, range: None, steps: None, calibrations: Vec::new() },
            profile: None,
            checks: Default::default(),
        }
    }
}

/// A tree, with the leaves of its copy as its quantiles.
pub fn with_quantiles(tree: StoredTree, copy: StoredTree) -> StoredTree {
    StoredTree {
        quantiles: Some(StoredQuantiles { count: copy.class_count, target: copy.class, weight: copy.weight }),
        ..tree
    }
}
