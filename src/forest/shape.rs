//! A tree's splits as a flat array, in breadth-first order: the children of the k-th split are nodes 2k + 1 and 2k + 2,
//! and leaves are numbered in that order too.

use super::{LevelPlaces, key};

/// The splits of a tree. Node 0 is the root.
#[derive(Clone, Debug, PartialEq)]
pub struct Shape {
    pub(super) nodes: Vec<Packed>,
    places: Vec<LevelPlaces>,
    splits: u32,
    /// One more than the highest slot that a node tests.
    pub(super) slots: usize,
    /// Bit s % 64 is set if slot s is tested.
    tested: u64,
}

/// What a node does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Node {
    /// Sends a row to the node at `left` or to the one after it.
    Split {
        /// The test.
        split: Split,
        /// The index of the left child.
        left: usize,
    },
    /// Ends the walk in the leaf of this number.
    Leaf(usize),
}

/// A test on one feature: values up to the threshold go left.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Split {
    /// The feature's index.
    pub feature: usize,
    /// A finite number. For a category it is compared with the level's [place](Shape::places).
    pub threshold: f64,
    /// Whether a missing value goes right.
    pub missing_right: bool,
}

/// A node in 16 bytes, laid out for the walk. A leaf is a split that always leads back to itself, so that a row can take
/// several steps without asking where it is: it tests slot 0, which holds a key below any `high`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Packed {
    /// The halves of the threshold's key. A leaf has its number in `low`.
    pub high: u32,
    pub low: u32,
    /// The slot, which is the feature plus one; doubled, plus `missing_right`.
    pub test: u32,
    /// The left child.
    pub link: u32,
}

impl Packed {
    #[inline(always)]
    pub fn split(Split { feature, threshold, missing_right }: Split, left: usize) -> Self {
        let test = 2 * (feature as u32 + 1) + u32::from(missing_right);
        let mut node = Self { test, link: left as u32, ..Self::default() };
        node.set_threshold(threshold);
        node
    }

    /// A leaf's link is set when it is given its place.
    #[inline(always)]
    pub fn leaf(number: usize) -> Self {
        Self { high: 1, low: number as u32, test: 0, link: 0 }
    }

    #[inline(always)]
    pub fn set_threshold(&mut self, threshold: f64) {
        let key = key::from_value(threshold);
        (self.high, self.low) = ((key >> 32) as u32, key as u32);
    }

    #[inline(always)]
    pub fn is_leaf(self) -> bool {
        self.test == 0
    }

    #[inline(always)]
    pub fn slot(self) -> usize {
        (self.test / 2) as usize
    }

    #[inline(always)]
    pub fn missing_right(self) -> bool {
        self.test & 1 == 1
    }

    #[inline(always)]
    pub fn key(self) -> u64 {
        u64::from(self.high) << 32 | u64::from(self.low)
    }
}

impl Shape {
    /// The number of nodes, leaves included.
    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// The number of leaves.
    pub fn leaf_count(&self) -> usize {
        self.splits as usize + 1
    }

    /// The node at `index`.
    #[inline]
    pub fn node(&self, index: usize) -> Node {
        let node = self.nodes[index];
        if node.is_leaf() {
            return Node::Leaf(node.low as usize);
        }
        let (feature, missing_right) = (node.slot() - 1, node.missing_right());
        Node::Split {
            split: Split { feature, threshold: key::to_value(node.key()), missing_right },
            left: node.link as usize,
        }
    }

    /// Every node, parents before children.
    pub fn nodes(&self) -> impl DoubleEndedIterator<Item = Node> + ExactSizeIterator + Clone {
        (0..self.nodes.len()).map(|index| self.node(index))
    }

    /// The most splits between the root and a leaf.
    pub fn depth(&self) -> usize {
        let (mut depth, mut level) = (0, 0..1);
        loop {
            let splits = self.nodes[level.clone()].iter().filter(|node| !node.is_leaf()).count();
            if splits == 0 {
                return depth;
            }
            depth += 1;
            level = level.end..level.end + 2 * splits;
        }
    }

    /// The categories whose levels this tree has placed, in rising order of feature.
    pub fn all_places(&self) -> &[LevelPlaces] {
        &self.places
    }

    /// This tree's places for a category's levels, for [`LevelPlaces::value`].
    pub fn places(&self, feature: usize) -> Option<&[u32]> {
        let found = self.places.binary_search_by_key(&feature, |places| places.feature).ok()?;
        Some(&self.places[found].places)
    }

    /// The same splits on other places.
    pub(crate) fn with_places(self, places: Vec<LevelPlaces>) -> Self {
        Self::from_packed(self.nodes, places)
    }

    /// Every split, in the order of the nodes.
    pub fn splits(&self) -> impl Iterator<Item = Split> {
        self.nodes().filter_map(|node| if let Node::Split { split, .. } = node { Some(split) } else { None })
    }

    /// False only if no split tests `feature`.
    pub(super) fn may_test(&self, feature: usize) -> bool {
        self.tested >> ((feature + 1) % 64) & 1 == 1
    }

    /// Whether every split has both of its children.
    pub(super) fn is_complete(&self) -> bool {
        self.nodes.len() == 2 * self.splits as usize + 1
    }

    /// `nodes` must be in breadth-first order, with their links set. Places that no split needs are dropped.
    pub(super) fn from_packed(mut nodes: Vec<Packed>, mut places: Vec<LevelPlaces>) -> Self {
        let (mut splits, mut slots, mut tested) = (0, 0, 0);
        for node in &nodes {
            splits += u32::from(!node.is_leaf());
            slots = slots.max(node.slot() + 1);
            tested |= 1 << (node.slot() % 64);
        }
        if !places.is_empty() {
            let mut is_tested = vec![false; slots];
            nodes.iter().for_each(|node| is_tested[node.slot()] = true);
            places.retain(|places| is_tested.get(places.feature + 1) == Some(&true));
            places.iter_mut().for_each(|places| places.coarsen(&mut nodes));
        }
        Self { nodes, places, splits, slots, tested }
    }
}
