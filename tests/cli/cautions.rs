//! Whatever flatters the out-of-bag score is dealt with or named, and a clean table gets no remark.

use rforest::internals::train::{Purpose, Random};
use serde_json::{Value, json};

use crate::sandbox::*;

fn random() -> Random {
    Random::new(3, Purpose::Explanation, 0)
}

/// Rows of three fine numbers and a label that they say nothing about.
fn noise(rows: usize) -> Vec<String> {
    let mut random = random();
    let mut line = || [1000, 1000, 1000, 2].map(|most| random.below(most).to_string()).join(",");
    (0..rows).map(|_| line()).collect()
}

/// Each row of noise twice, and so far apart.
fn doubled() -> String {
    let rows = noise(300);
    numbered("a,b,c,y", 600, |row| rows[row % 300].clone())
}

/// Each subject keeps its numbers and its label from one visit to the next.
fn visits(name: &str, subjects: usize, each: usize) -> String {
    let rows = noise(subjects);
    numbered(&format!("{name},visit,a,b,c,y"), subjects * each, |row| {
        format!("{},{},{}", row / each, row % each, rows[row / each])
    })
}

/// Six rows a day, of an amount that grows by `trend` each day.
fn daily(trend: usize) -> String {
    let mut random = random();
    numbered("day,x,y", 6 * 336, |row| {
        let (day, x) = (row / 6, random.below(1000));
        format!("2023-{:02}-{:02},{x},{}.5", 1 + day / 28, 1 + day % 28, x / 10 + trend * day + random.below(100))
    })
}

fn found(kind: &str, columns: &[&str], grouped: bool) -> Value {
    json!([{"kind": kind, "columns": columns, "grouped": grouped}])
}

#[test]
fn copies_and_subjects_stay_together_in_bags_holdouts_and_folds() {
    for (table, kind, columns) in [(doubled(), "copies", &[][..]), (visits("id", 200, 3), "subjects", &["id"])] {
        let sandbox = Sandbox::with(&table);
        for (flags, grouped) in [("", true), ("--no-group", false)] {
            let line = format!("data.csv --target y --trees 30 --plain {flags}");
            let (trained, folds) =
                (sandbox.json(&format!("train {line} --holdout 0.3")), sandbox.json(&format!("cv {line}")));
            assert_eq!(trained["cautions"], found(kind, columns, grouped));
            for scores in [&trained["oob"], &trained["holdout"], &folds["overall"]] {
                assert_eq!(number(&scores["accuracy"]) < 0.68, grouped, "{kind} {flags}: {scores}");
            }
        }
        let tuned = sandbox.json("tune data.csv --target y --trees 20 --only max-features --folds 3");
        assert!(number(&tuned["best"]["loss"]) > 0.68, "{kind}");
    }
}

#[test]
fn a_saved_model_draws_its_grouped_bags_again() {
    for table in [doubled(), visits("id", 200, 3)] {
        let sandbox = Sandbox::trained(&table, "--trees 30");
        let mut lines: Vec<&str> = table.lines().collect();
        lines[1..].reverse();
        sandbox.write("reversed.csv", lines.join("\n"));
        let (reversed, own) = (sandbox.json("eval reversed.csv"), sandbox.json("eval data.csv --by y"));
        assert!(reversed["training_rows"] == 600 && number(&reversed["oob"]["accuracy"]) < 0.68);
        assert_eq!(reversed["test"]["confusion"], reversed["oob"]["confusion"]);
        assert_eq!(own["by"][0]["confusion"][0], own["oob"]["confusion"][0]);
    }
}

#[test]
fn natural_copies_and_returning_stores_are_left_alone() {
    let mut random = random();
    let xor = numbered("a,b,y", 400, |row| format!("{},{},{}", row % 2, row / 2 % 2, (row + row / 2) % 2));
    let coarse = numbered("a,b,c,y", 900, |_| {
        let [a, b, c] = [7; 3].map(|most| random.below(most));
        format!("{a},{b},{c},{}", usize::from(a + b + c > 9))
    });
    let stores = numbered("store_id,x,y", 1200, |row| {
        format!("s{},{},{}.5", row % 40, random.below(10_000), row % 40 * 7 % 40 + random.below(30))
    });
    for table in [coarse, stores, xor] {
        let sandbox = Sandbox::with(&table);
        let [default, loose] =
            ["", "--no-group"].map(|flag| sandbox.json(&format!("train data.csv --target y --trees 30 {flag}")));
        assert!(default["cautions"] == json!([]) && default["forward"].is_null() && default["oob"] == loose["oob"]);
    }
}

#[test]
fn a_repeated_rare_class_counts_as_copies() {
    let rows = noise(1500);
    let line = |row: usize| format!("{}{}", rows[row].trim_end_matches(['0', '1']), usize::from(row < 25));
    let sandbox = Sandbox::with(&numbered("a,b,c,y", 1550, |row| line(if row < 1500 { row } else { row % 25 })));
    assert_eq!(sandbox.json("train data.csv --target y --trees 20")["cautions"], found("copies", &[], true));
    assert!(sandbox.ok("train data.csv --target y --trees 20 --balance").contains("probably too good"));
}

#[test]
fn subjects_that_may_return_get_both_scores() {
    let sandbox = Sandbox::with(&visits("store_id", 40, 25));
    let summary = sandbox.json("train data.csv --target y --trees 30");
    assert!(summary["oob"]["accuracy"] == 1.0 && summary["cautions"][0] == found("subjects", &["store_id"], false)[0]);
    assert!(sandbox.ok("train data.csv --target y --trees 30").contains("--group store_id"));
}

#[test]
fn ignoring_the_column_does_not_hide_its_subjects() {
    let sandbox = Sandbox::with(&visits("patient", 200, 3).replacen(",1\n", ",\n", 4));
    let line = "train data.csv --target y --trees 30 --ignore patient";
    assert_eq!(sandbox.json(line)["cautions"], found("subjects", &["patient"], false));
    assert_eq!(sandbox.json(&format!("{line} --group patient"))["cautions"], json!([]));
}

#[test]
fn a_column_that_gives_the_answer_away_is_named_with_its_flag() {
    let rows = noise(400);
    let blank = |row: usize| if rows[row].ends_with('1') { (row * 37 % 400).to_string() } else { String::new() };
    let by_blanks = numbered("refund,a,b,c,y", 400, |row| format!("{},{}", blank(row), rows[row]));
    let by_value =
        numbered("y,refund,b,c,d", 400, |row| format!("{}.5,{}", rows[row].split(',').next().unwrap(), rows[row]));
    for table in [by_blanks, by_value] {
        let (sandbox, line) = (Sandbox::with(&table), "train data.csv --target y --trees 40");
        assert_eq!(sandbox.json(line)["cautions"], found("leak", &["refund"], false));
        assert!(sandbox.ok(line).contains("--ignore refund"));
        assert!(sandbox.ok("report model.json data.csv -o -").contains("almost perfectly"));
        assert_eq!(sandbox.json(&format!("{line} --ignore refund"))["cautions"], json!([]));
    }
}

#[test]
fn the_forward_score_is_a_caution_only_where_the_future_is_harder() {
    let line = "data.csv --target y --trees 30";
    let steady = Sandbox::with(&daily(0)).json(&format!("train {line}"));
    assert!(steady["cautions"] == json!([]) && steady["forward"]["rows"] == 6 * 68);

    let sandbox = Sandbox::with(&daily(2));
    let rising = sandbox.json(&format!("train {line}"));
    assert_eq!(rising["cautions"], found("time", &["day"], false));
    assert!(number(&rising["forward"]["rmse"]) > 2.0 * number(&rising["oob"]["rmse"]));
    for command in [&format!("train {line}"), "report model.json data.csv -o -"] {
        assert!(sandbox.ok(command).contains("forward RMSE"), "{command}");
    }

    // A column that only counts the days is part of the trend, and no leak.
    let table = daily(2);
    let counted = table.lines().enumerate().map(|(row, line)| match row {
        0 => format!("age,{line}\n"),
        _ => format!("{},{line}\n", 100 + (row - 1) / 6),
    });
    sandbox.write("counted.csv", counted.collect::<String>());
    assert_eq!(sandbox.json("train counted.csv --target y --trees 30")["cautions"], rising["cautions"]);

    let [by_oob, forward] =
        ["", "--order day"].map(|flag| sandbox.json(&format!("tune {line} --only splitter {flag}")));
    assert!(number(&forward["best"]["loss"]) > 1.5 * number(&by_oob["best"]["loss"]));
    assert!(!forward["command"].as_str().unwrap().contains("day"));
}

#[test]
fn shards_merge_into_the_checks_of_one_run() {
    let leaky = numbered("x,z,y", 3000, |row| format!("{row}.5,{},{}.5", row * 37 % 101, 2 * row));
    for table in [doubled(), visits("id", 200, 3), visits("store_id", 40, 25), daily(2), leaky] {
        for flags in ["--trees 8", "--trees 8 --max-depth 4 --holdout 0.1"] {
            let sandbox = Sandbox::trained(&table, &format!("{flags} --plain"));
            for part in [1, 2] {
                sandbox.ok(&format!("train data.csv --target y {flags} --shard {part}/2 -o {part}.rf"));
            }
            assert!(sandbox.ok("merge 2.rf 1.rf -o -") == sandbox.read("model.json"), "{flags}");
            assert!(flags.contains("depth") || !sandbox.model("model.json").header.cautions().is_empty());
        }
    }
}

#[test]
fn inspect_counts_copies_whatever_numbers_the_rows() {
    let rows = noise(50);
    let sandbox = Sandbox::with(&numbered("id,a,b,c,y", 70, |row| format!("{row},{}", rows[row % 50])));
    assert!(sandbox.json("inspect data.csv")["copies"] == 20 && sandbox.ok("inspect data.csv").contains("Copies"));
}
