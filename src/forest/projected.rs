//! A forest with the same splits whose leaves give one number or one set of classes, so that whatever explains or
//! exports such a forest serves survival and several targets too.

use rayon::prelude::*;

use super::{Entry, Forest, Leaf, Leaves, Tree};
use crate::dataset::{Channels, Output};

impl Forest {
    /// Of a survival forest, the one that gives the risk. That is linear in the hazards, so it has the same answers.
    pub fn of_risk(&self) -> Self {
        let steps = self.output.width();
        let risk = |hazard: &Entry| f64::from(hazard.value) * (steps - hazard.index as usize) as f64;
        self.projected(Output::Number, |tree, _| numbers(tree, |hazards| hazards.iter().map(risk).sum()))
    }

    /// Of a forest of several targets, the one that gives the target in these `channels`.
    pub fn of_target(&self, Channels { start, width, centre, spread, .. }: Channels) -> Self {
        let own = |entries: &'_ [Entry]| {
            let place = |index: usize| entries.partition_point(|entry| (entry.index as usize) < index);
            place(start)..place(start + width)
        };
        if width == 1 {
            let number = |entries: &[Entry], corrects| {
                spread * Entry::total(&entries[own(entries)]) + if corrects { 0.0 } else { centre }
            };
            return self.projected(Output::Number, |tree, corrects| numbers(tree, |entries| number(entries, corrects)));
        }
        self.projected(Output::Classes(width), |tree, corrects| {
            if corrects {
                let change = |entry: &Entry| Entry {
                    index: entry.index - start as u32,
                    value: (f64::from(entry.value) * spread) as f32,
                };
                let leaf = |(entries, weight): (&[Entry], f64)| {
                    (Vec::from_iter(entries[own(entries)].iter().map(change)), weight as f32)
                };
                let (changes, weights): (Vec<_>, _) = vectors(tree).map(leaf).unzip();
                return Leaves::Vectors { values: changes.into_iter().collect(), weights };
            }
            let distribution = |(entries, weight): (&[Entry], f64)| {
                let shares = entries[own(entries)].iter().filter(|entry| entry.value > 0.0);
                let scaled =
                    |share: f32| ((f64::from(share) * spread * weight) as f32).clamp(f32::MIN_POSITIVE, f32::MAX);
                let mut classes = Vec::from_iter(
                    shares.map(|entry| Entry { index: entry.index - start as u32, value: scaled(entry.value) }),
                );
                // Only an edited file has a leaf without a class.
                classes.extend(classes.is_empty().then_some(Entry { index: 0, value: weight as f32 }));
                classes
            };
            Leaves::Distributions(vectors(tree).map(distribution).collect())
        })
    }

    /// `leaves` is given each tree, and whether it corrects.
    fn projected(&self, output: Output, leaves: impl Fn(&Tree, bool) -> Leaves + Sync) -> Self {
        let first_stage = self.first_stage().len();
        let tree = |(position, tree): (usize, &Tree)| Tree {
            shape: tree.shape.clone(),
            leaves: leaves(tree, position >= first_stage),
        };
        let trees = self.trees.par_iter().enumerate().map(tree).collect();
        Self { trees, groups: self.groups.clone(), output, combine: self.combine }
    }
}

/// Each leaf's vector, with its weight.
fn vectors(tree: &Tree) -> impl Iterator<Item = (&[Entry], f64)> {
    (0..tree.leaves.count()).map(|leaf| match tree.leaves.get(leaf) {
        Leaf::Vector(entries) | Leaf::Distribution(entries) => (entries, tree.leaves.weight(leaf)),
        Leaf::Number(_) => (&[][..], tree.leaves.weight(leaf)),
    })
}

fn numbers(tree: &Tree, number: impl Fn(&[Entry]) -> f64) -> Leaves {
    let (values, weights) = vectors(tree).map(|(entries, weight)| (number(entries) + 0.0, weight as f32)).unzip();
    Leaves::Numbers { values, weights }
}
