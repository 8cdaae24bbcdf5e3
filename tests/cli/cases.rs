//! Small tables of the kinds that have broken other forest tools, through training, saving, loading and predicting.

use rforest::internals::train::{Purpose, Random};

use crate::sandbox::*;

/// Trains on `y`, and returns the predictions for `test` joined by spaces, and both commands' notes.
#[track_caller]
fn predict(training: String, flags: &str, test: &str) -> (String, String) {
    let sandbox = Sandbox::new();
    sandbox.write("train.csv", training);
    sandbox.write("test.csv", test);
    let (train, predict) =
        (sandbox.run(&format!("train train.csv --target y {flags}")), sandbox.run("predict model.json test.csv"));
    assert_eq!((train.status, predict.status), (Some(0), Some(0)), "{}{}", train.err, predict.err);
    (predict.out.lines().skip(1).collect::<Vec<_>>().join(" "), train.err + &predict.err)
}

#[test]
fn a_sunny_cool_calm_day_is_good_for_tennis() {
    let sandbox = Sandbox::new();
    sandbox.write("day.csv", "outlook,temperature,humidity,windy\nsunny,cool,normal,false\n");
    sandbox.ok("train data/play-tennis.csv --target play");
    assert_eq!(sandbox.ok("predict model.json day.csv"), "prediction\nyes\n");
}

#[test]
fn values_keep_all_64_bits() {
    for [low, high] in [["1750000001", "1750000002"], ["0.30000000000000004", "0.3000000000000001"], ["-inf", "-1e308"]]
    {
        let training = repeated("x,y", &[(&format!("{low},a"), 15), (&format!("{high},b"), 15)]);
        assert_eq!(predict(training, "", &format!("x\n{low}\n{high}\n")).0, "a b");
    }
}

#[test]
fn targets_of_any_size_split_and_come_back_exactly() {
    for [low, high] in [["3e-10", "7e-10"], ["1000000001", "1000000002"], ["-0.1", "0.7"]] {
        let training = repeated("x,y", &[(&format!("1,{low}"), 25), (&format!("2,{high}"), 25)]);
        assert_eq!(predict(training, "--task regression", "x\n1\n2\n").0, format!("{low} {high}"));
    }
}

#[test]
fn a_constant_target_gives_one_leaf_a_note_and_no_r2() {
    let training = numbered("x,y", 30, |row| format!("{},0.3", row % 4));
    let (predicted, notes) = predict(training.clone(), "", "x\n9\n");
    assert!(predicted == "0.3" && notes.contains("every row"));
    let sandbox = Sandbox::new();
    sandbox.write("train.csv", training);
    let summary = sandbox.json("train train.csv --target y");
    assert!(summary["nodes"] == summary["trees"] && summary["oob"]["r2"].is_null());
}

#[test]
fn a_blank_is_a_value_of_its_own() {
    let training = repeated("x,k,y", &[("0,1,zero", 20), (",1,gap", 20), ("3,1,three", 20)]);
    assert_eq!(predict(training, "", "x,k\n0,1\n,1\nNA,1\n3,1\n").0, "zero gap gap three");
    let training = repeated("x,k,y", &[("7,1,there", 20), (",1,gone", 20)]);
    assert_eq!(predict(training, "", "x,k\n7,1\n,1\n1e300,1\ninf,1\n-5,1\n").0, "there gone there there there");
    let training = repeated("zone,k,y", &[("NA,1,a", 20), ("SA,1,b", 20), (",1,c", 20)]);
    assert_eq!(predict(training, "", "zone,k\nNA,1\nSA,1\n,1\n").0, "a b c");
}

#[test]
fn what_training_never_saw_follows_most_rows_with_one_note() {
    let (predicted, notes) = predict(repeated("x,k,y", &[("1,1,few", 8), ("2,1,many", 32)]), "", "x,k\n,1\n,1\n");
    assert!(predicted == "many many" && notes.lines().count() == 1 && notes.contains("`x` (2 rows)"), "{notes}");
    let (predicted, notes) =
        predict(repeated("soil,y", &[("loam,few", 8), ("peat,many", 32)]), "", "soil\naaa\nzzz\nloam\n");
    assert!(predicted == "many many few" && notes.lines().count() == 1, "{notes}");
}

#[test]
fn numeric_labels_and_a_class_of_one_row_survive() {
    assert_eq!(predict(repeated("x,y", &[("1,-2", 20), ("2,4", 20), ("3,30", 20)]), "", "x\n1\n2\n3\n").0, "-2 4 30");
    let (predicted, notes) = predict(repeated("x,y", &[("1,a", 20), ("2,b", 1), ("3,c", 20)]), "", "x\n1\n2\n3\n");
    assert!(predicted == "a b c" && notes.contains("`b` (1 row)"));
}

#[test]
fn columns_are_matched_by_name_and_kept_as_written() {
    let sandbox = Sandbox::new();
    sandbox.write("train.csv", repeated("a,b,y", &[("1,9,p", 20), ("9,1,q", 20)]));
    sandbox.write("test.csv", "ref,b,prediction,a\n007,9,\"old, wrong\",1\n1.50,1,,9\n");
    sandbox.write("short.csv", "a,c\n1,2\n");
    sandbox.ok("train train.csv --target y --plain");
    let expected = "ref,prediction_input,prediction,p_p,p_q\n007,\"old, wrong\",p,1,0\n1.50,,q,0,1\n";
    assert_eq!(sandbox.ok("predict model.json test.csv --keep ref,prediction --proba"), expected);
    assert_eq!(sandbox.ok("predict model.json test.csv --keep ref,prediction,ref --proba"), expected);
    assert_eq!(
        sandbox.json_lines("predict model.json test.csv --keep ref")[0],
        serde_json::json!({"ref": "007", "prediction": "p"})
    );
    sandbox.fails("predict model.json short.csv", 1, "`b`");
}

#[test]
fn sizes_count_distinct_rows_as_scikit_learn_does() {
    let training = || repeated("x,y", &[("1,0", 9), ("2,60", 1)]);
    assert_eq!(predict(training(), "--task regression --sampling none --min-leaf 4", "x\n2\n").0, "6");
    assert_eq!(predict(training(), "--task regression --sampling none --min-split 4", "x\n2\n").0, "60");
}

#[test]
fn a_tree_thousands_deep_is_saved_and_loaded() {
    let training = numbered("x,y", 3000, |row| format!("{row},{}", ["a", "b"][row % 2]));
    assert_eq!(predict(training, "--trees 1 --sampling none --splitter exact", "x\n0\n1501\n2999\n").0, "a b b");
}

#[test]
fn a_row_number_cannot_leak_a_sorted_target() {
    let (sandbox, mut random) = (Sandbox::new(), Random::new(0, Purpose::Explanation, 0));
    sandbox.write(
        "train.csv",
        numbered("id,x,y", 300, |row| format!("{},{},{}", row + 1, random.unit(), ["a", "b"][row / 150])),
    );
    let accuracy =
        |flags: &str| number(&sandbox.json(&format!("train train.csv --target y {flags}"))["oob"]["accuracy"]);
    assert!(accuracy("") < 0.6 && accuracy("--use id") > 0.95);
}

#[test]
fn the_size_of_a_model_follows_its_nodes_and_not_its_classes() {
    let (sandbox, mut random) = (Sandbox::new(), Random::new(0, Purpose::Explanation, 0));
    sandbox.write("train.csv", numbered("x,y", 3000, |row| format!("{},k{}", random.below(100_000), row % 1000)));
    let nodes = number(&sandbox.json("train train.csv --target y --trees 30 --plain")["nodes"]);
    assert!((sandbox.read("model.json").len() as f64) < 15.0 * nodes);
    let shown = sandbox.ok("eval");
    assert!(shown.lines().count() < 60 && shown.contains("Commonest mistakes"), "{shown}");
}

#[test]
fn labels_of_one_value_are_one_class_only_where_programs_would_spell_them_so() {
    let training = repeated("x,y", &[("1,1.1", 9), ("2,1.10", 9), ("3,07", 9), ("4,7", 9), ("5,7.00", 9)]);
    assert_eq!(predict(training, "--task classification", "x\n1\n2\n3\n4\n5\n").0, "1.1 1.10 07 7 7");
}
