//! The columns of a survival table: how long each row was followed, and whether that ended in the event.

use super::identifiers::words;
use super::{BadValue, Error, NamedTarget, Note};
use crate::table::{Cells, Table};

const YES: [&str; 4] = ["true", "yes", "t", "y"];
const NO: [&str; 4] = ["false", "no", "f", "n"];

const TIME_WORDS: [&str; 19] = [
    "time", "futime", "rfstime", "stime", "survtime", "survival", "surv", "followup", "follow", "duration", "tenure",
    "lifetime", "days", "weeks", "week", "months", "years", "os", "pfs",
];
const EVENT_WORDS: [&str; 19] = [
    "event",
    "status",
    "fustat",
    "death",
    "dead",
    "died",
    "deceased",
    "censored",
    "censor",
    "cens",
    "observed",
    "delta",
    "relapse",
    "recurrence",
    "failed",
    "failure",
    "churn",
    "churned",
    "arrest",
];

/// 1 for each row that had the event, else 0.
pub(super) fn events(table: &Table, column: usize) -> Result<Vec<f64>, Error> {
    flags(&table.columns[column].cells).map_err(|(row, text)| Error::value(table, column, row, BadValue::Event(text)))
}

/// Checks that no time is negative.
pub(super) fn check_times(table: &Table, column: usize, times: &[f64]) -> Result<(), Error> {
    let negative = times.iter().position(|&time| time < 0.0);
    negative.map_or(Ok(()), |row| Err(Error::value(table, column, row, BadValue::Time(times[row]))))
}

/// A note, if a numeric target is named like a follow-up time and one of the `others` like an event.
pub(super) fn hint(table: &Table, target: &NamedTarget, others: impl Iterator<Item = usize>) -> Option<Note> {
    let name = |column: usize| &table.columns[column].name;
    let has_word = |name: &str, known: &[&str]| words(name).iter().any(|word| known.contains(&word.as_str()));
    if !has_word(&target.name, &TIME_WORDS) || target.values.iter().any(|&time| time < 0.0) {
        return None;
    }
    let has_both =
        |other: &usize| flags(&table.columns[*other].cells).is_ok_and(|all| all.contains(&0.0) && all.contains(&1.0));
    let event = others.filter(|&other| has_word(name(other), &EVENT_WORDS)).find(has_both)?;
    Some(Note::LikeSurvival { time: target.name.clone(), event: name(event).clone() })
}

/// The error is the first row that says neither yes nor no, with its text.
fn flags(cells: &Cells) -> Result<Vec<f64>, (usize, String)> {
    let flag = |text: &str| {
        let is_among = |words: [&str; 4]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
        let number = text.replace(',', ".").parse::<f64>().ok().filter(|number| [0.0, 1.0].contains(number));
        number.or(is_among(YES).then_some(1.0)).or(is_among(NO).then_some(0.0)).unwrap_or(f64::NAN) + 0.0
    };
    let texts = cells.to_texts();
    let flags = texts.map(&Vec::from_iter(texts.levels().iter().map(flag))).to_vec();
    match flags.iter().position(|flag| flag.is_nan()) {
        Some(row) => Err((row, texts.get(row).unwrap_or_default().to_owned())),
        None => Ok(flags),
    }
}
