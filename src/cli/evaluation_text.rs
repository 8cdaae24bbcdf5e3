//! An evaluation for people: the scores, the confusion matrix, and for a rare class the tables that help to act on it.

use crate::metrics::{ClassScores, Confusion, NumberScores, Scores, SurvivalScores};
use crate::model::{Evaluation, SegmentScores};
use crate::report::{Labels, THRESHOLDS};
use crate::table::quoted;

use super::confusion_text;
use super::terminal::{Grid, bold, short};
use super::words::{count, figure, percent, score};

/// Below this share of the rows a class is rare, and accuracy says little about it.
const RARE_SHARE: f64 = 0.15;
/// How many segments the text lists.
const MOST_SEGMENTS: usize = 50;
const RELIABILITY_EDGES: [f64; 9] = [0.0, 0.01, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 1.0];

/// The scores of the named evaluations side by side, under the threshold if there is one.
pub fn side_by_side(columns: &[(&str, &Evaluation)]) -> String {
    let main = columns[0].1;
    if !main.targets.is_empty() {
        return by_target(columns, side_by_side);
    }
    let rare = rare_class(main);
    let mut grid = Grid::new(1, ["Score"].into_iter().chain(columns.iter().map(|column| column.0)));
    let lines: Vec<_> = columns.iter().map(|(_, evaluation)| score_lines(evaluation, rare)).collect();
    for (index, (label, _)) in lines[0].iter().enumerate() {
        grid.row([label].into_iter().chain(lines.iter().map(|lines| &lines[index].1)));
    }

    let rule = main.positive.zip(main.threshold).map_or(String::new(), |(class, threshold)| {
        let (name, threshold) = (quoted(&main.classes[class]), super::words::probability(threshold));
        super::terminal::safe(&format!("Predicting {name} from probability {threshold} up.")) + "\n\n"
    });
    rule + &grid.text()
}

/// The same, and the details of the first.
pub fn describe(columns: &[(&str, &Evaluation)], thresholds: bool) -> String {
    if !columns[0].1.targets.is_empty() {
        return by_target(columns, |own| describe(own, thresholds));
    }
    let (main, mut sections) = (columns[0].1, vec![side_by_side(columns)]);
    let rare = rare_class(main);
    if let Scores::Classification(scores) = &main.scores {
        sections.push(confusion_text::matrix(&scores.confusion, &main.classes));
        sections.push(confusion_text::per_class(&scores.confusion, &main.classes));
        if let Some(class) = main.positive.filter(|_| (thresholds || rare.is_some()) && !scores.histograms.is_empty()) {
            sections.push(threshold_table(scores, class, &main.classes[class]));
            sections.push(reliability_table(scores, class, &main.classes[class]));
        }
    }
    sections.join("\n")
}

/// The `text` of each of several targets, under its name.
fn by_target(columns: &[(&str, &Evaluation)], text: impl Fn(&[(&str, &Evaluation)]) -> String) -> String {
    let section = |(index, (name, _)): (usize, &(String, Evaluation))| {
        let own = Vec::from_iter(columns.iter().map(|&(label, all)| (label, &all.targets[index].1)));
        format!("{}\n{}", bold(&format!("Target {}", quoted(name))), text(&own))
    };
    columns[0].1.targets.iter().enumerate().map(section).collect::<Vec<_>>().join("\n")
}

/// A line of scores for each segment of a column, or for the largest if there are many.
pub fn by_segment(column: &str, segments: &[SegmentScores]) -> String {
    let mut shown: Vec<usize> = (0..segments.len()).collect();
    shown.sort_by_key(|&index| std::cmp::Reverse(segments[index].evaluation.scores.rows()));
    shown.truncate(MOST_SEGMENTS);
    shown.sort_unstable();
    let names = segments.iter().take(1).flat_map(|first| segment_figures(&first.evaluation)).map(|(name, _)| name);
    let mut grid = Grid::new(1, [short(column)].into_iter().chain(names.map(str::to_owned)));
    let values: Vec<&str> =
        shown.iter().map(|&index| segments[index].value.as_deref().unwrap_or("(missing)")).collect();
    let labels = Labels::new(&values, 48);
    for (label, &index) in labels.shown.into_iter().zip(&shown) {
        grid.row(
            [label]
                .into_iter()
                .chain(segment_figures(&segments[index].evaluation).into_iter().map(|(_, figure)| figure)),
        );
    }
    let rest = match segments.len() - shown.len() {
        0 => String::new(),
        more => format!("and {} smaller; --json lists them all\n", count(more)),
    };
    format!("{}\n{}{rest}{}", bold(&format!("Scores by {}", quoted(column))), grid.text(), labels.key.join("\n"))
}

pub fn segment_figures(evaluation: &Evaluation) -> Vec<(&'static str, String)> {
    let mut figures = vec![("Rows", count(evaluation.scores.rows()))];
    match &evaluation.scores {
        Scores::Regression(scores) => {
            figures.extend([("RMSE", figure(scores.rmse)), ("MAE", figure(scores.mae)), ("R²", score(scores.r2))]);
        }
        Scores::Survival(scores) => figures.extend([
            ("Events", count(scores.events)),
            ("Concordance", score(scores.concordance)),
            ("Integrated Brier", score(scores.integrated_brier)),
            ("Of one curve", score(scores.baseline_integrated_brier)),
        ]),
        Scores::Several(_) => {
            figures.push(("Variation explained", percent(evaluation.scores.unexplained().map(|left| 1.0 - left))))
        }
        Scores::Classification(scores) => {
            let confusion = &scores.confusion;
            figures.extend([("Error", percent(confusion.error())), ("Of guessing", percent(confusion.baseline().1))]);
            if let Some(class) = evaluation.positive {
                let own = confusion.per_class()[class];
                let flagged: f64 = confusion.cells.iter().filter(|cell| cell.1 == class).map(|cell| cell.2).sum();
                figures.extend([
                    ("Positive", percent(confusion.shares()[class])),
                    ("Flagged", percent((flagged + 0.0) / confusion.rows() as f64)),
                    ("Precision", percent(own.precision)),
                    ("Recall", percent(own.recall)),
                ]);
            }
            figures.push(("ROC AUC", score(scores.roc_auc(evaluation.positive))));
            figures.extend(evaluation.mean_costs().map(|[cost, _]| ("Cost", score(cost))));
        }
    }
    figures
}

/// What matters about a rare class, in one line.
pub fn rare_class_line(evaluation: &Evaluation) -> Option<String> {
    let (class, Scores::Classification(scores)) = (rare_class(evaluation)?, &evaluation.scores) else { return None };
    let own = scores.confusion.per_class()[class];
    let (name, average) = (quoted(&evaluation.classes[class]), score(scores.average_precision(Some(class))));
    Some(format!(
        "{name} is rare: average precision {average}, recall {}, precision {}",
        percent(own.recall),
        percent(own.precision)
    ))
}

fn rare_class(evaluation: &Evaluation) -> Option<usize> {
    let Scores::Classification(ClassScores { confusion, .. }) = &evaluation.scores else { return None };
    evaluation.positive.filter(|&class| confusion.shares()[class] < RARE_SHARE)
}

fn score_lines(evaluation: &Evaluation, rare: Option<usize>) -> Vec<(String, String)> {
    let owned = |(label, value): (&str, String)| (label.to_owned(), value);
    let mut lines = Vec::new();
    match &evaluation.scores {
        Scores::Regression(scores) => lines.extend(number_lines(scores).map(owned)),
        Scores::Survival(scores) => lines.extend(survival_lines(scores).map(owned)),
        Scores::Several(_) => {}
        Scores::Classification(scores) => {
            let of = evaluation.positive.map_or("(mean over classes)".to_owned(), |class| {
                format!("of {}", quoted(&short(&evaluation.classes[class])))
            });
            let average_precision =
                (format!("Average precision {of}"), score(scores.average_precision(evaluation.positive)));
            if let Some(own) = rare.map(|class| scores.confusion.per_class()[class]) {
                lines.extend([
                    average_precision.clone(),
                    (format!("Recall {of}"), percent(own.recall)),
                    (format!("Precision {of}"), percent(own.precision)),
                ]);
            }
            if let Some([cost, baseline]) = evaluation.mean_costs() {
                let costs = [("Cost per row, in false alarms", cost), ("  of flagging all rows or none", baseline)];
                lines.extend(costs.map(|(label, cost)| owned((label, score(cost)))));
            }
            lines.extend(label_lines(&scores.confusion).map(owned));
            let losses = [
                ("Log loss", scores.log_loss),
                ("  of the base rates", scores.baseline_log_loss(evaluation.known_classes)),
                ("Brier score", scores.brier),
                ("  of the base rates", scores.baseline_brier()),
            ];
            lines.extend(losses.map(|(label, loss)| owned((label, score(loss)))));
            lines.push((format!("ROC AUC {of}"), score(scores.roc_auc(evaluation.positive))));
            lines.extend(rare.is_none().then_some(average_precision));
        }
    }
    if let Some(coverage) = evaluation.coverage {
        let (kind, width) =
            if evaluation.classes.is_empty() { ("Intervals", "Mean width") } else { ("Sets", "Mean classes per set") };
        lines.extend([
            (format!("{kind} that hold the truth"), percent(coverage.coverage)),
            owned((width, figure(coverage.mean_width))),
        ]);
    }
    lines
}

fn number_lines(scores: &NumberScores) -> [(&str, String); 4] {
    [
        ("RMSE", figure(scores.rmse)),
        ("RMSE of always guessing the mean", figure(scores.baseline_rmse)),
        ("MAE", figure(scores.mae)),
        ("R²", score(scores.r2)),
    ]
}

fn survival_lines(scores: &SurvivalScores) -> [(&str, String); 4] {
    [
        ("Events", count(scores.events)),
        ("Concordance (0.5 is chance)", score(scores.concordance)),
        ("Integrated Brier score", score(scores.integrated_brier)),
        ("  of one curve for all", score(scores.baseline_integrated_brier)),
    ]
}

fn label_lines(confusion: &Confusion) -> [(&str, String); 6] {
    let [low, high] = confusion.accuracy_interval().map(percent);
    [
        ("Accuracy", percent(confusion.accuracy())),
        ("  95% interval", format!("{low} to {high}")),
        ("Error", percent(confusion.error())),
        ("Error of always guessing", percent(confusion.baseline().1)),
        ("Balanced accuracy", percent(confusion.balanced_accuracy())),
        ("Kappa", score(confusion.kappa())),
    ]
}

fn threshold_table(scores: &ClassScores, class: usize, name: &str) -> String {
    let mut grid = Grid::new(0, ["Threshold", "Flagged", "Missed", "Precision", "Recall", "F1"]);
    for threshold in THRESHOLDS {
        let confusion = scores.histograms[class].confusion_at(class, threshold);
        let (own, missed) = (confusion.per_class()[class], confusion.row(class)[1 - class].rounded());
        grid.row([
            format!("{threshold:.2}"),
            count(own.predicted.rounded()),
            count(missed),
            percent(own.precision),
            percent(own.recall),
            score(own.f1),
        ]);
    }
    format!("{}\n{}", bold(&format!("What each --threshold would do for {}", quoted(name))), grid.text())
}

fn reliability_table(scores: &ClassScores, class: usize, name: &str) -> String {
    let mut grid = Grid::new(1, ["Probability", "Rows", "Mean predicted", "Came true"]);
    for band in scores.histograms[class].reliability(&RELIABILITY_EDGES) {
        grid.row([
            format!("{:.2} to {:.2}", band.from, band.to),
            count(band.rows.round() as u64),
            percent(band.predicted),
            percent(band.observed),
        ]);
    }
    format!("{}\n{}", bold(&format!("Reliability of the probabilities of {}", quoted(name))), grid.text())
}
