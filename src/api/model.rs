//! A trained model, and all that can be asked of it.

use std::path::Path;

use super::{Data, Drift, Error, ErrorKind, Explanation, Options, Predictions, Scores};
use crate::cautions::Caution;
use crate::dataset::Loaded;
use crate::explain::{Columns, EvalSet, Shap, UNFOLLOWED, ranked};
use crate::model::{self, Ask, Judged, Recipe, Trained};
use crate::train::UNWATCHED;
use crate::tuning::{self, Folds, Hyperparameter, Search};

/// A forest, with what it needs to read new rows. The same data and options give the same model on any machine.
#[derive(Clone, Debug)]
pub struct Model {
    model: model::Model,
    notes: Vec<String>,
    holdout: Option<Scores>,
}

impl Model {
    /// Trains as `rf train` does.
    pub fn train(data: &Data, options: &Options) -> Result<Self, Error> {
        let (data, recipe) = options.prepare(data)?;
        Self::fit(&data, &recipe)
    }

    /// Searches the settings that `options` leave open, and trains as `rf tune` does.
    pub fn tune(data: &Data, options: &Options) -> Result<Self, Error> {
        let ((data, recipe), asked) = (options.prepare(data)?, &options.overrides);
        let parameters = Hyperparameter::ALL.into_iter().filter(|parameter| !parameter.is_given(asked)).collect();
        let search = Search {
            parameters,
            folds: data.order.as_ref().map(|_| Search::FORWARD_FOLDS),
            may_add_trees: asked.trees.is_none(),
        };
        Self::fit(&data, &tuning::tune(&data, &recipe, &search, UNWATCHED)?.recipe)
    }

    /// The scores of models that are trained on all but one of so many folds, on the rows that each has not seen.
    pub fn cross_validate(data: &Data, options: &Options, folds: usize) -> Result<Scores, Error> {
        let (data, recipe) = options.prepare(data)?;
        let folds = Folds::new(&data, folds, &recipe)?;
        Ok(Scores::of(&tuning::cross_validate(&data, &recipe, &folds, &Ask::default(), UNWATCHED)?.overall))
    }

    /// Opens a model that this or an earlier release saved.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        Ok(Self { model: model::Model::load(path)?, notes: Vec::new(), holdout: None })
    }

    /// Saves it whole or not at all: in the compact form if the name ends in `.rf`, else as JSON.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        Ok(self.model.save(path)?)
    }

    /// The bytes of an ONNX file that predicts what the model does.
    #[cfg(feature = "onnx")]
    pub fn to_onnx(&self) -> Result<Vec<u8>, Error> {
        crate::export::onnx::to_bytes(&self.model).map_err(|refusal| Error::new(ErrorKind::ModelFile, &refusal))
    }

    /// The columns that it predicts from.
    pub fn columns(&self) -> Vec<&str> {
        self.model.schema().columns().iter().map(|column| column.name.as_str()).collect()
    }

    /// The columns that it predicts; for survival, the time and the event.
    pub fn targets(&self) -> Vec<&str> {
        self.model.schema().target_columns()
    }

    /// The classes of one of several targets, in the order of their probabilities; none if it is a number.
    pub fn classes_of(&self, target: &str) -> Result<&[String], Error> {
        let own = self.model.schema().several().get(self.model.find_target(Some(target))?);
        Ok(own.map_or(self.classes(), |own| own.classes.as_deref().unwrap_or_default()))
    }

    /// Its classes, in the order of their probabilities; none unless it has one target, and that has classes.
    pub fn classes(&self) -> &[String] {
        self.model.schema().classes().unwrap_or_default()
    }

    /// What a user should know about how the training table was read. A saved model does not keep these.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// Its scores on the training rows, each judged by the trees that never saw it.
    pub fn oob_scores(&self) -> Option<Scores> {
        let scores = Scores::of(&self.model.plain_predictor().oob_evaluation()?);
        Some(Scores { training_rows: self.model.header.training.rows, ..scores })
    }

    /// What might flatter those scores. A clean table gives nothing.
    pub fn cautions(&self) -> Vec<Caution> {
        self.model.header.cautions()
    }

    /// With a column of dates, the scores on the latest rows of a small forest grown on the earlier ones.
    pub fn forward_scores(&self) -> Option<Scores> {
        self.model.plain_predictor().forward_evaluation().as_ref().map(Scores::of)
    }

    /// Its scores on the rows that training set aside. A saved model does not keep these.
    pub fn holdout_scores(&self) -> Option<&Scores> {
        self.holdout.as_ref()
    }

    /// Its scores on rows that have the target. Training rows among them are judged out of bag.
    pub fn evaluate(&self, data: &Data) -> Result<Scores, Error> {
        self.model.schema().task().has_target("scoring a model")?;
        let data = data.labelled(self.model.schema())?;
        let (predictor, overlap) = (self.model.plain_predictor(), self.model.overlap(&data));
        let evaluation = match self.model.was_trained_on(&data) {
            true => predictor.oob_evaluation(),
            false => predictor.evaluate_fairly(&data, &overlap)?,
        };
        let flattering = || Error::data("these are training rows, and there are no out-of-bag scores".to_owned());
        Ok(Scores { training_rows: overlap.rows, ..Scores::of(&evaluation.ok_or_else(flattering)?) })
    }

    /// The same for each level of any column, or each quarter of a number. Rows without a value come last, as `None`.
    pub fn evaluate_by(&self, data: &Data, column: &str) -> Result<Vec<(Option<String>, Scores)>, Error> {
        let ((data, segments), predictor) =
            (data.labelled_by(self.model.schema(), column)?, self.model.plain_predictor());
        let Judged { rows, outcomes } = predictor.judge(&data, &self.model.overlap(&data))?;
        let all = segments
            .iter()
            .flat_map(|segments| predictor.score_by(&outcomes, rows.iter().copied(), segments, &data.schema));
        Ok(all.map(|segment| (segment.value, Scores::of(&segment.evaluation))).collect())
    }

    /// How each column differs from the training rows', the most shifted first. The rows need no target.
    pub fn drift(&self, data: &Data) -> Result<Vec<Drift>, Error> {
        let mut comparison = self.model.comparison().map_err(|error| Error::new(ErrorKind::ModelFile, &error))?;
        data.for_each_batch(self.model.schema(), |features| comparison.add(features))?;
        let columns = comparison.columns().into_iter();
        Ok(columns.map(|own| Drift { name: own.name.to_owned(), shift: own.shift, drifted: own.drifted }).collect())
    }

    /// Each row's number, or its label and probabilities.
    pub fn predict(&self, data: &Data) -> Result<Predictions, Error> {
        self.answer(data, &Ask::default())
    }

    /// The same, with the positive class as the label from this probability up, in place of the model's own rule.
    pub fn predict_with_threshold(&self, data: &Data, threshold: f64) -> Result<Predictions, Error> {
        self.answer(data, &Ask { threshold: Some(threshold), ..Ask::default() })
    }

    /// The same, with intervals or sets of classes that hold the truth as often as `level` says, such as 0.9.
    pub fn predict_interval(&self, data: &Data, level: f64) -> Result<Predictions, Error> {
        self.answer(data, &Ask { interval: Some(level), ..Ask::default() })
    }

    /// The same, with these quantiles of each row's number. It needs [`Options::quantile_forest`].
    pub fn predict_quantiles(&self, data: &Data, levels: &[f64]) -> Result<Predictions, Error> {
        self.answer(data, &Ask { quantiles: levels.to_vec(), ..Ask::default() })
    }

    /// For survival, the same with each row's chance of lasting beyond each of these times.
    pub fn predict_survival(&self, data: &Data, times: &[f64]) -> Result<Predictions, Error> {
        self.answer(data, &Ask { times: times.to_vec(), ..Ask::default() })
    }

    /// The columns, from the one that matters most, each with the rise in squared error when it is shuffled. For
    /// anomalies it is the mean size of the column's SHAP values.
    pub fn importance(&self, data: &Data) -> Result<Vec<(&str, f64)>, Error> {
        let (names, data) = (self.columns(), data.labelled(self.model.schema())?);
        let importance = match self.model.finds_anomalies() {
            true => {
                let (shap, rows) = Shap::of_sample(&self.model, &data.dataset, None, (usize::MAX, 0), UNFOLLOWED);
                shap.importance(rows.weights.as_deref())
            }
            false => {
                EvalSet::new(&self.model, &data, usize::MAX, 0)?.permutation_importance(&self.model, 0, UNFOLLOWED)
            }
        };
        Ok(ranked(&importance).into_iter().map(|(column, figures)| (names[column], figures.value)).collect())
    }

    /// What each column added to each row's answer: for survival its risk, and of several targets the first.
    pub fn explain(&self, data: &Data) -> Result<Vec<Explanation>, Error> {
        self.explain_single(data, &*self.model.single(None)?)
    }

    /// The same for the target of this name.
    pub fn explain_target(&self, data: &Data, target: &str) -> Result<Vec<Explanation>, Error> {
        self.explain_single(data, &*self.model.single(Some(target))?)
    }

    fn explain_single(&self, data: &Data, single: &model::Model) -> Result<Vec<Explanation>, Error> {
        let (mut all, columns) = (Vec::new(), Columns::of(self.model.schema()));
        data.for_each_batch(self.model.schema(), |features| {
            let answers = single.predict(features);
            let outputs = Shap::outputs(&answers, None);
            let shap = Shap::new(single.linked(), features, &columns, &outputs, UNFOLLOWED);
            let of_row = |row| Explanation {
                answer: shap.explained[row],
                base: shap.base[row],
                values: shap.row(row).to_vec(),
                reasons: shap.reasons(row, &answers, outputs[row]),
            };
            all.extend((0..features.rows()).map(of_row));
        })?;
        Ok(all)
    }

    fn fit(data: &Loaded, recipe: &Recipe) -> Result<Self, Error> {
        let Trained { model, holdout, .. } = model::Model::train(data, recipe, UNWATCHED)?;
        let notes = data.notes.iter().map(ToString::to_string).collect();
        Ok(Self { model, notes, holdout: holdout.as_ref().map(Scores::of) })
    }

    fn answer(&self, data: &Data, ask: &Ask) -> Result<Predictions, Error> {
        let (predictor, mut all) = (self.model.predictor(ask)?, Predictions::default());
        let mut ranges = self.model.range_check();
        let notes = data.for_each_batch(self.model.schema(), |features| {
            ranges.add(features);
            all.add(&predictor, &predictor.predict(features, 0..features.rows()));
        })?;
        all.notes
            .extend(notes.iter().chain(&ranges.note()).map(ToString::to_string).chain(predictor.beyond_follow_up()));
        Ok(all)
    }
}

impl Options {
    fn prepare(&self, data: &Data) -> Result<(Loaded, Recipe), Error> {
        let data = data.for_training(&self.roles.clone().implying(self.overrides.task()))?;
        let recipe = self.overrides.recipe(data.schema.task(), data.dataset.rows());
        Ok((data, recipe))
    }
}
