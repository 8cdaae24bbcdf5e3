//! Meinshausen's quantile forest: a row's distribution is that of the training targets in the leaves that it reaches.
//!
//! It is a second table of leaves for each tree, whose "classes" are the distinct targets.

use std::ops::Range;
use std::sync::OnceLock;

use foldhash::HashMap;
use rayon::prelude::*;

use crate::dataset::Dataset;
use crate::forest::{Block, Combine, Entry, Inputs, Leaf, LeafEntries, Tree};
use crate::train::Bags;

/// Rows whose leaves are found at once, which bounds the memory that predicting takes.
const LEAVES_AT_ONCE: usize = 1 << 23;
/// A row that meets more targets than this is better served by a histogram than by sorting them.
const MOST_SORTED: usize = 2048;
const BUCKETS: usize = 256;

/// The training targets in each leaf.
#[derive(Clone, Debug)]
pub struct Quantiles {
    /// The distinct training targets, rising.
    pub targets: Vec<f64>,
    /// For each tree of the first stage, the weight that its leaves give to indices into `targets`.
    pub leaves: Vec<LeafEntries>,
    /// For each tree, the histograms of its large leaves, made when a row first needs one.
    histograms: Vec<OnceLock<HashMap<usize, Histogram>>>,
}

/// A leaf's total weight, and for each bucket of neighbouring targets its share of that.
#[derive(Clone, Debug)]
struct Histogram(f64, Vec<f64>);

impl Quantiles {
    /// From its parts.
    pub fn new(targets: Vec<f64>, leaves: Vec<LeafEntries>) -> Self {
        Self { histograms: vec![OnceLock::new(); leaves.len()], targets, leaves }
    }

    /// Fills the leaves of `trees` from their `bags`.
    pub fn fill(dataset: &Dataset, bags: &Bags, trees: &[Tree]) -> Self {
        let value = |row: &u32| dataset.target.values[*row as usize];
        let mut order: Vec<u32> = (0..dataset.rows() as u32).collect();
        order.par_sort_by(|a, b| value(a).total_cmp(&value(b)));
        let ties = || order.chunk_by(|a, b| value(a) == value(b));
        let indices: Vec<u32> = (0..).zip(ties()).flat_map(|(index, ties)| vec![index; ties.len()]).collect();
        let index = |member: &Entry| indices[member.index as usize];
        let by_target = |members: &[Entry]| -> Vec<Entry> {
            let same = members.chunk_by(|a, b| index(a) == index(b));
            same.map(|same| Entry { index: index(&same[0]), value: Entry::total(same) as f32 }).collect()
        };
        let fill = |_, members: LeafEntries| members.iter().map(by_target).collect();
        let leaves = LeafEntries::map_members(trees, (dataset, &order), |tree| bags.counts(tree), fill);
        Self::new(ties().map(|ties| value(&ties[0])).collect(), leaves)
    }

    /// For each of `rows`, the first target at which the running weight reaches each of `levels`.
    pub fn predict(&self, trees: &[Tree], features: Inputs, rows: Range<usize>, levels: &[f64]) -> Vec<f64> {
        let mut quantiles = vec![0.0; rows.len() * levels.len()];
        let size = (LEAVES_AT_ONCE / trees.len()).max(1);
        for (start, out) in rows.clone().step_by(size).zip(quantiles.chunks_mut(size * levels.len().max(1))) {
            let reached = Block::leaves(trees, features, start..rows.end.min(start + size));
            out.par_chunks_mut(levels.len()).enumerate().for_each(|(row, out)| {
                let leaves = reached.iter().map(|leaves| leaves[row] as usize);
                let lists: Vec<&[Entry]> =
                    self.leaves.iter().zip(leaves.clone()).map(|(all, leaf)| all.get(leaf)).collect();
                let indices = if lists.iter().map(|list| list.len()).sum::<usize>() <= MOST_SORTED {
                    by_sorting(&lists, levels)
                } else {
                    self.by_histograms(&lists, leaves, levels)
                };
                out.iter_mut().zip(indices).for_each(|(out, index)| *out = self.targets[index]);
            });
        }
        quantiles
    }

    /// Finds each level's bucket from the leaves' histograms, and then reads only the entries in that bucket.
    fn by_histograms(&self, lists: &[&[Entry]], leaves: impl Iterator<Item = usize>, levels: &[f64]) -> Vec<usize> {
        let (width, mut buckets, mut totals) = (self.targets.len().div_ceil(BUCKETS), vec![0.0; BUCKETS], Vec::new());
        for (tree, (&list, leaf)) in lists.iter().zip(leaves).enumerate() {
            if list.len() <= BUCKETS {
                totals.push(add_shares(list, width, &mut buckets));
                continue;
            }
            let of_leaf = |(leaf, list): (usize, &[Entry])| {
                let mut shares = vec![0.0; BUCKETS];
                (leaf, Histogram(add_shares(list, width, &mut shares), shares))
            };
            let large = self.leaves[tree].iter().enumerate().filter(|(_, list)| list.len() > BUCKETS);
            let Histogram(total, shares) = &self.histograms[tree].get_or_init(|| large.map(of_leaf).collect())[&leaf];
            buckets.iter_mut().zip(shares).for_each(|(sum, share)| *sum += share);
            totals.push(*total);
        }
        let find = |level: &f64| {
            let (bucket, rest) = first_to_reach(&buckets, level * buckets.iter().sum::<f64>());
            let (first, mut shares) = (bucket * width, vec![0.0; width]);
            for (list, total) in lists.iter().zip(&totals) {
                let from = &list[list.partition_point(|entry| (entry.index as usize) < first)..];
                for entry in from.iter().take_while(|entry| (entry.index as usize) < first + width) {
                    shares[entry.index as usize - first] += f64::from(entry.value) / total;
                }
            }
            first + first_to_reach(&shares, rest).0
        };
        levels.iter().map(find).collect()
    }
}

impl PartialEq for Quantiles {
    fn eq(&self, other: &Self) -> bool {
        (&self.targets, &self.leaves) == (&other.targets, &other.leaves)
    }
}

fn by_sorting(lists: &[&[Entry]], levels: &[f64]) -> Vec<usize> {
    let mut shares = Vec::with_capacity(4 * lists.len());
    for list in lists {
        Combine::Mean.outputs(Leaf::Distribution(list), |target, share| shares.push((target, share)));
    }
    shares.sort_by_key(|&(target, _)| target);
    let (targets, shares): (Vec<usize>, Vec<f64>) = shares.into_iter().unzip();
    levels.iter().map(|level| targets[first_to_reach(&shares, level * shares.iter().sum::<f64>()).0]).collect()
}

/// Adds a leaf's shares to buckets of `width` targets, and returns its total weight.
fn add_shares(list: &[Entry], width: usize, buckets: &mut [f64]) -> f64 {
    Combine::Mean.outputs(Leaf::Distribution(list), |target, share| buckets[target / width] += share);
    Entry::total(list)
}

/// The first positive share with which the running sum reaches `goal`, or else the last; and what was lacking before it.
fn first_to_reach(shares: &[f64], goal: f64) -> (usize, f64) {
    let (mut running, mut found) = (0.0, (0, goal));
    for (place, share) in shares.iter().enumerate().filter(|(_, share)| **share > 0.0) {
        (found, running) = ((place, goal - running), running + share);
        if running >= goal {
            break;
        }
    }
    found
}
