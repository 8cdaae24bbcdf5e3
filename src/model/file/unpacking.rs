//! Reads [packed](super::packing) arrays where they lie: whole, or a word here and there. `None` means that the bytes
//! are malformed, or that there is no such word.

use std::ops::Range;

use super::packing::{DECIMAL, DECIMALS_BITS, IN_FULL, INDEXED, PADDING, PLAIN, WIDEST_PACKED};
use crate::forest::decimal;

/// Takes arrays off the front of some bytes.
pub struct Unpacker<'a>(&'a [u8]);

/// An array that is still packed.
#[derive(Clone, Copy, Default)]
pub struct Array<'a> {
    run: Run<'a>,
    /// The distinct words, if `run` holds indices.
    table: Option<Run<'a>>,
}

/// An array of 64-bit floats.
#[derive(Clone, Copy)]
pub struct Floats<'a> {
    words: Array<'a>,
    /// If the words are decimals, the floats that have too many digits for that.
    in_full: Option<Array<'a>>,
}

/// The sums of an array's first words, for ever more of them.
pub struct RunningSum<'a> {
    array: Array<'a>,
    words: usize,
    sum: usize,
}

#[derive(Clone, Copy, Default)]
struct Run<'a> {
    /// With the padding that lets every word be fetched in one load.
    bytes: &'a [u8],
    count: usize,
    width: usize,
    shift: u32,
}

impl<'a> Unpacker<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    pub fn array(&mut self) -> Option<Array<'a>> {
        let table = match *self.0.split_off_first()? {
            PLAIN => None,
            INDEXED => Some(self.run()?),
            _ => return None,
        };
        Some(Array { table, run: self.run()? })
    }

    pub fn floats(&mut self) -> Option<Floats<'a>> {
        let Some(rest) = self.0.strip_prefix(&[DECIMAL]) else {
            return Some(Floats { words: self.array()?, in_full: None });
        };
        self.0 = rest;
        Some(Floats { words: self.array()?, in_full: Some(self.array()?) })
    }

    pub fn is_finished(&self) -> bool {
        self.0 == [0; PADDING]
    }

    fn run(&mut self) -> Option<Run<'a>> {
        let [count @ .., width, shift]: [u8; 6] = self.0.split_off(..6)?.try_into().ok()?;
        let (count, width, shift) = (u32::from_le_bytes(count) as usize, u32::from(width), u32::from(shift));
        if !matches!(width, 1..=WIDEST_PACKED | u64::BITS) || width + shift > u64::BITS {
            return None;
        }
        let length = count.checked_mul(width as usize)?.div_ceil(8);
        let bytes = self.0.get(..length + PADDING)?;
        self.0 = &self.0[length..];
        Some(Run { bytes, count, width: width as usize, shift })
    }
}

impl<'a> Array<'a> {
    pub fn len(self) -> usize {
        self.run.count
    }

    /// Whether its words can only be 0 or 1.
    pub fn holds_bits(self) -> bool {
        self.table.is_none() && self.run.width <= 1 && self.run.shift == 0
    }

    pub fn get(self, index: usize) -> Option<u64> {
        let word = self.run.get(index)?;
        self.table.map_or(Some(word), |table| table.get(word as usize))
    }

    pub fn to_vec<T: Copy + Default>(self, convert: impl FnMut(u64) -> T) -> Option<Vec<T>> {
        let Some(table) = self.table else { return Some(self.run.words().map(convert).collect()) };
        let (table, mut in_range): (Vec<T>, _) = (table.words().map(convert).collect(), true);
        let look_up = |index: u64| {
            let found = table.get(index as usize);
            in_range &= found.is_some();
            found.copied().unwrap_or_default()
        };
        let items = self.run.words().map(look_up).collect();
        in_range.then_some(items)
    }

    pub fn running_sum(self) -> RunningSum<'a> {
        RunningSum { array: self, words: 0, sum: 0 }
    }

    fn sum(self, mut words: Range<usize>) -> Option<u64> {
        const AT_ONCE: usize = 56;
        let (run, mut sum) = (Some(self.run).filter(|run| words.end <= run.count)?, 0u64);
        if self.table.is_none() && run.shift == 0 && AT_ONCE.is_multiple_of(run.width) && run.width <= 8 {
            // Narrow words are summed many at a time, by counting the ones in each of their places.
            let (count, lowest) = (AT_ONCE / run.width, ((1 << AT_ONCE) - 1) / ((1 << run.width) - 1));
            while words.len() >= count {
                let window = run.window(words.start);
                sum += (0..run.width).map(|bit| u64::from((window >> bit & lowest).count_ones()) << bit).sum::<u64>();
                words.start += count;
            }
        }
        words.try_fold(sum, |sum, index| sum.checked_add(self.get(index)?))
    }
}

impl Floats<'_> {
    pub fn get(self, index: usize) -> Option<f64> {
        self.float(self.words.get(index)?)
    }

    pub fn to_vec(self) -> Option<Vec<f64>> {
        let mut are_valid = true;
        let floats = self.words.to_vec(|word| {
            let float = self.float(word);
            are_valid &= float.is_some();
            float.unwrap_or_default()
        });
        floats.filter(|_| are_valid)
    }

    #[inline]
    fn float(&self, word: u64) -> Option<f64> {
        let Some(in_full) = &self.in_full else { return Some(f64::from_bits(word)) };
        match (word >> DECIMALS_BITS, word % (1 << DECIMALS_BITS)) {
            (index, IN_FULL) => in_full.get(index as usize).map(f64::from_bits),
            (folded, decimals) => decimal::from_digits((folded >> 1) as i32 ^ -(folded as i32 & 1), decimals as usize),
        }
    }
}

impl RunningSum<'_> {
    /// The sum of the words before `index`, which must not be less than the last time.
    pub fn before(&mut self, index: usize) -> Option<usize> {
        let more = self.array.sum(std::mem::replace(&mut self.words, index)..index)?;
        self.sum = self.sum.checked_add(more.try_into().ok()?)?;
        Some(self.sum)
    }

    /// If the words are the lengths of lists that lie one after another, where the list `index` lies.
    pub fn range(&mut self, index: usize) -> Option<Range<usize>> {
        let start = self.before(index)?;
        Some(start..start.checked_add(self.array.get(index)? as usize)?)
    }
}

impl Run<'_> {
    fn get(self, index: usize) -> Option<u64> {
        (index < self.count).then(|| self.word(index))
    }

    fn words(self) -> impl Iterator<Item = u64> {
        (0..self.count).map(move |index| self.word(index))
    }

    #[inline(always)]
    fn word(self, index: usize) -> u64 {
        (self.window(index) & u64::MAX >> (64 - self.width)) << self.shift
    }

    /// At least 57 bits from the start of a word on.
    #[inline(always)]
    fn window(self, index: usize) -> u64 {
        let bit = index * self.width;
        let bytes = self.bytes[bit / 8..bit / 8 + 8].try_into().expect("the range is eight bytes long");
        u64::from_le_bytes(bytes) >> (bit % 8)
    }
}
