//! Lifts the trees out of a model's JSON without reading their numbers, so that all threads can parse them.
//!
//! A JSON parser could find them too, but skipping a number costs it nearly as much as reading one, on a single thread.
//! Nothing is judged here: the outline and every tree still go through the parser.

use memchr::{memchr2, memchr3};

/// The text with each object that is an item of a top-level array replaced by its number, and those objects.
pub fn lift(text: &[u8]) -> (Vec<u8>, Vec<&[u8]>) {
    let (mut outline, mut items) = (Vec::new(), Vec::new());
    let (mut at, mut copied, mut depth, mut item_start) = (0, 0, 0usize, None);
    while let Some(skipped) = text.get(at..).and_then(|rest| memchr3(b'{', b'}', b'"', rest)) {
        let mark = at + skipped;
        at = mark + 1;
        match text[mark] {
            b'"' => at = end_of_string(text, at),
            b'{' => {
                depth += 1;
                if depth == 2 && !text[..mark].trim_ascii_end().ends_with(b":") {
                    item_start = Some(mark);
                }
            }
            _ => {
                if let Some(start) = item_start.take_if(|_| depth == 2) {
                    outline.extend(&text[copied..start]);
                    outline.extend(format!(" {} ", items.len()).bytes());
                    items.push(&text[start..at]);
                    copied = at;
                }
                depth = depth.saturating_sub(1);
            }
        }
    }
    // An item that never ends is left out, which the parser reports as a file that is cut off.
    outline.extend(&text[copied..item_start.unwrap_or(text.len())]);
    (outline, items)
}

/// Just past the quote that closes the string whose text starts at `at`.
fn end_of_string(text: &[u8], mut at: usize) -> usize {
    while let Some(skipped) = text.get(at..).and_then(|rest| memchr2(b'"', b'\\', rest)) {
        at += skipped + 1;
        if text[at - 1] == b'"' {
            return at;
        }
        at += 1;
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_items_of_top_level_arrays_are_lifted() {
        let text = br#"{"a" : {"b":[{"c":"}\"{\\"}]},"trees":[{"o":[{"x":1}]} , {"}":2}]}"#;
        let (outline, items) = lift(text);
        assert_eq!(outline, br#"{"a" : {"b":[{"c":"}\"{\\"}]},"trees":[ 0  ,  1 ]}"#);
        assert_eq!(items, [&br#"{"o":[{"x":1}]}"#[..], br#"{"}":2}"#]);
    }
}
