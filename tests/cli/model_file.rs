//! The model file: the same everywhere, whole after loading, and refused in plain words when damaged.

use rforest::internals::model::Model;
use serde_json::{Value, json};

use crate::sandbox::*;

const JOBS: [&str; 7] = [
    "data/machines.csv --target failure --balance",
    "data/machines.csv --target kind --criterion entropy --weight temperature --min-leaf 3",
    "data/machines.csv --target temperature --splitter exact --quantile-forest",
    "data/machines.csv --target temperature --criterion poisson --splitter random --max-leaves 50",
    "data/machines.csv --target vibration --criterion mae --aggregate median --max-features 1.0",
    "data/machines.csv --target age_years --ignore machine --vote hard --calibrate",
    "data/penguins.csv --target species --class-weight balanced --holdout 0.2",
];

#[test]
fn one_seed_gives_the_same_bytes_on_any_thread_count_and_cpu() {
    let sandbox = Sandbox::new();
    for job in JOBS {
        let model = |threads: usize, level: &str| {
            Run::of(sandbox.command(&format!("train {job} --trees 6 --threads {threads} -o -")).env("RF_SIMD", level))
                .out
        };
        let best = model(1, "");
        assert!(best.len() > 1000 && best == model(3, "avx2") && best == model(2, "baseline"), "{job}");

        let mut again = Vec::new();
        Model::from_bytes(best.as_bytes()).unwrap().write_json(&mut again).unwrap();
        assert!(again == best.as_bytes(), "{job} changed on loading");
        assert!(!best.contains("data/"), "{job} holds a path");
    }
}

#[test]
fn a_reformatted_model_predicts_the_same() {
    let sandbox = Sandbox::new();
    sandbox.ok("train data/penguins.csv --target body_mass_g --trees 9");
    let model: Value = serde_json::from_str(&sandbox.read("model.json")).unwrap();
    sandbox.write("pretty.json", serde_json::to_string_pretty(&model).unwrap());
    assert_eq!(sandbox.ok("predict pretty.json data/penguins.csv"), sandbox.ok("predict model.json data/penguins.csv"));
}

#[test]
fn each_kind_of_damage_is_named() {
    let sandbox = Sandbox::new();
    sandbox.ok("train data/penguins.csv --target species --trees 3 --max-depth 2");
    let text = sandbox.read("model.json");
    let edited = |pointer: &str, value: Value| {
        let mut model: Value = serde_json::from_str(&text).unwrap();
        *model.pointer_mut(pointer).unwrap() = value;
        model.to_string()
    };
    let first_digit = |pointer: &str, digit: &str| {
        let model: Value = serde_json::from_str(&text).unwrap();
        edited(pointer, json!(format!("{digit}{}", &model.pointer(pointer).unwrap().as_str().unwrap()[1..])))
    };
    for (damaged, words) in [
        (text[..text.len() / 2].to_owned(), "cut off"),
        (text[..text.len() - 20].to_owned(), "cut off"),
        (String::new(), "not a model"),
        ("{\"weights\": [1, 2]}".to_owned(), "not a model"),
        (edited("/version", json!(3)), "newer rf"),
        (text.replace("\"version\":2", "\"version\":7").replace("\"schema\"", "\"columns\""), "newer rf"),
        (first_digit("/trees/1/feature", "z"), "tree 2, a feature is out of range"),
        (first_digit("/trees/0/feature", "-"), "two children"),
        (first_digit("/trees/0/class", "3"), "class is out of range"),
        (first_digit("/trees/0/class_count", "FZZZZZz"), "lengths"),
        (first_digit("/trees/0/weight", "0"), "weight"),
        (first_digit("/trees/0/weight", "?"), "digits is malformed"),
        (
            edited(
                "/trees/0",
                json!({"feature": [-1, 0, -1], "threshold": [1], "missing_right": [0], "class_count": [1, 1], "class": [0, 1], "weight": [1, 1]}),
            ),
            "no split leads to",
        ),
        (edited("/trees/0", json!(1)), "something else"),
        (edited("/trees", json!([])), "should have 3 trees"),
        (edited("/oob/scores/classification/confusion/classes", json!(1u64 << 40)), "out-of-bag"),
        (text.replacen("\"feature\":", &format!("\"feature\":{}", "[".repeat(200_000)), 1), "damaged"),
    ] {
        sandbox.write("damaged.json", damaged);
        sandbox.fails("predict damaged.json data/penguins.csv", 1, words);
    }
}
