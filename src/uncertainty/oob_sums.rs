//! Running totals of what a group of trees answers for the rows that they left out.
//!
//! Sums are kept in fixed point, so that batches, threads and shards can add them in any order and get the same bits.

use rayon::prelude::*;

use super::GroupOob;
use crate::dataset::{Dataset, Output, Target};
use crate::forest::{Block, Combine, RowSet, Tree, median, variance};
use crate::sparse::SparseRows;
use crate::train::{MAX_TARGET, Settings};

/// The bits of one tree's answer. The other 21 of an `i64` are headroom for a million trees.
const FRACTION_BITS: i32 = 42;

/// The totals for every training row.
#[derive(Clone, Debug, PartialEq)]
pub struct OobSums {
    /// For each row, the sum of each class's share, or of the number's distance from its origin.
    pub sums: SparseRows<i64>,
    /// The rest of each row's totals.
    pub rows: Vec<RowSums>,
    /// Whether the trees answer with corrections, not with the target.
    pub corrects: bool,
}

/// A row's totals, apart from its sums.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RowSums {
    /// How many trees left it out.
    pub trees: u32,
    /// The sum of the squares of what was summed.
    pub squares: u128,
    /// Every answer, when their median is wanted.
    pub answers: Vec<f64>,
}

impl OobSums {
    /// Totals of no trees.
    pub fn new(rows: usize, corrects: bool) -> Self {
        let mut sums = SparseRows::default();
        (0..rows).for_each(|_| sums.push([]));
        Self { sums, rows: rayon::iter::repeat_n(RowSums::default(), rows).collect(), corrects }
    }

    /// Adds `trees`, given the rows that each left out.
    pub fn add(&mut self, dataset: &Dataset, trees: &[Tree], left_out: &[RowSet], combine: Combine) {
        let (output, scale, origins) =
            (dataset.target.output, scale_of(&dataset.target), self.origins(&dataset.target));
        let (width, size) = (output.width(), Block::best_size(&dataset.features, dataset.rows(), trees));
        let (size, earlier) = (size.min(output.rows_at_once()), &self.sums);
        let add_block = |(index, rows): (usize, &mut [RowSums])| {
            let (start, mut sums) = (index * size, vec![0; rows.len() * width]);
            (start..).zip(sums.chunks_exact_mut(width)).for_each(|(row, sums)| earlier.read(row, sums));
            let mut block = Block::new(&dataset.features, start..start + rows.len());
            for (tree, left_out) in trees.iter().zip(left_out) {
                block.answers(tree, Some(left_out), |row, leaf| {
                    let (totals, origin) = (&mut rows[row], origins.get(start + row).unwrap_or(&0.0));
                    totals.trees += 1;
                    combine.outputs(leaf, |output, value| {
                        // Only a model that was edited could answer so far from its own targets as to overflow.
                        let units = ((value - origin) * scale) as i64;
                        sums[row * width + output] = units.wrapping_add(sums[row * width + output]);
                        totals.squares = totals.squares.wrapping_add((i128::from(units) * i128::from(units)) as u128);
                        if combine == Combine::Median {
                            totals.answers.push(value);
                        }
                    });
                });
            }
            let mut sparse = SparseRows::default();
            sums.chunks_exact(width).for_each(|sums| sparse.push_dense(sums));
            sparse
        };
        let blocks: Vec<SparseRows<i64>> = self.rows.par_chunks_mut(size).enumerate().map(add_block).collect();
        self.sums = SparseRows::default();
        blocks.into_iter().for_each(|block| self.sums.append(&block));
    }

    /// Adds the totals of other trees on the same rows.
    pub fn absorb(&mut self, other: Self, output: Output) {
        let (earlier, mut sums) = (std::mem::take(&mut self.sums), vec![0; output.width()]);
        for (index, (row, more)) in self.rows.iter_mut().zip(other.rows).enumerate() {
            earlier.read(index, &mut sums);
            other.sums.row(index).iter().for_each(|&(class, sum)| sums[class as usize] += sum);
            self.sums.push_dense(&sums);
            (row.trees, row.squares) = (row.trees + more.trees, row.squares + more.squares);
            row.answers.extend(more.answers);
        }
    }

    /// Whether totals from a file could be those of a forest with these settings, so that adding them is safe.
    pub(crate) fn fits(&self, target: &Target, settings: &Settings) -> bool {
        let channels = if target.output.is_single() { 1 } else { target.output.width() as u128 };
        let row_fits = |(row, sums): (&RowSums, &[(u32, i64)])| {
            let (trees, most) = (row.trees as usize, u128::from(row.trees) << FRACTION_BITS);
            let size: u128 = sums.iter().map(|(_, sum)| u128::from(sum.unsigned_abs())).sum();
            let are_shares = || sums.iter().all(|&(_, sum)| sum >= 0) && (size > 0) == (trees > 0);
            trees <= settings.trees
                && size <= 2 * most * channels
                && row.squares <= (2 * most * channels) << FRACTION_BITS
                && sums.is_sorted_by(|a, b| a.0 < b.0)
                && sums.iter().all(|&(class, _)| (class as usize) < target.output.width())
                && (!matches!(target.output, Output::Classes(_)) || are_shares())
                && row.answers.len() == if settings.combine == Combine::Median { trees } else { 0 }
                && row.answers.iter().all(|answer| answer.abs() <= MAX_TARGET)
        };
        [self.rows.len(), self.sums.rows().len()] == [target.values.len(); 2]
            && self.rows.iter().zip(self.sums.rows()).all(row_fits)
    }

    /// What the trees so far say of each row.
    pub fn finish(&self, target: &Target) -> GroupOob {
        let (scale, origins, mut oob) = (scale_of(target), self.origins(target), GroupOob::default());
        for (row, (totals, sums)) in self.rows.iter().zip(self.sums.rows()).enumerate() {
            let all = f64::from(totals.trees.max(1)) * scale;
            if let Some(origin) = origins.get(row) {
                oob.means.push([(0, origin + self.sums.get(row, 0) as f64 / all)]);
            } else {
                // Shares are divided by their own total, which rounding may have left just short of the tree count.
                let are_shares = !self.corrects && matches!(target.output, Output::Classes(_));
                let total = if are_shares { sums.iter().map(|&(_, sum)| sum as f64).sum() } else { all };
                oob.means.push(sums.iter().map(|&(class, sum)| (class, sum as f64 / total)));
            }
            // Converting all 128 bits at once is a slow library call.
            let squares = (totals.squares >> 64) as u64 as f64 * (1u128 << 64) as f64 + totals.squares as u64 as f64;
            let squared_sum = sums.iter().map(|&(_, sum)| sum as f64 * sum as f64).sum();
            oob.spreads.push(variance(squared_sum, squares, totals.trees.max(1) as usize).sqrt() / scale);
            oob.voters.push(totals.trees);
        }
        if self.rows.iter().any(|row| !row.answers.is_empty()) {
            let middle = |row: &RowSums| if row.trees == 0 { 0.0 } else { median(&mut row.answers.clone()) };
            oob.medians = self.rows.iter().map(middle).collect();
        }
        oob
    }

    /// Numbers are measured from the row's own target, so trees that are exactly right leave exactly no error.
    fn origins<'a>(&self, target: &'a Target) -> &'a [f64] {
        if target.output == Output::Number && !self.corrects { &target.values } else { &[] }
    }
}

/// A power of two that brings any answer's distance from its origin within the fraction bits.
fn scale_of(target: &Target) -> f64 {
    let range = match target.output {
        Output::Number => target.range()[1] - target.range()[0],
        Output::Classes(_) | Output::Hazards(_) => 1.0,
        Output::Several { .. } => {
            let mut largest: f64 = 0.0;
            (0..target.values.len()).for_each(|row| target.truth(row, |_, value| largest = largest.max(value.abs())));
            2.0 * largest
        }
    };
    libm::scalbn(1.0, (FRACTION_BITS - libm::frexp(range).1).min(1000))
}
