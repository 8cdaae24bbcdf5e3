//! Grows one isolation tree: each node is cut at a random value of a random feature that varies in it.

use std::collections::BTreeMap;
use std::ops::Range;

use super::levels::{Rarity, UNSEEN};
use crate::dataset::Features;
use crate::forest::{LevelPlaces, Split, Tree, TreeBuilder, key};
use crate::train::split::FeatureDraw;
use crate::train::{Random, Settings};

/// No cut between a tree's own rows could set apart a level that they lack. So a tree draws so many features, and starts
/// by cutting such levels off those that are categories. That shortens their paths about as a row in the sample would.
const DRAWS_FOR_UNSEEN: usize = 2;

/// A node that is neither split nor leaf yet.
struct OpenNode {
    index: usize,
    /// Where its rows are in the sample.
    rows: Range<usize>,
    depth: usize,
    /// How many features its ancestors found constant.
    constants: usize,
}

struct Grower<'a> {
    features: &'a Features,
    /// Each node's rows lie together.
    sample: Vec<u32>,
    /// The node's values of the feature that was drawn last.
    values: Vec<f64>,
    rarities: BTreeMap<usize, Rarity>,
    draw: FeatureDraw,
    random: Random,
}

/// `usual_lengths` has the mean path among each number of rows, up to that of the sample.
pub fn grow(
    features: &Features,
    sample: Vec<u32>,
    settings: &Settings,
    usual_lengths: &[f64],
    mut random: Random,
) -> Tree {
    let size = sample.len();
    // Rows that need more splits than a balanced tree has are not strange, and their mean path is known.
    let most_depth = settings.max_depth.unwrap_or(size.next_power_of_two().ilog2() as usize);
    let draw = FeatureDraw::new(features, true, settings, &mut random);
    let mut grower = Grower { features, sample, values: Vec::new(), rarities: BTreeMap::new(), draw, random };
    let mut builder = TreeBuilder::with_root(size / 2);
    // A lone row has no path to compare with, and scores as a usual one.
    let share = |length: f64| if size > 1 { length / usual_lengths[size] } else { 1.0 };
    let mut root = 0;
    for split in grower.splits_of_unseen() {
        let left = builder.add_children();
        builder.set_split(root, split, left);
        builder.set_number(left, share(1.0), 1.0);
        root = left + 1;
    }
    let mut waiting = vec![OpenNode { index: root, rows: 0..size, depth: 0, constants: 0 }];
    while let Some(OpenNode { index, rows, depth, constants }) = waiting.pop() {
        let may_split = depth < most_depth && rows.len() >= settings.min_split;
        let Some(split) = may_split.then(|| grower.random_split(rows.clone(), constants)).flatten() else {
            builder.set_number(index, share(depth as f64 + usual_lengths[rows.len()]), rows.len() as f32);
            continue;
        };
        let (left, middle) = (builder.add_children(), grower.partition(rows.clone(), split));
        builder.set_split(index, split, left);
        let (depth, constants) = (depth + 1, grower.draw.constants());
        waiting.push(OpenNode { index: left + 1, rows: middle..rows.end, depth, constants });
        waiting.push(OpenNode { index: left, rows: rows.start..middle, depth, constants });
    }
    let places = |(feature, rarity): (usize, Rarity)| LevelPlaces { feature, places: rarity.into_places() };
    builder.into_tree(grower.rarities.into_iter().map(places).collect())
}

impl Grower<'_> {
    /// They send all the tree's own rows to the right, and do not count towards those rows' paths.
    fn splits_of_unseen(&mut self) -> Vec<Split> {
        self.draw.start_node(0, DRAWS_FOR_UNSEEN);
        let drawn = self.draw.draw(DRAWS_FOR_UNSEEN.min(self.draw.remaining()), &mut self.random).to_vec();
        let split = |feature: usize| {
            let blank = self.rarity(feature)?.place(f64::NAN);
            Some(Split { feature, threshold: UNSEEN + 0.5, missing_right: blank > UNSEEN })
        };
        drawn.into_iter().map(|feature| feature as usize).filter_map(split).collect()
    }

    /// The order of a category's levels.
    fn rarity(&mut self, feature: usize) -> Option<&Rarity> {
        let column = &self.features[feature];
        let levels = column.levels?;
        Some(self.rarities.entry(feature).or_insert_with(|| Rarity::new(column, levels, &self.sample)))
    }

    /// Nothing if the rows are all the same.
    fn random_split(&mut self, rows: Range<usize>, constants: usize) -> Option<Split> {
        self.draw.start_node(constants, 1);
        while self.draw.remaining() > 0 {
            let feature = self.draw.draw(1, &mut self.random)[0] as usize;
            if let Some(split) = self.random_cut(feature, rows.clone()) {
                return Some(split);
            }
            self.draw.mark_constant(1);
        }
        None
    }

    fn random_cut(&mut self, feature: usize, rows: Range<usize>) -> Option<Split> {
        let blank = self.rarity(feature).map(|rarity| rarity.place(f64::NAN));
        let (values, column) = (&mut self.values, &self.features[feature].values);
        values.clear();
        values.extend(self.sample[rows].iter().map(|&row| column.get(row as usize)));
        if let Some(rarity) = self.rarities.get(&feature) {
            values.iter_mut().for_each(|value| *value = rarity.place(*value));
        }
        let (mut least, mut most, mut has_missing) = (f64::INFINITY, f64::NEG_INFINITY, false);
        for &value in &*values {
            least = if value < least { value } else { least };
            most = if value > most { value } else { most };
            has_missing |= value.is_nan();
        }
        if least > most || key::tidy(least) == key::tidy(most) {
            return (has_missing && least <= most).then_some(Split {
                feature,
                threshold: f64::MAX,
                missing_right: true,
            });
        }
        let threshold = self.random.between(key::tidy(least), key::tidy(most));
        // A threshold of few digits is faster to predict with, and is taken where it hardly differs.
        let round = key::round_down(threshold);
        let is_close = round >= key::tidy(least) && threshold - round <= (most - least) / 256.0;
        Some(match blank {
            Some(blank) => Split { feature, threshold: threshold.floor() + 0.5, missing_right: blank > threshold },
            None => Split {
                feature,
                threshold: if is_close { round } else { threshold },
                missing_right: self.random.below(2) == 1,
            },
        })
    }

    /// Moves the rows that go left to the front, and returns where the others start. There is no branch on a value.
    fn partition(&mut self, rows: Range<usize>, Split { threshold, missing_right, .. }: Split) -> usize {
        // Infinity counts as the largest number, and so lies at the highest threshold.
        let threshold = if threshold == f64::MAX { f64::INFINITY } else { threshold };
        let mut middle = rows.start;
        for (place, &value) in rows.zip(&self.values) {
            self.sample.swap(place, middle);
            middle += usize::from((value <= threshold) | (value.is_nan() & !missing_right));
        }
        middle
    }
}
