//! Out-of-bag estimates are what they claim to be, and are honest.

use proptest::prelude::*;
use rforest::internals::dataset::{Dataset, Feature, Output, Task};
use rforest::internals::forest::{Block, Combine, Forest, Predictions};
use rforest::internals::metrics::{Outcomes, Ranking, mean};
use rforest::internals::train::{self, Bags, Settings, folds};
use rforest::internals::uncertainty::{Calibration, Conformal, GroupOob, Oob, Quantiles};

use crate::generated::*;

fn fit_with_oob(dataset: &Dataset, settings: &Settings) -> (Forest, Oob) {
    let forest = train::fit(dataset, settings).unwrap();
    let oob = Oob::new(dataset, &Bags::new(dataset, settings), &forest);
    (forest, oob)
}

fn scored(oob: &Oob, dataset: &Dataset) -> Outcomes {
    outcomes(oob.predictions(&oob.rows()), &dataset.take(&oob.rows()).target.values)
}

/// A number whose noise grows with the first feature.
fn fanning_noise(seed: u64, rows: usize) -> Dataset {
    let mut random = random(seed);
    let [spread, level] = [(); 2].map(|()| column(rows, |_| random.unit()));
    let y =
        column(rows, |row| 3.0 * level[row] + 4.0 * spread[row] * spread[row] * (random.unit() + random.unit() - 1.0));
    Dataset::new(vec![Feature::number(spread), Feature::number(level)], numbers(y))
}

proptest! {
    #![proptest_config(cases(30))]

    #[test]
    fn a_row_is_predicted_by_exactly_the_trees_that_left_it_out(seed: u64, rows in 20..300usize, kind in 0..4usize) {
        let task = if kind < 2 { Task::Classification } else { Task::Regression };
        let combine = [Combine::Mean, Combine::Majority, Combine::Mean, Combine::Median][kind];
        let (dataset, settings) = (table(seed, rows, task), Settings { trees: 5, combine, min_split: 6, ..Settings::new(task, rows) });
        let (forest, oob) = fit_with_oob(&dataset, &settings);
        let bags: Vec<_> = (0..5).map(|tree| Bags::new(&dataset, &settings).left_out(tree)).collect();
        let all = oob.predictions(&oob.rows());
        let mut predicted = all.rows();
        for row in 0..rows {
            let trees: Vec<_> = (0..5).filter(|&tree| bags[tree].contains(row)).map(|tree| forest.trees[tree].clone()).collect();
            prop_assert_eq!(trees.len(), oob.voters(row) as usize);
            if !trees.is_empty() {
                let expected = Forest::plain(trees, forest.output, combine).predict_rows(&dataset.features, row..row + 1, combine).values;
                prop_assert!(predicted.next().unwrap().iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-9));
            }
        }
        prop_assert_eq!(predicted.next(), None);
    }

    #[test]
    fn two_groups_of_trees_pool_into_the_answers_of_one(seed: u64, has_classes: bool, first in 1..7usize) {
        let dataset = table(seed, 60, if has_classes { Task::Classification } else { Task::Regression });
        let settings = Settings { trees: 7, ..Settings::for_dataset(&dataset) };
        let (forest, left_out) = (train::fit(&dataset, &settings).unwrap(), Bags::new(&dataset, &settings).all_left_out(0..7));
        let [one, other, whole] = [0..first, first..7, 0..7]
            .map(|trees| GroupOob::new(&dataset, &forest.trees[trees.clone()], &left_out[trees], false, Combine::Mean));
        let pooled = one.pooled(&other, forest.output);
        prop_assert_eq!(&pooled.voters, &whole.voters);
        for row in (0..60).filter(|&row| whole.voters[row] > 0) {
            prop_assert!((pooled.means.get(row, 0) - whole.means.get(row, 0)).abs() + (pooled.noise(row) - whole.noise(row)).abs() < 1e-9);
        }
    }

    #[test]
    fn quantiles_are_those_of_the_weighted_training_rows(seed: u64, few in 5..120usize, has_large_leaves: bool) {
        let (rows, min_split) = if has_large_leaves { (3000 + 20 * few, 2500) } else { (few, 15) };
        let dataset = table(seed, rows, Task::Regression);
        let settings = Settings { trees: 4, min_split, ..Settings::for_dataset(&dataset) };
        let (forest, bags) = (train::fit(&dataset, &settings).unwrap(), Bags::new(&dataset, &settings));
        let levels = [0.0, 0.137, 0.531, 0.903, 1.0];
        let found = Quantiles::fill(&dataset, &bags, &forest.trees).predict(&forest.trees, (&dataset.features).into(), 0..1, &levels);

        let mut shares = vec![0.0; rows];
        for (number, leaves) in Block::leaves(&forest.trees, &dataset.features, 0..rows).iter().enumerate() {
            let (counts, leaf_weight) = (bags.counts(number), forest.trees[number].leaves.weight(leaves[0] as usize));
            for row in (0..rows).filter(|&row| leaves[row] == leaves[0]) {
                shares[row] += f64::from(counts[row]) * dataset.weights.as_ref().map_or(1.0, |weights| weights[row]) / leaf_weight / 4.0;
            }
        }
        let share_where = |test: &dyn Fn(f64) -> bool| shares.iter().zip(&dataset.target.values).filter(|(_, y)| test(**y)).map(|(share, _)| share).sum::<f64>();
        prop_assert!(found.is_sorted());
        for (level, quantile) in levels.into_iter().zip(found) {
            prop_assert!(share_where(&|y| y <= quantile) >= level - 1e-6 && share_where(&|y| y < quantile) <= level + 1e-6);
        }
    }
}

#[test]
fn on_pure_noise_oob_is_at_chance() {
    let mut random = random(11);
    let features = vec![
        Feature::category(column(3000, |_| random.below(500) as f64), 500),
        Feature::number(column(3000, |_| random.unit())),
    ];
    let plain = Dataset::new(features, classes(column(3000, |_| f64::from(random.unit() < 0.3))));
    let weighted = Dataset {
        weights: Some(plain.target.values.iter().map(|class| 1.0 + 50.0 * class).collect()),
        ..plain.clone()
    };
    for (dataset, balance) in [(&plain, false), (&plain, true), (&weighted, false)] {
        let (_, oob) = fit_with_oob(dataset, &Settings { trees: 60, balance, ..Settings::for_dataset(dataset) });
        let oob = scored(&oob, dataset);
        let auc = Ranking::map_classes(&oob, 2, |ranking| ranking.roc_auc())[1].unwrap();
        assert!(oob.actual.len() == 3000 && (auc - 0.5).abs() < 0.04, "AUC {auc}");
    }
}

#[test]
fn a_small_forest_foretells_the_error_of_a_large_one() {
    let dataset = fanning_noise(1, 3000);
    let oob = |trees| fit_with_oob(&dataset, &Settings { trees, ..Settings::for_dataset(&dataset) }).1;
    let error = |oob: &Oob| {
        let oob = scored(oob, &dataset);
        mean(oob.points.iter().zip(&oob.actual).map(|(predicted, actual)| (predicted - actual).powi(2)))
    };
    let (small, large) = (oob(15), error(&oob(300)));
    assert!(error(&small) > 1.08 * large);
    assert!((small.convergence(&dataset.target, None).unwrap().limit / large - 1.0).abs() < 0.04);
}

#[test]
fn intervals_cover_as_promised_and_follow_the_noise() {
    let (dataset, test) = (fanning_noise(1, 3000), fanning_noise(2, 4000));
    let (forest, oob) = fit_with_oob(&dataset, &Settings { trees: 100, ..Settings::for_dataset(&dataset) });
    let oob = scored(&oob, &dataset);
    let conformal = Conformal::fit(&oob, dataset.target.range());
    let predicted = forest.predict(&test.features);
    for level in [0.5, 0.9, 0.99] {
        let interval = conformal.at(level).unwrap();
        assert_eq!(interval.oob.coverage, interval.measure(&oob).coverage);
        let coverage = interval.measure(&outcomes(predicted.clone(), &test.target.values)).coverage;
        assert!((coverage - level).abs() < 0.03, "{coverage} at {level}");
    }
    let noise = test.features[0].values.to_vec();
    let width_where = |noisy: bool| {
        let bounds = |row: usize| conformal.at(0.9).unwrap().bounds(predicted.values[row], predicted.spreads[row]);
        mean((0..4000).filter(|&row| (noise[row] > 0.5) == noisy).map(bounds).map(|[lower, upper]| upper - lower))
    };
    assert!(width_where(true) > 2.0 * width_where(false));
}

#[test]
fn sets_of_classes_cover_as_promised() {
    let banded = |dataset: Dataset| Dataset {
        target: classes(dataset.target.values.iter().map(|y| y.clamp(0.0, 3.0).floor()).collect()),
        ..dataset
    };
    let (dataset, test) = (banded(fanning_noise(1, 3000)), banded(fanning_noise(2, 4000)));
    let (forest, oob) = fit_with_oob(&dataset, &Settings { trees: 150, ..Settings::for_dataset(&dataset) });
    let oob = scored(&oob, &dataset);
    let interval = Conformal::fit(&oob, dataset.target.range()).at(0.9).unwrap();
    let on_oob = interval.measure(&oob);
    assert!(
        (on_oob.coverage - interval.oob.coverage).abs() + (on_oob.mean_width - interval.oob.mean_width).abs() < 1e-12
    );
    let predicted = forest.predict(&test.features);
    assert!((interval.measure(&outcomes(predicted, &test.target.values)).coverage - 0.9).abs() < 0.025);
}

#[test]
fn calibration_recovers_the_true_probabilities() {
    let mut random = random(4);
    for true_offsets in [vec![0.0, -3.0], vec![0.0, -2.0, 1.0, -1.0]] {
        let (classes, truth) = (true_offsets.len(), Calibration { slope: 1.6, offsets: true_offsets });
        let mut shares = Predictions {
            values: column(60_000 * classes, |_| random.unit().powi(3)),
            ..Predictions::empty(Output::Classes(classes))
        };
        let mut actual = Vec::new();
        for row in shares.values.chunks_mut(classes) {
            let total: f64 = row.iter().sum();
            row.iter_mut().for_each(|share| *share /= total);
            let (mut probabilities, mut draw) = (row.to_vec(), random.unit());
            truth.apply(&mut probabilities);
            actual.push(
                probabilities
                    .iter()
                    .take_while(|&p| {
                        draw -= p;
                        draw > 0.0
                    })
                    .count()
                    .min(classes - 1) as f64,
            );
        }
        let fitted = Calibration::fit(&shares, &actual);
        assert!((fitted.slope - 1.6).abs() < 0.08, "{fitted:?}");
        assert!(
            fitted
                .offsets
                .iter()
                .zip(&truth.offsets)
                .all(|(found, expected)| (found - fitted.offsets[0] - expected).abs() < 0.15),
            "{fitted:?}"
        );
    }
}

#[test]
fn folds_share_out_each_class_and_keep_groups_whole() {
    let mut dataset =
        Dataset::new(vec![Feature::number(vec![0.0; 500])], classes(column(500, |row| f64::from(row % 50 == 0))));
    let parts = folds::deal(&dataset, &[0.2; 5], 0);
    let rows_in =
        |parts: &[usize], part: usize, step: usize| parts.iter().step_by(step).filter(|&&other| other == part).count();
    assert!((0..5).all(|part| (rows_in(&parts, part, 1), rows_in(&parts, part, 50)) == (100, 2)));
    assert_ne!(parts, folds::deal(&dataset, &[0.2; 5], 1));

    dataset.groups = Some((0..500).map(|row| row / 10).collect());
    let parts = folds::deal(&dataset, &[0.8, 0.2], 0);
    assert!(rows_in(&parts, 1, 1) == 100 && parts.chunks(10).all(|group| group == [group[0]; 10]));
}

#[test]
fn the_rows_left_out_are_those_that_were_never_drawn() {
    let dataset = table(1, 200, Task::Regression);
    let settings = Settings::for_dataset(&dataset);
    let bags = Bags::new(&dataset, &settings);
    assert!(bags.counts(3).iter().enumerate().all(|(row, &count)| bags.left_out(3).contains(row) == (count == 0)));
}
