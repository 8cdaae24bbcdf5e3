//! Everything that the page shows of one target, measured on samples whose sizes bound the time.

use std::ops::Range;

use super::assessment::Assessment;
use super::parts::sampled;
use crate::dataset::{Dataset, Features};
use crate::explain::{Axis, Columns, Dependence, EvalSet, Importance, LearningCurve, Progress, Shap, ranked, sample};
use crate::metrics::Outcomes;
use crate::model::{Evaluation, Model};
use crate::report::Effect;
use crate::report::cautions::Caution;

pub const EFFECT_ROWS: usize = 300;
const EFFECT_STEPS: usize = 16;
const EFFECT_LEVELS: usize = 40;
const EFFECTS: usize = 6;
const MOST_SHAP_ROWS: usize = 400;

pub struct Findings<'a> {
    pub model: &'a Model,
    pub single: &'a Model,
    pub eval_set: EvalSet,
    pub evaluation: Evaluation,
    /// The rows that training set aside, unless they are the evaluation's own.
    pub holdout: Option<(Evaluation, Outcomes)>,
    pub cautions: Vec<Caution>,
    pub curve: LearningCurve,
    pub importance: Vec<(usize, Importance)>,
    pub effects: Vec<Effect<'a>>,
    pub effect_rows: usize,
    pub shap: Shap,
    pub shap_rows: Dataset,
}

impl<'a> Findings<'a> {
    /// Effects and SHAP values are those of the model's [`single`](Model::single) twin.
    pub fn new([model, single]: [&'a Model; 2], assessment: Assessment, seed: u64, progress: Progress) -> Self {
        let Assessment { eval_set, evaluation, holdout, cautions, curve } = assessment;
        let positive = evaluation.positive;
        progress(0.1);
        let importance = ranked(&eval_set.permutation_importance(model, seed, &|done| progress(0.25 * done)));

        let (all, rows) = (&eval_set.dataset, eval_set.dataset.rows());
        let effects = effects(single, &all.features, &importance, positive, seed, progress);
        let (shap, shap_rows) = shap_of_sample(single, all, positive, seed, progress);
        Self {
            model,
            single,
            effect_rows: rows.min(EFFECT_ROWS),
            eval_set,
            evaluation,
            holdout,
            cautions,
            curve,
            importance,
            effects,
            shap,
            shap_rows,
        }
    }

    pub fn name(&self, column: usize) -> &str {
        &self.model.schema().columns()[column].name
    }

    /// A sentence, if the curves are of a sample.
    pub fn sampled(&self) -> String {
        sampled(self.eval_set.dataset.rows(), self.eval_set.population)
    }

    /// The rows of the evaluation set that the curve's outcomes are of: out of bag, those that enough trees left out.
    pub fn judged_rows(&self) -> Vec<u32> {
        let is_judged = |&row: &u32| {
            let Some(left_out) = &self.eval_set.left_out else { return true };
            let voters =
                |trees: Range<usize>| left_out[trees].iter().filter(|rows| rows.contains(row as usize)).count();
            self.model.forest.group_ranges().all(|(group, trees)| group.can_answer(voters(trees)))
        };
        (0..self.eval_set.dataset.rows() as u32).filter(is_judged).collect()
    }
}

/// The effects of the columns that matter most.
pub fn effects<'a>(
    single: &'a Model,
    features: &Features,
    importance: &[(usize, Importance)],
    positive: Option<usize>,
    seed: u64,
    progress: Progress,
) -> Vec<Effect<'a>> {
    let columns = Columns::of(single.schema());
    let rows = features.take(&sample(features.rows(), EFFECT_ROWS, seed));
    let effect = |&(column, _): &(usize, Importance)| {
        let own = columns.features(column);
        let steps = if features[own.start].levels.is_some() { EFFECT_LEVELS } else { EFFECT_STEPS };
        let axis = Axis::for_model(single, features, own, steps);
        let progress = |done| progress(0.15 * done / EFFECTS as f64);
        (!axis.steps.is_empty())
            .then(|| Effect::new(single.schema(), Dependence::new(single, &rows, vec![axis], 0, &progress), positive))
    };
    importance.iter().take(EFFECTS).filter_map(effect).collect()
}

/// The SHAP values of a sample of the rows, and that sample.
pub fn shap_of_sample(
    single: &Model,
    all: &Dataset,
    positive: Option<usize>,
    seed: u64,
    progress: Progress,
) -> (Shap, Dataset) {
    Shap::of_sample(single, all, positive, (MOST_SHAP_ROWS, seed), &|done| progress(0.5 * done))
}
