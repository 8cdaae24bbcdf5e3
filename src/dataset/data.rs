//! The numeric form of a table. Names and spellings live in the schema, not here.

use super::Target;
use super::truth::pick;
use crate::table::Numbers;

/// One input of the forest. NaN marks a missing value; infinities are ordered values.
#[derive(Clone, Debug)]
pub struct Feature {
    /// The numbers, or for a category the index of each row's level.
    pub values: Numbers,
    /// For a category, how many levels it has.
    pub levels: Option<usize>,
    /// Whether it is one of the many that a column of free text gives.
    pub is_text: bool,
}

impl Feature {
    /// A feature whose values are ordered.
    pub fn number(values: impl Into<Numbers>) -> Self {
        Self { values: values.into(), levels: None, is_text: false }
    }

    /// A feature whose values are indices into `levels` unordered levels.
    pub fn category(codes: impl Into<Numbers>, levels: usize) -> Self {
        Self { values: codes.into(), levels: Some(levels), is_text: false }
    }
}

/// Features of equal length.
#[derive(Clone, Debug, Default)]
pub struct Features(Vec<Feature>);

impl Features {
    /// # Panics
    /// If the features differ in length.
    pub fn new(features: Vec<Feature>) -> Self {
        let features = Self(features);
        assert!(features.iter().all(|feature| feature.values.len() == features.rows()), "features differ in length");
        features
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.0.first().map_or(0, |feature| feature.values.len())
    }

    /// The given rows, in that order.
    pub fn take(&self, rows: &[u32]) -> Self {
        Self(self.iter().map(|feature| Feature { values: feature.values.take(rows), ..*feature }).collect())
    }
}

impl std::ops::Deref for Features {
    type Target = [Feature];

    fn deref(&self) -> &[Feature] {
        &self.0
    }
}

/// Features and target, row for row.
#[derive(Clone, Debug)]
pub struct Dataset {
    /// The inputs.
    pub features: Features,
    /// The output.
    pub target: Target,
    /// How much each row counts in splits and leaves: positive and finite. `None` means 1 each.
    pub weights: Option<Vec<f64>>,
    /// Each row's group, numbered from 0. A group goes in or out of a bag or a fold as a whole.
    pub groups: Option<Vec<u32>>,
}

impl Dataset {
    /// A dataset without weights or groups.
    pub fn new(features: Vec<Feature>, target: Target) -> Self {
        Self { features: Features::new(features), target, weights: None, groups: None }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.target.values.len()
    }

    /// How much a row counts.
    #[inline]
    pub fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    /// What answers are judged by: the target, and the weights.
    pub fn truth(&self) -> (&Target, Option<&[f64]>) {
        (&self.target, self.weights.as_deref())
    }

    /// The given rows, in that order.
    pub fn take(&self, rows: &[u32]) -> Self {
        Self {
            features: self.features.take(rows),
            target: self.target.take(rows),
            weights: self.weights.as_deref().map(|weights| pick(weights, rows)),
            groups: self.groups.as_deref().map(|groups| pick(groups, rows)),
        }
    }
}
