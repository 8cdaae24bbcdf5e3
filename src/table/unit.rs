//! A unit that the numbers of a column share, as in `112 min`.

use std::borrow::Cow;

use foldhash::HashMap;

use super::{Decimal, Texts, duration, numeral};

/// The unit of durations.
pub(crate) const SECONDS: &str = "s";

/// Units that may touch their number. Other letters that do so make a code, such as `1Fam` or `3B`.
const SYMBOLS: [&str; 41] = [
    "mm", "cm", "m", "km", "in", "ft", "mi", "mg", "g", "kg", "lb", "oz", "ml", "mL", "l", "L", "cc", "ms", "s", "sec",
    "min", "h", "hr", "yr", "Hz", "kHz", "MHz", "GHz", "KB", "kB", "MB", "GB", "TB", "W", "kW", "kWh", "hp", "mph",
    "px", "mAh", "m²",
];

/// The number and the unit in a cell that has both.
fn split(cell: &str) -> Option<(&str, &str)> {
    let start = cell.find(|c: char| c.is_alphabetic() || matches!(c, '°' | '℃' | '℉'))?;
    // The `e` of an exponent starts no unit.
    let exponent = cell[start..].strip_prefix(['e', 'E']).map(|rest| rest.trim_start_matches(['+', '-']));
    let after = exponent.filter(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    let unit = after.map_or(&cell[start..], |rest| rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == ' '));
    let number = &cell[..cell.len() - unit.len()];
    let body = unit.strip_suffix(['2', '3', '²', '³']).unwrap_or(unit);
    let is_unit = (1..=12).contains(&body.chars().count())
        && body.chars().all(|c| c.is_alphabetic() || matches!(c, '°' | '℃' | '℉' | '/' | '.' | ' '))
        && body.split(' ').count() <= 2;
    let is_number = number.trim_end().ends_with(char::is_numeric) && numeral::is_number(number);
    (is_unit && is_number).then_some((number, unit))
}

/// `year` for `years`, but `ms` as it is.
fn singular(unit: &str) -> &str {
    unit.strip_suffix('s').filter(|stem| stem.len() >= 2 && stem.ends_with(char::is_alphabetic)).unwrap_or(unit)
}

/// Whether a cell is a number and what is clearly a unit.
pub(super) fn is_measure(cell: &str) -> bool {
    split(cell).is_some_and(|(number, unit)| {
        number.ends_with(char::is_whitespace) || SYMBOLS.contains(&singular(unit)) || unit.contains(['°', '/'])
    })
}

/// The unit that most of a column's `cells` have. One that is not clearly a unit needs more than `few` different numbers.
pub(super) fn shared(texts: &Texts, cells: usize, few: usize) -> Option<String> {
    let (levels, counts) = (texts.levels(), texts.counts());
    // Trying every level of free text would be slow, so a few go first.
    levels.iter().take(40).find(|level| split(level).is_some() || duration::seconds(level).is_some())?;
    let mut tallies: HashMap<&str, (usize, usize, bool)> = HashMap::default();
    for (level, count) in levels.iter().zip(counts) {
        let is_duration = duration::seconds(level).is_some();
        if let Some(unit) = if is_duration { Some(SECONDS) } else { split(level).map(|(_, unit)| singular(unit)) } {
            let (rows, distinct, is_clear) = tallies.entry(unit).or_default();
            (*rows, *distinct) = (*rows + count, *distinct + 1);
            *is_clear = *is_clear || (is_duration && level.matches(':').count() != 1) || is_measure(level);
        }
    }
    let (unit, (_, distinct, is_clear)) = tallies.into_iter().find(|(_, (rows, ..))| 2 * rows > cells)?;
    (distinct > if is_clear { 1 } else { few }).then(|| unit.to_owned())
}

/// The number in a cell of a column that has `unit`, or else the cell itself.
pub(super) fn without<'a>(cell: &'a str, unit: &str, decimal: Decimal) -> Cow<'a, str> {
    match (split(cell), duration::seconds(cell)) {
        (_, Some(seconds)) if unit == SECONDS => decimal.spell(seconds).into(),
        (Some((number, own)), _) if singular(own) == unit => number.into(),
        _ => cell.into(),
    }
}

/// Whether a number without this unit is on another scale, as 950 is beside `1.2k`.
pub(super) fn is_multiplier(unit: &str) -> bool {
    ["k", "m", "b", "bn", "mn", "thousand", "million", "billion", "lakh", "crore", "万", "億"]
        .iter()
        .any(|word| unit.eq_ignore_ascii_case(word))
}
