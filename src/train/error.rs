//! Why a model cannot be trained, or cannot answer a question.
//!
//! An error names settings by [`Setting`], never by their spelling, so each front end can call them what its users do.

use crate::dataset::Task;

/// Something that a caller chose, and that an error can be about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "docs/training.md describes each")]
#[non_exhaustive]
pub enum Setting {
    Trees,
    AutoTrees,
    MaxFeatures,
    TreeFeatures,
    TreeRows,
    Criterion,
    Splitter,
    MinSplit,
    MinLeaf,
    MinLeafWeight,
    MaxLeaves,
    MinGain,
    CcpAlpha,
    SampleFraction,
    NoSampling,
    HardVote,
    Median,
    Balance,
    ClassWeight,
    Calibrate,
    Group,
    Order,
    Holdout,
    NoOob,
    QuantileForest,
    LogTarget,
    Mix,
    Increasing,
    Decreasing,
    Shard,
    Folds,
    Positive,
    Threshold,
    Cost,
    Interval,
    Quantiles,
    Times,
    Target,
}

/// What went wrong.
#[derive(Debug, thiserror::Error)]
#[error("{}", self.describe(|setting| setting.name().replace('_', " ")))]
#[non_exhaustive]
pub enum Error {
    /// The setting's value breaks a rule, which is given as the rest of a sentence about it.
    Invalid(Setting, String),
    /// The first setting, for the reason given, does not go with the second.
    Conflict(Setting, &'static str, Setting),
    /// The setting only serves this task.
    OnlyFor(Setting, Task),
    /// The setting means nothing without a target.
    NotForAnomalies(Setting),
    /// What was asked for, which this names, needs a target, and an isolation forest has none.
    NoTarget(&'static str),
    /// The first setting only works if the second was chosen too.
    Needs(Setting, Setting),
    /// The setting works from out-of-bag errors, and the model has none.
    NeedsOob(Setting),
    /// The data cannot serve the setting, as the rest of a sentence about it says.
    Unmet(Setting, String),
    /// The data is not fit for training, whatever the settings.
    Data(String),
    /// It is known not to fit.
    Memory(#[from] crate::memory::Shortage),
    /// The watcher asked to stop.
    Stopped,
}

impl Setting {
    /// Its name in snake case.
    pub fn name(self) -> String {
        serde_plain::to_string(&self).expect("a variant without data is plain text")
    }

    /// Checks a rule on this setting's value.
    pub(crate) fn require(self, holds: bool, rule: &str) -> Result<(), Error> {
        if holds { Ok(()) } else { Err(Error::Invalid(self, rule.to_owned())) }
    }
}

impl Error {
    /// The error as a sentence, with each setting called as `name` says.
    pub fn describe(&self, name: impl Fn(Setting) -> String) -> String {
        match self {
            Self::Invalid(setting, rest) | Self::Unmet(setting, rest) => format!("{} {rest}", name(*setting)),
            Self::Conflict(setting, reason, other) => {
                format!("{} {reason}, so it cannot be combined with {}", name(*setting), name(*other))
            }
            Self::OnlyFor(setting, task) => format!("{} is for {task}", name(*setting)),
            Self::NotForAnomalies(setting) => {
                format!("{} does not apply to anomalies, whose trees split at random", name(*setting))
            }
            Self::NoTarget(what) => format!("{what} needs a target, and a forest that finds anomalies has none"),
            Self::Needs(setting, other) => format!("{} needs a model trained with {}", name(*setting), name(*other)),
            Self::NeedsOob(setting) => {
                format!("{} works from out-of-bag errors, and this model has none", name(*setting))
            }
            Self::Data(problem) => problem.clone(),
            Self::Memory(_) => "there is not enough memory".to_owned(),
            Self::Stopped => "training was stopped".to_owned(),
        }
    }

    /// Whether the request itself is at fault, whatever the data.
    pub fn is_usage(&self) -> bool {
        !matches!(self, Self::Unmet(..) | Self::Data(_) | Self::Memory(_) | Self::Stopped)
    }
}
