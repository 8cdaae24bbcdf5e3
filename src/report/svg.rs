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

/// A generous mean width of a character of the 12-pixel font.
pub const CHARACTER: f64 = 6.6;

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
    words::cut(&words::safe(text), (width / CHARACTER) as usize)
}

/// About how many pixels a text takes.
pub fn width_of(text: &str) -> f64 {
    text.chars().count() as f64 * CHARACTER
}
