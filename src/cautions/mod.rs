//! What might flatter a model's out-of-bag score: copies of rows, repeated subjects, a leak, and the passing of time.
//!
//! A model stores measurements that depend on the table and the recipe, never on its trees. So every shard has the same
//! ones, and [`Header::cautions`] draws the conclusions once the forest has its score.

mod copies;
mod leak;
mod repeats;
mod subjects;
mod trial;

use serde::{Deserialize, Serialize};

use crate::dataset::Loaded;
use crate::metrics::Scores;
use crate::model::{Header, Parts, Recipe};
pub use leak::Leak;
pub use repeats::Repeats;
pub use subjects::Subjects;
pub use trial::SplitTrial;

/// What training measured of its table.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Checks {
    /// Copies and subjects.
    pub repeats: Repeats,
    /// The score on the latest rows, from the earlier ones.
    pub forward: Option<SplitTrial>,
    /// The score on new subjects, where they were not kept together.
    pub new_subjects: Option<SplitTrial>,
    /// The columns that nearly settle the target alone, best first.
    pub leaks: Vec<Leak>,
}

/// A reason to doubt a score, or one that training has dealt with.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Caution {
    /// What was found.
    pub kind: CautionKind,
    /// The columns that it concerns; none for copies.
    pub columns: Vec<String>,
    /// Whether the rows were kept together, so that the score is fair all the same.
    pub grouped: bool,
}

/// What a [`Caution`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CautionKind {
    /// Rows repeat others, more than a table of such columns would by chance.
    Copies,
    /// Several rows belong to each patient, customer or the like.
    Subjects,
    /// One column gives the answer away.
    Leak,
    /// The latest rows are clearly harder to predict from the earlier ones.
    Time,
}

impl Checks {
    /// Those of a forest that has no more than its rows divided.
    pub(crate) fn of_repeats(repeats: Repeats) -> Self {
        Self { repeats, ..Self::default() }
    }

    /// Measures the rest. Given the forest's `oob` scores, it skips what they rule out.
    pub(crate) fn measure(&mut self, data: &Loaded, recipe: &Recipe, parts: &Parts, oob: Option<&Scores>) {
        if !recipe.has_oob() {
            return;
        }
        self.forward = trial::forward(data, recipe, parts);
        let loose = self.repeats.subjects.as_ref().filter(|_| !self.repeats.groups_subjects());
        self.new_subjects = loose.and_then(|subjects| trial::on_new_subjects(data, recipe, parts, subjects));
        if oob.is_none_or(leak::is_possible) {
            self.leaks = leak::find(&parts.training, &data.schema);
        }
    }

    /// Forgets what [`Self::measure`] would have skipped, had it known the scores.
    pub(crate) fn narrow(&mut self, oob: &Scores) {
        self.leaks.retain(|_| leak::is_possible(oob));
    }

    pub(crate) fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Whether checks from a file agree with the header around them.
    pub(crate) fn fit(&self, header: &Header) -> bool {
        self.forward.iter().chain(&self.new_subjects).all(|trial| trial.scores.fit(&header.schema))
            && !(self.repeats.together && header.recipe.settings.balance)
    }
}

impl Header {
    /// What a reader of this model's scores should know. A clean table gives nothing.
    pub fn cautions(&self) -> Vec<Caution> {
        let (Checks { repeats, forward, new_subjects, leaks }, mut all) = (&self.checks, Vec::new());
        let mut add = |kind, columns: Vec<String>, grouped| all.push(Caution { kind, columns, grouped });
        let oob = self.oob.as_ref().map(|oob| &oob.scores);
        let is_worse = |trial: &Option<SplitTrial>| trial.as_ref().is_some_and(|trial| trial.is_worse_than(oob));
        if repeats.copies > 0 {
            add(CautionKind::Copies, Vec::new(), repeats.together);
        }
        if let Some(subjects) = repeats.subjects.as_ref().filter(|found| found.certain || is_worse(new_subjects)) {
            add(CautionKind::Subjects, vec![subjects.column.clone()], repeats.groups_subjects());
        }
        // Among loose copies, any column whose values all differ finds the answer.
        let oob_is_fair = repeats.copies == 0 || repeats.together;
        let leaks = leaks.iter().filter(|leak| oob_is_fair && oob.is_some_and(|oob| leak.rivals(oob)));
        // A date that settles the target of the past but not of the future shows a trend. So does any column that keeps
        // pace with it, unless that does far better.
        let time = forward.as_ref().filter(|_| is_worse(forward)).map(|trial| &trial.column);
        let trend = self.checks.leaks.iter().find(|leak| Some(&leak.column) == time);
        let leaks = leaks.filter(|leak| trend.is_none_or(|trend| 2.0 * leak.unexplained < trend.unexplained));
        let columns: Vec<String> = leaks.map(|leak| leak.column.clone()).collect();
        if !columns.is_empty() {
            add(CautionKind::Leak, columns, false);
        }
        if let Some(column) = time {
            add(CautionKind::Time, vec![column.clone()], false);
        }
        all
    }
}
