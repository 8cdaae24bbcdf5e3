//! The manual is true: its commands print what it shows, and its Python predicts as `rf` does.
//!
//! With `UPDATE_DOCS=1` the shown output is rewritten instead of checked.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::sandbox::*;

/// Runs the `$ rf` lines of each console block, and returns the page with their real output. A block that ends in an
/// ellipsis shows only as many lines as it has.
fn with_real_output(page: &str) -> String {
    let sandbox = Sandbox::new();
    let (mut lines, mut real) = (page.lines().peekable(), String::new());
    while let Some(line) = lines.next() {
        real += &format!("{line}\n");
        let Some(command) = line.strip_prefix("$ rf ") else { continue };
        let shown: Vec<&str> =
            std::iter::from_fn(|| lines.next_if(|line| !line.starts_with("$ ") && *line != "```")).collect();
        let run = sandbox.run(command);
        assert_eq!(run.status, Some(0), "rf {command}: {}", run.err);
        let printed = run.err + &run.out;
        let mut printed: Vec<&str> = printed.lines().collect();
        if shown.last() == Some(&"…") {
            printed.truncate(shown.len() - 1);
            printed.push("…");
        }
        for (index, line) in printed.into_iter().enumerate() {
            real += shown.get(index).copied().filter(|shown| without_time(shown) == without_time(line)).unwrap_or(line);
            real += "\n";
        }
    }
    real
}

fn without_time(line: &str) -> Vec<&str> {
    let words: Vec<&str> = line.split([' ', ';']).collect();
    let is_unit = |index: usize| matches!(words.get(index), Some(&("ms" | "s")));
    (0..words.len()).filter(|&index| !is_unit(index) && !is_unit(index + 1)).map(|index| words[index]).collect()
}

#[test]
fn commands_print_what_the_pages_show() {
    for name in ["README.md", "docs/guide.md", "docs/explaining.md", "docs/kinds.md"] {
        let path = Path::new(PROJECT).join(name);
        let page = fs::read_to_string(&path).unwrap();
        let real = with_real_output(&page);
        assert!(page.contains("\n$ rf "), "{name} has no commands");
        if std::env::var_os("UPDATE_DOCS").is_some() {
            fs::write(path, real).unwrap();
        } else {
            assert!(real == page, "{name} is out of date; run the tests with UPDATE_DOCS=1. It should read:\n{real}");
        }
    }
}

#[test]
fn the_page_of_python_predicts_as_rf_does() {
    if Command::new("python3").arg("--version").output().is_err() && std::env::var_os("CI").is_none() {
        return eprintln!("skipped: there is no python3");
    }
    let sandbox = Sandbox::new();
    let page = fs::read_to_string(Path::new(PROJECT).join("docs/model-format.md")).unwrap();
    sandbox.write("predict.py", page.split("```python\n").nth(1).unwrap().split("```").next().unwrap());
    sandbox.write("penguins.csv", sandbox.read("data/penguins.csv").replace("Dream", "Elsewhere"));
    sandbox.write("machines.csv", sandbox.read("data/machines.csv"));
    // Smooth targets get a second stage, and small trees give many levels one place.
    let made = numbered("a,b,code,band,y", 3000, |row| {
        let y = row % 53 + row % 47 + row % 300 * 7 % 30;
        format!("{},{},v{},k{},{y}", row % 53, row % 47, row % 300, y / 45)
    });
    ["made.csv", "data/made.csv"].into_iter().for_each(|name| sandbox.write(name, &made));
    for (table, flags) in [
        ("penguins", "--target species --min-leaf 9"),
        ("penguins", "--target body_mass_g"),
        ("penguins", "--target body_mass_g --aggregate median"),
        ("machines", "--target failure --balance --vote hard --min-leaf 5"),
        ("machines", "--target age_years --task regression"),
        ("penguins", "--task anomaly"),
        ("made", "--target band --ignore y --trees 40"),
        ("made", "--target y --ignore band --trees 40 --log-target --max-depth 3"),
    ] {
        sandbox.ok(&format!("train data/{table}.csv {flags} {}", if table == "made" { "" } else { "--trees 8" }));
        assert_eq!(sandbox.model("model.json").forest.groups.len(), if table == "made" { 2 } else { 1 });
        let python = Run::of(
            Command::new("python3")
                .args(["predict.py", "model.json", &format!("{table}.csv")])
                .current_dir(sandbox.path("")),
        );
        let classes = sandbox.model("model.json").schema().classes().is_some();
        let ours = sandbox.ok(&format!("predict model.json {table}.csv {}", if classes { "--proba" } else { "" }));
        let ours: Vec<f64> = ours.split([',', '\n']).filter_map(|cell| cell.parse().ok()).collect();
        let theirs: Vec<f64> = python.out.split_whitespace().map(|cell| cell.parse().unwrap()).collect();
        assert!(
            ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(a, b)| (a - b).abs() < 1e-9),
            "{flags}: {}",
            python.err
        );
    }
}
