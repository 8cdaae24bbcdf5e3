//! The `mae` criterion, the one that sums cannot score: each side's loss is its distance from its own median.
//!
//! A node's rows are already in order of target. They are linked in that order, then unlinked in order of feature,
//! once from each end. Removing a row moves the median past about as much weight as the row had, so after the sort a
//! feature costs linear time, unless many rows each outweigh a good part of the rest.

use super::gain::SplitScorer;
use super::row_stats::Layer;
use super::scan::Cut;
use crate::train::ranks::sort_by_high_half;
use crate::train::rows::RowBlocks;

#[derive(Default)]
pub struct MedianSearch {
    /// The node's rows, between two weightless ends.
    links: Vec<Link>,
    whole: Side,
    by_rank: Vec<u64>,
    spare: Vec<u64>,
    right_losses: Vec<f64>,
    /// Each row's weight × target. Monotone effects are judged by the sides' means, as under any other criterion.
    weighted_targets: Vec<i32>,
}

#[derive(Clone, Copy, Default)]
struct Link {
    target: f64,
    weight: i32,
    previous: u32,
    next: u32,
}

/// The rows still linked. `balance` is the weight up to and including the median less the weight after it, and `moment`
/// is weight × target summed with the same signs.
#[derive(Clone, Copy, Default)]
struct Side {
    median: usize,
    balance: i64,
    moment: f64,
}

impl Side {
    #[inline(always)]
    fn count(&mut self, link: Link, times: i64) {
        let weight = times * i64::from(link.weight);
        self.balance += weight;
        self.moment += weight as f64 * link.target;
    }

    /// Moves to the first row at which half the weight is reached, and returns the loss around it.
    #[inline(always)]
    fn settle(&mut self, links: &[Link]) -> f64 {
        while self.balance < 0 {
            self.median = links[self.median].next as usize;
            self.count(links[self.median], 2);
        }
        while self.median > 0 && self.balance >= 2 * i64::from(links[self.median].weight) {
            self.count(links[self.median], -2);
            self.median = links[self.median].previous as usize;
        }
        links[self.median].target * self.balance as f64 - self.moment
    }

    #[inline(always)]
    fn remove(&mut self, links: &mut [Link], index: usize) -> f64 {
        let link = links[index];
        links[link.previous as usize].next = link.next;
        links[link.next as usize].previous = link.previous;
        self.count(link, if index <= self.median { -1 } else { 1 });
        self.median = if index == self.median { link.previous as usize } else { self.median };
        self.settle(links)
    }
}

impl MedianSearch {
    /// Returns the node's loss. Gains are shares of it.
    pub fn start(&mut self, rows: RowBlocks, amounts: Layer) -> f64 {
        let weights = amounts.weights.as_flattened();
        self.weighted_targets.clear();
        self.weighted_targets.extend(amounts.weighted_targets.as_flattened());
        let centre = rows.target(rows.len / 2);
        self.links.clear();
        self.links.push(Link::default());
        self.links.extend(weights[..rows.len].iter().enumerate().map(|(row, &weight)| Link {
            target: rows.target(row) - centre,
            weight,
            ..Link::default()
        }));
        self.links.push(Link::default());
        self.whole = Side::default();
        self.links.iter().for_each(|&link| self.whole.count(link, -1));
        self.relink();
        self.whole.settle(&self.links)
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
        self.by_rank.extend(ranks.zip(1..).map(|(rank, link)| (rank as u64) << 32 | link));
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
        self.relink();
        let mut side = self.whole;
        let whole_loss = side.settle(&self.links);
        self.right_losses.clear();
        let removed = self.by_rank[..len - 1].iter().map(|&item| side.remove(&mut self.links, item as u32 as usize));
        self.right_losses.extend(removed);

        self.relink();
        let (mut side, mut right_weight, mut right_sum) = (self.whole, 0, 0);
        let (mut best, per_loss) = ((Cut::NONE, 0), 1.0 / whole_loss.max(f64::MIN_POSITIVE));
        for left in (min_leaf..len).rev() {
            let (before, item) = (self.by_rank[left - 1], self.by_rank[left]);
            right_weight += self.links[item as u32 as usize].weight;
            right_sum += self.weighted_targets[item as u32 as usize - 1];
            let loss = side.remove(&mut self.links, item as u32 as usize) + self.right_losses[left - 1];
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

    fn relink(&mut self) {
        for (index, link) in (0u32..).zip(&mut self.links) {
            (link.previous, link.next) = (index.wrapping_sub(1), index + 1);
        }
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
