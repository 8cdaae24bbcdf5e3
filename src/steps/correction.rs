//! The second stage: trees that learn what the first misses out of bag (Breiman, "Using iterated bagging to debias
//! regressions", 2001), added with the weight that their own OOB answers call for.
//!
//! A first stage with larger leaves is worse alone, but leaves more to learn, and can be better once corrected. So a few
//! pilot trees try the sizes of both stages together before the rest are grown.

use super::echo::echo;
use super::leaf_size::{pilot, sizes_above};
use super::least_squares::Products;
use super::residuals::Residuals;
use super::stage::{Loss, Stage, StageGrower, standard_score};
use crate::forest::{Tree, TreeGroup};
use crate::train::{Error, Settings, Splitter};
use crate::uncertainty::GroupOob;

/// Trees shrink what they learn, so the best weight can be above 1.
const MOST_WEIGHT: f64 = 1.4;
/// The correction must point the right way by so many standard errors. OOB understates it, so this is low.
const LEAST_LEAD: f64 = 1.0;
/// The smallest splits that the second stage tries.
const SIZES: [usize; 4] = [5, 20, 80, 400];
/// How many larger sizes of the first stage are tried, while each beats the one before.
const MOST_LARGER: usize = 2;
/// Over the root of the rows, this is about the share by which the losses of two like forests differ by luck.
const LUCK: f64 = 0.3;

/// The first trees of a second stage, and what they promise.
struct Pilot {
    residuals: Residuals,
    /// The settings of each of its groups.
    kinds: Vec<Settings>,
    /// Trees of the first group that can be kept.
    trees: Vec<Tree>,
    fit: Fit,
}

/// The weights of a second stage's groups, and what they achieve.
struct Fit {
    weights: Vec<f64>,
    /// The mean squared error to expect.
    loss: f64,
    /// By how many standard errors the correction points the right way.
    lead: f64,
}

/// The second stage and the loss to expect with it, if that beats the first stage `alone` with all the trees.
/// `may_size` says whether each stage's leaves may be made larger: the second's, and those of `first`.
pub fn grow(
    grower: &StageGrower,
    first: &mut Stage,
    may_size: (bool, bool),
    alone: &Loss,
) -> Result<Option<(Stage, f64)>, Error> {
    let (mut best, mut larger) = (Pilot::new(grower, first, may_size.0)?, None::<Stage>);
    let sizes = sizes_above(first.settings[0].min_split.max(SIZES[0]), grower.dataset.rows());
    // Where the first pilot finds nothing to learn, more pilots would cost as much as half the forest.
    for min_split in sizes.take(if may_size.1 && best.fit.lead > LEAST_LEAD { MOST_LARGER } else { 0 }) {
        let trees = grower.pruned(&larger.as_ref().unwrap_or(first).trees, min_split);
        let stage = grower.stage(trees, 0, Settings { min_split, ..grower.settings.clone() });
        let next = Pilot::new(grower, &stage, may_size.0)?;
        if next.fit.loss >= best.fit.loss * (1.0 - LUCK / (grower.dataset.rows() as f64).sqrt()) {
            break;
        }
        (best, larger) = (next, Some(stage));
    }
    let pays = |fit: &Fit| fit.lead > LEAST_LEAD && fit.loss.max(0.0) < alone.mean();
    if !pays(&best.fit) {
        return Ok(None);
    }

    let (Pilot { residuals, kinds, mut trees, .. }, base) = (best, larger.as_ref().unwrap_or(first));
    let (mut second, start, count) =
        (Stage::empty(grower.dataset), base.trees.len(), grower.settings.trees - base.trees.len());
    for (index, settings) in kinds.iter().enumerate() {
        let [from, to] = [index, index + 1].map(|index| start + index * count / kinds.len());
        trees.truncate(to - from);
        trees.extend(grower.trainer.grow_on(&residuals, settings, from + trees.len()..to, grower.watcher)?);
        let answers = honest_answers(grower, base, &residuals, (&trees, from), grower.answers(&trees, from, true));
        second.oob.groups.push((TreeGroup { trees: trees.len(), weight: 0.0, corrects: true }, answers));
        second.trees.append(&mut trees);
    }
    let answers: Vec<_> = second.oob.groups.iter().map(|(group, oob)| (oob, group.trees)).collect();
    let fit = Fit::new(grower, base, grower.loss(&base.oob, start).mean(), &answers);
    if fit.lead <= 0.0 {
        return Ok(None);
    }
    second.oob.groups.iter_mut().zip(fit.weights).for_each(|((group, _), weight)| group.weight = weight);
    if let Some(larger) = larger {
        *first = larger;
    }
    Ok(Some((second, fit.loss)))
}

impl Pilot {
    fn new(grower: &StageGrower, first: &Stage, may_size: bool) -> Result<Self, Error> {
        let (residuals, start) = (Residuals::new(&first.oob, &grower.dataset.target), first.trees.len());
        let (count, before) = (grower.settings.trees - start, grower.loss(&first.oob, start).mean());
        let mut kinds = correcting_kinds(first);
        // Residuals are noisier than the target, so their leaves need not be much smaller than the first stage's.
        let least = first.settings.iter().map(|settings| settings.min_split).min().unwrap_or(0) / 6;
        let mut sizes = SIZES.into_iter().filter(|&size| may_size && (size >= least || size == SIZES[3]));
        kinds[0].min_split = sizes.next().unwrap_or(kinds[0].min_split);

        let judge = |answers: &GroupOob| Fit::new(grower, first, before, &[(answers, count)]);
        let mut trees = grower.trainer.grow_on(&residuals, &kinds[0], start..start + pilot(count), grower.watcher)?;
        let mut answers = grower.answers(&trees, start, true);
        let mut fit = judge(&answers);
        for size in sizes.take_while(|&size| size <= grower.dataset.rows() / 2) {
            let pruned: Vec<Tree> =
                grower.pruned(&trees, size).into_iter().map(|tree| residuals.rounded(tree)).collect();
            let coarser = grower.answers(&pruned, start, true);
            let next = judge(&coarser);
            // A size that learns nothing ties with the next, and is no reason to stop.
            if next.loss > fit.loss {
                break;
            }
            (trees, answers, fit, kinds[0].min_split) = (pruned, coarser, next, size);
        }
        let min_split = kinds[0].min_split;
        kinds.iter_mut().for_each(|kind| kind.min_split = min_split);
        let fit = judge(&honest_answers(grower, first, &residuals, (&trees, start), answers));
        Ok(Self { residuals, kinds, trees, fit })
    }
}

/// The settings of the heaviest group with best thresholds, and of the heaviest with random ones.
fn correcting_kinds(first: &Stage) -> Vec<Settings> {
    let mut groups: Vec<_> = first.oob.groups.iter().map(|(group, _)| group.weight).zip(&first.settings).collect();
    groups.sort_by(|a, b| b.0.total_cmp(&a.0));
    let is_random = |settings: &Settings| settings.splitter == Splitter::Random;
    let other = groups.iter().find(|(_, settings)| is_random(settings) != is_random(groups[0].1));
    [&groups[0]].into_iter().chain(other).map(|&(_, settings)| settings.clone()).collect()
}

/// A group's OOB answers, without what each row's own target took from them.
fn honest_answers(
    grower: &StageGrower,
    first: &Stage,
    residuals: &Residuals,
    trees: (&[Tree], usize),
    oob: GroupOob,
) -> GroupOob {
    let share = echo(grower.dataset, &grower.bags, [(&first.trees, 0), trees], grower.settings.seed);
    GroupOob { means: residuals.added_to(&oob.means, share), ..oob }
}

impl Fit {
    /// For groups with these answers and these final numbers of trees, on a first stage whose loss is `before`.
    fn new(grower: &StageGrower, first: &Stage, before: f64, groups: &[(&GroupOob, usize)]) -> Self {
        let target = &grower.dataset.target;
        let misses = |row: usize, out: &mut [f64]| first.oob.misses(row, target, out);
        let products = Products::new(groups, misses, target.output.width(), &grower.weights);
        let weights = products.weights_within(MOST_WEIGHT);
        let lead = standard_score(products.by_row.iter().copied());
        Self { loss: before - products.saving(&weights), weights, lead }
    }
}
