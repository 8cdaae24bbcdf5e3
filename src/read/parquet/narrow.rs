//! Narrow floats as the numbers that a CSV file would show for them: 0.1, not 0.10000000149.

use half::f16;

use crate::simd::SHIFTER;

/// Each is exact.
const POWERS_OF_TEN: [f64; 23] = [
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20,
    1e21, 1e22,
];

/// The number with the fewest digits that rounds to `single`.
pub(super) fn widen_single(single: f32) -> f64 {
    let exact = f64::from(single);
    if !(1e-12..1e6).contains(&exact.abs()) {
        return if exact == 0.0 || !exact.is_finite() { exact } else { by_text(single) };
    }
    // 1233 / 4096 is log10(2). No two numbers of six digits share a single, so starting there skips nothing shorter.
    let exponent = (single.to_bits() >> 23 & 0xff) as i32 - 127;
    let places = (4 - ((exponent * 1233) >> 12)).max(0) as usize;
    let mut rounded = POWERS_OF_TEN[places..].iter().map(|scale| (exact * scale + SHIFTER - SHIFTER) / scale);
    rounded.find(|&value| value as f32 == single).unwrap_or(exact)
}

fn by_text(single: f32) -> f64 {
    fast_float2::parse(zmij::Buffer::new().format_finite(single)).unwrap_or(single.into())
}

/// The number with the fewest digits that rounds to `half`.
pub(super) fn widen_half(half: f16) -> f64 {
    let exact = f64::from(half);
    let mut rounded = (0..5).filter_map(|places| format!("{exact:.places$e}").parse().ok());
    rounded.find(|&value| f16::from_f64(value) == half).unwrap_or(exact)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_single_widens_to_its_shortest_text() {
        let decimals = (0..100_000).map(|whole| whole as f32 / 1000.0);
        let spread = (0..u32::MAX).step_by(4099).map(f32::from_bits).filter(|single| single.is_finite());
        for single in decimals.chain(spread).chain((-60..30).map(|power| 2_f32.powi(power))) {
            assert_eq!(widen_single(single), by_text(single), "{single:e}");
        }
    }
}
