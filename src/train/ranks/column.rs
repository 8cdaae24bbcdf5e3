//! Turns one feature into dense ranks: the smallest value is 0, the next distinct value 1, and so on.

use std::sync::OnceLock;

use fearless_simd::Simd;
use fearless_simd_macros::simd;

use super::sort::Sorter;
use crate::dataset::Feature;
use crate::forest::key;

/// Values are read this many at a time.
const RUN: usize = 1024;

/// A feature's ranks, in as few bytes as hold them. Missing values, if there are any, are rank 0.
pub struct RankedColumn {
    /// Little-endian ranks of `width` bytes each, then padding so that four bytes can be read at any row.
    pub bytes: Vec<u8>,
    pub width: usize,
    pub distinct: usize,
    pub has_missing: bool,
    /// Whether the value of each rank was listed from the start. Otherwise it is better read from a row that has it.
    pub is_listed: bool,
    values: OnceLock<Vec<f64>>,
}

impl RankedColumn {
    #[inline]
    pub fn rank(&self, row: usize) -> usize {
        let word = self.bytes[row * self.width..].first_chunk().expect("the bytes are padded");
        (u32::from_le_bytes(*word) & super::mask_of(self.width)) as usize
    }

    /// The value of each rank, given what this column was made from.
    #[inline]
    pub fn values(&self, feature: &Feature, order: &[u32]) -> &[f64] {
        self.values.get_or_init(|| {
            let (by_row, mut by_rank) = (feature.values.to_vec(), vec![0.0; self.distinct]);
            order
                .iter()
                .enumerate()
                .for_each(|(place, &row)| by_rank[self.rank(place)] = key::tidy(by_row[row as usize]));
            by_rank
        })
    }
}

/// Memory that ranking reuses from column to column.
#[derive(Default)]
pub struct Ranker {
    run: Vec<f64>,
    keys: Vec<u64>,
    codes: Vec<u32>,
    sorter: Sorter,
}

/// The distinct values of a column, or the first of them if they are too many to list.
#[derive(Default)]
struct Distinct {
    count: usize,
    values: Vec<f64>,
}

impl Ranker {
    /// The ranks of `feature` for the rows in `order`. Its values are listed if they are at most `most_listed`, from 1 up.
    #[simd]
    pub fn rank<S: Simd>(&mut self, simd: S, feature: &Feature, order: &[u32], most_listed: usize) -> RankedColumn {
        self.run.resize(order.len().min(RUN), 0.0);
        self.codes.resize(order.len(), 0);
        let Some((least, span)) = self.code_whole_numbers(simd, feature) else {
            let distinct = self.code_by_sorting(simd, feature, most_listed);
            return pack(distinct, most_listed, order.iter().map(|&row| self.codes[row as usize]));
        };
        let (mut ranks, mut values) = (vec![0; span], Vec::new());
        self.codes.iter().for_each(|&code| ranks[code as usize] = 1);
        for (code, rank) in ranks.iter_mut().enumerate().filter(|(_, seen)| **seen == 1) {
            *rank = values.len() as u32;
            values.push(if code == 0 { f64::NAN } else { least + (code - 1) as f64 });
        }
        pack(
            Distinct { count: values.len(), values },
            most_listed,
            order.iter().map(|&row| ranks[self.codes[row as usize] as usize]),
        )
    }

    /// If the values are whole and close together, codes each as 1 + its distance from the least, and a missing one as
    /// 0, which needs no sort. Returns the least value and how many codes there can be.
    #[inline(always)]
    fn code_whole_numbers<S: Simd>(&mut self, _: S, feature: &Feature) -> Option<(f64, usize)> {
        let (mut least, mut most) = (i32::MAX, i32::MIN);
        for (first, codes) in (0..).step_by(RUN).zip(self.codes.chunks_mut(RUN)) {
            let (values, mut whole) = (&mut self.run[..codes.len()], true);
            feature.values.read(first, values);
            for (code, &value) in codes.iter_mut().zip(&*values) {
                let (rounded, missing) = ((value + crate::simd::SHIFTER).to_bits() as i32, value.is_nan());
                whole &= missing | (f64::from(rounded) == value) & (rounded != i32::MIN);
                *code = if missing { i32::MIN } else { rounded } as u32;
                least = least.min(if missing { i32::MAX } else { rounded });
                most = most.max(*code as i32);
            }
            if !whole {
                return None;
            }
        }
        let span = (i64::from(most) - i64::from(least)).max(0) as usize + 2;
        if span > 4 * self.codes.len() + 256 {
            return None;
        }
        for code in &mut self.codes {
            *code = if *code == i32::MIN as u32 { 0 } else { code.wrapping_sub(least as u32).wrapping_add(1) };
        }
        Some((least.into(), span))
    }

    /// Codes each value as its rank.
    #[simd]
    fn code_by_sorting<S: Simd>(&mut self, _: S, feature: &Feature, most_listed: usize) -> Distinct {
        self.keys.resize(self.codes.len(), 0);
        for (first, keys) in (0..).step_by(RUN).zip(self.keys.chunks_mut(RUN)) {
            feature.values.read(first, &mut self.run[..keys.len()]);
            keys.iter_mut().zip(&self.run).for_each(|(key, &value)| *key = key::from_value(value));
        }
        let (mut count, mut previous, codes) = (0, u64::MAX, &mut self.codes[..]);
        let mut values = vec![0.0; codes.len().min(most_listed + 1)];
        self.sorter.sort(&self.keys, |key, row| {
            count += usize::from(key != previous);
            previous = key;
            values[(count - 1).min(most_listed)] = key::to_value(key);
            codes[row] = count as u32 - 1;
        });
        values.truncate(count);
        values.shrink_to_fit();
        Distinct { count, values }
    }
}

#[inline(always)]
fn pack(
    Distinct { count, values }: Distinct,
    most_listed: usize,
    ranks: impl ExactSizeIterator<Item = u32>,
) -> RankedColumn {
    #[inline(always)]
    fn write<const WIDTH: usize>(ranks: impl ExactSizeIterator<Item = u32>) -> (Vec<u8>, usize) {
        let mut bytes = vec![0; ranks.len() * WIDTH + super::PADDING];
        for (slot, rank) in bytes.as_chunks_mut::<WIDTH>().0.iter_mut().zip(ranks) {
            slot.copy_from_slice(&rank.to_le_bytes()[..WIDTH]);
        }
        (bytes, WIDTH)
    }
    let (bytes, width) = match (count - 1).max(1).ilog2() / 8 {
        0 => write::<1>(ranks),
        1 => write::<2>(ranks),
        2 => write::<3>(ranks),
        _ => write::<4>(ranks),
    };
    let (has_missing, is_listed) = (values[0].is_nan(), count <= most_listed);
    let values = if is_listed { OnceLock::from(values) } else { OnceLock::new() };
    RankedColumn { bytes, width, distinct: count, has_missing, is_listed, values }
}
