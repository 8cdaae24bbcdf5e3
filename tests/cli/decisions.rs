//! A stored decision is followed everywhere; scores by segment; the reasons for an answer.

use rforest::internals::train::{Purpose, Random};
use rforest::{Data, Model, Options};
use serde_json::Value;

use crate::sandbox::*;

/// About one row in five is `yes`, the more likely the larger `x` is. `w` weighs those rows by 3.
fn claims(seed: u64) -> String {
    let mut random = Random::new(seed, Purpose::Explanation, 0);
    numbered("x,z,region,w,y", 800, |row| {
        let x = random.below(100);
        let (weight, label) = if random.below(16_000) < x * x { (3, "yes") } else { (1, "no") };
        format!("{x},{},{},{weight},{label}", random.below(1000), ["north", "south", "", "west"][row % 4])
    })
}

fn trained(flags: &str) -> Sandbox {
    let sandbox = Sandbox::trained(&claims(1), &format!("--features x,z --trees 30 {flags}"));
    sandbox.write("new.csv", claims(2));
    sandbox
}

fn column(table: &str, index: usize) -> Vec<&str> {
    table.lines().skip(1).map(|line| line.split(',').nth(index).unwrap()).collect()
}

#[track_caller]
fn assert_labels(rows: &[Value], class: &str, threshold: f64) {
    assert!(rows.iter().any(|row| row["prediction"] == "yes") && rows.iter().any(|row| row["prediction"] == "no"));
    for row in rows {
        assert_eq!(row["prediction"] == class, number(&row[format!("p_{class}")]) >= threshold, "{row}");
    }
}

#[test]
fn every_command_follows_the_stored_threshold_unless_given_another() {
    for (flags, class, threshold) in [
        ("--threshold 0.2", "yes", 0.2),
        ("--cost 6 --balance", "yes", 1.0 / 7.0),
        ("--threshold 0.9 --positive NO --plain", "no", 0.9),
    ] {
        let sandbox = trained(&format!("{flags} --oob oob.csv"));
        let rows = sandbox.json_lines("predict model.json new.csv --proba");
        assert_labels(&rows, class, threshold);
        assert_labels(&sandbox.json_lines("predict model.json new.csv --proba --threshold 0.4"), class, 0.4);
        assert_eq!(sandbox.json_lines("predict model.json new.csv --proba --positive no"), rows);
        let explained = sandbox.json_lines("explain model.json new.csv");
        assert!(explained.iter().zip(&rows).all(|(a, b)| a["prediction"] == b["prediction"] && a["class"] == class));

        let (oob, scores) = (sandbox.read("oob.csv"), sandbox.json("eval model.json new.csv"));
        assert!(oob.starts_with("prediction,trees,p_no,p_yes\n"));
        let (labels, chances) = (column(&oob, 0), column(&oob, if class == "no" { 2 } else { 3 }));
        assert!(
            labels.iter().zip(chances).all(|(&label, p)| (label == class) == (p.parse::<f64>().unwrap() >= threshold))
        );
        let flagged =
            |scores: &Value| (number(&scores["confusion"][0][1]) + number(&scores["confusion"][1][1])) as usize;
        assert_eq!(flagged(&scores["oob"]), labels.iter().filter(|&&label| label == "yes").count());
        assert_eq!(flagged(&scores["test"]), rows.iter().filter(|row| row["prediction"] == "yes").count());
        for part in ["oob", "test"] {
            assert_eq!(
                (number(&scores[part]["threshold"]), scores[part]["positive"].as_str()),
                (threshold, Some(class))
            );
        }
    }
}

#[test]
fn a_cost_gets_probabilities_true_to_the_real_shares_and_pays() {
    for flags in
        ["", "--plain", "--balance", "--class-weight yes=20", "--plain --class-weight balanced", "--plain --weight w"]
    {
        let sandbox = trained(&format!("--cost 4 --oob oob.csv {flags}"));
        let (table, oob) = (sandbox.read("data.csv"), sandbox.read("oob.csv"));
        let (mut promised, mut happened) = (0.0, 0.0);
        for (label, chance) in column(&table, 4).into_iter().zip(column(&oob, 3)) {
            let weight = if flags.contains("--weight") && label == "yes" { 3.0 } else { 1.0 };
            promised += weight * chance.parse::<f64>().unwrap();
            happened += weight * f64::from(label == "yes");
        }
        assert!((promised / happened - 1.0).abs() < 0.03, "{flags}: {promised} for {happened}");
    }
    let [told, untold] = ["", "--threshold 0.5"].map(|flag| trained("--cost 4").json(&format!("eval new.csv {flag}")));
    let (told, cells) = (&told["test"], &told["test"]["confusion"]);
    assert_eq!(number(&told["mean_cost"]), (number(&cells[0][1]) + 4.0 * number(&cells[1][0])) / 800.0);
    assert!(number(&told["mean_cost"]) < number(&untold["test"]["mean_cost"]).min(number(&told["baseline_mean_cost"])));
}

#[test]
fn cv_tune_shards_and_the_library_keep_the_decision() {
    let (sandbox, job) = (trained("--plain --cost 3"), "data.csv --target y --features x,z --trees 30 --plain");
    for part in 1..=2 {
        sandbox.ok(&format!("train {job} --cost 3 --shard {part}/2 -o {part}.json"));
    }
    sandbox.ok("merge 2.json 1.json -o merged.json");
    assert!(sandbox.bytes("merged.json") == sandbox.bytes("model.json"));
    sandbox.ok(&format!("train {job} --cost 4 --seed 1 -o other.json"));
    sandbox.fails("merge model.json other.json -o both.json", 1, "cost");
    assert_eq!(sandbox.json(&format!("cv {job} --cost 3"))["overall"]["threshold"], 0.25);
    assert_eq!(sandbox.json(&format!("tune {job} --cost 3 --only splitter -o tuned.json"))["oob"]["threshold"], 0.25);

    let options = Options::new("y").ignore(&["region", "w"]).trees(30).plain().cost(3.0);
    let model = Model::train(&Data::from_file(sandbox.path("data.csv")), &options).unwrap();
    let new = Data::from_file(sandbox.path("new.csv"));
    assert_eq!(model.predict(&new).unwrap().labels, column(&sandbox.ok("predict model.json new.csv"), 0));
    assert!(model.predict_with_threshold(&new, 0.0).unwrap().labels.iter().all(|label| label == "yes"));
    let by = model.evaluate_by(&new, "region").unwrap();
    assert_eq!(by[1].1.accuracy, sandbox.json("eval new.csv --by region")["by"][1]["accuracy"].as_f64());
}

#[test]
fn a_decision_that_cannot_be_followed_is_refused() {
    let sandbox = Sandbox::with(&claims(1));
    for (flags, words) in [
        ("y --cost 3 --threshold 0.2", "--cost sets the threshold"),
        ("y --cost 0", "--cost must be above 0"),
        ("y --cost NaN", "--cost must be above 0"),
        ("y --threshold -1", "--threshold must be a probability"),
        ("y --cost 3 --no-oob", "--threshold works without"),
        ("y --positive yse", "--positive names `yse`"),
        ("region --cost 3", "--cost is for two classes"),
        ("z --threshold 0.3", "--threshold is for classification"),
    ] {
        sandbox.fails(&format!("train data.csv --target {flags}"), 2, words);
    }
}

#[test]
fn a_segment_scores_as_a_file_of_just_its_rows_would() {
    let sandbox = trained("--threshold 0.3");
    // A row without a label is dropped, and must not shift the others.
    let table = claims(2).replacen("y\n", "y\n5,5,west,1,\n", 1);
    sandbox.write("new.csv", &table);
    let alone = |keep: &dyn Fn(&[&str]) -> bool| {
        let kept = table.lines().skip(1).filter(|line| keep(&line.split(',').collect::<Vec<_>>()));
        sandbox.write("part.csv", kept.fold("x,z,region,w,y\n".to_owned(), |all, line| all + line + "\n"));
        sandbox.json("eval part.csv")["test"].take()
    };
    let segments = |by: &str| -> Vec<(Value, Value)> {
        let split = |mut scores: Value| (scores.as_object_mut().unwrap().remove("value").unwrap(), scores);
        sandbox.json(&format!("eval new.csv --by {by}"))["by"].as_array().unwrap().iter().cloned().map(split).collect()
    };
    let regions = segments("region");
    assert_eq!(
        Vec::from_iter(regions.iter().map(|own| own.0.as_str())),
        [Some("north"), Some("south"), Some("west"), None]
    );
    for (value, scores) in regions {
        assert_eq!(scores, alone(&|cells| cells[2] == value.as_str().unwrap_or("")));
    }
    let quarters = segments("x");
    assert_eq!(quarters.len(), 4);
    for (value, scores) in quarters {
        let ends: Vec<u32> = value.as_str().unwrap().split(" to ").map(|end| end.parse().unwrap()).collect();
        assert_eq!(scores, alone(&|cells| (ends[0]..=ends[1]).contains(&cells[0].parse().unwrap())));
        assert!((185.0..215.0).contains(&number(&scores["rows"])));
    }
    assert_eq!(Vec::from_iter(segments("w").into_iter().map(|own| own.0)), ["1", "3"]);
    assert!(sandbox.ok("eval new.csv --by region").contains("(missing)"));
    sandbox.fails("eval --by region", 2, "needs a table");
    assert!(sandbox.run("eval new.csv --by regoin").err.contains("named by --by"));
}

#[test]
fn segments_of_the_training_file_add_up_to_its_oob_scores() {
    let scores = trained("--cost 4").json("eval data.csv --by region");
    for cell in ["/confusion/0/1", "/confusion/1/0"] {
        let parts = scores["by"].as_array().unwrap().iter().map(|part| number(part.pointer(cell).unwrap()));
        assert_eq!(parts.sum::<f64>(), number(scores["oob"].pointer(cell).unwrap()));
    }
}

#[test]
fn the_report_marks_the_stored_threshold_and_says_what_it_costs() {
    let sandbox = trained("--cost 3");
    let page = sandbox.ok("report model.json new.csv -o -");
    let cost = 100.0 * number(&sandbox.json("eval new.csv")["test"]["mean_cost"]);
    assert!(page.contains("25% <span>in use") && page.contains(&format!("come to {cost:.1} false alarms")));
    assert!(sandbox.ok("show model.json").contains("`yes` from probability 0.25"));
}

#[test]
fn reasons_speak_for_the_label_that_was_given() {
    let sandbox = trained("--threshold 0.25");
    let values = sandbox.json_lines("explain model.json new.csv --keep x,z");
    let mut flagged_though_unlikely = 0;
    for (row, values) in sandbox.json_lines("explain model.json new.csv --top 2").iter().zip(&values) {
        let label = row["prediction"].as_str().unwrap();
        let push = |name: &str| number(&values[format!("shap_{name}")]) * if label == "yes" { 1.0 } else { -1.0 };
        let mut names: Vec<&str> = ["x", "z"].into_iter().filter(|name| push(name) > 0.0).collect();
        names.sort_by(|a, b| push(b).total_cmp(&push(a)));
        for (rank, reason) in ["reason_1", "reason_2"].map(|key| row[key].as_str().unwrap()).into_iter().enumerate() {
            let Some(&name) = names.get(rank) else {
                assert!(if rank == 0 { reason.starts_with("no value") } else { reason.is_empty() }, "{row}");
                continue;
            };
            let start =
                format!("{name} is {}, which raises the chance that y is {label} by", values[name].as_str().unwrap());
            assert!(reason.starts_with(&start), "{row}");
        }
        flagged_though_unlikely += usize::from(label == "yes" && number(&row["explained"]) < 0.5);
    }
    assert!(flagged_though_unlikely > 20);
}
