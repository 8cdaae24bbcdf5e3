//! Cuts a column of numbers into bins of about as many rows each, and counts rows into them.

use super::bounded;
use crate::table::Numbers;

/// The least value, the cuts, and the greatest; nothing for a column without values. Rows are counted exactly against
/// whatever cuts are chosen, so those can come from a small sample and, unless they must be `exact`, be short in print.
pub fn edges(values: &Numbers, bins: usize, exact: bool) -> Vec<f64> {
    let step = (values.len() - values.missing()).div_ceil(4 * bins * bins).max(1);
    let (mut least, mut most, mut sample, mut wait) = (f64::INFINITY, f64::NEG_INFINITY, Vec::new(), 0);
    values.for_each_run(|run| {
        for &value in run.iter().filter(|value| !value.is_nan()) {
            if value < least {
                least = value;
            }
            if value > most {
                most = value;
            }
            if wait == 0 {
                sample.push(bounded(value));
                wait = step;
            }
            wait -= 1;
        }
    });
    if sample.is_empty() {
        return Vec::new();
    }
    let (least, most) = (bounded(least), bounded(most));
    sample.extend([least, most]);
    sample.sort_unstable_by(f64::total_cmp);

    let room = |end: f64| if exact { 0.0 } else { ((most - least) / 10.0).min(end.abs() / 10.0) };
    let (mut edges, mut rest) = (vec![rounded(least, room(least), f64::floor).min(least)], &sample[..]);
    // Each cut shares out what the last one left, so that a value which fills most rows takes only one bin.
    for bins_left in (2..=bins).rev() {
        let wanted = rest[(rest.len() - 1) / bins_left];
        let below = rest.partition_point(|&value| value <= wanted && value < most);
        if below == 0 {
            break;
        }
        // Between two values, so that single precision cannot carry a common one across the cut.
        let (low, high) = (rest[below - 1], rest[below]);
        let middle = rounded((low + high) / 2.0, (high - low) / 2.0, f64::round);
        edges.push(if exact || !(low..high).contains(&middle) { low } else { middle });
        rest = &rest[below..];
    }
    edges.push(rounded(most, room(most), f64::ceil).max(most));
    edges
}

/// Adds to each of `counts` the rows whose value is at most its cut.
pub fn count_up_to(values: &Numbers, cuts: &[f64], counts: &mut [u64]) {
    values.for_each_run(|run| {
        for (count, &cut) in counts.iter_mut().zip(cuts) {
            *count += run.iter().filter(|&&value| bounded(value) <= cut).count() as u64;
        }
    });
}

/// `value` at a multiple of the largest power of ten within `room`.
fn rounded(value: f64, room: f64, round: fn(f64) -> f64) -> f64 {
    let exponent = libm::log10(room).floor();
    if !(-22.0..=22.0).contains(&exponent) {
        return value;
    }
    let power = (0..exponent.abs() as u32).fold(1.0, |power, _| power * 10.0);
    if exponent < 0.0 { round(value * power) / power } else { round(value / power) * power }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_common_value_takes_one_bin_and_cuts_lie_between_values() {
        let mostly_zero: Numbers = (0..100).map(|row| f64::from((row - 96).max(0))).collect();
        assert_eq!(edges(&mostly_zero, 10, false), [0.0, 0.5, 1.5, 2.5, 3.0]);
        assert_eq!(edges(&vec![7.25, f64::NAN].into(), 10, false), [7.25, 7.25]);
        assert_eq!(edges(&vec![f64::NEG_INFINITY, f64::INFINITY].into(), 10, false), [-1e300, 0.0, 1e300]);
    }
}
