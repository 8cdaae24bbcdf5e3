//! Rows of values of which most are zero, so that memory follows the classes that rows really get.

/// A matrix in compressed sparse rows.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SparseRows<T> {
    ends: Vec<usize>,
    entries: Vec<(u32, T)>,
}

impl<T: Copy + Default + PartialEq> SparseRows<T> {
    /// Adds a row that is given in full.
    pub fn push_dense(&mut self, values: &[T]) {
        self.push((0..).zip(values.iter().copied()).filter(|(_, value)| *value != T::default()));
    }

    /// Adds a row of indices, rising, with their values.
    pub fn push(&mut self, entries: impl IntoIterator<Item = (u32, T)>) {
        self.entries.extend(entries);
        self.ends.push(self.entries.len());
    }

    /// Adds the rows of `more`.
    pub fn append(&mut self, more: &Self) {
        self.ends.extend(more.ends.iter().map(|end| end + self.entries.len()));
        self.entries.extend(&more.entries);
    }

    /// The entries of one row.
    #[inline]
    pub fn row(&self, row: usize) -> &[(u32, T)] {
        &self.entries[row.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[row]]
    }

    /// The entries of each row.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[(u32, T)]> + Clone {
        (0..self.ends.len()).map(|row| self.row(row))
    }

    /// One value.
    #[inline]
    pub fn get(&self, row: usize, index: usize) -> T {
        self.row(row).iter().find(|entry| entry.0 as usize == index).map_or(T::default(), |entry| entry.1)
    }

    /// Writes one row in full.
    pub fn read(&self, row: usize, out: &mut [T]) {
        out.fill(T::default());
        self.row(row).iter().for_each(|&(index, value)| out[index as usize] = value);
    }
}
