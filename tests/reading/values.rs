//! Numbers, missing values, levels and dates.

use rforest::internals::dataset::{ColumnKind, Roles};
use rforest::internals::read::ReadOptions;
use rforest::internals::table::{DateOrder, Decimal, formula};

use crate::support::*;

#[track_caller]
fn features_of(cells: &[&str]) -> Vec<Vec<Option<f64>>> {
    values(&read(table_of(cells)).dataset.features)
}

#[track_caller]
fn levels_of(cells: &[impl AsRef<str>]) -> Vec<String> {
    read(table_of(cells)).schema.columns()[0].kind.levels().expect("a category").to_vec()
}

#[test]
fn numbers_are_read_in_every_usual_spelling() {
    #[rustfmt::skip]
    let spellings = [
        ("+5", 5.0), (".5", 0.5), ("5.", 5.0), (" 1e-3 ", 0.001), ("45%", 45.0), ("-3 %", -3.0), ("$65,548 ", 65548.0),
        ("-$5", -5.0), ("$-5", -5.0), ("(1,200.50)", -1200.5), ("($7)", -7.0), ("12-", -12.0), ("−4.5", -4.5),
        ("１２.５", 12.5), ("1'234.5", 1234.5), ("12,34,567", 1_234_567.0), ("£3", 3.0), ("3 €", 3.0),
        ("R$ 9", 9.0), ("Inf", f64::INFINITY), ("-infinity", f64::NEG_INFINITY), ("1760000001", 1_760_000_001.0),
        ("1.0000000000000002", 1.000_000_000_000_000_2),
    ];
    for (cell, value) in spellings {
        assert_eq!(features_of(&[cell, "0.25"]), [[Some(value), Some(0.25)]], "{cell}");
    }
}

#[test]
fn near_misses_are_not_numbers() {
    for cell in ["1,23,4", "1 2", "1.2.3", "--1", "10²", "½", "1-2", "0x10", "$", "-", ".", "e5", "1_000", "12,34.5"]
    {
        assert_eq!(levels_of(&[cell, "word"]).len(), 2);
        assert!(refusal(table_of(&[vec!["0.5"; 30], vec![cell]].concat())).contains("line 32"), "{cell}");
    }
}

#[test]
fn spellings_of_missing_are_gaps_among_numbers_but_levels_among_text() {
    let gaps = ["", " ", "NA", "N/A", "n/a", "NaN", "null", "?", "#N/A"];
    assert_eq!(features_of(&[&gaps[..], &["0"]].concat()), [[vec![None; 9], vec![Some(0.0)]].concat()]);
    assert_eq!(features_of(&["NA", "", "EU", "?"]), [[Some(2.0), None, Some(1.0), Some(0.0)]]);
    let loaded = read("x,y\n5,a\n6,NA\n7,\n8,None\n9,?\n");
    assert_eq!(
        (loaded.schema.classes().unwrap(), &loaded.dropped_rows[..]),
        (&strings(&["None", "a"])[..], &[1, 2, 4][..])
    );
}

#[test]
fn a_given_missing_value_matches_by_text_or_by_value_and_is_remembered() {
    let options = ReadOptions { na: strings(&["-200", "none"]), ..ReadOptions::default() };
    let loaded = try_with("x;t;y\n-200,0;p;a\nnone;none;b\n2,5;-200;a\n", &options, &target("y")).unwrap();
    assert_eq!(values(&loaded.dataset.features), [[None, None, Some(2.5)], [Some(0.0), None, None]]);
    assert_eq!(stream("x,t\n-200.00,p\n", &loaded.schema).values, [[None], [Some(0.0)]]);
}

#[test]
fn stray_cells_among_numbers_are_an_error_with_remedies() {
    let rare = [vec!["2"; 20], vec!["9"; 20], vec!["12kg"]].concat();
    assert_mentions(
        &said("", table_of(&rare)),
        &["data.csv, line 42", "`x`", "`12kg`", "--na x=12kg", "--categorical"],
    );
    let censored: Vec<String> =
        (0..40).map(|row| if row % 3 == 1 { "<0.5".into() } else { format!("{row}.5") }).collect();
    assert_mentions(&said("", table_of(&censored)), &["line 3", "--na 'x=<0.5'", "12 later cells"]);
    assert_mentions(&said("", table_of(&["1.5", "2.5", "-", "3.5", "4.5"])), &["line 4", "--na 'x=-'"]);
}

#[test]
fn scales_and_codes_are_categories_with_a_note() {
    let scale = [["1", "2", "3"].repeat(20), vec!["4+"]].concat();
    assert_eq!(levels_of(&scale), ["1", "2", "3", "4+"]);
    assert_mentions(&notes(&read(table_of(&scale)).notes), &["`x`", "`4+`"]);
    let tickets: Vec<String> = (0..80).map(|row| format!("{}{}", ["", "", "", "PC "][row % 4], row % 40)).collect();
    assert_eq!(levels_of(&tickets).len(), 40);
}

#[test]
fn text_far_down_a_column_of_numbers_keeps_every_spelling() {
    let cells = [["007", "7", "NA"].repeat(10_000), ["x", "z"].repeat(10_000)].concat();
    let options = ReadOptions { block_bytes: Some(5000), ..ReadOptions::default() };
    let loaded = try_with(table_of(&cells), &options, &target("y")).unwrap();
    assert_eq!(loaded.schema.columns()[0].kind.levels().unwrap(), ["007", "7", "NA", "x", "z"]);
}

#[test]
fn a_comma_that_could_be_either_mark_needs_evidence_or_a_flag() {
    let unsettled = "x;y\n1,234;a\n5;b\n";
    assert_mentions(&said("", unsettled), &["line 2", "`1,234`", "--decimal"]);
    for (decimal, value) in [(Decimal::Comma, 1.234), (Decimal::Point, 1234.0)] {
        let options = ReadOptions { decimal: Some(decimal), ..ReadOptions::default() };
        assert_eq!(values(&try_with(unsettled, &options, &target("y")).unwrap().dataset.features)[0][0], Some(value));
    }
    let settled_late = format!("{unsettled}{}2,5;a\n", "5;b\n".repeat(100_000));
    assert_eq!(values(&read(settled_late).dataset.features)[0][0], Some(1.234));
    assert_mentions(&refusal("x;y\n1.5;a\n2.5;b\n3,5;a\n"), &["line 4", "another decimal mark"]);
    assert_mentions(&said("", "x;y\n1.234;a\n5;b\n"), &["--decimal comma"]);
}

#[test]
fn spellings_of_one_level_are_joined_but_codes_are_not() {
    assert_eq!(levels_of(&["TRUE", "false", "True", "FALSE"]), ["false", "TRUE"]);
    assert_eq!(levels_of(&["hid", "hId", " hid "]), ["hId", "hid"]);
    let roles = Roles { categorical: strings(&["x"]), ..target("y") };
    let loaded = try_with(table_of(&["3", "3.0", "1.1", "1.10", "03"]), &ReadOptions::default(), &roles).unwrap();
    assert_eq!(loaded.schema.columns()[0].kind.levels().unwrap(), ["03", "1.1", "1.10", "3"]);
    assert_eq!(values(&loaded.dataset.features), [[3.0, 3.0, 1.0, 2.0, 0.0].map(Some)]);
}

#[test]
fn levels_stay_apart_at_the_edges_of_every_storage_width() {
    for count in [255, 256, 257, 32_768, 65_535, 65_536, 65_537] {
        let cells: Vec<String> =
            (0..2 * count).map(|row| format!("k{:05}", row % count)).chain([String::new()]).collect();
        let expected: Vec<_> = (0..2 * count).map(|row| Some(f64::from(row % count))).chain([None]).collect();
        assert!(values(&read(table_of(&cells)).dataset.features) == [expected], "{count}");
    }
}

#[test]
fn dates_are_read_in_every_usual_spelling() {
    // From `date -u -d 2024-03-14 +'%s %u'` and the same for 2023-12-01.
    let expected =
        [[1_710_374_400.0, 1_701_388_800.0], [3.0, 12.0], [14.0, 1.0], [4.0, 5.0]].map(|part| part.map(Some));
    for cells in [
        ["2024-03-14", "2023-12-01"],
        ["2024/3/14", "2023/12/1"],
        ["14/03/2024", "01/12/2023"],
        ["3/14/24", "12/1/23"],
        ["14.03.2024", "1.12.2023"],
        ["14 Mar 2024", "1 December 2023"],
        ["14-MAR-24", "Dec 1, 2023"],
        ["Thursday, March 14, 2024", "2023-12-01T00:00:00Z"],
        ["3/14/2024 12:00 AM", "2023-12-01 00:00:00.000"],
    ] {
        assert_eq!(features_of(&cells), expected, "{cells:?}");
    }
    let names = read(table_of(&["2024-03-14", "2023-12-01"])).schema.feature_names();
    assert_eq!(names, ["x (time)", "x (month)", "x (day)", "x (weekday)"]);
}

#[test]
fn a_zone_moves_the_time_but_not_the_hour() {
    let features = features_of(&["1970-01-02T09:30:00+02:00", "1970-01-02 18:00 -0100", "NA"]);
    assert_eq!(features, [[Some(113_400.0), Some(154_800.0), None], [Some(9.5), Some(18.0), None]]);
    assert_eq!(features_of(&["9:30", "18.15.00", "1:45 pm"]), [[9.5, 18.25, 13.75].map(Some)]);
}

#[test]
fn versions_and_ratios_are_not_dates() {
    assert_eq!(levels_of(&["1.2.10", "1.2.11", "2.10.3"]).len(), 3);
    assert_eq!(levels_of(&["1:2", "16:9", "10:1"]).len(), 3);
}

#[test]
fn the_order_of_day_and_month_needs_evidence_or_a_flag() {
    let unsettled = table_of(&["01/02/2024", "03/02/2024"]);
    assert_mentions(&said("", &unsettled), &["line 2", "`01/02/2024`", "--date-order"]);
    let options = ReadOptions { date_order: Some(DateOrder::MonthFirst), ..ReadOptions::default() };
    assert_eq!(
        values(&try_with(&unsettled, &options, &target("y")).unwrap().dataset.features)[1],
        [Some(1.0), Some(3.0)]
    );
    let by_neighbour = read("x,z,y\n01/02/2024,13/02/2024,a\n03/02/2024,01/02/2024,b\n");
    assert!(matches!(by_neighbour.schema.columns()[0].kind, ColumnKind::Date { order: Some(DateOrder::DayFirst), .. }));
    assert_mentions(&refusal(table_of(&["13/01/2024", "14/01/2024", "01/15/2024"])), &["line 4", "another order"]);
    assert_mentions(
        &refusal(table_of(&[vec!["2024-01-31"; 30], vec!["2024-02-31"]].concat())),
        &["line 32", "not a date"],
    );
}

#[test]
fn only_what_a_spreadsheet_would_run_is_guarded_and_the_reader_undoes_it() {
    for cell in ["=1+1", "+cmd|x", "-SUM(A1)", "@a!b"] {
        assert_eq!(formula::guard(cell), format!("'{cell}"));
        assert_eq!(levels_of(&[&*formula::guard(cell), cell]), [cell]);
    }
    for cell in ["-ve", "@name", "<=50K", "-1.5", "'tis"] {
        assert_eq!((&*formula::guard(cell), formula::unguard(cell)), (cell, cell));
    }
}
