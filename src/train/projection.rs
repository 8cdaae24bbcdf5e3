//! The response of several targets. A node splits on one projection of the channels, and a leaf holds the mean of all.
//!
//! On average over directions, the gain of a projection is the sum of the channels' gains (Joly, Geurts and Wehenkel
//! 2014). Each node draws its own, so every tree serves every target.

use std::borrow::Cow;

use super::{Random, Response};
use crate::dataset::Target;
use crate::forest::{Entry, LeafEntries, Leaves};
use crate::sparse::SparseRows;

/// A smaller node keeps its parent's direction, which on ten tables costs no accuracy.
const LEAST_ROWS: usize = 16;
/// How many differences between rows make a direction.
const PAIRS: usize = 4;
/// How much of every channel is mixed in.
const EVEN_PART: f64 = 0.01;

const MOST_DENSE: usize = 32;

/// A vector for each row.
pub struct Projections {
    /// Row after row.
    pub vectors: SparseRows<f64>,
    width: usize,
    /// The same in full, unless they are too wide for that to be faster.
    dense: Vec<[f32; 4]>,
}

impl Projections {
    /// For vectors of this width.
    pub fn new(vectors: SparseRows<f64>, width: usize) -> Self {
        let mut dense = vec![[0.0; 4]; if width <= MOST_DENSE { vectors.rows().len() * width.div_ceil(4) } else { 0 }];
        for (out, vector) in dense.chunks_exact_mut(width.div_ceil(4)).zip(vectors.rows()) {
            vector.iter().for_each(|&(index, value)| out.as_flattened_mut()[index as usize] = value as f32);
        }
        Self { vectors, width, dense }
    }

    /// For the rows' perfect answers.
    pub fn of_target(target: &Target) -> Self {
        let (mut vectors, mut own) = (SparseRows::default(), Vec::new());
        for row in 0..target.values.len() {
            target.truth(row, |index, value| own.push((index as u32, value)));
            vectors.push(own.drain(..));
        }
        Self::new(vectors, target.output.width())
    }

    /// Differences between some of the rows point along what varies among them, so targets that move together add up
    /// instead of cancelling. A little of every channel keeps rows that differ from getting equal labels.
    fn project(&self, count: usize, row: impl Fn(usize) -> usize, random: &mut Random, labels: &mut Vec<f64>) {
        let mut direction: Vec<f64> = (0..self.width).map(|_| EVEN_PART * (random.unit() - 0.5)).collect();
        for _ in 0..PAIRS {
            for sign in [1.0, -1.0] {
                let vector = self.vectors.row(row(random.below(count)));
                vector.iter().for_each(|&(index, value)| direction[index as usize] += sign * value);
            }
        }
        let length = direction.iter().map(|part| part * part).sum::<f64>().sqrt().max(f64::MIN_POSITIVE);
        direction.iter_mut().for_each(|part| *part /= length);
        if self.dense.is_empty() {
            let product = |&(index, value): &(u32, f64)| value * direction[index as usize];
            return labels
                .extend((0..count).map(|place| self.vectors.row(row(place)).iter().map(product).sum::<f64>()));
        }
        let (quads, mut parts) = (self.width.div_ceil(4), [[0.0; 4]; MOST_DENSE / 4]);
        parts.as_flattened_mut()[..self.width].copy_from_slice(&direction);
        labels.extend((0..count).map(|place| {
            let add = |sums: [f64; 4], (own, parts): (&[f32; 4], &[f64; 4])| {
                std::array::from_fn(|lane| sums[lane] + f64::from(own[lane]) * parts[lane])
            };
            let sums = self.dense[row(place) * quads..][..quads].iter().zip(&parts).fold([0.0; 4], add);
            (sums[0] + sums[2]) + (sums[1] + sums[3])
        }));
    }
}

impl Response for Projections {
    fn labels(&self, random: &mut Random) -> Cow<'_, [f64]> {
        let mut labels = Vec::new();
        self.project(self.vectors.rows().len(), |row| row, random, &mut labels);
        labels.into()
    }

    fn least_relabelled(&self) -> usize {
        LEAST_ROWS
    }

    fn relabel(&self, rows: &[Entry], random: &mut Random, labels: &mut Vec<f64>) {
        self.project(rows.len(), |place| rows[place].index as usize, random, labels);
    }

    fn leaves(&self, members: &LeafEntries) -> Leaves {
        members.mean_vectors(&self.vectors, self.width, |mean| mean)
    }
}
