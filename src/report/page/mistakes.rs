//! For classes: which are taken for which.

use maud::{Markup, html};

use super::Findings;
use super::parts::{class_name, figure, only, rows, table};
use crate::metrics::{ClassScores, PerClass};
use crate::report::chart::{Heat, Legend};
use crate::report::colours::NEUTRAL;
use crate::report::words::{self, percent};

const MOST_CLASSES: usize = 30;
const MOST_MISTAKES: usize = 10;
/// With more classes than this, the matrix takes the room of four charts.
const FEW_CLASSES: usize = 8;

pub fn figures(found: &Findings, scores: &ClassScores) -> Markup {
    html! { @if scores.confusion.classes > 2 { (commonest_mistakes(found, scores)) } (confusion_matrix(found, scores)) }
}

/// As many classes as a chart can hold, in their own order.
pub fn commonest_classes(per_class: &[PerClass]) -> Vec<usize> {
    let mut shown: Vec<usize> = (0..per_class.len()).collect();
    shown.sort_by_key(|&class| std::cmp::Reverse(per_class[class].support.rounded()));
    shown.truncate(MOST_CLASSES);
    shown.sort_unstable();
    shown
}

/// A folded table that leaves out no class, if there are more than two.
pub fn every_class(found: &Findings, scores: &ClassScores) -> Markup {
    let lines = html! {
        @for (class, own) in scores.confusion.per_class().iter().enumerate() {
            tr {
                td { (class_name(&found.evaluation.classes, class)) } td { (rows(own.support.0)) }
                td { (percent(own.recall)) } td { (percent(own.precision)) }
            }
        }
    };
    html! {
        @if scores.confusion.classes > 2 {
            details {
                summary { "Scores and colours of all " (words::counted(scores.confusion.classes, "class")) }
                (table(&["Class", "Rows", "Found", "Right when named"], lines))
            }
        }
    }
}

fn commonest_mistakes(found: &Findings, scores: &ClassScores) -> Markup {
    let (classes, per_class) = (&found.evaluation.classes, scores.confusion.per_class());
    let mut all: Vec<_> = scores.confusion.cells.iter().filter(|cell| cell.0 != cell.1).collect();
    all.sort_by(|a, b| b.2.total_cmp(&a.2));
    let shown = &all[..all.len().min(MOST_MISTAKES)];
    let [shown_rows, all_rows] = [shown, &all].map(|cells| rows(cells.iter().map(|cell| cell.2).sum()));
    let lines = html! {
        @for &&(actual, predicted, count) in shown {
            tr {
                td { (class_name(classes, actual)) " taken for " (class_name(classes, predicted)) } td { (rows(count)) }
                td { (percent(count / per_class[actual].support.0)) }
            }
        }
    };
    html! {
        @if !all.is_empty() {
            (figure("The commonest mistakes", table(&["Mistake", "Rows", "Share"], lines), html! {
                "The share is of the rows that really have the first class."
                @if shown.len() < all.len() {
                    (only(shown.len(), "commonest", all.len(), "kind")) " They make up " (shown_rows) " of the " (all_rows) " wrong answers."
                }
            }))
        }
    }
}

fn confusion_matrix(found: &Findings, scores: &ClassScores) -> Markup {
    let per_class = scores.confusion.per_class();
    let shown = commonest_classes(&per_class);
    let mut cells = vec![(0.0, String::new()); shown.len() * shown.len()];
    for &(actual, predicted, count) in &scores.confusion.cells {
        if let (Ok(row), Ok(column)) = (shown.binary_search(&actual), shown.binary_search(&predicted)) {
            // The floor and the root let a small share of mistakes show.
            cells[row * shown.len() + column] = (0.1 + 0.9 * (count / per_class[actual].support.0).sqrt(), rows(count));
        }
    }
    let names: Vec<String> = shown.iter().map(|&class| found.evaluation.classes[class].clone()).collect();
    let [rows, columns] = ["Actual", "Predicted"].map(|title| (title.to_owned(), names.clone()));
    let heat = Heat { rows, columns, cells, colour: NEUTRAL.to_owned(), legend: Legend::default() };
    let (full, narrow) = (heat.finish("Confusion matrix"), heat.for_phone("Confusion matrix"));
    let charts =
        html! { div.desk[narrow.is_some()] { (full) } @if let Some(narrow) = &narrow { div.phone { (narrow) } } };
    let caption = html! {
        "The diagonal holds the right answers, and every other cell one kind of mistake. Stronger shades are larger shares of their row."
        (only(shown.len(), "commonest", per_class.len(), "class"))
        @if narrow.is_some() { span.phone { " A wider screen shows the counts too." } }
    };
    html! { div.large[narrow.is_some() || shown.len() > FEW_CLASSES] { (figure("Predicted against actual", charts, caption)) } }
}
