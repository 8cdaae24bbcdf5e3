//! One schema for tables that have the same columns, but may each lack some levels or classes.

use std::collections::BTreeMap;

use super::levels::{self, Matcher};
use super::{ColumnKind, Schema, SchemaColumn};
use crate::table::{Texts, quoted};

/// Where one schema's classes and levels are in a union.
pub(crate) struct Renumbering {
    /// The new index of each class.
    pub classes: Vec<u32>,
    /// For each feature whose levels differ from the union's, the new index of each.
    pub levels: BTreeMap<usize, Vec<u32>>,
}

impl Schema {
    /// Why this schema and `other` have no union, if so.
    pub(crate) fn difference(&self, other: &Self) -> Option<String> {
        let target = |schema: &Self| format!("{} of {}", schema.task(), quoted(&schema.target));
        let column = |schema: &Self, index: usize| match schema.columns.get(index) {
            None => "absent".to_owned(),
            Some(SchemaColumn { name, kind: ColumnKind::Number, .. }) => format!("the number `{name}`"),
            Some(SchemaColumn { name, kind: ColumnKind::Category { .. }, .. }) => format!("the category `{name}`"),
            Some(SchemaColumn { name, kind: ColumnKind::Date { parts, .. }, .. }) => {
                format!("the date `{name}` ({})", parts.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "))
            }
        };
        if (self.task(), &self.target) != (other.task(), &other.target) {
            return Some(format!("one is a {}, the other a {}", target(self), target(other)));
        }
        if (&self.weight, &self.group) != (&other.weight, &other.group) {
            return Some("their --weight or --group is not the same".to_owned());
        }
        let mut pairs =
            (0..self.columns.len().max(other.columns.len())).map(|at| (at, column(self, at), column(other, at)));
        let (index, one, other) = pairs.find(|(_, one, other)| one != other)?;
        Some(format!("feature {} is {one} in one and {other} in the other", index + 1))
    }

    /// The union of schemas that have no [difference](Self::difference), and where each one's indices go.
    pub(crate) fn union(schemas: &[&Self]) -> (Self, Vec<Renumbering>) {
        let mut union = schemas[0].clone();
        if let Some(classes) = &mut union.classes {
            widen(classes, schemas.iter().filter_map(|schema| schema.classes()), levels::of_target);
        }
        for (index, column) in union.columns.iter_mut().enumerate() {
            let columns = schemas.iter().map(|schema| &schema.columns[index]);
            column.missing = columns.clone().any(|column| column.missing);
            if let ColumnKind::Category { levels } = &mut column.kind {
                widen(levels, columns.filter_map(|column| column.kind.levels()), levels::of_category);
            }
        }
        for text in schemas.iter().flat_map(|schema| &schema.na) {
            if !union.na.contains(text) {
                union.na.push(text.clone());
            }
        }
        let renumbering = |schema: &&Self| {
            let changed = union.feature_columns().into_iter().enumerate().filter_map(|(feature, column)| {
                let (own, all) = (schema.columns[column].kind.levels()?, union.columns[column].kind.levels()?);
                (own != all).then(|| (feature, places(own, all)))
            });
            let classes = places(schema.classes().unwrap_or_default(), union.classes().unwrap_or_default());
            Renumbering { classes, levels: changed.collect() }
        };
        let renumberings = schemas.iter().map(renumbering).collect();
        (union, renumberings)
    }
}

/// Lists that already agree keep their order.
fn widen<'a>(
    first: &mut Vec<String>,
    lists: impl Iterator<Item = &'a [String]> + Clone,
    sort: fn(&Texts) -> Vec<String>,
) {
    if lists.clone().any(|list| list != first) {
        *first = sort(&Texts::new(lists.flatten().map(String::as_str)));
    }
}

/// A name that no table could have given gets a place out of range, which the check of a tree then reports.
fn places(own: &[String], all: &[String]) -> Vec<u32> {
    if own == all {
        return (0..own.len() as u32).collect();
    }
    let matcher = Matcher::new(all);
    own.iter().map(|name| matcher.find(name, None).unwrap_or(all.len()) as u32).collect()
}
