//! Forests without a target, through every command and the library.

use rforest::internals::train::{Purpose, Random};
use rforest::{Data, Model, Options};

use crate::sandbox::*;

/// Row 100 has a huge `a`, and row 200 a level of its own with a high `b`. Only `b` has blanks.
fn planted() -> Sandbox {
    let mut random = Random::new(4, Purpose::Explanation, 0);
    Sandbox::with(&numbered("id,a,b,kind,w", 900, |row| {
        let [a, b] = [(); 2].map(|()| (0..6).map(|_| random.unit()).sum::<f64>());
        let (a, b, kind) = match row + 1 {
            100 => (40.0, b, "y"),
            200 => (a, 4.4, "<odd>"),
            _ => (a, b, ["x", "y"][row % 2]),
        };
        let b = if row % 8 == 0 { String::new() } else { format!("{b:.3}") };
        format!("r{},{a:.3},{b},{kind},{}", row + 1, usize::from(row > 0))
    }))
}

const TRAIN: &str = "train data.csv --task anomaly --ignore w";

fn column(lines: &[serde_json::Value], name: &str) -> Vec<f64> {
    lines.iter().map(|line| number(&line[name])).collect()
}

#[test]
fn one_command_finds_the_planted_rows_and_says_why() {
    let sandbox = planted();
    let mut top = sandbox.json_lines("outliers data.csv --ignore w --top 2 --keep id");
    assert!(number(&top[0]["score"]) > number(&top[1]["score"]));
    top.sort_by_key(|line| line["row"].as_u64());
    assert!(top[0]["id"] == "r100" && top[0]["row"] == 100 && top[1]["row"] == 200, "{top:?}");
    assert!(top[0]["reason_1"].as_str().unwrap().starts_with("a is 40, which raises the anomaly score"), "{top:?}");
    assert!(top[1]["reason_1"].as_str().unwrap().starts_with("kind is <odd>"), "{top:?}");

    let all = sandbox.json_lines("outliers data.csv --weight w");
    let scores = column(&all, "score");
    assert!(
        scores.len() == 900 && scores.iter().all(|score| (0.3..1.0).contains(score)) && all[0]["reason_1"].is_null()
    );
    assert!((0.4..0.5).contains(&(scores.iter().sum::<f64>() / 900.0)));
}

#[test]
fn every_way_to_a_score_gives_the_same() {
    let sandbox = planted();
    let scores = column(&sandbox.json_lines("outliers data.csv --ignore w --threads 1"), "score");
    assert!(sandbox.json(TRAIN)["task"] == "anomaly");
    (1..=3).for_each(|part| drop(sandbox.ok(&format!("{TRAIN} --shard {part}/3 -o {part}.rf"))));
    sandbox.ok("merge 2.rf 3.rf 1.rf -o merged.json");
    assert!(sandbox.bytes("merged.json") == sandbox.bytes("model.json"));
    sandbox.ok("export model.json -o model.rf");
    assert_eq!(column(&sandbox.json_lines("predict model.rf data.csv"), "prediction"), scores);
    assert_eq!(column(&sandbox.json_lines("outliers model.json data.csv"), "score"), scores);

    let data = Data::from_file(sandbox.path("data.csv"));
    let model = Model::train(&data, &Options::anomalies().ignore(&["w"])).unwrap();
    assert_eq!(model.predict(&data).unwrap().numbers, scores);
    assert!(model.importance(&data).unwrap().len() == 3 && model.evaluate(&data).is_err());
    for (row, score) in model.explain(&data).unwrap().iter().zip(scores) {
        assert!((row.base + row.values.iter().sum::<f64>() - score).abs() < 1e-6);
    }
}

#[test]
fn forests_of_other_tables_and_sizes_merge_into_their_mean() {
    let sandbox = planted();
    sandbox.write(
        "few.csv",
        numbered("a,b,kind", 40, |row| format!("{}.5,{}.5,{}", row % 7, row % 5, ["x", "z"][row % 2])),
    );
    sandbox.ok(TRAIN);
    sandbox.ok("train few.csv --task anomaly -o few.json");
    sandbox.ok("merge model.json few.json -o both.json");
    let [one, other, both] = ["model", "few", "both"]
        .map(|name| column(&sandbox.json_lines(&format!("predict {name}.json data.csv")), "prediction"));
    assert!((0..900).all(|row| ((one[row] * other[row]).sqrt() - both[row]).abs() < 1e-12));
}

#[test]
fn the_tools_that_need_no_truth_work() {
    let sandbox = planted();
    assert!(sandbox.json(&format!("{TRAIN} --importance"))["method"] == "shap");
    assert!(sandbox.json("importance data.csv")["importance"].as_array().unwrap().len() == 3);
    let effect = sandbox.json_lines("effect model.json data.csv --feature a --format text")[0].to_string();
    assert!(effect.contains("effect"), "{effect}");
    assert!(sandbox.ok("show").contains("subsample, up to 256 rows") && sandbox.ok("show --tree 1").contains("a ≤"));
    assert!(sandbox.json("drift model.json data.csv")["columns"][0]["drifted"] == false);
    sandbox.ok("report model.json data.csv");
    let page = sandbox.read("report.html");
    assert!(page.contains("Anomalies in data.csv") && page.contains("kind is &lt;odd&gt;") && !page.contains("<odd>"));
}

#[test]
fn tables_with_nothing_to_isolate_score_a_half() {
    for rows in [1, 30] {
        let data = Data::from_matrix(&vec![7.0; 2 * rows], 2).unwrap();
        let scores = Model::train(&data, &Options::anomalies()).unwrap().predict(&data).unwrap().numbers;
        assert_eq!(scores, vec![0.5; rows]);
    }
}

#[test]
fn what_needs_a_target_is_refused() {
    let sandbox = planted();
    sandbox.ok(TRAIN);
    for command in [
        "cv data.csv --task anomaly",
        "tune data.csv --task anomaly",
        "select data.csv --task anomaly",
        "train data.csv --task anomaly --oob oob.csv",
        "eval",
        "eval data.csv",
        "predict model.json data.csv --interval 0.9",
        "importance data.csv --method permutation",
        "importance data.csv --method corrected",
        "similar model.json data.csv data.csv",
    ] {
        sandbox.fails(command, 2, "needs a target");
    }
    for flags in
        ["--holdout 0.2", "--increasing a", "--min-leaf 5", "--trees auto", "--sample-fraction 0.5", "--group kind"]
    {
        sandbox.fails(&format!("{TRAIN} {flags}"), 2, "does not apply to anomalies");
    }
    sandbox.fails(&format!("{TRAIN} --tree-rows 0"), 2, "--tree-rows must be from 1");
    sandbox.fails("train data.csv --target a --tree-rows 9", 2, "--tree-rows is for anomalies");
    sandbox.fails("outliers model.json", 2, "needs a table");
    sandbox.fails("outliers model.json data.csv --ignore a", 2, "has chosen its columns");
}
