//! A tree whose nodes are made in any order, and its rearrangement into breadth-first order.

use super::tree::{ClassWeight, LevelOrder, Packed, Split, Tree};

/// The two children of a split are always neighbours.
#[derive(Default)]
pub(crate) struct TreeBuilder {
    nodes: Vec<Packed>,
    /// Empty for classes, whose leaves hold their own.
    weights: Vec<f32>,
    mixed_leaves: Vec<ClassWeight>,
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

    #[inline(always)]
    fn has_numbers(&self) -> bool {
        !self.weights.is_empty()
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
        self.weights.resize(self.nodes.len(), 0.0);
        (self.nodes[node], self.weights[node]) = (Packed::number(value), weight);
    }

    #[inline(always)]
    pub fn set_classes(&mut self, node: usize, classes: &[ClassWeight]) {
        self.nodes[node] = Packed::classes(classes, &mut self.mixed_leaves);
    }

    /// Makes room for grafting all of `branches`.
    pub fn reserve_for<'a>(&mut self, branches: impl Iterator<Item = &'a Self>) {
        let nodes = branches.map(|branch| branch.nodes.len()).sum();
        self.nodes.reserve_exact(nodes);
        self.weights.reserve_exact(if self.has_numbers() { nodes } else { 0 });
    }

    /// Puts `branch` in the place of `node`, and returns the index that its nodes now start from.
    pub fn graft(&mut self, node: usize, branch: &Self) -> usize {
        let (offset, mixed_offset) =
            (self.nodes.len(), if branch.has_numbers() { 0 } else { self.mixed_leaves.len() as u32 });
        self.nodes.extend(branch.nodes.iter().map(|node| node.moved(offset as u32, mixed_offset)));
        self.mixed_leaves.extend(&branch.mixed_leaves);
        self.nodes[node] = self.nodes[offset];
        if self.has_numbers() {
            self.weights.extend(&branch.weights);
            self.weights[node] = self.weights[offset];
        }
        self.grafts += 1;
        offset
    }

    /// Whether a node is a leaf cannot be predicted, so nothing here branches on it.
    pub fn into_tree(self, orders: Vec<LevelOrder>) -> Tree {
        let len = self.nodes.len() - self.grafts;
        let (mut nodes, mut weights) =
            (Vec::with_capacity(len), Vec::with_capacity(if self.has_numbers() { len } else { 0 }));
        // The left child of each split, in breadth-first order.
        let mut queue = vec![0; len / 2 + 1];
        let mut splits = 0;
        for place in 0..len {
            let source = if place == 0 { 0 } else { queue[(place - 1) / 2] as usize + (place - 1) % 2 };
            let node = self.nodes[source];
            queue[splits] = node.link;
            let link = std::hint::select_unpredictable(node.is_leaf(), place, 2 * splits + 1);
            nodes.push(Packed { link: link as u32, ..node });
            splits += usize::from(!node.is_leaf());
            if self.has_numbers() {
                weights.push(self.weights[source]);
            }
        }
        Tree::from_packed(nodes, weights, self.mixed_leaves, orders)
    }
}
