//! A column of 64-bit numbers, in which NaN marks a missing value.

use std::sync::Arc;

/// An immutable column of numbers. Cloning shares the storage.
#[derive(Clone, Debug, Default)]
pub struct Numbers(Arc<Vec<f64>>);

impl Numbers {
    /// The number of rows.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Fills `out` with the values from `first_row` on.
    pub fn read(&self, first_row: usize, out: &mut [f64]) {
        out.copy_from_slice(&self.0[first_row..][..out.len()]);
    }

    /// All the values.
    pub fn to_vec(&self) -> Vec<f64> {
        self.0.to_vec()
    }

    /// The values of `rows`, in that order.
    pub fn take(&self, rows: &[u32]) -> Self {
        rows.iter().map(|&row| self.0[row as usize]).collect()
    }
}

impl From<Vec<f64>> for Numbers {
    fn from(values: Vec<f64>) -> Self {
        Self(Arc::new(values))
    }
}

impl FromIterator<f64> for Numbers {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        Vec::from_iter(values).into()
    }
}
