//! Lines and dots against two axes.

use std::fmt::Write;

use maud::{Markup, html};

use super::{Legend, Scale, WIDTH};
use crate::report::colours::{MUTED, RULE};
use crate::report::svg::{self, px};

const HEIGHT: f64 = 190.0;

pub struct Plot {
    x: Scale,
    y: Scale,
    marks: Vec<Markup>,
    pub legend: Legend,
}

impl Plot {
    pub fn new(x: Scale, y: Scale) -> Self {
        Self { x, y, marks: Vec::new(), legend: Legend::default() }
    }

    /// A line of this width. A thin one is faint too, so that many can overlap.
    pub fn line(&mut self, points: impl IntoIterator<Item = (f64, f64)>, colour: &str, width: f64) {
        let path = self.path(points);
        self.marks.push(html! {
            path.mark d=(path) fill="none" stroke=(colour) stroke-width=(width) stroke-opacity=((width * 0.4).min(1.0)) stroke-linejoin="round" {}
        });
    }

    /// A thick line with these lengths of dash and gap.
    pub fn patterned_line(&mut self, points: impl IntoIterator<Item = (f64, f64)>, colour: &str, dashes: &str) {
        self.line(points, colour, 2.5);
        let line = self.marks.pop();
        self.marks.extend(line.map(|line| html! { g stroke-dasharray=(dashes) { (line) } }));
    }

    /// A dashed line to compare with, and what it stands for.
    pub fn guide(&mut self, ends: [(f64, f64); 2], meaning: &str) {
        self.marks.push(html! { path d=(self.path(ends)) stroke=(MUTED) stroke-dasharray="4 4" {} });
        self.legend.remark(&format!("Dashed: {meaning}"));
    }

    pub fn dots(&mut self, points: impl IntoIterator<Item = (f64, f64)>, colour: &str, radius: f64, opacity: f64) {
        let dots = html! {
            g.mark fill=(colour) fill-opacity=(opacity) {
                @for (x, y) in points { circle cx=(self.x.place(x, self.across())) cy=(self.y.place(y, self.up())) r=(radius) {} }
            }
        };
        self.marks.push(dots);
    }

    pub fn finish(self, title: &str) -> Markup {
        let ([left, right], [bottom, top]) = (self.across(), self.up());
        let end = bottom + self.x.depth();
        let body = html! {
            (self.y.label.draw(2.0, 1.0))
            @for (tick, text) in &self.y.ticks {
                @let y = self.y.place(*tick, self.up());
                path d={ "M" (px(left)) " " (y) "H" (right) } stroke=(RULE) {}
                text x=(px(left - 5.0)) y=(px(y + 4.0)) text-anchor="end" fill=(MUTED) { (text) }
            }
            (self.x.draw_below([left, right], [top, bottom]))
            @for mark in &self.marks { (mark) }
            (self.legend.draw(end))
        };
        svg::picture(WIDTH, end + self.legend.height(), title, body)
    }

    fn across(&self) -> [f64; 2] {
        [self.y.widest_tick() + 12.0, WIDTH - 16.0]
    }

    /// From the bottom of the axes to their top.
    fn up(&self) -> [f64; 2] {
        let top = self.y.label.height() + 9.0;
        [top + HEIGHT, top]
    }

    /// Points within a pixel of the one before are dropped, so a curve's size does not follow its rows.
    fn path(&self, points: impl IntoIterator<Item = (f64, f64)>) -> String {
        let across = self.across();
        let mut places: Vec<_> =
            points.into_iter().map(|(x, y)| (self.x.place(x, across), self.y.place(y, self.up()))).collect();
        places.dedup_by(|a, b| (a.0 - b.0).abs() + (a.1 - b.1).abs() < 1.0);
        places.iter().fold(String::new(), |mut path, (x, y)| {
            write!(path, "{}{x} {y}", if path.is_empty() { "M" } else { "L" }).ok();
            path
        })
    }
}
