//! The library's errors about training and models, in the program's words: with its flags, and a way out.

use crate::export::onnx::{MOST_DEPTH, Refusal};
use crate::model::{Difference, LoadError, MergeError};
use crate::train::{Error, Setting};

/// The message for one link in a chain of errors, if it is one of these.
pub fn message(cause: &(dyn std::error::Error + 'static)) -> Option<String> {
    if let Some(error) = cause.downcast_ref() {
        return Some(training(error));
    }
    if let Some(shortage) = cause.downcast_ref() {
        return Some(format!("{cause}; {}", super::early_exit::remedy(shortage)));
    }
    let remedy = match (cause.downcast_ref(), cause.downcast_ref(), cause.downcast_ref()) {
        (Some(MergeError::Table(error)), ..) => return Some(format!("--data: {}", training(error))),
        (Some(MergeError::OtherTable), ..) => "check --data".to_owned(),
        (Some(MergeError::Pooled), ..) => "drop --data".to_owned(),
        (Some(MergeError::NeedsTable), ..) => "pass it with --data".to_owned(),
        (Some(MergeError::MissingShards(_)), ..) => "grow them with rf train --shard".to_owned(),
        (Some(MergeError::Differ { difference: Difference::SameTrees, .. }), ..) => {
            "to add trees, train again with another --seed".to_owned()
        }
        (Some(MergeError::Differ { difference: Difference::Plain, .. }), ..) => "train both with --plain".to_owned(),
        (_, Some(LoadError::Shard(_)), _) => "join all the shards with rf merge".to_owned(),
        (.., Some(Refusal::Several)) => "choose one with --target".to_owned(),
        (.., Some(Refusal::Text(_))) => "train without --text, or serve the model with rf predict".to_owned(),
        (.., Some(Refusal::Deep(_))) => format!("train with --max-depth {MOST_DEPTH}"),
        (.., Some(Refusal::Large)) => "train with fewer --trees or --min-leaf 5".to_owned(),
        _ => return None,
    };
    Some(format!("{cause}; {remedy}"))
}

fn training(error: &Error) -> String {
    let remedy = match error {
        Error::NotForAnomalies(Setting::SampleFraction | Setting::NoSampling) => {
            "; --tree-rows sets the size of a tree's sample"
        }
        Error::NotForAnomalies(Setting::Group) => "; --ignore leaves the column out",
        Error::NeedsOob(_) => "; train without --no-oob or --sampling none",
        Error::Needs(Setting::Quantiles, _) => "; --interval works without",
        Error::OnlyFor(Setting::Times, _) => "; train with --event",
        Error::OnlyFor(Setting::Quantiles, _) => "; for classes, try --proba",
        Error::Conflict(Setting::Cost, _, Setting::NoOob | Setting::NoSampling) => "; --threshold works without",
        Error::Conflict(Setting::Balance, _, Setting::Group) => "; try --class-weight balanced",
        Error::Conflict(Setting::Balance, _, Setting::ClassWeight) => "; choose one",
        _ => "",
    };
    error.describe(flag) + remedy
}

fn flag(setting: Setting) -> String {
    match setting {
        Setting::AutoTrees => "--trees auto".to_owned(),
        Setting::NoSampling => "--sampling none".to_owned(),
        Setting::HardVote => "--vote hard".to_owned(),
        Setting::Median => "--aggregate median".to_owned(),
        _ => format!("--{}", setting.name().replace('_', "-")),
    }
}
