//! Delimiters, quotes, line ends, encodings and headers.

use rforest::internals::dataset::{Loaded, describe, load};
use rforest::internals::read::ReadOptions;

use crate::support::*;

const CLEAN: &str = "town,price,n,y\nCafé,1234.5,3,a\nOld Town,2.25,4000,b\nCafé,-0.5,5,a\nRye,7,6,b\n";

#[track_caller]
fn assert_reads_as_clean(bytes: impl AsRef<[u8]>) -> Loaded {
    let shown = String::from_utf8_lossy(bytes.as_ref());
    let loaded =
        try_with(&bytes, &ReadOptions::default(), &target("y")).unwrap_or_else(|error| panic!("{error}\n{shown}"));
    let clean = read(CLEAN);
    assert_eq!(loaded.schema.columns(), clean.schema.columns(), "{shown}");
    assert_eq!(loaded.fingerprint, clean.fingerprint, "{shown}");
    assert_eq!(stream(&bytes, &clean.schema).values, values(&clean.dataset.features), "{shown}");
    // `describe` has no names to look for.
    assert_eq!(shape(&bytes), (4, strings(&["town", "price", "n", "y"])), "{shown}");
    loaded
}

fn shape(bytes: impl AsRef<[u8]>) -> (usize, Vec<String>) {
    let description = describe(&[source(bytes)], &ReadOptions::default()).unwrap();
    (description.rows, description.columns.into_iter().map(|column| column.name).collect())
}

#[test]
fn the_clean_table_holds_what_it_says() {
    let clean = read(CLEAN);
    let expected = [[0.0, 1.0, 0.0, 2.0], [1234.5, 2.25, -0.5, 7.0], [3.0, 4000.0, 5.0, 6.0]];
    assert_eq!(values(&clean.dataset.features), expected.map(|column| column.map(Some)));
    assert_eq!(clean.schema.columns()[0].kind.levels().unwrap(), ["Café", "Old Town", "Rye"]);
    assert_eq!(clean.dataset.target.values, [0.0, 1.0, 0.0, 1.0]);
    assert_eq!(notes(&clean.notes), "");
}

#[test]
fn any_delimiter_goes_with_any_line_end() {
    let quoted = CLEAN.replace("Old Town", "\"Old Town\"");
    for delimiter in [",", ";", "\t", "|", ", ", " ; ", " ", "   ", " \t"] {
        for line_end in ["\n", "\r\n", "\r", " \n", "\n\n", "\n  \n", "\r\r\n"] {
            let text = quoted.replace(',', delimiter).replace('\n', line_end);
            assert_reads_as_clean(&text);
            assert_reads_as_clean(text.trim_end());
        }
    }
}

#[test]
fn decimal_commas_and_grouped_digits_are_numbers() {
    let european = CLEAN.replace(',', ";").replace('.', ",");
    assert_reads_as_clean(&european);
    assert_reads_as_clean(european.replace("1234", "1.234").replace("4000", "4.000"));
    assert_reads_as_clean(european.replace("1234", "1\u{a0}234").replace("4000", "4 000 €"));
    assert_reads_as_clean(CLEAN.replace("1234.5", "\"$1,234.50 \"").replace("4000", "\"4,000\""));
}

#[test]
fn encodings_and_accents_make_no_difference() {
    let utf16 =
        |bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{CLEAN}").encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    assert_reads_as_clean(format!("\u{feff}{CLEAN}"));
    assert_reads_as_clean(utf16(u16::to_le_bytes));
    assert_reads_as_clean(utf16(u16::to_be_bytes));
    assert_reads_as_clean(CLEAN.replacen('é', "e\u{301}", 1));
    let western = assert_reads_as_clean(encoding_rs::WINDOWS_1252.encode(CLEAN).0);
    assert_mentions(&notes(&western.notes), &["windows-1252"]);
}

#[test]
fn an_encoding_is_settled_by_the_first_accent_however_late() {
    let text = format!("x,y\n{}café,b\n", "tea,a\n".repeat(100_000));
    assert_eq!(
        read(encoding_rs::WINDOWS_1252.encode(&text).0).schema.columns()[0].kind.levels().unwrap(),
        ["café", "tea"]
    );
}

#[test]
fn a_named_encoding_is_used_and_remembered() {
    let koi8 = |text| encoding_rs::KOI8_R.encode(text).0;
    let options = ReadOptions { encoding: "koi8-r".parse().ok(), ..ReadOptions::default() };
    let schema = try_with(koi8("x,y\nд,a\nн,b\n"), &options, &target("y")).unwrap().schema;
    assert_eq!(schema.columns()[0].kind.levels().unwrap(), ["д", "н"]);
    assert_eq!(stream(koi8("x\nн\n"), &schema).values, [[Some(1.0)]]);
}

#[test]
fn what_lies_above_the_header_is_skipped_with_a_note() {
    for above in [
        "Sales by town\n",
        "Sales, by town\n\n",
        "Sales by town,,,\n,,,\n",
        "# one, two, three, four\n# five\n",
        &"# key, value\n".repeat(9),
        "Exported,2024-01-31\nRows,4\nTarget,y\n\n",
        "Exported,2024-01-31,,\nRows,4,,\n",
        "Where,Figures,,Result\n",
        "Where,Figures,Figures,Result\n",
    ] {
        let loaded = assert_reads_as_clean(format!("{above}{CLEAN}"));
        assert_mentions(&notes(&loaded.notes), &[&format!("Skipped {} line", above.lines().count())]);
    }
    assert_reads_as_clean(format!("sep=;\r\n{}", CLEAN.replace(',', ";")));
}

#[test]
fn empty_rows_and_columns_at_the_end_are_nothing() {
    assert_reads_as_clean(format!("{CLEAN},,,\n,,,\n\n"));
    assert_reads_as_clean(format!("{CLEAN}\x1a"));
    assert_reads_as_clean(format!("```csv\n{CLEAN}```\n"));
    assert_reads_as_clean(CLEAN.replace('\n', ",,\n"));
    assert_reads_as_clean(CLEAN.replacen('\n', ",\n", 1));
    assert_reads_as_clean(CLEAN.replace('\n', ",\n").replacen(",\n", "\n", 1));
    assert_reads_as_clean(CLEAN.replace(',', ";").replace('\n', ";;,,\n") + ";;;;;,,\n");
}

#[test]
fn units_below_the_header_and_totals_below_the_rows_are_no_data() {
    let with_units = assert_reads_as_clean(CLEAN.replacen('\n', "\n,EUR,pieces,\n", 1));
    assert_mentions(&notes(&with_units.notes), &["line 2", "EUR, pieces"]);
    let with_totals = read(format!("{CLEAN}Total,1243.25,4014,4\n"));
    assert_eq!(with_totals.fingerprint, read(CLEAN).fingerprint);
    assert_mentions(&notes(&with_totals.notes), &["line 6", "totals"]);
    assert_eq!(read("x,y\ntotal,a\npartial,b\ntotal,a\n").dataset.rows(), 3);
}

#[test]
fn a_repeated_header_and_a_rule_below_it_are_no_data() {
    let joined = read(CLEAN.replace("Rye", "town,price,n,y\nRye"));
    assert_eq!(joined.fingerprint, read(CLEAN).fingerprint);
    assert_mentions(&notes(&joined.notes), &["line 5", "header comes again"]);
    assert_eq!(shape("x,y\n1,a\nx,y\n2,b\n").1, ["x", "y"]);
    assert_reads_as_clean(CLEAN.replace(',', " | ").replacen('\n', "\n--- | --: | - | ---\n", 1));
}

#[test]
fn a_first_row_of_data_is_not_lost_to_a_header() {
    for text in [
        "5.1,3.5,a\n4.9,3,b\n",
        "1,2,3\n4,5,6\n",
        "a,,1\nb,2,3\n",
        "p,x,s\ne,x,s\np,b,y\n",
        "1,5;2,5;a\n3;4,5;b\n",
        "a;b;1,5\nc;d;2,5\n",
    ] {
        assert_eq!(shape(text), (text.lines().count(), strings(&["1", "2", "3"])), "{text}");
    }
}

#[test]
fn a_header_may_be_all_text_over_text_or_all_numbers() {
    assert_eq!(shape("sky,play\nsun,no\nrain,yes\n").1, ["sky", "play"]);
    assert_eq!(shape("#,name\n1,a\n2,b\n").1, ["#", "name"]);
    assert_eq!(shape("0,1,2,3\n7,0,2,1\n0,3,1,1\n").1, ["0", "1", "2", "3"]);
    assert_eq!(shape(format!("land,2023,2024\n{}", "a,1.5,2.5\nb,3.5,0.5\n".repeat(3))).1, ["land", "2023", "2024"]);
}

#[test]
fn spaces_separate_fields_only_where_no_sign_does() {
    assert_eq!(shape("first name;sent on\nJo Ann;1 May\n").1, ["first name", "sent on"]);
    assert_eq!(shape("size (in cm)\tn\n1 by 2\t3\n4 by 5\t6\n").1, ["size (in cm)", "n"]);
    assert_eq!(shape("# one\n# two\n# six\n1 2 3\n4 5 6\n"), (2, strings(&["1", "2", "3"])));
    assert_eq!(shape("1,5 2,5\n3,5 4,5\n"), (2, strings(&["1", "2"])));
    assert_eq!(shape("name n\n\"Li, Wu\" 1\n\"Doe, Jo\" 2\n").1, ["name", "n"]);
    assert_eq!(shape("a\tb\n1\t\t2\n3\t4\n5\t\t6\n7\t8\n"), (4, strings(&["a", "b"])));
    for single in ["x\n1,5\n2,5\n", "x\n12 High St\n7 Low Rd\n", "x in cm\n62\n"] {
        assert_eq!(shape(single).1, [single.lines().next().unwrap()]);
    }
}

#[test]
fn blank_and_repeated_names_become_distinct() {
    assert_eq!(shape("x,x, x ,x.1,,y\n1,2,3,4,5,6\n").1, ["x", "x.2", "x.3", "x.1", "5", "y"]);
    assert_eq!(shape(",1,y\n0,5,6\n1,7,8\n").1, ["1.1", "1", "y"]);
    assert_eq!(shape("\"x\" \"y\"\n\"Ann\" 1 2\n\"Bo\" 3 4\n"), (2, strings(&["1", "x", "y"])));
}

#[test]
fn flags_overrule_what_is_found() {
    let options =
        ReadOptions { header: Some(false), skip_rows: Some(1), delimiter: ":".parse().ok(), ..ReadOptions::default() };
    assert_eq!(try_with("junk\nx:y\n1,2:z\n", &options, &target("2")).unwrap().schema.classes().unwrap(), ["y", "z"]);
    let options = ReadOptions { header: Some(true), ..ReadOptions::default() };
    assert_eq!(try_with("9,7\n3,1\n5,2\n", &options, &target("7")).unwrap().dataset.target.values, [1.0, 2.0]);
}

#[test]
fn a_stray_quote_stays_in_its_field() {
    let loaded = read("x,y\n5\" pipe,a\n\"a, \"\"b\"\"\nc\",b\n7\" pipe,a\n");
    assert_eq!(loaded.schema.columns()[0].kind.levels().unwrap(), ["5\" pipe", "7\" pipe", "a, \"b\"\nc"]);
}

#[test]
fn several_files_are_one_table_however_each_is_saved() {
    let files = [
        source("town,price,n,y\nCafé,1234.5,3,a\nOld Town,2.25,4000,b\n,,,\n"),
        source(gzip("Y;n;price;town\na;5;-0,5;Café\nb;6;7;Rye")),
    ];
    assert_eq!(load(&files, &ReadOptions::default(), &target("y")).unwrap().fingerprint, read(CLEAN).fingerprint);
    let files = [source(CLEAN), source("town,cost,n,y\nRye,7,6,b\n")];
    assert_mentions(
        &load(&files, &ReadOptions::default(), &target("y")).unwrap_err().to_string(),
        &["`price` and `cost`"],
    );
}

fn answers(rows: usize) -> String {
    (0..rows)
        .map(|row| {
            format!(
                "{},{},{},{}\n",
                20 + row % 7,
                ["Free", "Pro"][row % 2],
                ["N", "S"][row / 2 % 2],
                ["a", "b"][row / 3 % 2]
            )
        })
        .collect()
}

#[test]
fn questions_types_and_codes_below_the_names_are_no_data() {
    let clean = read(format!("age,plan,side,y\n{}", answers(24)));
    for below in [
        "1. How old are you?,Which plan?,Which side?,Why?\n\"{\"\"id\"\":1}\",QID2,QID3,QID4\n",
        ",Response,Response,Response\n",
        "continuous,discrete,discrete,discrete\n,,,class\n",
        "int,str,str,str\nyears,,,\nQ1,Q2,Q3,Q4\n",
    ] {
        let text = format!("age,plan,side,y\n{below}{}", answers(24));
        assert_eq!(read(&text).fingerprint, clean.fingerprint, "{below}");
        assert_mentions(&notes(&read(&text).notes), &["Skipped line", "to the header"]);
        assert_eq!(stream(&text, &clean.schema).values, values(&clean.dataset.features), "{below}");
    }
    for data in ["31,Team,E,c\n", ",Team,E,a\n", "NA,,,c\n"] {
        assert_eq!(shape(format!("age,plan,side,y\n{data}{}", answers(24))).0, 25, "{data}");
    }
}

#[test]
fn a_first_line_with_the_wanted_name_is_no_title() {
    let loaded = read(format!(",,,y\nage,plan,side,Response\n{}", answers(24)));
    assert_eq!((loaded.dataset.rows(), loaded.schema.classes().unwrap()), (24, &strings(&["a", "b"])[..]));
}

#[test]
fn months_above_numbers_are_names() {
    assert_eq!(shape("town,Jan-24,Feb-24\nRye,1,2\nEly,3,4\n"), (2, strings(&["town", "Jan-24", "Feb-24"])));
}

#[test]
fn a_row_may_omit_last_fields_only_if_no_row_fills_them() {
    let short = "town,price,n,y,remark,more\nCafé,1234.5,3,a\nOld Town,2.25,4000,b,,\nCafé,-0.5,5,a,\nRye,7,6,b\n";
    for text in [short, &format!("Sales\n{short}")] {
        assert_eq!(read(text).fingerprint, read(CLEAN).fingerprint);
    }
    let late = format!("{short}{}Rye,7,6,b,sold,\n", "Rye,7,6,b,,\n".repeat(50_000));
    assert_mentions(&refusal(late), &["line 2: this row has 4 fields"]);
    assert_mentions(&refusal(format!("{short}Rye,7,b\n")), &["line 6: this row has 3 fields"]);
}

#[test]
fn arff_is_read_with_its_declared_types() {
    let header = "% Made up\n@RELATION pots\n\n@attribute 'pot size' {3, 10, 'x, \\'l\\''}\n@attribute n\tREAL\n@attribute y integer\n@data\n";
    let loaded = read(format!(
        "{header}10, 1.5, 1 % a remark\n% another\n'x, \\'l\\'',?,1\n?,2,1\n{{1 4, 2 0}}\n{{0 10}}\n3,5,0\n"
    ));
    assert_eq!(loaded.schema.feature_names(), ["pot size", "n"]);
    assert_eq!(first_levels(&loaded).unwrap(), ["10", "3", "x, 'l'"]);
    let expected = [
        [Some(0.0), Some(2.0), None, Some(1.0), Some(0.0), Some(1.0)],
        [Some(1.5), None, Some(2.0), Some(4.0), Some(0.0), Some(5.0)],
    ];
    assert_eq!(values(&loaded.dataset.features), expected);
    assert_eq!((loaded.schema.classes(), notes(&loaded.notes).as_str()), (None, ""));
    assert_eq!(first_levels(&read(format!("{header}3,1,1\n10,2,0\n"))).unwrap(), ["10", "3"]);
    assert_mentions(&refusal(format!("{header}3,1,1\n\n3,1\n3,1,0\n")), &["line 10", "2 fields"]);
    assert_mentions(&refusal(format!("{header}'3,1,1\n")), &["line 8", "never closed"]);
    assert_mentions(&refusal("@relation r\n@attribute x colour\n@data\n"), &["line 2", "no known type"]);
}
