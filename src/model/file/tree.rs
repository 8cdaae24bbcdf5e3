//! A tree as it is stored: flat arrays in breadth-first order.
//!
//! Children are implied by that order, so a file cannot describe a cycle or point outside its tree. Rebuilding checks
//! everything else that walking the tree relies on.

use serde::{Deserialize, Serialize, Serializer};

use super::digits;
use crate::dataset::Output;
use crate::forest::{Entry, LeafEntries, Leaves, LevelPlaces, Node, Shape, Split, Tree};
use crate::train::MAX_TARGET;

pub const LEAF: i32 = -1;

/// docs/model-format.md says what each array holds.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct StoredTree {
    #[serde(with = "digits")]
    pub feature: Vec<i32>,
    pub threshold: Vec<f64>,
    #[serde(with = "digits")]
    pub missing_right: Vec<u8>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub value: Vec<f64>,
    /// It may be left out if each leaf has one.
    #[serde(with = "digits", skip_serializing_if = "are_ones")]
    pub class_count: Vec<u32>,
    #[serde(with = "digits", skip_serializing_if = "Vec::is_empty")]
    pub class: Vec<u32>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub change: Vec<f32>,
    #[serde(with = "digits")]
    pub weight: Vec<f32>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub orders: Vec<StoredOrder>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub places: Vec<StoredPlaces>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quantiles: Option<StoredQuantiles>,
}

/// Written as a pair, since a tree may have dozens and the keys would outweigh them.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StoredOrder {
    pub feature: usize,
    #[serde(with = "digits")]
    pub levels: Vec<u32>,
}

/// For a category whose levels share places: each level's place plus one, or 0 if it is missing.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StoredPlaces {
    pub feature: usize,
    #[serde(with = "super::packing::as_text")]
    pub packed: Vec<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StoredQuantiles {
    #[serde(with = "digits")]
    pub count: Vec<u32>,
    #[serde(with = "digits")]
    pub target: Vec<u32>,
    #[serde(with = "digits")]
    pub weight: Vec<f32>,
}

/// What a tree must fit.
#[derive(Clone, Copy)]
pub struct Expected<'a> {
    /// For each feature that is a category, its number of levels.
    pub levels: &'a [Option<usize>],
    pub output: Output,
    pub corrects: bool,
    /// How many distinct targets there are, if the tree is to have quantiles.
    pub quantile_targets: Option<usize>,
}

impl Serialize for StoredOrder {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Pair<'a>(usize, #[serde(with = "digits")] &'a [u32]);
        Pair(self.feature, &self.levels).serialize(serializer)
    }
}

impl StoredTree {
    pub fn new(Tree { shape, leaves }: &Tree, quantiles: Option<&LeafEntries>) -> Self {
        let quantiles = quantiles.map(flatten).map(|(count, target, weight)| StoredQuantiles { count, target, weight });
        let mut stored = Self { quantiles, ..Self::default() };
        for node in shape.nodes() {
            let Node::Split { split, .. } = node else {
                stored.feature.push(LEAF);
                continue;
            };
            stored.feature.push(split.feature as i32);
            stored.threshold.push(split.threshold);
            stored.missing_right.push(split.missing_right.into());
        }
        match leaves {
            Leaves::Numbers { values, weights } => (stored.value, stored.weight) = (values.clone(), weights.clone()),
            Leaves::Distributions(entries) => (stored.class_count, stored.class, stored.weight) = flatten(entries),
            Leaves::Vectors { values, weights } => {
                (stored.class_count, stored.class, stored.change) = flatten(values);
                stored.weight.clone_from(weights);
            }
        }
        for all @ &LevelPlaces { feature, ref places } in shape.all_places() {
            match all.order() {
                Some(levels) => stored.orders.push(StoredOrder { feature, levels }),
                None => stored
                    .places
                    .push(StoredPlaces { feature, packed: places.iter().map(|place| place.wrapping_add(1)).collect() }),
            }
        }
        stored
    }

    /// The tree, and its quantiles' leaves.
    pub fn into_tree(mut self, expected: Expected) -> Result<(Tree, Option<LeafEntries>), &'static str> {
        let shape = self.shape(expected.levels)?;
        if self.class_count.is_empty() {
            self.class_count = vec![1; self.class.len()];
        }
        let (count, width) = (shape.leaf_count(), expected.output.width());
        require(self.value.iter().all(|value| value.abs() <= 2.0 * MAX_TARGET), "a leaf's value is out of range")?;
        let changes = match expected.output {
            Output::Number | Output::Classes(_) => -2.0..=2.0,
            Output::Several { .. } => -1e6..=1e6,
            Output::Hazards(_) => 0.0..=1.0,
        };
        require(self.change.iter().all(|change| changes.contains(change)), "a leaf's value is out of range")?;
        require_weights(&self.weight)?;
        let lengths = [self.value.len(), self.class_count.len(), self.change.len(), self.weight.len()];
        let (due, entries) = (|due: [usize; 4]| require(lengths == due, LENGTHS), self.class.len());
        let leaves = match (expected.output, expected.corrects) {
            (Output::Number, _) => {
                due([count, 0, 0, count]).and(require(entries == 0, LENGTHS))?;
                Leaves::Numbers { values: self.value, weights: self.weight }
            }
            (Output::Classes(_), false) => {
                due([0, count, 0, entries]).and(require(!self.class_count.contains(&0), "a leaf has no classes"))?;
                Leaves::Distributions(gather(&self.class_count, &self.class, &self.weight, width)?)
            }
            (Output::Classes(_), true) | (Output::Several { .. } | Output::Hazards(_), _) => {
                due([0, count, entries, count])?;
                Leaves::Vectors {
                    values: gather(&self.class_count, &self.class, &self.change, width)?,
                    weights: self.weight,
                }
            }
        };
        let quantiles = match (self.quantiles, expected.quantile_targets) {
            (None, None) => None,
            (Some(own), Some(targets)) if own.count.len() == count && !own.count.contains(&0) => {
                require_weights(&own.weight)?;
                Some(gather(&own.count, &own.target, &own.weight, targets)?)
            }
            _ => return Err("its quantiles do not fit"),
        };
        Ok((Tree { shape, leaves }, quantiles))
    }

    fn shape(&self, levels: &[Option<usize>]) -> Result<Shape, &'static str> {
        let splits = self.feature.iter().filter(|&&feature| feature != LEAF).count();
        require(self.feature.len() == 2 * splits + 1, "it does not have two children for each split")?;
        require([self.threshold.len(), self.missing_right.len()] == [splits; 2], LENGTHS)?;
        let is_known = |feature: &i32| (LEAF..levels.len() as i32).contains(feature);
        require(self.feature.iter().all(is_known), "a feature is out of range")?;
        require(self.missing_right.iter().all(|&side| side <= 1), "a side for missing values is not 0 or 1")?;
        require(self.threshold.iter().all(|threshold| threshold.is_finite()), "a threshold is not a finite number")?;

        let splits = self.tested_features().into_iter().zip(&self.threshold).zip(&self.missing_right);
        let splits =
            splits.map(|((feature, &threshold), &side)| Split { feature, threshold, missing_right: side == 1 });
        let is_leaf = self.feature.iter().map(|&feature| feature == LEAF);
        Shape::assemble(is_leaf, splits, self.level_places(levels)?).ok_or("it has nodes that no split leads to")
    }

    /// The feature of each split. Packing them first keeps a branch on each node's kind out of later loops.
    pub fn tested_features(&self) -> Vec<usize> {
        let (mut tested, mut count) = (vec![0; self.threshold.len() + 1], 0);
        for &feature in &self.feature {
            tested[count] = feature as usize;
            count += usize::from(feature != LEAF);
        }
        tested.truncate(count);
        tested
    }

    /// The places of the categories' levels, in rising order of feature.
    pub fn level_places(&self, levels: &[Option<usize>]) -> Result<Vec<LevelPlaces>, &'static str> {
        let count = |feature: usize| {
            levels.get(feature).copied().flatten().ok_or("it orders the levels of a feature that has none")
        };
        let mut places = Vec::new();
        for &StoredOrder { feature, ref levels } in &self.orders {
            require(levels.iter().max().map_or(0, |&last| last as usize) < count(feature)?, "a level is out of range")?;
            places.push(LevelPlaces::from_order(feature, levels));
        }
        for &StoredPlaces { feature, ref packed } in &self.places {
            require(packed.len() <= count(feature)?, "a level is out of range")?;
            places.push(LevelPlaces { feature, places: packed.iter().map(|place| place.wrapping_sub(1)).collect() });
        }
        places.sort_by_key(|places| places.feature);
        require(places.is_sorted_by(|a, b| a.feature < b.feature), "it orders a feature's levels twice")?;
        Ok(places)
    }
}

const LENGTHS: &str = "the lengths of its arrays do not agree";

/// How many entries each leaf has, then their indices and their values.
fn flatten(all: &LeafEntries) -> (Vec<u32>, Vec<u32>, Vec<f32>) {
    let (indices, values) = all.iter().flatten().map(|entry| (entry.index, entry.value)).unzip();
    (all.iter().map(|entries| entries.len() as u32).collect(), indices, values)
}

fn gather(counts: &[u32], indices: &[u32], values: &[f32], width: usize) -> Result<LeafEntries, &'static str> {
    let total: usize = counts.iter().map(|&count| count as usize).sum();
    require([indices.len(), values.len()] == [total; 2], LENGTHS)?;
    require(indices.iter().all(|&index| (index as usize) < width), "a class is out of range")?;
    let entries: Vec<Entry> = indices.iter().zip(values).map(|(&index, &value)| Entry { index, value }).collect();
    let (mut rest, mut is_sorted) = (&entries[..], true);
    let lists = counts.iter().map(|&count| rest.split_off(..count as usize).unwrap_or_default());
    let all = lists.inspect(|list| is_sorted &= list.is_sorted_by(|a, b| a.index < b.index)).collect();
    require(is_sorted, "a leaf's classes are out of order").map(|()| all)
}

fn are_ones(counts: &[u32]) -> bool {
    counts.iter().all(|&count| count == 1)
}

fn require_weights(weights: &[f32]) -> Result<(), &'static str> {
    require(weights.iter().all(|weight| *weight > 0.0 && weight.is_finite()), "a weight is not a positive number")
}

pub fn require(holds: bool, problem: &'static str) -> Result<(), &'static str> {
    if holds { Ok(()) } else { Err(problem) }
}
