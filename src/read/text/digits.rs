//! The fast path for a cell of bare digits, with perhaps a minus sign and a decimal mark. Wherever it answers, it gives
//! the bits that [`numeral::parse`] gives.
//!
//! Eight characters are taken at once as one word, so that no branch depends on a cell's length or on where its mark
//! is. Those branches are what a loop over the characters mispredicts.

use std::ops::Range;

use crate::table::{Decimal, numeral};

const POWERS_OF_TEN: [f64; 16] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];

/// A word with 1 in every byte.
const BYTES: u64 = u64::MAX / 255;

/// The value of the `cell` in `text`, or `None` if it takes the general parser.
#[inline(always)]
pub(super) fn parse(text: &[u8], cell: Range<usize>, decimal: Decimal) -> Option<f64> {
    let negative = *text.get(cell.start)? == b'-';
    let start = cell.start + usize::from(negative);
    let (whole, places) = match cell.end.wrapping_sub(start) {
        length @ 1..=8 => {
            let word = Word::read(text, start, length, decimal)?;
            (length > usize::from(word.has_mark)).then_some((word.value, word.places))?
        }
        length @ 9..=16 => {
            let (high, low) =
                (Word::read(text, start, length - 8, decimal)?, Word::read(text, cell.end - 8, 8, decimal)?);
            let value = high.value * if low.has_mark { 10_000_000 } else { 100_000_000 } + low.value;
            (!(high.has_mark & low.has_mark))
                .then_some((value, if high.has_mark { high.places + 8 } else { low.places }))?
        }
        _ => return numeral::scientific(text.get(cell).filter(|_| decimal == Decimal::Point)?),
    };
    // With a mark there are at most 15 digits. Those and their power of ten are exact, so this rounds just once.
    Some((if negative { -whole } else { whole }) as f64 / POWERS_OF_TEN[places % 16])
}

/// Up to eight characters: digits, and at most one decimal mark.
struct Word {
    /// The digits as a whole number.
    value: i64,
    has_mark: bool,
    /// How many digits follow the mark.
    places: usize,
}

impl Word {
    #[inline(always)]
    fn read(text: &[u8], start: usize, length: usize, decimal: Decimal) -> Option<Self> {
        // The first character is the lowest byte, so the shift drops what follows the cell and pads it with zeros.
        let characters = u64::from_le_bytes(*text.get(start..)?.first_chunk()?);
        let digits = (characters ^ (BYTES * u64::from(b'0'))) << (64 - 8 * length);
        // 1 in each byte that is above 9.
        let others = ((digits.wrapping_add(BYTES * 0x76) | digits) >> 7) & BYTES;
        let is_mark = digits & (others * 0xff) == others * u64::from(decimal.mark() ^ b'0');
        if !is_mark | (others & others.wrapping_sub(1) != 0) {
            return None;
        }
        let before_mark = others.saturating_sub(1);
        let digits = (digits & before_mark) << 8 | digits & !(before_mark | (others * 0xff));
        // Neighbours are joined three times over: into pairs, fours and all eight.
        let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
        let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
        let value = (fours.wrapping_mul(10_000 << 32 | 1) >> 32) as i64;
        Some(Self { value, has_mark: others != 0, places: (others.leading_zeros() as usize / 8) % 8 })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 20_000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn agrees_with_the_general_parser(cell in "-?[0-9]{0,9}[.,/:é -]{0,2}[0-9]{0,9}\\.?", comma: bool) {
            let decimal = if comma { Decimal::Comma } else { Decimal::Point };
            let fast = parse(format!("{cell};12345678").as_bytes(), 0..cell.len(), decimal).map(f64::to_bits);
            let bare = cell.strip_prefix('-').unwrap_or(&cell).replacen(char::from(decimal.mark()), "", 1);
            if fast.is_some() || (bare.len() < 16 && bare.parse::<u64>().is_ok()) {
                prop_assert_eq!(fast, numeral::parse(&cell, decimal).map(f64::to_bits));
            }
        }
    }
}
