//! A tree as it is stored: flat arrays in breadth-first order.
//!
//! Children are implied by that order, so a file cannot describe a cycle or point outside its tree. Rebuilding checks
//! everything else that walking the tree relies on.

use serde::{Deserialize, Serialize};

use crate::forest::{ClassWeight, Leaf, Leaves, LevelOrder, Node, Split, Tree};

const LEAF: i32 = -1;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StoredTree {
    /// For each node.
    pub feature: Vec<i32>,
    /// For each split.
    pub threshold: Vec<f64>,
    pub missing_right: Vec<u8>,
    /// For each leaf of a regression tree.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub value: Vec<f64>,
    /// For each leaf of a classification tree, how many entries of `class` and `weight` are its own.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub class_count: Vec<u32>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub class: Vec<u32>,
    /// For each entry of `value` or `class`.
    pub weight: Vec<f32>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub orders: Vec<LevelOrder>,
}

/// What a tree must fit: each feature's number of levels, if it is a category, and the number of classes.
#[derive(Clone, Copy)]
pub struct Shape<'a> {
    pub levels: &'a [Option<usize>],
    pub classes: Option<usize>,
}

impl From<&Tree> for StoredTree {
    fn from(tree: &Tree) -> Self {
        let mut stored = Self { orders: tree.orders().to_vec(), ..Self::default() };
        for node in tree.nodes() {
            match node {
                Node::Split { split, .. } => {
                    stored.feature.push(split.feature as i32);
                    stored.threshold.push(split.threshold);
                    stored.missing_right.push(split.missing_right.into());
                }
                Node::Leaf(Leaf::Number { value, weight }) => {
                    stored.feature.push(LEAF);
                    stored.value.push(value);
                    stored.weight.push(weight);
                }
                Node::Leaf(leaf) => {
                    stored.feature.push(LEAF);
                    stored.class_count.push(leaf.classes().len() as u32);
                    stored.class.extend(leaf.classes().iter().map(|part| part.class));
                    stored.weight.extend(leaf.classes().iter().map(|part| part.weight));
                }
            }
        }
        stored
    }
}

impl StoredTree {
    pub fn into_tree(self, shape: Shape) -> Result<Tree, &'static str> {
        self.check(shape)?;
        let classes: Vec<_> =
            self.class.iter().zip(&self.weight).map(|(&class, &weight)| ClassWeight { class, weight }).collect();
        let leaves = match shape.classes {
            Some(_) => Leaves::Classes(&self.class_count, &classes),
            None => Leaves::Numbers(&self.value, &self.weight),
        };
        // Packing the features first keeps a branch on each node's kind out of the loops.
        let (mut tested, mut count) = (vec![0; self.threshold.len() + 1], 0);
        for &feature in &self.feature {
            tested[count] = feature;
            count += usize::from(feature != LEAF);
        }
        let splits =
            tested.iter().zip(&self.threshold).zip(&self.missing_right).map(|((&feature, &threshold), &side)| Split {
                feature: feature as usize,
                threshold,
                missing_right: side == 1,
            });
        let is_leaf = self.feature.iter().map(|&feature| feature == LEAF);
        Tree::assemble(is_leaf, splits, leaves, self.orders).ok_or("it has nodes that no split leads to")
    }

    fn check(&self, Shape { levels, classes }: Shape) -> Result<(), &'static str> {
        let splits = self.feature.iter().filter(|&&feature| feature != LEAF).count();
        require(self.feature.len() == 2 * splits + 1, "it does not have two children for each split")?;
        let entries: usize = self.class_count.iter().map(|&count| count as usize).sum();
        let lengths = [
            self.threshold.len(),
            self.missing_right.len(),
            self.value.len(),
            self.class_count.len(),
            self.class.len(),
            self.weight.len(),
        ];
        let expected = match classes {
            None => [splits, splits, splits + 1, 0, 0, splits + 1],
            Some(_) => [splits, splits, 0, splits + 1, entries, entries],
        };
        require(lengths == expected, "the lengths of its arrays do not agree")?;

        require(
            self.feature.iter().all(|&feature| (LEAF..levels.len() as i32).contains(&feature)),
            "a feature is out of range",
        )?;
        require(self.missing_right.iter().all(|&side| side <= 1), "a side for missing values is not 0 or 1")?;
        require(self.threshold.iter().all(|threshold| threshold.is_finite()), "a threshold is not a finite number")?;
        require(
            self.value.iter().all(|value| value.abs() <= crate::train::MAX_TARGET),
            "a leaf's value is out of range",
        )?;
        require(self.class.iter().all(|&class| Some(class as usize) < classes), "a class is out of range")?;
        require(
            self.weight.iter().all(|weight| *weight > 0.0 && weight.is_finite()),
            "a weight is not a positive number",
        )?;
        let mut classes = &self.class[..];
        for &count in &self.class_count {
            let own = classes.split_off(..count as usize).unwrap_or_default();
            require(!own.is_empty(), "a leaf has no classes")?;
            require(own.is_sorted_by(|a, b| a < b), "a leaf's classes are out of order")?;
        }
        require(self.orders.is_sorted_by(|a, b| a.feature < b.feature), "its level orders are out of order")?;
        for order in &self.orders {
            let count = levels
                .get(order.feature)
                .copied()
                .flatten()
                .ok_or("it orders the levels of a feature that has none")?;
            require(order.levels.iter().all(|&level| (level as usize) < count), "a level is out of range")?;
        }
        Ok(())
    }
}

fn require(holds: bool, problem: &'static str) -> Result<(), &'static str> {
    if holds { Ok(()) } else { Err(problem) }
}
