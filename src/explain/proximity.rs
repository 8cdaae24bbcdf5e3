//! How alike two rows are to a forest: how often they end in the same leaf.
//!
//! Each leaf keeps a list of its training rows, and a row is only compared with those it meets, so no matrix of all
//! pairs is ever formed. A training row is judged by the trees that left it out, or it would be most like itself.

use std::ops::Range;

use rayon::prelude::*;

use super::importance::Tally;
use super::{Progress, Stream, shuffled};
use crate::dataset::Features;
use crate::forest::{Block, Forest, RowSet, median};
use crate::model::TrainingSet;

/// The most leaves that are looked up at once.
const MOST_LEAVES: usize = 1 << 24;
/// An outlier score looks at about this many rows per tree. Large leaves would otherwise make it quadratic.
const ENOUGH_PER_LEAF: usize = 64;

/// The training rows in each leaf of a forest.
pub struct Proximity<'a> {
    forest: &'a Forest,
    training: &'a TrainingSet<'a>,
    trees: Vec<Leaves>,
    /// The training rows in a random order. Leaves list places in it, so the start of any list is a fair sample.
    order: Vec<u32>,
}

/// A training row that is like another row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Neighbour {
    /// Its position in the training set.
    pub row: usize,
    /// Its weight in the other row's prediction (RF-GAP: Rhodes, Cutler and Moon 2023). All such weights add up to 1.
    pub proximity: f64,
}

struct Leaves {
    /// For each node, where its members start; then their total.
    starts: Vec<u32>,
    members: Vec<Member>,
    left_out: RowSet,
}

#[derive(Clone, Copy, Default)]
struct Member {
    place: u32,
    /// Its share of the leaf's weight.
    share: f32,
}

impl<'a> Proximity<'a> {
    /// Sends each tree's own rows down it.
    pub fn new(forest: &'a Forest, training: &'a TrainingSet<'a>) -> Self {
        let dataset = &training.dataset;
        let order = shuffled(dataset.rows(), 0, Stream::Thinning, 0);
        let mut trees = Vec::new();
        for batch in forest.trees.chunks((MOST_LEAVES / dataset.rows()).max(rayon::current_num_threads())) {
            let walk = |mut block: Block| {
                let mut found = vec![Vec::with_capacity(block.rows().len()); batch.len()];
                batch
                    .iter()
                    .zip(&mut found)
                    .for_each(|(tree, found)| block.walk(tree, None, |_, leaf| found.push(leaf as u32)));
                found
            };
            let (blocks, first) = (Block::map(&dataset.features, 0..dataset.rows(), batch, walk), trees.len());
            trees.par_extend(batch.par_iter().enumerate().map(|(index, tree)| {
                let leaves: Vec<u32> = blocks.iter().flat_map(|block| &block[index]).copied().collect();
                Leaves::new(
                    tree.node_count(),
                    &leaves,
                    &training.counts(first + index),
                    dataset.weights.as_deref(),
                    &order,
                )
            }));
        }
        Self { forest, training, trees, order }
    }

    /// For each new row, its `most` nearest training rows, the nearest first.
    pub fn neighbours(&self, features: &Features, most: usize, progress: Progress) -> Vec<Vec<Neighbour>> {
        self.map_rows(Some(features), progress, |_, leaves, sums| self.nearest(leaves, sums, most))
    }

    /// The same for the training rows themselves. A row that no tree left out has none.
    pub fn training_neighbours(&self, most: usize, progress: Progress) -> Vec<Vec<Neighbour>> {
        self.map_rows(None, progress, |_, leaves, sums| self.nearest(leaves, sums, most))
    }

    /// Breiman and Cutler's score for each training row: how far it is from the other rows of its class, in mean
    /// deviations from that class's median. For a number, rows count less the further their targets are from its own.
    pub fn outlier_scores(&self, progress: Progress) -> Vec<Option<f64>> {
        let target = &self.training.dataset.target;
        let reach = Tally::of(target.values.iter().copied()).deviation().unwrap_or(0.0).max(f64::MIN_POSITIVE) / 2.0;
        let kinship = |a: f64, b: f64| match target.classes {
            Some(_) => f64::from(a == b),
            None => libm::exp(-0.5 * ((a - b) / reach) * ((a - b) / reach)),
        };
        let mut scores = self.map_rows(None, progress, |row, leaves, sums| {
            let met: usize = leaves.iter().map(|members| members.len()).sum();
            let sampled = ((ENOUGH_PER_LEAF * leaves.len()) as f64 / met as f64).min(1.0);
            let end = (sampled * self.order.len() as f64).ceil() as u32;
            for members in leaves {
                members.iter().take_while(|member| member.place < end).for_each(|member| sums.add(member.place, 1.0));
            }
            let squared = |(place, trees): (usize, f64)| {
                trees * trees * kinship(target.values[row], target.values[self.order[place] as usize])
            };
            // The floor is one meeting in one tree, so a row that meets none of its kind still has a finite score.
            let closeness = 1.0 + sums.drain().map(squared).sum::<f64>() / sampled;
            (!leaves.is_empty()).then(|| (leaves.len() * leaves.len()) as f64 / closeness)
        });

        let class_of = |row: usize| target.classes.map_or(0, |_| target.values[row] as usize);
        let mut by_class = vec![Vec::new(); target.classes.unwrap_or(1)];
        scores.iter().enumerate().for_each(|(row, &score)| by_class[class_of(row)].extend(score));
        let usual: Vec<(f64, f64)> = by_class.into_iter().map(centre_and_spread).collect();
        for (row, score) in scores.iter_mut().enumerate() {
            let (centre, spread) = usual[class_of(row)];
            *score = score.map(|score| if spread > 0.0 { (score - centre) / spread } else { 0.0 });
        }
        scores
    }

    fn nearest(&self, leaves: &[&[Member]], sums: &mut SparseSums, most: usize) -> Vec<Neighbour> {
        leaves.iter().copied().flatten().for_each(|member| sums.add(member.place, member.share.into()));
        let neighbour = |(place, sum): (usize, f64)| Neighbour {
            row: self.order[place] as usize,
            proximity: sum / leaves.len() as f64,
        };
        let mut found: Vec<Neighbour> = sums.drain().map(neighbour).collect();
        let nearer = |a: &Neighbour, b: &Neighbour| b.proximity.total_cmp(&a.proximity).then(a.row.cmp(&b.row));
        if most < found.len() {
            found.select_nth_unstable_by(most, nearer);
            found = found[..most].to_vec();
        }
        found.sort_unstable_by(nearer);
        found
    }

    /// Calls `visit(row, the members of each of its leaves, scratch)` for new rows, or else for the training rows.
    fn map_rows<T: Send>(
        &self,
        new_rows: Option<&Features>,
        progress: Progress,
        visit: impl Fn(usize, &[&[Member]], &mut SparseSums) -> T + Sync,
    ) -> Vec<T> {
        let features = new_rows.unwrap_or(&self.training.dataset.features);
        let (rows, size) = (features.rows(), (MOST_LEAVES / self.trees.len()).max(1));
        let mut results = Vec::with_capacity(rows);
        for batch in (0..rows).step_by(size).map(|start| start..rows.min(start + size)) {
            let (Range { start, .. }, leaves) = (batch.clone(), self.forest.leaves(features, batch.clone()));
            let one = |sums: &mut SparseSums, row: usize| {
                let judges = self
                    .trees
                    .iter()
                    .zip(&leaves)
                    .filter(|(tree, _)| new_rows.is_some() || tree.left_out.contains(row));
                let members: Vec<&[Member]> =
                    judges.map(|(tree, leaves)| tree.members(leaves[row - start] as usize)).collect();
                progress(1.0 / rows as f64);
                visit(row, &members, sums)
            };
            let scratch = || SparseSums { sums: vec![0.0; self.order.len()], used: Vec::new() };
            results.par_extend(batch.into_par_iter().with_min_len(256).map_init(scratch, one));
        }
        results
    }
}

impl Leaves {
    fn new(nodes: usize, leaves: &[u32], counts: &[u16], weights: Option<&[f64]>, order: &[u32]) -> Self {
        let weight = |row: usize| f64::from(counts[row]) * weights.map_or(1.0, |weights| weights[row]);
        let (mut starts, mut totals) = (vec![0; nodes + 1], vec![0.0; nodes]);
        for (row, &leaf) in leaves.iter().enumerate() {
            starts[leaf as usize] += u32::from(counts[row] > 0);
            totals[leaf as usize] += weight(row);
        }
        (1..=nodes).for_each(|node| starts[node] += starts[node - 1]);
        // Each list is filled from its end, which leaves `starts` at the starts.
        let mut members = vec![Member::default(); starts[nodes] as usize];
        for (place, &row) in order.iter().enumerate().rev().filter(|&(_, &row)| counts[row as usize] > 0) {
            let leaf = leaves[row as usize] as usize;
            starts[leaf] -= 1;
            members[starts[leaf] as usize] =
                Member { place: place as u32, share: (weight(row as usize) / totals[leaf]) as f32 };
        }
        Self { starts, members, left_out: RowSet::matching(counts, |&count| count == 0) }
    }

    fn members(&self, leaf: usize) -> &[Member] {
        &self.members[self.starts[leaf] as usize..self.starts[leaf + 1] as usize]
    }
}

/// Positive sums for a few of many places, at a cost that follows the few.
struct SparseSums {
    sums: Vec<f64>,
    used: Vec<u32>,
}

impl SparseSums {
    #[inline]
    fn add(&mut self, place: u32, amount: f64) {
        let sum = &mut self.sums[place as usize];
        if *sum == 0.0 && amount > 0.0 {
            self.used.push(place);
        }
        *sum += amount;
    }

    fn drain(&mut self) -> impl Iterator<Item = (usize, f64)> {
        self.used.drain(..).map(|place| (place as usize, std::mem::take(&mut self.sums[place as usize])))
    }
}

fn centre_and_spread(mut values: Vec<f64>) -> (f64, f64) {
    let centre = if values.is_empty() { 0.0 } else { median(&mut values) };
    (centre, Tally::of(values.iter().map(|value| (value - centre).abs())).mean())
}
