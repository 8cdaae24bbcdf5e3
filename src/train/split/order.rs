//! Which cuts of one node fit the [monotone](crate::train::monotone) effects.

use fearless_simd::{Simd, i32x16, mask32x16, prelude::*};
use fearless_simd_macros::simd;

use super::measure::Totals;
use super::row_stats::RowStats;
use crate::simd::{LANES, Lanes};
use crate::train::monotone::{Boundary, Bounds, Direction};
use crate::train::partition::Rule;
use crate::train::view::TreeView;

/// A side of this many rows may lie beyond the bounds, and is clamped later. Clamping a smaller side would cut off its
/// noise in one direction only, and bias the forest. Chosen on the tables of `benches/monotone.py`.
const LEAST_CLAMPED_ROWS: f64 = 20.0;

/// A side's weight and weight × target, in the node's units.
pub type Side = [i32; 2];

pub struct OrderCheck<'a> {
    directions: &'a [Direction],
    bounds: Bounds,
    totals: Totals,
    /// The bounds on a side's mean, and the weight from which they do not apply, in the node's units.
    means: [f32; 2],
    clamped_weight: f32,
}

impl<'a> OrderCheck<'a> {
    /// Nothing if every feature is free.
    #[inline(always)]
    pub fn new(view: &TreeView<'a>, bounds: Bounds, totals: Totals) -> Option<Self> {
        let directions = &view.settings.monotone[..];
        (!directions.is_empty()).then(|| {
            let in_units = |value: f64| ((value * totals.target_scale - totals.centre) / totals.weight_scale) as f32;
            let clamped_weight = (LEAST_CLAMPED_ROWS * view.row_weight * totals.weight_scale) as f32;
            Self { directions, bounds, totals, means: [bounds.least, bounds.most].map(in_units), clamped_weight }
        })
    }

    /// Whether the right side of a cut of `feature` must be the higher, if it must be either.
    #[inline(always)]
    pub fn rises(&self, feature: usize) -> Option<bool> {
        self.directions[feature].rises()
    }

    /// Whether the cut that has `left` on one side fits.
    #[inline(always)]
    pub fn allows(&self, left: Side, rises: Option<bool>) -> bool {
        let [[left_weight, left_sum], [right_weight, right_sum]] =
            self.sides(left).map(|side| side.map(|amount| amount as f32));
        let fits = |weight: f32, sum: f32| {
            (weight >= self.clamped_weight) | (sum >= self.means[0] * weight) & (sum <= self.means[1] * weight)
        };
        let rise = right_sum * left_weight - left_sum * right_weight;
        let is_ordered = rises.is_none_or(|rises| if rises { rise >= 0.0 } else { rise <= 0.0 });
        is_ordered & fits(left_weight, left_sum) & fits(right_weight, right_sum)
    }

    /// The same for sixteen cuts. The one whose left side has `unordered` weight only parts missing values from the rest.
    #[simd]
    pub fn allowed<S: Simd>(&self, simd: S, sums: &[Lanes], rises: Option<bool>, unordered: i32) -> mask32x16<S> {
        let mut flags = [0; LANES];
        for (flag, (&weight, &sum)) in flags.iter_mut().zip(sums[0].iter().zip(&sums[1])) {
            *flag = i32::from(self.allows([weight, sum], rises.filter(|_| weight != unordered)));
        }
        i32x16::from_slice(simd, &flags).simd_eq(1)
    }

    /// The boundary that a split on `feature` puts between its sides, if it has to order them.
    pub fn boundary(&self, feature: usize, rule: Rule, ranks: &[Lanes], stats: RowStats) -> Option<Boundary> {
        let (rises, mut left) = (self.rises(feature)?, [0; 2]);
        let amounts = stats.target.weights.as_flattened().iter().zip(stats.target.weighted_targets.as_flattened());
        for (rank, (weight, sum)) in ranks.as_flattened().iter().zip(amounts) {
            if (i32::from(rule.missing_right)..=rule.last_left).contains(rank) {
                left = [left[0] + weight, left[1] + sum];
            }
        }
        let Totals { weight_scale, target_scale, centre, .. } = self.totals;
        let sides = self.sides(left).map(|side| side.map(f64::from));
        let means = sides.map(|[weight, sum]| (sum / weight * weight_scale + centre) / target_scale);
        Some(Boundary { value: self.bounds.between(means, sides.map(|[weight, _]| weight)), rises })
    }

    #[inline(always)]
    fn sides(&self, left: Side) -> [Side; 2] {
        [left, [self.totals.weight.wrapping_sub(left[0]), self.totals.weighted_target.wrapping_sub(left[1])]]
    }
}
