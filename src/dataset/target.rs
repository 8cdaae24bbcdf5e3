//! The target columns: which task each sets, and its values. Rows without a target are already gone.

use foldhash::HashSet;

use super::levels::{self, Levels};
use super::matcher::Matcher;
use super::roles::ResolvedRoles;
use super::{BadValue, Error, NamedTarget, Note, Role, Schema, Target, TargetKind, Task, events, types};
use crate::read::limits;
use crate::table::{Declared, Problem, Table, Texts, Typed};

/// Whole numbers are classes up to this many values, given this many rows per value.
const MOST_CLASSES: usize = 20;
const ROWS_PER_CLASS: usize = 3;
/// Up to this many values, the other task is worth a mention.
const MOST_IN_DOUBT: usize = 100;
/// A class with fewer rows is in too few bags, and out of too few, to be learned or scored.
const FEW_ROWS: usize = 5;

/// The columns that hold the truth, for training.
pub(super) fn learn(table: &Table, resolved: &ResolvedRoles, notes: &mut Vec<Note>) -> Result<Vec<NamedTarget>, Error> {
    if let ([(time, task), (event, _)], true) = (&resolved.targets[..], resolved.survival) {
        let (times, name) = (learn_one(table, *time, *task, &mut Vec::new())?, table.columns[*event].name.clone());
        events::check_times(table, *time, &times.values)?;
        let values = events::events(table, *event)?;
        if !values.contains(&1.0) {
            return Err(Error::NoEvents { file: table.lines.source(), column: name });
        }
        return Ok(vec![times, NamedTarget { name, values, classes: None, unit: None }]);
    }
    let targets = resolved.targets.iter().map(|&(column, task)| learn_one(table, column, task, notes));
    let targets: Vec<NamedTarget> = targets.collect::<Result<_, _>>()?;
    if let [only @ NamedTarget { classes: None, .. }] = &targets[..] {
        notes.extend(events::hint(table, only, resolved.inputs.iter().map(|input| input.column)));
    }
    Ok(targets)
}

/// The same for scoring a model. Labels that it does not know are added to its classes.
pub(super) fn like(
    table: &Table,
    resolved: &ResolvedRoles,
    schema: &mut Schema,
    notes: &mut Vec<Note>,
) -> Result<Vec<Vec<f64>>, Error> {
    let column = |index: usize| resolved.targets[index].0;
    let Schema { classes, target_unit, target_kind, .. } = schema;
    match target_kind {
        TargetKind::Absent => Ok(Vec::new()),
        TargetKind::Single => Ok(vec![one_like(table, column(0), classes, target_unit, notes)?]),
        TargetKind::Survival { .. } => {
            let times = one_like(table, column(0), classes, target_unit, notes)?;
            events::check_times(table, column(0), &times)?;
            Ok(vec![times, events::events(table, column(1))?])
        }
        TargetKind::Several(targets) => (targets.iter_mut().enumerate())
            .map(|(index, own)| one_like(table, column(index), &mut own.classes, &own.unit, notes))
            .collect(),
    }
}

/// The target of so many rows, from the columns that those two give.
pub(super) fn assemble(schema: &Schema, mut columns: Vec<Vec<f64>>, rows: usize) -> Target {
    columns.extend(columns.is_empty().then(|| vec![0.0; rows]));
    schema.target_from(columns).expect("the columns were read as the schema says")
}

fn learn_one(table: &Table, column: usize, task: Option<Task>, notes: &mut Vec<Note>) -> Result<NamedTarget, Error> {
    let name = || table.columns[column].name.clone();
    if task.map_or_else(|| infer_task(table, column, notes), Ok)? == Task::Regression {
        let unit = match types::of_one(&table.columns[column]) {
            Ok(Typed::Measures { unit, .. }) => Some(unit),
            _ => None,
        };
        let values = amounts(table, column, unit.as_deref(), Some(Role::Target))?;
        if values.iter().all(|&value| value == values[0]) {
            notes.push(Note::ConstantTarget { column: name(), value: values[0] });
        }
        return Ok(NamedTarget { name: name(), values, classes: None, unit });
    }
    let texts = table.columns[column].cells.to_texts();
    let Levels { names: classes, lookalikes } = levels::of_target(&texts, table.case);
    lookalikes.note(&name(), notes);
    if let [class] = &classes[..] {
        return Err(Error::OneClass { file: table.lines.source(), column: name(), class: class.clone() });
    }
    let values =
        labels(table, column, &texts, &Matcher::new(&classes, table.case).match_levels(&texts), classes.len())?;
    let counts = counts(&values, &classes);
    let most = counts.iter().map(|(_, rows)| *rows).max().unwrap_or(0);
    let rare: Vec<_> =
        counts.into_iter().filter(|&(_, rows)| rows == 1 || (rows < FEW_ROWS && 2 * rows < most)).collect();
    notes.extend((!rare.is_empty()).then_some(Note::RareClasses { classes: rare }));
    Ok(NamedTarget { name: name(), values, classes: Some(classes), unit: None })
}

fn one_like(
    table: &Table,
    column: usize,
    classes: &mut Option<Vec<String>>,
    unit: &Option<String>,
    notes: &mut Vec<Note>,
) -> Result<Vec<f64>, Error> {
    let Some(classes) = classes else { return amounts(table, column, unit.as_deref(), None) };
    let texts = table.columns[column].cells.to_texts();
    let mut matched = Matcher::new(classes, table.case).match_levels(&texts);
    let unknown = texts.levels().iter().zip(&matched).filter(|(_, class)| class.is_none()).map(|(label, _)| label);
    let mut unknown = Texts::new(unknown);
    unknown.conventions = texts.conventions;
    let labels_only_here = levels::of_target(&unknown, table.case).names;
    if matched.iter().all(Option::is_none) {
        let (file, column) = (table.lines.source(), table.columns[column].name.clone());
        return Err(Error::OtherLabels { file, column, labels: labels_only_here, classes: classes.clone() });
    }
    let known = classes.len();
    let further = Matcher::new(&labels_only_here, table.case).match_levels(&texts);
    matched.iter_mut().zip(further).for_each(|(class, further)| *class = class.or(further.map(|at| known + at)));
    classes.extend(labels_only_here);
    let target = labels(table, column, &texts, &matched, classes.len())?;
    if classes.len() > known {
        notes.push(Note::UnseenLabels { labels: counts(&target, classes).split_off(known) });
    }
    Ok(target)
}

fn infer_task(table: &Table, column: usize, notes: &mut Vec<Note>) -> Result<Task, Error> {
    let name = table.columns[column].name.clone();
    let numbers = match types::of_one(&table.columns[column]) {
        _ if table.columns[column].declared == Some(Declared::Number) => return Ok(Task::Regression),
        Ok(Typed::Numbers(numbers) | Typed::Measures { numbers, .. }) => numbers,
        Ok(Typed::Texts { number_like: Some(example), .. }) => {
            notes.push(Note::NumberLikeTarget { column: name, example });
            return Ok(Task::Classification);
        }
        Err(misfit)
            if matches!(
                misfit.problem,
                Problem::NotNumber { .. } | Problem::OtherDecimal | Problem::AmbiguousDecimal
            ) =>
        {
            return Err(Error::cell(table, column, misfit, Some(Role::Target)));
        }
        _ => return Ok(Task::Classification),
    };
    let mut distinct = HashSet::default();
    let is_few_and_whole = |value: f64| {
        distinct.insert(value.to_bits());
        value.fract() == 0.0 && distinct.len() <= MOST_IN_DOUBT
    };
    if !numbers.to_vec().into_iter().all(is_few_and_whole) {
        return Ok(Task::Regression);
    }
    let values = distinct.len();
    let as_classes = values <= MOST_CLASSES && table.rows >= ROWS_PER_CLASS * values;
    notes.extend((values >= 3).then_some(Note::WholeTarget { column: name, values, as_classes }));
    Ok(if as_classes { Task::Classification } else { Task::Regression })
}

fn amounts(table: &Table, column: usize, unit: Option<&str>, role: Option<Role>) -> Result<Vec<f64>, Error> {
    let numbers =
        table.columns[column].cells.to_numbers_in(unit).map_err(|misfit| Error::cell(table, column, misfit, role))?;
    let values = numbers.to_vec();
    if let Some(row) = values.iter().position(|value| !value.is_finite()) {
        return Err(Error::value(table, column, row, BadValue::Target(values[row])));
    }
    Ok(values)
}

/// `matched` has the class of each level.
fn labels(
    table: &Table,
    column: usize,
    texts: &Texts,
    matched: &[Option<usize>],
    classes: usize,
) -> Result<Vec<f64>, Error> {
    if classes > limits::CLASSES {
        let (file, column) = (table.lines.source(), table.columns[column].name.clone());
        return Err(Error::ManyClasses { file, column, classes });
    }
    let codes: Vec<f64> = matched.iter().map(|class| class.expect("every label is among the classes") as f64).collect();
    Ok(texts.map(&codes).to_vec())
}

fn counts(target: &[f64], classes: &[String]) -> Vec<(String, usize)> {
    let mut counts: Vec<_> = classes.iter().map(|class| (class.clone(), 0)).collect();
    target.iter().for_each(|&class| counts[class as usize].1 += 1);
    counts
}
