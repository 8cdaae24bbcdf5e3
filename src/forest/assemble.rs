//! Puts a tree's shape together from its splits, listed in breadth-first order.

use std::hint::select_unpredictable;

use super::LevelPlaces;
use super::shape::{Packed, Shape, Split};

impl Shape {
    /// `is_leaf` tells which kind each node is, and there must be one more leaf than splits. Returns nothing if a node
    /// comes before any split that could lead to it.
    ///
    /// The kinds follow no pattern, so the splits are packed first, and then merged with the leaves without a branch.
    pub(crate) fn assemble(
        is_leaf: impl ExactSizeIterator<Item = bool>,
        splits: impl Iterator<Item = Split>,
        places: Vec<LevelPlaces>,
    ) -> Option<Self> {
        let splits = splits.enumerate().map(|(index, split)| Packed::split(split, 2 * index + 1));
        let splits: Vec<Packed> = splits.chain([Packed::default()]).collect();
        let (mut nodes, mut done, mut is_reached) = (Vec::with_capacity(is_leaf.len()), 0, true);
        for (place, is_leaf) in is_leaf.enumerate() {
            is_reached &= place <= 2 * done;
            let leaf = Packed { link: place as u32, ..Packed::leaf(place - done) };
            nodes.push(select_unpredictable(is_leaf, leaf, splits[done]));
            done += usize::from(!is_leaf);
        }
        is_reached.then(|| Self::from_packed(nodes, places))
    }
}
