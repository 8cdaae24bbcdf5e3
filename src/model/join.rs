//! Puts the trees of several models under one header. Each tree answers as it did, though levels and classes may get
//! new numbers.

use std::collections::BTreeSet;

use super::{Header, Model, Run};
use crate::dataset::{Renumbering, Schema};
use crate::drift::Profile;
use crate::forest::{Entry, Forest, LeafEntries, Leaves, LevelPlaces, Tree, TreeGroup};
use crate::train::Settings;
use crate::uncertainty::{Calibration, Quantiles};

/// All the trees under one header, which has no OOB summary yet. Each model counts by its number of trees.
pub fn join(parts: Vec<Model>) -> Result<Model, String> {
    let total: usize = parts.iter().map(|part| part.forest.trees.len()).sum();
    if total > Settings::MAX_TREES {
        return Err("a forest has at most 1,000,000 trees".to_owned());
    }
    let (mut header, renumberings) = joint_header(&parts)?;
    let mut targets: Vec<f64> =
        parts.iter().flat_map(|part| &part.quantiles).flat_map(|own| &own.targets).copied().collect();
    targets.sort_unstable_by(f64::total_cmp);
    targets.dedup();

    let is_plain = parts.iter().all(|part| part.forest.groups.len() == 1);
    let (mut groups, mut quantile_leaves) = (Vec::<(TreeGroup, Vec<Tree>, Vec<Run>)>::new(), Vec::new());
    for (Model { header, forest, quantiles }, new) in parts.into_iter().zip(renumberings) {
        if let Some(own) = quantiles {
            let place = |value: &f64| targets.partition_point(|target| target < value) as u32;
            let places: Vec<u32> = own.targets.iter().map(place).collect();
            quantile_leaves.extend(own.leaves.into_iter().map(|leaves| renumbered(leaves, &places)));
        }
        let share = forest.trees.len() as f64 / total as f64;
        let mut trees = forest.trees.into_iter().map(|tree| renumbered_tree(tree, &new));
        let mut runs = header.runs().into_iter().flat_map(Run::one_by_one);
        for group in forest.groups {
            let (trees, runs) = (trees.by_ref().take(group.trees).collect(), runs.by_ref().take(group.trees).collect());
            groups.push((TreeGroup { weight: group.weight * share, ..group }, trees, runs));
        }
    }
    groups.sort_by_key(|(group, ..)| group.corrects);
    let (groups, trees, runs): (Vec<_>, Vec<_>, Vec<_>) = groups.into_iter().collect();
    header.set_runs(runs.concat());
    let plain =
        Forest::plain(trees.into_iter().flatten().collect(), header.schema.output(), header.recipe.settings.combine);
    let quantiles = (!targets.is_empty()).then(|| Quantiles::new(targets, quantile_leaves));
    Ok(Model { header, forest: if is_plain { plain } else { Forest { groups, ..plain } }, quantiles })
}

fn joint_header(parts: &[Model]) -> Result<(Header, Vec<Renumbering>), String> {
    let mut header = parts[0].header.clone();
    let (schema, renumberings) = Schema::union(&parts.iter().map(Model::schema).collect::<Vec<_>>());
    schema.validate()?;
    let levels = schema.feature_levels();
    let all_below = |places: &[u32], count: Option<usize>| places.iter().all(|&place| Some(place as usize) < count);
    let fits = |new: &Renumbering| {
        all_below(&new.classes, Some(schema.output().width()))
            && new.levels.iter().all(|(&feature, places)| all_below(places, levels[feature]))
    };
    if !renumberings.iter().all(fits) {
        return Err("a class or a level has a name that no table could give".to_owned());
    }
    header.recipe.decision.class(&schema).map_err(|problem| problem.to_string())?;
    header.profile = joint_profile(parts, &schema, &renumberings);
    let training = &mut header.training;
    (training.rows, training.class_rows) = (0, vec![0; schema.classes().map_or(0, <[_]>::len)]);
    let mut tables = BTreeSet::new();
    for (own, new) in parts.iter().map(|part| &part.header.training).zip(&renumberings) {
        if tables.insert(&own.fingerprint) {
            training.rows = (training.rows + own.rows).min(crate::train::MAX_ROWS);
            for (&class, rows) in new.classes.iter().zip(&own.class_rows) {
                training.class_rows[class as usize] = (training.class_rows[class as usize] + rows).min(training.rows);
            }
        }
    }
    // Other weights or groups make another table: its trees drew other bags.
    let weightings = parts.iter().map(|part| &part.header.training.weighting).filter(|hash| !hash.is_empty());
    if tables.len() > 1 || weightings.collect::<BTreeSet<_>>().len() > 1 {
        training.fingerprint.clear();
    }
    let of_one_table = || parts.iter().map(|part| &part.header).filter(|_| !training.fingerprint.is_empty());
    header.checks = of_one_table().map(|own| &own.checks).find(|own| !own.is_empty()).cloned().unwrap_or_default();
    let known = of_one_table().filter(|own| own.training.rows == training.rows).flat_map(|own| &own.training.known);
    training.known = known.max_by_key(|known| (known.below.is_none(), known.below)).cloned();
    (training.shard, header.recipe.auto_trees) = (None, false);
    let ranges = parts.iter().filter_map(|part| part.header.link.range);
    header.link.range = ranges.reduce(|[least, most], other| [least.min(other[0]), most.max(other[1])]);
    // Forests of one recipe vote alike, so until the OOB rows are seen again the mean of their maps serves them all.
    let weighed = |part: &Model| Some((part.forest.trees.len() as f64, part.header.link.calibration.clone()?));
    let maps: Vec<_> = parts.iter().filter_map(weighed).collect();
    if maps.iter().any(|(_, map)| map.offsets.len() != schema.output().width()) {
        return Err("its parts are calibrated for different classes".to_owned());
    }
    header.link.calibration = Calibration::mean(&maps);
    let calibrated = || parts.iter().filter(|part| !part.header.link.by_target.is_empty());
    let mean = |(index, (channels, _)): (usize, &(_, _))| {
        let weighed =
            |part: &Model| Some((part.forest.trees.len() as f64, part.header.link.by_target.get(index)?.1.clone()));
        Some((*channels, Calibration::mean(&Vec::from_iter(calibrated().filter_map(weighed)))?))
    };
    header.link.by_target =
        calibrated().take(1).flat_map(|first| &first.header.link.by_target).enumerate().filter_map(mean).collect();
    header.recipe.steps =
        parts.iter().map(|part| part.header.recipe.steps).find(|steps| steps.any()).unwrap_or_default();
    Ok((Header { schema, oob: None, steps: None, ..header }, renumberings))
}

/// The profile of all the parts' tables, unless that of one is not known.
fn joint_profile(parts: &[Model], schema: &Schema, renumberings: &[Renumbering]) -> Option<Profile> {
    let mut tables: Vec<(&Profile, &Renumbering)> = Vec::new();
    for (Model { header, .. }, new) in parts.iter().zip(renumberings) {
        let is_twin =
            |other: &&Model| !header.is_pooled() && other.header.training.fingerprint == header.training.fingerprint;
        match &header.profile {
            Some(own) if tables.iter().all(|(other, _)| own != *other) => tables.push((own, new)),
            None if parts.iter().filter(is_twin).all(|twin| twin.header.profile.is_none()) => return None,
            _ => {}
        }
    }
    Profile::pooled(schema, &tables)
}

/// The same tree for a schema with more levels and classes. A level that is new to it counts as missing.
fn renumbered_tree(Tree { mut shape, leaves }: Tree, new: &Renumbering) -> Tree {
    if !new.levels.is_empty() {
        let moved = |(&feature, levels): (&usize, &Vec<u32>)| {
            let mut places = vec![LevelPlaces::ABSENT; levels.iter().max().map_or(0, |&last| last as usize + 1)];
            for (old, &level) in levels.iter().enumerate() {
                let place = LevelPlaces::value(shape.places(feature), old);
                places[level as usize] = if place.is_nan() { LevelPlaces::ABSENT } else { place as u32 };
            }
            LevelPlaces { feature, places }
        };
        let unchanged = shape.all_places().iter().filter(|places| !new.levels.contains_key(&places.feature));
        let mut places: Vec<LevelPlaces> = new.levels.iter().map(moved).chain(unchanged.cloned()).collect();
        places.sort_by_key(|places| places.feature);
        shape = shape.with_places(places);
    }
    let leaves = match leaves {
        Leaves::Numbers { .. } => leaves,
        Leaves::Distributions(entries) => Leaves::Distributions(renumbered(entries, &new.classes)),
        Leaves::Vectors { values, weights } => Leaves::Vectors { values: renumbered(values, &new.classes), weights },
    };
    Tree { shape, leaves }
}

fn renumbered(all: LeafEntries, new: &[u32]) -> LeafEntries {
    let leaf = |entries: &[Entry]| {
        let mut entries =
            Vec::from_iter(entries.iter().map(|entry| Entry { index: new[entry.index as usize], ..*entry }));
        entries.sort_by_key(|entry| entry.index);
        entries
    };
    if new.iter().zip(0..).all(|(&new, old)| new == old) { all } else { all.iter().map(leaf).collect() }
}
