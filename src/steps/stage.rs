//! Grows groups of trees, and measures what their OOB answers promise.

use std::ops::Range;

use rayon::prelude::*;

use super::{Kind, mixing_weights};
use crate::dataset::Dataset;
use crate::forest::{Combine, RowSet, Tree, TreeGroup};
use crate::metrics::{mean, with_mean_one};
use crate::train::{Bags, Error, Settings, Trainer, Watcher, made_monotone};
use crate::uncertainty::{GroupOob, Oob};

/// A lead of so many standard errors is not luck.
pub const BEYOND_DOUBT: f64 = 3.0;

/// Groups of trees, in the order of their numbers, with their OOB answers.
pub struct Stage {
    pub trees: Vec<Tree>,
    pub oob: Oob,
    /// What each group was grown with.
    pub settings: Vec<Settings>,
}

/// Each row's squared error, times its weight.
#[derive(Clone)]
pub struct Loss(pub Vec<f64>);

/// What every step works with.
pub struct StageGrower<'a> {
    pub trainer: &'a Trainer<'a>,
    pub dataset: &'a Dataset,
    pub settings: &'a Settings,
    pub bags: Bags<'a>,
    /// The rows that each tree leaves out. Pilots and pruned trees ask for them again and again.
    left_out: Vec<RowSet>,
    pub watcher: Watcher<'a>,
    /// The rows' weights, with a mean of 1.
    pub weights: Vec<f64>,
}

impl<'a> StageGrower<'a> {
    pub fn new(trainer: &'a Trainer<'a>, settings: &'a Settings, watcher: Watcher<'a>) -> Self {
        let dataset = trainer.dataset();
        let weights = dataset.weights.as_deref().map_or_else(|| vec![1.0; dataset.rows()], with_mean_one);
        let bags = Bags::new(dataset, settings);
        Self { trainer, dataset, settings, left_out: bags.all_left_out(0..settings.trees), bags, watcher, weights }
    }

    /// The OOB answers of trees that are numbered from `first`.
    pub fn answers(&self, trees: &[Tree], first: usize, corrects: bool) -> GroupOob {
        GroupOob::new(self.dataset, trees, &self.left_out[first..], corrects, Combine::Mean)
    }

    /// A first stage of one group, whose trees are numbered from `first`.
    pub fn stage(&self, trees: Vec<Tree>, first: usize, settings: Settings) -> Stage {
        let groups = vec![(TreeGroup::plain(trees.len()), self.answers(&trees, first, false))];
        Stage { trees, oob: Oob { groups, output: self.dataset.target.output }, settings: vec![settings] }
    }

    /// The trees as they would be with this smallest split. A node's rows are reckoned from its weight.
    pub fn pruned(&self, trees: &[Tree], min_split: usize) -> Vec<Tree> {
        let share = (min_split as f64 - 0.5) / (self.dataset.rows() as f64 * self.settings.distinct_share());
        // Pooled leaves stay within their bounds, but for rounding.
        trees.par_iter().map(|tree| made_monotone(tree.pruned(share), &self.settings.monotone)).collect()
    }

    /// A group for each kind, with these numbers shared out among them, and weighed to the least OOB loss.
    pub fn grow_mix(&self, mix: &[Kind], numbers: Range<usize>) -> Result<Stage, Error> {
        let mut stage = Stage::empty(self.dataset);
        for (kind, numbers) in mix.iter().zip(Kind::share_out(mix, numbers)) {
            let settings = kind.applied_to(self.settings);
            let trees = self.trainer.grow(&settings, numbers.clone(), self.watcher)?.trees;
            stage.append(self.stage(trees, numbers.start, settings));
        }
        let groups: Vec<_> = stage.oob.groups.iter().map(|(group, oob)| (oob, group.trees)).collect();
        let weights = mixing_weights(&groups, &self.dataset.target, &self.weights);
        stage.oob.groups.iter_mut().zip(weights).for_each(|((group, _), weight)| group.weight = weight);
        Ok(stage)
    }

    /// Grows a first stage of one group on to so many trees.
    pub fn extend(&self, first: &mut Stage, trees: usize) -> Result<(), Error> {
        let done = first.trees.len();
        if done < trees {
            let more = self.trainer.grow(&first.settings[0], done..trees, self.watcher)?.trees;
            let (group, oob) = &mut first.oob.groups[0];
            (*group, *oob) = (TreeGroup::plain(trees), oob.pooled(&self.answers(&more, done, false), first.oob.output));
            first.trees.extend(more);
        }
        Ok(())
    }

    /// Spends the trees that are left on more of the first stage.
    pub fn complete(&self, first: &mut Stage, mix: &[Kind]) -> Result<(), Error> {
        let (done, all) = (first.trees.len(), self.settings.trees);
        if mix.is_empty() {
            self.extend(first, all)?;
        } else if done < all {
            first.append(self.grow_mix(mix, done..all)?);
            first.oob.groups.iter_mut().for_each(|(group, _)| group.weight /= 2.0);
        }
        Ok(())
    }

    /// The loss to expect on new rows, if groups like these had `trees` trees in all. OOB answers come from fewer trees,
    /// and the noise of that is measured and taken off.
    pub fn loss(&self, oob: &Oob, trees: usize) -> Loss {
        let scale = trees as f64 / oob.groups.iter().map(|(group, _)| group.trees).sum::<usize>() as f64;
        let of_row = |misses: &mut Vec<f64>, row: usize| {
            oob.misses(row, &self.dataset.target, misses);
            let excess = |(group, oob): &(TreeGroup, GroupOob)| {
                group.weight * group.weight * oob.excess_noise(row, scale * group.trees as f64)
            };
            let excess: f64 = oob.groups.iter().map(excess).sum();
            self.weights[row] * (misses.iter().map(|miss| miss * miss).sum::<f64>() - excess)
        };
        let rows = (0..self.dataset.rows()).into_par_iter().with_min_len(4096);
        Loss(rows.map_init(|| vec![0.0; oob.output.width()], of_row).collect())
    }

    /// The loss of always giving the mean, or the base rates.
    pub fn guessing(&self) -> Loss {
        let (target, mut usual) = (&self.dataset.target, vec![0.0; self.dataset.target.output.width()]);
        let rows = || self.weights.iter().enumerate();
        for (row, weight) in rows() {
            target.truth(row, |output, truth| usual[output] += weight * truth / self.weights.len() as f64);
        }
        Loss(rows().map(|(row, weight)| weight * target.squared_error(&usual, row)).collect())
    }
}

impl Stage {
    pub fn empty(dataset: &Dataset) -> Self {
        Self { trees: Vec::new(), oob: Oob { groups: Vec::new(), output: dataset.target.output }, settings: Vec::new() }
    }

    pub fn append(&mut self, more: Self) {
        self.trees.extend(more.trees);
        self.oob.groups.extend(more.oob.groups);
        self.settings.extend(more.settings);
    }
}

impl Loss {
    pub fn mean(&self) -> f64 {
        mean(self.0.iter().copied()).max(0.0)
    }

    /// By how many standard errors it is below `other`, row for row.
    pub fn lead_over(&self, other: &Self) -> f64 {
        standard_score(other.0.iter().zip(&self.0).map(|(other, own)| other - own))
    }

    /// The share of the root loss that is saved between two mean squared errors.
    pub fn gain(before: f64, after: f64) -> f64 {
        if after.max(0.0) < before { 1.0 - (after.max(0.0) / before).sqrt() } else { 0.0 }
    }
}

/// The mean of some values, in standard errors; 0 if all are zero.
pub fn standard_score(values: impl Iterator<Item = f64> + Clone) -> f64 {
    // Scaling first keeps the squares of squared errors finite.
    let largest = values.clone().fold(f64::MIN_POSITIVE, |largest, value| value.abs().max(largest));
    let (centre, count) = (mean(values.clone().map(|value| value / largest)), values.clone().count());
    let variance = mean(values.map(|value| (value / largest - centre) * (value / largest - centre)));
    centre / (variance / count as f64).sqrt().max(f64::MIN_POSITIVE)
}
