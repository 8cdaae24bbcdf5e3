//! A dataset from columns whose types the caller knows, such as those of a data frame. Nothing is guessed or left out.

use super::learn::encode_all;
use super::{Dataset, Features, Loaded, Schema, Target};
use crate::table::{Case, Typed, tidy};

impl Schema {
    /// The schema and the features of named columns. The error says what is wrong.
    ///
    /// # Panics
    /// If the columns differ in length, or one is [`Typed::Empty`].
    pub fn learn(
        columns: Vec<(String, Typed)>,
        target: &str,
        classes: Option<Vec<String>>,
    ) -> Result<(Self, Features), String> {
        let columns = columns.into_iter().map(|(name, typed)| (tidy(&name).into(), typed)).collect();
        let (columns, features) = encode_all(columns, Case::AsGiven, &mut Vec::new());
        let mut target = tidy(target).into_owned();
        while columns.iter().any(|column| column.name == target) {
            target.push('_');
        }
        let schema = Self { classes, ..Self::new(target, columns, Case::AsGiven) };
        schema.validate().map(|()| (schema, features))
    }
}

impl Loaded {
    /// Features of `schema`, with each row's number or class index. Rows of weight zero are dropped.
    pub fn new(
        schema: Schema,
        features: Features,
        targets: Vec<f64>,
        weights: Option<Vec<f64>>,
    ) -> Result<Self, String> {
        let (rows, output) = (features.rows(), schema.output());
        if targets.len() != rows || weights.as_ref().is_some_and(|weights| weights.len() != rows) {
            return Err(format!("there are {rows} rows, but not as many targets and weights"));
        }
        let mut dataset = Dataset { features, target: Target { values: targets, output }, weights, groups: None };
        let is_zero = |row: usize| dataset.weights.as_ref().is_some_and(|weights| weights[row] == 0.0);
        let dropped_rows: Vec<usize> = (0..rows).filter(|&row| is_zero(row)).collect();
        if !dropped_rows.is_empty() {
            dataset = dataset.take(&(0..rows as u32).filter(|&row| !is_zero(row as usize)).collect::<Vec<_>>());
        }
        Ok(Self { dropped_rows, ..Self::whole(dataset, schema) })
    }
}
