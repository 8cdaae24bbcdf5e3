//! The reasons for an answer: the SHAP values that point its way.

use super::Shap;
use crate::dataset::Output;
use crate::model::Answers;

impl Shap {
    /// The columns that moved a row towards its answer, the strongest first. For a number, those on its side of the
    /// base; for classes, those that raise `explained` if it is the label, and otherwise those that lower it.
    pub fn reasons(&self, row: usize, answers: &Answers, explained: usize) -> Vec<usize> {
        let rises = match answers.predictions.output {
            Output::Number | Output::Several { .. } | Output::Hazards(_) => self.explained[row] >= self.base[row],
            Output::Classes(_) => answers.points[row] as usize == explained,
        };
        let push = |column: usize| if rises { self.row(row)[column] } else { -self.row(row)[column] };
        let mut columns: Vec<usize> = (0..self.row(row).len()).filter(|&column| push(column) > 0.0).collect();
        columns.sort_by(|&a, &b| push(b).total_cmp(&push(a)));
        columns
    }
}
