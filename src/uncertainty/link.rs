//! The map from the weighted sum of a forest's trees to the answer that its user gets.

use std::borrow::Cow;

use super::Calibration;
use crate::dataset::{Channels, Target};

/// Points at which the gradient is taken along a line.
const GRADIENT_STEPS: usize = 16;

/// Its parts apply in this order. Without any, the sum is the answer.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Link {
    /// What each value is clamped to, since a correction can leave the range of the targets.
    pub range: Option<[f64; 2]>,
    /// The map from vote shares to probabilities.
    pub calibration: Option<Calibration>,
    /// The same for each of several targets that has classes.
    pub by_target: Vec<(Channels, Calibration)>,
    /// Whether the trees learned log(1 + target), which is then undone.
    pub log_target: bool,
    /// Whether the trees give the length of a path, as a share of the usual one. The score 2^−x is then the answer.
    pub isolation: bool,
}

impl Link {
    /// Whether it changes nothing.
    pub fn is_identity(&self) -> bool {
        *self == Self::default()
    }

    /// The target as the trees learn it.
    pub fn learned<'a>(&self, target: &'a Target) -> Cow<'a, Target> {
        let logs = || Target::new(target.values.iter().map(|&value| libm::log1p(value)).collect(), target.output);
        if self.log_target { Cow::Owned(logs()) } else { Cow::Borrowed(target) }
    }

    /// Turns one row's sum into its answer.
    pub fn apply(&self, row: &mut [f64]) {
        self.clamp(row);
        if let Some(calibration) = &self.calibration {
            calibration.apply(row);
        }
        for (channels, calibration) in &self.by_target {
            let own = &mut row[channels.places()];
            own.iter_mut().for_each(|value| *value = channels.share(*value));
            calibration.apply(own);
            own.iter_mut().for_each(|share| *share /= channels.spread);
        }
        if self.log_target {
            row[0] = libm::expm1(row[0].min(libm::log(f64::MAX) / 2.0));
        }
        if self.isolation {
            row[0] = libm::exp2(-row[0].max(0.0));
        }
    }

    /// The first of its parts alone.
    pub fn clamp(&self, values: &mut [f64]) {
        if let Some([least, most]) = self.range {
            values.iter_mut().for_each(|value| *value = value.clamp(least, most));
        }
    }

    /// One output of the answer for a row's `sum`.
    pub fn answer(&self, sum: &[f64], output: usize) -> f64 {
        let mut row = sum.to_vec();
        self.apply(&mut row);
        row[output]
    }

    /// The mean gradient of one output along the line between two sums. Multiplied into the step between them, it gives
    /// exactly the change in the answer: what the quadrature misses is added along the step (Gonzalez 1996).
    pub fn mean_gradient(&self, from: &[f64], to: &[f64], output: usize) -> Vec<f64> {
        let step: Vec<f64> = to.iter().zip(from).map(|(to, from)| to - from).collect();
        let mut mean = vec![0.0; step.len()];
        for share in (0..GRADIENT_STEPS).map(|point| (point as f64 + 0.5) / GRADIENT_STEPS as f64) {
            let gradient =
                self.gradient(from.iter().zip(&step).map(|(from, step)| from + share * step).collect(), output);
            mean.iter_mut().zip(gradient).for_each(|(mean, slope)| *mean += slope / GRADIENT_STEPS as f64);
        }
        let along = |vector: &[f64]| vector.iter().zip(&step).map(|(a, b)| a * b).sum::<f64>();
        let missed = self.answer(to, output) - self.answer(from, output) - along(&mean);
        // Over a tiny step the quadrature is as good as exact, and what it seems to miss is rounding.
        if along(&step) > 1e-16 * from.iter().map(|value| value * value).sum::<f64>() {
            mean.iter_mut().zip(&step).for_each(|(mean, part)| *mean += missed * part / along(&step));
        }
        mean
    }

    fn gradient(&self, sum: Vec<f64>, output: usize) -> Vec<f64> {
        let mut answer = sum.clone();
        self.apply(&mut answer);
        let slope = |(index, value): (usize, &f64)| match &self.calibration {
            _ if self.range.is_some_and(|[least, most]| !(least..=most).contains(value)) => 0.0,
            Some(Calibration { slope, .. }) => {
                answer[output] * (f64::from(index == output) - answer[index]) * slope
                    / (value + Calibration::SHARE_FLOOR)
            }
            None if self.isolation => -std::f64::consts::LN_2 * answer[0],
            None if self.log_target => 1.0 + answer[0],
            None => f64::from(index == output),
        };
        sum.iter().enumerate().map(slope).collect()
    }
}
