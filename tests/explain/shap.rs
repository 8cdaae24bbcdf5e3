//! SHAP values against their definition.

use proptest::prelude::*;
use rforest::internals::dataset::{Dataset, Feature};
use rforest::internals::explain::{Columns, Shap, UNFOLLOWED};
use rforest::internals::forest::{Combine, Forest, LevelPlaces, Node, Tree};
use rforest::internals::train::{self, Criterion, Settings};

use crate::generated::{cases, column, exact_tree, numbers, random};
use crate::support::{mixed, task};

/// A tree's answer when only the features that are `Some` are known, and the rest are averaged over.
fn expected(tree: &Tree, combine: Combine, output: usize, row: &[Option<f64>]) -> f64 {
    let (weights, mut answers) = (tree.weights(), vec![0.0; tree.shape.node_count()]);
    for (index, node) in tree.shape.nodes().enumerate().rev() {
        match node {
            Node::Leaf(leaf) => combine
                .outputs(tree.leaves.get(leaf), |which, value| answers[index] += f64::from(which == output) * value),
            Node::Split { split, left } => {
                let place = |value: f64| match tree.shape.places(split.feature) {
                    Some(places) if !value.is_nan() => LevelPlaces::value(Some(places), value as usize),
                    _ => value,
                };
                answers[index] = match row[split.feature].map(place) {
                    None => (answers[left] * weights[left] + answers[left + 1] * weights[left + 1]) / weights[index],
                    Some(value) if value.is_nan() => answers[left + usize::from(split.missing_right)],
                    Some(value) => answers[left + usize::from(value > split.threshold)],
                }
            }
        }
    }
    answers[0]
}

/// The base, and Shapley's sum over every set of columns.
fn brute_force(forest: &Forest, columns: &Columns, output: usize, row: &[f64]) -> (f64, Vec<f64>) {
    let worth = |set: usize| {
        let known: Vec<_> = (0..row.len())
            .map(|feature| (set >> columns.of_feature(feature) & 1 == 1).then_some(row[feature]))
            .collect();
        forest.trees.iter().map(|tree| expected(tree, forest.combine, output, &known)).sum::<f64>()
            / forest.trees.len() as f64
    };
    let (count, factorial) = (columns.count(), |n: usize| (1..=n).product::<usize>() as f64);
    let worths: Vec<f64> = (0..1 << count).map(worth).collect();
    let share = |column: usize| {
        let gain = |set: usize| {
            let size = set.count_ones() as usize;
            factorial(size) * factorial(count - size - 1) / factorial(count) * (worths[set | 1 << column] - worths[set])
        };
        (0..1 << count).filter(|set| set >> column & 1 == 0).map(gain).sum()
    };
    (worths[0], (0..count).map(share).collect())
}

proptest! {
    #![proptest_config(cases(60))]

    #[test]
    fn values_equal_brute_force(seed in 0..1_000_000_u64, rows in 2..80_usize, classes: bool, grouped: bool, plain_mean: bool) {
        let dataset = mixed(seed, rows, task(classes));
        let combine = if plain_mean { Combine::Mean } else if classes { Combine::Majority } else { Combine::Median };
        let forest = train::fit(&dataset, &Settings { trees: 3, combine, seed, ..Settings::for_dataset(&dataset) }).unwrap();
        let columns = if grouped { Columns::with_widths([1, 2, 1]) } else { Columns::plain(4) };
        let outputs: Vec<usize> = (0..rows).map(|row| row % forest.output.width()).collect();
        let shap = Shap::new((&forest, &Default::default()), &dataset.features, &columns, &outputs, UNFOLLOWED);
        let values: Vec<Vec<f64>> = dataset.features.iter().map(|feature| feature.values.to_vec()).collect();
        for (row, found) in shap.rows().enumerate() {
            let (base, exact) = brute_force(&forest, &columns, outputs[row], &values.iter().map(|values| values[row]).collect::<Vec<_>>());
            prop_assert!(found.iter().zip(&exact).all(|(found, exact)| (found - exact).abs() < 1e-11), "{found:?} against {exact:?}");
            prop_assert!((shap.base[row] - base).abs() < 1e-11);
            prop_assert!((base + exact.iter().sum::<f64>() - shap.explained[row]).abs() < 1e-11);
        }
    }
}

#[test]
fn values_add_up_on_trees_hundreds_deep() {
    // Each row has a feature of its own, so a path holds hundreds of different ones; or all share one feature.
    let rows = 300; // Enough for the points to be taken in several passes.
    let own = (0..rows).map(|feature| Feature::number(column(rows, |row| f64::from(row == feature)))).collect();
    let mut random = random(1);
    let wide = Dataset::new(own, numbers(column(rows, |_| 1e6 + 1000.0 * random.unit())));
    let narrow = Dataset::new(
        vec![Feature::number(column(3000, |row| row as f64))],
        numbers(column(3000, |row| (row % 2) as f64)),
    );
    for dataset in [wide, narrow] {
        let forest = train::fit(&dataset, &exact_tree(Criterion::Mse)).unwrap();
        assert!(forest.trees[0].shape.depth() >= 299);
        let columns = Columns::plain(dataset.features.len());
        let shap = Shap::new(
            (&forest, &Default::default()),
            &dataset.features,
            &columns,
            &vec![0; dataset.rows()],
            UNFOLLOWED,
        );
        for (row, values) in shap.rows().enumerate() {
            let miss = shap.base[row] + values.iter().sum::<f64>() - dataset.target.values[row];
            assert!(miss.abs() < 1e-8, "row {row} is off by {miss}");
        }
    }
}
