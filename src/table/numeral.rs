//! Numbers as people spell them, and the spellings of a missing one.

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

/// The mark between the whole part of a number and its fraction. The other of the two separates thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decimal {
    /// `1,234.5`
    Point,
    /// `1.234,5`
    Comma,
}

impl Decimal {
    pub(crate) fn mark(self) -> u8 {
        match self {
            Self::Point => b'.',
            Self::Comma => b',',
        }
    }

    pub(crate) fn other(self) -> Self {
        match self {
            Self::Point => Self::Comma,
            Self::Comma => Self::Point,
        }
    }

    /// The shortest text that reads back as `value`.
    pub(crate) fn spell(self, value: f64) -> String {
        match self {
            Self::Point => value.to_string(),
            Self::Comma => value.to_string().replace('.', ","),
        }
    }

    /// The mark that most of the cells which fit only one of the two fit.
    pub(crate) fn shown_by<'a>(cells: impl IntoIterator<Item = &'a str>) -> Option<Self> {
        let fits = |cell, decimal| isize::from(parse(cell, decimal).is_some());
        let marked = cells.into_iter().filter(|cell| cell.contains(['.', ',']));
        let lead: isize = marked.map(|cell| fits(cell, Self::Point) - fits(cell, Self::Comma)).sum();
        (lead != 0).then_some(if lead > 0 { Self::Point } else { Self::Comma })
    }
}

/// Whether a trimmed cell is one of the usual ways to write "no value". The cases are listed, not folded: `Na` is
/// sodium and `Nan` a name.
pub(crate) fn is_missing(cell: &str) -> bool {
    matches!(cell, "" | "?" | "NA" | "na" | "N/A" | "n/a" | "N/a" | "#N/A" | "<NA>" | "\\N")
        || matches!(cell, "NaN" | "nan" | "NAN" | "-nan" | "null" | "NULL" | "Null" | "NaT")
}

/// Whether a cell is a number under either decimal mark.
pub(crate) fn is_number(cell: &str) -> bool {
    parse(cell, Decimal::Point).or_else(|| parse(cell, Decimal::Comma)).is_some()
}

/// Whether a cell is a whole number with a zero before its digits.
pub(crate) fn is_padded(cell: &str) -> bool {
    matches!(cell.as_bytes().trim_ascii(), [b'0', digits @ ..] if !digits.is_empty() && digits.iter().all(u8::is_ascii_digit))
}

/// The value of `true` or `false`, in any case.
pub(crate) fn boolean(cell: &str) -> Option<bool> {
    [("false", false), ("true", true)]
        .into_iter()
        .find(|(word, _)| cell.eq_ignore_ascii_case(word))
        .map(|(_, truth)| truth)
}

/// The value of a number in a programming language's spelling, infinities included. Minus zero becomes zero.
pub(crate) fn scientific(text: &[u8]) -> Option<f64> {
    fast_float2::parse::<f64, _>(text).ok().filter(|value| !value.is_nan()).map(|value| value + 0.0)
}

/// The value of a number in any spelling: with thousands separators, a currency or percent sign, or an accountant's
/// brackets. `45%` is 45.
pub(crate) fn parse(cell: &str, decimal: Decimal) -> Option<f64> {
    let cell = cell.trim();
    if decimal == Decimal::Point
        && let Some(value) = scientific(cell.as_bytes())
    {
        return Some(value);
    }
    // Most text is turned away here, before anything is allocated.
    if !cell.contains(|c: char| c.is_numeric() || c == '∞') && !cell.ends_with(['f', 'F', 'y', 'Y']) {
        return None;
    }
    if cell.is_ascii() {
        return decorated(cell, decimal);
    }
    // Superscripts and fractions also fold into digits, but 10² is not 102.
    if cell.contains(|c: char| c.is_numeric() && !matches!(c, '0'..='9' | '０'..='９')) {
        return None;
    }
    decorated(&cell.nfkc().collect::<String>().replace(['−', '–'], "-").replace('∞', "inf"), decimal)
}

fn decorated(cell: &str, decimal: Decimal) -> Option<f64> {
    let mut text = without_unit(cell);
    let bracketed = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    let negated = bracketed.or_else(|| text.strip_prefix('-')).or_else(|| text.strip_suffix('-'));
    text = negated.or_else(|| text.strip_prefix('+')).unwrap_or(text);
    let size = unsigned(without_unit(text), decimal)?;
    Some(if negated.is_some() { 0.0 - size } else { size })
}

fn without_unit(text: &str) -> &str {
    let is_sign = |c: char| matches!(c, '$' | '%' | '¢'..='¥' | '฿' | '\u{20a0}'..='\u{20c0}');
    let text = ["US$", "R$", "A$", "C$"].iter().find_map(|sign| text.strip_prefix(sign)).unwrap_or(text);
    text.strip_prefix(is_sign).or_else(|| text.strip_suffix(is_sign)).unwrap_or(text).trim()
}

fn unsigned(text: &str, decimal: Decimal) -> Option<f64> {
    let (mark, other_mark) = (char::from(decimal.mark()), char::from(decimal.other().mark()));
    if !text.starts_with(|c: char| c.is_ascii_digit() || c == mark || c == 'i' || c == 'I') {
        return None;
    }
    let (whole, fraction) = text.split_once(mark).map_or((text, None), |(whole, fraction)| (whole, Some(fraction)));
    let mut bare = match whole.chars().find(|&c| c == other_mark || matches!(c, ' ' | '\'' | '’')) {
        Some(separator) if is_grouped(whole, separator) => whole.replace(separator, ""),
        Some(_) => return None,
        None => whole.to_owned(),
    };
    bare.extend(fraction.into_iter().flat_map(|fraction| [".", fraction]));
    scientific(bare.as_bytes())
}

/// Whether digits are grouped in threes, or as in India (`12,34,567`).
fn is_grouped(whole: &str, separator: char) -> bool {
    let groups: Vec<&str> = whole.split(separator).collect();
    let [first, middle @ .., last] = &groups[..] else { return false };
    let middle_is = |size| (1..=size).contains(&first.len()) && middle.iter().all(|group| group.len() == size);
    groups.iter().all(|group| group.bytes().all(|byte| byte.is_ascii_digit()))
        && !first.starts_with('0')
        && last.len() == 3
        && (middle_is(3) || (separator == ',' && middle_is(2)))
}
