//! Orders a category's levels for one tree, after which it is split like a number.
//!
//! Levels are sorted by their mean target, which makes the best subset a prefix; with many classes, by the first
//! principal component of their class shares. Only the tree's own bag is used, so out-of-bag scores stay honest.

use super::ranks::RankedColumn;

/// Each level's mean is pulled towards the overall mean as if it had this many more rows.
const PRIOR_ROWS: f64 = 10.0;
const POWER_ITERATIONS: usize = 8;

/// The ranks of the levels that the bag holds, first to last.
pub fn order_levels(column: &RankedColumn, weights: &[f32], targets: &[f64], has_classes: bool) -> Vec<u32> {
    let mut levels = vec![Level::default(); column.values.len()];
    // Weight by level and class, without zeros. For a numeric target, weight × target in a single class.
    let mut cells: Vec<Cell> = Vec::new();
    let mut rows = 0;
    for (row, (&weight, &target)) in weights.iter().zip(targets).enumerate() {
        let (rank, weight) = (column.rank(row), f64::from(weight));
        let (class, amount) = if has_classes { (target as usize, weight) } else { (0, weight * (target - targets[0])) };
        let level = &mut levels[rank];
        if cells.get(level.cell).is_none_or(|cell| (cell.rank, cell.class) != (rank, class)) {
            level.cell = cells.len();
            cells.push(Cell { rank, class, sum: 0.0 });
        }
        cells[level.cell].sum += amount;
        level.weight += weight;
        rows += usize::from(weight > 0.0);
    }

    let total: f64 = levels.iter().map(|level| level.weight).sum();
    let prior = std::env::var("PRIOR").map_or(PRIOR_ROWS, |p| p.parse().unwrap()) * total / rows as f64;
    let mut means = vec![0.0; cells.last().map_or(0, |cell| cell.class + 1)];
    cells.iter().for_each(|cell| means[cell.class] += cell.sum / total);
    // A fixed start that is not parallel to the all-ones direction, along which shares do not vary.
    let mut direction: Vec<f64> = (0..means.len()).map(|class| (class as f64 + 1.0).sqrt()).collect();
    project(&mut levels, &cells, &means, &direction, prior);
    for _ in 0..if means.len() > 2 { POWER_ITERATIONS } else { 0 } {
        let pull: f64 = levels.iter().map(|level| level.weight * level.score).sum();
        direction.iter_mut().zip(&means).for_each(|(component, mean)| *component = -pull * mean);
        cells.iter().for_each(|cell| direction[cell.class] += cell.sum * levels[cell.rank].score);
        let length = direction.iter().fold(f64::MIN_POSITIVE, |length, component| component.abs().max(length));
        direction.iter_mut().for_each(|component| *component /= length);
        project(&mut levels, &cells, &means, &direction, prior);
    }

    let present = u32::from(column.has_missing())..levels.len() as u32;
    let mut order: Vec<u32> = present.filter(|&rank| levels[rank as usize].weight > 0.0).collect();
    order.sort_by(|&a, &b| levels[a as usize].score.total_cmp(&levels[b as usize].score));
    order
}

#[derive(Clone, Copy, Default)]
struct Level {
    weight: f64,
    score: f64,
    /// Its latest cell. Rows come class by class, so no earlier one is needed again.
    cell: usize,
}

struct Cell {
    rank: usize,
    class: usize,
    sum: f64,
}

/// Scores each level by its smoothed distance from the overall mean, along `direction`.
fn project(levels: &mut [Level], cells: &[Cell], means: &[f64], direction: &[f64], prior: f64) {
    let mean: f64 = means.iter().zip(direction).map(|(mean, component)| mean * component).sum();
    levels.iter_mut().for_each(|level| level.score = -mean * level.weight);
    cells.iter().for_each(|cell| levels[cell.rank].score += cell.sum * direction[cell.class]);
    levels.iter_mut().for_each(|level| level.score /= level.weight + prior);
}
