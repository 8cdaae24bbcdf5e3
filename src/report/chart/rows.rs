//! Named rows along one axis, with bars or dots.

use maud::{Markup, html};

use super::{Legend, Scale, WIDTH};
use crate::report::svg::{self, INK, MUTED, PALETTE, RULE, px};

const ROW: f64 = 24.0;
const TOP: f64 = 4.0;
const WIDEST_NAME: f64 = 135.0;

pub struct RowChart {
    names: Vec<String>,
    x: Scale,
    across: [f64; 2],
    marks: Vec<Markup>,
    pub legend: Legend,
}

impl RowChart {
    pub fn new(names: Vec<String>, x: Scale) -> Self {
        let widest = names.iter().map(|name| svg::width_of(&svg::fit(name, WIDEST_NAME))).fold(0.0, f64::max);
        Self { names, x, across: [widest + 10.0, WIDTH - 16.0], marks: Vec::new(), legend: Legend::default() }
    }

    /// A bar from zero, with a whisker that reaches `error` each way.
    pub fn bar(&mut self, row: usize, value: f64, error: f64) {
        let [zero, end, low, high] =
            [0.0, value, value - error, value + error].map(|value| self.x.place(value, self.across));
        self.marks.push(html! {
            path.mark d={ "M" (zero) " " (middle(row)) "H" (end) } stroke=(PALETTE[0]) stroke-width="14" {}
            path d={ "M" (low) " " (middle(row)) "H" (high) } stroke=(INK) stroke-width="1.5" {}
        });
    }

    /// A dot that is `shift` off its row's middle, from −1 to 1. A small one lets others show through.
    pub fn dot(&mut self, row: usize, value: f64, shift: f64, colour: &str, radius: f64) {
        let (x, y) = (self.x.place(value, self.across), px(middle(row) + shift * (ROW / 2.0 - 3.0)));
        self.marks.push(html! { circle.mark cx=(x) cy=(y) r=(radius) fill=(colour) fill-opacity=[(radius < 3.0).then_some(0.6)] {} });
    }

    /// Draws a line at zero over what is there so far.
    pub fn mark_zero(&mut self) {
        let height = ROW * self.names.len() as f64;
        self.marks
            .push(html! { path d={ "M" (self.x.place(0.0, self.across)) " " (TOP) "v" (height) } stroke=(MUTED) {} });
    }

    pub fn finish(self, title: &str) -> Markup {
        let bottom = TOP + ROW * self.names.len() as f64;
        let body = html! {
            (self.x.draw_below(self.across, [TOP, bottom]))
            @for (row, name) in self.names.iter().enumerate() {
                path d={ "M" (px(self.across[0])) " " (middle(row)) "H" (self.across[1]) } stroke=(RULE) stroke-dasharray="1 3" {}
                text x=(px(self.across[0] - 6.0)) y=(middle(row) + 4.0) text-anchor="end" { (svg::fit(name, WIDEST_NAME)) }
            }
            @for mark in &self.marks { (mark) }
            (self.legend.draw(bottom + Scale::DEPTH))
        };
        svg::picture(WIDTH, bottom + Scale::DEPTH + self.legend.height(), title, body)
    }
}

fn middle(row: usize) -> f64 {
    TOP + ROW * (row as f64 + 0.5)
}
