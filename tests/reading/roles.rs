//! The target, the task, and which rows and columns are used.

use rforest::internals::dataset::{Error, Loaded, Roles, Task, features_like, from_table, table_like};
use rforest::internals::read::ReadOptions;
use rforest::internals::table::{Cells, Column, Table, Texts};

use crate::support::*;

fn with(text: &str, roles: Roles) -> Result<Loaded, Error> {
    try_with(text, &ReadOptions::default(), &roles)
}

fn rows(header: &str, count: usize, row: impl Fn(usize) -> String) -> String {
    format!("{header}\n{}\n", (0..count).map(row).collect::<Vec<_>>().join("\n"))
}

#[test]
fn few_whole_numbers_with_enough_rows_are_classes() {
    let task = |count, values, step: f64| {
        read(rows("x,y", count, |row| format!("0.5,{}", (row % values) as f64 * step))).schema.task()
    };
    assert_eq!([task(60, 20, 1.0), task(6, 2, 1.0)], [Task::Classification; 2]);
    assert_eq!([task(59, 20, 1.0), task(600, 21, 1.0), task(60, 2, 0.5)], [Task::Regression; 3]);
}

#[test]
fn numeric_classes_sort_by_value_and_keep_their_first_spelling() {
    let loaded = read(rows("x,y", 12, |row| format!("0.5,{}", ["20", "3.0", "-1", "3"][row % 4])));
    assert_eq!(loaded.schema.classes().unwrap(), ["-1", "3.0", "20"]);
    assert_eq!(loaded.dataset.target.values[..4], [2.0, 1.0, 0.0, 1.0]);
    assert_eq!(loaded.schema.find_class("3"), Some(1));
    assert_mentions(&notes(&loaded.notes), &["taken as classes"]);
}

#[test]
fn odd_targets_get_a_note_and_unusable_ones_an_error() {
    assert_mentions(&notes(&read("x,y\n5,0.1\n7,0.1\n").notes), &["0.1 in every row"]);
    assert_mentions(&notes(&read("x,y\n5,a\n7,a\n9,b\n").notes), &["`b` (1 row)"]);
    assert_mentions(&notes(&read("x,y\n5,1\n7,2\n9,3+\n").notes), &["`3+`", "taken as classes"]);
    assert_mentions(&refusal("x,y\n5,a\n7,a\n"), &["only one class", "`a`"]);
    assert_mentions(&refusal("x,y\n5,1.5\n6,\n7,inf\n"), &["line 4", "finite"]);
    assert_mentions(&refusal("x,y\n5,\n7,NA\n"), &["no row with a value in `y`"]);
    assert_mentions(&refusal("x,y\n"), &["data.csv has no rows"]);
    assert_mentions(&refusal("y\na\nb\n"), &["no column to learn from"]);
    assert_mentions(&refusal(rows("x,y", 10_001, |row| format!("1,k{row}"))), &["10001 classes", "10000"]);
}

#[test]
fn columns_that_only_name_the_row_are_left_out_in_one_note() {
    let text = rows("count,userId,,name,size,humid,y", 20, |row| {
        let scattered = row * 7 % 20 + 100;
        format!(
            "{},{scattered},{scattered},n{row},{},{scattered},{}",
            row + 1,
            row % 3,
            if row == 5 { "" } else { ["a", "b"][row % 2] }
        )
    });
    assert_eq!(read(&text).left_out, ["count", "userId", "3"], "19 texts may differ by chance");
    let loaded = read(text.replace(",\n", ",a\n"));
    assert_eq!(loaded.left_out, ["count", "userId", "3", "name"]);
    assert_eq!(loaded.notes.len(), 1);
    assert_eq!(with(&text, Roles { use_anyway: strings(&["COUNT, 3"]), ..target("y") }).unwrap().left_out, ["userId"]);
    assert_eq!(read("id,y\n1,a\n2,b\n3,a\n").schema.feature_names(), ["id"]);
}

#[test]
fn a_column_without_a_value_in_any_row_that_counts_is_left_out() {
    let loaded = read("x,blank,na,late,y\n5,,NA,,a\n7,,,,b\n9,,,3,\n");
    assert_eq!(loaded.left_out, ["blank", "na", "late"]);
    assert_mentions(&notes(&loaded.notes), &["no values: `blank`, `na` and `late`"]);
}

#[test]
fn names_are_found_in_lists_and_in_another_case() {
    let text = "a,b,\"a,b\",Size,size,y\n5,5,5,5,5,p\n7,7,7,7,7,q\n";
    let used = |roles| with(text, roles).unwrap().schema.feature_names();
    assert_eq!(used(Roles { features: strings(&["a,b"]), ..target("Y") }), ["a,b"]);
    assert_eq!(used(Roles { ignore: strings(&["B,A", "size"]), ..target("y") }), ["a,b", "Size"]);
    let error = with(text, Roles { ignore: strings(&["SIZE"]), ..target("y") }).unwrap_err();
    assert_mentions(&error.to_string(), &["no column `SIZE`", "(ignored)", "Did you mean `Size`?"]);
    assert!(!error.is_usage());
    assert!(with(text, Roles { ignore: strings(&["y"]), ..target("y") }).unwrap_err().is_usage());
}

#[test]
fn rows_that_do_not_count_cannot_change_a_type() {
    let text = "x,w,g,t,y\n5,2,p,2024-01-02,a\nodd,0,,,c\n7,0.5,q,2024-01-01,b\nodd,,,,\n9,1,p,2024-01-03,a\n";
    let roles = Roles { weight: Some("w".into()), group: Some("g".into()), order: Some("t".into()), ..target("y") };
    let loaded = with(text, roles.clone()).unwrap();
    assert_eq!(loaded.dropped_rows, [1, 3]);
    assert_eq!(values(&loaded.dataset.features)[0], [5.0, 7.0, 9.0].map(Some));
    assert_eq!((loaded.dataset.weights, loaded.dataset.groups), (Some(vec![2.0, 0.5, 1.0]), Some(vec![0, 1, 0])));
    assert_eq!(loaded.order.unwrap(), [1_704_153_600.0, 1_704_067_200.0, 1_704_240_000.0]);
    for (bad, complaint) in [("9,-1,p", "weight is -1"), ("9,,p", "weight is missing"), ("9,1,", "group is missing")] {
        assert_mentions(
            &with(&text.replace("9,1,p", bad), roles.clone()).unwrap_err().to_string(),
            &["line 6", complaint],
        );
    }
}

#[test]
fn a_table_in_memory_gives_the_dataset_that_its_file_gives() {
    let texts = |cells: [&str; 2]| Cells::Texts(Texts::new(cells));
    let x = Column::new("x", Cells::Numbers(vec![0.1, f64::NAN].into()));
    let columns = vec![x, Column::new("t", texts(["q", "p"])), Column::new("y", texts(["a", "b"]))];
    let table = Table { columns, rows: 2, ..Table::default() };
    let loaded = from_table(&table, &target("y")).unwrap();
    assert_eq!(table_like(&table, &loaded.schema).unwrap().fingerprint, loaded.fingerprint);
    assert_eq!(values(&features_like(&table, &loaded.schema).unwrap().0), [[Some(0.1), None], [Some(1.0), Some(0.0)]]);
    assert_eq!(loaded.fingerprint, read("x,t,y\n0.1,q,a\n,p,b\n").fingerprint);
    // Saved models hold it, so it may never change.
    assert_eq!(loaded.fingerprint, "59b4d19fa32cfa4c5ae1cda8f12e4a94");
}
