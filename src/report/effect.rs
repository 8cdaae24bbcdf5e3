//! Partial dependence with its names, and as a picture.

use maud::Markup;
use serde::Serialize;
use serde_json::{Map, Value};

use super::chart::{Heat, Legend, Plot, RowChart, Scale};
use super::svg::PALETTE;
use super::{Speller, words};
use crate::dataset::Schema;
use crate::explain::{Columns, Dependence};

/// How many classes one picture shows, unless one is asked for.
const MOST_CLASSES: usize = 3;

/// How a model's answer follows one or two columns.
pub struct Effect<'a> {
    /// The answers.
    pub dependence: Dependence,
    /// The name of each axis.
    pub names: Vec<String>,
    /// The outputs to show, the main one first.
    pub outputs: Vec<usize>,
    spellers: Vec<Speller<'a>>,
    schema: &'a Schema,
}

#[derive(Serialize)]
struct Point {
    value: Value,
    effect: f64,
    #[serde(skip_serializing_if = "Map::is_empty")]
    by_class: Map<String, Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    individual: Vec<f64>,
}

impl<'a> Effect<'a> {
    /// The effect on `class`, or else on the number, or on the classes that move most.
    pub fn new(schema: &'a Schema, dependence: Dependence, class: Option<usize>) -> Self {
        let (columns, spellers, features) = (Columns::of(schema), Speller::all(schema), schema.feature_names());
        let name = |own: &std::ops::Range<usize>| {
            let column = columns.of_feature(own.start);
            if columns.features(column) == *own {
                schema.columns()[column].name.clone()
            } else {
                features[own.start].clone()
            }
        };
        let mut outputs = class.map_or_else(|| dependence.liveliest_outputs(), |class| vec![class]);
        outputs.truncate(if dependence.axes.len() == 1 { MOST_CLASSES } else { 1 });
        let (names, spellers) =
            dependence.axes.iter().map(|axis| (name(&axis.features), spellers[axis.features.start])).unzip();
        Self { dependence, names, outputs, spellers, schema }
    }

    /// The values along an axis, as text.
    pub fn labels(&self, axis: usize) -> Vec<String> {
        self.dependence.axes[axis].values().map(|value| self.spellers[axis].value(value)).collect()
    }

    /// What an output is: `predicted price`, or `probability of yes`.
    pub fn meaning(&self, output: usize) -> String {
        match self.schema.classes() {
            Some(classes) => format!("probability of {}", words::short(&classes[output])),
            None => format!("predicted {}", words::short(self.schema.target_name())),
        }
    }

    /// An answer as text.
    pub fn spell(&self, answer: f64) -> String {
        if self.schema.classes().is_some() { words::percent(answer) } else { words::figure(answer) }
    }

    /// The effect as an SVG picture: curves, dots for a category, or shaded cells for two columns.
    pub fn svg(&self) -> String {
        self.picture().into_string()
    }

    pub(super) fn picture(&self) -> Markup {
        let title = format!("The effect of {}", self.names.join(" and "));
        if self.names.len() == 2 {
            return self.heat().finish(&title);
        }
        let curves: Vec<Vec<f64>> = self.outputs.iter().map(|&output| self.dependence.curve(output)).collect();
        let individual = self.dependence.individual_curves(self.outputs[0]);
        let (label, mut legend) = match self.outputs[..] {
            [only] => (self.meaning(only), Legend::default()),
            _ => {
                let entry = |(&output, colour)| (Some(colour), self.meaning(output));
                ("probability".to_owned(), Legend(self.outputs.iter().zip(PALETTE).map(entry).collect()))
            }
        };
        let all = curves.iter().chain(&individual).flatten().copied();
        let answers = Scale::new(&format!("Mean {label}"), all, self.schema.classes().is_some());
        let values: Vec<f64> = self.dependence.axes[0].values().collect();

        if matches!(self.spellers[0], Speller::Level(_)) || values.iter().filter(|value| !value.is_nan()).count() <= 2 {
            let (labels, mut steps) = (self.labels(0), (0..values.len()).collect::<Vec<_>>());
            steps.sort_by(|&a, &b| curves[0][b].total_cmp(&curves[0][a]));
            let mut rows = RowChart::new(steps.iter().map(|&step| labels[step].clone()).collect(), answers);
            let faint = individual.iter().map(|curve| (curve, PALETTE[5], 2.0));
            for (curve, colour, radius) in
                faint.chain(curves.iter().zip(PALETTE).map(|(curve, colour)| (curve, colour, 4.5)))
            {
                steps.iter().enumerate().for_each(|(row, &step)| rows.dot(row, curve[step], 0.0, colour, radius));
            }
            rows.legend = legend;
            return rows.finish(&title);
        }
        let mut plot = Plot::new(Scale::of_feature(&self.names[0], &values, self.spellers[0]), answers);
        let present = |curve: &[f64]| values.iter().copied().zip(curve.to_vec()).filter(|(value, _)| !value.is_nan());
        individual.iter().for_each(|curve| plot.line(present(curve), PALETTE[5], 0.8));
        for (curve, colour) in curves.iter().zip(PALETTE) {
            plot.line(present(curve), colour, 2.5);
            plot.dots(present(curve), colour, 2.5, 1.0);
        }
        if let Some(step) = values.iter().position(|value| value.is_nan()) {
            let answers: Vec<String> = curves.iter().map(|curve| self.spell(curve[step])).collect();
            legend.0.push((None, format!("Where it is missing: {}", answers.join(", "))));
        }
        plot.legend = legend;
        plot.finish(&title)
    }

    fn heat(&self) -> Heat {
        let answers = self.dependence.curve(self.outputs[0]);
        let (low, high) =
            answers.iter().fold((f64::MAX, f64::MIN), |(low, high), &answer| (low.min(answer), high.max(answer)));
        let cell = |&answer: &f64| (if high > low { (answer - low) / (high - low) } else { 0.0 }, self.spell(answer));
        let [rows, columns] = [0, 1].map(|axis| (self.names[axis].clone(), self.labels(axis)));
        let legend = Legend(vec![(None, format!("Mean {}", self.meaning(self.outputs[0])))]);
        Heat { rows, columns, cells: answers.iter().map(cell).collect(), legend }
    }

    fn point(&self, point: usize, individual: &[Vec<f64>]) -> Point {
        let value =
            |(axis, step): (usize, usize)| match (self.dependence.axes[axis].steps[step][0], self.spellers[axis]) {
                (value, speller) if value.is_nan() || speller == Speller::Number => Value::from(value),
                (value, speller) => speller.value(value).into(),
            };
        let mut values: Vec<Value> = self.dependence.steps(point).into_iter().enumerate().map(value).collect();
        let (effects, classes) = (&self.dependence.effects[point], self.schema.classes().unwrap_or_default());
        Point {
            value: if values.len() == 1 { values.remove(0) } else { values.into() },
            effect: effects[self.outputs[0]],
            by_class: classes.iter().cloned().zip(effects.iter().map(|&effect| effect.into())).collect(),
            individual: individual.iter().map(|curve| curve[point]).collect(),
        }
    }
}

impl Serialize for Effect<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Named<'a> {
            features: &'a [String],
            class: Option<&'a String>,
            points: Vec<Point>,
        }
        let individual = self.dependence.individual_curves(self.outputs[0]);
        let points = (0..self.dependence.effects.len()).map(|point| self.point(point, &individual)).collect();
        let class = self.schema.classes().map(|classes| &classes[self.outputs[0]]);
        Named { features: &self.names, class, points }.serialize(serializer)
    }
}
