//! `rf show`.

use crate::support::*;

const ONE_TREE: &str = "--trees 1 --sampling none --max-features all --splitter exact";

#[test]
fn rules_name_levels_dates_and_the_side_of_missing_values() {
    let soils = numbered("soil,y", 40, |row| ["clay,wet", "sand,dry", "loam,wet", ",dry"][row % 4].to_owned());
    assert_eq!(
        Sandbox::trained(&soils, ONE_TREE)
            .ok("show --tree 1")
            .lines()
            .map(|line| line.trim_start_matches(['├', '└', '─', ' ']))
            .collect::<std::collections::BTreeSet<_>>(),
        [
            "all rows: dry (50.0% of 40)",
            "soil = sand, or missing → dry (100.0% of 20)",
            "soil in {clay, loam} → wet (100.0% of 20)"
        ]
        .into()
    );
    let years =
        numbered("when,y", 30, |row| ["2020-01-01,0.5", "2020-01-01,0.5", "2022-01-01,3.5"][row % 3].to_owned());
    assert_eq!(
        Sandbox::trained(&years, ONE_TREE).ok("show --tree 1"),
        "all rows: 1.500 (from 30)\n├─ when (time) ≤ 2020-12-31 12:00:00, or missing → 0.5000 (from 20)\n└─ when (time) > 2020-12-31 12:00:00 → 3.500 (from 10)\n"
    );
}

#[test]
fn a_tree_thousands_deep_is_shown_in_every_format_in_linear_space() {
    let folder = Sandbox::trained(&numbered("x,y", 3000, |row| format!("{row}.5,{}", ["a", "b"][row % 2])), ONE_TREE);
    assert_eq!(folder.json("show")["depth"]["most"], 2999);
    for (format, mark) in [("text", " of "), ("dot", "color="), ("svg", "<g>")] {
        let text = folder.ok(&format!("show --format {format}"));
        assert_eq!(text.matches(mark).count(), 5999, "{format}");
        assert!(text.len() < 600 * 5999, "{format}");
    }
    let top = folder.json("show --depth 1");
    let hidden: u64 = top["nodes"].as_array().unwrap().iter().map(|node| node["hidden"].as_u64().unwrap()).sum();
    assert_eq!((hidden, &top["nodes"][0]["weight"]), (5996, &3000.0.into()));
}

#[test]
fn names_stay_text_in_rules_graphs_and_pictures() {
    let folder = Sandbox::trained(&hostile_table(), ONE_TREE);
    let [rules, dot, svg] = ["text", "dot", "svg"].map(|format| folder.ok(&format!("show --format {format}")));
    assert_mentions(&rules, &["<script>alert(1)</script> = a\"b\\"]);
    assert_mentions(&dot, &["= a\\\"b\\\\", "&amp;amp;"]);
    assert_mentions(&svg, &["&lt;script&gt;", "&lt;b&gt;yes"]);
    assert!(!svg.contains("<script") && !svg.contains("<img") && ![rules, dot, svg].concat().contains('\u{1b}'));
}

#[test]
fn settings_are_listed_and_a_tree_that_is_not_there_is_bad_usage() {
    let folder = Sandbox::trained(&hostile_table(), "--trees 3 --max-depth 2 --vote hard");
    assert_mentions(&folder.ok("show"), &["classification of `y`", "depth 2", "majority"]);
    folder.fails("show --tree 0", 2, "has 3 trees");
    folder.fails("show --tree 4", 2, "has 3 trees");
}
