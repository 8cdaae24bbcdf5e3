//! Finds the quoted fields in a text that starts at a record, without splitting it into fields.
//!
//! A quote opens a field only at the field's start, so the one in `5" pipe` is an ordinary character. That is the `csv`
//! crate's rule too, except that here spaces may come first; [`squeeze`] removes them, after which the two agree.

use std::borrow::Cow;
use std::ops::Range;

use memchr::{memchr_iter, memchr2, memrchr2};

/// The quoted stretches, with their quotes. One that is never closed ends past the text.
fn spans(text: &[u8], delimiter: u8) -> impl Iterator<Item = Range<usize>> {
    let mut quotes = memchr_iter(b'"', text);
    std::iter::from_fn(move || {
        let start = quotes.find(|&quote| ends_field(text[..quote].iter().rev(), delimiter))?;
        while let Some(quote) = quotes.next() {
            if text.get(quote + 1) != Some(&b'"') {
                return Some(start..quote + 1);
            }
            quotes.next();
        }
        Some(start..text.len() + 1)
    })
}

fn is_padding(byte: u8, delimiter: u8) -> bool {
    matches!(byte, b' ' | b'\t') && byte != delimiter && delimiter != b' '
}

/// Whether nothing but padding comes before the edge of a field.
fn ends_field<'a>(mut bytes: impl Iterator<Item = &'a u8>, delimiter: u8) -> bool {
    let next = bytes.find(|&&byte| !is_padding(byte, delimiter));
    next.is_none_or(|&byte| byte == delimiter || matches!(byte, b'\n' | b'\r') || (byte == b'\t' && delimiter == b' '))
}

/// The length of the whole records at the start of `text`, if there are any.
pub(super) fn whole_records(text: &[u8], delimiter: u8) -> Option<usize> {
    // The quote in `a",` either closes a field or is an ordinary character, so what follows is outside quotes whatever
    // came before. Starting from the last such place spares the one thread that cuts blocks nearly all the quotes.
    let ends_word = |&quote: &usize| {
        quote > 0 && text[quote - 1].is_ascii_alphanumeric() && [delimiter, b'\n', b'\r'].contains(&text[quote + 1])
    };
    let last_line_end = memrchr2(b'\n', b'\r', text)?;
    let outside = memchr_iter(b'"', &text[..last_line_end]).rfind(ends_word).map_or(0, |quote| quote + 1);
    last_record_end(&text[outside..], delimiter).map(|end| outside + end).or_else(|| last_record_end(text, delimiter))
}

/// Just past the last line end outside quotes, in a text that starts outside them.
fn last_record_end(text: &[u8], delimiter: u8) -> Option<usize> {
    let spans: Vec<_> = spans(text, delimiter).collect();
    // A carriage return at the very end may be half of a line end.
    let mut end = text.len() - usize::from(text.ends_with(b"\r"));
    for span in spans.iter().rev().chain([&(0..0)]) {
        if let Some(found) = text.get(span.end..end).and_then(|gap| memrchr2(b'\n', b'\r', gap)) {
            return Some(span.end + found + 1);
        }
        end = span.start;
    }
    None
}

/// Where a quote opens that swallows the rows below it: one that is never closed, or that closes on a later line in
/// the middle of a field. A lenient reader would lose those rows without a word.
pub(super) fn runaway(text: &[u8], delimiter: u8) -> Option<usize> {
    let runs_away = |span: &Range<usize>| match text.get(span.end..) {
        Some(rest) => !ends_field(rest.iter(), delimiter) && memchr2(b'\n', b'\r', &text[span.clone()]).is_some(),
        None => true,
    };
    spans(text, delimiter).find(runs_away).map(|span| span.start)
}

/// The text without padding before opening quotes, and for the delimiter "space" with one space between fields and none
/// around a record. Line ends and quoted text stay as they are.
pub(super) fn squeeze(text: &[u8], delimiter: u8) -> Cow<'_, [u8]> {
    let padded = |quote: usize| quote > 0 && is_padding(text[quote - 1], delimiter);
    if delimiter != b' ' && !memchr_iter(b'"', text).any(padded) {
        return text.into();
    }
    let mut squeezed = Vec::with_capacity(text.len());
    let mut done = 0;
    for span in spans(text, delimiter).chain(std::iter::once(text.len()..text.len())) {
        let gap = &text[done..span.start];
        if delimiter == b' ' {
            gap.iter().for_each(|&byte| push_spaced(&mut squeezed, byte));
        } else {
            let padding = gap.iter().rev().take_while(|&&byte| !span.is_empty() && is_padding(byte, delimiter)).count();
            squeezed.extend(&gap[..gap.len() - padding]);
        }
        done = span.end.min(text.len());
        squeezed.extend(&text[span.start..done]);
    }
    squeezed.into()
}

fn push_spaced(squeezed: &mut Vec<u8>, byte: u8) {
    match (byte, squeezed.last_mut()) {
        (b' ' | b'\t', None | Some(b' ' | b'\n' | b'\r')) => {}
        (b' ' | b'\t', _) => squeezed.push(b' '),
        (b'\n' | b'\r', Some(last @ b' ')) => *last = byte,
        _ => squeezed.push(byte),
    }
}
