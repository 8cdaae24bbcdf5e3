//! Columns from numbers that are already in memory, at close to the speed of copying them.

use rayon::prelude::*;

use super::numbers::SEGMENT_ROWS;
use super::{Numbers, Segment};

/// The side of a square that is turned round in the nearest cache. One task takes a stripe of so many columns.
const TILE: usize = 64;

/// `f32` or `f64`.
pub trait Float: Copy + Default + Send + Sync {
    /// These values as a column of one segment.
    #[doc(hidden)]
    fn packed(values: &[Self]) -> Packed;
}

/// A piece of a column.
#[doc(hidden)]
pub struct Packed(Segment);

impl Float for f32 {
    fn packed(values: &[Self]) -> Packed {
        Packed(Segment::pack_singles(values))
    }
}

/// Looking for decimal places, as a reader does, would cost more here than the memory that it saves.
impl Float for f64 {
    fn packed(values: &[Self]) -> Packed {
        let are_singles =
            |group: &[f64]| group.iter().fold(true, |all, &x| all & ((f64::from(x as f32) == x) | x.is_nan()));
        if values.chunks(64).all(are_singles) {
            f32::packed(&values.iter().map(|&value| value as f32).collect::<Vec<_>>())
        } else {
            Packed(Segment::Doubles(values.into()))
        }
    }
}

impl Numbers {
    /// So many columns of 0, with a 1 in those that each row lists.
    pub(crate) fn indicators(rows: &[&[u32]], columns: usize) -> Vec<Self> {
        let mut all: Vec<Vec<Segment>> = vec![Vec::new(); columns];
        for rows in rows.chunks(SEGMENT_ROWS) {
            let mut bytes = vec![vec![0; rows.len()]; columns];
            for (row, listed) in rows.iter().enumerate() {
                listed.iter().for_each(|&column| bytes[column as usize][row] = 1);
            }
            all.iter_mut().zip(bytes).for_each(|(segments, bytes)| segments.push(Segment::of_bytes(bytes.into())));
        }
        all.into_iter().map(Self::join).collect()
    }

    /// The column of these values.
    pub fn from_slice<T: Float>(values: &[T]) -> Self {
        let segments = values.par_chunks(SEGMENT_ROWS).with_min_len(16).map(|values| T::packed(values).0);
        Self::join(segments.collect::<Vec<_>>())
    }

    /// The columns of a matrix that is stored row after row.
    ///
    /// # Panics
    /// If `width` is 0.
    pub fn from_rows<T: Float>(values: &[T], width: usize) -> Vec<Self> {
        let stripe = |first: usize| {
            let columns = TILE.min(width - first);
            let turn = |buffer: &mut Vec<T>, rows: &[T]| turn(rows, width, first..first + columns, buffer).into_iter();
            let mut blocks: Vec<_> = values.par_chunks(SEGMENT_ROWS * width).map_init(Vec::new, turn).collect();
            (0..columns).map(move |_| Self::join(blocks.iter_mut().filter_map(Iterator::next)))
        };
        let least_stripes = (SEGMENT_ROWS * width / values.len().max(1)).max(1);
        (0..width).into_par_iter().step_by(TILE).with_min_len(least_stripes).flat_map_iter(stripe).collect()
    }
}

/// One segment for each of some columns of a block of rows.
fn turn<T: Float>(values: &[T], width: usize, columns: std::ops::Range<usize>, buffer: &mut Vec<T>) -> Vec<Segment> {
    let rows = values.len() / width;
    // A little more than needed, or columns a power of two apart would all compete for the same cache sets.
    let stride = rows + 16;
    buffer.resize(stride * columns.len(), T::default());
    let mut tile = [[T::default(); TILE]; TILE];
    for (index, values) in values.chunks(TILE * width).enumerate() {
        for (copy, row) in tile.iter_mut().zip(values.chunks_exact(width)) {
            copy[..columns.len()].copy_from_slice(&row[columns.clone()]);
        }
        for (column, out) in (0..TILE).zip(buffer.chunks_exact_mut(stride)) {
            out[index * TILE..rows].iter_mut().zip(&tile).for_each(|(out, row)| *out = row[column]);
        }
    }
    buffer.chunks_exact(stride).map(|column| T::packed(&column[..rows]).0).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_matrix_gives_the_columns_that_indexing_does() {
        for (rows, width) in [(0, 2), (1, 1), (65, 130), (SEGMENT_ROWS + 5, 7)] {
            let value = |at: usize| match (at % width % 7, (at / width % 256) as f64) {
                (0, whole) => whole,
                (1, whole) => whole + 1.0,
                (2, whole) => -whole,
                (3, whole) => whole / 4.0,
                (4, whole) => whole / 10.0,
                (_, 9.0) => f64::NAN,
                (_, whole) => whole,
            };
            let doubles: Vec<f64> = (0..rows * width).map(value).collect();
            let singles: Vec<f32> = doubles.iter().map(|&value| value as f32).collect();
            let widened = singles.iter().map(|&value| value.into()).collect();
            for (columns, all) in
                [(Numbers::from_rows(&singles, width), &widened), (Numbers::from_rows(&doubles, width), &doubles)]
            {
                assert_eq!(columns.len(), width);
                for (index, column) in columns.iter().enumerate() {
                    let expected = all.iter().skip(index).step_by(width).map(|value| value.to_bits());
                    assert!(column.to_vec().into_iter().map(f64::to_bits).eq(expected), "{rows} x {width}, {index}");
                }
            }
        }
    }
}
