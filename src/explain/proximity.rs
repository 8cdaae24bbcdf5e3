//! How alike two rows are to a forest: how often they end in the same leaf.
//!
//! Each leaf keeps a list of its training rows, and a row is only compared with those it meets, so no matrix of all
//! pairs is ever formed. A training row is judged by the trees that left it out, or it would be most like itself.

use rayon::prelude::*;

use super::importance::Tally;
use super::{Progress, Stream, shuffled};
use crate::dataset::{Features, Output};
use crate::forest::{Block, Entry, Forest, LeafEntries, RowSet, Tree, median};
use crate::model::TrainingSet;

/// The most leaves that are looked up at once.
const MOST_LEAVES: usize = 1 << 24;
/// An outlier score looks at about this many rows per tree. Large leaves would otherwise make it quadratic.
const ENOUGH_PER_LEAF: usize = 64;

/// The training rows in each leaf of a forest.
pub struct Proximity<'a> {
    trees: &'a [Tree],
    training: &'a TrainingSet<'a>,
    /// For each tree, each member's share of its leaf's weight, and the rows that it left out.
    members: Vec<(LeafEntries, RowSet)>,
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

impl<'a> Proximity<'a> {
    /// Sends each tree's own rows down it.
    pub fn new(forest: &'a Forest, training: &'a TrainingSet<'a>) -> Self {
        let TrainingSet { dataset, bags, .. } = training;
        let (trees, order) = (forest.first_stage(), shuffled(dataset.rows(), 0, Stream::Thinning, 0));
        let as_shares = |members: &[Entry]| -> Vec<Entry> {
            let total = Entry::total(members);
            members.iter().map(|&member| Entry { value: (f64::from(member.value) / total) as f32, ..member }).collect()
        };
        let fill = |tree, members: LeafEntries| (members.iter().map(as_shares).collect(), bags.left_out(tree));
        let members = LeafEntries::map_members(trees, (dataset, &order), |tree| bags.counts(tree), fill);
        Self { trees, training, members, order }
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
        let kinship = |a: f64, b: f64| match target.output {
            Output::Classes(_) => f64::from(a == b),
            Output::Number | Output::Several { .. } | Output::Hazards(_) => {
                libm::exp(-0.5 * ((a - b) / reach) * ((a - b) / reach))
            }
        };
        let mut scores = self.map_rows(None, progress, |row, leaves, sums| {
            let met: usize = leaves.iter().map(|members| members.len()).sum();
            let sampled = ((ENOUGH_PER_LEAF * leaves.len()) as f64 / met as f64).min(1.0);
            let end = (sampled * self.order.len() as f64).ceil() as u32;
            for members in leaves {
                members.iter().take_while(|member| member.index < end).for_each(|member| sums.add(member.index, 1.0));
            }
            let squared = |(place, trees): (usize, f64)| {
                trees * trees * kinship(target.values[row], target.values[self.order[place] as usize])
            };
            // The floor is one meeting in one tree, so a row that meets none of its kind still has a finite score.
            let closeness = 1.0 + sums.drain().map(squared).sum::<f64>() / sampled;
            (!leaves.is_empty()).then(|| (leaves.len() * leaves.len()) as f64 / closeness)
        });

        let class_of = |row: usize| target.output.truth(target.values[row]).0;
        let mut by_class = vec![Vec::new(); target.output.width()];
        scores.iter().enumerate().for_each(|(row, &score)| by_class[class_of(row)].extend(score));
        let usual: Vec<(f64, f64)> = by_class.into_iter().map(centre_and_spread).collect();
        for (row, score) in scores.iter_mut().enumerate() {
            let (centre, spread) = usual[class_of(row)];
            *score = score.map(|score| if spread > 0.0 { (score - centre) / spread } else { 0.0 });
        }
        scores
    }

    fn nearest(&self, leaves: &[&[Entry]], sums: &mut SparseSums, most: usize) -> Vec<Neighbour> {
        leaves.iter().copied().flatten().for_each(|member| sums.add(member.index, member.value.into()));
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
        visit: impl Fn(usize, &[&[Entry]], &mut SparseSums) -> T + Sync,
    ) -> Vec<T> {
        let features = new_rows.unwrap_or(&self.training.dataset.features);
        let (rows, size) = (features.rows(), (MOST_LEAVES / self.trees.len()).max(1));
        let mut results = Vec::with_capacity(rows);
        for batch in (0..rows).step_by(size).map(|start| start..rows.min(start + size)) {
            let (start, leaves) = (batch.start, Block::leaves(self.trees, features, batch.clone()));
            let one = |sums: &mut SparseSums, row: usize| {
                let judges = self
                    .members
                    .iter()
                    .zip(&leaves)
                    .filter(|((_, left_out), _)| new_rows.is_some() || left_out.contains(row));
                let members: Vec<&[Entry]> =
                    judges.map(|((members, _), leaves)| members.get(leaves[row - start] as usize)).collect();
                progress(1.0 / rows as f64);
                visit(row, &members, sums)
            };
            let scratch = || SparseSums { sums: vec![0.0; self.order.len()], used: Vec::new() };
            results.par_extend(batch.into_par_iter().with_min_len(256).map_init(scratch, one));
        }
        results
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
