//! The steps by which a forest improves itself, each decided by its out-of-bag rows alone.
//!
//! 1. Half the trees grow as Breiman's do, and are pruned to the [size of leaf](leaf_size) that serves best.
//! 2. The other half [correct](correction) them, where that pays; otherwise they join the first half.
//! 3. Probabilities are calibrated, once the model has its OOB predictions.
//!
//! Tree t draws bag t whatever its job, so every tool that draws bags again works on such a forest as on a plain one.

mod correction;
mod echo;
mod kind;
mod leaf_size;
mod least_squares;
mod residuals;
mod stage;

use serde::{Deserialize, Serialize};

use crate::dataset::{Dataset, Task};
use crate::forest::{Combine, Forest};
use crate::train::{Criterion, Error, Settings, Trainer, Watcher};
use crate::uncertainty::Oob;
pub use kind::Kind;
pub use least_squares::mixing_weights;
use stage::{Loss, Stage, StageGrower};

/// Which steps may be taken. The default is none: Breiman's forest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Steps {
    /// Larger leaves.
    pub leaf_size: bool,
    /// A second stage.
    pub correction: bool,
    /// Calibrated probabilities.
    pub calibration: bool,
}

/// What a forest decided. A gain is the share of the OOB loss that the step saved; what only brought the forest back
/// to the loss of guessing does not count.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "each gain follows its step")]
pub struct StepsTaken {
    /// The smallest split of the first stage, if it was raised.
    pub min_split: Option<usize>,
    pub leaf_size_gain: f64,
    /// How many trees the second stage has.
    pub correcting_trees: usize,
    pub correction_gain: f64,
    /// Whether probabilities are calibrated.
    pub calibrated: bool,
    pub calibration_gain: f64,
}

/// A forest, what it says of its own rows, and how it came about.
pub struct Grown {
    /// The forest.
    pub forest: Forest,
    /// Its OOB answers, unless none were wanted.
    pub oob: Option<Oob>,
    /// Its steps so far.
    pub taken: StepsTaken,
    /// Whether it is better than guessing beyond doubt. If not, no step may claim a gain.
    pub beats_guessing: bool,
}

impl Steps {
    /// Every step.
    pub const ALL: Self = Self { leaf_size: true, correction: true, calibration: true };
    /// With fewer trees, a row's OOB answer is mostly noise.
    pub const LEAST_TREES: usize = 20;

    /// Whether any is allowed.
    pub fn any(self) -> bool {
        self != Self::default()
    }

    /// Those that can serve these settings on this table without overriding anything.
    pub fn fit_for(self, settings: &Settings, dataset: &Dataset) -> Self {
        // Every step lowers the squared error of a mean, and calibration gives every class a probability in every row.
        let is_mean = settings.combine == Combine::Mean && settings.criterion != Criterion::Mae && !settings.balance;
        let width = dataset.target.output.width();
        let is_narrow = width <= 32 || width * dataset.rows() <= 1 << 23;
        let left_out = settings.trees as f64 * (1.0 - settings.distinct_share());
        if !is_mean || !is_narrow || settings.trees < Self::LEAST_TREES || left_out < 3.0 {
            return Self::default();
        }
        let correction = self.correction && settings.trees >= 2 * Self::LEAST_TREES && left_out >= 6.0;
        match dataset.target.task() {
            // A leaf's hazard is no mean of its rows.
            Task::Survival => Self::default(),
            task => Self { correction, calibration: self.calibration && task != Task::Regression, ..self },
        }
    }
}

/// Grows `settings.trees` trees in all, of the kinds in `mix` if there are any.
pub fn grow(
    trainer: &Trainer,
    settings: &Settings,
    steps: Steps,
    mix: &[Kind],
    watcher: Watcher,
) -> Result<Grown, Error> {
    let grower = StageGrower::new(trainer, settings, watcher);
    let first_half = if steps.correction { settings.trees.div_ceil(2).max(mix.len()) } else { settings.trees };
    let mut taken = StepsTaken { calibrated: steps.calibration, ..StepsTaken::default() };
    let mut first = match mix {
        [] => leaf_size::grow(&grower, first_half, steps.leaf_size, &mut taken)?,
        _ => grower.grow_mix(mix, 0..first_half)?,
    };
    let alone = grower.loss(&first.oob, settings.trees);
    let beats_guessing = alone.lead_over(&grower.guessing()) > stage::BEYOND_DOUBT;

    let may_prune = steps.leaf_size && mix.is_empty();
    let second = match steps.correction && beats_guessing && first_half + mix.len() <= settings.trees {
        true => correction::grow(&grower, &mut first, (steps.leaf_size, may_prune), &alone)?,
        false => None,
    };
    if may_prune {
        taken.min_split = Some(first.settings[0].min_split).filter(|&size| size != settings.min_split);
    }
    match second {
        Some((second, loss)) => {
            (taken.correcting_trees, taken.correction_gain) = (second.trees.len(), Loss::gain(alone.mean(), loss));
            first.append(second);
        }
        None => grower.complete(&mut first, mix)?,
    }
    if !beats_guessing {
        taken.leaf_size_gain = 0.0;
    }
    let Stage { trees, oob, .. } = first;
    let groups = oob.groups.iter().map(|(group, _)| *group).collect();
    let forest = Forest { trees, groups, output: oob.output, combine: settings.combine };
    Ok(Grown { forest, oob: Some(oob), taken, beats_guessing })
}
