//! Weights, class weights and groups do what they say, in training and in all that is measured afterwards.

use rforest::internals::train::{Purpose, Random};

use crate::sandbox::*;

/// Heavy rows follow `a`, and the many light ones `b`.
fn heavy_rows() -> String {
    let mut random = Random::new(1, Purpose::Explanation, 0);
    numbered("a,b,site,w,y", 1000, |row| {
        let (a, b, is_heavy) = (random.unit(), random.unit(), row % 5 == 0);
        format!("{a},{b},s{},{},{}", row % 50, if is_heavy { 200 } else { 1 }, 10.0 * if is_heavy { a } else { b })
    })
}

#[test]
fn scores_and_importance_follow_the_rows_own_weights() {
    let sandbox = Sandbox::trained(&heavy_rows(), "--weight w --ignore site --trees 40 --min-leaf 20 --oob oob.csv");
    for method in ["permutation", "shap"] {
        let ranking = &sandbox.json(&format!("importance data.csv --method {method}"))["importance"];
        assert!(ranking[0]["feature"] == "a" && number(&ranking[0]["value"]) > 3.0 * number(&ranking[1]["value"]));
    }
    let (mut squares, mut total) = (0.0, 0.0);
    for (row, oob) in sandbox.read("data.csv").lines().zip(sandbox.read("oob.csv").lines()).skip(1) {
        let cell = |line: &str, at: usize| line.split(',').nth(at).unwrap().parse::<f64>().unwrap();
        (squares, total) = (squares + cell(row, 3) * (cell(row, 4) - cell(oob, 0)).powi(2), total + cell(row, 3));
    }
    assert!((number(&sandbox.json("eval")["oob"]["rmse"]) - (squares / total).sqrt()).abs() < 1e-9);
}

#[test]
fn a_changed_weight_or_group_never_passes_for_the_training_table() {
    let sandbox = Sandbox::trained(&heavy_rows(), "--weight w --group site --trees 5");
    sandbox.ok("train data.csv --target y --weight w --group site --trees 5 --seed 1 -o other.json");
    for (old, new) in [(",s7,", ",s8,"), (",200,", ",300,")] {
        sandbox.write("changed.csv", heavy_rows().replacen(old, new, 1));
        for command in ["importance model.json", "outliers model.json", "merge model.json other.json -o - --data"] {
            sandbox.fails(&format!("{command} changed.csv"), 1, "has changed since training");
        }
        sandbox.fails("similar model.json changed.csv data.csv", 1, "has changed since training");
    }
}

#[test]
fn a_copy_of_the_training_file_has_the_neighbours_of_the_file_itself() {
    let table = heavy_rows() + "0.5,0.5,s1,1,\n" + "0.25,0.5,s1,1,3\n";
    let sandbox = Sandbox::trained(&table, "--trees 20");
    sandbox.write("copy.csv", table.replace(',', ";"));
    assert_eq!(sandbox.ok("similar model.json data.csv copy.csv"), sandbox.ok("similar model.json data.csv data.csv"));
}

#[test]
fn balanced_class_weights_raise_the_recall_of_a_rare_class_and_leave_it_out_of_bag() {
    let mut random = Random::new(2, Purpose::Explanation, 0);
    let sandbox = Sandbox::with(&numbered("a,b,c,y", 4000, |row| {
        let mut cell = |shift: f64| random.unit() + random.unit() + if row % 20 == 0 { shift } else { 0.0 };
        format!("{},{},{},{}", cell(0.8), cell(0.7), cell(0.0), u8::from(row % 20 == 0))
    }));
    let oob = |flags: &str| sandbox.json(&format!("train data.csv --target y --trees 60 {flags}"))["oob"].take();
    let (without, with) = (oob(""), oob("--class-weight balanced"));
    assert!(number(&with["per_class"][1]["recall"]) > number(&without["per_class"][1]["recall"]) + 0.04);
    assert_eq!(with["per_class"][1]["support"], 200);
}
