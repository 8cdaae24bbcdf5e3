//! Changes to the data or the machine that must not change the forest.

use proptest::prelude::*;
use rforest::internals::dataset::{Dataset, Feature, Features, Task};
use rforest::internals::forest::Combine;
use rforest::internals::train::{self, Bags, Criterion, Purpose, Random, Settings, Trainer, UNWATCHED};

use crate::generated::*;
use crate::oracle::Oracle;

fn partition(dataset: &Dataset, settings: &Settings) -> Vec<Vec<usize>> {
    Oracle::new(dataset, settings.criterion).rows_by_node(&grow(dataset, settings))
}

proptest! {
    #![proptest_config(cases(60))]

    #[test]
    fn a_rising_transform_of_a_feature_keeps_the_partition(seed: u64, rows in 2..600usize, criterion in 0..6usize) {
        let settings = Settings { splitter: train::Splitter::Fast, ..exact_tree(CRITERIA[criterion]) };
        let dataset = table(seed, rows, settings.criterion.task());
        prop_assume!(can_train(&dataset, settings.criterion));
        let transforms: [fn(f64) -> f64; 3] = [|x| x * 1e-9, |x| x + 1.7e9, |x| x * x * x];
        let transform = |(feature, change): (&Feature, fn(f64) -> f64)| Feature::number(feature.values.to_vec().into_iter().map(change).collect::<Vec<_>>());
        let changed = Dataset { features: Features::new(dataset.features.iter().zip(transforms).map(transform).collect()), ..dataset.clone() };
        prop_assert_eq!(partition(&dataset, &settings), partition(&changed, &settings));
    }

    #[test]
    fn scaling_and_shifting_the_target_carry_through(seed: u64, rows in 2..300usize, mae: bool, change in 0..4usize) {
        let (scale, shift) = [(2f64.powi(-30), 0.0), (1.0, 1e9), (2f64.powi(-900), 0.0), (2f64.powi(400), 0.0)][change];
        let settings = Settings { min_split: 8, ..exact_tree(if mae { Criterion::Mae } else { Criterion::Mse }) };
        let mut dataset = table(seed, rows, Task::Regression);
        dataset.target.values.iter_mut().for_each(|value| *value = (*value * 1024.0).round() / 1024.0);
        dataset.weights.iter_mut().flatten().for_each(|weight| *weight = weight.ceil());
        let changed = Dataset { target: numbers(dataset.target.values.iter().map(|y| y * scale + shift).collect()), ..dataset.clone() };
        let predict = |dataset: &Dataset| train::fit(dataset, &settings).unwrap().predict(&dataset.features).values;
        for (plain, changed) in predict(&dataset).into_iter().zip(predict(&changed)) {
            prop_assert!(((changed - shift) / scale - plain).abs() < 1e-5, "{plain} became {changed}");
        }
    }

    #[test]
    fn whole_weights_equal_repeated_rows(seed: u64, rows in 2..150usize, criterion in 0..6usize) {
        let settings = exact_tree(CRITERIA[criterion]);
        let plain = Dataset { weights: None, ..table(seed, rows, settings.criterion.task()) };
        prop_assume!(can_train(&plain, settings.criterion));
        let times = |row: usize| 1 + (row * row + seed as usize % 5) % 4;
        let weighted = Dataset { weights: Some(column(rows, |row| times(row) as f64)), ..plain.clone() };
        let repeated = plain.take(&(0..rows).flat_map(|row| vec![row as u32; times(row)]).collect::<Vec<_>>());
        let unseen = table(seed.wrapping_add(1), 200, settings.criterion.task()).features;
        let predict = |dataset: &Dataset| train::fit(dataset, &settings).unwrap().predict(&unseen).values;
        for (weighted, repeated) in predict(&weighted).into_iter().zip(predict(&repeated)) {
            prop_assert!((weighted - repeated).abs() < 1e-9);
        }
    }

    #[test]
    fn gini_and_mse_agree_on_labels_of_zero_and_one(seed: u64, rows in 2..300usize) {
        let mut dataset = table(seed, rows, Task::Classification);
        dataset.target = classes(dataset.target.values.iter().map(|class| class % 2.0).collect());
        let loss = |dataset: &Dataset, criterion| {
            let sides = partition(dataset, &Settings { max_depth: Some(1), ..exact_tree(criterion) });
            sides.iter().map(|rows| Oracle::new(dataset, Criterion::Mse).loss(rows)).sum::<f64>()
        };
        let as_numbers = Dataset { target: numbers(dataset.target.values.clone()), ..dataset.clone() };
        prop_assert!((loss(&dataset, Criterion::Gini) - loss(&as_numbers, Criterion::Mse)).abs() < 1e-4);
    }

    #[test]
    fn a_row_predicts_the_same_alone_as_in_a_batch(seed: u64, rows in 1..700usize, kind in 0..4usize) {
        let (task, combine) = [
            (Task::Classification, Combine::Mean),
            (Task::Classification, Combine::Majority),
            (Task::Regression, Combine::Mean),
            (Task::Regression, Combine::Median),
        ][kind];
        let dataset = table(seed, rows, task);
        let forest = train::fit(&dataset, &Settings { trees: 6, combine, min_split: 9, ..Settings::new(task, rows) }).unwrap();
        let together = forest.predict(&dataset.features);
        for (row, expected) in together.rows().enumerate().step_by(37) {
            prop_assert_eq!(&forest.predict_rows(&dataset.features, row..row + 1, forest.combine).values, expected);
            prop_assert!(task == Task::Regression || (expected.iter().sum::<f64>() - 1.0).abs() < 1e-12);
        }
    }
}

#[test]
fn neither_threads_nor_batches_change_a_tree() {
    // Large enough that the trees fork into branches.
    let dataset = table(3, 60_000, Task::Regression);
    let settings = Settings { trees: 6, ..Settings::for_dataset(&dataset) };
    let pool = |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    let alone = pool(1).install(|| train::fit(&dataset, &settings).unwrap());
    assert_eq!(alone, pool(5).install(|| train::fit(&dataset, &settings).unwrap()));
    assert_eq!(alone.trees[4..], Trainer::new(&dataset).unwrap().grow(&settings, 4..6, UNWATCHED).unwrap().trees);
    assert_ne!(alone, train::fit(&dataset, &Settings { seed: 1, ..settings }).unwrap());
}

#[test]
fn threads_that_share_a_node_find_the_same_split() {
    let pool = |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    for (task, splitter) in [(Task::Regression, train::Splitter::Exact), (Task::Classification, train::Splitter::Fast)]
    {
        let mut dataset = table(5, 70_000, task);
        // A constant feature must be passed over, and a repeated one ties with its twin.
        let more = [Feature::number(vec![1.0; 70_000]), dataset.features[0].clone()];
        dataset.features = Features::new(dataset.features.iter().cloned().chain(more).collect());
        for seed in 0..4 {
            let max_features = train::FeatureCount::Count(3);
            let settings = Settings {
                trees: 1,
                max_depth: Some(4),
                max_features,
                splitter,
                seed,
                ..Settings::for_dataset(&dataset)
            };
            let fit = || train::fit(&dataset, &settings).unwrap();
            assert_eq!(pool(1).install(fit), pool(6).install(fit));
        }
    }
}

/// A saved model's bags are drawn again from its seed, so these draws may never change.
#[test]
fn random_draws_are_pinned() {
    let mut random = Random::new(7, Purpose::Growth, 3);
    assert_eq!([(); 4].map(|()| random.below(1000)), [906, 366, 820, 777]);
    let dataset = table(0, 8, Task::Regression);
    assert_eq!(Bags::new(&dataset, &Settings::for_dataset(&dataset)).counts(2), [1, 2, 0, 0, 1, 0, 1, 3]);
}
