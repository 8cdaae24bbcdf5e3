//! How the error falls as trees are added.

use crate::dataset::Dataset;
use crate::forest::{Block, Predictions, RowSet, RunningAnswers};
use crate::metrics::{Outcomes, Scores};
use crate::model::Model;

/// The error of the first few trees of each of a model's groups, for more and more of them.
#[derive(Clone, Debug, PartialEq)]
pub struct LearningCurve {
    /// Numbers of trees, each with its [error](Scores::error_of_points).
    pub errors: Vec<(usize, f64)>,
    /// The answers of all the trees, for the rows that have one.
    pub outcomes: Outcomes,
}

impl LearningCurve {
    /// For the training rows, pass the rows that each tree `left_out`: a row is then judged by those trees alone.
    pub fn new(model: &Model, dataset: &Dataset, left_out: Option<&[RowSet]>) -> Self {
        let (forest, output) = (&model.forest, model.forest.output);
        let trees = forest.groups[0].trees;
        let next = |&size: &usize| (size < trees).then(|| (size + size.div_ceil(4)).min(trees));
        let sizes: Vec<usize> = std::iter::successors(Some(1), next).collect();

        let steps_of = |block: Block| {
            let (rows, mut answers) = (block.rows(), RunningAnswers::new(forest, block, left_out));
            let step = |&size: &usize| {
                let added = answers.add_trees(size as f64 / trees as f64, forest.combine);
                let (judged, mut predictions) = answers.answered();
                let points = model.header.settle(&mut predictions, None);
                if size < trees {
                    predictions = Predictions::empty(output);
                }
                (
                    added,
                    Outcomes::of_rows(predictions, points, dataset.truth(), judged.iter().map(|row| rows.start + row)),
                )
            };
            sizes.iter().map(step).collect::<Vec<_>>().into_iter()
        };
        let mut blocks = Block::map(&dataset.features, 0..dataset.rows(), &forest.trees, steps_of);

        let mut curve = Self { errors: Vec::new(), outcomes: Outcomes::join(output, []) };
        for _ in &sizes {
            let (added, parts): (Vec<usize>, Vec<Outcomes>) = blocks.iter_mut().filter_map(Iterator::next).unzip();
            curve.outcomes = Outcomes::join(output, parts);
            let error = Scores::error_of_points(&curve.outcomes, dataset.target.output);
            curve.errors.extend(error.map(|error| (added[0], error)));
        }
        curve
    }
}
