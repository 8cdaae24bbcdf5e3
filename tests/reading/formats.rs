//! Other formats give the dataset that the same table gives as CSV. `fixtures/make.py` wrote the files.

use rforest::internals::read::ReadOptions;

use crate::support::*;

const SHOP: &str = r#"town,price,count,open,day,sold,at,y
Besançon,1234.5,3,true,2024-03-14,2024-03-14 09:30,09:30,a
"a ""b"", c",,1760000001,false,1969-12-31,,23:00:01,b
,-0.25,,true,,2024-01-01,,a
Besançon,1e-7,-4,,2024-02-29,2023-12-31 23:59:59,00:15,b
"#;

#[track_caller]
fn assert_is_shop(bytes: &[u8]) {
    let (loaded, shop) = (read(bytes), read(SHOP));
    assert_eq!(loaded.schema.columns(), shop.schema.columns());
    assert_eq!(values(&loaded.dataset.features), values(&shop.dataset.features));
    let streamed = try_stream(bytes, &ReadOptions::default(), &shop.schema, &["count"]).unwrap();
    assert_eq!(streamed.values, values(&shop.dataset.features));
    assert_eq!(streamed.kept, [["3", "1760000001", "", "-4"]]);
}

#[test]
fn every_member_of_a_gzip_file_is_read() {
    assert_is_shop(&[gzip(&SHOP[..100]), gzip(&SHOP[100..])].concat());
}

#[cfg(feature = "parquet")]
#[test]
fn parquet_reads_as_its_csv() {
    let shop = include_bytes!("fixtures/shop.parquet");
    assert_is_shop(shop);
    assert_is_shop(&gzip(shop));
    assert_is_shop(include_bytes!("fixtures/shop-int96.parquet"));
    assert_mentions(&refusal(&shop[..shop.len() - 1]), &["cut off or damaged"]);
    let in_place = rforest::internals::read::Source::new(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/reading/fixtures/shop.parquet"
    ));
    let loaded = rforest::internals::dataset::load(&[in_place], &ReadOptions::default(), &target("y")).unwrap();
    assert_eq!(loaded.fingerprint, read(SHOP).fingerprint);
}

#[cfg(feature = "parquet")]
#[test]
fn parquet_types_mean_what_the_format_says() {
    let (bytes, keep) = (include_bytes!("fixtures/types.parquet"), ["unsigned,small,decimal,single,half,nanos,level"]);
    let streamed = try_stream(bytes, &ReadOptions::default(), &read("decimal,y\n1,a\n2,b\n").schema, &keep).unwrap();
    let expected = [
        ["18446744073709551615", "1"],
        ["4294967295", "1"],
        ["-0.05", "1234.50"],
        ["0.5", ""],
        ["1.5", "-2"],
        ["1970-01-01T00:00:01.5", "1969-12-31T23:59:59.999999999"],
        ["p", "q"],
    ];
    assert_eq!(streamed.kept, expected);
    assert_eq!(streamed.values, [[Some(-0.05), Some(1234.5)]]);
    assert_mentions(&streamed.notes, &["lists or records: `list`"]);
}

#[cfg(feature = "xlsx")]
#[test]
fn a_sheet_reads_as_it_is_shown() {
    let book = include_bytes!("fixtures/shop.xlsx");
    assert_is_shop(book);
    assert_mentions(&notes(&read(book).notes), &["sheet `Shop`", "`Rates`", "Skipped 2 lines"]);
    let sheet =
        |name: &str| try_with(book, &ReadOptions { sheet: Some(name.into()), ..ReadOptions::default() }, &target("y"));
    for name in ["rates", "3"] {
        assert_eq!(sheet(name).unwrap().fingerprint, read("rate,y\n7%,a\n12.5%,b\n").fingerprint);
    }
    assert_mentions(&sheet("Sales").unwrap_err().to_string(), &["no sheet `Sales`", "`Cover`, `Shop` and `Rates`"]);
    assert_mentions(&refusal(&book[..book.len() / 2]), &["cut off or damaged"]);
}
