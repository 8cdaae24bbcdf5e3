//! The page of a forest that has no target: how strange the rows are, which are the strangest, and why.

use maud::{Markup, html};

use super::findings::{EFFECT_ROWS, effects, shap_of_sample};
use super::parts::{figure, name, table};
use super::reasons::{effects_section, shap_summary};
use crate::dataset::{Features, Loaded};
use crate::explain::{Columns, Progress, Shap, UNFOLLOWED, ranked};
use crate::model::{Model, highest};
use crate::report::chart::{Plot, Scale};
use crate::report::colours::PALETTE;
use crate::report::{Letter, words};

/// A row above this is set apart by about a quarter fewer splits than is usual.
const HIGH_SCORE: f64 = 0.6;
const LISTED_ROWS: usize = 10;
const REASONS: usize = 2;
const BINS: usize = 50;

/// What stands under the page's title, and its sections.
pub fn parts(model: &Model, data: &Loaded, data_name: &str, seed: u64, progress: Progress) -> (Markup, Markup) {
    let (features, rows) = (&data.dataset.features, data.dataset.rows());
    let scores = model.predict(features).points;
    let high = scores.iter().filter(|&&score| score > HIGH_SCORE).count();
    let heading = html! {
        p.verdict {
            (words::count(high)) " of " (words::counted(rows, "row")) " (" (words::percent(high as f64 / rows as f64)) ") "
            @if high == 1 { "stands" } @else { "stand" } " out, with an anomaly score above " (HIGH_SCORE) "."
        }
        p.basis {
            "The model is an isolation forest of " (words::counted(model.forest.trees.len(), "tree")) ", learned from "
            (words::counted(model.header.training.rows, "row")) " and " (words::counted(model.schema().columns().len(), "column"))
            ". It scores the rows of " (name(data_name)) " from 0 to 1 by how few random questions set each apart; a usual row has "
            "about 0.5 or less. No answers are known, so the page cannot say whether a strange row is also a wrong one."
        }
    };

    let (shap, shap_rows) = shap_of_sample(model, &data.dataset, None, seed, progress);
    let importance = ranked(&shap.importance(shap_rows.weights.as_deref()));
    let effects = effects(model, features, &importance, None, seed, progress);
    let sections = html! {
        section {
            h2 { "Which rows are strange?" }
            div.cards.pair { (distribution(&scores)) (shap_summary(model, (&shap, &shap_rows), None, rows)) }
            h3 { "The strangest rows" }
            (strangest(model, features, &scores, &data.table_rows()))
        }
        (effects_section(&effects, importance.len(), [rows.min(EFFECT_ROWS), rows]))
    };
    (heading, sections)
}

fn distribution(scores: &[f64]) -> Markup {
    let mut shares = [0.0; BINS];
    scores.iter().for_each(|score| shares[((score * BINS as f64) as usize).min(BINS - 1)] += 1.0 / scores.len() as f64);
    let top = shares.into_iter().fold(0.0, f64::max);
    let mut plot =
        Plot::new(Scale::new("Anomaly score", [0.0, 1.0], false), Scale::new("Share of the rows", [0.0, top], true));
    let ends = |(bin, share): (usize, f64)| [bin, bin + 1].map(|edge| (edge as f64 / BINS as f64, share));
    plot.line(shares.into_iter().enumerate().flat_map(ends), PALETTE[0], 2.5);
    plot.guide([(HIGH_SCORE, 0.0), (HIGH_SCORE, top)], "rows to the right of this stand out");
    let caption =
        html! { "A long tail to the right, or a hump of its own there, holds the rows that are worth a look." };
    figure("How the scores are spread", plot.finish("Anomaly scores"), caption)
}

fn strangest(model: &Model, features: &Features, scores: &[f64], table_rows: &[usize]) -> Markup {
    let (chosen, letter) = (highest(scores, LISTED_ROWS), Letter::new(model.schema()));
    let rows = features.take(&chosen);
    let shap = Shap::new(model.linked(), &rows, &Columns::of(model.schema()), &vec![0; chosen.len()], UNFOLLOWED);
    let answers = model.predict(&rows);
    let lines = html! {
        @for (line, &row) in chosen.iter().enumerate() {
            tr {
                td { @for reason in letter.reasons(&rows, (&answers, &shap), line, 0, REASONS) { div { (words::safe(&reason)) } } }
                td { (words::count(table_rows[row as usize] + 1)) }
                td { (words::score(scores[row as usize])) }
            }
        }
    };
    table(&["Why", "Row", "Score"], lines)
}
