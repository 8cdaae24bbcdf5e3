//! What a model knows of its columns: enough to turn any table with those columns into the forest's features.

use std::collections::BTreeMap;

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::TargetKind;
use crate::read::{Dialect, Expected, Missing, MissingTexts, ReadOptions};
use crate::table::{Case, DateOrder, DatePart, quoted};

/// The target and the input columns of a model, and how its training file was read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Schema {
    pub(super) target: String,
    pub(super) classes: Option<Vec<String>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) target_unit: Option<String>,
    #[serde(default, skip_serializing_if = "TargetKind::is_single")]
    pub(super) target_kind: TargetKind,
    pub(super) columns: Vec<SchemaColumn>,
    pub(super) weight: Option<String>,
    pub(super) group: Option<String>,
    pub(super) na: Vec<String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) column_na: BTreeMap<String, Vec<String>>,
    #[serde(default = "as_given", skip_serializing_if = "is_as_given")]
    pub(super) case: Case,
    pub(super) dialect: Option<Dialect>,
}

fn as_given() -> Case {
    Case::AsGiven
}

fn is_as_given(case: &Case) -> bool {
    *case == Case::AsGiven
}

/// An input column.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SchemaColumn {
    /// Its name.
    pub name: String,
    /// Its type.
    #[serde(flatten)]
    pub kind: ColumnKind,
    /// The unit that its numbers were written with; `s` for durations.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
    /// Whether any training row lacked a value here.
    pub missing: bool,
}

/// The type of an input column.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum ColumnKind {
    /// One feature: the number.
    Number,
    /// One feature: the position of the cell's level.
    Category {
        /// The levels, sorted.
        levels: Vec<String>,
    },
    /// One feature for each part.
    Date {
        /// The parts.
        parts: Vec<DatePart>,
        /// The order of day and month in training, where that mattered.
        order: Option<DateOrder>,
        /// Whether the cells are times of day without a date.
        time_only: bool,
    },
    /// Free text. One feature counts its words, and one for each of `words` says whether that is among them.
    Text {
        /// The commonest words of training, in falling order.
        words: Vec<String>,
    },
}

impl ColumnKind {
    /// How many features a column of this kind yields.
    pub fn features(&self) -> usize {
        match self {
            Self::Number | Self::Category { .. } => 1,
            Self::Date { parts, .. } => parts.len(),
            Self::Text { words } => 1 + words.len(),
        }
    }

    /// The words of free text.
    pub fn words(&self) -> Option<&[String]> {
        if let Self::Text { words } = self { Some(words) } else { None }
    }

    /// The levels of a category.
    pub fn levels(&self) -> Option<&[String]> {
        if let Self::Category { levels } = self { Some(levels) } else { None }
    }
}

impl Schema {
    /// For a table that came from no file, and has yet to be given its target.
    pub(super) fn new(columns: Vec<SchemaColumn>, case: Case) -> Self {
        let (na, column_na) = Default::default();
        Self {
            target: String::new(),
            classes: None,
            target_unit: None,
            target_kind: TargetKind::Single,
            columns,
            weight: None,
            group: None,
            na,
            column_na,
            case,
            dialect: None,
        }
    }

    /// The name of what is predicted: the target column, or the names of several with commas between.
    pub fn target_name(&self) -> &str {
        &self.target
    }

    /// The classes, as training first spelled them; `None` unless there is one target, and it has classes.
    pub fn classes(&self) -> Option<&[String]> {
        self.classes.as_deref()
    }

    /// The input columns.
    pub fn columns(&self) -> &[SchemaColumn] {
        &self.columns
    }

    /// The column that held the weights.
    pub fn weight_name(&self) -> Option<&str> {
        self.weight.as_deref()
    }

    /// The column that held the groups.
    pub fn group_name(&self) -> Option<&str> {
        self.group.as_deref()
    }

    /// The numbers that stood for a missing value in a column in training.
    pub fn missing_numbers(&self, column: &str) -> Vec<f64> {
        self.missing(column).values
    }

    /// Whether training was told of any spelling of a missing value.
    pub fn has_own_missing(&self) -> bool {
        !(self.na.is_empty() && self.column_na.is_empty())
    }

    /// Those spellings, for one column.
    pub(crate) fn missing(&self, column: &str) -> Missing {
        let texts = [&self.na[..], self.column_na.get(column).map_or(&[], Vec::as_slice)].concat();
        Missing::new(&texts, self.dialect.as_ref().and_then(|dialect| dialect.decimal))
    }

    /// The class that a user's text names: as written, in another letter case, or by value.
    pub fn find_class(&self, label: &str) -> Option<usize> {
        super::matcher::Matcher::new(self.classes()?, self.case).find(label, None)
    }

    /// For each feature, the position of its column.
    pub fn feature_columns(&self) -> Vec<usize> {
        let repeated = |(index, column): (usize, &SchemaColumn)| std::iter::repeat_n(index, column.kind.features());
        self.columns.iter().enumerate().flat_map(repeated).collect()
    }

    /// Each column, with the positions of its features.
    pub fn column_features(&self) -> impl Iterator<Item = (&SchemaColumn, std::ops::Range<usize>)> {
        self.columns.iter().scan(0, |end, column| {
            *end += column.kind.features();
            Some((column, *end - column.kind.features()..*end))
        })
    }

    /// For each feature, how many levels it has; `None` where its values are ordered.
    pub fn feature_levels(&self) -> Vec<Option<usize>> {
        self.feature_columns().into_iter().map(|column| self.columns[column].kind.levels().map(<[_]>::len)).collect()
    }

    /// For each feature, its name: that of its column, or one like `when (weekday)` or `review (late)`.
    pub fn feature_names(&self) -> Vec<String> {
        let names = |column: &SchemaColumn| match &column.kind {
            ColumnKind::Date { parts, .. } => parts.iter().map(|part| format!("{} ({part})", column.name)).collect(),
            ColumnKind::Text { words } => {
                let parts = ["word count"].into_iter().chain(words.iter().map(String::as_str));
                parts.map(|part| format!("{} ({part})", column.name)).collect()
            }
            _ => vec![column.name.clone()],
        };
        self.columns.iter().flat_map(names).collect()
    }

    /// Checks a schema that came from a file. The error says what is wrong.
    pub fn validate(&self) -> Result<(), String> {
        distinct("column", self.columns.iter().map(|column| column.name.as_str()).chain(self.target_columns()))?;
        if self.columns.is_empty() {
            return Err("it has no input columns".into());
        }
        self.validate_targets()?;
        for column in &self.columns {
            let levels = column.kind.levels();
            distinct("level", levels.unwrap_or_default())?;
            distinct("word", column.kind.words().unwrap_or_default())?;
            if let ColumnKind::Date { parts, .. } = &column.kind {
                distinct("part", &parts.iter().map(DatePart::to_string).collect::<Vec<_>>())?;
            }
            if column.kind.features() == 0 || levels.is_some_and(<[_]>::is_empty) {
                return Err(format!("column {} has no levels or parts", quoted(&column.name)));
            }
        }
        Ok(())
    }

    /// How to read a file for this model: the options, and what training says of levels and of missing values.
    pub(super) fn reading(&self, options: &ReadOptions) -> (ReadOptions, Expected) {
        let missing = MissingTexts { everywhere: self.na.clone(), by_column: self.column_na.clone() };
        let names = self.columns.iter().map(|column| column.name.clone()).collect();
        let case = options.case.or(Some(self.case));
        (ReadOptions { case, ..options.clone() }, Expected { names, dialect: self.dialect.clone(), missing })
    }
}

pub(super) fn distinct<'a, T>(noun: &str, names: impl IntoIterator<Item = &'a T>) -> Result<(), String>
where
    T: AsRef<str> + ?Sized + 'a,
{
    let mut seen = HashSet::default();
    match names.into_iter().map(T::as_ref).find(|name| !seen.insert(*name)) {
        Some(name) => Err(format!("the {noun} {} is listed twice", quoted(name))),
        None => Ok(()),
    }
}
