//! The times at which a survival forest gives hazards, and the curve that those make.
//!
//! Step k runs from just after time k − 1 up to time k. Its hazard is the chance of the event within it, for a row that
//! has lasted until it starts.

use serde::{Deserialize, Serialize};

/// So many steps, or fewer where the rows' curves would hold more than so many values.
const STEPS: std::ops::RangeInclusive<usize> = 24..=128;
const MOST_VALUES: usize = 1 << 23;

/// The ends of the steps.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TimeGrid {
    /// Rising. The last is that of the last event in training.
    pub times: Vec<f64>,
    /// Whether training had events only at these times. If not, they are spread evenly within a step.
    pub exact: bool,
}

impl TimeGrid {
    /// Every time at which there is an event or, if those are too many, times with about as many events between them.
    pub(super) fn learn(times: &[f64], events: &[f64]) -> Self {
        let steps = (MOST_VALUES / times.len().max(1)).clamp(*STEPS.start(), *STEPS.end());
        let mut all = Vec::from_iter(times.iter().zip(events).filter(|(_, event)| **event == 1.0).map(|row| *row.0));
        all.sort_unstable_by(f64::total_cmp);
        let exact = all.chunk_by(|a, b| a == b).count() <= steps;
        let mut times = if exact { all } else { Self::quantiles(&all, steps) };
        times.dedup();
        Self { times, exact }
    }

    /// A time with events enough for several steps gets a step of no length, so that they are not spread before it.
    fn quantiles(sorted: &[f64], steps: usize) -> Vec<f64> {
        let mut times = Vec::from_iter((1..=steps).map(|step| sorted[step * sorted.len() / steps - 1]));
        for tied in times.chunk_by_mut(|a, b| a == b).filter(|tied| tied.len() > 1 && tied[0] > 0.0) {
            tied[0] = tied[0].next_down();
        }
        times
    }

    /// Whether a grid from a file makes sense.
    pub(super) fn is_valid(&self) -> bool {
        (1..=*STEPS.end()).contains(&self.times.len())
            && self.times.is_sorted_by(|a, b| a < b)
            && self.times.iter().all(|time| (0.0..f64::INFINITY).contains(time))
    }

    /// The step that holds `time`, and the share of that step's events that have come by then. After the last step, it
    /// is their number and 0.
    pub fn place(&self, time: f64) -> (usize, f64) {
        let step = self.times.partition_point(|&end| end < time);
        let share = match self.times.get(step) {
            Some(&end) if end == time => 1.0,
            Some(&end) if !self.exact => (time - self.start(step)) / (end - self.start(step)),
            _ => 0.0,
        };
        (step, share)
    }

    /// The chance of lasting beyond the end of each step.
    pub fn curve(hazards: &[f64]) -> impl Iterator<Item = f64> {
        hazards.iter().scan(1.0, |lasting, hazard| {
            *lasting *= (1.0 - hazard).max(0.0);
            Some(*lasting)
        })
    }

    /// The chance of lasting beyond `time`.
    pub fn survival(&self, hazards: &[f64], time: f64) -> f64 {
        let (step, share) = self.place(time);
        let before = Self::curve(&hazards[..step]).last().unwrap_or(1.0);
        before * hazards.get(step).map_or(1.0, |hazard| (1.0 - share * hazard).max(0.0))
    }

    /// When that chance falls to a half; `None` if it is still higher at the last event.
    pub fn median(&self, hazards: &[f64]) -> Option<f64> {
        // Hazards are stored in single precision, and a curve often lands on a half exactly.
        let (step, after) = Self::curve(hazards).enumerate().find(|&(_, lasting)| lasting <= 0.5 + 1e-6)?;
        let before = Self::curve(&hazards[..step]).last().unwrap_or(1.0);
        let spared = if self.exact { 0.0 } else { ((0.5 - after) / (before - after)).max(0.0) };
        Some(self.times[step] - spared * (self.times[step] - self.start(step)))
    }

    fn start(&self, step: usize) -> f64 {
        step.checked_sub(1).map_or(0.0, |before| self.times[before])
    }
}
