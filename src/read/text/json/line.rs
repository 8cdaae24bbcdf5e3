//! One line of JSON as keys and cells.

use std::borrow::Cow;

use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::read::Fault;
use crate::read::text::blocks::line_end;

/// A value as it was written.
#[derive(Clone, Copy)]
pub(super) struct Value<'a>(&'a str);

impl<'a> Value<'a> {
    pub const NULL: Self = Self("null");

    pub fn is_null(self) -> bool {
        self.0 == "null"
    }

    pub fn is_number(self) -> bool {
        self.0.starts_with(|first: char| first == '-' || first.is_ascii_digit())
    }

    pub fn is_string(self) -> bool {
        self.0.starts_with('"')
    }

    pub fn is_nested(self) -> bool {
        self.0.starts_with(['[', '{'])
    }

    /// What a cell of CSV would hold.
    pub fn cell(self) -> Cow<'a, str> {
        match self.0.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
            // Half of a surrogate pair, as in a text that was cut short, is left as it is spelled.
            Some(inner) if inner.contains('\\') => serde_json::from_str(self.0).map_or(inner.into(), Cow::Owned),
            Some(inner) => inner.into(),
            None => if self.is_null() { "" } else { self.0 }.into(),
        }
    }
}

/// Shows `visit` each key and value of the object on a line, up to any fault.
pub(super) fn for_each_field<'a>(line: &'a str, visit: impl FnMut(&str, Value<'a>)) -> Result<(), Fault> {
    let mut parser = serde_json::Deserializer::from_str(line);
    parser.deserialize_map(Fields(visit)).and_then(|()| parser.end()).map_err(|error| {
        // Of a value that is no object, the parser would quote all.
        let cause = if error.is_data() { "it does not start with a brace".to_owned() } else { error.to_string() };
        Fault::NotJsonLine(cause.replace("line 1 column", "character"))
    })
}

struct Fields<F>(F);

impl<'a, F: FnMut(&str, Value<'a>)> Visitor<'a> for Fields<F> {
    type Value = ();

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(mut self, mut map: M) -> Result<(), M::Error> {
        #[derive(Deserialize)]
        struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

        while let Some((Key(key), value)) = map.next_entry::<Key, &RawValue>()? {
            self.0(&key, Value(value.get()));
        }
        Ok(())
    }
}

/// The text with Python's `NaN` and `Infinity`, which are not JSON, spelled as values that are.
pub(super) fn without_constants(text: &str) -> Cow<'_, str> {
    const CONSTANTS: [(&str, &str); 2] = [("NaN", "null"), ("Infinity", "1e999")];
    if !CONSTANTS.iter().any(|(constant, _)| text.contains(constant)) {
        return text.into();
    }
    let (mut plain, mut done, mut in_string, mut is_escaped) = (String::new(), 0, false, false);
    for (at, byte) in text.bytes().enumerate() {
        in_string = byte != b'\n' && in_string != (byte == b'"' && !is_escaped);
        is_escaped = in_string && byte == b'\\' && !is_escaped;
        let starts =
            |(constant, _): &&(&str, &str)| !in_string && text.as_bytes()[at..].starts_with(constant.as_bytes());
        if let Some((constant, value)) = CONSTANTS.iter().find(starts).filter(|_| at >= done) {
            plain.extend([&text[done..at], value]);
            done = at + constant.len();
        }
    }
    (plain + &text[done..]).into()
}

/// Each line that is no blank, comment or Markdown fence, with the number of lines above it. 0x1a ends a file from DOS.
pub(super) fn filled_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.split(char::from(line_end(text.as_bytes())))
        .map(|line| line.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\x1a')))
        .enumerate()
        .filter(|(_, line)| !line.is_empty() && !["#", "//", "```"].iter().any(|mark| line.starts_with(mark)))
}
