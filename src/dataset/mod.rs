//! What a forest learns from and predicts on: column-major features and a target, all as numbers.
//!
//! Training settles a [`Schema`] from a table; prediction reads another table as that schema says. Both turn a column
//! into features by the same code, so a row gets the same numbers whichever way it comes.

mod bad_rows;
mod batches;
mod data;
mod describe;
mod encode;
mod error;
mod events;
mod fingerprint;
mod given;
mod identifiers;
mod learn;
mod levels;
mod like;
mod loaded;
mod matcher;
mod note;
mod output;
mod roles;
mod row_hash;
mod rows;
mod sampling;
mod schema;
mod segments;
mod several;
mod target;
mod target_kind;
mod time_grid;
mod truth;
mod types;
mod union;
mod vocabulary;
mod words;

pub use batches::{Batch, Batches};
pub use data::{Dataset, Feature, Features};
pub use describe::{ColumnSummary, ColumnType, Description, describe};
pub use error::{BadCell, BadValue, Error, Instead, TaskProblem};
pub(crate) use identifiers::{is_person_like, is_subject_like};
pub use learn::{from_table, load};
pub use like::{features_like, load_like, load_like_by, table_like, table_segments};
pub use loaded::Loaded;
pub use note::{FarColumn, Note};
pub use output::{Output, Task};
pub use roles::{Role, Roles};
pub use row_hash::{count_copies, hash_features, hash_rows};
pub use sampling::{Draw, Sampler};
pub use schema::{ColumnKind, Schema, SchemaColumn};
pub use segments::Segments;
pub use several::{Channels, TargetColumn};
pub use target_kind::{NamedTarget, TargetKind};
pub use time_grid::TimeGrid;
pub use truth::{Detail, Target};
pub(crate) use union::Renumbering;
pub use union::SchemaDifference;
