//! An outline as indented rules, as a Graphviz graph, as a picture, and as a list on a page.

use std::fmt::Write;

use maud::{Markup, html};

use super::{Branch, Outline};
use crate::report::colours::{self, MUTED, RULE};
use crate::report::svg::{self, px};
use crate::report::words::counted;

/// Deeper rules show their depth as a number, or the text would grow with the square of it.
const MOST_INDENTS: usize = 40;
/// How much of a condition a picture shows.
const MOST_CHARACTERS: usize = 40;

const BOX_HEIGHT: f64 = 38.0;
const LINE: f64 = 46.0;
const GAP: f64 = 22.0;
const PADDING: f64 = 9.0;

impl Outline {
    /// One line for each node.
    pub fn rules(&self) -> String {
        let mut text = String::new();
        // For each depth down to the current one, whether a sibling is still to come.
        let mut pending: Vec<bool> = Vec::new();
        for (place, node) in self.nodes.iter().enumerate() {
            if let Some(parent) = node.parent {
                pending.truncate(node.depth - 1);
                text.extend(pending.iter().take(MOST_INDENTS).map(|&pending| if pending { "│  " } else { "   " }));
                if pending.len() > MOST_INDENTS {
                    write!(text, "[depth {}] ", node.depth).ok();
                }
                pending.push(place == parent + 1);
                text += if place == parent + 1 { "├─ " } else { "└─ " };
            }
            let arrow = if node.leaf { " →" } else { ":" };
            let more = node.more().map_or(String::new(), |more| format!(" … {more}"));
            writeln!(text, "{}{arrow} {}{more}", node.rule(usize::MAX), node.answer(usize::MAX)).ok();
        }
        text
    }

    /// The tree in Graphviz's DOT language.
    pub fn dot(&self) -> String {
        // In a label, Graphviz reads backslash escapes and HTML entities.
        let escape = |text: String| text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
        let mut text =
            "digraph tree {\n  node [shape=box, style=rounded, fontname=Helvetica];\n  edge [fontname=Helvetica];\n"
                .to_owned();
        for (place, node) in self.nodes.iter().enumerate() {
            let more = node.more().map_or(String::new(), |more| format!("\\n{more}"));
            writeln!(
                text,
                "  {place} [label=\"{}{more}\", color=\"{}\"];",
                escape(node.answer(2 * MOST_CHARACTERS)),
                node.colour()
            )
            .ok();
            if let Some(parent) = node.parent {
                writeln!(text, "  {parent} -> {place} [label=\"{}\"];", escape(node.rule(2 * MOST_CHARACTERS))).ok();
            }
        }
        text + "}\n"
    }

    /// The tree as an SVG picture.
    pub fn svg(&self) -> String {
        self.picture().into_string() + "\n"
    }

    /// The node at `place` and those below it as nested list items, which wrap to any width. For shallow outlines only.
    pub(in crate::report) fn list_item(&self, place: usize) -> Markup {
        let node = &self.nodes[place];
        let children = (place..self.nodes.len()).filter(|&child| self.nodes[child].parent == Some(place));
        html! {
            li {
                div {
                    (node.rule(usize::MAX)) ": "
                    span {
                        @if node.class.is_some() { (colours::swatch(node.class_index)) }
                        (node.answer(usize::MAX)) @if let Some(more) = node.more() { " … " (more) }
                    }
                }
                ul { @for child in children { (self.list_item(child)) } }
            }
        }
    }

    /// The tree grows to the right, so that long conditions lie along the lines of the page.
    fn picture(&self) -> Markup {
        let nodes = &self.nodes;
        let mut widths = vec![0.0; nodes.iter().map(|node| node.depth + 1).max().unwrap_or(0)];
        for node in nodes {
            let text = svg::width_of(&node.rule(MOST_CHARACTERS)).max(svg::width_of(&node.answer(MOST_CHARACTERS)));
            widths[node.depth] = (text + 2.0 * PADDING).max(widths[node.depth]);
        }
        let mut width = 1.0;
        let lefts: Vec<f64> = widths
            .iter()
            .map(|own| {
                width += own + GAP;
                width - own - GAP
            })
            .collect();

        // The ends take a line each, and a parent stands midway between its children.
        let (mut middles, mut height) = (vec![0.0; nodes.len()], 0.0);
        for (middle, _) in middles.iter_mut().zip(nodes).filter(|(_, node)| node.leaf || node.hidden > 0) {
            (*middle, height) = (height + LINE / 2.0, height + LINE);
        }
        for (place, node) in nodes.iter().enumerate().rev() {
            node.parent.into_iter().for_each(|parent| middles[parent] += middles[place] / 2.0);
        }

        let body = html! {
            @for (node, &y) in nodes.iter().zip(&middles) {
                @let (x, own) = (lefts[node.depth], widths[node.depth]);
                @if let Some(parent) = node.parent {
                    path d={ "M" (px(x - GAP)) " " (px(middles[parent])) "h" (GAP / 2.0) "V" (px(y)) "H" (px(x)) } fill="none" stroke=(MUTED) {}
                }
                @if node.hidden > 0 {
                    path d={ "M" (px(x + own)) " " (px(y)) "h" (GAP - 4.0) } stroke=(MUTED) stroke-dasharray="2 3" {}
                }
                g {
                    title { (node.rule(50 * MOST_CHARACTERS)) @if let Some(more) = node.more() { "; " (more) } }
                    rect.mark x=(px(x)) y=(px(y - BOX_HEIGHT / 2.0)) width=(px(own)) height=(BOX_HEIGHT) rx="5" fill=(node.colour())
                        fill-opacity="0.12" stroke=(if node.leaf { node.colour() } else { RULE.to_owned() }) {}
                    text x=(px(x + PADDING)) y=(px(y - 3.0)) { (node.rule(MOST_CHARACTERS)) }
                    text x=(px(x + PADDING)) y=(px(y + 12.0)) fill=(MUTED) { (node.answer(MOST_CHARACTERS)) }
                }
            }
        };
        svg::picture(width, height, "A decision tree", body)
    }
}

impl Branch {
    fn more(&self) -> Option<String> {
        (self.hidden > 0).then(|| counted(self.hidden, "more node"))
    }

    fn colour(&self) -> String {
        colours::of_class(self.class_index)
    }
}
