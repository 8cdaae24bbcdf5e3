//! What a terminal shows. util-linux's `script` provides one.
#![cfg(target_os = "linux")]

use std::process::{Command, Stdio};

use crate::sandbox::*;

/// What `rf` prints on a terminal that is 50 characters wide.
fn on_screen(sandbox: &Sandbox, line: &str) -> String {
    let shell = format!("stty cols 50 rows 24; \"$RF\" {line}");
    let mut script = Command::new("script");
    script.args(["-qc", &shell, "/dev/null"]).env("RF", PROGRAM).env("NO_COLOR", "1").env("TERM", "dumb");
    Run::of(script.current_dir(sandbox.path("")).stdin(Stdio::null())).out.replace('\r', "")
}

#[test]
fn rows_are_a_table_on_a_terminal_and_exact_in_a_pipe() {
    let sandbox = Sandbox::trained(
        &repeated("x,y", &[("1,0.123456789", 20), ("2,0.987654321", 20)]),
        "--trees 5 --sampling none",
    );
    sandbox.write("new.csv", "id,x\nfirst,1\n\u{1b}[2J,2\n");
    let predict = "predict model.json new.csv --keep id";
    assert_eq!(on_screen(&sandbox, predict), "id         prediction\nfirst           0.123\n\\u{1b}[2J       0.988\n");
    assert_eq!(on_screen(&sandbox, &format!("{predict} | cat")), sandbox.ok(predict));
    assert!(sandbox.ok(predict).starts_with("id,prediction\nfirst,0.12345"));
    assert!(on_screen(&sandbox, "effect model.json data.csv --feature x --format csv").contains("x,effect\n1,0.12345"));
}

#[test]
fn errors_wrap_between_words_on_a_terminal_only() {
    let (sandbox, line) = (
        Sandbox::trained(&repeated("x,y", &[("1,0.5", 9), ("2,1.5", 9)]), "--trees 5"),
        "predict model.json data.csv --proba",
    );
    let (shown, piped) = (on_screen(&sandbox, line), sandbox.run(line).err);
    assert!(piped.len() > 50 && piped.lines().count() == 1 && shown.lines().all(|line| line.len() <= 50), "{shown}");
    assert!(shown.split_whitespace().eq(piped.split_whitespace()), "{shown}");
}

#[test]
fn the_summary_wraps_between_words_beside_its_labels() {
    let shown = on_screen(&Sandbox::new(), "train data/penguins.csv --target species --trees 20 --quiet");
    assert!(shown.lines().all(|line| line.len() <= 50) && shown.contains("\n            "), "{shown}");
}
