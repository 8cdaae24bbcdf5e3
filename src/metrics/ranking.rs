//! How well one class's probability ranks its rows above the others: the ROC and precision-recall curves.

use crate::forest::Predictions;

/// The counts at every threshold, from the highest down. Rows of equal probability enter together.
#[derive(Clone, Debug, PartialEq)]
pub struct Ranking(pub Vec<RankingPoint>);

/// The rows whose probability is at least `threshold`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RankingPoint {
    /// The least probability.
    pub threshold: f64,
    /// How many are of the class.
    pub hits: u64,
    /// How many are not.
    pub false_alarms: u64,
}

impl Ranking {
    /// Ranks rows by their probability of `class`.
    pub fn new(probabilities: &Predictions, actual: &[f64], class: usize) -> Self {
        // A probability's bits sort as it does, and have a spare one for the truth. With many classes most are zero,
        // and those need no sorting.
        let (mut rows, mut zeros) = (Vec::new(), [0; 2]);
        for (row, &actual) in probabilities.rows().zip(actual) {
            let hit = actual as usize == class;
            match row.get(class).filter(|&&probability| probability > 0.0) {
                Some(probability) => rows.push(probability.to_bits() << 1 | u64::from(hit)),
                None => zeros[usize::from(hit)] += 1,
            }
        }
        rows.sort_unstable();
        let ties = rows.chunk_by(|a, b| a >> 1 == b >> 1).rev().map(|ties| {
            let hits: u64 = ties.iter().map(|row| row & 1).sum();
            (f64::from_bits(ties[0] >> 1), [ties.len() as u64 - hits, hits])
        });
        let mut point = RankingPoint::default();
        let advance = |(threshold, [others, hits]): (f64, [u64; 2])| {
            point = RankingPoint { threshold, hits: point.hits + hits, false_alarms: point.false_alarms + others };
            point
        };
        Self(ties.chain((zeros != [0; 2]).then_some((0.0, zeros))).map(advance).collect())
    }

    /// The chance that a row of the class outranks another row, ties counting half.
    pub fn roc_auc(&self) -> Option<f64> {
        let all = self.0.last().filter(|all| all.hits > 0 && all.false_alarms > 0)?;
        let strips =
            self.steps().map(|(from, to)| (to.false_alarms - from.false_alarms) as f64 * (from.hits + to.hits) as f64);
        Some(strips.sum::<f64>() / 2.0 / all.hits as f64 / all.false_alarms as f64)
    }

    /// The mean, over the class's rows, of the precision at each one's probability.
    pub fn average_precision(&self) -> Option<f64> {
        let all = self.0.last().filter(|all| all.hits > 0)?;
        let strips = self
            .steps()
            .map(|(from, to)| (to.hits - from.hits) as f64 * to.hits as f64 / (to.hits + to.false_alarms) as f64);
        Some(strips.sum::<f64>() / all.hits as f64)
    }

    /// Each point with the one before it.
    pub(super) fn steps(&self) -> impl Iterator<Item = (RankingPoint, RankingPoint)> {
        std::iter::once(RankingPoint::default()).chain(self.0.iter().copied()).zip(self.0.iter().copied())
    }
}
