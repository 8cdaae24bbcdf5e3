//! The vector level chosen at run time, and the buffers that vector kernels work on.
//!
//! Kernels use sixteen lanes on every CPU, so the level changes their speed and never their result.

use std::ops::{Deref, DerefMut};
use std::sync::LazyLock;

use fearless_simd::{Level, Simd, f64x8, i32x16, mask32x16, prelude::*};

pub(crate) const LANES: usize = 16;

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

/// The numbers 0 to 15.
#[inline(always)]
pub(crate) fn lane_numbers<S: Simd>(simd: S) -> i32x16<S> {
    i32x16::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15])
}

/// Which lanes of `block` lie before `len`.
#[inline(always)]
pub(crate) fn lanes_before<S: Simd>(simd: S, len: usize, block: usize) -> mask32x16<S> {
    lane_numbers(simd).simd_lt((len - block * LANES) as i32)
}

#[inline(always)]
pub(crate) fn halves<S: Simd>(simd: S, block: &[f64; LANES]) -> (f64x8<S>, f64x8<S>) {
    (f64x8::from_slice(simd, &block[..8]), f64x8::from_slice(simd, &block[8..]))
}

#[inline(always)]
pub(crate) fn count_lanes<S: Simd>(mask: mask32x16<S>) -> usize {
    mask.to_bitmask().count_ones() as usize
}

/// The first place that holds `value`.
#[inline(always)]
pub(crate) fn find<'a, S: Simd>(
    simd: S,
    blocks: impl IntoIterator<Item = &'a [i32; LANES]>,
    value: i32,
) -> Option<usize> {
    for (block, values) in blocks.into_iter().enumerate() {
        let found = i32x16::load_array_ref(simd, values).simd_eq(value).to_bitmask();
        if found != 0 {
            return Some(block * LANES + found.trailing_zeros() as usize);
        }
    }
    None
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

/// Scratch memory that starts on a cache line and ends with a spare block, so that a kernel may store a whole vector
/// at any position in use.
#[derive(Default)]
pub(crate) struct Buffer<T> {
    storage: Vec<T>,
    start: usize,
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
        *self = Self { storage, start };
    }

    /// The blocks that cover the first `len` items.
    #[inline(always)]
    pub fn blocks(&self, len: usize) -> &[[T; LANES]] {
        self[..len.next_multiple_of(LANES)].as_chunks().0
    }

    /// The blocks that cover the first `len` items, after making room for them.
    #[inline(always)]
    pub fn blocks_mut(&mut self, len: usize) -> &mut [[T; LANES]] {
        self.reserve(len);
        self[..len.next_multiple_of(LANES)].as_chunks_mut().0
    }
}

impl<T> Deref for Buffer<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.storage[self.start..]
    }
}

impl<T> DerefMut for Buffer<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.storage[self.start..]
    }
}
