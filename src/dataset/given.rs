//! A dataset from columns whose types the caller knows, such as those of a data frame. Nothing is guessed or left out.

use super::learn::encode_all;
use super::{Dataset, Features, Loaded, NamedTarget, Output, Schema};
use crate::table::{Case, Typed, quoted, tidy};

impl Schema {
    /// The schema and the features of named columns, to predict no target, one or several; or for `survival`, a time
    /// and an event. The error says what is wrong.
    ///
    /// # Panics
    /// If the columns differ in length, or one is [`Typed::Empty`].
    pub fn learn(
        columns: Vec<(String, Typed)>,
        targets: &mut [NamedTarget],
        survival: bool,
    ) -> Result<(Self, Features), String> {
        let columns = columns.into_iter().map(|(name, typed)| (tidy(&name).into(), typed)).collect();
        let (columns, features) = encode_all(columns, Case::AsGiven, &mut Vec::new());
        for NamedTarget { name, values, classes, .. } in &mut *targets {
            *name = tidy(name).into_owned();
            while columns.iter().any(|column| column.name == *name) {
                name.push('_');
            }
            if values.len() != features.rows() || !Output::of_classes(classes.as_deref()).holds(values) {
                return Err(format!("{} does not have a finite value for each row", quoted(name)));
            }
        }
        if survival && !matches!(targets, [_, event] if event.values.contains(&1.0)) {
            return Err("no row has the event".to_owned());
        }
        let schema = Self::new(columns, Case::AsGiven).predicting(targets, survival);
        schema.validate().map(|()| (schema, features))
    }
}

impl Loaded {
    /// Features of `schema`, with the values of each of its targets. Rows of weight zero are dropped.
    pub fn new(
        schema: Schema,
        features: Features,
        mut targets: Vec<Vec<f64>>,
        weights: Option<Vec<f64>>,
    ) -> Result<Self, String> {
        let rows = features.rows();
        if targets.iter().chain(&weights).any(|values| values.len() != rows) {
            return Err(format!("there are {rows} rows, but not as many targets and weights"));
        }
        targets.extend(targets.is_empty().then(|| vec![0.0; rows]));
        let target = schema.target_from(targets).ok_or("a target is not finite, or a time is negative")?;
        let mut dataset = Dataset { features, target, weights, groups: None };
        let is_zero = |row: usize| dataset.weights.as_ref().is_some_and(|weights| weights[row] == 0.0);
        let dropped_rows: Vec<usize> = (0..rows).filter(|&row| is_zero(row)).collect();
        if !dropped_rows.is_empty() {
            dataset = dataset.take(&(0..rows as u32).filter(|&row| !is_zero(row as usize)).collect::<Vec<_>>());
        }
        Ok(Self { dropped_rows, ..Self::whole(dataset, schema) })
    }
}
