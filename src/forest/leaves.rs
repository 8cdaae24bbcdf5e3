//! What a tree's leaves hold: a table by leaf number, apart from the splits, so that it can be filled from any rows.

use super::Combine;
use crate::simd::read_through;

/// The table of one tree. A weight counts a training row as often as the bag holds it.
#[derive(Clone, Debug, PartialEq)]
pub enum Leaves {
    /// A number each.
    Numbers {
        /// The rows' mean, or their median under the `mae` criterion.
        values: Vec<f64>,
        /// The rows' total weight.
        weights: Vec<f32>,
    },
    /// The weight of each class that the leaf's rows have. The leaf answers with their shares.
    Distributions(LeafEntries),
    /// A vector each.
    Vectors {
        /// The values that are not zero.
        values: LeafEntries,
        /// The rows' total weight.
        weights: Vec<f32>,
    },
}

/// One row of that table.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "the kinds are those of the table")]
pub enum Leaf<'a> {
    Number(f64),
    Distribution(&'a [Entry]),
    Vector(&'a [Entry]),
}

/// A class, an output or a training row, with its weight or value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Entry {
    /// Which one; below 2³¹.
    pub index: u32,
    /// How much.
    pub value: f32,
}

/// A list of entries for each leaf.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LeafEntries {
    /// Most leaves of a full tree are pure, so a lone entry stands here, and costs the predictor one load. Any other
    /// list lies in `rest`: its head has `IN_REST` plus its end as the index, and its start as the value's bits.
    heads: Vec<Entry>,
    rest: Vec<Entry>,
}

const IN_REST: u32 = 1 << 31;

impl LeafEntries {
    /// Adds a leaf.
    #[inline(always)]
    pub fn push(&mut self, entries: &[Entry]) {
        if let [only] = entries {
            return self.heads.push(*only);
        }
        let start = f32::from_bits(self.rest.len() as u32);
        self.rest.extend_from_slice(entries);
        self.heads.push(Entry { index: IN_REST + self.rest.len() as u32, value: start });
    }

    /// The entries of one leaf.
    #[inline(always)]
    pub fn get(&self, leaf: usize) -> &[Entry] {
        match &self.heads[leaf] {
            only @ Entry { index: ..IN_REST, .. } => std::slice::from_ref(only),
            Entry { index, value } => &self.rest[value.to_bits() as usize..(index - IN_REST) as usize],
        }
    }

    /// The entries of each leaf.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[Entry]> + Clone {
        (0..self.heads.len()).map(|leaf| self.get(leaf))
    }
}

impl<T: AsRef<[Entry]>> FromIterator<T> for LeafEntries {
    fn from_iter<I: IntoIterator<Item = T>>(lists: I) -> Self {
        let lists = lists.into_iter();
        let mut all = Self { heads: Vec::with_capacity(lists.size_hint().0), rest: Vec::new() };
        lists.for_each(|list| all.push(list.as_ref()));
        all
    }
}

impl Entry {
    /// The sum of some entries' values.
    #[inline(always)]
    pub fn total(entries: &[Self]) -> f64 {
        entries.iter().map(|entry| f64::from(entry.value)).sum()
    }
}

impl Leaves {
    /// The number of leaves.
    pub fn count(&self) -> usize {
        match self {
            Self::Numbers { weights, .. } | Self::Vectors { weights, .. } => weights.len(),
            Self::Distributions(entries) => entries.heads.len(),
        }
    }

    /// What one leaf holds.
    #[inline(always)]
    pub fn get(&self, leaf: usize) -> Leaf<'_> {
        match self {
            Self::Numbers { values, .. } => Leaf::Number(values[leaf]),
            Self::Distributions(entries) => Leaf::Distribution(entries.get(leaf)),
            Self::Vectors { values, .. } => Leaf::Vector(values.get(leaf)),
        }
    }

    /// The total weight of one leaf's rows.
    #[inline]
    pub fn weight(&self, leaf: usize) -> f64 {
        match self {
            Self::Numbers { weights, .. } | Self::Vectors { weights, .. } => weights[leaf].into(),
            Self::Distributions(entries) => Entry::total(entries.get(leaf)),
        }
    }

    /// Calls `visit(row, its leaf)` for some rows. The table's kind is asked once, not row by row.
    #[inline(always)]
    pub(super) fn look_up(&self, rows: &[u32], leaves: &[u32], visit: &mut impl FnMut(usize, Leaf)) {
        let pairs = rows.iter().zip(leaves).map(|(&row, &leaf)| (row as usize, leaf as usize));
        match self {
            Self::Numbers { values, .. } => {
                for (row, leaf) in pairs {
                    visit(row, Leaf::Number(values[leaf]));
                }
            }
            Self::Distributions(all) => {
                for (row, leaf) in pairs {
                    visit(row, Leaf::Distribution(all.get(leaf)));
                }
            }
            Self::Vectors { values, .. } => {
                for (row, leaf) in pairs {
                    visit(row, Leaf::Vector(values.get(leaf)));
                }
            }
        }
    }

    /// Brings what most look-ups need into the cache.
    pub(super) fn read_through(&self) {
        match self {
            Self::Numbers { values, .. } => read_through(values),
            Self::Distributions(entries) | Self::Vectors { values: entries, .. } => read_through(&entries.heads),
        }
    }

    /// The given leaves, in that order.
    pub(super) fn take(&self, leaves: &[u32]) -> Self {
        fn pick<T: Copy>(items: &[T], leaves: &[u32]) -> Vec<T> {
            leaves.iter().map(|&leaf| items[leaf as usize]).collect()
        }
        let lists = |all: &LeafEntries| leaves.iter().map(|&leaf| all.get(leaf as usize)).collect();
        match self {
            Self::Numbers { values, weights } => {
                Self::Numbers { values: pick(values, leaves), weights: pick(weights, leaves) }
            }
            Self::Distributions(entries) => Self::Distributions(lists(entries)),
            Self::Vectors { values, weights } => {
                Self::Vectors { values: lists(values), weights: pick(weights, leaves) }
            }
        }
    }
}

impl Combine {
    /// Calls `add(output, value)` with what one leaf says: its number as output 0, or a value for some of the classes.
    #[inline(always)]
    pub fn outputs(self, leaf: Leaf, mut add: impl FnMut(usize, f64)) {
        match leaf {
            Leaf::Number(value) => add(0, value),
            Leaf::Distribution([only]) => add(only.index as usize, 1.0),
            Leaf::Distribution(classes) if self == Self::Majority => {
                let heavier = |best: Entry, next: &Entry| if next.value > best.value { *next } else { best };
                add(classes.iter().fold(classes[0], heavier).index as usize, 1.0);
            }
            Leaf::Distribution(classes) => {
                let total = Entry::total(classes);
                classes.iter().for_each(|class| add(class.index as usize, f64::from(class.value) / total));
            }
            Leaf::Vector(entries) => entries.iter().for_each(|entry| add(entry.index as usize, entry.value.into())),
        }
    }
}
