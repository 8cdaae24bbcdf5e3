//! Finds a model's training rows in any table, and judges each by the trees that never saw it.
//!
//! An ordinary test file meets some training rows by chance, as new rows will. Only an overlap beyond that counts.

use foldhash::HashMap;
use rayon::prelude::*;

use super::known_rows::{KnownRows, short_hashes};
use super::{Evaluation, Model, Predictor};
use crate::dataset::{Dataset, Loaded};
use crate::forest::{Block, RowSet, RunningAnswers};
use crate::metrics::Outcomes;
use crate::train::Error;

/// Matches are counted apart for rows that training had once, twice, and so on up to this.
const MOST_OCCURRENCES: usize = 16;
/// An overlap counts when chance would give it less often than e to the minus this.
const SURPRISE: f64 = 7.0;

/// The training rows in a table.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Overlap {
    /// How many of the table's rows they are. It is an estimate unless they were found one by one.
    pub rows: usize,
    /// For each row of the table, its number in training. Empty if none was found, or if the model is too small to know.
    numbers: Vec<Option<u32>>,
}

/// A model's fair answers for a labelled table.
pub struct Judged {
    /// Which rows have an answer: all but the training rows that no tree left out.
    pub rows: Vec<usize>,
    /// Their answers.
    pub outcomes: Outcomes,
}

impl Overlap {
    /// Whether training rows were found one by one, so that they can be judged out of bag.
    pub fn is_located(&self) -> bool {
        !self.numbers.is_empty()
    }

    /// For each tree, the positions in `rows` of those that it never saw; `None` unless the overlap is located.
    pub fn left_out(&self, model: &Model, rows: &[u32]) -> Option<Vec<RowSet>> {
        let known = model.header.training.known.as_ref().filter(|_| self.is_located())?;
        let bags = model.bags(&known.for_bags(&model.header));
        let of_tree = |tree| {
            let left_out = bags.left_out(tree);
            RowSet::matching(rows, |&row| self.numbers[row as usize].is_none_or(|own| left_out.contains(own as usize)))
        };
        Some((0..model.forest.trees.len()).into_par_iter().map(of_tree).collect())
    }
}

impl Model {
    /// Whether `data` is the training table itself, whole and in order.
    pub fn was_trained_on(&self, data: &Loaded) -> bool {
        data.fingerprint == self.header.training.fingerprint
    }

    /// The training rows in `data`, which was read with this model's schema.
    pub fn overlap(&self, data: &Loaded) -> Overlap {
        let training = &self.header.training;
        if self.was_trained_on(data) {
            return Overlap { rows: training.rows, numbers: Vec::new() };
        }
        training.known.as_ref().map(|known| known.overlap(&data.dataset, training.rows)).unwrap_or_default()
    }
}

impl KnownRows {
    fn overlap(&self, dataset: &Dataset, training_rows: usize) -> Overlap {
        let mut sorted: Vec<(u32, u32)> = self.hashes.iter().copied().zip(0..).collect();
        sorted.par_sort_unstable();
        let hashes = short_hashes(dataset);
        let equal_to = |&hash: &u32| {
            let from = &sorted[sorted.partition_point(|row| row.0 < hash)..];
            &from[..from.partition_point(|row| row.0 == hash)]
        };
        let matches: Vec<&[(u32, u32)]> = hashes.par_iter().map(equal_to).collect();
        let met = by_occurrences(matches.iter().copied());
        let had = by_occurrences(sorted.chunk_by(|a, b| a.0 == b.0));
        if !is_beyond_chance(&met, &had, dataset.rows() as f64 / training_rows as f64) {
            return Overlap::default();
        }
        let rows = matches.iter().filter(|equal| !equal.is_empty()).count();
        if let Some(below) = self.below {
            let looked_up = hashes.iter().filter(|&&hash| hash < below).count().max(rows);
            return Overlap {
                rows: (rows as f64 / looked_up as f64 * dataset.rows() as f64) as usize,
                numbers: Vec::new(),
            };
        }
        // Equal rows take turns at being each of the training rows that they could be.
        let mut turns: HashMap<u32, usize> = HashMap::default();
        let number = |equal: &[(u32, u32)]| match equal {
            [] => None,
            [(_, only)] => Some(*only),
            [(hash, _), ..] => {
                Some(equal[*turns.entry(*hash).and_modify(|turn| *turn += 1).or_default() % equal.len()].1)
            }
        };
        Overlap { rows, numbers: matches.into_iter().map(number).collect() }
    }
}

/// How many of the sets have each size.
fn by_occurrences<'a>(sets: impl Iterator<Item = &'a [(u32, u32)]>) -> [f64; MOST_OCCURRENCES + 2] {
    let mut counts = [0.0; MOST_OCCURRENCES + 2];
    sets.for_each(|set| counts.get_mut(set.len()).into_iter().for_each(|count| *count += 1.0));
    counts
}

/// By Good and Turing, a new row meets one that training had r times as often as a training row has r copies. That rate
/// is taken at its highest, and the count is put to Chernoff's bound for a Poisson's tail.
fn is_beyond_chance(met: &[f64], had: &[f64], size_ratio: f64) -> bool {
    (1..=MOST_OCCURRENCES).any(|times| {
        let sets = had[times + 1] + 2.0 * had[times + 1].sqrt() + if times == 1 { 1.0 } else { 3.0 };
        let (count, expected) = (met[times], size_ratio * (times + 1) as f64 * sets);
        count > expected && count * libm::log(count / expected) - (count - expected) > SURPRISE
    })
}

impl Predictor<'_> {
    /// The answers for a labelled table, out of bag for the rows of its `overlap` with training. Of the training table
    /// itself, it leaves out the rows that were set aside.
    pub fn judge(&self, data: &Loaded, overlap: &Overlap) -> Result<Judged, Error> {
        let all = |dataset: &Dataset| Vec::from_iter(0..dataset.rows() as u32);
        if let Some(training) = self.model.training_set(data)? {
            let dataset = Dataset { weights: training.own_weights.clone(), ..training.dataset.clone() };
            let Judged { rows, outcomes } = self.out_of_bag(&dataset, &training.left_out(&all(&dataset)));
            return Ok(Judged { rows: rows.iter().map(|&row| training.rows[row] as usize).collect(), outcomes });
        }
        Ok(match overlap.left_out(self.model, &all(&data.dataset)) {
            Some(left_out) => self.out_of_bag(&data.dataset, &left_out),
            None => Judged { rows: (0..data.dataset.rows()).collect(), outcomes: self.outcomes(&data.dataset) },
        })
    }

    /// The scores of those answers; `None` if every tree saw every row.
    pub fn evaluate_fairly(&self, data: &Loaded, overlap: &Overlap) -> Result<Option<Evaluation>, Error> {
        let Judged { rows, outcomes } = self.judge(data, overlap)?;
        Ok((!rows.is_empty()).then(|| self.score(&outcomes, &data.schema)))
    }

    fn out_of_bag(&self, dataset: &Dataset, left_out: &[RowSet]) -> Judged {
        let forest = &self.model.forest;
        let of_block = |block: Block| {
            let (first, mut answers) = (block.rows().start, RunningAnswers::new(forest, block, Some(left_out)));
            answers.add_trees(1.0, forest.combine);
            let (mut rows, mut predictions) = answers.answered();
            rows.iter_mut().for_each(|row| *row += first);
            let points = self.model.header.settle(&mut predictions, self.positive.zip(self.threshold));
            let outcomes = Outcomes::of_rows(predictions, points, dataset.truth(), rows.iter().copied());
            (rows, outcomes)
        };
        let blocks = Block::map(&dataset.features, 0..dataset.rows(), &forest.trees, of_block);
        let (rows, outcomes): (Vec<_>, Vec<_>) = blocks.into_iter().unzip();
        Judged { rows: rows.concat(), outcomes: Outcomes::join(forest.output, outcomes) }
    }
}
