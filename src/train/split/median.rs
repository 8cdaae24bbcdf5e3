//! The exact search of `mae`: each side's loss is its distance from its own median.
//!
//! A node's rows are already in order of target. They are added to a Fenwick tree in order of feature, once from each
//! end, and a descent of the tree finds each median. So a feature costs n log n, whatever the weights.

use std::hint::select_unpredictable;

use super::gain::SplitScorer;
use super::row_stats::Layer;
use super::scan::Cut;
use crate::train::ranks::sort_by_high_half;
use crate::train::rows::RowBlocks;

#[derive(Default)]
pub struct MedianSearch {
    /// The weight of each of the node's rows, and its target less that of the middle row.
    rows: Vec<(i32, f64)>,
    whole_loss: f64,
    side: Side,
    by_rank: Vec<u64>,
    spare: Vec<u64>,
    left_losses: Vec<f64>,
    /// Each row's weight × target. Monotone effects are judged by the sides' means, as under any other criterion.
    weighted_targets: Vec<i32>,
}

/// Some of the node's rows: their weight, and weight × target.
#[derive(Default)]
struct Side {
    /// A Fenwick tree, from index 1. Its size is a power of two, so a descent cannot leave it.
    sums: Vec<(i32, f64)>,
    total: (i32, f64),
}

impl Side {
    fn clear(&mut self, rows: usize) {
        self.sums.clear();
        self.sums.resize(rows.next_power_of_two(), (0, 0.0));
        self.total = (0, 0.0);
    }

    /// Adds one of `rows`, and returns the loss around the first row at which half the weight is reached.
    #[inline(always)]
    fn add(&mut self, rows: &[(i32, f64)], row: usize) -> f64 {
        let (weight, moment, mut node) = (rows[row].0, f64::from(rows[row].0) * rows[row].1, row + 1);
        self.total = (self.total.0 + weight, self.total.1 + moment);
        while let Some(sum) = self.sums.get_mut(node) {
            *sum = (sum.0 + weight, sum.1 + moment);
            node += node & node.wrapping_neg();
        }
        let (mut median, mut below) = (0, (0, 0.0));
        for step in (0..self.sums.len().ilog2()).rev().map(|level| 1 << level) {
            let (weight, moment) = self.sums[median + step];
            let further = (median + step, (below.0 + weight, below.1 + moment));
            (median, below) =
                select_unpredictable(below.0 + weight < self.total.0 - below.0 - weight, further, (median, below));
        }
        rows[median].1 * f64::from(below.0 - (self.total.0 - below.0)) + self.total.1 - 2.0 * below.1
    }
}

impl MedianSearch {
    /// Returns the node's loss. Gains are shares of it.
    pub fn start(&mut self, rows: RowBlocks, amounts: Layer) -> f64 {
        self.weighted_targets.clear();
        self.weighted_targets.extend(amounts.weighted_targets.as_flattened());
        let (weights, centre) = (&amounts.weights.as_flattened()[..rows.len], rows.target(rows.len / 2));
        self.rows.clear();
        self.rows.extend(weights.iter().enumerate().map(|(row, &weight)| (weight, rows.target(row) - centre)));
        self.side.clear(rows.len);
        self.whole_loss = (0..rows.len).fold(0.0, |_, row| self.side.add(&self.rows, row));
        self.whole_loss
    }

    /// The best cut of one feature, and the last rank that it sends left.
    pub fn best_cut(
        &mut self,
        ranks: impl Iterator<Item = i32>,
        has_missing: bool,
        scorer: SplitScorer,
        min_leaf: usize,
    ) -> (Cut, i32) {
        self.by_rank.clear();
        self.by_rank.extend(ranks.zip(0..).map(|(rank, row)| (rank as u64) << 32 | row));
        let most = self.by_rank.iter().fold(0, |most, item| most | item >> 32);
        sort_by_high_half(&mut self.by_rank, &mut self.spare, u64::BITS - most.leading_zeros());
        let found = self.sweep(scorer, min_leaf, has_missing, false);
        if has_missing {
            let missing = self.by_rank.partition_point(|item| item >> 32 == 0);
            self.by_rank.rotate_left(missing);
            let other = self.sweep(scorer, min_leaf, has_missing, true);
            if other.0.beats(found.0) {
                return other;
            }
        }
        found
    }

    /// The best cut between neighbours in `by_rank`.
    fn sweep(&mut self, scorer: SplitScorer, min_leaf: usize, has_missing: bool, missing_right: bool) -> (Cut, i32) {
        let len = self.by_rank.len();
        self.side.clear(len);
        self.left_losses.clear();
        self.left_losses.extend(self.by_rank.iter().map(|&item| self.side.add(&self.rows, item as u32 as usize)));

        self.side.clear(len);
        let (whole_loss, mut right_weight, mut right_sum) = (self.whole_loss, 0, 0);
        let (mut best, per_loss) = ((Cut::NONE, 0), 1.0 / whole_loss.max(f64::MIN_POSITIVE));
        for left in (min_leaf..len).rev() {
            let (before, item) = (self.by_rank[left - 1], self.by_rank[left]);
            right_weight += self.rows[item as u32 as usize].0;
            right_sum += self.weighted_targets[item as u32 as usize];
            let loss = self.side.add(&self.rows, item as u32 as usize) + self.left_losses[left - 1];
            // Absolute error ties often. Dropping the gain's last bits lets evenness, not rounding, settle those ties.
            let gain = ((whole_loss - loss) * per_loss + 1024.0 - 1024.0).max(0.0);
            let cut = scorer.cut(gain as f32, right_weight, missing_right);
            if !best.0.beats(cut)
                && before >> 32 != item >> 32
                && len - left >= min_leaf
                && scorer.is_in_order([right_weight, right_sum], has_missing && before.min(item) >> 32 == 0)
            {
                best = (cut, (before >> 32) as i32);
            }
        }
        best
    }
}

/// The weighted median of `len` rows, given each one's weight and target in rising order of target; the midpoint, where
/// exactly half the `total` weight lies on each side of a gap.
pub fn weighted_median(len: usize, total: f64, row: impl Fn(usize) -> (f64, f64)) -> f64 {
    let mut below = 0.0;
    for (place, (weight, target)) in (0..len - 1).map(&row).enumerate() {
        below += weight;
        if 2.0 * below >= total {
            return if 2.0 * below == total { target.midpoint(row(place + 1).1) } else { target };
        }
    }
    row(len - 1).1
}
