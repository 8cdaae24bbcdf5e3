//! Shadows: copies of the columns in a random order of rows. They have the same values, and cannot tell anything.
//!
//! Where rows come in groups, a column's luck follows the number of groups, not of rows. So a shadow keeps each group's
//! values together, and hands them to another group.

use super::{Columns, Stream, shuffled};
use crate::dataset::{Dataset, Feature, Features};
use crate::train::{FeatureCount, Purpose, Random, Settings};

/// Groups trade values that vary within them among at least so many of the nearest size.
const LEAST_PEERS: usize = 8;
/// A tree has about as many splits as rows, so a forest needs trees × rows in proportion to its features if each is to
/// be tried often. This finds the known markers among 12,625 genes of 90 leukemia patients.
const TREE_ROWS_PER_FEATURE: usize = 16;

/// The fewest trees that give every column of `dataset`, and its shadow, a fair chance in one round.
pub fn trees_for_width(dataset: &Dataset) -> usize {
    // With few rows a tree still has a root, and more trees would tell no more.
    (TREE_ROWS_PER_FEATURE * dataset.features.len() / dataset.rows().max(50)).min(Settings::MAX_TREES)
}

/// A dataset of some real columns followed by shadows, and settings of its own for one round.
pub(super) struct Shadowed {
    pub dataset: Dataset,
    pub columns: Columns,
    pub settings: Settings,
}

impl Shadowed {
    /// The columns `real`, then `sets` shadows of every column, each set in an order of its own.
    pub fn new(
        dataset: &Dataset,
        columns: &Columns,
        real: &[usize],
        sets: usize,
        settings: &Settings,
        round: usize,
    ) -> Self {
        let mut features: Vec<_> =
            real.iter().flat_map(|&column| dataset.features[columns.features(column)].to_vec()).collect();
        for set in 0..sets {
            features.extend(shadows(dataset, columns, settings.seed, round * sets + set));
        }
        // A count of features was meant for the table without shadows.
        let scaled = |count| match count {
            FeatureCount::Count(count) => {
                FeatureCount::Fraction((count as f64 / dataset.features.len() as f64).min(1.0))
            }
            rule => rule,
        };
        let sources = || real.iter().copied().chain((0..sets).flat_map(|_| 0..columns.count()));
        let directions = |column| settings.monotone.get(columns.features(column)).unwrap_or_default();
        let settings = Settings {
            monotone: sources().flat_map(directions).copied().collect(),
            max_features: scaled(settings.max_features),
            tree_features: scaled(settings.tree_features),
            seed: settings.seed.wrapping_add(round as u64),
            ..settings.clone()
        };
        let widths = sources().map(|column| columns.features(column).len());
        Self {
            dataset: Dataset { features: Features::new(features), ..dataset.clone() },
            columns: Columns::with_widths(widths),
            settings,
        }
    }
}

/// Set number `set` of shadows, one for each feature.
fn shadows(dataset: &Dataset, columns: &Columns, seed: u64, set: usize) -> Vec<Feature> {
    let Some(of_row) = &dataset.groups else {
        return dataset.features.take(&shuffled(dataset.rows(), seed, Stream::Shadows, set)).to_vec();
    };
    let mut rows: Vec<u32> = (0..dataset.rows() as u32).collect();
    rows.sort_by_key(|&row| of_row[row as usize]);
    let mut groups: Vec<&[u32]> = rows.chunk_by(|&a, &b| of_row[a as usize] == of_row[b as usize]).collect();
    let mut random = Random::new(seed, Purpose::Explanation, (Stream::Shadows as usize) << 24 | set);
    let among_all = donors(&groups, [groups.len()], &mut random);
    // A small group's values, stretched over a large one, would vary less than the column's own.
    random.shuffle(&mut groups);
    groups.sort_by_key(|group| group.len());
    let among_peers = donors(&groups, strata(&groups), &mut random);

    let varies_within = |feature: &Feature| {
        let values = feature.values.to_vec();
        let differ = |pair: &[u32]| values[pair[0] as usize].total_cmp(&values[pair[1] as usize]).is_ne();
        groups.iter().any(|group| group.windows(2).any(differ))
    };
    let shadow = |column| {
        let features = &dataset.features[columns.features(column)];
        let donors = if features.iter().any(varies_within) { &among_peers } else { &among_all };
        features.iter().map(|feature| Feature { values: feature.values.take(donors), ..*feature })
    };
    (0..columns.count()).flat_map(shadow).collect()
}

/// Cuts groups that are sorted by size into runs of like size, and gives the end of each.
fn strata(groups: &[&[u32]]) -> Vec<usize> {
    let mut ends = vec![0];
    for end in LEAST_PEERS..=groups.len().saturating_sub(LEAST_PEERS) {
        if end - ends[ends.len() - 1] >= LEAST_PEERS && groups[end].len() > groups[end - 1].len() {
            ends.push(end);
        }
    }
    ends.push(groups.len());
    ends
}

/// For each row, the row whose values it gets. Groups are permuted within the runs that have these `ends`.
///
/// A donor's rows keep their order, and with it any drift, but start from a random one. Otherwise a column such as the
/// number of a visit would be its own shadow.
fn donors(groups: &[&[u32]], ends: impl IntoIterator<Item = usize>, random: &mut Random) -> Vec<u32> {
    let (mut givers, mut start) = (groups.to_vec(), 0);
    for end in ends {
        random.shuffle(&mut givers[start..end]);
        start = end;
    }
    let mut donors = vec![0; groups.iter().map(|group| group.len()).sum()];
    for (group, giver) in groups.iter().zip(givers) {
        let first = random.below(giver.len());
        for (place, &row) in group.iter().enumerate() {
            donors[row as usize] = giver[(first + place * giver.len() / group.len()) % giver.len()];
        }
    }
    donors
}
