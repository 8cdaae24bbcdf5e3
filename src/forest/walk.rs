//! Finds the leaf that each row reaches in a tree.
//!
//! Rows go through in blocks, tree by tree, so that a tree is read from memory once per block. Within a block a tile
//! of rows steps down together without branches, so that their cache misses overlap.

use std::ops::Range;

use rayon::prelude::*;

use super::key;
use super::tree::Tree;
use crate::dataset::Features;

const TILE: usize = 256;

/// A set of rows, one bit each.
#[derive(Clone, Debug, Default)]
pub struct RowSet(Vec<u64>);

impl RowSet {
    /// The rows whose item passes `test`.
    pub fn matching<T>(items: &[T], test: impl Fn(&T) -> bool) -> Self {
        let word =
            |items: &[T]| items.iter().enumerate().fold(0, |word, (bit, item)| word | u64::from(test(item)) << bit);
        Self(items.chunks(64).map(word).collect())
    }

    /// Whether `row` is in the set.
    pub fn contains(&self, row: usize) -> bool {
        self.0[row / 64] >> (row % 64) & 1 == 1
    }
}

/// Consecutive rows in the form that trees test.
pub struct Block<'a> {
    features: &'a Features,
    rows: Range<usize>,
    /// Rows per tile.
    tile: usize,
    /// By tile, then feature, then row. A category's keys are those of its places in the current tree's order.
    keys: Vec<u64>,
    /// For a category, each row's level plus one, or 0 where it is missing.
    levels: Vec<Vec<u32>>,
    /// The categories whose keys are not those of their level indices.
    reordered: Vec<usize>,
    /// For a category, the key of each entry of `levels` in the current tree.
    places: Vec<Vec<u64>>,
}

impl<'a> Block<'a> {
    /// How many rows a block should hold: enough that reading a tree pays, few enough to share among the threads.
    pub fn best_size(features: &Features, rows: usize, trees: &[Tree]) -> usize {
        const LEAST_BYTES: usize = 256 << 10;
        const MOST_BYTES: usize = 32 << 20;
        let tree_bytes = trees.first().map_or(0, |tree| size_of_val(&tree.nodes[..]));
        let wanted = ((4 * tree_bytes).clamp(LEAST_BYTES, MOST_BYTES) / (8 * features.len().max(1))).max(64);
        let blocks = rows.div_ceil(wanted).max(1).next_multiple_of(rayon::current_num_threads());
        rows.div_ceil(blocks).max(1).next_multiple_of(64)
    }

    /// Splits `rows` into blocks fit for `trees`, and maps them in parallel.
    pub fn map<T: Send>(
        features: &'a Features,
        rows: Range<usize>,
        trees: &[Tree],
        visit: impl Fn(Block<'a>) -> T + Sync + Send,
    ) -> Vec<T> {
        let size = Self::best_size(features, rows.len(), trees);
        let block = |start: usize| visit(Self::new(features, start..rows.end.min(start + size)));
        rows.clone().into_par_iter().step_by(size).map(block).collect()
    }

    /// The given rows of `features`.
    pub fn new(features: &'a Features, rows: Range<usize>) -> Self {
        let tile = rows.len().clamp(1, TILE);
        let mut block = Self {
            features,
            tile,
            keys: vec![0; rows.len().next_multiple_of(tile) * features.len()],
            levels: vec![Vec::new(); features.len()],
            reordered: Vec::new(),
            places: vec![Vec::new(); features.len()],
            rows,
        };
        let mut values = vec![0.0; block.rows.len()];
        for (index, feature) in features.iter().enumerate() {
            feature.values.read(block.rows.start, &mut values);
            for (keys, values) in tiles_of(&mut block.keys, tile, features.len(), index).zip(values.chunks(tile)) {
                keys.iter_mut().zip(values).for_each(|(key, &value)| *key = key::from_value(value));
            }
            if feature.levels.is_some() {
                block.levels[index] = values.iter().map(|&level| (level + 1.0) as u32).collect();
            }
        }
        block
    }

    /// The rows that this block holds.
    pub fn rows(&self) -> Range<usize> {
        self.rows.clone()
    }

    /// Calls `visit(row within the block, index of its leaf)` for every row, or for those in `only`, in rising order.
    #[inline]
    pub fn walk(&mut self, tree: &Tree, only: Option<&RowSet>, mut visit: impl FnMut(usize, usize)) {
        self.order_levels(tree);
        let (mut chosen, mut leaves) = ([0; TILE], [0; TILE]);
        for (index, keys) in self.keys.chunks_exact(self.tile * self.features.len()).enumerate() {
            let first = index * self.tile;
            let mut count = 0;
            for row in 0..self.tile.min(self.rows.len() - first) {
                chosen[count] = row as u8;
                count += usize::from(only.is_none_or(|only| only.contains(self.rows.start + first + row)));
            }
            descend(tree, keys, self.tile, &chosen[..count], &mut leaves);
            for &row in &chosen[..count] {
                visit(first + usize::from(row), leaves[usize::from(row)] as usize);
            }
        }
    }

    fn order_levels(&mut self, tree: &Tree) {
        for feature in std::mem::take(&mut self.reordered) {
            if tree.order(feature).is_none() {
                self.place_levels(feature, 0..self.features[feature].levels.unwrap_or(0) as u32);
            }
        }
        for order in tree.orders() {
            self.place_levels(order.feature, order.levels.iter().copied());
            self.reordered.push(order.feature);
        }
    }

    fn place_levels(&mut self, feature: usize, order: impl Iterator<Item = u32>) {
        let places = &mut self.places[feature];
        places.clear();
        places.resize(self.features[feature].levels.unwrap_or(0) + 1, key::MISSING);
        for (place, level) in order.enumerate() {
            places[level as usize + 1] = key::from_value(place as f64);
        }
        let tiles = tiles_of(&mut self.keys, self.tile, self.features.len(), feature);
        for (keys, levels) in tiles.zip(self.levels[feature].chunks(self.tile)) {
            keys.iter_mut().zip(levels).for_each(|(key, &level)| *key = places[level as usize]);
        }
    }
}

/// One feature's keys in each tile.
fn tiles_of(keys: &mut [u64], tile: usize, features: usize, feature: usize) -> impl Iterator<Item = &mut [u64]> {
    keys.chunks_exact_mut(tile).skip(feature).step_by(features)
}

/// Moves every row one level down per round, and drops from the list those that have reached a leaf.
fn descend(tree: &Tree, keys: &[u64], tile: usize, rows: &[u8], reached: &mut [u32; TILE]) {
    reached.fill(0);
    let mut moving = [0; TILE];
    moving[..rows.len()].copy_from_slice(rows);
    let mut count = if tree.nodes[0].is_leaf() { 0 } else { rows.len() };
    while count > 0 {
        let mut kept = 0;
        for index in 0..count {
            let row = usize::from(moving[index % TILE]);
            let node = tree.nodes[reached[row] as usize];
            reached[row] = node.child(keys[node.feature() * tile + row]);
        }
        for index in 0..count {
            let row = moving[index % TILE];
            moving[kept % TILE] = row;
            kept += usize::from(!tree.nodes[reached[usize::from(row)] as usize].is_leaf());
        }
        count = kept;
    }
}
