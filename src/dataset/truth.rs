//! What is true of each row: one target, several, or a time that may have been cut short.

use super::{Channels, Output, Task, TimeGrid};

/// What is to be predicted, for every row.
#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    /// Finite numbers, the index of each row's class, or how long it was followed. Of several targets, the first.
    pub values: Vec<f64>,
    /// What a forest gives for them.
    pub output: Output,
    /// What else is known.
    pub detail: Detail,
}

/// What a [`Target`] has beyond one value for each row.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Detail {
    /// Nothing.
    #[default]
    Single,
    /// Not even that: there is no target, and the values are zeros.
    Absent,
    /// How each row's time ended.
    Survival {
        /// 1 if by the event, 0 if it was censored.
        events: Vec<f64>,
        /// The times at which the forest gives hazards.
        grid: TimeGrid,
    },
    /// Each target, with its place in the forest's answer.
    Several(Vec<(Target, Channels)>),
}

impl Target {
    /// A single target.
    pub fn new(values: Vec<f64>, output: Output) -> Self {
        Self { values, output, detail: Detail::Single }
    }

    /// The task that this target sets.
    pub fn task(&self) -> Task {
        if matches!(self.detail, Detail::Absent) { Task::Anomaly } else { self.output.task() }
    }

    /// The least and the greatest value.
    pub fn range(&self) -> [f64; 2] {
        [f64::min, f64::max].map(|pick| self.values.iter().copied().reduce(pick).unwrap_or(0.0))
    }

    /// The rarer of two classes; the second, in a tie.
    pub fn rarer_of_two(&self) -> usize {
        usize::from(2 * self.values.iter().filter(|&&class| class == 1.0).count() <= self.values.len())
    }

    /// All its values, by column: the target, each of several, or time and event.
    pub fn columns(&self) -> Vec<&[f64]> {
        match &self.detail {
            Detail::Single | Detail::Absent => vec![&self.values],
            Detail::Survival { events, .. } => vec![&self.values, events],
            Detail::Several(targets) => targets.iter().map(|(target, _)| &target.values[..]).collect(),
        }
    }

    /// The given rows, in that order.
    pub fn take(&self, rows: &[u32]) -> Self {
        Self { values: pick(&self.values, rows), output: self.output, detail: self.detail.take(rows) }
    }

    /// Calls `visit(index, value)` with a row's perfect answer, whose other values are zero. A censored time has none,
    /// so this is not for survival.
    #[inline]
    pub fn truth(&self, row: usize, mut visit: impl FnMut(usize, f64)) {
        let Detail::Several(targets) = &self.detail else {
            let (index, value) = self.output.truth(self.values[row]);
            return visit(index, value);
        };
        let truths = targets.iter().filter_map(|(own, channels)| channels.truth(own.output, own.values[row]));
        truths.for_each(|(index, value)| visit(index, value));
    }

    /// The squared distance of an answer from that.
    pub fn squared_error(&self, answer: &[f64], row: usize) -> f64 {
        let Detail::Several(targets) = &self.detail else { return self.output.squared_error(answer, self.values[row]) };
        targets.iter().map(|(own, channels)| channels.squared_error(answer, own.output, own.values[row])).sum()
    }
}

impl Detail {
    /// That of the given rows, in that order.
    pub fn take(&self, rows: &[u32]) -> Self {
        match self {
            Self::Single | Self::Absent => self.clone(),
            Self::Survival { events, grid } => Self::Survival { events: pick(events, rows), grid: grid.clone() },
            Self::Several(all) => {
                Self::Several(all.iter().map(|(own, channels)| (own.take(rows), *channels)).collect())
            }
        }
    }

    /// Adds the rows of `more`, which is of the same kind unless this has no rows yet.
    pub fn append(&mut self, more: Self) {
        match (self, more) {
            (Self::Survival { events, .. }, Self::Survival { events: more, .. }) => events.extend(more),
            (Self::Several(all), Self::Several(more)) => {
                all.iter_mut().zip(more).for_each(|((own, _), (more, _))| own.values.extend(more.values));
            }
            (own, more) => *own = more,
        }
    }
}

pub(super) fn pick<T: Copy>(values: &[T], rows: &[u32]) -> Vec<T> {
    rows.iter().map(|&row| values[row as usize]).collect()
}
