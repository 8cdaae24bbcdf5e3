//! A model knows its training rows in any file, and judges them out of bag.

use rforest::internals::train::{Purpose, Random};
use rforest::{Data, Model};

use crate::sandbox::*;

/// Rows of noise whose columns have so many values. The first 2,000 are trained on, and the next 1,000 are new.csv.
fn trained(values: usize, flags: &str) -> (Sandbox, impl Fn(std::ops::Range<usize>) -> String) {
    let mut random = Random::new(5, Purpose::Explanation, 0);
    let mut line = || [values, values, values, 2].map(|most| random.below(most).to_string()).join(",");
    let rows: Vec<String> = (0..3000).map(|_| line()).collect();
    let backwards =
        move |range: std::ops::Range<usize>| numbered("a,b,c,y", range.len(), |row| rows[range.end - 1 - row].clone());
    let sandbox = Sandbox::trained(&backwards(0..2000), flags);
    sandbox.write("new.csv", backwards(2000..3000));
    sandbox.write("mixed.csv", backwards(1000..3000));
    (sandbox, backwards)
}

#[test]
fn training_rows_among_new_ones_cannot_flatter_any_command() {
    for flags in ["--trees 40", "--trees 30 --balance", "--trees 30 --sampling subsample --plain"] {
        let (sandbox, _) = trained(1000, flags);
        let (mixed, new) = (sandbox.json("eval mixed.csv"), sandbox.run("eval new.csv"));
        assert!(mixed["training_rows"] == 1000 && mixed["test"]["rows"] == 2000 && new.err.is_empty());
        assert!(number(&mixed["test"]["accuracy"]) < 0.54, "{flags}");

        let importance = sandbox.json("importance model.json mixed.csv");
        assert!(number(&importance["importance"][0]["value"]) < 0.02, "{importance}");
        let model = Model::load(sandbox.path("model.json")).unwrap();
        let scores = model.evaluate(&Data::from_file(sandbox.path("mixed.csv"))).unwrap();
        assert_eq!((scores.training_rows, scores.accuracy), (1000, mixed["test"]["accuracy"].as_f64()));
    }
}

#[test]
fn the_terminal_and_the_page_say_how_many_there_were() {
    let (sandbox, backwards) = trained(1000, "--trees 10");
    assert!(sandbox.run("eval mixed.csv").err.contains("trained on 1,000 of the 2,000 rows"));
    assert!(sandbox.ok("report model.json mixed.csv -o -").contains("trained on 1,000 of the 2,000 rows"));
    sandbox.write("few.csv", backwards(7..10));
    assert_eq!(sandbox.json("eval few.csv")["training_rows"], 3);
}

#[test]
fn rows_that_meet_by_chance_are_new_rows() {
    let (sandbox, _) = trained(14, "--trees 20");
    let (training, new) = (sandbox.read("data.csv"), sandbox.read("new.csv"));
    assert!(new.lines().filter(|line| training.contains(&format!("\n{line}\n"))).count() > 200);
    let scores = sandbox.json("eval new.csv");
    let answers = sandbox.json_lines("predict model.json new.csv");
    let is_right =
        |(line, row): &(&str, &serde_json::Value)| line.ends_with(row["prediction"].to_string().trim_matches('"'));
    let right = new.lines().skip(1).zip(&answers).filter(is_right).count();
    assert!(scores["training_rows"] == 0 && number(&scores["test"]["accuracy"]) == right as f64 / 1000.0);
    assert!(number(&sandbox.json("eval mixed.csv")["training_rows"]) >= 1000.0);
}

#[test]
fn without_bags_only_the_new_rows_are_scored() {
    let (sandbox, backwards) = trained(1000, "--trees 5 --sampling none");
    assert_eq!(sandbox.json("eval mixed.csv")["test"]["confusion"], sandbox.json("eval new.csv")["test"]["confusion"]);
    sandbox.write("part.csv", backwards(0..500));
    assert!(sandbox.json("eval part.csv")["test"].is_null());
}

#[test]
fn a_small_model_keeps_few_hashes_and_still_measures_the_overlap() {
    let table = |first: usize| numbered("x,y", 20_000, |row| format!("{}.5,{}", first + row, (first + row) % 3));
    let sandbox = Sandbox::trained(&table(0), "--trees 3 --max-depth 3");
    sandbox.write("mixed.csv", table(10_000));
    sandbox.write("new.csv", table(20_000));
    let model: serde_json::Value = serde_json::from_str(&sandbox.read("model.json")).unwrap();
    assert!(model["training"]["known"].to_string().len() < 12_000);
    assert!((9000.0..11_000.0).contains(&number(&sandbox.json("eval mixed.csv")["training_rows"])));
    assert!(sandbox.run("eval mixed.csv").err.contains("too small to know which"));
    assert_eq!(sandbox.json("eval new.csv")["training_rows"], 0);
}

#[test]
fn the_hashes_in_a_model_never_change() {
    let sandbox = Sandbox::trained("x,t,y\n0.1,q,a\n,p,b\n-0,p,b\n", "--trees 1");
    let model: serde_json::Value = serde_json::from_str(&sandbox.read("model.json")).unwrap();
    assert_eq!(model["training"]["known"]["hashes"], "80yNpNwYPHnevhT+");
}
