//! Finds a column that names subjects, such as patients, who have several rows each.
//!
//! Many subjects with a few rows each, whom the other columns identify too, will be others next time. A few dozen stores
//! whose other columns say nothing about them are a feature. Of anything between, the table cannot tell.

use serde::{Deserialize, Serialize};

use crate::dataset::{ColumnKind, Dataset, Feature, Loaded, is_person_like, is_subject_like};
use crate::explain::sample;
use crate::metrics::mean;
use crate::table::Numbers;
use crate::train::{Purpose, Random};

/// With fewer, a column is a category whatever its name.
const LEAST_SUBJECTS: usize = 10;
/// With fewer, bags of whole subjects would be too coarse to impose.
const LEAST_TO_GROUP: usize = 20;
/// The most rows that a subject has on average, and still only "a few".
const FEW_ROWS: usize = 10;
/// The least share of the rows that must belong to a subject who was seen before.
const LEAST_REPEATED: f64 = 0.05;
/// So many rows are each compared with another of their subject, and with so many of other subjects.
const PROBES: usize = 200;
const STRANGERS: usize = 10;
/// The most features that take part in that.
const MOST_FEATURES: usize = 200;

/// A column whose values repeat, under a name like an ID's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Subjects {
    /// Its name.
    pub column: String,
    /// How many different values it has.
    pub count: usize,
    /// Whether it is a feature, and new rows will be of other subjects as far as a table can show.
    pub certain: bool,
}

impl Subjects {
    /// Of several such columns, a certain one; then the one with the fewest subjects, which usually holds the others'.
    pub(super) fn find(data: &Loaded) -> Option<Self> {
        let found =
            candidates(data).filter_map(|(name, ids, feature)| Self::judge(name, ids.to_vec(), feature, &data.dataset));
        found.min_by_key(|subjects| (!subjects.certain, subjects.count))
    }

    /// Each row's subject, or NaN.
    pub(super) fn of_rows(&self, data: &Loaded) -> Option<Vec<f64>> {
        candidates(data).find(|(name, ..)| *name == self.column).map(|(_, ids, _)| ids.to_vec())
    }

    fn judge(name: &str, ids: Vec<f64>, feature: Option<usize>, dataset: &Dataset) -> Option<Self> {
        let mut rows: Vec<usize> = (0..ids.len()).filter(|&row| !ids[row].is_nan()).collect();
        if rows.iter().any(|&row| ids[row].fract() != 0.0) {
            return None;
        }
        rows.sort_by(|&a, &b| ids[a].total_cmp(&ids[b]));
        let subjects: Vec<&[usize]> = rows.chunk_by(|&a, &b| ids[a] == ids[b]).collect();
        let repeated: Vec<&[usize]> = subjects.iter().copied().filter(|rows| rows.len() > 1).collect();
        let count = subjects.len();
        if repeated.len() < LEAST_SUBJECTS || ((rows.len() - count) as f64) < LEAST_REPEATED * ids.len() as f64 {
            return None;
        }
        let others =
            dataset.features.iter().enumerate().filter(|&(index, _)| Some(index) != feature).map(|(_, other)| other);
        let others = others.step_by(dataset.features.len().div_ceil(MOST_FEATURES));
        let is_identified = identify(others, &probes(&repeated, &subjects));
        let has_few_rows = rows.len() <= FEW_ROWS * count;
        // Later files need not have a column that is no feature, so bags that depended on it could not be drawn again.
        let certain =
            feature.is_some() && is_identified && count >= LEAST_TO_GROUP && (has_few_rows || is_person_like(name));
        (is_identified || has_few_rows).then(|| Self { column: name.to_owned(), count, certain })
    }
}

/// The columns whose names suggest subjects: each with its values, and its feature unless it was left out.
fn candidates(data: &Loaded) -> impl Iterator<Item = (&str, &Numbers, Option<usize>)> {
    let used = data
        .schema
        .column_features()
        .filter(|(column, _)| {
            !matches!(column.kind, ColumnKind::Date { .. } | ColumnKind::Text { .. }) && is_subject_like(&column.name)
        })
        .map(|(column, own)| (&*column.name, &data.dataset.features[own.start].values, Some(own.start)));
    used.chain(data.ids.iter().map(|(name, ids)| (&**name, ids, None)))
}

/// Lists of a row, another of its subject, and rows of strangers.
fn probes(repeated: &[&[usize]], subjects: &[&[usize]]) -> Vec<Vec<usize>> {
    let mut random = Random::new(0, Purpose::Explanation, 0);
    let probe = |&subject: &u32| {
        let own = repeated[subject as usize];
        let first = random.below(own.len());
        let mut rows = vec![own[first], own[(first + 1 + random.below(own.len() - 1)) % own.len()]];
        while rows.len() < 2 + STRANGERS {
            let other = subjects[random.below(subjects.len())];
            rows.extend((other[0] != own[0]).then(|| other[random.below(other.len())]));
        }
        rows
    };
    sample(repeated.len(), PROBES, 0).iter().cycle().take(PROBES).map(probe).collect()
}

/// Whether a row is usually nearer to its own subject's than to any stranger's, in the features that a subject keeps.
fn identify<'a>(features: impl Iterator<Item = &'a Feature>, probes: &[Vec<usize>]) -> bool {
    let mut distances = vec![[0.0; 1 + STRANGERS]; probes.len()];
    for feature in features {
        let gap =
            |rows: &[usize], other: usize| match (feature.values.get(rows[0]), feature.values.get(rows[1 + other])) {
                (a, b) if a == b || a.is_nan() && b.is_nan() => 0.0,
                (a, b) if feature.levels.is_some() || a.is_nan() || b.is_nan() => f64::INFINITY,
                (a, b) => (a - b).abs(),
            };
        let gaps: Vec<[f64; 1 + STRANGERS]> =
            probes.iter().map(|rows| std::array::from_fn(|other| gap(rows, other))).collect();
        let usual = mean(gaps.iter().map(|gaps| gaps[1]).filter(|gap| gap.is_finite())).max(f64::MIN_POSITIVE);
        let scaled = |gap: f64| (gap / usual).min(1.0);
        let [own, stranger] = [0, 1].map(|other| mean(gaps.iter().map(|gaps| scaled(gaps[other]))));
        if own < 0.7 * stranger {
            distances
                .as_flattened_mut()
                .iter_mut()
                .zip(gaps.as_flattened())
                .for_each(|(sum, &gap)| *sum += scaled(gap));
        }
    }
    let nearest = distances.iter().filter(|[own, strangers @ ..]| strangers.iter().all(|stranger| own < stranger));
    2 * nearest.count() >= probes.len()
}
