//! Partial dependence with its names, and as a picture.

use maud::Markup;
use serde::Serialize;
use serde_json::{Map, Value};

use super::chart::{Heat, Legend, Plot, RowChart, Scale};
use super::colours::{self, NEUTRAL, PALETTE};
use super::{Speller, words};
use crate::dataset::Schema;
use crate::explain::{Axis, Columns, Dependence};

/// How many classes one picture shows, unless one is asked for.
const MOST_CLASSES: usize = 3;
/// Dashes and their names, for curves of so many classes that their colours may be alike.
const PATTERNS: [(&str, &str); MOST_CLASSES] = [("none", ""), ("8 4", " (dashed)"), ("2 3", " (dotted)")];

/// How a model's answer follows one or two columns.
pub struct Effect<'a> {
    /// The answers.
    pub dependence: Dependence,
    /// The name of each axis.
    pub names: Vec<String>,
    /// The outputs to show, the main one first.
    pub outputs: Vec<usize>,
    /// Whether the outputs were chosen for moving most.
    are_liveliest: bool,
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
        let speller = |axis: &Axis| {
            let words = schema.columns()[columns.of_feature(axis.features.start)].kind.words();
            words.filter(|_| axis.adds_words).map_or(spellers[axis.features.start], Speller::Added)
        };
        let (names, spellers) = dependence.axes.iter().map(|axis| (name(&axis.features), speller(axis))).unzip();
        Self { dependence, names, outputs, are_liveliest: class.is_none(), spellers, schema }
    }

    /// The values along an axis, as text.
    pub fn labels(&self, axis: usize) -> Vec<String> {
        self.dependence.axes[axis].values().map(|value| self.spellers[axis].value(value)).collect()
    }

    /// What an output is: `predicted price`, or `probability of yes`.
    pub fn meaning(&self, output: usize) -> String {
        match self.schema.classes() {
            Some(classes) => format!("probability of {}", classes[output]),
            None => format!("predicted {}", self.schema.target_name()),
        }
    }

    /// A sentence for each category that has more levels than are shown.
    pub fn omitted_levels(&self) -> Vec<String> {
        let sentence = |axis: usize| {
            let (Speller::Level(levels) | Speller::Added(levels)) = self.spellers[axis] else { return None };
            let shown = self.dependence.axes[axis].values().filter(|value| !value.is_nan()).count();
            let ([shown_text, all], name) = ([shown, levels.len()].map(words::count), &self.names[axis]);
            if self.dependence.axes[axis].adds_words {
                return Some(format!(
                    "Each word is added to every row's {name}. Shown: the main {shown_text} of {all}."
                ));
            }
            (shown < levels.len()).then(|| {
                format!("Shown: {shown_text} of the {all} values of {name}. The others are rarer here, or absent.")
            })
        };
        (0..self.names.len()).filter_map(sentence).collect()
    }

    /// A sentence, if classes were left out unasked.
    pub fn omitted_classes(&self) -> Option<String> {
        let (shown, all) = (self.outputs.len(), self.schema.classes()?.len());
        (self.are_liveliest && shown < all)
            .then(|| format!("Shown: the most affected {shown} of {} classes.", words::count(all)))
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
        let colours: Vec<String> = self.outputs.iter().map(|&output| colours::of_class(output)).collect();
        let values: Vec<f64> = self.dependence.axes[0].values().collect();
        let is_dots = matches!(self.spellers[0], Speller::Level(_) | Speller::Added(_))
            || values.iter().filter(|value| !value.is_nan()).count() <= 2;
        let has_many = self.schema.classes().is_some_and(|all| all.len() > PALETTE.len());
        let patterns = if has_many && !is_dots { PATTERNS } else { [PATTERNS[0]; MOST_CLASSES] };
        let mut legend = Legend::default();
        let label = if let [only] = self.outputs[..] {
            self.meaning(only)
        } else {
            for ((&output, colour), (_, pattern)) in self.outputs.iter().zip(&colours).zip(patterns) {
                legend.entry(colour, &(self.meaning(output) + pattern));
            }
            "probability".to_owned()
        };
        self.remark_on_omissions(&mut legend);
        let all = curves.iter().chain(&individual).flatten().copied();
        let answers = Scale::new(&format!("Mean {label}"), all, self.schema.classes().is_some());

        if is_dots {
            let (labels, mut steps) = (self.labels(0), (0..values.len()).collect::<Vec<_>>());
            steps.sort_by(|&a, &b| curves[0][b].total_cmp(&curves[0][a]));
            let mut rows = RowChart::new(steps.iter().map(|&step| &labels[step]), answers);
            let faint = individual.iter().map(|curve| (curve, NEUTRAL, 2.0));
            for (curve, colour, radius) in
                faint.chain(curves.iter().zip(&colours).map(|(curve, colour)| (curve, &**colour, 4.5)))
            {
                steps.iter().enumerate().for_each(|(row, &step)| rows.dot(row, curve[step], 0.0, colour, radius));
            }
            rows.legend = legend;
            return rows.finish(&title);
        }
        let mut plot = Plot::new(Scale::of_feature(&self.names[0], &values, self.spellers[0]), answers);
        let present = |curve: &[f64]| values.iter().copied().zip(curve.to_vec()).filter(|(value, _)| !value.is_nan());
        individual.iter().for_each(|curve| plot.line(present(curve), NEUTRAL, 0.8));
        for ((curve, colour), (dashes, _)) in curves.iter().zip(&colours).zip(patterns) {
            plot.patterned_line(present(curve), colour, dashes);
            plot.dots(present(curve), colour, 2.5, 1.0);
        }
        if let Some(step) = values.iter().position(|value| value.is_nan()) {
            let answers: Vec<String> = curves.iter().map(|curve| self.spell(curve[step])).collect();
            legend.remark(&format!("Where it is missing: {}", answers.join(", ")));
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
        let mut legend = Legend::default();
        legend.remark(&format!("Mean {}", self.meaning(self.outputs[0])));
        self.remark_on_omissions(&mut legend);
        let colour = colours::of_class(self.outputs[0]);
        Heat { rows, columns, cells: answers.iter().map(cell).collect(), colour, legend }
    }

    fn remark_on_omissions(&self, legend: &mut Legend) {
        self.omitted_classes().into_iter().chain(self.omitted_levels()).for_each(|sentence| legend.remark(&sentence));
    }

    fn point(&self, point: usize, individual: &[Vec<f64>]) -> Point {
        let value =
            |(axis, step): (usize, usize)| match (self.dependence.axes[axis].steps[step][0], self.spellers[axis]) {
                (value, speller) if value.is_nan() || matches!(speller, Speller::Number | Speller::WordCount) => {
                    Value::from(value)
                }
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
