//! What a forest learns from and predicts on: column-major features and a target, all as numbers.
//!
//! Training settles a [`Schema`] from a table; prediction reads another table as that schema says. Both turn a column
//! into features by the same code, so a row gets the same numbers whichever way it comes.

mod batches;
mod data;
mod describe;
mod encode;
mod error;
mod fingerprint;
mod given;
mod identifiers;
mod learn;
mod levels;
mod like;
mod loaded;
mod matcher;
mod note;
mod roles;
mod row_hash;
mod rows;
mod sampling;
mod schema;
mod segments;
mod target;
mod types;
mod union;

pub use batches::Batches;
pub use data::{Dataset, Feature, Features, Output, Target, Task};
pub use describe::{ColumnSummary, ColumnType, Description, describe};
pub use error::{BadCell, BadValue, Error, Instead};
pub(crate) use identifiers::{is_person_like, is_subject_like};
pub use learn::{from_table, load};
pub use like::{features_like, load_like, load_like_by, table_like, table_segments};
pub use loaded::Loaded;
pub use note::{FarColumn, Note};
pub use roles::{Role, Roles};
pub use row_hash::{count_copies, hash_features, hash_rows};
pub use sampling::{Draw, Sampler};
pub use schema::{ColumnKind, Schema, SchemaColumn};
pub use segments::Segments;
pub(crate) use union::Renumbering;
pub use union::SchemaDifference;
