//! The sentences that say how far to trust a score, for the terminal and the page alike. Names are in backticks.

use super::words::{count, counted, figure, percent, score};
use crate::cautions::{Caution, CautionKind, SplitTrial};
use crate::dataset::Output;
use crate::metrics::Scores;
use crate::model::{Model, Overlap};
use crate::table::{listed, quoted};
use crate::train::Sampling;

/// What one of the model's cautions means.
pub fn describe_caution(caution: &Caution, model: &Model) -> String {
    let (checks, names) = (&model.header.checks, listed(caution.columns.iter().map(|name| quoted(name))));
    let subjects = checks.repeats.subjects.as_ref();
    let repeated = |what: String, who: &str| match caution.grouped {
        true => format!("{what}. {who} were kept together, so that they cannot flatter the score."),
        false => format!("{what}. {who} were not kept together, so the score is probably too good."),
    };
    match (caution.kind, &checks.new_subjects, &checks.forward) {
        (CautionKind::Copies, ..) => repeated(format!("{} rows repeat an earlier row", count(checks.repeats.copies)), "Copies"),
        (CautionKind::Subjects, Some(trial), _) if !checks.repeats.are_certain(caution.kind) => format!(
            "The score holds for values of {names} that training has seen. On new ones, a small forest has {}.",
            against_oob(trial, "", model)
        ),
        (CautionKind::Subjects, ..) => {
            let subjects = counted(subjects.map_or(0, |subjects| subjects.count), "subject");
            repeated(format!("{names} names {subjects} that have several rows"), "A subject's rows")
        }
        (CautionKind::Leak, ..) => format!(
            "{names} {} {} almost perfectly. If that is only known once the answer is, the model will fail in use.",
            if caution.columns.len() == 1 { "alone predicts" } else { "each predict" },
            quoted(model.schema().target_name())
        ),
        (CautionKind::Time, _, trial) => trial.as_ref().map_or_else(String::new, |trial| {
            format!(
                "The future is harder than the score suggests. On the latest rows by {names}, a small forest grown on the earlier ones has {}.",
                against_oob(trial, "forward ", model)
            )
        }),
    }
}

/// What became of the training rows among the `rows` of a table other than the training table; `None` if it has none.
pub fn describe_overlap(overlap: &Overlap, rows: usize, model: &Model) -> Option<String> {
    let share = match overlap.rows {
        0 => return None,
        found if found == rows && overlap.is_located() => format!("all of the {}", counted(rows, "row")),
        found => format!("{} of the {}", count(found), counted(rows, "row")),
    };
    Some(if !overlap.is_located() {
        format!("The model was trained on about {}, and is too small to know which, so the scores flatter it.", share)
    } else if model.header.recipe.settings.sampling == Sampling::None {
        format!("The model was trained on {share}. Every tree saw those, so they cannot judge it.")
    } else {
        format!("The model was trained on {share}. Each of those is judged out of bag, by the trees that never saw it.")
    })
}

/// The Brier score is given too, since a rare class can be lost while the error stays as it was.
fn against_oob(trial: &SplitTrial, adjective: &str, model: &Model) -> String {
    let value = |scores: &Scores| match scores {
        Scores::Classification(own) => format!("{} (Brier score {})", percent(own.confusion.error()), score(own.brier)),
        Scores::Regression(own) => figure(own.rmse),
        Scores::Survival(own) => format!("{} (concordance {})", score(own.integrated_brier), score(own.concordance)),
        Scores::Several(_) => format!("{} of guessing's", percent(scores.loss())),
    };
    let name = match model.forest.output {
        Output::Number => "RMSE",
        Output::Classes(_) | Output::Several { .. } => "error",
        Output::Hazards(_) => "integrated Brier score",
    };
    let oob = model.header.oob.as_ref().map(|oob| format!(", against the model's {} out of bag", value(&oob.scores)));
    let article = if adjective.is_empty() { "an" } else { "a" };
    format!("{article} {adjective}{name} of {}{}", value(&trial.scores), oob.unwrap_or_default())
}
