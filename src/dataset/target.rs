//! The target column: which task it sets, and its values. Rows without a target are already gone.

use foldhash::HashSet;

use super::levels::{self, Matcher};
use super::{Error, Note, Target, Task};
use crate::read::limits;
use crate::table::{Problem, Table, Texts, Typed, infer};

/// Whole numbers are classes up to this many values, given this many rows per value.
const MOST_CLASSES: usize = 20;
const ROWS_PER_CLASS: usize = 3;
/// Up to this many values, the other task is worth a mention.
const MOST_IN_DOUBT: usize = 100;
/// A class with fewer rows is in too few bags, and out of too few, to be learned or scored.
const FEW_ROWS: usize = 5;

/// The target for training, and its classes.
pub(super) fn learn(
    table: &Table,
    column: usize,
    task: Option<Task>,
    notes: &mut Vec<Note>,
) -> Result<(Target, Option<Vec<String>>), Error> {
    let name = || table.columns[column].name.clone();
    if task.map_or_else(|| infer_task(table, column, notes), Ok)? == Task::Regression {
        let target = amounts(table, column, "pass --task classification")?;
        if target.values.iter().all(|&value| value == target.values[0]) {
            notes.push(Note::ConstantTarget { column: name(), value: target.values[0] });
        }
        return Ok((target, None));
    }
    let texts = table.columns[column].cells.to_texts();
    let classes = levels::of_target(&texts);
    if let [class] = &classes[..] {
        return Err(Error::OneClass { file: table.lines.source(), column: name(), class: class.clone() });
    }
    let target = labels(table, column, &texts, &classes)?;
    let counts = counts(&target, &classes);
    let most = counts.iter().map(|(_, rows)| *rows).max().unwrap_or(0);
    let rare: Vec<_> =
        counts.into_iter().filter(|&(_, rows)| rows == 1 || (rows < FEW_ROWS && 2 * rows < most)).collect();
    notes.extend((!rare.is_empty()).then_some(Note::RareClasses { classes: rare }));
    Ok((target, Some(classes)))
}

/// The target for scoring a model. Labels that it does not know are added to `classes`.
pub(super) fn like(
    table: &Table,
    column: usize,
    classes: Option<&mut Vec<String>>,
    notes: &mut Vec<Note>,
) -> Result<Target, Error> {
    let Some(classes) = classes else { return amounts(table, column, "") };
    let texts = table.columns[column].cells.to_texts();
    let matched = Matcher::new(classes).match_levels(&texts);
    let unknown = texts.levels().iter().zip(&matched).filter(|(_, class)| class.is_none()).map(|(label, _)| label);
    let mut unknown = Texts::new(unknown);
    unknown.conventions = texts.conventions;
    let labels_only_here = levels::of_target(&unknown);
    if matched.iter().all(Option::is_none) {
        let (file, column) = (table.lines.source(), table.columns[column].name.clone());
        return Err(Error::OtherLabels { file, column, labels: labels_only_here, classes: classes.clone() });
    }
    let known = classes.len();
    classes.extend(labels_only_here);
    let target = labels(table, column, &texts, classes)?;
    if classes.len() > known {
        notes.push(Note::UnseenLabels { labels: counts(&target, classes).split_off(known) });
    }
    Ok(target)
}

fn infer_task(table: &Table, column: usize, notes: &mut Vec<Note>) -> Result<Task, Error> {
    let name = table.columns[column].name.clone();
    let numbers = match infer(&table.columns[column].cells, None) {
        Ok(Typed::Numbers(numbers)) => numbers,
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
            return Err(Error::cell(table, column, misfit, "pass --task classification"));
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

fn amounts(table: &Table, column: usize, otherwise: &'static str) -> Result<Target, Error> {
    let numbers =
        table.columns[column].cells.to_numbers().map_err(|misfit| Error::cell(table, column, misfit, otherwise))?;
    let values = numbers.to_vec();
    if let Some(row) = values.iter().position(|value| !value.is_finite()) {
        let problem =
            format!("the target is {0}, but must be finite. Correct it, or drop such rows with --na {0}", values[row]);
        return Err(Error::value(table, column, row, problem));
    }
    Ok(Target { values, classes: None })
}

fn labels(table: &Table, column: usize, texts: &Texts, classes: &[String]) -> Result<Target, Error> {
    if classes.len() > limits::CLASSES {
        let (file, column) = (table.lines.source(), table.columns[column].name.clone());
        return Err(Error::ManyClasses { file, column, classes: classes.len() });
    }
    let (codes, unseen) = Matcher::new(classes).match_all(texts);
    debug_assert_eq!(unseen, 0, "every label is among the classes");
    Ok(Target { values: codes.to_vec(), classes: Some(classes.len()) })
}

fn counts(target: &Target, classes: &[String]) -> Vec<(String, usize)> {
    let mut counts: Vec<_> = classes.iter().map(|class| (class.clone(), 0)).collect();
    target.values.iter().for_each(|&class| counts[class as usize].1 += 1);
    counts
}
