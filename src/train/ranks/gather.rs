//! Copies a node's ranks out of the columns or the records. Growing spends more time here than anywhere else, and bounds
//! checks would triple the instructions, so rows are checked once, by their maximum.
#![expect(unsafe_code)]

use fearless_simd::{Simd, prelude::*, u32x16};

use crate::simd::{LANES, prefetch};

/// Rows are gathered this many at a time.
const GROUP: usize = 4;

/// How many groups ahead records are fetched.
const AHEAD: usize = 12;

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
        Self { groups: &rows.as_flattened().as_chunks().0[..len.div_ceil(GROUP)], last: last.reduce_max() as usize }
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

    /// Copies `N` fields of each row's record while that is in cache. Field i goes to `out[i * stride..]`.
    #[inline(never)]
    pub fn copy_fields<const N: usize>(
        self,
        records: &[u8],
        size: usize,
        fields: [super::Field; N],
        out: &mut [i32],
        stride: usize,
    ) {
        let (nearest, farthest) = fields
            .iter()
            .fold((usize::MAX, 0), |(least, most), field| (field.offset.min(least), field.offset.max(most)));
        let mut rest = out;
        let mut lanes = fields.map(|field| {
            let bytes = &records[field.offset..];
            assert!(self.last * size + 4 <= bytes.len());
            let out = &mut rest.split_off_mut(..stride).expect("there is room for each field")[..self.len()];
            (bytes, field.mask, out.as_chunks_mut::<GROUP>().0)
        });
        for (group, rows) in self.groups.iter().enumerate() {
            if let Some(ahead) = self.groups.get(group + AHEAD) {
                for &row in ahead {
                    prefetch(records, row as usize * size + nearest);
                    prefetch(records, row as usize * size + farthest);
                }
            }
            let starts = rows.map(|row| row as usize * size);
            for (bytes, mask, out) in &mut lanes {
                for (start, out) in starts.into_iter().zip(&mut out[group]) {
                    // SAFETY: `start` is at most that of `self.last`, whose four bytes were checked above.
                    *out = (unsafe { word_at(bytes, start) } & *mask) as i32;
                }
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
