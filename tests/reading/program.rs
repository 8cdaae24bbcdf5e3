//! Reading as the program does it: flags, standard input, `rf inspect` and the guard on formulas.

use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::sandbox::Sandbox;
use crate::support::*;

/// Runs `rf` in `folder` with `input` piped in, and returns its exit status and standard output.
fn rf(folder: &Sandbox, arguments: &str, input: impl AsRef<[u8]>) -> (i32, String) {
    let mut command = folder.command(arguments);
    command.stderr(Stdio::null());
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    // A refusal may come before the input is read.
    child.stdin.take().unwrap().write_all(input.as_ref()).ok();
    let output = child.wait_with_output().unwrap();
    (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap())
}

/// The rows, and each column's name, type, missing and distinct values.
fn inspect(flags: &str, input: impl AsRef<[u8]>) -> Value {
    let table: Value =
        serde_json::from_str(&rf(&Sandbox::empty(), &format!("inspect - --json{flags}"), input).1).unwrap();
    let summary = |column: &Value| json!([column["name"], column["type"], column["missing"], column["distinct"]]);
    json!([table["rows"], table["columns"].as_array().unwrap().iter().map(summary).collect::<Vec<_>>()])
}

#[test]
fn inspect_gives_each_column_its_type_and_counts() {
    let row = |row: usize| {
        format!("{},{},2024-01-0{},note {row}\n", ["1.5", "NA", "2"][row % 3], ["NA", "", "EU"][row % 3], 1 + row % 2)
    };
    let text = "x,zone,when,note\n".to_owned() + &(0..21).map(row).collect::<String>();
    let expected = json!([
        21,
        [["x", "number", 7, 2], ["zone", "category", 7, 2], ["when", "date", 0, 2], ["note", "text", 0, 21]]
    ]);
    assert_eq!(inspect("", &text), expected);
    assert_mentions(&rf(&Sandbox::empty(), "inspect -", &text).1, &["21 rows, 4 columns", "1.5 to 2", "names the row"]);
}

#[test]
fn inspect_shows_what_training_would_refuse_and_keeps_control_characters_out() {
    let (status, text) = rf(&Sandbox::empty(), "inspect -", table_of(&[vec!["2"; 30], vec!["\x1b[31mred"]].concat()));
    assert_eq!((status, text.contains('\x1b')), (0, false));
    assert_mentions(&text, &["standard input, line 32", "\\u{1b}[31mred"]);
}

#[test]
fn every_reading_flag_takes_effect_and_a_bad_value_is_bad_usage() {
    let flags = " --skip-rows 1 --no-header --delimiter : --decimal , --date-order dmy --na -1 --encoding utf-16le";
    let input: Vec<u8> =
        "a:b\n1,500:01/02/2024\n1,5:1 Feb 2024\n-1:\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(inspect(flags, input), json!([3, [["1", "number", 1, 1], ["2", "date", 1, 1]]]));
    for flags in ["--delimiter ab", "--decimal x", "--encoding klingon", "--date-order ymd", "--header --no-header"] {
        assert_eq!(rf(&Sandbox::empty(), &format!("inspect - {flags}"), "x\n1\n").0, 2, "{flags}");
    }
}

#[test]
fn a_pipe_is_read_twice_where_a_column_turns_out_to_be_text() {
    let text = table_of(&[["007", "7"].repeat(50_000), ["x"].repeat(20_000)].concat());
    assert_eq!(inspect("", gzip(text))[1][0], json!(["x", "category", 0, 3]));
}

#[test]
fn formulas_are_guarded_in_every_cell_unless_asked_otherwise() {
    let folder = Sandbox::empty();
    assert_eq!(rf(&folder, "train - --target y", "x,y\n".to_owned() + &"1,=a\n2,-ve\n".repeat(20)).0, 0);
    let predict =
        |flags: &str| rf(&folder, &format!("predict model.json - --keep =k{flags}"), "x,=k\n1,@b(1)\n2,-5\n").1;
    assert_eq!(predict(""), "'=k,prediction\n'@b(1),'=a\n-5,-ve\n");
    assert_eq!(predict(" --verbatim"), "=k,prediction\n@b(1),=a\n-5,-ve\n");
}

#[test]
fn the_program_adds_the_flags_that_the_library_does_not_know() {
    let whole = "x,y\n".to_owned() + &"0.5,1\n0.5,2\n0.5,3\n".repeat(5);
    for (text, remedy) in [
        (&b"Sales\nx,y\n5,a\n7,b\n"[..], "--skip-rows"),
        (b"x,y\ncaf\xe9,a\nth\xe9,b\n", "--encoding"),
        (b"id,x,y\n8,5,a\n3,5,b\n", "--use"),
        (whole.as_bytes(), "--task regression"),
        (b"x,y\n5,1.5\n7,inf\n", "--na y=inf"),
        (b"x,y\n5,a\n7,a\n", "--target"),
        (b"x,y\n5,a\n7\n9,b\n", "--delimiter"),
        (b"5,7\n3,4\n", "(named by --target). No header was found, so its columns are named 1 to 2. --header"),
    ] {
        assert_mentions(&said("", text), &[remedy]);
        let own = try_with(text, &Default::default(), &target("y"));
        let own = own.map_or_else(|error| error.to_string(), |loaded| notes(&loaded.notes));
        assert!(!own.is_empty() && !own.contains("--"), "{own}");
    }
    assert_mentions(&said("--ignore y", "x,y\n5,a\n"), &["--target and --ignore contradict"]);
    let stray = Sandbox::with(&table_of(&[vec!["2"; 30], vec!["red"]].concat())).json("inspect data.csv");
    assert_mentions(stray["columns"][0]["problem"].as_str().unwrap(), &["--na x=red"]);
}
