//! `rf drift` and the note of `rf predict` find what has changed, and nothing else.

use rforest::internals::train::{Purpose, Random};
use rforest::{Data, Model};
use serde_json::Value;

use crate::sandbox::*;

const FAR: &str = "far outside";

/// `edit` may change each row's area, age, gain and town.
fn houses(seed: u64, rows: usize, edit: impl Fn(&mut [String; 4])) -> String {
    let mut random = Random::new(seed, Purpose::Explanation, 0);
    numbered("area,age,gain,town,street,y", rows, |_| {
        let area = 400 + random.below(900) + 300_000 / (60 + random.below(1000));
        let gain = if random.below(12) == 0 { random.below(9000) } else { 0 };
        let town = format!("t{}", random.below(6) * random.below(3));
        let mut cells = [area.to_string(), (18 + random.below(60)).to_string(), gain.to_string(), town];
        edit(&mut cells);
        format!("{},s{},{}.5", cells.join(","), random.below(3000), area + random.below(300))
    })
}

fn scaled(column: usize, factor: f64) -> impl Fn(&mut [String; 4]) {
    move |cells| cells[column] = (cells[column].parse::<f64>().unwrap() * factor).to_string()
}

fn trained() -> Sandbox {
    Sandbox::trained(&houses(0, 2000, |_| {}), "--trees 3 --use street")
}

fn drifted(sandbox: &Sandbox, line: &str) -> Vec<String> {
    let columns = sandbox.json(&format!("drift {line}"))["columns"].as_array().unwrap().clone();
    assert!(columns.is_sorted_by(|a, b| number(&a["shift"]) >= number(&b["shift"])));
    columns.iter().filter(|own| own["drifted"] == true).map(|own| own["name"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn rows_like_those_of_training_raise_no_alarm_however_many_they_are() {
    let sandbox = trained();
    for (seed, rows) in (0..).zip([2000, 1, 1, 2, 5, 20, 100, 500, 30_000]) {
        sandbox.write("new.csv", houses(seed, rows, |_| {}));
        assert_eq!(drifted(&sandbox, "model.json new.csv"), [""; 0], "{rows} rows");
        assert!(!sandbox.run("predict model.json new.csv").err.contains(FAR), "{rows} rows");
    }
}

#[test]
fn each_kind_of_change_flags_its_column_alone() {
    let (sandbox, names) = (trained(), ["area", "age", "gain", "town"]);
    let check = |column: usize, edit: &dyn Fn(&mut [String; 4]), is_far: bool| {
        sandbox.write("new.csv", houses(1, 1000, edit));
        assert_eq!(drifted(&sandbox, "model.json new.csv"), [names[column]]);
        let notes = sandbox.run("predict model.json new.csv").err;
        let note = notes.lines().find(|line| line.contains(FAR)).unwrap_or_default();
        assert_eq!(
            names.map(|name| note.contains(&format!("`{name}`"))),
            names.map(|name| is_far && name == names[column])
        );

        let (model, new) = (Model::load(sandbox.path("model.json")).unwrap(), Data::from_file(sandbox.path("new.csv")));
        assert!(model.drift(&new).unwrap().iter().all(|own| own.drifted == (own.name == names[column])));
        assert_eq!(model.predict(&new).unwrap().notes.concat().contains(FAR), is_far);
    };
    check(0, &scaled(0, 0.0929), true);
    check(1, &scaled(1, 12.0), true);
    check(1, &scaled(1, 1.2), false);
    check(2, &scaled(2, 100.0), true);
    check(1, &|[area, age, ..]| age.retain(|_| area.len() == 3), false);
    check(3, &|cells| cells[3] = cells[3].replace("t0", "elsewhere"), false);
    check(3, &|cells| cells[3] = cells[3].replace("t0", "t4"), false);
    sandbox.write("one.csv", houses(1, 1, scaled(1, 12.0)));
    assert!(sandbox.run("predict model.json one.csv").err.contains(FAR));
}

#[test]
fn the_shift_is_the_change_in_a_share_that_can_be_counted() {
    let (sandbox, new) = (trained(), houses(1, 400, scaled(0, 1.3)));
    sandbox.write("new.csv", &new);
    let first = &sandbox.json("drift model.json new.csv")["columns"][0];
    let cut: f64 = first["change"].as_str().unwrap().strip_prefix("above ").unwrap().parse().unwrap();
    let share = |table: &str| {
        let areas = table.lines().skip(1).map(|line| line.split(',').next().unwrap().parse::<f64>().unwrap());
        areas.clone().filter(|&area| area > cut).count() as f64 / areas.count() as f64
    };
    assert_eq!(number(&first["shift"]), share(&new) - share(&sandbox.read("data.csv")));
}

#[test]
fn a_profile_does_not_grow_with_the_rows_and_a_model_without_one_says_so() {
    let sandbox = Sandbox::trained(&houses(0, 50_000, |_| {}), "--trees 1 --max-depth 2");
    let mut model: Value = serde_json::from_str(&sandbox.read("model.json")).unwrap();
    assert!((100..1200).contains(&model.as_object_mut().unwrap().remove("profile").unwrap().to_string().len()));
    sandbox.write("old.rf", std::fs::read(format!("{PROJECT}/tests/fixtures/format-1/regression.rf")).unwrap());
    sandbox.fails("drift old.rf data.csv", 1, "train it again");
    sandbox.write("none.csv", houses(0, 0, |_| {}));
    sandbox.fails("drift model.json none.csv", 1, "no rows");
}

#[test]
fn forests_of_different_tables_know_the_rows_of_both() {
    let sandbox = trained();
    let older = houses(1, 2000, |cells| {
        scaled(1, 3.0)(cells);
        cells[3] = cells[3].replace("t1", "a");
    });
    sandbox.write("older.csv", &older);
    sandbox.write("both.csv", sandbox.read("data.csv") + older.split_once('\n').unwrap().1);
    sandbox.ok("train older.csv --target y --trees 3 --use street -o older.json");
    sandbox.ok("merge model.json older.json -o both.json");
    assert_eq!(drifted(&sandbox, "model.json both.csv"), ["age", "town"]);
    assert_eq!(drifted(&sandbox, "both.json both.csv"), [""; 0]);
    sandbox.write("new.csv", houses(2, 100, scaled(1, 12.0)));
    assert_eq!(drifted(&sandbox, "both.json new.csv"), ["age"]);
}
