//! Several targets in one answer. A number takes one channel and classes take one each, scaled so that every target
//! counts alike: always guessing has a squared error of 1 in all.

use serde::{Deserialize, Serialize};

use super::{Output, Target};
use crate::metrics::mean;

/// One of several targets.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TargetColumn {
    /// Its name.
    pub name: String,
    /// Its classes, unless it is a number.
    pub classes: Option<Vec<String>>,
    /// Of two classes, the rarer, which counts as the event.
    pub positive: Option<usize>,
    /// The unit that its numbers were written with.
    pub unit: Option<String>,
    /// Its place in the forest's answer.
    pub channels: Channels,
}

/// Where a target is in the answer of a forest of several, and on what scale.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Channels {
    /// The first.
    pub start: usize,
    /// How many.
    pub width: usize,
    /// A channel holds (value − `centre`) / `spread`.
    pub centre: f64,
    /// Above zero.
    pub spread: f64,
    /// The least and the greatest value in training, within which answers are kept.
    pub range: [f64; 2],
}

impl TargetColumn {
    /// What the model gives for this target.
    pub fn output(&self) -> Output {
        Output::of_classes(self.classes.as_deref())
    }

    /// Whether a column from a file makes sense, if its channels are to begin at `start`.
    pub(super) fn fits(&self, start: usize) -> bool {
        let Channels { width, centre, spread, range: [least, most], .. } = self.channels;
        (self.channels.start, width) == (start, self.output().width())
            && [centre, spread, least, most].iter().all(|number| number.abs() < 1e150)
            && spread > 0.0
            && least <= most
            && self.positive.is_none_or(|class| width == 2 && class < 2)
    }
}

impl Channels {
    /// Those of one of so many `targets`, from `start` on.
    pub(super) fn learn(target: &Target, start: usize, targets: usize) -> Self {
        let (width, values) = (target.output.width(), || target.values.iter());
        let (centre, deviation, range) = if target.output == Output::Number {
            let centre = mean(values().copied());
            // Scaling first keeps the squares from vanishing.
            let reach = values().fold(f64::MIN_POSITIVE, |reach, value| reach.max((value - centre).abs()));
            let squares = values().map(|value| (value - centre) / reach).map(|miss| miss * miss);
            (centre, reach * mean(squares).sqrt(), target.range())
        } else {
            let mut shares = vec![0.0; width];
            values().for_each(|&class| shares[class as usize] += 1.0 / target.values.len() as f64);
            (0.0, shares.iter().map(|share| share * (1.0 - share)).sum::<f64>().sqrt(), [0.0, 1.0])
        };
        let varies = deviation > 0.0 && values().any(|value| *value != target.values[0]);
        Self { start, width, centre, spread: if varies { deviation * (targets as f64).sqrt() } else { 1.0 }, range }
    }

    /// What the forest gives for the target.
    pub fn output(self) -> Output {
        if self.width == 1 { Output::Number } else { Output::Classes(self.width) }
    }

    /// Their positions in the forest's answer.
    pub fn places(self) -> std::ops::Range<usize> {
        self.start..self.start + self.width
    }

    /// The share of a class that a channel's `value` stands for. A correction can take it beyond 0 or 1.
    pub fn share(self, value: f64) -> f64 {
        (value * self.spread).clamp(0.0, 1.0)
    }

    /// The channel of a row's perfect answer, and its value there; none for a class that the forest does not know.
    #[inline]
    pub(super) fn truth(&self, output: Output, target: f64) -> Option<(usize, f64)> {
        let (index, value) = output.truth(target);
        (index < self.width).then(|| (self.start + index, (value - self.centre) / self.spread))
    }

    pub(super) fn squared_error(&self, answer: &[f64], output: Output, target: f64) -> f64 {
        let truth = self.truth(output, target);
        let miss = |index: usize| answer[index] - truth.filter(|truth| truth.0 == index).map_or(0.0, |truth| truth.1);
        let unknown = f64::from(truth.is_none()) / (self.spread * self.spread);
        self.places().map(miss).map(|miss| miss * miss).sum::<f64>() + unknown
    }

    /// The target's own answer within a row's whole one: its number, or the probability of each class.
    pub fn answer(self, whole: &[f64]) -> impl Iterator<Item = f64> {
        let own = &whole[self.places()];
        // Leaves are single precision, so shares are divided by their own total.
        let scale = if self.width > 1 { 1.0 / own.iter().sum::<f64>().max(f64::MIN_POSITIVE) } else { self.spread };
        own.iter().map(move |value| (self.centre + scale * value).clamp(self.range[0], self.range[1]))
    }
}
