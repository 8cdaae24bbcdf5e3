//! Orders a category's levels for one tree, after which it is split like a number.
//!
//! Levels are sorted by their mean target, which makes the best subset a prefix; with many classes, by the first
//! principal component of their class shares. Only the tree's own bag is used, so out-of-bag scores stay honest.
//!
//! Each row helps to place its own level, which makes the feature look better to the tree than it is. Three guards
//! limit that, chosen on titanic, ames, adult, airline and flights: means are smoothed, a level with a single row stays
//! in the middle, and if the means differ mostly by chance the levels keep the order of their names.

use super::ranks::RankedColumn;

/// Each level's mean is pulled towards the overall mean as if it had this many more rows.
const PRIOR_ROWS: f64 = 10.0;
/// The means must vary this many times as much as chance would make them.
const LEAST_VARIANCE_RATIO: f64 = 2.0;
const POWER_ITERATIONS: usize = 8;

#[derive(Clone, Copy, Default)]
struct Level {
    rows: usize,
    weight: f64,
    squared_weights: f64,
    /// Weight × the distance of its mean from the overall mean.
    excess: f64,
    /// Its latest cell. Rows come class by class, so no earlier one is needed again.
    cell: usize,
}

/// The weight of one class in one level. A numeric target is a single class, with weight × target.
struct Cell {
    rank: usize,
    class: usize,
    sum: f64,
}

struct Tally {
    levels: Vec<Level>,
    cells: Vec<Cell>,
    /// The overall mean of each class's amount, and of its square.
    means: Vec<[f64; 2]>,
    weight: f64,
    prior: f64,
}

/// The ranks of the values that are present, first to last; none if they should stay as they are.
pub fn order_levels(column: &RankedColumn, weights: &[f32], targets: &[f64], has_classes: bool) -> Option<Vec<u32>> {
    let mut tally = Tally::new(column, weights, targets, has_classes);
    let direction = tally.principal_direction();
    tally.is_informative(&direction).then(|| {
        let scores: Vec<f64> = tally.levels.iter().map(|level| tally.score(level)).collect();
        let mut order: Vec<u32> = (u32::from(column.has_missing())..scores.len() as u32).collect();
        order.sort_by(|&a, &b| scores[a as usize].total_cmp(&scores[b as usize]));
        order
    })
}

impl Tally {
    fn new(column: &RankedColumn, weights: &[f32], targets: &[f64], has_classes: bool) -> Self {
        let (mut levels, mut cells) = (vec![Level::default(); column.values.len()], Vec::<Cell>::new());
        let (least, most) = (targets[0], targets[targets.len() - 1]);
        let mut means = vec![[0.0; 2]; if has_classes { most as usize + 1 } else { 1 }];
        let (middle, per_range) = (targets[targets.len() / 2], 1.0 / (most - least).max(f64::MIN_POSITIVE));
        let mut squares = 0.0;
        for (row, (&weight, &target)) in weights.iter().zip(targets).enumerate() {
            let (rank, weight) = (column.rank(row), f64::from(weight));
            let (class, amount) = if has_classes { (target as usize, 1.0) } else { (0, (target - middle) * per_range) };
            let level = &mut levels[rank];
            if cells.get(level.cell).is_none_or(|cell| (cell.rank, cell.class) != (rank, class)) {
                level.cell = cells.len();
                cells.push(Cell { rank, class, sum: 0.0 });
            }
            cells[level.cell].sum += weight * amount;
            squares += weight * amount * amount;
            level.rows += usize::from(weight > 0.0);
            level.weight += weight;
            level.squared_weights += weight * weight;
        }
        let weight: f64 = levels.iter().map(|level| level.weight).sum();
        cells.iter().for_each(|cell| means[cell.class][0] += cell.sum / weight);
        means.iter_mut().for_each(|mean| mean[1] = if has_classes { mean[0] } else { squares / weight });
        let prior = PRIOR_ROWS * weight / levels.iter().map(|level| level.rows).sum::<usize>() as f64;
        Self { levels, cells, means, weight, prior }
    }

    fn score(&self, level: &Level) -> f64 {
        if level.rows > 1 { level.excess / (level.weight + self.prior) } else { 0.0 }
    }

    /// The mix of classes along which levels differ most. Leaves each level's excess measured along it.
    fn principal_direction(&mut self) -> Vec<f64> {
        // A fixed start that is not parallel to the all-ones direction, along which shares do not vary.
        let mut direction: Vec<f64> = (0..self.means.len()).map(|class| (class as f64 + 1.0).sqrt()).collect();
        self.project(&direction);
        for _ in 0..if self.means.len() > 2 { POWER_ITERATIONS } else { 0 } {
            let scores: Vec<f64> = self.levels.iter().map(|level| self.score(level)).collect();
            let pull: f64 = self.levels.iter().zip(&scores).map(|(level, score)| level.weight * score).sum();
            direction.iter_mut().zip(&self.means).for_each(|(component, mean)| *component = -pull * mean[0]);
            self.cells.iter().for_each(|cell| direction[cell.class] += cell.sum * scores[cell.rank]);
            let length = direction.iter().fold(f64::MIN_POSITIVE, |length, component| component.abs().max(length));
            direction.iter_mut().for_each(|component| *component /= length);
            self.project(&direction);
        }
        direction
    }

    fn project(&mut self, direction: &[f64]) {
        let mean = self.mean_along(direction);
        self.levels.iter_mut().for_each(|level| level.excess = -mean * level.weight);
        self.cells.iter().for_each(|cell| self.levels[cell.rank].excess += cell.sum * direction[cell.class]);
    }

    fn mean_along(&self, direction: &[f64]) -> f64 {
        self.means.iter().zip(direction).map(|(mean, component)| mean[0] * component).sum()
    }

    /// A one-way analysis of variance. By chance, a level adds Σw²/Σw times the variance within levels to the sum of
    /// squares between them.
    fn is_informative(&self, direction: &[f64]) -> bool {
        let sums = |least_rows: usize| {
            let levels = self.levels.iter().filter(|level| level.rows >= least_rows);
            levels.fold((0.0, 0.0), |(between, freedom), level| {
                (between + level.excess * level.excess / level.weight, freedom + level.squared_weights / level.weight)
            })
        };
        let mean = self.mean_along(direction);
        let mean_square: f64 = self.means.iter().zip(direction).map(|(mean, part)| mean[1] * part * part).sum();
        let ((all_between, all_freedom), (between, freedom)) = (sums(1), sums(2));
        let within = (self.weight * (mean_square - mean * mean) - all_between) / (self.weight - all_freedom);
        between > LEAST_VARIANCE_RATIO * freedom * within
    }
}
