//! Shadows: copies of the columns in a random order of rows. They have the same values, and cannot tell anything.

use super::{Columns, Stream, shuffled};
use crate::dataset::{Dataset, Features};
use crate::train::{FeatureCount, Settings};

/// A dataset of some real columns followed by shadows, and settings of its own for one round.
pub(super) struct Shadowed {
    pub dataset: Dataset,
    pub columns: Columns,
    pub settings: Settings,
}

impl Shadowed {
    /// The columns `real`, then `sets` shadows of every column, each set in an order of its own.
    pub fn new(
        dataset: &Dataset,
        columns: &Columns,
        real: &[usize],
        sets: usize,
        settings: &Settings,
        round: usize,
    ) -> Self {
        let mut features: Vec<_> =
            real.iter().flat_map(|&column| dataset.features[columns.features(column)].to_vec()).collect();
        for set in 0..sets {
            let order = shuffled(dataset.rows(), settings.seed, Stream::Shadows, round * sets + set);
            features.extend_from_slice(&dataset.features.take(&order));
        }
        // A count of features was meant for the table without shadows.
        let scaled = |count| match count {
            FeatureCount::Count(count) => {
                FeatureCount::Fraction((count as f64 / dataset.features.len() as f64).min(1.0))
            }
            rule => rule,
        };
        let settings = Settings {
            max_features: scaled(settings.max_features),
            tree_features: scaled(settings.tree_features),
            seed: settings.seed.wrapping_add(round as u64),
            ..settings.clone()
        };
        let widths = real
            .iter()
            .copied()
            .chain((0..sets).flat_map(|_| 0..columns.count()))
            .map(|column| columns.features(column).len());
        Self {
            dataset: Dataset { features: Features::new(features), ..dataset.clone() },
            columns: Columns::with_widths(widths),
            settings,
        }
    }
}
