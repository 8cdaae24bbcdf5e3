//! Spellings that differ only by letter case, by the width of their letters, or by a closing full stop.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

/// Which of such spellings are one level.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Case {
    /// Those of a word. In a short or oddly cased code, such as `Aa` or `hId`, case may carry the meaning.
    #[default]
    Words,
    /// All.
    Fold,
    /// None.
    Keep,
    /// None but `true` and `false`; yet a cell that is no level finds one in another case, if only one fits.
    AsGiven,
}

/// The words that are too short to be told from codes by their length.
const SHORT_WORDS: [&str; 12] = ["no", "ok", "on", "up", "ja", "si", "sí", "sì", "ne", "da", "да", "ні"];

/// The text with its full-width and half-width characters in their usual forms.
pub(crate) fn usual_width(text: &str) -> Cow<'_, str> {
    let is_variant = |c: char| matches!(c, '\u{3000}' | '\u{ff01}'..='\u{ffee}');
    if text.is_ascii() || !text.contains(is_variant) {
        return text.into();
    }
    let usual = |c: char| if is_variant(c) { c.nfkc().collect() } else { vec![c] };
    text.chars().flat_map(usual).nfc().collect::<String>().into()
}

/// What all near-identical spellings have in common.
pub(crate) fn folded(text: &str) -> String {
    let mut text = lower_case(text);
    text.truncate(text.strip_suffix(['.', '。']).filter(|stem| !stem.is_empty()).unwrap_or(&text).len());
    text
}

/// The text in lower case and in its usual width.
pub(crate) fn lower_case(text: &str) -> String {
    // Going by way of capitals joins `ß` with `SS`.
    if text.is_ascii() { text.to_ascii_lowercase() } else { usual_width(text).to_uppercase().to_lowercase() }
}

/// Whether a text holds a word, and has every part in lower case, capitals or title case.
pub(crate) fn is_word(text: &str) -> bool {
    let text = usual_width(text);
    let parts = || text.split(|c: char| !c.is_alphanumeric()).filter(|part| !part.is_empty());
    let is_regular = |part: &str| !part.chars().skip(1).any(char::is_uppercase) || !part.contains(char::is_lowercase);
    let is_long = |part: &str| {
        let has_no_case = !part.contains(|c: char| c.is_lowercase() || c.is_uppercase());
        part.chars().all(char::is_alphabetic)
            && (part.chars().count() >= 3 || has_no_case || SHORT_WORDS.contains(&&*part.to_lowercase()))
    };
    parts().all(is_regular) && parts().any(is_long)
}
