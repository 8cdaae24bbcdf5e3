//! Charts of a model's probabilities: how well they rank the rows, and whether they come true.

use maud::{Markup, html};

use super::parts::{figure, only};
use super::{Findings, mistakes};
use crate::metrics::{ClassScores, Histogram, Ranking, RankingPoint};
use crate::report::chart::{Plot, Scale};
use crate::report::colours::{self, INK, NEUTRAL, PALETTE};
use crate::report::words;

const DIAGONAL: [(f64, f64); 2] = [(0.0, 0.0), (1.0, 1.0)];

pub fn figures(found: &Findings, scores: &ClassScores) -> Markup {
    let (Findings { curve, evaluation, .. }, per_class) = (found, scores.confusion.per_class());
    let drawn = evaluation.positive.map_or_else(|| mistakes::commonest_classes(&per_class), |class| vec![class]);
    let all = Ranking::map_classes(&curve.outcomes, per_class.len(), |ranking| ranking);
    let is_drawn = |(class, ranking): &(usize, Ranking)| drawn.contains(class) && ranking.roc_auc().is_some();
    let rankings: Vec<_> = all.into_iter().enumerate().filter(is_drawn).collect();
    let has_legend = rankings.len() <= PALETTE.len();
    let curves =
        |x: &str, y: &str, start: fn((f64, f64)) -> (f64, f64), place: fn(RankingPoint, RankingPoint) -> (f64, f64)| {
            let mut plot = Plot::new(Scale::new(x, [0.0, 1.0], true), Scale::new(y, [0.0, 1.0], true));
            for (class, Ranking(points)) in &rankings {
                let places = || points.iter().map(|&point| place(point, points[points.len() - 1]));
                let line = places().take(1).map(start).chain(places());
                plot.line(line, &colours::of_class(*class), if has_legend { 2.5 } else { 1.4 });
                if has_legend {
                    plot.legend.entry(&colours::of_class(*class), &evaluation.classes[*class]);
                }
            }
            plot
        };
    let mut roc = curves(
        "Other rows flagged by mistake",
        "Rows of the class found",
        |_| (0.0, 0.0),
        |point, all| (point.false_alarms / all.false_alarms, point.hits / all.hits),
    );
    let mut precision = curves(
        "Rows of the class found (recall)",
        "Flagged rows that are right (precision)",
        |first| (0.0, first.1),
        |point, all| (point.hits / all.hits, point.hits / (point.hits + point.false_alarms)),
    );
    if let Some(own) = evaluation.positive.map(|class| per_class[class]) {
        let alarms = own.specificity.map(|specificity| 1.0 - specificity);
        for (plot, point) in [(&mut roc, alarms.zip(own.recall)), (&mut precision, own.recall.zip(own.precision))] {
            if let Some(point) = point {
                plot.dots([point], INK, 4.0, 1.0);
                plot.legend.entry(INK, "the threshold in use");
            }
        }
    }
    roc.guide(DIAGONAL, "tossing a coin");
    let lines = html! {
        @if evaluation.positive.is_none() {
            " There is a line for each class, in its colour." (only(rankings.len(), "commonest", per_class.len(), "class"))
        }
        (found.sampled())
    };
    html! {
        @if !rankings.is_empty() {
            (figure("Catches against false alarms", roc.finish("ROC curve"), html! {
                "Flagging more rows finds more of the class, at the price of false alarms. The nearer the top left corner, the better."
                (lines)
            }))
            (figure("How often a flag is right", precision.finish("Precision-recall curve"), html! {
                "The more of the class is found, the more flags are wrong. The nearer the top right corner, the better. Average precision is "
                (words::score(scores.average_precision(evaluation.positive))) "." (lines)
            }))
        }
        (reliability(found))
    }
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

    let subject = evaluation.positive.map_or("its first choice".to_owned(), |class| evaluation.classes[class].clone());
    let colour = evaluation.positive.map_or(NEUTRAL.to_owned(), colours::of_class);
    let x = Scale::new(&format!("Probability given to {subject}"), [0.0, 1.0], true);
    let mut plot = Plot::new(x, Scale::new("How often it came true", [0.0, 1.0], true));
    plot.guide(DIAGONAL, "exactly as promised");
    plot.line(bands.iter().map(|band| (band.predicted, band.observed)), &colour, 1.5);
    for band in &bands {
        let radius = 2.0 + (6.0 * (band.rows / weights.len() as f64).sqrt()).round();
        plot.dots([(band.predicted, band.observed)], &colour, radius, 1.0);
    }
    figure(
        "Can its probabilities be trusted?",
        plot.finish("Reliability curve"),
        html! {
            "Dots above the dashes came true more often than promised, and dots below less often. Larger dots hold more rows." (found.sampled())
        },
    )
}
