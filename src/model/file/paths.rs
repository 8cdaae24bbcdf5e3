//! The part of a packed tree that a few rows reach. It costs their paths, where unpacking would cost the whole tree.
//!
//! The part is a tree like any other, for the same checks and the same predictor. A branch that no row takes ends at
//! once, in a copy of some leaf.

use std::collections::VecDeque;

use super::packed_tree::{PackedTree, narrow, single};
use super::tree::{LEAF, StoredQuantiles, StoredTree};
use super::unpacking::Array;
use crate::dataset::Features;
use crate::forest::{LevelPlaces, key};

impl PackedTree<'_> {
    /// A tree that gives `rows` the answers that this one does. `levels` has each category's number of them.
    pub fn reached_by(&self, rows: &Features, levels: &[Option<usize>]) -> Option<StoredTree> {
        let mut part = self.categories()?;
        let all_places = part.level_places(levels).ok()?;
        let (mut splits_so_far, mut leaves) = (self.is_split.running_sum(), Vec::new());
        // Breadth first, so that nodes are met in the order of the arrays, and each count goes on from the last.
        let mut waiting = VecDeque::from([(0, Vec::from_iter(0..rows.rows()))]);
        while let Some((node, reaching)) = waiting.pop_front() {
            let split = splits_so_far.before(node)?;
            if reaching.is_empty() || self.is_split.get(node)? == 0 {
                part.feature.push(LEAF);
                leaves.push(if reaching.is_empty() {
                    leaves.last().copied().unwrap_or(0)
                } else {
                    node.checked_sub(split)?
                });
                continue;
            }
            let (feature, threshold) = (self.feature.get(split)? as usize, self.threshold.get(split)?);
            let (values, missing_right) = (&rows.get(feature)?.values, self.missing_right.get(split)? as u8);
            let places = all_places.iter().find(|places| places.feature == feature).map(|places| &places.places[..]);
            let goes_right = |&row: &usize| {
                let given = values.get(row);
                let value = if places.is_some() && !given.is_nan() {
                    LevelPlaces::value(places, given as usize)
                } else {
                    given
                };
                if value.is_nan() { missing_right == 1 } else { key::tidy(value) > threshold }
            };
            let (right, left) = reaching.into_iter().partition(goes_right);
            // Children come after their parent, so the walk ends.
            let child = Some(2 * split + 1).filter(|&child| child > node)?;
            waiting.extend([(child, left), (child + 1, right)]);
            part.feature.push(feature as i32);
            part.threshold.push(threshold);
            part.missing_right.push(missing_right);
        }
        self.with_leaves(part, &leaves)
    }

    /// `part` with the leaves of these numbers, which do not fall.
    fn with_leaves(&self, mut part: StoredTree, leaves: &[usize]) -> Option<StoredTree> {
        if self.class_count.len() == 0 {
            part.value = leaves.iter().map(|&leaf| self.value.get(leaf)).collect::<Option<_>>()?;
            part.weight = pick(self.weight, leaves, single)?;
        } else {
            let entries = entries_of(self.class_count, leaves, self.class.len())?;
            part.class_count = pick(self.class_count, leaves, narrow)?;
            part.class = pick(self.class, &entries, narrow)?;
            // Vectors have a change for each entry and a weight for each leaf; classes have only the entries' weights.
            let are_vectors = self.change.len() == self.class.len();
            part.change = pick(self.change, if are_vectors { &entries } else { &[] }, single)?;
            part.weight = pick(self.weight, if are_vectors { leaves } else { &entries }, single)?;
        }
        if let Some([count, target, weight]) = self.quantiles {
            let entries = entries_of(count, leaves, target.len())?;
            let (target, weight) = (pick(target, &entries, narrow)?, pick(weight, &entries, single)?);
            part.quantiles = Some(StoredQuantiles { count: pick(count, leaves, narrow)?, target, weight });
        }
        Some(part)
    }
}

/// The positions of some leaves' entries, of which the tree has `total`.
fn entries_of(counts: Array, leaves: &[usize], total: usize) -> Option<Vec<usize>> {
    let (mut counts, mut entries) = (counts.running_sum(), Vec::new());
    for &leaf in leaves {
        entries.extend(counts.range(leaf).filter(|range| range.end <= total)?);
    }
    Some(entries)
}

fn pick<T>(array: Array, positions: &[usize], convert: fn(u64) -> T) -> Option<Vec<T>> {
    positions.iter().map(|&position| array.get(position).map(convert)).collect()
}
