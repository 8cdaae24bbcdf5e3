//! The settings that tuning turns, and the values that it tries for each.

use crate::model::Overrides;
use crate::train::{FeatureCount, Sampling, Settings, Splitter};

/// Up to this many features, an exhaustive search tries every count.
const EVERY_COUNT_UP_TO: usize = 16;

/// A setting that can be tuned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hyperparameter {
    /// Features per split.
    MaxFeatures,
    /// The smallest node that is split.
    MinSplit,
    /// The smallest leaf.
    MinLeaf,
    /// How many rows a tree gets, and whether with replacement.
    Sampling,
    /// Best or random thresholds.
    Splitter,
}

impl Hyperparameter {
    /// Every parameter, in the order that they usually matter.
    pub const ALL: [Self; 5] = [Self::MaxFeatures, Self::MinSplit, Self::Sampling, Self::MinLeaf, Self::Splitter];

    /// Whether the user has fixed it, so that it is not to be searched.
    pub fn is_given(self, asked: &Overrides) -> bool {
        match self {
            Self::MaxFeatures => asked.max_features.is_some(),
            Self::MinSplit => asked.min_split.is_some(),
            Self::MinLeaf => asked.min_leaf.is_some(),
            Self::Sampling => asked.sampling.is_some() || asked.sample_fraction.is_some(),
            Self::Splitter => asked.splitter.is_some(),
        }
    }

    /// `settings` with each value of this parameter, in order, and the place of `settings` itself among them.
    pub(super) fn grid(
        self,
        settings: &Settings,
        rows: usize,
        features: usize,
        exhaustive: bool,
    ) -> (Vec<Settings>, usize) {
        let with = |change: &dyn Fn(&mut Settings)| {
            let mut changed = settings.clone();
            change(&mut changed);
            changed
        };
        let sizes = |sizes: &'static [usize], most: usize| {
            sizes.iter().copied().filter(move |&size| size <= most.max(sizes[1]))
        };
        let mut points: Vec<Settings> = match self {
            Self::MaxFeatures => {
                let (usable, now) = settings.feature_counts(features);
                let counts = feature_counts(usable, now, exhaustive).into_iter().filter(|&count| count != now);
                counts.map(|count| with(&|s| s.max_features = FeatureCount::Count(count))).collect()
            }
            Self::MinSplit => sizes(&[2, 5, 10, 20, 50, 100, 200, 500, 1000], rows / 4)
                .map(|size| with(&|s| s.min_split = size))
                .collect(),
            Self::MinLeaf => {
                sizes(&[1, 3, 8, 20, 50, 150], rows / 10).map(|size| with(&|s| s.min_leaf = size)).collect()
            }
            Self::Sampling => {
                let draws = [
                    (Sampling::Bootstrap, 0.2),
                    (Sampling::Bootstrap, 0.5),
                    (Sampling::Bootstrap, 1.0),
                    (Sampling::Subsample, 0.85),
                ];
                draws.map(|draw| with(&|s| (s.sampling, s.sample_fraction) = draw)).into()
            }
            Self::Splitter => {
                [Splitter::Fast, Splitter::Random].map(|splitter| with(&|s| s.splitter = splitter)).into()
            }
        };
        if !points.contains(settings) {
            points.push(settings.clone());
        }
        points.sort_by(|a, b| self.position(a, features).total_cmp(&self.position(b, features)));
        let place = points.iter().position(|point| point == settings).unwrap_or(0);
        (points, place)
    }

    fn position(self, settings: &Settings, features: usize) -> f64 {
        match self {
            Self::MaxFeatures => settings.feature_counts(features).1 as f64,
            Self::MinSplit => settings.min_split as f64,
            Self::MinLeaf => settings.min_leaf as f64,
            Self::Sampling => settings.distinct_share(),
            Self::Splitter => f64::from(settings.splitter == Splitter::Random),
        }
    }
}

/// Counts from 1 to `usable` that pass through `now`, in steps that widen with the number of features.
fn feature_counts(usable: usize, now: usize, exhaustive: bool) -> Vec<usize> {
    if exhaustive && usable <= EVERY_COUNT_UP_TO {
        return (1..=usable).collect();
    }
    let step = if usable > 200 {
        3.0
    } else if usable > 30 {
        2.0
    } else {
        1.6
    };
    let mut counts: Vec<usize> = (-20..=20)
        .map(|steps| ((now as f64 * libm::pow(step, steps.into())).round() as usize).clamp(1, usable))
        .collect();
    counts.dedup();
    counts
}
