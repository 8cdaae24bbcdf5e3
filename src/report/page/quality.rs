//! The part of the page that says how good the model is.

use maud::{Markup, html};

use super::{Findings, Size, figure, name, sampled};
use crate::explain::sample;
use crate::metrics::{ClassScores, Histogram, NumberScores, Ranking, RankingPoint, Scores};
use crate::report::chart::{Heat, Legend, Plot, Scale};
use crate::report::svg::PALETTE;
use crate::report::words::{self, percent};

/// The commonest this many classes are drawn.
const MOST_CLASSES: usize = 30;
const MOST_DOTS: usize = 1000;
const DIAGONAL: [(f64, f64); 2] = [(0.0, 0.0), (1.0, 1.0)];

pub fn section(found: &Findings) -> Markup {
    let (tiles, charts) = match &found.evaluation.scores {
        Scores::Classification(scores) => (class_tiles(found, scores), class_charts(found, scores)),
        Scores::Regression(scores) => (number_tiles(scores), predicted_against_actual(found)),
    };
    html! {
        section {
            h2 { "How good is it?" }
            div.tiles { @for (figure, meaning, context) in tiles { div { b { (figure) } span { (meaning) } small { (context) } } } }
            div.cards.pair[found.model.schema().classes().is_none()] { (charts) (error_by_trees(found)) }
        }
    }
}

/// A figure, what it means, and what to compare it with.
type Tile = (String, Markup, Markup);

fn number_tiles(scores: &NumberScores) -> Vec<Tile> {
    vec![
        (
            words::figure(scores.rmse),
            html! { "typical error (RMSE)" },
            html! { "Always guessing the mean: " (words::figure(scores.baseline_rmse)) },
        ),
        (words::figure(scores.mae), html! { "average miss (MAE)" }, html! { "Large misses count for less here" }),
        (percent(scores.r2), html! { "of the variation explained (R²)" }, html! { "Always guessing the mean: 0%" }),
    ]
}

fn class_tiles(found: &Findings, scores: &ClassScores) -> Vec<Tile> {
    let (confusion, classes, positive) = (&scores.confusion, &found.evaluation.classes, found.evaluation.positive);
    let ((commonest, error), [low, high]) = (confusion.baseline(), confusion.accuracy_interval().map(percent));
    let baseline = html! { "Always guessing " (name(&classes[commonest])) ": " (percent(1.0 - error)) };
    let mut tiles = vec![(percent(confusion.accuracy()), html! { "of rows right" }, baseline)];
    match positive.map(|class| (name(&classes[class]), confusion.per_class()[class])) {
        Some((class, own)) => tiles.extend([
            (
                percent(own.recall),
                html! { "of " (class) " rows found" },
                html! { "Recall, over " (words::counted(own.support.rounded(), "row")) },
            ),
            (
                percent(own.precision),
                html! { "right when it says " (class) },
                html! { "Precision, over " (words::counted(own.predicted.rounded(), "row")) },
            ),
        ]),
        None => tiles.extend([
            (
                percent(confusion.balanced_accuracy()),
                html! { "right in the average class" },
                html! { "Rare classes count as much as others" },
            ),
            (format!("{low} – {high}"), html! { "likely accuracy on new rows" }, html! { "95% interval" }),
        ]),
    }
    tiles.push((
        words::score(scores.roc_auc(positive)),
        html! { "ranking (ROC AUC)" },
        html! { "0.5 is chance, 1 is perfect" },
    ));
    tiles
}

fn class_charts(found: &Findings, scores: &ClassScores) -> Markup {
    let (Findings { curve, evaluation, .. }, per_class) = (found, scores.confusion.per_class());
    let mut shown: Vec<usize> = (0..per_class.len()).collect();
    shown.sort_by_key(|&class| std::cmp::Reverse(per_class[class].support.rounded()));
    shown.truncate(MOST_CLASSES);
    shown.sort_unstable();

    let drawn = evaluation.positive.map_or(shown.clone(), |class| vec![class]);
    let all = Ranking::map_classes(&curve.outcomes, per_class.len(), |ranking| ranking);
    let rankings = all.into_iter().enumerate().filter(|(class, _)| drawn.contains(class));
    let rankings: Vec<_> = rankings.filter(|(_, ranking)| ranking.roc_auc().is_some()).collect();
    let curves = |x: &str, y: &str, start: Option<(f64, f64)>, place: fn(RankingPoint, RankingPoint) -> (f64, f64)| {
        let mut plot = Plot::new(Scale::new(x, [0.0, 1.0], true), Scale::new(y, [0.0, 1.0], true));
        for (index, (class, Ranking(points))) in rankings.iter().enumerate() {
            let colour = PALETTE.get(index).filter(|_| rankings.len() <= PALETTE.len());
            let line = start.into_iter().chain(points.iter().map(|&point| place(point, points[points.len() - 1])));
            plot.line(line, colour.unwrap_or(&PALETTE[0]), if colour.is_some() { 2.5 } else { 1.0 });
            plot.legend.0.extend(colour.map(|&colour| (Some(colour), evaluation.classes[*class].clone())));
        }
        plot
    };
    let mut roc = curves("Other rows flagged by mistake", "Rows of the class found", Some((0.0, 0.0)), |point, all| {
        (point.false_alarms / all.false_alarms, point.hits / all.hits)
    });
    roc.guide(DIAGONAL, "tossing a coin");
    let precision =
        curves("Rows of the class found (recall)", "Flagged rows that are right (precision)", None, |point, all| {
            (point.hits / all.hits, point.hits / (point.hits + point.false_alarms))
        });
    let (each, sample) =
        (if evaluation.positive.is_none() { " There is one line for each class." } else { "" }, trial_sample(found));
    html! {
        (confusion_matrix(found, scores, &shown))
        @if !rankings.is_empty() {
            (figure("Catches against false alarms", Size::Card, roc.finish("ROC curve"), html! {
                "Flagging more rows finds more of the class, at the price of false alarms. The nearer the top left corner, the better."
                (each) (sample)
            }))
            (figure("Precision against recall", Size::Card, precision.finish("Precision-recall curve"), html! {
                "How often a flag is right, as more of the class is found. The nearer the top right corner, the better. Average precision is "
                (words::score(scores.average_precision(evaluation.positive))) "." (each) (sample)
            }))
        }
        (reliability(found))
    }
}

fn confusion_matrix(found: &Findings, scores: &ClassScores, shown: &[usize]) -> Markup {
    let (per_class, mut cells) = (scores.confusion.per_class(), vec![(0.0, String::new()); shown.len() * shown.len()]);
    for &(actual, predicted, rows) in &scores.confusion.cells {
        if let (Ok(row), Ok(column)) = (shown.binary_search(&actual), shown.binary_search(&predicted)) {
            // The root lets a small share of mistakes show.
            cells[row * shown.len() + column] =
                ((rows / per_class[actual].support.0).sqrt(), words::count(rows.round() as u64));
        }
    }
    let names: Vec<String> = shown.iter().map(|&class| found.evaluation.classes[class].clone()).collect();
    let (rows, columns) = (("Actual".to_owned(), names.clone()), ("Predicted".to_owned(), names));
    let chart = Heat { rows, columns, cells, legend: Legend::default() }.finish("Confusion matrix");
    figure(
        "Predicted against actual",
        if shown.len() > 8 { Size::Large } else { Size::Card },
        chart,
        html! {
            "The diagonal counts right answers. Every other cell counts one kind of mistake."
            @if shown.len() < per_class.len() { " These are the " (shown.len()) " commonest of " (words::count(per_class.len())) " classes." }
        },
    )
}

fn reliability(found: &Findings) -> Markup {
    let Findings { curve, evaluation, .. } = found;
    // Whatever the classes, each row makes one claim, which comes true or not.
    let (outcomes, weights) = (&curve.outcomes, curve.outcomes.weights_as_rows());
    let claim = |(row, shares): (usize, &[(u32, f64)])| {
        let likeliest = || shares.iter().rev().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |share| share.0 as usize);
        let class = evaluation.positive.unwrap_or_else(likeliest);
        (outcomes.probabilities.get(row, class), class == outcomes.actual[row] as usize, weights[row])
    };
    let edges: Vec<f64> = (0..=10).map(|tenths| f64::from(tenths) / 10.0).collect();
    let bands = Histogram::new(&Ranking::new(outcomes.probabilities.rows().enumerate().map(claim))).reliability(&edges);

    let subject =
        evaluation.positive.map_or("its first choice".to_owned(), |class| words::short(&evaluation.classes[class]));
    let x = Scale::new(&format!("Probability given to {subject}"), [0.0, 1.0], true);
    let mut plot = Plot::new(x, Scale::new("How often it came true", [0.0, 1.0], true));
    plot.guide(DIAGONAL, "exactly as promised");
    plot.line(bands.iter().map(|band| (band.predicted, band.observed)), PALETTE[0], 1.5);
    for band in &bands {
        let radius = 2.0 + (6.0 * (band.rows / weights.len() as f64).sqrt()).round();
        plot.dots([(band.predicted, band.observed)], PALETTE[0], radius, 1.0);
    }
    figure(
        "Can its probabilities be trusted?",
        Size::Card,
        plot.finish("Reliability curve"),
        html! {
            "Dots above the dashes came true more often than promised, and dots below less often. Larger dots hold more rows." (trial_sample(found))
        },
    )
}

fn predicted_against_actual(found: &Findings) -> Markup {
    let (curve, target) = (&found.curve.outcomes, found.model.schema().target_name());
    let rows = sample(curve.actual.len(), MOST_DOTS, 0);
    let dots: Vec<(f64, f64)> =
        rows.iter().map(|&row| (curve.actual[row as usize], curve.points[row as usize])).collect();
    let values = || dots.iter().flat_map(|&(actual, predicted)| [actual, predicted]);
    let [x, y] = ["Actual", "Predicted"].map(|kind| Scale::new(&format!("{kind} {target}"), values(), false));
    let mut plot = Plot::new(x, y);
    plot.dots(dots.iter().copied(), PALETTE[0], 2.2, 0.4);
    plot.guide(
        [values().fold(f64::MAX, f64::min), values().fold(f64::MIN, f64::max)].map(|end| (end, end)),
        "exactly right",
    );
    figure(
        "Predicted against actual",
        Size::Card,
        plot.finish("Predicted against actual"),
        html! {
            "Each dot is a row. Above the dashes the forest guessed too high, and below them too low." (sampled(dots.len(), found.eval_set.population))
        },
    )
}

fn error_by_trees(found: &Findings) -> Markup {
    let points = || found.curve.errors.iter().map(|&(trees, error)| (trees as f64, error));
    let is_share = found.model.schema().classes().is_some();
    let y = Scale::new(
        if is_share { "Rows wrong" } else { "Typical error (RMSE)" },
        points().map(|point| point.1).chain([0.0]),
        is_share,
    );
    let mut plot = Plot::new(Scale::new("Trees", points().map(|point| point.0).chain([0.0, 5.0]), false), y);
    plot.line(points(), PALETTE[0], 2.5);
    plot.dots(points().next_back(), PALETTE[0], 3.5, 1.0);
    figure(
        "Would more trees help?",
        Size::Card,
        plot.finish("Error by number of trees"),
        html! {
            "The error as trees are added. Once the line is flat, more trees only cost time." (trial_sample(found))
        },
    )
}

fn trial_sample(found: &Findings) -> String {
    sampled(found.eval_set.dataset.rows(), found.eval_set.population)
}
