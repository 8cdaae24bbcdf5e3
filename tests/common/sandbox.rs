//! Runs `rf` in a folder of its own.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use rforest::internals::model::Model;
use serde_json::Value;

pub const PROJECT: &str = env!("CARGO_MANIFEST_DIR");

/// The program or, under an emulator, a script that starts it.
pub const PROGRAM: &str = match option_env!("RF_TEST_PROGRAM") {
    Some(script) => script,
    None => env!("CARGO_BIN_EXE_rf"),
};

pub struct Sandbox(tempfile::TempDir);

pub struct Run {
    pub status: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Sandbox {
    pub fn empty() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// It holds a copy of the sample data.
    pub fn new() -> Self {
        let sandbox = Self::empty();
        fs::create_dir(sandbox.path("data")).unwrap();
        for file in fs::read_dir(Path::new(PROJECT).join("data")).unwrap().map(Result::unwrap) {
            fs::copy(file.path(), sandbox.path("data").join(file.file_name())).unwrap();
        }
        sandbox
    }

    /// It holds `table` as data.csv.
    pub fn with(table: &str) -> Self {
        let sandbox = Self::empty();
        sandbox.write("data.csv", table);
        sandbox
    }

    /// The same, with a model.json that predicts its column `y`.
    pub fn trained(table: &str, flags: &str) -> Self {
        let sandbox = Self::with(table);
        sandbox.ok(&format!("train data.csv --target y {flags}"));
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// What the folder holds, sorted.
    pub fn names(&self) -> Vec<String> {
        let name = |entry: std::io::Result<fs::DirEntry>| entry.unwrap().file_name().into_string().unwrap();
        let mut names: Vec<String> = fs::read_dir(self.0.path()).unwrap().map(name).collect();
        names.sort();
        names
    }

    pub fn model(&self, name: &str) -> Model {
        Model::from_bytes(&self.bytes(name)).unwrap()
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(PROGRAM);
        command.args(shlex::split(line).unwrap()).current_dir(self.0.path()).stdin(Stdio::null());
        command
    }

    pub fn run(&self, line: &str) -> Run {
        Run::of(&mut self.command(line))
    }

    /// The standard output of a command that must succeed.
    #[track_caller]
    pub fn ok(&self, line: &str) -> String {
        let run = self.run(line);
        assert_eq!(run.status, Some(0), "rf {line}: {}", run.err);
        run.out
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.ok(&format!("{line} --json"))).unwrap()
    }

    /// The JSON lines of `rf predict`.
    #[track_caller]
    pub fn json_lines(&self, line: &str) -> Vec<Value> {
        self.ok(&format!("{line} --json")).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Asserts that a command fails with `status`, says `words`, and prints no result.
    #[track_caller]
    pub fn fails(&self, line: &str, status: i32, words: &str) {
        let run = self.run(line);
        assert!(run.status == Some(status) && run.err.contains(words), "rf {line}: {:?}, {}", run.status, run.err);
        assert_eq!(run.out, "");
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { status: output.status.code(), out: text(output.stdout), err: text(output.stderr) }
    }
}

/// A header, and each line so many times.
pub fn repeated(header: &str, lines: &[(&str, usize)]) -> String {
    lines.iter().fold(format!("{header}\n"), |table, (line, times)| table + &format!("{line}\n").repeat(*times))
}

/// A header, and a line made from each row's number.
pub fn numbered(header: &str, rows: usize, line: impl FnMut(usize) -> String) -> String {
    (0..rows).map(line).fold(format!("{header}\n"), |table, line| table + &line + "\n")
}

#[track_caller]
pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is not a number"))
}
