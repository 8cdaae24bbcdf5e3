//! The report in headless Chromium.

use std::io::Write;
use std::process::Command;

use serde_json::{Value, json};

use crate::generated::random;
use crate::support::*;

const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
    --disable-component-update --disable-sync --allow-file-access-from-files --enable-logging=stderr --dump-dom";

/// Whether there is a browser. Continuous integration must have one.
fn has_chromium() -> bool {
    let found = Command::new("chromium").arg("--version").output().is_ok();
    assert!(found || std::env::var("CI").as_deref() != Ok("true"), "CI needs chromium on PATH");
    if !found {
        // The test harness hides what `eprintln!` prints.
        std::io::stderr().write_all(b"Skipping a test of the report: there is no chromium on PATH.\n").unwrap();
    }
    found
}

/// What probe.html finds in the folder's page.html at each width, and the messages in the console.
fn open(folder: &Sandbox) -> (Vec<Value>, Vec<String>) {
    folder.write("probe.html", include_str!("probe.html"));
    let is_root = Command::new("id").arg("-u").output().is_ok_and(|id| id.stdout == b"0\n");
    let [profile, probe] = ["profile", "probe.html"].map(|name| folder.path(name).display().to_string());
    let mut chromium = Command::new("chromium");
    chromium.args(FLAGS.split_whitespace()).args(is_root.then_some("--no-sandbox"));
    let output = chromium.args([format!("--user-data-dir={profile}"), format!("file://{probe}")]).output().unwrap();
    let (page, log) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    let result =
        page.split_once("id=\"result\">").and_then(|(_, rest)| serde_json::from_str(rest.split_once("</pre>")?.0).ok());
    (
        result.unwrap_or_else(|| panic!("{log}")),
        log.lines().filter(|line| line.contains(":CONSOLE")).map(str::to_owned).collect(),
    )
}

#[test]
fn every_chart_is_drawn_without_errors_or_requests_and_names_stay_text() {
    if !has_chromium() {
        return;
    }
    let mut random = random(1);
    let letters = numbered("u,v,y", 520, |row| {
        format!("{},{},{}", (row % 26) as f64 + 2.0 * random.unit(), random.unit(), char::from(b'A' + (row % 26) as u8))
    });
    let prices = numbered("size,when,y", 300, |row| {
        format!("{},2024-03-{:02},{}", row % 50, 1 + row % 28, 1e5 * ((row % 50) as f64 + random.unit()))
    });
    let of_classes = ["Confusion matrix", "ROC curve", "Precision-recall curve", "Reliability curve"];
    let cases = [
        (hostile_table(), &of_classes[..], &["<script>alert(1)</script>", "a\"b", "<b>yes", "</svg><img src=x>"][..]),
        (letters, &of_classes, &["The effect of u"]),
        (prices, &["Predicted against actual"], &["The effect of when", "2024-03-"]),
    ];
    for (table, own_charts, texts) in cases {
        let folder = Sandbox::trained(&table, "--trees 30");
        folder.ok("report model.json data.csv -o page.html");
        let (widths, console) = open(&folder);
        assert_eq!((widths.len(), console), (2, Vec::new()));
        for found in widths {
            let drawn = found["drawn"].to_string();
            assert_mentions(&drawn, own_charts);
            assert_mentions(
                &drawn,
                &["Error by number of trees", "Permutation importance", "SHAP summary", "A decision tree"],
            );
            assert_eq!(found["charts"], found["drawn"].as_array().unwrap().len());
            assert_eq!(
                json!([found["requests"], found["intruders"], found["scrolls"], found["clipped"]]),
                json!([0, 0, false, []])
            );
            assert_mentions(found["text"].as_str().unwrap(), texts);
        }
    }
}

#[test]
fn the_probe_notices_a_page_that_is_spoiled() {
    if !has_chromium() {
        return;
    }
    let folder = Sandbox::trained(&hostile_table(), "--trees 5");
    let page = folder.ok("report model.json data.csv -o -");
    folder.write("page.html", page.replace("<h1>", "<img src=data.csv><h1>").replace("class=\"mark\"", ""));
    let (widths, console) = open(&folder);
    assert_mentions(&console.concat(), &["Content Security Policy"]);
    assert_eq!(json!([widths[0]["intruders"], widths[0]["drawn"]]), json!([1, []]));
}
