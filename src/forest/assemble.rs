//! Puts a tree together from its splits and its leaves, each listed in breadth-first order.

use std::hint::select_unpredictable;

use super::tree::{ClassWeight, LevelOrder, Packed, Split, Tree};

/// The leaves of a tree.
pub(crate) enum Leaves<'a> {
    /// Each leaf's value and weight.
    Numbers(&'a [f64], &'a [f32]),
    /// How many classes each leaf has, and those classes, leaf after leaf.
    Classes(&'a [u32], &'a [ClassWeight]),
}

impl Tree {
    /// `is_leaf` tells which kind each node is, and there must be one more leaf than splits. Returns nothing if a node
    /// comes before any split that could lead to it.
    ///
    /// The kinds follow no pattern, so nodes are packed kind by kind and then merged without a branch.
    pub(crate) fn assemble(
        is_leaf: impl ExactSizeIterator<Item = bool>,
        splits: impl Iterator<Item = Split>,
        leaves: Leaves,
        orders: Vec<LevelOrder>,
    ) -> Option<Self> {
        let (mut parts, mut mixed_leaves) = (Vec::with_capacity(is_leaf.len()), Vec::new());
        parts.extend(splits.enumerate().map(|(index, split)| Packed::split(split, 2 * index + 1)));
        let first_leaf = parts.len();
        let leaf_weights = match leaves {
            Leaves::Numbers(values, weights) => {
                parts.extend(values.iter().map(|&value| Packed::number(value)));
                weights
            }
            Leaves::Classes(counts, mut rest) => {
                for &count in counts {
                    parts.push(Packed::classes(rest.split_off(..count as usize)?, &mut mixed_leaves));
                }
                &[]
            }
        };

        let mut nodes = Vec::with_capacity(parts.len());
        let mut weights = Vec::with_capacity(if leaf_weights.is_empty() { 0 } else { parts.len() });
        let (mut splits, mut is_reached) = (0, true);
        for (place, is_leaf) in is_leaf.enumerate() {
            is_reached &= place <= 2 * splits;
            let node = parts[select_unpredictable(is_leaf, first_leaf + place - splits, splits)];
            nodes.push(Packed { link: select_unpredictable(is_leaf, place as u32, node.link), ..node });
            weights.extend(leaf_weights.get(place - splits));
            splits += usize::from(!is_leaf);
        }
        is_reached.then(|| Self::from_packed(nodes, weights, mixed_leaves, orders))
    }
}
