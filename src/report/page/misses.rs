//! For a number: how far off the answers are, and where they are furthest.

use std::collections::BTreeMap;

use maud::{Markup, html};

use super::Findings;
use super::parts::{figure, name, sampled, table};
use crate::explain::{Columns, sample};
use crate::metrics::Outcomes;
use crate::report::chart::{Plot, RowChart, Scale};
use crate::report::colours::PALETTE;
use crate::report::{Speller, words};

const MOST_DOTS: usize = 1000;
const BANDS: usize = 5;
const MOST_COLUMNS: usize = 6;
/// The worst of many smaller groups would be so by luck.
const FEWEST_ROWS: usize = 20;

/// Rows with like values.
struct Band {
    /// The least value and the greatest.
    ends: [f64; 2],
    rows: usize,
    median_miss: f64,
}

pub fn figures(found: &Findings) -> Markup {
    html! { (predicted_against_actual(found)) (by_prediction(found)) (by_column(found)) }
}

/// The size of miss that half of the rows' weight stays within.
pub fn median(outcomes: &Outcomes, rows: impl IntoIterator<Item = usize>) -> f64 {
    let miss = |row: usize| ((outcomes.points[row] - outcomes.actual[row]).abs(), outcomes.weights[row]);
    let mut misses: Vec<(f64, f64)> = rows.into_iter().map(miss).collect();
    misses.sort_by(|a, b| a.0.total_cmp(&b.0));
    let half = misses.iter().map(|miss| miss.1).sum::<f64>() / 2.0;
    let middle = |misses: &mut dyn Iterator<Item = &(f64, f64)>| {
        let mut passed = 0.0;
        let reaches_half = |miss: &&(f64, f64)| {
            passed += miss.1;
            passed >= half
        };
        misses.filter(reaches_half).map(|miss| miss.0).next().unwrap_or(f64::NAN)
    };
    middle(&mut misses.iter()).midpoint(middle(&mut misses.iter().rev()))
}

/// A band for each level, or for about each fifth of a number, in rising order; and one for missing values.
fn bands(outcomes: &Outcomes, values: &[f64], is_category: bool) -> Vec<Band> {
    let mut sorted: Vec<f64> = values.iter().copied().filter(|value| !value.is_nan()).collect();
    sorted.sort_by(f64::total_cmp);
    let mut members: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for (row, &value) in values.iter().enumerate() {
        // Equal values go together, to the band of the middle one.
        let rank =
            sorted.partition_point(|&other| other < value).midpoint(sorted.partition_point(|&other| other <= value));
        let band = match value {
            _ if value.is_nan() => usize::MAX,
            _ if is_category => rank,
            _ => rank * BANDS / sorted.len(),
        };
        members.entry(band).or_default().push(row);
    }
    let band = |rows: Vec<usize>| Band {
        ends: [f64::min, f64::max].map(|end| rows.iter().map(|&row| values[row]).fold(f64::NAN, end)),
        rows: rows.len(),
        median_miss: median(outcomes, rows),
    };
    members.into_values().map(band).collect()
}

impl Band {
    fn label(&self, spell: impl Fn(f64) -> String) -> String {
        let [low, high] = self.ends.map(spell);
        if low == high { low } else { format!("{low} to {high}") }
    }
}

fn by_prediction(found: &Findings) -> Markup {
    let bands = bands(&found.curve.outcomes, &found.curve.outcomes.points, false);
    let scale = Scale::new("Median miss", bands.iter().map(|band| band.median_miss).chain([0.0]), false);
    let mut chart = RowChart::new(bands.iter().map(|band| band.label(words::figure)), scale);
    bands.iter().enumerate().for_each(|(row, band)| chart.bar(row, band.median_miss, 0.0, PALETTE[0]));
    let worst = bands.iter().max_by(|a, b| a.median_miss.total_cmp(&b.median_miss));
    let caption = html! {
        "The rows are grouped by the model's answer, from low to high."
        @if let Some(worst) = worst.filter(|_| bands.len() > 1) {
            " It misses most where it answers " (worst.label(words::figure)) ": by " (words::figure(worst.median_miss))
            " or more for half of those rows."
        }
        (found.sampled())
    };
    figure("Which answers miss most", chart.finish("Median miss by answer"), caption)
}

fn by_column(found: &Findings) -> Markup {
    let (schema, outcomes) = (found.model.schema(), &found.curve.outcomes);
    let (columns, spellers, judged) = (Columns::of(schema), Speller::all(schema), found.judged_rows());
    let (overall, top) =
        (median(outcomes, 0..judged.len()), &found.importance[..found.importance.len().min(MOST_COLUMNS)]);
    let worst_band = |column: usize| {
        let first = columns.features(column).start;
        let feature = &found.eval_set.dataset.features[first];
        let bands = bands(outcomes, &feature.values.take(&judged).to_vec(), feature.levels.is_some());
        let worse = bands.into_iter().filter(|band| band.rows >= FEWEST_ROWS && band.median_miss > overall);
        let worst = worse.max_by(|a, b| a.median_miss.total_cmp(&b.median_miss))?;
        Some((found.name(column), worst.label(|value| spellers[first].value(value)), worst))
    };
    let mut worst: Vec<_> = top.iter().filter_map(|&(column, _)| worst_band(column)).collect();
    worst.sort_by(|a, b| b.2.median_miss.total_cmp(&a.2.median_miss));
    let rows = html! {
        @for (column, label, band) in &worst {
            tr { td { (name(column)) " is " (words::safe(label)) } td { (words::count(band.rows)) } td { (words::figure(band.median_miss)) } }
        }
        tr.marked { td { "All rows" } td { (words::count(judged.len())) } td { (words::figure(overall)) } }
    };
    html! {
        @if !worst.is_empty() {
            (figure("Where the errors are largest", table(&["Rows where", "Rows", "Median miss"], rows), html! {
                "For the " (words::counted(top.len(), "column")) " that the model relies on most, the values with the largest misses. "
                "Groups of fewer than " (FEWEST_ROWS) " rows are passed over." (found.sampled())
            }))
        }
    }
}

fn predicted_against_actual(found: &Findings) -> Markup {
    let (curve, target) = (&found.curve.outcomes, found.model.schema().target_name());
    let rows = sample(curve.actual.len(), MOST_DOTS, 0);
    let dots: Vec<(f64, f64)> =
        rows.iter().map(|&row| (curve.actual[row as usize], curve.points[row as usize])).collect();
    let values = || dots.iter().flat_map(|&(actual, predicted)| [actual, predicted]);
    let [x, y] = ["Actual", "Predicted"].map(|kind| Scale::new(&format!("{kind} {target}"), values(), false));
    let mut plot = Plot::new(x, y);
    plot.dots(dots.iter().copied(), PALETTE[0], 2.2, 0.5);
    plot.guide(
        [values().fold(f64::MAX, f64::min), values().fold(f64::MIN, f64::max)].map(|end| (end, end)),
        "exactly right",
    );
    figure(
        "Predicted against actual",
        plot.finish("Predicted against actual"),
        html! {
            "Each dot is a row. Above the dashes the forest guessed too high, and below them too low." (sampled(dots.len(), found.eval_set.population))
        },
    )
}
