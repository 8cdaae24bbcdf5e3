//! Minimal cost-complexity pruning (Breiman, Friedman, Olshen and Stone 1984): of all the tops of a tree, the smallest
//! that has the least mean impurity plus `ccp_alpha` for each leaf.
//!
//! For one given cost that takes a single pass from the leaves up, with no sequence of weakest links.

use std::slice;

use super::split::weighted_median;
use super::{Criterion, Settings, Trainer, split_gains};
use crate::forest::{Entry, LeafEntries, Leaves, Node, Tree};

impl Trainer<'_> {
    /// Prunes a tree that grew on the bag `counts`.
    pub(super) fn pruned(&self, tree: &Tree, settings: &Settings, counts: &[u16]) -> Tree {
        let has_medians = settings.criterion == Criterion::Mae;
        let mut profits =
            if has_medians { self.absolute_gains(tree, counts) } else { split_gains(tree, settings.criterion) };
        for (index, node) in tree.shape.nodes().enumerate().rev() {
            if let Node::Split { left, .. } = node {
                profits[index] = (profits[index] - settings.ccp_alpha + profits[left] + profits[left + 1]).max(0.0);
            }
        }
        let mut pruned = tree.cut_back(|node| profits[node] > 0.0);
        if let (Some(members), Leaves::Numbers { values, .. }) =
            (has_medians.then(|| self.members(&pruned, counts)), &mut pruned.leaves)
        {
            *values = members.iter().map(|rows| self.median(rows)).collect();
        }
        pruned
    }

    /// As [`split_gains`], in absolute error, which only the rows can tell.
    fn absolute_gains(&self, tree: &Tree, counts: &[u16]) -> Vec<f64> {
        let (members, count) = (self.members(tree, counts), tree.shape.node_count());
        let (mut rows, mut losses, mut gains) = (vec![Vec::new(); count], vec![0.0; count], vec![0.0; count]);
        for (index, node) in tree.shape.nodes().enumerate().rev() {
            let (mut own, below): (Vec<Entry>, _) = match node {
                Node::Leaf(leaf) => (members.get(leaf).to_vec(), None),
                Node::Split { left, .. } => {
                    let sides = [left, left + 1].map(|child| std::mem::take(&mut rows[child]));
                    (sides.concat(), Some(losses[left] + losses[left + 1]))
                }
            };
            // A stable sort finds the two runs, and merges them.
            own.sort_by_key(|row| row.index);
            let median = self.median(&own);
            let miss = |row: &Entry| f64::from(row.value) * (self.ranked.targets[row.index as usize] - median).abs();
            losses[index] = own.iter().map(miss).sum();
            gains[index] = below.map_or(0.0, |below| losses[index] - below);
            rows[index] = own;
        }
        let total = Entry::total(&rows[0]);
        gains.iter().map(|gain| gain / total).collect()
    }

    /// Each leaf's rows, by their places in the order of the targets.
    fn members(&self, tree: &Tree, counts: &[u16]) -> LeafEntries {
        let rows = (self.dataset, &self.ranked.order[..]);
        LeafEntries::map_members(slice::from_ref(tree), rows, |_| counts.to_vec(), |_, members| members).remove(0)
    }

    fn median(&self, rows: &[Entry]) -> f64 {
        let row = |place: usize| (rows[place].value.into(), self.ranked.targets[rows[place].index as usize]);
        weighted_median(rows.len(), Entry::total(rows), row)
    }
}
