//! The reasons for an answer, as sentences that need no other column to be understood.

use super::Speller;
use crate::dataset::{Features, Schema, Task};
use crate::explain::{Columns, Shap};
use crate::model::Answers;

/// Words the reasons of one model.
pub struct Letter<'a> {
    schema: &'a Schema,
    columns: Columns,
    spellers: Vec<Speller<'a>>,
}

impl<'a> Letter<'a> {
    /// For a model with this schema.
    pub fn new(schema: &'a Schema) -> Self {
        Self { schema, columns: Columns::of(schema), spellers: Speller::all(schema) }
    }

    /// Exactly `top` texts for a row: its reasons, and then empty ones. `output` is what `shap` explains there.
    pub fn reasons(
        &self,
        rows: &Features,
        (answers, shap): (&Answers, &Shap),
        row: usize,
        output: usize,
        top: usize,
    ) -> Vec<String> {
        let sentence = |column: usize| {
            let feature = self.columns.features(column).start;
            let value = rows[feature].values.get(row);
            if rows[feature].is_text && !value.is_nan() {
                let name = &self.schema.columns()[column].name;
                return format!("the wording of {name} {}", self.effect(shap.row(row)[column], output));
            }
            let value = if value.is_nan() { "not known".to_owned() } else { self.spellers[feature].value(value) };
            format!(
                "{} is {value}, which {}",
                self.schema.columns()[column].name,
                self.effect(shap.row(row)[column], output)
            )
        };
        let mut texts: Vec<String> = shap.reasons(row, answers, output).into_iter().take(top).map(sentence).collect();
        if texts.is_empty() {
            texts.push("no value in this row speaks for the answer; it rests on what is usual".to_owned());
        }
        texts.resize(top, String::new());
        texts
    }

    fn effect(&self, push: f64, output: usize) -> String {
        let (verb, target) = (if push > 0.0 { "raises" } else { "lowers" }, self.schema.target_name());
        let Some(classes) = self.schema.classes() else {
            let predicted = if self.schema.task() == Task::Anomaly { "" } else { "predicted " };
            return format!("{verb} the {predicted}{target} by {}", super::words::figure(push.abs()));
        };
        let points = 100.0 * push.abs();
        let points = if points < 0.1 { "less than 0.1".to_owned() } else { format!("{points:.1}") };
        format!("{verb} the chance that {target} is {} by {points} percentage points", classes[output])
    }
}
