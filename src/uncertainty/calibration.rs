//! Maps a forest's vote shares to probabilities that match how often each class really occurs.
//!
//! The map is q_k ∝ exp(slope · ln(p_k + 0.01) + offset_k), fitted by maximum likelihood on OOB predictions. One number
//! per class and one more cannot overfit, so OOB scores stay honest; and the mean probability of each class comes out
//! at its real share. With two classes it is Platt's scaling, and keeps the rows in order.

use serde::{Deserialize, Serialize};

use crate::forest::Predictions;

/// The map stays rising even on pure noise, so that a threshold on votes is a threshold on probabilities.
const LEAST_SLOPE: f64 = 0.01;
/// Against an offset's. Forests on wide tables vote so timidly that slopes of 3 are common.
const SLOPE_PRECISION: f64 = 0.25;
const MOST_STEPS: usize = 100;

/// A fitted map from vote shares to probabilities.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    /// How much the votes are sharpened (above 1) or softened.
    pub slope: f64,
    /// How much each class is favoured.
    pub offsets: Vec<f64>,
}

/// What the map is fitted to.
#[derive(Clone, Copy)]
struct Evidence<'a> {
    actual: &'a [f64],
    weights: Option<&'a [f64]>,
    /// The precision of the prior.
    prior: f64,
}

/// The loss at one calibration, with its gradient and the part of its curvature that Newton's step uses.
struct Local {
    loss: f64,
    /// Gradient and curvature along the slope.
    slope: [f64; 2],
    /// For each offset: gradient, curvature, and curvature across it and the slope.
    offsets: Vec<[f64; 3]>,
}

impl Calibration {
    /// Keeps a share of zero from meaning "impossible".
    pub const SHARE_FLOOR: f64 = 0.01;

    /// Fits the map to the OOB `shares` of rows whose classes are `actual`.
    pub fn fit(shares: &Predictions, actual: &[f64]) -> Self {
        Self::maximise(shares, Evidence { actual, weights: None, prior: 0.0 }, 1e-7)
    }

    /// The same for rows with `weights` of mean 1, under a Gaussian prior around the map that changes least. That
    /// keeps a small table, or a class of few rows, from making it extreme.
    pub fn fit_with_prior(shares: &Predictions, actual: &[f64], weights: &[f64]) -> Self {
        Self::maximise(shares, Evidence { actual, weights: Some(weights), prior: 1.0 }, 1e-4)
    }

    /// The mean of several maps, each with its weight.
    pub fn mean(parts: &[(f64, Self)]) -> Option<Self> {
        let total: f64 = parts.iter().map(|(weight, _)| weight).sum();
        let mean =
            |pick: &dyn Fn(&Self) -> f64| parts.iter().map(|(weight, part)| weight * pick(part)).sum::<f64>() / total;
        let offsets = (0..parts.first()?.1.offsets.len()).map(|class| mean(&|part| part.offsets[class])).collect();
        Some(Self { slope: mean(&|part| part.slope), offsets })
    }

    fn maximise(shares: &Predictions, evidence: Evidence, tolerance: f64) -> Self {
        let classes = shares.output.width();
        let logs: Vec<f64> = shares.values.iter().map(|&share| log_share(share)).collect();
        let mut fitted = Self { slope: 1.0, offsets: vec![0.0; classes] };
        let mut here = fitted.examine(&logs, evidence);
        let mut length = 1.0;
        for _ in 0..MOST_STEPS {
            let next = fitted.step(&here, length);
            let there = next.examine(&logs, evidence);
            let fall = here.loss - there.loss;
            if fall >= 0.0 {
                (fitted, here, length) = (next, there, 1.0);
            } else {
                length /= 4.0;
            }
            if fall.abs() <= tolerance * here.loss {
                break;
            }
        }
        fitted
    }

    /// Turns one row's vote shares into probabilities.
    pub fn apply(&self, shares: &mut [f64]) {
        shares.iter_mut().for_each(|share| *share = log_share(*share));
        self.probabilities_from_logs(shares);
    }

    fn probabilities_from_logs(&self, values: &mut [f64]) {
        values.iter_mut().zip(&self.offsets).for_each(|(value, offset)| *value = self.slope * *value + offset);
        let largest = values.iter().copied().fold(f64::MIN, f64::max);
        values.iter_mut().for_each(|value| *value = libm::exp(*value - largest));
        let total: f64 = values.iter().sum();
        values.iter_mut().for_each(|value| *value /= total);
    }

    fn examine(&self, logs: &[f64], Evidence { actual, weights, prior }: Evidence) -> Local {
        let classes = self.offsets.len();
        // As if one row in all were mislabelled, so that perfect votes do not drive the slope to infinity.
        let doubt = 1.0 / (actual.len() + 1) as f64;
        let (rise, offsets) = (self.slope - 1.0, self.offsets.iter());
        let mut local = Local {
            loss: prior * offsets.clone().fold(SLOPE_PRECISION * rise * rise, |sum, offset| sum + offset * offset)
                / 2.0,
            slope: [SLOPE_PRECISION * prior * rise, SLOPE_PRECISION * prior + 1e-9],
            offsets: offsets.map(|offset| [prior * offset, prior + 1e-9, 0.0]).collect(),
        };
        let mut probabilities = vec![0.0; classes];
        for (row, (logs, &actual)) in logs.chunks_exact(classes).zip(actual).enumerate() {
            let weight = weights.map_or(1.0, |weights| weights[row]);
            probabilities.copy_from_slice(logs);
            self.probabilities_from_logs(&mut probabilities);
            let mean_log: f64 = probabilities.iter().zip(logs).map(|(probability, log)| probability * log).sum();
            for (class, (&probability, &log)) in probabilities.iter().zip(logs).enumerate() {
                let truth = doubt / classes as f64 + if class == actual as usize { 1.0 - doubt } else { 0.0 };
                local.loss -= weight * truth * libm::log(probability.max(f64::MIN_POSITIVE));
                local.slope[0] += weight * (probability - truth) * log;
                local.slope[1] += weight * probability * (log - mean_log) * (log - mean_log);
                let offset = &mut local.offsets[class];
                offset[0] += weight * (probability - truth);
                // Twice the diagonal bounds the curvature among the offsets, so no matrix needs solving.
                offset[1] += weight * 2.0 * probability * (1.0 - probability);
                offset[2] += weight * probability * (log - mean_log);
            }
        }
        local
    }

    fn step(&self, local: &Local, length: f64) -> Self {
        let [mut gradient, mut curvature] = local.slope;
        for [offset_gradient, offset_curvature, across] in &local.offsets {
            gradient -= across * offset_gradient / offset_curvature;
            curvature -= across * across / offset_curvature;
        }
        let slope = (self.slope - length * gradient / curvature.max(1e-9)).max(LEAST_SLOPE);
        let offset = |(offset, [gradient, curvature, across]): (&f64, &[f64; 3])| {
            offset - (length * gradient + across * (slope - self.slope)) / curvature
        };
        Self { slope, offsets: self.offsets.iter().zip(&local.offsets).map(offset).collect() }
    }
}

fn log_share(share: f64) -> f64 {
    libm::log(share + Calibration::SHARE_FLOOR)
}
