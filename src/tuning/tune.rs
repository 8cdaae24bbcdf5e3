//! Searches for the settings of least loss.
//!
//! Small forests climb one parameter at a time, once from the given settings and once from extremely randomised trees, which
//! like other settings. The best few then meet again with more trees, and are mixed with the weights
//! that give the least OOB loss: kinds that err differently beat the best of them. Effort is counted in work, not seconds, so the
//! result is the same on every machine.

use super::objective::{Objective, TuningSet, row_weights};
use super::{Folds, Hyperparameter};
use crate::dataset::Loaded;
use crate::forest::Combine;
use crate::metrics::with_mean_one;
use crate::model::Recipe;
use crate::steps::{Kind, mixing_weights};
use crate::train::{Error, FeatureCount, Sampling, Setting, Settings, Splitter, Watcher};
use crate::uncertainty::GroupOob;

/// The work that each climb and the final may take, in units of one forest with the given settings.
const CLIMB_BUDGET: f64 = 2.5;
const FINAL_BUDGET: f64 = 2.5;
const FINALISTS: usize = 4;
/// A climb's forests have this share of the trees, but enough that most rows are left out twice.
const SMALL_SHARE: usize = 10;
const FEWEST_TREES: usize = 12;
/// A mix has up to so many times the trees, within this much work.
const MIX_TREES: f64 = 2.0;
const MIX_BUDGET: f64 = 4.0;
/// A kind with less of the weight is not worth its trees.
const LEAST_SHARE: f64 = 0.08;

/// What to search, and how to judge it.
#[derive(Clone, Debug)]
pub struct Search {
    /// The settings that may change. A single one is searched exhaustively, with full forests.
    pub parameters: Vec<Hyperparameter>,
    /// Judge by this many folds instead of by OOB.
    pub folds: Option<usize>,
    /// Whether the number of trees was left open, so that a mix may have more.
    pub may_add_trees: bool,
}

impl Search {
    /// How many folds judge a table that has an order, unless the user says.
    pub const FORWARD_FOLDS: usize = 5;
    /// A search grows about as many trees as so many forests have, for each fold.
    pub const USUAL_FORESTS: usize = 4;
}

/// One forest that was tried.
#[derive(Clone, Debug, PartialEq)]
pub struct Trial {
    /// Its settings, with the full number of trees.
    pub settings: Settings,
    /// How many trees were grown to judge them.
    pub trees: usize,
    /// The RMSE, or root Brier score, to expect of the full forest.
    pub loss: f64,
}

/// The outcome of a search.
#[derive(Clone, Debug)]
pub struct Tuned {
    /// The winner. Its loss is a little optimistic, since it was chosen for it.
    pub best: Trial,
    /// Every trial, in the order made.
    pub trials: Vec<Trial>,
    /// The recipe to train by: the mix, or the winner alone.
    pub recipe: Recipe,
}

/// Searches from the settings of `recipe`. Rows that it holds out play no part.
pub fn tune(data: &Loaded, recipe: &Recipe, search: &Search, watcher: Watcher) -> Result<Tuned, Error> {
    data.schema.task().has_target("tuning")?;
    let (recipe, parts) = &recipe.prepare(data)?;
    let start = &recipe.settings;
    if search.folds.is_none() && (start.sampling == Sampling::None || start.trees < 2) {
        return Err(Error::Invalid(
            Setting::Folds,
            "must be given, since tuning by OOB needs several trees and sampling".to_owned(),
        ));
    }
    let order = data.order.as_ref().map(|all| parts.training_rows.iter().map(|&row| all[row as usize]).collect());
    let data = Loaded { order, ..data.with_dataset(recipe.learned(&parts.training).into_owned()) };
    let folds = search.folds.map(|count| Folds::new(&data, count, recipe)).transpose()?;
    let sets = TuningSet::all(&data.dataset, folds.as_ref());
    let (rows, features) = (data.dataset.rows(), data.dataset.features.len());
    let mut tuner =
        Tuner { objective: Objective::new(&sets, watcher)?, start, rows, features, trials: Vec::new(), spent: 0.0 };

    let can_mix =
        recipe.steps.any() && recipe.settings.combine == Combine::Mean && !recipe.auto_trees && folds.is_none();
    let (finalists, trees) = match search.parameters[..] {
        [only] => (only.grid(start, rows, features, true).0, start.trees),
        _ => tuner.find_finalists(&search.parameters, can_mix)?,
    };
    let (mut best, mut answers) = (None::<Trial>, Vec::new());
    let can_mix = can_mix && search.parameters.len() > 1 && start.trees >= 4 * finalists.len();
    for settings in finalists {
        let (loss, oob) = tuner.measure(&settings, trees)?;
        answers.extend(oob.filter(|_| can_mix).map(|oob| (settings.clone(), oob)));
        if best.as_ref().is_none_or(|best| loss < best.loss) {
            best = Some(Trial { settings, trees, loss });
        }
    }
    let no_scores = || {
        Error::Unmet(
            Setting::Folds,
            "must be given, since too few rows are left out of the bags to compare settings".to_owned(),
        )
    };
    let best = best.filter(|best| best.loss.is_finite()).ok_or_else(no_scores)?;
    let mut recipe = Recipe { settings: best.settings.clone(), ..recipe.clone() };
    if can_mix {
        let groups: Vec<_> = answers.iter().map(|(_, oob)| (oob, start.trees / 2)).collect();
        let weights = mixing_weights(&groups, &data.dataset.target, &with_mean_one(&row_weights(&data.dataset, start)));
        let kept =
            || answers.iter().map(|(settings, _)| settings).zip(&weights).filter(|(_, weight)| **weight >= LEAST_SHARE);
        recipe.mix = kept().map(|(settings, weight)| Kind::of((100.0 * weight).round() as u16, settings)).collect();
        let work: f64 = kept().map(|(settings, weight)| weight * tuner.work(settings, start.trees)).sum();
        let times = if search.may_add_trees { (MIX_BUDGET / work).clamp(1.0, MIX_TREES) } else { 1.0 };
        let Settings { sampling, sample_fraction, .. } = best.settings;
        recipe.settings =
            Settings { trees: (times * start.trees as f64) as usize, sampling, sample_fraction, ..start.clone() };
    } else if (best.settings.min_split, best.settings.min_leaf) != (start.min_split, start.min_leaf) {
        recipe.steps.leaf_size = false;
    }
    Ok(Tuned { best, trials: tuner.trials, recipe })
}

struct Tuner<'a> {
    objective: Objective<'a>,
    start: &'a Settings,
    rows: usize,
    features: usize,
    trials: Vec<Trial>,
    spent: f64,
}

impl Tuner<'_> {
    /// The settings that deserve a closer look, and how many trees each can be given.
    fn find_finalists(&mut self, parameters: &[Hyperparameter], to_mix: bool) -> Result<(Vec<Settings>, usize), Error> {
        let small = (self.start.trees / SMALL_SHARE).max(FEWEST_TREES).min(self.start.trees);
        // The trees of a mix share one way of drawing bags, and smaller bags do little that larger leaves do not.
        let is_climbed = |parameter: &Hyperparameter| {
            *parameter != Hyperparameter::Splitter && !(to_mix && *parameter == Hyperparameter::Sampling)
        };
        let climbed: Vec<Hyperparameter> = parameters.iter().copied().filter(is_climbed).collect();
        let mut optima = vec![self.climb(self.start.clone(), &climbed, small, CLIMB_BUDGET)?];
        if parameters.contains(&Hyperparameter::Splitter) {
            let mut random = Settings { splitter: Splitter::Random, ..optima[0].clone() };
            if parameters.contains(&Hyperparameter::MaxFeatures) {
                // A random threshold is a weak candidate, so a node needs more of them.
                let (usable, now) = random.feature_counts(self.features);
                let most = 4 * self.start.feature_counts(self.features).1;
                random.max_features = FeatureCount::Count((2 * now).max(most).min(usable));
            }
            optima.push(self.climb(random, &climbed, small, 2.0 * CLIMB_BUDGET)?);
        }

        let mut ranked = self.trials.clone();
        ranked.sort_by(|a, b| a.loss.total_cmp(&b.loss));
        let mut finalists = vec![self.start.clone()];
        // A local optimum gets in on its own merit only if it is close, since small forests can be that far out; or if
        // it is to be mixed, where being different counts.
        let close_optima = ranked
            .iter()
            .filter(|trial| optima.contains(&trial.settings) && (to_mix || trial.loss <= 1.03 * ranked[0].loss));
        for trial in close_optima.chain(&ranked) {
            if finalists.len() <= FINALISTS && !finalists.contains(&trial.settings) {
                finalists.push(trial.settings.clone());
            }
        }
        let per_tree: f64 = finalists.iter().map(|settings| self.work(settings, 1)).sum();
        Ok((finalists, ((FINAL_BUDGET / per_tree) as usize).clamp(small, self.start.trees)))
    }

    /// Moves each parameter up or down its grid while that helps, until nothing does or `budget` is spent in all.
    fn climb(
        &mut self,
        mut best: Settings,
        parameters: &[Hyperparameter],
        trees: usize,
        budget: f64,
    ) -> Result<Settings, Error> {
        let mut least = self.loss(&best, trees)?;
        loop {
            let before = least;
            for parameter in parameters {
                let (points, place) = parameter.grid(&best, self.rows, self.features, false);
                let (up, down) = (points[place + 1..].to_vec(), points[..place].iter().rev().cloned().collect());
                for direction in [up, down] {
                    let at_start = least;
                    for settings in direction {
                        if self.spent + self.work(&settings, trees) > budget {
                            break;
                        }
                        let loss = self.loss(&settings, trees)?;
                        if loss >= least {
                            break;
                        }
                        (best, least) = (settings, loss);
                    }
                    if least < at_start {
                        break;
                    }
                }
            }
            if least >= before {
                return Ok(best);
            }
        }
    }

    fn loss(&mut self, settings: &Settings, trees: usize) -> Result<f64, Error> {
        if let Some(known) = self.trials.iter().find(|trial| trial.trees == trees && trial.settings == *settings) {
            return Ok(known.loss);
        }
        Ok(self.measure(settings, trees)?.0)
    }

    fn measure(&mut self, settings: &Settings, trees: usize) -> Result<(f64, Option<GroupOob>), Error> {
        let (loss, answers) = self.objective.loss(settings, trees)?;
        self.spent += self.work(settings, trees);
        let trial = Trial { settings: settings.clone(), trees, loss };
        if !self.trials.contains(&trial) {
            self.trials.push(trial);
        }
        Ok((loss, answers))
    }

    /// Roughly how long `trees` trees take, as a share of the starting forest. Everything but trying features costs
    /// about as much as trying three, and random thresholds make larger trees.
    fn work(&self, settings: &Settings, trees: usize) -> f64 {
        let per_tree = |settings: &Settings| {
            let size = if settings.splitter == Splitter::Random { 1.5 } else { 1.0 };
            size * settings.distinct_share() * (settings.feature_counts(self.features).1 + 3) as f64
        };
        per_tree(settings) * trees as f64 / (per_tree(self.start) * self.start.trees as f64)
    }
}
