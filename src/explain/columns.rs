//! Which features belong together.

use std::ops::Range;

use crate::dataset::Schema;

/// The features, in runs that each come from one column.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Columns {
    of_feature: Vec<usize>,
}

impl Columns {
    /// Every feature is a column of its own.
    #[cfg(feature = "internals")]
    pub fn plain(features: usize) -> Self {
        Self::with_widths(std::iter::repeat_n(1, features))
    }

    /// The columns of a model.
    pub fn of(schema: &Schema) -> Self {
        Self { of_feature: schema.feature_columns() }
    }

    /// Columns that have these many features each, and at least one.
    pub fn with_widths(widths: impl IntoIterator<Item = usize>) -> Self {
        let repeated = |(column, width)| std::iter::repeat_n(column, width);
        Self { of_feature: widths.into_iter().enumerate().flat_map(repeated).collect() }
    }

    /// How many columns there are.
    pub fn count(&self) -> usize {
        self.of_feature.last().map_or(0, |last| last + 1)
    }

    /// The column that a feature comes from.
    #[inline(always)]
    pub fn of_feature(&self, feature: usize) -> usize {
        self.of_feature[feature]
    }

    /// The features of a column.
    pub fn features(&self, column: usize) -> Range<usize> {
        let start = |column: usize| self.of_feature.partition_point(|&other| other < column);
        start(column)..start(column + 1)
    }
}
