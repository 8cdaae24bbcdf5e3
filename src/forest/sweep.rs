//! Routing through a small tree, such as an isolation forest's: every split is put to every row, sixteen at a time.
//!
//! A row stands at the leftmost leaf under the node that it has reached. A split moves the rows that stand at its own
//! leftmost leaf, and pass its test, to that of its right child. There is no load that depends on a row, and no branch.

use fearless_simd::{Simd, dispatch, i32x16, prelude::*, u32x16};
use fearless_simd_macros::simd;

use super::shape::Packed;
use super::{Shape, key};
use crate::simd::{self, LANES, Lanes, load};

/// Beyond so many nodes, or for fewer rows than a strip has, following each row's own path is faster.
const MOST_NODES: usize = 320;
/// So many vectors go through the splits together, which hides the wait for each comparison.
const VECTORS: usize = 4;
const STRIP: usize = VECTORS * LANES;

type Strip = [Lanes; VECTORS];

/// A block's rough keys by column.
#[derive(Default)]
pub struct Sweep {
    /// By a node's `test`, and empty until one needs it.
    columns: Vec<Vec<Strip>>,
}

struct Step<'a> {
    column: &'a [Strip],
    /// The highest key that goes left.
    limit: i32,
    from: i32,
    to: i32,
}

impl Sweep {
    /// Whether it is the faster way, and rough keys decide every split.
    pub fn serves(tree: &Shape, rows: usize) -> bool {
        let is_decided = |node: &Packed| node.is_leaf() || last_left(*node).is_some();
        tree.nodes.len() <= MOST_NODES && rows >= STRIP && tree.nodes.iter().all(is_decided)
    }

    /// Drops the keys of a feature whose levels have new places.
    pub fn forget(&mut self, feature: usize) {
        self.columns.iter_mut().skip(2 * (feature + 1)).take(2).for_each(Vec::clear);
    }

    /// Shows `visit` the rows, a strip at a time, with the numbers of their leaves. `read` writes each row's rough key
    /// of a feature.
    pub fn find_leaves(
        &mut self,
        tree: &Shape,
        rows: usize,
        read: impl Fn(usize, &mut [i32]),
        visit: &mut dyn FnMut(&[u32], &[u32]),
    ) {
        self.columns.resize_with(self.columns.len().max(2 * tree.slots), Vec::new);
        let mut leftmost = vec![0; tree.nodes.len()];
        for (index, node) in tree.nodes.iter().enumerate().rev() {
            leftmost[index] = if node.is_leaf() { node.low as i32 } else { leftmost[node.link as usize] };
            let column = &mut self.columns[node.test as usize];
            if !node.is_leaf() && column.is_empty() {
                column.resize(rows.div_ceil(STRIP), Strip::default());
                let keys = &mut column.as_flattened_mut().as_flattened_mut()[..rows];
                read(node.slot() - 1, keys);
                keys.iter_mut().for_each(|key| *key = signed(*key as u32, *node));
            }
        }
        let step = |(node, &from): (&Packed, &i32)| {
            let limit = signed(last_left(*node).filter(|_| !node.is_leaf())?, *node);
            Some(Step { column: &self.columns[node.test as usize], limit, from, to: leftmost[node.link as usize + 1] })
        };
        let steps: Vec<Step> = tree.nodes.iter().zip(&leftmost).filter_map(step).collect();
        dispatch!(simd::level(), simd => run(simd, &steps, leftmost[0], rows, visit));
    }
}

#[simd]
fn run<S: Simd>(simd: S, steps: &[Step], start: i32, rows: usize, visit: &mut dyn FnMut(&[u32], &[u32])) {
    for (strip, first) in (0..rows).step_by(STRIP).enumerate() {
        let mut at = [i32x16::splat(simd, start); VECTORS];
        for &Step { column, limit, from, to } in steps {
            let (keys, to) = (&column[strip], i32x16::splat(simd, to));
            for vector in 0..VECTORS {
                at[vector] =
                    (at[vector].simd_eq(from) & load(simd, &keys[vector]).simd_gt(limit)).select(to, at[vector]);
            }
        }
        let (mut numbers, mut leaves) = ([[0; LANES]; VECTORS], [[0; LANES]; VECTORS]);
        for (vector, at) in at.into_iter().enumerate() {
            let own = simd::lane_numbers(simd) + (first + vector * LANES) as i32;
            own.bitcast::<u32x16<S>>().store_array(&mut numbers[vector]);
            at.bitcast::<u32x16<S>>().store_array(&mut leaves[vector]);
        }
        let count = STRIP.min(rows - first);
        visit(&numbers.as_flattened()[..count], &leaves.as_flattened()[..count]);
    }
}

/// The highest rough key that goes left, unless rows with one rough key could go either way.
fn last_left(node: Packed) -> Option<u32> {
    match node.low {
        0 => Some(node.high.wrapping_sub(1)),
        _ => (node.key() == key::from_value(f64::MAX)).then_some(node.high),
    }
}

/// A rough key for a signed comparison. That of a missing value is 0, and wraps round to the top if it is to go right.
#[inline(always)]
fn signed(rough: u32, node: Packed) -> i32 {
    (rough.wrapping_sub(node.missing_right().into()) ^ 1 << 31) as i32
}
