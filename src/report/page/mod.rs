//! The report: one HTML page that needs nothing else, for a reader who is no statistician.
//!
//! It has no script and fetches nothing. Of the table it holds only the points that it plots.

mod anomalies;
mod assessment;
mod curves;
mod findings;
mod misses;
mod mistakes;
mod parts;
mod quality;
mod reasons;
mod survival;
mod thresholds;
mod verdict;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::{Outline, Overview, colours, describe_overlap, words};
use crate::dataset::Loaded;
use crate::explain::{EvalKind, Progress};
use crate::model::{Model, Predictor};
use crate::train::Error;
use assessment::Assessment;
use findings::Findings;
use parts::{name, with_names};
pub use thresholds::THRESHOLDS;

const STYLE: &str = include_str!("style.css");
/// The browser is told to refuse whatever the page does not need.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";
const TREE_DEPTH: usize = 3;
/// Further targets get only their scores.
const MOST_TARGETS: usize = 6;

/// The report on a model, judged on `data`: its training table or another. The page calls that table `data_name`.
pub fn page(
    predictor: &Predictor,
    data: &Loaded,
    data_name: &str,
    seed: u64,
    progress: Progress,
) -> Result<String, Error> {
    if predictor.model.finds_anomalies() {
        let parts = anomalies::parts(predictor.model, data, data_name, seed, progress);
        return Ok(document([predictor.model; 2], &format!("Anomalies in {}", words::safe(data_name)), parts));
    }
    let (model, whole) = (predictor.model, Assessment::new(predictor, data, seed)?);
    let (target, several) = (words::safe(model.schema().target_name()), model.schema().several());
    let heading = html! {
        @if !whole.cautions.is_empty() {
            ul.cautions { @for caution in &whole.cautions { li { strong { "Caution. " } (with_names(&caution.sentence)) } } }
        }
        p.basis { (basis(model, &whole, data, data_name)) }
    };
    let first = model.single(None)?;
    let (verdict, sections) = if several.is_empty() {
        let found = Findings::new([model, &first], whole, seed, progress);
        (
            html! { p.verdict { (verdict::sentence(&found)) } },
            html! { (quality::section(&found)) (reasons::section(&found)) },
        )
    } else {
        of_several(model, &whole, seed, progress)
    };
    Ok(document([model, &first], &format!("Predicting {target}"), (html! { (verdict) (heading) }, sections)))
}

/// The page around what stands under its title, and its sections. The tree that it shows is the `first` target's.
fn document([model, first]: [&Model; 2], title: &str, (heading, sections): (Markup, Markup)) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                link rel="icon" href="data:,";
                title { (title) }
                style { (PreEscaped(STYLE)) (PreEscaped(colours::page_rules())) }
            }
            body {
                header {
                    h1 { (title) }
                    (heading)
                }
                (sections)
                section {
                    h2 { "Inside the forest" }
                    h3 { "The top of one tree" }
                    p {
                        "Each line narrows down the rows of the line that it stands under, and gives the answer for the training rows "
                        "that are left. Every tree asks different questions, and the forest pools their answers."
                        @if model.finds_anomalies() { " An answer here is the length of the path, as a share of the usual one: the shorter, the stranger." }
                        @if !model.forest.output.is_single() { " The answers here are for " (name(first.schema().target_name())) "." }
                    }
                    ul.tree { (Outline::new(first, &first.forest.trees[0], Some(TREE_DEPTH)).list_item(0)) }
                    h3 { "How it was trained" }
                    dl { @for (label, text) in Overview::new(model).facts() { dt { (label) } dd { (with_names(&text)) } } }
                }
                footer { "Made by rf " (env!("CARGO_PKG_VERSION")) }
            }
        }
    };
    page.into_string() + "\n"
}

/// The verdict on each of several targets, and the sections of each.
fn of_several(model: &Model, whole: &Assessment, seed: u64, progress: Progress) -> (Markup, Markup) {
    let (all, shown) = (model.schema().several().len(), model.schema().several().len().min(MOST_TARGETS));
    let of_target = |index: usize| {
        let own = model.of_target(index);
        let found = Findings::new([&own; 2], whole.of_target(index, &own), seed, &|done| progress(done / shown as f64));
        let target = own.schema().target_name();
        (
            html! { p.verdict { (name(target)) ". " (verdict::sentence(&found)) } },
            html! { h1.target { (words::safe(target)) } (quality::section(&found)) (reasons::section(&found)) },
        )
    };
    let (verdicts, sections): (Vec<Markup>, Vec<Markup>) = (0..shown).map(of_target).unzip();
    let rest = whole.evaluation.targets[shown..].iter().map(|(target, own)| (target, words::headline(own)));
    let verdicts = html! {
        @for verdict in verdicts { (verdict) }
        @if shown < all {
            details {
                summary { "The scores of the other " (words::counted(all - shown, "target")) }
                dl { @for (target, (figure, text)) in rest { dt { (words::safe(target)) } dd { (figure) " " (with_names(&text)) } } }
            }
        }
    };
    (verdicts, html! { @for section in sections { (section) } })
}

/// What the model is, and which rows judge it.
fn basis(model: &Model, found: &Assessment, data: &Loaded, data_name: &str) -> Markup {
    let training = &model.header.training;
    html! {
        "The model is a random forest of " (words::counted(model.forest.trees.len(), "decision tree")) ", learned from "
        (words::counted(training.rows, "row")) " and " (words::counted(model.schema().columns().len(), "column"))
        ". It is judged here on " (words::counted(found.evaluation.scores.rows(), "row")) " of " (name(data_name))
        @match found.eval_set.kind {
            EvalKind::OutOfBag => ", its training table. Each row is predicted only by the trees that never saw it (out of bag).",
            EvalKind::HeldOut if model.was_trained_on(data) => " that training set aside (the holdout).",
            EvalKind::HeldOut => ", taken to be rows that it never saw.",
            EvalKind::Mixed => { ". " (describe_overlap(&found.eval_set.overlap, data.dataset.rows(), model).unwrap_or_default()) },
            EvalKind::Seen if model.was_trained_on(data) => ", its training table.",
            EvalKind::Seen => ".",
        }
        @if !data.dropped_rows.is_empty() {
            " That leaves out " (words::counted(data.dropped_rows.len(), "row")) " with no answer to compare with, or no weight."
        }
    }
}
