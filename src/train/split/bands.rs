//! Absolute error as a sum over bands of the target, which the scan then treats as classes.
//!
//! A side's distance from its median is the integral, over all t, of the lesser of its weight below t and above t. That
//! needs only the side's weight in each band. If a node has few distinct targets, each is a band, which is exact.
//! Otherwise bands narrow towards the median, where the medians of most sides lie, and towards both ends.

use super::row_stats::RowStatsBuffers;
use crate::simd::LANES;
use crate::train::rows::{RowBlocks, SMALL_BLOCKS};

/// How many edges on each side narrow towards the middle of the weight, and how many towards its end.
const MIDDLE_EDGES: usize = 16;
const END_EDGES: usize = 6;
const MOST_BANDS: usize = SMALL_BLOCKS * LANES;

/// Consecutive rows, with their weight, and weight × (target − the node's least).
#[derive(Clone, Copy, Default)]
struct Band {
    start: usize,
    end: usize,
    weight: i32,
    moment: f64,
}

/// Gives each row its band as its channel, given the rows' weights and their `total`. Returns how many bands there are.
#[inline(never)]
pub fn find(rows: RowBlocks, total: i32, stats: &mut RowStatsBuffers) -> usize {
    let RowStatsBuffers { target: layer, class_weights, gaps, .. } = stats;
    let weights = &layer.weights[..rows.len];
    let channels = layer.weighted_targets.blocks_mut(0..rows.blocks()).as_flattened_mut();
    let (ends, totals) =
        (layer.ends.room(SMALL_BLOCKS).as_flattened_mut(), class_weights.room(SMALL_BLOCKS).as_flattened_mut());
    let (least, most) = rows.extremes();
    let changes = (1..rows.len).filter(|&row| rows.target(row) != rows.target(row - 1));
    let edges = (changes.take(MOST_BANDS).count() == MOST_BANDS).then(|| edges(rows.len, total));
    let (mut bands, mut before) = (0, 0.0);
    gaps.clear();
    let mut close = |band: Band| {
        let mean = band.moment / f64::from(band.weight) / (most - least);
        gaps.extend((bands > 0).then_some((mean - before).max(0.0) as f32));
        channels[band.start..band.end].fill(bands as i32);
        (ends[bands], totals[bands]) = (band.end as i32, band.weight);
        (bands, before) = (bands + 1, mean);
        Band { start: band.end, end: band.end, ..Band::default() }
    };
    let (mut band, mut so_far, mut next_edge) = (Band::default(), 0, 0);
    while band.end < rows.len {
        let (target, mut end, mut weight) = (rows.target(band.end), band.end, 0);
        while end < rows.len && rows.target(end) == target {
            (end, weight) = (end + 1, weight + weights[end]);
        }
        so_far += weight;
        let passed =
            edges.as_ref().map_or(1, |all| all[next_edge..].iter().take_while(|&&edge| edge <= so_far).count());
        // A target that spans several edges, such as a common zero, is a band of its own.
        if passed > 1 && band.weight > 0 {
            band = close(band);
        }
        band = Band {
            end,
            weight: band.weight + weight,
            moment: band.moment + f64::from(weight) * (target - least),
            ..band
        };
        if passed > 0 || end == rows.len {
            band = close(band);
        }
        next_edge += passed;
    }
    channels[rows.len..].fill(bands as i32 - 1);
    bands
}

/// The weights up to which bands reach, rising, and then more than any node has.
#[inline(always)]
fn edges(rows: usize, total: i32) -> [i32; MOST_BANDS] {
    // By chance alone a side's median moves by about one over the root of the rows.
    let (nearest_middle, nearest_end) = (0.3 / (rows as f64).sqrt(), 0.5 / rows as f64);
    let steps = |first: f64, last: f64, count: usize| {
        let ratio = libm::pow(last / first, 1.0 / (count - 1) as f64);
        std::iter::successors(Some(first), move |share| Some(share * ratio)).take(count)
    };
    let from_middle =
        steps(0.4, nearest_middle, MIDDLE_EDGES).chain(steps(0.06, nearest_end, END_EDGES).map(|share| 0.5 - share));
    let shares = from_middle.flat_map(|distance| [0.5 - distance, 0.5 + distance]).chain([0.5]);
    let mut edges = [i32::MAX; MOST_BANDS];
    // The least target is a band too, so that there are two even if the greatest has nearly all the weight.
    edges
        .iter_mut()
        .zip(shares.chain([0.0]))
        .for_each(|(edge, share)| *edge = (share * f64::from(total)).ceil() as i32);
    edges.sort_unstable();
    edges
}
