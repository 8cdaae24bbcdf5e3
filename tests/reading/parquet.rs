//! What Parquet's writers mean by their columns. `fixtures/make.py` wrote the files.

use rforest::internals::dataset::{Roles, load, load_like};
use rforest::internals::read::ReadOptions;
use serde_json::json;

use crate::models::first_release;
use crate::support::*;

const FRAME: &[u8] = include_bytes!("fixtures/frame.parquet");

#[test]
fn values_read_as_a_data_frame_shows_them() {
    let keep = ["zoned,fixed,nanos,seconds,single,half,uuid,wide"];
    let streamed = try_stream(FRAME, &ReadOptions::default(), &read("single,y\n1,a\n2,b\n").schema, &keep).unwrap();
    let expected = [
        ["2024-01-01T09:00:00-05:00", "2024-07-01T09:00:00-04:00"],
        ["2024-01-01T19:30:00+05:30", "2024-07-01T18:30:00+05:30"],
        ["69.5", "90000"],
        ["69", "90000"],
        ["0.1", "-999.9"],
        ["0.1", "-2.5"],
        ["00000000-0000-0000-0000-000000000001", "00000000-0000-0000-0000-0000000000ff"],
        ["123456789012345678901234567890123456789012.50", "-0.05"],
    ];
    assert_eq!(streamed.kept, expected);
    assert_eq!(streamed.values, [[Some(0.1), Some(-999.9)]]);
}

#[test]
fn a_single_matches_the_missing_value_that_it_shows() {
    let options = ReadOptions { na: strings(&["-999.9"]), ..ReadOptions::default() };
    let loaded = try_with(FRAME, &options, &Roles { features: strings(&["single"]), ..target("y") }).unwrap();
    assert_eq!(values(&loaded.dataset.features), [[Some(0.1), None]]);
}

#[test]
fn durations_fit_a_model_of_text_and_the_other_way_round() {
    let of_text = |cells: &str| stream(FRAME, &read(format!("seconds,y\n{cells}")).schema).values;
    assert_eq!(of_text("0:01:00,a\n30:00:00,b\n"), [[Some(69.0), Some(90_000.0)]]);
    assert_eq!(of_text("0:01:00,a\n3:00:00,b\n"), [[Some(69.0 / 3600.0), Some(25.0)]]);
    let schema = try_with(FRAME, &ReadOptions::default(), &Roles { features: strings(&["nanos"]), ..target("y") })
        .unwrap()
        .schema;
    assert_eq!(stream("nanos\n0 days 00:01:09\n", &schema).values, [[Some(69.0)]]);
}

#[test]
fn declared_text_stays_text_only_where_numbers_would_join_values() {
    let of =
        |name| try_with(FRAME, &ReadOptions::default(), &Roles { features: strings(&[name]), ..target("y") }).unwrap();
    assert_eq!(first_levels(&of("joined")).unwrap(), ["01234", "1234"]);
    assert_eq!(first_feature(&of("digits")), [10.0, 2.5]);
}

#[test]
fn a_stored_index_is_no_feature() {
    let unnamed = read_fixture("index.parquet");
    assert_eq!((unnamed.schema.feature_names(), unnamed.left_out), (strings(&["x"]), strings(&["__index_level_0__"])));
    assert_eq!(read_fixture("named-index.parquet").left_out, ["person"]);
    let files = [fixture("index.parquet"), source("x,y\n7,a\n")];
    for files in [files.clone(), [files[1].clone(), files[0].clone()]] {
        assert_eq!(load(&files, &ReadOptions::default(), &target("y")).unwrap().dataset.rows(), 4);
    }
}

#[test]
fn an_earlier_model_of_parquet_gets_the_values_that_it_learned_from() {
    let columns = json!([
        {"name": "zoned", "type": "date", "parts": ["hour"], "order": null, "time_only": false},
        {"name": "nanos", "type": "number"},
        {"name": "single", "type": "number"},
    ]);
    let expected = [[14.0, 13.0], [69.5e9, 90_000e9], [0.1_f32.into(), (-999.9_f32).into()]];
    assert_eq!(stream(FRAME, &first_release(columns, &[], None)).values, expected.map(|column| column.map(Some)));
    let indexed = first_release(json!([{"name": "__index_level_0__", "type": "number"}]), &[], None);
    assert_eq!(
        first_feature(&load_like(&fixture("index.parquet"), &ReadOptions::default(), &indexed).unwrap()),
        [7.0, 7.0, 2.0]
    );
}
