//! The part of the page that says what the model's answers rest on.

use maud::{Markup, html};

use super::Findings;
use super::parts::{figure, name, only, sampled, table};
use crate::dataset::Dataset;
use crate::explain::{Columns, Shap, ranked};
use crate::forest::Combine;
use crate::model::Model;
use crate::report::chart::{RowChart, Scale};
use crate::report::colours::{NEUTRAL, blend};
use crate::report::{Effect, words};

const MOST_COLUMNS: usize = 12;
const MOST_LISTED: usize = 500;
/// Gold for low values and violet for high ones, which are not the colours of the first classes.
const LOW: [u8; 3] = [0xd4, 0xa5, 0x00];
const HIGH: [u8; 3] = [0x8b, 0x46, 0xe6];
const UNORDERED: &str = "#8b95a1";

pub fn section(found: &Findings) -> Markup {
    let (loss, columns) = (found.eval_set.loss(found.model), found.importance.len());
    html! {
        section {
            h2 { "What does it rely on?" }
            p {
                "These charts show what the forest uses, which need not be what causes " (name(found.model.schema().target_name())) ". "
                "Their orders can differ, since the first asks how much a column helps to get the answers right, and the second how far it "
                "moves them, rightly or not. A column that others can stand in for may move answers a long way and hardly be missed."
            }
            div.cards.pair { (importance(found, loss)) (shap_summary(found.single, (&found.shap, &found.shap_rows), found.evaluation.positive, found.eval_set.population)) }
            @if columns > MOST_COLUMNS { (every_column(found, loss)) }
        }
        (effects_section(&found.effects, columns, [found.effect_rows, found.eval_set.population]))
    }
}

/// The `effects` of some of so many `columns`, on a sample of `rows`.
pub fn effects_section(effects: &[Effect], columns: usize, [rows, population]: [usize; 2]) -> Markup {
    html! {
        section {
            h2 { "How do the main columns move the answer?" }
            p {
                "Each chart gives every row the same value of one column, leaves the rest as they are, and shows the mean answer. "
                "Each has a scale of its own."
                (only(effects.len(), "top", columns, "column"))
                (sampled(rows, population))
            }
            div.cards {
                @for effect in effects { figure { h3 { (words::safe(&effect.names[0])) } (effect.picture()) } }
            }
        }
    }
}

fn every_column(found: &Findings, loss: Option<f64>) -> Markup {
    let (all, listed) = (found.importance.len(), found.importance.len().min(MOST_LISTED));
    let spell = |rise: f64| loss.map_or_else(|| words::figure(rise), |loss| words::percent(rise / loss));
    let rows = html! {
        @for (column, importance) in &found.importance[..listed] {
            tr {
                td { (words::safe(found.name(*column))) } td { (spell(importance.value)) }
                td { (importance.standard_error.map(|error| spell(2.0 * error)).unwrap_or_default()) }
            }
        }
    };
    html! {
        details {
            summary { "How much " @if listed < all { "the top " (listed) " of " } @else { "all " } (words::count(all)) " columns matter" }
            (table(&["Column", "Rise in squared error", "Give or take"], rows))
        }
    }
}

/// Squared units mean little to a reader, so the rise is a share of the `loss`, if there is any.
fn importance(found: &Findings, loss: Option<f64>) -> Markup {
    let top = &found.importance[..found.importance.len().min(MOST_COLUMNS)];
    let unit = loss.unwrap_or(1.0);
    let bars =
        || top.iter().map(|(_, column)| (column.value / unit, 2.0 * column.standard_error.unwrap_or(0.0) / unit));
    let reach = bars().flat_map(|(value, error)| [0.0, value - error, value + error]);
    let scale = Scale::new("Rise in squared error", reach, loss.is_some());
    let mut rows = RowChart::new(top.iter().map(|&(column, _)| found.name(column)), scale);
    bars().enumerate().for_each(|(row, (value, error))| rows.bar(row, value, error, NEUTRAL));
    rows.mark_zero();
    figure(
        "Which columns matter",
        rows.finish("Permutation importance"),
        html! {
            "How much worse the answers get when a column is shuffled. If a bar's thin line reaches zero, that may be chance."
            (only(top.len(), "top", found.importance.len(), "column")) (found.sampled())
        },
    )
}

/// `shap` explains `sample`, which is drawn from so many rows.
pub fn shap_summary(
    single: &Model,
    (shap, sample): (&Shap, &Dataset),
    positive: Option<usize>,
    population: usize,
) -> Markup {
    let schema = single.schema();
    let top: Vec<usize> = ranked(&shap.importance(sample.weights.as_deref()))
        .into_iter()
        .take(MOST_COLUMNS)
        .map(|(column, _)| column)
        .collect();
    let subject = match (schema.classes(), positive) {
        (Some(classes), Some(class)) => format!("the probability of {}", classes[class]),
        (Some(_), None) => "the probability of the chosen class".to_owned(),
        (None, _) => schema.target_name().to_owned(),
    };
    let values = shap.rows().flat_map(|row| top.iter().map(|&column| row[column])).chain([0.0]);
    let scale = Scale::new(&format!("Push on {subject}"), values, schema.classes().is_some());
    let mut rows = RowChart::new(top.iter().map(|&column| &schema.columns()[column].name), scale);
    rows.mark_zero();
    let (columns, mut has_unordered, mut has_text) = (Columns::of(schema), false, false);
    for (row, &column) in top.iter().enumerate() {
        let feature = &sample.features[columns.features(column).start];
        let (values, is_ordered) = (feature.values.to_vec(), feature.levels.is_none() && !feature.is_text);
        has_text |= feature.is_text;
        let mut sorted: Vec<f64> = values.iter().copied().filter(|value| !value.is_nan() && is_ordered).collect();
        sorted.sort_by(f64::total_cmp);
        sorted.dedup();
        // Dots go in order of their push, so that nothing links one column's dot with another's.
        let mut dots: Vec<(f64, f64)> = shap.rows().map(|pushes| pushes[column]).zip(values).collect();
        dots.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (index, (push, value)) in dots.into_iter().enumerate() {
            let rank = sorted.binary_search_by(|other| other.total_cmp(&value)).ok();
            has_unordered |= rank.is_none();
            let colour = rank
                .map_or(UNORDERED.to_owned(), |rank| blend(LOW, HIGH, rank as f64 / (sorted.len().max(2) - 1) as f64));
            // Steps of the golden ratio spread the dots evenly over the row's height.
            rows.dot(row, push, 2.0 * (index as f64 * 0.618_034).fract() - 1.0, &colour, 1.8);
        }
    }
    rows.legend.entry(&blend(LOW, HIGH, 1.0), "a high value of the column");
    rows.legend.entry(&blend(LOW, HIGH, 0.0), "a low value");
    if has_unordered {
        rows.legend.entry(UNORDERED, if has_text { "text, a category, or missing" } else { "a category, or missing" });
    }
    figure(
        "Which way they push",
        rows.finish("SHAP summary"),
        html! {
            "Each dot is one row. To the right, the column raised that row's answer, and to the left it lowered it (SHAP values)."
            @if single.forest.combine == Combine::Median { " This is of the trees' mean, not of their median." }
            (only(top.len(), "top", schema.columns().len(), "column"))
            (sampled(sample.rows(), population))
        },
    )
}
