//! Everything that the page shows of one target, measured on samples whose sizes bound the time.

use std::ops::Range;

use super::assessment::Assessment;
use super::parts::sampled;
use crate::dataset::Dataset;
use crate::explain::{Axis, Columns, Dependence, EvalSet, Importance, LearningCurve, Progress, Shap, ranked, sample};
use crate::metrics::Outcomes;
use crate::model::{Evaluation, Model};
use crate::report::Effect;
use crate::report::cautions::Caution;

const EFFECT_ROWS: usize = 300;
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

        let (features, columns) = (&eval_set.dataset.features, Columns::of(model.schema()));
        let rows = features.take(&sample(features.rows(), EFFECT_ROWS, seed));
        let effect = |&(column, _): &(usize, Importance)| {
            let own = columns.features(column);
            let steps = if features[own.start].levels.is_some() { EFFECT_LEVELS } else { EFFECT_STEPS };
            let axis = Axis::for_model(model, features, own, steps);
            let progress = |done| progress(0.15 * done / EFFECTS as f64);
            (!axis.steps.is_empty()).then(|| {
                Effect::new(single.schema(), Dependence::new(single, &rows, vec![axis], 0, &progress), positive)
            })
        };
        let effects = importance.iter().take(EFFECTS).filter_map(effect).collect();

        let shap_rows = eval_set.dataset.take(&sample(
            features.rows(),
            Shap::affordable_rows(&model.forest).min(MOST_SHAP_ROWS),
            seed,
        ));
        let outputs = Shap::outputs(&single.predict(&shap_rows.features), positive);
        let shap = Shap::new(single.linked(), &shap_rows.features, &columns, &outputs, &|done| progress(0.5 * done));
        Self {
            model,
            single,
            effect_rows: rows.rows(),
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
