//! How well a model does on a table, measured on a sample whose size bounds the time.

use crate::dataset::Loaded;
use crate::explain::{EvalKind, EvalSet, LearningCurve};
use crate::metrics::Outcomes;
use crate::model::{Evaluation, Model, Predictor};
use crate::report::cautions::{self, Caution};
use crate::train::Error;

/// The rows behind the curves and the importance.
const ROWS: std::ops::RangeInclusive<usize> = 300..=20_000;
/// The most probabilities that those rows may have between them.
const MOST_VALUES: usize = 1 << 20;

pub struct Assessment {
    pub eval_set: EvalSet,
    pub evaluation: Evaluation,
    /// The rows that training set aside, unless they are the evaluation's own.
    pub holdout: Option<(Evaluation, Outcomes)>,
    pub cautions: Vec<Caution>,
    pub curve: LearningCurve,
}

impl Assessment {
    pub fn new(predictor: &Predictor, data: &Loaded, seed: u64) -> Result<Self, Error> {
        let model = predictor.model;
        let most_rows = (MOST_VALUES / model.forest.output.width()).clamp(*ROWS.start(), *ROWS.end());
        let eval_set = EvalSet::new(model, data, most_rows, seed)?;
        let mut curve = LearningCurve::new(model, &eval_set.dataset, eval_set.left_out.as_deref());
        if let Some((class, threshold)) = predictor.positive.zip(predictor.threshold) {
            let Outcomes { points, probabilities, .. } = &mut curve.outcomes;
            let label = |row| if probabilities.get(row, class) >= threshold { class } else { 1 - class };
            *points = (0..points.len()).map(|row| label(row) as f64).collect();
        }
        let evaluation = evaluate(predictor, data, &eval_set, &curve)?;
        let (holdout, cautions) = (holdout(predictor, data, &eval_set)?, cautions::all(model, data, &eval_set));
        Ok(Self { eval_set, evaluation, holdout, cautions, curve })
    }

    /// That of one of several targets, whose own `model` is given.
    pub fn of_target(&self, index: usize, model: &Model) -> Self {
        let (eval_set, own) = (self.eval_set.of_target(index), |all: &Evaluation| all.targets[index].1.clone());
        let holdout = |(all, outcomes): &(Evaluation, Outcomes)| Some((own(all), outcomes.of_targets().nth(index)?.0));
        Self {
            curve: LearningCurve::new(model, &eval_set.dataset, eval_set.left_out.as_deref()),
            eval_set,
            evaluation: own(&self.evaluation),
            holdout: self.holdout.as_ref().and_then(holdout),
            cautions: self.cautions.clone(),
        }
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
