//! The numeric form of a table. Names and spellings live in the schema, not here.

use serde::{Deserialize, Serialize};

use crate::table::Numbers;

/// What kind of thing a forest predicts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Task {
    /// One of a fixed set of classes.
    Classification,
    /// A number.
    Regression,
}

impl std::fmt::Display for Task {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Classification => "classification",
            Self::Regression => "regression",
        })
    }
}

/// What a forest gives for each row. Matches on it are exhaustive, so the compiler shows where a new task belongs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    /// One number.
    Number,
    /// A probability for each of so many classes.
    Classes(usize),
}

impl Output {
    /// How many values a row's answer has.
    #[inline]
    pub fn width(self) -> usize {
        match self {
            Self::Number => 1,
            Self::Classes(classes) => classes,
        }
    }

    /// The task that gives this output.
    pub fn task(self) -> Task {
        match self {
            Self::Number => Task::Regression,
            Self::Classes(_) => Task::Classification,
        }
    }

    /// The perfect answer for a row with this target: one index and its value. All other values are zero.
    #[inline]
    pub fn truth(self, target: f64) -> (usize, f64) {
        match self {
            Self::Number => (0, target),
            Self::Classes(_) => (target as usize, 1.0),
        }
    }

    /// The number in a row's answer, or the index of its most probable class; the first, in a tie.
    pub fn point(self, answer: &[f64]) -> f64 {
        let larger = |best: usize, class: usize| if answer[class] > answer[best] { class } else { best };
        match self {
            Self::Number => answer[0],
            Self::Classes(_) => (1..answer.len()).fold(0, larger) as f64,
        }
    }

    /// The squared distance of a row's answer from the truth, which for classes is the Brier score.
    pub fn squared_error(self, answer: &[f64], target: f64) -> f64 {
        let (own, truth) = self.truth(target);
        let misses = answer.iter().enumerate().map(|(index, value)| if index == own { value - truth } else { *value });
        // A class that the model does not know has no place in the answer.
        misses.map(|miss| miss * miss).sum::<f64>() + f64::from(own >= answer.len())
    }

    /// How many rows' answers to hold at once, so that many classes take bounded memory.
    pub fn rows_at_once(self) -> usize {
        ((1 << 22) / self.width()).max(1)
    }
}

/// One input of the forest. NaN marks a missing value; infinities are ordered values.
#[derive(Clone, Debug)]
pub struct Feature {
    /// The numbers, or for a category the index of each row's level.
    pub values: Numbers,
    /// For a category, how many levels it has.
    pub levels: Option<usize>,
}

impl Feature {
    /// A feature whose values are ordered.
    pub fn number(values: impl Into<Numbers>) -> Self {
        Self { values: values.into(), levels: None }
    }

    /// A feature whose values are indices into `levels` unordered levels.
    pub fn category(codes: impl Into<Numbers>, levels: usize) -> Self {
        Self { values: codes.into(), levels: Some(levels) }
    }
}

/// Features of equal length.
#[derive(Clone, Debug, Default)]
pub struct Features(Vec<Feature>);

impl Features {
    /// # Panics
    /// If the features differ in length.
    pub fn new(features: Vec<Feature>) -> Self {
        let features = Self(features);
        assert!(features.iter().all(|feature| feature.values.len() == features.rows()), "features differ in length");
        features
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.0.first().map_or(0, |feature| feature.values.len())
    }

    /// The given rows, in that order.
    pub fn take(&self, rows: &[u32]) -> Self {
        Self(self.iter().map(|feature| Feature { values: feature.values.take(rows), ..*feature }).collect())
    }
}

impl std::ops::Deref for Features {
    type Target = [Feature];

    fn deref(&self) -> &[Feature] {
        &self.0
    }
}

/// What is to be predicted, for every row.
#[derive(Clone, Debug)]
pub struct Target {
    /// Finite numbers, or for classification the index of each row's class.
    pub values: Vec<f64>,
    /// Which of those they are.
    pub output: Output,
}

impl Target {
    /// The task that this target sets.
    pub fn task(&self) -> Task {
        self.output.task()
    }

    /// The least and the greatest value.
    pub fn range(&self) -> [f64; 2] {
        [f64::min, f64::max].map(|pick| self.values.iter().copied().reduce(pick).unwrap_or(0.0))
    }
}

/// Features and target, row for row.
#[derive(Clone, Debug)]
pub struct Dataset {
    /// The inputs.
    pub features: Features,
    /// The output.
    pub target: Target,
    /// How much each row counts in splits and leaves: positive and finite. `None` means 1 each.
    pub weights: Option<Vec<f64>>,
    /// Each row's group, numbered from 0. A group goes in or out of a bag or a fold as a whole.
    pub groups: Option<Vec<u32>>,
}

impl Dataset {
    /// A dataset without weights or groups.
    pub fn new(features: Vec<Feature>, target: Target) -> Self {
        Self { features: Features::new(features), target, weights: None, groups: None }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.target.values.len()
    }

    /// How much a row counts.
    #[inline]
    pub fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    /// The given rows, in that order.
    pub fn take(&self, rows: &[u32]) -> Self {
        fn pick<T: Copy>(values: &[T], rows: &[u32]) -> Vec<T> {
            rows.iter().map(|&row| values[row as usize]).collect()
        }
        Self {
            features: self.features.take(rows),
            target: Target { values: pick(&self.target.values, rows), ..self.target },
            weights: self.weights.as_deref().map(|weights| pick(weights, rows)),
            groups: self.groups.as_deref().map(|groups| pick(groups, rows)),
        }
    }
}
