//! A node's rows while no thread works on them: the planes of [`RowStack`](super::rows::RowStack), one after another.
//!
//! A tree has one buffer of its own. A thread that takes a branch unpacks it, and packs the branches that it forks into
//! the space that this frees. So growing depth first allocates nothing for rows, and touches no fresh pages.

use super::rows::{PLANES, joined, planes_for};
use crate::simd::SHIFTER;

/// Packs the `len` rows that have weight, given each row's weight and target. Returns their total weight.
pub fn pack_bag(rows: impl Iterator<Item = (f32, f64)>, len: usize, has_classes: bool, packed: &mut Vec<i32>) -> f64 {
    packed.resize(planes_for(has_classes) * len, 0);
    let mut planes = packed.chunks_exact_mut(len);
    let [ids, weights, highs, lows] = [(); PLANES].map(|()| planes.next().unwrap_or_default());
    let (mut place, mut total) = (0, 0.0);
    for (id, (weight, target)) in rows.enumerate() {
        if place == len {
            break;
        }
        (ids[place], weights[place]) = (id as i32, weight.to_bits() as i32);
        if has_classes {
            highs[place] = (target + SHIFTER).to_bits() as i32;
        } else {
            (highs[place], lows[place]) = ((target.to_bits() >> 32) as i32, target.to_bits() as i32);
        }
        place += usize::from(weight > 0.0);
        total += f64::from(weight);
    }
    total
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
