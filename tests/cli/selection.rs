//! `rf cv` and `rf tune`.

use rforest::internals::train::{Purpose, Random};
use serde_json::Value;

use crate::sandbox::*;

fn each(list: &Value, key: &str) -> Vec<f64> {
    list.as_array().unwrap().iter().map(|item| number(&item[key])).collect()
}

#[test]
fn every_row_is_tested_once_and_the_folds_add_up() {
    let outcome = Sandbox::new().json("cv data/penguins.csv --target body_mass_g --trees 50 --folds 3 --interval 0.8");
    assert_eq!(each(&outcome["folds"], "rows"), [114.0; 3]);
    for key in ["mae", "coverage"] {
        assert!(
            (each(&outcome["folds"], key).iter().sum::<f64>() / 3.0 - number(&outcome["overall"][key])).abs() < 1e-9
        );
    }
}

#[test]
fn forward_validation_never_sees_the_future() {
    let sandbox = Sandbox::new();
    // The target is the day, so a model that knows only earlier days must fall short of every later one.
    sandbox.write("train.csv", numbered("day,y", 400, |row| format!("{0},{0}.5", row * 7 % 40)));
    let outcome = sandbox.json("cv train.csv --target y --trees 20 --folds 3 --order day");
    assert_eq!(each(&outcome["folds"], "rows"), [100.0; 3]);
    assert!(each(&outcome["folds"], "mae").iter().all(|mae| (5.5..5.7).contains(mae)));
    assert!(number(&sandbox.json("cv train.csv --target y --trees 20")["overall"]["mae"]) < 0.1);
    sandbox.fails("cv train.csv --target y --folds 40 --order day", 1, "too few distinct values");
    sandbox.fails("cv train.csv --target y --folds 1", 2, "--folds");
    sandbox.fails("cv train.csv --target y --no-oob --holdout 0.2", 2, "saves no model");
}

#[test]
fn tuning_beats_the_defaults_and_its_command_repeats_the_winner() {
    let (sandbox, mut random) = (Sandbox::new(), Random::new(0, Purpose::Explanation, 0));
    let mut table = |rows| {
        numbered("a,b,c,d,e,f,g,h,the y", rows, |_| {
            let x = [(); 8].map(|()| random.unit());
            format!("{},{}", x.map(|value| format!("{value:.3}")).join(","), 10.0 * x[0] * x[1])
        })
    };
    sandbox.write("train.csv", table(600));
    sandbox.write("test.csv", table(600));
    let test_rmse = || number(&sandbox.json("eval test.csv")["test"]["rmse"]);
    sandbox.ok("train train.csv --target 'the y' --trees 100");
    let default = test_rmse();

    let tuned = sandbox.json("--threads 3 tune train.csv --target 'the y' --trees 100 --min-leaf 1");
    assert!(test_rmse() < 0.6 * default && each(&tuned["trials"], "min_leaf").iter().all(|&size| size == 1.0));
    let command = tuned["command"].as_str().unwrap().strip_prefix("rf ").unwrap();
    assert!(sandbox.read("model.json") == sandbox.ok(&format!("{command} -o -")), "{command}");
}

#[test]
fn the_textbook_search_tries_every_count_and_agrees_with_cv() {
    let sandbox = Sandbox::new();
    let job = "data/penguins.csv --target body_mass_g --trees 30 --folds 5";
    let tuned = sandbox.json(&format!("tune {job} --only max-features"));
    assert_eq!(each(&tuned["trials"], "max_features"), [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]);
    let least = each(&tuned["trials"], "loss").into_iter().fold(f64::MAX, f64::min);
    let by_cv = sandbox.json(&format!("cv {job} --max-features {}", tuned["best"]["max_features"]));
    assert!(least == number(&tuned["best"]["loss"]) && (least - number(&by_cv["overall"]["rmse"])).abs() < 1e-9);
    assert!(!tuned["command"].to_string().contains("--folds"));
    sandbox.fails(&format!("tune {job} --only max-features --mtry 2"), 2, "--only");
}
