//! Arrays of 64-bit words in few bits, such that unpacking is a load, a shift and a mask per word.
//!
//! A *run* drops the high and low bits that are zero in all its words. An *array* is one run, or, where words repeat as
//! thresholds and weights do, a run of the distinct words and a run of indices into it. Floats are stored by their
//! bits or, where most have few [digits](decimal), by those.

use crate::forest::decimal;

type IndexSet = indexmap::IndexSet<u64, foldhash::fast::RandomState>;

pub const PLAIN: u8 = 0;
pub const INDEXED: u8 = 1;
pub const DECIMAL: u8 = 2;

/// The low bits of a decimal's word count its decimals, and the rest are its digits.
pub const DECIMALS_BITS: u32 = 5;
/// As that count, it says that the rest is a position among the floats that are stored in full.
pub const IN_FULL: u64 = (1 << DECIMALS_BITS) - 1;

/// Bytes after the last run, so that every word can be fetched with one eight-byte load.
pub const PADDING: usize = 7;
/// A word that starts at any bit of a byte fits such a load up to this width. Wider ones are stored whole.
pub const WIDEST_PACKED: u32 = 57;
/// Words this narrow are not worth a table.
const NARROW: u32 = 8;

/// Which bits of a run's words are stored.
#[derive(Clone, Copy)]
struct Bits {
    /// At least 1, so that a few bytes cannot claim a huge array.
    width: u32,
    shift: u32,
}

impl Bits {
    fn of(words: impl Iterator<Item = u64>) -> Self {
        let used = words.fold(0, |used, word| used | word);
        let shift = used.trailing_zeros() % u64::BITS;
        match (used >> shift).max(1).ilog2() + 1 {
            width @ ..=WIDEST_PACKED => Self { width, shift },
            _ => Self { width: u64::BITS, shift: 0 },
        }
    }
}

#[derive(Default)]
pub struct Packer(Vec<u8>);

impl Packer {
    pub fn array(&mut self, words: impl ExactSizeIterator<Item = u64> + Clone) {
        match tabulate(words.clone()) {
            Some((table, indices)) => {
                self.0.push(INDEXED);
                self.run(table.iter().copied());
                self.run(indices.into_iter().map(u64::from));
            }
            None => {
                self.0.push(PLAIN);
                self.run(words);
            }
        }
    }

    pub fn floats(&mut self, floats: &[f64]) {
        let (mut in_full, mut long) = (IndexSet::default(), 0);
        let word = |&float: &f64| match decimal::to_digits(float) {
            // The sign goes last, so that negative digits are as narrow as positive ones.
            Some((digits, decimals)) => {
                u64::from((digits << 1 ^ digits >> 31) as u32) << DECIMALS_BITS | decimals as u64
            }
            None => {
                long += 1;
                (in_full.insert_full(float.to_bits()).0 as u64) << DECIMALS_BITS | IN_FULL
            }
        };
        let words: Vec<u64> = floats.iter().map(word).collect();
        // A decimal takes about half the bits of a float, and one that is stored in full takes both.
        if 5 * long >= 2 * floats.len() {
            return self.array(floats.iter().map(|float| float.to_bits()));
        }
        self.0.push(DECIMAL);
        self.array(words.iter().copied());
        self.array(in_full.iter().copied());
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.0.extend([0; PADDING]);
        self.0
    }

    fn run(&mut self, words: impl ExactSizeIterator<Item = u64> + Clone) {
        let Bits { width, shift } = Bits::of(words.clone());
        self.0.extend((words.len() as u32).to_le_bytes());
        self.0.extend([width as u8, shift as u8]);
        let (start, length) = (self.0.len(), (words.len() * width as usize).div_ceil(8));
        self.0.resize(start + length + PADDING + 1, 0);
        let (mut at, mut pending, mut filled) = (start, 0u64, 0);
        for word in words {
            pending |= word >> shift << filled;
            filled += width;
            self.0[at..at + 8].copy_from_slice(&pending.to_le_bytes());
            at += filled as usize / 8;
            pending = pending.unbounded_shr(filled / 8 * 8);
            filled %= 8;
        }
        self.0.truncate(start + length);
    }
}

/// The distinct words and each word's place among them, if that takes fewer bits.
fn tabulate(words: impl ExactSizeIterator<Item = u64> + Clone) -> Option<(IndexSet, Vec<u32>)> {
    let (count, width) = (words.len(), Bits::of(words.clone()).width);
    if width <= NARROW {
        return None;
    }
    let mut table = IndexSet::default();
    let indices = words.map(|word| table.insert_full(word).0 as u32).collect();
    let index_width = Bits::of(0..table.len() as u64).width;
    (table.len() * width as usize + count * (index_width as usize) < count * width as usize).then_some((table, indices))
}

/// One plain array in Base64, for JSON.
pub mod as_text {
    use base64::prelude::{BASE64_STANDARD, Engine};
    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    use super::{PLAIN, Packer};
    use crate::model::file::unpacking::Unpacker;

    pub fn serialize<S: Serializer>(words: &[u32], serializer: S) -> Result<S::Ok, S::Error> {
        let mut packer = Packer(vec![PLAIN]);
        packer.run(words.iter().map(|&word| word.into()));
        serializer.serialize_str(&BASE64_STANDARD.encode(packer.finish()))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u32>, D::Error> {
        let bytes = BASE64_STANDARD.decode(String::deserialize(deserializer)?).map_err(D::Error::custom)?;
        let words = Unpacker::new(&bytes).array().and_then(|array| array.to_vec(|word| word as u32));
        words.ok_or_else(|| D::Error::custom("its places are malformed"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::file::unpacking::Unpacker;

    #[test]
    fn words_of_every_width_and_shift_come_back() {
        for (width, shift) in (1..=64).flat_map(|width| (0..=64 - width).map(move |shift| (width, shift))) {
            for (count, distinct) in [(0, 1), (1, 1), (19, 19), (40, 3), (130, 130)] {
                let word =
                    |index: u64| (!(index % distinct).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - width)) << shift;
                let words: Vec<u64> = (0..count).map(word).collect();
                let mut packer = Packer::default();
                packer.array(words.iter().copied());
                let bytes = packer.finish();
                let mut unpacker = Unpacker::new(&bytes);
                let array = unpacker.array().unwrap();
                assert_eq!(array.to_vec(|word| word).as_ref(), Some(&words));
                assert_eq!(Vec::from_iter((0..).map_while(|index| array.get(index))), words);
                assert!(unpacker.is_finished());
                let mut sums = array.running_sum();
                for end in [1, words.len()].into_iter().filter(|_| count > 0 && width + shift < 20) {
                    assert_eq!(sums.before(end), Some(words[..end].iter().sum::<u64>() as usize));
                }
            }
        }
    }

    #[test]
    fn floats_come_back_to_the_bit_whatever_their_digits() {
        let long = [f64::MAX, -0.0, 0.1 + 0.2, -2e9 - 0.5, 5e-324];
        for short in [0, 3, 100] {
            let floats = Vec::from_iter((0..short).map(|index| f64::from(index - 50) / 1000.0).chain(long));
            let mut packer = Packer::default();
            packer.floats(&floats);
            let (bytes, bits) = (packer.finish(), |floats: &[f64]| Vec::from_iter(floats.iter().map(|x| x.to_bits())));
            assert_eq!(bits(&Unpacker::new(&bytes).floats().unwrap().to_vec().unwrap()), bits(&floats));
            assert_eq!(bytes[0] == DECIMAL, short == 100);
        }
    }
}
