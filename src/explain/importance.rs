//! The figure that every method of importance gives a column.

use serde::Serialize;

/// How much one column matters.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Importance {
    /// The figure, in the units of its method.
    pub value: f64,
    /// Its standard error, given at least two measurements.
    pub standard_error: Option<f64>,
    /// The chance that a column of noise would do as well, where the method can tell.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub p_value: Option<f64>,
}

/// The columns' positions with their importance, the most important first.
pub fn ranked(importance: &[Importance]) -> Vec<(usize, Importance)> {
    let mut ranked: Vec<_> = importance.iter().copied().enumerate().collect();
    ranked.sort_by(|a, b| b.1.value.total_cmp(&a.1.value));
    ranked
}

/// The mean and spread of measurements. They are always added in a fixed order, so threads cannot change a bit.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tally {
    count: f64,
    mean: f64,
    /// The sum of squared distances from the mean.
    scatter: f64,
}

impl Tally {
    pub fn of(values: impl Iterator<Item = f64> + Clone) -> Self {
        let (count, sum) = values.clone().fold((0.0, 0.0), |(count, sum), value| (count + 1.0, sum + value));
        let mean = sum / f64::max(count, 1.0);
        Self { count, mean, scatter: values.map(|value| (value - mean) * (value - mean)).sum() }
    }

    pub fn add(&mut self, value: f64) {
        self.merge(Self { count: 1.0, mean: value, scatter: 0.0 });
    }

    pub fn merge(&mut self, other: Self) {
        let (count, step) = (self.count + other.count, other.mean - self.mean);
        let share = other.count / count.max(1.0);
        let scatter = self.scatter + other.scatter + step * step * self.count * share;
        *self = Self { count, mean: self.mean + step * share, scatter };
    }

    pub fn mean(self) -> f64 {
        self.mean
    }

    pub fn deviation(self) -> Option<f64> {
        (self.count > 1.0).then(|| (self.scatter / (self.count - 1.0)).sqrt())
    }

    pub fn importance(self) -> Importance {
        let standard_error = self.deviation().map(|deviation| deviation / self.count.sqrt());
        Importance { value: self.mean, standard_error, p_value: None }
    }
}
