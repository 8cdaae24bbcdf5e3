//! A grid of shaded cells.

use maud::{Markup, html};

use super::{Legend, WIDTH, blend};
use crate::report::svg::{self, INK, MUTED, px};

const WIDEST_NAME: f64 = 100.0;
const TITLES: f64 = 20.0;

pub struct Heat {
    /// What the rows stand for, and their names.
    pub rows: (String, Vec<String>),
    pub columns: (String, Vec<String>),
    /// Row after row: the shade from 0 to 1, and the text.
    pub cells: Vec<(f64, String)>,
    pub legend: Legend,
}

impl Heat {
    pub fn finish(self, title: &str) -> Markup {
        let fitted = |names: &[String]| names.iter().map(|name| svg::fit(name, WIDEST_NAME)).collect::<Vec<_>>();
        let widest =
            |texts: &mut dyn Iterator<Item = &String>| texts.map(|text| svg::width_of(text)).fold(0.0, f64::max);
        let (rows, columns) = (fitted(&self.rows.1), fitted(&self.columns.1));
        let left = TITLES + widest(&mut rows.iter()) + 10.0;
        // The cells' texts are set a little smaller than the rest.
        let needed = (0.85 * widest(&mut self.cells.iter().map(|cell| &cell.1)) + 5.0).max(16.0);
        let across = ((WIDTH - left - 4.0) / columns.len() as f64).max(needed);
        let down = (240.0 / rows.len() as f64).clamp(20.0, 64.0);
        let upright = widest(&mut columns.iter()) > across;
        let top = TITLES + if upright { widest(&mut columns.iter()) + 8.0 } else { 20.0 };
        let (right, bottom) = (left + across * columns.len() as f64, top + down * rows.len() as f64);

        let body = html! {
            text x=(px(left.midpoint(right))) y="13" text-anchor="middle" fill=(MUTED) { (svg::fit(&self.columns.0, right - left)) }
            text transform={ "translate(12 " (px(top.midpoint(bottom))) ") rotate(-90)" } text-anchor="middle" fill=(MUTED) {
                (svg::fit(&self.rows.0, bottom - top))
            }
            @for (column, name) in columns.iter().enumerate() {
                @let x = left + across * (column as f64 + 0.5);
                @if upright {
                    text transform={ "translate(" (px(x + 4.0)) " " (px(top - 5.0)) ") rotate(-90)" } { (name) }
                } @else {
                    text x=(px(x)) y=(px(top - 6.0)) text-anchor="middle" { (name) }
                }
            }
            @for (row, (name, cells)) in rows.iter().zip(self.cells.chunks(columns.len().max(1))).enumerate() {
                @let y = top + down * row as f64;
                text x=(px(left - 6.0)) y=(px(y + down / 2.0 + 4.0)) text-anchor="end" { (name) }
                @for (column, (shade, text)) in cells.iter().enumerate() {
                    @let x = left + across * column as f64;
                    rect.mark x=(px(x)) y=(px(y)) width=(px(across - 1.0)) height=(px(down - 1.0)) fill=(blend([244, 247, 250], [0, 90, 150], *shade)) {}
                    @if !text.is_empty() {
                        text x=(px(x + across / 2.0 - 0.5)) y=(px(y + down / 2.0 + 3.5)) text-anchor="middle"
                            font-size=(if across > 1.5 * needed { 13 } else { 10 }) fill=(if *shade > 0.6 { "#fff" } else { INK }) { (text) }
                    }
                }
            }
            (self.legend.draw(bottom + 6.0))
        };
        svg::picture(right + 4.0, bottom + 6.0 + self.legend.height(), title, body)
    }
}
