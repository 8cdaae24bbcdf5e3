//! Where each tree came from. A bag is drawn again from a seed and a number, so a merged forest must remember both.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Header, Model};
use crate::dataset::{Dataset, Target};
use crate::train::{Bags, Settings};

/// Consecutive trees of a model that share a seed and a table, and have consecutive numbers.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Run {
    /// The seed.
    pub seed: u64,
    /// The number of the first tree, from 0.
    pub first: usize,
    /// How many trees there are.
    pub trees: usize,
    /// The fingerprint of their table.
    pub fingerprint: String,
}

impl Run {
    /// The trees' numbers.
    pub fn numbers(&self) -> Range<usize> {
        self.first..self.first + self.trees
    }

    /// A run for each of its trees.
    pub(super) fn one_by_one(self) -> impl Iterator<Item = Self> {
        self.numbers().map(move |first| Self { first, trees: 1, ..self.clone() })
    }

    pub(super) fn source(&self) -> (u64, &str) {
        (self.seed, &self.fingerprint)
    }
}

impl Header {
    /// The runs that make up the forest, in the order of its trees. A forest that was never merged has one.
    pub fn runs(&self) -> Vec<Run> {
        if self.training.runs.is_empty() { vec![self.plain_run()] } else { self.training.runs.clone() }
    }

    /// Whether the trees were grown on different tables, so that no one table is the training data.
    pub fn is_pooled(&self) -> bool {
        self.training.runs.iter().any(|run| run.fingerprint != self.training.fingerprint)
    }

    /// Records the runs in their shortest form, so that a forest has the same header however it was put together.
    pub(super) fn set_runs(&mut self, mut runs: Vec<Run>) {
        runs.dedup_by(|next, run| {
            let continues = next.source() == run.source() && next.first == run.numbers().end;
            run.trees += if continues { next.trees } else { 0 };
            continues
        });
        self.recipe.settings.trees = runs.iter().map(|run| run.trees).sum();
        self.training.runs = if runs == [self.plain_run()] { Vec::new() } else { runs };
    }

    pub(super) fn runs_fit(&self) -> bool {
        let runs = self.runs();
        runs.iter().all(|run| run.first.max(run.trees) <= Settings::MAX_TREES)
            && runs.iter().map(|run| run.trees).sum::<usize>() == self.recipe.settings.trees
    }

    fn plain_run(&self) -> Run {
        let Settings { seed, trees, .. } = self.recipe.settings;
        Run { seed, first: 0, trees, fingerprint: self.training.fingerprint.clone() }
    }
}

impl Model {
    /// The bag of each tree, by its position in the forest. `training` is the table that the trees drew from, as
    /// [`Recipe::divide`](super::Recipe::divide) gives it.
    pub fn bags(&self, training: &Dataset) -> Bags<'_> {
        let origins = |run: Run| run.numbers().map(move |number| (run.seed, number));
        Bags::new(training, &self.header.recipe.settings).of(self.header.runs().into_iter().flat_map(origins).collect())
    }

    /// The same bags without the table, but for their thinning; `None` if they depend on what the model has not kept.
    pub fn bags_alone(&self) -> Option<Bags<'_>> {
        let Header { training, recipe, schema, checks, .. } = &self.header;
        if let Some(known) = training.known.as_ref().filter(|known| known.below.is_none()) {
            return Some(self.bags(&known.for_bags(&self.header)));
        }
        let has_groups = schema.group_name().is_some() || checks.repeats.together;
        let needs_rows = has_groups || recipe.settings.balance || self.header.is_pooled() || training.rows == 0;
        let target = Target::new(vec![0.0; training.rows], schema.output());
        (!needs_rows).then(|| self.bags(&Dataset::new(Vec::new(), target)))
    }
}
