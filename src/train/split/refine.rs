//! Looks inside buckets: tries every cut among the rows whose ranks lie in them.

use std::ops::Range;

use fearless_simd::Simd;
use fearless_simd_macros::simd;

use super::Node;
use super::amounts::Amounts;
use super::batch::{Batch, Trial};
use super::cuts::Cuts;
use super::lister::Lister;
use super::scan::{self, Found};
use crate::simd::Buffer;

#[derive(Default)]
pub struct Refiner {
    amounts: Amounts,
    ranks: Buffer<i32>,
    cuts: Cuts,
}

impl Refiner {
    /// The best cut within some of a trial's `buckets`.
    #[simd]
    pub fn search<S: Simd>(
        &mut self,
        simd: S,
        node: Node,
        batch: &Batch,
        trial: &Trial,
        buckets: Range<usize>,
        lister: &mut Lister,
    ) -> Found {
        let cut_before = (buckets.start > trial.first_cut).then(|| buckets.start - 1);
        let window = [cut_before.map_or(0, |cut| batch.cuts.rank(cut) + 1), batch.cuts.rank(buckets.end - 1)];
        self.amounts.pick(simd, node.amounts, batch.ranks_of(trial, node.amounts.target.len), window, &mut self.ranks);
        if self.amounts.target.len == 0 {
            return Found::default();
        }
        self.cuts.clear(self.amounts.channels());
        lister.list_every_cut(simd, self.ranks.blocks(self.amounts.target.len), &mut self.amounts, &mut self.cuts);
        if let Some(cut) = cut_before {
            self.cuts.add(simd, batch.cuts.sums(cut));
        }
        scan::best_cut(simd, &self.cuts, node).0
    }
}
