//! Arrays of 64-bit words in few bits, such that unpacking is a load, a shift and a mask per word.
//!
//! A *run* drops the high and low bits that are zero in all its words. An *array* is one run, or, where words repeat as
//! thresholds and weights do, a run of the distinct words and a run of indices into it.

type IndexSet = indexmap::IndexSet<u64, foldhash::fast::RandomState>;

const PLAIN: u8 = 0;
const INDEXED: u8 = 1;

/// Bytes after the last run, so that every word can be fetched with one eight-byte load.
const PADDING: usize = 7;
/// A word that starts at any bit of a byte fits such a load up to this width. Wider ones are stored whole.
const WIDEST_PACKED: u32 = 57;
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

/// Reads arrays back. `None` means that the bytes are malformed.
pub struct Unpacker<'a>(&'a [u8]);

impl<'a> Unpacker<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    pub fn array<T: Copy + Default>(&mut self, convert: impl Fn(u64) -> T) -> Option<Vec<T>> {
        match *self.0.split_off_first()? {
            PLAIN => Some(self.run()?.map(convert).collect()),
            INDEXED => {
                let table: Vec<T> = self.run()?.map(convert).collect();
                let mut in_range = true;
                let look_up = |index: u64| {
                    let found = table.get(index as usize);
                    in_range &= found.is_some();
                    found.copied().unwrap_or_default()
                };
                let items = self.run()?.map(look_up).collect();
                in_range.then_some(items)
            }
            _ => None,
        }
    }

    pub fn is_finished(&self) -> bool {
        self.0 == [0; PADDING]
    }

    fn run(&mut self) -> Option<impl Iterator<Item = u64> + use<'a>> {
        let [count @ .., width, shift]: [u8; 6] = self.0.split_off(..6)?.try_into().ok()?;
        let (count, width, shift) = (u32::from_le_bytes(count) as usize, u32::from(width), u32::from(shift));
        if !matches!(width, 1..=WIDEST_PACKED | u64::BITS) || width + shift > u64::BITS {
            return None;
        }
        let length = count.checked_mul(width as usize)?.div_ceil(8);
        let bytes = self.0.get(..length + PADDING)?;
        self.0 = &self.0[length..];
        let mask = u64::MAX >> (u64::BITS - width);
        Some((0..count).map(move |index| {
            let bit = index * width as usize;
            let window = bytes[bit / 8..bit / 8 + 8].try_into().expect("the range is eight bytes long");
            (u64::from_le_bytes(window) >> (bit % 8) & mask) << shift
        }))
    }
}

/// One plain array in Base64, for JSON.
pub mod as_text {
    use base64::prelude::{BASE64_STANDARD, Engine};
    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    use super::{PLAIN, Packer, Unpacker};

    pub fn serialize<S: Serializer>(words: &[u32], serializer: S) -> Result<S::Ok, S::Error> {
        let mut packer = Packer(vec![PLAIN]);
        packer.run(words.iter().map(|&word| word.into()));
        serializer.serialize_str(&BASE64_STANDARD.encode(packer.finish()))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u32>, D::Error> {
        let bytes = BASE64_STANDARD.decode(String::deserialize(deserializer)?).map_err(D::Error::custom)?;
        Unpacker::new(&bytes).array(|word| word as u32).ok_or_else(|| D::Error::custom("its places are malformed"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_of_every_width_and_shift_come_back() {
        for (width, shift) in (1..=64).flat_map(|width| (0..=64 - width).map(move |shift| (width, shift))) {
            for (count, distinct) in [(0, 1), (1, 1), (19, 19), (40, 3)] {
                let word =
                    |index: u64| (!(index % distinct).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - width)) << shift;
                let words: Vec<u64> = (0..count).map(word).collect();
                let mut packer = Packer::default();
                packer.array(words.iter().copied());
                let bytes = packer.finish();
                let mut unpacker = Unpacker::new(&bytes);
                assert_eq!(unpacker.array(|word| word), Some(words));
                assert!(unpacker.is_finished());
            }
        }
    }
}
