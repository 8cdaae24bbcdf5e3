//! Digits that are codes or choices, not amounts.

use crate::sandbox::{Sandbox, numbered};
use crate::support::*;

#[test]
fn padded_numbers_are_levels_under_a_code_like_name() {
    for name in ["zip", "PostalCode", "store_id", "fips5"] {
        let loaded = read(format!("{name},y\n10001,a\n02134,b\n10001,a\n"));
        assert_eq!(first_levels(&loaded).unwrap(), ["02134", "10001"], "{name}");
    }
    assert_eq!(first_levels(&read("zip,y\n10001,a\n20002,b\n")), None);
    let late =
        numbered("zip,y", 100_000, |row| format!("{},{}", if row < 99_999 { "10001" } else { "02134" }, row % 2));
    assert_eq!(first_levels(&read(late)).unwrap(), ["02134", "10001"]);
}

#[test]
fn padded_numbers_under_another_name_get_a_note() {
    let folder = Sandbox::with("area,y\n10001,a\n02134,b\n10001,a\n");
    assert_mentions(&folder.run("train data.csv --target y").err, &["`area` (as in `02134`)", "--categorical"]);
    assert_eq!(first_feature(&read(folder.read("data.csv"))), [10_001.0, 2134.0, 10_001.0]);
}

#[test]
fn commas_between_choices_are_no_decimal_marks() {
    let table = |cells: [&'static str; 4], other: &'static str| {
        read(numbered("x,z,y", 40, |row| format!("\"{}\",{other},{}", cells[row % 4], row % 2)))
    };
    for other in ["0.5", "5"] {
        let loaded = table(["1", "2", "1,2", "1"], other);
        assert_eq!(first_levels(&loaded).unwrap(), ["1", "1,2", "2"]);
        assert_mentions(&notes(&loaded.notes), &["separate choices", "`x`"]);
        assert_eq!(stream("x,z\n\"1,2\",1\n", &loaded.schema).values[0], [Some(1.0)]);
    }
    assert_eq!(first_feature(&table(["1", "2", "2,5", "1,5"], "5"))[..4], [1.0, 2.0, 2.5, 1.5]);
    assert_eq!(first_feature(&table(["1", "0,5", "12,75", "3,3"], "0.5"))[..4], [1.0, 0.5, 12.75, 3.3]);
}

#[test]
fn a_key_gets_one_note_and_a_code_none() {
    let kind = |row: usize| ["1Fam", "1Fam", "1Fam", "2fmCon", "Duplex"][row % 5];
    let loaded = read(numbered("key,kind,y", 40, |row| format!("{}-VHVEG,{},{}", 7000 + row, kind(row), row % 2)));
    assert_eq!((loaded.left_out, loaded.notes.len()), (strings(&["key"]), 1));
}
