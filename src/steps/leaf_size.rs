//! Chooses the size of the first stage's leaves. Noisy tables want large ones, and get smaller, faster models by it.
//!
//! A few full trees are pruned to one size after another, so no size needs a forest of its own.

use super::StepsTaken;
use super::stage::{Loss, Stage, StageGrower};
use crate::forest::Tree;
use crate::train::{Error, Settings};

/// The smallest splits that are tried.
const SIZES: [usize; 7] = [5, 12, 30, 80, 200, 500, 1500];
/// A larger size must lead the smallest by so many standard errors.
const LEAST_LEAD: f64 = 1.0;
/// The search ends at a size that trails the best by so many. A smaller lapse may be the luck of a few trees.
const CLEARLY_WORSE: f64 = 2.0;
/// Few trees on few rows cannot tell the sizes apart, so a pilot judges so many rows in all, with up to so many trees.
const PILOT_ROWS: usize = 200_000;
const PILOT_TREES: usize = 40;

/// The sizes above `size` that still leave the trees a few splits.
pub fn sizes_above(size: usize, rows: usize) -> impl Iterator<Item = usize> {
    SIZES.into_iter().filter(move |&larger| larger > 2 * size && larger <= rows / 2)
}

/// How many of `trees` suffice to choose between sizes.
pub fn pilot(trees: usize) -> usize {
    (trees / 6).max(10).min(trees)
}

/// Grows the first `trees` trees, at the size of least OOB loss if it `may_choose`.
pub fn grow(grower: &StageGrower, trees: usize, may_choose: bool, taken: &mut StepsTaken) -> Result<Stage, Error> {
    let grow =
        |settings: &Settings, numbers| Ok::<_, Error>(grower.trainer.grow(settings, numbers, grower.watcher)?.trees);
    if !may_choose {
        return Ok(grower.stage(grow(grower.settings, 0..trees)?, 0, grower.settings.clone()));
    }
    let few = pilot(2 * trees).max((PILOT_ROWS / grower.dataset.rows()).min(PILOT_TREES)).min(trees);
    let mut best = grower.stage(grow(grower.settings, 0..few)?, 0, grower.settings.clone());
    let full = grower.loss(&best.oob, grower.settings.trees);
    let (mut least, mut unproven) = (full.clone(), None::<Vec<Tree>>);
    for min_split in sizes_above(5, grower.dataset.rows()) {
        let pruned = grower.pruned(unproven.take().as_deref().unwrap_or(&best.trees), min_split);
        let next = grower.stage(pruned, 0, Settings { min_split, ..grower.settings.clone() });
        let loss = grower.loss(&next.oob, grower.settings.trees);
        if least.lead_over(&loss) > CLEARLY_WORSE {
            break;
        } else if loss.mean() < least.mean() && loss.lead_over(&full) > LEAST_LEAD {
            (best, least) = (next, loss);
        } else {
            unproven = Some(next.trees);
        }
    }
    taken.leaf_size_gain = Loss::gain(full.mean().min(grower.guessing().mean()), least.mean());
    grower.extend(&mut best, trees)?;
    Ok(best)
}
