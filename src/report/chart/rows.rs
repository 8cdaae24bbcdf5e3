//! Named rows along one axis, with bars or dots. No name is cut: if one is long, each stands above its row.

use maud::{Markup, html};

use super::{Legend, Scale, WIDTH};
use crate::report::colours::{INK, MUTED, RULE};
use crate::report::svg::{self, Paragraph, px};

const TOP: f64 = 4.0;
const WIDEST_NAME: f64 = 150.0;

pub struct RowChart {
    /// Each row's name, and the height of its middle.
    rows: Vec<(Paragraph, f64)>,
    row_height: f64,
    names_above: bool,
    bottom: f64,
    x: Scale,
    across: [f64; 2],
    marks: Vec<Markup>,
    pub legend: Legend,
}

impl RowChart {
    pub fn new(names: impl IntoIterator<Item = impl AsRef<str>>, x: Scale) -> Self {
        let names: Vec<_> = names.into_iter().map(|name| Paragraph::new(name.as_ref(), WIDTH - 24.0)).collect();
        let widest = names.iter().map(Paragraph::width).fold(0.0, f64::max);
        let (names_above, mut bottom) = (widest > WIDEST_NAME, TOP);
        let row_height = if names.len() > 12 { 17.0 } else { 24.0 };
        let place = |name: Paragraph| {
            bottom += row_height + if names_above { name.height() + 6.0 } else { 0.0 };
            (name, bottom - row_height / 2.0)
        };
        let rows = names.into_iter().map(place).collect();
        let across = [if names_above { 16.0 } else { widest + 10.0 }, WIDTH - 16.0];
        Self { rows, row_height, names_above, bottom, x, across, marks: Vec::new(), legend: Legend::default() }
    }

    /// A bar from zero, with a whisker that reaches `error` each way.
    pub fn bar(&mut self, row: usize, value: f64, error: f64, colour: &str) {
        let [zero, end, low, high] =
            [0.0, value, value - error, value + error].map(|value| self.x.place(value, self.across));
        self.marks.push(html! {
            path.mark d={ "M" (zero) " " (self.rows[row].1) "H" (end) } stroke=(colour) stroke-width="14" {}
            path d={ "M" (low) " " (self.rows[row].1) "H" (high) } stroke=(INK) stroke-width="1.5" {}
        });
    }

    /// A dot that is `shift` off its row's middle, from −1 to 1. A small one lets others show through.
    pub fn dot(&mut self, row: usize, value: f64, shift: f64, colour: &str, radius: f64) {
        let (x, y) = (self.x.place(value, self.across), px(self.rows[row].1 + shift * (self.row_height / 2.0 - 3.0)));
        self.marks.push(html! { circle.mark cx=(x) cy=(y) r=(radius) fill=(colour) fill-opacity=[(radius < 3.0).then_some(0.6)] {} });
    }

    /// Draws a line at zero over what is there so far, but through no name.
    pub fn mark_zero(&mut self) {
        let (x, height) = (self.x.place(0.0, self.across), self.row_height);
        let strokes: String = self.rows.iter().map(|(_, y)| format!("M{x} {}v{height}", y - height / 2.0)).collect();
        self.marks.push(html! { path d=(strokes) stroke=(MUTED) {} });
    }

    pub fn finish(self, title: &str) -> Markup {
        let ([left, right], end) = (self.across, self.bottom + self.x.depth());
        let body = html! {
            (self.x.draw_below(self.across, [TOP, self.bottom]))
            @for (name, y) in &self.rows {
                path d={ "M" (px(left)) " " (y) "H" (right) } stroke=(RULE) stroke-dasharray="1 3" {}
                @if self.names_above {
                    (name.draw(left, y - self.row_height / 2.0 - name.height() + 1.0))
                } @else {
                    g text-anchor="end" { (name.draw(left - 6.0, y - 8.0)) }
                }
            }
            @for mark in &self.marks { (mark) }
            (self.legend.draw(end))
        };
        svg::picture(WIDTH, end + self.legend.height(), title, body)
    }
}
