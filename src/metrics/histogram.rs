//! One class's probabilities in steps of 0.001: enough to try any threshold, and to check them, without the rows.

use serde::{Deserialize, Serialize};

use super::{Confusion, Ranking};

const STEPS: usize = 1000;

/// For each step that has rows: the step, the rows of other classes, the rows of this one, and their probabilities' sum.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Histogram(pub Vec<(u16, f64, f64, f32)>);

/// What was predicted and what happened, for the rows in one band of probability.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Reliability {
    /// The band's lower end.
    pub from: f64,
    /// The band's upper end.
    pub to: f64,
    /// How many rows fell in it.
    pub rows: f64,
    /// Their mean probability.
    pub predicted: f64,
    /// The share of them that were of the class.
    pub observed: f64,
}

impl Histogram {
    /// Counts the rows of a ranking by their probability.
    pub fn new(ranking: &Ranking) -> Self {
        let mut steps = vec![([0.0; 2], 0.0); STEPS + 1];
        for (from, to) in ranking.steps() {
            let ([others, own], sum) = &mut steps[step_of(to.threshold)];
            let (more_others, more_own) = (to.false_alarms - from.false_alarms, to.hits - from.hits);
            (*others, *own) = (*others + more_others, *own + more_own);
            *sum += to.threshold * (more_others + more_own);
        }
        let used = (0..).zip(steps).filter(|(_, (rows, _))| *rows != [0.0; 2]);
        Self(used.map(|(step, ([others, own], sum))| (step, others, own, sum as f32)).collect())
    }

    /// The threshold that [`Self::confusion_at`] really uses: the nearest step.
    pub fn nearest_threshold(threshold: f64) -> f64 {
        (threshold * STEPS as f64).round() / STEPS as f64
    }

    /// The outcome of predicting `class`, of two, from probability `threshold` up.
    pub fn confusion_at(&self, class: usize, threshold: f64) -> Confusion {
        let first = step_of(Self::nearest_threshold(threshold));
        let mut matrix = [[0.0; 2]; 2];
        for &(step, others, own, _) in &self.0 {
            let predicted = if usize::from(step) >= first { class } else { 1 - class };
            matrix[class][predicted] += own;
            matrix[1 - class][predicted] += others;
        }
        let cells =
            [(0, 0), (0, 1), (1, 0), (1, 1)].map(|(actual, predicted)| (actual, predicted, matrix[actual][predicted]));
        Confusion { classes: 2, cells: cells.into_iter().filter(|cell| cell.2 > 0.0).collect(), design_effect: None }
    }

    /// The bands between `edges` that have rows. A band includes its lower edge, and the last its upper edge too.
    pub fn reliability(&self, edges: &[f64]) -> Vec<Reliability> {
        let band = |edges: &[f64]| {
            let steps = step_of(edges[0])..step_of(edges[1]) + usize::from(edges[1] == 1.0);
            let (mut rows, mut hits, mut sum) = (0.0, 0.0, 0.0);
            for &(_, others, own, probabilities) in self.0.iter().filter(|bin| steps.contains(&bin.0.into())) {
                rows += others + own;
                (hits, sum) = (hits + own, sum + f64::from(probabilities));
            }
            Reliability { from: edges[0], to: edges[1], rows, predicted: sum / rows, observed: hits / rows }
        };
        edges.windows(2).map(band).filter(|band| band.rows > 0.0).collect()
    }
}

/// The highest step that `probability` reaches. Comparing, not truncating, agrees with `probability >= threshold`.
fn step_of(probability: f64) -> usize {
    let nearest = (probability * STEPS as f64 + 0.5) as usize;
    (nearest - usize::from(nearest > 0 && probability < nearest as f64 / STEPS as f64)).min(STEPS)
}
