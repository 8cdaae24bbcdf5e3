//! What the program reports about a model can be trusted.

use rforest::internals::metrics::mean;
use rforest::internals::train::{Purpose, Random};

use crate::sandbox::*;

const MACHINES: &str = "data/machines.csv --target failure --ignore machine --trees 100";

#[test]
fn the_oob_file_has_a_line_for_every_row_and_gives_the_reported_score() {
    let sandbox = Sandbox::new();
    let summary = sandbox.json("train data/penguins.csv --target body_mass_g --trees 2 --oob oob.csv");
    let (input, oob) = (sandbox.read("data/penguins.csv"), sandbox.read("oob.csv"));
    assert_eq!((oob.lines().count(), oob.lines().nth(4)), (345, Some(",0")));
    let cell = |line: &str, column| line.split(',').nth(column).unwrap().parse::<f64>().ok();
    let errors: Vec<f64> = input
        .lines()
        .zip(oob.lines())
        .filter_map(|(input, oob)| Some((cell(input, 5)? - cell(oob, 0)?).abs()))
        .collect();
    assert!(errors.len() < 300 && errors.len() as f64 == number(&summary["oob"]["rows"]));
    assert!((mean(errors) - number(&summary["oob"]["mae"])).abs() < 1e-9);
}

#[test]
fn eval_recognises_the_training_file_and_scores_any_other() {
    let sandbox = Sandbox::new();
    let trained = sandbox.json("train data/penguins.csv --target species --trees 30");
    sandbox.write("resaved.csv", sandbox.read("data/penguins.csv").replace(',', ";"));
    let own = sandbox.json("eval resaved.csv");
    assert!(own["test"].is_null() && own["oob"] == trained["oob"] && own["training_rows"] == 344);
    assert_eq!(own["oob"], sandbox.json("eval")["oob"]);

    sandbox.write(
        "other.csv",
        sandbox.read("data/penguins.csv").replacen("Adelie", "Gentoo", 2).replacen("Adelie", "Emperor", 1),
    );
    let other = sandbox.json("eval model.json other.csv");
    let confusion = &other["test"]["confusion"];
    assert!(other["training_rows"] == 341 && other["test"]["rows"] == 344 && number(&confusion[2][0]) >= 2.0);
    assert_eq!(confusion[3], serde_json::json!([1, 0, 0, 0]));
}

#[test]
fn heavy_rows_still_get_oob_predictions_and_weightless_ones_are_as_if_absent() {
    let sandbox = Sandbox::new();
    let table =
        |weightless| repeated("x,w,y", &[("1,1,ok", 50), ("2,0,ok", weightless), ("2,5000,bad", 3), ("3,1,ok", 50)]);
    sandbox.write("with.csv", table(20));
    sandbox.write("without.csv", table(0));
    assert_eq!(sandbox.json("train with.csv --target y --weight w")["oob"]["rows"], 103);
    assert_eq!(sandbox.read("model.json"), sandbox.ok("train without.csv --target y --weight w -o -"));
}

#[test]
fn weights_and_class_weights_move_the_probabilities() {
    let sandbox = Sandbox::new();
    sandbox.write("train.csv", repeated("x,w,y", &[("1,1,a", 30), ("1,9,b", 10), ("1,1,c", 10)]));
    for (flags, expected) in
        [("--weight w", 9.0 / 13.0), ("--class-weight balanced", 1.0 / 3.0), ("--class-weight b=3,c=0", 0.5)]
    {
        sandbox.ok(&format!("train train.csv --target y --features x --sampling none {flags}"));
        assert!(
            (number(&sandbox.json_lines("predict model.json train.csv --proba")[0]["p_b"]) - expected).abs() < 1e-6,
            "{flags}"
        );
    }
}

#[test]
fn groups_keep_a_subject_from_predicting_itself() {
    let (sandbox, mut random) = (Sandbox::new(), Random::new(0, Purpose::Explanation, 0));
    let labels: Vec<&str> = (0..100).map(|_| ["a", "b"][random.below(2)]).collect();
    sandbox.write(
        "train.csv",
        numbered("site,x,y", 1000, |row| format!("s{},{}.{},{}", row / 10, row / 10, row % 5, labels[row / 10])),
    );
    let accuracies = |flags: &str| {
        let trained = sandbox.json(&format!("train train.csv --target y --trees 50 --holdout 0.4 {flags}"));
        let folds = sandbox.json(&format!("cv train.csv --target y --trees 50 {flags}"));
        [&trained["oob"], &trained["holdout"], &folds["overall"]].map(|scores| number(&scores["accuracy"]))
    };
    assert!(accuracies("--ignore site").iter().all(|&accuracy| accuracy > 0.9));
    assert!(accuracies("--group site").iter().all(|&accuracy| accuracy < 0.68));
}

#[test]
fn balance_finds_the_rare_class_and_keeps_its_probability_true() {
    let sandbox = Sandbox::new();
    let recall = |summary: &serde_json::Value| number(&summary["oob"]["per_class"][1]["recall"]);
    let plain = sandbox.json(&format!("train {MACHINES}"));
    let balanced = sandbox.json(&format!("train {MACHINES} --balance"));
    assert!(recall(&plain) < 0.4 && recall(&balanced) > 0.7 && balanced["oob"]["rows"] == 3000);

    let rows = sandbox.json_lines("predict model.json data/machines.csv --proba");
    let real_rate = number(&balanced["oob"]["baseline_error"]);
    assert!((mean(rows.iter().map(|row| number(&row["p_yes"]))) / real_rate - 1.0).abs() < 0.25);
    let threshold = number(&balanced["balanced_threshold"]);
    let mut clear = rows.iter().filter(|row| (number(&row["p_yes"]) - threshold).abs() > 1e-9);
    assert!(clear.all(|row| (row["prediction"] == "yes") == (number(&row["p_yes"]) > threshold)));
}

#[test]
fn a_threshold_moves_the_label_for_either_class() {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!("train {MACHINES}"));
    for (flags, class, threshold) in [("", "yes", 0.1), ("--positive NO", "no", 0.97)] {
        let rows = sandbox
            .json_lines(&format!("predict model.json data/machines.csv --proba --threshold {threshold} {flags}"));
        assert!(
            rows.iter().all(|row| (row["prediction"] == class) == (number(&row[format!("p_{class}")]) >= threshold))
        );
    }
    let recall =
        |threshold| number(&sandbox.json(&format!("eval --threshold {threshold}"))["oob"]["per_class"][1]["recall"]);
    assert!(recall(0.0) == 1.0 && recall(0.1) > recall(0.5));
}

#[test]
fn hard_votes_and_medians_combine_the_trees_own_answers() {
    let sandbox = Sandbox::new();
    sandbox.ok("train data/penguins.csv --target sex --trees 7 --min-leaf 20 --vote hard");
    let votes: Vec<f64> = sandbox
        .json_lines("predict model.json data/penguins.csv --proba")
        .iter()
        .map(|row| 7.0 * number(&row["p_male"]))
        .collect();
    assert!(
        votes.iter().all(|votes| (votes - votes.round()).abs() < 1e-9)
            && votes.iter().any(|votes| (1.0..6.0).contains(votes))
    );

    sandbox.ok("train data/penguins.csv --target body_mass_g --trees 7 --min-split 2 --aggregate median");
    assert!(
        sandbox
            .json_lines("predict model.json data/penguins.csv")
            .iter()
            .all(|row| number(&row["prediction"]) % 25.0 == 0.0)
    );
}

#[test]
fn automatic_trees_stop_when_more_would_not_help_and_equal_that_count() {
    let sandbox = Sandbox::new();
    let auto = sandbox.json("train data/penguins.csv --target body_mass_g --trees auto");
    assert!((100.0..2000.0).contains(&number(&auto["trees"])) && number(&auto["more_trees_gain"]) <= 0.0025);
    assert_eq!(
        auto["oob"],
        sandbox.json(&format!("train data/penguins.csv --target body_mass_g --trees {}", auto["trees"]))["oob"]
    );
}

#[test]
fn oob_below_chance_is_explained() {
    let sandbox = Sandbox::new();
    sandbox.write("train.csv", repeated("x,y", &[("1,a", 40), ("1,b", 40)]));
    assert!(sandbox.run("train train.csv --target y").err.contains("worse than chance"));
}
