//! How new rows differ from training's, judged from a [`Profile`] whose size does not depend on the number of rows.
//!
//! A column is summarised by its first feature, so a date by its time; free text also by its commonest words. Rows
//! count once each, whatever their weights.

mod bins;
mod compare;
mod profile;
mod ranges;

pub use compare::{ColumnDrift, Comparison, Event, NoProfile};
pub use profile::Profile;
pub use ranges::RangeCheck;

use crate::dataset::Schema;

/// For each column, the position of its first feature.
fn first_features(schema: &Schema) -> Vec<usize> {
    schema.column_features().map(|(_, features)| features.start).collect()
}

/// A value that JSON can hold, and that can be subtracted from any other.
fn bounded(value: f64) -> f64 {
    value.clamp(-1e300, 1e300)
}
