//! Outputs are whole or absent, and never cost the user a file.
#![cfg(unix)]

use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::{Command, Stdio};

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
        let run =
            Run::of(Command::new("sh").args(["-c", &script, env!("CARGO_BIN_EXE_rf")]).current_dir(sandbox.path("")));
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
