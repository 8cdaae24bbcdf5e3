//! Absolute error as a sum over bands of the target, which the scan then treats as classes.
//!
//! A side's distance from its median is the integral, over all t, of the lesser of its weight below t and above t. That
//! needs only the side's weight in each band. In a small node every distinct target is a band, which is exact. In a
//! large one bands narrow towards the median, where the medians of most sides lie, and towards both ends.

use super::row_stats::RowStatsBuffers;
use crate::simd::LANES;
use crate::train::rows::{RowBlocks, SMALL_BLOCKS};

/// From one edge to the next, the distance from the middle of the weight shrinks by the first, and from an end by the second.
const RATIOS: [f64; 2] = [0.55, 0.2];
const MOST_BANDS: usize = SMALL_BLOCKS * LANES;

/// Gives each row its band as its channel, given the rows' weights and their `total`. Returns how many bands there are.
#[inline(never)]
pub fn find(rows: RowBlocks, total: i32, stats: &mut RowStatsBuffers) -> usize {
    let RowStatsBuffers { target: layer, class_weights, gaps, .. } = stats;
    let weights = &layer.weights[..rows.len];
    let channels = layer.weighted_targets.blocks_mut(0..rows.blocks()).as_flattened_mut();
    let (ends, totals) =
        (layer.ends.room(SMALL_BLOCKS).as_flattened_mut(), class_weights.room(SMALL_BLOCKS).as_flattened_mut());
    let (least, most) = rows.extremes();
    let (edges, per_range) = (edges(rows.len, total), 1.0 / (most - least).max(f64::MIN_POSITIVE));
    let (mut bands, mut next_edge, mut so_far, mut before) = (0, 0, 0, 0.0);
    let (mut weight, mut moment) = (0, 0.0);
    gaps.clear();
    for (row, (&own, channel)) in weights.iter().zip(&mut *channels).enumerate() {
        let target = rows.target(row);
        *channel = bands as i32;
        (weight, moment) = (weight + own, moment + f64::from(own) * (target - least));
        if row + 1 == rows.len || so_far + weight >= edges[next_edge] && rows.target(row + 1) != target {
            let mean = moment / f64::from(weight) * per_range;
            gaps.extend((bands > 0).then_some((mean - before).max(0.0) as f32));
            (ends[bands], totals[bands]) = (row as i32 + 1, weight);
            (bands, so_far, before, weight, moment) = (bands + 1, so_far + weight, mean, 0, 0.0);
            while rows.len > MOST_BANDS && edges[next_edge] <= so_far {
                next_edge += 1;
            }
        }
    }
    channels[rows.len..].fill(bands as i32 - 1);
    bands
}

/// The weights up to which bands reach, rising, and then more than any node has. For a small node they are all zero.
#[inline(always)]
fn edges(rows: usize, total: i32) -> [i32; MOST_BANDS] {
    if rows <= MOST_BANDS {
        return [0; MOST_BANDS];
    }
    // By chance alone a side's median moves by about one over the root of the rows.
    let finest = [0.3 / (rows as f64).sqrt(), 0.5 / rows as f64];
    let steps = |first: f64, way: usize, most: usize| {
        std::iter::successors(Some(first), move |share| Some(share * RATIOS[way]))
            .take(most)
            .take_while(move |&share| share > finest[way])
    };
    let from_middle = steps(0.3, 0, 14).chain(steps(0.06, 1, 8).map(|share| 0.5 - share));
    let shares = from_middle.flat_map(|distance| [0.5 - distance, 0.5 + distance]).chain([0.5]);
    let mut edges = [i32::MAX; MOST_BANDS];
    // The first row is a band too, so that there are two even if one target has nearly all the weight.
    edges
        .iter_mut()
        .zip(shares.chain([0.0]))
        .for_each(|(edge, share)| *edge = (share * f64::from(total)).ceil() as i32);
    edges.sort_unstable();
    edges
}
