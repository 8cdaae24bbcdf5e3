//! What a user should know about how a table became a dataset. There is one note for each kind of thing, however many
//! columns it concerns.

use crate::read;
use crate::table::{counted, listed, quoted, quoted_list};

/// Something that was decided or found. Each variant's message is its documentation.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[allow(missing_docs)]
#[non_exhaustive]
pub enum Note {
    #[error(transparent)]
    Reading(read::Note),
    #[error("Left out {} with no value in {}.", counted(*.rows, "row"), quoted(.column))]
    NoTarget { column: String, rows: usize },
    #[error("Left out {} of weight zero.", counted(*.rows, "row"))]
    ZeroWeight { rows: usize },
    #[error("Left out the last row ({place}), which holds totals.")]
    Totals { place: crate::table::Place },
    #[error("Left out {} where the header comes again, first at {place}.", counted(*.rows, "row"))]
    RepeatedHeader { place: crate::table::Place, rows: usize },
    #[error("Left out what only names the row: {}.", quoted_list(.columns))]
    Identifiers { columns: Vec<String> },
    #[error("Left out free text: {}.", quoted_list(.columns))]
    FreeText { columns: Vec<String> },
    #[error("Left out what has no values: {}.", quoted_list(.columns))]
    EmptyColumns { columns: Vec<String> },
    #[error("Read as categories, since numbers are mixed with text there: {}.", each_with_example(.columns))]
    NumberLike { columns: Vec<(String, String)> },
    #[error(
        "The target {} mixes numbers with text such as {}, so its values are taken as classes.",
        quoted(.column), quoted(.example)
    )]
    NumberLikeTarget { column: String, example: String },
    #[error("Read as numbers, although some start with a zero as codes do: {}.", each_with_example(.columns))]
    Padded { columns: Vec<(String, String)> },
    #[error("Took near-identical spellings for one level, in {}.", each_spelled(.columns))]
    JoinedSpellings { columns: Vec<(String, Vec<String>)> },
    #[error("Kept near-identical spellings apart, as they may be different codes, in {}.", each_spelled(.columns))]
    SimilarLevels { columns: Vec<(String, Vec<String>)> },
    #[error("The target {} is {value} in every row, so that is all the forest can predict.", quoted(.column))]
    ConstantTarget { column: String, value: f64 },
    #[error(
        "The target {} holds {values} different whole numbers, taken as {}.",
        quoted(.column), if *.as_classes { "classes" } else { "amounts" }
    )]
    WholeTarget { column: String, values: usize, as_classes: bool },
    #[error(
        "{} looks like a follow-up time that was cut short where {} says no; regression would take those times as \
         final, and learn from the event.",
        quoted(.time), quoted(.event)
    )]
    LikeSurvival { time: String, event: String },
    #[error("Too few rows to learn or score a class well: {}.", each_counted(.classes, "row"))]
    RareClasses { classes: Vec<(String, usize)> },
    #[error("Levels that training never saw are treated as missing, in {}.", each_counted(.columns, "row"))]
    UnseenLevels { columns: Vec<(String, usize)> },
    #[error(
        "Values are missing where training had none, in {}; such a row goes the way that most training rows went.",
        each_counted(.columns, "row")
    )]
    UnseenBlanks { columns: Vec<(String, usize)> },
    #[error(
        "Values lie far outside what the model learned from, in {}. Check their units.",
        listed(.columns.iter().map(FarColumn::to_string))
    )]
    FarOutside { columns: Vec<FarColumn> },
    #[error("Labels that the model does not know count as errors: {}.", each_counted(.labels, "row"))]
    UnseenLabels { labels: Vec<(String, usize)> },
}

/// A column with values far outside training's range.
#[derive(Clone, Debug, PartialEq)]
pub struct FarColumn {
    /// Its name.
    pub name: String,
    /// How many rows have one.
    pub rows: u64,
    /// The least and the greatest of them.
    pub values: [f64; 2],
    /// The range in training, rounded outwards.
    pub training: [f64; 2],
}

impl std::fmt::Display for FarColumn {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let span = |ends: [f64; 2]| {
            let short = |end: f64| format!("{:?}", format!("{end:.5e}").parse().unwrap_or(end));
            let [from, to] = ends.map(|end| short(end).trim_end_matches(".0").to_owned());
            if from == to { from } else { format!("{from} to {to}") }
        };
        let (name, rows) = (quoted(&self.name), counted(self.rows, "row"));
        write!(f, "{name} ({} in {rows}, against {})", span(self.values), span(self.training))
    }
}

fn each_counted(items: &[(String, usize)], noun: &str) -> String {
    listed(items.iter().map(|(name, count)| format!("{} ({})", quoted(name), counted(*count, noun))))
}

fn each_spelled(columns: &[(String, Vec<String>)]) -> String {
    listed(columns.iter().map(|(column, spellings)| format!("{} (such as {})", quoted(column), quoted_list(spellings))))
}

fn each_with_example(columns: &[(String, String)]) -> String {
    listed(columns.iter().map(|(column, example)| format!("{} (as in {})", quoted(column), quoted(example))))
}
