//! From a table to a dataset for training: settles the task, the type of each column, and which columns are used.

use rayon::prelude::*;

use super::encode::{ColumnEncoder, first_misfit};
use super::levels::{Levels, Lookalikes};
use super::roles::{Header, Input, ResolvedRoles};
use super::rows::UsableRows;
use super::{
    ColumnKind, Dataset, Error, Features, Loaded, Note, Role, Roles, Schema, SchemaColumn, identifiers, levels,
    row_hash, target, types, vocabulary, words,
};
use crate::read::{Expected, ReadOptions, Reader, Source, Want, Whole};
use crate::table::{Case, Cells, Table, Typed, is_stored_index};

/// How many of the columns that were left out are read all the same, in case they name subjects.
const MOST_IDS: usize = 3;

/// Reads one or more files with the same columns as a dataset for training.
pub fn load(sources: &[Source], options: &ReadOptions, roles: &Roles) -> Result<Loaded, Error> {
    let reader = Reader::open(sources, options, &Expected { names: roles.targets.clone(), ..Expected::default() })?;
    let (mut wanted, resolved) =
        ResolvedRoles::new(&Header::new(reader.file_name(), reader.names()), roles)?.narrowed();
    // Leaving out the column that names subjects does not stop their rows from vouching for each other.
    let is_id = |&(column, name): &(usize, &str)| {
        roles.group.is_none() && identifiers::is_subject_like(name) && wanted.iter().all(|&(used, _)| used != column)
    };
    let ids =
        Vec::from_iter(reader.names().enumerate().filter(is_id).take(MOST_IDS).map(|(column, _)| (column, Want::Any)));
    wanted.extend(&ids);
    let names = reader.names().map(String::from).collect();
    let missing = reader.missing();
    let Whole { mut table, dialect, notes } = reader.read(&wanted)?;
    let ids = table.columns.split_off(wanted.len() - ids.len());
    let mut loaded = learn(&table, &resolved)?;
    let rows = || Vec::from_iter(loaded.table_rows().into_iter().map(|row| row as u32));
    loaded.ids = ids.into_iter().map(|column| (column.name, row_hash::codes(&column.cells).take(&rows()))).collect();
    (loaded.schema.na, loaded.schema.column_na) = (missing.everywhere, missing.by_column);
    loaded.schema.dialect = Some(dialect);
    Ok(loaded.with_source(names, notes))
}

/// Makes a dataset for training from a table in memory.
pub fn from_table(table: &Table, roles: &Roles) -> Result<Loaded, Error> {
    let resolved = ResolvedRoles::new(&Header::new(&table.lines.source(), table.names()), roles)?;
    Ok(learn(table, &resolved)?.with_source(table.names().map(String::from).collect(), Vec::new()))
}

fn learn(whole: &Table, resolved: &ResolvedRoles) -> Result<Loaded, Error> {
    let UsableRows { table, dropped, weights, groups, order, mut notes } = UsableRows::of(whole, resolved)?;
    let targets = target::learn(&table, resolved, &mut notes)?;
    let inputs = choose(whole, &table, &resolved.inputs, &mut notes)?;

    let name = |column: usize| table.columns[column].name.clone();
    let inputs = inputs.into_iter().map(|(column, typed)| (name(column), typed)).collect();
    let (columns, features) = encode_all(inputs, table.case, &mut notes);
    let (weight, group) = (resolved.weight.map(name), resolved.group.map(name));
    let schema = Schema { weight, group, ..Schema::new(columns, table.case) }.predicting(&targets, resolved.survival);
    let target = target::assemble(&schema, targets.into_iter().map(|target| target.values).collect(), table.rows);
    let dataset = Dataset { features, target, weights, groups };
    Ok(Loaded { notes, dropped_rows: dropped, order, ..Loaded::whole(dataset, schema) })
}

/// What a schema says of each named column, and the features of them all.
pub(super) fn encode_all(
    columns: Vec<(String, Typed)>,
    case: Case,
    notes: &mut Vec<Note>,
) -> (Vec<SchemaColumn>, Features) {
    let encode = |(name, typed): (String, Typed)| {
        let (kind, lookalikes) = kind_of(&typed, case);
        let unit = if let Typed::Measures { unit, .. } = &typed { Some(unit.clone()) } else { None };
        let column = SchemaColumn { name, kind, unit, missing: false };
        let mut encoder = ColumnEncoder::new(&column, case);
        let features = encoder.encode(typed);
        (SchemaColumn { missing: encoder.blanks > 0, ..column }, (features, lookalikes))
    };
    let (columns, (features, lookalikes)): (Vec<_>, (Vec<_>, Vec<_>)) = columns.into_par_iter().map(encode).unzip();
    lookalikes.into_iter().zip(&columns).for_each(|(lookalikes, column)| lookalikes.note(&column.name, notes));
    (columns, Features::new(features.into_iter().flatten().collect()))
}

fn kind_of(typed: &Typed, case: Case) -> (ColumnKind, Lookalikes) {
    let kind = match typed {
        Typed::Numbers(_) | Typed::Measures { .. } => ColumnKind::Number,
        Typed::Dates(dates) => {
            ColumnKind::Date { parts: dates.useful_parts(), order: dates.order(), time_only: dates.time_only() }
        }
        Typed::Words(texts) => ColumnKind::Text { words: vocabulary::commonest(texts) },
        // A category needs a level. No cell matches a blank one, so the column stays missing throughout.
        Typed::Texts { texts, .. } if texts.levels().is_empty() => ColumnKind::Category { levels: vec![String::new()] },
        Typed::Texts { texts, .. } => {
            let Levels { names, lookalikes } = levels::of_category(texts, case);
            return (ColumnKind::Category { levels: names }, lookalikes);
        }
        Typed::Empty => unreachable!("empty columns are left out"),
    };
    (kind, Lookalikes::default())
}

/// The columns that become features, with their types. `table` holds the rows of `whole` that count.
fn choose(whole: &Table, table: &Table, inputs: &[Input], notes: &mut Vec<Note>) -> Result<Vec<(usize, Typed)>, Error> {
    let column = |input: &Input| &table.columns[input.column];
    let mut inferred =
        types::of(&inputs.iter().filter(|input| !input.categorical).map(column).collect::<Vec<_>>()).into_iter();
    let typed = inputs.iter().map(|input| {
        let as_written = if input.text { types::as_words } else { types::as_levels };
        let forced = input.categorical.then(|| Ok(as_written(&column(input).cells)));
        let typed = forced.or_else(|| inferred.next()).expect("one type for each column");
        (input.column, typed.map(|typed| (*input, typed)))
    });
    let typed = first_misfit(table, typed, Some(Role::Feature))?;
    let (empty, typed): (Vec<_>, Vec<_>) = typed.into_iter().partition(|(_, typed)| matches!(typed, Typed::Empty));

    let is_alone = typed.len() == 1;
    let holds_sentences = |(input, typed): &(Input, Typed)| {
        !input.named && matches!(typed, Typed::Texts { texts, .. } if words::are_sentences(texts))
    };
    let (free_text, typed): (Vec<_>, Vec<_>) = typed.into_par_iter().partition(holds_sentences);
    let names_the_row = |(input, typed): &(Input, Typed)| match (typed, &whole.columns[input.column].cells) {
        _ if input.named || is_alone => false,
        _ if is_stored_index(&column(input).name) => true,
        // A count of the rows shows only while none is dropped.
        (Typed::Numbers(_), Cells::Numbers(numbers)) | (Typed::Numbers(numbers), _) => {
            identifiers::is_row_number(if numbers.len() == whole.rows { whole } else { table }, input.column, numbers)
        }
        (Typed::Texts { texts, .. }, _) => identifiers::are_keys(texts),
        _ => false,
    };
    let (identifiers, used): (Vec<_>, Vec<_>) = typed.into_par_iter().partition(names_the_row);

    let name = |input: &Input| table.columns[input.column].name.clone();
    let names = |columns: &[(Input, Typed)]| columns.iter().map(|(input, _)| name(input)).collect::<Vec<_>>();
    if used.is_empty() && !free_text.is_empty() {
        return Err(Error::OnlyFreeText { file: table.lines.source(), columns: names(&free_text) });
    }
    if used.is_empty() {
        return Err(Error::NoFeatures {
            file: table.lines.source(),
            identifiers: names(&identifiers),
            empty: names(&empty),
        });
    }
    notes.extend((!identifiers.is_empty()).then(|| Note::Identifiers { columns: names(&identifiers) }));
    notes.extend((!free_text.is_empty()).then(|| Note::FreeText { columns: names(&free_text) }));
    notes.extend((!empty.is_empty()).then(|| Note::EmptyColumns { columns: names(&empty) }));
    let number_like = used.iter().filter_map(|(input, typed)| match typed {
        Typed::Texts { number_like: Some(example), .. } => Some((name(input), example.clone())),
        _ => None,
    });
    let columns: Vec<_> = number_like.collect();
    notes.extend((!columns.is_empty()).then_some(Note::NumberLike { columns }));
    let padded = used.iter().filter(|(_, typed)| matches!(typed, Typed::Numbers(_)));
    let padded =
        padded.filter_map(|(input, _)| Some((name(input), types::first_padded(&column(input).cells)?.to_owned())));
    let columns: Vec<_> = padded.collect();
    notes.extend((!columns.is_empty()).then_some(Note::Padded { columns }));
    Ok(used.into_iter().map(|(input, typed)| (input.column, typed)).collect())
}
