//! Reasons to doubt a model's scores, as sentences for the top of the page. Names in them are in backticks.

use crate::dataset::Loaded;
use crate::explain::EvalKind;
use crate::metrics::Scores;
use crate::model::Model;
use crate::table::quoted_list;

/// One reason for doubt.
pub(super) struct Caution {
    pub sentence: String,
    /// Whether it makes the scores look too good, so that they cannot show that the model beats guessing.
    pub flatters: bool,
}

/// Every caution about a model that is judged on `data`, the gravest first.
pub(super) fn all(model: &Model, data: &Loaded, kind: EvalKind) -> Vec<Caution> {
    let mut cautions = Vec::new();
    let mut add = |flatters, sentence: &str| cautions.push(Caution { sentence: sentence.to_owned(), flatters });
    if kind == EvalKind::Seen {
        add(true, "Every tree has seen these rows, so the scores flatter the model. Use other rows for a fair report.");
    }
    if data.fingerprint != model.header.training.fingerprint && model.seems_to_know(&data.dataset) {
        add(
            true,
            "The model fits these rows far better than the rows that tested it in training, as it would if it had learned \
             from them. If it did, the scores flatter it. Use other rows, or the training table unchanged.",
        );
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
