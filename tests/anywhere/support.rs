//! A folder to run the program in, with a generated table.

use std::fmt::Write;

use rforest::internals::train::{Purpose, Random};

pub use crate::sandbox::Sandbox;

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

/// It holds `data.csv`.
pub fn folder() -> Sandbox {
    Sandbox::with(&table(1, 300))
}

/// The command fails, and leaves no `out.json`.
#[track_caller]
pub fn assert_refused(folder: &Sandbox, line: &str, status: i32, reason: &str) {
    folder.fails(line, status, reason);
    assert!(!folder.path("out.json").exists());
}
