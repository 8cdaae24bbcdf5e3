//! Gauss–Legendre quadrature on the interval from 0 to 1.

/// A place at which to evaluate an integrand, and the weight of the result.
#[derive(Clone, Copy, Debug)]
pub struct Point {
    pub at: f64,
    pub weight: f64,
}

/// The points that integrate every polynomial of degree below 2 × `count` exactly.
pub fn points(count: usize) -> Vec<Point> {
    let point = |index: usize| {
        // This guess is close enough to a root of the Legendre polynomial for Newton's method to double its digits.
        let mut root = libm::cos(std::f64::consts::PI * (index as f64 + 0.75) / (count as f64 + 0.5));
        for _ in 0..5 {
            let (value, slope) = legendre(count, root);
            root -= value / slope;
        }
        let slope = legendre(count, root).1;
        Point { at: (1.0 - root) / 2.0, weight: 1.0 / ((1.0 - root * root) * slope * slope) }
    };
    (0..count).map(point).collect()
}

/// The value and slope at `x` of the Legendre polynomial of this degree, by Bonnet's recurrence.
fn legendre(degree: usize, x: f64) -> (f64, f64) {
    let step = |(before, value): (f64, f64), n: f64| (value, ((2.0 * n + 1.0) * x * value - n * before) / (n + 1.0));
    let (before, value) = (0..degree).map(|n| n as f64).fold((0.0, 1.0), step);
    (value, degree as f64 * (before - x * value) / (1.0 - x * x))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_highest_power_is_integrated_exactly() {
        for count in [1, 2, 7, 200] {
            let integral: f64 =
                super::points(count).iter().map(|point| point.weight * point.at.powi(2 * count as i32 - 1)).sum();
            assert!((integral * 2.0 * count as f64 - 1.0).abs() < 1e-12, "{count}: {integral}");
        }
    }
}
