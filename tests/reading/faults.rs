//! Broken files, and files past a limit.

use rforest::internals::dataset::load;
use rforest::internals::read::{ReadOptions, Source, limits};

use crate::support::*;

#[test]
fn what_is_no_table_is_named_for_what_it_is() {
    let absent = load(&[Source::new("no/such.csv")], &ReadOptions::default(), &target("y")).unwrap_err();
    assert_eq!(absent.to_string(), "no/such.csv: there is no such file.");
    for empty in ["", "\n \n", "\u{feff}", ",,\n,,\n"] {
        assert_mentions(&refusal(empty), &["empty"]);
    }
    let unmarked: Vec<u8> = "x,y\n1,a\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_mentions(&said("", unmarked), &["--encoding utf-16le"]);
    assert_mentions(&refusal(b"\xfd7zXZ\0\0\0"), &["xz"]);
    assert_mentions(&refusal("{\n  \"x\": 1,\n  \"y\": 2\n}\n"), &["line 1", "one object on each line"]);
}

#[test]
fn a_ragged_row_is_named_wherever_it_is() {
    for (text, line) in [
        ("x,z,y\n1,2,a\n3,b\n5,6,a\n", 3),
        ("x,z,y\n1,2\n3,4,b\n5,6,a\n", 2),
        ("x,z,y\r\n1,2,a\r\n\r\n3,4,b,9\r\n", 4),
        ("x,z,y\r1,2,a\r3,4,b\r5", 4),
        ("x,z,y\n1,2\n3,4\n5,6\n", 2),
        ("x,y\n1,2,3,a\n4,5,6,b\n", 2),
        ("x,y\n1\n2\n3\n", 2),
    ] {
        assert_mentions(&refusal(text), &[&format!("line {line}: this row has")]);
    }
}

#[test]
fn a_quote_that_swallows_rows_is_an_error() {
    assert_mentions(&refusal("y,x\na,p\nb,\"q\na,r\n"), &["line 3", "never closed"]);
    assert_mentions(&refusal("y,x\na,p\nb,\"q\na,r\nb,\"s\na,t\n"), &["line 3", "never closed"]);
}

#[test]
fn text_that_leaves_its_encoding_is_an_error() {
    let text = [format!("x,y\né,a\n{}", "e,b\n".repeat(50_000)).as_bytes(), b"\xe9,a\n"].concat();
    assert_mentions(&said("", text), &["line 50003", "UTF-8", "--encoding"]);
}

#[test]
fn a_compressed_file_cut_anywhere_is_an_error_not_a_shorter_table() {
    let text = table_of(&(0..40).map(|row| format!("{row}.5")).collect::<Vec<_>>());
    let packed = [
        gzip(&text),
        #[cfg(feature = "zstd")]
        zstd::encode_all(text.as_bytes(), 0).unwrap(),
    ];
    for packed in packed {
        assert_eq!(read(&packed).fingerprint, read(&text).fingerprint);
        for length in 4..packed.len() {
            assert_mentions(&refusal(&packed[..length]), &["cut off or damaged"]);
        }
    }
}

#[test]
fn a_small_file_that_unpacks_past_a_limit_is_refused() {
    // Members of a gzip file follow one another, so this is a gigabyte in a few megabytes.
    let endless =
        |start: &str, filler: &str| [gzip(start), gzip(filler.repeat((1 << 20) / filler.len())).repeat(1024)].concat();
    assert_mentions(&refusal(endless("", "x")), &["line 1", "limit of 32 MiB"]);
    assert_mentions(&refusal(endless("x,y\n1,a\n", "x")), &["line 3", "limit of 32 MiB"]);
    assert_mentions(&refusal(endless("x,y\n1,\"a\n", "2,b\n")), &["line 2", "quote"]);
    assert_mentions(
        &refusal(format!("x,y\n1,a\n{},b\n", "x".repeat(limits::FIELD_BYTES + 1))),
        &["line 3", "limit of 8 MiB"],
    );
    assert_mentions(&refusal(format!("{}y\n", "x,".repeat(limits::COLUMNS))), &["more columns"]);
}
