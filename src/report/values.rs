//! A feature's numbers in the user's own terms again: levels, dates, weekdays and times of day.

use jiff::Timestamp;

use crate::dataset::{ColumnKind, Schema, SchemaColumn};
use crate::table::{DatePart, counted};

const MONTHS: [&str; 12] = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
const WEEKDAYS: [&str; 7] = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];

/// Spells the values of one feature.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Speller<'a> {
    /// A number.
    Number,
    /// The index of one of these levels.
    Level(&'a [String]),
    /// A part of a date.
    Date(DatePart),
    /// How many words a text has.
    WordCount,
    /// Whether a text has this word.
    Word {
        /// The text's column.
        column: &'a str,
        /// The word.
        word: &'a str,
    },
    /// The index of one of these words, which was added to a text.
    Added(&'a [String]),
}

impl<'a> Speller<'a> {
    /// One for each of the schema's features.
    pub fn all(schema: &'a Schema) -> Vec<Self> {
        let of_kind = |column: &'a SchemaColumn| match &column.kind {
            ColumnKind::Number => vec![Self::Number],
            ColumnKind::Category { levels } => vec![Self::Level(levels)],
            ColumnKind::Date { parts, .. } => parts.iter().copied().map(Self::Date).collect(),
            ColumnKind::Text { words } => {
                let words = words.iter().map(|word| Self::Word { column: &column.name, word });
                [Self::WordCount].into_iter().chain(words).collect()
            }
        };
        schema.columns().iter().flat_map(of_kind).collect()
    }

    /// A value as text.
    pub fn value(self, value: f64) -> String {
        let name = |names: &[&str]| names.get((value as usize).wrapping_sub(1)).map(|&name| name.to_owned());
        let spelled = match self {
            Self::Added(_) if value.is_nan() => Some("(as written)".to_owned()),
            _ if value.is_nan() => Some("missing".to_owned()),
            Self::Level(levels) | Self::Added(levels) => levels.get(value as usize).cloned(),
            Self::Date(DatePart::Time) => moment(value, "%F %T").map(|text| text.replace(" 00:00:00", "")),
            Self::Date(DatePart::Hour) => moment((value * 3600.0).round(), "%T"),
            Self::Date(DatePart::Month) => name(&MONTHS),
            Self::Date(DatePart::Weekday) => name(&WEEKDAYS),
            Self::WordCount => Some(counted(value as usize, "word")),
            Self::Word { .. } => Some(if value > 0.0 { "present" } else { "absent" }.to_owned()),
            Self::Date(DatePart::Day) | Self::Number => None,
        };
        spelled.unwrap_or_else(|| number(value))
    }

    /// The greatest value that is at most `threshold`: no day lies between Friday and Saturday.
    pub fn threshold(self, threshold: f64) -> String {
        let is_whole = matches!(self, Self::Date(DatePart::Month | DatePart::Day | DatePart::Weekday));
        self.value(if is_whole { threshold.floor() } else { threshold })
    }
}

fn moment(seconds: f64, format: &str) -> Option<String> {
    Some(Timestamp::from_second(seconds.floor() as i64).ok()?.strftime(format).to_string())
}

/// Fifteen digits hold all that a user typed, and none of the noise that arithmetic added.
pub(super) fn number(value: f64) -> String {
    let rounded: f64 = format!("{value:.14e}").parse().unwrap_or(value);
    format!("{:?}", rounded + 0.0).trim_end_matches(".0").to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_read_as_the_user_would_write_them() {
        assert_eq!(
            [0.1 + 0.2, 100.0, 1e-10, f64::NAN].map(|value| Speller::Number.value(value)),
            ["0.3", "100", "1e-10", "missing"]
        );
        assert_eq!(Speller::Date(DatePart::Time).value(86_400.0), "1970-01-02");
        assert_eq!(Speller::Date(DatePart::Time).threshold(43_200.0), "1970-01-01 12:00:00");
        assert_eq!(Speller::Date(DatePart::Hour).value(13.5), "13:30:00");
        assert_eq!(Speller::Date(DatePart::Weekday).threshold(5.5), "Fri");
    }
}
