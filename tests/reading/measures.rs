//! Units, durations, and the ends of days and months.

use rforest::internals::dataset::load_like;
use rforest::internals::read::ReadOptions;

use crate::sandbox::numbered;
use crate::support::*;

#[test]
fn a_unit_that_the_numbers_share_is_dropped() {
    for (cells, expected) in [
        (["112 min", "1,200 min", "7"], [112.0, 1200.0, 7.0]),
        (["1 year", "2 years", "1e1 years"], [1.0, 2.0, 10.0]),
        (["2.5kg", "3 kg", "-1kg"], [2.5, 3.0, -1.0]),
        (["21 °C", "19,5 °C", "0°C"], [21.0, 19.5, 0.0]),
    ] {
        let loaded = read(table_of(&cells));
        assert_eq!((first_levels(&loaded), first_feature(&loaded)), (None, expected.to_vec()), "{cells:?}");
    }
    for cells in [["90 min", "2 h", "3 h", "5 min"], ["1.2k", "3k", "4k", "950"], ["1Fam", "2Fam", "3Fam", "1Fam"]] {
        assert!(first_levels(&read(table_of(&cells))).is_some(), "{cells:?}");
    }
}

#[test]
fn a_model_knows_its_units() {
    let schema = read("x,y\n112 min,1.5 kg\n90 min,2.5 kg\n").schema;
    assert_eq!(stream("x\n100 min\n95\n", &schema).values, [[Some(100.0), Some(95.0)]]);
    let like = |text: &str| load_like(&source(text), &ReadOptions::default(), &schema);
    assert_eq!(like("x,y\n1 min,4 kg\n").unwrap().dataset.target.values, [4.0]);
    assert_mentions(&like("x,y\n2 h,4 kg\n").unwrap_err().to_string(), &["line 2", "`2 h`"]);
    assert_mentions(&like("x,y\n2 min,4 lb\n").unwrap_err().to_string(), &["line 2", "`4 lb`"]);
    let stray = numbered("x,y", 40, |row| format!("{row} {},{}", if row == 30 { "h" } else { "min" }, row % 2));
    assert_mentions(&refusal(stray), &["line 32", "`30 h`"]);
}

#[test]
fn durations_are_seconds() {
    let cells = ["25:32:37", "0:00:01.5", "-1:30", "2 days 01:00:00", "-1 day, 23:00:00", "PT1H30M", "100:00:00"];
    assert_eq!(first_feature(&read(table_of(&cells))), [91_957.0, 1.5, -5400.0, 176_400.0, -3600.0, 5400.0, 360_000.0]);
    let one_long =
        read(numbered("x,y", 50, |row| format!("{}:{row:02}:00,{}", if row == 49 { 30 } else { 1 }, row % 2)));
    assert_eq!(first_feature(&one_long)[48..], [6480.0, 110_940.0]);
    assert_eq!(stream("x\n0:01:00\n", &one_long.schema).values, [[Some(60.0)]]);
    let all_short = read(table_of(&["1:00:00", "2:00:00"])).schema;
    assert_eq!(stream("x\n1:30:00\n25:30:00\n", &all_short).values, [[Some(1.5), Some(25.5)]]);
}

#[test]
fn the_hour_24_is_the_next_midnight() {
    let of = |cell| read(table_of(&["2023-12-31 23:00", cell])).fingerprint;
    assert_eq!(of("2023-12-31 24:00"), of("2024-01-01 00:00"));
    assert_eq!(of("31/12/2023 24:00:00"), of("2024-01-01 00:00"));
    assert_eq!(first_feature(&read(table_of(&["23:00", "24:00"]))), [23.0, 24.0]);
    assert!(
        refusal(table_of(&[vec!["2023-12-31 23:00"; 30], vec!["2023-12-31 24:00:01"]].concat())).contains("line 32")
    );
}

#[test]
fn a_month_and_a_short_year_are_a_date() {
    assert_eq!(read(table_of(&["Jan-24", "DEC-99"])).fingerprint, read(table_of(&["2024-01", "1999-12"])).fingerprint);
    assert!(first_levels(&read(table_of(&["Mar-1", "Sep-2"]))).is_some());
}
