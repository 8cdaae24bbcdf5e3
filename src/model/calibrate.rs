//! The last step of a default forest: fitting its probabilities to how often classes came true out of bag.

use super::Header;
use crate::dataset::{Channels, Detail, Output, Target};
use crate::forest::Predictions;
use crate::metrics::with_mean_one;
use crate::uncertainty::{Calibration, Oob};

/// About how many probabilities it is fitted to. Its few numbers are well settled by a sample of the rows.
const MOST_VALUES: usize = 200_000;

impl Header {
    /// Calibrates the target, or each of several that has classes, on some of the `rows`.
    pub(super) fn calibrate(&mut self, oob: &Oob, rows: &[u32], target: &Target, weights: Option<&[f64]>) {
        let width = oob.output.width();
        let most = (MOST_VALUES / width).max(30 * width);
        let sample: Vec<u32> = rows.iter().copied().step_by(rows.len().div_ceil(most)).collect();
        let weights =
            with_mean_one(&Vec::from_iter(sample.iter().map(|&row| weights.map_or(1.0, |all| all[row as usize]))));
        let (mut answers, target) = (oob.predictions(&sample), target.take(&sample));
        self.link.clamp(&mut answers.values);
        let loss = |all: &Predictions| {
            let errors = all.rows().enumerate().map(|(row, answer)| target.squared_error(answer, row));
            errors.zip(&weights).map(|(error, weight)| weight * error).sum::<f64>().sqrt()
        };
        if let Detail::Several(targets) = &target.detail {
            let with_classes = targets.iter().filter(|(own, _)| own.output != Output::Number);
            let fit = |(own, channels): &(Target, Channels)| {
                let shares = answers.rows().flat_map(|row| &row[channels.places()]);
                let values = shares.map(|&value| channels.share(value)).collect();
                let shares = Predictions { values, ..Predictions::empty(own.output) };
                (*channels, Calibration::fit_with_prior(&shares, &own.values, &weights))
            };
            self.link.by_target = with_classes.map(fit).collect();
        } else {
            self.link.calibration = Some(Calibration::fit_with_prior(&answers, &target.values, &weights));
        }
        let before = loss(&answers);
        answers.values.chunks_exact_mut(width).for_each(|row| self.link.apply(row));
        self.steps.iter_mut().for_each(|steps| steps.calibration_gain = (1.0 - loss(&answers) / before).max(0.0));
    }
}
