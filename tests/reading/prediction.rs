//! A file read as a model's schema says.

use rforest::internals::dataset::{Batches, Schema, load_like};
use rforest::internals::read::ReadOptions;
use serde_json::json;

use crate::support::*;

const TRAINING: &str = "x,soil,y\n1.5,Clay,a\n2,sand,b\n3,7,a\n";

fn refused(text: &str, schema: &Schema) -> String {
    try_stream(text, &ReadOptions::default(), schema, &[]).unwrap_err().to_string()
}

#[test]
fn columns_and_levels_are_found_by_name_case_or_value() {
    let streamed = stream("other;SOIL;x\nz;clay;2,5\nz;7.0;1\nz;chalk;\nz;peat;4\n", &read(TRAINING).schema);
    assert_eq!(streamed.values, [[Some(2.5), Some(1.0), None, Some(4.0)], [Some(1.0), Some(0.0), None, None]]);
    assert_eq!(streamed.notes.lines().count(), 2);
    assert_mentions(&streamed.notes, &["`soil` (2 rows)", "`x` (1 row)"]);
}

#[test]
fn what_does_not_fit_the_model_is_an_error_that_says_where() {
    let schema = read(TRAINING).schema;
    assert_mentions(&refused("x,soli\n1,sand\n", &schema), &["no column `soil`", "Did you mean `soli`?"]);
    assert_mentions(&refused("x,soil\n1,\"sa\nnd\"\n\nlots,sand\n", &schema), &["line 5", "`x`", "`lots`"]);
    assert_mentions(&refused("x;soil\n1,500;sand\n", &schema), &["line 2", "decimal comma"]);
    let late = format!("x;soil\n{}1.5;sand\n", "2,5;sand\n".repeat(300_000));
    assert_mentions(&refused(&late, &schema), &["line 300002", "another decimal mark"]);
    let cased = read("a,A,y\n5,7,p\n7,5,q\n").schema;
    assert_mentions(&refused("a,b\n1,2\n", &cased), &["no column `A`"]);
}

#[test]
fn every_row_comes_out_but_blank_lines_and_empty_rows_at_the_end() {
    let text = "x,soil,ref\n1,sand,007\n\n,,\n2,sand,\" a,\"\"b\"\"\r\n\"\n,,\n,,\n";
    for block_bytes in 1..text.len() {
        let options = ReadOptions { block_bytes: Some(block_bytes), ..ReadOptions::default() };
        let streamed = try_stream(text, &options, &read(TRAINING).schema, &["ref,x"]).unwrap();
        assert_eq!(streamed.values[0], [Some(1.0), None, Some(2.0)]);
        assert_eq!(streamed.kept, [["007", "", " a,\"b\"\r\n"], ["1", "", "2"]]);
    }
}

#[test]
fn a_long_file_comes_in_several_batches_that_can_cross_threads() {
    let text = format!("x,soil\n{}", (0..400_000).map(|row| format!("{row},sand\n")).collect::<String>());
    let mut batches = Batches::open(&source(text), &ReadOptions::default(), &read(TRAINING).schema, &[]).unwrap();
    let next = move || batches.next_batch().unwrap().map(|batch| batch.features[0].values.to_vec());
    let batches: Vec<Vec<f64>> = std::thread::spawn(|| std::iter::from_fn(next).collect()).join().unwrap();
    assert!(batches.len() >= 3);
    assert!(batches.concat().into_iter().eq((0..400_000).map(f64::from)));
}

#[test]
fn the_model_settles_what_a_short_file_cannot() {
    let european = read("x;when;y\n2,5;13/01/2024;a\n3;14/02/2024;b\n").schema;
    let values = stream("x;when\n1,500;02/03/2024\n", &european).values;
    assert_eq!((values[0][0], values[2][0], values[3][0]), (Some(1.5), Some(3.0), Some(2.0)));
    assert_eq!(stream("x,when\n1,02/03/2024\n1,02/13/2024\n", &european).values[2], [Some(2.0); 2]);
    let iso = read("when,y\n2024-01-13,a\n2024-02-14,b\n").schema;
    assert_mentions(&refused("when\n02/03/2024\n", &iso), &["the day or the month first"]);
    let switching = format!("when\n{}02/13/2024\n", "13/02/2024\n".repeat(200_000));
    assert_mentions(&refused(&switching, &iso), &["line 200002", "another order"]);
}

#[test]
fn a_lone_column_is_not_split() {
    assert_eq!(stream("x\n1,5\n2,5\n", &read("x;y\n1,5;a\n2;b\n").schema).values, [[Some(1.5), Some(2.5)]]);
    assert_eq!(
        stream("x\nNew York\nLa Paz\n", &read("x,y\nLa Paz,a\nNew York,b\n").schema).values,
        [[Some(1.0), Some(0.0)]]
    );
}

#[test]
fn without_a_header_the_target_may_be_there_or_not() {
    let schema = try_with("p,5,u,7\nq,6,v,9\n", &ReadOptions::default(), &target("1")).unwrap().schema;
    for text in ["p,6,u,\n", "6,u,\n", "?,6,u,NA"] {
        assert_eq!(stream(text, &schema).values, [[Some(6.0)], [Some(0.0)], [None]], "{text}");
    }
}

#[test]
fn labels_that_the_model_lacks_become_classes_or_an_error() {
    let trained = read(TRAINING);
    let like = |text: &str| load_like(&source(text), &ReadOptions::default(), &trained.schema);
    assert_eq!(like("y;soil;x\nA;clay;1,50\nb;sand;2\n;sand;9\na;7;3\n").unwrap().fingerprint, trained.fingerprint);
    assert_ne!(like(&TRAINING.replace("1.5", "1.6")).unwrap().fingerprint, trained.fingerprint);
    let loaded = like("x,soil,y\n1,sand,c\n1,sand,b\n").unwrap();
    assert_eq!((loaded.schema.classes().unwrap().len(), loaded.dataset.target.values), (3, vec![2.0, 1.0]));
    assert_mentions(&notes(&loaded.notes), &["`c` (1 row)"]);
    assert_mentions(
        &like("x,soil,y\n1,sand,a.\n1,sand,b.\n").unwrap_err().to_string(),
        &["`a.` and `b.`", "`a` and `b`"],
    );
}

#[test]
fn a_schema_is_plain_json_and_a_damaged_one_is_caught() {
    let schema = read("x,soil,when,y\n1.5,clay,13/01/2024,a\n,sand,13/01/2024,b\n").schema;
    let stored = json!({
        "target": "y", "classes": ["a", "b"], "weight": null, "group": null, "na": [], "case": "words",
        "columns": [
            {"name": "x", "type": "number", "missing": true},
            {"name": "soil", "type": "category", "levels": ["clay", "sand"], "missing": false},
            {"name": "when", "type": "date", "parts": ["time"], "order": "day_first",
             "time_only": false, "missing": false},
        ],
        "dialect": {"delimiter": "comma", "decimal": "point", "encoding": null, "header": true, "columns": 4, "revision": 1},
    });
    assert_eq!(serde_json::to_value(&schema).unwrap(), stored);
    assert_eq!(serde_json::from_value::<Schema>(stored.clone()).unwrap(), schema);
    assert_eq!(schema.validate(), Ok(()));
    for (path, value) in [
        ("/classes", json!(["a"])),
        ("/classes", json!(["a", "a"])),
        ("/columns", json!([])),
        ("/columns/0/name", json!("y")),
        ("/columns/1/levels", json!([])),
        ("/columns/2/parts", json!([])),
        ("/dialect/delimiter", json!("\"")),
    ] {
        let mut damaged = stored.clone();
        *damaged.pointer_mut(path).unwrap() = value;
        assert!(!serde_json::from_value::<Schema>(damaged).is_ok_and(|schema| schema.validate().is_ok()), "{path}");
    }
}
