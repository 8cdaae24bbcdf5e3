//! Kaplan and Meier's estimate of the chance of lasting, from times of which some were cut short.

/// How long a row was followed, and how much it counts.
#[derive(Clone, Copy, Debug)]
pub struct FollowUp {
    /// Until when.
    pub time: f64,
    /// Whether it ended in the event.
    pub event: bool,
    /// Its weight.
    pub weight: f64,
}

/// A falling step function: each time at which it falls, with its value from then on.
#[derive(Clone, Debug, PartialEq)]
pub struct KaplanMeier(pub Vec<(f64, f64)>);

impl FollowUp {
    /// One for each row. An event is 1.
    pub fn all(times: &[f64], events: &[f64], weights: &[f64]) -> Vec<Self> {
        let row = |((&time, &event), &weight): ((&f64, &f64), &f64)| Self { time, event: event == 1.0, weight };
        times.iter().zip(events).zip(weights).map(row).collect()
    }
}

impl KaplanMeier {
    /// The chance of lasting without the event.
    pub fn of_events(rows: Vec<FollowUp>) -> Self {
        Self::new(rows, true)
    }

    /// The chance of still being followed. A row that has the event at some time cannot be censored then.
    pub fn of_censoring(rows: Vec<FollowUp>) -> Self {
        Self::new(rows, false)
    }

    fn new(mut rows: Vec<FollowUp>, counts_events: bool) -> Self {
        // From the last row back, the weight at risk is a sum and never a difference.
        rows.sort_by(|a, b| b.time.total_cmp(&a.time).then(a.event.cmp(&b.event)));
        let (mut at_risk, mut steps) = (0.0, Vec::new());
        for rows in rows.chunk_by(|a, b| (a.time, a.event) == (b.time, b.event)) {
            let later = at_risk;
            at_risk += rows.iter().map(|row| row.weight).sum::<f64>();
            steps.extend((rows[0].event == counts_events).then_some((rows[0].time, later / at_risk)));
        }
        steps.reverse();
        (1..steps.len()).for_each(|step| steps[step].1 *= steps[step - 1].1);
        Self(steps)
    }

    /// Its value at `time`, after any fall there.
    pub fn at(&self, time: f64) -> f64 {
        self.0[..self.0.partition_point(|step| step.0 <= time)].last().map_or(1.0, |step| step.1)
    }
}
