//! From the graph's named inputs to the matrix that a group of trees tests.
//!
//! Each tree has its own order of a category's levels. So a category becomes one column of places for each order,
//! looked up from its level, and every split is a plain threshold. Sets of levels would repeat the order at every split.

use std::collections::BTreeMap;

use indexmap::IndexSet;

use super::dates;
use super::graph::Builder;
use super::proto::{Attribute, DOUBLE, STRING, Tensor, ValueInfo};
use crate::dataset::{ColumnKind, Schema, SchemaColumn};
use crate::forest::{LevelPlaces, Shape};

/// For each feature, a column of numbers, or each row's level with the count of levels, which stands for any other text.
pub struct Inputs(Vec<(String, Option<usize>)>);

/// The columns that some trees test: for each feature, its distinct orders. A number has just `None`.
#[derive(Default)]
pub struct Columns<'a>(BTreeMap<usize, IndexSet<Option<&'a [u32]>>>);

impl Inputs {
    /// Starts a graph with one input for each column. The schema has no free text.
    pub fn declare(schema: &Schema) -> (Builder, Self) {
        let info = |column: &SchemaColumn| {
            ValueInfo::per_row(&column.name, if column.kind.levels().is_some() { STRING } else { DOUBLE }, None)
        };
        let names: Vec<&str> = schema.columns().iter().map(|column| column.name.as_str()).collect();
        let mut builder = Builder::new(schema.columns().iter().map(info).collect(), &names);
        let prepare = |SchemaColumn { name, kind, .. }: &SchemaColumn| match kind {
            ColumnKind::Category { levels } => vec![(level_of(&mut builder, name, levels), Some(levels.len()))],
            ColumnKind::Date { parts, time_only, .. } => {
                let seconds = number_of(&mut builder, name, &[]);
                parts.iter().map(|&part| (dates::part(&mut builder, &seconds, part, *time_only), None)).collect()
            }
            _ => vec![(number_of(&mut builder, name, &schema.missing_numbers(name)), None)],
        };
        let inputs = Self(schema.columns().iter().flat_map(prepare).collect());
        (builder, inputs)
    }

    /// Adds the steps that make the matrix of `columns`.
    pub fn matrix(&self, builder: &mut Builder, columns: &Columns) -> String {
        let part = |(&feature, orders): (&usize, &IndexSet<Option<&[u32]>>)| {
            let (value, Some(levels)) = &self.0[feature] else { return self.0[feature].0.clone() };
            let row = |level: usize| orders.iter().map(move |&places| LevelPlaces::value(places, level));
            let places: Vec<f64> = (0..*levels).flat_map(row).chain(vec![f64::NAN; orders.len()]).collect();
            let mut table = Tensor::doubles(&places);
            table.dims = vec![*levels as i64 + 1, orders.len() as i64];
            let table = builder.constant(table);
            builder.apply("Gather", &[&table, value], Vec::new())
        };
        let parts: Vec<String> = columns.0.iter().map(part).collect();
        builder.concat(&parts)
    }
}

impl<'a> Columns<'a> {
    pub fn add(&mut self, tree: &'a Shape) {
        // A lone leaf is written under a split on the first column, so there must be one.
        let mut features: Vec<usize> =
            tree.splits().map(|split| split.feature).chain(self.0.is_empty().then_some(0)).collect();
        features.sort_unstable();
        features.dedup();
        features.into_iter().for_each(|feature| _ = self.0.entry(feature).or_default().insert(tree.places(feature)));
    }

    /// How many columns there are beyond one for each feature.
    pub fn extra(&self) -> usize {
        self.0.values().map(|orders| orders.len() - 1).sum()
    }

    /// Where in the matrix each feature that `tree` tests is.
    pub fn places(&self, tree: &'a Shape) -> BTreeMap<usize, usize> {
        let mut start = 0;
        let place = |(&feature, orders): (&usize, &IndexSet<_>)| {
            start += orders.len();
            Some((feature, start - orders.len() + orders.get_index_of(&tree.places(feature))?))
        };
        self.0.iter().filter_map(place).collect()
    }
}

fn level_of(builder: &mut Builder, input: &str, levels: &[String]) -> String {
    let attributes = vec![
        Attribute::of_strings("keys_strings", levels),
        Attribute::of_ints("values_int64s", (0..levels.len() as i64).collect()),
        Attribute::of_int("default_int64", levels.len() as i64),
    ];
    builder.apply("LabelEncoder", &[input], attributes)
}

/// `blanks` are the numbers that stood for a missing value in training.
fn number_of(builder: &mut Builder, input: &str, blanks: &[f64]) -> String {
    let mut value = builder.with("Unsqueeze", input, Tensor::ints(&[1]), Vec::new());
    for &blank in blanks {
        let is_blank = builder.with("Equal", &value, Tensor::doubles(&[blank]), Vec::new());
        let missing = builder.constant(Tensor::doubles(&[f64::NAN]));
        value = builder.apply("Where", &[is_blank, missing, value], Vec::new());
    }
    value
}
