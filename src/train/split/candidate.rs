//! The best cut so far, and the closer look at the buckets around it.

use fearless_simd::Simd;

use super::buckets::Span;
use super::case::Case;
use super::finder::Node;
use super::refine::{Refiner, Window};
use super::scan::Cut;
use crate::simd::Lanes;

#[derive(Clone, Copy)]
pub struct SplitCandidate {
    pub cut: Cut,
    /// Its feature's slot in the batch.
    pub slot: usize,
    /// 0 for the cut that has only missing rows on its left.
    pub last_left: i32,
    /// Its feature's span. Pairs tell only whether values are missing.
    pub span: Span,
    /// The random splitter's threshold, or NaN.
    pub threshold: f64,
    /// The cuts tried were 2^`shift` ranks apart.
    pub shift: u32,
}

impl SplitCandidate {
    pub const NONE: Self = Self {
        cut: Cut::NONE,
        slot: 0,
        last_left: 0,
        span: Span { least: 0, most: 0, has_missing: false },
        threshold: f64::NAN,
        shift: 0,
    };

    /// Returns whether `challenger` took its place.
    #[inline(always)]
    pub fn offer(&mut self, challenger: Self) -> bool {
        let is_better = challenger.cut.beats(self.cut);
        if is_better {
            *self = challenger;
        }
        is_better
    }

    /// Tries every cut in the bucket on either side. The missing rows border on both the first bucket and the last.
    #[inline(always)]
    pub fn refine<S: Simd, C: Case>(&mut self, simd: S, refiner: &mut Refiner, node: Node, ranks: &[Lanes]) {
        let (span, top, width) = (self.span, self.last_left, 1 << self.shift);
        let windows: &[_] = match self.shift {
            0 => &[],
            _ if top < span.least || top >= span.most => {
                &[[span.least, span.least + width - 1], [span.most - width + 1, span.most]]
            }
            _ => &[[top + 1 - width, top + width]],
        };
        for &[least, most] in windows {
            let finer = refiner.search::<S, C>(simd, Window { ranks, span, least, most }, node.stats, node.scorer);
            (self.cut, self.last_left) =
                std::hint::select_unpredictable(finer.0.beats(self.cut), finer, (self.cut, self.last_left));
        }
    }
}
