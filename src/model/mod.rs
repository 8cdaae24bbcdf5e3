//! A trained model: the forest, with what it was trained on, how, and how well.

mod anomaly;
mod answer;
mod calibrate;
mod class_weights;
mod decision;
mod evaluation;
mod file;
mod fit;
mod join;
mod known_rows;
mod merge;
mod merge_error;
mod monotone;
mod origin;
mod overlap;
mod overrides;
mod recipe;
mod save;
mod shard;
mod training_set;
mod view;

use crate::cautions::Checks;
use crate::dataset::Schema;
use crate::drift::{Comparison, NoProfile, Profile, RangeCheck};
use crate::forest::Forest;
use crate::metrics::Scores;
use crate::steps::StepsTaken;
use crate::uncertainty::{Conformal, Convergence, Link, Quantiles};
pub use anomaly::highest;
pub use answer::{Answers, Ask, Predictor, find_class};
pub use class_weights::ClassWeights;
pub use decision::Decision;
pub use evaluation::{Evaluation, SegmentScores};
pub use file::{Form, LoadError};
pub use fit::Trained;
pub use known_rows::KnownRows;
pub use merge::Merger;
pub use merge_error::{Difference, MergeError};
pub use monotone::Monotone;
pub use origin::Run;
pub use overlap::{Judged, Overlap};
pub use overrides::{Overrides, Trees};
pub use recipe::{Parts, Recipe};
pub use save::{OpenError, SaveError};
pub use shard::{Shard, ShardNumber};
pub use training_set::TrainingSet;

/// Everything needed to predict, and nothing about where or when it was trained.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    /// What is known of the model, apart from its trees.
    pub header: Header,
    /// The trees.
    pub forest: Forest,
    /// The training targets in each leaf, if they were kept.
    pub quantiles: Option<Quantiles>,
}

/// All of a model but its trees.
#[derive(Clone, Debug, PartialEq)]
pub struct Header {
    /// The columns, and how to read them.
    pub schema: Schema,
    /// How the forest was grown.
    pub recipe: Recipe,
    /// What it was grown on.
    pub training: Training,
    /// How it fared on the rows that each tree left out.
    pub oob: Option<OobSummary>,
    /// The map from the sum of the trees to the answer.
    pub link: Link,
    /// What the forest decided from its OOB rows, unless it is plain.
    pub steps: Option<StepsTaken>,
    /// The values of the training rows, in summary. A file of format 1 has none.
    pub profile: Option<Profile>,
    /// What might flatter the OOB scores.
    pub checks: Checks,
}

/// What a model was grown on.
#[derive(Clone, Debug, PartialEq)]
pub struct Training {
    /// How many rows the trees could draw from.
    pub rows: usize,
    /// A hash of the table's values, by which the training file is recognised; empty if there were several tables.
    pub fingerprint: String,
    /// A hash of its columns of weights and groups; empty if it had none, or if the file is of format 1.
    pub weighting: String,
    /// For classification, how many of the rows each class has.
    pub class_rows: Vec<usize>,
    /// Empty unless the trees have other origins than the settings and the fingerprint say; see [`Header::runs`].
    pub runs: Vec<Run>,
    /// In a part of a forest, what merging needs.
    pub shard: Option<Shard>,
    /// The rows one by one, unless there were several tables, or the file is of format 1.
    pub known: Option<KnownRows>,
}

/// What the OOB predictions showed.
#[derive(Clone, Debug, PartialEq)]
pub struct OobSummary {
    /// Their scores.
    pub scores: Scores,
    /// What more trees would gain.
    pub convergence: Option<Convergence>,
    /// What intervals need, if there is a single target.
    pub conformal: Option<Conformal>,
}

impl Model {
    /// The forest with its link, which between them give the answer.
    pub fn linked(&self) -> (&Forest, &Link) {
        (&self.forest, &self.header.link)
    }

    /// The columns, and how to read them.
    pub fn schema(&self) -> &Schema {
        &self.header.schema
    }

    /// What compares new rows with the training rows.
    pub fn comparison(&self) -> Result<Comparison<'_>, NoProfile> {
        Comparison::new(self.schema(), self.header.profile.as_ref())
    }

    /// What notices numbers far outside those of the training rows.
    pub fn range_check(&self) -> RangeCheck<'_> {
        RangeCheck::new(self.schema(), self.header.profile.as_ref())
    }
}
