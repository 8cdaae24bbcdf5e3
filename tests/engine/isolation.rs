//! The isolation forest, against the definition of its score and the exact mean of its paths.

use proptest::prelude::*;
use rforest::internals::dataset::{Dataset, Detail, Feature, Features, Target, Task};
use rforest::internals::forest::{Block, Node};
use rforest::internals::train::{self, Sampling, Settings};

use crate::generated::*;

fn without_target(features: Vec<Feature>) -> Dataset {
    let target = Target { detail: Detail::Absent, ..numbers(vec![0.0; features[0].values.len()]) };
    Dataset::new(features, target)
}

fn settings(trees: usize) -> Settings {
    Settings { trees, ..Settings::new(Task::Anomaly, 0) }
}

/// c(n) of Liu, Ting and Zhou.
fn usual_length(rows: usize) -> f64 {
    2.0 * (1..rows).map(|term| 1.0 / term as f64).sum::<f64>() - 2.0 * (rows - 1) as f64 / rows as f64
}

/// The mean number of splits that set `own` apart from the rest of `points`, over every tree that could be grown.
fn expected_length(points: &[[f64; 2]], own: [f64; 2]) -> f64 {
    let along = |feature: usize| {
        let mut values = Vec::from_iter(points.iter().map(|point| point[feature]));
        values.sort_by(f64::total_cmp);
        values.dedup();
        let after = |gap: &[f64]| {
            let is_with = |point: &[f64; 2]| (point[feature] <= gap[0]) == (own[feature] <= gap[0]);
            let chance = (gap[1] - gap[0]) / (values[values.len() - 1] - values[0]);
            chance * (1.0 + expected_length(&Vec::from_iter(points.iter().copied().filter(is_with)), own))
        };
        (values.len() > 1).then(|| values.windows(2).map(after).sum::<f64>())
    };
    let each = Vec::from_iter((0..2).filter_map(along));
    if each.is_empty() { usual_length(points.len()) } else { each.iter().sum::<f64>() / each.len() as f64 }
}

#[test]
fn paths_are_as_long_on_average_as_every_possible_tree_says() {
    let points = [[0.0, 1.0], [1.0, 1.0], [1.0, 1.0], [1.5, 0.0], [2.0, 1.0], [2.5, 3.0], [9.0, 1.5]];
    let dataset = without_target([0, 1].map(|at| Feature::number(points.map(|point| point[at]).to_vec())).into());
    let forest = train::fit(&dataset, &Settings { max_depth: Some(9), ..settings(20_000) }).unwrap();
    for (point, share) in points.into_iter().zip(forest.predict(&dataset.features).values) {
        let (found, expected) = (share * usual_length(points.len()), expected_length(&points, point));
        assert!((found - expected).abs() < 0.03, "{point:?}: {found} against {expected}");
    }
}

proptest! {
    #![proptest_config(cases(100))]

    #[test]
    fn a_leaf_holds_the_depth_and_the_rows_that_prediction_finds(seed: u64, rows in 2..=256_usize) {
        let mut features = table(seed, rows, Task::Regression).features.to_vec();
        let mut random = random(seed);
        let extremes = [f64::NEG_INFINITY, -0.0, 0.0, 1.0, 1.0f64.next_up(), f64::MAX, f64::INFINITY, f64::NAN];
        features.push(Feature::number(column(rows, |_| extremes[random.below(8)])));
        let dataset = without_target(features);
        let trees = train::fit(&dataset, &Settings { seed, ..settings(5) }).unwrap().trees;
        for (tree, reached) in trees.iter().zip(Block::leaves(&trees, &dataset.features, 0..rows)) {
            let mut depths = vec![0; tree.shape.node_count()];
            for (index, node) in tree.shape.nodes().enumerate() {
                match node {
                    Node::Split { left, .. } => [depths[left], depths[left + 1]] = [depths[index] + 1; 2],
                    Node::Leaf(leaf) => {
                        let count = reached.iter().filter(|&&own| own as usize == leaf).count();
                        prop_assert!(count as f64 == tree.leaves.weight(leaf) && 1 << depths[index] < 2 * rows);
                        let (mut held, due) = (0.0, (f64::from(depths[index]) + usual_length(count)) / usual_length(rows));
                        rforest::Combine::Mean.outputs(tree.leaves.get(leaf), |_, value| held = value);
                        prop_assert!((held - due).abs() < 1e-12);
                    }
                }
            }
        }
    }
}

#[test]
fn many_rows_at_once_reach_the_leaves_that_each_does_alone() {
    for seed in 0..20 {
        let (mut features, mut random) = (table(seed, 700, Task::Regression).features.to_vec(), random(seed));
        let odd = [f64::NEG_INFINITY, -2.5, 0.0, 7.0, f64::INFINITY, f64::NAN];
        features.push(Feature::category(column(700, |_| [0.0, 1.0, 1.0, 2.0, 3.0, f64::NAN][random.below(6)]), 5));
        let dataset = without_target(features);
        let trees = train::fit(&dataset, &Settings { seed, ..settings(12) }).unwrap().trees;
        // Rows that lie on thresholds and a hair to either side are the hard ones.
        let hard = |(feature, own): (usize, &Feature)| {
            let splits = trees.iter().flat_map(|tree| tree.shape.splits()).filter(|split| split.feature == feature);
            let near =
                splits.flat_map(|split| [split.threshold.next_down(), split.threshold, split.threshold.next_up()]);
            let values: Vec<f64> = match own.levels {
                Some(_) => vec![0.0, 1.0, 2.0, 3.0, 4.0, f64::NAN],
                None => near.chain(odd.repeat(20)).collect(),
            };
            Feature { values: column(333, |_| values[random.below(values.len())]).into(), ..*own }
        };
        let rows = Features::new(dataset.features.iter().enumerate().map(hard).collect());
        let together = Block::leaves(&trees, &rows, 0..333);
        for row in 0..333 {
            let alone = Block::leaves(&trees, &rows, row..row + 1).concat();
            assert!(together.iter().map(|leaves| leaves[row]).eq(alone), "{seed}, {row}");
        }
    }
}

#[test]
fn the_rarer_a_level_is_the_shorter_its_path() {
    let mut random = random(1);
    // In the order of their names, the rare level is in the middle and a common one at each end. Level 4 has no row.
    let levels =
        column(5000, |_| [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 2, 2, 2, 2, 3, 3, 3, 3, 3][random.below(20)].into());
    let dataset = without_target(vec![Feature::category(levels, 5), Feature::number(column(5000, |_| random.unit()))]);
    let asked = vec![Feature::category(vec![0.0, 2.0, 1.0, 4.0, f64::NAN], 5), Feature::number(vec![0.5; 5])];
    let lengths = train::fit(&dataset, &settings(500)).unwrap().predict(&Features::new(asked)).values;
    assert!(lengths[..4].is_sorted_by(|a, b| *a > b + 0.03) && lengths[3] == lengths[4], "{lengths:?}");
}

#[test]
fn common_blanks_are_not_strange() {
    let mut random = random(2);
    let levels = column(3000, |_| [f64::NAN, f64::NAN, f64::NAN, f64::NAN, 0.0, 0.0, 0.0, 1.0][random.below(8)]);
    let dataset = without_target(vec![Feature::category(levels, 2), Feature::number(column(3000, |_| random.unit()))]);
    let asked = vec![Feature::category(vec![f64::NAN, 1.0], 2), Feature::number(vec![0.5; 2])];
    let lengths = train::fit(&dataset, &settings(300)).unwrap().predict(&Features::new(asked)).values;
    assert!(lengths[0] > lengths[1] + 0.1, "{lengths:?}");
}

#[test]
fn a_weight_counts_as_so_many_rows() {
    let (values, weights) = (column(40, |row| (row * row) as f64), column(40, |row| [90.0, 3.0, 1.0, 20.0][row / 10]));
    let repeated = values.iter().zip(&weights).flat_map(|(&value, &times)| vec![value; times as usize]);
    let repeated = without_target(vec![Feature::number(Vec::from_iter(repeated))]);
    let weighted = Dataset { weights: Some(weights), ..without_target(vec![Feature::number(values)]) };
    let settings = Settings { sampling: Sampling::Bootstrap, ..settings(3000) };
    let [one, other] =
        [&weighted, &repeated].map(|own| train::fit(own, &settings).unwrap().predict(&weighted.features));
    assert!(one.values.iter().zip(&other.values).all(|(a, b)| (a - b).abs() < 0.03), "{one:?}, {other:?}");
}

#[test]
fn a_large_table_is_sampled_evenly_and_without_repeats() {
    let dataset = without_target(vec![Feature::number(column(1100, |row| row as f64))]);
    let trees = train::fit(&dataset, &Settings { max_depth: Some(999), ..settings(200) }).unwrap().trees;
    assert!(trees.iter().all(|tree| tree.shape.leaf_count() == 256));
    let below = trees.iter().flat_map(|tree| tree.shape.splits()).filter(|split| split.threshold < 275.0).count();
    assert!((below as f64 / (200.0 * 255.0) - 0.25).abs() < 0.01);
}
