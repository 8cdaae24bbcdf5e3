//! Permutation importance: how much the forest's squared error rises when a column is shuffled.
//!
//! Shuffling gives each row the value of a donor row. A tree's answer can only change from the first test on that column
//! which the donor would fail, so each row walks once, and a detour starts at each such test. The result is that of
//! shuffling each column and predicting again, at a cost that does not grow with the number of columns.

use std::ops::Range;

use rayon::prelude::*;

use super::importance::Tally;
use super::{Columns, Importance, Progress, Stream, shuffled};
use crate::dataset::{Dataset, Features};
use crate::forest::{Block, Forest, Node, Router, RowSet, Shape};
use crate::metrics::{RowLoss, with_mean_one};
use crate::uncertainty::Link;

/// Rows that walk together, so that their cache misses overlap. A `u64` has a bit for each.
const TILE: usize = 64;
const MOST_BLOCK_ROWS: usize = 4096;
/// The most sums that a block holds.
const MOST_SUMS: usize = 1 << 21;
/// A small table is shuffled several times, until about this many rows have been tried.
const ENOUGH_ROWS: usize = 5000;
const MOST_SHUFFLES: usize = 10;

/// For each column, the rise in mean squared error, or in Brier score or its integral, of the model's answer. The standard error is
/// over the rows, which count by their weights.
///
/// For the training rows, pass the rows that each tree `left_out`: a row is then judged by those trees alone.
pub fn permutation_importance(
    (forest, link): (&Forest, &Link),
    dataset: &Dataset,
    columns: &Columns,
    left_out: Option<&[RowSet]>,
    seed: u64,
    progress: Progress,
) -> Vec<Importance> {
    let rows = dataset.rows();
    let shuffles = 0..(ENOUGH_ROWS / rows.max(1)).clamp(1, MOST_SHUFFLES);
    let shuffle = |round| dataset.features.take(&shuffled(rows, seed, Stream::Donors, round));
    let weights = with_mean_one(&Vec::from_iter((0..rows).map(|row| dataset.weight(row))));
    let job = Job {
        forest,
        link,
        dataset,
        columns,
        left_out,
        loss: RowLoss::new(&dataset.target, &weights),
        weights,
        donors: shuffles.into_par_iter().map(shuffle).collect(),
    };

    let size = (MOST_SUMS / (columns.count() * job.width())).min(rows / 16).clamp(1, MOST_BLOCK_ROWS);
    let size = if size < TILE { size } else { size / TILE * TILE };
    let starts: Vec<usize> = (0..rows).step_by(size).collect();
    let mut tallies = vec![Tally::default(); columns.count()];
    for starts in starts.chunks(16 * rayon::current_num_threads()) {
        let blocks = starts.par_iter().map(|&start| start..rows.min(start + size));
        let measure = |block: Range<usize>| (job.measure(block.clone()), progress(block.len() as f64 / rows as f64)).0;
        for block in blocks.map(measure).collect::<Vec<_>>() {
            tallies.iter_mut().zip(block).for_each(|(tally, more)| tally.merge(more));
        }
    }
    // Out of bag, two neighbours each judge the other, so their luck counts twice. On columns of noise the spread
    // between tables is √2 times what independent rows would give (`benches/explain.py errors`).
    let widening = if left_out.is_some() { std::f64::consts::SQRT_2 } else { 1.0 };
    let widened = |column: Importance| Importance {
        standard_error: column.standard_error.map(|error| error * widening),
        ..column
    };
    tallies.into_iter().map(Tally::importance).map(widened).collect()
}

struct Job<'a> {
    forest: &'a Forest,
    link: &'a Link,
    dataset: &'a Dataset,
    columns: &'a Columns,
    left_out: Option<&'a [RowSet]>,
    loss: RowLoss<'a>,
    /// Each row's weight, with a mean of 1.
    weights: Vec<f64>,
    /// For each shuffle, every row's donor.
    donors: Vec<Features>,
}

/// A row on its way down a tree.
#[derive(Clone, Copy, Default)]
struct Walk {
    node: u32,
    /// The row's place in its block.
    row: u32,
    /// On a detour, the column that is read from the donor.
    column: u32,
}

/// One block's answers.
struct Sums {
    is_judged: Vec<bool>,
    /// By row, then output.
    answers: Vec<f64>,
    /// What shuffling adds to those: by row, then column, then output.
    changes: Vec<f64>,
}

impl Job<'_> {
    fn width(&self) -> usize {
        self.forest.output.width()
    }

    fn measure(&self, rows: Range<usize>) -> Vec<Tally> {
        let (width, columns) = (self.width(), self.columns.count());
        let (mut rises, mut is_judged) = (vec![0.0; rows.len() * columns], Vec::new());
        let mut shuffled = vec![0.0; width];
        for donors in &self.donors {
            let sums = self.sums(donors, rows.clone());
            for (row, answer) in sums.answers.chunks_exact(width).enumerate() {
                let error = |sum: &mut [f64]| {
                    self.link.apply(sum);
                    self.loss.of(sum, rows.start + row)
                };
                let (before, changes) =
                    (error(&mut answer.to_vec()), sums.changes[row * columns * width..].chunks_exact(width));
                for (rise, changes) in rises[row * columns..][..columns].iter_mut().zip(changes) {
                    if changes.iter().any(|&change| change != 0.0) {
                        shuffled
                            .iter_mut()
                            .zip(answer)
                            .zip(changes)
                            .for_each(|((out, was), change)| *out = was + change);
                        *rise += error(&mut shuffled) - before;
                    }
                }
            }
            is_judged = sums.is_judged;
        }
        let judged = || (0..rows.len()).filter(|&row| is_judged[row]);
        let share = |row: usize| self.weights[rows.start + row] / self.donors.len() as f64;
        (0..columns).map(|column| Tally::of(judged().map(|row| rises[row * columns + column] * share(row)))).collect()
    }

    fn sums(&self, donors: &Features, rows: Range<usize>) -> Sums {
        let (width, columns, combine) = (self.width(), self.columns.count(), self.forest.combine);
        let mut sums = Sums {
            is_judged: vec![true; rows.len()],
            answers: vec![0.0; rows.len() * width],
            changes: vec![0.0; rows.len() * columns * width],
        };
        let mut blocks = [&self.dataset.features, donors].map(|features| Block::new(features, rows.clone()));
        let mut walker = Walker { columns: self.columns, parted: vec![0; columns], detours: Vec::new() };
        let (mut chosen, mut leaves) = (Vec::new(), vec![0; rows.len()]);
        let judges = |tree: usize, row: usize| self.left_out.is_none_or(|sets| sets[tree].contains(rows.start + row));
        for (group, trees) in self.forest.group_ranges() {
            let tree_weight = |(row, is_judged): (usize, &mut bool)| {
                let voters = trees.clone().filter(|&tree| judges(tree, row)).count();
                *is_judged &= group.can_answer(voters);
                group.tree_weight(voters)
            };
            let weights: Vec<f64> = sums.is_judged.iter_mut().enumerate().map(tree_weight).collect();
            for (number, tree) in trees.clone().zip(&self.forest.trees[trees]) {
                let routers = blocks.each_mut().map(|block| block.router(&tree.shape));
                let add = |sums: &mut [f64], leaf: usize, weight: f64| {
                    combine.outputs(tree.leaves.get(leaf), |output, value| sums[output] += weight * value);
                };
                for first in (0..rows.len()).step_by(TILE) {
                    let tile = (first..rows.len().min(first + TILE)).filter(|&row| judges(number, row));
                    chosen.extend(tile.map(|row| Walk { row: row as u32, ..Walk::default() }));
                    walker.descend(&tree.shape, &routers, &mut chosen, |row, leaf| {
                        leaves[row] = leaf;
                        add(&mut sums.answers[row * width..], leaf, weights[row]);
                    });
                    walker.follow_detours(&tree.shape, &routers, |row, column, leaf| {
                        let changes = &mut sums.changes[(row * columns + column) * width..];
                        add(changes, leaf, weights[row]);
                        add(changes, leaves[row], -weights[row]);
                    });
                }
            }
        }
        sums
    }
}

/// Walks one tile of rows, a level at a time. The routers are the rows' own and their donors'.
struct Walker<'a> {
    columns: &'a Columns,
    /// For each column, a bit for each row of the tile that has a detour on it.
    parted: Vec<u64>,
    detours: Vec<Walk>,
}

impl Walker<'_> {
    /// Calls `arrive(row, leaf)` for each of `walks`, and notes where the donors would first turn off.
    fn descend(
        &mut self,
        tree: &Shape,
        routers: &[Router; 2],
        walks: &mut Vec<Walk>,
        mut arrive: impl FnMut(usize, usize),
    ) {
        while !walks.is_empty() {
            // Every step writes a detour and only a real one is counted, since a branch could not be predicted.
            let mut count = self.detours.len();
            self.detours.resize(count + walks.len(), Walk::default());
            walks.retain_mut(|walk| {
                let row = walk.row as usize;
                let (split, left) = match tree.node(walk.node as usize) {
                    Node::Split { split, left } => (split, left),
                    Node::Leaf(leaf) => {
                        arrive(row, leaf);
                        return false;
                    }
                };
                let (own, donor) =
                    (routers[0].goes_right(walk.node as usize, row), routers[1].goes_right(walk.node as usize, row));
                let column = self.columns.of_feature(split.feature);
                let parts = u64::from(own != donor) << (row % TILE) & !self.parted[column];
                self.parted[column] |= parts;
                self.detours[count] = Walk { node: left as u32 + u32::from(donor), column: column as u32, ..*walk };
                count += usize::from(parts != 0);
                walk.node = left as u32 + u32::from(own);
                true
            });
            self.detours.truncate(count);
        }
        self.detours.iter().for_each(|detour| self.parted[detour.column as usize] = 0);
    }

    /// Calls `arrive(row, column, leaf)` for each detour.
    fn follow_detours(&mut self, tree: &Shape, routers: &[Router; 2], mut arrive: impl FnMut(usize, usize, usize)) {
        while !self.detours.is_empty() {
            self.detours.retain_mut(|walk| {
                let (row, column) = (walk.row as usize, walk.column as usize);
                let (split, left) = match tree.node(walk.node as usize) {
                    Node::Split { split, left } => (split, left),
                    Node::Leaf(leaf) => {
                        arrive(row, column, leaf);
                        return false;
                    }
                };
                let router = &routers[usize::from(self.columns.of_feature(split.feature) == column)];
                walk.node = left as u32 + u32::from(router.goes_right(walk.node as usize, row));
                true
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dataset::{Feature, Output, Target};
    use crate::explain::UNFOLLOWED;
    use crate::metrics::mean;
    use crate::train::{self, Bags, Purpose, Random, Settings};

    /// The rise in each column's error, by shuffling it and predicting again with every tree.
    fn slow(forest: &Forest, dataset: &Dataset, columns: &Columns, left_out: Option<&[RowSet]>) -> Vec<f64> {
        let error = |features: &Features| {
            let leaves = Block::leaves(&forest.trees, features, 0..dataset.rows());
            mean((0..dataset.rows()).filter_map(|row| {
                let trees: Vec<_> =
                    (0..leaves.len()).filter(|&tree| left_out.is_none_or(|sets| sets[tree].contains(row))).collect();
                let mut answer = vec![0.0; forest.output.width()];
                for &tree in &trees {
                    let leaf = forest.trees[tree].leaves.get(leaves[tree][row] as usize);
                    forest.combine.outputs(leaf, |output, value| answer[output] += value / trees.len() as f64);
                }
                let actual = dataset.target.values[row];
                let (output, truth) = forest.output.truth(actual);
                answer[output] -= truth;
                (!trees.is_empty()).then(|| answer.iter().map(|miss| miss * miss).sum())
            }))
        };
        let rise = |column, round| {
            let donors = dataset.features.take(&shuffled(dataset.rows(), 7, Stream::Donors, round));
            let (mut features, swapped) = (dataset.features.to_vec(), columns.features(column));
            features[swapped.clone()].clone_from_slice(&donors[swapped]);
            error(&Features::new(features)) - error(&dataset.features)
        };
        (0..columns.count())
            .map(|column| mean((0..ENOUGH_ROWS / dataset.rows()).map(|round| rise(column, round))))
            .collect()
    }

    #[test]
    fn detours_give_what_shuffling_and_predicting_again_gives() {
        let mut random = Random::new(1, Purpose::Folds, 0);
        let mut draw = || {
            (0..2100).map(|_| if random.unit() < 0.1 { f64::NAN } else { random.below(9) as f64 }).collect::<Vec<_>>()
        };
        let [a, b, c, d] = [draw(), draw(), draw(), draw()];
        let values: Vec<f64> =
            (0..a.len()).map(|row| (a[row].max(0.0) * b[row].max(1.0) + c[row].max(0.0)) % 3.0).collect();
        let features = vec![Feature::category(a, 9), Feature::number(b), Feature::number(c), Feature::number(d)];
        let columns = Columns::with_widths([1, 2, 1]);
        for output in [Output::Number, Output::Classes(3)] {
            let dataset = Dataset::new(features.clone(), Target::new(values.clone(), output));
            let settings = Settings { trees: 5, min_leaf: 2, ..Settings::for_dataset(&dataset) };
            let (forest, bags) = (train::fit(&dataset, &settings).unwrap(), Bags::new(&dataset, &settings));
            let sets: Vec<RowSet> = (0..5).map(|tree| bags.left_out(tree)).collect();
            for left_out in [None, Some(&sets[..])] {
                let fast =
                    permutation_importance((&forest, &Link::default()), &dataset, &columns, left_out, 7, UNFOLLOWED);
                assert!(fast[0].value > 0.01);
                for (fast, slow) in fast.iter().zip(slow(&forest, &dataset, &columns, left_out)) {
                    assert!((fast.value - slow).abs() < 1e-12, "{} against {slow}", fast.value);
                }
            }
        }
    }
}
