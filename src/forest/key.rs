//! Feature values as integers of the same order, which sort and compare without special cases.

use std::hint::select_unpredictable;

/// The key of a missing value. It is far below every other key.
pub(crate) const MISSING: u64 = 0;

const SIGN: u64 = 1 << 63;

/// The two zeros share a key, and an infinity shares that of the last finite number, so every threshold is finite.
/// A number of few digits has a key that ends in zeros, whatever its sign.
#[inline(always)]
pub(crate) fn from_value(value: f64) -> u64 {
    let size = (value.to_bits() & !SIGN).min(f64::MAX.to_bits());
    let key = select_unpredictable(value < 0.0, SIGN - size, SIGN + size);
    if value.is_nan() { MISSING } else { key }
}

#[inline(always)]
pub(crate) fn to_value(key: u64) -> f64 {
    let value = f64::from_bits(select_unpredictable(key < SIGN, SIGN | SIGN.wrapping_sub(key), key.wrapping_sub(SIGN)));
    if key == MISSING { f64::NAN } else { value }
}

/// The value as trees see it.
#[inline(always)]
pub(crate) fn tidy(value: f64) -> f64 {
    to_value(from_value(value))
}

/// The high half of the key just below `key`, or 0 if it is missing. Against the high half of a threshold's key, less
/// means left and more means right; and a round number that equals the threshold is no tie.
#[inline(always)]
pub(crate) fn rough(key: u64) -> u32 {
    (key.saturating_sub(1) >> 32) as u32
}

/// The nearest number at or below `value` with which no rough key ties.
pub(crate) fn round_down(value: f64) -> f64 {
    to_value(from_value(value) >> 32 << 32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_keep_order_and_value() {
        let values = [f64::MIN, -1.0, -5e-324, 0.0, 5e-324, 1.0, 1.0000000000000002, f64::MAX];
        assert!(values.map(from_value).is_sorted_by(|a, b| a < b));
        assert_eq!(values.map(from_value).map(to_value), values);
        assert_eq!(from_value(-0.0), from_value(0.0));
        assert_eq!(from_value(f64::INFINITY), from_value(f64::MAX));
        assert!(rough(from_value(f64::NAN)) + 1 < rough(from_value(f64::NEG_INFINITY)));
    }
}
