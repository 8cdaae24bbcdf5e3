//! Every limit holds, and nothing breaks at the edges of the sizes that the engine switches on.

use proptest::prelude::*;
use rforest::internals::dataset::{Dataset, Feature, Task};
use rforest::internals::forest::{Node, Tree};
use rforest::internals::train::{self, Bags, Criterion, FeatureCount, Sampling, Settings, Splitter};

use crate::generated::*;
use crate::oracle::Oracle;

fn fits_exactly(dataset: &Dataset, settings: &Settings) -> bool {
    train::fit(dataset, settings).unwrap().predict(&dataset.features).points() == dataset.target.values
}

fn gains(tree: &Tree, oracle: &Oracle) -> Vec<Option<f64>> {
    let losses: Vec<f64> = oracle.rows_by_node(tree).iter().map(|rows| oracle.loss(rows)).collect();
    let gain = |(node, loss)| {
        if let Node::Split { left, .. } = node { Some(loss - losses[left] - losses[left + 1]) } else { None }
    };
    tree.shape.nodes().zip(losses.iter().copied()).map(gain).collect()
}

proptest! {
    #![proptest_config(cases(90))]

    #[test]
    fn limits_on_depth_leaves_and_sizes_hold(
        seed: u64, criterion in 0..6usize, splitter in 0..3usize,
        depth in 0..9usize, leaves in prop::option::of(2..30usize), min_split in 2..40usize, min_leaf in 1..20usize,
    ) {
        let (criterion, splitter) = (CRITERIA[criterion], [Splitter::Fast, Splitter::Exact, Splitter::Random][splitter]);
        let dataset = table(seed, 400, criterion.task());
        prop_assume!(can_train(&dataset, criterion));
        let tree = grow(&dataset, &Settings { splitter, max_depth: Some(depth), max_leaves: leaves, min_split, min_leaf, ..exact_tree(criterion) });
        prop_assert!(tree.shape.depth() <= depth && tree.shape.leaf_count() <= leaves.unwrap_or(usize::MAX));
        for (node, rows) in tree.shape.nodes().zip(Oracle::new(&dataset, criterion).rows_by_node(&tree)) {
            let least = if matches!(node, Node::Leaf(_)) { min_leaf } else { min_split };
            prop_assert!(rows.len() >= least);
        }
    }

    #[test]
    fn a_split_is_made_exactly_when_it_gains_enough(seed: u64, criterion in 0..6usize, min_gain in 0.0005..0.03) {
        let criterion = CRITERIA[criterion];
        let dataset = table(seed, 100, criterion.task());
        prop_assume!(can_train(&dataset, criterion));
        let (tree, oracle) = (grow(&dataset, &Settings { min_gain, ..exact_tree(criterion) }), Oracle::new(&dataset, criterion));
        let needed = min_gain * tree.weights()[0];
        for (gain, rows) in gains(&tree, &oracle).into_iter().zip(oracle.rows_by_node(&tree)) {
            match gain {
                Some(gain) => prop_assert!(gain >= needed * 0.999),
                None => prop_assert!(oracle.loss(&rows) - oracle.best_loss(&rows, 1) <= needed * 1.001),
            }
        }
    }

    #[test]
    fn best_first_growth_adds_the_split_of_highest_gain(seed: u64, criterion in 0..6usize, leaves in 2..9usize) {
        let criterion = CRITERIA[criterion];
        let dataset = table(seed, 100, criterion.task());
        prop_assume!(can_train(&dataset, criterion));
        let oracle = Oracle::new(&dataset, criterion);
        let [smaller, larger] = [leaves, leaves + 1].map(|leaves| grow(&dataset, &Settings { max_leaves: Some(leaves), ..exact_tree(criterion) }));
        let open = smaller.shape.nodes().zip(oracle.rows_by_node(&smaller)).filter(|(node, _)| matches!(node, Node::Leaf(_)));
        let best = open.map(|(_, rows)| oracle.loss(&rows) - oracle.best_loss(&rows, 1)).fold(0.0, f64::max);
        let total = |tree: &Tree| gains(tree, &oracle).into_iter().flatten().sum::<f64>();
        prop_assert!((total(&larger) - total(&smaller) - best).abs() < 1e-3);
    }

    #[test]
    fn a_full_tree_fits_distinct_rows_exactly(seed: u64, rows in 1..500usize, criterion in 0..5usize, splitter in 0..3usize) {
        let (criterion, splitter) = (CRITERIA[criterion], [Splitter::Fast, Splitter::Exact, Splitter::Random][splitter]);
        let target = table(seed, rows, criterion.task()).target;
        let features = vec![Feature::number(column(rows, |row| (row % 23) as f64)), Feature::category(column(rows, |row| (row / 23) as f64), 22)];
        let settings = Settings { splitter, max_features: FeatureCount::Count(1), ..exact_tree(criterion) };
        prop_assert!(fits_exactly(&Dataset::new(features, target), &settings));
    }
}

#[test]
fn one_useful_column_is_found_among_a_thousand_constant_ones() {
    let y = column(60, |row| (row % 2) as f64);
    let mut features = vec![Feature::number(vec![3.0; 60]); 1000];
    features.insert(617, Feature::number(y.clone()));
    let settings =
        Settings { trees: 20, max_features: FeatureCount::Count(1), ..Settings::new(Task::Classification, 60) };
    let forest = train::fit(&Dataset::new(features, classes(y)), &settings).unwrap();
    assert!(
        forest.trees.iter().all(|tree| matches!(tree.shape.node(0), Node::Split { split, .. } if split.feature == 617))
    );
}

#[test]
fn nothing_recurses_on_depth() {
    let dataset = Dataset::new(
        vec![Feature::number(column(3000, |row| row as f64))],
        classes(column(3000, |row| (row % 2) as f64)),
    );
    let small_stack = rayon::ThreadPoolBuilder::new().stack_size(256 << 10).build().unwrap();
    small_stack.install(|| {
        assert_eq!(grow(&dataset, &exact_tree(Criterion::Gini)).shape.depth(), 2999);
        assert!(fits_exactly(&dataset, &exact_tree(Criterion::Gini)));
    });
}

#[test]
fn results_are_right_where_classes_outgrow_a_byte() {
    for count in [255, 256, 257] {
        let y = column(3 * count, |row| (row % count) as f64);
        let dataset = Dataset::new(vec![Feature::number(y.clone())], classes(y));
        assert!(fits_exactly(&dataset, &exact_tree(Criterion::Entropy)), "{count} classes");
    }
}

#[test]
fn results_are_right_where_values_and_levels_outgrow_one_byte_and_two() {
    for count in [255, 256, 257, 65_535, 65_536, 65_537] {
        for gap in [0.0, f64::NAN] {
            let x = column(2 * count + 1, |row| if row == 2 * count { gap } else { (row % count) as f64 });
            let y = classes(x.iter().map(|&x| f64::from(x as usize == count - 1 || x as usize % 100 == 7)).collect());
            let thirds = Feature::number(x.iter().map(|x| x / 3.0).collect::<Vec<_>>());
            for feature in [Feature::number(x.clone()), thirds, Feature::category(x, count)] {
                let settings = Settings { splitter: Splitter::Fast, ..exact_tree(Criterion::Gini) };
                assert!(fits_exactly(&Dataset::new(vec![feature], y.clone()), &settings), "{count} values");
            }
        }
    }
}

#[test]
fn a_tree_keeps_to_its_share_of_the_features() {
    let mut random = random(2);
    let features = (0..10).map(|_| Feature::number(column(200, |_| random.unit()))).collect();
    let dataset = Dataset::new(features, numbers(column(200, |_| random.unit())));
    let settings =
        Settings { trees: 30, tree_features: FeatureCount::Fraction(0.3), ..Settings::for_dataset(&dataset) };
    let used = |tree: &Tree| -> std::collections::BTreeSet<usize> {
        tree.shape
            .nodes()
            .filter_map(|node| if let Node::Split { split, .. } = node { Some(split.feature) } else { None })
            .collect()
    };
    let used: Vec<_> = train::fit(&dataset, &settings).unwrap().trees.iter().map(used).collect();
    assert!(used.iter().all(|features| features.len() == 3));
    assert!((0..10).all(|feature| used.iter().any(|features| features.contains(&feature))));
}

#[test]
fn bags_have_the_size_and_shape_that_was_asked_for() {
    let mut dataset =
        Dataset::new(vec![Feature::number(vec![0.0; 1000])], classes(column(1000, |row| f64::from(row < 40))));
    let default = Settings::for_dataset(&dataset);
    let counts = |dataset: &Dataset, settings: Settings| Bags::new(dataset, &settings).counts(0);
    let total = |counts: &[u16]| counts.iter().sum::<u16>();

    assert_eq!(total(&counts(&dataset, default.clone())), 1000);
    assert_eq!(total(&counts(&dataset, Settings { sample_fraction: 1e-9, ..default.clone() })), 1);
    let subsample =
        counts(&dataset, Settings { sampling: Sampling::Subsample, sample_fraction: 0.632, ..default.clone() });
    assert_eq!((total(&subsample), subsample.iter().max()), (632, Some(&1)));
    let balanced = counts(&dataset, Settings { balance: true, ..default.clone() });
    assert_eq!((total(&balanced[..40]), total(&balanced[40..])), (40, 40));

    dataset.groups = Some((0..1000).map(|row| row / 10 * 3).collect());
    let grouped = counts(&dataset, default);
    assert!(total(&grouped) == 1000 && grouped.contains(&0) && grouped.chunks(10).all(|group| group == [group[0]; 10]));
}

#[test]
fn data_that_cannot_be_trained_on_is_an_error() {
    let good = Dataset::new(vec![Feature::number(vec![1.0, 2.0])], numbers(vec![1.0, 2.0]));
    let bad = [
        Dataset { target: numbers(vec![1.0, f64::NAN]), ..good.clone() },
        Dataset { target: numbers(vec![1.0, 1e300]), ..good.clone() },
        Dataset { target: numbers(vec![1.0]), ..good.clone() },
        Dataset { weights: Some(vec![1.0, 0.0]), ..good.clone() },
        Dataset::new(vec![Feature::category(vec![0.0, 2.0], 2)], good.target.clone()),
        Dataset::new(Vec::new(), good.target.clone()),
    ];
    for dataset in bad {
        assert!(matches!(train::fit(&dataset, &exact_tree(Criterion::Mse)), Err(train::Error::Data(_))), "{dataset:?}");
    }
    let negative = Dataset { target: numbers(vec![1.0, -2.0]), ..good };
    assert!(train::fit(&negative, &exact_tree(Criterion::Poisson)).unwrap_err().to_string().contains("-2"));
}

proptest! {
    #![proptest_config(cases(40))]

    #[test]
    fn a_pruned_tree_holds_the_means_of_the_rows_that_reach_its_leaves(seed: u64, has_classes: bool, share in 0.0..1.2) {
        let criterion = if has_classes { Criterion::Gini } else { Criterion::Mse };
        let dataset = table(seed, 150, criterion.task());
        let (full, oracle) = (grow(&dataset, &exact_tree(criterion)), Oracle::new(&dataset, criterion));
        let (pruned, weights) = (full.pruned(share), full.weights());
        let is_kept = |(node, weight): &(Node, &f64)| matches!(node, Node::Split { .. }) && **weight >= share * weights[0];
        prop_assert_eq!(pruned.shape.splits().count(), full.shape.nodes().zip(&weights).filter(is_kept).count());
        for (node, rows) in pruned.shape.nodes().zip(oracle.rows_by_node(&pruned)) {
            let Node::Leaf(leaf) = node else { continue };
            prop_assert!((pruned.leaves.weight(leaf) / oracle.weight(&rows) - 1.0).abs() < 1e-6);
            rforest::Combine::Mean.outputs(pruned.leaves.get(leaf), |output, mean| {
                let sum = oracle.sum(&rows, |y| if has_classes { f64::from(y == output as f64) } else { y });
                assert!((mean - sum / oracle.weight(&rows)).abs() < 1e-5);
            });
        }
    }
}
