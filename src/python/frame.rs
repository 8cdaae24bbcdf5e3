//! NumPy's arrays as the library's columns. The arrays are only borrowed, so they are read without the interpreter.

use std::ops::Range;
use std::sync::{Mutex, OnceLock};

use anyhow::{Result, anyhow, ensure};
use indexmap::IndexMap;
use numpy::{Element, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;
use rayon::prelude::*;

use super::pool::locked;
use super::work;
use crate::dataset::{self, ColumnKind, Feature, Features, Note, Schema, SchemaColumn};
use crate::forest::Inputs;
use crate::read::Missing;
use crate::table::{Cells, Column, Dates, Float, Numbers, Table, Texts, Typed, quoted};

/// What Python passes: a contiguous matrix, or a list of contiguous columns.
#[derive(FromPyObject)]
pub enum Arrays<'py> {
    Singles(PyReadonlyArray2<'py, f32>),
    Doubles(PyReadonlyArray2<'py, f64>),
    Columns(Vec<Array<'py>>),
}

#[derive(FromPyObject)]
pub enum Array<'py> {
    Singles(PyReadonlyArray1<'py, f32>),
    Doubles(PyReadonlyArray1<'py, f64>),
    /// The distinct texts, each row's index among them, and the column's kind.
    Texts(Vec<String>, PyReadonlyArray1<'py, u32>, String),
}

/// The same data, fit to cross threads.
pub struct Frame<'a> {
    pub rows: usize,
    pub width: usize,
    values: Values<'a>,
    /// By column, the rows so far whose level training never saw.
    unseen: Mutex<IndexMap<String, usize>>,
}

enum Values<'a> {
    SingleRows(&'a [f32]),
    DoubleRows(&'a [f64]),
    Columns(Vec<Slice<'a>>),
}

enum Slice<'a> {
    Singles(&'a [f32]),
    Doubles(&'a [f64]),
    Texts { levels: &'a [String], tidied: OnceLock<Texts>, codes: &'a [u32], kind: &'a str },
}

impl Arrays<'_> {
    pub fn frame(&self) -> PyResult<Frame<'_>> {
        let frame = match self {
            Self::Singles(matrix) => Frame::of_matrix(matrix, Values::SingleRows, Slice::Singles),
            Self::Doubles(matrix) => Frame::of_matrix(matrix, Values::DoubleRows, Slice::Doubles),
            Self::Columns(columns) => Frame::of_columns(columns),
        };
        frame.map_err(work::raise)
    }
}

impl<'a> Frame<'a> {
    fn of_matrix<T: Element + Float>(
        matrix: &'a PyReadonlyArray2<T>,
        by_rows: fn(&'a [T]) -> Values<'a>,
        column: fn(&'a [T]) -> Slice<'a>,
    ) -> Result<Self> {
        let (rows, width, all) = (matrix.shape()[0], matrix.shape()[1], matrix.as_slice()?);
        ensure!(!all.is_empty(), "X is empty");
        let by_columns = || Values::Columns(all.chunks_exact(rows).map(column).collect());
        Ok(Self {
            rows,
            width,
            unseen: Mutex::default(),
            values: if matrix.is_c_contiguous() { by_rows(all) } else { by_columns() },
        })
    }

    fn of_columns(arrays: &'a [Array]) -> Result<Self> {
        let slice = |array: &'a Array| {
            Ok(match array {
                Array::Singles(values) => (values.len(), Slice::Singles(values.as_slice()?)),
                Array::Doubles(values) => (values.len(), Slice::Doubles(values.as_slice()?)),
                Array::Texts(levels, codes, kind) => {
                    let codes = codes.as_slice()?;
                    ensure!(codes.iter().all(|&code| (code as usize) < levels.len()), "a code has no level");
                    (codes.len(), Slice::Texts { levels, tidied: OnceLock::new(), codes, kind })
                }
            })
        };
        let (lengths, columns): (Vec<usize>, _) = arrays.iter().map(slice).collect::<Result<_>>()?;
        let rows = lengths.first().copied().unwrap_or(0);
        ensure!(
            rows > 0 && lengths.iter().all(|&length| length == rows),
            "X is empty, or its columns differ in length"
        );
        Ok(Self { rows, width: lengths.len(), values: Values::Columns(columns), unseen: Mutex::default() })
    }

    /// The columns with the types that Python gave them, for training.
    pub fn typed(&self, names: Vec<String>) -> Result<Vec<(String, Typed)>> {
        ensure!(names.len() == self.width, "X has {} columns, but {} names", self.width, names.len());
        let holds = |index: usize, wanted: &str| matches!(&self.values, Values::Columns(all) if matches!(all[index], Slice::Texts { kind, .. } if kind == wanted));
        let typed = |(index, (name, cells)): (usize, (String, Cells))| {
            let typed = match cells {
                Cells::Numbers(numbers) => Typed::Numbers(numbers),
                Cells::Texts(texts) if holds(index, "text") => Typed::Words(texts),
                Cells::Texts(texts) if holds(index, "date") => Typed::Dates(
                    Dates::read(&texts, None).map_err(|misfit| anyhow!("column {}: {misfit}", quoted(&name)))?,
                ),
                Cells::Texts(texts) => Typed::Texts { texts, number_like: None },
            };
            Ok((name, typed))
        };
        names.into_iter().zip(self.cells(0..self.rows)).enumerate().map(typed).collect()
    }

    /// Shows `visit` some rows as the predictor takes them. A matrix that is stored by rows is not copied.
    pub fn with_inputs<T>(&self, schema: &Schema, rows: Range<usize>, visit: impl FnOnce(Inputs) -> T) -> Result<T> {
        let is_plain = |column: &SchemaColumn| column.kind == ColumnKind::Number;
        let fits =
            self.width == schema.columns().len() && !schema.has_own_missing() && schema.columns().iter().all(is_plain);
        let cells = rows.start * self.width..rows.end * self.width;
        Ok(match self.values {
            Values::SingleRows(values) if fits => visit(Inputs::Singles(&values[cells], self.width)),
            Values::DoubleRows(values) if fits => visit(Inputs::Doubles(&values[cells], self.width)),
            _ => visit((&self.features(schema, rows)?).into()),
        })
    }

    /// Some rows as a model's features. The columns are the schema's, in its order.
    pub fn features(&self, schema: &Schema, rows: Range<usize>) -> Result<Features> {
        let columns = schema.columns();
        ensure!(self.width == columns.len(), "X has {} columns, but the model has {}", self.width, columns.len());
        let mut cells = self.cells(rows.clone());
        if schema.has_own_missing() {
            let erase = |(index, cells): (usize, _)| self.without(schema.missing(&columns[index].name), index, cells);
            cells = cells.into_par_iter().enumerate().map(erase).collect();
        }
        let plain = |(cells, column): (&Cells, &SchemaColumn)| match (cells, &column.kind) {
            (Cells::Numbers(numbers), ColumnKind::Number) => Some(Feature::number(numbers.clone())),
            _ => None,
        };
        // Numbers need no encoder, and setting one up would cost more than predicting a few rows.
        if let Some(features) = cells.iter().zip(columns).map(plain).collect() {
            return Ok(Features::new(features));
        }
        let columns = columns.iter().zip(cells).map(|(column, cells)| Column::new(&column.name, cells)).collect();
        let (features, notes) =
            dataset::features_like(&Table { columns, rows: rows.len(), ..Table::default() }, schema)?;
        notes.into_iter().for_each(|note| self.warn_of(note));
        Ok(features)
    }

    /// The cells of a column, blank where they hold what stood for a missing value in training.
    fn without(&self, mut missing: Missing, column: usize, cells: Cells) -> Cells {
        let is_single = match &self.values {
            Values::Columns(columns) => matches!(columns[column], Slice::Singles(_)),
            matrix => matches!(matrix, Values::SingleRows(_)),
        };
        if is_single {
            missing.values.iter_mut().for_each(|value| *value = f64::from(*value as f32));
        }
        match cells {
            Cells::Texts(texts) => Cells::Texts(missing.erase_texts(texts, None)),
            Cells::Numbers(numbers) => {
                let mut values = numbers.to_vec();
                missing.erase_numbers(&mut values);
                Cells::Numbers(values.into())
            }
        }
    }

    /// Rows are encoded a piece at a time, and one warning counts them all.
    fn warn_of(&self, note: Note) {
        let Note::UnseenLevels { columns } = note else { return };
        let mut unseen = locked(&self.unseen);
        columns.into_iter().for_each(|(name, rows)| *unseen.entry(name).or_default() += rows);
        work::warn(Note::UnseenLevels { columns: unseen.clone().into_iter().collect() }.to_string());
    }

    /// Some rows as they were given, by column.
    pub fn cells(&self, rows: Range<usize>) -> Vec<Cells> {
        let of_matrix = rows.start * self.width..rows.end * self.width;
        let column = |slice: &Slice| match slice {
            Slice::Singles(values) => Cells::Numbers(Numbers::from_slice(&values[rows.clone()])),
            Slice::Doubles(values) => Cells::Numbers(Numbers::from_slice(&values[rows.clone()])),
            Slice::Texts { levels, tidied, codes, .. } => {
                // Here and not on the interpreter's thread, which must not be the one to run out of memory.
                let levels = tidied.get_or_init(|| Texts::new(levels.iter().map(String::as_str)));
                Cells::Texts(levels.take(&codes[rows.clone()]))
            }
        };
        let numbers = match &self.values {
            Values::SingleRows(values) => Numbers::from_rows(&values[of_matrix], self.width),
            Values::DoubleRows(values) => Numbers::from_rows(&values[of_matrix], self.width),
            Values::Columns(columns) => return columns.par_iter().map(column).collect(),
        };
        numbers.into_iter().map(Cells::Numbers).collect()
    }
}
