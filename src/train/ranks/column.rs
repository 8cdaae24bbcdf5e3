//! Turns one feature into dense ranks: the smallest value is 0, the next distinct value 1, and so on.

use fearless_simd::Simd;
use fearless_simd_macros::simd;

use super::sort::Sorter;
use crate::dataset::Feature;
use crate::forest::key;

/// A feature's ranks, in as few bytes as hold them.
pub struct RankedColumn {
    /// Little-endian ranks of `width` bytes each, then padding so that four bytes can be read at any row.
    pub bytes: Vec<u8>,
    pub width: usize,
    /// The value of each rank. Missing values, if there are any, are rank 0.
    pub values: Vec<f64>,
}

impl RankedColumn {
    pub fn has_missing(&self) -> bool {
        self.values[0].is_nan()
    }

    #[inline]
    pub fn rank(&self, row: usize) -> usize {
        let word = self.bytes[row * self.width..].first_chunk().expect("the bytes are padded");
        (u32::from_le_bytes(*word) & super::mask_of(self.width)) as usize
    }
}

/// Memory that ranking reuses from column to column.
#[derive(Default)]
pub struct Ranker {
    values: Vec<f64>,
    keys: Vec<u64>,
    codes: Vec<u32>,
    sorter: Sorter,
}

impl Ranker {
    /// The ranks of `feature` for the rows in `order`.
    #[simd]
    pub fn rank<S: Simd>(&mut self, simd: S, feature: &Feature, order: &[u32]) -> RankedColumn {
        self.values.resize(order.len(), 0.0);
        self.codes.resize(order.len(), 0);
        feature.values.read(0, &mut self.values);
        match self.code_whole_numbers(simd) {
            Some((least, span)) => {
                let mut ranks = vec![0; span];
                self.codes.iter().for_each(|&code| ranks[code as usize] = 1);
                let mut values = Vec::new();
                for (code, rank) in ranks.iter_mut().enumerate().filter(|(_, seen)| **seen == 1) {
                    *rank = values.len() as u32;
                    values.push(if code == 0 { f64::NAN } else { least + (code - 1) as f64 });
                }
                pack(values, order.iter().map(|&row| ranks[self.codes[row as usize] as usize]))
            }
            None => {
                let values = self.code_by_sorting(simd);
                pack(values, order.iter().map(|&row| self.codes[row as usize]))
            }
        }
    }

    /// If the values are whole and close together, codes each as 1 + its distance from the least, and a missing one as
    /// 0, which needs no sort. Returns the least value and how many codes there can be.
    #[simd]
    fn code_whole_numbers<S: Simd>(&mut self, _: S) -> Option<(f64, usize)> {
        /// Adding this leaves a whole number below 2³¹ in the low bits, in a way that vectorises.
        const SHIFTER: f64 = (3u64 << 51) as f64;
        let (mut least, mut most) = (i32::MAX, i32::MIN);
        for (codes, values) in self.codes.chunks_mut(1024).zip(self.values.chunks(1024)) {
            let mut whole = true;
            for (code, &value) in codes.iter_mut().zip(values) {
                let rounded = (value + SHIFTER).to_bits() as i32;
                let missing = value.is_nan();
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
        if span > 4 * self.values.len() + 256 {
            return None;
        }
        for code in &mut self.codes {
            *code = if *code == i32::MIN as u32 { 0 } else { code.wrapping_sub(least as u32).wrapping_add(1) };
        }
        Some((least.into(), span))
    }

    /// Codes each value as its rank, and returns the value of each rank.
    #[simd]
    fn code_by_sorting<S: Simd>(&mut self, _: S) -> Vec<f64> {
        self.keys.clear();
        self.keys.extend(self.values.iter().map(|&value| key::from_value(value)));
        let (mut distinct, mut previous) = (0, u64::MAX);
        let (values, codes) = (&mut self.values[..], &mut self.codes[..]);
        self.sorter.sort(&self.keys, |key, row| {
            distinct += usize::from(key != previous);
            previous = key;
            values[distinct - 1] = if key == key::MISSING { f64::NAN } else { key::to_value(key) };
            codes[row] = distinct as u32 - 1;
        });
        self.values[..distinct].to_vec()
    }
}

#[inline(always)]
fn pack(values: Vec<f64>, ranks: impl ExactSizeIterator<Item = u32>) -> RankedColumn {
    #[inline(always)]
    fn write<const WIDTH: usize>(ranks: impl ExactSizeIterator<Item = u32>) -> (Vec<u8>, usize) {
        let mut bytes = vec![0; ranks.len() * WIDTH + super::PADDING];
        for (slot, rank) in bytes.as_chunks_mut::<WIDTH>().0.iter_mut().zip(ranks) {
            slot.copy_from_slice(&rank.to_le_bytes()[..WIDTH]);
        }
        (bytes, WIDTH)
    }
    let (bytes, width) = match (values.len() - 1).max(1).ilog2() / 8 {
        0 => write::<1>(ranks),
        1 => write::<2>(ranks),
        2 => write::<3>(ranks),
        _ => write::<4>(ranks),
    };
    RankedColumn { bytes, width, values }
}
