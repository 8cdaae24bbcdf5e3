//! A whole table read as a model's schema says, for scoring or explaining that model.

use super::encode::Encoder;
use super::roles::{Header, Input, ResolvedRoles};
use super::rows::UsableRows;
use super::{ColumnKind, Dataset, Error, Features, Loaded, Note, Output, Role, Schema, Segments, target};
use crate::read::{ReadOptions, Reader, Source, Want, Whole};
use crate::table::{Case, Column, Table};

/// Reads a labelled file as the model's types. Labels that the model does not know become further classes of the
/// returned schema, so that they count as errors. Weights and groups are filled in if the file has their columns.
pub fn load_like(source: &Source, options: &ReadOptions, schema: &Schema) -> Result<Loaded, Error> {
    Ok(load_like_by(source, options, schema, None)?.0)
}

/// [`load_like`], with the rows divided `by` any column of the file.
pub fn load_like_by(
    source: &Source,
    options: &ReadOptions,
    schema: &Schema,
    by: Option<&str>,
) -> Result<(Loaded, Option<Segments>), Error> {
    let (options, expected) = schema.reading(options);
    let reader = Reader::open(std::slice::from_ref(source), &options, &expected)?;
    let header = Header::new(reader.file_name(), reader.names());
    let (mut wanted, resolved) = resolve(&header, schema)?.narrowed();
    wanted.extend(by.map(|name| header.find(name, Role::By)).transpose()?.map(|column| (column, Want::Text)));
    let names = reader.names().map(String::from).collect();
    let Whole { mut table, notes, .. } = reader.read(&wanted)?;
    let by = by.and_then(|_| table.columns.pop());
    let data = conform(&table, &resolved, schema)?.with_source(names, notes);
    let segments = by.map(|column| segments(&column, &data, table.case));
    Ok((data, segments))
}

/// The rows of `data`, which [`table_like`] made of `table`, divided by a column.
pub fn table_segments(table: &Table, data: &Loaded, by: &str) -> Result<Segments, Error> {
    let column = Header::new(&table.lines.source(), table.names()).find(by, Role::By)?;
    Ok(segments(&table.columns[column], data, data.schema.case))
}

/// Numbers that the model takes for levels or classes stay so.
fn segments(Column { name, cells, .. }: &Column, data: &Loaded, case: Case) -> Segments {
    let Schema { columns, group, .. } = &data.schema;
    let mut targets = data.schema.target_columns().into_iter().zip(data.schema.target_outputs());
    let categorical = columns.iter().any(|column| column.name == *name && column.kind.levels().is_some())
        || targets.any(|(target, output)| name == target && output != Output::Number)
        || Some(name) == group.as_ref();
    let rows: Vec<u32> = data.table_rows().into_iter().map(|row| row as u32).collect();
    Segments::new(&cells.take(&rows), categorical, case)
}

/// [`load_like`] for a table in memory.
pub fn table_like(table: &Table, schema: &Schema) -> Result<Loaded, Error> {
    let resolved = resolve(&Header::new(&table.lines.source(), table.names()), schema)?;
    Ok(conform(&Table { case: schema.case, ..table.clone() }, &resolved, schema)?
        .with_source(table.names().map(String::from).collect(), Vec::new()))
}

/// The features of every row of a table in memory, which needs no target.
pub fn features_like(table: &Table, schema: &Schema) -> Result<(Features, Vec<Note>), Error> {
    let names: Vec<&str> = schema.columns.iter().map(|column| column.name.as_str()).collect();
    let positions = Header::new(&table.lines.source(), table.names()).find_needed(&names)?;
    let mut encoder = Encoder::new(schema, schema.case);
    Ok((encoder.encode(table, &positions)?, encoder.notes().collect()))
}

fn resolve(header: &Header, schema: &Schema) -> Result<ResolvedRoles, Error> {
    let names: Vec<&str> = schema.columns.iter().map(|column| &*column.name).chain(schema.target_columns()).collect();
    let positions = header.find_needed(&names)?;
    let input = |(&column, known): (&usize, &super::SchemaColumn)| Input {
        column,
        named: true,
        categorical: known.kind != ColumnKind::Number,
        text: known.kind.words().is_some(),
    };
    let tasks = schema.target_outputs().into_iter().map(|output| Some(output.task()));
    let optional = |name: &Option<String>| name.as_ref().and_then(|name| header.get(name));
    Ok(ResolvedRoles {
        targets: positions[schema.columns.len()..].iter().zip(tasks).map(|(&column, task)| (column, task)).collect(),
        survival: schema.time_grid().is_some(),
        weight: optional(&schema.weight),
        group: optional(&schema.group),
        order: None,
        inputs: positions.iter().zip(&schema.columns).map(input).collect(),
    })
}

fn conform(whole: &Table, resolved: &ResolvedRoles, schema: &Schema) -> Result<Loaded, Error> {
    let UsableRows { table, dropped, weights, groups, order, mut notes } = UsableRows::of(whole, resolved)?;
    let mut schema = schema.clone();
    let columns = target::like(&table, resolved, &mut schema, &mut notes)?;
    let target = target::assemble(&schema, columns, table.rows);
    let mut encoder = Encoder::new(&schema, table.case);
    let features = encoder.encode(&table, &resolved.inputs.iter().map(|input| input.column).collect::<Vec<_>>())?;
    notes.extend(encoder.notes());
    let dataset = Dataset { features, target, weights, groups };
    Ok(Loaded { notes, dropped_rows: dropped, order, ..Loaded::whole(dataset, schema) })
}
