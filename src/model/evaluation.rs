//! Scores with the names and choices that give them meaning, and their JSON form.

use serde::ser::{Serialize, SerializeMap, Serializer};

use super::{Answers, Model, Predictor};
use crate::dataset::{Dataset, Schema};
use crate::metrics::{Confusion, Histogram, Outcomes, PerClass, Scores};
use crate::uncertainty::Coverage;

/// How well a model predicted a set of rows.
#[derive(Clone, Debug, PartialEq)]
pub struct Evaluation {
    /// The scores.
    pub scores: Scores,
    /// The classes' names; none for regression.
    pub classes: Vec<String>,
    /// How many of them, from the first, the model knows.
    pub known_classes: usize,
    /// With two classes, the one that counts as the event.
    pub positive: Option<usize>,
    /// The probability from which the label was the positive class, if one was asked for.
    pub threshold: Option<f64>,
    /// How intervals fared, if they were asked for.
    pub coverage: Option<Coverage>,
}

impl Predictor<'_> {
    /// Scores the model on at least one labelled row. `schema` names the dataset's classes.
    pub fn evaluate(&self, dataset: &Dataset, schema: &Schema) -> Evaluation {
        self.score(&self.outcomes(dataset), schema)
    }

    /// The answers for labelled rows, beside the truth.
    pub fn outcomes(&self, dataset: &Dataset) -> Outcomes {
        let (output, rows) = (self.model.forest.output, dataset.rows());
        let piece = |start: usize| {
            let piece = start..rows.min(start + output.rows_at_once());
            let Answers { points, predictions, .. } = self.predict(&dataset.features, piece.clone());
            Outcomes::new(predictions, points, Outcomes::truth(dataset, piece))
        };
        Outcomes::join(output, (0..rows).step_by(output.rows_at_once()).map(piece))
    }

    /// Scores answers against the truth, whose classes `schema` names.
    pub fn score(&self, outcomes: &Outcomes, schema: &Schema) -> Evaluation {
        let scores = Scores::new(outcomes, schema.output());
        let coverage = self.interval.map(|interval| interval.measure(outcomes));
        let classes = schema.classes().unwrap_or_default().to_vec();
        let known_classes = self.model.forest.output.width();
        Evaluation { scores, classes, known_classes, positive: self.positive, threshold: self.threshold, coverage }
    }

    /// The OOB scores that the model keeps. A threshold is taken to the nearest 0.001.
    pub fn oob_evaluation(&self) -> Option<Evaluation> {
        let mut scores = self.model.header.oob.as_ref()?.scores.clone();
        if let (Scores::Classification(scores), Some(positive), Some(threshold)) =
            (&mut scores, self.positive, self.threshold)
        {
            scores.confusion = scores.histograms[positive].confusion_at(positive, threshold);
        }
        Some(Evaluation {
            scores,
            classes: self.model.schema().classes().unwrap_or_default().to_vec(),
            known_classes: self.model.forest.output.width(),
            positive: self.positive,
            threshold: self.threshold.map(Histogram::nearest_threshold),
            coverage: self.interval.map(|interval| interval.oob),
        })
    }
}

impl Model {
    /// Whether the model fits labelled rows so much better than its OOB rows that it has probably seen them. The
    /// fingerprint only knows the training table whole and in order; this also catches it sorted, cut down or edited.
    pub fn seems_to_know(&self, dataset: &Dataset) -> bool {
        /// Full trees fit their own rows with about 0.4 of the OOB loss. Few rows can do that well by luck.
        const LOSS_SHARE: f64 = 0.55;
        const ROWS: std::ops::Range<usize> = 50..4000;
        let Some(oob) = self.header.oob.as_ref().filter(|_| dataset.rows() >= ROWS.start) else { return false };
        let rows: Vec<u32> = (0..dataset.rows() as u32).step_by(dataset.rows().div_ceil(ROWS.end)).collect();
        let sample = dataset.take(&rows);
        Scores::new(&self.plain_predictor().outcomes(&sample), sample.target.output).loss()
            < LOSS_SHARE * oob.scores.loss()
    }
}

impl Serialize for Evaluation {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(serde::Serialize)]
        struct Named<'a> {
            class: &'a str,
            #[serde(flatten)]
            scores: PerClass,
        }

        /// Written row by row, since thousands of classes make millions of cells.
        struct Matrix<'a>(&'a Confusion);

        impl Serialize for Matrix<'_> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_seq((0..self.0.classes).map(|actual| self.0.row(actual)))
            }
        }

        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("rows", &self.scores.rows())?;
        match &self.scores {
            Scores::Regression(scores) => {
                map.serialize_entry("rmse", &scores.rmse)?;
                map.serialize_entry("mae", &scores.mae)?;
                map.serialize_entry("r2", &scores.r2)?;
                map.serialize_entry("baseline_rmse", &scores.baseline_rmse)?;
            }
            Scores::Classification(scores) => {
                let confusion = &scores.confusion;
                map.serialize_entry("accuracy", &confusion.accuracy())?;
                map.serialize_entry("error", &confusion.error())?;
                map.serialize_entry("baseline_error", &confusion.baseline().1)?;
                map.serialize_entry("accuracy_interval", &confusion.accuracy_interval())?;
                map.serialize_entry("kappa", &confusion.kappa())?;
                map.serialize_entry("balanced_accuracy", &confusion.balanced_accuracy())?;
                map.serialize_entry("log_loss", &scores.log_loss)?;
                map.serialize_entry("baseline_log_loss", &scores.baseline_log_loss(self.known_classes))?;
                map.serialize_entry("brier", &scores.brier)?;
                map.serialize_entry("baseline_brier", &scores.baseline_brier())?;
                map.serialize_entry("roc_auc", &scores.roc_auc(self.positive))?;
                map.serialize_entry("average_precision", &scores.average_precision(self.positive))?;
                map.serialize_entry("positive", &self.positive.map(|class| &self.classes[class]))?;
                map.serialize_entry("threshold", &self.threshold)?;
                map.serialize_entry("classes", &self.classes)?;
                map.serialize_entry("confusion", &Matrix(confusion))?;
                let named =
                    self.classes.iter().zip(confusion.per_class()).map(|(class, scores)| Named { class, scores });
                map.serialize_entry("per_class", &named.collect::<Vec<_>>())?;
            }
        }
        if let Some(Coverage { coverage, mean_width }) = &self.coverage {
            map.serialize_entry("coverage", coverage)?;
            map.serialize_entry("mean_width", mean_width)?;
        }
        map.end()
    }
}
