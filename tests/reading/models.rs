//! Schemas that release 0.1.0 saved keep their meaning, and schemas are merged only if they mean the same.

use rforest::internals::dataset::Schema;
use serde_json::{Value, json};

use crate::sandbox::{Sandbox, numbered};
use crate::support::*;

/// A schema as release 0.1.0 wrote it. It had no `delimiter` for Parquet or a workbook.
pub fn first_release(mut columns: Value, na: &[&str], delimiter: Option<&str>) -> Schema {
    columns.as_array_mut().unwrap().iter_mut().for_each(|column| column["missing"] = false.into());
    let dialect = json!({"delimiter": delimiter, "decimal": "point", "encoding": null, "header": true, "columns": 2});
    let schema = json!({
        "target": "y", "classes": ["a", "b"], "columns": columns, "weight": null, "group": null, "na": na, "dialect": dialect,
    });
    serde_json::from_value(schema).unwrap()
}

#[test]
fn an_earlier_model_reads_text_as_it_did() {
    let columns = json!([
        {"name": "said", "type": "category", "levels": ["No", "Yes", "yes"]},
        {"name": "length", "type": "category", "levels": ["112 min", "90 min"]},
        {"name": "zip", "type": "number"},
        {"name": "picked", "type": "number"},
    ]);
    let schema = first_release(columns, &["zip=7"], Some("comma"));
    let text =
        "said,length,zip,picked,z\nyes,90 min,02134,\"1,2\",0.5\nYES,112 min,7,2,1\nNO,zip=7,7,1,1\nNo.,90 min,7,1,1\n";
    let expected = [
        [Some(2.0), None, Some(0.0), None],
        [Some(1.0), Some(0.0), None, Some(1.0)],
        [2134.0, 7.0, 7.0, 7.0].map(Some),
        [1.2, 2.0, 1.0, 1.0].map(Some),
    ];
    assert_eq!(stream(text, &schema).values, expected);
}

#[test]
fn forests_that_read_their_tables_differently_are_not_merged() {
    let folder = Sandbox::with(&numbered("x,y", 40, |row| format!("{} min,{}", row % 9, row % 2)));
    folder.write("hours.csv", folder.read("data.csv").replace("min", "h"));
    folder.ok("train data.csv --target y --trees 3 --seed 1 --na p --na q -o one.json");
    for (training, complaint) in [
        ("data.csv --na p", "same --na"),
        ("data.csv --na p --na x=q", "missing"),
        ("data.csv --na p --na q --case keep", "same --case"),
        ("hours.csv --na p --na q", "unit of `x`"),
    ] {
        folder.ok(&format!("train {training} --target y --trees 3 --seed 2 -o two.json"));
        folder.fails("merge one.json two.json -o both.json", 1, complaint);
    }
    folder.ok("train data.csv --target y --trees 3 --seed 2 --na q --na p -o two.json");
    folder.ok("merge one.json two.json -o both.json");
}

#[test]
fn the_union_of_schemas_is_the_same_in_any_order() {
    let folder = Sandbox::empty();
    folder.write(
        "one.csv",
        numbered("x,on,y", 30, |row| format!("{},13/01/2024,{}", ["Yes", "3.0", "TRUE"][row % 3], row % 2)),
    );
    folder.write(
        "two.csv",
        numbered("x;on;y", 30, |row| format!("{};01/13/2024;{}", ["yes", "3", "true"][row % 3], row % 2)),
    );
    folder.ok("train one.csv --target y --trees 3 --seed 1 --na p --na q -o one.json");
    folder.ok("train two.csv --target y --trees 3 --seed 2 --na q --na p -o two.json");
    folder.ok("merge one.json two.json -o forth.json");
    folder.ok("merge two.json one.json -o back.json");
    let union = folder.model("forth.json").schema().clone();
    assert_eq!(&union, folder.model("back.json").schema());
    assert_eq!(union.columns()[0].kind.levels().unwrap(), ["3", "Yes", "TRUE"]);
}
