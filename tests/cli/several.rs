//! Several targets in one forest: against means worked out slowly and forests of one target, and through every command.

use rforest::internals::train::{Purpose, Random};
use serde_json::Value;

use crate::sandbox::*;

const MIXED: &str = "train data.csv --target big --target kind --features a,b,c,level --trees 40";

/// `big` and `tiny` are on scales far apart, and each target follows columns of its own.
fn tables() -> Sandbox {
    let (sandbox, mut random) = (Sandbox::empty(), Random::new(7, Purpose::Explanation, 0));
    for name in ["data.csv", "test.csv"] {
        let row = |_| {
            let ([a, b, c, noise], level) = ([(); 4].map(|()| random.unit()), random.below(4));
            let (big, tiny) = (1e9 + 1e6 * (a + noise / 10.0), 1e-6 * (b + level as f64 / 4.0));
            let c_cell = if noise < 0.05 { String::new() } else { format!("{c:.4}") };
            format!("{a:.4},{b:.4},{c_cell},v{level},{big},{tiny},k{},{}", (3.0 * c) as u8, 1 + level % 3)
        };
        sandbox.write(name, numbered("a,b,c,level,big,tiny,kind,w", 1000, row));
    }
    sandbox
}

#[test]
fn a_leaf_holds_the_weighted_means_of_its_rows() {
    let (sandbox, flags) = (tables(), "--features level --weight w --trees 1 --sampling none");
    let predict = |targets: &str| {
        sandbox.ok(&format!("train data.csv {targets} {flags}"));
        sandbox.json_lines(&format!(
            "predict model.json test.csv {}",
            if targets.contains("kind") { "--proba" } else { "" }
        ))
    };
    let together = predict("--target big --target tiny --target kind");
    for (target, joint, alone, unit) in [
        ("big", "prediction_big", "prediction", 1e6),
        ("tiny", "prediction_tiny", "prediction", 1e-6),
        ("kind", "p_kind_k1", "p_k1", 1.0),
    ] {
        for (row, own) in together.iter().zip(predict(&format!("--target {target}"))) {
            assert!((number(&row[joint]) - number(&own[alone])).abs() < 1e-6 * unit, "{row} against {own}");
        }
    }
}

#[test]
fn a_full_tree_fits_every_target_of_distinct_rows() {
    let sandbox = tables();
    sandbox.ok("train data.csv --target tiny,kind --features a,b,c --trees 1 --sampling none --min-split 2");
    let table = sandbox.read("data.csv");
    for (line, answer) in table.lines().skip(1).zip(sandbox.json_lines("predict model.json data.csv")) {
        let cells: Vec<&str> = line.split(',').collect();
        assert!((number(&answer["prediction_tiny"]) - cells[5].parse::<f64>().unwrap()).abs() < 1e-12);
        assert_eq!(answer["prediction_kind"], cells[6]);
    }
}

#[test]
fn every_target_is_learned_whatever_its_scale_and_out_of_bag_tells_how_well() {
    let sandbox = tables();
    let scores = |flags: &str| {
        let summary = sandbox
            .json(&format!("train data.csv --target big --target tiny --features a,b,c,level --trees 80 {flags}"));
        let both = sandbox.json("eval model.json test.csv");
        assert!(summary["task"] == "regression" && both["oob"] == summary["oob"]);
        assert_eq!(both["test"]["targets"][1]["name"], "tiny");
        let left = |key: &str| [0, 1].map(|target| 1.0 - number(&both[key]["targets"][target]["r2"]));
        assert!(
            left("test").iter().zip(left("oob")).all(|(test, oob)| *test < 0.08 && (0.6..2.5).contains(&(oob / test))),
            "{both}"
        );
        left("test").iter().sum::<f64>()
    };
    assert!(scores("") < 0.7 * scores("--plain"));
}

#[test]
fn it_is_saved_sharded_scored_and_explained_like_any_forest() {
    let sandbox = tables();
    assert_eq!(sandbox.json(&format!("{MIXED} --plain --oob oob.csv"))["task"], "mixed");
    assert!(
        sandbox.read("oob.csv").starts_with("prediction_big,prediction_kind,trees,p_kind_k0,p_kind_k1,p_kind_k2\n")
    );
    (1..=2).for_each(|part| drop(sandbox.ok(&format!("{MIXED} --shard {part}/2 --threads {part} -o {part}.rf"))));
    sandbox.ok("merge 1.rf 2.rf -o merged.json");
    assert!(sandbox.bytes("merged.json") == sandbox.bytes("model.json"));
    assert!(number(&sandbox.json(&MIXED.replace("train", "cv"))["overall"]["targets"][1]["accuracy"]) > 0.9);
    sandbox.ok(&format!("{} -o tuned.json", MIXED.replace("train", "tune")));

    let steps = &sandbox.json(MIXED)["steps"];
    assert!(steps["correcting_trees"] == 20 && steps["calibrated"] == true, "{steps}");
    sandbox.ok(&format!("{MIXED} --seed 1 -o other.json"));
    sandbox.ok("merge model.json other.json -o both.json");
    assert!(number(&sandbox.json("eval both.json test.csv")["test"]["targets"][1]["accuracy"]) > 0.9);

    let answers = sandbox.json_lines("predict model.json test.csv --proba");
    for (target, flag, key, column) in [("big", "", "prediction_big", "a"), ("kind", "--class k2", "p_kind_k2", "c")] {
        for method in ["permutation", "impurity", "shap"] {
            let ranking = sandbox.json(&format!("importance model.json test.csv --target {target} --method {method}"));
            assert_eq!(ranking["importance"][0]["feature"], column);
        }
        let explained = sandbox.json_lines(&format!("explain model.json test.csv --target {target} {flag}"));
        for (row, answer) in explained.iter().zip(&answers) {
            let parts = row.as_object().unwrap().iter().filter(|(key, _)| key.starts_with("shap_") || *key == "base");
            let miss = parts.map(|(_, value)| number(value)).sum::<f64>() - number(&answer[key]);
            assert!(miss.abs() < if target == "big" { 0.01 } else { 1e-6 }, "{row} against {answer}");
        }
        let effect =
            sandbox.json(&format!("effect model.json test.csv --feature {column} --grid 4 --target {target} {flag}"));
        assert!(number(&effect["points"][3]["effect"]) > number(&effect["points"][0]["effect"]) + 0.5);
    }
    let ranking = sandbox.json("importance model.json data.csv");
    let share = |entry: &Value| number(&entry["value"]);
    assert!(share(&ranking["importance"][1]) > 0.5 && share(&ranking["importance"][2]) < 0.05, "{ranking}");
    sandbox.ok("report model.json data.csv");
    assert_eq!(sandbox.read("report.html").matches("The model beats guessing").count(), 2);
    sandbox.ok("eval model.json test.csv --by level");
    sandbox.ok("export --target kind -o kind.onnx");
}

#[test]
fn new_labels_count_as_errors_and_what_serves_one_target_is_refused() {
    let sandbox = tables();
    sandbox.ok(MIXED);
    sandbox.write("other.csv", sandbox.read("test.csv").replace("k2", "new"));
    assert!(number(&sandbox.json("eval model.json other.csv")["test"]["targets"][1]["error"]) > 0.3);
    sandbox.ok("importance model.json other.csv");
    sandbox.ok("report model.json other.csv");
    for flag in
        ["--log-target", "--balance", "--class-weight balanced", "--calibrate", "--threshold 0.2", "--vote hard"]
    {
        let line = format!("train data.csv --target kind --target level {flag}");
        assert!(sandbox.run(&line).status.is_some_and(|status| status > 0), "{flag}");
    }
    sandbox.fails("train data.csv --target big,tiny --criterion mae", 2, "mae is for a single number or class");
    sandbox.fails("predict model.json test.csv --interval 0.9", 2, "--interval is for a single target");
    sandbox.fails("explain model.json test.csv --target tiny", 2, "the model predicts `big` and `kind`");
    sandbox.fails("export -o model.onnx", 1, "choose one with --target");
    sandbox.ok(&format!("{} -o other.json", MIXED.replace("data.csv", "test.csv")));
    sandbox.fails("merge model.json other.json -o both.json", 1, "scales of different tables");
}

#[test]
fn targets_of_many_classes_are_learned_too() {
    let sandbox = Sandbox::with(&numbered("a,b,many,few", 2000, |row| {
        format!("{},{},m{},f{}", row % 50, row % 7, row % 50, row % 7)
    }));
    let oob = &sandbox.json("train data.csv --target many,few --trees 20 --plain --no-group")["oob"]["targets"];
    assert!(number(&oob[0]["accuracy"]) > 0.95 && number(&oob[1]["accuracy"]) > 0.95, "{oob}");
}

#[test]
fn a_constant_target_does_not_count_as_explained() {
    let sandbox = Sandbox::with(&numbered("x,noise,same", 300, |row| format!("{row},{}.5,7.5", row * 7919 % 101)));
    let text = sandbox.ok("train data.csv --target noise --target same --trees 20 --max-depth 1");
    let share = text.split("% of the variation").next().unwrap().rsplit(' ').next().unwrap();
    assert!(share.parse::<f64>().unwrap() < 10.0, "{text}");
}
