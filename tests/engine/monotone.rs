//! Monotone effects: the answer never goes the wrong way, not even by rounding, and the search still finds the best cut.

use proptest::prelude::*;
use rforest::internals::dataset::{Dataset, Feature, Features, Task};
use rforest::internals::forest::{Combine, Forest, Node};
use rforest::internals::steps::{self, Steps};
use rforest::internals::train::{self, Criterion, Direction, Settings, Splitter, Trainer, UNWATCHED};

use crate::generated::*;

/// A random table whose classes, if it has any, are two.
fn ordered_table(seed: u64, rows: usize, task: Task) -> Dataset {
    let dataset = table(seed, rows, task);
    let halves = || classes(dataset.target.values.iter().map(|class| class % 2.0).collect());
    if task == Task::Regression { dataset } else { Dataset { target: halves(), ..dataset } }
}

/// In how many steps the answer went the wrong way, when each constrained feature of some rows was moved over its range.
fn wrong_steps(forest: &Forest, dataset: &Dataset, directions: &[Direction]) -> usize {
    let (mut random, mut wrong) = (random(7), 0);
    for (feature, rises) in directions.iter().enumerate().filter_map(|(at, direction)| Some((at, direction.rises()?))) {
        let own = &dataset.features[feature].values;
        let mut grid = column(60, |_| own.get(random.below(dataset.rows())));
        grid.retain(|value| !value.is_nan());
        grid.extend([f64::NEG_INFINITY, f64::INFINITY]);
        grid.sort_by(f64::total_cmp);
        // Each cell comes from a row of its own, so most of these rows lie where training had none.
        let cells = |(index, other): (usize, &Feature)| {
            let held = column(40, |_| other.values.get(random.below(dataset.rows())));
            let cell = |at: usize| if index == feature { grid[at % grid.len()] } else { held[at / grid.len()] };
            Feature { values: column(held.len() * grid.len(), cell).into(), ..*other }
        };
        let predictions = forest.predict(&Features::new(dataset.features.iter().enumerate().map(cells).collect()));
        let answers: Vec<f64> = predictions.rows().map(|row| row[row.len() - 1]).collect();
        let steps = answers.chunks(grid.len()).flat_map(|curve| curve.windows(2));
        wrong += steps.filter(|step| if rises { step[1] < step[0] } else { step[1] > step[0] }).count();
    }
    wrong
}

/// A target that waves along the first feature, and is smooth enough to be corrected.
fn waves(rows: usize, task: Task, noise: f64) -> Dataset {
    let mut random = random(3);
    let [a, b, c] = [(); 3].map(|()| column(rows, |_| random.unit()));
    let levels = column(rows, |_| random.below(5) as f64);
    let signal = |row: usize| a[row] + (14.0 * a[row]).sin() / 4.0 - b[row] + 2.0 * c[row] + levels[row] / 8.0;
    let values = column(rows, |row| signal(row) + noise * (random.unit() - 0.5));
    let target = if task == Task::Regression {
        numbers(values)
    } else {
        classes(column(rows, |row| f64::from(values[row] > 1.2)))
    };
    let with_gaps = column(rows, |row| if row % 9 == 0 { f64::NAN } else { a[row] });
    let features = [with_gaps, b, c].map(Feature::number).into_iter().chain([Feature::category(levels, 5)]);
    Dataset::new(features.collect(), target)
}

const WAVES: [Direction; 4] = [Direction::Increasing, Direction::Decreasing, Direction::Free, Direction::Free];

proptest! {
    #![proptest_config(cases(250))]

    #[test]
    fn no_forest_goes_the_wrong_way(
        seed: u64,
        rows in 5..600_usize,
        criterion in prop::sample::select(&CRITERIA[..]),
        splitter in prop::sample::select(&[Splitter::Fast, Splitter::Exact, Splitter::Random][..]),
        monotone in prop::collection::vec(prop::sample::select(&WAVES[..3]), 3),
        max_leaves in prop::option::weighted(0.3, 2..40_usize),
        min_leaf in 1..4_usize,
        votes: bool,
        ccp_alpha in prop::sample::select(&[0.0, 0.0, 0.002][..]),
    ) {
        let dataset = ordered_table(seed, rows, criterion.task());
        prop_assume!(can_train(&dataset, criterion));
        let vote = if criterion.task() == Task::Regression { Combine::Median } else { Combine::Majority };
        let combine = if votes { vote } else { Combine::Mean };
        let settings = Settings {
            trees: 7, criterion, splitter, monotone, max_leaves, min_leaf, ccp_alpha, combine, seed, ..Settings::for_dataset(&dataset)
        };
        prop_assert_eq!(wrong_steps(&train::fit(&dataset, &settings).unwrap(), &dataset, &settings.monotone), 0);
    }

    #[test]
    fn the_root_takes_the_best_cut_that_goes_the_right_way(seed: u64, rows in 5..400_usize, rises: bool) {
        let mut random = random(seed);
        let (x, y) = (column(rows, |_| random.below(90) as f64), column(rows, |_| random.unit()));
        let gain = |threshold: f64| {
            let [(left, low), (right, high)] = [true, false].map(|is_left| {
                let side = Vec::from_iter((0..rows).filter(|&row| (x[row] <= threshold) == is_left).map(|row| y[row]));
                (side.len() as f64, side.iter().sum::<f64>() / side.len() as f64)
            });
            if left * right > 0.0 && (high > low) == rises { left * right * (high - low) * (high - low) } else { 0.0 }
        };
        let monotone = vec![if rises { Direction::Increasing } else { Direction::Decreasing }];
        let dataset = Dataset::new(vec![Feature::number(x.clone())], numbers(y.clone()));
        let found = match grow(&dataset, &Settings { monotone, ..exact_tree(Criterion::Mse) }).shape.node(0) {
            Node::Split { split, .. } => gain(split.threshold),
            Node::Leaf(_) => 0.0,
        };
        prop_assert!(found >= 0.9999 * x.iter().map(|&cut| gain(cut)).fold(0.0, f64::max));
    }
}

#[test]
fn pruning_correcting_and_mixing_keep_the_order() {
    let mix = ["2:fast:2:5:1".parse().unwrap(), "1:random:all:5:2".parse().unwrap()];
    for task in [Task::Regression, Task::Classification] {
        let (mut pruned, mut corrected) = (false, false);
        for (noise, mix) in [(0.0, &[][..]), (0.0, &mix), (9.0, &[])] {
            let dataset = waves(2000, task, noise);
            let free = Settings { trees: 60, ..Settings::for_dataset(&dataset) };
            let grow = |settings| steps::grow(&Trainer::new(&dataset).unwrap(), settings, Steps::ALL, mix, UNWATCHED);
            let settings = Settings { monotone: WAVES.to_vec(), ..free.clone() };
            let (grown, loose) = (grow(&settings).unwrap(), grow(&free).unwrap());
            assert_eq!(wrong_steps(&grown.forest, &dataset, &WAVES), 0, "{task}, {noise}");
            assert!(wrong_steps(&loose.forest, &dataset, &WAVES) > 100);
            pruned |= grown.taken.min_split.is_some();
            corrected |= grown.taken.correcting_trees > 0;
        }
        assert!(pruned && corrected, "{task}: {pruned}, {corrected}");
    }
}

#[test]
fn forked_branches_keep_the_order_on_any_number_of_threads() {
    let dataset = waves(70_000, Task::Regression, 1.0);
    let settings = Settings { monotone: WAVES.to_vec(), splitter: Splitter::Fast, ..exact_tree(Criterion::Mse) };
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| train::fit(&dataset, &settings).unwrap())
    });
    assert!(one == three);
    assert_eq!(wrong_steps(&one, &dataset, &WAVES), 0);
}

#[test]
fn a_blank_may_answer_more_than_any_value() {
    let x = column(90, |row| if row < 30 { f64::NAN } else { (row / 60) as f64 });
    let y = column(90, |row| [9.0, 1.0, 2.0][row / 30]);
    let dataset = Dataset::new(vec![Feature::number(x)], numbers(y.clone()));
    for criterion in [Criterion::Mse, Criterion::Mae] {
        let settings = Settings { monotone: vec![Direction::Increasing], ..exact_tree(criterion) };
        assert_eq!(train::fit(&dataset, &settings).unwrap().predict(&dataset.features).values, y);
    }
}
