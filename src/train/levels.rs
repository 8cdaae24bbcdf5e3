//! Orders a category's levels for one tree, after which it is split like a number.
//!
//! Levels are sorted by their mean target, which makes the best subset a prefix; with many classes, by the first
//! principal component of their class shares. Only the tree's own bag is used, so out-of-bag scores stay honest.
//!
//! Each row helps to place its own level, which makes the feature look better to the tree than it is. Three guards
//! limit that, chosen on titanic, ames, adult, airline and flights: means are smoothed, a level with a single row stays
//! in the middle, and if the means differ mostly by chance the levels keep the order of their names.

use std::ops::Range;

use super::ranks::RankedColumn;

/// Each level's mean is pulled towards the overall mean as if it had this many more rows.
const PRIOR_ROWS: f64 = 10.0;
/// The means must vary this many times as much as chance would make them.
const LEAST_VARIANCE_RATIO: f64 = 2.0;
const POWER_ITERATIONS: usize = 8;

/// A tree's rows, ready to be summed by the levels of any category.
pub struct CategoryStats {
    rows: Vec<u32>,
    /// For each row: 1, its weight, that squared, and weight × target, where a row's own class counts as 1.
    stats: Vec<[f64; 4]>,
    /// Each class present and its rows. A numeric target is one run.
    runs: Vec<Range<usize>>,
    /// For each run, the overall mean of its amount, and of its square.
    means: Vec<[f64; 2]>,
    weight: f64,
}

#[derive(Clone, Copy, Default)]
struct Level {
    rows: f64,
    weight: f64,
    squared_weights: f64,
    /// Weight × the distance of its mean from the overall mean.
    excess: f64,
}

/// The weight of one class in one level. A numeric target is a single class, with weight × target.
struct Cell {
    rank: usize,
    class: usize,
    sum: f64,
}

struct Tally<'a> {
    levels: Vec<Level>,
    cells: Vec<Cell>,
    means: &'a [[f64; 2]],
    weight: f64,
    prior: f64,
}

impl CategoryStats {
    /// Given each row's number, weight and target. Classes must be in rising order.
    pub fn new(rows: impl ExactSizeIterator<Item = (u32, f64, f64)> + Clone, has_classes: bool) -> Self {
        let (len, targets): (_, Vec<f64>) = (rows.len(), rows.clone().map(|(.., target)| target).collect());
        let (least, most) = targets.iter().fold((f64::MAX, f64::MIN), |(least, most), &next| {
            (if next < least { next } else { least }, if next > most { next } else { most })
        });
        let (middle, per_range) = (targets[len / 2], 1.0 / (most - least).max(f64::MIN_POSITIVE));
        let amount = |target: f64| if has_classes { 1.0 } else { (target - middle) * per_range };
        let stats: Vec<_> =
            rows.clone().map(|(_, weight, target)| [1.0, weight, weight * weight, weight * amount(target)]).collect();

        let (mut runs, mut sums, mut weight) = (Vec::<Range<usize>>::new(), Vec::new(), 0.0);
        while let start = runs.last().map_or(0, |run| run.end)
            && start < len
        {
            let end = if has_classes { targets.partition_point(|&target| target <= targets[start]) } else { len };
            let mut run_sums = [0.0; 2];
            for (&[_, row_weight, _, sum], &target) in stats[start..end].iter().zip(&targets[start..]) {
                weight += row_weight;
                run_sums = [run_sums[0] + sum, run_sums[1] + sum * amount(target)];
            }
            runs.push(start..end);
            sums.push(run_sums);
        }
        let means = sums.into_iter().map(|sums| sums.map(|sum| sum / weight)).collect();
        Self { rows: rows.map(|(row, ..)| row).collect(), stats, runs, means, weight }
    }

    /// The ranks of the values that are present, first to last; none if they should stay as they are.
    pub fn order_levels(&self, column: &RankedColumn) -> Option<Vec<u32>> {
        let mut tally = Tally::new(self, column);
        let direction = tally.principal_direction();
        tally.is_informative(&direction).then(|| {
            let scores: Vec<f64> = tally.levels.iter().map(|level| tally.score(level)).collect();
            let mut order: Vec<u32> = (u32::from(column.has_missing)..scores.len() as u32).collect();
            order.sort_by(|&a, &b| scores[a as usize].total_cmp(&scores[b as usize]));
            order
        })
    }
}

impl<'a> Tally<'a> {
    fn new(bag: &'a CategoryStats, column: &RankedColumn) -> Self {
        let (mut levels, mut cells) = (vec![Level::default(); column.distinct], Vec::new());
        let mut sums = vec![[0.0; 4]; levels.len()];
        for (class, run) in bag.runs.iter().enumerate() {
            let ranks = bag.rows[run.clone()].iter().map(|&row| column.rank(row as usize));
            for (rank, stats) in ranks.clone().zip(&bag.stats[run.clone()]) {
                sums[rank] = std::array::from_fn(|part| sums[rank][part] + stats[part]);
            }
            let count = sums.len();
            let collect = |rank: usize| {
                let ([rows, weight, squared_weights, sum], level) =
                    (std::mem::take(&mut sums[rank]), &mut levels[rank]);
                (level.rows, level.weight) = (level.rows + rows, level.weight + weight);
                level.squared_weights += squared_weights;
                cells.extend((rows > 0.0).then_some(Cell { rank, class, sum }));
            };
            // Visiting whichever are fewer keeps many classes × many levels linear in the rows.
            if run.len() < count { ranks.for_each(collect) } else { (0..count).for_each(collect) }
        }
        let prior = PRIOR_ROWS * bag.weight / bag.rows.len() as f64;
        Self { levels, cells, means: &bag.means, weight: bag.weight, prior }
    }

    fn score(&self, level: &Level) -> f64 {
        if level.rows > 1.0 { level.excess / (level.weight + self.prior) } else { 0.0 }
    }

    /// The mix of classes along which levels differ most. Leaves each level's excess measured along it.
    fn principal_direction(&mut self) -> Vec<f64> {
        // A fixed start that is not parallel to the all-ones direction, along which shares do not vary.
        let mut direction: Vec<f64> = (0..self.means.len()).map(|class| (class as f64 + 1.0).sqrt()).collect();
        self.project(&direction);
        for _ in 0..if self.means.len() > 2 { POWER_ITERATIONS } else { 0 } {
            let scores: Vec<f64> = self.levels.iter().map(|level| self.score(level)).collect();
            let pull: f64 = self.levels.iter().zip(&scores).map(|(level, score)| level.weight * score).sum();
            direction.iter_mut().zip(self.means).for_each(|(component, mean)| *component = -pull * mean[0]);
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
        let sums = |least_rows: f64| {
            let levels = self.levels.iter().filter(|level| level.rows >= least_rows);
            levels.fold((0.0, 0.0), |(between, freedom), level| {
                (between + level.excess * level.excess / level.weight, freedom + level.squared_weights / level.weight)
            })
        };
        let mean = self.mean_along(direction);
        let mean_square: f64 = self.means.iter().zip(direction).map(|(mean, part)| mean[1] * part * part).sum();
        let ((all_between, all_freedom), (between, freedom)) = (sums(1.0), sums(2.0));
        let within = (self.weight * (mean_square - mean * mean) - all_between) / (self.weight - all_freedom);
        between > LEAST_VARIANCE_RATIO * freedom * within
    }
}
