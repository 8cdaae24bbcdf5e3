//! Scores for times until an event: whether rows are put in the right order, and whether their curves come true.

use serde::{Deserialize, Serialize};

use super::{FollowUp, KaplanMeier, Outcomes, weighted_mean};
use crate::dataset::TimeGrid;

/// Once fewer rows than this share are still followed, each would count for too many to judge a curve by.
const LEAST_FOLLOWED: f64 = 0.05;

/// How well survival was predicted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SurvivalScores {
    /// How many rows were scored.
    pub rows: u64,
    /// How many of them had the event.
    pub events: u64,
    /// Harrell's: of the pairs where one row is known to have had the event first, the share where its risk is higher.
    pub concordance: Option<f64>,
    /// The squared error of the chance of lasting, averaged over time.
    pub integrated_brier: f64,
    /// The same for giving every row these rows' own Kaplan–Meier curve.
    pub baseline_integrated_brier: f64,
}

/// A row's part in the integrated Brier score (Graf, Schmoor, Sauerbrei and Schumacher 1999). At each time, rows whose
/// state is known stand in for those that are censored, with weights of one over the chance of being known.
pub struct IntegratedBrier<'a> {
    times: &'a [f64],
    censoring: KaplanMeier,
    /// For each time, its share of the integral by the trapezoid rule, and the chance of still being followed.
    steps: Vec<(f64, f64)>,
}

impl SurvivalScores {
    /// Scores at least one row.
    pub fn new(outcomes: &Outcomes, grid: &TimeGrid) -> Self {
        let (rows, weights) = (outcomes.follow_ups(), outcomes.weights_as_rows());
        let (brier, overall) = (IntegratedBrier::new(rows.clone(), grid), KaplanMeier::of_events(rows.clone()));
        let usual: Vec<f64> = grid.times.iter().map(|&time| overall.at(time)).collect();
        let mut hazards = vec![0.0; grid.times.len()];
        let own = rows.iter().enumerate().map(|(place, row)| {
            outcomes.probabilities.read(place, &mut hazards);
            brier.of(TimeGrid::curve(&hazards), row)
        });
        Self {
            rows: rows.len() as u64,
            events: rows.iter().filter(|row| row.event).count() as u64,
            concordance: concordance(&rows, &outcomes.points),
            integrated_brier: weighted_mean(own, &weights),
            baseline_integrated_brier: weighted_mean(
                rows.iter().map(|row| brier.of(usual.iter().copied(), row)),
                &weights,
            ),
        }
    }
}

impl<'a> IntegratedBrier<'a> {
    /// For judging `rows`, over the times of the grid that enough of them were followed to.
    pub fn new(rows: Vec<FollowUp>, grid: &'a TimeGrid) -> Self {
        let last = rows.iter().map(|row| row.time).fold(0.0, f64::max);
        let censoring = KaplanMeier::of_censoring(rows);
        let usable = grid.times.partition_point(|&time| time < last && censoring.at(time) >= LEAST_FOLLOWED);
        let times = &grid.times[..usable.max(1)];
        let (end, span) = (times.len() - 1, times[times.len() - 1] - times[0]);
        let share = |step: usize| (times[end.min(step + 1)] - times[step.saturating_sub(1)]) / span / 2.0;
        let steps =
            (0..=end).map(|step| (if end > 0 { share(step) } else { 1.0 }, censoring.at(times[step]))).collect();
        Self { times, censoring, steps }
    }

    /// The error of one row's `curve`.
    pub fn of(&self, curve: impl Iterator<Item = f64>, row: &FollowUp) -> f64 {
        let if_ended = if row.event { 1.0 / self.censoring.at(row.time.next_down()) } else { 0.0 };
        let error = |((lasting, &time), &(share, followed)): ((f64, &f64), &(f64, f64))| {
            share
                * if row.time > time {
                    (1.0 - lasting) * (1.0 - lasting) / followed
                } else {
                    lasting * lasting * if_ended
                }
        };
        curve.zip(self.times).zip(&self.steps).map(error).sum()
    }
}

/// Going back in time, a Fenwick tree holds the weight of the rows that last longer, by their risk. A pair counts by the
/// product of its weights, and for half if its risks are equal.
pub fn concordance(rows: &[FollowUp], risks: &[f64]) -> Option<f64> {
    let mut levels = risks.to_vec();
    levels.sort_unstable_by(f64::total_cmp);
    levels.dedup();
    let mut order: Vec<usize> = (0..rows.len()).collect();
    order.sort_by(|&a, &b| rows[b].time.total_cmp(&rows[a].time).then(rows[a].event.cmp(&rows[b].event)));
    let rank = |row: usize| levels.partition_point(|&level| level < risks[row]);
    let (mut tree, mut later) = (vec![0.0; levels.len() + 1], 0.0);
    let (mut right, mut pairs) = (0.0, 0.0);
    for equal in order.chunk_by(|&a, &b| (rows[a].time, rows[a].event) == (rows[b].time, rows[b].event)) {
        let below = |rank: usize| -> f64 {
            std::iter::successors(Some(rank), |&node| (node > 0).then(|| node & (node - 1)))
                .map(|node| tree[node])
                .sum()
        };
        for &row in equal.iter().filter(|&&row| rows[row].event) {
            right += rows[row].weight * (below(rank(row)) + below(rank(row) + 1)) / 2.0;
            pairs += rows[row].weight * later;
        }
        for &row in equal {
            let nodes = std::iter::successors(Some(rank(row) + 1), |&node| Some(node + (node & node.wrapping_neg())));
            nodes.take_while(|&node| node <= levels.len()).for_each(|node| tree[node] += rows[row].weight);
            later += rows[row].weight;
        }
    }
    super::ratio(right, pairs)
}
