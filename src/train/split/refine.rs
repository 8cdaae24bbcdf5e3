//! Tries every cut of a large node's feature, or every cut among the rows whose ranks lie in a window.

use fearless_simd::{Simd, prelude::*};
use fearless_simd_macros::simd;

use super::buckets::{Buckets, Separator, Span};
use super::case::Case;
use super::gain::SplitScorer;
use super::histogram::Histogram;
use super::pairs::{self, Running};
use super::row_stats::{Layer, LayerBuffers, RowStats, RowStatsBuffers};
use super::scan::{Cut, PLACES, Scan};
use super::scratch::{PAIRED_SCRATCH, Scratch};
use crate::simd::{Buffer, LANES, Lanes, blocks_for, count_lanes, lane_numbers, lanes_before, load, store_chosen};
use crate::train::partition::place_of;

/// About the most sums that one feature's buckets may take. Beyond it an exact search goes window by window.
const MOST_SUMS: usize = PLACES;

#[derive(Default)]
pub struct Refiner {
    picked: Picked,
    scratch: Buffer<i32>,
    running: Running,
    separator: Separator,
    histogram: Histogram,
}

/// The rows of a window: their places among all, and their ranks and amounts.
#[derive(Default)]
struct Picked {
    places: Buffer<i32>,
    ranks: Buffer<i32>,
    stats: RowStatsBuffers,
}

/// Some of a feature's ranks in a node.
#[derive(Clone, Copy)]
pub struct Window<'a> {
    pub ranks: &'a [Lanes],
    /// That of the feature in the whole node.
    pub span: Span,
    pub least: i32,
    pub most: i32,
}

impl Refiner {
    /// The best cut within `window`, and the last rank that it sends left.
    #[inline(always)]
    pub fn search<S: Simd, C: Case>(
        &mut self,
        simd: S,
        window: Window,
        all: RowStats,
        scorer: SplitScorer,
    ) -> (Cut, i32) {
        let (mut start, end) = (window.least.max(window.span.least), window.most.min(window.span.most));
        let fits = all.len * all.channels() <= MOST_SUMS;
        let (width, mut best) =
            (if fits { end + 1 } else { (MOST_SUMS / all.channels()).max(1) as i32 }, (Cut::NONE, 0));
        while start <= end {
            // The first window takes in the missing rows, for the cut that parts them from the rest.
            let (least, most) = (if start == window.span.least { 0 } else { start }, end.min(start + width - 1));
            let found = self.search_at_once::<S, C>(simd, Window { least, most, ..window }, all, scorer);
            (best, start) = (if found.0.beats(best.0) { found } else { best }, most + 1);
        }
        best
    }

    #[simd]
    fn search_at_once<S: Simd, C: Case>(
        &mut self,
        simd: S,
        window: Window,
        all: RowStats,
        scorer: SplitScorer,
    ) -> (Cut, i32) {
        let is_partial = window.least > 0 || window.most < window.span.most;
        let (all, mut plain) = (all.assuming::<C>(), PAIRED_SCRATCH);
        let Scratch { sums, missing, left_out } = Scratch::new::<C>(&mut plain, &mut self.scratch, all.channels());
        let len = if is_partial { self.picked.pick(simd, window, all) } else { all.len };
        all.sum_below(simd, window.ranks, window.least, left_out);
        let mut scan = Scan::new(simd, scorer.assuming::<C>(), missing, left_out);
        scan.start_feature(0, window.ranks, all, window.span.has_missing);
        let ranks = if is_partial { self.picked.ranks.blocks(0..blocks_for(len)) } else { window.ranks };
        match ranks {
            [] => {}
            [_] => {
                let picked = self.picked.stats.view::<S, LANES, C>(simd);
                pairs::offer_cuts::<S, LANES>(simd, &ranks[..1], picked, sums, &mut self.running, &mut scan);
            }
            [_, _] => {
                let picked = self.picked.stats.view::<S, { 2 * LANES }, C>(simd);
                pairs::offer_cuts::<S, { 2 * LANES }>(simd, &ranks[..2], picked, sums, &mut self.running, &mut scan);
            }
            _ => {
                let stats = if is_partial { self.picked.stats.view::<S, 0, C>(simd) } else { all };
                let span = Span::of(simd, ranks, window.span.has_missing);
                // Scanning a few empty buckets per row is cheaper than closing the gaps.
                let is_dense = span.width() * stats.channels() <= (8 * len).min(MOST_SUMS);
                let (codes, span) = if is_dense { (ranks, span) } else { self.separator.separate(simd, ranks, span) };
                let buckets = Buckets::fitted(span, 0);
                let layout = self.histogram.lay_out(buckets, stats);
                self.histogram.fill(simd, &[(codes, layout)], stats);
                self.histogram.offer_cuts(simd, layout, stats, sums, &mut scan);
                let cut = scan.finish();
                let code = buckets.top(cut.place(), span.has_missing);
                let row = if is_dense { None } else { place_of(simd, code, codes) };
                return (cut, row.map_or(code, |row| ranks.as_flattened()[row]));
            }
        }
        let cut = scan.finish();
        (cut, ranks.as_flattened().get(cut.place()).copied().unwrap_or(0))
    }
}

impl Picked {
    /// Returns how many rows there are.
    #[inline(always)]
    fn pick<S: Simd>(&mut self, simd: S, window: Window, all: RowStats) -> usize {
        let (places, mut len) = (self.places.room(window.ranks.len() + 1).as_flattened_mut(), 0);
        for (block, ranks) in window.ranks.iter().enumerate() {
            let ranks = load(simd, ranks);
            let chosen = ranks.simd_ge(window.least) & ranks.simd_le(window.most) & lanes_before(simd, all.len, block);
            store_chosen(lane_numbers(simd) + (block * LANES) as i32, chosen, &mut places[len..]);
            len += count_lanes(chosen);
        }
        let places = &places[..len];
        (self.stats.len, self.stats.has_counts) = (len, all.counts.is_some());
        take(window.ranks, places, &mut self.ranks, true);
        take_layer(all.target, places, &mut self.stats.target);
        if let Some(counts) = all.counts {
            take_layer(counts, places, &mut self.stats.counts);
        }
        len
    }
}

#[inline(always)]
fn take_layer(from: Layer, places: &[i32], to: &mut LayerBuffers) {
    take(from.weights, places, &mut to.weights, false);
    take(from.weighted_targets, places, &mut to.weighted_targets, from.has_runs());
    to.runs = from.ends.len();
    if from.has_runs() {
        for (to, &end) in to.ends.room(blocks_for(to.runs)).as_flattened_mut().iter_mut().zip(from.ends) {
            *to = places.partition_point(|&place| place < end) as i32;
        }
    }
}

/// Copies the items at `places`, and pads them with the last one or with zeros.
#[inline(always)]
fn take(from: &[Lanes], places: &[i32], to: &mut Buffer<i32>, repeat_last: bool) {
    let (mut last, to) = (0, to.room(blocks_for(places.len()) + 1).as_flattened_mut());
    for (to, &place) in to.iter_mut().zip(places) {
        last = from.as_flattened()[place as usize];
        *to = last;
    }
    to[places.len()..][..LANES].fill(if repeat_last { last } else { 0 });
}
