//! What a forest is for, and the form of its answer.

use serde::{Deserialize, Serialize};

/// What kind of thing a forest predicts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Task {
    /// One of a fixed set of classes.
    Classification,
    /// A number.
    Regression,
    /// Several targets, some of them numbers and some classes.
    Mixed,
    /// The time until an event, which some rows were not followed long enough to see.
    Survival,
    /// Nothing: it says how strange a row is.
    Anomaly,
}

serde_plain::derive_display_from_serialize!(Task);

/// What a forest gives for each row. Matches on it are exhaustive, so the compiler shows where a new task belongs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    /// One number.
    Number,
    /// A probability for each of so many classes.
    Classes(usize),
    /// The [channels](super::Channels) of several targets, side by side.
    Several {
        /// How many channels they have in all.
        width: usize,
        /// What kinds of target they are.
        task: Task,
    },
    /// The hazard in each of so many steps of a [`TimeGrid`](super::TimeGrid).
    Hazards(usize),
}

impl Output {
    /// That of a single target with these classes, or with none.
    pub fn of_classes(classes: Option<&[String]>) -> Self {
        classes.map_or(Self::Number, |classes| Self::Classes(classes.len()))
    }

    /// Whether `values` could be those of such a target: finite, and for classes the index of one.
    pub fn holds(self, values: &[f64]) -> bool {
        let Self::Classes(classes) = self else { return values.iter().all(|value| value.is_finite()) };
        values.iter().all(|&value| f64::from(value as u32) == value && (value as usize) < classes)
    }

    /// How many values a row's answer has.
    #[inline]
    pub fn width(self) -> usize {
        match self {
            Self::Number => 1,
            Self::Classes(width) | Self::Several { width, .. } | Self::Hazards(width) => width,
        }
    }

    /// The task that gives this output.
    pub fn task(self) -> Task {
        match self {
            Self::Number => Task::Regression,
            Self::Classes(_) => Task::Classification,
            Self::Several { task, .. } => task,
            Self::Hazards(_) => Task::Survival,
        }
    }

    /// Whether it answers for one target that every row has in full: a number, or a class.
    pub fn is_single(self) -> bool {
        matches!(self, Self::Number | Self::Classes(_))
    }

    /// The perfect answer for a row with this single target: one index and its value. All other values are zero.
    #[inline]
    pub fn truth(self, target: f64) -> (usize, f64) {
        if let Self::Classes(_) = self { (target as usize, 1.0) } else { (0, target) }
    }

    /// The number in a row's answer, or the index of its most probable class; the first, in a tie. Of hazards it is
    /// the risk: the cumulative hazard, summed over the steps. Several targets have no one point, and give 0.
    pub fn point(self, answer: &[f64]) -> f64 {
        let larger = |best: usize, class: usize| if answer[class] > answer[best] { class } else { best };
        match self {
            Self::Number => answer[0],
            Self::Classes(_) => (1..answer.len()).fold(0, larger) as f64,
            Self::Several { .. } => 0.0,
            Self::Hazards(steps) => {
                answer.iter().enumerate().map(|(step, hazard)| hazard * (steps - step) as f64).sum()
            }
        }
    }

    /// The squared distance of a row's answer from a single target, which for classes is the Brier score.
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
