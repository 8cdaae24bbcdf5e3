//! Importance and selection, on tables whose truth is known.

use proptest::prelude::*;
use rforest::internals::dataset::{Dataset, Feature};
use rforest::internals::explain::{self, Columns, Decision, UNFOLLOWED};
use rforest::internals::forest::Block;
use rforest::internals::train::{self, Criterion, Settings};

use crate::generated::{self, can_train, cases, classes, column, exact_tree, numbers, random};
use crate::support::*;

/// Weight × impurity of some rows, from the definition.
fn impurity(dataset: &Dataset, criterion: Criterion, rows: &[usize]) -> f64 {
    let (weight, target) =
        (|row: usize| dataset.weights.as_ref().map_or(1.0, |weights| weights[row]), &dataset.target.values);
    let sum = |term: &dyn Fn(f64) -> f64| rows.iter().map(|&row| weight(row) * term(target[row])).sum::<f64>();
    let (total, mean) = (sum(&|_| 1.0), sum(&|y| y) / sum(&|_| 1.0));
    let share = |class: f64| sum(&|y| f64::from(y == class)) / total;
    match criterion {
        Criterion::Gini => sum(&|y| 1.0 - share(y)),
        Criterion::Entropy => sum(&|y| -share(y).log2()),
        Criterion::Poisson => sum(&|y| if y > 0.0 { y * (y / mean).ln() } else { 0.0 }),
        _ => sum(&|y| (y - mean) * (y - mean)),
    }
}

proptest! {
    #![proptest_config(cases(60))]

    #[test]
    fn gains_add_up_to_the_fall_from_the_root_to_the_leaves(seed in 0..1_000_000_u64, rows in 2..100_usize, which in 0..4_usize) {
        let criterion = [Criterion::Gini, Criterion::Entropy, Criterion::Mse, Criterion::Poisson][which];
        let dataset = generated::table(seed, rows, criterion.task());
        prop_assume!(can_train(&dataset, criterion));
        let forest = train::fit(&dataset, &Settings { max_depth: Some(3), ..exact_tree(criterion) }).unwrap();
        let leaves = Block::leaves(&forest.trees, &dataset.features, 0..rows).remove(0);
        let mut all: Vec<usize> = (0..rows).collect();
        all.sort_by_key(|&row| leaves[row]);
        let left: f64 = all.chunk_by(|&a, &b| leaves[a] == leaves[b]).map(|rows| impurity(&dataset, criterion, rows)).sum();
        let weight = dataset.weights.as_ref().map_or(rows as f64, |weights| weights.iter().sum());
        let found: f64 = explain::impurity_importance(&forest, criterion, &Columns::plain(3)).iter().map(|column| column.value).sum();
        prop_assert!((found - (impurity(&dataset, criterion, &all) - left) / weight).abs() < 1e-5);
    }
}

#[test]
fn only_plain_impurity_prefers_many_valued_noise_to_a_weak_flag() {
    let mut random = random(3);
    let row = |row: usize| {
        format!("{},{},{}", random.unit(), row % 2, ["a", "b"][(row + usize::from(random.unit() < 0.25)) % 2])
    };
    let folder = Sandbox::trained(&numbered("noise,flag,y", 400, row), "--trees 100 --plain");
    let ranking = |method: &str| folder.json(&format!("importance data.csv --method {method}"))["importance"].clone();
    assert_eq!(ranking("impurity")[0]["feature"], "noise");
    for method in ["permutation", "corrected"] {
        let ranking = ranking(method);
        assert_eq!(ranking[0]["feature"], "flag", "{method}");
        assert!(ranking[1]["value"].as_f64().unwrap().abs() < 0.3 * ranking[0]["value"].as_f64().unwrap(), "{ranking}");
    }
    assert_eq!(ranking("shap")[0]["feature"], "flag");
    let with_training = folder.json("train data.csv --target y --trees 100 --importance");
    assert_eq!(with_training["importance"], ranking("permutation"));
}

/// Four columns that matter, then fifty that do not: numbers, flags and categories.
fn needles(seed: u64, as_classes: bool) -> Dataset {
    let (rows, mut random) = (400, random(seed));
    let mut values: Vec<Vec<f64>> = (0..54).map(|_| column(rows, |_| random.unit())).collect();
    let signal = column(rows, |row| values[..4].iter().map(|values| values[row]).sum::<f64>() + 0.3 * random.unit());
    values[40..]
        .iter_mut()
        .zip([2.0, 12.0].iter().cycle())
        .for_each(|(values, levels)| values.iter_mut().for_each(|value| *value = (*value * levels).floor()));
    let feature = |(index, values): (usize, Vec<f64>)| {
        if index < 40 { Feature::number(values) } else { Feature::category(values, 12) }
    };
    let target =
        if as_classes { classes(signal.iter().map(|&y| f64::from(y > 2.15)).collect()) } else { numbers(signal) };
    Dataset::new(values.into_iter().enumerate().map(feature).collect(), target)
}

#[test]
fn selection_confirms_the_real_columns_among_fifty_of_noise() {
    for as_classes in [true, false] {
        let dataset = needles(5, as_classes);
        let settings = Settings { trees: 40, ..Settings::for_dataset(&dataset) };
        let verdicts = explain::boruta(&dataset, &Columns::plain(54), &settings, 20, UNFOLLOWED).unwrap();
        let count = |decision, verdicts: &[explain::Verdict]| {
            verdicts.iter().filter(|verdict| verdict.decision == decision).count()
        };
        assert_eq!(count(Decision::Confirmed, &verdicts[..4]), 4);
        assert!(count(Decision::Confirmed, &verdicts[4..]) <= 1 && count(Decision::Rejected, &verdicts[4..]) >= 45);
    }
}

#[test]
fn p_values_are_small_for_real_columns_and_seldom_for_noise() {
    let dataset = needles(6, true);
    let settings = Settings { trees: 200, ..Settings::for_dataset(&dataset) };
    let importance = explain::corrected_importance(&dataset, &Columns::plain(54), &settings, UNFOLLOWED).unwrap();
    let p_values: Vec<f64> = importance.iter().map(|column| column.p_value.unwrap()).collect();
    assert!(p_values[..4].iter().all(|&p| p < 0.01), "{p_values:?}");
    assert!(p_values[4..].iter().filter(|&&p| p < 0.05).count() <= 4, "{p_values:?}");
}
