//! Tables to explain.

use rforest::internals::dataset::{self, Dataset, Feature, Features, Loaded, Roles, Task};
use rforest::internals::read::Source;

use crate::generated;
pub use crate::sandbox::{Sandbox, numbered};

/// A table whose names, levels and classes would be markup, if anything took them for that.
pub fn hostile_table() -> String {
    let row = |row: usize| {
        let level = ["</svg><img src=x>", "\"a\"\"b\\\"", "&amp;\u{1b}[31m"][row % 3];
        format!("{level},{},{}", row % 7, if row % 3 == 1 || row.is_multiple_of(7) { "<b>yes" } else { "\"n\"\"o\"" })
    };
    numbered("<script>alert(1)</script>,\"a\"\"b\",y", 90, row)
}

#[track_caller]
pub fn assert_mentions(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}

/// A generated table with a category among its features, so that trees reorder levels.
pub fn mixed(seed: u64, rows: usize, task: Task) -> Dataset {
    let (dataset, mut random) = (generated::table(seed, rows, task), generated::random(seed + 1));
    let level = |row: usize| {
        if random.unit() < 0.1 {
            f64::NAN
        } else {
            (dataset.target.values[row].floor() * 5.0 + random.below(3) as f64) % 7.0
        }
    };
    let features = [dataset.features.to_vec(), vec![Feature::category(generated::column(rows, level), 7)]].concat();
    Dataset { features: Features::new(features), ..dataset }
}

/// `table` as training reads it, with `y` as the target.
pub fn loaded(table: &str, weight: Option<&str>) -> Loaded {
    let roles = Roles { weight: weight.map(str::to_owned), ..Roles::of_target("y") };
    dataset::load(&[Source::from_bytes("data.csv", table.as_bytes())], &Default::default(), &roles).unwrap()
}

pub fn task(classes: bool) -> Task {
    if classes { Task::Classification } else { Task::Regression }
}
