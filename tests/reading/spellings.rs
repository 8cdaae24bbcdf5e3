//! Near-identical levels, booleans, and spellings of "missing" for one column.

use rforest::internals::dataset::{Loaded, Roles, load_like};
use rforest::internals::read::ReadOptions;
use rforest::internals::table::Case;

use crate::sandbox::{Sandbox, numbered};
use crate::support::*;

fn with_case(cells: &[&str], case: Case) -> Loaded {
    try_with(table_of(cells), &ReadOptions { case: Some(case), ..ReadOptions::default() }, &target("y")).unwrap()
}

#[test]
fn a_word_is_one_level_under_its_commonest_spelling() {
    let loaded = read(table_of(&[
        "yes",
        "Yes",
        "YES",
        "Yes",
        "ｙｅｓ",
        "Yes.",
        "NO",
        "No",
        "No",
        "NEW YORK",
        "New York",
        "New York",
    ]));
    assert_eq!(first_levels(&loaded).unwrap(), ["New York", "No", "Yes"]);
    assert_eq!(first_feature(&loaded), [2.0, 2.0, 2.0, 2.0, 2.0, 2.0, 1.0, 1.0, 1.0, 0.0, 0.0, 0.0]);
    assert_mentions(&notes(&loaded.notes), &["for one level", "`x`"]);
    assert_eq!(stream("x\nno.\nＹＥＳ\n", &loaded.schema).values, [[Some(1.0), Some(2.0)]]);
}

#[test]
fn codes_stay_apart_and_are_named() {
    for codes in [&["Aa", "aa"][..], &["hId", "hid"], &["<=50K", "<=50K."], &["AABB", "AABb", "AaBb", "aaBb", "aabb"]] {
        let loaded = read(table_of(codes));
        assert_eq!(first_levels(&loaded).unwrap(), codes);
        assert_mentions(&notes(&loaded.notes), &["apart", &format!("`{}`", codes[0]), &format!("`{}`", codes[1])]);
        assert_eq!(first_levels(&with_case(codes, Case::Fold)).unwrap(), codes[..1]);
    }
}

#[test]
fn the_rule_for_case_is_stored_and_followed() {
    let kept = with_case(&["Yes", "yes", "TRUE", "true", "no"], Case::Keep);
    assert_eq!((first_levels(&kept).unwrap().len(), kept.notes.len()), (5, 0));
    assert_eq!(stream("x\nNO\nno\n", &kept.schema).values, [[None, Some(2.0)]]);
    assert_eq!(stream("x\nAA.\n", &with_case(&["aa", "Aa", "b"], Case::Fold).schema).values, [[Some(0.0)]]);

    let folder = Sandbox::with(&numbered("x,y", 40, |row| format!("{},{}", row % 2, ["aa", "Aa", "b", "b"][row % 4])));
    assert_mentions(&folder.run("train data.csv --target y").err, &["`Aa` and `aa`", "--case fold"]);
    assert_mentions(&folder.run("inspect data.csv").err, &["`Aa` and `aa`", "--case fold"]);
    folder.ok("train data.csv --target y --case fold -o folded.json");
    assert_eq!(folder.model("folded.json").schema().classes().unwrap(), ["Aa", "b"]);
}

#[test]
fn targets_and_groups_follow_the_same_rule() {
    let text = "x,g,y\n5,Ann,Yes\n7,ANN,yes\n9,p1,Yes\n3,P1,No\n";
    let loaded = try_with(text, &ReadOptions::default(), &Roles { group: Some("g".into()), ..target("y") }).unwrap();
    assert_eq!(loaded.schema.classes().unwrap(), ["No", "Yes"]);
    assert_eq!(loaded.dataset.groups.unwrap(), [0, 0, 2, 1]);
    assert_mentions(&notes(&loaded.notes), &["`g` (such as `ANN` and `Ann`) and `y`", "`g` (such as `P1` and `p1`)"]);
    let scored = load_like(&source("x,y\n1,NO.\n2,maybe\n3,Maybe\n"), &ReadOptions::default(), &loaded.schema).unwrap();
    assert_eq!(scored.dataset.target.values, [0.0, 2.0, 2.0]);
}

#[test]
fn booleans_match_other_ways_to_say_yes_and_no() {
    let expected = [[Some(1.0), Some(0.0)]];
    for cells in [["no", "yes"], ["N", "Y"], ["0", "1"]] {
        assert_eq!(stream("x\nTrue\nfalse\n", &read(table_of(&cells)).schema).values, expected, "{cells:?}");
        let text = format!("x\n{}\n{}\n", cells[1], cells[0]);
        assert_eq!(stream(text, &read(table_of(&["FALSE", "TRUE"])).schema).values, expected, "{cells:?}");
    }
    assert_eq!(stream("x\nfalse\n", &read(table_of(&["F", "M"])).schema).values, [[None]]);
    assert!(try_stream("x\n7\ntrue\n", &ReadOptions::default(), &read(table_of(&["5", "9"])).schema, &[]).is_err());
}

#[test]
fn a_spelling_of_missing_may_hold_for_one_column() {
    let options = ReadOptions { na: strings(&["YEAR=PG", "n=-1", "a=b"]), ..ReadOptions::default() };
    let loaded = try_with("year,rating,n,y\nPG,PG,-1,p\n-1,a=b,4,q\n", &options, &target("y")).unwrap();
    let expected = [[None, Some(-1.0)], [Some(0.0), None], [None, Some(4.0)]];
    assert_eq!(values(&loaded.dataset.features), expected);
    assert_eq!(stream("a,Year,rating,n\n,PG,PG,-1.0\n,-1,a=b,4\n", &loaded.schema).values, expected);
    assert_eq!((loaded.schema.missing_numbers("n"), loaded.schema.missing_numbers("year")), (vec![-1.0], vec![]));

    let by_position = ReadOptions { na: strings(&["3=9"]), ..ReadOptions::default() };
    let schema = try_with("p,9,9\nq,6,7\n", &by_position, &target("1")).unwrap().schema;
    assert_eq!(stream("9,9\n", &schema).values, [[Some(9.0)], [None]]);
}
