//! A node's rows while no thread works on them: the planes of [`RowStack`](super::rows::RowStack), one after another.
//!
//! A tree has one buffer of its own. A thread that takes a branch unpacks it, and packs the branches that it forks into
//! the space that this frees. So growing depth first allocates nothing for rows, and touches no fresh pages.

use fearless_simd::{Simd, f32x16, f64x8, i32x16, prelude::*};
use fearless_simd_macros::simd;

use super::rows::{PLANES, joined, planes_for};
use crate::simd::{LANES, blocks_for, count_lanes, lane_numbers, lanes_before, store_chosen};

/// What a tree's rows are packed from, all in sorted order but `counts`.
#[derive(Clone, Copy)]
pub struct Bag<'a> {
    pub order: &'a [u32],
    pub counts: &'a [u16],
    pub weights: Option<&'a [f32]>,
}

/// Rows are fetched this many at a time, since loading a block that was just stored word by word stalls the processor.
const STRIP: usize = 16 * LANES;

/// Packs the `len` rows that are in the bag, and returns their total weight. `target` gives the halves of a row's
/// target, from its place and its number.
#[simd]
pub fn pack_bag<S: Simd, T: Fn(usize, usize) -> [i32; 2]>(
    simd: S,
    Bag { order, counts, weights }: Bag,
    target: T,
    (len, has_classes): (usize, bool),
    packed: &mut Vec<i32>,
) -> f64 {
    // Whole blocks are stored, so the planes start out a block apart.
    let (planes, room) = (planes_for(has_classes), len + LANES);
    packed.resize(planes * room, 0);
    let (mut done, mut total, mut strip) = (0, f64x8::splat(simd, 0.0), [[0; STRIP]; PLANES]);
    for (first, rows) in (0..).step_by(STRIP).zip(order.chunks(STRIP)) {
        for (index, &row) in rows.iter().enumerate().take(STRIP) {
            strip[0][index] = counts[row as usize].into();
            strip[1][index] = weights.map_or(1.0, |all| all[first + index]).to_bits() as i32;
            [strip[2][index], strip[3][index]] = target(first + index, row as usize);
        }
        for block in 0..blocks_for(rows.len()) {
            let plane = |plane: usize| i32x16::from_slice(simd, &strip[plane][block * LANES..][..LANES]);
            let chosen = plane(0).simd_gt(0) & lanes_before(simd, rows.len(), block);
            let own = plane(0).to_float::<f32x16<S>>() * plane(1).bitcast::<f32x16<S>>();
            let own = chosen.select(own, f32x16::splat(simd, 0.0));
            let words = [lane_numbers(simd) + (first + block * LANES) as i32, own.bitcast(), plane(2), plane(3)];
            for (plane, &words) in words[..planes].iter().enumerate() {
                store_chosen(words, chosen, &mut packed[plane * room + done..]);
            }
            done += count_lanes(chosen);
            total += own.widen().0 + own.widen().1;
        }
    }
    (1..planes).for_each(|plane| packed.copy_within(plane * room..plane * room + len, plane * len));
    packed.truncate(planes * len);
    total.reduce_sum()
}

/// Each row's number, weight and target.
pub fn rows(packed: &[i32], has_classes: bool) -> impl ExactSizeIterator<Item = (u32, f64, f64)> + Clone {
    let len = packed.len() / planes_for(has_classes);
    (0..len).map(move |row| {
        let word = |plane: usize| packed[plane * len + row];
        let target = if has_classes { word(2).into() } else { joined([word(2), word(3)]) };
        (word(0) as u32, f32::from_bits(word(1) as u32).into(), target)
    })
}
