//! The slow twins: impurity from its definition, the best split by trying them all, and a walk with plain floats.

use rforest::internals::dataset::Dataset;
use rforest::internals::forest::{Node, Split, Tree};
use rforest::internals::train::Criterion;

pub struct Oracle<'a> {
    pub dataset: &'a Dataset,
    pub criterion: Criterion,
    columns: Vec<Vec<f64>>,
}

impl<'a> Oracle<'a> {
    pub fn new(dataset: &'a Dataset, criterion: Criterion) -> Self {
        Self { dataset, criterion, columns: dataset.features.iter().map(|feature| feature.values.to_vec()).collect() }
    }

    pub fn weight(&self, rows: &[usize]) -> f64 {
        self.sum(rows, |_| 1.0)
    }

    pub fn sum(&self, rows: &[usize], of: impl Fn(f64) -> f64) -> f64 {
        let weight = |row: usize| self.dataset.weights.as_ref().map_or(1.0, |weights| weights[row]);
        rows.iter().map(|&row| weight(row) * of(self.dataset.target.values[row])).sum()
    }

    /// Weight × impurity.
    pub fn loss(&self, rows: &[usize]) -> f64 {
        let weight = self.weight(rows);
        let mean = self.sum(rows, |target| target) / weight;
        let shares = (0..self.dataset.target.output.width())
            .map(|class| self.sum(rows, |target| f64::from(target == class as f64)) / weight)
            .filter(|&share| share > 0.0);
        match self.criterion {
            Criterion::Gini => weight * shares.map(|share| share * (1.0 - share)).sum::<f64>(),
            Criterion::Entropy => -weight * shares.map(|share| share * share.log2()).sum::<f64>(),
            Criterion::Mse | Criterion::FriedmanMse => self.sum(rows, |target| (target - mean).powi(2)),
            Criterion::Poisson if mean == 0.0 => f64::INFINITY,
            Criterion::Poisson => self.sum(rows, |y| if y > 0.0 { y * (y / mean).ln() } else { 0.0 }),
            Criterion::Mae => {
                let mut sorted = rows.to_vec();
                sorted.sort_by(|&a, &b| self.dataset.target.values[a].total_cmp(&self.dataset.target.values[b]));
                let mut below = 0.0;
                let middle = sorted.into_iter().find(|&row| {
                    below += self.weight(&[row]);
                    2.0 * below >= weight
                });
                self.sum(rows, |target| (target - self.dataset.target.values[middle.unwrap()]).abs())
            }
            other => panic!("the oracle does not know {other:?}"),
        }
    }

    /// The least loss that any split of `rows` leaves; infinite if none is allowed.
    pub fn best_loss(&self, rows: &[usize], min_leaf: usize) -> f64 {
        let mut best = f64::INFINITY;
        for (feature, values) in self.columns.iter().enumerate() {
            let mut thresholds: Vec<f64> =
                rows.iter().map(|&row| values[row]).filter(|value| !value.is_nan()).collect();
            thresholds.sort_by(f64::total_cmp);
            thresholds.dedup();
            for (threshold, missing_right) in thresholds.into_iter().flat_map(|value| [(value, false), (value, true)]) {
                let [left, right] = self.divide(None, Split { feature, threshold, missing_right }, rows);
                if left.len().min(right.len()) >= min_leaf {
                    best = best.min(self.loss(&left) + self.loss(&right));
                }
            }
        }
        best
    }

    /// The rows that reach each node.
    pub fn rows_by_node(&self, tree: &Tree) -> Vec<Vec<usize>> {
        let mut reached = vec![Vec::new(); tree.shape.node_count()];
        reached[0] = (0..self.dataset.rows()).collect();
        for (index, node) in tree.shape.nodes().enumerate() {
            if let Node::Split { split, left } = node {
                [reached[left], reached[left + 1]] =
                    self.divide(tree.shape.places(split.feature), split, &reached[index]);
            }
        }
        reached
    }

    fn divide(&self, places: Option<&[u32]>, split: Split, rows: &[usize]) -> [Vec<usize>; 2] {
        let goes_left = |row: &usize| {
            let mut value = self.columns[split.feature][*row];
            if let Some(places) = places.filter(|_| !value.is_nan()) {
                value = places
                    .get(value as usize)
                    .filter(|&&place| place != u32::MAX)
                    .map_or(f64::NAN, |&place| place.into());
            }
            if value.is_nan() { !split.missing_right } else { value.min(f64::MAX) <= split.threshold }
        };
        let (left, right) = rows.iter().copied().partition(goes_left);
        [left, right]
    }
}
