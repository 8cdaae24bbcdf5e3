//! How one tree turns a category's levels into numbers, which its splits then compare like any others.

use super::key;
use super::shape::Packed;

/// Up to this many levels, or as many as the tree has nodes, their places are kept in full.
const FEW_LEVELS: usize = 256;

/// The place of each level of one category.
#[derive(Clone, Debug, PartialEq)]
pub struct LevelPlaces {
    /// The feature's index.
    pub feature: usize,
    /// By level. One that is [`Self::ABSENT`], or beyond the end, counts as missing.
    pub places: Vec<u32>,
}

impl LevelPlaces {
    /// The place of a level that the tree never saw.
    pub const ABSENT: u32 = u32::MAX;

    /// From the levels' indices, first to last.
    pub fn from_order(feature: usize, order: &[u32]) -> Self {
        let mut places = vec![Self::ABSENT; order.iter().max().map_or(0, |&last| last as usize + 1)];
        (0..).zip(order).for_each(|(place, &level)| places[level as usize] = place);
        Self { feature, places }
    }

    /// The levels' indices, first to last, if each has a place of its own and no place is empty.
    pub fn order(&self) -> Option<Vec<u32>> {
        let placed = (0..).zip(&self.places).filter(|&(_, &place)| place != Self::ABSENT);
        let mut order = vec![Self::ABSENT; placed.clone().count()];
        for (level, &place) in placed {
            *order.get_mut(place as usize).filter(|slot| **slot == Self::ABSENT)? = level;
        }
        Some(order).filter(|_| self.places.last() != Some(&Self::ABSENT))
    }

    /// The number that a level stands for in a tree that has these `places`, or none for its feature; NaN if missing.
    #[inline]
    pub fn value(places: Option<&[u32]>, level: usize) -> f64 {
        match places.map(|places| places.get(level)) {
            None => level as f64,
            Some(None | Some(&Self::ABSENT)) => f64::NAN,
            Some(Some(&place)) => place.into(),
        }
    }

    /// Gives one place to the levels that no split tells apart, so that a small tree needs a bit or two for each.
    pub(super) fn coarsen(&mut self, nodes: &mut [Packed]) {
        if self.places.len() <= nodes.len().max(FEW_LEVELS) {
            return;
        }
        // The highest threshold parts missing values from the rest, whatever the places are.
        let is_own = |node: &&mut Packed| node.slot() == self.feature + 1 && node.key() < key::from_value(f64::MAX);
        let splits: Vec<&mut Packed> = nodes.iter_mut().filter(is_own).collect();
        let mut cuts: Vec<u64> = splits.iter().map(|node| node.key()).collect();
        cuts.sort_unstable();
        cuts.dedup();
        let cuts_below = |key: u64| cuts.partition_point(|&cut| cut < key) as u32;
        for place in self.places.iter_mut().filter(|place| **place != Self::ABSENT) {
            *place = cuts_below(key::from_value((*place).into()));
        }
        splits.into_iter().for_each(|node| node.set_threshold(f64::from(cuts_below(node.key())) + 0.5));
    }
}
