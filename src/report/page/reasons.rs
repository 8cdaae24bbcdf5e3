//! The part of the page that says what the model's answers rest on.

use maud::{Markup, html};

use super::{Findings, Size, figure, name, sampled};
use crate::explain::{Columns, ranked};
use crate::forest::Combine;
use crate::report::chart::{RowChart, Scale, blend};
use crate::report::svg::PALETTE;
use crate::report::words;

const MOST_COLUMNS: usize = 12;
/// The first two colours of the palette, for low and high values.
const LOW: [u8; 3] = [0x00, 0x72, 0xb2];
const HIGH: [u8; 3] = [0xd5, 0x5e, 0x00];
const UNORDERED: &str = "#8b95a1";

pub fn section(found: &Findings) -> Markup {
    html! {
        section {
            h2 { "What does it rely on?" }
            p { "These charts show what the forest uses, which need not be what causes " (name(found.model.schema().target_name())) "." }
            div.cards.pair { (importance(found)) (shap_summary(found)) }
        }
        section {
            h2 { "How do the main columns move the answer?" }
            p {
                "Each chart gives every row the same value of one column, leaves the rest as they are, and shows the mean answer. "
                "Each has a scale of its own."
                @if found.model.forest.output.width() > 3 { " The three classes that move most are shown." }
                (sampled(found.effect_rows, found.eval_set.population))
            }
            div.cards {
                @for effect in &found.effects { figure { h3 { (words::safe(&effect.names[0])) } div.chart { (effect.picture()) } } }
            }
        }
    }
}

fn importance(found: &Findings) -> Markup {
    let top = &found.importance[..found.importance.len().min(MOST_COLUMNS)];
    // Squared units mean little to a reader, so the rise is a share of the error, if there is any.
    let loss = Some(found.evaluation.scores.loss()).map(|loss| loss * loss).filter(|&loss| loss > 1e-100);
    let unit = loss.unwrap_or(1.0);
    let bars =
        || top.iter().map(|(_, column)| (column.value / unit, 2.0 * column.standard_error.unwrap_or(0.0) / unit));
    let reach = bars().flat_map(|(value, error)| [0.0, value - error, value + error]);
    let scale = Scale::new("Rise in squared error", reach, loss.is_some());
    let mut rows = RowChart::new(top.iter().map(|&(column, _)| found.name(column).to_owned()).collect(), scale);
    bars().enumerate().for_each(|(row, (value, error))| rows.bar(row, value, error));
    rows.mark_zero();
    figure(
        "Which columns matter",
        Size::Card,
        rows.finish("Permutation importance"),
        html! {
            "How much worse the answers get when a column is shuffled. If a bar's black line reaches zero, that may be chance."
            @if top.len() < found.importance.len() { " These are the top " (top.len()) " of " (words::count(found.importance.len())) "." }
            (sampled(found.eval_set.dataset.rows(), found.eval_set.population))
        },
    )
}

fn shap_summary(found: &Findings) -> Markup {
    let (shap, schema) = (&found.shap, found.model.schema());
    let top: Vec<usize> = ranked(&shap.importance(found.shap_rows.weights.as_deref()))
        .into_iter()
        .take(MOST_COLUMNS)
        .map(|(column, _)| column)
        .collect();
    let subject = match (schema.classes(), found.evaluation.positive) {
        (Some(classes), Some(class)) => format!("the vote for {}", words::short(&classes[class])),
        (Some(_), None) => "the vote for the chosen class".to_owned(),
        (None, _) => words::short(schema.target_name()),
    };
    let values = shap.rows().flat_map(|row| top.iter().map(|&column| row[column])).chain([0.0]);
    let scale = Scale::new(&format!("Push on {subject}"), values, schema.classes().is_some());
    let mut rows = RowChart::new(top.iter().map(|&column| found.name(column).to_owned()).collect(), scale);
    rows.mark_zero();
    let (columns, mut has_unordered) = (Columns::of(schema), false);
    for (row, &column) in top.iter().enumerate() {
        let feature = &found.shap_rows.features[columns.features(column).start];
        let values = feature.values.to_vec();
        let mut sorted: Vec<f64> =
            values.iter().copied().filter(|value| !value.is_nan() && feature.levels.is_none()).collect();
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
    rows.legend.0 =
        vec![(Some(PALETTE[1]), "a high value of the column".to_owned()), (Some(PALETTE[0]), "a low value".to_owned())];
    rows.legend.0.extend(has_unordered.then(|| (Some(UNORDERED), "a category, or missing".to_owned())));
    figure(
        "Which way they push",
        Size::Card,
        rows.finish("SHAP summary"),
        html! {
            "Each dot is one row's SHAP value. To the right, the column raised the answer for that row, and to the left it lowered it."
            @if found.model.forest.combine == Combine::Median { " This is of the trees' mean, not of their median." }
            (sampled(found.shap_rows.rows(), found.eval_set.population))
        },
    )
}
