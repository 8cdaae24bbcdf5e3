//! Conformal intervals from OOB predictions.
//!
//! A row's *score* says how far the truth was from its prediction: the error divided by the trees' spread plus a floor,
//! or one less the probability of the true class. An interval at level L holds everything that scores no more than the
//! ⌈L(n + 1)⌉-th smallest OOB score. Only a fixed ladder of levels is kept, so the model does not grow with the rows.

use serde::{Deserialize, Serialize};

use crate::dataset::Output;
use crate::metrics::{Outcomes, mean};

/// The floors to choose from, as shares of the mean OOB error. A low one lets widths follow the trees' spread closely,
/// which pays where the spread foretells the error well.
const FLOOR_SHARES: [f64; 4] = [0.25, 0.5, 1.0, 2.0];
/// With fewer rows the choice would follow noise, and more would not improve it.
const ROWS_TO_CHOOSE: std::ops::Range<usize> = 1000..20_000;
/// What zero cuts off the intervals is measured on at most this many rows.
const ROWS_FOR_WIDTH: usize = 5000;

/// The OOB scores at a ladder of levels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Conformal {
    /// For regression, what is added to the trees' spread.
    pub floor: f64,
    /// 1 if no training target was below zero, −1 if none was above it, else 0. Intervals then stay on that side too.
    #[serde(default)]
    pub sign: i8,
    /// Rising: the level, the score that it allows, and the coverage and mean width that this has on OOB.
    pub levels: Vec<[f64; 4]>,
}

/// The rule that makes intervals, or sets of classes, at one level.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    score: f64,
    floor: f64,
    sign: i8,
    /// How it fared on the OOB predictions.
    pub oob: Coverage,
}

/// How intervals fared.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Coverage {
    /// The share of rows whose interval or set held the truth.
    pub coverage: f64,
    /// The mean of upper − lower, or of the number of classes in a set.
    pub mean_width: f64,
}

impl Conformal {
    /// The highest level that is kept.
    pub const HIGHEST_LEVEL: f64 = 0.999;

    /// Learns from OOB predictions, and the least and the greatest training target. Every row counts once.
    pub fn fit(outcomes: &Outcomes, [least, most]: [f64; 2]) -> Self {
        let Outcomes { points, actual, spreads, probabilities, .. } = outcomes;
        let (mut scores, mut misses, mut extras) = (Vec::new(), Vec::new(), Vec::new());
        let (mut floor, mut mean_scale, mut sign) = (0.0, 0.0, 0);
        if outcomes.output == Output::Number {
            let errors: Vec<f64> = points.iter().zip(actual).map(|(point, actual)| (point - actual).abs()).collect();
            floor = best_floor(&errors, spreads);
            scores.extend(errors.iter().zip(spreads).map(|(error, spread)| error / (spread + floor)));
            mean_scale = floor + mean(spreads.iter().copied());
            sign = if least >= 0.0 { 1 } else { -i8::from(most <= 0.0) };
        }
        for (row, shares) in probabilities.rows().enumerate() {
            let score = 1.0 - probabilities.get(row, actual[row] as usize);
            scores.push(score);
            misses.extend((points[row] != actual[row]).then_some(score));
            extras
                .extend(shares.iter().filter(|share| f64::from(share.0) != points[row]).map(|(_, share)| 1.0 - share));
        }
        // Scores are not negative, so their bits sort as they do, and faster.
        [&mut scores, &mut misses, &mut extras]
            .into_iter()
            .for_each(|list| list.sort_unstable_by_key(|score| score.to_bits()));

        let rows = actual.len();
        let at_level = |thousandths: usize| {
            let score = scores[(thousandths * (rows + 1)).div_ceil(1000).min(rows) - 1];
            let within = |list: &[f64]| list.partition_point(|&other| other <= score);
            let cut_off = |row: usize| {
                let reach = score * (spreads[row] + floor);
                if sign == 0 { 0.0 } else { (reach - points[row].abs()).max(0.0) }
            };
            let (covered, width) = match outcomes.output {
                Output::Classes(classes) if score >= 1.0 => (rows, classes as f64),
                Output::Classes(_) => {
                    (rows - misses.len() + within(&misses), 1.0 + within(&extras) as f64 / rows as f64)
                }
                _ => {
                    let sample = (0..rows).step_by(rows.div_ceil(ROWS_FOR_WIDTH));
                    (within(&scores), 2.0 * score * mean_scale - mean(sample.map(cut_off)))
                }
            };
            [thousandths as f64 / 1000.0, score, covered as f64 / rows as f64, width]
        };
        let ladder = (10..800).step_by(10).chain((800..990).step_by(5)).chain(990..1000);
        Self { floor, sign, levels: ladder.map(at_level).collect() }
    }

    /// The rule for the lowest kept level that is at least `level`.
    pub fn at(&self, level: f64) -> Option<Interval> {
        let &[_, score, coverage, mean_width] = self.levels.iter().find(|kept| kept[0] >= level)?;
        Some(Interval { score, floor: self.floor, sign: self.sign, oob: Coverage { coverage, mean_width } })
    }
}

fn on_side(sign: i8, ends: [f64; 2]) -> [f64; 2] {
    ends.map(|end| if end * f64::from(sign) < 0.0 { 0.0 } else { end })
}

/// The floor that gives the narrowest 90% intervals.
fn best_floor(errors: &[f64], spreads: &[f64]) -> f64 {
    let mean_error = mean(errors.iter().copied());
    let floors = FLOOR_SHARES.map(|share| (share * mean_error).max(f64::MIN_POSITIVE));
    if errors.len() < ROWS_TO_CHOOSE.start {
        return floors[0];
    }
    let sample = || errors.iter().zip(spreads).step_by(errors.len().div_ceil(ROWS_TO_CHOOSE.end));
    let width = |floor: f64| {
        let mut scores: Vec<f64> = sample().map(|(error, spread)| error / (spread + floor)).collect();
        let place = scores.len() * 9 / 10;
        *scores.select_nth_unstable_by(place, f64::total_cmp).1 * mean(sample().map(|(_, spread)| spread + floor))
    };
    floors
        .map(|floor| (width(floor), floor))
        .into_iter()
        .min_by(|a, b| a.0.total_cmp(&b.0))
        .map_or(floors[0], |best| best.1)
}

impl Interval {
    /// The lower and upper end around a predicted number.
    pub fn bounds(&self, prediction: f64, spread: f64) -> [f64; 2] {
        let reach = self.score * (spread + self.floor);
        on_side(self.sign, [prediction - reach, prediction + reach])
    }

    /// The set of classes for one row. It always holds the predicted `label`, so it is never empty.
    pub fn classes(&self, probabilities: &[f64], label: usize) -> impl Iterator<Item = usize> {
        (0..probabilities.len()).filter(move |&class| class == label || 1.0 - probabilities[class] <= self.score)
    }

    /// How the rule fares on labelled rows.
    pub fn measure(&self, outcomes: &Outcomes) -> Coverage {
        let Outcomes { points, actual, spreads, .. } = outcomes;
        let mut probabilities = vec![0.0; outcomes.output.width()];
        let outcome = |row: usize| match outcomes.output {
            Output::Classes(_) => {
                outcomes.probabilities.read(row, &mut probabilities);
                let set = || self.classes(&probabilities, points[row] as usize);
                (set().any(|class| class == actual[row] as usize), set().count() as f64)
            }
            _ => {
                let [lower, upper] = self.bounds(points[row], spreads[row]);
                ((lower..=upper).contains(&actual[row]), upper - lower)
            }
        };
        let (covered, widths): (Vec<bool>, Vec<f64>) = (0..points.len()).map(outcome).unzip();
        Coverage { coverage: mean(covered.into_iter().map(f64::from)), mean_width: mean(widths) }
    }
}
