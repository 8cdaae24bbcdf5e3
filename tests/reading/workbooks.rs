//! What a sheet shows. `fixtures/make.py` wrote the files.

use rforest::internals::dataset::{Error, Loaded, load, load_like};
use rforest::internals::read::ReadOptions;
use serde_json::json;

use crate::models::first_release;
use crate::sandbox::Sandbox;
use crate::support::*;

fn on_sheet(name: &str) -> ReadOptions {
    ReadOptions { sheet: Some(name.into()), ..ReadOptions::default() }
}

fn sheet(book: &str, name: &str) -> Result<Loaded, Error> {
    load(&[fixture(book)], &on_sheet(name), &target("y"))
}

#[test]
fn a_merged_cell_fills_its_range_unless_it_is_a_title_or_a_footnote() {
    let expected = read("region,p,q,y\nN,5,5,a\nN,7,8,b\nS,3,4,a\nS,9,2,b\n").fingerprint;
    for book in ["sheets.xlsx", "sheets.ods", "sheets.xls"] {
        assert_eq!(sheet(book, "Merged").unwrap().fingerprint, expected, "{book}");
    }
}

#[test]
fn a_column_has_one_scale_whatever_the_formats_of_its_cells() {
    let expected = [[84.0, 50.0, 98.0], [0.25, 0.5, 0.75], [0.25, 0.5, 0.75], [45.0, 50.0, 60.0]];
    for book in ["sheets.xlsx", "sheets.ods"] {
        let loaded = sheet(book, "Percent").unwrap();
        assert_eq!(values(&loaded.dataset.features), expected.map(|column| column.map(Some)), "{book}");
        assert_mentions(&notes(&loaded.notes), &["percentages in `2024` and `few`"]);
    }
    assert_mentions(&notes(&sheet("sheets.xls", "Percent").unwrap().notes), &["as fractions", "`few`"]);
}

#[test]
fn hours_past_24_are_a_duration_in_any_format() {
    for book in ["sheets.xlsx", "sheets.ods", "sheets.xls"] {
        let features = values(&sheet(book, "Hours").unwrap().dataset.features);
        assert_eq!(features, [[43_200.0, 90_720.0, 172_800.0].map(Some); 2], "{book}");
    }
}

#[test]
fn a_formula_that_was_never_worked_out_is_an_error() {
    for (book, name) in [("sheets.xlsx", "Formulas"), ("zeros.xlsx", "1")] {
        assert_mentions(&sheet(book, name).unwrap_err().to_string(), &["cell A3", "formula", "never worked out"]);
    }
    assert_eq!(first_feature(&sheet("sheets.ods", "Formulas").unwrap()), [5.0, 10.0]);
    assert_eq!(first_feature(&sheet("zeros.xlsx", "2").unwrap()), [5.0, 10.0]);
}

#[test]
fn sheets_are_counted_as_they_are_seen_and_only_in_workbooks() {
    for book in ["sheets.xlsx", "sheets.ods", "sheets.xls"] {
        assert_eq!(sheet(book, "1").unwrap().fingerprint, sheet(book, "Merged").unwrap().fingerprint, "{book}");
        assert_eq!(first_feature(&sheet(book, "Hidden").unwrap()), [8.0, 6.0]);
    }
    Sandbox::with("x,y\n1,a\n").fails("inspect data.csv --sheet 2", 2, "not a workbook");
}

#[test]
fn an_earlier_model_of_a_workbook_gets_the_values_that_it_learned_from() {
    let first = |sheet: &str, name: &str| {
        let schema = first_release(json!([{"name": name, "type": "number"}]), &[], None);
        first_feature(&load_like(&fixture("sheets.xlsx"), &on_sheet(sheet), &schema).unwrap())
    };
    assert_eq!(first("Hours", "elapsed"), [0.5, 1.05, 2.0]);
    assert_eq!(first("Percent", "few"), [25.0, 0.5, 0.75]);
}
