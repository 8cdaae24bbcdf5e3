//! Looks inside buckets: tries every cut among the rows whose ranks lie in a window.

use std::ops::Range;

use fearless_simd::Simd;
use fearless_simd_macros::simd;

use super::Node;
use super::amounts::Amounts;
use super::cuts::Cuts;
use super::lister::Lister;
use super::scan::{self, Score};
use crate::simd::{Buffer, LANES};

/// A run of neighbouring ranks, with the sums of the rows that go left whichever of them is the cut.
#[derive(Default)]
struct Window {
    ranks: [i32; 2],
    before: Vec<i32>,
}

#[derive(Default)]
pub struct Refiner {
    /// The first `waiting` are still to be searched. The others are kept for their memory.
    windows: Vec<Window>,
    waiting: usize,
    amounts: Amounts,
    ranks: Buffer<i32>,
    cuts: Cuts,
}

impl Refiner {
    /// Queues the ranks in `buckets`, which are among one feature's `cuts`, starting at `first`.
    #[inline(always)]
    pub fn queue(&mut self, cuts: &Cuts, first: usize, buckets: Range<usize>) {
        if self.waiting == self.windows.len() {
            self.windows.push(Window::default());
        }
        let window = &mut self.windows[self.waiting];
        window.ranks = [0, cuts.rank(buckets.end - 1)];
        window.before.clear();
        if buckets.start > first {
            window.ranks[0] = cuts.rank(buckets.start - 1) + 1;
            window.before.extend(cuts.sums(buckets.start - 1));
        }
        self.waiting += 1;
    }

    /// Searches the queued windows. Returns the best score, and the last rank that its cut sends left.
    #[simd]
    pub fn search<S: Simd>(
        &mut self,
        simd: S,
        node: Node,
        ranks: &[[i32; LANES]],
        lister: &mut Lister,
    ) -> (Score, i32) {
        let mut best = (Score::NONE, 0);
        for window in &self.windows[..std::mem::take(&mut self.waiting)] {
            self.amounts.pick(simd, node.amounts, ranks, window.ranks, &mut self.ranks);
            if self.amounts.target.len == 0 {
                continue;
            }
            self.cuts.clear(self.amounts.channels());
            let ranks = self.ranks.blocks(self.amounts.target.len);
            lister.list_every_cut(simd, ranks, &self.amounts, &mut self.cuts);
            self.cuts.add(simd, &window.before);
            let (score, cut) = scan::best_cut(simd, &self.cuts, node);
            if score > best.0 {
                best = (score, self.cuts.rank(cut));
            }
        }
        best
    }
}
