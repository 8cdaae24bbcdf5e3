//! Feature values as integers of the same order, which sort and compare without special cases.

/// The key of a missing value. It is below every other key, with a gap.
pub(crate) const MISSING: u64 = 0;

const SIGN: u64 = 1 << 63;

/// The two zeros share a key, and an infinity shares that of the last finite number, so every threshold is finite.
#[inline(always)]
pub(crate) fn from_value(value: f64) -> u64 {
    let bits = (value.clamp(f64::MIN, f64::MAX) + 0.0).to_bits();
    let key = bits ^ (((bits as i64) >> 63) as u64 | SIGN);
    if value.is_nan() { MISSING } else { key }
}

#[inline(always)]
pub(crate) fn to_value(key: u64) -> f64 {
    f64::from_bits(if key & SIGN == 0 { !key } else { key ^ SIGN })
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
        assert!(from_value(f64::NAN) + 1 < from_value(f64::NEG_INFINITY));
    }
}
