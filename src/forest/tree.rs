//! One tree as a flat array, in breadth-first order: the children of the k-th split are nodes 2k + 1 and 2k + 2.

use super::key;

/// A decision tree. Node 0 is the root.
#[derive(Clone, Debug, Default)]
pub struct Tree {
    pub(super) nodes: Vec<Packed>,
    /// For regression, the weight of each node that is a leaf. Its value leaves no room for it in the node.
    number_weights: Vec<f32>,
    mixed_leaves: Vec<ClassWeight>,
    orders: Vec<LevelOrder>,
    splits: u32,
    /// One more than the highest slot that a node tests.
    pub(super) slots: usize,
    /// Bit s % 64 is set if slot s is tested.
    tested: u64,
}

/// What a node does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Node<'a> {
    /// Sends a row to the node at `left` or to the one after it.
    Split {
        /// The test.
        split: Split,
        /// The index of the left child.
        left: usize,
    },
    /// Ends the walk.
    Leaf(Leaf<'a>),
}

/// A test on one feature: values up to the threshold go left.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Split {
    /// The feature's index.
    pub feature: usize,
    /// A finite number. For a category it is compared with the level's place in [`Tree::order`].
    pub threshold: f64,
    /// Whether a missing value goes right.
    pub missing_right: bool,
}

/// What the training rows that ended in a leaf say. A weight counts a row as often as the bag holds it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Leaf<'a> {
    /// Regression.
    Number {
        /// The rows' mean, or their median under the `mae` criterion.
        value: f64,
        /// The rows' total weight.
        weight: f32,
    },
    /// Rows of one class.
    Pure(ClassWeight),
    /// Rows of several classes, in rising order of class.
    Mixed(&'a [ClassWeight]),
}

/// The weight of one class in a leaf.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ClassWeight {
    /// The class's index.
    pub class: u32,
    /// The total weight of its rows.
    pub weight: f32,
}

/// How one tree orders the levels of a category. A level that is not listed counts as missing.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LevelOrder {
    /// The feature's index.
    pub feature: usize,
    /// Level indices, first to last.
    pub levels: Vec<u32>,
}

/// A node in 16 bytes, laid out for the walk. A leaf is a split that always leads back to itself, so that a row can take
/// several steps without asking where it is: it tests slot 0, which holds a key below any `high`.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Packed {
    /// The halves of the key of a threshold or a leaf's number. For classes, see [`Tree::leaf`].
    pub high: u32,
    pub low: u32,
    /// The slot, which is the feature plus one; doubled, plus `missing_right`.
    pub test: u32,
    /// The left child.
    pub link: u32,
}

/// Set in `high` for a leaf of one class, beside the class.
const PURE: u32 = 1 << 31;

impl Packed {
    #[inline(always)]
    pub fn split(Split { feature, threshold, missing_right }: Split, left: usize) -> Self {
        Self { test: 2 * (feature as u32 + 1) + u32::from(missing_right), link: left as u32, ..Self::number(threshold) }
    }

    /// A leaf's link is set when it is given its place.
    #[inline(always)]
    pub fn number(value: f64) -> Self {
        let key = key::from_value(value);
        Self { high: (key >> 32) as u32, low: key as u32, test: 0, link: 0 }
    }

    #[inline(always)]
    pub fn classes(classes: &[ClassWeight], mixed_leaves: &mut Vec<ClassWeight>) -> Self {
        if let [only] = classes {
            return Self { high: PURE + only.class, low: only.weight.to_bits(), test: 0, link: 0 };
        }
        let start = mixed_leaves.len() as u32;
        mixed_leaves.extend_from_slice(classes);
        Self { high: mixed_leaves.len() as u32, low: start, test: 0, link: 0 }
    }

    /// The node after its tree's nodes, and the weights of its mixed leaves, were moved up by these amounts.
    #[inline(always)]
    pub fn moved(self, nodes: u32, mixed_leaves: u32) -> Self {
        let by = mixed_leaves * u32::from(self.is_leaf() & (self.high & PURE == 0));
        Self { high: self.high + by, low: self.low + by, test: self.test, link: self.link + nodes }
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

impl Leaf<'_> {
    /// The total weight of the leaf's rows.
    #[inline]
    pub fn weight(&self) -> f64 {
        match *self {
            Self::Number { weight, .. } | Self::Pure(ClassWeight { weight, .. }) => weight.into(),
            Self::Mixed(classes) => classes.iter().map(|class| f64::from(class.weight)).sum(),
        }
    }

    /// The weight of each class present; nothing for regression.
    #[inline]
    pub fn classes(&self) -> &[ClassWeight] {
        match self {
            Self::Number { .. } => &[],
            Self::Pure(class) => std::slice::from_ref(class),
            Self::Mixed(classes) => classes,
        }
    }
}

impl Tree {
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
    pub fn node(&self, index: usize) -> Node<'_> {
        let node = self.nodes[index];
        if node.is_leaf() {
            return Node::Leaf(self.leaf(index));
        }
        let (feature, missing_right) = (node.slot() - 1, node.missing_right());
        Node::Split {
            split: Split { feature, threshold: key::to_value(node.key()), missing_right },
            left: node.link as usize,
        }
    }

    /// The leaf at `index`, which must be one.
    #[inline(always)]
    pub fn leaf(&self, index: usize) -> Leaf<'_> {
        let node @ Packed { high, low, .. } = self.nodes[index];
        debug_assert!(node.is_leaf());
        match self.number_weights.get(index) {
            Some(&weight) => Leaf::Number { value: key::to_value(node.key()), weight },
            None if high & PURE != 0 => Leaf::Pure(ClassWeight { class: high - PURE, weight: f32::from_bits(low) }),
            None => Leaf::Mixed(&self.mixed_leaves[low as usize..high as usize]),
        }
    }

    /// Every node, parents before children.
    pub fn nodes(&self) -> impl DoubleEndedIterator<Item = Node<'_>> + ExactSizeIterator + Clone {
        (0..self.nodes.len()).map(|index| self.node(index))
    }

    /// The total weight of the training rows that reached each node.
    pub fn weights(&self) -> Vec<f64> {
        let mut weights = vec![0.0; self.nodes.len()];
        for (index, node) in self.nodes().enumerate().rev() {
            weights[index] = match node {
                Node::Split { left, .. } => weights[left] + weights[left + 1],
                Node::Leaf(leaf) => leaf.weight(),
            };
        }
        weights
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

    /// The categories whose levels this tree has reordered, in rising order of feature.
    pub fn orders(&self) -> &[LevelOrder] {
        &self.orders
    }

    /// This tree's order of a category's levels. Without one, a level's place is its index.
    pub fn order(&self, feature: usize) -> Option<&[u32]> {
        let found = self.orders.binary_search_by_key(&feature, |order| order.feature).ok()?;
        Some(&self.orders[found].levels)
    }

    /// False only if no split tests `feature`.
    pub(super) fn may_test(&self, feature: usize) -> bool {
        self.tested >> ((feature + 1) % 64) & 1 == 1
    }

    /// Whether every split has both of its children.
    pub(super) fn is_complete(&self) -> bool {
        self.nodes.len() == 2 * self.splits as usize + 1
    }

    /// `nodes` must be in breadth-first order, with their links set. Orders that no split needs are dropped.
    pub(super) fn from_packed(
        nodes: Vec<Packed>,
        number_weights: Vec<f32>,
        mixed_leaves: Vec<ClassWeight>,
        mut orders: Vec<LevelOrder>,
    ) -> Self {
        let (mut splits, mut slots, mut tested) = (0, 0, 0);
        for node in &nodes {
            splits += u32::from(!node.is_leaf());
            slots = slots.max(node.slot() + 1);
            tested |= 1 << (node.slot() % 64);
        }
        if !orders.is_empty() {
            let mut is_tested = vec![false; slots];
            nodes.iter().for_each(|node| is_tested[node.slot()] = true);
            orders.retain(|order| is_tested.get(order.feature + 1) == Some(&true));
        }
        Self { nodes, number_weights, mixed_leaves, orders, splits, slots, tested }
    }
}

impl PartialEq for Tree {
    fn eq(&self, other: &Self) -> bool {
        self.orders == other.orders && self.nodes().eq(other.nodes())
    }
}
