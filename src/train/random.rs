//! Random draws. Every use has a ChaCha8 stream of its own, so no draw depends on what other threads do.
//!
//! Ranges are cut from raw words here, because `rand` may change how it does that from one version to the next.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// What a stream is for.
#[derive(Clone, Copy, Debug)]
pub enum Purpose {
    /// The rows of a tree's bag.
    Bag,
    /// The features and thresholds that a tree tries.
    Growth,
    /// Folds and holdouts.
    Folds,
    /// Samples and permutations that explain a model.
    Explanation,
    /// The labels that a response gives a tree.
    Labels,
    /// The signs that measure what a second stage owes to a row's own target.
    Probes,
}

/// A reproducible stream of random numbers.
#[derive(Clone, Debug)]
pub struct Random(ChaCha8Rng);

impl Random {
    /// Stream `index` of those that `seed` has for `purpose`.
    pub fn new(seed: u64, purpose: Purpose, index: usize) -> Self {
        let mut key = [0; 32];
        key[..8].copy_from_slice(&seed.to_le_bytes());
        key[8] = purpose as u8;
        let mut generator = ChaCha8Rng::from_seed(key);
        generator.set_stream(index as u64);
        Self(generator)
    }

    /// A new stream that follows from this one.
    pub fn fork(&mut self) -> Self {
        let mut key = [0; 32];
        self.0.fill_bytes(&mut key);
        Self(ChaCha8Rng::from_seed(key))
    }

    /// A uniform whole number below `bound`, which is from 1 to 2³² − 1 .
    #[inline(always)]
    pub fn below(&mut self, bound: usize) -> usize {
        loop {
            if let Some(number) = cut(self.0.next_u32(), bound as u32) {
                return number;
            }
        }
    }

    /// Visits what `count` calls of [`Self::below`] would give, faster.
    #[inline(always)]
    pub fn many_below(&mut self, bound: usize, mut count: usize, mut visit: impl FnMut(usize)) {
        let mut words = [[0; 4]; 512];
        while count > 0 {
            let words = &mut words[..count.min(512)];
            self.0.fill_bytes(words.as_flattened_mut());
            for number in words.iter().filter_map(|&word| cut(u32::from_le_bytes(word), bound as u32)) {
                visit(number);
                count -= 1;
            }
        }
    }

    /// A uniform number from 0 up to, but not including, 1.
    pub fn unit(&mut self) -> f64 {
        (self.0.next_u64() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// A uniform threshold that has `least` on its left and `most`, which is above it, on its right.
    #[inline(always)]
    pub fn between(&mut self, least: f64, most: f64) -> f64 {
        let share = self.unit();
        (least * (1.0 - share) + most * share).min(most.next_down()).max(least)
    }

    /// Moves a random choice of `count` items to the front, in random order, and returns them.
    #[inline(always)]
    pub fn choose<'a, T>(&mut self, items: &'a mut [T], count: usize) -> &'a mut [T] {
        for index in 0..count {
            items.swap(index, index + self.below(items.len() - index));
        }
        &mut items[..count]
    }

    /// Puts `items` in random order.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        self.choose(items, items.len());
    }
}

/// Lemire's method: scales a word to below `bound`, and rejects the few words that would make that uneven.
#[inline(always)]
fn cut(word: u32, bound: u32) -> Option<usize> {
    let product = u64::from(word) * u64::from(bound);
    (product as u32 >= bound || product as u32 >= bound.wrapping_neg() % bound).then_some((product >> 32) as usize)
}
