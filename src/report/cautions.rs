//! Reasons to doubt a model's scores, as sentences for the top of the page. Names in them are in backticks.

use super::{describe_caution, describe_overlap};
use crate::dataset::Loaded;
use crate::explain::{EvalKind, EvalSet};
use crate::metrics::Scores;
use crate::model::Model;
use crate::table::quoted_list;

/// One reason for doubt.
#[derive(Clone)]
pub(super) struct Caution {
    pub sentence: String,
    /// Whether it makes the scores look too good, so that they cannot show that the model beats guessing.
    pub flatters: bool,
}

/// Every caution about a model that is judged on `data`, the gravest first.
pub(super) fn all(model: &Model, data: &Loaded, eval_set: &EvalSet) -> Vec<Caution> {
    let mut cautions = Vec::new();
    let mut add = |flatters, sentence: &str| cautions.push(Caution { sentence: sentence.to_owned(), flatters });
    if eval_set.kind == EvalKind::Seen {
        let overlap =
            describe_overlap(&eval_set.overlap, data.dataset.rows(), model).filter(|_| !model.was_trained_on(data));
        let seen = overlap.unwrap_or("Every tree has seen these rows, so the scores flatter the model.".to_owned());
        add(true, &format!("{seen} Use other rows for a fair report."));
    }
    for caution in model.header.cautions() {
        let has_loose_repeats = !caution.grouped && model.header.checks.repeats.are_certain(caution.kind);
        add(has_loose_repeats && eval_set.kind != EvalKind::HeldOut, &describe_caution(&caution, model));
    }
    if is_below_chance(model) {
        add(
            false,
            "In training, the model scored worse than chance on the rows that tested it. That is how the test looks when \
             the columns say nothing. It does not mean that the opposite of its answers is right.",
        );
    }
    let known = model.schema().classes().unwrap_or_default().len();
    if let Some(new) = data.schema.classes().and_then(|all| all.get(known..)).filter(|new| !new.is_empty()) {
        add(false, &format!("Training had no rows of {}, so all such rows count as mistakes.", quoted_list(new)));
    }
    cautions
}

/// Whether a model's OOB scores are far worse than chance. Leaving a row out tilts the rest slightly against its class,
/// and where the features say nothing, that tilt is all there is.
pub fn is_below_chance(model: &Model) -> bool {
    let Some(Scores::Classification(scores)) = model.header.oob.as_ref().map(|oob| &oob.scores) else { return false };
    scores.roc_auc(None).is_some_and(|area| area < 0.3)
}
