//! Archives, folders and unusual compression.

use std::io::{Cursor, Write};

use rforest::internals::read::limits;

use crate::sandbox::Sandbox;
use crate::support::*;

const TABLE: &str = "x,y\n1.5,a\n2.5,b\n4,a\n";

fn zip(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn tar_header(name: &str, size: u64) -> tar::Header {
    let mut header = tar::Header::new_gnu();
    header.set_path(name).unwrap();
    header.set_size(size);
    header.set_cksum();
    header
}

fn tar(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    files.iter().for_each(|(name, bytes)| archive.append(&tar_header(name, bytes.len() as u64), *bytes).unwrap());
    archive.into_inner().unwrap()
}

#[test]
fn the_one_table_in_an_archive_is_read() {
    let files = [("README.txt", &b"Read me"[..]), ("d/data.csv", TABLE.as_bytes()), ("__MACOSX/d/._data.csv", b"\0\0")];
    for packed in [zip(&files), tar(&files), gzip(tar(&files)), zip(&[("data.csv.gz", &gzip(TABLE))])] {
        assert_eq!(read(packed).fingerprint, read(TABLE).fingerprint);
    }
}

#[test]
fn an_archive_of_two_tables_or_one_that_is_cut_off_is_refused() {
    let two = [("a.csv", TABLE.as_bytes()), ("b.csv", TABLE.as_bytes())];
    for packed in [zip(&two), gzip(tar(&two))] {
        assert_mentions(&refusal(packed), &["several files", "`a.csv` and `b.csv`"]);
    }
    for packed in [zip(&two[..1]), gzip(tar(&two[..1]))] {
        (4..packed.len()).for_each(|length| assert_mentions(&refusal(&packed[..length]), &["cut off or damaged"]));
    }
    assert_mentions(&refusal(&tar(&two[..1])[..512 + 16]), &["cut off or damaged"]);
}

#[test]
fn an_archive_past_a_limit_is_refused() {
    let endless = |name| [gzip(tar_header(name, 1 << 32).as_bytes()), gzip("x".repeat(1 << 20)).repeat(4096)].concat();
    assert_mentions(&refusal(endless("data.csv")), &["limit of 32 MiB"]);
    assert_mentions(&refusal(endless("README")), &[&format!("limit of {} MiB", limits::ARCHIVE_EXTRA_BYTES >> 20)]);
    assert_mentions(&refusal((0..5).fold(TABLE.into(), |inner: Vec<u8>, _| gzip(inner))), &["within archives"]);
}

#[test]
fn zeros_after_gzip_are_padding() {
    assert_eq!(read([gzip(TABLE), vec![0; 100_000]].concat()).fingerprint, read(TABLE).fingerprint);
    assert_mentions(&refusal([gzip(TABLE), b"\0\0and more".to_vec()].concat()), &["damaged"]);
}

#[cfg(feature = "zstd")]
#[test]
fn zstd_may_have_a_long_window() {
    let mut encoder = zstd::Encoder::new(Vec::new(), 1).unwrap();
    encoder.window_log(28).unwrap();
    encoder.write_all(TABLE.as_bytes()).unwrap();
    assert_eq!(read(encoder.finish().unwrap()).fingerprint, read(TABLE).fingerprint);
}

#[test]
fn a_format_that_is_refused_is_named() {
    let starts: [(&[u8], &str); 5] = [
        (b"7z\xbc\xaf\x27\x1c", "7z"),
        (b"SQLite format 3\0", "SQLite"),
        (b"\x89HDF\r\n", "HDF5"),
        (b"[\n  {\n    \"x\": 1", "JSON"),
        (b"<!DOCTYPE html>", "web page"),
    ];
    for (start, name) in starts {
        assert_mentions(&refusal(start), &[name]);
        assert_mentions(&refusal(zip(&[("data", start)])), &[name]);
    }
}

#[test]
fn a_folder_is_one_table_in_every_command() {
    let folder = Sandbox::empty();
    for (path, text) in [
        ("site=New%20York/part.9.csv", "x,y\n9,a\n"),
        ("site=New%20York/part.10.csv", "y;x\na;10\n;\n"),
        ("site=Rye/part.0.csv", "x,y\n3,b\n4,b\n"),
        ("site=__HIVE_DEFAULT_PARTITION__/part.0.csv", "x,y\n5,b\n"),
        ("_SUCCESS", "done"),
        ("_temporary/part.0.csv", "x,y\n0,c\n"),
    ] {
        std::fs::create_dir_all(folder.path(&format!("parts/{path}")).parent().unwrap()).unwrap();
        folder.write(&format!("parts/{path}"), text);
    }
    folder.ok("train parts --target y");
    assert_eq!(folder.model("model.json").schema().feature_names(), ["x", "site"]);
    let predicted = folder.ok("predict model.json parts --keep site,x");
    let kept: Vec<&str> = predicted.lines().map(|line| line.rsplit_once(',').unwrap().0).collect();
    assert_eq!(kept, ["site,x", "New York,9", "New York,10", "Rye,3", "Rye,4", ",5"]);
    for command in ["eval model.json parts", "importance model.json parts", "inspect parts", "impute parts"] {
        folder.ok(command);
    }
    std::fs::create_dir(folder.path("parts/_delta_log")).unwrap();
    folder.fails("inspect parts", 1, "Delta Lake");
}
