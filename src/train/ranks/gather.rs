//! Copies a node's ranks out of the columns or the records. Growing spends more time here than anywhere else, and bounds
//! checks would triple the instructions, so rows are checked once, by their maximum.
#![expect(unsafe_code)]

use fearless_simd::{Simd, i32x8, prelude::*, u32x16};
use fearless_simd_macros::simd;

use super::Field;
use crate::simd::{LANES, prefetch};

/// Rows are gathered half a block at a time.
const GROUP: usize = 8;

/// How many groups of records are fetched ahead, and then read together.
const STRIP: usize = 8;

/// Rows whose maximum is known.
#[derive(Clone, Copy)]
pub struct Reach<'a> {
    groups: &'a [[u32; GROUP]],
    last: usize,
}

impl<'a> Reach<'a> {
    /// At least the first `len` of `rows`, which are padded to whole blocks.
    #[inline(always)]
    pub fn new<S: Simd>(simd: S, rows: &'a [[u32; LANES]], len: usize) -> Self {
        let mut last = u32x16::splat(simd, 0);
        for rows in rows {
            last = last.max(u32x16::load_array_ref(simd, rows));
        }
        Self {
            groups: &rows.as_flattened().as_chunks().0[..(len + GROUP - 1) >> GROUP.ilog2()],
            last: last.reduce_max() as usize,
        }
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.groups.len() * GROUP
    }

    /// Copies from a column of ranks of `width` bytes, which is padded so that four bytes can be read at any row.
    #[simd]
    pub fn copy_column<S: Simd>(self, simd: S, column: &[u8], width: usize, out: &mut [i32]) {
        let field = Field { offset: 0, mask: super::mask_of(width) };
        // A width that is known when compiling saves a multiplication for each row.
        match width {
            1 => self.copy_field(simd, column, 1, field, out),
            2 => self.copy_field(simd, column, 2, field, out),
            _ => self.copy_field(simd, column, width, field, out),
        }
    }

    /// Copies a field of each row's record, filling out the last block with ranks that the rows have.
    ///
    /// Blocks are put together in registers. Loading a block that was just stored rank by rank would stall the processor.
    #[inline(always)]
    pub fn copy_field<S: Simd>(self, simd: S, bytes: &[u8], size: usize, field: Field, out: &mut [i32]) {
        assert!(self.last * size + field.offset + 4 <= bytes.len());
        for (groups, out) in self.groups.chunks(2).zip(out.as_chunks_mut().0) {
            // SAFETY: each row is at most `self.last`, whose four bytes were checked above.
            let word = |row: u32| unsafe { word_at(bytes, row as usize * size + field.offset) };
            let low = i32x8::from_fn(simd, |lane| word(groups[0][lane]));
            let high = match groups.get(1) {
                Some(rows) => i32x8::from_fn(simd, |lane| word(rows[lane])),
                None => low,
            };
            (low.combine(high) & field.mask as i32).store_array(out);
        }
    }

    /// Copies fields a few rows at a time, so that each record comes from memory once, and ahead of its use. Field i goes
    /// to `out[i * stride..]`.
    #[simd]
    pub fn copy_fields<S: Simd>(
        self,
        simd: S,
        records: &[u8],
        size: usize,
        fields: impl Iterator<Item = Field> + Clone,
        out: &mut [i32],
        stride: usize,
    ) {
        let offsets = fields.clone().map(|field| field.offset);
        let (nearest, farthest) =
            offsets.fold((usize::MAX, 0), |(least, most), offset| (offset.min(least), offset.max(most)));
        for (index, groups) in self.groups.chunks(STRIP).enumerate() {
            for &row in self.groups.get((index + 1) * STRIP..).unwrap_or_default().iter().take(STRIP).flatten() {
                prefetch(records, row as usize * size + nearest);
                prefetch(records, row as usize * size + farthest);
            }
            for (number, field) in fields.clone().enumerate() {
                Self { groups, ..self }.copy_field(
                    simd,
                    records,
                    size,
                    field,
                    &mut out[number * stride + index * STRIP * GROUP..],
                );
            }
        }
    }
}

/// # Safety
/// `offset + 4` must not exceed the length of `bytes`.
#[inline(always)]
unsafe fn word_at(bytes: &[u8], offset: usize) -> i32 {
    // SAFETY: the caller vouches for the range, and any four bytes are a valid array.
    i32::from_le_bytes(unsafe { bytes.as_ptr().add(offset).cast::<[u8; 4]>().read() })
}
