//! Draws the few rows of one tree, in time that does not depend on the size of the table.

use foldhash::HashSet;

use crate::dataset::Dataset;
use crate::train::{Random, Sampling};

pub struct Sampler {
    /// How many rows a tree gets.
    pub size: usize,
    rows: usize,
    replaces: bool,
    /// The share of the whole weight up to and including each row; empty if all weigh the same.
    shares: Vec<f64>,
}

impl Sampler {
    /// A weight is how often its row occurs, so weighted rows are drawn in proportion, and can be drawn again.
    pub fn new(dataset: &Dataset, most: usize, sampling: Sampling) -> Self {
        let (rows, weights) = (dataset.rows(), dataset.weights.as_deref().unwrap_or_default());
        if weights.iter().all(|&weight| weight == weights[0]) {
            return Self { size: most.min(rows), rows, replaces: sampling == Sampling::Bootstrap, shares: Vec::new() };
        }
        let mut so_far = 0.0;
        let add = |weight: f64| {
            so_far += weight / rows as f64;
            so_far
        };
        let shares = crate::metrics::with_mean_one(weights).into_iter().map(add).collect();
        Self { size: most.min(rows.max(weights.iter().sum::<f64>() as usize)), rows, replaces: true, shares }
    }

    /// The rows, in random order.
    pub fn draw(&self, random: &mut Random) -> Vec<u32> {
        let mut sample = Vec::with_capacity(self.size);
        if let [edges @ .., _] = &self.shares[..] {
            let row_at = |share: f64| edges.partition_point(|&edge| edge <= share) as u32;
            sample.resize_with(self.size, || row_at(random.unit()));
        } else if self.replaces {
            random.many_below(self.rows, self.size, |row| sample.push(row as u32));
        } else if self.rows < 4 * self.size {
            sample.extend(0..self.rows as u32);
            random.choose(&mut sample, self.size);
            sample.truncate(self.size);
        } else {
            let mut seen = HashSet::with_capacity_and_hasher(self.size, Default::default());
            let rows = std::iter::repeat_with(|| random.below(self.rows) as u32);
            sample.extend(rows.filter(|&row| seen.insert(row)).take(self.size));
        }
        sample
    }
}
