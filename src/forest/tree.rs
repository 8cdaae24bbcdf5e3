//! One tree as a flat array, in breadth-first order: the children of the k-th split are nodes 2k + 1 and 2k + 2.

use super::key;

/// A decision tree. Node 0 is the root.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tree {
    pub(super) nodes: Vec<Packed>,
    mixed_leaves: Vec<ClassWeight>,
    orders: Vec<LevelOrder>,
    splits: u32,
    has_classes: bool,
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

/// A node in 16 bytes, laid out for the walk.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Packed {
    /// Split: the threshold's key, less `missing_right`. Leaf: the value's bits, the class, or a range of weights.
    word: u64,
    /// Split: the feature, doubled, plus `missing_right`. Leaf: one of the marks below.
    test: u32,
    /// Split: the left child. Leaf: the weight's bits.
    link: u32,
}

const SINGLE_LEAF: u32 = u32::MAX - 1;
const MIXED_LEAF: u32 = u32::MAX;

impl Packed {
    #[inline(always)]
    pub fn is_leaf(self) -> bool {
        self.test >= SINGLE_LEAF
    }

    #[inline(always)]
    pub fn feature(self) -> usize {
        (self.test >> 1) as usize
    }

    /// Subtracting `missing_right` wraps the missing key, and only that one, round to the top.
    #[inline(always)]
    pub fn child(self, key: u64) -> u32 {
        self.link + u32::from(key.wrapping_sub(u64::from(self.test & 1)) > self.word)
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
        let missing_right = node.test & 1 == 1;
        let threshold = key::to_value(node.word + u64::from(missing_right));
        Node::Split { split: Split { feature: node.feature(), threshold, missing_right }, left: node.link as usize }
    }

    /// The leaf at `index`, which must be one.
    #[inline(always)]
    pub fn leaf(&self, index: usize) -> Leaf<'_> {
        let Packed { word, test, link } = self.nodes[index];
        debug_assert!(test >= SINGLE_LEAF);
        let weight = f32::from_bits(link);
        match (self.has_classes, test) {
            (false, _) => Leaf::Number { value: f64::from_bits(word), weight },
            (true, SINGLE_LEAF) => Leaf::Pure(ClassWeight { class: word as u32, weight }),
            (true, _) => Leaf::Mixed(&self.mixed_leaves[(word >> 32) as usize..word as u32 as usize]),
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

    /// A tree without nodes, to be filled in breadth-first order until it [is complete](Self::is_complete).
    pub(crate) fn with_capacity(nodes: usize, orders: Vec<LevelOrder>) -> Self {
        Self { nodes: Vec::with_capacity(nodes), orders, ..Self::default() }
    }

    /// Whether every split has both of its children.
    pub(crate) fn is_complete(&self) -> bool {
        self.nodes.len() == 2 * self.splits as usize + 1
    }

    #[inline]
    pub(crate) fn push_split(&mut self, Split { feature, threshold, missing_right }: Split) {
        self.nodes.push(Packed {
            word: key::from_value(threshold) - u64::from(missing_right),
            test: 2 * feature as u32 + u32::from(missing_right),
            link: 2 * self.splits + 1,
        });
        self.splits += 1;
    }

    #[inline]
    pub(crate) fn push_number(&mut self, value: f64, weight: f32) {
        self.nodes.push(Packed { word: value.to_bits(), test: SINGLE_LEAF, link: weight.to_bits() });
    }

    #[inline]
    pub(crate) fn push_classes(&mut self, classes: &[ClassWeight]) {
        self.has_classes = true;
        self.nodes.push(if let [only] = classes {
            Packed { word: only.class.into(), test: SINGLE_LEAF, link: only.weight.to_bits() }
        } else {
            let start = self.mixed_leaves.len() as u64;
            self.mixed_leaves.extend_from_slice(classes);
            Packed { word: start << 32 | self.mixed_leaves.len() as u64, test: MIXED_LEAF, link: 0 }
        });
    }
}
