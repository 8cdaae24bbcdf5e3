//! The part of the page that says how good the model is.

use maud::{Markup, html};

use super::parts::{figure, name};
use super::{Findings, curves, misses, mistakes, survival, thresholds};
use crate::dataset::Output;
use crate::metrics::{ClassScores, NumberScores, Outcomes, Scores, SurvivalScores};
use crate::model::Evaluation;
use crate::report::chart::{Plot, Scale};
use crate::report::colours::NEUTRAL;
use crate::report::words::{self, percent};

/// A figure, what it means, and what to compare it with.
type Tile = (String, Markup, Markup);

pub fn section(found: &Findings) -> Markup {
    let holdout = found.holdout.as_ref().map(|(evaluation, outcomes)| tiles(evaluation, outcomes));
    html! {
        section {
            h2 { "How good is it?" }
            @if let Some((evaluation, _)) = &found.holdout {
                p {
                    "The holdout is a second test: " (words::counted(evaluation.scores.rows(), "row"))
                    " that training set aside, and that no tree saw."
                }
            }
            div.tiles {
                @for (index, (figure, meaning, context)) in tiles(&found.evaluation, &found.curve.outcomes).iter().enumerate() {
                    div {
                        b { (figure) } span { (meaning) } small { (context) }
                        @if let Some(holdout) = &holdout { small.holdout { "Holdout: " (holdout[index].0) } }
                    }
                }
            }
            div.cards.pair[found.model.schema().classes().is_none()] {
                @match &found.evaluation.scores {
                    Scores::Classification(scores) => {
                        (mistakes::figures(found, scores))
                        (thresholds::figure(found, scores))
                        (curves::figures(found, scores))
                    }
                    Scores::Regression(_) => (misses::figures(found)),
                    Scores::Survival(_) => (survival::by_risk(found)),
                    Scores::Several(_) => {},
                }
                (error_by_trees(found))
            }
            @if let Scores::Classification(scores) = &found.evaluation.scores { (mistakes::every_class(found, scores)) }
        }
    }
}

fn tiles(evaluation: &Evaluation, outcomes: &Outcomes) -> Vec<Tile> {
    match &evaluation.scores {
        Scores::Classification(scores) => class_tiles(evaluation, scores),
        Scores::Regression(scores) => number_tiles(scores, outcomes),
        Scores::Survival(scores) => survival_tiles(scores),
        Scores::Several(_) => Vec::new(),
    }
}

fn survival_tiles(scores: &SurvivalScores) -> Vec<Tile> {
    let [own, baseline] = [scores.integrated_brier, scores.baseline_integrated_brier].map(words::score);
    vec![
        (percent(scores.concordance), html! { "of pairs in the right order (concordance)" }, html! { "50% is chance" }),
        (
            own,
            html! { "error of the curves (integrated Brier score)" },
            html! { "One curve for all rows: " (baseline) },
        ),
        (
            words::count(scores.events),
            html! { "rows had the event" },
            html! { "The other " (words::count(scores.rows.saturating_sub(scores.events))) " were followed only for a while" },
        ),
    ]
}

fn number_tiles(scores: &NumberScores, outcomes: &Outcomes) -> Vec<Tile> {
    let is_sample = (outcomes.actual.len() as u64) < scores.rows;
    vec![
        (
            words::figure(misses::median(outcomes, 0..outcomes.actual.len())),
            html! { "median miss" },
            html! { "Half of the answers are closer than this" @if is_sample { ", in a sample of " (words::count(outcomes.actual.len())) } },
        ),
        (words::figure(scores.mae), html! { "average miss (MAE)" }, html! { "Too high or too low" }),
        (
            words::figure(scores.rmse),
            html! { "typical error (RMSE)" },
            html! { "Large misses count for more. Always guessing the average: " (words::figure(scores.baseline_rmse)) },
        ),
        (percent(scores.r2), html! { "of the variation explained (R²)" }, html! { "Always guessing the average: 0%" }),
    ]
}

fn class_tiles(evaluation: &Evaluation, scores: &ClassScores) -> Vec<Tile> {
    let (confusion, classes, positive) = (&scores.confusion, &evaluation.classes, evaluation.positive);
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
            (format!("{low} – {high}"), html! { "right, allowing for chance" }, html! { "95% interval" }),
        ]),
    }
    tiles.push((
        words::score(scores.roc_auc(positive)),
        html! { "ranking (ROC AUC)" },
        html! { "0.5 is chance, 1 is perfect" },
    ));
    tiles
}

fn error_by_trees(found: &Findings) -> Markup {
    let points = || found.curve.errors.iter().map(|&(trees, error)| (trees as f64, error));
    let (label, is_share) = match found.model.forest.output {
        Output::Classes(_) => ("Rows wrong", true),
        Output::Hazards(_) => ("Pairs in the wrong order", true),
        Output::Number | Output::Several { .. } => ("Typical error (RMSE)", false),
    };
    let y = Scale::new(label, points().map(|point| point.1).chain([0.0, if is_share { 0.01 } else { 0.0 }]), is_share);
    let mut plot = Plot::new(Scale::new("Trees", points().map(|point| point.0).chain([0.0, 5.0]), false), y);
    plot.line(points(), NEUTRAL, 2.5);
    plot.dots(points().next_back(), NEUTRAL, 3.5, 1.0);
    figure(
        "Would more trees help?",
        plot.finish("Error by number of trees"),
        html! {
            "The error as trees are added. Once the line is flat, more trees only cost time."
            @if found.model.header.threshold().is_some() { " Rows are labelled by the threshold that the model stores." }
            @else if found.evaluation.threshold.is_some() { " Here each row gets its likeliest class, whatever the threshold." }
            (found.sampled())
        },
    )
}
