//! A column of 64-bit numbers, in which NaN marks a missing value.
//!
//! The column is a list of segments, each as narrow as its values allow. A reader's threads each fill their own, and
//! nothing is copied to join them.

use std::sync::Arc;

use rayon::prelude::*;

use super::Segment;
use crate::simd::prefetch;

/// Short enough to be packed while still in cache, and for one wide value to widen little else.
pub(super) const SEGMENT_ROWS: usize = 4096;

const INDEX_ROWS: usize = 256;

/// An immutable column of numbers. Cloning shares the storage.
#[derive(Clone, Debug, Default)]
pub struct Numbers {
    /// Each with the row at which it ends.
    segments: Arc<[(usize, Segment)]>,
    /// In a long column, the segment of every [`INDEX_ROWS`]th row, since searching them all would miss the cache.
    index: Arc<[u32]>,
}

struct Cell<'a> {
    segment: &'a Segment,
    from_end: usize,
}

impl Cell<'_> {
    #[inline(always)]
    fn get(self) -> f64 {
        self.segment.get(self.from_end)
    }
}

impl Numbers {
    /// Joins segments, noting the row at which each ends.
    pub(crate) fn join(segments: impl IntoIterator<Item = Segment>) -> Self {
        let mut end = 0;
        let with_end = |segment: Segment| {
            end += segment.len();
            (end, segment)
        };
        let segments: Arc<[(usize, Segment)]> = segments.into_iter().map(with_end).collect();
        let holding = |row: usize| segments.partition_point(|(end, _)| *end <= row) as u32;
        let index =
            if end > 2 * SEGMENT_ROWS { (0..end).step_by(INDEX_ROWS).map(holding).collect() } else { Arc::default() };
        Self { segments, index }
    }

    /// The column that has `value(item)` for each item.
    pub(crate) fn mapping<T: Sync>(items: &[T], value: impl Fn(&T) -> f64 + Sync) -> Self {
        let pack = |items: &[T]| Segment::pack(&items.iter().map(&value).collect::<Vec<_>>());
        Self::join(items.par_chunks(SEGMENT_ROWS).with_min_len(16).map(pack).collect::<Vec<_>>())
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.segments.last().map_or(0, |(end, _)| *end)
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Fills `out` with the values from `first_row` on.
    ///
    /// # Panics
    /// If `out` reaches past the last row.
    pub fn read(&self, first_row: usize, mut out: &mut [f64]) {
        let mut row = first_row;
        let mut index = self.segments.partition_point(|(end, _)| *end <= row);
        while !out.is_empty() {
            let (end, segment) = &self.segments[index];
            let (filled, rest) = out.split_at_mut(out.len().min(end - row));
            segment.read(segment.len() - (end - row), filled);
            (row, index, out) = (*end, index + 1, rest);
        }
    }

    /// The value of one row.
    #[inline(always)]
    pub fn get(&self, row: usize) -> f64 {
        self.locate(row).get()
    }

    #[inline(always)]
    fn locate(&self, row: usize) -> Cell<'_> {
        self.locate_from(self.segment_near(row), row)
    }

    /// The segment of `row`, or one shortly before it.
    #[inline(always)]
    fn segment_near(&self, row: usize) -> usize {
        let searched = || self.segments.partition_point(|(end, _)| *end <= row);
        self.index.get(row / INDEX_ROWS).map_or_else(searched, |&segment| segment as usize)
    }

    #[inline(always)]
    fn locate_from(&self, mut segment: usize, row: usize) -> Cell<'_> {
        // One step is as likely as none, so it is taken without a branch.
        segment += usize::from(self.segments[segment].0 <= row);
        while self.segments[segment].0 <= row {
            segment += 1;
        }
        let (end, segment) = &self.segments[segment];
        Cell { segment, from_end: end - row }
    }

    /// The value of each column in its row. A few are fetched at a time, so that their cache misses overlap.
    pub(crate) fn get_scattered<'a>(cells: impl ExactSizeIterator<Item = (&'a Self, usize)>) -> Vec<f64> {
        const AT_ONCE: usize = 128;
        let (mut values, mut near, mut located) = (Vec::with_capacity(cells.len()), Vec::new(), Vec::new());
        let mut cells = cells.map(|(column, row)| (column, column.segment_near(row), row));
        while cells.len() > 0 {
            near.extend(cells.by_ref().take(AT_ONCE));
            near.iter().for_each(|&(column, segment, _)| prefetch(&column.segments, segment + 1));
            located.extend(near.drain(..).map(|(column, segment, row)| column.locate_from(segment, row)));
            located.iter().for_each(|cell| cell.segment.prefetch(cell.from_end));
            values.extend(located.drain(..).map(Cell::get));
        }
        values
    }

    /// Shows `visit` all the values in order, a few thousand at a time.
    pub fn for_each_run(&self, mut visit: impl FnMut(&mut [f64])) {
        let mut buffer = vec![0.0; self.len().min(SEGMENT_ROWS)];
        for first_row in (0..self.len()).step_by(SEGMENT_ROWS) {
            let run = &mut buffer[..SEGMENT_ROWS.min(self.len() - first_row)];
            self.read(first_row, run);
            visit(run);
        }
    }

    /// How many values are missing.
    pub fn missing(&self) -> usize {
        self.segments.iter().map(|(_, segment)| segment.missing()).sum()
    }

    /// Whether no row has a value. The first row almost always answers that.
    pub(super) fn is_all_missing(&self) -> bool {
        let mut first = [f64::NAN];
        self.read(0, &mut first[..self.len().min(1)]);
        first[0].is_nan() && self.missing() == self.len()
    }

    /// All the values.
    pub fn to_vec(&self) -> Vec<f64> {
        let mut values = vec![0.0; self.len()];
        self.read(0, &mut values);
        values
    }

    /// The values of `rows`, in that order.
    pub fn take(&self, rows: &[u32]) -> Self {
        let values = self.to_vec();
        Self::mapping(rows, |&row| values[row as usize])
    }
}

impl From<Vec<f64>> for Numbers {
    fn from(values: Vec<f64>) -> Self {
        Self::mapping(&values, |&value| value)
    }
}

impl FromIterator<f64> for Numbers {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        Vec::from_iter(values).into()
    }
}
