//! Seeded random tables, and settings for single trees.

use proptest::test_runner::{Config, RngSeed};
use rforest::internals::dataset::{Dataset, Feature, Output, Target, Task};
use rforest::internals::forest::{Predictions, Tree};
use rforest::internals::metrics::Outcomes;
use rforest::internals::train::{self, Criterion, FeatureCount, Purpose, Random, Sampling, Settings, Splitter};

pub const CRITERIA: [Criterion; 6] =
    [Criterion::Gini, Criterion::Entropy, Criterion::Mse, Criterion::FriedmanMse, Criterion::Mae, Criterion::Poisson];

pub fn cases(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub fn random(seed: u64) -> Random {
    Random::new(seed, Purpose::Explanation, 0)
}

pub fn column(rows: usize, value: impl FnMut(usize) -> f64) -> Vec<f64> {
    (0..rows).map(value).collect()
}

pub fn numbers(values: Vec<f64>) -> Target {
    Target::new(values, Output::Number)
}

pub fn classes(values: Vec<f64>) -> Target {
    let output = Output::Classes(values.iter().copied().fold(1.0, f64::max) as usize + 1);
    Target::new(values, output)
}

/// Predictions beside the truth, with every row counting once.
pub fn outcomes(predictions: Predictions, actual: &[f64]) -> Outcomes {
    let points = predictions.points();
    Outcomes::new(predictions, points, actual.iter().map(|&actual| (actual, 1.0)))
}

/// Number features with ties, gaps and constants, a target that partly follows them, and sometimes weights.
pub fn table(seed: u64, rows: usize, task: Task) -> Dataset {
    let mut random = random(seed);
    let mut feature = || {
        let distinct = [1, 2, 3, 17, 300, 1 << 30][random.below(6)];
        let (gaps, unit) = ([0.0, 0.0, 0.2, 0.7][random.below(4)], [1.0, 0.37][random.below(2)]);
        let value = |_| if random.unit() < gaps { f64::NAN } else { (random.below(distinct) as f64 - 8.0) * unit };
        (column(rows, value), distinct as f64 * unit)
    };
    let features = [feature(), feature(), feature()];
    let (kinds, noise) = ([2, 2, 3, 9][random.below(4)] as f64, random.unit());
    let whole = task == Task::Classification || random.below(2) == 0;
    let target = column(rows, |row| {
        let signal: f64 = features.iter().map(|(values, span)| (values[row] / span).abs().min(1.0)).sum::<f64>() / 3.0;
        let value = (noise * random.unit() + (1.0 - noise) * signal) * kinds;
        if whole { value.floor().min(kinds - 1.0) } else { value }
    });
    let weights = match random.below(3) {
        0 => None,
        1 => Some(column(rows, |_| 1.0 + random.below(4) as f64)),
        _ => Some(column(rows, |_| f64::from((0.01 + 5.0 * random.unit()) as f32))),
    };
    let target = if task == Task::Classification { classes(target) } else { numbers(target) };
    Dataset {
        weights,
        ..Dataset::new(features.into_iter().map(|(values, _)| Feature::number(values)).collect(), target)
    }
}

/// One full tree on all rows that tries every feature and threshold.
pub fn exact_tree(criterion: Criterion) -> Settings {
    Settings {
        trees: 1,
        criterion,
        splitter: Splitter::Exact,
        sampling: Sampling::None,
        max_features: FeatureCount::All,
        min_split: 2,
        ..Settings::new(criterion.task(), 0)
    }
}

pub fn grow(dataset: &Dataset, settings: &Settings) -> Tree {
    train::fit(dataset, settings).unwrap().trees.remove(0)
}

pub fn can_train(dataset: &Dataset, criterion: Criterion) -> bool {
    criterion != Criterion::Poisson || dataset.target.values.iter().any(|&value| value > 0.0)
}
