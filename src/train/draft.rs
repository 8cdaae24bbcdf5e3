//! A tree while it grows: nodes in the order of their making, with ranks or rows where the finished tree has thresholds.

use fearless_simd::Simd;

use super::Criterion;
use super::rows::{RowBlocks, Rule};
use super::split::{Choice, weighted_median};
use super::view::TreeView;
use crate::forest::{ClassWeight, Sapling, Split};

#[derive(Default)]
pub struct Draft {
    sapling: Sapling,
    splits: Vec<DraftSplit>,
    class_weights: Vec<ClassWeight>,
}

/// Looking up the neighbours' values misses the cache, so that is left until the misses can overlap.
struct DraftSplit {
    node: u32,
    feature: u32,
    neighbours: [i32; 2],
    /// As in [`Choice`].
    threshold: f64,
    saw_missing: bool,
    missing_right: bool,
}

impl DraftSplit {
    /// A random threshold is known already, and a split of missing from present values has no upper neighbour.
    #[inline(always)]
    fn needs_neighbours(&self) -> bool {
        self.threshold.is_nan() && self.neighbours[1] != i32::MAX
    }
}

impl Draft {
    /// Starts over with a root, which is node 0.
    pub fn clear(&mut self) {
        self.sapling = Sapling::with_root(self.splits.len());
        self.splits.clear();
    }

    /// Makes `node` a split between two neighbours, and returns the index of its left child.
    #[inline(always)]
    pub fn split(&mut self, node: usize, choice: Choice, neighbours: [i32; 2]) -> usize {
        let Choice { feature, rule: Rule { missing_right, .. }, saw_missing, threshold, .. } = choice;
        self.splits.push(DraftSplit {
            node: node as u32,
            feature: feature as u32,
            neighbours,
            threshold,
            saw_missing,
            missing_right,
        });
        self.sapling.add_children()
    }

    /// Leaves `node` for a branch of this weight to replace.
    pub fn stand_in(&mut self, node: usize, weight: f64) {
        self.sapling.set_weight(node, weight as f32);
    }

    /// Makes `node` a leaf that holds `rows`.
    #[inline(always)]
    pub fn leaf<S: Simd>(&mut self, simd: S, node: usize, rows: RowBlocks, criterion: Criterion) {
        let ((least, most), (weight, moment)) = (rows.extremes(), rows.moments(simd, 0.0));
        match criterion {
            Criterion::Gini | Criterion::Entropy if least == most => {
                self.sapling.set_classes(node, &[ClassWeight { class: least as u32, weight: weight as f32 }]);
            }
            Criterion::Gini | Criterion::Entropy => self.mixed_leaf(node, rows),
            Criterion::Mae => self.sapling.set_number(node, weighted_median(rows, weight), weight as f32),
            // Clamping gives equal targets back exactly.
            _ => self.sapling.set_number(node, (moment / weight).max(least).min(most), weight as f32),
        }
    }

    fn mixed_leaf(&mut self, node: usize, rows: RowBlocks) {
        self.class_weights.clear();
        let mut weights = rows.iter().map(|(weight, _)| weight);
        for run in rows.targets.as_flattened()[..rows.len].chunk_by(|a, b| a == b) {
            let weight: f64 = weights.by_ref().take(run.len()).sum();
            self.class_weights.push(ClassWeight { class: run[0] as u32, weight: weight as f32 });
        }
        self.sapling.set_classes(node, &self.class_weights);
    }

    pub fn finish(&mut self, view: &TreeView) -> Sapling {
        let by_rows =
            self.splits.iter().filter(|split| !view.is_listed(split.feature as usize) && split.needs_neighbours());
        let mut cells: Vec<_> =
            by_rows.flat_map(|split| split.neighbours.map(|row| (split.feature, row as u32))).collect();
        let looked_up = view.look_up(&mut cells);
        let mut looked_up = looked_up.as_chunks().0.iter().rev().copied();

        // Children come after their parents, so going backwards finds their weights complete.
        for (index, split) in self.splits.iter().enumerate().rev() {
            let (node, feature) = (split.node as usize, split.feature as usize);
            let threshold = if !split.needs_neighbours() {
                if split.neighbours[1] == i32::MAX { f64::MAX } else { split.threshold }
            } else if view.is_listed(feature) {
                threshold_between(split.neighbours.map(|rank| view.values(feature)[rank as usize]))
            } else {
                threshold_between(looked_up.next().expect("its rows were looked up"))
            };
            let left = 2 * index + 1;
            let right_is_heavier = self.sapling.weight(left + 1) > self.sapling.weight(left);
            let missing_right = if split.saw_missing { split.missing_right } else { right_is_heavier };
            self.sapling.set_split(node, Split { feature, threshold, missing_right }, left);
        }
        std::mem::take(&mut self.sapling)
    }
}

/// Halving first cannot overflow. Between adjacent floats the sum may round up, and would send `above` left.
#[inline(always)]
fn threshold_between([below, above]: [f64; 2]) -> f64 {
    let middle = below / 2.0 + above / 2.0;
    if middle >= below && middle < above { middle } else { below }
}
