//! Rows made ready to be walked down many trees.
//!
//! Prediction goes block by block and, within a block, tree by tree, so that a tree is read from memory once per block.

use std::ops::Range;

use fearless_simd::dispatch;
use rayon::prelude::*;

use super::sweep::Sweep;
use super::walk::{Router, TILE, Tile};
use super::{Inputs, Leaf, LevelPlaces, Shape, Tree, key};
use crate::simd;

/// A set of rows, one bit each.
#[derive(Clone, Debug, Default)]
pub struct RowSet(Vec<u64>);

impl RowSet {
    /// The rows whose item passes `test`.
    pub fn matching<T>(items: &[T], test: impl Fn(&T) -> bool) -> Self {
        let word = |items: &[T]| {
            let mut flags = [0u8; 64];
            flags.iter_mut().zip(items).for_each(|(flag, item)| *flag = test(item).into());
            // The multiplication gathers the low bits of eight bytes into the top byte.
            let gather = |bytes: &[u8; 8]| (u64::from_le_bytes(*bytes).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
            u64::from_le_bytes(std::array::from_fn(|byte| gather(&flags.as_chunks().0[byte])))
        };
        Self(items.chunks(64).map(word).collect())
    }

    /// Whether `row` is in the set.
    #[inline]
    pub fn contains(&self, row: usize) -> bool {
        self.0[row / 64] >> (row % 64) & 1 == 1
    }
}

/// Consecutive rows in the form that trees test.
pub struct Block<'a> {
    inputs: Inputs<'a>,
    rows: Range<usize>,
    /// For each row a zero, then each feature's rough key. A category's is that of its place in the current tree.
    records: Vec<u32>,
    any_missing: bool,
    tile: Option<Box<Tile>>,
    sweep: Sweep,
    /// Empty unless some feature is a category.
    categories: Vec<Category>,
    /// The categories whose keys in `records` are not those of their level indices.
    reordered: Vec<usize>,
}

#[derive(Default)]
struct Category {
    /// Each row's level plus one, or 0 where it is missing. Read when a tree first reorders the levels.
    levels: Vec<u32>,
    /// The key of each of those in the current tree.
    keys: Vec<u64>,
}

impl<'a> Block<'a> {
    /// How many rows a block should hold: enough that reading a tree pays, few enough to share among the threads.
    pub fn best_size(features: impl Into<Inputs<'a>>, rows: usize, trees: &[Tree]) -> usize {
        const LEAST_BYTES: usize = 256 << 10;
        const MOST_BYTES: usize = 32 << 20;
        let tree_bytes = trees.first().map_or(0, |tree| size_of_val(&tree.shape.nodes[..]));

        let wanted = ((4 * tree_bytes).clamp(LEAST_BYTES, MOST_BYTES) / (4 * (features.into().features() + 1))).max(64);
        let blocks = rows.div_ceil(wanted).max(1).next_multiple_of(rayon::current_num_threads());
        rows.div_ceil(blocks).max(1).next_multiple_of(16)
    }

    /// Splits `rows` into blocks fit for `trees`, and maps them in parallel.
    pub fn map<T: Send>(
        features: impl Into<Inputs<'a>>,
        rows: Range<usize>,
        trees: &[Tree],
        visit: impl Fn(Block<'a>) -> T + Sync + Send,
    ) -> Vec<T> {
        let inputs = features.into();
        let size = Self::best_size(inputs, rows.len(), trees);
        let block = |start: usize| visit(Self::new(inputs, start..rows.end.min(start + size)));
        rows.clone().into_par_iter().step_by(size).map(block).collect()
    }

    /// The leaf that each of `rows` reaches, for each tree.
    pub fn leaves(trees: &[Tree], features: impl Into<Inputs<'a>>, rows: Range<usize>) -> Vec<Vec<u32>> {
        let mut leaves = vec![Vec::with_capacity(rows.len()); trees.len()];
        let walk_all = |mut block: Block| {
            let mut found = Vec::with_capacity(block.rows.len() * trees.len());
            trees.iter().for_each(|tree| block.walk(&tree.shape, None, &mut |_, leaves| found.extend(leaves)));
            found
        };
        for block in Self::map::<Vec<u32>>(features, rows, trees, walk_all) {
            let by_tree = block.chunks_exact(block.len() / trees.len());
            leaves.iter_mut().zip(by_tree).for_each(|(leaves, found)| leaves.extend(found));
        }
        leaves
    }

    /// The given rows of `features`.
    pub fn new(features: impl Into<Inputs<'a>>, rows: Range<usize>) -> Self {
        let inputs = features.into();
        let mut records = vec![0; rows.len() * (inputs.features() + 1)];
        let any_missing = dispatch!(simd::level(), simd => inputs.write_records(simd, rows.start, &mut records));
        Self {
            inputs,
            rows,
            records,
            any_missing,
            tile: None,
            sweep: Sweep::default(),
            categories: Vec::new(),
            reordered: Vec::new(),
        }
    }

    /// The rows that this block holds.
    pub fn rows(&self) -> Range<usize> {
        self.rows.clone()
    }

    /// Calls `visit(row within the block, its leaf)` for every row, or for those in `only`, in rising order.
    #[inline]
    pub fn answers(&mut self, tree: &Tree, only: Option<&RowSet>, mut visit: impl FnMut(usize, Leaf)) {
        if self.needs_most_of(&tree.shape) {
            tree.leaves.read_through();
        }
        self.walk(&tree.shape, only, &mut |rows, leaves| tree.leaves.look_up(rows, leaves, &mut visit));
    }

    /// Makes every row ready for `tree`, for walks that leave the usual path.
    pub fn router<'b>(&'b mut self, tree: &'b Shape) -> Router<'b> {
        let placed = self.place_levels(tree);
        self.write_places(&placed, 0..self.rows.len() as u32);
        self.route(tree)
    }

    /// Shows `visit` some rows at a time, with the numbers of their leaves.
    fn walk(&mut self, tree: &Shape, only: Option<&RowSet>, visit: &mut dyn FnMut(&[u32], &[u32])) {
        let placed = self.place_levels(tree);
        if only.is_none() && Sweep::serves(tree, self.rows.len()) {
            return self.sweep(tree, &placed, visit);
        }
        if self.needs_most_of(tree) {
            simd::read_through(&tree.nodes);
        }
        let mut tile = self.tile.take().unwrap_or_default();
        let mut next = 0;
        while next < self.rows.len() {
            let mut count = 0;
            while count + 64 <= TILE && next < self.rows.len() {
                let row = self.rows.start + next;
                let span = (64 - row % 64).min(self.rows.len() - next);
                let mut bits = only.map_or(u64::MAX, |only| only.0[row / 64] >> (row % 64)) & (u64::MAX >> (64 - span));
                if bits == u64::MAX {
                    tile.rows[count..][..64].iter_mut().zip(next as u32..).for_each(|(out, row)| *out = row);
                    (bits, count) = (0, count + 64);
                }
                while bits != 0 {
                    tile.rows[count % TILE] = next as u32 + bits.trailing_zeros();
                    (bits, count) = (bits & (bits - 1), count + 1);
                }
                next += span;
            }
            self.write_places(&placed, tile.rows[..count].iter().copied());
            self.route(tree).find_leaves(&mut tile, count);
            visit(&tile.rows[..count], &tile.leaves[..count]);
        }
        self.tile = Some(tile);
    }

    /// The same for every row and a small tree, whose `placed` features have new keys.
    fn sweep(&mut self, tree: &Shape, placed: &[usize], visit: &mut dyn FnMut(&[u32], &[u32])) {
        placed.iter().for_each(|&feature| self.sweep.forget(feature));
        let records = self.records.chunks_exact(self.inputs.features() + 1);
        let read = |feature: usize, out: &mut [i32]| match self.categories.get(feature) {
            Some(Category { levels, keys }) if !keys.is_empty() => {
                out.iter_mut().zip(levels).for_each(|(out, &level)| *out = key::rough(keys[level as usize]) as i32);
            }
            _ => out.iter_mut().zip(records.clone()).for_each(|(out, record)| *out = record[feature + 1] as i32),
        };
        self.sweep.find_leaves(tree, self.rows.len(), read, visit);
    }

    /// If so, reading it in order is far faster than missing the cache node by node.
    fn needs_most_of(&self, tree: &Shape) -> bool {
        self.rows.len() * 16 >= tree.nodes.len()
    }

    fn route<'b>(&'b self, shape: &'b Shape) -> Router<'b> {
        let slots = self.inputs.features() + 1;
        Router { shape, records: &self.records, slots, any_missing: self.any_missing, block: self }
    }

    #[inline(always)]
    fn write_places(&mut self, features: &[usize], rows: impl Iterator<Item = u32> + Clone) {
        let (slots, records) = (self.inputs.features() + 1, &mut self.records[..]);
        for &feature in features {
            let Category { levels, keys } = &self.categories[feature];
            for row in rows.clone() {
                records[row as usize * slots + feature + 1] = key::rough(keys[levels[row as usize] as usize]);
            }
        }
    }

    #[cold]
    pub(super) fn exact_key(&self, row: usize, feature: usize) -> u64 {
        match self.categories.get(feature).filter(|category| !category.levels.is_empty()) {
            Some(Category { levels, keys }) => keys[levels[row] as usize],
            None => key::from_value(self.inputs.value(self.rows.start + row, feature)),
        }
    }

    /// Finds the keys of the levels in `tree`, and returns the features whose slots must be written anew.
    fn place_levels(&mut self, tree: &Shape) -> Vec<usize> {
        let mut stale = Vec::new();
        for LevelPlaces { feature, places } in tree.all_places() {
            self.set_keys(*feature, Some(places));
            stale.push(*feature);
        }
        // Slots are rewritten only for the rows that are walked, so one that was ever reordered stays suspect.
        for index in 0..self.reordered.len() {
            let feature = self.reordered[index];
            if tree.places(feature).is_none() && tree.may_test(feature) {
                self.set_keys(feature, None);
                stale.push(feature);
            }
        }
        stale
    }

    fn set_keys(&mut self, feature: usize, places: Option<&[u32]>) {
        let Inputs::Columns(features) = self.inputs else { panic!("a matrix of numbers has no categories") };
        self.categories.resize_with(features.len(), Category::default);
        let Category { levels, keys } = &mut self.categories[feature];
        if keys.is_empty() {
            let mut values = vec![0.0; self.rows.len()];
            features[feature].values.read(self.rows.start, &mut values);
            levels.extend(values.iter().map(|&level| (level + 1.0) as u32));
            self.reordered.push(feature);
        }
        let count = features[feature].levels.unwrap_or(0);
        keys.clear();
        keys.push(key::MISSING);
        keys.extend((0..count).map(|level| key::from_value(LevelPlaces::value(places, level))));
        self.any_missing |= keys[1..].contains(&key::MISSING);
    }
}
