//! The compact form loses nothing, and notices damage.

use rforest::internals::dataset::{Batches, Features, Schema};
use rforest::internals::model::{LoadError, Model};
use rforest::internals::read::{ReadOptions, Source};
use rforest::internals::train::{Purpose, Random};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::support::*;

/// The magic bytes and the version.
const START: usize = 18;

fn small_model() -> Vec<u8> {
    let folder = folder();
    folder.ok("train data.csv --target amount --trees 2 --max-leaves 12 --no-oob -o small.rf");
    folder.bytes("small.rf")
}

fn few_rows(schema: &Schema) -> Option<Features> {
    let rows = Source::from_bytes("rows", table(2, 3).into_bytes());
    Some(Batches::open(&rows, &ReadOptions::default(), schema, &[]).ok()?.next_batch().ok()??.features)
}

/// What these bytes give as a model for those rows.
fn excerpt(bytes: &[u8]) -> Option<Model> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    Model::load_excerpt(file.path(), few_rows)
}

#[test]
fn a_few_rows_get_the_whole_models_answers_from_their_paths_alone() {
    let folder = folder();
    let odd_rows = "inf,,new,s1,2024-03-12,1,k0,1\n-inf,7,,s99,,1,k0,1\n";
    for recipe in RECIPES.into_iter().chain(["--target kind --target amount"]) {
        folder.ok(&format!("train data.csv {recipe} --trees 40 -o model.rf"));
        folder.ok("export model.rf -o model.json");
        let (bytes, nodes) = (folder.bytes("model.rf"), |model: Model| model.forest.node_count());
        assert!(nodes(excerpt(&bytes).unwrap()) < nodes(Model::from_bytes(&bytes).unwrap()), "{recipe}");
        let asked = if recipe.contains("quantile") { "--quantiles 0.1,0.8" } else { "" };
        let asked = if recipe.contains("kind") { "--proba" } else { asked };
        for rows in [table(3, 1), table(4, 120) + odd_rows] {
            folder.write("few.csv", rows);
            let answers = |form: &str| folder.ok(&format!("predict model.{form} few.csv {asked}"));
            assert_eq!(answers("rf"), answers("json"), "{recipe}");
        }
    }
}

#[test]
fn converting_either_way_gives_the_bytes_that_training_would() {
    let folder = folder();
    for recipe in RECIPES {
        for (form, threads) in [("json", 1), ("rf", 3)] {
            folder.ok(&format!("train data.csv {recipe} --trees 20 --threads {threads} -o trained.{form}"));
        }
        for (from, to) in [("json", "rf"), ("rf", "json")] {
            folder.ok(&format!("export trained.{from} -o exported.{to}"));
            assert!(folder.bytes(&format!("exported.{to}")) == folder.bytes(&format!("trained.{to}")), "{recipe}");
        }
        assert!(folder.bytes("trained.rf").len() < folder.bytes("trained.json").len());
    }
}

#[test]
fn the_form_is_told_from_the_bytes_and_written_by_the_name() {
    let folder = folder();
    folder.ok("train data.csv --target kind --trees 5 -o model.json");
    folder.ok("export --format rf -o disguised.txt");
    assert_eq!(folder.ok("eval disguised.txt --json"), folder.ok("eval --json"));
    assert_refused(&folder, "export model.json -o model.txt", 2, ".json, .rf or .onnx");
    assert_refused(&folder, "export model.json -o model.json", 2, "would be overwritten");
    assert_refused(&folder, "train data.csv --target kind -o model.onnx", 2, "rf export");
}

#[test]
fn every_flipped_bit_cut_and_addition_is_noticed() {
    let bytes = small_model();
    assert!(Model::from_bytes(&bytes).is_ok() && excerpt(&bytes).is_some());
    for at in 0..bytes.len() {
        assert!(Model::from_bytes(&bytes[..at]).is_err() && excerpt(&bytes[..at]).is_none(), "cut at {at}");
        for bit in 0..8 {
            let mut flipped = bytes.clone();
            flipped[at] ^= 1 << bit;
            assert!(Model::from_bytes(&flipped).is_err(), "bit {bit} of byte {at}");
            assert!(bit != at % 8 || excerpt(&flipped).is_none(), "bit {bit} of byte {at}");
        }
    }
    let longer = [&bytes[..], &[0]].concat();
    assert!(Model::from_bytes(&longer).is_err() && excerpt(&longer).is_none());
    let mut newer = bytes;
    newer[START - 8] = 3;
    assert!(matches!(Model::from_bytes(&newer), Err(LoadError::Newer(3))));
}

#[test]
fn nonsense_under_a_right_checksum_is_an_error_or_a_model_that_works() {
    let bytes = small_model();
    let length_at = |at: usize| u64::from_le_bytes(bytes[at..at + 8].try_into().unwrap()) as usize;
    let section = START + 16 + length_at(START);
    let tree = section + 16..section + 16 + length_at(section);
    let (mut random, mut refused) = (Random::new(1, Purpose::Explanation, 0), 0);
    let rows = few_rows(Model::from_bytes(&bytes).unwrap().schema()).unwrap();
    for _ in 0..5000 {
        let mut edited = bytes.clone();
        edited[tree.start + random.below(tree.len())] = random.below(256) as u8;
        let checksum = xxh3_64_with_seed(&edited[tree.clone()], 1);
        edited[section + 8..tree.start].copy_from_slice(&checksum.to_le_bytes());
        let excerpt = excerpt(&edited);
        match Model::from_bytes(&edited) {
            Ok(model) => {
                assert!(model.forest.trees[0].weights()[0] > 0.0);
                assert!(excerpt.is_none_or(|excerpt| excerpt.predict(&rows) == model.predict(&rows)));
            }
            Err(error) => refused += usize::from(!error.to_string().contains("checksum")),
        }
    }
    assert!(refused > 500, "only {refused} edits reached the checks behind the checksum");
}
