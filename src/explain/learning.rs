//! How the error falls as trees are added.

use crate::dataset::Dataset;
use crate::forest::{Block, Combine, Predictions, RowSet, median};
use crate::metrics::{NumberScores, mean};
use crate::model::Model;

/// The error of the first few trees of a model, for more and more of them.
#[derive(Clone, Debug, PartialEq)]
pub struct LearningCurve {
    /// Numbers of trees, each with its share of wrong labels or its RMSE.
    pub errors: Vec<(usize, f64)>,
    /// The answers of all the trees, for the rows that have one.
    pub predictions: Predictions,
    /// The number, or the index of the label, of each of those rows.
    pub points: Vec<f64>,
    /// The targets of those rows.
    pub actual: Vec<f64>,
}

/// Some rows' answers at one number of trees.
#[derive(Clone, Default)]
struct Stage {
    rows: Vec<usize>,
    values: Vec<f64>,
}

impl LearningCurve {
    /// For the training rows, pass the rows that each tree `left_out`: a row is then judged by those trees alone.
    pub fn new(model: &Model, dataset: &Dataset, left_out: Option<&[RowSet]>) -> Self {
        let (forest, width) = (&model.forest, model.forest.classes.unwrap_or(1));
        let trees = forest.trees.len();
        let next = |&size: &usize| (size < trees).then(|| (size + size.div_ceil(4)).min(trees));
        let sizes: Vec<usize> = std::iter::successors(Some(1), next).collect();

        let stages_of = |mut block: Block| {
            let rows = block.rows();
            let (mut counts, mut sums) = (vec![0_u32; rows.len()], vec![0.0; rows.len() * width]);
            let mut answers = vec![Vec::new(); if forest.combine == Combine::Median { rows.len() } else { 0 }];
            let mut stages = Vec::new();
            for (number, tree) in forest.trees.iter().enumerate() {
                block.walk(tree, left_out.map(|sets| &sets[number]), |row, leaf| {
                    counts[row] += 1;
                    forest.combine.outputs(tree.leaf(leaf), |output, value| {
                        sums[row * width + output] += value;
                        answers.get_mut(row).into_iter().for_each(|answers| answers.push(value));
                    });
                });
                if number + 1 == sizes[stages.len()] {
                    let mut stage = Stage::default();
                    for row in (0..rows.len()).filter(|&row| counts[row] > 0) {
                        stage.rows.push(rows.start + row);
                        match answers.get_mut(row) {
                            Some(answers) => stage.values.push(median(answers)),
                            None => stage
                                .values
                                .extend(sums[row * width..][..width].iter().map(|sum| sum / f64::from(counts[row]))),
                        }
                    }
                    stages.push(stage);
                }
            }
            stages
        };
        let blocks = Block::map(&dataset.features, 0..dataset.rows(), &forest.trees, stages_of);

        let mut curve = Self {
            errors: Vec::new(),
            predictions: Predictions::empty(forest.classes),
            points: Vec::new(),
            actual: Vec::new(),
        };
        for (stage, &size) in sizes.iter().enumerate() {
            let parts = || blocks.iter().map(|stages| &stages[stage]);
            curve.predictions.values = parts().flat_map(|part| &part.values).copied().collect();
            curve.actual = parts().flat_map(|part| &part.rows).map(|&row| dataset.target.values[row]).collect();
            let points = model.header.settle(&mut curve.predictions, None);
            let error = || match forest.classes {
                Some(_) => mean(points.iter().zip(&curve.actual).map(|(label, actual)| f64::from(label != actual))),
                None => NumberScores::new(&points, &curve.actual).rmse,
            };
            curve.errors.extend((!points.is_empty()).then(|| (size, error())));
            curve.points = points;
        }
        curve
    }
}
