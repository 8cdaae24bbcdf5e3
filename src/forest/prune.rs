//! Cuts a tree back, and pools the leaves below each cut.

use super::decimal::shortened_mean;
use super::{Combine, Entry, LeafEntries, Leaves, Node, Shape, Tree};

impl Tree {
    /// The tree without the splits of nodes that weigh less than this share of its root.
    pub fn pruned(&self, least_share: f64) -> Self {
        let weights = self.weights();
        self.cut_back(|node| weights[node] >= least_share * weights[0])
    }

    /// The tree with a leaf in the place of each split that it does not `keep`.
    pub fn cut_back(&self, keep: impl Fn(usize) -> bool) -> Self {
        // For each node below a new leaf, that leaf's number. Dropping nodes keeps the others in breadth-first order.
        let mut owners = vec![None; self.shape.node_count()];
        let (mut is_leaf, mut splits, mut owner_of_leaf) = (Vec::new(), Vec::new(), Vec::new());
        for (index, node) in self.shape.nodes().enumerate() {
            if owners[index].is_none() {
                match node {
                    Node::Split { split, .. } if keep(index) => splits.push(split),
                    _ => owners[index] = Some(is_leaf.len() - splits.len()),
                }
                is_leaf.push(owners[index].is_some());
            }
            match node {
                Node::Split { left, .. } => [owners[left], owners[left + 1]] = [owners[index]; 2],
                Node::Leaf(_) => owner_of_leaf.extend(owners[index]),
            }
        }
        let leaves = self.leaves.pooled(&owner_of_leaf, splits.len() + 1);
        let shape = Shape::assemble(is_leaf.into_iter(), splits.into_iter(), self.shape.all_places().to_vec());
        Self { shape: shape.expect("the top of a tree is a tree"), leaves }
    }
}

impl Leaves {
    /// A table of `count` leaves, each of which holds the rows of the old ones that it owns.
    fn pooled(&self, owners: &[usize], count: usize) -> Self {
        let old_leaves = (0..).zip(owners).map(|(index, &owner)| (owner, Entry { index, value: 0.0 }));
        let (mut values, mut weights, mut entries) = (Vec::new(), Vec::new(), LeafEntries::default());
        let (mut sums, mut own) = (Vec::<f64>::new(), Vec::new());
        for old in LeafEntries::grouped(count, old_leaves).iter() {
            let total: f64 = old.iter().map(|leaf| self.weight(leaf.index as usize)).sum();
            for leaf in old.iter().map(|leaf| leaf.index as usize) {
                let share = self.weight(leaf) / total;
                Combine::Mean.outputs(self.get(leaf), |output, value| {
                    sums.resize(sums.len().max(output + 1), 0.0);
                    sums[output] += share * value;
                });
            }
            weights.push(total as f32);
            let scale = match self {
                Self::Numbers { values: all, .. } => {
                    let own = || old.iter().map(|leaf| all[leaf.index as usize]);
                    let extremes = (own().fold(f64::MAX, f64::min), own().fold(f64::MIN, f64::max));
                    values.push(shortened_mean(std::mem::take(&mut sums[0]), extremes) + 0.0);
                    continue;
                }
                Self::Distributions(_) => total,
                Self::Vectors { .. } => 1.0,
            };
            let used = (0..).zip(sums.drain(..)).map(|(index, mean)| Entry { index, value: (mean * scale) as f32 });
            own.clear();
            own.extend(used.filter(|entry| entry.value != 0.0));
            entries.push(&own);
        }
        match self {
            Self::Numbers { .. } => Self::Numbers { values, weights },
            Self::Distributions(_) => Self::Distributions(entries),
            Self::Vectors { .. } => Self::Vectors { values: entries, weights },
        }
    }
}
