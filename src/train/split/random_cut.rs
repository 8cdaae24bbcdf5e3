//! The one cut that an extremely randomised tree tries for a feature.

use super::buckets::Span;
use crate::simd::Lanes;
use crate::train::Random;

/// A binary search waits for one cache miss after another. Looking up this many rows at once is faster.
const LOOK_UP_BLOCKS: usize = 4;

/// Draws a threshold between the node's extremes, and returns it with the last rank that it sends left.
#[inline(always)]
pub fn draw(all_values: &[f64], ranks: &[Lanes], span: Span, random: &mut Random) -> (f64, i32) {
    let values = &all_values[span.least as usize..=span.most as usize];
    let (least, most, share) = (values[0], values[values.len() - 1], random.unit());
    let threshold = (least * (1.0 - share) + most * share).min(most.next_down()).max(least);
    let last_left = if ranks.len() <= LOOK_UP_BLOCKS {
        let if_left = |&rank: &i32| if all_values[rank as usize] <= threshold { rank } else { span.least };
        ranks.as_flattened().iter().map(if_left).fold(span.least, i32::max)
    } else {
        span.least + values.partition_point(|&value| value <= threshold) as i32 - 1
    };
    (threshold, last_left)
}
