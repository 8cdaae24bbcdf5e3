//! Thresholds and means without the digits that no data supports, which would be most of a model's text.
//!
//! Such a number is a whole number divided by a power of ten. Both are exact, so it is the very float that its short
//! decimal text reads as, on every machine.

/// The powers of ten that a float holds exactly.
const POWERS: [f64; 23] = {
    let (mut powers, mut exponent) = ([1.0; 23], 1);
    while exponent < powers.len() {
        powers[exponent] = 10.0 * powers[exponent - 1];
        exponent += 1;
    }
    powers
};
/// Adding this and taking it away again rounds a float below [`MOST_DIGITS`] to a whole number, without a call.
const ROUNDER: f64 = (3u64 << 51) as f64;
const MOST_DIGITS: f64 = 1e15;

/// `value` with eight or nine significant digits, or as many more as make the last worth no more than `step`. It stays
/// as it is if `step` is zero.
#[inline(always)]
pub fn shortened(value: f64, step: f64) -> f64 {
    let decimals = decimals(value).max(decimals(step) - 7).max(0) as usize;
    let unit = POWERS[decimals.min(POWERS.len() - 1)];
    let is_held = (decimals < POWERS.len()) & ((value * unit).abs() < MOST_DIGITS);
    if is_held { (value * unit + ROUNDER - ROUNDER) / unit } else { value }
}

/// The same for the mean of some values, given the least and the greatest. Equal values are given back exactly.
#[inline(always)]
pub fn shortened_mean(mean: f64, (least, most): (f64, f64)) -> f64 {
    shortened(mean, 1e-6 * (most - least)).max(least).min(most)
}

/// The digits of a value that has no more than nine, and how many of them are decimals.
#[inline]
pub fn to_digits(value: f64) -> Option<(i32, usize)> {
    let decimals = if value == 0.0 { 0 } else { decimals(value).max(0) as usize };
    let digits = (value * POWERS.get(decimals)? + ROUNDER - ROUNDER) as i32;
    (from_digits(digits, decimals)?.to_bits() == value.to_bits()).then_some((digits, decimals))
}

/// The inverse of [`to_digits`].
#[inline]
pub fn from_digits(digits: i32, decimals: usize) -> Option<f64> {
    Some(f64::from(digits) / POWERS.get(decimals)?)
}

/// How many decimals give `size` eight significant digits, or nine: its decade is told from its binary exponent.
#[inline(always)]
fn decimals(size: f64) -> i32 {
    let exponent = (size.to_bits() >> 52 & 0x7ff) as i32 - 1023;
    7 - ((exponent * 1233) >> 12)
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #[test]
        fn a_shortened_value_is_near_and_has_few_digits(digits in -10.0..10.0f64, decade in -12..8, closeness in 3..15) {
            let value = digits * 10f64.powi(decade);
            let step = value.abs() / 10f64.powi(closeness);
            let short = shortened(value, step);
            assert!((short - value).abs() <= 1.001 * (5e-8 * value.abs()).min(step / 2.0));
            if closeness < 6 && digits.abs() > 0.01 {
                assert!(format!("{:e}", short.abs()).find('e').unwrap() <= 10, "{short}");
                let (digits, decimals) = to_digits(short).unwrap();
                assert_eq!(from_digits(digits, decimals), Some(short));
            }
        }
    }

    #[test]
    fn what_cannot_be_shortened_stays() {
        assert_eq!(shortened(0.1 + 0.2, 0.01), 0.3);
        for (value, step) in [(0.1 + 0.2, 0.0), (f64::MAX, f64::INFINITY), (1.234_567_890_123e-200, 1e-200)] {
            assert_eq!((shortened(value, step), to_digits(value)), (value, None));
        }
    }
}
