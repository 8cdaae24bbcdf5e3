//! The colours of pictures. A class has one colour wherever it is drawn.

use maud::{Markup, html};

pub const INK: &str = "#1f2933";
pub const MUTED: &str = "#5f6b7a";
pub const RULE: &str = "#d9dee4";
pub const PAPER: &str = "#fff";
/// For marks that stand for no class.
pub const NEUTRAL: &str = "#6f869e";
/// Okabe and Ito's colours, which the colour-blind can tell apart, and a brown. All show on light and on dark.
pub const PALETTE: [&str; 7] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#8c6d31"];

/// The colour of a class. A number has that of the first.
pub fn of_class(class: usize) -> String {
    let Some(beyond) = class.checked_sub(PALETTE.len()) else { return PALETTE[class].to_owned() };
    // Steps of the golden angle never repeat a hue, and keep neighbours far apart.
    let hue = (0.75 + beyond as f64 * 0.381_966).fract();
    let [low, high] = [[60.0, 195.0], [105.0, 215.0], [85.0, 165.0]][beyond % 3];
    let strength = |shift: f64| (((hue + shift).fract() * 6.0 - 3.0).abs() - 1.0).clamp(0.0, 1.0);
    hex([0.0, 2.0 / 3.0, 1.0 / 3.0].map(|shift| low + (high - low) * strength(shift)))
}

/// A dot of a class's colour, in a page's text.
pub fn swatch(class: usize) -> Markup {
    html! { i.swatch style={ "background:" (of_class(class)) } {} }
}

/// The colour that lies this share of the way from one to another.
pub fn blend(from: [u8; 3], to: [u8; 3], share: f64) -> String {
    hex([0, 1, 2].map(|part| f64::from(from[part]) * (1.0 - share) + f64::from(to[part]) * share))
}

fn hex(parts: [f64; 3]) -> String {
    let [red, green, blue] = parts.map(|part| part as u8);
    format!("#{red:02x}{green:02x}{blue:02x}")
}

/// CSS by which a page gives its pictures the colours of its own scheme, light or dark.
pub fn page_rules() -> String {
    let rules = |(colour, name)| {
        ["fill", "stroke"].map(|paint| format!("[{paint}=\"{colour}\"] {{ {paint}: var(--{name}); }}\n"))
    };
    [(INK, "ink"), (MUTED, "muted"), (RULE, "rule"), (PAPER, "paper")].into_iter().flat_map(rules).collect()
}
