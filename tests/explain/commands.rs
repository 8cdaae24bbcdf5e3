//! The commands that explain a model, as a user runs them.

use serde_json::{Value, json};

use crate::generated::random;
use crate::support::*;

/// A number, a category with blanks, a date and noise. The class follows the first three.
fn shop() -> String {
    let mut random = random(8);
    numbered("price,region,when,noise,y", 300, |row| {
        let (price, day) = (random.below(100), 1 + random.below(28));
        let score = price + [0, 40, 0, 20][row % 4] + if day % 7 >= 6 || day % 7 == 0 { 50 } else { 0 };
        format!(
            "{price},{},2024-01-{day:02},{},{}",
            ["east", "west", "north", ""][row % 4],
            random.unit(),
            if score > 100 { "yes" } else { "no" }
        )
    })
}

fn lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[test]
fn shap_columns_are_the_users_and_add_up_to_the_uncalibrated_vote() {
    let votes = lines(&Sandbox::trained(&shop(), "--trees 20").ok("predict model.json data.csv --proba --json"));
    let folder = Sandbox::trained(&shop(), "--trees 20 --calibrate");
    let header = "prediction,explained,base,shap_price,shap_region,shap_when,shap_noise,class";
    assert_eq!(folder.ok("explain model.json data.csv").lines().next(), Some(header));
    let rows = lines(&folder.ok("explain model.json data.csv --class no --json"));
    assert_eq!(rows.len(), 300);
    for (row, votes) in rows.iter().zip(votes) {
        let sum: f64 = header.split(',').skip(2).take(5).map(|name| number(&row[name])).sum();
        assert!((sum - number(&row["explained"])).abs() < 1e-12);
        assert_eq!(row["explained"], votes["p_no"]);
    }
    folder.write("one.csv", "price,region,when,noise\n99,,2024-01-06,0.5\n");
    let reasons = folder.ok("explain model.json one.csv --top 9 --class yes");
    assert_mentions(
        &reasons,
        &["reason_4,class", "price is 99, which raises the chance that y is yes", "when is 2024-01-06, which raises"],
    );
}

#[test]
fn an_effect_is_the_mean_prediction_for_a_table_that_has_the_value_in_every_row() {
    let folder = Sandbox::trained(&shop(), "--trees 20 --calibrate");
    let mean_with = |changes: &[(usize, &Value)]| {
        let change = |(line, text): (usize, &str)| {
            let mut cells: Vec<String> = text.split(',').map(str::to_owned).collect();
            for (column, value) in changes.iter().filter(|_| line > 0) {
                cells[*column] = value.as_str().map_or_else(|| value.to_string().replace("null", ""), str::to_owned);
            }
            cells.join(",") + "\n"
        };
        folder.write("changed.csv", shop().lines().enumerate().map(change).collect::<String>());
        lines(&folder.ok("predict model.json changed.csv --proba --json"))
            .iter()
            .map(|row| number(&row["p_yes"]))
            .sum::<f64>()
            / 300.0
    };
    let points = |flags: &str| {
        folder.json(&format!("effect model.json data.csv --class yes --grid 3 {flags}"))["points"]
            .as_array()
            .unwrap()
            .clone()
    };
    for point in points("--feature when --individual 300") {
        assert!((number(&point["effect"]) - mean_with(&[(2, &point["value"])])).abs() < 1e-12);
        let individual: f64 = point["individual"].as_array().unwrap().iter().map(number).sum();
        assert!((number(&point["effect"]) - individual / 300.0).abs() < 1e-12);
    }
    let pairs = points("--feature price,region");
    assert_eq!((pairs.len(), &pairs[3]["value"][1]), (12, &Value::Null));
    for point in pairs {
        assert!(
            (number(&point["effect"]) - mean_with(&[(0, &point["value"][0]), (1, &point["value"][1])])).abs() < 1e-12
        );
    }
    assert_mentions(&folder.ok("effect model.json data.csv --feature region"), &["west", "missing", "●"]);
    assert_mentions(&folder.ok("effect model.json data.csv --feature region --format csv"), &["region,effect\n"]);
}

#[test]
fn permutation_importance_is_also_a_share_of_the_loss() {
    let folder = Sandbox::trained(&shop(), "--trees 20");
    folder.write("new.csv", shop().replace("west", "east"));
    for (table, scores) in [("data.csv", "oob"), ("new.csv", "test")] {
        let first = &folder.json(&format!("importance {table}"))["importance"][0];
        let share = number(&first["value"]) / number(&folder.json(&format!("eval {table}"))[scores]["brier"]);
        assert!((number(&first["share"]) - share).abs() < 1e-9);
        assert_mentions(&folder.ok(&format!("importance {table}")), &[&format!("{:.1}%", 100.0 * share)]);
    }
    assert_eq!(folder.json("importance")["importance"][0].get("share"), None);
}

#[test]
fn the_column_of_predictions_takes_any_name_that_is_free() {
    let folder = Sandbox::trained(&shop(), "--trees 5");
    let plain = folder.ok("predict model.json data.csv --keep y");
    assert_eq!(folder.ok("predict model.json data.csv --keep y --as y"), plain.replace("y,prediction", "y_input,y"));
    folder.fails("predict model.json data.csv --proba --as p_yes", 2, "another column");
    folder.fails("predict model.json data.csv --as ''", 2, "--as");
}

#[test]
fn neither_threads_nor_the_cpu_change_a_byte() {
    let folder = Sandbox::trained(&shop(), "--trees 20");
    let commands = [
        "importance data.csv --json",
        "importance data.csv --method corrected --json",
        "select data.csv --target y --rounds 2 --trees 10 --json",
        "explain model.json data.csv",
        "similar model.json data.csv data.csv",
        "outliers model.json data.csv",
        "report model.json data.csv -o -",
    ];
    for command in commands {
        let usual = folder.ok(command);
        for (threads, level) in [(1, "baseline"), (7, "avx2")] {
            let other =
                folder.command(&format!("{command} --threads {threads}")).env("RF_SIMD", level).output().unwrap();
            assert!(other.stdout == usual.as_bytes(), "{command} on {threads} threads");
        }
    }
}

#[test]
fn forests_without_splits_or_bags_and_tiny_tables_are_explained_too() {
    let tables = [
        ("x,z,y\n1,,0.5\n2,a,0.5\n", "--trees 9"),
        ("x,z,y\n1,u,a\n,v,b\ninf,u,c\n4,v,a\n", "--trees 1 --sampling none"),
    ];
    for (table, flags) in tables {
        let folder = Sandbox::trained(table, flags);
        let methods = ["permutation", "impurity", "corrected", "shap"]
            .map(|method| format!("importance data.csv --method {method}"));
        let others = [
            "explain model.json data.csv --top 1",
            "effect model.json data.csv --feature x,z --format svg",
            "report model.json data.csv -o -",
        ];
        for command in methods.iter().map(String::as_str).chain(others) {
            assert!(!folder.ok(command).contains("NaN"), "{command}");
        }
    }
}

#[test]
fn mistakes_are_refused_with_the_way_out() {
    let folder = Sandbox::trained(&shop(), "--trees 5");
    folder.write("other.csv", shop().replace("west", "east"));
    folder.write("empty.csv", "price,region,when,noise\n");
    folder.fails("importance --method shap", 2, "needs a table");
    folder.fails("effect model.json data.csv --feature prise", 2, "did you mean `price`?");
    folder.fails("effect model.json data.csv --feature price,price", 2, "two different");
    folder.fails("effect model.json empty.csv --feature price", 1, "has no rows");
    folder.fails("explain model.json data.csv --class yess", 2, "did you mean `yes`?");
    folder.fails("outliers model.json other.csv", 1, "not the table that this model was trained on");
    folder.fails("select data.csv --target y --sampling none", 2, "out-of-bag");
    folder.fails("report model.json data.csv -o data.csv", 2, "would be overwritten");
    assert_eq!(folder.json("importance")["method"], json!("impurity"));
}
