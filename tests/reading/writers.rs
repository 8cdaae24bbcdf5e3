//! One table with every type of column, as each real writer saved it. `fixtures/writers/make.py` ran them.

use crate::sandbox::Sandbox;
use crate::support::*;

const FILES: [&str; 12] = [
    "libreoffice.xlsx",
    "libreoffice.xls",
    "libreoffice.ods",
    "openpyxl.xlsx",
    "xlsxwriter.xlsx",
    "pandas.parquet",
    "pandas.csv",
    "polars.parquet",
    "duckdb.parquet",
    "duckdb-partitioned",
    "dask",
    "table.csv",
];

#[test]
fn every_writer_gives_the_dataset_of_the_csv() {
    let csv = read_fixture("writers/table.csv");
    let names: Vec<&str> = csv.schema.columns().iter().map(|column| column.name.as_str()).collect();
    assert_eq!(
        names,
        ["count", "price", "single", "money", "town", "zip", "open", "day", "sold", "zoned", "at", "took", "region"]
    );
    for name in FILES {
        let loaded = read_fixture(&format!("writers/{name}"));
        assert_eq!(loaded.schema.feature_names(), csv.schema.feature_names(), "{name}");
        assert_eq!(values(&loaded.dataset.features), values(&csv.dataset.features), "{name}");
    }
}

#[test]
fn every_writer_gives_the_predictions_of_the_csv() {
    let (folder, path) = (Sandbox::empty(), |name: &str| format!("'{}'", fixture(&format!("writers/{name}"))));
    let train = |name| folder.ok(&format!("train {} --target y --trees 20 --seed 1 -o {name}.json", path(name)));
    let predict = |model: &str, name| folder.ok(&format!("predict {model}.json {}", path(name)));
    train("table.csv");
    let expected = predict("table.csv", "table.csv");
    for name in FILES {
        train(name);
        assert_eq!(predict("table.csv", name), expected, "{name}");
        assert_eq!(predict(name, "table.csv"), expected, "{name}");
    }
}
