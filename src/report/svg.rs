//! What every picture shares: its outer element, and text that fits.
//!
//! Styling is by attributes, so a picture is whole in a file of its own, where it brings its white paper.

use maud::{Markup, html};

use super::colours::{INK, PAPER};
use super::{Labels, words};

const LINE: f64 = 15.0;

/// A picture of this size, which a screen reader calls `title`.
pub fn picture(width: f64, height: f64, title: &str, body: Markup) -> Markup {
    html! {
        svg xmlns="http://www.w3.org/2000/svg" viewBox={ "0 0 " (px(width)) " " (px(height)) } width=(px(width))
            height=(px(height)) role="img" font-family="system-ui, sans-serif" font-size="12" fill=(INK) {
            title { (words::safe(title)) }
            rect width="100%" height="100%" fill=(PAPER) {}
            (body)
        }
    }
}

/// A coordinate, to a tenth of a pixel.
pub fn px(value: f64) -> f64 {
    (value * 10.0).round() / 10.0
}

/// A user's names, shortened to about `width` pixels.
pub fn labels(names: &[impl AsRef<str>], width: f64) -> Labels {
    Labels::measured(names, width, advance)
}

/// A user's text, whole, on as many lines as it needs.
#[derive(Clone)]
pub struct Paragraph(Vec<String>);

impl Paragraph {
    /// Lines of about `width` pixels, which end between words where they can.
    pub fn new(text: &str, width: f64) -> Self {
        let mut lines = vec![String::new()];
        for word in words::safe(text).split_inclusive([' ', '_', '/']) {
            let pieces = if width_of(word) > width { word.split_inclusive(|_| true).collect() } else { vec![word] };
            for piece in pieces {
                match lines.last_mut().filter(|line| width_of(line) + width_of(piece) <= width) {
                    Some(line) => *line += piece,
                    None => lines.push(piece.to_owned()),
                }
            }
        }
        Self(lines)
    }

    pub fn width(&self) -> f64 {
        self.0.iter().map(|line| width_of(line)).fold(0.0, f64::max)
    }

    pub fn height(&self) -> f64 {
        LINE * self.0.len() as f64
    }

    pub fn draw(&self, x: f64, top: f64) -> Markup {
        html! { @for (index, line) in self.0.iter().enumerate() { text x=(px(x)) y=(px(top + 12.0 + LINE * index as f64)) { (line) } } }
    }
}

/// About how many pixels a text takes.
pub fn width_of(text: &str) -> f64 {
    text.chars().map(advance).sum()
}

/// The reader's font is unknown, so these are the widths of a broad one at 12 pixels.
fn advance(character: char) -> f64 {
    match character {
        'i' | 'j' | 'l' | 'I' | ' ' | '.' | ',' | ':' | ';' | '\'' | '/' => 4.0,
        'f' | 'r' | 't' | '(' | ')' | '-' => 5.0,
        'm' | 'w' | 'M' | 'W' | '%' | '@' | '…' | '\u{2e80}'.. => 12.0,
        '<' | '>' | '=' | '+' | '&' | '#' | '~' | '^' | '≤' => 10.1,
        _ if character.is_uppercase() => 9.0,
        _ => 7.6,
    }
}
