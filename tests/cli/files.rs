//! Outputs are whole or absent, and never cost the user a file.
#![cfg(unix)]

use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};

use rforest::internals::model::{LoadError, Model, OpenError, SaveError};

use crate::sandbox::*;

const TRAIN: &str = "train data/penguins.csv --target species --trees 20";

#[test]
fn the_model_before_is_kept_and_a_strangers_file_is_not_touched() {
    let sandbox = Sandbox::new();
    sandbox.ok(TRAIN);
    let first = sandbox.read("model.json");
    sandbox.ok(&format!("{TRAIN} --seed 1"));
    assert!(sandbox.read("model.previous.json") == first && sandbox.read("model.json") != first);

    for name in ["model.previous.json", "model.json"] {
        sandbox.write(name, "{\"layers\": []}");
        sandbox.fails(TRAIN, 1, &format!("{name} is not a model"));
        assert_eq!(sandbox.read(name), "{\"layers\": []}");
    }
}

/// Starts a command that reads its table from a pipe, and returns once it has got well into reading.
fn reading(mut command: Command, table: &str) -> Child {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    assert!(table.len() > 1 << 18, "a pipe would hold it all");
    child.stdin.as_mut().unwrap().write_all(table.as_bytes()).unwrap();
    child
}

#[test]
fn two_runs_at_once_keep_both_forests() {
    let (sandbox, table) = (Sandbox::empty(), repeated("x,y", &[("1,a", 40_000), ("2,b", 40_000)]));
    // The first two both start in a folder that has no model.
    for seeds in [[1, 2], [3, 4], [5, 6]] {
        let train = |seed| reading(sandbox.command(&format!("train - --target y --trees 2 --seed {seed}")), &table);
        let mut runs = seeds.map(train);
        runs.iter_mut().for_each(|run| drop(run.stdin.take()));
        assert!(runs.iter_mut().all(|run| run.wait().unwrap().success()));
        let mut kept =
            ["model.json", "model.previous.json"].map(|name| sandbox.model(name).header.recipe.settings.seed);
        kept.sort_unstable();
        assert_eq!((kept, sandbox.names().len()), (seeds, 2));
    }
}

#[test]
fn while_retraining_there_is_always_a_model() {
    let sandbox = Sandbox::new();
    sandbox.ok(TRAIN);
    std::thread::scope(|scope| {
        let training = scope.spawn(|| (0..20).for_each(|_| drop(sandbox.ok(TRAIN))));
        let path = sandbox.path("model.json");
        while !training.is_finished() {
            assert!(path.exists());
        }
    });
    assert_eq!(sandbox.names(), ["data", "model.json", "model.previous.json"]);
}

#[test]
fn a_signal_leaves_no_temporary_file_unless_it_is_ignored() {
    let sandbox = Sandbox::trained(&repeated("x,y", &[("1,a", 9), ("2,b", 9)]), "--trees 1");
    let rows = "1\n".repeat(1 << 18);
    for (signal, setup) in [(2, ""), (15, ""), (1, "trap '' HUP;")] {
        sandbox.write("out.csv", "earlier");
        let mut command = Command::new("sh");
        let script = format!("{setup} exec \"$0\" predict model.json - -o out.csv");
        command.args(["-c", &script, PROGRAM]).current_dir(sandbox.path(""));
        let mut child = reading(command, &format!("x\n{rows}"));
        let mut input = child.stdin.take().unwrap();
        while !sandbox.names()[0].starts_with(".rf-") {
            input.write_all(rows.as_bytes()).unwrap();
        }
        Command::new("sh").args(["-c", &format!("kill -{signal} {}", child.id())]).status().unwrap();
        let _open_until_the_end = setup.is_empty().then_some(input);
        assert_eq!(child.wait().unwrap().signal(), setup.is_empty().then_some(signal));
        assert_eq!(sandbox.names(), ["data.csv", "model.json", "out.csv"]);
        assert_eq!(sandbox.read("out.csv") == "earlier", setup.is_empty());
    }
}

#[test]
fn the_library_saves_and_loads_as_the_program_does() {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!("{TRAIN} -o program.rf"));
    let model = Model::load(sandbox.path("program.rf")).unwrap();
    model.save(sandbox.path("library.rf")).unwrap();
    assert!(sandbox.bytes("library.rf") == sandbox.bytes("program.rf"));

    let table = sandbox.path("data/penguins.csv");
    assert!(matches!(model.save(&table), Err(SaveError::Table(_))));
    assert!(matches!(model.save(sandbox.path("no/model.rf")), Err(SaveError::Write(..))));
    assert!(matches!(Model::load(&table), Err(OpenError::Content(_, LoadError::Foreign))));
    assert!(matches!(Model::load(sandbox.path("absent.rf")), Err(OpenError::Read(..))));
}

#[test]
fn an_input_is_never_overwritten_under_any_name() {
    let sandbox = Sandbox::new();
    sandbox.ok(TRAIN);
    symlink("data/penguins.csv", sandbox.path("soft")).unwrap();
    fs::hard_link(sandbox.path("data/penguins.csv"), sandbox.path("hard")).unwrap();
    for output in ["./data/../data/penguins.csv", "soft", "hard"] {
        sandbox.fails(&format!("{TRAIN} -o {output}"), 2, "input");
        sandbox.fails(&format!("{TRAIN} --oob {output}"), 2, "input");
    }
    sandbox.fails("predict model.json data/penguins.csv -o model.json", 2, "input");
    let redirected =
        Run::of(sandbox.command("predict model.json - -o hard").stdin(File::open(sandbox.path("soft")).unwrap()));
    assert_eq!(redirected.status, Some(2));
}

#[test]
fn a_link_is_followed_and_permissions_are_kept() {
    let sandbox = Sandbox::new();
    symlink("data/real.json", sandbox.path("link.json")).unwrap();
    sandbox.ok(&format!("{TRAIN} -o link.json"));
    let mode = |name| fs::metadata(sandbox.path(name)).unwrap().permissions().mode();
    sandbox.write("plain", "");
    assert!(sandbox.path("link.json").is_symlink() && mode("data/real.json") == mode("plain"));

    fs::set_permissions(sandbox.path("data/real.json"), fs::Permissions::from_mode(0o600)).unwrap();
    sandbox.ok(&format!("{TRAIN} -o link.json"));
    assert_eq!(mode("data/real.json") & 0o777, 0o600);
}

#[test]
fn a_model_on_standard_output_is_not_mixed_with_the_summary() {
    let sandbox = Sandbox::new();
    sandbox.ok(TRAIN);
    for name in ["-", "/dev/stdout"] {
        assert_eq!(sandbox.ok(&format!("{TRAIN} -o {name}")), sandbox.read("model.json"));
    }
}

#[test]
fn a_failure_while_writing_leaves_the_earlier_file_whole() {
    let sandbox = Sandbox::new();
    sandbox.ok(TRAIN);
    let earlier = sandbox.read("model.json");
    // Past the size limit a write fails as on a full disk; or, if the signal is not ignored, the program is killed.
    for (signal, status) in [("trap '' XFSZ;", Some(1)), ("", None)] {
        let script = format!("{signal} ulimit -c 0; ulimit -f 4; exec \"$0\" {TRAIN} --seed 1");
        let run = Run::of(Command::new("sh").args(["-c", &script, PROGRAM]).current_dir(sandbox.path("")));
        assert!(run.status == status && sandbox.read("model.json") == earlier, "{}", run.err);
        assert!(status.is_none() || run.err.contains("cannot write model.json"));
    }

    sandbox.write("bad.csv", sandbox.read("data/penguins.csv") + "Adelie,Dream,long,1,1,1,male,2007\n");
    sandbox.write("out.csv", "earlier");
    sandbox.fails("predict model.json bad.csv -o out.csv", 1, "line 346");
    assert_eq!(sandbox.read("out.csv"), "earlier");
}

#[test]
fn a_closed_pipe_ends_the_program_quietly() {
    let sandbox = Sandbox::new();
    sandbox.write("train.csv", repeated("x,y", &[("1,a", 9), ("2,b", 9)]));
    sandbox.write("test.csv", repeated("x", &[("1", 200_000)]));
    sandbox.ok("train train.csv --target y --trees 1");
    let mut child =
        sandbox.command("predict model.json test.csv").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}
