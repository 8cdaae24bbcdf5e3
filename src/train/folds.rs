//! Deals rows into folds or a holdout, so that each part has the same mix of targets and no group is divided.

use super::{Purpose, Random};
use crate::dataset::{Dataset, Output};

/// Each row's part, where part i should get `shares[i]` of the rows.
pub fn deal(dataset: &Dataset, shares: &[f64], seed: u64) -> Vec<usize> {
    let group_of = |row: usize| dataset.groups.as_ref().map_or(row, |groups| groups[row] as usize);
    let groups = (0..dataset.rows()).map(group_of).max().map_or(0, |last| last + 1);
    let mut sizes_and_sums = vec![(0.0, 0.0); groups];
    for (row, target) in dataset.target.values.iter().enumerate() {
        let (size, sum) = &mut sizes_and_sums[group_of(row)];
        (*size, *sum) = (*size + 1.0, *sum + target);
    }

    // Groups are dealt in order of mean target, so similar ones go to different parts. A numeric target is first cut
    // into bands, or the seed would have nothing left to decide.
    let mut random = Random::new(seed, Purpose::Folds, 0);
    let mut order: Vec<usize> = (0..groups).filter(|&group| sizes_and_sums[group].0 > 0.0).collect();
    random.shuffle(&mut order);
    let mean = |group: usize| sizes_and_sums[group].1 / sizes_and_sums[group].0;
    order.sort_by(|&a, &b| mean(a).total_cmp(&mean(b)));
    if !matches!(dataset.target.output, Output::Classes(_)) {
        let band = order.len().div_ceil(10).max(1);
        order.chunks_mut(band).for_each(|band| random.shuffle(band));
    }

    let (mut part_of_group, mut filled) = (vec![0; groups], vec![0.0; shares.len()]);
    for group in order {
        let size = sizes_and_sums[group].0;
        let fullness = |part: usize| (filled[part] + size / 2.0) / shares[part];
        let emptiest = (0..shares.len()).min_by(|&a, &b| fullness(a).total_cmp(&fullness(b))).unwrap_or(0);
        filled[emptiest] += size;
        part_of_group[group] = emptiest;
    }
    (0..dataset.rows()).map(|row| part_of_group[group_of(row)]).collect()
}
