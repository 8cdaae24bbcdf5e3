//! Partial dependence: the model's answers when every row is given the same value of a column, for a range of values.

use std::ops::Range;

use super::{Columns, Progress, impurity_importance, ranked};
use crate::dataset::Features;
use crate::metrics::mean;
use crate::model::Model;

/// The most values of features, or of answers, that are held at once.
const MOST_VALUES: usize = 1 << 22;

/// The values to try for one column. All of them occur in the data.
#[derive(Clone, Debug, PartialEq)]
pub struct Axis {
    /// The features that are set together.
    pub features: Range<usize>,
    /// For each step, a value for each of those features. A step for missing values comes last.
    pub steps: Vec<Vec<f64>>,
    /// Whether each step is instead the index of one word to add to a text, or NaN for none.
    pub adds_words: bool,
}

impl Axis {
    /// At most `most` steps, and one more if values are missing: spread over the values, or the commonest levels.
    ///
    /// The first of the features sets the order, and the others come from the same row, so a date keeps its own weekday.
    pub fn new(data: &Features, features: Range<usize>, most: usize) -> Self {
        let values = data[features.start].values.to_vec();
        let (gaps, mut rows): (Vec<u32>, Vec<u32>) =
            (0..values.len() as u32).partition(|&row| values[row as usize].is_nan());
        let value = |row: &u32| values[*row as usize];
        rows.retain(|row| value(row).is_finite());
        rows.sort_by(|a, b| value(a).total_cmp(&value(b)));
        let mut ties: Vec<&[u32]> = rows.chunk_by(|a, b| value(a) == value(b)).collect();
        let is_category = data[features.start].levels.is_some();
        if is_category {
            ties.sort_by_key(|rows| std::cmp::Reverse(rows.len()));
        }
        let mut chosen: Vec<u32> = if is_category || ties.len() <= most {
            ties.iter().take(most).map(|rows| rows[0]).collect()
        } else {
            // The middles of equal shares leave out the extremes, where few rows would stretch the picture. The root
            // keeps one common value, such as zero, from taking every step.
            let mut total = 0.0;
            let end = |rows: &&[u32]| {
                total += (rows.len() as f64).sqrt();
                total
            };
            let ends: Vec<f64> = ties.iter().map(end).collect();
            let middle = |step: usize| total * (step as f64 + 0.5) / most as f64;
            (0..most).map(|step| ties[ends.partition_point(|&end| end < middle(step))][0]).collect()
        };
        chosen.dedup_by_key(|row| value(row));
        chosen.extend(gaps.first());
        let parts: Vec<Vec<f64>> =
            data[features.clone()].iter().map(|part| part.values.take(&chosen).to_vec()).collect();
        let steps = (0..chosen.len()).map(|step| parts.iter().map(|part| part[step]).collect()).collect();
        Self { features, steps, adds_words: false }
    }

    /// As [`Self::new`], but free text gets the `most` words that the model's splits gain most by.
    pub fn for_model(model: &Model, data: &Features, features: Range<usize>, most: usize) -> Self {
        if !data[features.start].is_text || features.len() == 1 {
            return Self::new(data, features, most);
        }
        let each_alone = Columns::with_widths(vec![1; data.len()]);
        let gains = impurity_importance(&model.forest, model.header.recipe.settings.criterion, &each_alone);
        let words = ranked(&gains[features.start + 1..features.end]).into_iter().take(most);
        let steps = words.map(|(word, _)| word as f64).chain([f64::NAN]).map(|word| vec![word]).collect();
        Self { features, steps, adds_words: true }
    }

    /// What a step gives one of the features, unless it leaves each row its own value.
    fn setting(&self, step: usize, part: usize) -> Option<f64> {
        let step = &self.steps[step];
        if self.adds_words { (step[0] + 1.0 == part as f64).then_some(1.0) } else { Some(step[part]) }
    }

    /// The value that stands for each step: that of the first feature.
    pub fn values(&self) -> impl Iterator<Item = f64> {
        self.steps.iter().map(|step| step[0])
    }
}

/// The model's answers over a grid of values: numbers, or probabilities as `predict` gives them.
#[derive(Clone, Debug, PartialEq)]
pub struct Dependence {
    /// The columns that vary. The points of the grid run through the last fastest.
    pub axes: Vec<Axis>,
    /// For each point, the mean over the rows of each output.
    pub effects: Vec<Vec<f64>>,
    /// For each point, the answers of a few rows: by row, then output.
    pub individual: Vec<Vec<f64>>,
}

impl Dependence {
    /// Predicts at least one row at every point, and keeps the answers of `individual` evenly spaced rows too.
    pub fn new(model: &Model, rows: &Features, axes: Vec<Axis>, individual: usize, progress: Progress) -> Self {
        let (count, width) = (rows.rows(), model.forest.output.width());
        let individual = individual.min(count);
        let points: Vec<usize> = (0..axes.iter().map(|axis| axis.steps.len()).product()).collect();
        let mut found = Self { axes, effects: Vec::new(), individual: Vec::new() };
        for batch in points.chunks((MOST_VALUES / (count * rows.len().max(width))).max(1)) {
            let repeated: Vec<u32> = batch.iter().flat_map(|_| 0..count as u32).collect();
            let mut features = rows.take(&repeated).to_vec();
            for (place, axis) in found.axes.iter().enumerate() {
                for (part, feature) in features[axis.features.clone()].iter_mut().enumerate() {
                    let settings = batch.iter().map(|&point| axis.setting(found.steps(point)[place], part));
                    let by_row = settings.flat_map(|setting| std::iter::repeat_n(setting, count));
                    feature.values = by_row.zip(feature.values.to_vec()).map(|(set, own)| set.unwrap_or(own)).collect();
                }
            }
            for answers in model.predict(&Features::new(features)).predictions.values.chunks_exact(count * width) {
                found
                    .effects
                    .push((0..width).map(|output| mean(answers[output..].iter().copied().step_by(width))).collect());
                let kept = (0..individual).flat_map(|index| &answers[index * count / individual * width..][..width]);
                found.individual.push(kept.copied().collect());
            }
            progress(batch.len() as f64 / points.len() as f64);
        }
        found
    }

    /// A point's step along each axis.
    pub fn steps(&self, mut point: usize) -> Vec<usize> {
        let mut steps = vec![0; self.axes.len()];
        for (step, axis) in steps.iter_mut().zip(&self.axes).rev() {
            (*step, point) = (point % axis.steps.len(), point / axis.steps.len());
        }
        steps
    }

    /// The effect on one output at each point.
    pub fn curve(&self, output: usize) -> Vec<f64> {
        self.effects.iter().map(|effects| effects[output]).collect()
    }

    /// The same for each of the rows whose own answers were kept.
    pub fn individual_curves(&self, output: usize) -> Vec<Vec<f64>> {
        let (Some(effects), Some(answers)) = (self.effects.first(), self.individual.first()) else { return Vec::new() };
        let curve = |place| self.individual.iter().map(|answers| answers[place]).collect();
        (output..answers.len()).step_by(effects.len()).map(curve).collect()
    }

    /// The outputs, from the one that moves most over the grid to the one that moves least.
    pub fn liveliest_outputs(&self) -> Vec<usize> {
        let reach = |output: usize| {
            let curve = self.curve(output).into_iter();
            curve.clone().fold(f64::MIN, f64::max) - curve.fold(f64::MAX, f64::min)
        };
        let mut outputs: Vec<(usize, f64)> =
            (0..self.effects.first().map_or(0, Vec::len)).map(|output| (output, reach(output))).collect();
        outputs.sort_by(|a, b| b.1.total_cmp(&a.1));
        outputs.into_iter().map(|(output, _)| output).collect()
    }
}
