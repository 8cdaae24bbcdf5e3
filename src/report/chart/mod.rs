//! Charts as SVG. They are as wide as a phone, so their text keeps its size there.

mod heat;
mod plot;
mod rows;
mod scale;

pub use heat::Heat;
pub use plot::Plot;
pub use rows::RowChart;
pub use scale::Scale;

use maud::{Markup, html};

use super::svg::{self, MUTED, px};

const WIDTH: f64 = 360.0;
const LINE: f64 = 17.0;

/// Lines below a chart: one for each name with its colour, or for a remark without one.
#[derive(Default)]
pub struct Legend(pub Vec<(Option<&'static str>, String)>);

impl Legend {
    fn height(&self) -> f64 {
        LINE * self.0.len() as f64
    }

    fn draw(&self, top: f64) -> Markup {
        html! {
            @for (line, (colour, text)) in self.0.iter().enumerate() {
                @let y = top + LINE * (line as f64 + 0.5);
                @if let Some(colour) = colour { circle cx="12" cy=(px(y)) r="4.5" fill=(colour) {} }
                text x=(if colour.is_some() { 22 } else { 7 }) y=(px(y + 4.0)) fill=(MUTED) { (svg::fit(text, WIDTH - 36.0)) }
            }
        }
    }
}

/// The colour that lies this share of the way from one to another.
pub fn blend(from: [u8; 3], to: [u8; 3], share: f64) -> String {
    let [red, green, blue] =
        [0, 1, 2].map(|part| (f64::from(from[part]) * (1.0 - share) + f64::from(to[part]) * share) as u8);
    format!("#{red:02x}{green:02x}{blue:02x}")
}
