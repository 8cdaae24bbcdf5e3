//! `--increasing` and `--decreasing`, as users give them.

use rforest::internals::train::{Purpose, Random};
use rforest::{Data, Options};

use crate::sandbox::*;

/// `y` and the rare class `bad` wave along `a` and along the date. grid.csv has curves of 50 rows along both.
fn waves() -> Sandbox {
    let mut random = Random::new(2, Purpose::Explanation, 0);
    let day = |share: f64| format!("2024-{:02}-{:02}", 1 + (share * 12.0) as u8, 1 + (share * 12.0 % 1.0 * 28.0) as u8);
    let sandbox = Sandbox::with(&numbered("a,when,b,level,y,verdict", 1500, |row| {
        let [a, when, b, luck] = [(); 4].map(|()| random.unit());
        let y = 3.0 + a + (14.0 * a).sin() / 3.0 - when + (20.0 * when).sin() / 3.0 + 2.0 * b + luck / 4.0;
        format!("{a:.3},{},{b:.3},v{},{y:.3},{}", day(when), row % 3, if y > 4.5 { "bad" } else { "good" })
    }));
    let grid = |row: usize| {
        let (step, b) = ((row % 50) as f64 / 50.0, (row / 50) as f64 / 20.0);
        let (a, when) = if row % 100 < 50 { (step, b) } else { (1.0 - b, 0.99 - step) };
        format!("{a},{},{b},v1", day(when))
    };
    sandbox.write("grid.csv", numbered("a,when,b,level", 1000, grid));
    sandbox
}

/// How many steps of the curves fall, and how many rise.
fn falls_and_rises(sandbox: &Sandbox, has_classes: bool) -> (usize, usize) {
    let table = sandbox.ok(&format!("predict model.json grid.csv {}", if has_classes { "--proba" } else { "" }));
    let name = if has_classes { "p_bad" } else { "prediction" };
    let column = table.lines().next().unwrap().split(',').position(|own| own == name).unwrap();
    let answers: Vec<f64> =
        table.lines().skip(1).map(|line| line.split(',').nth(column).unwrap().parse().unwrap()).collect();
    let steps = || answers.chunks(50).flat_map(|curve| curve.windows(2));
    (steps().filter(|step| step[1] < step[0]).count(), steps().filter(|step| step[1] > step[0]).count())
}

const NUMBER: &str = "data.csv --target y --ignore verdict --trees 60";
const CLASSES: &str = "data.csv --target verdict --ignore y --trees 60";
const EFFECTS: &str = "--increasing a --decreasing WHEN";

#[test]
fn the_saved_model_keeps_the_order_however_it_was_trained() {
    let sandbox = waves();
    for (command, table, flags) in [
        ("train", NUMBER, EFFECTS),
        ("train", NUMBER, &format!("{EFFECTS} --log-target")),
        ("tune", NUMBER, EFFECTS),
        ("train", CLASSES, EFFECTS),
        ("train", CLASSES, &format!("{EFFECTS} --balance")),
        ("train", CLASSES, &format!("{EFFECTS} --class-weight balanced --cost 3")),
        ("train", CLASSES, "--decreasing a --increasing when --positive good"),
    ] {
        sandbox.ok(&format!("{command} {table} {flags}"));
        let (falls, rises) = falls_and_rises(&sandbox, table == CLASSES);
        assert!(falls == 0 && rises > 100, "{command} {table} {flags}: {falls} falls, {rises} rises");
    }
    sandbox.ok(&format!("train {NUMBER}"));
    assert!(falls_and_rises(&sandbox, false).0 > 100);
}

#[test]
fn shards_and_the_library_give_the_same_forest() {
    let sandbox = waves();
    let summary = sandbox.ok(&format!("train {CLASSES} {EFFECTS} --plain"));
    assert!(
        summary.contains("the probability of `bad` never falls with `a`, and never rises with `when`"),
        "{summary}"
    );
    (1..=2).for_each(|part| drop(sandbox.ok(&format!("train {CLASSES} {EFFECTS} --shard {part}/2 -o {part}.rf"))));
    sandbox.ok("merge 1.rf 2.rf -o merged.rf");
    let options = Options::new("verdict").ignore(&["y"]).trees(60).plain().increasing(&["a"]).decreasing(&["when"]);
    let model = rforest::Model::train(&Data::from_file(sandbox.path("data.csv")), &options).unwrap();
    model.save(sandbox.path("library.rf")).unwrap();
    for name in ["merged.rf", "library.rf"] {
        assert!(sandbox.model(name).forest == sandbox.model("model.json").forest, "{name}");
    }
    sandbox.ok(&format!("train {CLASSES} --plain --seed 1 --positive bad -o free.rf"));
    sandbox.fails("merge model.json free.rf -o both.rf", 1, "different settings");
    for command in ["cv", "select"] {
        sandbox.ok(&format!("{command} {CLASSES} {EFFECTS}"));
    }
    sandbox.ok("importance model.json data.csv --method corrected");
}

#[test]
fn what_has_no_order_is_refused() {
    let sandbox = waves();
    for (flags, words) in [
        ("--target y --increasing level", "the values of `level` have no order"),
        ("--target level --decreasing a", "--decreasing is for a number or two classes, but the target has 3"),
        ("--target y --target b --increasing a", "--increasing is for a single"),
        ("--target y --increasing a --quantile-forest", "cannot be combined with --quantile-forest"),
        ("--target y --increasing a,b --decreasing b", "names `b`, which is also to be increasing"),
        ("--target y --increasing wehn", "did you mean `when`?"),
        ("--target y --increasing a --ignore a", "not among the features"),
        ("--target y --increasing ,", "names no column"),
    ] {
        sandbox.fails(&format!("train data.csv {flags}"), 2, words);
    }
}
