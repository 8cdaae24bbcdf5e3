//! The dataset as the grower sees it: rows sorted by target, and features as ranks, so growing never compares floats.
//!
//! Partitions keep the order of rows. So in every node the first and last targets are the extremes, each class is one
//! run, and a median is a place in the list.

mod column;
mod sort;

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use crate::dataset::Dataset;
use crate::forest::key;
use crate::simd::{self, LANES};
pub use column::RankedColumn;
use column::Ranker;
use sort::Sorter;
pub use sort::sort_by_high_half;

/// Spare bytes after the last rank, so that any rank can be read as four bytes.
const PADDING: usize = 3;

/// A node with less than one row in this many reads the row-major copy, where a row's features share a cache line.
const SPARSE: usize = 32;

pub struct Ranked {
    /// The dataset's row at each sorted place. From here on, "row" means such a place.
    pub order: Vec<u32>,
    pub targets: Vec<f64>,
    pub columns: Vec<RankedColumn>,
    /// The same ranks again, row by row.
    records: Vec<u8>,
    record_size: usize,
    fields: Vec<Field>,
}

/// Where a feature's rank lies in a record.
#[derive(Clone, Copy)]
struct Field {
    offset: usize,
    mask: u32,
}

impl Ranked {
    pub fn new(dataset: &Dataset) -> Self {
        let keys: Vec<u64> = dataset.target.values.iter().map(|&value| key::from_value(value)).collect();
        let order: Vec<u32> = Sorter::default().sort(&keys).map(|row| row as u32).collect();
        let targets = order.iter().map(|&row| dataset.target.values[row as usize]).collect();
        let rank = |ranker: &mut Ranker, feature| dispatch!(simd::level(), simd => ranker.rank(simd, feature, &order));
        let columns: Vec<RankedColumn> = dataset.features.par_iter().map_init(Ranker::default, rank).collect();

        let mut record_size = 0;
        let field = |column: &RankedColumn| {
            record_size += column.width;
            Field { offset: record_size - column.width, mask: mask_of(column.width) }
        };
        let fields: Vec<Field> = columns.iter().map(field).collect();
        let records = transpose(&columns, &fields, order.len(), record_size);
        Self { order, targets, columns, records, record_size, fields }
    }

    /// Copies the ranks that `feature` has for `rows` into `out`.
    #[simd]
    pub fn gather<S: Simd>(&self, _: S, feature: usize, rows: &[[u32; LANES]], out: &mut [[i32; LANES]]) {
        let Field { offset, mask } = self.fields[feature];
        let (bytes, stride) = if rows.len() * LANES * SPARSE < self.order.len() {
            (&self.records[offset..], self.record_size)
        } else {
            (&self.columns[feature].bytes[..], self.columns[feature].width)
        };
        for (rows, out) in rows.iter().zip(out) {
            for lane in 0..LANES {
                out[lane] = (word_at(bytes, rows[lane] as usize * stride) & mask) as i32;
            }
        }
    }
}

fn transpose(columns: &[RankedColumn], fields: &[Field], rows: usize, record_size: usize) -> Vec<u8> {
    const STRIP: usize = 256;
    #[inline(always)]
    fn spread<const WIDTH: usize>(ranks: &[u8], strip: &mut [u8], record_size: usize, offset: usize) {
        for (record, rank) in strip.chunks_exact_mut(record_size).zip(ranks.as_chunks::<WIDTH>().0) {
            record[offset..offset + WIDTH].copy_from_slice(rank);
        }
    }
    let mut records = vec![0; rows * record_size + PADDING];
    records[..rows * record_size].par_chunks_mut(STRIP * record_size).enumerate().for_each(|(index, strip)| {
        for (column, field) in columns.iter().zip(fields) {
            let ranks = &column.bytes[index * STRIP * column.width..];
            match column.width {
                1 => spread::<1>(ranks, strip, record_size, field.offset),
                2 => spread::<2>(ranks, strip, record_size, field.offset),
                3 => spread::<3>(ranks, strip, record_size, field.offset),
                _ => spread::<4>(ranks, strip, record_size, field.offset),
            }
        }
    });
    records
}

#[inline(always)]
fn word_at(bytes: &[u8], offset: usize) -> u32 {
    u32::from_le_bytes(bytes[offset..offset + 4].try_into().expect("the slice is four bytes long"))
}

#[inline(always)]
fn mask_of(width: usize) -> u32 {
    u32::MAX >> (32 - 8 * width)
}
