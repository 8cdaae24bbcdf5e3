//! The vector level chosen at run time, and the buffers that vector kernels work on.
//!
//! Kernels use sixteen lanes on every CPU, so the level changes their speed and never their result.

use std::ops::{Deref, DerefMut, Range};
use std::sync::LazyLock;

use fearless_simd::{Level, Simd, i32x16, mask32x16, prelude::*};

pub(crate) const LANES: usize = 16;

/// A block of whole numbers in memory.
pub(crate) type Lanes = [i32; LANES];

/// Adding this rounds a number below 2⁵¹ to a whole one, and leaves that in the low bits. Unlike `round` and `as i32`,
/// that vectorises on every CPU.
pub(crate) const SHIFTER: f64 = (3u64 << 51) as f64;

/// The values that the `RF_SIMD` environment variable may take, to cap the vector level.
pub const CAPS: [&str; 2] = ["baseline", "avx2"];

pub(crate) fn level() -> Level {
    static LEVEL: LazyLock<Level> = LazyLock::new(|| match std::env::var("RF_SIMD").as_deref() {
        Ok("baseline") => Level::baseline(),
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        Ok("avx2") => Level::new().as_avx2().map_or_else(Level::new, Level::Avx2),
        _ => Level::new(),
    });
    *LEVEL
}

/// How many blocks cover `len` rows, where `ROWS` is the most there can be, or 0 if that is not known when compiling.
#[inline(always)]
pub(crate) fn blocks_for_rows<const ROWS: usize>(len: usize) -> usize {
    blocks_for(if ROWS > 0 { ROWS } else { len })
}

/// How many blocks cover `len` items. Unlike `div_ceil` it has no branch, and it tells the compiler that the count is
/// small, which saves a check in every slice.
#[inline(always)]
pub(crate) fn blocks_for(len: usize) -> usize {
    debug_assert!(len < 1 << 35);
    ((len + (LANES - 1)) >> LANES.ilog2()) as u32 as usize
}

/// The numbers 0 to 15.
#[inline(always)]
pub(crate) fn lane_numbers<S: Simd>(simd: S) -> i32x16<S> {
    i32x16::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15])
}

/// Which lanes of `block` lie before `len`.
#[inline(always)]
pub(crate) fn lanes_before<S: Simd>(simd: S, len: usize, block: usize) -> mask32x16<S> {
    lane_numbers(simd).simd_lt(len as i32 - (block * LANES) as i32)
}

#[inline(always)]
pub(crate) fn load<S: Simd>(simd: S, block: &Lanes) -> i32x16<S> {
    i32x16::load_array_ref(simd, block)
}

#[inline(always)]
pub(crate) fn count_lanes<S: Simd>(mask: mask32x16<S>) -> usize {
    mask.to_bitmask().count_ones() as usize
}

/// Writes the `chosen` lanes to the start of `out`, and anything to the rest of its first sixteen.
#[inline(always)]
pub(crate) fn store_chosen<S: Simd>(values: i32x16<S>, chosen: mask32x16<S>, out: &mut [i32]) {
    let (out, bits) = (&mut out[..LANES], chosen.to_bitmask());
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    {
        let level = values.simd.level();
        if level.as_avx512().is_some() {
            // On AMD, a compress that zeroes the other lanes waits for whatever its register held before.
            return values.compress_merge(chosen, values).store_slice(out);
        } else if level.as_sse4_2().is_none() {
            // SSE2 cannot shuffle by a table.
            let mut place = 0;
            for (lane, value) in values.to_array().into_iter().enumerate() {
                out[place % LANES] = value;
                place += (bits >> lane & 1) as usize;
            }
            return;
        }
    }
    // Memory joins the halves faster than registers can.
    let (values, chosen) = (values.split(), values.simd.split_mask32x16(chosen));
    values.0.compress(chosen.0).store_slice(&mut out[..LANES / 2]);
    values.1.compress(chosen.1).store_slice(&mut out[(bits as u8).count_ones() as usize..][..LANES / 2]);
}

/// Each lane plus those before it, plus `before`, which then moves on past them all.
#[inline(always)]
pub(crate) fn running_sums<S: Simd>(mut sums: i32x16<S>, before: &mut i32x16<S>) -> i32x16<S> {
    sums += sums.shift_elements_right::<1>(0);
    sums += sums.shift_elements_right::<2>(0);
    sums += sums.shift_elements_right::<4>(0);
    sums += sums.shift_elements_right::<8>(0);
    let running = sums + *before;
    *before += sums[LANES - 1];
    running
}

/// Asks the cache for `items[index]`, which need not exist.
#[inline(always)]
#[allow(unsafe_code)]
pub(crate) fn prefetch<T>(items: &[T], index: usize) {
    let _address = items.as_ptr().wrapping_add(index);
    // SAFETY: a prefetch is only a hint, whatever the address, and every x86-64 has it.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_prefetch(_address.cast(), std::arch::x86_64::_MM_HINT_T0);
    }
}

/// Brings all of `items` into the cache.
pub(crate) fn read_through<T: Copy>(items: &[T]) {
    items.iter().step_by(64 / size_of::<T>()).for_each(|item| _ = std::hint::black_box(*item));
}

/// Scratch memory that starts on a cache line and ends with a spare block, so that a kernel may store a whole vector
/// at any position in use.
#[derive(Default)]
pub(crate) struct Buffer<T> {
    storage: Vec<T>,
    start: u8,
}

impl<T: Copy + Default> Buffer<T> {
    /// Makes room for `len` items, keeping those held. New items are zero.
    #[inline(always)]
    pub fn reserve(&mut self, len: usize) {
        if self.storage.len() < len + 2 * LANES {
            self.enlarge(len);
        }
    }

    #[cold]
    fn enlarge(&mut self, len: usize) {
        let mut storage = vec![T::default(); len + len / 4 + 3 * LANES];
        let start = storage.as_ptr().align_offset(64) % LANES;
        storage[start..][..self.len()].copy_from_slice(self);
        *self = Self { storage, start: start as u8 };
    }

    /// Some of the blocks that there is room for.
    #[inline(always)]
    pub fn blocks(&self, blocks: Range<usize>) -> &[[T; LANES]] {
        let (start, len) = self.span_of(blocks);
        self.storage[start..start + len].as_chunks().0
    }

    #[inline(always)]
    pub fn blocks_mut(&mut self, blocks: Range<usize>) -> &mut [[T; LANES]] {
        let (start, len) = self.span_of(blocks);
        self.storage[start..start + len].as_chunks_mut().0
    }

    /// The first `blocks` blocks, after making room for them.
    #[inline(always)]
    pub fn room(&mut self, blocks: usize) -> &mut [[T; LANES]] {
        self.reserve(blocks as u32 as usize * LANES);
        self.blocks_mut(0..blocks)
    }

    /// Block numbers have 32 bits. Saying so saves the compiler's checks for overflow.
    #[inline(always)]
    fn span_of(&self, blocks: Range<usize>) -> (usize, usize) {
        debug_assert!(u32::try_from(blocks.end).is_ok());
        let items = |blocks: usize| blocks as u32 as usize * LANES;
        (usize::from(self.start) + items(blocks.start), items(blocks.end - blocks.start))
    }
}

impl<T> Deref for Buffer<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.storage[self.start.into()..]
    }
}

impl<T> DerefMut for Buffer<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.storage[self.start.into()..]
    }
}
