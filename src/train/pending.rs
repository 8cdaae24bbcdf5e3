//! A tree while it grows: nodes in the order of their making, with ranks or rows where the finished tree has thresholds.

use fearless_simd::Simd;

use super::Criterion;
use super::divide::Division;
use super::partition::Rule;
use super::rows::{RowBlocks, Targets};
use super::split::{BestSplit, weighted_median};
use super::view::TreeView;
use crate::forest::decimal::{shortened, shortened_mean};
use crate::forest::{Entry, Split, TreeBuilder};

#[derive(Default)]
pub struct PendingSplits {
    builder: TreeBuilder,
    splits: Vec<PendingSplit>,
    entries: Vec<Entry>,
    /// The values on either side of each split's cut.
    values: Vec<[f64; 2]>,
    /// The weight and the extremes of each leaf whose number is still a sum. Dividing at once would hold up the next node.
    means: Vec<(f64, (f64, f64))>,
}

/// Looking up the neighbours' values misses the cache, so that is left until the misses can overlap.
struct PendingSplit {
    node: u32,
    feature: u32,
    neighbours: [i32; 2],
    /// As in [`BestSplit`].
    threshold: f64,
    missing_right: bool,
}

impl PendingSplits {
    /// Starts over with a root, which is node 0.
    pub fn clear(&mut self) {
        self.builder = TreeBuilder::with_root(self.splits.len());
        self.splits.clear();
    }

    /// Makes `node` a split, and returns the index of its left child.
    #[inline(always)]
    pub fn split(&mut self, node: usize, division: &Division) -> usize {
        let BestSplit { feature, rule: Rule { missing_right, .. }, saw_missing, right_is_heavier, threshold, .. } =
            division.split;
        self.splits.push(PendingSplit {
            node: node as u32,
            feature: feature as u32,
            neighbours: division.neighbours(),
            threshold,
            missing_right: if saw_missing { missing_right } else { right_is_heavier },
        });
        self.builder.add_children()
    }

    /// Makes `node` a leaf that holds `rows`.
    #[inline(always)]
    pub fn leaf<S: Simd>(&mut self, simd: S, node: usize, rows: RowBlocks, view: &TreeView) {
        if view.targets == Targets::Labels {
            self.member_leaf(node, rows, &view.ranked().order);
        } else if view.targets == Targets::Numbers {
            let (weight, moment) = rows.moments(simd, 0.0);
            if view.settings.criterion == Criterion::Mae {
                let median = weighted_median(rows.len, weight, |row| (rows.weight(row), rows.target(row)));
                return self.builder.set_number(node, median, weight as f32);
            }
            self.means.push((weight, rows.extremes()));
            self.builder.set_number(node, moment, weight as f32);
        } else if rows.classes().0 == rows.classes().1 {
            let only = Entry { index: rows.classes().0 as u32, value: rows.total_weight(simd) as f32 };
            self.builder.set_entries(node, &[only]);
        } else {
            self.mixed_leaf(node, rows);
        }
    }

    /// The leaf holds its rows themselves, until the response has seen them.
    fn member_leaf(&mut self, node: usize, rows: RowBlocks, order: &[u32]) {
        let member = |(row, &id): (usize, &i32)| Entry { index: order[id as usize], value: rows.weight(row) as f32 };
        self.entries.clear();
        self.entries.extend(rows.ids.as_flattened()[..rows.len].iter().enumerate().map(member));
        self.builder.set_entries(node, &self.entries);
    }

    fn mixed_leaf(&mut self, node: usize, rows: RowBlocks) {
        self.entries.clear();
        let mut weights = (0..).map(|row| rows.weight(row));
        for run in rows.highs.as_flattened()[..rows.len].chunk_by(|a, b| a == b) {
            let weight: f64 = weights.by_ref().take(run.len()).sum();
            self.entries.push(Entry { index: run[0] as u32, value: weight as f32 });
        }
        self.builder.set_entries(node, &self.entries);
    }

    /// Turns neighbours into thresholds. The loops are short, so that many cache misses overlap.
    #[inline(always)]
    pub fn finish(&mut self, view: &TreeView) -> TreeBuilder {
        let (mut cells, mut looked_up) = (Vec::new(), Vec::new());
        let places = Vec::from_iter(self.splits.iter().enumerate().map(|(index, split)| {
            let [below, above] = split.neighbours;
            if !split.threshold.is_nan() {
                [&split.threshold; 2]
            } else if view.is_listed(split.feature as usize) {
                let values = view.values(split.feature as usize);
                [&values[below as usize], &values[above as usize]]
            } else {
                cells.extend([(split.feature, below as u32), (split.feature, above as u32)]);
                looked_up.push(index);
                [&0.0; 2]
            }
        }));
        self.values.clear();
        self.values.extend(places.into_iter().map(|[below, above]| [*below, *above]));
        for (&index, &values) in looked_up.iter().zip(view.look_up(&mut cells).as_chunks().0) {
            self.values[index] = values;
        }
        let thresholds = Vec::from_iter(self.values.iter().copied().map(threshold_between));
        for (index, (split, threshold)) in self.splits.iter().zip(thresholds).enumerate() {
            let PendingSplit { node, feature, missing_right, .. } = *split;
            let split = Split { feature: feature as usize, threshold, missing_right };
            self.builder.set_split(node as usize, split, 2 * index + 1);
        }
        for (value, (weight, extremes)) in self.builder.numbers_mut().iter_mut().zip(self.means.drain(..)) {
            *value = shortened_mean(*value / weight, extremes) + 0.0;
        }
        std::mem::take(&mut self.builder)
    }
}

/// Halving first cannot overflow. Between adjacent floats the sum may round up, and would send `above` left.
#[inline(always)]
fn threshold_between([below, above]: [f64; 2]) -> f64 {
    let middle = shortened(below / 2.0 + above / 2.0, 1e-3 * (above - below));
    if middle >= below && middle < above { middle } else { below }
}
