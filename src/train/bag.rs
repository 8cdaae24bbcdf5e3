//! The rows that each tree learns from. A bag is a count per row, and depends only on the seed and the tree's number,
//! so it can be drawn again instead of stored.

use std::collections::HashMap;
use std::ops::Range;

use rayon::prelude::*;

use super::{Purpose, Random, Sampling, Settings};
use crate::dataset::Dataset;
use crate::forest::RowSet;

/// Thinning a class further would cost its trees more accuracy than it buys the other classes.
pub const MOST_THINNING: u16 = 4;

/// For each class, the factor that makes all classes weigh the same, if each row is there `count` times.
pub fn balancing_weights(dataset: &Dataset, count: impl Fn(usize) -> u16) -> Vec<f64> {
    let mut totals = vec![0.0; dataset.target.output.width()];
    for (row, &class) in dataset.target.values.iter().enumerate() {
        totals[class as usize] += f64::from(count(row)) * dataset.weight(row);
    }
    let even_share = totals.iter().sum::<f64>() / totals.iter().filter(|&&total| total > 0.0).count() as f64;
    totals.iter().map(|total| even_share / total).collect()
}

/// Draws the bag of any tree of a forest.
pub struct Bags<'a> {
    settings: &'a Settings,
    /// Each row's group, renumbered without gaps.
    groups: Option<Vec<u32>>,
    /// How many rows, or groups, there are to draw.
    units: usize,
    /// For balanced bags, the rows of each class that has any.
    class_rows: Vec<Vec<u32>>,
    /// For each row, one in how many like it a tree keeps; empty if it keeps them all.
    thinning: Vec<u16>,
    /// Each tree's seed and number, where those are not the settings' seed and the tree's position.
    origins: Vec<(u64, usize)>,
}

impl<'a> Bags<'a> {
    /// The bags that `settings` draw from `dataset`.
    pub fn new(dataset: &Dataset, settings: &'a Settings) -> Self {
        let mut numbers = HashMap::new();
        let renumber = |group: &u32| {
            let next = numbers.len() as u32;
            *numbers.entry(*group).or_insert(next)
        };
        let groups: Option<Vec<u32>> = dataset.groups.as_ref().map(|groups| groups.iter().map(renumber).collect());
        let units = if groups.is_some() { numbers.len() } else { dataset.rows() };
        let mut class_rows = Vec::new();
        if settings.balance {
            class_rows.resize(dataset.target.output.width(), Vec::new());
            for (row, &class) in dataset.target.values.iter().enumerate() {
                class_rows[class as usize].push(row as u32);
            }
            class_rows.retain(|rows| !rows.is_empty());
        }
        let of_class = |&class: &f64| settings.thinning.get(class as usize).copied().unwrap_or(1);
        let thinned = if settings.thinning.is_empty() { &[] } else { &dataset.target.values[..] };
        Self {
            settings,
            groups,
            units,
            class_rows,
            thinning: thinned.iter().map(of_class).collect(),
            origins: Vec::new(),
        }
    }

    /// The bags of a forest whose trees have these seeds and numbers.
    pub(crate) fn of(self, origins: Vec<(u64, usize)>) -> Self {
        Self { origins, ..self }
    }

    /// How often tree number `tree`, counted from 0, counts each row.
    pub fn counts(&self, tree: usize) -> Vec<u16> {
        let (drawn, mut random) = self.drawn(tree);
        let thin = |(&count, &one_in): (&u16, &u16)| {
            if random.below(one_in.into()) == 0 { count.saturating_mul(one_in) } else { 0 }
        };
        let thinned: Vec<u16> = drawn.iter().zip(&self.thinning).map(thin).collect();
        if thinned.iter().any(|&count| count > 0) { thinned } else { drawn }
    }

    /// How often tree number `tree` drew each row, before any thinning.
    pub fn draws(&self, tree: usize) -> Vec<u16> {
        self.drawn(tree).0
    }

    /// How often each row was drawn, and the stream after that.
    fn drawn(&self, tree: usize) -> (Vec<u16>, Random) {
        let (seed, number) = self.origins.get(tree).copied().unwrap_or((self.settings.seed, tree));
        let mut random = Random::new(seed, Purpose::Bag, number);
        let mut counts = vec![0; self.units];
        match self.class_rows.iter().map(Vec::len).min() {
            None => self.draw(&mut random, self.units, self.units, |unit| counts[unit] += 1),
            Some(rarest) => {
                for rows in &self.class_rows {
                    self.draw(&mut random, rows.len(), rarest, |index| counts[rows[index] as usize] += 1);
                }
            }
        }
        match &self.groups {
            Some(groups) => (groups.iter().map(|&group| counts[group as usize]).collect(), random),
            None => (counts, random),
        }
    }

    /// The rows that tree number `tree` never drew. Those thinned out do not count, as their groups may be in.
    pub fn left_out(&self, tree: usize) -> RowSet {
        RowSet::matching(&self.draws(tree), |&count| count == 0)
    }

    /// The same for each of several trees.
    pub fn all_left_out(&self, trees: Range<usize>) -> Vec<RowSet> {
        trees.into_par_iter().map(|tree| self.left_out(tree)).collect()
    }

    fn draw(&self, random: &mut Random, population: usize, full_size: usize, mut add: impl FnMut(usize)) {
        let size = ((full_size as f64 * self.settings.sample_fraction).round() as usize).max(1);
        match self.settings.sampling {
            Sampling::Bootstrap => random.many_below(population, size, add),
            Sampling::Subsample => {
                let mut units: Vec<u32> = (0..population as u32).collect();
                random.choose(&mut units, size).iter().for_each(|&unit| add(unit as usize));
            }
            Sampling::None => (0..population).for_each(add),
        }
    }
}
