//! The rows of the nodes that are waiting to be split, as a stack.
//!
//! A node lists each of its distinct rows once, in rising order, from the start of a block. When it is split, one child
//! keeps its place and the other goes on top, so the small nodes of a subtree all reuse the same few cache lines.

use fearless_simd::{Simd, f32x16, f64x8, i32x16, prelude::*};

use crate::forest::Entry;
use crate::simd::{Buffer, LANES, Lanes, blocks_for, blocks_for_rows, lanes_before, load};

/// Each row is four words, in a plane each, so that one instruction moves sixteen of them.
pub const PLANES: usize = 4;

/// The most blocks in a small node, for which comparing all pairs of rows beats a histogram on the benchmark suite.
pub const SMALL_BLOCKS: usize = 3;

/// The planes: the row's number; its count in the bag times its own weight, as a float; the high half of its target,
/// or its class; the low half, which classes leave at zero.
#[derive(Default)]
pub struct RowStack {
    planes: [Buffer<i32>; PLANES],
    targets: Targets,
    /// Room for relabelling.
    members: Vec<Entry>,
    labels: Vec<f64>,
}

/// What the planes of targets hold.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Targets {
    /// Classes, rising.
    #[default]
    Classes,
    /// Numbers, rising.
    Numbers,
    /// The labels of a [response](super::Response), in no order.
    Labels,
}

/// Room for the rows of a small node.
#[derive(Default)]
#[repr(align(64))]
pub struct SmallCopy([[Lanes; SMALL_BLOCKS]; PLANES - 1]);

/// Where a node's rows are.
#[derive(Clone, Copy)]
pub struct Extent {
    pub first_block: usize,
    pub len: usize,
}

/// A node's rows as kernels read them: padded to whole blocks with weightless copies of the last, so that there is no tail.
#[derive(Clone, Copy)]
pub struct RowBlocks<'a> {
    /// These are padded only in a large node.
    pub ids: &'a [Lanes],
    weights: &'a [Lanes],
    /// For classification, the classes.
    pub highs: &'a [Lanes],
    lows: &'a [Lanes],
    pub len: usize,
    /// The halves of the first target and of the last.
    ends: [[i32; 2]; 2],
}

impl RowStack {
    /// Starts over with the rows of `packed`.
    pub fn unpack(&mut self, packed: &[i32], targets: Targets) -> Extent {
        self.targets = targets;
        let len = packed.len() / self.planes_in_use();
        // Enough for nearly every subtree, so that the planes are seldom enlarged.
        for (to, from) in self.room(0, blocks_for(len + len / 2)).into_iter().zip(packed.chunks_exact(len)) {
            to[..len].copy_from_slice(from);
        }
        Extent { first_block: 0, len }
    }

    /// Copies `node` to the start of `space`, and returns that part of it.
    pub fn pack<'a>(&self, node: Extent, space: &mut &'a mut [i32]) -> &'a mut [i32] {
        let packed = space.split_off_mut(..node.len * self.planes_in_use()).expect("a branch has room for its parts");
        for (to, from) in packed.chunks_exact_mut(node.len).zip(&self.planes) {
            to.copy_from_slice(&from[node.first_block * LANES..][..node.len]);
        }
        packed
    }

    /// `node` packed into memory of its own.
    pub fn to_packed(&self, node: Extent) -> Vec<i32> {
        let mut packed = vec![0; node.len * self.planes_in_use()];
        self.pack(node, &mut &mut packed[..]);
        packed
    }

    #[inline(always)]
    pub fn planes_in_use(&self) -> usize {
        planes_for(self.targets == Targets::Classes)
    }

    /// Some blocks of each plane, after making room for them.
    #[inline(always)]
    pub fn room(&mut self, first_block: usize, blocks: usize) -> [&mut [i32]; PLANES] {
        #[inline(always)]
        fn of(plane: &mut Buffer<i32>, first_block: usize, blocks: usize) -> &mut [i32] {
            plane.reserve((first_block + blocks) * LANES);
            plane.blocks_mut(first_block..first_block + blocks).as_flattened_mut()
        }
        let [ids, weights, highs, lows] = &mut self.planes;
        [
            of(ids, first_block, blocks),
            of(weights, first_block, blocks),
            of(highs, first_block, blocks),
            of(lows, first_block, blocks),
        ]
    }

    /// Replaces the labels of `node` by those that `label` gives its rows, which `order` numbers as the dataset does.
    pub fn relabel(&mut self, node: Extent, order: &[u32], label: impl FnOnce(&[Entry], &mut Vec<f64>)) {
        let own = node.first_block * LANES..node.first_block * LANES + node.len;
        let [ids, weights, highs, lows] = self.planes.each_mut().map(|plane| &mut plane[own.clone()]);
        let member =
            |(&id, &weight): (&i32, &i32)| Entry { index: order[id as usize], value: f32::from_bits(weight as u32) };
        self.members.clear();
        self.members.extend(ids.iter().zip(&*weights).map(member));
        self.labels.clear();
        label(&self.members, &mut self.labels);
        for ((high, low), label) in highs.iter_mut().zip(lows).zip(&self.labels) {
            [*high, *low] = halves(*label);
        }
    }

    /// Whether all targets of `node` are equal, as far as its first and last row can tell.
    #[inline(always)]
    pub fn is_pure(&self, node: Extent) -> bool {
        let (first, last) = (node.first_block * LANES, node.first_block * LANES + node.len - 1);
        let [_, _, highs, lows] = &self.planes;
        match self.targets {
            Targets::Classes => highs[first] == highs[last],
            Targets::Numbers => (highs[first] == highs[last]) & (lows[first] == lows[last]),
            Targets::Labels => false,
        }
    }

    /// The rows of `node`. `ROWS` is as for [`blocks_for_rows`]. A large node is padded in place. A small one goes through
    /// `copy`, because loading a block that was only partly overwritten stalls the processor.
    #[inline(always)]
    pub fn padded<'a, S: Simd, const ROWS: usize>(
        &'a mut self,
        simd: S,
        node: Extent,
        copy: &'a mut SmallCopy,
    ) -> RowBlocks<'a> {
        #[inline(always)]
        fn pad<'a, S: Simd, const ROWS: usize>(
            simd: S,
            plane: &'a mut Buffer<i32>,
            Extent { first_block, len }: Extent,
            copy: &'a mut [Lanes],
            repeats: bool,
        ) -> &'a [Lanes] {
            let last = blocks_for_rows::<ROWS>(len) - 1;
            let mut plane = plane.blocks_mut(first_block..first_block + last + 1);
            let filler = i32x16::splat(simd, if repeats { plane[last][(len - 1) % LANES] } else { 0 });
            let padded = lanes_before(simd, len, last).select(load(simd, &plane[last]), filler);
            if ROWS > 0 {
                copy[..last].copy_from_slice(&plane[..last]);
                plane = &mut copy[..=last];
            }
            padded.store_array(&mut plane[last]);
            plane
        }
        let ([ids, weights, highs, lows], [second, third, fourth]) = (&mut self.planes, &mut copy.0);
        let (first, last) = (node.first_block * LANES, node.first_block * LANES + node.len - 1);
        let blocks = node.first_block..node.first_block + blocks_for_rows::<ROWS>(node.len);
        let ends = [[highs[first], lows[first]], [highs[last], lows[last]]];
        let highs = pad::<S, ROWS>(simd, highs, node, third, true);
        RowBlocks {
            ends,
            ids: if ROWS > 0 { ids.blocks(blocks) } else { pad::<S, 0>(simd, ids, node, &mut [], true) },
            weights: pad::<S, ROWS>(simd, weights, node, second, false),
            highs,
            // Classes never read these, and padding them would take memory.
            lows: if ROWS == 0 && self.targets == Targets::Classes {
                highs
            } else {
                pad::<S, ROWS>(simd, lows, node, fourth, true)
            },
            len: node.len,
        }
    }
}

#[inline(always)]
pub fn planes_for(has_classes: bool) -> usize {
    PLANES - usize::from(has_classes)
}

#[inline(always)]
pub fn halves(value: f64) -> [i32; 2] {
    [(value.to_bits() >> 32) as i32, value.to_bits() as i32]
}

/// The target that has these halves.
#[inline(always)]
pub fn joined([high, low]: [i32; 2]) -> f64 {
    f64::from_bits(u64::from(high as u32) << 32 | u64::from(low as u32))
}

impl RowBlocks<'_> {
    #[inline(always)]
    pub fn blocks(self) -> usize {
        self.ids.len()
    }

    #[inline(always)]
    pub fn weight(self, row: usize) -> f64 {
        f32::from_bits(self.weights.as_flattened()[row] as u32).into()
    }

    #[inline(always)]
    pub fn target(self, row: usize) -> f64 {
        joined([self.highs.as_flattened()[row], self.lows.as_flattened()[row]])
    }

    /// For labels, which are in no order: the same rows with their extremes found, unless those are equal.
    #[inline(always)]
    pub fn with_extremes<S: Simd>(self, simd: S) -> Option<Self> {
        let (mut least, mut most) = (f64x8::splat(simd, f64::MAX), f64x8::splat(simd, f64::MIN));
        for block in 0..self.blocks() {
            let (first, second) = self.targets(simd, block);
            (least, most) = (least.min(first.min(second)), most.max(first.max(second)));
        }
        let (least, most) = (least.reduce_min() + 0.0, most.reduce_max() + 0.0);
        (least < most).then_some(Self { ends: [halves(least), halves(most)], ..self })
    }

    /// The first class and the last.
    #[inline(always)]
    pub fn classes(self) -> (i32, i32) {
        (self.ends[0][0], self.ends[1][0])
    }

    /// The least and the greatest target.
    #[inline(always)]
    pub fn extremes(self) -> (f64, f64) {
        (joined(self.ends[0]), joined(self.ends[1]))
    }

    #[inline(always)]
    pub fn weights<S: Simd>(self, simd: S, block: usize) -> f32x16<S> {
        load(simd, &self.weights[block]).bitcast()
    }

    #[inline(always)]
    pub fn targets<S: Simd>(self, simd: S, block: usize) -> (f64x8<S>, f64x8<S>) {
        let (first, second) = load(simd, &self.lows[block]).interleave(load(simd, &self.highs[block]));
        (first.bitcast(), second.bitcast())
    }

    /// The total weight, and the total of weight × (target − `origin`).
    #[inline(always)]
    pub fn moments<S: Simd>(self, simd: S, origin: f64) -> (f64, f64) {
        let mut moment = f64x8::splat(simd, 0.0);
        for block in 0..self.blocks() {
            let (weights, targets) = (self.weights(simd, block).widen(), self.targets(simd, block));
            moment += weights.0 * (targets.0 - origin) + weights.1 * (targets.1 - origin);
        }
        (self.total_weight(simd), moment.reduce_sum())
    }

    #[inline(always)]
    pub fn total_weight<S: Simd>(self, simd: S) -> f64 {
        let mut total = f64x8::splat(simd, 0.0);
        for block in 0..self.blocks() {
            let (first, second) = self.weights(simd, block).widen();
            total += first + second;
        }
        total.reduce_sum()
    }
}
