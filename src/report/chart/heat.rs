//! A grid of shaded cells.

use maud::{Markup, html};

use super::{Legend, WIDTH};
use crate::report::colours::MUTED;
use crate::report::svg::{self, px};

const TITLES: f64 = 20.0;

pub struct Heat {
    /// What the rows stand for, and their names.
    pub rows: (String, Vec<String>),
    pub columns: (String, Vec<String>),
    /// Row after row: the shade from 0 to 1, and the text.
    pub cells: Vec<(f64, String)>,
    pub colour: String,
    pub legend: Legend,
}

impl Heat {
    /// The chart with its cells' texts, as wide as those need.
    pub fn finish(&self, title: &str) -> Markup {
        self.draw(title, 100.0, Some(self.cell_width()))
    }

    /// If the cells' texts make it too wide for a phone, the chart without them.
    pub fn for_phone(&self, title: &str) -> Option<Markup> {
        let names = widest(&svg::labels(&self.rows.1, 100.0).shown);
        let width = TITLES + names + self.cell_width() * self.columns.1.len() as f64;
        (width > WIDTH).then(|| self.draw(title, 76.0, None))
    }

    /// The cells' texts are set a little smaller than the rest.
    fn cell_width(&self) -> f64 {
        (0.85 * widest(self.cells.iter().map(|cell| &cell.1)) + 5.0).max(16.0)
    }

    fn draw(&self, title: &str, name_room: f64, cell_width: Option<f64>) -> Markup {
        let [rows, columns] = [&self.rows.1, &self.columns.1].map(|names| svg::labels(names, name_room));
        let left = TITLES + widest(&rows.shown) + 10.0;
        let across = ((WIDTH - left - 4.0) / columns.shown.len() as f64).max(cell_width.unwrap_or(0.0));
        let down = (240.0 / rows.shown.len() as f64).clamp(if cell_width.is_some() { 20.0 } else { 13.0 }, 64.0);
        let upright = widest(&columns.shown) > across.max(12.0);
        let top = TITLES + if upright { widest(&columns.shown) + 8.0 } else { 20.0 };
        let (right, bottom) = (left + across * columns.shown.len() as f64, top + down * rows.shown.len() as f64);
        let [row_title, column_title] = [(&self.rows.0, bottom - top), (&self.columns.0, right - left)]
            .map(|(title, room)| svg::labels(&[title], room));

        let mut legend = self.legend.clone();
        let own_key = columns.key.iter().filter(|line| !rows.key.contains(line));
        row_title
            .key
            .iter()
            .chain(&column_title.key)
            .chain(&rows.key)
            .chain(own_key)
            .for_each(|line| legend.remark(line));
        let body = html! {
            text x=(px(left.midpoint(right))) y="13" text-anchor="middle" fill=(MUTED) { (column_title.shown[0]) }
            text transform={ "translate(12 " (px(top.midpoint(bottom))) ") rotate(-90)" } text-anchor="middle" fill=(MUTED) {
                (row_title.shown[0])
            }
            g font-size=(px(across.clamp(9.0, 12.0))) {
                @for (column, name) in columns.shown.iter().enumerate() {
                    @let x = left + across * (column as f64 + 0.5);
                    @if upright {
                        text transform={ "translate(" (px(x + 3.0)) " " (px(top - 5.0)) ") rotate(-90)" } { (name) }
                    } @else {
                        text x=(px(x)) y=(px(top - 6.0)) text-anchor="middle" { (name) }
                    }
                }
            }
            @for (row, (name, cells)) in rows.shown.iter().zip(self.cells.chunks(columns.shown.len().max(1))).enumerate() {
                @let y = top + down * row as f64;
                text x=(px(left - 6.0)) y=(px(y + down / 2.0 + 4.0)) text-anchor="end" { (name) }
                @for (column, (shade, text)) in cells.iter().enumerate() {
                    @let x = left + across * column as f64;
                    // No cell is opaque, so one ink can be read on all of them, on light paper and on dark.
                    rect.mark x=(px(x)) y=(px(y)) width=(px(across - 1.0)) height=(px(down - 1.0)) fill=(self.colour)
                        fill-opacity=((7.0 + 68.0 * shade).round() / 100.0) {}
                    @if let Some(needed) = cell_width.filter(|_| !text.is_empty()) {
                        text x=(px(x + across / 2.0 - 0.5)) y=(px(y + down / 2.0 + 3.5)) text-anchor="middle"
                            font-size=(if across > 1.5 * needed { 13 } else { 10 }) { (text) }
                    }
                }
            }
            (legend.draw(bottom + 6.0))
        };
        svg::picture(right + 4.0, bottom + 6.0 + legend.height(), title, body)
    }
}

fn widest<'a>(texts: impl IntoIterator<Item = &'a String>) -> f64 {
    texts.into_iter().map(|text| svg::width_of(text)).fold(0.0, f64::max)
}
