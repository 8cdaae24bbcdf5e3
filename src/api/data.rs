//! Rows to learn from or to predict: a file, or columns in memory.

use std::path::Path;

use super::Error;
use crate::dataset::{self, Batches, Features, Loaded, Note, Roles, Schema, Segments};
use crate::read::{ReadOptions, Source};
use crate::table::{Cells, Column, Numbers, Table, Texts, quoted};

/// A table. Its columns are matched to a model's by name, or by position if it began as a matrix.
#[derive(Clone, Debug)]
pub struct Data {
    origin: Origin,
}

#[derive(Clone, Debug)]
enum Origin {
    File(Source, ReadOptions),
    /// The first `unnamed` columns came from a matrix.
    Memory {
        table: Table,
        unnamed: usize,
    },
}

impl Data {
    /// A file in any form that `rf` reads. It is opened when it is used, and only for the columns that are needed.
    pub fn from_file(path: impl AsRef<Path>) -> Self {
        Self::from_file_with_missing(path, [""; 0])
    }

    /// The same, with more spellings of a missing value: `TEXT` for every column, or `COLUMN=TEXT`.
    pub fn from_file_with_missing(
        path: impl AsRef<Path>,
        missing: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        let options = ReadOptions { na: missing.into_iter().map(Into::into).collect(), ..ReadOptions::default() };
        Self { origin: Origin::File(Source::new(path.as_ref()), options) }
    }

    /// Numbers, row after row, with NaN for a missing one. The columns are called `x0`, `x1` and so on.
    pub fn from_matrix(values: &[f64], columns: usize) -> Result<Self, Error> {
        if values.is_empty() || !values.len().is_multiple_of(columns) {
            return Err(Error::data(format!("{} values are not whole rows of {columns}", values.len())));
        }
        let column = |(index, numbers)| Column::new(format!("x{index}"), Cells::Numbers(numbers));
        let all = Numbers::from_rows(values, columns).into_iter().enumerate().map(column).collect();
        let table = Table { columns: all, rows: values.len() / columns, ..Table::default() };
        Ok(Self { origin: Origin::Memory { table, unnamed: columns } })
    }

    /// A table without columns, to add some to.
    pub fn empty() -> Self {
        Self { origin: Origin::Memory { table: Table::default(), unnamed: 0 } }
    }

    /// Adds a column of numbers, with NaN for a missing one.
    pub fn with_numbers(self, name: &str, values: impl IntoIterator<Item = f64>) -> Result<Self, Error> {
        let numbers: Numbers = values.into_iter().collect();
        self.with(name, numbers.len(), Cells::Numbers(numbers))
    }

    /// Adds a column of text, which is read as the cells of a file would be: as labels, levels, dates or numbers.
    pub fn with_texts(self, name: &str, cells: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self, Error> {
        let cells: Vec<_> = cells.into_iter().collect();
        self.with(name, cells.len(), Cells::Texts(Texts::new(cells.iter().map(AsRef::as_ref))))
    }

    fn with(mut self, name: &str, rows: usize, cells: Cells) -> Result<Self, Error> {
        let problem = match &mut self.origin {
            Origin::File(..) => "cannot be added to a file".to_owned(),
            Origin::Memory { table, .. } if table.names().any(|other| other == name) => "is there already".to_owned(),
            Origin::Memory { table, .. } if !table.columns.is_empty() && table.rows != rows => {
                format!("has {rows} rows, but the table has {}", table.rows)
            }
            Origin::Memory { table, .. } => {
                table.rows = rows;
                table.columns.push(Column::new(name, cells));
                return Ok(self);
            }
        };
        Err(Error::data(format!("the column {} {problem}", quoted(name))))
    }

    pub(super) fn for_training(&self, roles: &Roles) -> Result<Loaded, Error> {
        Ok(match &self.origin {
            Origin::File(source, options) => dataset::load(std::slice::from_ref(source), options, roles)?,
            Origin::Memory { table, unnamed } => {
                // A matrix is all features, even where a column happens to count the rows.
                let others = roles
                    .targets
                    .iter()
                    .chain(&roles.event)
                    .chain(&roles.weight)
                    .chain(&roles.group)
                    .chain(&roles.ignore);
                let is_free = |name: &&str| others.clone().all(|other| other != name);
                let use_anyway = table.names().take(*unnamed).filter(is_free).map(String::from).collect();
                dataset::from_table(table, &Roles { use_anyway, ..roles.clone() })?
            }
        })
    }

    pub(super) fn labelled(&self, schema: &Schema) -> Result<Loaded, Error> {
        Ok(match &self.origin {
            Origin::File(source, options) => dataset::load_like(source, options, schema)?,
            Origin::Memory { table, unnamed } => dataset::table_like(&named_like(table, *unnamed, schema)?, schema)?,
        })
    }

    pub(super) fn labelled_by(&self, schema: &Schema, by: &str) -> Result<(Loaded, Option<Segments>), Error> {
        Ok(match &self.origin {
            Origin::File(source, options) => dataset::load_like_by(source, options, schema, Some(by))?,
            Origin::Memory { table, unnamed } => {
                let data = self.labelled(schema)?;
                let segments = dataset::table_segments(&named_like(table, *unnamed, schema)?, &data, by)?;
                (data, Some(segments))
            }
        })
    }

    /// Shows `visit` the features of all the rows, a batch at a time.
    pub(super) fn for_each_batch(&self, schema: &Schema, mut visit: impl FnMut(&Features)) -> Result<Vec<Note>, Error> {
        match &self.origin {
            Origin::File(source, options) => {
                let mut batches = Batches::open(source, options, schema, &[])?;
                while let Some(batch) = batches.next_batch()? {
                    visit(&batch.features);
                }
                Ok(batches.notes())
            }
            Origin::Memory { table, unnamed } => {
                let (features, notes) = dataset::features_like(&named_like(table, *unnamed, schema)?, schema)?;
                [features].iter().filter(|features| features.rows() > 0).for_each(visit);
                Ok(notes)
            }
        }
    }
}

/// The table, with a matrix's columns standing for those of the model that it does not name.
fn named_like(table: &Table, unnamed: usize, schema: &Schema) -> Result<Table, Error> {
    let mut table = table.clone();
    let (matrix, named) = table.columns.split_at_mut(unnamed);
    let wanted = schema.columns().iter().map(|column| &column.name);
    let wanted: Vec<&String> = wanted.filter(|&name| named.iter().all(|column| column.name != *name)).collect();
    // A matrix that was trained on may hold the target, or columns that were left out, as well.
    let is_spare = |column: &Column| {
        schema
            .target_columns()
            .into_iter()
            .chain(schema.weight_name())
            .chain(schema.group_name())
            .any(|name| name == column.name)
    };
    let is_by_name = wanted.iter().all(|&name| matrix.iter().any(|column| column.name == *name))
        && matrix.iter().rev().take(1).all(|last| is_spare(last) || wanted.contains(&&last.name));
    if unnamed > 0 && !is_by_name {
        if unnamed != wanted.len() {
            return Err(Error::data(format!("the matrix has {unnamed} columns, but the model takes {}", wanted.len())));
        }
        matrix.iter_mut().zip(wanted).for_each(|(column, name)| column.name.clone_from(name));
    }
    Ok(table)
}
