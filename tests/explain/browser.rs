//! The report in headless Chromium.

use std::collections::{HashMap, HashSet};
use std::io::Write;
use std::process::Command;

use serde_json::{Value, json};

use crate::generated::random;
use crate::sandbox::number;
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

/// Takes pairs of a name and a colour. No name has two colours, and no colour two names.
fn assert_one_colour_each(pairs: &Value) {
    let mut colours = HashMap::new();
    for pair in pairs.as_array().unwrap() {
        assert_eq!(*colours.entry(&pair[0]).or_insert(&pair[1]), &pair[1], "{}", pair[0]);
    }
    assert_eq!(colours.values().collect::<HashSet<_>>().len(), colours.len(), "{colours:?}");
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
    let long =
        |what: &str, number| format!("THE_{what}_THAT_IS_NUMBERED_{number}_IN_THE_SECOND_WAVE_OF_THE_HOUSEHOLD_SURVEY");
    let survey = numbered(&format!("{},{},y", long("COLUMN", 1), long("COLUMN", 2)), 400, |row| {
        format!("{},{},{}", long("LEVEL", row % 5), row % 10 + random.below(3), long("CLASS", row % 10))
    });
    let of_classes = ["Confusion matrix", "ROC curve", "Precision-recall curve", "Reliability curve"];
    let cases = [
        (hostile_table(), &of_classes[..], &["<script>alert(1)</script>", "a\"b", "<b>yes", "</svg><img src=x>"][..]),
        (letters, &of_classes, &["The effect of u"]),
        (survey, &of_classes, &[&long("LEVEL", 4), &long("CLASS", 9)]),
        (prices, &["Predicted against actual", "Median miss by answer"], &["The effect of when", "2024-03-"]),
    ];
    for (table, own_charts, texts) in cases {
        let folder = Sandbox::trained(&table, "--trees 30");
        folder.ok("report model.json data.csv -o page.html");
        let (widths, console) = open(&folder);
        assert_eq!((widths.len(), console), (3, Vec::new()));
        assert_eq!(Vec::from_iter(widths.iter().map(|found| found["dark"] == true)), [false, true, false]);
        assert_one_colour_each(&widths[0]["colours"]);
        for found in widths {
            let drawn = found["drawn"].to_string();
            assert_mentions(&drawn, own_charts);
            assert_mentions(&drawn, &["Error by number of trees", "Permutation importance", "SHAP summary"]);
            assert_eq!(found["charts"], found["drawn"].as_array().unwrap().len());
            assert_eq!(
                json!([found["requests"], found["intruders"], found["patches"], found["scrolls"], found["clipped"]]),
                json!([0, 0, 0, false, []])
            );
            assert!(
                number(&found["contrast"]) >= 4.5 && number(&found["smallest"]) >= 7.5,
                "{} {}",
                found["contrast"],
                found["smallest"]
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
    let page = page.replace("<h1>", "<img src=data.csv><style>svg { min-width: 500px }</style><h1>");
    folder.write("page.html", page.replace("class=\"mark\"", "").replace("fill: var(", "color: var("));
    let (widths, console) = open(&folder);
    assert_mentions(&console.concat(), &["Content Security Policy"]);
    assert_eq!(json!([widths[0]["intruders"], widths[0]["drawn"]]), json!([1, []]));
    assert!(widths[1]["scrolls"] == true && widths[1]["clipped"] != json!([]));
    assert!(number(&widths[1]["patches"]) > 0.0 && number(&widths[1]["contrast"]) < 2.0);
}
