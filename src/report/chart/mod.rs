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

use super::colours::MUTED;
use super::svg::{Paragraph, px};

const WIDTH: f64 = 360.0;

/// Lines below a chart: one for each name with its colour, or for a remark without one.
#[derive(Clone, Default)]
pub struct Legend(Vec<(Option<String>, Paragraph)>);

impl Legend {
    pub fn entry(&mut self, colour: &str, text: &str) {
        self.0.push((Some(colour.to_owned()), Paragraph::new(text, WIDTH - 26.0)));
    }

    pub fn remark(&mut self, text: &str) {
        self.0.push((None, Paragraph::new(text, WIDTH - 11.0)));
    }

    fn height(&self) -> f64 {
        self.0.iter().map(|(_, text)| text.height() + 2.0).sum()
    }

    fn draw(&self, mut top: f64) -> Markup {
        let entry = |(colour, text): &(Option<String>, Paragraph)| {
            let y = top;
            top += text.height() + 2.0;
            html! {
                @if let Some(colour) = colour { circle.key cx="12" cy=(px(y + 8.0)) r="4.5" fill=(colour) {} }
                g fill=(MUTED) { (text.draw(if colour.is_some() { 22.0 } else { 7.0 }, y)) }
            }
        };
        html! { @for entry in self.0.iter().map(entry) { (entry) } }
    }
}
