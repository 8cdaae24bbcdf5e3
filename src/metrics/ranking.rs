//! How well one class's probability ranks its rows above the others: the ROC and precision-recall curves.

use rayon::prelude::*;

use super::Outcomes;

/// The counts at every threshold, from the highest down. Rows of equal probability enter together.
#[derive(Clone, Debug, PartialEq)]
pub struct Ranking(pub Vec<RankingPoint>);

/// The rows whose probability is at least `threshold`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RankingPoint {
    /// The least probability.
    pub threshold: f64,
    /// How many are of the class.
    pub hits: f64,
    /// How many are not.
    pub false_alarms: f64,
}

impl Ranking {
    /// Ranks rows, given each one's probability, whether it is of the class, and its weight.
    pub fn new(rows: impl IntoIterator<Item = (f64, bool, f64)>) -> Self {
        // A probability's bits sort as it does, and have a spare one for the truth.
        let keyed =
            |(probability, hit, weight): (f64, bool, f64)| (probability.to_bits() << 1 | u64::from(hit), weight);
        let mut rows: Vec<(u64, f64)> = rows.into_iter().filter(|row| row.2 > 0.0).map(keyed).collect();
        rows.sort_unstable_by_key(|row| row.0);
        let mut point = RankingPoint::default();
        let advance = |ties: &[(u64, f64)]| {
            point.threshold = f64::from_bits(ties[0].0 >> 1);
            for &(key, weight) in ties {
                *if key & 1 == 1 { &mut point.hits } else { &mut point.false_alarms } += weight;
            }
            point
        };
        Self(rows.chunk_by(|a, b| a.0 >> 1 == b.0 >> 1).rev().map(advance).collect())
    }

    /// Shows `visit` the ranking of each class. With many classes most probabilities are zero, and those go in as one.
    pub fn map_classes<T: Send>(outcomes: &Outcomes, classes: usize, visit: impl Fn(Self) -> T + Sync) -> Vec<T> {
        let (weights, mut by_class) = (outcomes.weights_as_rows(), vec![(Vec::new(), 0.0); classes]);
        for (row, probabilities) in (0u32..).zip(outcomes.probabilities.rows()) {
            probabilities.iter().for_each(|&(class, probability)| by_class[class as usize].0.push((probability, row)));
            by_class[outcomes.actual[row as usize] as usize].1 += weights[row as usize];
        }
        let total: f64 = weights.iter().sum();
        let rank = |(class, (rows, support)): (usize, (Vec<(f64, u32)>, f64))| {
            let rows = rows.iter().map(|&(probability, row)| {
                (probability, outcomes.actual[row as usize] as usize == class, weights[row as usize])
            });
            let listed = |hit: bool| rows.clone().filter(|row| row.1 == hit).map(|row| row.2).sum::<f64>();
            let zeros = [(0.0, true, support - listed(true)), (0.0, false, total - support - listed(false))];
            visit(Self::new(rows.chain(zeros.into_iter().filter(|zeros| zeros.2 > 1e-9 * total))))
        };
        by_class.into_par_iter().enumerate().map(rank).collect()
    }

    /// The chance that a row of the class outranks another row, ties counting half.
    pub fn roc_auc(&self) -> Option<f64> {
        let all = self.0.last().filter(|all| all.hits > 0.0 && all.false_alarms > 0.0)?;
        let strips = self.steps().map(|(from, to)| (to.false_alarms - from.false_alarms) * (from.hits + to.hits));
        Some(strips.sum::<f64>() / 2.0 / all.hits / all.false_alarms)
    }

    /// The mean, over the class's rows, of the precision at each one's probability.
    pub fn average_precision(&self) -> Option<f64> {
        let all = self.0.last().filter(|all| all.hits > 0.0)?;
        let strips = self.steps().map(|(from, to)| (to.hits - from.hits) * to.hits / (to.hits + to.false_alarms));
        Some(strips.sum::<f64>() / all.hits)
    }

    /// Each point with the one before it.
    pub(super) fn steps(&self) -> impl Iterator<Item = (RankingPoint, RankingPoint)> {
        std::iter::once(RankingPoint::default()).chain(self.0.iter().copied()).zip(self.0.iter().copied())
    }
}
