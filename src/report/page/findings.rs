//! Everything that the page shows, measured on samples whose sizes bound the time.

use std::ops::Range;

use super::parts::sampled;
use crate::dataset::{Dataset, Loaded};
use crate::explain::{
    Axis, Columns, Dependence, EvalKind, EvalSet, Importance, LearningCurve, Progress, Shap, ranked, sample,
};
use crate::metrics::Outcomes;
use crate::model::{Evaluation, Model, Predictor};
use crate::report::Effect;
use crate::report::cautions::{self, Caution};
use crate::train::Error;

/// The rows behind the curves and the importance.
const EVAL_ROWS: usize = 20_000;
/// The most probabilities that those rows may have between them.
const EVAL_VALUES: usize = 1 << 20;
const EFFECT_ROWS: usize = 300;
const EFFECT_STEPS: usize = 16;
const EFFECT_LEVELS: usize = 40;
const EFFECTS: usize = 6;
const MOST_SHAP_ROWS: usize = 400;

pub struct Findings<'a> {
    pub model: &'a Model,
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
    pub fn new(predictor: &Predictor<'a>, data: &Loaded, seed: u64, progress: Progress) -> Result<Self, Error> {
        let (model, positive) = (predictor.model, predictor.positive);
        let most_rows = EVAL_ROWS.min(EVAL_VALUES / model.forest.output.width()).max(EFFECT_ROWS);
        let eval_set = EvalSet::new(model, data, most_rows, seed)?;
        let mut curve = LearningCurve::new(model, &eval_set.dataset, eval_set.left_out.as_deref());
        if let Some((class, threshold)) = positive.zip(predictor.threshold) {
            let Outcomes { points, probabilities, .. } = &mut curve.outcomes;
            let label = |row| if probabilities.get(row, class) >= threshold { class } else { 1 - class };
            *points = (0..points.len()).map(|row| label(row) as f64).collect();
        }
        let evaluation = evaluate(predictor, data, &eval_set, &curve)?;
        let (holdout, cautions) = (holdout(predictor, data, &eval_set)?, cautions::all(model, data, &eval_set));
        progress(0.1);
        let importance = ranked(&eval_set.permutation_importance(model, seed, &|done| progress(0.25 * done)));

        let (features, columns) = (&eval_set.dataset.features, Columns::of(model.schema()));
        let rows = features.take(&sample(features.rows(), EFFECT_ROWS, seed));
        let effect = |&(column, _): &(usize, Importance)| {
            let own = columns.features(column);
            let steps = if features[own.start].levels.is_some() { EFFECT_LEVELS } else { EFFECT_STEPS };
            let axis = Axis::new(features, own, steps);
            let progress = |done| progress(0.15 * done / EFFECTS as f64);
            (!axis.steps.is_empty())
                .then(|| Effect::new(model.schema(), Dependence::new(model, &rows, vec![axis], 0, &progress), positive))
        };
        let effects = importance.iter().take(EFFECTS).filter_map(effect).collect();

        let shap_rows = eval_set.dataset.take(&sample(
            features.rows(),
            Shap::affordable_rows(&model.forest).min(MOST_SHAP_ROWS),
            seed,
        ));
        let outputs = Shap::outputs(&model.predict(&shap_rows.features), positive);
        let shap = Shap::new(model.linked(), &shap_rows.features, &columns, &outputs, &|done| progress(0.5 * done));
        Ok(Self {
            model,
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
        })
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

fn holdout(predictor: &Predictor, data: &Loaded, eval_set: &EvalSet) -> Result<Option<(Evaluation, Outcomes)>, Error> {
    if eval_set.kind != EvalKind::OutOfBag || predictor.model.header.recipe.holdout.is_none() {
        return Ok(None);
    }
    let rows = predictor.model.training_set(data)?.and_then(|training| training.holdout);
    Ok(rows.map(|rows| predictor.outcomes(&rows)).map(|outcomes| (predictor.score(&outcomes, &data.schema), outcomes)))
}

/// The scores are of all rows where that is cheap: the model holds those of its out-of-bag rows.
fn evaluate(
    predictor: &Predictor,
    data: &Loaded,
    eval_set: &EvalSet,
    curve: &LearningCurve,
) -> Result<Evaluation, Error> {
    if curve.outcomes.actual.is_empty() {
        return Err(Error::Data(
            "no tree left any of these rows out, so they cannot judge the model; give it other rows".to_owned(),
        ));
    }
    if eval_set.kind != EvalKind::OutOfBag && eval_set.population == data.dataset.rows() {
        let fair = predictor.evaluate_fairly(data, &eval_set.overlap)?;
        return Ok(fair.unwrap_or_else(|| predictor.evaluate(&data.dataset, &data.schema)));
    }
    Ok(predictor
        .oob_evaluation()
        .filter(|_| eval_set.kind == EvalKind::OutOfBag)
        .unwrap_or_else(|| predictor.score(&curve.outcomes, &data.schema)))
}
