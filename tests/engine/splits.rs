//! Splits and leaves are what their definitions say.

use proptest::prelude::*;
use rforest::internals::dataset::{Dataset, Feature, Features, Task};
use rforest::internals::forest::{Block, Combine, Inputs, Leaf, Node};
use rforest::internals::train::{self, Criterion, Settings, Splitter};

use crate::generated::*;
use crate::oracle::Oracle;

/// Scores are single precision, so two splits closer than this share of the node's loss count as equally good.
const TOLERANCE: f64 = 2e-5;

/// Checks every node of the tree against brute force.
fn assert_best_splits(dataset: &Dataset, settings: &Settings) {
    let (tree, oracle) = (grow(dataset, settings), Oracle::new(dataset, settings.criterion));
    let reached = oracle.rows_by_node(&tree);
    for (node, rows) in tree.shape.nodes().zip(&reached) {
        let first = dataset.target.values[rows[0]];
        match node {
            Node::Split { left, .. } => {
                let loss = oracle.loss(&reached[left]) + oracle.loss(&reached[left + 1]);
                let best = oracle.best_loss(rows, settings.min_leaf);
                assert!(
                    (loss - best).abs() <= TOLERANCE * oracle.loss(rows),
                    "{loss} against {best} on {} rows",
                    rows.len()
                );
            }
            Node::Leaf(_)
                if settings.max_depth.is_some() || rows.iter().all(|&row| dataset.target.values[row] == first) => {}
            Node::Leaf(_) => assert_eq!(oracle.best_loss(rows, settings.min_leaf), f64::INFINITY, "a split was missed"),
        }
    }
}

proptest! {
    #![proptest_config(cases(150))]

    #[test]
    fn exact_splits_are_as_good_as_brute_force(seed: u64, rows in 2..130usize, criterion in 0..6usize, min_leaf in 0..5usize) {
        let criterion = CRITERIA[criterion];
        let dataset = table(seed, rows, criterion.task());
        prop_assume!(can_train(&dataset, criterion));
        assert_best_splits(&dataset, &Settings { min_leaf: min_leaf.max(1), ..exact_tree(criterion) });
    }

    #[test]
    fn bands_give_absolute_error_exactly_in_small_nodes_and_nearly_in_large(seed: u64, rows in 2..300usize, is_skewed: bool) {
        let mut dataset = table(seed, rows, Task::Regression);
        let [least, most] = dataset.target.range();
        prop_assume!(least < most);
        if is_skewed {
            dataset.target.values.iter_mut().for_each(|y| *y = (8.0 * (*y - least) / (most - least)).exp());
        }
        // With so few values every cut is tried, and only the bands are left to differ from brute force.
        let coarse = |own: &Feature| Feature::number(column(rows, |row| own.values.get(row).floor() % 15.0));
        dataset.features = Features::new(dataset.features.iter().map(coarse).collect());
        let settings = Settings { splitter: Splitter::Fast, ..exact_tree(Criterion::Mae) };
        if rows <= 48 {
            assert_best_splits(&dataset, &settings);
        }
        let (tree, oracle) = (grow(&dataset, &Settings { max_depth: Some(1), ..settings }), Oracle::new(&dataset, Criterion::Mae));
        if let [all, left, right] = &oracle.rows_by_node(&tree)[..] {
            let excess = oracle.loss(left) + oracle.loss(right) - oracle.best_loss(all, 1);
            prop_assert!(excess <= 0.02 * oracle.loss(all), "{excess} of {}", oracle.loss(all));
        }
    }

    #[test]
    fn leaves_hold_what_their_rows_say(seed: u64, rows in 1..400usize, criterion in 0..6usize, splitter in 0..3usize) {
        let (criterion, splitter) = (CRITERIA[criterion], [Splitter::Fast, Splitter::Exact, Splitter::Random][splitter]);
        let mut dataset = table(seed, rows, criterion.task());
        prop_assume!(can_train(&dataset, criterion));
        let levels = column(rows, |row| if row % 9 == 0 { f64::NAN } else { (dataset.target.values[row] * 7.0 + (row % 3) as f64).floor() % 11.0 });
        dataset.features = Features::new(dataset.features.iter().cloned().chain([Feature::category(levels, 11)]).collect());

        let forest = train::fit(&dataset, &Settings { splitter, min_split: 12, ..exact_tree(criterion) }).unwrap();
        let (tree, oracle) = (&forest.trees[0], Oracle::new(&dataset, criterion));
        let walked = &Block::leaves(&forest.trees, &dataset.features, 0..rows)[0];
        let close = |a: f64, b: f64| (a - b).abs() <= 1e-6 * a.abs().max(1.0);
        for (index, (rows, weight)) in oracle.rows_by_node(tree).iter().zip(tree.weights()).enumerate() {
            prop_assert!(close(weight, oracle.weight(rows)));
            let Node::Leaf(leaf) = tree.shape.node(index) else { continue };
            prop_assert!(rows.iter().all(|&row| walked[row] as usize == leaf));
            let leaf = tree.leaves.get(leaf);
            for part in if let Leaf::Distribution(classes) = leaf { classes } else { &[] } {
                prop_assert!(close(part.value.into(), oracle.sum(rows, |class| f64::from(class == f64::from(part.index)))));
            }
            match (leaf, criterion) {
                (Leaf::Number(value), Criterion::Mae) => prop_assert!(close(oracle.sum(rows, |y| (y - value).abs()), oracle.loss(rows))),
                (Leaf::Number(value), _) => {
                    prop_assert!(close(value, oracle.sum(rows, |y| y) / oracle.weight(rows)));
                    prop_assert!(criterion != Criterion::Poisson || value > 0.0);
                }
                _ => {}
            }
        }
    }
}

proptest! {
    #![proptest_config(cases(24))]

    #[test]
    fn exact_splits_of_large_nodes_are_as_good_as_brute_force(seed: u64, criterion in 0..6usize, min_leaf in 0..3usize) {
        let criterion = CRITERIA[criterion];
        let dataset = table(seed, 700, criterion.task());
        prop_assume!(can_train(&dataset, criterion));
        assert_best_splits(&dataset, &Settings { max_depth: Some(2), min_leaf: 1 + 40 * min_leaf, ..exact_tree(criterion) });
    }

    #[test]
    fn fast_splits_find_a_clean_boundary_exactly(seed: u64, boundary in 100..4900usize, gaps: bool, criterion in 0..6usize) {
        let criterion = CRITERIA[criterion];
        let mut random = random(seed);
        let x = column(5000, |row| if gaps && random.below(10) == 0 { f64::NAN } else { row as f64 * 0.1 });
        let missing_side = f64::from(seed.is_multiple_of(2));
        let y = column(5000, |row| if x[row].is_nan() { missing_side } else { f64::from(row >= boundary) });
        let target = if criterion.task() == Task::Classification { classes(y) } else { numbers(y.iter().map(|y| y + 1.0).collect()) };
        let dataset = Dataset::new(vec![Feature::number(x)], target);
        prop_assert_eq!(grow(&dataset, &Settings { splitter: Splitter::Fast, ..exact_tree(criterion) }).shape.node_count(), 3);
    }
}

/// So many classes and values that their sums would not fit at once, and the search goes window by window.
#[test]
fn exact_splits_with_very_many_classes_are_as_good_as_brute_force() {
    let mut random = random(5);
    let y = column(9000, |row| if row < 3333 { 0.0 } else { 1.0 + random.below(700) as f64 });
    let x = column(9000, |row| if row % 50 == 0 && row > 3333 { f64::NAN } else { row as f64 / 3.0 });
    let tree = grow(
        &Dataset::new(vec![Feature::number(x)], classes(y)),
        &Settings { max_depth: Some(1), ..exact_tree(Criterion::Gini) },
    );
    assert_eq!(tree.weights(), [9000.0, 3333.0, 5667.0]);
}

/// The boundary lies inside the first or the last bucket, so between buckets the best cut parts the missing rows from the rest.
#[test]
fn fast_splits_find_a_boundary_beside_the_missing_rows() {
    for alike in [4000..4005, 7995..8000] {
        let x = column(9000, |row| if row >= 8000 { f64::NAN } else { row as f64 });
        // The first split takes the low ranks away, so that the second node's do not start at 0.
        let y = column(9000, |row| if row < 4000 { -100.0 } else { f64::from(row >= 8000 || alike.contains(&row)) });
        let settings = Settings { splitter: Splitter::Fast, ..exact_tree(Criterion::Mse) };
        assert_eq!(grow(&Dataset::new(vec![Feature::number(x)], numbers(y)), &settings).shape.node_count(), 5);
    }
}

/// Poisson wants a positive target on each side, and all of those are in the last bucket.
#[test]
fn fast_splits_look_inside_buckets_when_no_cut_between_them_is_allowed() {
    let (x, y) = (column(20_000, |row| row as f64), column(20_000, |row| f64::from(row >= 19_990)));
    let (dataset, exact) = (Dataset::new(vec![Feature::number(x)], numbers(y)), exact_tree(Criterion::Poisson));
    let tree = grow(&dataset, &Settings { splitter: Splitter::Fast, ..exact.clone() });
    assert!(tree.shape.node_count() > 1);
    assert_eq!(tree, grow(&dataset, &exact));
}

proptest! {
    #![proptest_config(cases(60))]

    /// Weights of every size make the lighter side the longer one, and make mirrored cuts differ in their rounding.
    #[test]
    fn rows_are_predicted_by_the_leaves_that_they_grew(seed: u64, criterion in 0..6usize, splitter in 0..3usize, wide: bool) {
        let (criterion, splitter) = (CRITERIA[criterion], [Splitter::Fast, Splitter::Exact, Splitter::Random][splitter]);
        let rows = if wide { 20 } else { 1500 };
        let (mut dataset, mut random) = (table(seed, rows, criterion.task()), random(seed));
        prop_assume!(can_train(&dataset, criterion));
        dataset.weights = Some(column(rows, |_| 2f64.powi(random.below(24) as i32)));
        // A table that is wider than it is long finds its thresholds through rows.
        let more = (1..if wide { 40 } else { 0 }).flat_map(|step| table(seed.wrapping_add(step), rows, criterion.task()).features.to_vec());
        dataset.features = Features::new(dataset.features.iter().cloned().chain(more).collect());
        let (tree, oracle) = (grow(&dataset, &Settings { splitter, ..exact_tree(criterion) }), Oracle::new(&dataset, criterion));
        for (rows, weight) in oracle.rows_by_node(&tree).iter().zip(tree.weights()) {
            prop_assert!((weight / oracle.weight(rows) - 1.0).abs() < 1e-6);
        }
    }
}

#[test]
fn splits_of_zero_gain_are_made_and_the_most_even_wins() {
    let (a, b) = (column(64, |row| (row / 8) as f64), column(64, |row| (row % 8) as f64));
    let xor = column(64, |row| f64::from((row / 8 < 4) != (row % 8 < 4)));
    for criterion in CRITERIA {
        let target = if criterion.task() == Task::Classification {
            classes(xor.clone())
        } else {
            numbers(xor.iter().map(|y| y + 1.0).collect())
        };
        let dataset = Dataset::new(vec![Feature::number(a.clone()), Feature::number(b.clone())], target);
        assert_eq!(
            grow(&dataset, &exact_tree(criterion)).weights(),
            [64.0, 32.0, 32.0, 16.0, 16.0, 16.0, 16.0],
            "{criterion}"
        );
    }
}

#[test]
fn one_split_finds_the_best_subset_of_levels() {
    let levels = column(600, |row| (row % 12) as f64);
    let in_subset = |row: usize| [1, 4, 5, 10].contains(&(row % 12));
    let many_classes = classes(column(600, |row| if in_subset(row) { 1.0 } else { [0.0, 2.0, 3.0][row / 12 % 3] }));
    let two = column(600, |row| f64::from(in_subset(row)));
    for (target, criterion) in
        [(classes(two.clone()), Criterion::Gini), (numbers(two), Criterion::Mse), (many_classes, Criterion::Gini)]
    {
        let dataset = Dataset::new(vec![Feature::category(levels.clone(), 12)], target);
        let tree = grow(&dataset, &Settings { max_depth: Some(1), ..exact_tree(criterion) });
        let sides = Oracle::new(&dataset, criterion).rows_by_node(&tree);
        assert!(sides[1..].contains(&(0..600).filter(|&row| in_subset(row)).collect()));
    }
}

#[test]
fn a_missing_value_follows_the_heavier_child_where_training_saw_none() {
    for low_rows in [10, 30] {
        let y = column(40, |row| f64::from(row >= low_rows));
        let forest =
            train::fit(&Dataset::new(vec![Feature::number(y.clone())], classes(y)), &exact_tree(Criterion::Gini))
                .unwrap();
        let label = forest.predict(&Features::new(vec![Feature::number(vec![f64::NAN])])).points();
        assert_eq!(label, [f64::from(low_rows == 10)]);
    }
}

#[test]
fn extreme_and_adjacent_values_stay_apart() {
    let values = [
        f64::NEG_INFINITY,
        -1e308,
        -5e-324,
        0.0,
        5e-324,
        1.0,
        1.0f64.next_up(),
        1760000001.0,
        1760000003.0,
        1e308,
        f64::INFINITY,
        f64::NAN,
    ];
    let dataset = Dataset::new(vec![Feature::number(values.to_vec())], classes(column(values.len(), |row| row as f64)));
    for splitter in [Splitter::Fast, Splitter::Exact, Splitter::Random] {
        let forest = train::fit(&dataset, &Settings { splitter, ..exact_tree(Criterion::Gini) }).unwrap();
        assert_eq!(forest.predict(&dataset.features).points(), dataset.target.values);
    }
}

/// Enough rows that sorting deals them into piles, and that the tree is grown in branches and grafted together.
#[test]
fn a_large_tree_is_put_together_right() {
    let mut random = random(8);
    let wild = column(80_000, |row| match row % 4 {
        0 => 1.0 + random.below(3000) as f64 * f64::EPSILON,
        1 => (random.unit() - 0.5) * 1e-200,
        2 => random.unit() * 100.0 - 50.0,
        _ => f64::NAN,
    });
    let features = vec![Feature::number(wild), Feature::number(column(80_000, |row| row as f64 * 0.3))];
    let y = column(80_000, |row| (row / 10_000 + random.below(2)) as f64);
    for (target, criterion) in [(classes(y.clone()), Criterion::Gini), (numbers(y), Criterion::Mse)] {
        let dataset = Dataset::new(features.clone(), target);
        let settings = Settings { splitter: Splitter::Fast, max_depth: Some(12), ..exact_tree(criterion) };
        let (tree, oracle) = (grow(&dataset, &settings), Oracle::new(&dataset, criterion));
        assert_eq!(tree.shape.depth(), 12);
        for ((node, rows), weight) in tree.shape.nodes().zip(oracle.rows_by_node(&tree)).zip(tree.weights()) {
            assert_eq!(weight, rows.len() as f64);
            let (Node::Leaf(leaf), mut sum) = (node, 0.0) else { continue };
            let leaf = tree.leaves.get(leaf);
            Combine::Mean.outputs(leaf, |class, value| {
                sum += weight * value * if matches!(leaf, Leaf::Number(_)) { 1.0 } else { class as f64 };
            });
            assert!((sum - oracle.sum(&rows, |y| y)).abs() < 1e-7 * (1.0 + sum.abs()));
        }
    }
}

#[test]
fn a_matrix_predicts_as_its_columns_do() {
    let dataset = table(12, 900, Task::Regression);
    let forest = train::fit(&dataset, &Settings { trees: 5, ..Settings::for_dataset(&dataset) }).unwrap();
    let columns: Vec<Vec<f64>> = dataset.features.iter().map(|feature| feature.values.to_vec()).collect();
    let doubles = column(2700, |cell| columns[cell % 3][cell / 3]);
    assert_eq!(forest.predict(Inputs::Doubles(&doubles, 3)), forest.predict(&dataset.features));
    let singles: Vec<f32> = doubles.iter().map(|&value| value as f32).collect();
    let widened: Vec<f64> = singles.iter().map(|&value| value.into()).collect();
    assert_eq!(forest.predict(Inputs::Singles(&singles, 3)), forest.predict(Inputs::Doubles(&widened, 3)));
}
