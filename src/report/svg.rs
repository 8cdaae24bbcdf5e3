//! What every picture shares: its outer element, its colours, and text that fits.
//!
//! Styling is by attributes, so a picture looks the same in a page and in a file of its own.

use maud::{Markup, html};

use super::words;

pub const INK: &str = "#1f2933";
pub const MUTED: &str = "#5f6b7a";
pub const RULE: &str = "#d9dee4";
/// Okabe and Ito's colours, which the colour-blind can tell apart.
pub const PALETTE: [&str; 7] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555"];

/// A picture of this size, which a screen reader calls `title`.
pub fn picture(width: f64, height: f64, title: &str, body: Markup) -> Markup {
    html! {
        svg xmlns="http://www.w3.org/2000/svg" viewBox={ "0 0 " (px(width)) " " (px(height)) } width=(px(width))
            height=(px(height)) role="img" font-family="system-ui, sans-serif" font-size="12" fill=(INK) {
            title { (words::safe(title)) }
            rect width="100%" height="100%" fill="#fff" {}
            (body)
        }
    }
}

/// A coordinate, to a tenth of a pixel.
pub fn px(value: f64) -> f64 {
    (value * 10.0).round() / 10.0
}

/// A user's text, cut to about `width` pixels.
pub fn fit(text: &str, width: f64) -> String {
    let (text, mut used) = (words::safe(text), 0.0);
    let fits = |&character: &char| {
        used += advance(character);
        used <= width
    };
    words::cut(&text, text.chars().take_while(fits).count())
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
