//! The sentence that opens the page: whether the model beats guessing, and by how much.
//!
//! The model and the guess are compared row by row, and a lead counts only if it exceeds two standard errors.

use maud::{Markup, html};

use super::Findings;
use super::parts::name;
use crate::metrics::{ClassScores, Confusion, NumberScores, Outcomes, Scores, SurvivalScores, mean};
use crate::report::words::{self, percent};

const STANDARD_ERRORS: f64 = 2.0;
/// Fewer rows than this say too little about their own scatter.
const FEWEST_ROWS: usize = 10;

/// How far the model is ahead, and how much of that chance could explain.
#[derive(Clone, Copy)]
struct Lead {
    size: f64,
    margin: f64,
}

impl Lead {
    fn is_clear(self) -> bool {
        self.size > self.margin
    }

    fn claim(self) -> &'static str {
        match self.size {
            _ if self.is_clear() => "The model beats guessing",
            size if size < -self.margin => "The model does worse than guessing",
            _ => "The model does not clearly beat guessing",
        }
    }

    /// The end of the sentence. `nouns` are those for being ahead and for being behind.
    fn spell(self, nouns: [&str; 2], unit: &str) -> String {
        if self.size.abs() > self.margin {
            let decimals = if self.margin < 0.0005 { 2 } else { usize::from(self.margin < 0.02) };
            let [size, margin] = [self.size.abs(), self.margin].map(|share| format!("{:.decimals$}", 100.0 * share));
            format!(", a {} of {size}{unit} (give or take {margin})", nouns[usize::from(self.size < 0.0)])
        } else if self.size == 0.0 {
            String::new()
        } else {
            ", a gap that chance could explain".to_owned()
        }
    }
}

pub fn sentence(found: &Findings) -> Markup {
    let (claim, figures, gap) = match &found.evaluation.scores {
        Scores::Classification(scores) => of_classes(found, scores),
        Scores::Survival(scores) => of_survival(scores),
        Scores::Several(_) => unreachable!("each of several targets has findings of its own"),
        Scores::Regression(scores) if scores.baseline_rmse == 0.0 => {
            ("Nothing can beat guessing here", html! { "all these rows have the same value" }, String::new())
        }
        Scores::Regression(scores) => {
            let (lead, [own, guess]) =
                (error_lead(scores, &found.curve.outcomes), [scores.rmse, scores.baseline_rmse].map(words::figure));
            let figures =
                html! { "its typical error is " (own) ", against " (guess) " for always guessing the average" };
            (lead.claim(), figures, lead.spell(["cut", "rise"], "%"))
        }
    };
    if found.cautions.iter().any(|caution| caution.flatters) {
        return html! { strong { "These scores cannot show whether the model beats guessing" } ": " (figures) ", but see the caution below." };
    }
    html! { strong { (claim) } ": " (figures) (gap) "." }
}

fn of_classes(found: &Findings, scores: &ClassScores) -> (&'static str, Markup, String) {
    let (confusion, classes, positive) = (&scores.confusion, &found.evaluation.classes, found.evaluation.positive);
    let ((commonest, error), lead) = (confusion.baseline(), accuracy_lead(confusion));
    let labels = html! {
        "it is right for " (percent(confusion.accuracy())) " of rows, against " (percent(1.0 - error)) " for always guessing "
        (name(&classes[commonest]))
    };
    // Where a class is rare, a useful model may be right no more often than one that never names it.
    let Some(ranking) = ranking_lead(scores, positive).filter(|ranking| ranking.is_clear() && !lead.is_clear()) else {
        return (lead.claim(), labels, lead.spell(["lead", "shortfall"], " points"));
    };
    let figures = html! {
        "it puts a row of " @if let Some(class) = positive { (name(&classes[class])) } @else { "a class" } " ahead of another row "
        (percent(0.5 + ranking.size)) " of the time, against 50% by chance, while " (labels)
    };
    let claim = if lead.size > 0.0 {
        "The model beats guessing at ranking rows, but not clearly in right answers"
    } else {
        "The model beats guessing at ranking rows, but not in right answers"
    };
    (claim, figures, String::new())
}

/// By chance, concordance scatters about a half as Kendall's tau does about zero, halved; only events tell anything.
fn of_survival(scores: &SurvivalScores) -> (&'static str, Markup, String) {
    let Some(concordance) = scores.concordance else {
        return (
            "These rows cannot judge the model",
            html! { "none is known to have had the event before another" },
            String::new(),
        );
    };
    let margin = STANDARD_ERRORS / (9.0 * scores.events as f64).sqrt();
    let lead = Lead {
        size: concordance - 0.5,
        margin: if scores.events < FEWEST_ROWS as u64 { f64::INFINITY } else { margin },
    };
    let figures = html! { "of two rows, it picks the one that has the event first " (percent(concordance)) " of the time, against 50% by chance" };
    (lead.claim(), figures, lead.spell(["lead", "shortfall"], " points"))
}

/// The difference of two paired shares. As Agresti and Min do, it adds two rows of doubt, for the sake of small tables.
fn accuracy_lead(confusion: &Confusion) -> Lead {
    let ((commonest, error), rows) = (confusion.baseline(), confusion.rows() as f64);
    let only_one_is_right =
        confusion.cells.iter().filter(|&&(actual, label, _)| (actual == label) != (actual == commonest));
    let differing: f64 = only_one_is_right.map(|cell| cell.2).sum();
    let size = if differing > 0.0 { error - confusion.error() } else { 0.0 };
    let variance = differing + 2.0 - (size * rows) * (size * rows) / (rows + 2.0);
    Lead { size, margin: STANDARD_ERRORS * (variance * confusion.design_effect.unwrap_or(1.0)).sqrt() / rows }
}

/// The ROC AUC beyond a half, against Mann and Whitney's scatter for a ranking by chance.
fn ranking_lead(scores: &ClassScores, positive: Option<usize>) -> Option<Lead> {
    let (confusion, shares) = (&scores.confusion, scores.confusion.shares());
    let rows = confusion.rows() as f64 / confusion.design_effect.unwrap_or(1.0);
    let is_ranked = |&class: &usize| positive.is_none_or(|only| only == class) && scores.roc_aucs[class].is_some();
    let error = |class: usize| ((rows + 1.0) / (12.0 * shares[class] * (1.0 - shares[class]))).sqrt() / rows;
    // This is a second try, so it has a higher bar.
    let margin = (STANDARD_ERRORS + 1.0) * mean((0..shares.len()).filter(is_ranked).map(error));
    Some(Lead { size: scores.roc_auc(positive)? - 0.5, margin })
}

/// The share by which the RMSE is below the guess's, with the delta method's standard error.
fn error_lead(scores: &NumberScores, outcomes: &Outcomes) -> Lead {
    let (ratio, weights) = (scores.rmse / scores.baseline_rmse, outcomes.weights_as_rows());
    let (rows, Outcomes { actual, points, .. }) = (weights.len(), outcomes);
    let average = mean(actual.iter().zip(&weights).map(|(value, weight)| value * weight));
    let influence = |row: usize| {
        let [own, guess] = [points[row], average].map(|answer| (answer - actual[row]) / scores.baseline_rmse);
        weights[row] * (own * own / ratio.max(f64::MIN_POSITIVE) - ratio * guess * guess) / 2.0
    };
    let error = (mean((0..rows).map(influence).map(|influence| influence * influence)) / rows as f64).sqrt();
    Lead { size: 1.0 - ratio, margin: if rows < FEWEST_ROWS { f64::INFINITY } else { STANDARD_ERRORS * error } }
}
