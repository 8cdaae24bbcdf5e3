//! A model's cautions, each with the flag that acts on it.

use crate::cautions::{Caution, CautionKind};
use crate::model::Model;
use crate::report::describe_caution;

/// Lines for a summary.
pub fn facts(model: &Model) -> impl Iterator<Item = (String, String)> {
    model.header.cautions().into_iter().map(|caution| {
        let label = if caution.grouped { "Grouped" } else { "Caution" };
        (label.to_owned(), format!("{} {}", describe_caution(&caution, model), advice(&caution, model)))
    })
}

fn advice(caution: &Caution, model: &Model) -> String {
    let columns = caution.columns.join(",");
    let columns = shlex::try_quote(&columns).unwrap_or_default();
    let is_certain = model.header.checks.repeats.are_certain(caution.kind);
    match caution.kind {
        CautionKind::Leak => format!("To train without, use --ignore {columns}."),
        CautionKind::Time => format!("rf cv and rf tune judge forward in time with --order {columns}."),
        _ if caution.grouped => "--no-group turns that off.".to_owned(),
        CautionKind::Subjects if !is_certain => format!("If they will be new, use --group {columns}."),
        _ if model.header.recipe.group => "--balance draws single rows; rf cv gives a fair score.".to_owned(),
        _ => "Leave out --no-group for a fair one.".to_owned(),
    }
}
