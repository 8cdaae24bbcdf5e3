//! Why models cannot be joined.

use super::ShardNumber;
use crate::table::{listed, quoted_list};

/// Each variant's message is its documentation.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
#[non_exhaustive]
pub enum MergeError {
    #[error("{first} and {second} {difference}")]
    Differ { first: String, second: String, difference: Difference },
    #[error("there are no models to merge")]
    NoModels,
    #[error("shards are missing: {}", listed(.0.iter().map(ToString::to_string)))]
    MissingShards(Vec<ShardNumber>),
    #[error(
        "these forests calibrate their probabilities on out-of-bag predictions, so joining them takes their one training table"
    )]
    NeedsTable,
    #[error("the forests were grown on different tables, so they have no joint OOB")]
    Pooled,
    #[error("that is not the table that the forests were grown on")]
    OtherTable,
    #[error(transparent)]
    Table(#[from] crate::train::Error),
    #[error("the joint model would not be valid: {0}")]
    Invalid(String),
}

/// What keeps two models apart. Each variant's message, the rest of a sentence about both, is its documentation.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
#[non_exhaustive]
pub enum Difference {
    #[error("are shards {0} and {1}, so they divide the forest differently")]
    ShardCounts(ShardNumber, ShardNumber),
    #[error("are both shard {0}; give each shard once")]
    SameShard(ShardNumber),
    #[error("hold the same trees")]
    SameTrees,
    #[error("were grown on different data; every shard must read the same table")]
    Data,
    #[error("were grown on data with different weights or groups")]
    Weighting,
    #[error("were grown on different columns: {0}")]
    Columns(crate::dataset::SchemaDifference),
    #[error("do not both know the classes {}, and a forest would vote against every class that it lacks", quoted_list(.0))]
    Classes(Vec<String>),
    #[error("set different rows aside as their holdout; train both without one")]
    Holdout,
    #[error("are a plain forest and one that took the default steps")]
    Plain,
    #[error("are a shard and a whole forest; merge the shards on their own first")]
    ShardAndWhole,
    #[error("were grown with different settings: {} is {} and {}", .0.replace('_', "-"), .1[0], .1[1])]
    Setting(String, Box<[serde_json::Value; 2]>),
}
