//! The flag by which a command that speaks of one number or class chooses among a model's targets.

use std::borrow::Cow;

use crate::model::Model;
use crate::table::quoted;
use anyhow::Result;
use clap::Args;

use super::terminal::Terminal;

#[derive(Args)]
pub struct TargetFlag {
    /// For a model of several targets, the one that is meant
    #[arg(long = "target", short = 't', value_name = "COLUMN")]
    pub name: Option<String>,
}

impl TargetFlag {
    /// The [model of that target](Model::single), with a note if it was not chosen.
    pub fn model(&self, model: Model, terminal: Terminal) -> Result<Model> {
        if let Some(first) = model.schema().several().first().filter(|_| self.name.is_none()) {
            terminal.note(format!("This is of {}, the first target; --target names another.", quoted(&first.name)));
        }
        let single = match model.single(self.name.as_deref())? {
            Cow::Owned(single) => Some(single),
            Cow::Borrowed(_) => None,
        };
        Ok(single.unwrap_or(model))
    }
}
