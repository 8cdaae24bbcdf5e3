//! Copies a node's ranks out of the columns or the records. Growing spends more time here than anywhere else, and bounds
//! checks would triple the instructions, so rows are checked once, by their maximum.
#![expect(unsafe_code)]

use fearless_simd::{Simd, prelude::*, u32x16};

use super::Field;
use crate::simd::{LANES, prefetch};

/// Rows are gathered this many at a time.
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

    /// Copies from a column of ranks of `WIDTH` bytes, which is padded so that four bytes can be read at any row.
    #[inline(never)]
    pub fn copy_column<const WIDTH: usize>(self, column: &[u8], out: &mut [i32]) {
        assert!(self.last * WIDTH + 4 <= column.len());
        for (rows, out) in self.groups.iter().zip(out.as_chunks_mut::<GROUP>().0) {
            for (&row, out) in rows.iter().zip(out) {
                // SAFETY: `row` is at most `self.last`, whose four bytes were checked above.
                *out = (unsafe { word_at(column, row as usize * WIDTH) } & super::mask_of(WIDTH)) as i32;
            }
        }
    }

    /// Copies a field of each row's record. For a node so small that its records are in cache.
    #[inline(always)]
    pub fn copy_field(self, records: &[u8], size: usize, field: Field, out: &mut [i32]) {
        assert!(self.last * size + field.offset + 4 <= records.len());
        for (rows, out) in self.groups.iter().zip(out[..self.len()].as_chunks_mut::<GROUP>().0) {
            for (&row, out) in rows.iter().zip(out) {
                // SAFETY: `row` is at most `self.last`, whose four bytes were checked above.
                *out = (unsafe { word_at(records, row as usize * size + field.offset) } & field.mask) as i32;
            }
        }
    }

    /// Copies fields a few rows at a time, so that each record comes from memory once, and ahead of its use. Field i goes
    /// to `out[i * stride..]`.
    #[inline(never)]
    pub fn copy_fields(
        self,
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
unsafe fn word_at(bytes: &[u8], offset: usize) -> u32 {
    // SAFETY: the caller vouches for the range, and any four bytes are a valid array.
    u32::from_le_bytes(unsafe { bytes.as_ptr().add(offset).cast::<[u8; 4]>().read() })
}
