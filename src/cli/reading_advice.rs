//! The flags that mend what went wrong in reading a table. The library's own messages give only the cause.

use std::borrow::Borrow;

use crate::dataset::{BadCell, BadValue, Error, Instead, Note, Role, SchemaDifference, TaskProblem};
use crate::model::{Difference, MergeError};
use crate::read::{self, Fault};
use crate::table::{Problem, quoted, quoted_list};

const USE: &str = "--use brings a column back.";
const TEXT: &str = "--text learns from a column's words, and --use takes each whole text for a level.";

/// The message for one link in a chain of errors, if it is about a table.
pub fn message(cause: &(dyn std::error::Error + 'static)) -> Option<String> {
    if let Some(MergeError::Differ { difference: Difference::Columns(difference), .. }) = cause.downcast_ref() {
        let flags = match difference {
            SchemaDifference::WeightOrGroup => "--weight and --group",
            SchemaDifference::MissingTexts => "--na",
            SchemaDifference::Case => "--case",
            SchemaDifference::TargetScale => "table",
            SchemaDifference::Words { .. } => {
                return Some(format!("{cause}; give every run all the files, and its share of the trees with --shard"));
            }
            _ => return None,
        };
        return Some(format!("{cause}; train both with the same {flags}"));
    }
    cause.downcast_ref().map(advised)
}

/// The message for an error about a table.
pub fn advised(error: &Error) -> String {
    let remedy = match error {
        Error::Read(read::Error { fault, .. }) => match fault {
            Fault::Binary => "If it is UTF-16 without a byte-order mark, pass --encoding utf-16le.",
            Fault::Undecodable(_) => "Name the file's encoding with --encoding, such as windows-1252.",
            Fault::Ragged { .. } => "If the layout was misjudged, pass --delimiter or --skip-rows.",
            Fault::NotWorkbook => "Drop --sheet.",
            _ => "",
        },
        Error::NoColumn { file, names, role, instead } => {
            let asker = if *role == Role::Needed { role.to_string() } else { format!("named by {}", flag(*role)) };
            let remedy = match instead {
                Instead::Positions(_) => "--header says that it has one.",
                Instead::Only(_) => "If it should have more, pass --delimiter.",
                Instead::Others(_) if names[0].parse::<usize>().is_ok() => "If that row is data, pass --no-header.",
                _ => "",
            };
            return followed(format!("{file} has no column {} ({asker}). {instead}", quoted_list(names)), remedy);
        }
        Error::Contradiction { column, first, second } => {
            return format!(
                "{} and {} contradict each other for column {}.",
                flag(*first),
                flag(*second),
                quoted(column)
            );
        }
        Error::Cell(bad) => return cell(bad),
        Error::Value { column, problem: BadValue::Target(value), .. } => {
            &format!("Correct it, or drop such rows with {}.", na(column, &value.to_string()))
        }
        Error::Task(problem) => match problem {
            TaskProblem::NoTarget => "Name one with --target.",
            TaskProblem::AnomalyWithTarget => "Drop --target and --event; --ignore leaves a column out.",
            TaskProblem::NoEvent => "Name it with --event.",
            TaskProblem::SeveralTimes => "Give --target once.",
            TaskProblem::EventFor(_) => "Drop --task or --event.",
        },
        Error::NoFeatures { identifiers, .. } if !identifiers.is_empty() => USE,
        Error::NoFeatures { empty, .. } if empty.is_empty() => "Check --ignore, --features and --delimiter.",
        Error::OnlyFreeText { .. } => TEXT,
        Error::OneClass { .. } => "Check --target, or add rows of another class.",
        Error::ManyClasses { .. } => "Check --target; for numbers, pass --task regression.",
        _ => "",
    };
    followed(error, remedy)
}

/// The message for a cell that does not fit.
pub fn cell(bad: &BadCell) -> String {
    let otherwise = match bad.role {
        Some(Role::Feature) => "; or pass --categorical or --ignore with the column's name",
        Some(Role::Target) => "; or pass --task classification",
        Some(Role::Order) => "; or give --order a column of numbers or dates",
        _ => "",
    };
    let remedy = match bad.misfit.problem {
        Problem::NotNumber { .. } | Problem::NotDate { .. } => {
            &format!("Correct it, or read it as missing with {}{otherwise}.", na(&bad.column, &bad.misfit.value))
        }
        Problem::OtherDecimal => &format!("Correct it, or name the mark with --decimal{otherwise}."),
        Problem::OtherDateOrder => &format!("Correct it, or name the order with --date-order{otherwise}."),
        Problem::AmbiguousDecimal => "Name the decimal mark with --decimal comma or --decimal point.",
        Problem::AmbiguousDate => "Name the order with --date-order day-first or --date-order month-first.",
    };
    followed(bad, remedy)
}

/// The message for each note.
pub fn notes(notes: impl IntoIterator<Item = impl Borrow<Note>>) -> impl Iterator<Item = String> {
    notes.into_iter().map(|note| followed(note.borrow(), alternative(note.borrow())))
}

fn alternative(note: &Note) -> &'static str {
    match note {
        Note::Reading(read::Note::Preamble { .. }) => "--skip-rows sets how many.",
        Note::Reading(read::Note::NoHeader { .. }) => "--header says that it has one.",
        Note::Reading(read::Note::Sheet { .. }) => "--sheet chooses another.",
        Note::Reading(read::Note::Encoding { .. }) => "--encoding names another encoding.",
        Note::Reading(read::Note::AssumedPoint { .. }) => "If it separates thousands, pass --decimal comma.",
        Note::Reading(read::Note::Choices { .. }) => {
            "If they are decimal marks, write all numbers with them and pass --decimal comma."
        }
        Note::Identifiers { .. } => USE,
        Note::FreeText { .. } => TEXT,
        Note::NumberLike { .. } | Note::NumberLikeTarget { .. } => {
            "If that text means \"missing\", name it with --na COLUMN=TEXT."
        }
        Note::LikeSurvival { .. } => "If so, name that column with --event, for a survival forest.",
        Note::FarOutside { .. } => "rf drift compares every column.",
        Note::Padded { .. } => "If they are codes, pass --categorical.",
        Note::JoinedSpellings { .. } => "--case keep joins nothing.",
        Note::SimilarLevels { .. } => "--case fold joins them.",
        Note::WholeTarget { as_classes: true, .. } => "--task regression says otherwise.",
        Note::WholeTarget { as_classes: false, .. } => "--task classification says otherwise.",
        _ => "",
    }
}

fn followed(cause: impl ToString, remedy: &str) -> String {
    if remedy.is_empty() { cause.to_string() } else { format!("{} {remedy}", cause.to_string()) }
}

/// The flag that makes one text missing in one column, ready for a shell.
fn na(column: &str, text: &str) -> String {
    let fits = |text: &str| text.len() <= 60 && !text.contains(['\'', '\n', '\r']);
    let value = format!("{}={}", if fits(column) { column } else { "COLUMN" }, if fits(text) { text } else { "TEXT" });
    let is_word = value.chars().all(|c| c.is_alphanumeric() || "=_".contains(c));
    if is_word { format!("--na {value}") } else { format!("--na '{value}'") }
}

fn flag(role: Role) -> &'static str {
    match role {
        Role::Target => "--target",
        Role::Amount => "--task regression",
        Role::Event => "--event",
        Role::Ignored => "--ignore",
        Role::Feature => "--features",
        Role::UsedAnyway => "--use",
        Role::Categorical => "--categorical",
        Role::Text => "--text",
        Role::Weight => "--weight",
        Role::Group => "--group",
        Role::Order => "--order",
        Role::Kept => "--keep",
        Role::By => "--by",
        Role::Needed => "the model",
    }
}
