//! Runs the program in a folder of its own.

use std::process::{Command, Output};

use rforest::dataset::{self, Dataset, Feature, Features, Loaded, Roles, Task};
use rforest::read::Source;
use serde_json::Value;
use tempfile::TempDir;

use crate::generated;

pub struct Folder(pub TempDir);

impl Folder {
    /// A folder with `table` as data.csv.
    pub fn with(table: &str) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("data.csv", table);
        folder
    }

    /// The same, with a model.json that predicts its column `y`.
    pub fn trained(table: &str, flags: &str) -> Self {
        let folder = Self::with(table);
        folder.text(&format!("train data.csv --target y {flags}"));
        folder
    }

    pub fn write(&self, name: &str, text: &str) {
        std::fs::write(self.0.path().join(name), text).unwrap();
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_rf"));
        command.args(arguments.split_whitespace()).current_dir(self.0.path());
        command
    }

    /// What a command that must succeed prints.
    pub fn text(&self, arguments: &str) -> String {
        let Output { status, stdout, stderr } = self.command(arguments).output().unwrap();
        assert!(status.success(), "rf {arguments}: {}", String::from_utf8_lossy(&stderr));
        String::from_utf8(stdout).unwrap()
    }

    pub fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.text(&format!("{arguments} --json"))).unwrap()
    }

    #[track_caller]
    pub fn assert_refuses(&self, arguments: &str, status: i32, reason: &str) {
        let output = self.command(arguments).output().unwrap();
        assert_mentions(&String::from_utf8_lossy(&output.stderr), &[reason]);
        assert_eq!((output.status.code(), output.stdout.len()), (Some(status), 0), "rf {arguments}");
    }
}

pub fn table(header: &str, rows: usize, row: impl FnMut(usize) -> String) -> String {
    [header.to_owned()].into_iter().chain((0..rows).map(row)).map(|line| line + "\n").collect()
}

/// A table whose names, levels and classes would be markup, if anything took them for that.
pub fn hostile_table() -> String {
    let row = |row: usize| {
        let level = ["</svg><img src=x>", "\"a\"\"b\\\"", "&amp;\u{1b}[31m"][row % 3];
        format!("{level},{},{}", row % 7, if row % 3 == 1 || row.is_multiple_of(7) { "<b>yes" } else { "\"n\"\"o\"" })
    };
    table("<script>alert(1)</script>,\"a\"\"b\",y", 90, row)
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
    let roles = Roles { target: "y".to_owned(), weight: weight.map(str::to_owned), ..Roles::default() };
    dataset::load(&[Source::from_bytes("data.csv", table.as_bytes())], &Default::default(), &roles).unwrap()
}

pub fn task(classes: bool) -> Task {
    if classes { Task::Classification } else { Task::Regression }
}
