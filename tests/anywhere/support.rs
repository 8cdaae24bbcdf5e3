//! A folder to run the program in, with a generated table.

use std::fmt::Write;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use rforest::model::Model;
use rforest::train::{Purpose, Random};
use tempfile::TempDir;

/// Every way of growing that changes what a model holds.
pub const RECIPES: [&str; 10] = [
    "--target kind",
    "--target kind --calibrate --min-leaf 4",
    "--target kind --balance --vote hard",
    "--target kind --class-weight balanced --holdout 0.2 --weight weight",
    "--target kind --group site --sampling subsample",
    "--target kind --no-oob",
    "--target amount",
    "--target amount --aggregate median --criterion mae",
    "--target amount --quantile-forest --weight weight",
    "--target amount --sampling none --splitter random",
];

/// Numbers with blanks, categories, dates and weights, and two targets that follow them.
pub fn table(seed: u64, rows: usize) -> String {
    let mut random = Random::new(seed, Purpose::Explanation, 0);
    let mut text = "x,gaps,colour,site,day,weight,kind,amount\n".to_owned();
    for _ in 0..rows {
        let (x, colour, site) = (random.unit(), random.below(5), random.below(30));
        let gaps = if random.below(4) == 0 { String::new() } else { random.below(50).to_string() };
        let amount = 4.0 * x + (colour * 3 % 5) as f64 + random.unit();
        let (day, weight, kind) = (10 + random.below(18), 0.5 + random.unit(), (amount / 3.0) as usize);
        writeln!(text, "{x},{gaps},c{colour},s{site},2024-03-{day},{weight},k{kind},{amount}").unwrap();
    }
    text
}

pub struct Folder(TempDir);

impl Folder {
    /// It holds `data.csv`.
    pub fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("data.csv", table(1, 300));
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn model(&self, name: &str) -> Model {
        Model::from_bytes(&self.read(name)).unwrap()
    }

    /// The exit status, standard output and standard error of `rf`.
    pub fn run(&self, arguments: &str) -> (i32, String, String) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_rf"));
        let output = command.args(arguments.split_whitespace()).current_dir(&self.0).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
    }

    #[track_caller]
    pub fn rf(&self, arguments: &str) -> String {
        let (status, output, errors) = self.run(arguments);
        assert_eq!(status, 0, "rf {arguments}: {errors}");
        output
    }

    #[track_caller]
    pub fn assert_refused(&self, arguments: &str, status: i32, reason: &str) {
        let (found, _, errors) = self.run(arguments);
        assert!(found == status && errors.contains(reason), "rf {arguments} gave {found}: {errors}");
        assert!(!self.path("out.json").exists());
    }
}
