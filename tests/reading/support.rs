//! Short ways to read a table that is written out in a test.

use rforest::internals::dataset::{Batches, Error, Features, Loaded, Roles, Schema, load};
use rforest::internals::read::{ReadOptions, Source};

pub fn source(bytes: impl AsRef<[u8]>) -> Source {
    Source::from_bytes("data.csv", bytes.as_ref())
}

pub fn target(name: &str) -> Roles {
    Roles::of_target(name)
}

pub fn strings(items: &[&str]) -> Vec<String> {
    items.iter().map(|&item| item.into()).collect()
}

pub fn try_with(bytes: impl AsRef<[u8]>, options: &ReadOptions, roles: &Roles) -> Result<Loaded, Error> {
    load(&[source(bytes)], options, roles)
}

/// Reads a table whose target is `y`.
#[track_caller]
pub fn read(bytes: impl AsRef<[u8]>) -> Loaded {
    try_with(bytes, &ReadOptions::default(), &target("y")).unwrap()
}

/// The message with which a table whose target is `y` is refused.
#[track_caller]
pub fn refusal(bytes: impl AsRef<[u8]>) -> String {
    try_with(bytes, &ReadOptions::default(), &target("y")).map(|loaded| loaded.schema).unwrap_err().to_string()
}

/// A table of the given cells under `x`, beside a `y` of two classes.
pub fn table_of(cells: &[impl AsRef<str>]) -> String {
    let row = |(row, cell): (usize, &str)| format!("\"{cell}\",{}\n", ["a", "b"][row % 2]);
    "x,y\n".to_owned() + &cells.iter().map(AsRef::as_ref).enumerate().map(row).collect::<String>()
}

/// The features by column, with `None` for NaN so that they can be compared.
pub fn values(features: &Features) -> Vec<Vec<Option<f64>>> {
    let present = |value: f64| (!value.is_nan()).then_some(value);
    features.iter().map(|feature| feature.values.to_vec().into_iter().map(present).collect()).collect()
}

pub fn notes(notes: &[impl ToString]) -> String {
    notes.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n")
}

/// All the batches of a file, joined.
#[derive(Debug, PartialEq)]
pub struct Streamed {
    pub values: Vec<Vec<Option<f64>>>,
    pub kept: Vec<Vec<String>>,
    pub notes: String,
}

pub fn try_stream(
    bytes: impl AsRef<[u8]>,
    options: &ReadOptions,
    schema: &Schema,
    keep: &[&str],
) -> Result<Streamed, Error> {
    let mut batches = Batches::open(&source(bytes), options, schema, &strings(keep))?;
    let mut all = vec![Vec::new(); schema.feature_columns().len()];
    let mut kept = vec![Vec::new(); batches.kept_names().len()];
    while let Some(batch) = batches.next_batch()? {
        all.iter_mut().zip(values(&batch.features)).for_each(|(all, more)| all.extend(more));
        kept.iter_mut().zip(&batch.kept).for_each(|(all, more)| all.extend(more.iter().map(String::from)));
    }
    Ok(Streamed { values: all, kept, notes: notes(&batches.notes()) })
}

#[track_caller]
pub fn stream(bytes: impl AsRef<[u8]>, schema: &Schema) -> Streamed {
    try_stream(bytes, &ReadOptions::default(), schema, &[]).unwrap()
}

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut encoder, bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

#[track_caller]
pub fn assert_mentions(message: &str, parts: &[&str]) {
    for part in parts {
        assert!(message.contains(part), "{part:?} is not in {message:?}");
    }
}

/// A file or a folder that a script in `fixtures` wrote.
pub fn fixture(name: &str) -> Source {
    Source::new(format!("{}/tests/reading/fixtures/{name}", env!("CARGO_MANIFEST_DIR")))
}

/// Reads a fixture whose target is `y`.
#[track_caller]
pub fn read_fixture(name: &str) -> Loaded {
    load(&[fixture(name)], &ReadOptions::default(), &target("y")).unwrap()
}

/// The values of the first feature, which has no gaps.
pub fn first_feature(loaded: &Loaded) -> Vec<f64> {
    loaded.dataset.features[0].values.to_vec()
}

/// The levels of the first column; `None` if it is no category.
pub fn first_levels(loaded: &Loaded) -> Option<Vec<&str>> {
    Some(loaded.schema.columns()[0].kind.levels()?.iter().map(String::as_str).collect())
}

/// The notes or the error that the program prints when it trains on a table whose target is `y`.
pub fn said(flags: &str, bytes: impl AsRef<[u8]>) -> String {
    let folder = crate::sandbox::Sandbox::empty();
    folder.write("data.csv", bytes);
    folder.run(&format!("train data.csv --target y --trees 2 {flags}")).err
}
