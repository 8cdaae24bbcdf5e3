//! The report: one HTML page that needs nothing else, for a reader who is no statistician.
//!
//! It has no script and fetches nothing. Of the table it holds only the points that it plots.

mod findings;
mod quality;
mod reasons;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::{Outline, Overview, words};
use crate::dataset::Loaded;
use crate::explain::{EvalKind, Progress};
use crate::model::Predictor;
use crate::train::Error;
use findings::Findings;

const STYLE: &str = include_str!("style.css");
/// The browser is told to refuse whatever the page does not need.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";
const TREE_DEPTH: usize = 3;

/// The report on a model, judged on `data`: its training table or another. The page calls that table `data_name`.
pub fn page(
    predictor: &Predictor,
    data: &Loaded,
    data_name: &str,
    seed: u64,
    progress: Progress,
) -> Result<String, Error> {
    let found = Findings::new(predictor, data, seed, progress)?;
    let (model, target) = (found.model, words::safe(found.model.schema().target_name()));
    let rows = words::counted(found.evaluation.scores.rows(), "row");
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                link rel="icon" href="data:,";
                title { "Predicting " (target) }
                style { (PreEscaped(STYLE)) }
            }
            body {
                header {
                    h1 { "Predicting " (target) }
                    p.lead {
                        "A random forest of " (words::counted(model.forest.trees.len(), "decision tree")) " learned from "
                        (words::counted(model.header.training.rows, "row")) " and "
                        (words::counted(model.schema().columns().len(), "column")) ". It is judged here on " (rows) " of "
                        (name(data_name))
                        @match found.eval_set.kind {
                            EvalKind::OutOfBag => ", its training table. That is fair, because each row is predicted only by the trees that never saw it (out of bag).",
                            EvalKind::HeldOut => ", taken to be rows that it never saw.",
                            EvalKind::Seen => { ". " strong { "Every tree has seen these rows, so the scores flatter it." } " Use other rows for a fair report." },
                        }
                    }
                }
                (quality::section(&found))
                (reasons::section(&found))
                section {
                    h2 { "Inside the forest" }
                    div.cards {
                        (figure("The top of one tree", Size::Line, Outline::new(model, &model.forest.trees[0], Some(TREE_DEPTH)).picture(), html! {
                            "Read from left to right. Each box is a rule, with the answer for the training rows that meet it. "
                            "Every tree asks different questions, and the forest pools their answers."
                        }))
                    }
                    h3 { "How it was trained" }
                    dl { @for (label, text) in Overview::new(model).facts() { dt { (label) } dd { (with_names(&text)) } } }
                }
                footer { "Made by rf " (env!("CARGO_PKG_VERSION")) }
            }
        }
    };
    Ok(page.into_string() + "\n")
}

/// The room that a chart gets. All but a card scroll sideways on a phone.
#[derive(Clone, Copy, PartialEq)]
enum Size {
    Card,
    /// That of four cards.
    Large,
    Line,
}

/// A chart with a heading, and how to read it.
fn figure(heading: &str, size: Size, chart: Markup, caption: Markup) -> Markup {
    html! { figure.wide[size != Size::Card].large[size == Size::Large] { h3 { (words::safe(heading)) } div.chart { (chart) } figcaption { (caption) } } }
}

/// A user's name for something, set apart from the sentence around it.
fn name(text: &str) -> Markup {
    html! { code { (words::cut(&words::safe(text), 60)) } }
}

/// A message whose names are in backticks.
fn with_names(text: &str) -> Markup {
    html! { @for (index, part) in text.split('`').enumerate() { @if index % 2 == 1 { (name(part)) } @else { (words::safe(part)) } } }
}

/// A sentence that owns up to sampling, if there was any.
fn sampled(rows: usize, population: usize) -> String {
    if rows < population {
        format!(" From a random sample of {} of the {} rows.", words::count(rows), words::count(population))
    } else {
        String::new()
    }
}
