//! Copies a node's ranks out of the columns or the records. Growing spends more time here than anywhere else, and bounds
//! checks would triple the instructions, so rows are checked once: by their maximum, or in a small node by capping them.
#![expect(unsafe_code)]

use std::hint::select_unpredictable;

use fearless_simd::{Simd, i32x8, i32x16, prelude::*, u32x16};
use fearless_simd_macros::simd;

use super::Field;
use crate::simd::{LANES, Lanes, blocks_for, load, prefetch};
use crate::train::rows::SMALL_BLOCKS;

/// How many blocks of records are fetched ahead.
const AHEAD: usize = 3;
/// Fetching ahead only costs time in a table this small, or in a node whose parent has just read its few records.
const CACHED_BYTES: usize = 3 << 19;
const CACHED_BLOCKS: usize = 16;

/// Where the records of a small node start.
#[derive(Default)]
pub struct Offsets([[usize; LANES]; SMALL_BLOCKS]);

/// Rows whose maximum is known, in records of a known size. `ROWS` is the most that a small node has, or 0 for a large one.
#[derive(Clone, Copy)]
pub struct Reach<'a, const ROWS: usize> {
    rows: &'a [Lanes],
    last: usize,
    size: usize,
    /// For a small node, each row times `size`.
    offsets: &'a [[usize; LANES]],
}

impl<'a, const ROWS: usize> Reach<'a, ROWS> {
    /// The rows of a large node, which are padded to whole blocks.
    #[inline(always)]
    pub fn large<S: Simd>(simd: S, rows: &'a [Lanes], size: usize) -> Self {
        let mut last = u32x16::splat(simd, 0);
        for rows in rows {
            last = last.max(load(simd, rows).bitcast::<u32x16<S>>());
        }
        Self { rows, last: last.reduce_max() as usize, size, offsets: &[] }
    }

    /// The first `len` of `rows`, which are at most `last`, and then copies of the last of them to make up `ROWS`.
    #[inline(always)]
    pub fn small(rows: &'a [Lanes], len: usize, last: usize, size: usize, offsets: &'a mut Offsets) -> Self {
        let (ids, offsets) = (rows.as_flattened(), &mut offsets.0[..blocks_for(ROWS)]);
        for (place, offset) in offsets.as_flattened_mut()[..ROWS].iter_mut().enumerate() {
            let row = select_unpredictable(place + LANES < ROWS || place < len, ids[place], ids[len - 1]);
            *offset = (row as u32 as usize).min(last) * size;
        }
        Self { rows, last, size, offsets }
    }

    #[inline(always)]
    pub fn blocks(self) -> usize {
        self.rows.len()
    }

    /// Copies a field of each record of a small node. Blocks are put together in registers, because loading one that was
    /// just stored rank by rank would stall the processor.
    #[inline(always)]
    pub fn copy_field<S: Simd>(self, simd: S, records: &[u8], field: Field, out: &mut [Lanes]) {
        assert!(self.last * self.size + field.offset + 4 <= records.len());
        for (offsets, out) in self.offsets.iter().zip(out) {
            // SAFETY: the first `ROWS` offsets are at most that of the last row, whose four bytes were checked above.
            let word = |lane: usize| unsafe { word_at(records, field.offset, offsets[lane]) };
            let low = i32x8::from_fn(simd, word);
            let high = if ROWS == LANES / 2 { low } else { i32x8::from_fn(simd, |lane| word(lane + LANES / 2)) };
            (low.combine(high) & field.mask as i32).store_array(out);
        }
    }

    /// Copies from a column of ranks of `width` bytes, which is padded so that four bytes can be read at any row.
    #[simd]
    pub fn copy_column<S: Simd>(self, simd: S, column: &[u8], width: usize, out: &mut [Lanes]) {
        // A width that is known when compiling saves a multiplication for each row.
        match width {
            1 => self.copy_ranks(simd, column, 1, out),
            2 => self.copy_ranks(simd, column, 2, out),
            3 => self.copy_ranks(simd, column, 3, out),
            _ => self.copy_ranks(simd, column, width, out),
        }
    }

    #[inline(always)]
    fn copy_ranks<S: Simd>(self, simd: S, column: &[u8], width: usize, out: &mut [Lanes]) {
        assert!(ROWS == 0 && self.last * width + 4 <= column.len());
        for (rows, out) in self.rows.iter().zip(out) {
            // SAFETY: each row is at most the last, whose four bytes were checked above.
            let word = |lane: usize| unsafe { word_at(column, 0, rows[lane] as u32 as usize * width) };
            (i32x16::from_fn(simd, word) & super::mask_of(width) as i32).store_array(out);
        }
    }

    /// Copies several fields a few rows at a time, so that each record comes from memory once, and ahead of its use.
    #[simd]
    pub fn copy_fields<S: Simd>(self, simd: S, records: &[u8], fields: &[Field], out: &mut [Lanes]) {
        const GROUP: usize = LANES / 2;
        let (nearest, farthest) = fields
            .iter()
            .fold((usize::MAX, 0), |(least, most), field| (least.min(field.offset), most.max(field.offset)));
        assert!(ROWS == 0 && self.last * self.size + farthest + 4 <= records.len());
        let groups = self.rows.as_flattened().as_chunks::<GROUP>().0;
        let out = out.as_flattened_mut().as_chunks_mut::<GROUP>().0;
        let is_cached = records.len() <= CACHED_BYTES || self.rows.len() <= CACHED_BLOCKS;
        let ahead = if is_cached { &[] } else { &groups[2 * AHEAD..] };
        for (index, rows) in groups.iter().enumerate() {
            for &row in ahead.get(index).into_iter().flatten() {
                prefetch(records, row as u32 as usize * self.size + nearest);
                prefetch(records, row as u32 as usize * self.size + farthest);
            }
            let offsets: [usize; GROUP] = std::array::from_fn(|lane| rows[lane] as u32 as usize * self.size);
            for (number, field) in fields.iter().enumerate() {
                // SAFETY: each row is at most the last, whose farthest field was checked above.
                let words = i32x8::from_fn(simd, |lane| unsafe { word_at(records, field.offset, offsets[lane]) });
                (words & field.mask as i32).store_array(&mut out[number * groups.len() + index]);
            }
        }
    }
}

/// # Safety
/// `start + offset + 4` must not exceed the length of `bytes`.
#[inline(always)]
unsafe fn word_at(bytes: &[u8], start: usize, offset: usize) -> i32 {
    // SAFETY: the caller vouches for the range, and any four bytes are a valid array.
    i32::from_le_bytes(unsafe { bytes.as_ptr().add(start).add(offset).cast::<[u8; 4]>().read() })
}
