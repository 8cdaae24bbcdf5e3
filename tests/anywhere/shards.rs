//! Shards give the single run's model, or are refused.

use serde_json::{Value, json};

use crate::support::*;

#[test]
fn shards_in_any_order_and_form_merge_into_the_very_bytes_of_one_run() {
    let folder = folder();
    for recipe in RECIPES {
        let train = format!("train data.csv {recipe} --trees 11 --seed 5");
        folder.ok(&format!("{train} -o whole.json"));
        for (index, name) in [(1, "a.json"), (2, "b.rf"), (3, "c.json")] {
            folder.ok(&format!("{train} --shard {index}/3 --threads {index} -o {name}"));
        }
        folder.ok("merge c.json a.json b.rf -o merged.json");
        assert!(folder.bytes("merged.json") == folder.bytes("whole.json"), "{recipe}");
    }
}

#[test]
fn gaps_repeats_and_mismatches_are_refused_with_the_cause() {
    let folder = folder();
    folder.write("other.csv", table(2, 300));
    let train = |data: &str, flags: &str| folder.ok(&format!("train {data} --target kind --weight weight {flags}"));
    train("data.csv", "--trees 6 --shard 1/3 -o 1.json");
    train("data.csv", "--trees 6 --shard 3/3 -o 3.json");
    assert_refused(&folder, "merge 1.json 3.json -o out.json", 1, "missing: 2/3");
    assert_refused(&folder, "merge 1.json 3.json 1.json -o out.json", 1, "both shard 1/3");
    assert_refused(&folder, "predict 1.json data.csv", 1, "only shard 1/3");

    let mut reweighted: Vec<Vec<String>> =
        table(1, 300).lines().map(|line| line.split(',').map(String::from).collect()).collect();
    reweighted[7][5] = "9".into();
    folder.write("reweighted.csv", reweighted.iter().map(|row| row.join(",") + "\n").collect::<String>());
    for (data, flags, reason) in [
        ("other.csv", "--trees 6 --shard 2/3", "different data"),
        ("reweighted.csv", "--trees 6 --shard 2/3", "different weights"),
        ("data.csv", "--trees 7 --shard 2/3", "trees is 6 and 7"),
        ("data.csv", "--trees 6 --shard 2/3 --seed 1", "seed is 0 and 1"),
        ("data.csv", "--trees 6 --shard 2/3 --min-leaf 3", "min-leaf is 1 and 3"),
        ("data.csv", "--trees 6 --shard 2/3 --no-oob", "oob is true and false"),
        ("data.csv", "--trees 6 --shard 2/2", "divide the forest differently"),
        ("data.csv", "--trees 6", "a shard and a whole forest"),
    ] {
        train(data, &format!("{flags} -o 2.json"));
        assert_refused(&folder, "merge 1.json 2.json 3.json -o out.json", 1, reason);
    }
}

#[test]
fn a_shard_needs_a_file_a_number_of_trees_and_a_place_among_them() {
    let folder = folder();
    for (flags, reason) in [
        ("--shard 1/2", "--output"),
        ("--shard 0/2 -o out.json", "from 1 to N"),
        ("--shard 3/2 -o out.json", "from 1 to N"),
        ("--shard 1/2 --trees auto -o out.json", "--trees auto"),
        ("--shard 1/5 --trees 4 -o out.json", "at least one"),
    ] {
        assert_refused(&folder, &format!("train data.csv --target kind {flags}"), 2, reason);
    }
}

#[test]
fn a_shard_with_impossible_figures_is_damaged() {
    let folder = folder();
    folder.ok("train data.csv --target kind --trees 4 --shard 1/1 -o shard.json");
    let mut shard: Value = serde_json::from_slice(&folder.bytes("shard.json")).unwrap();
    // The sums of squares are too wide for a `Value`, so every edit starts from empty totals.
    let totals = &mut shard["training"]["shard"]["oob"]["totals"];
    totals.as_array_mut().unwrap().fill(json!([0, 0, [], []]));
    folder.write("edited.json", shard.to_string());
    folder.ok("merge edited.json -o fine.json");
    for (place, value) in [
        ("number/index", json!(0)),
        ("number/count", json!(0)),
        ("forest_trees", json!(u64::MAX)),
        ("oob", json!(null)),
        ("oob/targets/0", json!(99)),
        ("oob/totals/0/3", json!([[0, i64::MIN]])),
        ("oob/totals", json!([])),
        ("oob/totals/0", json!([1, 0, [], []])),
        ("oob/totals/0", json!([1, 0, [], [[3, 1]]])),
    ] {
        let mut edited = shard.clone();
        *edited.pointer_mut(&format!("/training/shard/{place}")).unwrap() = value;
        folder.write("edited.json", edited.to_string());
        assert_refused(&folder, "merge edited.json -o out.json", 1, "damaged");
    }
}
