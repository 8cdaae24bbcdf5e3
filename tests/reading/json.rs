//! JSON lines give the table that their CSV does.

use proptest::prelude::*;
use rforest::internals::read::ReadOptions;
use serde_json::{Value, json};

use crate::support::*;

#[test]
fn lines_as_programs_write_them_read_as_their_csv() {
    let csv =
        read("x,code,note,when,y\n1.5,007,\"é \"\"NaN\"\"\",2024-01-05,true\n,7,b,,false\ninf,7,,2024-03-01,true\n");
    let lines = r#"{"x": 1.5, "code": "007", "tags": [1], "note": "\u00e9 \"NaN\"", "when": "2024-01-05", "y": true}

        {"y":false,"note":"b","code":"7","x":NaN,"when":null}
        {"x": Infinity, "code": "7", "when": "2024-03-01", "y": true}"#;
    let utf16 = [0xfeff].into_iter().chain(lines.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    for bytes in
        [lines.into(), lines.replace('\n', "\r\n").into(), gzip(lines), utf16, format!("# Export\n{lines}").into()]
    {
        let json = read(bytes);
        assert_eq!(values(&json.dataset.features)[2..], values(&csv.dataset.features)[2..]);
        assert_eq!(values(&json.dataset.features)[0], [Some(1.5), None, Some(f64::INFINITY)]);
        assert_eq!(json.schema.columns()[1].kind.levels().unwrap(), ["007", "7"]);
        assert_eq!(json.schema.columns()[2..], csv.schema.columns()[2..]);
        assert_mentions(&notes(&json.notes), &["lists or records: `tags`"]);
    }
}

#[test]
fn a_fault_names_its_line() {
    let good = "{\"x\":1.5,\"y\":\"a\"}\n\n{\"x\":2.5,\"y\":\"b\"}\n".repeat(3000);
    for bad in ["{\"x\":1,", "[1]", "{\"x\":1} {\"x\":2}", "{'x':1}"] {
        assert_mentions(&refusal(format!("{good}{bad}\n{good}")), &["line 9001", "JSON"]);
        let error = try_stream(format!("{good}{bad}"), &ReadOptions::default(), &read(&good).schema, &[]).unwrap_err();
        assert_mentions(&error.to_string(), &["line 9001", "JSON"]);
    }
    assert_mentions(&refusal("{\"x\":{\"0\":1},\"z\":{\"0\":2}}"), &["lists and records"]);
}

#[test]
fn keys_that_are_absent_or_late_are_named() {
    let schema = read("x,z,y\n1.5,2.5,a\n3.5,1.5,b\n").schema;
    let alone = stream("{\"X\":4}", &schema);
    assert_eq!(alone.values, [[Some(4.0)], [None]]);
    assert_mentions(&alone.notes, &["has a value for `z`"]);
    let late = stream("{\"x\":4}\n".repeat(20_000) + "{\"z\":5}", &schema);
    assert!(late.values[1][20_000] == Some(5.0) && !late.notes.contains("has a value"));
    assert!(try_stream("{\"other\":4}", &ReadOptions::default(), &schema, &[]).is_err());

    let long = format!("{{\"x\":1.5,\"y\":2{}}}\n", " ".repeat(1000)).repeat(9000);
    assert_mentions(&notes(&read(long + "{\"w\":1,\"y\":3}").notes), &["Passed over the keys", "`w`"]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_rows_in_any_blocks_read_as_their_csv(
        rows in prop::collection::vec((prop::option::of(-1e9..1e9_f64), "k[a-c\"\\\\é😀,{}:]{0,3}(NaN)?"), 1..30),
        block_bytes in 1..200_usize,
    ) {
        let (mut csv, mut lines) = ("x,kind,y\n0.5,k,0.5\n".to_owned(), json!({"x": 0.5, "kind": "k", "y": 0.5}).to_string());
        for (row, (x, kind)) in rows.iter().enumerate() {
            csv += &format!("{},\"{}\",{row}\n", x.map_or(String::new(), |x| x.to_string()), kind.replace('"', "\"\""));
            lines += &format!("\n{}", json!({"x": Value::from(*x), "kind": kind, "y": row}));
        }
        let (schema, options) = (read(&csv).schema, ReadOptions { block_bytes: Some(block_bytes), ..Default::default() });
        let [ours, theirs] = [lines, csv].map(|text| try_stream(text, &options, &schema, &["kind"]).unwrap());
        prop_assert_eq!(ours, theirs);
    }
}
