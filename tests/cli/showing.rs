//! What people read.

use crate::sandbox::*;

#[test]
fn a_files_text_cannot_steer_the_terminal() {
    let sandbox = Sandbox::new();
    sandbox.write("train.csv", repeated("x,y", &[("1,\"a\u{1b}[2J\nb\"", 20), ("2,\u{9b}31m\u{202e}c", 2)]));
    for line in
        ["train train.csv --target y --trees 9", "eval", "cv train.csv --target y --trees 9", "eval --positive d"]
    {
        let run = sandbox.run(line);
        let shown = run.out + &run.err;
        assert!(
            shown.contains("\\u{1b}[2J\\nb") && !shown.contains(['\u{1b}', '\u{9b}', '\u{202e}']),
            "{line}: {shown}"
        );
    }
}

#[test]
fn a_matrix_of_long_names_numbers_its_columns_to_fit() {
    let sandbox = Sandbox::new();
    sandbox.write("train.csv", numbered("x,y", 520, |row| format!("{0},a rather long class {0:02}", row % 26)));
    sandbox.ok("train train.csv --target y --trees 20");
    let shown = sandbox.ok("eval");
    assert!(
        shown.contains("Predicted")
            && shown.contains("26 a rather long class 25")
            && shown.lines().all(|line| line.chars().count() <= 160)
    );
}

#[test]
fn quiet_drops_notes_and_every_command_has_examples() {
    let sandbox = Sandbox::new();
    let train = "train data/penguins.csv --target body_mass_g --trees 5";
    assert!(sandbox.run(train).err.starts_with("note: ") && sandbox.run(&format!("{train} --quiet")).err.is_empty());

    let help = sandbox.ok("--help");
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let commands: Vec<&str> = listed
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .filter(|name| !["", "help"].contains(name))
        .collect();
    assert!(commands.contains(&"predict"));
    for command in commands {
        assert!(sandbox.ok(&format!("{command} --help")).contains("Example"), "{command}");
    }
}
