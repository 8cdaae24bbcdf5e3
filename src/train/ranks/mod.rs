//! The dataset as the grower sees it: rows sorted by target, and features as ranks, so growing never compares floats.
//!
//! Partitions keep the order of rows. So in every node the first and last targets are the extremes, each class is one
//! run, and a median is a place in the list.

mod column;
mod gather;
mod sort;

use fearless_simd::{Simd, dispatch};
use rayon::prelude::*;

use super::rows::RowBlocks;
use super::scratch_pool::ScratchPool;
use crate::dataset::{Dataset, Feature, Output};
use crate::forest::key;
use crate::simd::{self, LANES, Lanes};
pub use column::RankedColumn;
use column::Ranker;
pub use gather::{Offsets, Reach};
use sort::Sorter;
pub use sort::sort_by_high_half;

/// Spare bytes after the last rank, so that any rank can be read as four bytes.
const PADDING: usize = 3;

/// A node with less than one row in this many reads the row-major copy, where a row's features share a cache line.
const SPARSE: usize = 16;

/// The records of a node this small were just read for its parent.
const IN_CACHE_ROWS: usize = 128;

/// The most features that are gathered at once.
pub const MOST_GATHERED: usize = 32;

/// A list of more values than this would take more memory than the ranks do, and miss the cache anyway.
const MOST_LISTED: usize = 1 << 16;

const VALUES_PER_TASK: usize = 1 << 14;

pub struct Ranked {
    /// The dataset's row at each sorted place. From here on, "row" means such a place.
    pub order: Vec<u32>,
    /// Numeric targets, in that order. Classes need no copy, since each one's rows are in the dataset's order.
    pub targets: Vec<f64>,
    pub columns: Vec<RankedColumn>,
    /// The same ranks again, row by row.
    records: Vec<u8>,
    record_size: usize,
    fields: Vec<Field>,
}

/// Where a feature's rank lies in a record.
#[derive(Clone, Copy, Default)]
pub struct Field {
    offset: usize,
    mask: u32,
}

impl Ranked {
    pub fn new(dataset: &Dataset) -> Self {
        let keys: Vec<u64> = dataset.target.values.iter().map(|&value| key::from_value(value)).collect();
        let (mut order, mut targets) = (Vec::with_capacity(keys.len()), Vec::new());
        let is_numeric = dataset.target.output == Output::Number;
        targets.reserve_exact(if is_numeric { keys.len() } else { 0 });
        Sorter::default().sort(&keys, |key, row| {
            order.push(row as u32);
            targets.extend(is_numeric.then(|| key::to_value(key)));
        });
        drop(keys);
        // On a table that is wider than it is long, trees look at too few of the values to pay for listing them.
        let most_listed = if dataset.features.len() > 4 * order.len() { 1 } else { MOST_LISTED };
        let rankers = ScratchPool::<Ranker>::default();
        let rank = |features: &[Feature]| -> Vec<RankedColumn> {
            rankers.with(|ranker| {
                features
                    .iter()
                    .map(|feature| dispatch!(simd::level(), simd => ranker.rank(simd, feature, &order, most_listed)))
                    .collect()
            })
        };
        let per_task = (VALUES_PER_TASK / order.len()).max(1);
        let columns: Vec<RankedColumn> = dataset.features.par_chunks(per_task).flat_map_iter(rank).collect();
        drop(rankers);

        let mut record_size = 0;
        let field = |column: &RankedColumn| {
            record_size += column.width;
            Field { offset: record_size - column.width, mask: mask_of(column.width) }
        };
        let fields: Vec<Field> = columns.iter().map(field).collect();
        let records = transpose(&columns, &fields, order.len(), record_size);
        Self { order, targets, columns, records, record_size, fields }
    }

    /// Whether a node of this many rows reads records, and so gains from gathering several features at once.
    #[inline(always)]
    pub fn reads_records(&self, rows: usize) -> bool {
        rows <= IN_CACHE_ROWS || rows * SPARSE <= self.order.len()
    }

    #[inline(always)]
    pub fn reach<'a, S: Simd, const ROWS: usize>(
        &self,
        simd: S,
        rows: RowBlocks<'a>,
        offsets: &'a mut Offsets,
    ) -> Reach<'a, ROWS> {
        let (size, last) = (self.record_size, self.order.len() - 1);
        if ROWS > 0 {
            Reach::small(rows.ids, rows.len, last, size, offsets)
        } else {
            Reach::large(simd, rows.ids, size)
        }
    }

    /// Copies the ranks that `features` have for `rows`, one feature after another. A small node takes only one.
    #[inline(always)]
    pub fn gather<S: Simd, const ROWS: usize>(&self, simd: S, features: &[u32], rows: Reach<ROWS>, out: &mut [Lanes]) {
        if ROWS > 0 {
            rows.copy_field(simd, &self.records, self.fields[features[0] as usize], out);
        } else if self.reads_records(rows.blocks() * LANES) {
            let mut fields = [Field::default(); MOST_GATHERED];
            fields.iter_mut().zip(features).for_each(|(field, &feature)| *field = self.fields[feature as usize]);
            rows.copy_fields(simd, &self.records, &fields[..features.len()], out);
        } else {
            for (index, &feature) in features.iter().enumerate() {
                let column = &self.columns[feature as usize];
                rows.copy_column(simd, &column.bytes, column.width, &mut out[index * rows.blocks()..]);
            }
        }
    }
}

fn transpose(columns: &[RankedColumn], fields: &[Field], rows: usize, record_size: usize) -> Vec<u8> {
    #[inline(always)]
    fn spread<const WIDTH: usize>(ranks: &[u8], strip: &mut [u8], record_size: usize, offset: usize) {
        for (record, rank) in strip.chunks_exact_mut(record_size).zip(ranks.as_chunks::<WIDTH>().0) {
            record[offset..offset + WIDTH].copy_from_slice(rank);
        }
    }
    // Few enough rows for the cache to hold a line of each, and for a short, wide table to keep all threads busy.
    let strip_rows = rows.div_ceil(rayon::current_num_threads()).clamp(16, 256);
    let mut records = vec![0; rows * record_size + PADDING];
    records[..rows * record_size].par_chunks_mut(strip_rows * record_size).enumerate().for_each(|(index, strip)| {
        for (column, field) in columns.iter().zip(fields) {
            let ranks = &column.bytes[index * strip_rows * column.width..];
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
fn mask_of(width: usize) -> u32 {
    u32::MAX >> (32 - 8 * width)
}
