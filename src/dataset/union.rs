//! One schema for tables that have the same columns, but may each lack some levels or classes.

use std::collections::{BTreeMap, BTreeSet};

use super::levels::{self, Levels};
use super::matcher::Matcher;
use super::{ColumnKind, Schema, SchemaColumn, Task};
use crate::read::Dialect;
use crate::table::{Case, Texts, quoted};

/// Where one schema's classes and levels are in a union.
pub(crate) struct Renumbering {
    /// The new index of each class.
    pub classes: Vec<u32>,
    /// For each feature whose levels differ from the union's, the new index of each.
    pub levels: BTreeMap<usize, Vec<u32>>,
}

/// Why two schemas have no union. Each variant's message is its documentation.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[allow(missing_docs)]
#[non_exhaustive]
pub enum SchemaDifference {
    #[error("one is a {} of {}, the other a {} of {}", .one.0, quoted(&.one.1), .other.0, quoted(&.other.1))]
    Target { one: (Task, String), other: (Task, String) },
    #[error("their leaves follow the times or the scales of different tables")]
    TargetScale,
    #[error("their weights or groups do not come from the same columns")]
    WeightOrGroup,
    #[error("their spellings of a missing value are not the same")]
    MissingTexts,
    #[error("their rule for letter case is not the same")]
    Case,
    #[error("one was read from Parquet or a workbook by the rules of an earlier release")]
    Revision,
    #[error("feature {} is {} in one and {} in the other", .index + 1, described(.columns[0].as_ref()), described(.columns[1].as_ref()))]
    Column { index: usize, columns: Box<[Option<SchemaColumn>; 2]> },
    #[error("they know different words of {}, since each chose the commonest in its own rows", quoted(.column))]
    Words { column: String },
    #[error("the unit of {} is not the same", quoted(.column))]
    Unit { column: String },
}

/// All that must agree in a column.
fn described(column: Option<&SchemaColumn>) -> String {
    let Some(SchemaColumn { name, kind, .. }) = column else { return "absent".to_owned() };
    match kind {
        ColumnKind::Number => format!("the number `{name}`"),
        ColumnKind::Category { .. } => format!("the category `{name}`"),
        ColumnKind::Text { .. } => format!("the free text `{name}`"),
        ColumnKind::Date { parts, .. } => {
            format!("the date `{name}` ({})", parts.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "))
        }
    }
}

impl Schema {
    /// Why this schema and `other` have no union, if so.
    pub(crate) fn difference(&self, other: &Self) -> Option<SchemaDifference> {
        let target = |schema: &Self| (schema.task(), schema.target.clone());
        let revision = |schema: &Self| schema.dialect.as_ref().map(|dialect| dialect.revision);
        let has_stored_values = |schema: &Self| schema.dialect.as_ref().is_some_and(Dialect::has_stored_values);
        let differs = |&index: &usize| described(self.columns.get(index)) != described(other.columns.get(index));
        Some(if target(self) != target(other) {
            SchemaDifference::Target { one: target(self), other: target(other) }
        } else if self.target_kind != other.target_kind {
            SchemaDifference::TargetScale
        } else if (&self.weight, &self.group) != (&other.weight, &other.group) {
            SchemaDifference::WeightOrGroup
        } else if self.missing_texts() != other.missing_texts() {
            SchemaDifference::MissingTexts
        } else if self.case != other.case && !(self.fits_words() && other.fits_words()) {
            SchemaDifference::Case
        } else if revision(self) != revision(other) && (has_stored_values(self) || has_stored_values(other)) {
            SchemaDifference::Revision
        } else if let Some(index) = (0..self.columns.len().max(other.columns.len())).find(differs) {
            SchemaDifference::Column {
                index,
                columns: [self, other].map(|schema| schema.columns.get(index).cloned()).into(),
            }
        } else if let Some((column, _)) =
            self.columns.iter().zip(&other.columns).find(|(one, other)| one.kind.words() != other.kind.words())
        {
            SchemaDifference::Words { column: column.name.clone() }
        } else {
            let ((column, _), _) = self.units().zip(other.units()).find(|((_, one), (_, other))| one != other)?;
            SchemaDifference::Unit { column: column.clone() }
        })
    }

    fn units(&self) -> impl Iterator<Item = (&String, &Option<String>)> {
        self.columns.iter().map(|column| (&column.name, &column.unit)).chain([(&self.target, &self.target_unit)])
    }

    /// Each spelling of "missing", with its column if it is not for all.
    fn missing_texts(&self) -> BTreeSet<(Option<&String>, &String)> {
        let own = self.column_na.iter().flat_map(|(column, texts)| texts.iter().map(move |text| (Some(column), text)));
        self.na.iter().map(|text| (None, text)).chain(own).collect()
    }

    /// Whether the default rule for spellings leaves all levels and classes as they are.
    fn fits_words(&self) -> bool {
        let mut lists = self.columns.iter().filter_map(|column| column.kind.levels()).chain(self.classes());
        let stays = |list: &[String]| {
            levels::of_category(&Texts::new(list.iter().map(String::as_str)), Case::Words).names.len() == list.len()
        };
        self.case == Case::Words || (self.case == Case::AsGiven && lists.all(stays))
    }

    /// The union of schemas that have no [difference](Self::difference), whatever their order, and where each one's
    /// indices go.
    pub(crate) fn union(schemas: &[&Self]) -> (Self, Vec<Renumbering>) {
        let first = schemas.iter().min_by_key(|schema| serde_json::to_string(schema).ok()).expect("there is a schema");
        let mut union = (*first).clone();
        if schemas.iter().any(|schema| schema.case != union.case) {
            union.case = if schemas.iter().all(|schema| schema.fits_words()) { Case::Words } else { Case::AsGiven };
        }
        let case = union.case;
        if let Some(classes) = &mut union.classes {
            widen(classes, schemas.iter().filter_map(|schema| schema.classes()), |all| levels::of_target(all, case));
        }
        for (index, column) in union.columns.iter_mut().enumerate() {
            let columns = schemas.iter().map(|schema| &schema.columns[index]);
            column.missing = columns.clone().any(|column| column.missing);
            match &mut column.kind {
                ColumnKind::Category { levels } => {
                    widen(levels, columns.filter_map(|column| column.kind.levels()), |all| {
                        levels::of_category(all, case)
                    });
                }
                // Where the files disagree, a new one must show its own order.
                ColumnKind::Date { order, .. } => {
                    let mut orders =
                        columns.filter_map(
                            |column| if let ColumnKind::Date { order, .. } = column.kind { order } else { None },
                        );
                    *order = orders.next().filter(|&first| orders.all(|order| order == first));
                }
                ColumnKind::Number | ColumnKind::Text { .. } => {}
            }
        }
        let renumbering = |schema: &&Self| {
            let changed = union.feature_columns().into_iter().enumerate().filter_map(|(feature, column)| {
                let (own, all) = (schema.columns[column].kind.levels()?, union.columns[column].kind.levels()?);
                (own != all).then(|| (feature, places(own, all, case)))
            });
            let classes = places(schema.classes().unwrap_or_default(), union.classes().unwrap_or_default(), case);
            Renumbering { classes, levels: changed.collect() }
        };
        let renumberings = schemas.iter().map(renumbering).collect();
        (union, renumberings)
    }
}

/// Lists that already agree keep their order.
fn widen<'a>(
    own: &mut Vec<String>,
    lists: impl Iterator<Item = &'a [String]> + Clone,
    sort: impl Fn(&Texts) -> Levels,
) {
    if lists.clone().any(|list| list != own) {
        let mut all: Vec<&str> = lists.flatten().map(String::as_str).collect();
        all.sort_unstable();
        *own = sort(&Texts::new(all)).names;
    }
}

/// A name that no table could have given gets a place out of range, which the check of a tree then reports.
fn places(own: &[String], all: &[String], case: Case) -> Vec<u32> {
    if own == all {
        return (0..own.len() as u32).collect();
    }
    let matcher = Matcher::new(all, case);
    own.iter().map(|name| matcher.find(name, None).unwrap_or(all.len()) as u32).collect()
}
