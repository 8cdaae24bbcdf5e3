//! Scores with the names and choices that give them meaning, and their JSON form.

use serde::ser::{Serialize, SerializeMap, Serializer};

use super::{Answers, Predictor};
use crate::dataset::{Dataset, Schema, Segments, TargetColumn, Task};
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
    /// The probability from which the label was the positive class, if one was stored or asked for.
    pub threshold: Option<f64>,
    /// If the model was told what a miss costs in false alarms: the class that can be missed, and that cost.
    pub cost: Option<(usize, f64)>,
    /// How intervals fared, if they were asked for.
    pub coverage: Option<Coverage>,
    /// The name and the evaluation of each of several targets.
    pub targets: Vec<(String, Evaluation)>,
}

/// The scores of the rows that share a value.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct SegmentScores {
    /// The level, or the ends of the quarter; `None` for the rows without a value.
    pub value: Option<String>,
    /// Their scores.
    #[serde(flatten)]
    pub evaluation: Evaluation,
}

impl Evaluation {
    /// What the mistakes cost per row, in false alarms; and what the cheaper of flagging all rows or none would.
    pub fn mean_costs(&self) -> Option<[f64; 2]> {
        let (Some((class, cost)), Scores::Classification(scores)) = (self.cost, &self.scores) else { return None };
        let (mut events, mut others, mut paid) = (0.0, 0.0, 0.0);
        for &(actual, predicted, rows) in &scores.confusion.cells {
            *if actual == class { &mut events } else { &mut others } += rows;
            if (actual == class) != (predicted == class) {
                paid += if actual == class { cost * rows } else { rows };
            }
        }
        Some([paid, f64::min(cost * events, others)].map(|total| total / (events + others)))
    }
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
            Outcomes::of_rows(predictions, points, dataset.truth(), piece)
        };
        Outcomes::join(output, (0..rows).step_by(output.rows_at_once()).map(piece))
    }

    /// Scores answers against the truth, whose classes `schema` names.
    pub fn score(&self, outcomes: &Outcomes, schema: &Schema) -> Evaluation {
        let scores = Scores::new(outcomes, schema.output());
        let coverage = self.interval.map(|interval| interval.measure(outcomes));
        Evaluation { coverage, ..self.evaluation(scores, schema) }
    }

    /// Scores each segment that has rows. `rows` says which of the segmented rows each outcome is for.
    pub fn score_by(
        &self,
        outcomes: &Outcomes,
        rows: impl IntoIterator<Item = usize>,
        segments: &Segments,
        schema: &Schema,
    ) -> Vec<SegmentScores> {
        let mut members = vec![Vec::new(); segments.names.len()];
        rows.into_iter().enumerate().for_each(|(place, row)| members[segments.of_row[row]].push(place));
        let score = |(places, value): (&Vec<usize>, &Option<String>)| SegmentScores {
            value: value.clone(),
            evaluation: self.score(&outcomes.take(places), schema),
        };
        members.iter().zip(&segments.names).filter(|(places, _)| !places.is_empty()).map(score).collect()
    }

    /// The OOB scores that the model keeps. A threshold other than its own is taken to the nearest 0.001.
    pub fn oob_evaluation(&self) -> Option<Evaluation> {
        let evaluation = self.stored_evaluation(self.model.header.oob.as_ref()?.scores.clone());
        Some(Evaluation { coverage: self.interval.map(|interval| interval.oob), ..evaluation })
    }

    /// The scores on the latest training rows, of a small forest grown on the earlier ones. It takes a column of dates.
    pub fn forward_evaluation(&self) -> Option<Evaluation> {
        Some(self.stored_evaluation(self.model.header.checks.forward.as_ref()?.scores.clone()))
    }

    fn stored_evaluation(&self, mut scores: Scores) -> Evaluation {
        if let (Scores::Classification(scores), Some(positive), Some(threshold)) =
            (&mut scores, self.positive, self.threshold)
        {
            scores.confusion = scores.histograms[positive].confusion_at(positive, threshold);
        }
        let evaluation = self.evaluation(scores, self.model.schema());
        Evaluation {
            threshold: self.threshold.map(Histogram::nearest_threshold).or(evaluation.threshold),
            ..evaluation
        }
    }

    fn evaluation(&self, scores: Scores, schema: &Schema) -> Evaluation {
        let header = &self.model.header;
        // Naming the other class changes the point of view, and not the labels.
        let stored = |(class, threshold)| if Some(class) == self.positive { threshold } else { 1.0 - threshold };
        let own_scores = if let Scores::Several(all) = &scores { &all[..] } else { &[] };
        let of_target = |(scores, target): (&Scores, &TargetColumn)| Evaluation {
            scores: scores.clone(),
            classes: target.classes.clone().unwrap_or_default(),
            known_classes: target.channels.width,
            positive: target.positive,
            threshold: None,
            cost: None,
            coverage: None,
            targets: Vec::new(),
        };
        let names = schema.several().iter().map(|target| target.name.clone());
        Evaluation {
            targets: names.zip(own_scores.iter().zip(schema.several()).map(of_target)).collect(),
            scores,
            classes: schema.classes().unwrap_or_default().to_vec(),
            known_classes: self.model.forest.output.width(),
            positive: self.positive,
            threshold: self.threshold.or(header.threshold().map(stored)),
            cost: header.positive_class().zip(header.recipe.decision.cost),
            coverage: None,
        }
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

        #[derive(serde::Serialize)]
        struct OfTarget<'a> {
            name: &'a str,
            task: Task,
            #[serde(flatten)]
            evaluation: &'a Evaluation,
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
            Scores::Survival(scores) => {
                map.serialize_entry("events", &scores.events)?;
                map.serialize_entry("concordance", &scores.concordance)?;
                map.serialize_entry("integrated_brier", &scores.integrated_brier)?;
                map.serialize_entry("baseline_integrated_brier", &scores.baseline_integrated_brier)?;
            }
            Scores::Several(_) => {
                let task = |own: &Self| if own.classes.is_empty() { Task::Regression } else { Task::Classification };
                let all = self.targets.iter().map(|(name, own)| OfTarget { name, task: task(own), evaluation: own });
                map.serialize_entry("targets", &all.collect::<Vec<_>>())?;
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
                if let Some([cost, baseline]) = self.mean_costs() {
                    map.serialize_entry("mean_cost", &cost)?;
                    map.serialize_entry("baseline_mean_cost", &baseline)?;
                }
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
