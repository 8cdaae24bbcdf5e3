//! Running out of memory is a plain error, and costs no file.
#![cfg(target_os = "linux")]

use std::process::Command;

use crate::sandbox::*;

fn capped(sandbox: &Sandbox, megabytes: usize, line: &str) -> Run {
    let script = format!("ulimit -c 0; ulimit -v {}; exec \"$0\" {line}", megabytes * 1_000_000 / 1024);
    Run::of(Command::new("sh").args(["-c", &script, PROGRAM]).current_dir(sandbox.path("")))
}

/// The least cap, to 4 MB, under which the program does anything at all.
fn least_cap(sandbox: &Sandbox) -> usize {
    let works = |&cap: &usize| capped(sandbox, cap, "completions bash --threads 2").status == Some(0);
    (8..400).step_by(4).find(works).unwrap()
}

fn noise(rows: usize) -> String {
    numbered("a,b,y", rows, |row| format!("{},{},{}", row * 7919 % 10_007, row * 104_729 % 9973, row * row % 1009))
}

#[test]
fn under_any_cap_a_command_works_or_says_why_and_keeps_the_earlier_output() {
    let sandbox = Sandbox::trained(&noise(20_000), "--trees 40 --plain -o model.rf");
    let least = least_cap(&sandbox);
    for command in
        ["train data.csv --target y --trees 40", "predict model.rf data.csv", "export model.rf --format json"]
    {
        let mut failures = 0;
        for cap in (least..).step_by(2) {
            sandbox.write("out", "earlier");
            let run = capped(&sandbox, cap, &format!("{command} -o out --threads 2"));
            assert_eq!(sandbox.names(), ["data.csv", "model.rf", "out"]);
            if run.status == Some(0) {
                break;
            }
            let is_plain = run.err.contains("memory") && run.err.contains("--t") && !run.err.contains("RUST_");
            assert!(run.status == Some(1) && is_plain, "{command} in {cap} MB: {:?} {}", run.status, run.err);
            assert_eq!(sandbox.read("out"), "earlier");
            failures += 1;
        }
        assert!(failures > 0, "{command} never ran short");
    }
}

#[test]
fn threads_that_cannot_start_are_a_plain_error() {
    let run = capped(&Sandbox::with(&noise(50)), 400, "train data.csv --target y --threads 1000");
    assert!(
        run.status == Some(1) && run.err.contains("cannot start 1,000 threads; use fewer --threads"),
        "{}",
        run.err
    );
}

#[test]
fn a_forest_that_cannot_fit_is_refused_with_both_figures() {
    let sandbox = Sandbox::with(&noise(20_000));
    let run = capped(&sandbox, 400, "train data.csv --target y --trees 100000 --plain --threads 2");
    let says = ["100,000 trees", " GB, but", "limited to 400 MB", "--min-leaf"].map(|words| run.err.contains(words));
    assert!(run.status == Some(1) && says == [true; 4], "{}", run.err);
}
