//! Tables with very many levels or classes, and targets that end at zero.

use rforest::internals::train::{Purpose, Random};

use crate::sandbox::*;

#[test]
fn a_small_tree_takes_a_few_bits_for_each_level_and_names_only_the_first() {
    let table = numbered("code,y", 12_000, |row| format!("v{},{}.5", row % 3000, row % 3000 * 7 % 10));
    let sandbox = Sandbox::trained(&table, "--trees 20 --max-depth 3 --sampling none");
    assert!(sandbox.bytes("model.json").len() < 3000 * (10 + 20));
    let misses = sandbox.json_lines("predict model.json data.csv").into_iter().enumerate();
    assert!(
        misses
            .map(|(row, line)| number(&line["prediction"]) - (row % 3000 * 7 % 10) as f64 - 0.5)
            .all(|miss| miss.abs() < 0.51)
    );
    sandbox.ok("export model.json -o model.rf");
    assert!(sandbox.model("model.rf") == sandbox.model("model.json"));
    assert!(sandbox.ok("show --tree 1 --json").contains(", and 1,400 more}"));
}

#[test]
fn out_of_bag_answers_hold_only_the_classes_that_rows_get() {
    let table = numbered("x,y", 3000, |row| format!("{},c{}", row / 3, row / 3));
    let sandbox = Sandbox::trained(&table, "--trees 4 --shard 1/2 --use x -o shard.json");
    let totals = sandbox.read("shard.json").find("\"trees\":[").unwrap();
    assert!(totals < 3000 * 100, "a thousand classes took {totals} bytes");
}

#[test]
fn an_interval_crosses_zero_only_if_a_target_did() {
    for (sign, shift) in [(1.0, 0.0), (-1.0, 0.0), (1.0, -0.5)] {
        let mut random = Random::new(3, Purpose::Explanation, 0);
        let row = |_| format!("{},{}", random.unit(), sign * (40.0 * random.unit().powi(6)).floor() + shift);
        let sandbox = Sandbox::trained(&numbered("x,y", 500, row), "--task regression --trees 30");
        let lines = sandbox.json_lines("predict model.json data.csv --interval 0.9");
        let ends = lines.iter().flat_map(|line| [number(&line["lower"]), number(&line["upper"])]);
        assert_eq!(ends.filter(|end| end * sign < 0.0).count() > 0, shift < 0.0);
    }
}
