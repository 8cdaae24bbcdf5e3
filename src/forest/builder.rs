//! A tree whose nodes are made in any order, and its rearrangement into breadth-first order.

use std::hint::select_unpredictable;

use super::shape::{Packed, Shape, Split};
use super::{Entry, LeafEntries, Leaves, LevelPlaces, Tree};
use crate::simd::prefetch;

/// The two children of a split are always neighbours. All leaves hold numbers, or all hold entries.
#[derive(Default)]
pub(crate) struct TreeBuilder {
    nodes: Vec<Packed>,
    values: Vec<f64>,
    weights: Vec<f32>,
    entries: LeafEntries,
    leaves: usize,
    /// Each graft leaves the first copy of its root unused.
    grafts: usize,
}

impl TreeBuilder {
    /// A root that is still to be set, with room for this many splits.
    pub fn with_root(splits: usize) -> Self {
        let mut builder = Self { nodes: Vec::with_capacity(2 * splits + 1), ..Self::default() };
        builder.nodes.push(Packed::default());
        builder
    }

    /// Adds two nodes that are still to be set, and returns the index of the first.
    #[inline(always)]
    pub fn add_children(&mut self) -> usize {
        self.nodes.extend([Packed::default(); 2]);
        self.nodes.len() - 2
    }

    #[inline(always)]
    pub fn set_split(&mut self, node: usize, split: Split, left: usize) {
        self.nodes[node] = Packed::split(split, left);
    }

    #[inline(always)]
    pub fn set_number(&mut self, node: usize, value: f64, weight: f32) {
        // Adding zero makes the two zeros one.
        self.values.push(value + 0.0);
        self.weights.push(weight);
        self.set_leaf(node);
    }

    /// The leaves' numbers, in the order in which they were set.
    pub fn numbers_mut(&mut self) -> &mut [f64] {
        &mut self.values
    }

    #[inline(always)]
    pub fn set_entries(&mut self, node: usize, entries: &[Entry]) {
        self.entries.push(entries);
        self.set_leaf(node);
    }

    #[inline(always)]
    fn set_leaf(&mut self, node: usize) {
        self.nodes[node] = Packed::leaf(self.leaves);
        self.leaves += 1;
    }

    /// Makes room for grafting all of `branches`.
    pub fn reserve_for<'a>(&mut self, branches: impl Iterator<Item = &'a Self>) {
        self.nodes.reserve_exact(branches.map(|branch| branch.nodes.len()).sum());
    }

    /// Puts `branch` in the place of `node`, and returns the index that its nodes now start from.
    pub fn graft(&mut self, node: usize, branch: &Self) -> usize {
        let (offset, leaves) = (self.nodes.len(), self.leaves as u32);
        self.nodes.extend(branch.nodes.iter().map(|node| Packed {
            low: node.low + leaves * u32::from(node.is_leaf()),
            link: node.link + offset as u32,
            ..*node
        }));
        self.nodes[node] = self.nodes[offset];
        self.values.extend(&branch.values);
        self.weights.extend(&branch.weights);
        branch.entries.iter().for_each(|entries| self.entries.push(entries));
        (self.leaves, self.grafts) = (self.leaves + branch.leaves, self.grafts + 1);
        offset
    }

    /// Whether a node is a leaf cannot be predicted, so nothing here branches on it.
    pub fn into_tree(self, places: Vec<LevelPlaces>) -> Tree {
        let Self { nodes: made, values, weights, entries, leaves, grafts } = self;
        let len = made.len() - grafts;
        // The left child of each split, and the number that each leaf had, in breadth-first order.
        let (mut queue, mut old_numbers) = (vec![0; leaves], vec![0; leaves]);
        let (mut nodes, mut splits) = (Vec::with_capacity(len), 0);
        for place in 0..len {
            let source = if place == 0 { 0 } else { queue[(place - 1) / 2] as usize + (place - 1) % 2 };
            let (node, leaf) = (made[source], place - splits);
            (queue[splits], old_numbers[leaf]) = (node.link, node.low);
            prefetch(&made, node.link as usize);
            let link = select_unpredictable(node.is_leaf(), place, 2 * splits + 1) as u32;
            nodes.push(Packed { link, low: select_unpredictable(node.is_leaf(), leaf as u32, node.low), ..node });
            splits += usize::from(!node.is_leaf());
        }
        let leaves =
            if values.is_empty() { Leaves::Distributions(entries) } else { Leaves::Numbers { values, weights } };
        Tree { shape: Shape::from_packed(nodes, places), leaves: leaves.take(&old_numbers) }
    }
}
